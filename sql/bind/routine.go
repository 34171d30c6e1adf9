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

// Routines finds the functions and procedures that users have defined.
type Routines interface {
	// Named returns the overloads of a name as written, in the order of the search path.
	Named(name []string) ([]*catalog.Object, error)
	// Permit fails unless the current role may call one and, unless a definition does that, name it.
	Permit(routine *catalog.Object, inDefinition bool) error
	// Func returns the function that runs one, whose types are those of a call.
	Func(ctx *Context, routine *catalog.Object) (*function.Func, error)
}

// Invocation is a call that has been resolved.
type Invocation struct {
	// Routine has the call's types in place of pseudo-types.
	Routine *catalog.Object
	// Inputs has a value for each of its inputs, and Outputs what a CALL has in the place of each of its outputs, or nil.
	Inputs  []*logical.Expr
	Outputs []*pg.Node
}

// overloads returns the routines that a call may mean. A definition names them with their schema.
func (b *binder) overloads(c *pg.FuncCall) []*catalog.Object {
	if b.ctx.Routines == nil || len(c.Funcname) == 1 && !b.inBody() {
		return nil
	}
	found, err := b.ctx.Routines.Named(Strings(c.Funcname))
	if err != nil {
		b.report(c.Location, err)
	}
	return found
}

// parameters returns the arguments that a call gives. That of a procedure holds places for its outputs.
func parameters(r *catalog.Routine, inCall bool) []catalog.Argument {
	if r.Procedure && inCall {
		return r.Arguments
	}
	return r.Inputs()
}

func signatureOf(object *catalog.Object, inCall bool) function.Signature {
	s := function.Signature{Schema: object.Key.Schema}
	for _, a := range parameters(object.Routine, inCall) {
		if s.Args, s.Names, s.Variadic = append(s.Args, a.Type), append(s.Names, a.Name), a.Mode == catalog.Variadic; a.Default != "" {
			s.Defaults++
		}
	}
	return s
}

// invocation returns nil unless a call means one of the users' routines.
func (b *binder) invocation(c *pg.FuncCall, args []*logical.Expr, names []string, inCall bool) *Invocation {
	found := b.overloads(c)
	if len(found) == 0 || b.err != nil {
		return nil
	}
	signatures := make([]function.Signature, len(found))
	for i, object := range found {
		signatures[i] = signatureOf(object, inCall)
	}
	choice, err := function.ResolveRoutine(builtinName(c.Funcname), signatures, function.Notation{Args: logical.TypesOf(args), Names: names, Spread: c.FuncVariadic})
	if choice == nil {
		if err != nil {
			b.report(c.Location, err)
		}
		return nil
	}
	chosen := found[choice.Index]
	if b.ctx.Incomplete = true; b.ctx.Called != nil && b.stored == b.calledLevel {
		b.ctx.Called[c] = chosen
	}
	if err := b.ctx.Routines.Permit(chosen, !b.inBody()); err != nil {
		b.report(nowhere, err)
	}
	call := &Invocation{Routine: chosen.Clone()}
	r := call.Routine.Routine
	for _, t := range call.Routine.Types() {
		if *t, err = choice.Actual(*t); err != nil {
			b.report(c.Location, err)
			return nil
		}
	}
	for at, a := range parameters(r, inCall) {
		first := slices.Index(choice.Places, at)
		if a.IsOutput() && first >= 0 {
			call.Outputs = append(call.Outputs, c.Args[first])
		} else if a.IsOutput() {
			call.Outputs = append(call.Outputs, nil)
		}
		var value *logical.Expr
		switch {
		case !a.IsInput():
			continue
		case first < 0:
			value = logical.Null(a.Type)
			b.inStored(a.Default, func(stmt *pg.Node) {
				value = b.defaultExpr(storedExpr(stmt), catalog.Column{Name: a.Name, Type: a.Type})
			})
		case choice.Packs && a.Mode == catalog.Variadic:
			elements := slices.Clone(args[first:])
			for i, e := range elements {
				elements[i] = b.implicit(e, a.Type.Element(), c.Location)
			}
			value = construct(function.MakeArray, a.Type, elements...)
		default:
			value = b.implicit(args[first], a.Type, c.Location)
		}
		call.Inputs = append(call.Inputs, value)
	}
	b.settleRecords(r, call.Inputs)
	return call
}

