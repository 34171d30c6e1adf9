package command

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/plpgsql"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has CREATE and ALTER of functions and procedures.

// maxArguments is PostgreSQL's limit on a routine's inputs.
const maxArguments = 100

func invalidRoutine(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidFunctionDefinition, format, args...)
}

func routineKeyword(isProcedure bool) string {
	if isProcedure {
		return "PROCEDURE"
	}
	return "FUNCTION"
}

func (s *Scope) createRoutine(ctx context.Context, stmt *pg.CreateFunctionStmt) error {
	name, err := dottedName(bind.Strings(stmt.Funcname))
	if err != nil {
		return err
	}
	r := &catalog.Routine{Name: name.Name, Procedure: stmt.IsProcedure, Set: stmt.ReturnType.GetSetof(), Volatility: 'v', Parallel: 'u', Cost: 100}
	if r.Set {
		r.Rows = 1000
	}
	if err := firstError(s.setRoutineOptions(r, stmt.Options), s.setBody(r, stmt)); err != nil {
		return err
	} else if err := s.setArguments(ctx, r, stmt); err != nil {
		return err
	} else if err := s.setResult(ctx, r, stmt.ReturnType); err != nil {
		return err
	}
	object := &catalog.Object{Routine: r}
	var existing *catalog.Object
	switch object.Key, existing, err = s.claimRoutine(ctx, name, r); {
	case err != nil:
	case existing == nil:
		object.ID, err = s.Txn.NewID()
	case !stmt.Replace:
		err = sqlerr.New(sqlerr.DuplicateFunction, "function \"%s\" already exists with same argument types", r.Name)
	default:
		object.ID, err = existing.ID, firstError(s.mustOwn(existing), checkRoutineReplacement(s.refreshedRoutine(existing).Routine, r))
	}
	if err == nil {
		err = s.keepingCalls(ctx, object, func() { s.put(object) })
	}
	if err != nil || s.Settings.Get("check_function_bodies") == "off" {
		return err
	}
	return s.checkBody(ctx, object)
}

// claimRoutine locks the key of one that is to be created or replaced, and returns what has it now.
func (s *Scope) claimRoutine(ctx context.Context, name catalog.Key, r *catalog.Routine) (key catalog.Key, existing *catalog.Object, err error) {
	if name.Schema == "pg_catalog" {
		return key, nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to create \"pg_catalog.%s\"", r.Name)
	}
	key, existing, err = s.claim(ctx, &pg.RangeVar{Catalogname: name.Database, Schemaname: name.Schema, Relname: r.KeyIn(name).Name, Location: -1})
	// A role that may not replace it is refused by the caller, and holds nobody up.
	if existing != nil && s.Txn.Catalog().HasRightsOf(s.Role, existing.Owner()) {
		err = s.lock(ctx, key, lock.AccessExclusive)
	}
	return key, s.current(key), err
}

// checkBody does so under the routine's own settings.
func (s *Scope) checkBody(ctx context.Context, object *catalog.Object) error {
	own := *s
	own.Settings, own.calls = new(*s.Settings), nil
	for _, clause := range object.Routine.Settings {
		name, value, _ := strings.Cut(clause, "=")
		if err := own.Settings.Set(name, value, true); err != nil {
			return err
		}
	}
	if err := plpgsql.Check(func() *bind.Context { return own.upkeepBinding(ctx) }, object); err != nil {
		return withoutPosition(err)
	}
	return nil
}

func checkLanguage(name string) error {
	switch name {
	case "sql", "plpgsql":
		return nil
	case "c", "internal", "plpython3u", "plperl", "plperlu", "pltcl", "plr", "pljava":
		return sqlerr.Unsupported("language %s", name)
	}
	return sqlerr.New(sqlerr.UndefinedObject, "language \"%s\" does not exist", name)
}

