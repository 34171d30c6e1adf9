package function

import (
	"maps"
	"slices"
	"strings"

	"troupe/sql/types"
)

// spelling is what the overloads of a builtin share.
type spelling struct {
	syntax Syntax
	name   string
}

// The registry is filled while the package initializes, and only read afterwards.
var (
	byID      = map[ID]*Func{}
	overloads = map[spelling][]*Func{}
)

// register declares an overload and gives it its ID.
func register(f Func) *Func {
	f.ID = ID(f.Name + "(" + typeList(f.Args, ",") + ")")
	if byID[f.ID] != nil {
		panic("builtin " + f.ID + " is declared twice")
	}
	byID[f.ID] = &f
	key := spelling{f.Syntax, f.Name}
	overloads[key] = append(overloads[key], &f)
	return &f
}

// Declare adds a builtin that needs more than this package knows. It may only be called while the program initializes.
func Declare(f Func) { register(f) }

// All returns the builtins that a name or an operator calls, in the order of their IDs.
func All() (all []*Func) {
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		if f := byID[id]; f.Syntax == Named || f.Syntax == Operator {
			all = append(all, f)
		}
	}
	return all
}

func typeList(list []types.Type, separator string) string {
	names := make([]string, len(list))
	for i, t := range list {
		if names[i] = pseudoTypeNames[t.OID]; names[i] == "" {
			names[i] = t.Base().String()
		}
	}
	return strings.Join(names, separator)
}

// ByID returns an overload, or nil if there is none.
func ByID(id ID) *Func {
	if plain, ok := strings.CutPrefix(string(id), spreadPrefix); ok {
		return spreading(byID[ID(plain)])
	}
	if strings.HasPrefix(string(id), RoutinePrefix) {
		return DecodeRoutine(id)
	}
	return byID[id]
}

// IsAggregate reports whether a function of this name is an aggregate.
func IsAggregate(name string) bool {
	return slices.ContainsFunc(overloads[spelling{Named, name}], func(f *Func) bool { return f.Aggregate != nil })
}
