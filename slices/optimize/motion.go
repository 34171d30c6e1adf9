package optimize

import (
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/logical"
)

// gather brings rows to the coordinator, and keeps the order that each segment has them in, if given.
func (p *planner) gather(input *plan.Node, order []logical.SortKey) *plan.Node {
	switch input.Placement.Locus {
	case plan.Single:
		return input
	case plan.General:
		input.Placement.Locus = plan.Single
		return input
	}
	return p.motion(input, &plan.Node{Motion: plan.Gather, Order: order, Placement: plan.Placement{Locus: plan.Single}})
}

func (p *planner) redistribute(input *plan.Node, keys []columnID) *plan.Node {
	return p.motion(input, &plan.Node{Motion: plan.Redistribute, Keys: keys, Placement: plan.HashedOn(keys)})
}

func (p *planner) broadcast(input *plan.Node) *plan.Node {
	return p.motion(input, &plan.Node{Motion: plan.Broadcast, Placement: plan.Placement{Locus: plan.Replicated}})
}

func (p *planner) motion(input, n *plan.Node) *plan.Node {
	n.Op, n.Inputs, n.Output = plan.Motion, []*plan.Node{input}, input.Output
	return p.estimated(n, input.EstimatedRows, input.Cost+p.motionCost(n.Motion, input.EstimatedRows, input.Width))
}

// insert stores rows, given as a column for each of the table's, on the segments that they belong to.
func (p *planner) insert(input *plan.Node, table *catalog.Table, cols []columnID) *plan.Node {
	key := plan.DistributionKey(table, cols)
	switch {
	case input.Placement.Suits(table, cols):
	case table.Distribution.Policy == catalog.Replicated:
		input = p.broadcast(input)
	case isConstantRow(input):
		// The slice will be dispatched to the one segment that the row belongs to.
		input.Placement = plan.HashedOn(key)
	default:
		input = p.redistribute(input, key)
	}
	return p.above(input, &plan.Node{Op: plan.Insert, Table: table, Cols: cols, Output: []columnID{}}, input.EstimatedRows, input.Width*costPerByte)
}

func isConstantRow(n *plan.Node) bool {
	if n.Op != plan.Values || len(n.Rows) != 1 {
		return false
	}
	for _, cell := range n.Rows[0] {
		if cell.Kind != logical.KindConst {
			return false
		}
	}
	return true
}