func (s *Scope) setBody(r *catalog.Routine, stmt *pg.CreateFunctionStmt) error {
	hasText := slices.ContainsFunc(stmt.Options, func(o *pg.Node) bool { return o.GetDefElem().Defname == "as" })
	if stmt.SqlBody != nil {
		r.Standard, r.Language = true, cmp.Or(r.Language, "sql")
		if err := s.setStandardBody(r); err != nil {
			return err
		}
	}
	switch {
	case r.Language == "":
		return invalidRoutine("no language specified")
	case r.Standard && hasText:
		return invalidRoutine("duplicate function body specified")
	case !r.Standard && !hasText:
		return invalidRoutine("no function body specified")
	case r.Standard && r.Language != "sql":
		return invalidRoutine("inline SQL function body only valid for language SQL")
	}
	return checkLanguage(r.Language)
}

// setStandardBody names the body's functions with their schemas, and keeps the search path if any name still needs it.
func (s *Scope) setStandardBody(r *catalog.Routine) error {
	const head = "CREATE FUNCTION f() "
	text, err := parse.Edit(head+s.StandardBody(), func(body *parse.Stored) error {
		needsPath := slices.ContainsFunc(parse.All[*pg.RangeVar](body.Tree), func(v *pg.RangeVar) bool { return v.Schemaname == "" }) ||
			slices.ContainsFunc(parse.All[*pg.TypeName](body.Tree), func(t *pg.TypeName) bool { return len(t.Names) == 1 && !bind.IsBuiltinType(t) })
		for _, call := range callsOf(body.Tree) {
			name := bind.Strings(call.Funcname)
			found, _ := routines{s}.Named(name) // Checking the body reports a name that is wrong.
			switch {
			case len(name) > 1 || len(found) == 0:
			case found[0].Key.Schema != found[len(found)-1].Key.Schema || function.AnyOverload(name[0], func(*function.Func) bool { return true }):
				needsPath = true
			default:
				body.SetFunction(call, found[0].Key.Schema, name[0])
			}
		}
		if needsPath {
			r.Path = s.Settings.Get("search_path")
		}
		return nil
	})
	r.Body = strings.TrimPrefix(text, head)
	return err
}

