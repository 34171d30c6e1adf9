package optimize

import (
	"slices"

	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/logical"
)

// write plans a claim or an insertion. Every copy of a replicated table does the same,
// and then just one passes the rows on.
func (p *planner) write(n *logical.Node, need logical.Set) *plan.Node {
	if n.Write.Table.IsRemote() {
		return p.remoteInsert(n, need)
	}
	node := p.writeOnAll(n, need)
	if node.Placement.Partitioned() {
		return node
	}
	return p.oneSegment(node)
}

func (p *planner) writeOnAll(n *logical.Node, need logical.Set) *plan.Node {
	table, need := n.Write.Table, need.Union(n.Reads())
	replicated := table.Distribution.Policy == catalog.Replicated
	var input *plan.Node
	if below := n.Input().Write; below != nil && below.Table == table {
		input = p.writeOnAll(n.Input(), need)
	} else if input = p.plan(n.Input(), need); replicated {
		input = p.toAllCopies(input, table)
	}
	node := &plan.Node{Op: plan.Insert, Write: n.Write, Cols: n.Keys, Conds: n.Conds, Test: n.Test}
	if n.Partitions != nil {
		node.Partitions = p.written(n, input)
	}
	switch {
	case n.Op == logical.OpClaim:
		if node.Op = plan.Claim; !replicated && !input.IsAtHome(n.Keys[1]) {
			input = p.motion(input, &plan.Node{Motion: plan.Explicit, Keys: n.Keys[1:2]})
		}
	case input.Placement.Suits(table, n.Keys, p.Segments):
	case p.isConstantRow(input) && p.isWholeStatement(n):
		// The slice will be dispatched to the one segment that the row belongs to.
		input.Placement = plan.Home(table, n.Keys, p.Segments)
	default:
		input = p.redistribute(input, plan.DistributionKey(table, n.Keys))
		input.Placement = plan.Home(table, n.Keys, p.Segments)
	}
	if len(n.Cols) > 0 {
		node.Mark, node.Output = n.Cols[0], slices.Concat(input.Output, n.Cols)
	}
	if p.above(input, node, input.EstimatedRows, input.Width*costPerByte); node.Placement.Span != (plan.Span{}) {
		node.Placement = plan.Placement{Locus: plan.Strewn}
	}
	return node
}

// toAllCopies brings rows to every segment that has a copy of a replicated table.
func (p *planner) toAllCopies(input *plan.Node, table *catalog.Table) *plan.Node {
	if input.Placement.Locus != plan.General || !input.KeepsOneOrder() {
		// From one sender, all copies get the rows in one order, and so give them the same ids.
		input = p.broadcast(p.gather(input, nil))
	}
	if !plan.Lags(table, p.Segments) {
		return input
	}
	return p.above(input, &plan.Node{Op: plan.FirstSegments, Count: int64(table.Distribution.Segments)}, input.EstimatedRows, 0)
}

func (p *planner) oneSegment(input *plan.Node) *plan.Node {
	n := p.above(input, &plan.Node{Op: plan.FirstSegments, Count: 1}, input.EstimatedRows, 0)
	n.Placement = plan.Placement{Locus: plan.Strewn}
	return n
}

// isWholeStatement reports whether nothing but projections lies above a node, so that it decides where its slice runs.
func (p *planner) isWholeStatement(n *logical.Node) bool {
	top := p.query.Root
	for top.Op == logical.OpProject {
		top = top.Input()
	}
	return top == n
}

func (p *planner) isConstantRow(n *plan.Node) bool {
	return n.Op == plan.Values && len(n.Rows) == 1 && !slices.ContainsFunc(n.Rows[0], func(cell *expr) bool { return !p.isConstant(cell) })
}

// isConstant reports whether an expression that reads no column is a constant or, in a template, will be.
func (p *planner) isConstant(e *expr) bool {
	return e.Kind == logical.KindConst || p.env == nil && !pinned(e)
}

// CheckKeys returns the plan that checks again, on some segments, the keys that a command has written.
func CheckKeys(write *logical.Write, command uint32, segments []int) *plan.Plan {
	root := &plan.Node{Op: plan.CheckKeys, Write: write, Changes: &logical.Changes{Command: command}}
	return &plan.Plan{Slices: []plan.Slice{{Root: root, Segments: segments, Parent: plan.NoParent}}, Nodes: 1}
}
