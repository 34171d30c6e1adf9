package exec

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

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
	case v.Class != types.ClassText && v.Class != types.ClassPadded:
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

func (q *QE) sort(n *plan.Node, out emit) error {
	memory := q.Task.Reserve()
	defer memory.Release()
	order, rows := newOrdering(n.Output, n.Order), q.newBatch(n.Output)
	// cutoff, once set, is the last row that is still among the first Count.
	cutoff := -1
	var better vector.Selection
	err := q.run(n.Input(), func(b *vector.Batch) error {
		if cutoff < 0 {
			rows.Append(b)
		} else {
			better = better[:0]
			for row := range b.Rows {
				if order.compare(b, row, rows, cutoff) < 0 {
					better = append(better, int32(row))
				}
			}
			rows.AppendRows(b, better)
		}
		if n.Count > 0 && int64(rows.Rows-vector.BatchRows)/2 >= n.Count {
			sorted, err := q.sorted(order, rows)
			if err != nil {
				return err
			}
			best := q.newBatch(n.Output)
			best.AppendRows(rows, sorted[:n.Count])
			rows, cutoff = best, best.Rows-1
		}
		return memory.Resize(rows.SizeBytes() + sortBytesPerRow*int64(rows.Rows))
	})
	if err != nil {
		return err
	}
	sorted, err := q.sorted(order, rows)
	if err != nil {
		return err
	}
	if n.Count != logical.NoLimit {
		sorted = sorted[:min(int64(len(sorted)), n.Count)]
	}
	result := q.newBatch(n.Output)
	for piece := range slices.Chunk(sorted, vector.BatchRows) {
		result.Gather(rows, piece)
		if err := q.emitAll(result, out); err != nil {
			return err
		}
	}
	return nil
}
