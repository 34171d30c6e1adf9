package exec

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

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

// lastRow holds a copy of the last row of the batch before, if there was one.
type lastRow struct{ *vector.Batch }

func (l lastRow) keep(b *vector.Batch) {
	l.Reset()
	l.Append(b.View(b.Rows-1, b.Rows))
}

// differs reports whether a row of b is the first of all, or differs from the one before in any of some columns.
func (l lastRow) differs(b *vector.Batch, positions []int, row int) bool {
	before, at := b, row-1
	if row == 0 {
		before, at = l.Batch, 0
	}
	if before.Rows == 0 {
		return true
	}
	for _, position := range positions {
		if !vector.Same(before.Cols[position], at, b.Cols[position], row) {
			return true
		}
	}
	return false
}
