package optimize

import (
	"troupe/slices/plan"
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

// inOneOrder gathers rows whose copies might be in different orders, as after an operator that spills on some segments.
func (p *planner) inOneOrder(input *plan.Node) *plan.Node {
	if input.Placement.Locus == plan.Replicated || input.Placement.Locus == plan.General && !input.KeepsOneOrder() {
		return p.gather(input, nil)
	}
	return input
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
