package sysview

import (
	"context"
	"slices"
	"strings"
	"sync"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/types"
)

// This file describes the built-in functions and operators. Their oids last as long as the release.

const firstBuiltinID = 6400

// builtin is a function or operator of the system.
type builtin struct {
	*function.Func
	id           uint32
	schema, name string
}

type builtinIndex struct {
	all    []builtin
	byName map[string][]builtin
}

var builtins = sync.OnceValue(func() builtinIndex {
	index := builtinIndex{byName: map[string][]builtin{}}
	for _, f := range append(function.All(), supportFunctions()...) {
		if schema, _, _ := strings.Cut(f.Name, "."); IsUnlisted(schema) {
			continue
		}
		name, informational := strings.CutPrefix(f.Name, InformationSchema+".")
		b := builtin{f, uint32(firstBuiltinID + len(index.all)), either(informational, InformationSchema, Schema), name}
		index.all, index.byName[name] = append(index.all, b), append(index.byName[name], b)
	}
	return index
})

// supportFunctions are those that pg_type names, by which drivers tell kinds of types apart. SQL cannot call them.
func supportFunctions() (all []*function.Func) {
	names := []string{"array_subscript_handler"}
	for _, t := range append(types.Declared(), types.EnumOf(1, "", nil), types.DomainOf(1, "", types.Int4)) {
		for _, column := range []string{"typinput", "typoutput", "typreceive", "typsend"} {
			names = append(names, formFunction(t, column))
		}
	}
	const internalOID = 2281
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		all = append(all, &function.Func{Name: name, Args: []types.Type{types.Of(internalOID)}, Result: types.Of(internalOID), Strict: true})
	}
	return all
}

func supportReference(name string) types.Value {
	found := builtins().byName[name]
	return types.ReferenceValue(found[len(found)-1].id, name)
}

func builtinByID(id int64) (builtin, bool) {
	if all := builtins().all; id >= firstBuiltinID && id < int64(firstBuiltinID+len(all)) {
		return all[id-firstBuiltinID], true
	}
	return builtin{}, false
}

func builtinsWhere(wanted func(builtin) bool, describe func(*Reader, builtin) row) func(*Reader, context.Context) []row {
	return func(r *Reader, _ context.Context) (rows []row) {
		for _, b := range builtins().all {
			if wanted(b) {
				rows = append(rows, describe(r, b))
			}
		}
		return rows
	}
}

func (b builtin) isOperator() bool { return b.Syntax == function.Operator }

func init() {
	sources["pg_operator"] = source{rows: builtinsWhere(builtin.isOperator, func(_ *Reader, b builtin) row {
		isInfix, isEquality := len(b.Args) == 2, flag(b.Comparison == function.Equal)
		return fields{
			"oid": number(b.id), "oprname": text(b.name), "oprkind": text(either(isInfix, "b", "l")), "oprcanmerge": isEquality, "oprcanhash": isEquality,
			"oprleft": number(either(isInfix, b.Args[0].OID, 0)), "oprright": number(b.Args[len(b.Args)-1].OID), "oprresult": number(b.Result.OID),
		}
	})}
	sources["pg_aggregate"] = source{rows: builtinsWhere(func(b builtin) bool { return b.Aggregate != nil }, func(_ *Reader, b builtin) row {
		return fields{"aggfnoid": types.ReferenceValue(b.id, b.name)}
	})}
}

// object describes a builtin as a routine of the catalog is.
func (b builtin) object() *catalog.Object {
	routine := &catalog.Routine{
		Name: b.name, Result: b.Result, Set: b.Rows != nil, Language: "internal", Body: b.name, Strict: b.Strict, Cost: 1,
		Volatility: "isv"[b.Volatility], Parallel: either[byte](b.OnCoordinator, 'r', 's'), Rows: either(b.Rows != nil, 1000.0, 0),
	}
	for i, t := range b.Args {
		arg := catalog.Argument{Mode: catalog.In, Type: t}
		if i < len(b.Names) {
			arg.Name = b.Names[i]
		}
		if b.Variadic && i == len(b.Args)-1 {
			arg.Mode = catalog.Variadic
		}
		routine.Arguments = append(routine.Arguments, arg)
	}
	return &catalog.Object{Key: catalog.Key{Schema: b.schema, Name: b.name}, ID: uint64(b.id), Routine: routine}
}
