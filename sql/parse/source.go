package parse

import (
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v5"
)

// The catalog keeps queries and expressions as they were written. The library can print a tree,
// but leaves out parentheses that matter, as in (a OR b) IS NULL.

// ViewQuery returns the text of the query of a CREATE VIEW that has no CHECK OPTION.
func (s Statement) ViewQuery() (string, error) {
	tokens, err := scan(s.Text)
	if err != nil {
		return "", err
	}
	rest, _ := phrase{s.Text, tokens}.find("as")
	// After a schema and a dot, AS is a name.
	for tokens[len(tokens)-len(rest.tokens)-1].Token == dot {
		rest, _ = rest.from(1).find("as")
	}
	return rest.from(1).text(), nil
}

// DefaultQuery returns a SELECT of the value of a column's constraint number i, which is a DEFAULT.
func (s Statement) DefaultQuery(column *pg_query.ColumnDef, i int) (string, error) {
	text, start := s.Source, column.Constraints[i].GetConstraint().Location
	if i+1 < len(column.Constraints) {
		text = text[:column.Constraints[i+1].GetConstraint().Location]
	}
	tokens, err := scan(text[start:])
	if err != nil {
		return "", err
	}
	clause, _ := phrase{text[start:], tokens}.find("default")
	return "SELECT " + clause.from(1).firstItem().text(), nil
}

// QuoteIdentifier returns a name as SQL text, in double quotes only if it needs them.
func QuoteIdentifier(name string) string {
	if isBareName(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func isBareName(name string) bool {
	for i, c := range []byte(name) {
		if (c < 'a' || c > 'z') && c != '_' && (c < '0' || c > '9' || i == 0) {
			return false
		}
	}
	tokens, err := scan(name)
	return err == nil && len(tokens) == 1 && tokens[0].KeywordKind <= pg_query.KeywordKind_UNRESERVED_KEYWORD
}
