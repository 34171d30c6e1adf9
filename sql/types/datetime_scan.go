package types

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// The faults of a date, timestamp or interval. The caller words them, since it has the type and the text.
var (
	errBadFormat     = errors.New("bad format")
	errFieldOverflow = errors.New("field overflow")
)

type tokenKind uint8

const (
	numberToken tokenKind = iota // 12 or 1.5
	clockToken                   // 04:05:06.7
	joinedToken                  // 1999-01-08, 8-jan-1999, 1-2 or europe/paris
	signedToken                  // -8 or +05:30
	wordToken                    // january or -infinity
)

type token struct {
	kind tokenKind
	text string
}

// PostgreSQL's limits on the text of a date or an interval.
const (
	maxTokens     = 25
	maxTokenBytes = 256
)

const (
	digitChars  = "0123456789"
	letterChars = "abcdefghijklmnopqrstuvwxyz"
)

// scanTokens splits the text of a date, timestamp or interval, in lower case.
func scanTokens(text string) (tokens []token, err error) {
	const separators = whitespace + "!\"#$%&'()*,/:;<=>?@[\\]^_`{|}~"
	if !IsASCII([]byte(text)) {
		return nil, errBadFormat
	}
	total := 0
	for s := strings.TrimLeft(strings.ToLower(text), separators); s != ""; s = strings.TrimLeft(s, separators) {
		var t token
		t, s = cutToken(s)
		tokens, total = append(tokens, t), total+len(t.text)+1
		if t.text == "" || len(tokens) > maxTokens || total > maxTokenBytes {
			return nil, errBadFormat
		}
	}
	return tokens, nil
}

// cutToken gives a token with no text if s starts with none.
func cutToken(s string) (t token, rest string) {
	rest = s
	skip := func(chars string) bool {
		before := len(rest)
		rest = strings.TrimLeft(rest, chars)
		return len(rest) < before
	}
	next := func(chars string) bool { return rest != "" && strings.IndexByte(chars, rest[0]) >= 0 }
	switch {
	case next("+-"):
		unsigned := strings.TrimLeft(s[1:], whitespace)
		switch rest = unsigned; {
		case skip(letterChars):
			t.kind = wordToken
		case next(digitChars) && skip(digitChars+":.-"):
			t.kind = signedToken
		default:
			return t, ""
		}
		return token{t.kind, s[:1] + unsigned[:len(unsigned)-len(rest)]}, rest
	case next("."):
		rest = rest[1:]
		skip(digitChars)
	case skip(letterChars):
		t.kind = wordToken
		if next("-/.") || next("+"+digitChars) && !standsAlone(s[:len(s)-len(rest)]) {
			t.kind = joinedToken
			skip(digitChars + letterChars + "+-/_.:")
		}
	case !skip(digitChars):
	case next(":"):
		t.kind = clockToken
		skip(digitChars + ":.")
	case next("-/."):
		delimiter := rest[:1]
		t.kind, rest = joinedToken, rest[1:]
		switch {
		case !skip(digitChars):
			skip(digitChars + letterChars + delimiter)
		case next(delimiter):
			skip(digitChars + delimiter)
		case delimiter == ".":
			t.kind = numberToken
		}
	}
	t.text = s[:len(s)-len(rest)]
	return t, rest
}

// standsAlone reports whether a word ends at a digit, as in "t04:05", "jan8" or "1h30m".
func standsAlone(word string) bool {
	return len(word) == 1 && strings.Contains("dhjmsty", word) || monthNames[word] != 0 || weekdayNames[word] != 0
}

// cutInteger removes a leading integer, which may be signed, or nothing if there is none.
func cutInteger(s string, bits int) (n int64, rest string, err error) {
	unsigned, _ := cutSign(s)
	if rest = strings.TrimLeft(unsigned, digitChars); rest == unsigned {
		return 0, s, nil
	}
	if n, err = strconv.ParseInt(s[:len(s)-len(rest)], 10, bits); err != nil {
		return 0, rest, errFieldOverflow
	}
	return n, rest, nil
}

// parseFraction reads nothing, or a point and any digits.
func parseFraction(s string) (float64, error) {
	if s == "" {
		return 0, nil
	}
	if s[0] != '.' || strings.TrimLeft(s[1:], digitChars) != "" {
		return 0, errBadFormat
	}
	return strconv.ParseFloat("0"+s, 64)
}

// parseClock reads H:M, H:M:S[.F] or M:S.F as microseconds. With minutesFirst, two numbers are always M:S.
func parseClock(s string, minutesFirst bool) (int64, error) {
	var parts [3]int64
	count := 0
	for more := true; more && count < len(parts); count++ {
		var err error
		if parts[count], s, err = cutInteger(s, 64); err != nil {
			return 0, err
		}
		if count < len(parts)-1 {
			s, more = strings.CutPrefix(s, ":")
		}
	}
	fraction, err := parseFraction(s)
	if err != nil || count == 1 {
		return 0, errBadFormat
	}
	if count == 2 && (minutesFirst || s != "") {
		parts = [3]int64{0, parts[0], parts[1]}
	}
	if parts[0] > math.MaxInt64/MicrosPerHour || parts[1] > 59 || parts[2] > 60 {
		return 0, errFieldOverflow
	}
	micros, ok := addChecked(parts[0]*MicrosPerHour,
		parts[1]*MicrosPerMinute+parts[2]*MicrosPerSecond+int64(math.RoundToEven(fraction*MicrosPerSecond)))
	if !ok {
		return 0, errFieldOverflow
	}
	return micros, nil
}
