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
