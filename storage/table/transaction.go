package table

import (
	"slices"
	"sync"

	"troupe/dtx/snapshot"
	"troupe/sql/sqlerr"
	"troupe/storage/kv"
)

// maxPendingBytes bounds the records that a transaction keeps in memory. With one more record
// they still fit a batch.
const maxPendingBytes = kv.MaxBatchBytes / 4

// write is the record of one writer's file or rows.
type write struct {
	table      *table
	key, value []byte
}

// transaction is one that has written here and has not ended. Its records wait in memory, so that
// a small one reaches the disk in the same write as its commit record.
type transaction struct {
	xid snapshot.XID
	// ended is closed once Store.committed or Store.aborted has the id.
	ended chan struct{}

	// mu is held throughout each step of the transaction, disk writes included.
	mu           sync.Mutex
	wrote        bool
	pending      []write
	pendingBytes int
	// stored holds the keys of the records on disk.
	stored [][]byte

	// The rest change with both mu and Store.mu held.
	prepared bool
	// mayCommit is set once a prepare or a commit has begun: readers must then await the outcome.
	mayCommit bool
	// rowRecords has an entry for each table written, which counts the row store's records.
	rowRecords map[*table]int
}

// transactionOf returns a transaction, adding it if it is new. The caller holds s.mu.
func (s *Store) transactionOf(xid snapshot.XID) *transaction {
	txn := s.transactions[xid]
	if txn == nil {
		txn = &transaction{xid: xid, ended: make(chan struct{}), rowRecords: map[*table]int{}}
		s.transactions[xid] = txn
	}
	return txn
}

// lock returns a transaction with its mutex held, or nil if it has not written or has ended.
func (s *Store) lock(xid snapshot.XID) *transaction {
	s.mu.RLock()
	txn := s.transactions[xid]
	s.mu.RUnlock()
	if txn != nil {
		txn.mu.Lock()
	}
	return txn
}

func (txn *transaction) hasEnded() bool {
	select {
	case <-txn.ended:
		return true
	default:
		return false
	}
}

// note accounts for a file written to a table or, if f is nil, for a record of rows.
func (txn *transaction) note(t *table, f *file) {
	if f == nil {
		txn.rowRecords[t]++
		return
	}
	t.files = append(t.files, f)
	txn.rowRecords[t] += 0
}

// checkWritable says why a transaction may not write to a table. The caller holds s.mu.
func (s *Store) checkWritable(xid snapshot.XID, t *table) error {
	txn := s.transactions[xid]
	switch {
	case s.aborted.has(xid):
		return sqlerr.New(sqlerr.TransactionRollback, "transaction %d has been aborted", xid)
	case s.committed.has(xid) || txn != nil && txn.mayCommit:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "transaction %d cannot write after it has begun to commit", xid)
	case t.dropped:
		return errDropped
	}
	return s.checkOpen()
}

// addWrite makes a finished writer's record, and its file if it has one, part of a transaction.
// A writer of no rows has no key.
func (s *Store) addWrite(xid snapshot.XID, w write, f *file) error {
	s.mu.Lock()
	if err := s.checkWritable(xid, w.table); err != nil {
		s.mu.Unlock()
		return err
	}
	txn := s.transactionOf(xid)
	s.mu.Unlock()

	txn.mu.Lock()
	defer txn.mu.Unlock()
	if txn.pendingBytes > maxPendingBytes && !txn.hasEnded() {
		if err := s.flush(txn, new(kv.Batch)); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkWritable(xid, w.table); err != nil {
		return err
	}
	txn.wrote = true
	if w.key != nil {
		txn.pending = append(txn.pending, w)
		txn.pendingBytes += kv.ChangeOverheadBytes + len(w.key) + len(w.value)
		txn.note(w.table, f)
	}
	return nil
}

// flush writes a transaction's pending records together with batch. The caller holds txn.mu.
func (s *Store) flush(txn *transaction, batch *kv.Batch) error {
	s.flushing.RLock()
	defer s.flushing.RUnlock()
	txn.pending = slices.DeleteFunc(txn.pending, func(w write) bool { return w.table.dropped })
	for _, w := range txn.pending {
		batch.Set(w.key, w.value)
	}
	if err := s.records.Write(batch); err != nil {
		return err
	}
	for _, w := range txn.pending {
		txn.stored = append(txn.stored, w.key)
	}
	txn.pending, txn.pendingBytes = nil, 0
	return nil
}
