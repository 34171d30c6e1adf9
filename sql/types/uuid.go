package types

import (
	"bytes"
	"encoding/hex"

	"troupe/sql/sqlerr"
)

// UUIDOID is that of uuid.
const UUIDOID OID = 2950

// UUID is stored as its 16 bytes, in the order in which they are written.
var UUID = Of(UUIDOID)

const uuidBytes = 16

func init() {
	declare(declaration{
		oid: UUIDOID, array: 2951, internalName: "uuid", sqlName: "uuid", size: uuidBytes, class: ClassBytes, category: UserCategory,
		parse: parseUUID, appendBinary: appendBytes,
		appendText: func(dst []byte, _ Type, v Value, _ Zone) []byte {
			dst = hex.AppendEncode(dst, []byte(v.Bytes[:4]))
			for _, group := range [...]string{v.Bytes[4:6], v.Bytes[6:8], v.Bytes[8:10], v.Bytes[10:]} {
				dst = hex.AppendEncode(append(dst, '-'), []byte(group))
			}
			return dst
		},
		parseBinary: func(_ Type, data []byte) (Value, error) {
			return Value{Bytes: string(data)}, checkBinarySize(data, uuidBytes)
		},
	})
}

// parseUUID reads 32 digits, perhaps in braces, with or without a hyphen between any two groups of four.
func parseUUID(_ Clock, _ Type, text []byte) (Value, error) {
	var id [uuidBytes]byte
	rest, ok := text, true
	if len(rest) > 1 && rest[0] == '{' && rest[len(rest)-1] == '}' {
		rest = rest[1 : len(rest)-1]
	}
	for at := 0; ok && at < len(id); at += 2 {
		if at > 0 {
			rest = bytes.TrimPrefix(rest, []byte("-"))
		}
		group := rest[:min(4, len(rest))]
		n, _ := hex.Decode(id[at:], group)
		rest, ok = rest[len(group):], n == 2
	}
	if !ok || len(rest) > 0 {
		return Null, invalidSyntax(sqlerr.InvalidTextRepresentation, "uuid", string(text))
	}
	return Value{Bytes: string(id[:])}, nil
}
