package table

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/column"
)

// Lookup asks a scan for just the rows whose key is in any of some ranges. It may give others too.
type Lookup struct {
	// Key is an index's columns. Row i of Low and of High has the inclusive ends of a range,
	// each as values for the first few of those columns. NULL comes after every value.
	Key       []Column
	Low, High *vector.Batch
}

// rowsPerProbe is how many rows can be scanned for the cost of one binary search.
const rowsPerProbe = 256

// compareKey orders a row's key against the columns that a probe has.
func compareKey(key []*vector.Vector, row int, probes []*vector.Vector, probe int) int {
	for i, p := range probes {
		switch a, b := key[i].IsNull(row), p.IsNull(probe); {
		case a && b:
		case a:
			return 1
		case b:
			return -1
		default:
			if c := vector.Compare(key[i], row, p, probe); c != 0 {
				return c
			}
		}
	}
	return 0
}

// sortedRows is a group's rows in the order of some key. It is nil if they lie in that order.
type sortedRows []uint16

func (s sortedRows) row(rank int) int32 {
	if s == nil {
		return int32(rank)
	}
	return int32(s[rank])
}

// sortedBy is the index of a file's group. Sorting takes a few milliseconds, once, and
// spares every write the upkeep of an index on disk.
func (g *group) sortedBy(key []Column) (sortedRows, error) {
	var name []byte
	for _, col := range key {
		name = binary.AppendUvarint(name, uint64(col.ID))
	}
	if known, ok := g.orders.Load(string(name)); ok {
		return known.(sortedRows), nil
	}
	values := newBatch(key)
	for i, col := range key {
		if err := g.read(values.Cols[i], col, vector.AllRows(g.rows)); err != nil {
			return nil, err
		}
	}
	sorted := make(sortedRows, g.rows)
	for row := range sorted {
		sorted[row] = uint16(row)
	}
	compare := func(a, b uint16) int { return compareKey(values.Cols, int(a), values.Cols, int(b)) }
	if slices.IsSortedFunc(sorted, compare) {
		sorted = nil
	}
	slices.SortFunc(sorted, compare)
	g.orders.Store(string(name), sorted)
	return sorted, nil
}

// mayHold reports whether a range may meet the first key column's bounds.
func (l *Lookup) mayHold(bounds column.Bounds, probe int) bool {
	beyond := func(ends *vector.Batch, bound types.Value, side int) bool {
		return len(ends.Cols) > 0 && !ends.Cols[0].IsNull(probe) && types.Compare(ends.Cols[0].Class, ends.Cols[0].Value(probe), bound) == side
	}
	return !bounds.Known || bounds.Nulls > 0 || !beyond(l.Low, bounds.Max, 1) && !beyond(l.High, bounds.Min, -1)
}

// searchStored returns the rows of a file's group that a lookup wants, in order,
// or false if there are so many that reading the whole group is faster.
func (g *group) searchStored(l *Lookup) (rows vector.Selection, few bool, err error) {
	var probes []int
	for probe, bounds := 0, g.bounds(l.Key[0]); probe < l.Low.Rows; probe++ {
		if l.mayHold(bounds, probe) {
			probes = append(probes, probe)
		}
	}
	if len(probes) == 0 || len(probes) > 1+g.rows/rowsPerProbe {
		return nil, len(probes) == 0, nil
	}
	sorted, err := g.sortedBy(l.Key)
	key, one := newBatch(l.Key), make(vector.Selection, 1)
	rank := func(ends *vector.Batch, probe, least int) int {
		return sort.Search(g.rows, func(rank int) bool {
			one[0] = sorted.row(rank)
			for i := 0; i < len(ends.Cols) && err == nil; i++ {
				err = g.read(key.Cols[i], l.Key[i], one)
			}
			return err != nil || compareKey(key.Cols, 0, ends.Cols, probe) >= least
		})
	}
	for _, probe := range probes {
		from, to := rank(l.Low, probe, 0), rank(l.High, probe, 1)
		if err != nil || len(rows)+to-from > vector.BatchRows {
			return nil, false, err
		}
		for ; from < to; from++ {
			rows = append(rows, sorted.row(from))
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows), true, nil
}

// searchBlock returns the rows of a block, among the first n, that a lookup may want.
// A block is small, so this only tests the first column, and only against all ranges together.
func (g *group) searchBlock(l *Lookup, n int) (rows vector.Selection) {
	at := g.position(l.Key[0])
	if at < 0 || len(l.Low.Cols) == 0 || len(l.High.Cols) == 0 || l.Low.Cols[0].HasNulls() {
		return vector.AllRows(n)
	}
	values, low, high := g.block.Cols[at], l.Low.Cols[0], l.High.Cols[0]
	if values.Class == types.ClassInt {
		least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
		for probe := range l.Low.Rows {
			least, greatest = min(least, low.Words[probe]), max(greatest, high.Words[probe])
		}
		for row, word := range values.Words[:n] {
			if word >= least && word <= greatest {
				rows = append(rows, int32(row))
			}
		}
		return rows
	} else if l.Low.Rows > 1 {
		return vector.AllRows(n)
	}
	for row := range n {
		if !values.IsNull(row) && vector.Compare(values, row, low, 0) >= 0 && vector.Compare(values, row, high, 0) <= 0 {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// finder finds rows by id. Ids mostly come in the order of a scan, so it first tries just after the last.
type finder struct {
	last *group
	row  int
	ids  vector.Vector
}

// lookAhead is how many rows after the last are tried before a search.
const lookAhead = 16

// find returns the place of a row, or a nil group. The caller holds t.mu, and resets last on taking it.
func (f *finder) find(t *table, id RowID) (_ *group, row int, err error) {
	if g := f.last; g != nil && g.minID <= id && id <= g.maxID {
		if row, err = f.findIn(g, id, f.row+1); row >= 0 || err != nil {
			f.row = row
			return g, row, err
		}
	}
	for _, g := range slices.Backward(t.groups) {
		if g != f.last && g.minID <= id && id <= g.maxID {
			if row, err = f.findIn(g, id, 0); row >= 0 || err != nil {
				f.last, f.row = g, row
				return g, row, err
			}
		}
	}
	return nil, 0, nil
}

// findIn returns the row of a group that has an id, or -1. It tries a likely row first.
func (f *finder) findIn(g *group, id RowID, likely int) (int, error) {
	if g.consecutive {
		return int(id - g.minID), nil
	}
	if g.block != nil {
		ids := g.block.Cols[len(g.columnIDs)-1].Words
		if likely < len(ids) && ids[likely] == int64(id) {
			return likely, nil
		}
		return slices.Index(ids, int64(id)), nil
	}
	chunk, err := g.stored.Chunk(g.position(RowIDColumn))
	if err != nil {
		return -1, err
	}
	chunk.Read(&f.ids, likely, min(lookAhead, g.rows-likely))
	if ahead := slices.Index(f.ids.Words, int64(id)); ahead >= 0 {
		return likely + ahead, nil
	}
	sorted, err := g.sortedBy([]Column{RowIDColumn})
	rank, found := sort.Find(g.rows, func(rank int) int {
		chunk.Read(&f.ids, int(sorted.row(rank)), 1)
		return cmp.Compare(int64(id), f.ids.Words[0])
	})
	if !found || err != nil {
		return -1, err
	}
	return int(sorted.row(rank)), nil
}
