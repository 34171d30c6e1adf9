package parse

import (
	"regexp"
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v5"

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

// TypeName reads a type's name that was given as a string.
func TypeName(text string) (*pg_query.TypeName, error) {
	invalid := sqlerr.New(sqlerr.SyntaxError, `invalid type name "%s"`, text)
	statements, err := Parse("SELECT NULL::" + text)
	if err != nil || len(statements) != 1 || len(statements[0].Node.GetSelectStmt().GetTargetList()) != 1 {
		return nil, invalid
	}
	query := statements[0].Node.GetSelectStmt()
	target := query.TargetList[0].GetResTarget()
	cast := target.Val.GetTypeCast()
	if !cast.GetArg().GetAConst().GetIsnull() || target.Name != "" || query.FromClause != nil || query.WhereClause != nil {
		return nil, invalid
	}
	cast.TypeName.Location = -1
	return cast.TypeName, nil
}

// Signature splits a routine's name and the types of its arguments, which were given as a string: "s.f(int, text)".
func Signature(text string) (name string, types []string, err error) {
	tokens, err := scan(text)
	if err != nil {
		return "", nil, err
	}
	all := phrase{text, tokens}
	rest := all.from(max(slices.IndexFunc(tokens, func(t token) bool { return text[t.Start] == '(' }), 0))
	list, closed := rest.group()
	if !closed || len(list.tokens) < len(rest.tokens) || len(rest.tokens) == len(tokens) {
		return "", nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "expected a name and a list of types in parentheses")
	}
	for _, item := range list.to(len(list.tokens) - 1).from(1).items() {
		if len(item.tokens) > 0 {
			types = append(types, item.text())
		}
	}
	return all.before(rest).text(), types, nil
}
