package logical

import (
	"troupe/sql/function"
	"troupe/sql/types"
)

// Int8 returns a bigint constant.
func Int8(i int64) *Expr { return Const(types.IntValue(i), types.Int8) }

// TypesOf returns the type of each expression.
func TypesOf(exprs []*Expr) []types.Type {
	found := make([]types.Type, len(exprs))
	for i, e := range exprs {
		found[i] = e.Type
	}
	return found
}

// Operator returns a call of an operator that is known to take exactly these arguments.
func Operator(name string, args ...*Expr) *Expr {
	return Call(must(function.ResolveOperator(name, TypesOf(args))), args...)
}

// Builtin returns a call of a function that is known to take exactly these arguments.
func Builtin(name string, args ...*Expr) *Expr {
	return Call(must(function.ResolveFunction(name, TypesOf(args))), args...)
}

// CountRows returns count(*), into a new column.
func (c *Columns) CountRows(filter ColumnID) Agg {
	return Agg{Col: c.Computed(types.Int8), Func: must(function.ResolveFunction("count", nil)).ID, Filter: filter}
}

func must(f *function.Func, err error) *function.Func {
	if err != nil {
		panic(err)
	}
	return f
}
