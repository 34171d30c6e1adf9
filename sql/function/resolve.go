package function

import (
	"slices"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file follows the chapter "Type Conversion" of PostgreSQL's manual.

// convertsImplicitly reports whether an argument of one type may be passed to a parameter of another.
func convertsImplicitly(from, to types.Type) bool {
	return from.OID == to.OID || from.OID == types.UnknownOID || admits(to, from) || FindConversion(from, to, Implicit) != nil
}

const addCastsHint = "You might need to add explicit type casts."

// ResolveOperator chooses the overload of a prefix or infix operator.
func ResolveOperator(name string, args []types.Type) (*Func, error) {
	candidates := overloads[spelling{Operator, name}]
	if known, ok := onlyKnownType(args); ok {
		// A literal is first taken to be of the other operand's type.
		if f := exactMatch(candidates, slices.Repeat([]types.Type{known}, len(args))); f != nil {
			return f.instance(args)
		}
	}
	best := bestMatches(candidates, args)
	if len(best) == 1 {
		return best[0].instance(args)
	}
	written := name + " " + args[len(args)-1].Base().String()
	hint := "No operator matches the given name and argument type. You might need to add an explicit type cast."
	if len(args) == 2 {
		written = args[0].Base().String() + " " + written
		hint = "No operator matches the given name and argument types. " + addCastsHint
	}
	if len(best) == 0 && written == "text @@ text" {
		return nil, sqlerr.Unsupported("text search")
	} else if len(best) == 0 {
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "operator does not exist: %s", written).WithHint("%s", hint)
	}
	return nil, sqlerr.New(sqlerr.AmbiguousFunction, "operator is not unique: %s", written).
		WithHint("Could not choose a best candidate operator. " + addCastsHint)
}

// ResolveFunction chooses the overload of a function, an aggregate or a set-returning function.
// count(*) is count with no arguments. Arguments that have Defaults may be missing from the end.
func ResolveFunction(name string, args []types.Type) (*Func, error) {
	f, err := chooseFunction(name, overloads[spelling{Named, name}], args)
	if err != nil {
		return nil, err
	}
	return f.instance(args)
}

// textSearchFunctions are those of PostgreSQL that can be called with no value of a text search type.
var textSearchFunctions = strings.Fields(`to_tsvector to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery array_to_tsvector
	json_to_tsvector jsonb_to_tsvector ts_headline ts_rank ts_rank_cd ts_debug ts_lexize ts_parse ts_stat ts_token_type get_current_ts_config`)

func chooseFunction(name string, candidates []*Func, args []types.Type) (*Func, error) {
	switch best := bestMatches(candidates, args); len(best) {
	case 1:
		return best[0], nil
	case 0:
		if len(candidates) == 0 && slices.Contains(textSearchFunctions, name) {
			return nil, sqlerr.Unsupported("text search")
		}
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "function %s(%s) does not exist", name, typeList(args, ", ")).
			WithHint("No function matches the given name and argument types. " + addCastsHint)
	}
	return nil, sqlerr.New(sqlerr.AmbiguousFunction, "function %s(%s) is not unique", name, typeList(args, ", ")).
		WithHint("Could not choose a best candidate function. " + addCastsHint)
}

func (f *Func) parameter(i int) types.Type { return f.Args[min(i, len(f.Args)-1)] }

// countMatches returns the number of arguments that pass a test against their parameters.
func (f *Func) countMatches(args []types.Type, test func(arg, parameter types.Type) bool) int {
	count := 0
	for i, arg := range args {
		if test(arg, f.parameter(i)) {
			count++
		}
	}
	return count
}

func (f *Func) takes(args []types.Type, test func(arg, parameter types.Type) bool) bool {
	return len(args) >= len(f.Args)-len(f.Defaults) && (f.Variadic || len(args) <= len(f.Args)) && f.countMatches(args, test) == len(args)
}

// accepts reports whether f can be called with some arguments.
func (f *Func) accepts(args []types.Type) bool {
	if !f.takes(args, convertsImplicitly) {
		return false
	}
	_, agree := f.deduce(args)
	return agree
}

func isExact(arg, parameter types.Type) bool { return arg.OID == parameter.OID }

func isExactOrPreferred(arg, parameter types.Type) bool {
	return arg.OID == parameter.OID || parameter.IsPreferred() && arg.Category() == parameter.Category()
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
	candidates = keep(candidates, func(f *Func) bool { return f.accepts(args) })
	for _, test := range []func(arg, parameter types.Type) bool{isExact, isExactOrPreferred} {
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
		if fitting := keep(candidates, func(f *Func) bool { return f.accepts(assumed) }); len(fitting) == 1 {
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
			return keep(candidates, func(f *Func) bool { return f.parameter(i).Category() == c })
		}
		fitting := inCategory(types.StringCategory)
		if len(fitting) == 0 {
			if fitting = inCategory(candidates[0].parameter(i).Category()); len(fitting) < len(candidates) {
				return candidates
			}
		}
		if preferred := keep(fitting, func(f *Func) bool { return f.parameter(i).IsPreferred() }); len(preferred) > 0 {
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
// It has a modifier, or is a domain, only if they all have the same one.
func CommonType(construct string, inputs []types.Type) (types.Type, error) {
	common, err := commonOrUnknown(construct, inputs)
	if err == nil && common == types.Unknown {
		return types.Text, nil
	}
	return common, err
}

func commonOrUnknown(construct string, inputs []types.Type) (common types.Type, err error) {
	common = types.Unknown
	for _, t := range inputs {
		switch {
		case t.OID == types.UnknownOID || t == common:
		case common == types.Unknown:
			common = t
		case t.Category() != common.Category():
			return types.Unknown, sqlerr.New(sqlerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, common.Base(), t.Base())
		case t.OID == types.RecordOID || common.OID == types.RecordOID:
			if common, err = commonRecord(construct, common.Underlying(), t.Underlying()); err != nil {
				return types.Unknown, err
			}
		case t.OID != common.OID && !common.IsPreferred() && convertsImplicitly(common, t) && !convertsImplicitly(t, common):
			common = t
		}
	}
	if slices.ContainsFunc(inputs, func(t types.Type) bool { return t != common }) {
		return common.Underlying().Base(), nil
	}
	return common, nil
}

// commonRecord matches two records field by field. Unlike in PostgreSQL, all of a column's records have the same fields,
// so a field that they name differently has no name.
func commonRecord(construct string, a, b types.Type) (types.Type, error) {
	switch {
	case a == types.Record:
		return b, nil
	case b == types.Record:
		return a, nil
	case len(a.Fields()) != len(b.Fields()):
		return a, sqlerr.Unsupported("%s of records with different numbers of fields", construct)
	}
	fields := slices.Clone(a.Fields())
	for i, f := range b.Fields() {
		var err error
		if fields[i].Type, err = commonOrUnknown(construct, []types.Type{fields[i].Type, f.Type}); err != nil {
			return a, err
		}
		if f.Name != fields[i].Name {
			fields[i].Name = ""
		}
	}
	return types.RecordOf(fields...), nil
}
