package jsonb

import (
	"bytes"
	"cmp"
	"math"
	"strconv"

	"troupe/sql/sqlerr"
)

// A numeric's limits on the digits before and after its point.
const (
	maxIntegerDigits = 131072
	maxScale         = 16383
)

var errNumberOverflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")

// AppendNumberText appends a decimal number, which may have an exponent, as a numeric prints it.
func AppendNumberText(dst, written []byte) ([]byte, error) {
	written, negative := bytes.CutPrefix(written, []byte("-"))
	exponent := 0
	if at := bytes.IndexAny(written, "eE"); at >= 0 {
		n, _ := strconv.ParseInt(string(written[at+1:]), 10, 32) // One out of range saturates, and overflows below.
		written, exponent = written[:at], int(n)
	}
	whole, fraction, _ := bytes.Cut(written, []byte("."))
	var buffer [40]byte
	digits := bytes.TrimLeft(append(append(buffer[:0], whole...), fraction...), "0")
	scale := len(fraction) - exponent
	if scale > maxScale || exponent > math.MaxInt32/2 || len(digits) > 0 && len(digits)-scale > maxIntegerDigits {
		return dst, errNumberOverflow
	}
	if len(digits) == 0 {
		scale = max(scale, 0)
	} else if negative {
		dst = append(dst, '-')
	}
	switch before := len(digits) - scale; {
	case scale <= 0 && len(digits) == 0:
		return append(dst, '0'), nil
	case scale <= 0:
		return appendZeros(append(dst, digits...), -scale), nil
	case before <= 0:
		return append(appendZeros(append(dst, "0."...), -before), digits...), nil
	default:
		return append(append(append(dst, digits[:before]...), '.'), digits[before:]...), nil
	}
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// trimNumber returns the text that equal numbers share, and the length of what precedes its point.
func trimNumber(text []byte) (trimmed []byte, whole int) {
	point := bytes.IndexByte(text, '.')
	if point < 0 {
		return text, len(text)
	}
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte(".")), point
}

func compareNumbers(a, b []byte) int {
	switch aNegative, bNegative := a[0] == '-', b[0] == '-'; {
	case aNegative && bNegative:
		a, b = b, a
	case aNegative:
		return -1
	case bNegative:
		return 1
	}
	a, aWhole := trimNumber(a)
	b, bWhole := trimNumber(b)
	return cmp.Or(cmp.Compare(aWhole, bWhole), bytes.Compare(a, b))
}
