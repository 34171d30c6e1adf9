package rewrite

import (
	"slices"

	"troupe/sql/function"
	"troupe/sql/logical"
)

// dependent reports whether a join's right input refers to its left.
func dependent(join *node) bool { return join.Inputs[1].Outer().Intersects(join.Input().OutputSet()) }

// decorrelate makes a dependent join an ordinary one in the common case, where the references
// are in conditions that can rise to the join. Otherwise it leaves the join to unnest.
func (r *rewriter) decorrelate(join *node) *node {
	if !dependent(join) {
		return withoutRowCheck(join)
	}
	left, right := join.Input(), join.Inputs[1]
	if join.Join == logical.InnerJoin {
		if grafted := r.graft(left, right); grafted != nil {
			return logical.Filter(grafted, join.Conds...)
		}
	}
	if right.Volatile() || r.off.Has(LiftConditions) {
		return join
	}
	l := lifter{r, left.OutputSet()}
	if right.Op == logical.OpAggregate && len(right.Keys) == 0 && join.Join == logical.InnerJoin {
		if grouped, conds, ok := l.liftGrouped(right); ok {
			return logical.Filter(r.joinGroups(left, grouped, conds), join.Conds...)
		}
	}
	right, conds, ok := l.lift(right)
	if !ok {
		return join
	}
	join = join.With(left, right)
	// Conditions on the left row alone come first: they may guard the lifted ones.
	guards, rest := partition(join.Conds, func(cond *expr) bool { return !cond.Columns().Intersects(right.OutputSet()) })
	join.Conds = slices.Concat(guards, conds, rest)
	return withoutRowCheck(join)
}

// graft puts left in place of the empty row that right is computed from, or returns nil.
func (r *rewriter) graft(left, right *node) *node {
	if isOneRow(right) {
		return left
	}
	if right.Op != logical.OpProject && right.Op != logical.OpFilter && right.Op != logical.OpExpand {
		return nil
	}
	input := r.graft(left, right.Input())
	if input == nil {
		return nil
	}
	grafted := right.With(input)
	if right.Op == logical.OpProject {
		grafted.Items = append(r.columns.Pass(left.Output()), right.Items...)
	}
	return grafted
}

// joinGroups gives each left row its group's aggregates, or those of no rows if it has no group.
func (r *rewriter) joinGroups(left, grouped *node, conds []*expr) *node {
	grouped = grouped.Copy()
	grouped.Aggs = slices.Clone(grouped.Aggs)
	var defaults []logical.Item
	for i, agg := range grouped.Aggs {
		if empty := agg.Aggregate().OfNoRows; !empty.Null {
			t := r.columns.Info(agg.Col).Type
			grouped.Aggs[i].Col = r.columns.Computed(t)
			defaults = append(defaults, logical.Item{Col: agg.Col, Expr: logical.Coalesce(r.columns.Ref(grouped.Aggs[i].Col), logical.Const(empty, t))})
		}
	}
	return r.columns.Extend(logical.Join(logical.LeftJoin, left, grouped, conds...), defaults...)
}

// withoutRowCheck turns a single join into a left join if no row can have two matches.
func withoutRowCheck(join *node) *node {
	if join.Join != logical.SingleJoin {
		return join
	}
	var fixed logical.Set
	right := join.Inputs[1]
	for _, cond := range join.Conds {
		if inner, _ := splitEquality(cond, right.OutputSet()); inner != nil && inner.Kind == logical.KindColumn {
			fixed.Add(inner.Col)
		}
	}
	for right.Op == logical.OpProject || right.Op == logical.OpFilter || right.Op == logical.OpSort {
		right = right.Input()
	}
	unique := right.Op == logical.OpAggregate || right.Op == logical.OpLimit && right.Count == 1
	if isOneRow(right) || unique && logical.SetOf(right.Keys...).SubsetOf(fixed) {
		join = join.Copy()
		join.Join = logical.LeftJoin
	}
	return join
}

