package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"

	"troupe/sql/sqlerr"
)

// whitespace is what input functions skip around a value.
const whitespace = " \t\n\r\v\f"

func invalidSyntax(code sqlerr.Code, typeName, text string) *sqlerr.Error {
	return sqlerr.New(code, `invalid input syntax for type %s: "%s"`, typeName, text)
}

// Parse reads the text form of a value, and applies the type's modifier as an assignment does.
// The text need not be valid UTF-8.
func (c Clock) Parse(t Type, text []byte) (Value, error) {
	v, err := t.declaration().parse(c, t, text)
	if err != nil {
		// Errors quote the text, which must not reach a client unless it is valid.
		return Null, cmp.Or(CheckText(text), err)
	}
	return v, nil
}

// Parse is Clock.Parse where there is no session.
func Parse(t Type, text []byte) (Value, error) { return Clock{}.Parse(t, text) }

// AppendText appends the text form of a value that is not NULL. Only a timestamptz depends on the zone.
func AppendText(dst []byte, t Type, v Value, z Zone) []byte {
	return t.declaration().appendText(dst, t, v, z)
}

func parseBool(text []byte) (bool, error) {
	switch strings.ToLower(strings.Trim(string(text), whitespace)) {
	case "t", "tr", "tru", "true", "y", "ye", "yes", "on", "1":
		return true, nil
	case "f", "fa", "fal", "fals", "false", "n", "no", "of", "off", "0":
		return false, nil
	}
	return false, invalidSyntax(sqlerr.InvalidTextRepresentation, "boolean", string(text))
}

// IntBits returns the width of an integer type.
func (t Type) IntBits() int {
	switch t.OID {
	case Int2OID:
		return 16
	case Int4OID:
		return 32
	}
	return 64
}

func parseInt(t Type, text string) (int64, error) {
	s, isNegative := cutSign(strings.Trim(text, whitespace))
	s, base := cutBase(s)
	digits, rest := cutDigits(s, base)
	if digits == "" || rest != "" {
		return 0, invalidSyntax(sqlerr.InvalidTextRepresentation, t.String(), text)
	}
	if isNegative {
		digits = "-" + digits
	}
	n, err := strconv.ParseInt(digits, base, t.IntBits())
	if err != nil {
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, t)
	}
	return n, nil
}

// IsASCII reports whether every byte of text is from 1 to 127.
func IsASCII(text []byte) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		seen |= word | (word - ones) // Taking 1 from a NUL sets its high bit.
	}
	for _, c := range text {
		seen |= uint64(c | (c - 1))
	}
	return seen&highBits == 0
}

// CheckText refuses text that is not UTF-8, or that holds a NUL.
func CheckText(text []byte) error {
	if IsASCII(text) || utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return nil
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			// Show as many bytes as the first one promises.
			if size = bits.LeadingZeros8(^text[0]); size < 2 || size > utf8.UTFMax {
				size = 1
			}
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": %# x`, text[:min(size, len(text))])
		}
		text = text[size:]
	}
	return nil
}
