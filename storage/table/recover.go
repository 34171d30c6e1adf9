package table

import (
	"bytes"
	"os"
	"path/filepath"

	"troupe/dtx/snapshot"
	"troupe/sql/sqlerr"
	"troupe/storage/disk"
)

// load rebuilds the state in memory, and removes what belongs to no prepared or committed
// transaction. A crash during it leaves less of the same work.
func (s *Store) load() error {
	if err := disk.MakeFolder(s.filesDir, s.options.Trace); err != nil {
		return err
	}
	entries, err := os.ReadDir(s.filesDir)
	if err != nil {
		return err
	}
	var paths []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == fileSuffix {
			paths = append(paths, filepath.Join(s.filesDir, entry.Name()))
		}
	}
	used, err := s.rowIDs.load()
	if err != nil {
		return err
	}
	if !used && len(paths) > 0 {
		return sqlerr.New(sqlerr.DataCorrupted, "the records that name the files in %q are missing", s.filesDir).
			WithHint("Restore the kv folder beside it.")
	}
	if err := s.loadOutcomes(); err != nil {
		return err
	}
	orphans := eraser{records: s.records}
	for _, kind := range []keyKind{fileKey, rowsKey} {
		err := s.records.Scan(kind.key(), func(key, value []byte) error { return s.loadWrite(key, value, &orphans) })
		if err != nil {
			return err
		}
	}
	// Files go first, which frees space for the records' sake. No orphan's file is ever read.
	if err := s.removeUnlisted(paths); err != nil {
		return err
	}
	if err = orphans.flush(); err == nil {
		// Reserving now spares the first transaction a write.
		_, err = s.rowIDs.take(0)
	}
	if sqlerr.Is(err, sqlerr.DiskFull) {
		return nil // Both can wait, and the data can be read meanwhile.
	}
	return err
}

func (s *Store) loadOutcomes() error {
	each := func(kind keyKind, visit func(snapshot.XID)) error {
		return s.records.Scan(kind.key(), func(key, value []byte) error {
			var xid uint64
			if err := parseKey(key, &xid); err != nil {
				return err
			}
			visit(snapshot.XID(xid))
			return readValue(value).err
		})
	}
	if err := each(committedKey, s.committed.add); err != nil {
		return err
	}
	return each(preparedKey, func(xid snapshot.XID) {
		txn := s.transactionOf(xid)
		txn.wrote, txn.prepared, txn.mayCommit = true, true, true
	})
}

// loadWrite takes in the record of a file or of rows.
func (s *Store) loadWrite(key, value []byte, orphans *eraser) error {
	var generation, number uint64
	if err := parseKey(key, &generation, &number); err != nil {
		return err
	}
	in := readValue(value)
	stamp := in.stamp()
	if in.err != nil {
		return in.err
	}
	txn := s.transactions[stamp.XID]
	if txn == nil && !s.committed.has(stamp.XID) {
		return orphans.erase(key)
	}
	t := s.tableOf(Generation(generation))
	var f *file
	if keyKind(key[0]) == fileKey {
		f = s.newFile(number, stamp)
	}
	switch {
	case txn != nil:
		txn.stored = append(txn.stored, bytes.Clone(key))
		txn.note(t, f)
	case f != nil:
		t.files = append(t.files, f)
	default:
		t.committedRecords++
	}
	return nil
}

func (s *Store) removeUnlisted(paths []string) error {
	listed := map[string]bool{}
	for _, t := range s.tables {
		for _, f := range t.files {
			listed[f.path] = true
		}
	}
	for _, path := range paths {
		if !listed[path] {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}
