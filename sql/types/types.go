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
	// Shape has the rest of what there is to know about a record, enum or domain, or an array of one.
	// It travels with plans, since segments have no catalog. See shape.go.
	Shape string `cbor:",omitempty"`
}

// The built-in types without modifiers.
var (
	Bool        = Of(BoolOID)
	Int2        = Of(Int2OID)
	Int4        = Of(Int4OID)
	Int8        = Of(Int8OID)
	Float4      = Of(Float4OID)
	Float8      = Of(Float8OID)
	Numeric     = Of(NumericOID)
	Text        = Of(TextOID)
	Varchar     = Of(VarcharOID)
	Char        = Of(CharOID)
	Date        = Of(DateOID)
	Timestamp   = Of(TimestampOID)
	Timestamptz = Of(TimestamptzOID)
	Interval    = Of(IntervalOID)
	Unknown     = Of(UnknownOID)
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
	// ClassBytes is an encoding that orders as its bytes do, and is the same for equal values.
	ClassBytes
	// ClassNested is an array, a record or a range, and ClassJSON a jsonb. Each has an Ordering.
	ClassNested
	ClassJSON

	// LastClass is the highest class.
	LastClass = ClassJSON
)

// Ordering compares the values of a class whose encodings must be read for that.
type Ordering struct {
	Compare func(a, b []byte) int
	// AppendCanonical appends bytes that are the same for equal values. Their hash places stored rows, so they are frozen.
	AppendCanonical func(dst, value []byte) []byte
}

var orderings [LastClass + 1]Ordering

// Ordering returns the ordering of a class above ClassBytes.
func (c Class) Ordering() *Ordering { return &orderings[c] }

// Of returns a built-in type without a modifier.
func Of(oid OID) Type { return Type{OID: oid, Mod: NoMod} }

// WithMod returns the type with another modifier.
func (t Type) WithMod(mod int32) Type {
	t.Mod = mod
	return t
}

// Base returns the type without its modifier.
func (t Type) Base() Type { return t.WithMod(NoMod) }

// IsTimestamp reports whether the type is a timestamp, with or without time zone.
func (t Type) IsTimestamp() bool { return t.OID == TimestampOID || t.OID == TimestamptzOID }
