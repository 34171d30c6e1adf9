package table

import (
	"errors"
	"maps"
	"math"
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
		if batch.Set(preparedKey.key(uint64(xid)), newValue()); txn.marked {
			batch.Delete(runningKey.key(uint64(xid)))
		}
		if err := s.flush(txn, &batch); err != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		txn.prepared, txn.marked = true, false
		return nil
	})
}

// Commit durably commits a transaction, prepared or not. Repeating it does nothing.
// It fails with 40000 if the transaction is not prepared and has finished no write since Open.
func (s *Store) Commit(xid snapshot.XID) error {
	return s.towardsCommit(xid, func(txn *transaction) error {
		var batch kv.Batch
		batch.Set(committedKey.key(uint64(xid)), newValue())
		if txn.prepared {
			// The coordinator's record has decided, so nobody need wait for this one.
			batch.Patient = true
			batch.Delete(preparedKey.key(uint64(xid)))
			txn.showCommitted()
		} else if txn.marked {
			batch.Delete(runningKey.key(uint64(xid)))
		}
		if err := s.flush(txn, &batch); err != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		txn.showCommitted()
		s.outcomes[xid] = true
		s.forget(txn)
		return nil
	})
}

func (txn *transaction) showCommitted() {
	if !txn.committed.Swap(true) {
		close(txn.ended)
	}
}

// forget leaves of an ended transaction only the outcome that its rows point to. The caller holds both locks.
func (s *Store) forget(txn *transaction) {
	delete(s.transactions, txn.xid)
	txn.records, txn.flushed, txn.statements, txn.tables = nil, 0, nil, nil
}

// towardsCommit runs step on a transaction that has written and has not ended.
func (s *Store) towardsCommit(xid snapshot.XID, step func(*transaction) error) error {
	if txn := s.lock(xid); txn != nil {
		defer txn.mu.Unlock()
		if txn.wrote && !txn.aborted.Load() && !s.Committed(xid) {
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
	txn := s.transactions[xid]
	if txn == nil && !s.outcomes[xid] {
		s.outcomes[xid] = false
	}
	s.mu.Unlock()
	if txn != nil {
		txn.mu.Lock()
		defer txn.mu.Unlock()
	}
	if s.Committed(xid) || txn != nil && txn.committed.Load() {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot abort transaction %d, which has committed", xid)
	} else if txn == nil {
		return nil
	}
	// A write that failed may have committed it on disk.
	if err := s.records.Err(); err != nil {
		return err
	}
	if !txn.hasEnded() {
		s.mu.Lock()
		s.outcomes[xid] = false
		txn.aborted.Store(true)
		close(txn.ended)
		s.mu.Unlock()
	}
	if err := s.undoAll(txn); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(txn)
	return nil
}

// AbandonBefore aborts the transactions below an id that are not prepared, and refuses their later writes.
func (s *Store) AbandonBefore(first snapshot.XID) (err error) {
	var abandoned []snapshot.XID
	s.mu.Lock()
	s.horizon = max(s.horizon, first)
	for xid, txn := range s.transactions {
		if xid < first && !txn.prepared {
			abandoned = append(abandoned, xid)
		}
	}
	s.mu.Unlock()
	for _, xid := range abandoned {
		err = errors.Join(err, s.Abort(xid))
	}
	return err
}

// undoAll first makes a prepared transaction a running one, so that a crash cannot leave a part prepared.
func (s *Store) undoAll(txn *transaction) error {
	eraser := eraser{records: s.records}
	if txn.prepared {
		eraser.batch.Delete(preparedKey.key(uint64(txn.xid)))
		eraser.batch.Set(runningKey.key(uint64(txn.xid)), newValue())
	}
	return s.undo(txn, snapshot.Commands{To: math.MaxUint32}, &eraser, txn.prepared || txn.marked)
}

// Void undoes some commands of a transaction, frees their locks, and refuses their later writes.
func (s *Store) Void(xid snapshot.XID, commands snapshot.Commands) error {
	s.mu.Lock()
	if _, ended := s.outcomes[xid]; ended {
		s.mu.Unlock()
		return nil
	}
	txn := s.transactionOf(xid)
	s.mu.Unlock()
	txn.mu.Lock()
	defer txn.mu.Unlock()
	s.mu.Lock()
	txn.voids = append(txn.voids, commands)
	for _, st := range slices.Backward(txn.statements) {
		if st.Command < commands.From {
			break
		} else if st.Command < commands.To {
			st.voided.Store(true)
		}
	}
	s.mu.Unlock()
	return s.undo(txn, commands, &eraser{records: s.records}, false)
}

// undo erases the records of some commands, which have been undone in memory, and then their files.
func (s *Store) undo(txn *transaction, commands snapshot.Commands, eraser *eraser, unmark bool) error {
	chosen := func(r record) bool { return commands.Has(r.command) }
	erased := 0
	for _, r := range txn.records[:txn.flushed] {
		if chosen(r) {
			if erased++; eraser.erase(r.key) != nil {
				break
			}
		}
	}
	if unmark && eraser.err == nil {
		eraser.batch.Delete(runningKey.key(uint64(txn.xid)))
	}
	if err := eraser.flush(); err != nil {
		return err
	}
	txn.records, txn.flushed = slices.DeleteFunc(txn.records, chosen), txn.flushed-erased
	s.mu.RLock()
	tables := slices.Collect(maps.Keys(txn.tables))
	s.mu.RUnlock()
	for _, t := range tables {
		release(t.removeFiles(func(f *file) bool { return f.by != nil && f.by.txn == txn && f.by.undone() }))
	}
	return nil
}

// Committed reports whether a transaction, which is not behind the horizon, has committed here.
func (s *Store) Committed(xid snapshot.XID) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.outcomes[xid]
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
