package table

import (
	"context"
	"slices"
	"sync"

	"troupe/dtx/snapshot"
	"troupe/sql/sqlerr"
	"troupe/storage/column"
)

// Scan hands out the row groups that one snapshot sees: those of files, then those of the row store.
type Scan struct {
	store *Store
	cols  []Column

	mu sync.Mutex
	// files are pinned until Close; those before nextFile have been started.
	files    []*file
	nextFile int
	// groups are the rest of the current file's, and positions says where it keeps each column.
	groups    []*column.Group
	positions []int
	rows      *rowStoreScan
	err       error
}

var errScanClosed = sqlerr.New(sqlerr.QueryCanceled, "the table scan is closed")

// Scan starts to read columns of a generation. It first waits, until ctx ends, for the outcome of
// any writer of it that the snapshot calls finished but that is still committing here.
func (s *Store) Scan(ctx context.Context, generation Generation, cols []Column, snap *snapshot.Snapshot) (*Scan, error) {
	if err := s.awaitOutcomes(ctx, generation, snap); err != nil {
		return nil, err
	}
	scan := &Scan{store: s, cols: cols}
	s.mu.RLock()
	t := s.tables[generation]
	if t == nil || t.dropped {
		s.mu.RUnlock()
		return scan, nil
	}
	for _, f := range t.files {
		if s.sees(snap, f.stamp) {
			f.holders.Add(1)
			scan.files = append(scan.files, f)
		}
	}
	committedRecords := t.committedRecords
	s.mu.RUnlock()

	var err error
	if scan.rows, err = s.scanRowStore(t, cols, snap, committedRecords); err != nil {
		scan.Close()
		return nil, err
	}
	return scan, nil
}

// awaitOutcomes settles what the snapshot sees. A writer that it calls finished and that has
// not begun to commit here has aborted.
func (s *Store) awaitOutcomes(ctx context.Context, generation Generation, snap *snapshot.Snapshot) error {
	var awaited []*transaction
	s.mu.RLock()
	t := s.tables[generation]
	for xid, txn := range s.transactions {
		if _, wrote := txn.rowRecords[t]; wrote && txn.mayCommit && xid != snap.Own.XID && snap.Finished(xid) {
			awaited = append(awaited, txn)
		}
	}
	s.mu.RUnlock()
	for _, txn := range awaited {
		select {
		case <-txn.ended:
		case <-s.closed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return s.checkOpen()
}

// sees reports whether a snapshot sees rows with a stamp. The caller holds s.mu.
func (s *Store) sees(snap *snapshot.Snapshot, stamp snapshot.Stamp) bool {
	verdict := snap.Judge(stamp)
	return verdict == snapshot.Visible || verdict == snapshot.IfCommitted && s.committed.has(stamp.XID)
}

// Next returns the next row group, or nil at the end. Groups can be read until Close.
func (s *Scan) Next() (group *RowGroup, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		group, s.err = s.next()
	}
	return group, s.err
}

func (s *Scan) next() (*RowGroup, error) {
	for len(s.groups) == 0 && s.nextFile < len(s.files) {
		metadata, err := s.files[s.nextFile].open(s.store.options.Cache)
		if err != nil {
			return nil, err
		}
		s.nextFile++
		s.groups, s.positions = metadata.Groups, positionsOf(nil, s.cols, metadata.ColumnIDs)
	}
	switch {
	case len(s.groups) > 0:
		stored := s.groups[0]
		s.groups = s.groups[1:]
		return &RowGroup{
			Rows: stored.Rows, cols: s.cols, stored: stored, positions: s.positions,
			runs: []idRun{{id: RowID(stored.FirstRowID)}},
		}, nil
	case s.rows != nil:
		return s.rows.next()
	}
	return nil, nil
}

// positionsOf appends the index of each column in ids, or -1 if it is not there.
func positionsOf(dst []int, cols []Column, ids []uint32) []int {
	for _, col := range cols {
		dst = append(dst, slices.Index(ids, col.ID))
	}
	return dst
}

// Close releases what the scan pins. Repeating it does nothing.
func (s *Scan) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	release(s.files)
	if s.rows != nil {
		s.rows.close()
	}
	s.files, s.rows, s.err = nil, nil, errScanClosed
}
