package function

import "troupe/sql/types"

// Coercion is the context in which a cast is wanted. Each allows the casts of those before it.
type Coercion uint8

// The contexts: an argument of a call, a value stored in a column, and a CAST.
const (
	Implicit Coercion = iota
	Assignment
	Explicit
)

type conversion struct{ from, to types.OID }

type allowedCast struct {
	cast    *Func
	context Coercion
}

type modifierUse struct {
	oid      types.OID
	explicit bool
}

var (
	casts           = map[conversion]allowedCast{}
	comparisonCasts = map[conversion]*Func{}
	modifierCasts   = map[modifierUse]*Func{}
)

// FindConversion is FindCast for any two types. The cast takes its result from Call.Result.
func FindConversion(from, to types.Type, context Coercion) *Func {
	if cast := FindCast(from.OID, to.OID, context); cast != nil {
		return cast
	}
	if from.Class() != types.ClassNested && to.Class() != types.ClassNested && from.Shape == "" && to.Shape == "" {
		return nil
	}
	return findGenericCast(from.Underlying(), to.Underlying(), context)
}

// FindCast returns the cast between two different scalar built-in types, or nil if the context allows none.
func FindCast(from, to types.OID, context Coercion) *Func {
	if found := casts[conversion{from, to}]; found.context <= context {
		return found.cast
	}
	return nil
}

// ComparisonCast returns the cast that a comparison uses in place of the implicit one, or nil.
// It puts a moment that is out of range between the finite ones and infinity, rather than fail.
func ComparisonCast(from, to types.OID) *Func { return comparisonCasts[conversion{from, to}] }

// ModifierCast returns the cast that fits a value to the modifier of Call.Result, or nil for a type
// that has no modifiers. An explicit one cuts a string that is too long, where the other refuses it.
func ModifierCast(oid types.OID, explicit bool) *Func {
	if types.Of(oid).IsArray() {
		return genericCasts[genericCast{byElement, explicit, false}]
	}
	return modifierCasts[modifierUse{oid, explicit}]
}

// EachCast visits the casts between built-in types, in no order.
func EachCast(visit func(from, to types.OID, cast *Func, context Coercion)) {
	for pair, allowed := range casts {
		visit(pair.from, pair.to, allowed.cast, allowed.context)
	}
}
