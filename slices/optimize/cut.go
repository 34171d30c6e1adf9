package optimize

import (
	"maps"
	"math/rand/v2"
	"slices"

	"troupe/slices/plan"
	"troupe/slices/rewrite"
	"troupe/sql/types"
)

// cutter turns a tree with Motions into a table of slices.
type cutter struct {
	*planner
	plan *plan.Plan
	// shareSlices has the slice of each share that has one.
	shareSlices map[int]int
	readsOnly   bool
}

func (p *planner) cut(root *plan.Node) *plan.Plan {
	c := &cutter{planner: p, plan: &plan.Plan{Columns: p.columns, PlannedFor: p.Segments}, shareSlices: map[int]int{}}
	c.readsOnly = p.Segments == 1 && !root.Writes() && !slices.ContainsFunc(slices.Collect(maps.Values(p.kept)), (*plan.Node).Writes)
	c.addSlice(plan.Slice{Root: root, Parent: plan.NoParent})
	for number := range p.kept {
		if p.query.Shares[number].Modifies {
			c.shareSlice(number)
		}
	}
	if !p.Off.Has(rewrite.JoinFilters) {
		c.addJoinFilters()
	}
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
		for c.isNeedless(n) {
			*n = *n.Input()
		}
		n.ID, c.plan.Nodes = c.plan.Nodes, c.plan.Nodes+1
		switch n.Op {
		case plan.Motion:
			n.Slice, n.Inputs = c.addSlice(plan.Slice{Root: n.Input(), Parent: at, Motion: n.Motion, Keys: n.Keys, Span: n.Placement.Span, Heavy: n.Heavy}), nil
		case plan.Shared:
			n.Slice = c.shareSlice(n.Slice)
		}
	})
	c.plan.Slices[at].Segments = c.segmentsOf(slice.Root)
	return at
}

// isNeedless reports whether a node is a Motion from the only segment to itself. A write keeps those, as they may have other duties.
func (c *cutter) isNeedless(n *plan.Node) bool {
	return c.Segments == 1 && c.readsOnly && n.Op == plan.Motion && n.Motion != plan.Gather && n.Input().Placement.Partitioned()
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
		rand.Shuffle(len(all), func(i, k int) { all[i], all[k] = all[k], all[i] })
		at := max(slices.IndexFunc(all, func(segment int) bool { return c.Up == nil || c.Up(segment) }), 0)
		return all[at : at+1]
	}
	if some := directSegments(root, c.Segments); len(some) > 0 && (root.Writes() || !c.Off.Has(rewrite.DirectDispatch)) {
		slices.Sort(some)
		return slices.Compact(some)
	}
	return all
}
