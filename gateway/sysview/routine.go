package sysview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/gateway/setting"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/types"
)

// This file describes functions and procedures.

var languageIDs = map[string]int{"internal": 12, "sql": 14, "plpgsql": 13500}

func init() {
	sources["pg_proc"] = source{
		rows: builtinsWhere(func(b builtin) bool { return !b.isOperator() }, func(r *Reader, b builtin) row {
			o := b.object()
			return lazy(func(column string) types.Value {
				if column == "prokind" && b.Aggregate != nil {
					return text("a")
				}
				return r.routineCell(o, column)
			})
		}),
		key: "oid",
		each: func(r *Reader, o *catalog.Object) []row {
			if o.Routine == nil {
				return nil
			}
			return []row{lazy(func(column string) types.Value { return r.routineCell(o, column) })}
		},
	}
	sources["pg_language"] = listed(each([]string{"internal", "sql", "plpgsql"}, func(name string) row {
		return fields{"oid": number(languageIDs[name]), "lanname": text(name), "lanispl": flag(name == "plpgsql"), "lanpltrusted": flag(name != "internal")}
	})...)
	for name, describe := range map[string]func(*Reader, *catalog.Object) types.Value{
		"pg_get_functiondef":                 func(r *Reader, o *catalog.Object) types.Value { return text(r.routineDefinition(o)) },
		"pg_get_function_arguments":          func(r *Reader, o *catalog.Object) types.Value { return text(r.argumentList(o, true)) },
		"pg_get_function_identity_arguments": func(r *Reader, o *catalog.Object) types.Value { return text(r.argumentList(o, false)) },
		"pg_get_function_result":             func(r *Reader, o *catalog.Object) types.Value { return textOrNull(r.routineResult(o.Routine)) },
		"pg_get_function_sqlbody": func(_ *Reader, o *catalog.Object) types.Value {
			return either(o.Routine.Standard, text(o.Routine.Body), types.Null)
		},
	} {
		declare(name+"(oid) text", func(r *Reader, args values) (types.Value, error) {
			if o := r.routine(args[0].Word); o != nil {
				return describe(r, o), nil
			}
			return types.Null, nil
		})
	}
	declare("pg_get_function_arg_default(oid, int4) text", func(r *Reader, args values) (types.Value, error) {
		if o, n := r.routine(args[0].Word), int(args[1].Word); o != nil && n > 0 && n <= len(o.Routine.Arguments) {
			return textOrNull(r.argumentDefault(o, n-1)), nil
		}
		return types.Null, nil
	})
}

// routine returns the function or procedure that has an oid, which may be built in, or nil.
func (r *Reader) routine(id int64) *catalog.Object {
	if b, ok := builtinByID(id); ok && !b.isOperator() {
		return b.object()
	} else if o := r.object(id); o != nil && o.Routine != nil {
		return o
	}
	return nil
}

func argumentType(a catalog.Argument) types.Value { return number(a.Type.OwnOID()) }

func (r *Reader) routineCell(o *catalog.Object, column string) types.Value {
	switch f := o.Routine; column {
	case "oid":
		return number(o.ID)
	case "proname":
		return text(f.Name)
	case "pronamespace":
		return number(r.schemaOf(o).ID)
	case "proowner":
		return number(o.Owner())
	case "prolang":
		return number(languageIDs[f.Language])
	case "procost":
		return real4(f.Cost)
	case "prorows":
		return real4(f.Rows)
	case "prokind":
		return text(either(f.Procedure, "p", "f"))
	case "prosecdef":
		return flag(f.Definer)
	case "proleakproof":
		return flag(f.Leakproof)
	case "proisstrict":
		return flag(f.Strict)
	case "proretset":
		return flag(f.Set)
	case "provolatile":
		return types.LetterValue(f.Volatility)
	case "proparallel":
		return types.LetterValue(f.Parallel)
	case "prorettype":
		return number(f.Result.OwnOID())
	case "prosrc":
		return text(either(f.Standard, "", f.Body))
	case "prosqlbody":
		return either(f.Standard, text(f.Body), types.Null)
	case "proconfig":
		return textArray(r.settingsOf(f))
	case "proacl":
		return r.aclOf(o)
	}
	return r.argumentsCell(o, column)
}

func (r *Reader) argumentsCell(o *catalog.Object, column string) types.Value {
	all := o.Routine.Arguments
	hasModes := slices.ContainsFunc(all, func(a catalog.Argument) bool { return a.Mode != catalog.In })
	switch column {
	case "provariadic":
		if at := slices.IndexFunc(all, func(a catalog.Argument) bool { return a.Mode == catalog.Variadic }); at >= 0 {
			return number(either(all[at].Type.IsArray(), all[at].Type.Element(), all[at].Type).OID)
		}
	case "pronargs":
		return number(len(o.Routine.Inputs()))
	case "pronargdefaults":
		return number(len(slices.DeleteFunc(slices.Clone(all), func(a catalog.Argument) bool { return a.Default == "" })))
	case "proargtypes":
		return types.VectorValue(each(o.Routine.Inputs(), argumentType)...)
	case "proallargtypes":
		return either(hasModes, arrayOrNull(types.ClassInt, each(all, argumentType)), types.Null)
	case "proargmodes":
		return either(hasModes, arrayOrNull(types.ClassBytes, each(all, func(a catalog.Argument) types.Value { return types.LetterValue(byte(a.Mode)) })), types.Null)
	case "proargnames":
		if names := each(all, func(a catalog.Argument) string { return a.Name }); strings.Join(names, "") != "" {
			return textArray(names)
		}
	case "proargdefaults":
		var defaults []string
		for i, a := range all {
			if a.Default != "" {
				defaults = append(defaults, r.argumentDefault(o, i))
			}
		}
		return textOrNull(strings.Join(defaults, ", "))
	}
	return unset
}

