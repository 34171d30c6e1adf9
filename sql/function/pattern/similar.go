package pattern

import (
	"strings"
	"unicode/utf8"

	"troupe/sql/sqlerr"
)

// AppendSimilar appends the regular expression for a pattern of SIMILAR TO. The escape is one character or none.
// If escaped double quotes cut the pattern in three, the middle part is the only group, and the first is as short as it can be.
func AppendSimilar(dst, pattern, escape []byte) ([]byte, error) {
	if utf8.RuneCount(escape) > 1 {
		return nil, sqlerr.New(sqlerr.InvalidEscapeSequence, "invalid escape string").WithHint("Escape string must be empty or one character.")
	}
	separators := []string{"){1,1}?(", "){1,1}(?:"}
	// Within brackets, depth counts those that are open, and opening is what has been seen of "[^", after which ] is a member.
	escaped, depth, opening := false, 0, ""
	dst = append(dst, "^(?:"...)
	for _, r := range string(pattern) {
		written := string(r)
		switch wasEscaped := escaped; {
		case wasEscaped && r == '"' && depth == 0:
			if len(separators) == 0 {
				return nil, sqlerr.New(sqlerr.InvalidUseOfEscapeCharacter, "SQL regular expression may not contain more than two escape-double-quote separators")
			}
			written, separators, escaped = separators[0], separators[1:], false
		case wasEscaped:
			written, escaped, opening = `\`+written, false, ""
		case written == string(escape):
			written, escaped = "", true
		case depth > 0:
			if r == '[' {
				depth++
			} else if r == ']' && opening == "" {
				depth--
			}
			if opening += written; opening != "[^" {
				opening = ""
			}
			written = strings.ReplaceAll(written, `\`, `\\`)
		case r == '[':
			depth, opening = 1, "["
		case r == '%':
			written = ".*"
		case r == '_':
			written = "."
		case r == '(':
			written = "(?:"
		case strings.ContainsRune(`\.^$`, r):
			written = `\` + written
		}
		dst = append(dst, written...)
	}
	return append(dst, ")$"...), nil
}
