package parse

import (
	"regexp"
	"strings"

	"troupe/sql/sqlerr"
)

// MaxNameBytes is the length to which the grammar cuts a name.
const MaxNameBytes = 63

var namePart = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")+)"|([^\s."][^\s.]*))\s*(\.|$)`)

// QualifiedName splits a name that was given as a string, as the argument of nextval is.
func QualifiedName(text string) (parts []string, err error) {
	for {
		match := namePart.FindStringSubmatch(text)
		if match == nil {
			return nil, sqlerr.New(sqlerr.InvalidName, "invalid name syntax")
		}
		parts = append(parts, Clip(strings.ReplaceAll(match[1], `""`, `"`)+strings.Map(foldASCII, match[2]), MaxNameBytes))
		if text = text[len(match[0]):]; match[3] == "" {
			return parts, nil
		}
	}
}

func foldASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r - 'A' + 'a'
	}
	return r
}

// Clip cuts a name to some bytes, between characters.
func Clip(name string, bytes int) string {
	return strings.ToValidUTF8(name[:min(len(name), bytes)], "")
}

// DerivedName joins a table's name, its columns' and a label into a name that fits, as PostgreSQL does.
func DerivedName(table string, columns []string, label string) string {
	middle := strings.Join(columns, "_")
	room, first, second := MaxNameBytes-len(label)-1-min(len(columns), 1), len(table), len(middle)
	for first+second > room {
		if first > second {
			first--
		} else {
			second--
		}
	}
	if len(columns) == 0 {
		return Clip(table, first) + "_" + label
	}
	return Clip(table, first) + "_" + Clip(middle, second) + "_" + label
}

// QuoteLiteral returns text as a string constant.
func QuoteLiteral(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
