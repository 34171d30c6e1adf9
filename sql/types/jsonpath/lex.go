package jsonpath

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"troupe/sql/sqlerr"
	"troupe/sql/types/jsonb"
	"troupe/sql/types/jsontext"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	symbolToken
	wordToken
	stringToken
	variableToken
	integerToken
	numberToken
)

// token has a text without quotes and escapes. That of a number is as a numeric prints it.
type token struct {
	kind tokenKind
	text string
}

const (
	blanks  = " \t\n\r\f"
	symbols = "?%$.[]{}()|&!=<>@#,*:-+/"
	// maxBasedDigits is more binary digits than a numeric holds.
	maxBasedDigits = 440000
)

var (
	pairedSymbols = strings.Fields("&& || ** <= >= == <> !=")
	basedInteger  = regexp.MustCompile(`^0([xX][[:xdigit:]](_?[[:xdigit:]])*|[oO][0-7](_?[0-7])*|[bB][01](_?[01])*)`)
	decimalNumber = regexp.MustCompile(`^((0|[1-9](_?\d)*)(\.(\d(_?\d)*)?)?|\.\d(_?\d)*)([eE][-+]?\d(_?\d)*)?`)
	codeEscape    = regexp.MustCompile(`^\\(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|u\{[[:xdigit:]]{1,6}\})`)
)

func syntaxError(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.SyntaxError, format, args...)
}

func startsWithOneOf(text, set string) bool {
	return text != "" && strings.IndexByte(set, text[0]) >= 0
}

func startsWord(text string) bool { return text != "" && !startsWithOneOf(text, blanks+symbols+`"\`) }

// cutToken removes the first token.
func cutToken(text string) (t token, rest string, err error) {
	const digits = "0123456789"
	for text = strings.TrimLeft(text, blanks); strings.HasPrefix(text, "/*"); text = strings.TrimLeft(text, blanks) {
		var closed bool
		if _, text, closed = strings.Cut(text[2:], "*/"); !closed {
			return t, "", syntaxError("unexpected end of comment in jsonpath input")
		}
	}
	switch {
	case text == "":
		return t, "", nil
	case text[0] == '"':
		return cutCharacters(stringToken, text[1:])
	case strings.HasPrefix(text, `$"`):
		return cutCharacters(variableToken, text[2:])
	case text[0] == '$' && startsWord(text[1:]):
		for rest = text[1:]; startsWord(rest); {
			rest = rest[1:]
		}
		return token{variableToken, text[1 : len(text)-len(rest)]}, rest, nil
	case startsWithOneOf(strings.TrimPrefix(text, "."), digits):
		return cutNumber(text)
	case !startsWithOneOf(text, symbols):
		return cutCharacters(wordToken, text)
	}
	for _, pair := range pairedSymbols {
		if strings.HasPrefix(text, pair) {
			return token{symbolToken, strings.Replace(pair, "<>", "!=", 1)}, text[2:], nil
		}
	}
	return token{symbolToken, text[:1]}, text[1:], nil
}

func cutNumber(text string) (t token, rest string, err error) {
	written := basedInteger.FindString(text)
	decimal := written
	if written == "" {
		written = decimalNumber.FindString(text)
		decimal = strings.ReplaceAll(written, "_", "")
	} else if len(written) > maxBasedDigits {
		return t, "", sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
	} else if n, ok := new(big.Int).SetString(written, 0); ok {
		decimal = n.String()
	}
	if rest = text[len(written):]; startsWord(rest) {
		return t, "", syntaxError(`trailing junk after numeric literal at or near "%s" of jsonpath input`, written)
	}
	if t.kind = integerToken; strings.ContainsAny(decimal, ".eE") {
		t.kind = numberToken
	}
	printed, err := jsonb.AppendNumberText(nil, []byte(decimal))
	t.text = string(printed)
	return t, rest, err
}

// cutCharacters removes a word, or else what is left of a quoted text.
func cutCharacters(kind tokenKind, text string) (t token, rest string, err error) {
	var read []byte
	for {
		switch {
		case strings.HasPrefix(text, `\`):
			var r rune
			if r, text, err = cutEscape(text); err != nil {
				return t, "", err
			}
			read = utf8.AppendRune(read, r)
		case kind == wordToken && !startsWord(text):
			return token{kind, string(read)}, text, nil
		case text == "":
			return t, "", syntaxError("unterminated quoted string at end of jsonpath input")
		case text[0] == '"':
			return token{kind, string(read)}, text[1:], nil
		default:
			read, text = append(read, text[0]), text[1:]
		}
	}
}

func cutCode(text string) (r rune, rest string, ok bool) {
	written := codeEscape.FindString(text)
	n, err := strconv.ParseInt(strings.Trim(written, `\xu{}`), 16, 32)
	return rune(n), text[len(written):], err == nil
}

func cutEscape(text string) (r rune, rest string, err error) {
	r, rest, isCode := cutCode(text)
	switch {
	case isCode && r == 0:
		return 0, "", jsontext.ErrNUL
	case isCode && utf16.IsSurrogate(r):
		low, rest, _ := cutCode(rest)
		if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
			return 0, "", sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type jsonpath").
				WithDetail("A Unicode high surrogate must be followed by a low one, and a low one must follow a high one.")
		}
		return r, rest, nil
	case isCode && r <= utf8.MaxRune:
		return r, rest, nil
	case len(text) == 1 || startsWithOneOf(text[1:], "xu\n"):
		return 0, "", syntaxError("invalid escape sequence in jsonpath input")
	}
	if i := strings.IndexByte("bfnrtv", text[1]); i >= 0 {
		return rune("\b\f\n\r\t\v"[i]), text[2:], nil
	}
	r, size := utf8.DecodeRuneInString(text[1:])
	return r, text[1+size:], nil
}
