package function

import (
	"slices"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has what the functions that users define need of the builtins' machinery.

// RoutinePrefix starts the ID of a user's function. The rest is its definition, so a plan carries all that it needs.
const RoutinePrefix = "ROUTINE "

// IsRoutine reports whether a user has written the function.
func (f *Func) IsRoutine() bool { return strings.HasPrefix(string(f.ID), RoutinePrefix) }

// DecodeRoutine returns the function of such an ID. Package plpgsql sets it as it initializes.
var DecodeRoutine func(ID) *Func

// Routines runs users' functions.
type Routines interface {
	// Call passes emit the result, or each value of a set.
	Call(env *Env, id ID, args []types.Value, result types.Type, emit func(types.Value) error) error
}

// PseudoType returns the polymorphic type that has a name.
func PseudoType(name string) (types.Type, bool) {
	for oid, known := range pseudoTypeNames {
		if known == name && oid != Any.OID {
			return types.Of(oid), true
		}
	}
	return types.Unknown, false
}

// IsPseudoType reports whether a type stands for that of a call's arguments.
func IsPseudoType(t types.Type) bool { return isPolymorphic(t) && t != types.Record }

// TypeNames lists types, which may be pseudo-types, without their modifiers.
func TypeNames(list []types.Type, separator string) string { return typeList(list, separator) }

// AnyOverload reports whether some builtin of a name passes a test.
func AnyOverload(name string, test func(*Func) bool) bool {
	return slices.ContainsFunc(overloads[spelling{Named, name}], test)
}

// Notation is how a call gives its arguments.
type Notation struct {
	Args []types.Type
	// Names are those of the last arguments, and Spread says that the very last is marked VARIADIC.
	Names  []string
	Spread bool
}

// Signature is what resolution needs to know of a routine.
type Signature struct {
	Schema string
	Args   []types.Type
	Names  []string
	// Defaults counts the last parameters that have one. A variadic routine's last parameter is an array.
	Defaults int
	Variadic bool
}

// Choice is the routine that a call means.
type Choice struct {
	// Index is its place among the signatures, and Places has the parameter that each argument goes to.
	Index  int
	Places []int
	// Packs says that the arguments of the last parameter are the elements of its array.
	Packs bool

	standIn *Func
	deduced deduction
}

// Actual returns what a type of the routine's definition is in this call.
func (c *Choice) Actual(t types.Type) (types.Type, error) { return c.deduced.actual(t) }

// fit returns nil unless the routine takes as many arguments as a call has, and with its names.
func (s Signature) fit(call Notation) *Choice {
	c, last := &Choice{standIn: &Func{}}, len(s.Args)-1
	if c.Packs = s.Variadic && !call.Spread && len(call.Args) > last; c.Packs && len(call.Names) > 0 {
		return nil
	} else if c.Packs {
		for i := range call.Args {
			c.Places = append(c.Places, min(i, last))
		}
	} else {
		plain := Func{Args: s.Args, Names: s.Names, Defaults: make([]types.Value, s.Defaults)}
		if c.Places = plain.places(len(call.Args), call.Names); len(c.Places) < max(len(call.Args), len(s.Args)-s.Defaults) {
			return nil
		}
	}
	for _, at := range c.Places {
		t := s.Args[at]
		switch {
		case !c.Packs || at < last:
		case t == AnyArray:
			t = AnyElement
		case t == AnyCompatibleArray:
			t = AnyCompatible
		default:
			t = t.Element()
		}
		c.standIn.Args = append(c.standIn.Args, t)
	}
	return c
}

// ResolveRoutine chooses among routines, in the order of the search path, and the builtins of their name, which come first.
// It returns nil if the call means a builtin.
func ResolveRoutine(name string, routines []Signature, call Notation) (*Choice, error) {
	var candidates []*Func
	if len(call.Names) == 0 && !call.Spread {
		candidates = slices.Clone(overloads[spelling{Named, name}])
	}
	builtins := candidates
	var choices []*Choice
	for i, routine := range routines {
		c := routine.fit(call)
		if c == nil || exactMatch(builtins, c.standIn.Args) != nil {
			continue
		}
		c.Index = i
		twin := slices.IndexFunc(choices, func(other *Choice) bool { return slices.Equal(other.standIn.Args, c.standIn.Args) })
		switch {
		case twin < 0 || routines[choices[twin].Index].Schema == routine.Schema && choices[twin].Packs == c.Packs:
			choices = append(choices, c)
		case routines[choices[twin].Index].Schema == routine.Schema && !c.Packs:
			choices[twin] = c
		}
	}
	for _, c := range choices {
		candidates = append(candidates, c.standIn)
	}
	// A domain has the OID of the type that it is over, so only this tells their overloads apart.
	for _, same := range []func(arg, parameter types.Type) bool{
		func(arg, parameter types.Type) bool {
			return arg.OID == parameter.OID && arg.Domain() == parameter.Domain()
		},
		func(arg, parameter types.Type) bool { return arg.OID == parameter.OID && parameter.Domain() == 0 },
	} {
		if exact := keep(candidates, func(f *Func) bool { return f.takes(call.Args, same) }); len(exact) > 0 {
			candidates = exact
			break
		}
	}
	chosen, err := chooseFunction(name, candidates, call.Args)
	at := slices.IndexFunc(choices, func(c *Choice) bool { return c.standIn == chosen })
	if at >= 0 {
		choices[at].deduced, _ = chosen.deduce(call.Args)
		return choices[at], nil
	} else if sqlerr.Is(err, sqlerr.AmbiguousFunction) {
		return nil, err
	}
	return nil, nil
}
