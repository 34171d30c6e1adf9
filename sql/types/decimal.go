package types

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"

	"troupe/sql/sqlerr"
)

// PostgreSQL's limits on the digits before and after a numeric's point.
const (
	maxIntegerDigits = 131072
	// MaxScale is the largest display scale.
	MaxScale = 16383
)

// Decimal is a numeric: NaN, an infinity, or an integer divided by 10^scale, where the scale
// is the number of digits displayed after the point. It is immutable, and its zero value is 0.
// Magnitudes of up to 128 bits need no allocation.
type Decimal struct {
	small uint128
	// large is the magnitude if it does not fit small, which is then zero.
	large *big.Int
	scale int32
	kind  decimalKind
}

// decimalKind is stored, so the numbers never change. Zero is never negative.
type decimalKind uint8

const (
	nonNegative decimalKind = iota
	negative
	plusInfinity
	minusInfinity
	notANumber
)

var (
	errNumericOverflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
	// ErrDivisionByZero is the error of every type's division by zero.
	ErrDivisionByZero = sqlerr.New(sqlerr.DivisionByZero, "division by zero")
)

// NewDecimal returns unscaled / 10^scale. The scale must not be negative.
func NewDecimal(unscaled int64, scale int) Decimal {
	if unscaled < 0 {
		return Decimal{small: uint128{lo: -uint64(unscaled)}, scale: int32(scale), kind: negative}
	}
	return Decimal{small: uint128{lo: uint64(unscaled)}, scale: int32(scale)}
}

// NewDecimal128 is NewDecimal for a two's complement integer of 128 bits.
func NewDecimal128(hi int64, lo uint64, scale int) Decimal {
	magnitude := uint128{uint64(hi), lo}
	if hi < 0 {
		magnitude = uint128{}.sub(magnitude)
	}
	return smallDecimal(hi < 0, magnitude, scale)
}

// DecimalNaN returns NaN.
func DecimalNaN() Decimal { return Decimal{kind: notANumber} }

// DecimalInf returns the infinity of a sign.
func DecimalInf(sign int) Decimal {
	if sign < 0 {
		return Decimal{kind: minusInfinity}
	}
	return Decimal{kind: plusInfinity}
}

func smallDecimal(isNegative bool, magnitude uint128, scale int) Decimal {
	d := Decimal{small: magnitude, scale: int32(scale)}
	if isNegative && !magnitude.isZero() {
		d.kind = negative
	}
	return d
}

// bigDecimal takes ownership of unscaled.
func bigDecimal(unscaled *big.Int, scale int) Decimal {
	isNegative := unscaled.Sign() < 0
	if unscaled.BitLen() <= 128 {
		var b [16]byte
		return smallDecimal(isNegative, uint128Of(unscaled.FillBytes(b[:])), scale)
	}
	d := Decimal{large: unscaled.Abs(unscaled), scale: int32(scale)}
	if isNegative {
		d.kind = negative
	}
	return d
}

// checked refuses a number with too many digits before its point.
func (d Decimal) checked() (Decimal, error) {
	if d.large != nil && d.large.BitLen() > 3*maxIntegerDigits && d.integerDigits() > maxIntegerDigits {
		return Decimal{}, errNumericOverflow
	}
	return d, nil
}

// unscaledAt returns a new integer that holds d * 10^scale, for a scale no less than d's.
func (d Decimal) unscaledAt(scale int) *big.Int {
	n := new(big.Int)
	if d.large != nil {
		n.Set(d.large)
	} else {
		b := d.small.bigEndian()
		n.SetBytes(b[:])
	}
	if scale > d.Scale() {
		n.Mul(n, bigPow10(scale-d.Scale()))
	}
	if d.kind == negative {
		n.Neg(n)
	}
	return n
}

func (d Decimal) unscaled() *big.Int { return d.unscaledAt(d.Scale()) }

// smallAt returns |d| * 10^scale, for a scale no less than d's, if that fits.
func (d Decimal) smallAt(scale int) (uint128, bool) {
	magnitude, ok := d.small.shifted(scale - d.Scale())
	return magnitude, ok && d.large == nil
}

