package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func (b *binder) call(c *pg.FuncCall, s *scope) *logical.Expr {
	name := b.functionName(c)
	switch {
	case sortsItsRows(c, name):
		return b.orderedSet(c, name, s)
	case c.Over != nil:
		return b.windowCall(c, name, s)
	case slices.Contains(logical.WindowFuncNames[1:], name):
		return b.fail(c.Location, sqlerr.WrongObjectType, "window function %s requires an OVER clause", name)
	case !function.IsAggregate(name) && (c.AggStar || c.AggDistinct || c.AggFilter != nil || len(c.AggOrder) > 0):
		return b.fail(c.Location, sqlerr.WrongObjectType, "aggregate syntax specified, but %s is not an aggregate function", name)
	case name == "count" && len(c.Args) == 0 && !c.AggStar:
		return b.fail(c.Location, sqlerr.WrongObjectType, "count(*) must be used to call a parameterless aggregate function")
	}
	args, names := b.callArguments(c, s)
	if call := b.invocation(c, args, names, false); call != nil {
		return b.routineCall(c, call, s)
	}
	if e := b.onOwnSegment(c, name, args, s); e != nil {
		return e
	}
	f, args, err := resolveCall(c, name, args, names)
	if err != nil {
		if e := b.castOrField(c, name, args); e != nil {
			return e
		}
		return b.report(c.Location, err)
	}
	if b.ctx.Env != nil {
		f = b.ctx.Env.Random.Form(f)
	}
	e := b.apply(f, c.Location, args)
	switch {
	case b.err != nil:
		return logical.Null(e.Type)
	case f.Aggregate != nil:
		return b.aggregate(c, e, args, s)
	case c == s.tableFunction:
	case e.Type == types.Record:
		return b.fail(c.Location, sqlerr.FeatureNotSupported, "function returning record called in context that cannot accept type record")
	case name == "pg_typeof":
		// Later rewrites keep a value's form, but not the name of its domain.
		return logical.Const(function.TypeReference(args[0].Type), e.Type)
	case name == "pg_input_is_valid":
		return b.inputTest(e, c.Location)
	case f.Rows != nil:
		return b.series(e, s, c.Location)
	}
	return e
}

// castOrField reads name(x) as x.name or as x::name, and returns nil if it is neither.
func (b *binder) castOrField(c *pg.FuncCall, name string, args []*logical.Expr) *logical.Expr {
	if len(args) != 1 {
		return nil
	}
	x := args[0]
	if slices.ContainsFunc(x.Type.Fields(), func(f types.Field) bool { return f.Name == name }) {
		return fieldOf(x, b.fieldNamed(x.Type, name, c.Location))
	}
	t, err := b.ctx.Type(&pg.TypeName{Names: c.Funcname})
	if err != nil || t.IsRecord() || x.Type.IsRecord() {
		return nil
	}
	if converted := b.convert(x, t, function.Explicit, c.Location); converted != nil {
		return relabel(converted, t)
	}
	return nil
}

// callArguments binds those of a call, and returns the names of the last ones.
func (b *binder) callArguments(c *pg.FuncCall, s *scope) (args []*logical.Expr, names []string) {
	for _, node := range c.Args {
		if named := node.GetNamedArgExpr(); named != nil {
			if slices.Contains(names, named.Name) {
				b.fail(named.Location, sqlerr.SyntaxError, `argument name "%s" used more than once`, named.Name)
			}
			names, node = append(names, named.Name), named.Arg
		} else if len(names) > 0 {
			b.fail(locate(node), sqlerr.SyntaxError, "positional argument cannot follow named argument")
		}
		args = append(args, b.expr(node, s))
	}
	return args, names
}

// resolveCall chooses the builtin of a call, and returns its arguments in the order of its parameters, with nil for a default.
func resolveCall(c *pg.FuncCall, name string, args []*logical.Expr, names []string) (f *function.Func, _ []*logical.Expr, err error) {
	switch {
	case len(names) > 0:
		f, places, err := function.ResolveNamed(name, logical.TypesOf(args), names)
		if err != nil {
			return nil, nil, err
		}
		ordered := make([]*logical.Expr, len(f.Args))
		for i, at := range places {
			ordered[at] = args[i]
		}
		return f, ordered, nil
	case c.FuncVariadic:
		f, err = function.ResolveVariadic(name, logical.TypesOf(args))
	default:
		f, err = function.ResolveFunction(name, logical.TypesOf(args))
	}
	return f, args, err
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
	converted := make([]*logical.Expr, max(len(args), len(f.Args)))
	copy(converted, args)
	for i, arg := range converted {
		switch want := f.Args[min(i, len(f.Args)-1)]; {
		case arg == nil:
			converted[i] = logical.Const(f.Defaults[i-len(f.Args)+len(f.Defaults)], want)
		case f.Name == "||" && f.Result == types.Text && arg.Type.OutputNeedsSession():
			// Its text depends on the session, which the cast declares and || does not.
			converted[i] = b.explicit(arg, types.Text, at)
		case f.Comparison != 0 && function.ComparisonCast(arg.Type.OID, want.OID) != nil:
			converted[i] = logical.Call(function.ComparisonCast(arg.Type.OID, want.OID), withoutDomain(arg))
		case want != function.Any:
			converted[i] = b.implicit(arg, want, at)
		case arg.Kind == logical.KindParam:
			converted[i] = b.settle(arg)
		default:
			converted[i] = withoutDomain(arg)
		}
	}
	if strings.Contains(f.Name, "json") && slices.ContainsFunc(converted, func(e *logical.Expr) bool { return e.Type.LacksFieldName() }) {
		b.unsupported(at, "JSON of records that name their fields differently")
	}
	b.respectCollation(f, args, converted)
	return logical.Call(f, converted...)
}

func (b *binder) valueFunction(f *pg.SQLValueFunction) *logical.Expr {
	name := valueFunctionName(f)
	switch name {
	case "user", "current_role":
		name = "current_user"
	case "current_catalog":
		name = "current_database"
	}
	e := b.function(name, f.Location)
	if e.Type.Category() == types.DatetimeCategory && f.Typmod >= 0 {
		t, err := types.Lookup(e.Type.InternalName(), []int32{f.Typmod})
		if err != nil {
			return b.report(f.Location, err)
		}
		return b.explicit(e, t, f.Location)
	}
	return e
}

// functionName is builtinName, but also drops the schema from an extension's function.
func (b *binder) functionName(c *pg.FuncCall) string {
	takesEmbedding := func(f *function.Func) bool { return slices.Contains(f.Args, types.Embedding) }
	if len(c.Funcname) == 2 && function.AnyOverload(builtinName(c.Funcname[1:]), takesEmbedding) && len(b.overloads(c)) == 0 {
		return builtinName(c.Funcname[1:])
	}
	return builtinName(c.Funcname)
}
