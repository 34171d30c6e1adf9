package types

import (
	"cmp"
	"math"
	"strings"
)

// Value is one value, for constants, parameters and statistics. Its type is known from context.
// Word holds the int and float classes, and Bytes the others.
type Value struct {
	Null  bool
	Word  int64
	Bytes string
}

// Null is the NULL of every type.
var Null = Value{Null: true}

// IntValue returns a value of ClassInt.
func IntValue(i int64) Value { return Value{Word: i} }

// BoolValue returns a boolean.
func BoolValue(b bool) Value {
	if b {
		return Value{Word: 1}
	}
	return Value{}
}

// FloatValue returns a value of ClassFloat.
func FloatValue(f float64) Value { return Value{Word: int64(math.Float64bits(f))} }

// TextValue returns a value of ClassText or ClassPadded.
func TextValue(s string) Value { return Value{Bytes: s} }

// DecimalValue returns a numeric.
func DecimalValue(d Decimal) Value { return Value{Bytes: string(d.Encode(nil))} }

// DurationValue returns an interval.
func DurationValue(d Duration) Value { return Value{Bytes: string(d.Encode(nil))} }

// Float returns a value of ClassFloat.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.Word)) }

// Decimal returns a numeric.
func (v Value) Decimal() Decimal { return DecodeDecimal([]byte(v.Bytes)) }

// Duration returns an interval.
func (v Value) Duration() Duration { return DecodeDuration([]byte(v.Bytes)) }

// Compare orders two values of a class, neither of them NULL.
func Compare(class Class, a, b Value) int {
	switch class {
	case ClassInt:
		return cmp.Compare(a.Word, b.Word)
	case ClassFloat:
		return CompareFloats(a.Float(), b.Float())
	case ClassNumeric:
		return a.Decimal().Cmp(b.Decimal())
	case ClassPadded:
		return strings.Compare(strings.TrimRight(a.Bytes, " "), strings.TrimRight(b.Bytes, " "))
	case ClassInterval:
		return a.Duration().Cmp(b.Duration())
	case ClassNested, ClassJSON:
		return class.Ordering().Compare([]byte(a.Bytes), []byte(b.Bytes))
	}
	return strings.Compare(a.Bytes, b.Bytes)
}

// CompareFloats orders floats as SQL does: NaN equals itself and is above every number.
func CompareFloats(a, b float64) int {
	// Go puts NaN first, so order the negated values backwards.
	return cmp.Compare(-b, -a)
}
