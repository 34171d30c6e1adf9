package exec

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"troupe/slices/hashtable"
	"troupe/slices/plan"
	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// ordering compares rows by sort keys.
type ordering struct {
	keys      []logical.SortKey
	positions []int
}

func newOrdering(layout eval.Layout, keys []logical.SortKey) ordering {
	o := ordering{keys: keys}
	for _, key := range keys {
		o.positions = append(o.positions, layout.Position(key.Col))
	}
	return o
}

func (o ordering) compare(a *vector.Batch, i int, b *vector.Batch, j int) int {
	for k, key := range o.keys {
		x, y := a.Cols[o.positions[k]], b.Cols[o.positions[k]]
		switch xNull, yNull := x.IsNull(i), y.IsNull(j); {
		case xNull && yNull:
		case xNull || yNull:
			if xNull == key.NullsFirst {
				return -1
			}
			return 1
		default:
			if c := vector.Compare(x, i, y, j); c != 0 && key.Descending {
				return -c
			} else if c != 0 {
				return c
			}
		}
	}
	return 0
}

// sortEntry is a row with a digest of its first key. Rows whose digests differ are in that order.
type sortEntry struct {
	digest uint64
	row    int32
}

func digest(v *vector.Vector, row int) uint64 {
	const signBit = 1 << 63
	switch {
	case v.Class == types.ClassFloat:
		f := v.Floats()[row] + 0 // The sum turns -0 into 0.
		if math.IsNaN(f) {
			return math.MaxUint64
		} else if f < 0 {
			return ^math.Float64bits(f)
		}
		return math.Float64bits(f) | signBit
	case !v.HasSpans():
		return uint64(v.Words[row]) ^ signBit
	case v.Class != types.ClassText && v.Class != types.ClassPadded && v.Class != types.ClassBytes:
		return 0
	}
	var prefix [8]byte
	if text := v.Bytes(row); v.Class == types.ClassPadded {
		copy(prefix[:], vector.TrimPadding(text))
	} else {
		copy(prefix[:], text)
	}
	return binary.BigEndian.Uint64(prefix[:])
}

// sorted returns the rows of b in order. Ties keep theirs.
func (q *QE) sorted(o ordering, b *vector.Batch) (vector.Selection, error) {
	entries := make([]sortEntry, b.Rows)
	first, key := b.Cols[o.positions[0]], o.keys[0]
	for row := range entries {
		var d uint64
		switch {
		case !first.IsNull(row):
			if d = digest(first, row); key.Descending {
				d = ^d
			}
		case !key.NullsFirst:
			d = math.MaxUint64
		}
		entries[row] = sortEntry{d, int32(row)}
	}
	var err error
	var comparisons uint16
	slices.SortFunc(entries, func(x, y sortEntry) int {
		if comparisons++; comparisons == 0 && err == nil {
			err = q.check()
		}
		switch {
		case err != nil:
			return 0 // Once all rows are equal, the sort ends soon.
		case x.digest != y.digest:
			return cmp.Compare(x.digest, y.digest)
		}
		return cmp.Or(o.compare(b, int(x.row), b, int(y.row)), int(x.row-y.row))
	})
	rows := make(vector.Selection, len(entries))
	for i, entry := range entries {
		rows[i] = entry.row
	}
	return rows, err
}

// sortBytesPerRow is what sorted allocates.
const sortBytesPerRow = 20

// sorter holds the rows of a sort. With a Count, it drops those that can no longer be among the first of their group.
type sorter struct {
	*QE
	node  *plan.Node
	order ordering
	rows  *vector.Batch

	groups *hashtable.Keys
	keys   *picker
	// groupOf has the group of each row, and cutoffs the last row wanted of each group, or vector.NoRow.
	groupOf, cutoffs []int32
	// kept is how many rows were left after the last drop.
	kept        int
	ids, better []int32
}

func (q *QE) sort(n *plan.Node, out emit) error {
	memory := q.Task.Reserve()
	defer memory.Release()
	s := &sorter{
		QE: q, node: n, order: newOrdering(n.Output, n.Order), rows: q.newBatch(n.Output),
		groups: hashtable.NewKeys(q.Plan.TypesOf(n.Keys), 0), keys: newPicker(n.Output, n.Keys),
	}
	err := q.run(n.Input(), func(b *vector.Batch) error {
		if err := s.add(b); err != nil {
			return err
		}
		return memory.Resize(s.rows.SizeBytes() + sortBytesPerRow*int64(s.rows.Rows) + s.groups.SizeBytes() + 4*int64(cap(s.groupOf)+cap(s.cutoffs)))
	})
	if err != nil {
		return err
	}
	sorted, err := s.wanted()
	if err != nil {
		return err
	}
	result := q.newBatch(n.Output)
	for piece := range slices.Chunk(sorted, vector.BatchRows) {
		result.Gather(s.rows, piece)
		if err := q.emitAll(result, out); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) add(b *vector.Batch) error {
	if s.node.Count == logical.NoLimit {
		s.rows.Append(b)
		return nil
	}
	s.ids, s.better = vector.Resize(s.ids, b.Rows), s.better[:0]
	for range s.groups.Insert(s.ids, s.keys.from(b)) {
		s.cutoffs = append(s.cutoffs, vector.NoRow)
	}
	for row, group := range s.ids {
		if cutoff := s.cutoffs[group]; cutoff == vector.NoRow || s.order.compare(b, row, s.rows, int(cutoff)) < 0 {
			s.better, s.groupOf = append(s.better, int32(row)), append(s.groupOf, group)
		}
	}
	s.rows.AppendRows(b, s.better)
	// Waiting until half can go keeps the cost of the extra sorts in proportion.
	if half := (s.rows.Rows - vector.BatchRows) / 2; int64(half) >= s.node.Count && half >= max(s.kept, s.groups.Len()) {
		return s.dropUnwanted()
	}
	return nil
}

// wanted returns the first Count rows of each group, all in order.
func (s *sorter) wanted() (vector.Selection, error) {
	sorted, err := s.sorted(s.order, s.rows)
	if err != nil || s.node.Count == logical.NoLimit {
		return sorted, err
	}
	taken, wanted := make([]int32, s.groups.Len()), sorted[:0]
	for _, row := range sorted {
		group := s.groupOf[row]
		if taken[group]++; int64(taken[group]) == s.node.Count {
			// This is the row's place once the others have been dropped.
			s.cutoffs[group] = int32(len(wanted))
		}
		if int64(taken[group]) <= s.node.Count {
			wanted = append(wanted, row)
		}
	}
	return wanted, nil
}

func (s *sorter) dropUnwanted() error {
	wanted, err := s.wanted()
	if err != nil {
		return err
	}
	rows, groupOf := s.newBatch(s.node.Output), make([]int32, len(wanted))
	rows.AppendRows(s.rows, wanted)
	for i, row := range wanted {
		groupOf[i] = s.groupOf[row]
	}
	s.rows, s.groupOf, s.kept = rows, groupOf, rows.Rows
	return nil
}