// setRoutineOptions applies the options of CREATE or the actions of ALTER.
func (s *Scope) setRoutineOptions(r *catalog.Routine, list []*pg.Node) (err error) {
	seen := map[string]bool{}
	for i, o := range options(list) {
		if o.Name == "cost" && o.Value == "0" && s.Placed {
			continue
		} else if seen[o.Name] && o.Name != "set" {
			return sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options")
		} else if r.Procedure && !slices.Contains([]string{"as", "language", "security", "set"}, o.Name) {
			return invalidRoutine("invalid attribute in procedure definition")
		}
		number, _ := strconv.ParseFloat(o.Value, 64)
		switch seen[o.Name] = true; o.Name {
		case "as":
			r.Body = o.Columns[0]
		case "language":
			r.Language = o.Value
		case "volatility":
			r.Volatility = o.Value[0]
		case "strict":
			r.Strict = o.Value == "true"
		case "security":
			r.Definer = o.Value == "true"
		case "leakproof":
			if r.Leakproof = o.Value == "true"; r.Leakproof {
				err = s.mustBeSuperuser("define a leakproof function")
			}
		case "parallel":
			if r.Parallel = o.Value[0]; !slices.Contains([]string{"safe", "restricted", "unsafe"}, o.Value) {
				err = sqlerr.New(sqlerr.SyntaxError, "parameter \"parallel\" must be SAFE, RESTRICTED, or UNSAFE")
			}
		case "cost":
			if r.Cost = number; number <= 0 {
				err = sqlerr.New(sqlerr.InvalidParameterValue, "COST must be positive")
			}
		case "rows":
			if r.Rows = number; number <= 0 || !r.Set {
				err = sqlerr.New(sqlerr.InvalidParameterValue, "ROWS must be positive, and is only for a function that returns a set")
			}
		case "set":
			err = s.setClause(r, list[i].GetDefElem().Arg.GetVariableSetStmt())
		default:
			err = sqlerr.Unsupported("a routine with %s", strings.ToUpper(o.Name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Scope) setClause(r *catalog.Routine, stmt *pg.VariableSetStmt) (err error) {
	name := strings.ToLower(stmt.Name)
	r.Settings = slices.DeleteFunc(r.Settings, func(clause string) bool {
		return stmt.Kind == pg.VariableSetKind_VAR_RESET_ALL || strings.HasPrefix(clause, name+"=")
	})
	value := s.Settings.Get(name)
	if stmt.Kind == pg.VariableSetKind_VAR_SET_VALUE {
		value, err = givenValue(stmt)
	} else if stmt.Kind != pg.VariableSetKind_VAR_SET_CURRENT {
		return nil
	}
	r.Settings = append(r.Settings, name+"="+value)
	return firstError(err, new(*s.Settings).Set(name, value, true))
}

// routineType resolves the type of an argument or a result, which keeps no modifier.
func (s *Scope) routineType(ctx context.Context, name *pg.TypeName) (t types.Type, err error) {
	parts := bind.Strings(name.Names)
	if pseudo, is := function.PseudoType(parts[len(parts)-1]); is && len(name.ArrayBounds) == 0 {
		return pseudo, nil
	} else if last := parts[len(parts)-1]; slices.Contains([]string{"trigger", "event_trigger", "any", "anyrange", "internal", "cstring"}, last) {
		return t, sqlerr.Unsupported("a routine with the type %s", last)
	} else if name.PctType {
		t, err = plpgsql.ColumnType(s.binding(ctx), parts)
	} else {
		t, err = s.Type(ctx, &pg.TypeName{Names: name.Names, Typmods: name.Typmods, ArrayBounds: name.ArrayBounds, Location: name.Location})
	}
	if t.Domain() == 0 {
		t = t.Base()
	}
	return t, err
}

var argumentModes = map[pg.FunctionParameterMode]catalog.Mode{
	pg.FunctionParameterMode_FUNC_PARAM_OUT: catalog.Out, pg.FunctionParameterMode_FUNC_PARAM_INOUT: catalog.InOut,
	pg.FunctionParameterMode_FUNC_PARAM_VARIADIC: catalog.Variadic, pg.FunctionParameterMode_FUNC_PARAM_TABLE: catalog.TableColumn,
}

func (s *Scope) setArguments(ctx context.Context, r *catalog.Routine, stmt *pg.CreateFunctionStmt) (err error) {
	defaults := s.ArgumentDefaults()
	for i, node := range stmt.Parameters {
		given := node.GetFunctionParameter()
		a := catalog.Argument{Name: given.Name, Mode: cmp.Or(argumentModes[given.Mode], catalog.In)}
		if given.ArgType.Setof {
			return invalidRoutine("functions cannot accept set arguments")
		} else if a.Type, err = s.routineType(ctx, given.ArgType); err != nil {
			return err
		} else if given.Defexpr != nil {
			if a.Default, err = s.argumentDefault(ctx, a, given.Defexpr, defaults[i]); err != nil {
				return err
			}
		}
		if err := checkArgument(r, a); err != nil {
			return err
		}
		r.Arguments = append(r.Arguments, a)
	}
	if len(r.Inputs()) > maxArguments {
		return sqlerr.New(sqlerr.TooManyArguments, "functions cannot have more than %d arguments", maxArguments)
	}
	return nil
}

func (s *Scope) argumentDefault(ctx context.Context, a catalog.Argument, expr *pg.Node, text string) (string, error) {
	if function.IsPseudoType(a.Type) {
		return "", sqlerr.Unsupported("a default for a polymorphic parameter")
	} else if err := bind.CheckDefault(s.definitionBinding(ctx), expr, catalog.Column{Name: a.Name, Type: a.Type}); err != nil {
		return "", err
	}
	return parse.Edit(text, func(query *parse.Stored) error { return s.pin(ctx, expr, query) })
}

// checkArgument checks one against those before it.
func checkArgument(r *catalog.Routine, a catalog.Argument) error {
	if a.Default != "" && !a.IsInput() {
		return invalidRoutine("only input parameters can have default values")
	} else if a.Mode == catalog.Variadic && !a.Type.IsArray() && a.Type != function.AnyArray && a.Type != function.AnyCompatibleArray {
		return invalidRoutine("VARIADIC parameter must be an array")
	}
	for _, before := range r.Arguments {
		switch given := a.IsInput() || r.Procedure; {
		case given && before.Mode == catalog.Variadic:
			return invalidRoutine("VARIADIC parameter must be the last input parameter")
		case given && before.Default != "" && a.Default == "":
			return invalidRoutine("input parameters after one with a default value must also have defaults")
		case a.Name != "" && a.Name == before.Name && (a.IsInput() && before.IsInput() || a.IsOutput() && before.IsOutput()):
			return invalidRoutine("parameter name \"%s\" used more than once", a.Name)
		}
	}
	return nil
}

func (s *Scope) setResult(ctx context.Context, r *catalog.Routine, declared *pg.TypeName) error {
	outputs := r.Outputs()
	switch {
	case len(outputs) == 1 && !r.Procedure:
		r.Result = outputs[0].Type
	case len(outputs) > 0:
		r.Result = types.Record
	case r.Procedure:
		r.Result = types.Void
	case declared == nil:
		return invalidRoutine("function result type must be specified")
	}
	if declared != nil {
		t, err := s.routineType(ctx, declared)
		if err != nil {
			return err
		} else if len(outputs) > 0 && t != r.Result {
			return invalidRoutine("function result type must be %s because of OUT parameters", function.TypeNames([]types.Type{r.Result}, ""))
		}
		r.Result = t
	}
	polymorphic := func(a catalog.Argument) bool { return function.IsPseudoType(a.Type) }
	if (function.IsPseudoType(r.Result) || slices.ContainsFunc(outputs, polymorphic)) && !slices.ContainsFunc(r.Inputs(), polymorphic) {
		return invalidRoutine("cannot determine result data type").WithDetail("A polymorphic result requires at least one polymorphic input.")
	}
	return nil
}

// checkRoutineReplacement makes sure that the calls of a routine keep their meaning.
func checkRoutineReplacement(old, now *catalog.Routine) error {
	hint := "Use DROP " + routineKeyword(old.Procedure) + " " + old.Name + old.Signature() + " first."
	sameOutput := func(a, b catalog.Argument) bool { return a.Name == b.Name && a.Type == b.Type }
	if old.Procedure != now.Procedure {
		return sqlerr.New(sqlerr.WrongObjectType, "cannot change routine kind")
	} else if old.Result != now.Result || old.Set != now.Set || old.Result == types.Record && !slices.EqualFunc(old.Outputs(), now.Outputs(), sameOutput) {
		return invalidRoutine("cannot change return type of existing function").WithHint("%s", hint)
	}
	for i, was := range old.Inputs() {
		if a := now.Inputs()[i]; was.Name != "" && a.Name != was.Name {
			return invalidRoutine("cannot change name of input parameter \"%s\"", was.Name).WithHint("%s", hint)
		} else if was.Default != "" && a.Default == "" {
			return invalidRoutine("cannot remove parameter defaults from existing function").WithHint("%s", hint)
		}
	}
	return nil
}

func (s *Scope) alterRoutine(ctx context.Context, stmt *pg.AlterFunctionStmt) error {
	object, err := s.routineToChange(ctx, stmt.Func, stmt.Objtype)
	if err != nil {
		return err
	}
	object = object.Clone()
	if err := s.setRoutineOptions(object.Routine, stmt.Actions); err != nil {
		return err
	}
	s.put(object)
	return nil
}
