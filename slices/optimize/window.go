package optimize

import (
	"slices"

	"troupe/slices/plan"
	"troupe/sql/logical"
)

// window brings each partition together, in order. With no partitions, the segments sort and the coordinator merges.
func (p *planner) window(n *logical.Node, input *plan.Node) *plan.Node {
	var order []logical.SortKey
	for _, key := range n.Keys {
		order = append(order, logical.SortKey{Col: key})
	}
	order = append(order, n.Order...)
	if input.Placement.Locus == plan.General {
		input = p.inOneOrder(input)
	}
	// Copies of replicated rows might break ties differently.
	if len(n.Keys) == 0 && input.Placement.Locus != plan.General || input.Placement.Locus == plan.Replicated {
		input = p.gather(p.sort(input, order, logical.NoLimit), order)
	} else if input.Placement.Groups(n.Keys) {
		input = p.sort(input, order, logical.NoLimit)
	} else {
		input = p.sort(p.collect(input, n.Keys), order, logical.NoLimit)
	}
	window := &plan.Node{Op: plan.Window, Keys: n.Keys, Order: n.Order, Output: slices.Clone(input.Output)}
	for _, call := range n.Aggs {
		window.Aggs, window.Output = append(window.Aggs, plan.Agg{Agg: call}), append(window.Output, call.Col)
		p.facts[call.Col] = guessFacts(p.columns.Info(call.Col).Type, min(input.EstimatedRows, unknownDistinct))
	}
	return p.above(input, window, input.EstimatedRows, float64(len(n.Aggs))*costPerInsert)
}
