package types

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"troupe/sql/sqlerr"
)

// The types that are an unsigned number of 32 bits.
const (
	ObjectIDOID OID = 26
	XIDOID      OID = 28
)

// ObjectID is oid, and XID is xid.
var (
	ObjectID = Of(ObjectIDOID)
	XID      = Of(XIDOID)
)

// A reference is an object's oid, as four bytes, and then the name that it shows as:
// so it sorts as its oid does, and can be written where there is no catalog.
var (
	Regproc      = Of(24)
	Regprocedure = Of(2202)
	Regoper      = Of(2203)
	Regoperator  = Of(2204)
	Regclass     = Of(2205)
	Regtype      = Of(2206)
	Regnamespace = Of(4089)
	Regrole      = Of(4096)
	Regcollation = Of(4191)

	// References lists the reg* types.
	References = []Type{Regproc, Regprocedure, Regoper, Regoperator, Regclass, Regtype, Regnamespace, Regrole, Regcollation}
)

const referenceIDBytes = 4

func init() {
	for _, d := range []declaration{
		{oid: ObjectIDOID, array: 1028, internalName: "oid", category: NumberCategory, preferred: true},
		{oid: XIDOID, array: 1011, internalName: "xid", category: UserCategory},
	} {
		d.sqlName, d.size, d.parse, d.appendText, d.appendBinary = d.internalName, 4, parseUnsigned, appendInt, appendBinaryWord
		d.parseBinary = func(t Type, data []byte) (Value, error) {
			v, err := parseBinaryWord(t, data)
			return IntValue(int64(uint32(v.Word))), err
		}
		declare(d)
	}
	names := []string{"regproc", "regprocedure", "regoper", "regoperator", "regclass", "regtype", "regnamespace", "regrole", "regcollation"}
	arrays := []OID{1008, 2207, 2208, 2209, 2210, 2211, 4090, 4097, 4192}
	for i, t := range References {
		refused := sqlerr.Unsupported("reading a %s here; send its name as text", names[i])
		declare(declaration{
			oid: t.OID, array: arrays[i], internalName: names[i], sqlName: names[i], size: 4, class: ClassBytes, category: NumberCategory,
			parse:        func(Clock, Type, []byte) (Value, error) { return Null, refused },
			parseBinary:  func(Type, []byte) (Value, error) { return Null, refused },
			appendText:   func(dst []byte, _ Type, v Value, _ Zone) []byte { return append(dst, v.Bytes[referenceIDBytes:]...) },
			appendBinary: func(dst []byte, _ Type, v Value) []byte { return append(dst, v.Bytes[:referenceIDBytes]...) },
		})
	}
}

// IsReference reports whether the type is one of References.
func (t Type) IsReference() bool { return slices.Contains(References, Of(t.OID)) }

// ReferenceValue returns a value of one of References. One with no name shows as its number.
func ReferenceValue(id uint32, name string) Value {
	if name == "" && id == 0 {
		name = "-"
	} else if name == "" {
		name = strconv.FormatUint(uint64(id), 10)
	}
	return Value{Bytes: string(binary.BigEndian.AppendUint32(nil, id)) + name}
}

// SplitReference is the inverse of ReferenceValue.
func SplitReference(value []byte) (id uint32, shown []byte) {
	return binary.BigEndian.Uint32(value), value[referenceIDBytes:]
}

// parseUnsigned reads an oid or xid. As in PostgreSQL, a negative integer wraps around.
func parseUnsigned(_ Clock, t Type, text []byte) (Value, error) {
	n, err := parseInt(Int8, string(text))
	if sqlerr.Is(err, sqlerr.InvalidTextRepresentation) {
		return Null, invalidSyntax(sqlerr.InvalidTextRepresentation, t.InternalName(), string(text))
	} else if err != nil || n < math.MinInt32 || n > math.MaxUint32 {
		return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, t.InternalName())
	}
	return IntValue(int64(uint32(n))), nil
}
