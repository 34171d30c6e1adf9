package table

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sort"

	"troupe/dtx/snapshot"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
	"troupe/storage/column"
	"troupe/storage/disk"
)

// load rebuilds the state in memory, and removes what belongs to transactions that
// were running. A crash during it leaves less of the same work.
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
	l := loader{Store: s, orphans: eraser{records: s.records}, running: map[snapshot.XID]bool{}, past: map[snapshot.Stamp]*statement{}, committed: &transaction{}}
	l.removed = map[*table][]removedRun{}
	l.committed.committed.Store(true)
	if err := l.loadOutcomes(); err != nil {
		return err
	}
	for _, kind := range tableKeys {
		if err := s.records.Scan(kind.key(), l.loadRecord); err != nil {
			return err
		}
	}
	for t, runs := range l.removed {
		t.damage = cmp.Or(t.damage, t.markRemoved(runs))
	}
	// Files go first, which frees space for the records' sake. No orphan's file is ever read.
	if err := s.removeUnlisted(paths); err != nil {
		return err
	}
	for xid := range l.running {
		_ = l.orphans.erase(runningKey.key(uint64(xid))) // The flush reports it.
	}
	if err = l.orphans.flush(); err == nil {
		// Reserving now spares the first transaction a write.
		_, err = s.rowIDs.take(0)
	}
	if sqlerr.Is(err, sqlerr.DiskFull) {
		return nil // Both can wait, and the data can be read meanwhile.
	}
	return err
}

type loader struct {
	*Store
	// orphans are the records of the transactions that were running.
	orphans eraser
	running map[snapshot.XID]bool
	// past has the statements that committed. A snapshot may outlive a segment's restart, and not see them.
	past      map[snapshot.Stamp]*statement
	committed *transaction
	removed   map[*table][]removedRun
}

func (l *loader) loadOutcomes() error {
	each := func(kind keyKind, visit func(snapshot.XID)) error {
		return l.records.Scan(kind.key(), func(key, value []byte) error {
			var xid uint64
			if err := parseKey(key, &xid); err != nil {
				return err
			}
			visit(snapshot.XID(xid))
			return readValue(value).err
		})
	}
	return errors.Join(
		each(committedKey, func(xid snapshot.XID) { l.outcomes[xid] = true }),
		each(runningKey, func(xid snapshot.XID) { l.running[xid] = true }),
		each(preparedKey, func(xid snapshot.XID) {
			txn := l.transactionOf(xid)
			txn.wrote, txn.prepared, txn.mayCommit = true, true, true
		}),
	)
}

func (l *loader) loadRecord(key, value []byte) error {
	var generation, number uint64
	if err := parseKey(key, &generation, &number); err != nil {
		return err
	}
	in := readValue(value)
	stamp := in.stamp()
	if in.err != nil {
		return in.err
	} else if l.running[stamp.XID] {
		if err := l.orphans.erase(key); !sqlerr.Is(err, sqlerr.DiskFull) {
			return err
		}
		return nil
	}
	t, key := l.tableOf(Generation(generation)), bytes.Clone(key)
	by := l.past[stamp]
	if txn := l.transactions[stamp.XID]; txn != nil {
		by = txn.statementOf(stamp, t)
		txn.records, txn.flushed = append(txn.records, record{table: t, command: stamp.Command, key: key}), txn.flushed+1
	} else if by == nil && stamp.XID != 0 {
		by = &statement{Stamp: stamp, txn: l.committed}
		l.past[stamp] = by
	}
	// Damage fails only the table that has it.
	var err error
	switch keyKind(key[0]) {
	case fileKey:
		err = l.loadFile(t, number, by)
	case rowsKey:
		err = loadRows(t, key, RowID(number), &in, by)
	default:
		t.removals, t.untidy = append(t.removals, removal{key, by, len(value)}), true
		err = l.loadRemoval(t, &in, by)
	}
	t.damage = cmp.Or(t.damage, err)
	return nil
}

func (l *loader) loadFile(t *table, number uint64, by *statement) error {
	f := l.newFile(number)
	metadata, err := column.Open(f.path, l.options.Cache)
	if err == nil {
		f.describe(metadata)
	}
	f.origin = t.nextOrigin(by)
	t.addFile(f)
	return err
}

func loadRows(t *table, key []byte, first RowID, in *valueReader, by *statement) error {
	ids := make([]uint32, in.number(uint64(len(in.rest))))
	for i := range ids {
		ids[i] = uint32(in.number(math.MaxUint32))
	}
	var rows vector.Batch
	if err := cmp.Or(in.err, rows.Decode(in.rest)); err != nil {
		return err
	} else if len(rows.Cols) != len(ids) || rows.Rows > maxRecordRows {
		return errDamagedRecord
	}
	t.addRecord(key, ids, &rows, first, t.nextOrigin(by))
	return nil
}

// removedRun is some rows that a record removes. They may have been rewritten away since.
type removedRun struct {
	idRun
	claim *claim
}

func (l *loader) loadRemoval(t *table, in *valueReader, by *statement) error {
	removed := &claim{by: by, kind: logical.Delete}
	for _, run := range in.runs() {
		l.removed[t] = append(l.removed[t], removedRun{run, removed})
	}
	return in.err
}

// markRemoved goes by the rows that a table has, since the records may name many times as many.
func (t *table) markRemoved(runs []removedRun) error {
	// Runs overlap only after a crash in folding. All snapshots see both then, so either will do.
	slices.SortFunc(runs, func(a, b removedRun) int { return cmp.Compare(a.first, b.first) })
	for i := 1; i < len(runs); i++ {
		runs[i].first, runs[i].end = max(runs[i].first, runs[i-1].end), max(runs[i].end, runs[i-1].end)
	}
	from := func(id RowID) []removedRun {
		return runs[sort.Search(len(runs), func(i int) bool { return runs[i].end > id }):]
	}
	var ids vector.Vector
	for _, g := range t.groups {
		if next := from(g.minID); len(next) == 0 || next[0].first > g.maxID {
			continue
		}
		if err := g.read(&ids, RowIDColumn, vector.AllRows(g.rows)); err != nil {
			return err
		}
		for row, id := range ids.Words {
			switch next := from(RowID(id)); {
			case len(next) == 0 || next[0].first > RowID(id):
			case next[0].claim.by == nil:
				g.markDead(row)
			default:
				g.claims.set(row, next[0].claim)
			}
		}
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