// integerDigits returns the n for which 10^(n-1) <= |d| < 10^n. The number must not be zero.
func (d Decimal) integerDigits() int {
	if d.large == nil {
		return d.small.digits() - d.Scale()
	}
	n := int(float64(d.large.BitLen()) * math.Log10(2))
	if d.large.Cmp(bigPow10(n)) >= 0 {
		n++
	}
	return n - d.Scale()
}

// Scale returns the display scale.
func (d Decimal) Scale() int { return int(d.scale) }

// IsFinite reports whether d is neither NaN nor an infinity.
func (d Decimal) IsFinite() bool { return d.kind <= negative }

// IsNaN reports whether d is NaN.
func (d Decimal) IsNaN() bool { return d.kind == notANumber }

// IsZero reports whether d is zero.
func (d Decimal) IsZero() bool { return d.kind == nonNegative && d.large == nil && d.small.isZero() }

// Sign returns -1, 0 or 1. That of NaN is 1, since it sorts above every number.
func (d Decimal) Sign() int {
	switch {
	case d.kind == negative || d.kind == minusInfinity:
		return -1
	case d.IsZero():
		return 0
	}
	return 1
}

// Narrow returns the arguments of NewDecimal that give d, if there are any.
func (d Decimal) Narrow() (unscaled int64, scale int, ok bool) {
	switch {
	case d.large != nil || d.small.hi != 0:
	case d.kind == nonNegative && d.small.lo < 1<<63:
		return int64(d.small.lo), d.Scale(), true
	case d.kind == negative && d.small.lo <= 1<<63:
		return int64(-d.small.lo), d.Scale(), true
	}
	return 0, 0, false
}

// Int64 returns d rounded to an integer, if that fits.
func (d Decimal) Int64() (int64, bool) {
	n, _, ok := d.rescaled(0, halfUp).Narrow()
	return n, ok
}

// Encode appends d's stored form, which is the same for equal values of equal scale:
//
//	kind       one byte: 0 not negative, 1 negative, 2 Infinity, 3 -Infinity, 4 NaN
//	scale      a uvarint
//	magnitude  big-endian, without leading zero bytes, to the end of the value
//
// The first byte is also the version: another layout would take kinds of its own.
func (d Decimal) Encode(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, byte(d.kind)), uint64(d.scale))
	if d.large != nil {
		return append(dst, d.large.Bytes()...)
	}
	b := d.small.bigEndian()
	return append(dst, b[(128-d.small.bitLen())/8:]...)
}

// DecodeDecimal is the inverse of Encode. No bytes, which is what a NULL holds, give zero.
func DecodeDecimal(data []byte) Decimal {
	if len(data) == 0 {
		return Decimal{}
	}
	scale, n := binary.Uvarint(data[1:])
	d := Decimal{kind: decimalKind(data[0]), scale: int32(scale)}
	if magnitude := data[1+n:]; len(magnitude) > 16 {
		d.large = new(big.Int).SetBytes(magnitude)
	} else {
		d.small = uint128Of(magnitude)
	}
	return d
}

// Cmp orders numerics by value, with NaN above Infinity and equal to itself.
func (d Decimal) Cmp(other Decimal) int {
	if d.kind != other.kind || !d.IsFinite() {
		rank := [...]int8{minusInfinity: 0, negative: 1, nonNegative: 2, plusInfinity: 3, notANumber: 4}
		return cmp.Compare(rank[d.kind], rank[other.kind])
	}
	scale := max(d.Scale(), other.Scale())
	a, aFits := d.smallAt(scale)
	b, bFits := other.smallAt(scale)
	switch {
	case !aFits || !bFits:
		return d.unscaledAt(scale).Cmp(other.unscaledAt(scale))
	case d.kind == negative:
		return b.cmp(a)
	}
	return a.cmp(b)
}

// TrimScale returns d without the trailing zeros of its fraction.
func (d Decimal) TrimScale() Decimal {
	if d.large != nil {
		digits, zeros := d.large.Text(10), 0
		for zeros < d.Scale() && digits[len(digits)-1-zeros] == '0' {
			zeros++
		}
		return d.rescaled(d.Scale()-zeros, towardZero)
	}
	for d.scale > 0 {
		quotient, remainder := d.small.quoRem(10)
		if remainder != 0 {
			break
		}
		d.small = quotient
		d.scale--
	}
	return d
}
