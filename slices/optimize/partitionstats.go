package optimize

import (
	"cmp"
	"slices"

	"troupe/slices/plan"
	"troupe/sql/catalog"
)

const (
	// mergedSketches is how many leaves show how far the values of all of them overlap. Merging all would cost more than the rest of planning.
	mergedSketches = 6
	// Leaves that add less than alikeNovelty of their values are taken to be spread as the largest is.
	alikeNovelty = 0.1
)

// leafStats returns the statistics of the columns that a scan reads, over the leaves that it reads.
func (p *planner) leafStats(scan *plan.Node) *catalog.Stats {
	sum := catalog.NewStats(len(scan.Table.Columns))
	var parts []*catalog.Stats
	for i := range scan.Partitions.Leaves {
		if stats := p.Stats(scan.Partitions.Leaves[i].Table(scan.Table), nil); stats != nil && stats.Rows > 0 {
			parts, sum.Rows = append(parts, stats), sum.Rows+stats.Rows
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	slices.SortStableFunc(parts, func(a, b *catalog.Stats) int { return cmp.Compare(b.Rows-b.Unsketched, a.Rows-a.Unsketched) })
	for _, at := range scan.Source {
		if at < 0 || len(parts) == 0 {
			continue
		}
		c, class, first := &sum.Columns[at], scan.Table.Columns[at].Type.Class(), parts[0]
		for _, part := range parts {
			own := &part.Columns[at]
			c.Nulls, c.Bytes, c.Distinct = c.Nulls+own.Nulls, c.Bytes+own.Bytes, c.Distinct+part.DistinctIn(at)
			c.Include(class, own.Min)
			c.Include(class, own.Max)
		}
		share := novelty(parts[:min(len(parts), mergedSketches)], at)
		if c.Distinct = first.DistinctIn(at) + share*(c.Distinct-first.DistinctIn(at)); share < alikeNovelty {
			c.Common, c.Histogram = first.Columns[at].Common, first.Columns[at].Histogram
		}
	}
	return sum
}

// novelty estimates the share of a leaf's distinct values that the leaves before it lack. It asks the last
// of some, since values that are drawn from one pool are all new at first.
func novelty(parts []*catalog.Stats, column int) float64 {
	merged, share := catalog.NewSketch(), 1.0
	for _, part := range parts {
		if c, before := &part.Columns[column], float64(merged.Estimate()); c.Sketch != nil && c.Distinct > 0 {
			_ = merged.Merge(c.Sketch.Clone()) // It fails only for sketches of different precision.
			share = min(max(float64(merged.Estimate())-before, 0)/c.Distinct, 1)
		}
	}
	return share
}
