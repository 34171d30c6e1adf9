package bind

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file binds the variables of a routine's body, and the expressions there that need no plan.

// Variables gives names to a statement's parameters.
type Variables struct {
	// Find returns the parameter that the first parts of a name mean, and how many those are: 0 if there is none. "$1" is such a name.
	Find       func(name []string) (param, parts int)
	OnConflict Conflict
}

// Conflict says what a name means if it is both a variable's and a column's.
type Conflict uint8

// The values of #variable_conflict.
const (
	Ambiguous Conflict = iota
	UseVariable
	UseColumn
)

// body is the statement, or the body of a function that is being inlined into it.
type body struct {
	*Variables
	// values, if set, stands for the parameters.
	values []*logical.Expr
	// level is binder.stored within the body itself.
	level int
}

// inBody is false in the definitions that the body brings in, which see neither variables nor the search path.
func (b *binder) inBody() bool { return b.stored == b.body.level }

// variable returns the one that a name starts with, or nil, and the rest of the name.
func (b *binder) variable(name []string) (_ *logical.Expr, rest []string) {
	if b.body.Variables == nil || !b.inBody() {
		return nil, nil
	}
	switch param, parts := b.body.Find(name); {
	case parts == 0:
		return nil, nil
	case b.body.values != nil:
		return b.body.values[param], name[parts:]
	default:
		return b.parameter(param), name[parts:]
	}
}

func (b *binder) numberedVariable(ref *pg.ParamRef) *logical.Expr {
	if e, _ := b.variable([]string{"$" + strconv.Itoa(int(ref.Number))}); e != nil {
		return e
	}
	return b.fail(ref.Location, sqlerr.UndefinedParameter, "there is no parameter $%d", ref.Number)
}

// reference binds a name, which may be a column's or a variable's.
func (b *binder) reference(ref *pg.ColumnRef, s *scope) *logical.Expr {
	names := Strings(ref.Fields)
	value, rest := b.variable(names)
	if value == nil || len(rest) > 1 || len(rest) == 1 && !value.Type.IsRecord() {
		return b.columnRef(ref, s)
	}
	whole := len(rest) == 0 || rest[0] == ""
	exists := whole || slices.ContainsFunc(value.Type.Fields(), func(f types.Field) bool { return f.Name == rest[0] })
	if !exists || b.body.OnConflict != UseVariable {
		switch column := b.columnRef(ref, s); {
		case b.err != nil && (b.err.Code == sqlerr.UndefinedColumn || b.err.Code == sqlerr.UndefinedTable):
			b.err = nil
		case b.err != nil || !exists || b.body.OnConflict == UseColumn:
			return column
		default:
			return b.report(ref.Location, sqlerr.New(sqlerr.AmbiguousColumn, "column reference \"%s\" is ambiguous", builtinName(ref.Fields)).
				WithDetail("It could refer to either a PL/pgSQL variable or a table column."))
		}
	}
	if whole {
		return value
	}
	return b.variableField(value, names[len(names)-2], rest[0])
}

func (b *binder) variableField(record *logical.Expr, name, field string) *logical.Expr {
	if record.Type == types.Record {
		return b.fail(nowhere, sqlerr.ObjectNotInPrerequisiteState, "record \"%s\" is not assigned yet", name)
	} else if at := slices.IndexFunc(record.Type.Fields(), func(f types.Field) bool { return f.Name == field }); at >= 0 {
		return fieldOf(record, at)
	}
	return b.fail(nowhere, sqlerr.UndefinedColumn, "record \"%s\" has no field \"%s\"", name, field)
}

// Formula is an expression of parameters, each of which is one of the columns Inputs.
type Formula struct {
	Expr   *logical.Expr
	Params []types.Type
	Inputs []logical.ColumnID
}

func formula(ctx *Context, params []types.Type, bind func(b *binder, inputs []*logical.Expr) *logical.Expr) (Formula, error) {
	b, f := newBinder(ctx), Formula{Params: params}
	for _, t := range params {
		f.Inputs = append(f.Inputs, b.columns.Computed(t))
		b.body.values = append(b.body.values, b.columns.Ref(last(f.Inputs)))
	}
	f.Expr = bind(b, b.body.values)
	return f, b.failure()
}

// Expression binds what Context.Simple returned, over the context's Params.
func Expression(ctx *Context, node *pg.Node) (Formula, error) {
	return formula(ctx, ctx.Params, func(b *binder, _ []*logical.Expr) *logical.Expr { return b.expr(node, &scope{clause: "this place"}) })
}

// Replacement binds a variable's new value after the part that a target names gets the last of the context's Params.
func Replacement(ctx *Context, target *pg.Node) (Formula, error) {
	return formula(ctx, ctx.Params, func(b *binder, inputs []*logical.Expr) *logical.Expr {
		var path []*pg.Node
		if into := target.GetAIndirection(); into != nil {
			target, path = into.Arg, into.Indirection
		}
		names := Strings(target.GetColumnRef().GetFields())
		if ref := target.GetParamRef(); ref != nil {
			names = []string{"$" + strconv.Itoa(int(ref.Number))}
		}
		whole, fields := b.variable(names)
		for _, field := range slices.Backward(fields) {
			path = slices.Insert(slices.Clone(path), 0, pg.MakeStrNode(field))
		}
		return b.assignPart(whole, catalog.Column{Name: names[0]}, &pg.ResTarget{Indirection: path, Location: nowhere}, last(inputs), &scope{clause: "this place"})
	})
}

// Conversion binds what PL/pgSQL does to assign a value: an assignment cast or, failing that, one through text.
func Conversion(ctx *Context, from, to types.Type) (Formula, error) {
	return formula(ctx, []types.Type{from}, func(b *binder, inputs []*logical.Expr) *logical.Expr {
		if e := b.convert(inputs[0], to, function.Assignment, nowhere); e != nil {
			return e
		}
		read := b.explicit(b.explicit(inputs[0], types.Text, nowhere), to.Underlying().Base(), nowhere)
		return b.require(read, to, "an assignment", nowhere)
	})
}

// Assignable reports whether there is an assignment cast.
func Assignable(from, to types.Type) bool {
	return from.OID == to.OID || from == types.Unknown || from.IsRecord() && to.IsRecord() ||
		function.FindConversion(from.Underlying(), to.Underlying(), function.Assignment) != nil
}
