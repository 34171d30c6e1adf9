package function

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// This file has the functions that measure and build strings. Those that take a part of one are in substring.go.

func init() {
	declareStringMeasures()
	declareConcatenation()
	text, int4 := types.Text, types.Int4
	define("upper", text, mapCharacters(func(_, r rune) rune { return unicode.ToUpper(r) }), text)
	define("lower", text, mapCharacters(func(_, r rune) rune { return unicode.ToLower(r) }), text)
	define("initcap", text, mapCharacters(func(previous, r rune) rune {
		if unicode.IsLetter(previous) || unicode.IsDigit(previous) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}), text)
	define("replace", text, building(appendReplaced), text, text, text)
	define("translate", text, building(appendTranslated), text, text, text)
	define("overlay", text, overlaying(countCharacters, prefixBytes), text, text, int4)
	define("overlay", text, overlaying(countCharacters, prefixBytes), text, text, int4, int4)
	define("repeat", text, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		return c.appendRepeated(dst, c.text(0, row), c.integer(1, row))
	}), text, int4)
	for name, atStart := range map[string]bool{"lpad": true, "rpad": false} {
		define(name, text, padStrings(atStart), text, int4)
		define(name, text, padStrings(atStart), text, int4, text)
	}
	define("reverse", text, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		for s := c.text(0, row); len(s) > 0; {
			r, size := utf8.DecodeLastRune(s)
			dst, s = utf8.AppendRune(dst, r), s[:len(s)-size]
		}
		return dst, nil
	}), text)
	define("md5", text, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		sum := md5.Sum(c.text(0, row))
		return hex.AppendEncode(dst, sum[:]), nil
	}), text).infallible()
	define("chr", text, building(appendCodePoint), int4)
	for _, t := range []types.Type{int4, types.Int8} {
		define("to_hex", text, building(func(dst []byte, c *Call, row int) ([]byte, error) {
			return strconv.AppendUint(dst, uint64(c.Args[0].Words[row])&(1<<t.IntBits()-1), 16), nil
		}), t).infallible()
	}
}

func countCharacters(text []byte) int {
	_, characters := types.CharacterOffset(text, len(text))
	return characters
}

func declareStringMeasures() {
	asChar := asBytes(types.Char)
	defineSafe1("length", asText, asInt4, func(s []byte) int64 { return int64(countCharacters(s)) }).
		alias("char_length", "character_length")
	defineSafe1("length", asChar, asInt4, func(s []byte) int64 { return int64(countCharacters(vector.TrimPadding(s))) }).
		alias("char_length", "character_length")
	for _, as := range []goType[[]byte]{asText, asChar} {
		defineSafe1("octet_length", as, asInt4, func(s []byte) int64 { return int64(len(s)) })
	}
	defineSafe1("ascii", asText, asInt4, func(s []byte) int64 {
		if r, size := utf8.DecodeRune(s); size > 0 {
			return int64(r)
		}
		return 0
	})
	defineSafe2("strpos", asText, asText, asInt4, func(s, sought []byte) int64 {
		if at := bytes.Index(s, sought); at >= 0 {
			return int64(countCharacters(s[:at]) + 1)
		}
		return 0
	}).alias("position")
	defineSafe2("starts_with", asText, asText, asBool, bytes.HasPrefix).alias("^@")
}

func declareConcatenation() {
	for _, args := range [][]types.Type{{types.Text, types.Text}, {types.Text, AnyNonArray}, {AnyNonArray, types.Text}} {
		define("||", types.Text, building(func(dst []byte, c *Call, row int) ([]byte, error) {
			writers := argumentWriters(c, textCaster)
			return writers[1](writers[0](dst, c.Args[0], row), c.Args[1], row), nil
		}), args...)
	}
	register(Func{Name: "concat", Args: []types.Type{Any}, Variadic: true, Result: types.Text, Volatility: Stable,
		Kernel: building(func(dst []byte, c *Call, row int) ([]byte, error) { return appendJoined(dst, c, row, 0, nil) })})
	join := building(func(dst []byte, c *Call, row int) ([]byte, error) {
		return appendJoined(dst, c, row, 1, c.text(0, row))
	})
	register(Func{Name: "concat_ws", Args: []types.Type{types.Text, Any}, Variadic: true, Result: types.Text, Volatility: Stable,
		Kernel: nullIfFirstIs(join)})
}

// nullIfFirstIs makes a kernel that is not strict give NULL where its first argument is.
func nullIfFirstIs(kernel Kernel) Kernel {
	return func(c *Call) error {
		err := kernel(c)
		for row, null := range c.Args[0].Nulls {
			if null {
				c.Out.SetNull(row)
			}
		}
		return err
	}
}

