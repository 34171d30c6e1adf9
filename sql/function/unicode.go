package function

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func init() {
	text := types.Text
	for _, args := range [][]types.Type{{text}, {text, text}} {
		define("normalize", text, building(appendNormalized), args...)
		define("is_normalized", types.Bool, perRow(asBool, func(c *Call, row int) (bool, error) {
			normal, err := appendNormalized(nil, c, row)
			return bytes.Equal(normal, c.text(0, row)), err
		}), args...)
	}
	define("unistr", text, building(appendUnistr), text)
}

var normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func appendNormalized(dst []byte, c *Call, row int) ([]byte, error) {
	name := "NFC"
	if len(c.Args) > 1 {
		name = string(c.text(1, row))
	}
	form, ok := normalForms[strings.ToUpper(name)]
	if !ok {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid normalization form: %s", name)
	}
	s, joiner := c.text(0, row), []byte(norm.GraphemeJoiner)
	normal := form.Bytes(s)
	if bytes.Count(normal, joiner) != bytes.Count(s, joiner) {
		// The library breaks up such a run, where PostgreSQL keeps it whole.
		return nil, sqlerr.Unsupported("normalizing more than 30 combining marks in a row")
	}
	return append(dst, normal...), nil
}

var errSurrogatePair = sqlerr.New(sqlerr.SyntaxError, "invalid Unicode surrogate pair")

func appendUnistr(dst []byte, c *Call, row int) ([]byte, error) {
	// high is the first half of a surrogate pair, while the second is awaited.
	var high rune
	for rest := c.text(0, row); len(rest) > 0; {
		if isDoubled := bytes.HasPrefix(rest, []byte(`\\`)); rest[0] != '\\' || isDoubled {
			if high != 0 {
				return nil, errSurrogatePair
			}
			dst, rest = append(dst, rest[0]), rest[1+oneIf(isDoubled):]
			continue
		}
		r, size, err := unicodeEscape(rest[1:])
		switch rest = rest[1+size:]; {
		case err != nil:
			return nil, err
		case high != 0 != (r >= 0xdc00 && r < 0xe000):
			return nil, errSurrogatePair
		case high != 0:
			dst, high = utf8.AppendRune(dst, utf16.DecodeRune(high, r)), 0
		case utf16.IsSurrogate(r):
			high = r
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	if high != 0 {
		return nil, errSurrogatePair
	}
	return dst, nil
}

// unicodeEscape reads XXXX, uXXXX, +XXXXXX or UXXXXXXXX.
func unicodeEscape(text []byte) (r rune, size int, err error) {
	prefix, digits := 0, 4
	if at := slices.Index([]string{"u", "+", "U"}, string(text[:min(len(text), 1)])); at >= 0 {
		prefix, digits = 1, 4+2*at
	}
	code, err := strconv.ParseUint(string(text[prefix:min(len(text), prefix+digits)]), 16, 32)
	switch {
	case err != nil || len(text) < prefix+digits:
		return 0, 0, sqlerr.New(sqlerr.SyntaxError, "invalid Unicode escape").WithHint(`Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.`)
	case code == 0 || code > utf8.MaxRune:
		return 0, 0, sqlerr.New(sqlerr.InvalidParameterValue, "invalid Unicode code point: %04X", code)
	}
	return rune(code), prefix + digits, nil
}

// RequireASCII gives its argument, and refuses one that has other characters.
var RequireASCII = defineConstruct("ASCII", true, func(c *Call) error {
	for row := range c.Rows {
		if !types.IsASCII(c.text(0, row)) {
			return sqlerr.Unsupported(`letter case or a regular expression under COLLATE "C" for text that is not ASCII`)
		}
	}
	return keepValues(c)
})
