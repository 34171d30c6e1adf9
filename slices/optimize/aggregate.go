package optimize

import (
	"slices"

	"troupe/slices/plan"
	"troupe/slices/rewrite"
	"troupe/sql/logical"
)

// worthwhileReduction is the share of its rows that a partial stage may keep and still pay for itself.
const worthwhileReduction = 0.5

func (p *planner) aggregate(n *logical.Node, input *plan.Node) *plan.Node {
	groups := p.groups(n.Keys, input.EstimatedRows)
	aggs := make([]plan.Agg, len(n.Aggs))
	for i, agg := range n.Aggs {
		aggs[i].Agg, p.facts[agg.Col] = agg, guessFacts(p.columns.Info(agg.Col).Type, groups)
		// Even a whole stage has a use for these, when several workers share it.
		for _, t := range agg.Aggregate().State {
			aggs[i].State = append(aggs[i].State, p.columns.Computed(t))
		}
	}
	orderMatters := slices.ContainsFunc(n.Aggs, func(agg logical.Agg) bool { return agg.Aggregate().OrderMatters })
	sorts := slices.ContainsFunc(n.Aggs, func(agg logical.Agg) bool { return len(agg.Order) > 0 })
	distinct, splittable := distinctArguments(n.Aggs)
	if orderMatters {
		input = p.inOneOrder(input)
	}
	switch {
	case input.Placement.Groups(n.Keys):
	case p.Segments == 1 && len(n.Keys) == 1, sorts || !splittable || len(n.Keys) > 0 && p.Off.Has(rewrite.PartialAggregates):
		input = p.collect(input, n.Keys)
	case len(distinct) > 0:
		return p.distinctAggregate(n.Keys, aggs, distinct, input, groups)
	// The groups of several keys are often overestimated, and a partial stage that is no use soon gives up.
	case len(n.Keys) != 1 || groups < worthwhileReduction*input.EstimatedRows || input.EstimatedRows <= unknownRows:
		return p.twoStages(n.Keys, aggs, input, groups)
	default:
		input = p.collect(input, n.Keys)
	}
	return p.stage(plan.Whole, n.Keys, aggs, input, groups)
}

// distinctArguments returns the arguments of the DISTINCT aggregates, and whether they all have the same.
func distinctArguments(aggs []logical.Agg) (args []columnID, same bool) {
	for _, agg := range aggs {
		if agg.Distinct && args != nil && !slices.Equal(args, agg.Args) {
			return nil, false
		} else if agg.Distinct {
			args = agg.Args
		}
	}
	return args, true
}

// distinctAggregate brings equal arguments of a group together, so that each is counted once.
func (p *planner) distinctAggregate(keys []columnID, aggs []plan.Agg, args []columnID, input *plan.Node, groups float64) *plan.Node {
	both := logical.SetOf(slices.Concat(keys, args)...).List()
	if input.Placement.Groups(both) {
		return p.twoStages(keys, aggs, input, groups)
	}
	pairs := p.partialRows(input, p.groups(input.Output, input.EstimatedRows))
	if pairs < worthwhileReduction*input.EstimatedRows && !slices.ContainsFunc(aggs, func(agg plan.Agg) bool { return !agg.Distinct }) {
		input = p.stage(plan.Partial, input.Output, nil, input, pairs)
	}
	// With many groups, the keys alone spread the work well and one Motion is enough.
	if groups >= float64(unknownDistinct*p.Segments) {
		return p.stage(plan.Whole, keys, aggs, p.collect(input, keys), groups)
	}
	return p.twoStages(keys, aggs, p.redistribute(input, both), groups)
}

func (p *planner) twoStages(keys []columnID, aggs []plan.Agg, input *plan.Node, groups float64) *plan.Node {
	partial := p.stage(plan.Partial, keys, aggs, input, p.partialRows(input, groups))
	return p.stage(plan.Final, keys, aggs, p.collect(partial, keys), groups)
}

func (p *planner) partialRows(input *plan.Node, groups float64) float64 {
	return min(groups*float64(p.Segments), max(input.EstimatedRows, float64(p.Segments)))
}

// collect brings the rows of each group together.
func (p *planner) collect(input *plan.Node, keys []columnID) *plan.Node {
	if len(keys) == 0 {
		return p.gather(input, nil)
	}
	// One column with plenty of values spreads rows as well as all do, and is cheaper to hash.
	for _, key := range keys {
		if f := p.factsOf(key); f.distinct >= input.EstimatedRows/float64(p.Segments*p.Segments) && f.distinct >= unknownRows && f.width == bytesPerWord {
			return p.redistribute(input, []columnID{key})
		}
	}
	return p.redistribute(input, keys)
}

func (p *planner) stage(stage plan.Stage, keys []columnID, aggs []plan.Agg, input *plan.Node, rows float64) *plan.Node {
	n := &plan.Node{Op: plan.Aggregate, Stage: stage, Keys: keys, Aggs: aggs, Output: append([]columnID{}, keys...)}
	for _, agg := range aggs {
		if stage == plan.Partial {
			n.Output = append(n.Output, agg.State...)
		} else {
			n.Output = append(n.Output, agg.Col)
		}
	}
	return p.above(input, n, rows, float64(len(keys))*costPerProbe+float64(len(aggs))*costPerValue+missCost(rows/float64(p.Segments)))
}
