package optimize

import (
	"math/rand/v2"
	"slices"

	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// maxDirectKeys is the most key values that direct dispatch works out the segments of.
const maxDirectKeys = 64

// cutter turns a tree with Motions into a table of slices.
type cutter struct {
	*planner
	plan *plan.Plan
	// shareSlices has the slice of each share that has one.
	shareSlices map[int]int
}

func (p *planner) cut(root *plan.Node) *plan.Plan {
	c := &cutter{planner: p, plan: &plan.Plan{Columns: p.columns}, shareSlices: map[int]int{}}
	c.addSlice(plan.Slice{Root: root, Parent: plan.NoParent})
	for number := range p.kept {
		if p.query.Shares[number].Modifies {
			c.shareSlice(number)
		}
	}
	c.addJoinFilters()
	c.plan.Types = make([]types.Type, p.columns.Len()+1)
	for id := 1; id < len(c.plan.Types); id++ {
		c.plan.Types[id] = p.columns.Info(columnID(id)).Type
	}
	return c.plan
}

func (c *cutter) addSlice(slice plan.Slice) int {
	at := len(c.plan.Slices)
	c.plan.Slices = append(c.plan.Slices, slice)
	slice.Root.Walk(func(n *plan.Node) {
		n.ID, c.plan.Nodes = c.plan.Nodes, c.plan.Nodes+1
		switch n.Op {
		case plan.Motion:
			n.Slice, n.Inputs = c.addSlice(plan.Slice{Root: n.Input(), Parent: at, Motion: n.Motion, Keys: n.Keys}), nil
		case plan.Shared:
			n.Slice = c.shareSlice(n.Slice)
		}
	})
	c.plan.Slices[at].Segments = c.segmentsOf(slice.Root)
	return at
}

func (c *cutter) shareSlice(number int) int {
	if _, cut := c.shareSlices[number]; !cut {
		c.shareSlices[number] = c.addSlice(plan.Slice{Root: c.kept[number], Parent: plan.NoParent})
	}
	return c.shareSlices[number]
}

func (c *cutter) segmentsOf(root *plan.Node) []int {
	all := make([]int, c.Segments)
	for i := range all {
		all[i] = i
	}
	switch locus := root.Placement.Locus; {
	case locus == plan.Single || locus == plan.General:
		return []int{plan.Coordinator}
	case root.Op == plan.Keep:
		return all
	case locus == plan.Replicated:
		return []int{rand.IntN(c.Segments)}
	}
	if some := c.directSegments(root); len(some) > 0 {
		slices.Sort(some)
		return slices.Compact(some)
	}
	return all
}

// directSegments returns the only segments on which a partitioned tree can have rows,
// or nil if it may have them on any.
func (c *cutter) directSegments(n *plan.Node) (segments []int) {
	switch {
	case n.Op == plan.Scan:
		return c.scanSegments(n)
	case n.Op == plan.Insert && n.Input().Op == plan.Values && n.Placement.Partitioned():
		if n.Write.Table.Distribution.Policy == catalog.Random {
			return []int{rand.IntN(c.Segments)}
		}
		var key [][]*expr
		for _, id := range plan.DistributionKey(n.Write.Table, n.Cols) {
			key = append(key, []*expr{n.Input().Rows[0][slices.Index(n.Input().Output, id)]})
		}
		return c.hashSegments(key)
	}
	for _, input := range n.Inputs {
		if input.Placement.Partitioned() {
			more := c.directSegments(input)
			if more == nil {
				return nil
			}
			segments = append(segments, more...)
		}
	}
	return segments
}

func (c *cutter) scanSegments(scan *plan.Node) []int {
	choices := func(position int) []*expr {
		if cond := fixingCond(scan, position); cond != nil {
			return cond.Args[1:]
		}
		return nil
	}
	if named := choices(logical.SegmentColumn); len(named) == 1 && named[0].Value.Word >= 0 && named[0].Value.Word < int64(c.Segments) {
		return []int{int(named[0].Value.Word)}
	}
	var key [][]*expr
	for _, position := range scan.Table.Distribution.Key {
		key = append(key, choices(position))
	}
	return c.hashSegments(key)
}

// hashSegments returns the segment of every combination of the constants given for each part of a key.
func (c *cutter) hashSegments(key [][]*expr) (segments []int) {
	combinations := min(len(key), 1)
	for _, choices := range key {
		combinations = min(combinations*len(choices), maxDirectKeys+1)
	}
	if combinations == 0 || combinations > maxDirectKeys {
		return nil
	}
	parts, stride := make([]*vector.Vector, len(key)), 1
	for i, choices := range key {
		parts[i] = vector.New(choices[0].Type.Class())
		for row := range combinations {
			parts[i].AppendValue(choices[row/stride%len(choices)].Value)
		}
		stride *= len(choices)
	}
	hashes := make([]uint64, combinations)
	vector.Hash(hashes, parts)
	for _, hash := range hashes {
		segments = append(segments, vector.SegmentOf(hash, c.Segments))
	}
	return segments
}
