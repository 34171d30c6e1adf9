package types

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"troupe/sql/sqlerr"
)

// ByteaOID is that of bytea.
const ByteaOID OID = 17

// Bytea is stored as the bytes themselves.
var Bytea = Of(ByteaOID)

func init() {
	declare(declaration{
		oid: ByteaOID, array: 1001, internalName: "bytea", sqlName: "bytea", size: -1, class: ClassBytes, category: UserCategory,
		parse: func(_ Clock, _ Type, text []byte) (_ Value, err error) {
			var data []byte
			if digits, isHex := bytes.CutPrefix(text, []byte(`\x`)); isHex {
				data, err = AppendFromHex(nil, digits)
			} else {
				data, err = AppendUnescaped(nil, text)
			}
			return Value{Bytes: string(data)}, err
		},
		appendText: func(dst []byte, _ Type, v Value, _ Zone) []byte {
			return hex.AppendEncode(append(dst, `\x`...), []byte(v.Bytes))
		},
		parseBinary:  func(_ Type, data []byte) (Value, error) { return Value{Bytes: string(data)}, nil },
		appendBinary: appendBytes,
	})
}

// hexDigit returns the value of a digit, or -1.
func hexDigit(c byte) int {
	switch {
	case isDigit(c):
		return int(c - '0')
	case c|0x20-'a' < 6:
		return int(c|0x20-'a') + 10
	}
	return -1
}

// AppendFromHex appends the bytes that pairs of digits stand for. Blanks may come between the pairs.
func AppendFromHex(dst, text []byte) ([]byte, error) {
	high := -1
	for i, c := range text {
		switch digit := hexDigit(c); {
		case digit >= 0 && high >= 0:
			dst, high = append(dst, byte(high<<4|digit)), -1
		case digit >= 0:
			high = digit
		case high >= 0 || strings.IndexByte(" \t\r\n", c) < 0:
			r, _ := utf8.DecodeRune(text[i:])
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, `invalid hexadecimal digit: "%c"`, r)
		}
	}
	if high >= 0 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
	}
	return dst, nil
}

// AppendUnescaped appends the bytes of a text in which a backslash comes before another, or before three octal digits.
func AppendUnescaped(dst, text []byte) ([]byte, error) {
	for {
		before, after, found := bytes.Cut(text, []byte(`\`))
		switch dst = append(dst, before...); {
		case !found:
			return dst, nil
		case len(after) > 0 && after[0] == '\\':
			dst, text = append(dst, '\\'), after[1:]
		case len(after) > 2 && after[0]-'0' < 4 && after[1]-'0' < 8 && after[2]-'0' < 8:
			dst, text = append(dst, (after[0]-'0')<<6|(after[1]-'0')<<3|(after[2]-'0')), after[3:]
		default:
			return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
	}
}