func (r *Reader) argumentDefault(o *catalog.Object, i int) string {
	if stored := &o.Routine.Arguments[i].Default; *stored != "" {
		return r.expression(o, stored, false)
	}
	return ""
}

// settingsOf returns a routine's SET clauses. A standard body's names mean what they did under
// the search path with which it was written, so it shows that path too if it has any that need one.
func (r *Reader) settingsOf(f *catalog.Routine) []string {
	const prefix = "search_path="
	if !f.Standard || slices.ContainsFunc(f.Settings, func(clause string) bool { return strings.HasPrefix(clause, prefix) }) {
		return f.Settings
	}
	body, err := parse.Open("CREATE FUNCTION f() " + f.Body)
	if err == nil && len(parse.SequenceNames(body.Tree)) == 0 &&
		!slices.ContainsFunc(parse.Relations(body.Tree), func(v *pg.RangeVar) bool { return v.Schemaname == "" }) &&
		!slices.ContainsFunc(parse.All[*pg.TypeName](body.Tree), func(t *pg.TypeName) bool { return len(t.Names) == 1 && !bind.IsBuiltinType(t) }) &&
		!slices.ContainsFunc(parse.All[*pg.FuncCall](body.Tree), func(call *pg.FuncCall) bool {
			return len(call.Funcname) == 1 && slices.ContainsFunc(setting.Items("search_path", f.Path), func(schema string) bool {
				return schema == "$user" && builtins().byName[bind.Strings(call.Funcname)[0]] == nil ||
					len(r.Catalog.Overloads(catalog.Key{Database: r.Database, Schema: schema}, bind.Strings(call.Funcname)[0])) > 0
			})
		}) {
		return f.Settings
	}
	return append(slices.Clone(f.Settings), prefix+f.Path)
}

func (r *Reader) declared(a catalog.Argument) string {
	return either(a.Name != "", parse.QuoteIdentifier(a.Name)+" ", "") + r.typeName(a.Type.Base(), false)
}

func (r *Reader) argumentList(o *catalog.Object, withDefaults bool) string {
	modes := map[catalog.Mode]string{catalog.In: either(o.Routine.Procedure, "IN ", ""), catalog.Out: "OUT ", catalog.InOut: "INOUT ", catalog.Variadic: "VARIADIC "}
	var list []string
	for i, a := range o.Routine.Arguments {
		if a.Mode != catalog.TableColumn {
			list = append(list, modes[a.Mode]+r.declared(a)+clause(withDefaults && a.Default != "", "DEFAULT "+r.argumentDefault(o, i)))
		}
	}
	return strings.Join(list, ", ")
}

func (r *Reader) routineResult(f *catalog.Routine) string {
	switch outputs := f.Outputs(); {
	case f.Procedure:
		return ""
	case len(outputs) > 0 && outputs[0].Mode == catalog.TableColumn:
		return "TABLE(" + strings.Join(each(outputs, r.declared), ", ") + ")"
	}
	return either(f.Set, "SETOF ", "") + r.typeName(f.Result.Base(), false)
}

func (r *Reader) routineDefinition(o *catalog.Object) string {
	f := o.Routine
	var out strings.Builder
	fmt.Fprintf(&out, "CREATE OR REPLACE %s %s(%s)\n", strings.ToUpper(o.Kind()), r.fullName(o), r.argumentList(o, true))
	if !f.Procedure {
		fmt.Fprintf(&out, " RETURNS %s\n", r.routineResult(f))
	}
	fmt.Fprintf(&out, " LANGUAGE %s\n", f.Language)
	figure := func(n float64) string { return strconv.FormatFloat(n, 'g', 6, 64) }
	if traits := clause(f.Volatility == 'i', "IMMUTABLE") + clause(f.Volatility == 's', "STABLE") + clause(f.Parallel == 's', "PARALLEL SAFE") +
		clause(f.Parallel == 'r', "PARALLEL RESTRICTED") + clause(f.Strict, "STRICT") + clause(f.Definer, "SECURITY DEFINER") + clause(f.Leakproof, "LEAKPROOF") +
		clause(f.Cost != either(isSystem(o), 1.0, 100), "COST "+figure(f.Cost)) + clause(f.Rows > 0 && f.Rows != 1000, "ROWS "+figure(f.Rows)); traits != "" {
		out.WriteString(traits + "\n")
	}
	for _, given := range r.settingsOf(f) {
		name, value, _ := strings.Cut(given, "=")
		fmt.Fprintf(&out, " SET %s TO %s\n", parse.QuoteIdentifier(name), strings.Join(each(setting.Items(name, value), parse.QuoteLiteral), ", "))
	}
	if f.Standard {
		return out.String() + f.Body + "\n"
	}
	quote := "$" + o.Kind()
	for strings.Contains(f.Body, quote) {
		quote += "x"
	}
	return out.String() + "AS " + quote + "$" + f.Body + quote + "$\n"
}
