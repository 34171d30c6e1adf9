package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/eval"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// array binds ARRAY[...]. If it is cast to an array type, as is that type, and otherwise Unknown.
func (b *binder) array(a *pg.A_ArrayExpr, as types.Type, s *scope) *logical.Expr {
	items := make([]*logical.Expr, len(a.Elements))
	for i, node := range a.Elements {
		if inner := node.GetAArrayExpr(); inner != nil && !b.stopped() {
			items[i] = b.array(inner, as, s)
		} else {
			items[i] = b.expr(node, s)
		}
	}
	b.checkElements(items, a.Location)
	maker, each := function.MakeArray, as
	if slices.ContainsFunc(items, func(e *logical.Expr) bool { return e.Type.IsArray() }) {
		maker = function.StackArrays
	} else if as != types.Unknown {
		each = as.Element()
	}
	switch {
	case as != types.Unknown:
		for i, item := range items {
			items[i] = b.explicit(item, each, locate(a.Elements[i]))
		}
	case len(items) == 0:
		return b.report(a.Location, sqlerr.New(sqlerr.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."))
	default:
		items, each = b.unify("ARRAY", items, func(i int) int32 { return locate(a.Elements[i]) })
	}
	return construct(maker, types.ArrayOf(each), items...)
}

// arrayOfRows binds ARRAY(subquery), as array_agg in the subquery's order.
func (b *binder) arrayOfRows(rel relation) relation {
	b.checkElements([]*logical.Expr{rel.columns[0].expr}, nowhere)
	call := b.function("array_agg", nowhere, rel.columns[0].expr)
	if b.err != nil {
		return rel
	}
	agg := logical.Agg{Col: b.columns.Computed(call.Type), Func: call.Func, Args: rel.ids(), ArgTypes: logical.TypesOf(call.Args)}
	sorted := rel.node
	for sorted.Op == logical.OpProject {
		sorted = sorted.Input()
	}
	if sorted.Op == logical.OpSort || sorted.Op == logical.OpLimit {
		agg.Order = sorted.Order
	}
	empty := logical.Const(types.ArrayValue(call.Type.Element().Class()), call.Type)
	return relation{logical.Aggregate(rel.node, nil, agg), []column{{name: "array", expr: logical.Coalesce(b.columns.Ref(agg.Col), empty)}}}
}

// quantified binds an operator with ANY or ALL of an array.
func (b *binder) quantified(e *pg.A_Expr, s *scope) *logical.Expr {
	name, all := builtinName(e.Name), e.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL
	value, array := b.expr(e.Lexpr, s), b.expr(e.Rexpr, s)
	element := types.Unknown
	if array.Type.IsArray() {
		element = array.Type.Element()
	} else if array.Type != types.Unknown {
		return b.fail(e.Location, sqlerr.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	op, err := function.ResolveOperator(name, []types.Type{value.Type, element})
	switch {
	case err != nil:
		return b.report(e.Location, err)
	case op.Result != types.Bool:
		return b.fail(e.Location, sqlerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	case op.Args[1].IsArray():
		return b.fail(e.Location, sqlerr.UndefinedObject, "could not find array type for data type %s", op.Args[1])
	}
	value, array = b.implicit(value, op.Args[0], e.Location), b.implicit(array, types.ArrayOf(op.Args[1]), e.Location)
	if b.stopped() {
		return logical.False
	}
	items, listed := b.elementsOf(array)
	isMembership := op.Comparison == function.Equal && !all || op.Comparison == function.NotEqual && all
	const maxSpelledOut = 64
	switch {
	case listed && isMembership && !slices.ContainsFunc(items, func(e *logical.Expr) bool { return e.Kind != logical.KindConst }):
		return notIf(all, membership(value, items))
	case listed && len(items) <= maxSpelledOut:
		return b.once(value, func(value *logical.Expr) *logical.Expr {
			terms := make([]*logical.Expr, len(items))
			for i, item := range items {
				terms[i] = logical.Call(op, value, item)
			}
			if all {
				return logical.And(terms...)
			}
			return logical.Or(terms...)
		})
	}
	return logical.Call(function.Quantifier(op, all), value, array, logical.Const(types.TextValue(string(op.ID)), types.Text))
}

// elementsOf lists the elements of an array that is constant or written in place, so that the optimizer sees them.
func (b *binder) elementsOf(array *logical.Expr) (items []*logical.Expr, listed bool) {
	varies := array.Contains(func(e *logical.Expr) bool {
		return e.Kind == logical.KindColumn || e.Subquery != nil || e.Kind == logical.KindCall && e.Function().Volatility != function.Immutable
	})
	switch {
	case varies || array.Nests():
	case array.Contains(func(e *logical.Expr) bool { return e.Kind == logical.KindParam }):
		b.ctx.Incomplete = b.ctx.Incomplete || !isConstruct(array, function.MakeArray)
	default:
		// An error is left for the rows that reach it.
		if value, err := eval.Value(array, b.ctx.Env); err == nil && value.Null {
			return []*logical.Expr{logical.Null(array.Type.Element())}, true
		} else if err == nil {
			elements, t := value.Array(), array.Type.Element()
			for i := range elements.Len() {
				items = append(items, logical.Const(elements.Value(i), t))
			}
			return items, true
		}
	}
	return array.Args, isConstruct(array, function.MakeArray)
}

// membership tests whether a value is among some constants.
func membership(value *logical.Expr, items []*logical.Expr) *logical.Expr {
	var terms []*logical.Expr
	present := slices.DeleteFunc(slices.Clone(items), (*logical.Expr).IsNull)
	if len(present) == 1 {
		terms = append(terms, logical.Compare(function.Equal, value, present[0]))
	} else if len(present) > 1 {
		terms = append(terms, logical.Predicate(logical.KindIn, append([]*logical.Expr{value}, present...)...))
	}
	if len(present) < len(items) {
		terms = append(terms, logical.Null(types.Bool))
	}
	return logical.Or(terms...)
}
