package optimize

import (
	"math"
	"slices"

	"troupe/slices/plan"
	"troupe/slices/rewrite"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// pinned reports whether it matters where, and how often, an expression is computed.
func pinned(e *expr) bool { return e.Volatile() || e.OnCoordinator() }

// canCompute reports whether expressions may be computed where some rows are.
// Volatile ones must not be for each copy of a row.
func canCompute(where plan.Placement, exprs ...*expr) bool {
	if where.Partitioned() {
		return !slices.ContainsFunc(exprs, (*expr).OnCoordinator)
	}
	return where.Locus == plan.Single || !slices.ContainsFunc(exprs, pinned)
}

// once brings rows to the coordinator if expressions cannot be computed where they are.
func (p *planner) once(input *plan.Node, exprs ...*expr) *plan.Node {
	if !canCompute(input.Placement, exprs...) {
		return p.gather(input, nil)
	}
	return input
}

func (p *planner) filter(input *plan.Node, conds []*expr, rows float64) *plan.Node {
	return p.above(p.once(input, conds...), &plan.Node{Op: plan.Filter, Conds: conds}, rows, costPerValue)
}

func (p *planner) project(input *plan.Node, items []logical.Item) *plan.Node {
	n := &plan.Node{Op: plan.Project, Items: items, Output: make([]columnID, len(items))}
	exprs, computed := n.Exprs(), 0.0
	for i, item := range items {
		n.Output[i], p.facts[item.Col] = item.Col, p.computedFacts(item.Expr, input.EstimatedRows)
		computed += float64(item.Expr.Size(100) - 1)
	}
	if row := p.projectedRow(input, exprs); row != nil {
		return p.values(n.Output, [][]*expr{row})
	}
	n = p.above(p.once(input, exprs...), n, input.EstimatedRows, computed*costPerValue)
	for _, item := range items {
		source := item.Expr
		for source.Kind == logical.KindCall && source.Function().Relabels {
			source = source.Args[0]
		}
		if source.Kind == logical.KindColumn {
			n.Placement = n.Placement.WithAlias(source.Col, item.Col)
		}
	}
	return n
}

// projectedRow computes a projection of one constant row now, if that gives constants.
func (p *planner) projectedRow(input *plan.Node, exprs []*expr) []*expr {
	if input.Op != plan.Values || len(input.Rows) != 1 || input.Placement.Locus != plan.General {
		return nil
	}
	with := map[columnID]*expr{}
	for i, id := range input.Output {
		with[id] = input.Rows[0][i]
	}
	row := make([]*expr, len(exprs))
	for i, e := range exprs {
		if row[i] = rewrite.Simplify(e.Substitute(with), p.env); !p.isConstant(row[i]) {
			return nil
		}
	}
	return row
}

func (p *planner) expand(input *plan.Node, calls []logical.Item) *plan.Node {
	n, each := &plan.Node{Op: plan.Expand, Items: calls, Output: slices.Clone(input.Output)}, 0.0
	for _, call := range calls {
		each = max(each, seriesRows(call.Expr))
		input, n.Output = p.once(input, call.Expr), append(n.Output, call.Col)
		p.facts[call.Col] = guessFacts(call.Expr.Type, clampRows(each))
	}
	return p.above(input, n, input.EstimatedRows*each, clampRows(each)*costPerValue)
}

// seriesRows estimates the values of a set-returning call.
func seriesRows(call *expr) float64 {
	const elementsPerArray = 10
	args := call.Args
	constant := !slices.ContainsFunc(args, func(arg *expr) bool { return arg.Kind != logical.KindConst || arg.Value.Null })
	switch name := call.Function().Name; {
	case name == "generate_series" && constant && len(args) == 2 && call.Type.Class() == types.ClassInt:
		return float64(args[1].Value.Word) - float64(args[0].Value.Word) + 1
	case name == "generate_series":
		return unknownRows
	case name == "unnest" && constant:
		return float64(args[0].Value.Array().Len())
	case len(args) == 0:
		return 0
	}
	return elementsPerArray
}

// sort orders each segment's rows and keeps the first count. Copies of rows might break ties
// differently, so the caller gathers just one.
func (p *planner) sort(input *plan.Node, order []logical.SortKey, count int64) *plan.Node {
	if len(order) == 0 {
		return input
	}
	n := &plan.Node{Op: plan.Sort, Order: order, Count: count}
	return p.above(input, n, p.firstRows(input, count), costPerSorted)
}

func (p *planner) firstRows(input *plan.Node, count int64) float64 {
	switch {
	case count == logical.NoLimit:
		return input.EstimatedRows
	case input.Placement.Partitioned():
		return min(input.EstimatedRows, float64(count)*float64(p.Segments))
	}
	return min(input.EstimatedRows, float64(count))
}

func (p *planner) limit(n *logical.Node, input *plan.Node) *plan.Node {
	limit := &plan.Node{Op: plan.Limit, Keys: n.Keys, Cols: n.Cols, Offset: n.Offset, Count: n.Count}
	wanted := int64(logical.NoLimit)
	if n.Count != logical.NoLimit && n.Count <= math.MaxInt64-n.Offset {
		wanted = n.Offset + n.Count
	}
	switch {
	case len(n.Keys) > 0:
		if input = p.inOneOrder(input); !input.Placement.Groups(n.Keys) {
			input = p.redistribute(input, n.Keys)
		}
		rows := p.groups(n.Keys, input.EstimatedRows) * float64(max(wanted, 1))
		if len(n.Order) > 0 {
			input = p.above(input, &plan.Node{Op: plan.Sort, Keys: n.Keys, Order: n.Order, Count: wanted}, input.EstimatedRows, costPerSorted)
		}
		return p.above(input, limit, min(rows, input.EstimatedRows), costPerInsert)
	case len(n.Order) > 0:
		input = p.sort(input, n.Order, wanted)
	case n.Offset == 0 && n.Count == logical.NoLimit && len(n.Cols) == 0:
		return input
	case wanted != logical.NoLimit && input.Placement.Partitioned():
		input = p.above(input, &plan.Node{Op: plan.Limit, Stage: plan.Partial, Count: wanted}, p.firstRows(input, wanted), 0)
	}
	if input.Placement.Locus != plan.General || !input.KeepsOneOrder() {
		input = p.gather(input, n.Order)
	}
	return p.above(input, limit, p.firstRows(input, n.Count), 0)
}

func (p *planner) union(n *logical.Node) *plan.Node {
	union := &plan.Node{Op: plan.Append, Output: n.Cols, From: n.From, Placement: plan.Placement{Locus: plan.General}}
	present := map[plan.Locus]bool{}
	for k, arm := range n.Inputs {
		input := p.plan(arm, logical.SetOf(n.From[k]...))
		union.Inputs, present[input.Placement.Locus] = append(union.Inputs, input), true
	}
	for _, locus := range []plan.Locus{plan.Replicated, plan.Single, plan.Hashed, plan.Strewn} {
		if present[locus] {
			union.Placement.Locus = locus
		}
	}
	rows, cost := 0.0, 0.0
	for k, input := range union.Inputs {
		switch {
		case union.Placement.Locus == plan.Single:
			input = p.gather(input, nil)
		case !union.Placement.Partitioned() || input.Placement.Partitioned():
		case input.Placement.Locus == plan.Single:
			input = p.redistribute(input, nil)
		default:
			input = p.oneSegment(input)
		}
		union.Inputs[k], rows, cost = input, rows+input.EstimatedRows, cost+input.Cost
		if own := input.Placement.Renamed(n.From[k], n.Cols); union.Placement.Partitioned() && k == 0 {
			union.Placement = own
		} else if union.Placement.Partitioned() && !own.Covers(union.Placement) {
			union.Placement = plan.Placement{Locus: plan.Strewn}
		}
	}
	for i, id := range n.Cols {
		merged := facts{tableRows: rows}
		for _, from := range n.From {
			f := p.factsOf(from[i])
			merged.distinct, merged.domain, merged.width = merged.distinct+f.distinct, merged.domain+f.domain, max(merged.width, f.width)
		}
		p.facts[id] = merged
	}
	return p.estimated(union, rows, cost)
}
