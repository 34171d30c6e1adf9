package types

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"troupe/sql/sqlerr"
)

// cutSign removes a leading plus or minus.
func cutSign(s string) (rest string, isNegative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

// cutBase removes the prefix of a binary, octal or hexadecimal integer.
func cutBase(s string) (rest string, base int) {
	if len(s) > 2 && s[0] == '0' {
		if i := strings.IndexByte("box", s[1]|0x20); i >= 0 {
			return strings.TrimPrefix(s[2:], "_"), [...]int{2, 8, 16}[i]
		}
	}
	return s, 10
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isDigitOf(c byte, base int) bool {
	return int(c-'0') < min(base, 10) || base == 16 && (c|0x20)-'a' < 6
}

// cutDigits removes leading digits, which single underscores may separate, and returns them without those.
func cutDigits(s string, base int) (digits, rest string) {
	end := 0
	for end < len(s) && (isDigitOf(s[end], base) || s[end] == '_' && end > 0 && end+1 < len(s) && isDigitOf(s[end+1], base)) {
		end++
	}
	return strings.ReplaceAll(s[:end], "_", ""), s[end:]
}

// ParseDecimal reads any of PostgreSQL's forms of a numeric.
func ParseDecimal(text string) (Decimal, error) {
	trimmed := strings.Trim(text, whitespace)
	s, isNegative := cutSign(trimmed)
	var d Decimal
	switch {
	case strings.EqualFold(trimmed, "nan"):
		d = DecimalNaN()
	case strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity"):
		d = DecimalInf(1)
	default:
		number, ok := scanNumber(s)
		if !ok {
			return d, invalidSyntax(sqlerr.InvalidTextRepresentation, "numeric", text)
		}
		var err error
		if d, err = number.decimal(); err != nil {
			return d, err
		}
	}
	if isNegative {
		d = d.Neg()
	}
	return d, nil
}

// writtenNumber is digits in a base, times 10^exponent.
type writtenNumber struct {
	digits         string
	base, exponent int
}

func scanNumber(s string) (n writtenNumber, ok bool) {
	s, n.base = cutBase(s)
	n.digits, s = cutDigits(s, n.base)
	if n.base == 10 && strings.HasPrefix(s, ".") {
		var fraction string
		fraction, s = cutDigits(s[1:], 10)
		n.digits, n.exponent = n.digits+fraction, -len(fraction)
	}
	if n.base == 10 && s != "" && s[0]|0x20 == 'e' {
		unsigned, isNegative := cutSign(s[1:])
		var digits string
		if digits, s = cutDigits(unsigned, 10); digits == "" {
			return n, false
		}
		exponent, _ := strconv.ParseInt(digits, 10, 32) // One out of range saturates, and overflows later.
		if isNegative {
			exponent = -exponent
		}
		n.exponent += int(exponent)
	}
	return n, n.digits != "" && s == ""
}

func (n writtenNumber) decimal() (Decimal, error) {
	digits := strings.TrimLeft(n.digits, "0")
	switch {
	case -n.exponent > MaxScale || n.exponent > math.MaxInt32/2:
		return Decimal{}, errNumericOverflow
	case digits == "":
		return NewDecimal(0, max(-n.exponent, 0)), nil
	case float64(len(digits)-1)*math.Log10(float64(n.base))+float64(n.exponent) > maxIntegerDigits:
		return Decimal{}, errNumericOverflow
	}
	d := Decimal{scale: int32(-n.exponent)}
	if n.base == 10 && len(digits) <= max128Digits {
		for _, digit := range []byte(digits) {
			d.small, _ = d.small.shifted(1)
			d.small, _ = d.small.add(uint128{lo: uint64(digit - '0')})
		}
	} else {
		unscaled, _ := new(big.Int).SetString(digits, n.base)
		d = bigDecimal(unscaled, d.Scale())
	}
	return d.rescaled(max(d.Scale(), 0), towardZero).checked()
}

// Append appends d's text form.
func (d Decimal) Append(dst []byte) []byte {
	if d.Sign() < 0 {
		dst = append(dst, '-')
	}
	start := len(dst)
	switch {
	case d.IsNaN():
		return append(dst, "NaN"...)
	case !d.IsFinite():
		return append(dst, "Infinity"...)
	case d.large != nil:
		dst = d.large.Append(dst, 10)
	default:
		dst = d.small.appendDigits(dst)
	}
	if d.scale == 0 {
		return dst
	}
	dst = padZeros(dst, start, d.Scale()+1)
	return slices.Insert(dst, len(dst)-d.Scale(), '.')
}

func (a uint128) appendDigits(dst []byte) []byte {
	if a.hi == 0 {
		return strconv.AppendUint(dst, a.lo, 10)
	}
	high, low := a.quoRem(powersOfTen[maxWordDigits].lo)
	return appendPadded(high.appendDigits(dst), low, maxWordDigits)
}

// padZeros puts zeros before dst[start:] until that has a width.
func padZeros(dst []byte, start, width int) []byte {
	missing := start + width - len(dst)
	if missing <= 0 {
		return dst
	}
	dst = slices.Grow(dst, missing)[:start+width]
	copy(dst[start+missing:], dst[start:])
	for i := range missing {
		dst[start+i] = '0'
	}
	return dst
}

func appendPadded(dst []byte, n uint64, width int) []byte {
	return padZeros(strconv.AppendUint(dst, n, 10), len(dst), width)
}

func (d Decimal) String() string { return string(d.Append(nil)) }

// Float64 returns the nearest float64, which is an infinity or zero if d is out of its range.
func (d Decimal) Float64() float64 {
	// The quotient of two exact floats is rounded correctly.
	if unscaled, scale, ok := d.Narrow(); ok && d.small.lo <= 1<<53 && scale <= 22 {
		return float64(unscaled) / math.Pow10(scale)
	}
	var buffer [48]byte
	f, _ := strconv.ParseFloat(string(d.Append(buffer[:0])), 64)
	return f
}

// DecimalOfFloat returns f to a number of significant digits, at most 17.
func DecimalOfFloat(f float64, digits int) Decimal {
	switch {
	case math.IsNaN(f):
		return DecimalNaN()
	case math.IsInf(f, 0):
		return DecimalInf(int(math.Copysign(1, f)))
	}
	var buffer [32]byte
	mantissa, exponentText, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], f, 'e', digits-1, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(exponentText))
	var unscaled uint64
	for _, c := range mantissa {
		if isDigit(c) {
			unscaled = unscaled*10 + uint64(c-'0')
		}
	}
	d := smallDecimal(f < 0, uint128{lo: unscaled}, digits-1-exponent).TrimScale()
	return d.rescaled(max(d.Scale(), 0), towardZero)
}

// Scientific returns d with an exponent, and some digits after the point. Rounding may leave 10 before it.
func (d Decimal) Scientific(scale int) string {
	if !d.IsFinite() {
		return d.String()
	}
	exponent := 0
	if !d.IsZero() {
		exponent = d.integerDigits() - 1
		d.scale += int32(exponent)
	}
	return fmt.Sprintf("%se%+03d", d.rescaled(scale, halfUp), exponent)
}
