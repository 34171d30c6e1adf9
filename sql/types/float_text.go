package types

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"troupe/sql/sqlerr"
)

// floatFormat describes a float type.
type floatFormat struct {
	bits, mantissaBits int
	// From fixedBelow up, a number is written with an exponent.
	fixedBelow float64
}

func (t Type) floatFormat() floatFormat {
	if t.OID == Float4OID {
		return floatFormat{32, 24, 1e6}
	}
	return floatFormat{64, 53, 1e15}
}

func parseFloat(t Type, text []byte) (float64, error) {
	// Go and C agree on whatever Go reads, but for underscores and numbers that underflow to zero.
	if bytes.IndexByte(text, '_') < 0 {
		if f, err := strconv.ParseFloat(string(text), t.floatFormat().bits); err == nil && (f != 0 || len(bytes.Trim(text, "0.")) == 0) {
			return f, nil
		}
	}
	trimmed := bytes.Trim(text, whitespace)
	s := strings.ToLower(string(trimmed))
	unsigned, _ := cutSign(s)
	if unsigned == "nan" {
		return math.NaN(), nil
	}
	exponentMark := "e"
	if strings.HasPrefix(unsigned, "0x") {
		if exponentMark = "p"; !strings.Contains(s, "p") {
			s += "p0" // C makes a hexadecimal exponent optional, and Go does not.
		}
	}
	f, err := strconv.ParseFloat(s, t.floatFormat().bits)
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.Contains(s, "_") {
		return 0, invalidSyntax(sqlerr.InvalidTextRepresentation, t.String(), string(text))
	}
	if mantissa, _, _ := strings.Cut(unsigned, exponentMark); err != nil || f == 0 && strings.Trim(mantissa, "0.x") != "" {
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, string(trimmed), t)
	}
	return f, nil
}

// appendFloat appends the fewest digits that identify f.
func appendFloat(dst []byte, t Type, f float64) []byte {
	format, magnitude := t.floatFormat(), math.Abs(f)
	smallest := 1e-4
	if t.OID == Float4OID {
		smallest = float64(float32(smallest))
	}
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case f == 0 || magnitude >= smallest && magnitude < format.fixedBelow:
		return strconv.AppendFloat(dst, f, 'f', -1, format.bits)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'e', -1, format.bits)
	// Go may pick a number halfway to the next float, if that rounds to f. PostgreSQL never does.
	for format.isHalfway(dst[start:], f) {
		mantissa, _, _ := bytes.Cut(dst[start:], []byte("e"))
		_, fraction, _ := bytes.Cut(mantissa, []byte("."))
		dst = strconv.AppendFloat(dst[:start], f, 'e', len(fraction)+1, format.bits)
	}
	return dst
}

// isHalfway reports whether text, which reads back as f, is just as near to another float.
func (format floatFormat) isHalfway(text []byte, f float64) bool {
	// Outside this range a halfway number has too many digits to be chosen.
	if magnitude := math.Abs(f); magnitude < math.Ldexp(1, format.mantissaBits) || magnitude > 1e41 {
		return false
	}
	written, _, _ := big.ParseFloat(string(text), 10, 256, big.ToNearestEven)
	return written.MinPrec() == uint(format.mantissaBits)+1
}
