package jsontext

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"troupe/sql/sqlerr"
)

// The letters that may follow a backslash, other than u, and the characters that they stand for.
const (
	escapeLetters = `"\bfnrt/`
	escaped       = "\"\\\b\f\n\r\t/"
)

// ErrNUL is the error for the escape of a character that text cannot hold.
var ErrNUL = sqlerr.New(sqlerr.UntranslatableCharacter, "unsupported Unicode escape sequence").
	WithDetail(`\u0000 cannot be converted to text.`)

func scanString(text []byte, start int) (end int, err error) {
	for at := start + 1; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			return at + 1, nil
		case c < ' ':
			return 0, invalid("Character with value 0x%02x must be escaped.", c)
		case c != '\\' || at+1 == len(text):
		case text[at+1] == 'u':
			if _, ok := codeUnit(text[at:]); !ok {
				return 0, invalid(`"\u" must be followed by four hexadecimal digits.`)
			}
		case strings.IndexByte(escapeLetters, text[at+1]) < 0:
			r, _ := utf8.DecodeRune(text[at+1:])
			return 0, invalid(`Escape sequence "\%c" is invalid.`, r)
		default:
			at++
		}
	}
	return 0, errEndedEarly
}

const codeUnitBytes = len(`\u0000`)

// codeUnit reads a leading \uXXXX.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < codeUnitBytes || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(string(text[2:codeUnitBytes]), 16, 16)
	return rune(n), err == nil
}

// Unquote appends the characters of a string token. It refuses a NUL and half of a surrogate pair.
func Unquote(dst, token []byte) ([]byte, error) {
	for rest := token[1 : len(token)-1]; ; {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			return append(dst, rest...), nil
		}
		dst, rest = append(dst, rest[:at]...), rest[at:]
		r, isUnit := codeUnit(rest)
		switch {
		case !isUnit:
			dst, rest = append(dst, escaped[strings.IndexByte(escapeLetters, rest[1])]), rest[2:]
			continue
		case r == 0:
			return dst, ErrNUL
		case utf16.IsSurrogate(r):
			rest = rest[codeUnitBytes:]
			low, _ := codeUnit(rest)
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				return dst, invalid("A Unicode high surrogate must be followed by a low one, and a low one must follow a high one.")
			}
		}
		dst, rest = utf8.AppendRune(dst, r), rest[codeUnitBytes:]
	}
}

// Quote appends a string token.
func Quote(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	plain := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, plain = append(dst, text[plain:i]...), i+1
		if letter := strings.IndexByte(escaped, c); letter >= 0 {
			dst = append(dst, '\\', escapeLetters[letter])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(dst, text[plain:]...), '"')
}
