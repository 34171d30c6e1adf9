package function

import (
	"bytes"
	"math"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the functions of bit strings, which are held as the digits 0 and 1.

var asBit = asBytes(types.Bit)

func init() {
	declareBitCasts()
	declareBitOperators()
	bit, int4 := types.Bit, types.Int4
	defineSafe1("length", asBit, asInt4, func(s []byte) int64 { return int64(len(s)) }).alias("bit_length")
	defineSafe1("octet_length", asBit, asInt4, func(s []byte) int64 { return int64(len(s)+7) / 8 })
	defineSafe1("bit_count", asBit, asInt8, func(s []byte) int64 { return int64(bytes.Count(s, []byte("1"))) })
	defineSafe2("position", asBit, asBit, asInt4, func(s, sought []byte) int64 { return int64(min(bytes.Index(s, sought)+1, len(s))) })
	define("substring", bit, slicing(substringToEnd), bit, int4)
	define("substring", bit, substringOfLength, bit, int4, int4)
	define("overlay", bit, overlaying(countCharacters, prefixBytes), bit, bit, int4)
	define("overlay", bit, overlaying(countCharacters, prefixBytes), bit, bit, int4, int4)
	define2("get_bit", asBit, asInt4, asInt4, func(s []byte, at int64) (int64, error) {
		if err := checkBitIndex(s, at); err != nil {
			return 0, err
		}
		return int64(s[at] & 1), nil
	})
	define("set_bit", bit, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		s, at, value := c.text(0, row), c.integer(1, row), c.integer(2, row)
		if err := checkBitIndex(s, int64(at)); err != nil {
			return nil, err
		} else if value&^1 != 0 {
			return nil, errNotABit
		}
		return append(append(append(dst, s[:at]...), '0'+byte(value)), s[at+1:]...), nil
	}), bit, int4, int4)
}

var errNotABit = sqlerr.New(sqlerr.InvalidParameterValue, "new bit must be 0 or 1")

func checkBitIndex(s []byte, at int64) error {
	if at < 0 || at >= int64(len(s)) {
		return sqlerr.New(sqlerr.ArraySubscriptError, "bit index %d out of valid range (0..%d)", at, len(s)-1)
	}
	return nil
}

func appendZeroBits(dst []byte, count int) []byte { return types.AppendBits(dst, 0, count) }

func declareBitCasts() {
	defineRelabel(types.Bit, types.Varbit, Implicit)
	defineRelabel(types.Varbit, types.Bit, Implicit)
	for _, t := range []types.Type{types.Int4, types.Int8} {
		defineCast(t, types.Bit, Explicit, building(func(dst []byte, c *Call, row int) ([]byte, error) {
			return types.AppendBits(dst, c.Args[0].Words[row], max(int(c.Result.Mod), 1)), nil
		})).NeedsModifier = true
		defineCast(types.Bit, t, Explicit, lift1(asBit, asWord(t), func(s []byte) (n int64, _ error) {
			if len(s) > 8*int(t.Size()) {
				return 0, intRangeError(t)
			}
			for _, digit := range s {
				n = n<<1 | int64(digit&1)
			}
			if t == types.Int4 && n > math.MaxInt32 {
				n -= 1 << 32
			}
			return n, nil
		}))
	}
	for _, t := range []types.Type{types.Bit, types.Varbit} {
		defineModifierCast(" uncut", t, building(func(dst []byte, c *Call, row int) ([]byte, error) {
			return append(dst, c.text(0, row)...), c.Result.CheckBitLength(len(c.text(0, row)))
		}), false)
		defineModifierCast("", t, building(func(dst []byte, c *Call, row int) ([]byte, error) {
			s, length := c.text(0, row), int(c.Result.Mod)
			if length == types.NoMod || t == types.Varbit && len(s) < length {
				length = len(s)
			}
			return appendZeroBits(append(dst, s[:min(len(s), length)]...), length-len(s)), nil
		}), true)
	}
}

func declareBitOperators() {
	bit := types.Bit
	for name, combine := range map[string]func(a, b byte) byte{
		"&": func(a, b byte) byte { return a & b },
		"|": func(a, b byte) byte { return a | b },
		"#": func(a, b byte) byte { return a ^ b | '0' },
	} {
		define(name, bit, building(func(dst []byte, c *Call, row int) ([]byte, error) {
			a, b := c.text(0, row), c.text(1, row)
			if len(a) != len(b) {
				return nil, sqlerr.New(sqlerr.StringDataLengthMismatch, "cannot combine bit strings of different sizes")
			}
			for i := range a {
				dst = append(dst, combine(a[i], b[i]))
			}
			return dst, nil
		}), bit, bit)
	}
	define("~", bit, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		for _, digit := range c.text(0, row) {
			dst = append(dst, digit^1)
		}
		return dst, nil
	}), bit)
	for name, direction := range map[string]int{"<<": 1, ">>": -1} {
		define(name, bit, building(func(dst []byte, c *Call, row int) ([]byte, error) {
			s := c.text(0, row)
			left := max(min(direction*c.integer(1, row), len(s)), -len(s))
			return appendZeroBits(append(appendZeroBits(dst, -left), s[max(left, 0):len(s)+min(left, 0)]...), left), nil
		}), bit, types.Int4)
	}
	define("||", types.Varbit, joinBytes, types.Varbit, types.Varbit)
}
