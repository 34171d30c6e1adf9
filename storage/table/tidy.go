package table

import (
	"context"
	"errors"
	"slices"

	"troupe/dtx/snapshot"
	"troupe/sql/vector"
	"troupe/storage/kv"
)

// Tidy cleans up behind a horizon: every transaction below it has ended on all segments, and every
// snapshot that is or will be in use says so. It forgets who wrote and removed what all now agree on,
// moves the row store into files, and rewrites files that have many dead rows, or any if they belong
// to a generation in thorough. It reports whether it will have nothing to do until the next write.
func (s *Store) Tidy(ctx context.Context, horizon snapshot.XID, thorough []Generation) (idle bool, err error) {
	s.tidying.Lock()
	defer s.tidying.Unlock()
	if err := s.checkOpen(); err != nil {
		return false, err
	}
	idle, err = s.advance(horizon)
	for _, t := range s.allTables() {
		// One table's damage, or its need for space, must not keep the others from freeing theirs.
		err = errors.Join(err, s.tidyTable(ctx, t, horizon, slices.Contains(thorough, t.generation)))
		t.mu.RLock()
		idle = idle && !t.untidy
		t.mu.RUnlock()
	}
	return idle, err
}

// advance forgets the transactions below a horizon, and reports whether that was all.
func (s *Store) advance(horizon snapshot.XID) (all bool, err error) {
	err = s.AbandonBefore(horizon)
	var committed []snapshot.XID
	s.mu.Lock()
	for xid, didCommit := range s.outcomes {
		if xid < horizon {
			if delete(s.outcomes, xid); didCommit {
				committed = append(committed, xid)
			}
		}
	}
	all = len(s.outcomes)+len(s.transactions) == 0
	s.mu.Unlock()
	eraser := eraser{records: s.records, batch: kv.Batch{Patient: true}}
	for _, xid := range committed {
		_ = eraser.erase(committedKey.key(uint64(xid))) // The flush reports it.
	}
	return all, errors.Join(err, eraser.flush())
}

func (s *Store) tidyTable(ctx context.Context, t *table, horizon snapshot.XID, thorough bool) (err error) {
	t.mu.Lock()
	groups, wanted := t.groups, (t.untidy || thorough) && t.damage == nil
	t.untidy = false
	t.mu.Unlock()
	if !wanted {
		return nil
	}
	settled := true
	for _, g := range groups {
		t.mu.Lock()
		settled = g.settle(horizon, thorough) && settled
		t.mu.Unlock()
	}
	for err == nil {
		sources := t.chooseSources(thorough)
		if len(sources) == 0 {
			var folded bool
			folded, err = s.foldRemovals(t, horizon, thorough)
			settled = settled && folded
			break
		}
		err = s.rewrite(ctx, t, sources)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.untidy = t.untidy || !settled || err != nil
	if errors.Is(err, errDropped) {
		return nil
	}
	return err
}

// minDeadInBlock is how many dead rows make it worth sealing a block early, so that look-ups stop passing them.
const minDeadInBlock = 256

// settle turns what every snapshot agrees on into plain state, and reports whether that was everything.
func (g *group) settle(horizon snapshot.XID, thorough bool) (all bool) {
	all = true
	settleOrigin := func(o *origin, from, to int) {
		for row := from; o.by != nil && o.by.undone() && row < to; row++ {
			g.markDead(row)
		}
		if o.by.settled(horizon) || o.by.undone() && g.block != nil {
			o.by = nil
		}
		all = all && o.by == nil
	}
	if g.file != nil {
		settleOrigin(&g.file.origin, 0, 0)
	}
	for i, from := 0, 0; i < len(g.records); i, from = i+1, g.records[i].end {
		settleOrigin(&g.records[i].origin, from, g.records[i].end)
	}
	claims := g.claims
	g.claims = nil
	claims.each(g.rows, func(row int, first *claim) {
		if first.removes() && first.by.settled(horizon) {
			g.markDead(row)
			return
		}
		for c := first; c != nil; c = c.next {
			if !c.by.undone() && (c.by.XID >= horizon || c.removes()) {
				g.claims.set(row, first)
				all = false
				return
			}
		}
	})
	if g.block != nil && (thorough || g.deadRows >= max(minDeadInBlock, g.rows/2)) {
		g.sealed = true
	}
	return all
}

// minFoldBytes is how much the records of removals may take before they are worth folding.
const minFoldBytes = 64 << 10

// foldRemovals replaces the records of settled removals by a list of the dead rows that still lie anywhere.
// It reports whether all were settled.
func (s *Store) foldRemovals(t *table, horizon snapshot.XID, thorough bool) (all bool, err error) {
	var old [][]byte
	bytes := 0
	t.mu.Lock()
	t.removals = slices.DeleteFunc(t.removals, func(r removal) bool { return r.by != nil && r.by.undone() })
	for i, r := range t.removals {
		if r.by.settled(horizon) {
			t.removals[i].by = nil
			old, bytes = append(old, r.key), bytes+r.bytes+kv.ChangeOverheadBytes
		}
	}
	all, groups := len(old) == len(t.removals), t.groups
	worthwhile := bytes > max(minFoldBytes, 2*t.foldedBytes) || thorough && bytes > 0
	t.mu.Unlock()
	if !worthwhile {
		return all, nil
	}
	dead, err := t.deadIDs(groups)
	if err != nil {
		return false, err
	}
	s.dropping.Lock()
	defer s.dropping.Unlock()
	if t.dropped {
		return true, nil
	}
	// The new records go first. A crash then leaves some rows removed twice, which does no harm.
	var folded []removal
	foldedBytes := 0
	for runs := range slices.Chunk(dead, maxRecordRuns) {
		number, err := s.rowIDs.take(1)
		if err != nil {
			return false, err
		}
		var batch kv.Batch
		key, value := removalKey.key(uint64(t.generation), number), runs.appendTo(stampedValue(snapshot.Stamp{}))
		batch.Set(key, value)
		if err := s.records.Write(&batch); err != nil {
			return false, err
		}
		folded, foldedBytes = append(folded, removal{key: key, bytes: len(value)}), foldedBytes+len(value)+kv.ChangeOverheadBytes
	}
	eraser := eraser{records: s.records}
	for _, key := range old {
		_ = eraser.erase(key) // The flush reports it.
	}
	if err := eraser.flush(); err != nil {
		return false, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.removals, t.foldedBytes = append(slices.DeleteFunc(t.removals, func(r removal) bool { return r.by == nil }), folded...), foldedBytes
	return all, nil
}

func (t *table) deadIDs(groups []*group) (dead idRuns, err error) {
	var ids vector.Vector
	for _, g := range groups {
		t.mu.RLock()
		if g.deadRows > 0 {
			err = g.read(&ids, RowIDColumn, g.rowsWhere(true))
			for _, id := range ids.Words {
				dead.add(RowID(id))
			}
		}
		if t.mu.RUnlock(); err != nil {
			return nil, err
		}
	}
	return dead, nil
}

// rowsWhere lists the rows that are dead, or those that are not.
func (g *group) rowsWhere(dead bool) (rows vector.Selection) {
	for row := range g.rows {
		if g.dead.has(row) == dead {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
