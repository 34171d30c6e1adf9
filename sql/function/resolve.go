package function

import (
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file follows the chapter "Type Conversion" of PostgreSQL's manual.

func categoryOf(oid types.OID) types.Category { return types.Of(oid).Category() }

func isPreferred(oid types.OID) bool { return types.Of(oid).IsPreferred() }

// convertsImplicitly reports whether an argument of one type may be passed to a parameter of another.
func convertsImplicitly(from, to types.OID) bool {
	return from == to || from == types.UnknownOID || to == Any.OID || FindCast(from, to, Implicit) != nil
}

const addCastsHint = "You might need to add explicit type casts."

// ResolveOperator chooses the overload of a prefix or infix operator.
func ResolveOperator(name string, args []types.Type) (*Func, error) {
	candidates := overloads[spelling{Operator, name}]
	if known, ok := onlyKnownType(args); ok {
		// A literal is first taken to be of the other operand's type.
		if f := exactMatch(candidates, slices.Repeat([]types.Type{known}, len(args))); f != nil {
			return f, nil
		}
	}
	best := bestMatches(candidates, args)
	if len(best) == 1 {
		return best[0], nil
	}
	written := name + " " + args[len(args)-1].Base().String()
	hint := "No operator matches the given name and argument type. You might need to add an explicit type cast."
	if len(args) == 2 {
		written = args[0].Base().String() + " " + written
		hint = "No operator matches the given name and argument types. " + addCastsHint
	}
	if len(best) == 0 {
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "operator does not exist: %s", written).WithHint("%s", hint)
	}
	return nil, sqlerr.New(sqlerr.AmbiguousFunction, "operator is not unique: %s", written).
		WithHint("Could not choose a best candidate operator. " + addCastsHint)
}

// ResolveFunction chooses the overload of a function, an aggregate or a set-returning function.
// count(*) is count with no arguments.
func ResolveFunction(name string, args []types.Type) (*Func, error) {
	switch best := bestMatches(overloads[spelling{Named, name}], args); len(best) {
	case 1:
		return best[0], nil
	case 0:
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "function %s(%s) does not exist", name, typeList(args, ", ")).
			WithHint("No function matches the given name and argument types. " + addCastsHint)
	}
	return nil, sqlerr.New(sqlerr.AmbiguousFunction, "function %s(%s) is not unique", name, typeList(args, ", ")).
		WithHint("Could not choose a best candidate function. " + addCastsHint)
}

func (f *Func) parameter(i int) types.OID { return f.Args[min(i, len(f.Args)-1)].OID }

// countMatches returns the number of arguments that pass a test against their parameters.
func (f *Func) countMatches(args []types.Type, test func(arg, parameter types.OID) bool) int {
	count := 0
	for i, arg := range args {
		if test(arg.OID, f.parameter(i)) {
			count++
		}
	}
	return count
}

func (f *Func) takes(args []types.Type, test func(arg, parameter types.OID) bool) bool {
	return (len(args) == len(f.Args) || f.Variadic && len(args) > len(f.Args)) && f.countMatches(args, test) == len(args)
}

func isExact(arg, parameter types.OID) bool { return arg == parameter }

func isExactOrPreferred(arg, parameter types.OID) bool {
	return arg == parameter || isPreferred(parameter) && categoryOf(arg) == categoryOf(parameter)
}

func exactMatch(candidates []*Func, args []types.Type) *Func {
	for _, f := range candidates {
		if f.takes(args, isExact) {
			return f
		}
	}
	return nil
}

// bestMatches returns no overload if none fits, and several if the call is ambiguous.
func bestMatches(candidates []*Func, args []types.Type) []*Func {
	candidates = keep(candidates, func(f *Func) bool { return f.takes(args, convertsImplicitly) })
	for _, test := range []func(arg, parameter types.OID) bool{isExact, isExactOrPreferred} {
		most := 0
		for _, f := range candidates {
			most = max(most, f.countMatches(args, test))
		}
		candidates = keep(candidates, func(f *Func) bool { return f.countMatches(args, test) == most })
	}
	if len(candidates) > 1 {
		candidates = narrowByLiterals(candidates, args)
	}
	if known, ok := onlyKnownType(args); ok && len(candidates) > 1 {
		assumed := slices.Repeat([]types.Type{known}, len(args))
		if fitting := keep(candidates, func(f *Func) bool { return f.takes(assumed, convertsImplicitly) }); len(fitting) == 1 {
			return fitting
		}
	}
	return candidates
}

// narrowByLiterals gives each unknown argument a category, string if it can, and keeps the overloads
// that take that category's preferred type there. It keeps them all if that decides nothing.
func narrowByLiterals(candidates []*Func, args []types.Type) []*Func {
	narrowed := candidates
	for i, arg := range args {
		if arg.OID != types.UnknownOID {
			continue
		}
		inCategory := func(c types.Category) []*Func {
			return keep(candidates, func(f *Func) bool { return categoryOf(f.parameter(i)) == c })
		}
		fitting := inCategory(types.StringCategory)
		if len(fitting) == 0 {
			if fitting = inCategory(categoryOf(candidates[0].parameter(i))); len(fitting) < len(candidates) {
				return candidates
			}
		}
		if preferred := keep(fitting, func(f *Func) bool { return isPreferred(f.parameter(i)) }); len(preferred) > 0 {
			fitting = preferred
		}
		narrowed = keep(narrowed, func(f *Func) bool { return slices.Contains(fitting, f) })
	}
	if len(narrowed) == 0 {
		return candidates
	}
	return narrowed
}

func keep(candidates []*Func, test func(*Func) bool) (kept []*Func) {
	for _, f := range candidates {
		if test(f) {
			kept = append(kept, f)
		}
	}
	return kept
}

// onlyKnownType returns the type of the arguments that are not unknown, if they have just one.
func onlyKnownType(args []types.Type) (known types.Type, ok bool) {
	for _, arg := range args {
		switch {
		case arg.OID == types.UnknownOID:
		case ok && arg.OID != known.OID:
			return known, false
		default:
			known, ok = arg, true
		}
	}
	return known, ok
}

// CommonType chooses the type to which a construct, such as UNION or CASE, converts its inputs.
// It has a modifier only if they all have the same one.
func CommonType(construct string, inputs []types.Type) (types.Type, error) {
	common := types.Unknown
	for _, t := range inputs {
		switch {
		case t.OID == types.UnknownOID || t.OID == common.OID:
		case common == types.Unknown:
			common = t
		case categoryOf(t.OID) != categoryOf(common.OID):
			return types.Unknown, sqlerr.New(sqlerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, common.Base(), t.Base())
		case !isPreferred(common.OID) && convertsImplicitly(common.OID, t.OID) && !convertsImplicitly(t.OID, common.OID):
			common = t
		}
	}
	if common == types.Unknown {
		return types.Text, nil
	}
	if slices.ContainsFunc(inputs, func(t types.Type) bool { return t != common }) {
		return common.Base(), nil
	}
	return common, nil
}