// splitEquality returns the side of an equality that reads just some columns,
// and the side that reads none of them. Both are nil for any other condition.
func splitEquality(cond *expr, columns logical.Set) (inside, outside *expr) {
	if cond.Kind == logical.KindSame || cond.Kind == logical.KindCompare && cond.Op == function.Equal {
		for i, side := range cond.Args {
			if other := cond.Args[1-i]; side.Columns().SubsetOf(columns) && !other.Columns().Intersects(columns) {
				return side, other
			}
		}
	}
	return nil, nil
}

// lifter takes out of a tree the conditions that read some outer columns.
type lifter struct {
	*rewriter
	outer logical.Set
}

func (l lifter) correlated(e *expr) bool { return e.Columns().Intersects(l.outer) }

// lift returns a tree that is free of the outer columns, and the conditions under which
// its rows are those of n.
func (l lifter) lift(n *node) (free *node, conds []*expr, ok bool) {
	l.checkpoint()
	if !n.Outer().Intersects(l.outer) {
		return n, nil, true
	}
	switch n.Op {
	case logical.OpFilter:
		input, conds, ok := l.lift(n.Input())
		lifted, rest := partition(n.Conds, l.correlated)
		return logical.Filter(input, rest...), append(conds, lifted...), ok
	case logical.OpProject, logical.OpSort:
		// The projection would see rows that the conditions used to keep from it.
		if slices.ContainsFunc(n.Exprs(), func(e *expr) bool { return l.correlated(e) || e.MayFail() }) {
			return n, nil, false
		}
		input, conds, ok := l.lift(n.Input())
		free = n.With(input)
		if ok && n.Op == logical.OpProject {
			hidden := logical.ColumnsOf(conds).Intersect(input.OutputSet()).Minus(n.OutputSet())
			free.Items = append(slices.Clip(n.Items), l.columns.Pass(hidden.List())...)
		}
		return free, conds, ok
	case logical.OpJoin:
		return l.liftJoin(n)
	case logical.OpAggregate, logical.OpLimit:
		if n.Op == logical.OpLimit || len(n.Keys) > 0 {
			return l.liftGrouped(n)
		}
	}
	return n, nil, false
}

func (l lifter) liftJoin(n *node) (free *node, conds []*expr, ok bool) {
	left, conds, ok := l.lift(n.Input())
	if !ok || dependent(n) {
		return n, nil, false
	}
	if n.Join != logical.InnerJoin {
		ok = n.Join != logical.FullJoin && n.Join != logical.SingleJoin &&
			!n.Inputs[1].Outer().Intersects(l.outer) && !slices.ContainsFunc(n.Exprs(), l.correlated)
		return n.With(left, n.Inputs[1]), conds, ok
	}
	right, more, ok := l.lift(n.Inputs[1])
	lifted, rest := partition(n.Conds, l.correlated)
	return logical.Join(logical.InnerJoin, left, right, rest...), slices.Concat(conds, more, lifted), ok
}

// liftGrouped lifts equalities through an aggregate or a limit, by adding their inner sides to its keys.
func (l lifter) liftGrouped(n *node) (free *node, conds []*expr, ok bool) {
	input, below, ok := l.lift(n.Input())
	if !ok {
		return n, nil, false
	}
	keys := slices.Clone(n.Keys)
	for _, cond := range below {
		inner, outer := splitEquality(cond, input.OutputSet())
		if inner == nil {
			return n, nil, false
		}
		if inner.Kind != logical.KindColumn {
			item := logical.Item{Col: l.columns.Computed(inner.Type), Expr: inner}
			input, inner = l.columns.Extend(input, item), l.columns.Ref(item.Col)
		}
		if !slices.Contains(keys, inner.Col) {
			keys = append(keys, inner.Col)
		}
		conds = append(conds, cond.WithArgs(outer, inner))
	}
	free = n.With(input)
	free.Keys = keys
	return free, conds, true
}