// argumentWriters chooses a writer for each argument, once.
func argumentWriters(c *Call, choose func(types.Type, types.Zone) rowWriter) []rowWriter {
	writers := memoOf[[]rowWriter](c)
	for _, t := range c.ArgTypes[len(*writers):] {
		*writers = append(*writers, choose(t, c.Env.Zone()))
	}
	return *writers
}

// appendJoined appends the arguments, from one of them on, that are not NULL.
func appendJoined(dst []byte, c *Call, row, from int, separator []byte) ([]byte, error) {
	writers := argumentWriters(c, outputWriter)
	var before []byte
	for i := from; i < len(c.Args); i++ {
		if !c.Args[i].IsNull(row) {
			dst, before = writers[i](append(dst, before...), c.Args[i], row), separator
		}
		if err := c.checkRoom(dst, 0); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func mapCharacters(convert func(previous, r rune) rune) Kernel {
	return building(func(dst []byte, c *Call, row int) ([]byte, error) {
		previous := ' '
		for _, r := range string(c.text(0, row)) {
			dst, previous = utf8.AppendRune(dst, convert(previous, r)), r
		}
		return dst, nil
	})
}

func appendReplaced(dst []byte, c *Call, row int) ([]byte, error) {
	s, old, replacement := c.text(0, row), c.text(1, row), c.text(2, row)
	if len(old) == 0 {
		return append(dst, s...), nil
	}
	if err := c.checkRoom(dst, len(s)+bytes.Count(s, old)*(len(replacement)-len(old))); err != nil {
		return nil, err
	}
	for {
		before, after, found := bytes.Cut(s, old)
		if dst = append(dst, before...); !found {
			return dst, nil
		}
		dst, s = append(dst, replacement...), after
	}
}

// translation maps each character of from to its replacement, or to 0 if it is dropped.
type translation struct {
	from, to     string
	replacements map[rune]rune
}

func appendTranslated(dst []byte, c *Call, row int) ([]byte, error) {
	t, from, to := memoOf[translation](c), c.text(1, row), c.text(2, row)
	if t.from != string(from) || t.to != string(to) {
		*t = translation{string(from), string(to), map[rune]rune{}}
		replacements := append(bytes.Runes(to), 0)
		for i, r := range slices.Backward(bytes.Runes(from)) {
			t.replacements[r] = replacements[min(i, len(replacements)-1)]
		}
	}
	for _, r := range string(c.text(0, row)) {
		if replacement, ok := t.replacements[r]; ok {
			r = replacement
		}
		if r != 0 {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst, nil
}

// overlaying returns the kernel of overlay, given how to count the units of a string and the bytes of its first few.
func overlaying(length func([]byte) int, prefix func([]byte, int) int) Kernel {
	return building(func(dst []byte, c *Call, row int) ([]byte, error) {
		s, placed, start := c.text(0, row), c.text(1, row), c.integer(2, row)
		end := start + length(placed)
		if len(c.Args) > 3 {
			end = start + c.integer(3, row)
		}
		switch {
		case start < 1:
			return nil, errNegativeLength
		case end != int(int32(end)):
			return nil, intRangeError(types.Int4)
		}
		return append(append(append(dst, s[:prefix(s, start-1)]...), placed...), s[prefix(s, end-1):]...), nil
	})
}

func (c *Call) appendRepeated(dst, s []byte, count int) ([]byte, error) {
	size := len(s) * max(count, 0)
	if err := c.checkRoom(dst, size); err != nil || size == 0 {
		return dst, err
	}
	start := len(dst)
	dst = vector.Grow(dst, size)[:start+size]
	for filled := copy(dst[start:], s); filled < size; filled *= 2 {
		copy(dst[start+filled:], dst[start:start+filled])
	}
	return dst, nil
}

func padStrings(atStart bool) Kernel {
	blank := []byte(" ")
	return building(func(dst []byte, c *Call, row int) ([]byte, error) {
		s, width, fill := c.text(0, row), max(c.integer(1, row), 0), blank
		if len(c.Args) > 2 {
			fill = c.text(2, row)
		}
		end, characters := types.CharacterOffset(s, width)
		if len(fill) == 0 {
			return append(dst, s[:end]...), nil
		}
		if !atStart {
			dst = append(dst, s[:end]...)
		}
		missing, fillCharacters := width-characters, countCharacters(fill)
		dst, err := c.appendRepeated(dst, fill, missing/fillCharacters)
		dst = append(dst, fill[:prefixBytes(fill, missing%fillCharacters)]...)
		if atStart {
			dst = append(dst, s[:end]...)
		}
		return dst, err
	})
}

func appendCodePoint(dst []byte, c *Call, row int) ([]byte, error) {
	switch r := rune(c.integer(0, row)); {
	case r < 0:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "character number must be positive")
	case r == 0:
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "null character not permitted")
	case r > unicode.MaxRune:
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "requested character too large for encoding: %d", r)
	case !utf8.ValidRune(r):
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", r)
	default:
		return utf8.AppendRune(dst, r), nil
	}
}
