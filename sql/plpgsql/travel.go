package plpgsql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file finds the functions that need no session, and runs them wherever their rows are.

// library is the part of the catalog that such a function names, itself or through others, by the names as written.
type library struct {
	Routines map[string][]*catalog.Object
	Types    map[string]*catalog.Object
}

func nameKey(parts []string) string { return strings.Join(parts, "\x00") }

// Func returns the function that runs a routine, whose types are those of a call.
func Func(ctx *bind.Context, routine *catalog.Object) (*function.Func, error) {
	d := Define(routine)
	if _, err := d.program(); err != nil {
		return nil, err
	}
	if l := (&library{map[string][]*catalog.Object{}, map[string]*catalog.Object{}}); l.addRoutine(ctx, routine) {
		d = define(routine, l)
	}
	return d.fn, nil
}

// needsCatalog holds for a domain, which has constraints, and for the types that name objects.
func needsCatalog(t types.Type) bool {
	if t.IsArray() {
		return needsCatalog(t.Element())
	}
	return t.Domain() != 0 || t.IsReference()
}

// addRoutine and the other methods like it report whether what they are given can do without the session.
func (l *library) addRoutine(ctx *bind.Context, routine *catalog.Object) bool {
	r := routine.Routine
	p, err := Define(routine).program()
	if err != nil || p.needsSession || r.Definer || len(r.Settings) > 0 || slices.ContainsFunc(routine.Types(), func(t *types.Type) bool { return needsCatalog(*t) }) {
		return false
	}
	for _, text := range routine.Texts() {
		if expr, err := parse.StoredExpression(*text); err != nil || !l.addExpression(ctx, expr) {
			return false
		}
	}
	return !slices.ContainsFunc(p.typeNames, func(name *pg.TypeName) bool { return !l.addType(ctx, name) }) &&
		!slices.ContainsFunc(p.sites, func(s *site) bool { return !l.addExpression(ctx, ctx.Simple(s.Node)) })
}

func (l *library) addType(ctx *bind.Context, name *pg.TypeName) bool {
	t, err := ctx.Type(name)
	if err == nil && !bind.IsBuiltinType(name) {
		var found *catalog.Object
		if found, err = ctx.FindType(bind.Strings(name.Names)); err == nil {
			l.Types[nameKey(bind.Strings(name.Names))] = &catalog.Object{Type: &catalog.Type{Of: found.AsType()}}
		}
	}
	return err == nil && !needsCatalog(t)
}

func (l *library) addExpression(ctx *bind.Context, expr *pg.Node) bool {
	return expr != nil && !slices.ContainsFunc(parse.All[*pg.TypeName](expr), func(name *pg.TypeName) bool { return !l.addType(ctx, name) }) &&
		!slices.ContainsFunc(parse.All[*pg.FuncCall](expr), func(call *pg.FuncCall) bool { return !l.addCall(ctx, call) })
}

func (l *library) addCall(ctx *bind.Context, call *pg.FuncCall) bool {
	name := bind.Strings(call.Funcname)
	if _, known := l.Routines[nameKey(name)]; known {
		return true
	}
	builtin := name[len(name)-1]
	routines, err := ctx.Routines.Named(name)
	if err != nil || len(routines) == 0 && !function.AnyOverload(builtin, func(*function.Func) bool { return true }) ||
		builtin == "pg_input_is_valid" || function.AnyOverload(builtin, func(f *function.Func) bool {
		return ctx.Env.Random.Form(f).OnCoordinator || needsCatalog(f.Result) || slices.ContainsFunc(f.Args, needsCatalog)
	}) {
		return false
	}
	l.Routines[nameKey(name)] = routines
	return !slices.ContainsFunc(routines, func(o *catalog.Object) bool { return ctx.Routines.Permit(o, false) != nil || !l.addRoutine(ctx, o) })
}

// Named implements bind.Routines.
func (l *library) Named(name []string) ([]*catalog.Object, error) {
	return l.Routines[nameKey(name)], nil
}

// Permit implements bind.Routines. The coordinator has checked every routine of the library.
func (l *library) Permit(*catalog.Object, bool) error { return nil }

// Func implements bind.Routines. A traveller runs the result, with the library that it has.
func (l *library) Func(_ *bind.Context, routine *catalog.Object) (*function.Func, error) {
	return define(routine, &library{}).fn, nil
}

// traveller runs a function that has a library, and all that it calls.
type traveller struct {
	Pool
	library *library
	env     *function.Env
}

// sessionless is the runner of what is computed ahead of its time, where failing only puts the work off.
type sessionless struct{}

func (sessionless) Call(*function.Env, function.ID, []types.Value, types.Type, func(types.Value) error) error {
	return sqlerr.Unsupported("a function that runs statements in this place")
}

// runner returns what runs the function for a kernel, which has a memo.
func (d *Definition) runner(env *function.Env, memo *any) function.Routines {
	if env == nil {
		return sessionless{}
	} else if _, travels := env.Routines.(*traveller); travels || d.Library == nil && env.Routines != nil {
		return env.Routines
	} else if d.Library == nil {
		return sessionless{}
	}
	if *memo == nil {
		*memo = &traveller{library: d.Library}
	}
	t := (*memo).(*traveller)
	t.env = new(*env)
	t.env.Routines = t
	return t
}

func (t *traveller) Call(_ *function.Env, id function.ID, args []types.Value, result types.Type, emit func(types.Value) error) error {
	return t.run(t, nil, id, args, result, emit)
}

func (t *traveller) Env() (*function.Env, Epoch) { return t.env, Epoch{TimeZone: t.env.TimeZone} }

// Savepoint has nothing to undo, since nothing is written.
func (t *traveller) Savepoint() func() error { return func() error { return nil } }

func (t *traveller) Binding() *bind.Context {
	return &bind.Context{Env: t.env, Routines: t.library, Catalog: catalog.Empty, FindType: func(name []string) (*catalog.Object, error) {
		if found := t.library.Types[nameKey(name)]; found != nil {
			return found, nil
		}
		return nil, sqlerr.New(sqlerr.UndefinedObject, "type \"%s\" does not exist", strings.Join(name, "."))
	}}
}
