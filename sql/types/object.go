package types

import (
	"encoding/binary"
	"math"
	"strconv"

	"troupe/sql/sqlerr"
)

// The types that identify objects of the catalog.
const (
	ObjectIDOID OID = 26
	RegclassOID OID = 2205
)

// ObjectID is oid. A Regclass is a relation's oid, as four bytes, and then the name that it shows as:
// so it sorts as its oid does, and can be written where there is no catalog.
var (
	ObjectID = Of(ObjectIDOID)
	Regclass = Of(RegclassOID)
)

const regclassIDBytes = 4

func init() {
	declare(declaration{
		oid: ObjectIDOID, array: 1028, internalName: "oid", sqlName: "oid", size: 4, category: NumberCategory,
		parse: parseObjectID, appendText: appendInt, appendBinary: appendBinaryWord,
		parseBinary: func(t Type, data []byte) (Value, error) {
			v, err := parseBinaryWord(t, data)
			return IntValue(int64(uint32(v.Word))), err
		},
	})
	refused := sqlerr.Unsupported("a regclass from the client; send its name as text")
	declare(declaration{
		oid: RegclassOID, array: 2210, internalName: "regclass", sqlName: "regclass", size: 4, class: ClassBytes, category: NumberCategory,
		parse:        func(Clock, Type, []byte) (Value, error) { return Null, refused },
		parseBinary:  func(Type, []byte) (Value, error) { return Null, refused },
		appendText:   func(dst []byte, _ Type, v Value, _ Zone) []byte { return append(dst, v.Bytes[regclassIDBytes:]...) },
		appendBinary: func(dst []byte, _ Type, v Value) []byte { return append(dst, v.Bytes[:regclassIDBytes]...) },
	})
}

// AppendRegclass appends a Regclass. One with no name shows as its number.
func AppendRegclass(dst []byte, id uint32, name string) []byte {
	if dst = binary.BigEndian.AppendUint32(dst, id); name != "" {
		return append(dst, name...)
	} else if id == 0 {
		return append(dst, '-')
	}
	return strconv.AppendUint(dst, uint64(id), 10)
}

// SplitRegclass is the inverse of AppendRegclass.
func SplitRegclass(value []byte) (id uint32, shown []byte) {
	return binary.BigEndian.Uint32(value), value[regclassIDBytes:]
}

// parseObjectID reads an oid. As in PostgreSQL, a negative integer wraps around.
func parseObjectID(_ Clock, _ Type, text []byte) (Value, error) {
	n, err := parseInt(Int8, string(text))
	if sqlerr.Is(err, sqlerr.InvalidTextRepresentation) {
		return Null, invalidSyntax(sqlerr.InvalidTextRepresentation, "oid", string(text))
	} else if err != nil || n < math.MinInt32 || n > math.MaxUint32 {
		return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%s" is out of range for type oid`, text)
	}
	return IntValue(int64(uint32(n))), nil
}
