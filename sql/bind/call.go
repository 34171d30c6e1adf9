package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func (b *binder) call(c *pg.FuncCall, s *scope) *logical.Expr {
	name := builtinName(c.Funcname)
	switch {
	case c.Over != nil:
		return b.windowCall(c, name, s)
	case slices.Contains(logical.WindowFuncNames[1:], name) && !c.AggWithinGroup:
		return b.fail(c.Location, sqlerr.WrongObjectType, "window function %s requires an OVER clause", name)
	case c.AggWithinGroup:
		return b.unsupported(c.Location, "WITHIN GROUP")
	case c.FuncVariadic:
		return b.unsupported(c.Location, "VARIADIC")
	case !function.IsAggregate(name) && (c.AggStar || c.AggDistinct || c.AggFilter != nil || len(c.AggOrder) > 0):
		return b.fail(c.Location, sqlerr.WrongObjectType, "aggregate syntax specified, but %s is not an aggregate function", name)
	case name == "count" && len(c.Args) == 0 && !c.AggStar:
		return b.fail(c.Location, sqlerr.WrongObjectType, "count(*) must be used to call a parameterless aggregate function")
	}
	args := b.arguments(c, function.OptionalArguments(name), s)
	f, err := function.ResolveFunction(name, logical.TypesOf(args))
	if err != nil {
		if t, notType := types.Lookup(name, nil); notType == nil && len(args) == 1 {
			return b.explicit(args[0], t, c.Location)
		}
		return b.report(c.Location, err)
	}
	e := b.apply(f, c.Location, args)
	switch {
	case b.err != nil:
		return logical.Null(e.Type)
	case f.Aggregate != nil:
		return b.aggregate(c, e, s)
	case f.Rows != nil:
		return b.series(e, s, c.Location)
	}
	return e
}

// arguments binds those of a call. If they are optional it puts named ones in their places, and 0 in the rest.
func (b *binder) arguments(c *pg.FuncCall, optional []string, s *scope) []*logical.Expr {
	if optional == nil || len(c.Args) > len(optional) {
		return b.exprs(c.Args, s)
	}
	zero := logical.Const(types.IntValue(0), types.Int4)
	args := slices.Repeat([]*logical.Expr{zero}, len(optional))
	for at, node := range c.Args {
		if named := node.GetNamedArgExpr(); named != nil {
			at, node = slices.Index(optional, named.Name), named.Arg
		} else if at > 0 && c.Args[at-1].GetNamedArgExpr() != nil {
			b.fail(locate(node), sqlerr.SyntaxError, "positional argument cannot follow named argument")
		}
		switch {
		case at < 0:
			b.fail(c.Location, sqlerr.UndefinedFunction, "function %s has no argument of that name", builtinName(c.Funcname))
		case args[at] != zero:
			b.fail(locate(node), sqlerr.SyntaxError, `argument name "%s" used more than once`, optional[at])
		default:
			args[at] = b.expr(node, s)
		}
	}
	return args
}

func (b *binder) function(name string, at int32, args ...*logical.Expr) *logical.Expr {
	f, err := function.ResolveFunction(name, logical.TypesOf(args))
	if err != nil {
		return b.report(at, err)
	}
	return b.apply(f, at, args)
}

// apply calls f with its arguments converted to the types that it takes.
func (b *binder) apply(f *function.Func, at int32, args []*logical.Expr) *logical.Expr {
	converted := make([]*logical.Expr, len(args))
	for i, arg := range args {
		switch want := f.Args[min(i, len(f.Args)-1)]; {
		case want != function.Any:
			converted[i] = b.implicit(arg, want, at)
		case f.Syntax == function.Operator && arg.Type.OID == types.TimestamptzOID:
			// Its text depends on the session, which the cast declares and || does not.
			converted[i] = b.explicit(arg, types.Text, at)
		case arg.Kind == logical.KindParam:
			converted[i] = b.settle(arg)
		default:
			converted[i] = arg
		}
	}
	return logical.Call(f, converted...)
}

// series registers a set-returning call with its query, and returns the column of its values.
func (b *binder) series(call *logical.Expr, s *scope, at int32) *logical.Expr {
	switch {
	case !s.seriesAllowed:
		return b.fail(at, sqlerr.FeatureNotSupported, "set-returning functions are not allowed here")
	case s.series == nil:
		s.series = &logical.Item{Col: b.columns.Computed(call.Type), Expr: call}
	case !s.series.Expr.Equal(call):
		return b.unsupported(at, "more than one set-returning function in a select list")
	}
	return b.columns.Ref(s.series.Col)
}

func (b *binder) valueFunction(f *pg.SQLValueFunction) *logical.Expr {
	name := valueFunctionName(f)
	switch name {
	case "current_time", "localtime":
		return b.unsupported(f.Location, "type time")
	case "user", "current_role":
		name = "current_user"
	case "current_catalog":
		name = "current_database"
	}
	e := b.function(name, f.Location)
	if e.Type.IsTimestamp() && f.Typmod >= 0 {
		t, err := types.Lookup(e.Type.InternalName(), []int32{f.Typmod})
		if err != nil {
			return b.report(f.Location, err)
		}
		return b.explicit(e, t, f.Location)
	}
	return e
}
