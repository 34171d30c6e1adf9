package catalog

import (
	"cmp"
	"slices"

	"github.com/axiomhq/hyperloglog"

	"troupe/sql/types"
)

// Stats describes a table's contents for the optimizer. It guides costs only, never results,
// so it may be stale. Once shared it is not changed.
type Stats struct {
	Rows float64
	// Unsketched is how many of the rows came in writes too small to be worth a sketch.
	Unsketched float64 `cbor:",omitempty"`
	Columns    []ColumnStats
}

// ColumnStats describes one column.
type ColumnStats struct {
	// ID is the column's. If it is 0, the column is the one at the same position.
	ID    uint32 `cbor:",omitempty"`
	Nulls float64
	// Bytes is the total size of the values.
	Bytes float64
	// Min and Max are NULL if unknown.
	Min, Max types.Value
	// Sketch counts distinct values, and Distinct is its estimate.
	Sketch   *hyperloglog.Sketch
	Distinct float64

	// Common and Histogram come from ANALYZE. Histogram holds the bounds of buckets with equal
	// numbers of rows, common values included.
	Common    []CommonValue
	Histogram []types.Value
}

// CommonValue is a frequent value and the fraction of rows that hold it.
type CommonValue struct {
	Value    types.Value
	Fraction float64
}

// NewStats returns the statistics of an empty table.
func NewStats(columns int) *Stats {
	s := &Stats{Columns: make([]ColumnStats, columns)}
	for i := range s.Columns {
		s.Columns[i].Min, s.Columns[i].Max = types.Null, types.Null
	}
	return s
}

// NewSketch returns an empty sketch, with a standard error of 1.6%.
func NewSketch() *hyperloglog.Sketch {
	sketch, err := hyperloglog.NewSketch(12, true)
	if err != nil {
		panic(err) // The precision is a valid constant.
	}
	return sketch
}

// Include widens the column's bounds to hold a value.
func (c *ColumnStats) Include(class types.Class, v types.Value) {
	if v.Null {
		return
	}
	if c.Min.Null || types.Compare(class, v, c.Min) < 0 {
		c.Min = v
	}
	if c.Max.Null || types.Compare(class, v, c.Max) > 0 {
		c.Max = v
	}
}

// For returns the statistics in the order of a table's columns, which may have been added
// or dropped since they were taken. They may be nil.
func (s *Stats) For(table *Table) *Stats {
	if s == nil || slices.EqualFunc(s.Columns, table.Columns, func(c ColumnStats, col Column) bool { return c.ID == col.ID || c.ID == 0 }) {
		return s
	}
	known := map[uint32]ColumnStats{}
	for i, c := range s.Columns {
		known[cmp.Or(c.ID, uint32(i+1))] = c
	}
	aligned := &Stats{Rows: s.Rows, Unsketched: s.Unsketched}
	for _, col := range table.Columns {
		c, ok := known[col.ID]
		switch {
		case ok:
		case col.Missing == nil || col.Missing.Null:
			c = ColumnStats{Nulls: s.Rows, Min: types.Null, Max: types.Null}
		default:
			c = ColumnStats{Bytes: s.Rows * float64(max(8, len(col.Missing.Bytes))), Min: *col.Missing, Max: *col.Missing, Distinct: 1}
		}
		c.ID = col.ID
		aligned.Columns = append(aligned.Columns, c)
	}
	return aligned
}

// Plus returns the statistics after more rows were added. Any of them may be nil.
func (s *Stats) Plus(table *Table, more ...*Stats) *Stats {
	sum := NewStats(len(table.Columns))
	if s = s.For(table); s != nil {
		sum.Rows, sum.Unsketched = s.Rows, s.Unsketched
		copy(sum.Columns, s.Columns)
	}
	for i, col := range table.Columns {
		sum.Columns[i].ID = col.ID
	}
	for _, part := range more {
		if part = part.For(table); part == nil {
			continue
		}
		sum.Rows, sum.Unsketched = sum.Rows+part.Rows, sum.Unsketched+part.Unsketched
		for i := range part.Columns {
			sum.Columns[i].add(table.Columns[i].Type.Class(), &part.Columns[i])
		}
	}
	for i := 0; s != nil && sum.Rows > 2*s.Rows && i < len(sum.Columns); i++ {
		sum.Columns[i].Common, sum.Columns[i].Histogram = nil, nil
	}
	return sum
}

// Minus returns the statistics after some rows, which were like the others, have been removed.
func (s *Stats) Minus(rows float64) *Stats {
	if s == nil || rows == 0 || s.Rows == 0 {
		return s
	}
	kept := max(s.Rows-rows, 0) / s.Rows
	rest := &Stats{Rows: s.Rows * kept, Unsketched: s.Unsketched * kept, Columns: slices.Clone(s.Columns)}
	for i := range rest.Columns {
		rest.Columns[i].Nulls *= kept
		rest.Columns[i].Bytes *= kept
	}
	return rest
}

// DistinctIn estimates a column's distinct values. Rows that no sketch has seen are taken to
// add new ones if the column has many, or if too little is known of it.
func (s *Stats) DistinctIn(column int) float64 {
	c := &s.Columns[column]
	distinct, sketched := c.Distinct, s.Rows-s.Unsketched
	if distinct*10 >= sketched {
		distinct += s.Unsketched * (distinct + 1) / (sketched + 1)
	}
	return min(distinct, s.Rows-c.Nulls)
}

func (c *ColumnStats) add(class types.Class, more *ColumnStats) {
	c.Nulls += more.Nulls
	c.Bytes += more.Bytes
	c.Include(class, more.Min)
	c.Include(class, more.Max)
	if more.Sketch == nil {
		return
	}
	merged := more.Sketch.Clone()
	if c.Sketch != nil {
		_ = merged.Merge(c.Sketch) // It fails only for sketches of different precision.
	}
	c.Sketch, c.Distinct = merged, float64(merged.Estimate())
}

// Brief returns the statistics without their bulky parts.
func (s *Stats) Brief() *Stats {
	brief := &Stats{Rows: s.Rows, Unsketched: s.Unsketched, Columns: slices.Clone(s.Columns)}
	for i := range brief.Columns {
		c := &brief.Columns[i]
		c.Sketch, c.Common, c.Histogram = nil, nil, nil
	}
	return brief
}
