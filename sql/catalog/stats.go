package catalog

import (
	"slices"

	"github.com/axiomhq/hyperloglog"

	"troupe/sql/types"
)

// Stats describes a table's contents for the optimizer. It guides costs only, never results,
// so it may be stale. Once shared it is not changed.
type Stats struct {
	Rows    float64
	Columns []ColumnStats
}

// ColumnStats describes one column.
type ColumnStats struct {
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

// Plus returns the statistics after more rows were added. Any of them may be nil.
func (s *Stats) Plus(table *Table, more ...*Stats) *Stats {
	sum := NewStats(len(table.Columns))
	for _, part := range append([]*Stats{s}, more...) {
		if part == nil {
			continue
		}
		sum.Rows += part.Rows
		for i := range part.Columns {
			sum.Columns[i].add(table.Columns[i].Type.Class(), &part.Columns[i])
		}
	}
	if s != nil && sum.Rows <= 2*s.Rows {
		for i := range s.Columns {
			sum.Columns[i].Common, sum.Columns[i].Histogram = s.Columns[i].Common, s.Columns[i].Histogram
		}
	}
	for i := range sum.Columns {
		if c := &sum.Columns[i]; c.Sketch != nil {
			c.Distinct = min(float64(c.Sketch.Estimate()), sum.Rows-c.Nulls)
		}
	}
	return sum
}

func (c *ColumnStats) add(class types.Class, more *ColumnStats) {
	c.Nulls += more.Nulls
	c.Bytes += more.Bytes
	c.Include(class, more.Min)
	c.Include(class, more.Max)
	switch {
	case more.Sketch == nil:
	case c.Sketch == nil:
		c.Sketch = more.Sketch.Clone()
	default:
		_ = c.Sketch.Merge(more.Sketch) // It fails only for sketches of different precision.
	}
}

// Brief returns the statistics without their bulky parts.
func (s *Stats) Brief() *Stats {
	brief := &Stats{Rows: s.Rows, Columns: slices.Clone(s.Columns)}
	for i := range brief.Columns {
		c := &brief.Columns[i]
		c.Sketch, c.Common, c.Histogram = nil, nil, nil
	}
	return brief
}
