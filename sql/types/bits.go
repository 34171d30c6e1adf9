package types

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"troupe/sql/sqlerr"
)

// The OIDs of bit strings.
const (
	BitOID    OID = 1560
	VarbitOID OID = 1562
)

// BitCategory is that of bit strings.
const BitCategory Category = 'V'

// Bit and Varbit are held as their text, a byte for each bit, which orders as they do. The modifier is the length.
var (
	Bit    = Of(BitOID)
	Varbit = Of(VarbitOID)
)

func init() {
	for _, d := range []declaration{
		{oid: BitOID, array: 1561, internalName: "bit", sqlName: "bit"},
		{oid: VarbitOID, array: 1563, internalName: "varbit", sqlName: "bit varying", preferred: true},
	} {
		d.size, d.class, d.category = -1, ClassBytes, BitCategory
		d.withModifiers, d.modifiedName = Type.withBitLength, func(t Type) string { return fmt.Sprintf("%s(%d)", t.Base(), t.Mod) }
		d.parse, d.parseBinary, d.appendBinary = parseBits, parseBinaryBits, appendBinaryBits
		d.appendText = func(dst []byte, _ Type, v Value, _ Zone) []byte { return append(dst, v.Bytes...) }
		declare(d)
	}
}

func (t Type) withBitLength(mods []int32) (Type, error) {
	switch {
	case len(mods) > 1:
		return Unknown, errManyModifiers
	case mods[0] < 1 || mods[0] > 8*maxStringLength:
		return badModifier("length for type %s must be between 1 and %d", t.InternalName(), 8*maxStringLength)
	}
	return t.WithMod(mods[0]), nil
}

// CheckBitLength refuses a bit string whose length the type's modifier does not allow.
func (t Type) CheckBitLength(length int) error {
	switch {
	case t.Mod == NoMod:
	case t.OID == BitOID && length != int(t.Mod):
		return sqlerr.New(sqlerr.StringDataLengthMismatch, "bit string length %d does not match type %s", length, t)
	case length > int(t.Mod):
		return sqlerr.New(sqlerr.StringDataRightTruncation, "bit string too long for type %s", t)
	}
	return nil
}

// parseBits reads binary digits, which may follow a B, or hexadecimal ones after an X.
func parseBits(_ Clock, t Type, text []byte) (Value, error) {
	width, base := 1, "binary"
	if len(text) > 0 && text[0]|0x20 == 'x' {
		text, width, base = text[1:], 4, "hexadecimal"
	} else if len(text) > 0 && text[0]|0x20 == 'b' {
		text = text[1:]
	}
	if err := t.CheckBitLength(width * len(text)); err != nil {
		return Null, err
	}
	bits := make([]byte, 0, width*len(text))
	for i, c := range text {
		digit := hexDigit(c)
		if digit < 0 || digit >= 1<<width {
			r, _ := utf8.DecodeRune(text[i:])
			return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `"%c" is not a valid %s digit`, r, base)
		}
		bits = AppendBits(bits, int64(digit), width)
	}
	return Value{Bytes: string(bits)}, nil
}

// AppendBits appends the lowest bits of a number, whose sign fills any beyond 64.
func AppendBits(dst []byte, n int64, count int) []byte {
	for shift := count - 1; shift >= 0; shift-- {
		dst = append(dst, '0'+byte(n>>shift&1))
	}
	return dst
}

// The binary form is the length, and then eight bits to a byte.
func parseBinaryBits(t Type, data []byte) (Value, error) {
	r := binaryReader{rest: data}
	length := r.int32()
	if r.err != nil {
		return Null, r.err
	} else if length < 0 {
		return Null, sqlerr.New(sqlerr.InvalidBinaryRepresentation, "invalid length in external bit string")
	} else if err := checkBinarySize(r.rest, (length+7)/8); err != nil {
		return Null, err
	}
	var bits []byte
	for _, b := range r.rest {
		bits = AppendBits(bits, int64(b), 8)
	}
	return Value{Bytes: string(bits[:length])}, t.CheckBitLength(length)
}

func appendBinaryBits(dst []byte, _ Type, v Value) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(v.Bytes)))
	start := len(dst)
	dst = append(dst, make([]byte, (len(v.Bytes)+7)/8)...)
	for i := range len(v.Bytes) {
		dst[start+i/8] |= v.Bytes[i] & 1 << (7 - i%8)
	}
	return dst
}
