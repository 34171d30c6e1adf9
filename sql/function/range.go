package function

import (
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

var rangeTypes = []types.Type{types.Int4Range, types.Int8Range, types.NumericRange, types.DateRange, types.TimestampRange, types.TimestamptzRange}

// ranges has the operations of one type of range.
type ranges struct {
	goType[types.Range]
	// class is that of the bounds.
	class types.Class
}

func init() {
	for _, t := range rangeTypes {
		encode := func(dst []byte, r types.Range) []byte { return r.AppendEncoded(dst, t) }
		k := ranges{asEncoded(t, types.DecodeRange, encode), t.Subtype().Class()}
		k.declareParts()
		k.declareTests()
		define2("+", k.goType, k.goType, k.goType, k.union)
		define2("-", k.goType, k.goType, k.goType, k.difference)
		define2("*", k.goType, k.goType, k.goType, k.intersection)
		define2("range_merge", k.goType, k.goType, k.goType, k.span)
	}
}

func (k ranges) asBound() goType[types.Value] {
	return goType[types.Value]{k.Subtype(), (*vector.Vector).Value, (*vector.Vector).AppendValue}
}

func (k ranges) declareParts() {
	for _, args := range [][]types.Type{{k.Subtype(), k.Subtype()}, {k.Subtype(), k.Subtype(), types.Text}} {
		register(Func{Name: k.InternalName(), Args: args, Result: k.Type, Kernel: perRow(k.goType, k.construct)})
	}
	defineSafe1("isempty", k.goType, asBool, func(r types.Range) bool { return r.Empty })
	for name, bound := range map[string]func(types.Range) types.Bound{
		"lower": func(r types.Range) types.Bound { return r.Lower },
		"upper": func(r types.Range) types.Bound { return r.Upper },
	} {
		defineSafe1(name, k.goType, k.asBound(), func(r types.Range) types.Value { return bound(r).Value })
		defineSafe1(name+"_inc", k.goType, asBool, func(r types.Range) bool { return bound(r).Side == 0 })
		defineSafe1(name+"_inf", k.goType, asBool, func(r types.Range) bool { return !r.Empty && bound(r).Value.Null })
	}
}

func (k ranges) construct(c *Call, row int) (types.Range, error) {
	brackets := "[)"
	if len(c.Args) > 2 {
		if c.Args[2].IsNull(row) {
			return types.EmptyRange, sqlerr.New(sqlerr.DataException, "range constructor flags argument must not be null")
		} else if brackets = string(c.text(2, row)); !slices.Contains([]string{"[]", "[)", "(]", "()"}, brackets) {
			return types.EmptyRange, sqlerr.New(sqlerr.SyntaxError, "invalid range bound flags").WithHint(`Valid values are "[]", "[)", "(]", and "()".`)
		}
	}
	return k.NewRange(types.NewBound(c.Args[0].Value(row), false, brackets[0] == '['), types.NewBound(c.Args[1].Value(row), true, brackets[1] == ']'))
}

func (k ranges) declareTests() {
	// An empty range is nowhere, so it passes none of these.
	for name, test := range map[string]func(a, b types.Range) bool{
		"&&":  k.overlap,
		"-|-": k.adjacent,
		"<<":  func(a, b types.Range) bool { return k.below(a.Upper, b.Lower) },
		">>":  func(a, b types.Range) bool { return k.below(b.Upper, a.Lower) },
		"&<":  func(a, b types.Range) bool { return !k.below(b.Upper, a.Upper) },
		"&>":  func(a, b types.Range) bool { return !k.below(a.Lower, b.Lower) },
	} {
		defineSafe2(name, k.goType, k.goType, asBool, func(a, b types.Range) bool { return !a.Empty && !b.Empty && test(a, b) })
	}
	defineSafe2("@>", k.goType, k.goType, asBool, k.contains)
	defineSafe2("<@", k.goType, k.goType, asBool, func(a, b types.Range) bool { return k.contains(b, a) })
	has := func(r types.Range, v types.Value) bool {
		return k.contains(r, types.Range{Lower: types.Bound{Value: v}, Upper: types.Bound{Value: v}})
	}
	defineSafe2("@>", k.goType, k.asBound(), asBool, has)
	defineSafe2("<@", k.asBound(), k.goType, asBool, func(v types.Value, r types.Range) bool { return has(r, v) })
}

func (k ranges) below(a, b types.Bound) bool { return a.Compare(k.class, b) < 0 }

func (k ranges) inOrder(a, b types.Bound) (low, high types.Bound) {
	if k.below(a, b) {
		return a, b
	}
	return b, a
}

func (k ranges) contains(a, b types.Range) bool {
	return b.Empty || !a.Empty && !k.below(b.Lower, a.Lower) && !k.below(a.Upper, b.Upper)
}

func (k ranges) overlap(a, b types.Range) bool {
	return !a.Empty && !b.Empty && !k.below(a.Upper, b.Lower) && !k.below(b.Upper, a.Lower)
}

// nextTo returns the bound that is a step above or below one that has a value.
func nextTo(b types.Bound, step int) types.Bound {
	return types.Bound{Value: b.Value, Side: b.Side + step}
}

func (k ranges) adjacent(a, b types.Range) bool {
	meet := func(upper, lower types.Bound) bool {
		return !upper.Value.Null && nextTo(upper, 1).Compare(k.class, lower) == 0
	}
	return meet(a.Upper, b.Lower) || meet(b.Upper, a.Lower)
}

func (k ranges) span(a, b types.Range) (types.Range, error) {
	if a.Empty {
		return b, nil
	} else if b.Empty {
		return a, nil
	}
	lower, _ := k.inOrder(a.Lower, b.Lower)
	_, upper := k.inOrder(b.Upper, a.Upper)
	return k.NewRange(lower, upper)
}

func (k ranges) union(a, b types.Range) (types.Range, error) {
	if !a.Empty && !b.Empty && !k.overlap(a, b) && !k.adjacent(a, b) {
		return a, sqlerr.New(sqlerr.DataException, "result of range union would not be contiguous")
	}
	return k.span(a, b)
}

func (k ranges) intersection(a, b types.Range) (types.Range, error) {
	if !k.overlap(a, b) {
		return types.EmptyRange, nil
	}
	_, lower := k.inOrder(a.Lower, b.Lower)
	upper, _ := k.inOrder(b.Upper, a.Upper)
	return k.NewRange(lower, upper)
}

func (k ranges) difference(a, b types.Range) (types.Range, error) {
	switch keepsLow, keepsHigh := k.below(a.Lower, b.Lower), k.below(b.Upper, a.Upper); {
	case !k.overlap(a, b):
		return a, nil
	case keepsLow && keepsHigh:
		return a, sqlerr.New(sqlerr.DataException, "result of range difference would not be contiguous")
	case keepsLow:
		return k.NewRange(a.Lower, nextTo(b.Lower, -1))
	case keepsHigh:
		return k.NewRange(nextTo(b.Upper, 1), a.Upper)
	}
	return types.EmptyRange, nil
}
