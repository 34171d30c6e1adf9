package table

import (
	"slices"
	"sync"
	"sync/atomic"

	"troupe/dtx/snapshot"
	"troupe/sql/sqlerr"
	"troupe/storage/kv"
)

// maxPendingBytes bounds the records that a transaction keeps in memory. With one more record
// they still fit a batch.
const maxPendingBytes = kv.MaxBatchBytes / 4

// record is a durable change to a table. It has no value any more once it is on disk.
type record struct {
	table      *table
	command    snapshot.Command
	key, value []byte
}

// transaction is one that has written or locked rows here. Its records wait in memory, so that
// a small one reaches the disk in one write.
type transaction struct {
	xid                snapshot.XID
	committed, aborted atomic.Bool
	// ended is closed once one of those is set.
	ended chan struct{}
	// rowStoreBytes is how much it has put in the row store.
	rowStoreBytes atomic.Int64

	// mu is held throughout each step of the transaction, disk writes included.
	mu    sync.Mutex
	wrote bool
	// The first flushed of the records are on disk. If any ever was, marked says so: a marker is there too.
	records               []record
	flushed, pendingBytes int
	marked                bool

	// Store.mu guards the rest.
	statements []*statement
	voids      []snapshot.Commands
	prepared   bool
	// mayCommit is set once a prepare or a commit has begun: readers must then await the outcome.
	mayCommit bool
	tables    map[*table]bool
}

// statement is what rows and claims point to, so that its fate is theirs.
type statement struct {
	snapshot.Stamp
	txn    *transaction
	voided atomic.Bool
}

func (st *statement) undone() bool { return st.voided.Load() || st.txn.aborted.Load() }

// seenBy reports whether a snapshot sees what the statement did. All see what nil did.
func (st *statement) seenBy(snap *snapshot.Snapshot) bool {
	if st == nil {
		return true
	}
	verdict := snap.Judge(st.Stamp)
	return !st.undone() && (verdict == snapshot.Visible || verdict == snapshot.IfCommitted && st.txn.committed.Load())
}

// settled reports whether every snapshot from a horizon on sees what the statement did.
func (st *statement) settled(horizon snapshot.XID) bool {
	return st == nil || st.XID < horizon && st.txn.committed.Load() && !st.voided.Load()
}

// transactionOf returns a transaction, adding it if it is new. The caller holds s.mu.
func (s *Store) transactionOf(xid snapshot.XID) *transaction {
	txn := s.transactions[xid]
	if txn == nil {
		txn = &transaction{xid: xid, ended: make(chan struct{}), tables: map[*table]bool{}}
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

func (txn *transaction) hasEnded() bool { return txn.committed.Load() || txn.aborted.Load() }

// statementOf returns the statement with a stamp, or says why it may not write to a table.
func (s *Store) statementOf(stamp snapshot.Stamp, t *table) (*statement, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	committed, ended := s.outcomes[stamp.XID]
	txn := s.transactions[stamp.XID]
	switch {
	case committed || txn != nil && txn.mayCommit && !ended:
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "transaction %d cannot write after it has begun to commit", stamp.XID)
	case ended || stamp.XID < s.horizon:
		return nil, sqlerr.New(sqlerr.TransactionRollback, "transaction %d has been aborted", stamp.XID)
	case txn != nil && slices.ContainsFunc(txn.voids, func(r snapshot.Commands) bool { return r.Has(stamp.Command) }):
		return nil, sqlerr.New(sqlerr.TransactionRollback, "the statement has been rolled back")
	case t.dropped:
		return nil, errDropped
	}
	return s.transactionOf(stamp.XID).statementOf(stamp, t), s.checkOpen()
}

func (txn *transaction) statementOf(stamp snapshot.Stamp, t *table) *statement {
	txn.tables[t] = true
	at, found := slices.BinarySearchFunc(txn.statements, stamp.Command, func(st *statement, c snapshot.Command) int { return int(st.Command) - int(c) })
	if !found {
		txn.statements = slices.Insert(txn.statements, at, &statement{Stamp: stamp, txn: txn})
	}
	return txn.statements[at]
}

// add makes a record part of a statement's transaction, and calls apply to make the same change in memory.
// A record with no key only makes the transaction one that can commit here.
func (s *Store) add(stamp snapshot.Stamp, r record, apply func(*statement)) error {
	st, err := s.statementOf(stamp, r.table)
	if err != nil {
		return err
	}
	txn := st.txn
	txn.mu.Lock()
	defer txn.mu.Unlock()
	if txn.pendingBytes > maxPendingBytes && !txn.hasEnded() {
		var batch kv.Batch
		batch.Set(runningKey.key(uint64(txn.xid)), newValue())
		if err := s.flush(txn, &batch); err != nil {
			return err
		}
		txn.marked = true
	}
	s.flushing.RLock()
	defer s.flushing.RUnlock()
	if _, err := s.statementOf(stamp, r.table); err != nil {
		return err
	}
	if txn.wrote, r.command = true, stamp.Command; r.key != nil {
		txn.records = append(txn.records, r)
		txn.pendingBytes += kv.ChangeOverheadBytes + len(r.key) + len(r.value)
		r.table.mu.Lock()
		defer r.table.mu.Unlock()
		apply(st)
	}
	return nil
}

// flush writes a transaction's pending records together with batch. The caller holds txn.mu.
func (s *Store) flush(txn *transaction, batch *kv.Batch) error {
	s.flushing.RLock()
	defer s.flushing.RUnlock()
	for _, r := range txn.records[txn.flushed:] {
		if !r.table.dropped {
			batch.Set(r.key, r.value)
		}
	}
	if err := s.records.Write(batch); err != nil {
		return err
	}
	for ; txn.flushed < len(txn.records); txn.flushed++ {
		txn.records[txn.flushed].value = nil
	}
	txn.pendingBytes = 0
	return nil
}
