// Package types defines the SQL types: their identity, how a value is held in memory, and
// PostgreSQL's text and binary forms of it. It works on one value at a time; package vector
// holds columns of them.
package types

// OID identifies a type, with PostgreSQL's numbers.
type OID uint32

// The built-in types. Unknown is the type of a literal or parameter that context has yet to resolve.
const (
	BoolOID        OID = 16
	Int8OID        OID = 20
	Int2OID        OID = 21
	Int4OID        OID = 23
	TextOID        OID = 25
	Float4OID      OID = 700
	Float8OID      OID = 701
	UnknownOID     OID = 705
	CharOID        OID = 1042
	VarcharOID     OID = 1043
	DateOID        OID = 1082
	TimestampOID   OID = 1114
	TimestamptzOID OID = 1184
	IntervalOID    OID = 1186
	NumericOID     OID = 1700
)

// NoMod is the modifier of a type that has none.
const NoMod = -1

// Type is a type with its modifier, encoded as PostgreSQL's atttypmod.
type Type struct {
	OID OID
	Mod int32
}

// The built-in types without modifiers.
var (
	Bool        = Type{BoolOID, NoMod}
	Int2        = Type{Int2OID, NoMod}
	Int4        = Type{Int4OID, NoMod}
	Int8        = Type{Int8OID, NoMod}
	Float4      = Type{Float4OID, NoMod}
	Float8      = Type{Float8OID, NoMod}
	Numeric     = Type{NumericOID, NoMod}
	Text        = Type{TextOID, NoMod}
	Varchar     = Type{VarcharOID, NoMod}
	Char        = Type{CharOID, NoMod}
	Date        = Type{DateOID, NoMod}
	Timestamp   = Type{TimestampOID, NoMod}
	Timestamptz = Type{TimestamptzOID, NoMod}
	Interval    = Type{IntervalOID, NoMod}
	Unknown     = Type{UnknownOID, NoMod}
)

// Class says how values are held, ordered and hashed. It is also the hash family: equal values
// of one class hash equally, whatever their types. The numbers are stored, so they never change.
type Class uint8

const (
	// ClassInt is an int64: booleans as 0 and 1, the integers, dates as days since 2000-01-01
	// and timestamps as microseconds since then, in UTC if they have a time zone. The infinities of dates are the ends of int32,
	// and those of timestamps the ends of int64.
	ClassInt Class = iota
	// ClassFloat is the bits of a float64. A real is held as the float64 of equal value.
	ClassFloat
	// ClassNumeric is a Decimal.
	ClassNumeric
	// ClassText is UTF-8, ordered by code point.
	ClassText
	// ClassPadded is char(n): held with its padding, which comparing and hashing ignore.
	ClassPadded
	// ClassInterval is an encoded Duration.
	ClassInterval
)

// Class returns the type's class.
func (t Type) Class() Class {
	switch t.OID {
	case Float4OID, Float8OID:
		return ClassFloat
	case NumericOID:
		return ClassNumeric
	case TextOID, VarcharOID, UnknownOID, RegclassOID:
		return ClassText
	case CharOID:
		return ClassPadded
	case IntervalOID:
		return ClassInterval
	}
	return ClassInt
}

// Base returns the type without its modifier.
func (t Type) Base() Type { return Type{t.OID, NoMod} }

// IsTimestamp reports whether the type is a timestamp, with or without time zone.
func (t Type) IsTimestamp() bool { return t.OID == TimestampOID || t.OID == TimestamptzOID }
