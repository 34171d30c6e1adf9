package types

import (
	"bytes"
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types/jsonb"
	"troupe/sql/types/jsonpath"
	"troupe/sql/types/jsontext"
)

// A json and a jsonpath are held as the text that was given, and a jsonb as package jsonb encodes it.
const (
	JSONOID     OID = 114
	JSONBOID    OID = 3802
	JSONPathOID OID = 4072
)

// The types of JSON.
var (
	JSON     = Of(JSONOID)
	JSONB    = Of(JSONBOID)
	JSONPath = Of(JSONPathOID)
)

func init() {
	declareTextual(declaration{oid: JSONOID, array: 199, internalName: "json", class: ClassBytes, unordered: true}, false,
		func(text []byte) ([]byte, error) { return text, jsontext.Check(text) },
		func(dst []byte, held string) []byte { return append(dst, held...) })
	declareTextual(declaration{oid: JSONBOID, array: 3807, internalName: "jsonb", class: ClassJSON}, true,
		func(text []byte) ([]byte, error) {
			return new(jsonb.Builder).Parse(make([]byte, 0, len(text)+16), text)
		},
		func(dst []byte, held string) []byte { return jsonb.Open([]byte(held)).AppendText(dst) })
	declareTextual(declaration{oid: JSONPathOID, array: 4073, internalName: "jsonpath", class: ClassBytes, unordered: true}, true,
		func(text []byte) ([]byte, error) {
			_, err := jsonpath.Parse(string(text))
			return text, err
		},
		func(dst []byte, held string) []byte {
			if path, err := jsonpath.Parse(held); err == nil {
				return path.AppendText(dst)
			}
			return append(dst, held...)
		})
	orderings[ClassJSON] = Ordering{
		Compare: func(a, b []byte) int {
			if len(a) == 0 || len(b) == 0 { // A NULL holds no bytes.
				return min(len(a), 1) - min(len(b), 1)
			}
			return jsonb.Compare(jsonb.Open(a), jsonb.Open(b))
		},
		AppendCanonical: func(dst, value []byte) []byte {
			if len(value) == 0 {
				return dst
			}
			return jsonb.Open(value).AppendCanonical(dst)
		},
	}
}

// declareTextual declares a type whose binary form is its text, after a byte of 1 if it is versioned.
func declareTextual(d declaration, versioned bool, read func(text []byte) ([]byte, error), write func(dst []byte, held string) []byte) {
	const wireVersion = 1
	d.sqlName, d.size, d.category = d.internalName, -1, UserCategory
	d.parse = func(_ Clock, _ Type, text []byte) (Value, error) {
		if err := CheckText(text); err != nil {
			return Null, err
		}
		held, err := read(text)
		return Value{Bytes: string(held)}, err
	}
	d.appendText = func(dst []byte, _ Type, v Value, _ Zone) []byte { return write(dst, v.Bytes) }
	d.parseBinary = func(t Type, data []byte) (Value, error) {
		if versioned {
			if len(data) == 0 || data[0] != wireVersion {
				return Null, sqlerr.New(sqlerr.InvalidBinaryRepresentation, "unsupported %s version number", t)
			}
			data = data[1:]
		}
		return d.parse(Clock{}, t, data)
	}
	d.appendBinary = func(dst []byte, _ Type, v Value) []byte {
		if versioned {
			dst = append(dst, wireVersion)
		}
		return write(dst, v.Bytes)
	}
	declare(d)
}

// AppendJSONTimestamp appends a timestamp as JSON shows it, in the form of ISO 8601. Only a timestamptz depends on the zone.
func AppendJSONTimestamp(dst []byte, t Type, micros int64, z Zone) []byte {
	start := len(dst)
	if dst = AppendText(dst, t, IntValue(micros), z); !IsFiniteTimestamp(micros) {
		return dst
	}
	dst[start+bytes.IndexByte(dst[start:], ' ')] = 'T'
	if end := len(bytes.TrimSuffix(dst, []byte(" BC"))); t.OID == TimestamptzOID && dst[end-len("+00")] != ':' {
		return slices.Insert(dst, end, ':', '0', '0')
	}
	return dst
}

// IsJSON reports whether the type is json or jsonb.
func (t Type) IsJSON() bool { return t.OID == JSONOID || t.OID == JSONBOID }
