package types

import (
	"bytes"
	"encoding/binary"
	"slices"

	"troupe/sql/sqlerr"
)

var (
	errShortBinary = sqlerr.New(sqlerr.ProtocolViolation, "insufficient data left in message")
	errLongBinary  = sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format")
)

func checkBinarySize(data []byte, size int) error {
	switch {
	case len(data) < size:
		return errShortBinary
	case len(data) > size:
		return errLongBinary
	}
	return nil
}

// ParseBinary reads the protocol's binary form of a value, and applies the type's modifier as an assignment does.
func ParseBinary(t Type, data []byte) (Value, error) { return t.declaration().parseBinary(t, data) }

// AppendBinary appends the protocol's binary form of a value that is not NULL.
func AppendBinary(dst []byte, t Type, v Value) []byte { return t.declaration().appendBinary(dst, t, v) }

// parseBinaryWord reads a signed, big-endian integer of the type's size.
func parseBinaryWord(t Type, data []byte) (Value, error) {
	if err := checkBinarySize(data, int(t.Size())); err != nil {
		return Null, err
	}
	word := int64(int8(data[0]))
	for _, b := range data[1:] {
		word = word<<8 | int64(b)
	}
	return IntValue(word), nil
}

func appendBinaryWord(dst []byte, t Type, v Value) []byte {
	var word [8]byte
	binary.BigEndian.PutUint64(word[:], uint64(v.Word))
	return append(dst, word[len(word)-int(t.Size()):]...)
}

func appendBytes(dst []byte, _ Type, v Value) []byte { return append(dst, v.Bytes...) }

// A numeric travels as 16-bit fields: a count of base-10000 digits, the power of the first,
// a sign and the display scale, and then the digits.
const binaryDecimalHeader = 8

var binarySigns = [...]uint16{nonNegative: 0, negative: 0x4000, plusInfinity: 0xd000, minusInfinity: 0xf000, notANumber: 0xc000}

// AppendWire appends the protocol's binary form.
func (d Decimal) AppendWire(dst []byte) []byte {
	var textBuffer [64]byte
	var groupBuffer [16]uint16
	groups, weight := groupBuffer[:0], 0
	if d.IsFinite() && !d.IsZero() {
		weight, _ = d.leadingGroup()
		power := d.integerDigits() - 1
		group := uint16(0)
		for _, c := range bytes.TrimRight(bytes.TrimLeft(d.Append(textBuffer[:0]), "-0."), "0.") {
			if c == '.' {
				continue
			}
			group += uint16(c-'0') * uint16(Pow10(power&3))
			if power&3 == 0 {
				groups, group = append(groups, group), 0
			}
			power--
		}
		if group != 0 {
			groups = append(groups, group)
		}
	}
	if !d.IsFinite() && !d.IsNaN() {
		d.scale = 32 // It means nothing, but is what PostgreSQL sends.
	}
	for _, field := range [...]uint16{uint16(len(groups)), uint16(weight), binarySigns[d.kind], uint16(d.scale)} {
		dst = binary.BigEndian.AppendUint16(dst, field)
	}
	for _, group := range groups {
		dst = binary.BigEndian.AppendUint16(dst, group)
	}
	return dst
}

func parseBinaryDecimal(data []byte) (Decimal, error) {
	if len(data) < binaryDecimalHeader {
		return Decimal{}, errShortBinary
	}
	invalid := func(field string) (Decimal, error) {
		return Decimal{}, sqlerr.New(sqlerr.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, field)
	}
	field := func(i int) uint16 { return binary.BigEndian.Uint16(data[2*i:]) }
	count, weight, kind, scale := int(field(0)), int(int16(field(1))), slices.Index(binarySigns[:], field(2)), int(field(3))
	switch {
	case kind < 0:
		return invalid("sign")
	case scale > MaxScale:
		return invalid("scale")
	}
	if err := checkBinarySize(data, binaryDecimalHeader+2*count); err != nil {
		return Decimal{}, err
	}
	if decimalKind(kind) > negative {
		return Decimal{kind: decimalKind(kind)}, nil
	}
	var digits []byte
	for i := range count {
		group := field(binaryDecimalHeader/2 + i)
		if group > 9999 {
			return invalid("digit")
		}
		digits = appendPadded(digits, uint64(group), groupDigits)
	}
	// Digits beyond the display scale are dropped.
	exponent := (weight + 1 - count) * groupDigits
	if hidden := -scale - exponent; hidden > 0 {
		digits, exponent = digits[:max(len(digits)-hidden, 0)], -scale
	}
	d, err := writtenNumber{string(digits), 10, exponent}.decimal()
	if decimalKind(kind) == negative {
		d = d.Neg()
	}
	return d.rescaled(scale, towardZero), err
}
