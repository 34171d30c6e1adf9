package table

import (
	"context"
	"errors"
	"slices"

	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
	"troupe/sql/vector"
	"troupe/storage/column"
	"troupe/storage/kv"
)

const (
	// A file is rewritten when one row in deadShare is dead, unless fewer than minDeadInFile are.
	deadShare     = 5
	minDeadInFile = 1024
	// Files of fewer than smallFileRows are merged once there are manySmallFiles of them.
	smallFileRows  = column.MaxRows / 2
	manySmallFiles = 8
	// maxRewriteKeys keeps the record of a rewrite within one atomic write.
	maxRewriteKeys = kv.MaxBatchBytes / 2 / kv.ChangeOverheadBytes
)

// unit is what a rewrite replaces as a whole: a file, or a block.
type unit struct {
	groups           []*group
	live, dead, keys int
}

func (u unit) isBlock() bool { return u.groups[0].block != nil }

// dataColumns returns the ids of a group's columns, without that of the row ids, which comes last.
func (g *group) dataColumns() []uint32 {
	if g.consecutive {
		return g.columnIDs
	}
	return g.columnIDs[:len(g.columnIDs)-1]
}

// settledUnits returns the files and sealed blocks all of whose writes every snapshot sees, smallest first.
func (t *table) settledUnits() (units []unit) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, f := range t.files {
		if f.by == nil {
			units = append(units, unit{groups: f.groups, keys: 1})
		}
	}
	for _, g := range t.groups {
		if g.sealed && !slices.ContainsFunc(g.records, func(r blockRecord) bool { return r.by != nil }) {
			units = append(units, unit{groups: []*group{g}, keys: len(g.records)})
		}
	}
	for i, u := range units {
		for _, g := range u.groups {
			units[i].live, units[i].dead = units[i].live+g.rows-g.deadRows, units[i].dead+g.deadRows
		}
	}
	slices.SortFunc(units, func(a, b unit) int { return a.live - b.live })
	return units
}

// chooseSources picks what to rewrite next, if anything: the smallest unit that needs it, and small ones
// with the same columns. Those join only while they are no larger than twice all before,
// so a row is rewritten only a few times.
func (t *table) chooseSources(thorough bool) (chosen []unit) {
	units := t.settledUnits()
	first := slices.IndexFunc(units, func(u unit) bool {
		return u.isBlock() || u.live == 0 || u.dead >= max(minDeadInFile, (u.live+u.dead)/deadShare) || thorough && u.dead > 0
	})
	crowded := first < 0 && len(units) >= manySmallFiles && units[manySmallFiles-1].live < smallFileRows
	if first < 0 && !crowded {
		return nil
	}
	seed := units[max(first, 0)]
	chosen, live, keys := []unit{seed}, seed.live, seed.keys
	for i, u := range units {
		small := u.isBlock() || u.live < smallFileRows && u.live <= 2*max(live, blockRows) || crowded && u.live < smallFileRows
		alike := u.live == 0 || seed.live > 0 && slices.Equal(u.groups[0].dataColumns(), seed.groups[0].dataColumns())
		if i != max(first, 0) && small && alike && keys+u.keys <= maxRewriteKeys {
			chosen, live, keys = append(chosen, u), live+u.live, keys+u.keys
		}
	}
	if crowded && len(chosen) == 1 {
		return nil
	}
	return chosen
}

