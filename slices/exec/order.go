package exec

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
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

// sortEntry is a row with a digest of one key. Rows whose digests differ are in that order.
type sortEntry struct {
	digest uint64
	row    int32
}

const (
	digestBytes = 8
	// maxDigestedBytes is how far into strings digests go, and fewRows how many rows are not worth any.
	maxDigestedBytes = 64
	fewRows          = 8
)

func ordersByBytes(v *vector.Vector) bool {
	return v.Class == types.ClassText || v.Class == types.ClassPadded || v.Class == types.ClassBytes
}

// digest sums up a value in a word. That of a string skips so many bytes.
func digest(v *vector.Vector, row, skipped int) uint64 {
	switch {
	case v.Class == types.ClassFloat:
		return floatDigest(v.Floats()[row])
	case !v.HasSpans():
		return uint64(v.Words[row]) ^ 1<<63
	case v.Class == types.ClassNumeric:
		return floatDigest(v.Decimal(row).Float64())
	case !ordersByBytes(v):
		return 0
	}
	var prefix [digestBytes]byte
	text := v.Bytes(row)
	if v.Class == types.ClassPadded {
		text = vector.TrimPadding(text)
	}
	copy(prefix[:], text[min(skipped, len(text)):])
	return binary.BigEndian.Uint64(prefix[:])
}

func floatDigest(f float64) uint64 {
	if math.IsNaN(f) {
		return math.MaxUint64
	} else if f < 0 {
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | 1<<63 // This turns -0 into 0 too.
}

// sorting is one sort of a batch. It goes a key at a time, so that most comparisons are of two words.
type sorting struct {
	ordering
	rows  *vector.Batch
	check func() error
	err   error
	steps int
	spare []sortEntry
}

// sorted returns the rows of b in order. Ties keep theirs.
func (q *QE) sorted(o ordering, b *vector.Batch) (vector.Selection, error) {
	entries, s := vector.Make[sortEntry](b.Rows), sorting{ordering: o, rows: b, check: q.check}
	defer vector.Free(entries)
	for row := range entries {
		entries[row].row = int32(row)
	}
	s.sort(entries, 0, 0)
	rows := make(vector.Selection, len(entries))
	for i, entry := range entries {
		rows[i] = entry.row
	}
	return rows, s.err
}

// stopped reports whether the query has ended. All rows then count as equal, so the sort ends soon.
func (s *sorting) stopped() bool {
	const stepsPerCheck = 1 << 16
	if s.steps++; s.steps >= stepsPerCheck && s.err == nil {
		s.steps, s.err = 0, s.check()
	}
	return s.err != nil
}

// sort orders entries that tie on the keys before one, and on so many bytes of that one. They come in the order of their rows.
func (s *sorting) sort(entries []sortEntry, k, skipped int) {
	if len(entries) < 2 || k == len(s.keys) || s.stopped() {
		return
	}
	v, key := s.rows.Cols[s.positions[k]], s.keys[k]
	switch {
	case !slices.ContainsFunc(entries[1:], func(e sortEntry) bool { return !vector.Same(v, int(e.row), v, int(entries[0].row)) }):
		s.sort(entries, k+1, 0)
		return
	case len(entries) <= fewRows || skipped > 0 && (skipped >= maxDigestedBytes || !ordersByBytes(v)):
		rest := ordering{s.keys[k:], s.positions[k:]}
		slices.SortFunc(entries, func(x, y sortEntry) int {
			if s.stopped() {
				return 0
			}
			return cmp.Or(rest.compare(s.rows, int(x.row), s.rows, int(y.row)), int(x.row-y.row))
		})
		return
	}
	for i, e := range entries {
		var d uint64
		switch {
		case !v.IsNull(int(e.row)):
			if d = digest(v, int(e.row), skipped); key.Descending {
				d = ^d
			}
		case !key.NullsFirst:
			d = math.MaxUint64
		}
		entries[i].digest = d
	}
	s.byDigest(entries)
	// Rows that tie on the digest of a word are equal, unless that is the one which NULLs get.
	isWord := !v.HasSpans() && v.Class != types.ClassFloat
	for from, to := 0, 0; from < len(entries); from = to {
		d := entries[from].digest
		for to < len(entries) && entries[to].digest == d {
			to++
		}
		if isWord && d != 0 && d != math.MaxUint64 {
			s.sort(entries[from:to], k+1, 0)
		} else {
			s.sort(entries[from:to], k, skipped+digestBytes)
		}
	}
}

// insertionRows is the most entries that are sorted by insertion.
const insertionRows = 24

// byDigest is a stable radix sort. It starts from the highest bit in which digests differ.
func (s *sorting) byDigest(entries []sortEntry) {
	if len(entries) <= insertionRows {
		for i := 1; i < len(entries); i++ {
			e, at := entries[i], i
			for ; at > 0 && entries[at-1].digest > e.digest; at-- {
				entries[at] = entries[at-1]
			}
			entries[at] = e
		}
		return
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.digest ^ entries[0].digest
	}
	if s.steps += len(entries); differing == 0 || s.stopped() {
		return
	}
	width := min(bits.Len(uint(len(entries)))-2, 8)
	shift, mask := max(bits.Len64(differing)-width, 0)&63, uint8(1<<width-1)
	var ends [256]int32
	for _, e := range entries {
		ends[uint8(e.digest>>shift)&mask]++
	}
	buckets, total := ends[:int(mask)+1], int32(0)
	for i, count := range buckets {
		buckets[i], total = total, total+count
	}
	s.spare = vector.Resize(s.spare, len(entries))
	for _, e := range entries {
		bucket := uint8(e.digest>>shift) & mask
		s.spare[ends[bucket]] = e
		ends[bucket]++
	}
	copy(entries, s.spare)
	from := int32(0)
	for _, end := range buckets {
		if end-from > 1 && shift > 0 {
			s.byDigest(entries[from:end])
		}
		from = end
	}
}

// sortBytesPerRow is what sorted allocates.
const sortBytesPerRow = 36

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
