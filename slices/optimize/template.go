package optimize

import (
	"context"
	"slices"

	"troupe/slices/plan"
	"troupe/slices/rewrite"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// Template plans a query whose parameters have no values yet, and returns nil unless it is a short one:
// one slice on one table, whose shape no value would change.
func Template(ctx context.Context, q *logical.Query, cluster Cluster) (*plan.Plan, error) {
	p, err := Plan(ctx, q, cluster, nil)
	if err != nil || q.Names != nil && len(q.Writes) > 0 {
		return nil, err
	}
	if q.Names != nil {
		p = p.Inline()
	}
	if p == nil || len(p.Slices) > 1 || !p.Slices[0].Root.Placement.Partitioned() && !readsOneCopy(p) {
		return nil, nil
	}
	short := true
	p.Slices[0].Root.Walk(func(n *plan.Node) { short = short && len(n.Inputs) <= 1 && n.Op != plan.Expand })
	if !short {
		return nil, nil
	}
	return p, nil
}

func readsOneCopy(p *plan.Plan) bool {
	return len(p.Slices[0].Segments) == 1 && !p.Slices[0].OnCoordinator()
}

// Fill returns a template's plan for some parameters, to run on the given segments.
func Fill(template *plan.Plan, params []types.Value, env *function.Env, segments []int) *plan.Plan {
	var bound func(e *expr) *expr
	bound = func(e *expr) *expr {
		if e.Kind == logical.KindParam {
			return logical.Const(params[e.Value.Word], e.Type)
		}
		return e.MapArgs(bound)
	}
	fill := func(e *expr) *expr {
		if e.Kind == logical.KindColumn || e.Kind == logical.KindConst {
			return e
		}
		return rewrite.Simplify(bound(e), env)
	}
	fillAll := func(exprs []*expr) []*expr {
		filled := make([]*expr, len(exprs))
		for i, e := range exprs {
			filled[i] = fill(e)
		}
		return filled
	}
	var fillNode func(n *plan.Node) *plan.Node
	fillNode = func(original *plan.Node) *plan.Node {
		n := *original
		n.Conds, n.Items, n.Rows = fillAll(n.Conds), slices.Clone(n.Items), slices.Clone(n.Rows)
		for i := range n.Items {
			n.Items[i].Expr = fill(n.Items[i].Expr)
		}
		for i := range n.Rows {
			n.Rows[i] = fillAll(n.Rows[i])
		}
		if n.Test != nil {
			n.Test = fill(n.Test)
		}
		if len(n.Inputs) > 0 {
			n.Inputs = []*plan.Node{fillNode(n.Input())}
		} else if n.Op == plan.Scan && n.Lookup == nil {
			n.Lookup = longestLookup(&n)
		}
		return &n
	}
	p := *template
	p.Slices = []plan.Slice{{Root: fillNode(p.Slices[0].Root), Segments: segments, Parent: plan.NoParent}}
	return &p
}

// longestLookup picks an index without statistics: the one of which the conditions fix the most columns.
func longestLookup(scan *plan.Node) (best *plan.Lookup) {
	most := 0
	for i, index := range scan.Table.Indexes {
		if lookup, used, _ := lookupFor(scan, index); len(used) > most {
			lookup.Index, best, most = i, lookup, len(used)
		}
	}
	return best
}

// Route returns a template's plan for some parameters, or nil unless those let it run on one segment.
func Route(template *plan.Plan, params []types.Value, env *function.Env, segments int) *plan.Plan {
	p := Fill(template, params, env, template.Slices[0].Segments)
	if slice := &p.Slices[0]; slice.Root.Placement.Partitioned() {
		slice.Segments = slices.Compact(directSegments(slice.Root, segments))
	}
	if len(p.Slices[0].Segments) != 1 {
		return nil
	}
	return p
}
