package table

import (
	"bytes"
	"context"
	"slices"
	"time"

	"troupe/dtx/snapshot"
	"troupe/storage/kv"
)

// Export is what a snapshot sees of some generations, as the records and the files of a store that has just those.
type Export struct {
	// Files has the paths of the column files, which stay until Close.
	Files []string

	view        *kv.View
	snap        *snapshot.Snapshot
	generations map[uint64]bool
	// aborted has the transactions whose records were still to be erased.
	aborted map[snapshot.XID]bool
	pinned  []*file
}

// Export pins what a snapshot sees. Clean-up must be behind the snapshot, and the generations must not be dropped meanwhile.
func (s *Store) Export(ctx context.Context, snap *snapshot.Snapshot, generations []Generation) (*Export, error) {
	// Only then do the records alone say what has committed.
	for slices.ContainsFunc(s.InDoubt(), snap.Finished) {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
	s.tidying.Lock()
	defer s.tidying.Unlock()
	view, err := s.records.View()
	if err != nil {
		return nil, err
	}
	e := &Export{view: view, snap: snap, generations: map[uint64]bool{}, aborted: map[snapshot.XID]bool{}}
	for _, generation := range generations {
		e.generations[uint64(generation)] = true
	}
	if err := e.pinFiles(s); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Export) pinFiles(s *Store) error {
	// One that is prepared only now was aborted before its prepare arrived.
	for _, marker := range []keyKind{runningKey, preparedKey} {
		err := e.view.Scan(marker.key(), func(key, _ []byte) error {
			var xid uint64
			err := parseKey(key, &xid)
			e.aborted[snapshot.XID(xid)] = true
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, t := range s.allTables() {
		if e.generations[uint64(t.generation)] {
			if err := e.pinFilesOf(t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Export) pinFilesOf(t *table) error {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, f := range t.files {
		if f.by.seenBy(e.snap) {
			f.holders.Add(1)
			e.pinned, e.Files = append(e.pinned, f), append(e.Files, f.path)
		}
	}
	return t.damage
}

// Records returns some records from a key on, and none at the end.
func (e *Export) Records(from []byte, maxBytes int) (records []kv.Change, err error) {
	err = e.view.ScanFrom(nil, from, func(key, value []byte) error {
		if wanted, err := e.wants(key, value); !wanted {
			return err
		}
		records = append(records, kv.Change{Key: bytes.Clone(key), Value: bytes.Clone(value)})
		if maxBytes -= kv.ChangeOverheadBytes + len(key) + len(value); maxBytes <= 0 {
			return kv.ErrStop
		}
		return nil
	})
	return records, err
}

func (e *Export) wants(key, value []byte) (bool, error) {
	if kind := keyKind(key[0]); !slices.Contains(tableKeys, kind) {
		return kind == rowIDsKey, nil
	}
	var generation, number uint64
	if err := parseKey(key, &generation, &number); err != nil || !e.generations[generation] {
		return false, err
	}
	in := readValue(value)
	xid := in.stamp().XID
	return in.err == nil && (xid == 0 || e.snap.Finished(xid) && !e.aborted[xid]), in.err
}

// Close lets the files go.
func (e *Export) Close() {
	e.view.Close()
	release(e.pinned)
	e.pinned = nil
}
