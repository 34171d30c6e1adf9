// Package jsontext reads and writes JSON as text, by PostgreSQL's rules. Text is valid UTF-8.
package jsontext

import (
	"troupe/sql/sqlerr"
)

// MaxDepth is how deeply arrays and objects may nest.
const MaxDepth = 10000

// ErrTooDeep is the error for nesting past MaxDepth.
var ErrTooDeep = sqlerr.New(sqlerr.StatementTooComplex, "stack depth limit exceeded").
	WithDetail("JSON may nest at most %d levels deep.", MaxDepth)

// Kind is the sort of a value or token. The kinds of values are in jsonb's order, and jsonb stores their numbers.
type Kind uint8

// The kinds. As a token, Array or Object is an opening bracket, and Close is either closing one.
const (
	Null Kind = iota
	String
	Number
	False
	True
	Array
	Object

	Key
	Close
)

// IsScalar reports whether a value is neither an array nor an object.
func (k Kind) IsScalar() bool { return k < Array }

// Name returns what json_typeof calls a value.
func (k Kind) Name() string {
	return [...]string{"null", "string", "number", "boolean", "boolean", "array", "object"}[k]
}

// expectation is what the grammar allows next, in the words of an error.
type expectation string

const (
	aValue        expectation = "JSON value"
	aValueOrClose expectation = `JSON value or "]"`
	aKey          expectation = "string"
	aKeyOrClose   expectation = `string or "}"`
	aColon        expectation = `":"`
	moreElements  expectation = `"," or "]"`
	moreMembers   expectation = `"," or "}"`
	theEnd        expectation = "end of input"
)

// Scan checks a text's grammar, and passes visit each token as it is written. It stops at visit's first error.
func Scan(text []byte, visit func(kind Kind, token []byte) error) error {
	var shallow [32]expectation
	afterValue := append(shallow[:0], theEnd)
	for at, want := 0, aValue; ; {
		start := skipSpace(text, at)
		if start == len(text) {
			if want == theEnd {
				return nil
			}
			return errEndedEarly
		}
		kind, end, err := scanToken(text, start)
		if err != nil {
			return err
		}
		at = end
		switch c := text[start]; {
		case c == ':' && want == aColon, c == ',' && want == moreElements:
			want = aValue
			continue
		case c == ',' && want == moreMembers:
			want = aKey
			continue
		case kind == String && (want == aKey || want == aKeyOrClose):
			kind, want = Key, aColon
		case c == ']' && (want == moreElements || want == aValueOrClose), c == '}' && (want == moreMembers || want == aKeyOrClose):
			afterValue = afterValue[:len(afterValue)-1]
			want = afterValue[len(afterValue)-1]
		case kind == Close || want != aValue && want != aValueOrClose:
			return invalid(`Expected %s, but found "%s".`, want, text[start:end])
		case kind.IsScalar():
			want = afterValue[len(afterValue)-1]
		case len(afterValue) > MaxDepth:
			return ErrTooDeep
		case kind == Array:
			afterValue, want = append(afterValue, moreElements), aValueOrClose
		default:
			afterValue, want = append(afterValue, moreMembers), aKeyOrClose
		}
		if err := visit(kind, text[start:end]); err != nil {
			return err
		}
	}
}

// Check refuses a text that is not JSON. It accepts any \u escape, even one that Unquote does not.
func Check(text []byte) error { return Scan(text, func(Kind, []byte) error { return nil }) }

// CheckUniqueKeys refuses a text in which an object has a key twice.
func CheckUniqueKeys(text []byte) error {
	type scopedKey struct {
		object int
		name   string
	}
	seen, open, opened := map[scopedKey]bool{}, []int{}, 0
	return Scan(text, func(kind Kind, token []byte) error {
		switch kind {
		case Array, Object:
			opened++
			open = append(open, opened)
		case Close:
			open = open[:len(open)-1]
		case Key:
			name, err := Unquote(nil, token)
			key := scopedKey{open[len(open)-1], string(name)}
			if seen[key] {
				return DuplicateKey(token)
			}
			seen[key] = true
			return err
		}
		return nil
	})
}

// DuplicateKey returns the error for a repeated key, where keys must be unique.
func DuplicateKey(quoted []byte) error {
	return sqlerr.New(sqlerr.DuplicateJSONKey, "duplicate JSON object key value: %s", quoted)
}

var errEndedEarly = invalid("The input string ended unexpectedly.")

func invalid(detail string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json").WithDetail(detail, args...)
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func isDigit(c byte) bool { return c-'0' <= 9 }

func isWordByte(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 26 || c == '_' || c >= 0x80 }

func skipSpace(text []byte, at int) int {
	for at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

// scanToken returns the end of the token at start. All punctuation but the opening brackets is of kind Close.
func scanToken(text []byte, start int) (kind Kind, end int, err error) {
	end = start + 1
	switch c := text[start]; {
	case c == '"':
		end, err = scanString(text, start)
		return String, end, err
	case c == '[':
		return Array, end, nil
	case c == '{':
		return Object, end, nil
	case c == ']' || c == '}' || c == ',' || c == ':':
		return Close, end, nil
	case c == '-' || isDigit(c):
		var ok bool
		if end, ok = scanNumber(text, start); ok && (end == len(text) || !isWordByte(text[end])) {
			return Number, end, nil
		}
	}
	for end < len(text) && isWordByte(text[end]) {
		end++
	}
	switch string(text[start:end]) {
	case "null":
		return Null, end, nil
	case "true":
		return True, end, nil
	case "false":
		return False, end, nil
	}
	return Null, end, invalid(`Token "%s" is invalid.`, text[start:end])
}

// IsNumber reports whether a whole text is a number of JSON's.
func IsNumber(text []byte) bool {
	end, ok := scanNumber(text, 0)
	return ok && end == len(text)
}

func scanNumber(text []byte, at int) (end int, ok bool) {
	skip := func(one, other byte) bool {
		found := at < len(text) && (text[at] == one || text[at] == other)
		if found {
			at++
		}
		return found
	}
	digits := func() bool {
		first := at
		for at < len(text) && isDigit(text[at]) {
			at++
		}
		return at > first
	}
	skip('-', '-')
	ok = skip('0', '0') || digits()
	if skip('.', '.') {
		ok = digits() && ok
	}
	if skip('e', 'E') {
		skip('+', '-')
		ok = digits() && ok
	}
	return at, ok
}
