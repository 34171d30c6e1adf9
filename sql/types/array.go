package types

import (
	"encoding/binary"
	"math"

	"troupe/sql/sqlerr"
)

// The limits of an array, which are PostgreSQL's.
const (
	MaxDimensions = 6
	MaxElements   = 1<<27 - 1
)

// ErrArrayTooLarge is the error of more than MaxElements.
var ErrArrayTooLarge = sqlerr.New(sqlerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", MaxElements)

// CheckRank refuses more than MaxDimensions.
func CheckRank(rank int) error {
	if rank > MaxDimensions {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)", rank, MaxDimensions)
	}
	return nil
}

// CountElements returns the size of an array of some dimensions, or the limit that they pass.
func CountElements(dims []Dimension) (int, error) {
	count := min(len(dims), 1)
	for _, d := range dims {
		if count *= d.Length; d.Length < 0 || d.Length > math.MaxInt32 || count > MaxElements {
			return 0, ErrArrayTooLarge
		} else if d.Lower+d.Length > math.MaxInt32 {
			return 0, sqlerr.New(sqlerr.ProgramLimitExceeded, "array lower bound is too large: %d", d.Lower)
		}
	}
	return count, CheckRank(len(dims))
}

// ArrayOf returns the type of the arrays of a type, which has that type's modifier. An array of arrays
// has their type, and one of a domain is an array of the underlying type. Unknown has none, and gives itself.
func ArrayOf(element Type) Type {
	switch element = element.Underlying(); {
	case element.IsArray() || element == Unknown:
		return element
	case element.Shape == "":
		return Of(element.declaration().array).WithMod(element.Mod)
	}
	// The catalog leaves the OID after each of its types for the array.
	array := Type{OID: element.OID + 1, Mod: NoMod, Shape: string(shapeWriter{arrayShape}.typ(element))}
	if element.OID == RecordOID {
		array.OID = RecordArrayOID
	}
	return array
}

// IsArray reports whether the type is an array.
func (t Type) IsArray() bool { return t.Category() == ArrayCategory }

// Element returns the type of an array's elements.
func (t Type) Element() Type { return t.declaration().element.WithMod(t.Mod) }

func arrayDeclaration(element Type) declaration {
	of := element.declaration()
	d := declaration{
		oid: of.array, internalName: "_" + of.internalName, sqlName: of.sqlName + "[]", size: -1, class: ClassNested, category: ArrayCategory,
		unordered: of.unordered, sessionInput: of.sessionInput, sessionOutput: of.sessionOutput, element: element, depth: of.depth + 1,
		parse: parseArray, appendText: appendArray, parseBinary: parseBinaryArray, appendBinary: appendBinaryArray,
		modifiedName: func(t Type) string { return t.Element().String() + "[]" },
	}
	if of.withModifiers != nil {
		d.withModifiers = func(_ Type, mods []int32) (Type, error) {
			modified, err := of.withModifiers(element, mods)
			return ArrayOf(modified), err
		}
	}
	return d
}

// binaryReader reads the binary form of an array or record, and keeps its first error.
type binaryReader struct {
	rest []byte
	err  error
}

func (r *binaryReader) int32() int {
	if r.err == nil && len(r.rest) < 4 {
		r.err = errShortBinary
	}
	if r.err != nil {
		return 0
	}
	n := int32(binary.BigEndian.Uint32(r.rest))
	r.rest = r.rest[4:]
	return int(n)
}

// checkType reads an OID. Those of the catalog's types differ between servers, so only built-in ones must match.
func (r *binaryReader) checkType(want Type) {
	const firstUserOID = 10_000
	if oid := OID(r.int32()); r.err == nil && oid != want.OID && oid < firstUserOID && want.OID < firstUserOID {
		r.err = sqlerr.New(sqlerr.DatatypeMismatch, "binary data has type %d instead of expected %d (%s)", oid, want.OID, want.Base())
	}
}

func (r *binaryReader) item(t Type) Value {
	length := r.int32()
	if r.err == nil && (length < -1 || length > len(r.rest)) {
		r.err = sqlerr.New(sqlerr.InvalidBinaryRepresentation, "insufficient data left in message")
	}
	if r.err != nil || length == -1 {
		return Null
	}
	v, err := ParseBinary(t, r.rest[:length])
	r.rest, r.err = r.rest[length:], err
	return v
}

func (r *binaryReader) finish() error {
	if r.err == nil && len(r.rest) > 0 {
		return errLongBinary
	}
	return r.err
}

func appendBinaryItem(dst []byte, t Type, v Value) []byte {
	start := len(dst)
	if dst = binary.BigEndian.AppendUint32(dst, math.MaxUint32); !v.Null {
		dst = AppendBinary(dst, t, v)
		binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	}
	return dst
}

func parseBinaryArray(t Type, data []byte) (Value, error) {
	r, element := binaryReader{rest: data}, t.Element()
	rank, flags := r.int32(), r.int32()
	if rank < 0 || flags != 0 && flags != 1 {
		return Null, sqlerr.New(sqlerr.InvalidBinaryRepresentation, "invalid array dimensions or flags")
	} else if err := CheckRank(rank); err != nil {
		return Null, err
	}
	r.checkType(element)
	dims := make([]Dimension, rank)
	for axis := range dims {
		dims[axis].Length = r.int32()
		dims[axis].Lower = r.int32()
	}
	count, err := CountElements(dims)
	if err != nil {
		return Null, err
	}
	var b Builder
	for b.Len() < count && r.err == nil {
		b.Add(element.Class(), r.item(element))
	}
	return Value{Bytes: string(b.AppendArray(nil, element.Class(), dims...))}, r.finish()
}

func appendBinaryArray(dst []byte, t Type, v Value) []byte {
	a, element, hasNulls := v.Array(), t.Element(), 0
	for i := range a.Len() {
		if a.IsNull(i) {
			hasNulls = 1
		}
	}
	header := []int{a.Rank(), hasNulls, int(element.OID)}
	for _, d := range a.Dimensions() {
		header = append(header, d.Length, d.Lower)
	}
	for _, n := range header {
		dst = binary.BigEndian.AppendUint32(dst, uint32(n))
	}
	for i := range a.Len() {
		dst = appendBinaryItem(dst, element, a.Value(i))
	}
	return dst
}