// rewrite replaces some units by one file of their live rows, which keep their ids.
// Only Tidy changes settled units, except for their claims, so they are read without the lock.
func (s *Store) rewrite(ctx context.Context, t *table, units []unit) (err error) {
	var sources []*group
	for _, u := range units {
		sources = append(sources, u.groups...)
	}
	var builder fileBuilder
	defer builder.abandon()
	write := func() error { return builder.writeGroup(s, 0) }
	for _, g := range sources {
		if err := errors.Join(context.Cause(ctx), s.checkOpen()); err != nil {
			return err
		}
		if err := t.copyLive(&builder, g, write); err != nil {
			return err
		}
	}
	var batch kv.Batch
	if builder.buffer != nil {
		if builder.buffer.Rows > 0 {
			err = write()
		}
		if err == nil {
			err = builder.finish(s)
		}
		if err != nil {
			return err
		}
		batch.Set(fileKey.key(uint64(t.generation), builder.file.number), stampedValue(snapshot.Stamp{}))
	}
	for _, u := range units {
		for _, r := range u.groups[0].records {
			batch.Delete(r.key)
		}
		if f := u.groups[0].file; f != nil {
			batch.Delete(fileKey.key(uint64(t.generation), f.number))
		}
	}
	s.dropping.Lock()
	defer s.dropping.Unlock()
	if t.dropped {
		return errDropped
	}
	err = s.records.Write(&batch)
	if err == nil || s.records.Err() != nil {
		builder.out = nil // A record names the file, or may.
	}
	if err == nil {
		release(t.replace(sources, builder.file))
	}
	return err
}

// copyLive adds the live rows of a group, with their ids, to a file.
func (t *table) copyLive(builder *fileBuilder, g *group, write func() error) error {
	if g.deadRows == g.rows {
		return nil
	}
	ids := g.dataColumns()
	chunks, rows := make([]*column.Chunk, len(ids)), &vector.Batch{}
	compression := make([]catalog.Compression, len(ids)+1)
	for i, id := range ids {
		if g.block == nil {
			var err error
			if chunks[i], err = g.stored.Chunk(i); err != nil {
				return err
			}
			compression[i] = chunks[i].Compression
		}
		t.mu.RLock()
		if latest, known := t.compression[id]; known {
			compression[i] = latest
		}
		t.mu.RUnlock()
	}
	for range len(ids) + 1 {
		rows.Cols = append(rows.Cols, new(vector.Vector))
	}
	for piece := range slices.Chunk(g.rowsWhere(false), vector.BatchRows) {
		for i, chunk := range chunks {
			if chunk != nil {
				chunk.ReadRows(rows.Cols[i], 0, piece)
			} else {
				rows.Cols[i].Gather(g.block.Cols[i], piece)
			}
		}
		if err := g.read(rows.Cols[len(ids)], RowIDColumn, piece); err != nil {
			return err
		}
		if rows.Rows = len(piece); builder.buffer == nil {
			builder.columnIDs, builder.compression, builder.buffer = append(slices.Clip(ids), RowIDColumn.ID), compression, &vector.Batch{}
			for _, col := range rows.Cols {
				builder.buffer.Cols = append(builder.buffer.Cols, vector.New(col.Class))
			}
		}
		if err := builder.add(rows, write); err != nil {
			return err
		}
	}
	return nil
}

// replace puts a file, or nothing, in the place of its sources, and hands it their claims.
// Scans that hold the sources need no later claim, since their snapshots see none.
func (t *table) replace(sources []*group, merged *file) (retired []*file) {
	t.mu.Lock()
	defer t.mu.Unlock()
	gone := map[*group]bool{}
	target, place := 0, 0
	for _, g := range sources {
		gone[g] = true
		for row := 0; row < g.rows && g.deadRows < g.rows; row++ {
			if g.dead.has(row) {
				continue
			} else if place == merged.groups[target].rows {
				target, place = target+1, 0
			}
			if c := g.claims.of(row); c != nil {
				merged.groups[target].claims.set(place, c)
			}
			place++
		}
	}
	t.groups = slices.DeleteFunc(slices.Clone(t.groups), func(g *group) bool { return gone[g] })
	t.files = slices.DeleteFunc(t.files, func(f *file) bool {
		if gone[f.groups[0]] {
			retired = append(retired, f)
		}
		return gone[f.groups[0]]
	})
	if merged != nil {
		t.addFile(merged)
	}
	return retired
}
