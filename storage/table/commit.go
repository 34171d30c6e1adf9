package table

import (
	"slices"

	"troupe/dtx/snapshot"
	"troupe/sql/sqlerr"
	"troupe/storage/kv"
)

// Prepare makes a transaction's writes durable, so that it can commit even after a crash.
// Repeating it does nothing. It fails as Commit does.
func (s *Store) Prepare(xid snapshot.XID) error {
	return s.towardsCommit(xid, func(txn *transaction) error {
		if txn.prepared {
			return nil
		}
		var batch kv.Batch
		batch.Set(preparedKey.key(uint64(xid)), newValue())
		if err := s.flush(txn, &batch); err != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		txn.prepared = true
		return nil
	})
}

// Commit durably commits a transaction, prepared or not. Repeating it does nothing.
// It fails with 40000 if the transaction is not prepared and has finished no writer since Open.
func (s *Store) Commit(xid snapshot.XID) error {
	return s.towardsCommit(xid, func(txn *transaction) error {
		var batch kv.Batch
		batch.Set(committedKey.key(uint64(xid)), newValue())
		if txn.prepared {
			batch.Delete(preparedKey.key(uint64(xid)))
		}
		if err := s.flush(txn, &batch); err != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		for t, n := range txn.rowRecords {
			t.committedRecords += n
		}
		s.committed.add(xid)
		delete(s.transactions, xid)
		close(txn.ended)
		return nil
	})
}

// towardsCommit runs step on a transaction that has written and has not ended.
func (s *Store) towardsCommit(xid snapshot.XID, step func(*transaction) error) error {
	if txn := s.lock(xid); txn != nil {
		defer txn.mu.Unlock()
		if txn.wrote && !txn.hasEnded() {
			s.mu.Lock()
			txn.mayCommit = true
			s.mu.Unlock()
			return step(txn)
		}
	}
	if s.Committed(xid) {
		return nil
	}
	return sqlerr.New(sqlerr.TransactionRollback, "could not commit transaction %d: the segment holds none of its writes", xid).
		WithDetail("The transaction was aborted, or the segment restarted.")
}

// Abort removes what a transaction wrote and refuses its later writes. Repeating it does nothing,
// or finishes the clean-up if that failed. It fails if the transaction has committed.
func (s *Store) Abort(xid snapshot.XID) error {
	s.mu.Lock()
	if s.committed.has(xid) {
		s.mu.Unlock()
		return errAlreadyCommitted(xid)
	}
	txn := s.transactions[xid]
	if txn == nil {
		s.aborted.add(xid)
		s.mu.Unlock()
		return nil
	}
	s.mu.Unlock()

	txn.mu.Lock()
	defer txn.mu.Unlock()
	if s.Committed(xid) {
		return errAlreadyCommitted(xid)
	}
	// A write that failed may have left a commit record on disk.
	if err := s.records.Err(); err != nil {
		return err
	}
	if !txn.hasEnded() {
		s.mu.Lock()
		s.aborted.add(xid)
		close(txn.ended)
		s.mu.Unlock()
	}
	if err := s.eraseRecords(txn); err != nil {
		return err
	}
	release(s.forget(txn))
	return nil
}

func errAlreadyCommitted(xid snapshot.XID) error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot abort transaction %d, which has committed", xid)
}

// eraseRecords starts with the prepare record, so that a crash cannot leave a part prepared.
func (s *Store) eraseRecords(txn *transaction) error {
	eraser := eraser{records: s.records}
	if txn.prepared {
		eraser.batch.Delete(preparedKey.key(uint64(txn.xid)))
	}
	for _, key := range txn.stored {
		if err := eraser.erase(key); err != nil {
			return err
		}
	}
	return eraser.flush()
}

// forget takes an aborted transaction out of memory, and returns its files.
func (s *Store) forget(txn *transaction) (files []*file) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for t := range txn.rowRecords {
		t.files = slices.DeleteFunc(t.files, func(f *file) bool {
			if f.stamp.XID != txn.xid {
				return false
			}
			files = append(files, f)
			return true
		})
	}
	delete(s.transactions, txn.xid)
	return files
}

// Committed reports whether a transaction has committed here.
func (s *Store) Committed(xid snapshot.XID) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.committed.has(xid)
}

// InDoubt lists, in order, the transactions that are prepared and have not ended.
func (s *Store) InDoubt() []snapshot.XID {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var xids []snapshot.XID
	for xid, txn := range s.transactions {
		if txn.prepared {
			xids = append(xids, xid)
		}
	}
	slices.Sort(xids)
	return xids
}
