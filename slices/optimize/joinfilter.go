package optimize

import (
	"slices"

	"troupe/slices/plan"
	"troupe/sql/logical"
	"troupe/sql/types"
)

const (
	// maxFilterKeys is the most rows that a join is expected to hash and still makes a filter of.
	maxFilterKeys = 2_000_000
	// maxFilterSelectivity is the largest share of rows that a filter may be expected to pass.
	maxFilterSelectivity = 0.75
	// minFilteredRows is the size of the smallest scan that is worth the wait for a filter.
	minFilteredRows = 1000
)

// filterSelectivity estimates the share of a probing column's rows whose value is among the hashed ones.
func (p *planner) filterSelectivity(probe, build columnID, buildRows float64) float64 {
	b := p.factsOf(build)
	return min(1, min(b.distinct, buildRows)/max(p.factsOf(probe).domain, b.domain))
}

// filterTarget is a scan whose rows are useless unless a column's value is among a join's keys.
type filterTarget struct {
	scan *plan.Node
	col  columnID
	// slice is the scan's own.
	slice int
}

// addJoinFilters connects the joins of a plan, which has been cut, to the scans that they can thin out.
func (c *cutter) addJoinFilters() {
	for at, slice := range c.plan.Slices {
		slice.Root.Walk(func(n *plan.Node) {
			if n.Op != plan.Join || !n.Join.DropsUnmatchedLeft() || n.Inputs[1].EstimatedRows > maxFilterKeys {
				return
			}
			for _, key := range n.JoinKeys {
				if !key.NullsMatch && c.filterSelectivity(key.Left, key.Right, n.Inputs[1].EstimatedRows) <= maxFilterSelectivity {
					c.addJoinFilter(n, at, key)
				}
			}
		})
	}
}

func (c *cutter) addJoinFilter(join *plan.Node, at int, key plan.JoinKey) {
	builders := c.plan.Slices[at].Segments
	// A builder that hashes a copy of all rows knows every key, so its own segment needs no other.
	knowsAll := hasAllRows(join.Inputs[1]) && len(builders) == c.Segments && builders[0] != plan.Coordinator
	ids := map[bool]int{}
	for _, target := range c.filterTargets(join.Input(), at, key.Left, nil) {
		if c.factsOf(target.col).tableRows < minFilteredRows || target.scan.Op == plan.Virtual && target.slice != at {
			continue
		}
		sent := target.slice != at && !knowsAll
		if _, known := ids[sent]; !known {
			ids[sent] = len(c.plan.Filters)
			c.plan.Filters = append(c.plan.Filters, plan.JoinFilter{Parts: 1})
			join.Filters = append(join.Filters, plan.FilterUse{Filter: ids[sent], Col: key.Right})
		}
		if filter := &c.plan.Filters[ids[sent]]; sent {
			filter.To = slices.Compact(slices.Sorted(slices.Values(slices.Concat(filter.To, c.plan.Slices[target.slice].Segments))))
			filter.Parts = len(builders)
		}
		scan, use := target.scan, plan.FilterUse{Filter: ids[sent], Col: target.col}
		few := join.Inputs[1].EstimatedRows <= maxLookupRanges && c.columns.Info(use.Col).Type.Class() == types.ClassInt
		if scan.Op == plan.Virtual {
			scan.Filters = append(scan.Filters, use)
		} else if index := indexOn(scan, use.Col); index >= 0 && few && scan.Lookup == nil {
			scan.Lookup, scan.Filters = &plan.Lookup{Index: index}, slices.Insert(scan.Filters, 0, use)
		} else {
			scan.Filters = append(scan.Filters, use)
		}
	}
}

// hasAllRows reports whether each segment gets all rows of a tree. The filter of a join further up,
// which is in place by now, may leave each segment a different part of a replicated table.
func hasAllRows(tree *plan.Node) bool {
	all := !tree.Placement.Partitioned()
	tree.Walk(func(n *plan.Node) { all = all && (n.Op != plan.Scan && n.Op != plan.Virtual || len(n.Filters) == 0) })
	return all
}

// filterTargets follows a column down to scans, along the paths on which dropping a row
// drops only rows with that value from the result, and changes no other.
func (c *cutter) filterTargets(n *plan.Node, slice int, col columnID, found []filterTarget) []filterTarget {
	switch n.Op {
	case plan.Scan:
		if n.Source[slices.Index(n.Cols, col)] >= 0 {
			found = append(found, filterTarget{n, col, slice})
		}
	case plan.Virtual:
		if c.columns.Info(col).Type == types.ObjectID {
			found = append(found, filterTarget{n, col, slice})
		}
	case plan.Motion:
		return c.filterTargets(c.plan.Slices[n.Slice].Root, n.Slice, col, found)
	case plan.Project:
		if source := n.Items[slices.Index(n.Output, col)].Expr; source.Kind == logical.KindColumn {
			return c.filterTargets(n.Input(), slice, source.Col, found)
		}
	case plan.Append:
		for k, input := range n.Inputs {
			found = c.filterTargets(input, slice, n.From[k][slices.Index(n.Output, col)], found)
		}
	case plan.Join:
		return c.filterTargetsInJoin(n, slice, col, found)
	case plan.Aggregate, plan.Limit, plan.Window:
		if slices.Contains(n.Keys, col) {
			return c.filterTargets(n.Input(), slice, col, found)
		}
	case plan.Filter, plan.Expand, plan.FirstSegments, plan.Sort:
		if n.Input().Gives(col) && (n.Op != plan.Sort || n.Count == logical.NoLimit || slices.Contains(n.Keys, col)) {
			return c.filterTargets(n.Input(), slice, col, found)
		}
	}
	return found
}

func (c *cutter) filterTargetsInJoin(n *plan.Node, slice int, col columnID, found []filterTarget) []filterTarget {
	// Dropping rows of one input must not leave rows of the other unmatched, if those are kept.
	safe := [2]bool{n.Join.DropsUnmatchedRight(), n.Join.DropsUnmatchedLeft()}
	for side, input := range n.Inputs {
		own := col
		for _, key := range n.JoinKeys {
			if ids := [2]columnID{key.Left, key.Right}; ids[1-side] == col {
				own = ids[side]
			}
		}
		if safe[side] && input.Gives(own) {
			found = c.filterTargets(input, slice, own, found)
		}
	}
	return found
}
