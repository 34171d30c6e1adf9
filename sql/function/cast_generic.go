package function

import (
	"fmt"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// A generic cast serves all arrays, records, ranges and enums, and reads its types from the call.
type genericCast struct {
	method castMethod
	// explicit is as for ModifierCast, and stable marks a cast that depends on the session.
	explicit, stable bool
}

type castMethod string

const (
	byElement castMethod = "elements"
	byOutput  castMethod = "output"
	byInput   castMethod = "input"
)

var genericCasts = map[genericCast]*Func{}

// referenceElements is the cast by element to an array of a reg* type.
var referenceElements *Func

func init() {
	referenceElements = define("::references", Any, castElements(false), Any).withVolatility(Stable)
	referenceElements.OnCoordinator = true
	for _, stable := range []bool{false, true} {
		for cast, kernel := range map[genericCast]Kernel{
			{byElement, false, stable}: castElements(false),
			{byElement, true, stable}:  castElements(true),
			{byInput, true, stable}:    func(c *Call) error { return readTexts(c.Result)(c) },
			{byOutput, false, stable}: building(func(dst []byte, c *Call, row int) ([]byte, error) {
				return argumentWriters(c, outputWriter)[0](dst, c.Args[0], row), nil
			}),
		} {
			genericCasts[cast] = define(fmt.Sprint("::", cast), Any, kernel, Any)
			if stable {
				genericCasts[cast].Volatility = Stable
			}
		}
	}
}

func findGenericCast(from, to types.Type, context Coercion) *Func {
	isGeneric := func(t types.Type) bool { return t.Class() == types.ClassNested || t.IsEnum() }
	switch {
	case from.IsArray() && to.IsArray():
		if each := FindConversion(from.Element(), to.Element(), context); each != nil && each.OnCoordinator {
			return referenceElements
		} else if each != nil && !each.NeedsModifier {
			return genericCasts[genericCast{byElement, false, each.Volatility != Immutable}]
		}
	case isGeneric(from) && to.Category() == types.StringCategory && context >= Assignment:
		return genericCasts[genericCast{byOutput, false, from.OutputNeedsSession()}]
	case isGeneric(to) && from.Category() == types.StringCategory && context == Explicit:
		return genericCasts[genericCast{byInput, true, to.InputNeedsSession()}]
	}
	return nil
}

// castElements returns the kernel that converts an array's elements to another type or, if they have it, to its modifier.
func castElements(explicit bool) Kernel {
	return nesting(func(c *Call, row int, b *types.Builder) error {
		each, from, to := memoOf[Call](c), c.ArgTypes[0].Element(), c.Result.Element()
		cast := ModifierCast(to.OID, explicit)
		if from.OID != to.OID {
			cast = FindConversion(from, to, Explicit)
		}
		if each.Out == nil {
			*each = Call{Env: c.Env, Args: []*vector.Vector{vector.New(from.Class())}, ArgTypes: []types.Type{from}, Result: to, Out: vector.New(to.Class())}
		}
		a := c.Args[0].Array(row)
		for start := 0; start < a.Len(); start += vector.BatchRows {
			end := min(a.Len(), start+vector.BatchRows)
			if each.Rows = presentItems(each.Args[0], a.Items, start, end); each.Rows > 0 {
				each.Out.Reset(each.Rows)
				if err := cast.Kernel(each); err != nil {
					return err
				}
			}
			for i, next := start, 0; i < end; i++ {
				if a.IsNull(i) {
					b.AddNull()
				} else {
					each.Out.AddTo(b, next)
					next++
				}
			}
			if err := c.checkRoom(nil, b.Size()); err != nil {
				return err
			}
		}
		return c.addArray(b, a.Dimensions()...)
	})
}

// presentItems sets v to those of items [from, to) that are not NULL, and returns their number.
func presentItems(v *vector.Vector, items types.Items, from, to int) int {
	v.Reset(0)
	for i := from; i < to; i++ {
		if !items.IsNull(i) {
			v.AppendItem(items, i)
		}
	}
	return v.Len()
}
