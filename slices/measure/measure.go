// Package measure computes the statistics of rows: on each segment as they are written
// or analyzed, and on the coordinator from the segments' samples.
package measure

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"

	"troupe/sql/catalog"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/column"
)

const (
	// SampleRows is the size of ANALYZE's sample on each segment.
	SampleRows = 8000
	// maxSampleBytes bounds the sample of a table with very many columns.
	maxSampleBytes = 8 << 20
	// maxValueBytes is the size of the longest value that statistics keep.
	maxValueBytes   = 128
	minSketchedRows = 2
	buckets         = 100
	maxRecentHashes = 4096
	maxCommon       = 100
)

// Summary describes the rows of one segment.
type Summary struct {
	Stats *catalog.Stats
	// Sample has, for each column, its values in randomly chosen rows. Long ones are NULL.
	Sample [][]types.Value
}

// Collector builds a Summary.
type Collector struct {
	Summary
	sampleRows int
	// thorough is false until enough rows have come to be worth the cost of sketches.
	thorough bool
	hashes   []uint64
	// recent has some hashes that each column's sketch has taken. Most columns repeat themselves, and a sketch is slow next to this test.
	recent [][]uint64
}

// NewCollector returns a collector for rows of some columns, which samples them if asked to.
func NewCollector(columns int, sample bool) *Collector {
	c := &Collector{Summary: Summary{Stats: catalog.NewStats(columns)}, thorough: sample, recent: make([][]uint64, columns)}
	if sample && columns > 0 {
		c.Sample, c.sampleRows = make([][]types.Value, columns), min(SampleRows, maxSampleBytes/maxValueBytes*4/columns)
	}
	return c
}

// Add takes in some rows.
func (c *Collector) Add(b *vector.Batch) {
	c.hashes = vector.Resize(c.hashes, b.Rows)
	if c.thorough = c.thorough || int(c.Stats.Rows)+b.Rows >= minSketchedRows; !c.thorough {
		c.Stats.Unsketched += float64(b.Rows)
	}
	for i, v := range b.Cols {
		stats, bounds := &c.Stats.Columns[i], column.BoundsOf(v)
		if stats.Nulls += float64(bounds.Nulls); bounds.Known {
			stats.Include(v.Class, bounds.Min)
			stats.Include(v.Class, bounds.Max)
		}
		if c.thorough {
			c.sketch(i, v)
		}
		if v.HasSpans() {
			bytes := 0
			for _, word := range v.Words {
				_, length := vector.SpanBounds(word)
				bytes += length
			}
			stats.Bytes += float64(bytes)
		}
	}
	for row := 0; row < b.Rows && c.sampleRows > 0; row++ {
		c.offer(b, row, int(c.Stats.Rows)+row)
	}
	c.Stats.Rows += float64(b.Rows)
}

func (c *Collector) sketch(column int, v *vector.Vector) {
	stats := &c.Stats.Columns[column]
	if stats.Sketch == nil {
		stats.Sketch = catalog.NewSketch()
	}
	vector.Hash(c.hashes, []*vector.Vector{v})
	if size := min(1<<bits.Len(uint(4*v.Len())), maxRecentHashes); len(c.recent[column]) < size {
		c.recent[column] = make([]uint64, size)
	}
	recent := c.recent[column]
	for row, hash := range c.hashes {
		if slot := &recent[hash&uint64(len(recent)-1)]; *slot != hash && !v.IsNull(row) {
			*slot = hash
			stats.Sketch.InsertHash(hash)
		}
	}
}

// offer is one step of reservoir sampling.
func (c *Collector) offer(b *vector.Batch, row, seen int) {
	at := seen
	if seen >= c.sampleRows {
		if at = rand.IntN(seen + 1); at >= c.sampleRows {
			return
		}
	}
	for i, v := range b.Cols {
		if at == len(c.Sample[i]) {
			c.Sample[i] = append(c.Sample[i], types.Null)
		}
		if c.Sample[i][at] = types.Null; !v.HasSpans() || len(v.Bytes(row)) <= maxValueBytes {
			c.Sample[i][at] = v.Value(row)
		}
	}
}

// Combine returns the statistics of all the rows that some summaries describe.
func Combine(table *catalog.Table, summaries []Summary) *catalog.Stats {
	parts := make([]*catalog.Stats, len(summaries))
	for i, summary := range summaries {
		parts[i] = summary.Stats
	}
	stats := catalog.NewStats(len(table.Columns)).Plus(table, parts...)
	for i, col := range table.Columns {
		var sample []types.Value
		for _, summary := range summaries {
			if summary.Sample != nil {
				sample = append(sample, summary.Sample[i]...)
			}
		}
		describe(&stats.Columns[i], col.Type.Class(), sample)
	}
	return stats
}

// describe sets a column's histogram and common values.
func describe(stats *catalog.ColumnStats, class types.Class, sample []types.Value) {
	size := float64(len(sample))
	values := slices.DeleteFunc(sample, func(v types.Value) bool { return v.Null })
	if len(values) < 2 {
		return
	}
	slices.SortFunc(values, func(a, b types.Value) int { return types.Compare(class, a, b) })
	for bound := range buckets + 1 {
		stats.Histogram = append(stats.Histogram, values[bound*(len(values)-1)/buckets])
	}
	// A value is common if chance would hardly put it in the sample so often.
	usual := float64(len(values)) / max(stats.Distinct, 1)
	for from, to := 0, 0; from < len(values); from = to {
		for to < len(values) && types.Compare(class, values[from], values[to]) == 0 {
			to++
		}
		if count := float64(to - from); count > 1.5*usual+5 {
			stats.Common = append(stats.Common, catalog.CommonValue{Value: values[from], Fraction: count / size})
		}
	}
	slices.SortStableFunc(stats.Common, func(a, b catalog.CommonValue) int { return cmp.Compare(b.Fraction, a.Fraction) })
	stats.Common = stats.Common[:min(len(stats.Common), maxCommon)]
}
