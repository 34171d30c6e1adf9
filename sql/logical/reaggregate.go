package logical

import (
	"slices"

	"troupe/sql/function"
	"troupe/sql/types"
)

// InTwoSteps splits an aggregation, so that its groups can be merged into coarser ones. The aggregation
// that it returns reads an aggregation by the same keys, and finish computes the original columns from it.
// It returns n itself if some call cannot be split with exactly the same result.
func (c *Columns) InTwoSteps(n *Node) (coarse *Node, finish []Item) {
	fine := Aggregate(n.Input(), n.Keys)
	coarse = Aggregate(fine, n.Keys)
	add := func(to *Node, name string, args []ColumnID, filter ColumnID) *Expr {
		f := must(function.ResolveFunction(name, TypesOf(c.Refs(args))))
		to.Aggs = append(to.Aggs, Agg{Col: c.Computed(f.Result), Func: f.ID, Args: slices.Clone(args), Filter: filter})
		return c.Ref(to.Aggs[len(to.Aggs)-1].Col)
	}
	for _, agg := range n.Aggs {
		name, t := function.ByID(agg.Func).Name, c.Info(agg.Col).Type
		both := func(first, second string) *Expr {
			return add(coarse, second, []ColumnID{add(fine, first, agg.Args, agg.Filter).Col}, 0)
		}
		var result *Expr
		switch exact := t.OID == types.NumericOID || t.OID == types.Int8OID; {
		case agg.Distinct || len(agg.Order) > 0:
			return n, nil
		case (name == "min" || name == "max") && t.Class() <= types.ClassInterval && t.Base() == function.ByID(agg.Func).Result:
			result = both(name, name)
		case name == "sum" && exact:
			result = both(name, name)
		case name == "count":
			result = Coalesce(both(name, "sum"), Const(types.DecimalValue(types.NewDecimal(0, 0)), types.Numeric))
		case name == "avg" && exact:
			result = Operator("/", both("sum", "sum"), both("count", "sum"))
		default:
			return n, nil
		}
		if result.Type.OID != t.OID {
			result = Call(function.FindCast(result.Type.OID, t.OID, function.Explicit), result)
		}
		finish = append(finish, Item{Col: agg.Col, Expr: result})
	}
	return coarse, finish
}
