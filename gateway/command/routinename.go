package command

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/gateway/sysview"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/plpgsql"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file finds routines by their names.

// routines implements bind.Routines. A call takes no lock, since its plan holds the definition.
type routines struct{ *Scope }

func (s routines) Named(parts []string) (found []*catalog.Object, _ error) {
	name, err := dottedName(parts)
	if err = firstError(err, checkDatabase(name, s.Env.Database)); err != nil || name.Schema == "pg_catalog" {
		return nil, err
	}
	schemas := []string{name.Schema}
	switch {
	case name.Schema == "":
		schemas = s.searchPath()
	case name.Schema == temporaryAlias:
		schemas[0] = s.Local.schema
	case s.current(s.schemaKey(name.Schema)) == nil && !sysview.IsSchema(name.Schema) && !sysview.IsUnlisted(name.Schema):
		return nil, undefinedSchema(name.Schema)
	}
	for _, schema := range schemas {
		key := s.schemaKey(schema)
		overloads := s.Txn.Catalog().Overloads(key, name.Name)
		if len(overloads) == 0 || s.isOfAnotherSession(key) || name.Schema == "" && key.Temporary() {
			continue
		}
		for _, object := range overloads {
			found = append(found, s.refreshedRoutine(object))
		}
	}
	return found, nil
}

func (s routines) Permit(routine *catalog.Object, inDefinition bool) error {
	if err := s.mayUseSchemaOf(routine.Key); err != nil && !inDefinition {
		return err
	}
	return s.need(routine, catalog.Execute)
}

func (s routines) Func(ctx *bind.Context, routine *catalog.Object) (*function.Func, error) {
	s.calls.bound = true
	return plpgsql.Func(ctx, routine)
}

// refreshedRoutine returns one as it is to be called now: with the present columns of row types, and the search path that it needs.
func (s *Scope) refreshedRoutine(object *catalog.Object) *catalog.Object {
	object = object.Clone()
	for _, t := range object.Types() {
		*t = s.Refreshed([]types.Type{*t})[0]
	}
	if r := object.Routine; r.Path != "" && r.Path != s.Settings.Get("search_path") &&
		!slices.ContainsFunc(r.Settings, func(clause string) bool { return strings.HasPrefix(clause, "search_path=") }) {
		r.Settings = append(r.Settings, "search_path="+r.Path)
	}
	return object
}

// routineTitle names one in a message, with its schema if the search path would not find it.
func (s *Scope) routineTitle(object *catalog.Object) string {
	name := parse.QuoteIdentifier(object.Routine.Name) + object.Routine.Signature()
	if !slices.Contains(s.searchPath(), object.Key.Schema) {
		name = parse.QuoteIdentifier(object.Key.Schema) + "." + name
	}
	return "function " + name
}

func isRoutineKind(kind pg.ObjectType) bool {
	return kind == pg.ObjectType_OBJECT_FUNCTION || kind == pg.ObjectType_OBJECT_PROCEDURE || kind == pg.ObjectType_OBJECT_ROUTINE
}

// routineNamed finds and locks the function, procedure or routine that a statement names.
func (s *Scope) routineNamed(ctx context.Context, name *pg.ObjectWithArgs, kind pg.ObjectType) (*catalog.Object, error) {
	return s.routineIfAllowed(ctx, name, kind, func(catalog.Key) error { return nil })
}

// routineIfAllowed is to routineNamed as objectIfAllowed is to object.
func (s *Scope) routineIfAllowed(ctx context.Context, name *pg.ObjectWithArgs, kind pg.ObjectType, allowed func(catalog.Key) error) (*catalog.Object, error) {
	var args []types.Type
	for _, node := range name.Objargs {
		t, err := s.routineType(ctx, node.GetTypeName())
		if err != nil {
			return nil, err
		}
		args = append(args, t)
	}
	// While this waits for the lock, the name may come to mean something else.
	for locked := (catalog.Key{}); ; {
		found, err := s.matchRoutine(name, args, strings.ToLower(keyword(kind)))
		if err != nil {
			return nil, err
		} else if err := allowed(found.Key); err != nil {
			return nil, err
		} else if found.Key == locked {
			return s.current(locked), nil
		}
		locked = found.Key
		if err := s.lock(ctx, locked, lock.AccessExclusive); err != nil {
			return nil, err
		}
	}
}

func (s *Scope) matchRoutine(name *pg.ObjectWithArgs, args []types.Type, kind string) (*catalog.Object, error) {
	parts := bind.Strings(name.Objname)
	found, err := routines{s}.Named(parts)
	shown := strings.Join(parts, ".")
	are := func(list []catalog.Argument) bool {
		return slices.EqualFunc(list, args, func(a catalog.Argument, t types.Type) bool {
			return a.Type.OID == t.OID && a.Type.Domain() == t.Domain()
		})
	}
	found = slices.DeleteFunc(found, func(o *catalog.Object) bool {
		if name.ArgsUnspecified {
			return kind != "routine" && o.Kind() != kind
		}
		return !are(o.Routine.Inputs()) && (kind == "function" || !o.Routine.Procedure || !are(o.Routine.Arguments))
	})
	signature := shown + "(" + function.TypeNames(args, ", ") + ")"
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0 && name.ArgsUnspecified:
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "could not find a %s named \"%s\"", kind, shown)
	case len(found) == 0:
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "%s %s does not exist", kind, signature)
	case slices.ContainsFunc(found, func(o *catalog.Object) bool { return o.Key.Name != found[0].Key.Name }):
		return nil, sqlerr.New(sqlerr.AmbiguousFunction, "%s name \"%s\" is not unique", kind, shown).
			WithHint("Specify the argument list to select the %s unambiguously.", kind)
	case kind != "routine" && found[0].Kind() != kind:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%s is not a %s", signature, kind)
	}
	return found[0], nil
}

// routineToChange is routineNamed for one that the current role must own.
func (s *Scope) routineToChange(ctx context.Context, name *pg.ObjectWithArgs, kind pg.ObjectType) (*catalog.Object, error) {
	return s.routineIfAllowed(ctx, name, kind, s.mustOwnNamed)
}
