// Package picture has the templates of to_char, to_date and to_timestamp, such as "YYYY-MM-DD" and "FM999.00".
// Names, signs and separators are those of the C locale.
package picture

import (
	"strings"
	"unicode/utf8"
)

// item is a keyword of a template, or else one character of its text.
type item struct {
	// key is in upper case, and empty for text.
	key, written string
	quoted       bool
	// trim is set by the prefixes FM and TM of a date's keyword, and ordinal is the suffix TH as written.
	trim    bool
	ordinal string
}

// spellings maps keywords in upper and in lower case, and some capitalized ones, to upper case.
func spellings(keywords string) map[string]string {
	all := map[string]string{}
	for word := range strings.FieldsSeq(keywords) {
		upper := strings.ToUpper(word)
		all[word], all[upper], all[strings.ToLower(word)] = upper, upper, upper
	}
	return all
}

const maxKeywordBytes = 5

// cutItems removes the longest keyword, a quoted text or a character from the start of a template.
func cutItems(items []item, template string, keywords map[string]string) (_ []item, rest string) {
	for n := min(len(template), maxKeywordBytes); n > 0; n-- {
		if key, ok := keywords[template[:n]]; ok {
			return append(items, item{key: key, written: template[:n]}), template[n:]
		}
	}
	rest, quoted := strings.CutPrefix(template, `"`)
	for rest != "" {
		if quoted && rest[0] == '"' {
			return items, rest[1:]
		}
		if len(rest) > 1 && rest[0] == '\\' && (quoted || rest[1] == '"') {
			rest = rest[1:]
		}
		_, size := utf8.DecodeRuneInString(rest)
		if items, rest = append(items, item{written: rest[:size], quoted: quoted}), rest[size:]; !quoted {
			break
		}
	}
	return items, rest
}

// inCaseOf returns a capitalized word in the case in which a keyword is written.
func inCaseOf(written, word string) string {
	switch written {
	case strings.ToUpper(written):
		return strings.ToUpper(word)
	case strings.ToLower(written):
		return strings.ToLower(word)
	}
	return word
}

// ordinalSuffix returns what makes "1st" of some digits.
func ordinalSuffix(digits, written string) string {
	suffix, last := "th", digits[len(digits)-1]
	if last >= '1' && last <= '3' && !strings.HasSuffix(digits[:len(digits)-1], "1") {
		suffix = [...]string{"st", "nd", "rd"}[last-'1']
	}
	return inCaseOf(written, suffix)
}

// roman returns a number from 1 to 3,999.
func roman(n int64) string {
	var text strings.Builder
	values := [...]int64{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
	for i, letters := range [...]string{"M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"} {
		for ; n >= values[i]; n -= values[i] {
			text.WriteString(letters)
		}
	}
	return text.String()
}
