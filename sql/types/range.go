package types

import (
	"cmp"

	"troupe/sql/sqlerr"
)

// RangeCategory is that of ranges.
const RangeCategory Category = 'R'

// The types of ranges.
var (
	Int4Range        = Of(3904)
	NumericRange     = Of(3906)
	TimestampRange   = Of(3908)
	TimestamptzRange = Of(3910)
	DateRange        = Of(3912)
	Int8Range        = Of(3926)
)

func init() {
	for _, d := range []declaration{
		{oid: Int4Range.OID, internalName: "int4range", subtype: Int4},
		{oid: Int8Range.OID, internalName: "int8range", subtype: Int8},
		{oid: NumericRange.OID, internalName: "numrange", subtype: Numeric},
		{oid: DateRange.OID, internalName: "daterange", subtype: Date, sessionInput: true},
		{oid: TimestampRange.OID, internalName: "tsrange", subtype: Timestamp, sessionInput: true},
		{oid: TimestamptzRange.OID, internalName: "tstzrange", subtype: Timestamptz, sessionInput: true, sessionOutput: true},
	} {
		d.array, d.sqlName, d.size, d.class, d.category = d.oid+1, d.internalName, -1, ClassNested, RangeCategory
		d.parse, d.appendText, d.parseBinary, d.appendBinary = parseRange, appendRange, parseBinaryRange, appendBinaryRange
		declare(d)
	}
}

// IsRange reports whether the type is a range.
func (t Type) IsRange() bool { return t.Category() == RangeCategory }

// Subtype returns the type of a range's bounds.
func (t Type) Subtype() Type { return t.declaration().subtype }

// Bound is a place among the values of a type.
type Bound struct {
	// Value is NULL for a range that has no bound on one side.
	Value Value
	// Side is 0 for the value itself, and 1 or -1 for just above or below it.
	// With no value, it is -1 for below all values and 1 for above them.
	Side int
}

// NewBound returns the lower or upper bound that includes or excludes a value, which may be NULL.
func NewBound(v Value, isUpper, inclusive bool) Bound {
	switch {
	case inclusive && !v.Null:
		return Bound{v, 0}
	case isUpper == v.Null:
		return Bound{v, 1}
	}
	return Bound{v, -1}
}

// Compare orders two bounds whose values are of a class.
func (b Bound) Compare(class Class, other Bound) int {
	switch {
	case b.Value.Null && other.Value.Null:
		return cmp.Compare(b.Side, other.Side)
	case b.Value.Null:
		return b.Side
	case other.Value.Null:
		return -other.Side
	}
	return cmp.Or(Compare(class, b.Value, other.Value), cmp.Compare(b.Side, other.Side))
}

// Range is the values from one bound to another.
type Range struct {
	Empty        bool
	Lower, Upper Bound
}

// EmptyRange has no values.
var EmptyRange = Range{true, NewBound(Null, false, false), NewBound(Null, true, false)}

var errReversedRange = sqlerr.New(sqlerr.DataException, "range lower bound must be less than or equal to range upper bound")

// NewRange returns a range of type t. One of integers or dates gets the form [a,b), so that equal ranges look alike.
func (t Type) NewRange(lower, upper Bound) (_ Range, err error) {
	of := t.Subtype()
	if !lower.Value.Null && !upper.Value.Null && Compare(of.Class(), lower.Value, upper.Value) > 0 {
		return EmptyRange, errReversedRange
	}
	if lower.Compare(of.Class(), upper) <= 0 && (of == Int4 || of == Int8 || of == Date) {
		if lower, err = lower.onSide(of, 0); err == nil {
			upper, err = upper.onSide(of, -1)
		}
	}
	if err != nil || lower.Compare(of.Class(), upper) > 0 {
		return EmptyRange, err
	}
	return Range{Lower: lower, Upper: upper}, nil
}

// onSide returns the same bound of whole numbers or days, put in terms of the next value if it has another Side.
func (b Bound) onSide(of Type, side int) (Bound, error) {
	switch n := b.Value.Word; {
	case b.Side == side || b.Value.Null || of == Date && !IsFiniteDate(n):
		return b, nil
	case of == Date && !DateInRange(n+1):
		return b, ErrDateRange
	case of != Date && n == 1<<(of.IntBits()-1)-1:
		return b, sqlerr.New(sqlerr.NumericValueOutOfRange, "%s out of range", of)
	}
	return Bound{IntValue(b.Value.Word + 1), side}, nil
}

// A range is stored as a record that sorts as it does: a rank, and then the value and the side of each bound.
const (
	emptyRank = iota
	unboundedRank
	boundedRank
)

// AppendEncoded appends the stored form of a range of type t.
func (r Range) AppendEncoded(dst []byte, t Type) []byte {
	var b Builder
	switch {
	case r.Empty:
		b.AddWord(emptyRank)
	case r.Lower.Value.Null:
		b.AddWord(unboundedRank)
	default:
		b.AddWord(boundedRank)
	}
	for _, bound := range []Bound{r.Lower, r.Upper} {
		b.Add(t.Subtype().Class(), bound.Value)
		b.AddWord(int64(bound.Side))
	}
	word, value := Field{Type: Int4}, Field{Type: t.Subtype()}
	return b.AppendRecord(dst, []Field{word, value, word, value, word})
}

// DecodeRange is the inverse of AppendEncoded.
func DecodeRange(value []byte) Range {
	s := ReadRecord(value)
	return Range{s.Word(0) == emptyRank, Bound{s.Value(1), int(s.Word(2))}, Bound{s.Value(3), int(s.Word(4))}}
}
