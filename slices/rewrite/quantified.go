package rewrite

import (
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// extremesOnly narrows the subquery of x < ANY, and its kin, to the two rows that can decide it:
// that of its greatest or least value, and a NULL if it has one. No hash helps such a test, so it would try every pair.
func (r *rewriter) extremesOnly(e *expr) *expr {
	if e.Kind != logical.KindAny || e.Args[0].Kind != logical.KindCompare || !e.Subquery.Outer().Empty() {
		return e
	}
	sub, op, outer, inner := e.Subquery, e.Args[0].Op, e.Args[0].Args[0], e.Args[0].Args[1]
	if outer.Columns().Intersects(sub.OutputSet()) {
		op, outer, inner = op.Flipped(), inner, outer
	}
	if op == function.Equal || op == function.NotEqual || !within(sub.OutputSet())(inner) || inner.MayFail() || outer.Volatile() || outer.Columns().Intersects(sub.OutputSet()) {
		return e
	}
	name := "min"
	if op == function.Less || op == function.LessOrEqual {
		name = "max"
	}
	extreme, err := function.ResolveFunction(name, []types.Type{inner.Type})
	if err != nil || extreme.Result.OID != inner.Type.OID && (extreme.Result != types.Text || inner.Type.Class() != types.ClassText) {
		return e
	}
	value, null, result := r.columns.Computed(inner.Type), r.columns.Computed(types.Bool), r.columns.Computed(inner.Type)
	items := []logical.Item{{Col: value, Expr: inner}, {Col: null, Expr: logical.Predicate(logical.KindIsNull, inner)}}
	narrowed := e.WithArgs(logical.Compare(op, outer, r.columns.Ref(result)))
	narrowed.Subquery = logical.Aggregate(logical.Project(sub, items), []columnID{null})
	narrowed.Subquery.Aggs = []logical.Agg{{Col: result, Func: extreme.ID, Args: []columnID{value}, ArgTypes: []types.Type{inner.Type}}}
	return narrowed
}
