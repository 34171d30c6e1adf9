package table

import (
	"math"
	"slices"

	"troupe/dtx/snapshot"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
	"troupe/storage/column"
	"troupe/storage/kv"
)

// maxCoalescedBytes ends a row group of the row store early, to bound memory.
const maxCoalescedBytes = 8 << 20

// rowStoreScan coalesces a table's records of rows into row groups.
type rowStoreScan struct {
	store *Store
	table *table
	cols  []Column
	snap  *snapshot.Snapshot

	// view is nil once it has been read; until then, resume is the next key to read.
	view   *kv.View
	resume []byte
	// missing counts down the records that the view must hold. Badger skips a block that was
	// damaged after it opened, without an error.
	missing int
	// own holds the records of the reader's transaction that are not yet on disk.
	own []write

	// The rest describe the last record read.
	record    vector.Batch
	ids       []uint32
	positions []int
}

// scanRowStore pins the row store's part of a table.
func (s *Store) scanRowStore(t *table, cols []Column, snap *snapshot.Snapshot, committedRecords int) (*rowStoreScan, error) {
	r := &rowStoreScan{store: s, table: t, cols: cols, snap: snap, missing: committedRecords}
	onDisk := committedRecords > 0
	// The lock keeps the reader's own records from moving to disk between the copy and the view.
	if txn := s.lock(snap.Own.XID); txn != nil {
		defer txn.mu.Unlock()
		for _, w := range txn.pending {
			if w.table == t && keyKind(w.key[0]) == rowsKey {
				r.own = append(r.own, w)
			}
		}
		onDisk = onDisk || txn.rowRecords[t] > len(r.own)
	}
	if onDisk {
		var err error
		if r.view, err = s.records.View(); err != nil {
			return nil, err
		}
		r.resume = rowsKey.key(uint64(t.generation))
	}
	return r, nil
}

// next returns the next row group, or nil at the end.
func (r *rowStoreScan) next() (*RowGroup, error) {
	if r.view == nil && len(r.own) == 0 {
		return nil, nil
	}
	group := &RowGroup{cols: r.cols, coalesced: newBatch(r.cols)}
	if r.view != nil {
		if err := r.readView(group); err != nil {
			return nil, err
		}
	}
	for ; len(r.own) > 0 && !group.full(); r.own = r.own[1:] {
		if err := r.add(group, r.own[0].key, r.own[0].value); err != nil {
			return nil, err
		}
	}
	if group.Rows == 0 {
		return nil, nil
	}
	return group, nil
}

func (g *RowGroup) full() bool {
	return g.Rows+maxRecordRows > column.MaxRows || usedBytes(g.coalesced) >= maxCoalescedBytes
}

// readView adds records until the group is full or the view ends.
func (r *rowStoreScan) readView(group *RowGroup) error {
	start := r.resume
	r.resume = nil
	err := r.view.ScanFrom(rowsKey.key(uint64(r.table.generation)), start, func(key, value []byte) error {
		if group.full() {
			r.resume = slices.Clone(key)
			return kv.ErrStop
		}
		r.missing--
		return r.add(group, key, value)
	})
	if err != nil || r.resume != nil {
		return err
	}
	r.close()
	if r.missing <= 0 {
		return nil
	}
	r.store.mu.RLock()
	defer r.store.mu.RUnlock()
	if r.table.dropped {
		return errDropped
	}
	return sqlerr.New(sqlerr.DataCorrupted, "%d records of the row store could not be read", r.missing)
}

// add appends a record's rows to the group, if the snapshot sees them.
func (r *rowStoreScan) add(group *RowGroup, key, value []byte) error {
	var generation, firstRowID uint64
	if err := parseKey(key, &generation, &firstRowID); err != nil {
		return err
	}
	in := readValue(value)
	stamp := in.stamp()
	r.store.mu.RLock()
	visible := r.store.sees(r.snap, stamp)
	r.store.mu.RUnlock()
	if in.err != nil || !visible {
		return in.err
	}
	if err := r.decode(&in); err != nil {
		return err
	}
	for i, col := range group.coalesced.Cols {
		if at := r.positions[i]; at >= 0 {
			col.Append(r.record.Cols[at])
			continue
		}
		for range r.record.Rows {
			col.AppendNull()
		}
	}
	group.addRun(RowID(firstRowID), r.record.Rows)
	return nil
}

// decode reads the column ids and the rows that follow a record's stamp.
func (r *rowStoreScan) decode(in *valueReader) error {
	n := int(in.number(uint64(len(in.rest))))
	sameIDs := n == len(r.ids) && r.positions != nil
	r.ids = vector.Resize(r.ids, n)
	for i, last := range r.ids {
		r.ids[i] = uint32(in.number(math.MaxUint32))
		sameIDs = sameIDs && r.ids[i] == last
	}
	if in.err != nil {
		return in.err
	}
	if !sameIDs {
		r.positions = positionsOf(r.positions[:0], r.cols, r.ids)
	}
	if err := r.record.Decode(in.rest); err != nil {
		return err
	}
	if len(r.record.Cols) != n || r.record.Rows > maxRecordRows {
		return errDamagedRecord
	}
	return nil
}

func (r *rowStoreScan) close() {
	if r.view != nil {
		r.view.Close()
		r.view = nil
	}
}