// settleRecords gives their fields to the arguments that are plain records, and to a result that is made of outputs.
func (b *binder) settleRecords(r *catalog.Routine, inputs []*logical.Expr) {
	var fields []types.Field
	for i := range r.Arguments {
		a := &r.Arguments[i]
		if a.IsInput() {
			if a.Type == types.Record {
				a.Type = inputs[0].Type
			}
			inputs = inputs[1:]
		}
		if a.IsOutput() {
			if fields = append(fields, types.Field{Name: a.Name, Type: a.Type}); a.Name == "" {
				fields[len(fields)-1].Name = "column" + strconv.Itoa(len(fields))
			}
		}
	}
	if len(fields) > 1 || len(fields) == 1 && r.Procedure {
		r.Result = b.recordType(fields, nowhere)
	}
}

// routineCall binds a call of a user's function.
func (b *binder) routineCall(c *pg.FuncCall, call *Invocation, s *scope) *logical.Expr {
	r := call.Routine.Routine
	switch {
	case r.Procedure:
		return b.report(c.Location, sqlerr.New(sqlerr.WrongObjectType, "%s is a procedure", r.Name+r.Signature()).WithHint("To call a procedure, use CALL."))
	case r.Result == types.Record && c != s.tableFunction:
		return b.fail(c.Location, sqlerr.FeatureNotSupported, "function returning record called in context that cannot accept type record")
	case b.err != nil:
		return logical.Null(r.Result)
	}
	if c != s.tableFunction {
		if e := b.inlined(call); e != nil {
			return e
		}
	} else if s.inlinedRows != nil && b.inlineRows(call, s.inlinedRows) {
		return logical.Null(types.Bool) // Only the rows count.
	}
	f, err := b.ctx.Routines.Func(b.ctx, call.Routine)
	if err != nil {
		return b.report(nowhere, err)
	}
	e := logical.Call(f, call.Inputs...)
	if r.Set && c != s.tableFunction {
		return b.series(e, s, c.Location)
	}
	return e
}

// Procedure binds a CALL.
func Procedure(ctx *Context, c *pg.FuncCall) (*Invocation, error) {
	b := newBinder(ctx)
	args, names := b.callArguments(c, &scope{clause: "CALL arguments"})
	if slices.ContainsFunc(args, (*logical.Expr).HasSubquery) {
		b.fail(c.Location, sqlerr.FeatureNotSupported, "cannot use subquery in CALL argument")
	}
	call := b.invocation(c, args, names, true)
	shown := builtinName(c.Funcname) + "(" + function.TypeNames(logical.TypesOf(args), ", ") + ")"
	if _, err := function.ResolveFunction(builtinName(c.Funcname), logical.TypesOf(args)); call == nil && err != nil {
		b.report(c.Location, sqlerr.New(sqlerr.UndefinedFunction, "procedure %s does not exist", shown).
			WithHint("No procedure matches the given name and argument types. You might need to add explicit type casts."))
	} else if call == nil || !call.Routine.Routine.Procedure {
		b.report(c.Location, sqlerr.New(sqlerr.WrongObjectType, "%s is not a procedure", shown).WithHint("To call a function, use SELECT."))
	}
	if b.err != nil {
		return nil, b.err
	}
	// A parameter that only holds the place of an output has its type.
	for i, a := range call.Routine.Routine.Outputs() {
		if ref := call.Outputs[i].GetParamRef(); ref != nil && ctx.Describing && ctx.Params[ref.Number-1] == types.Unknown {
			ctx.Params[ref.Number-1] = a.Type
		}
	}
	return call, nil
}
