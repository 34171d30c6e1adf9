package parse

import (
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/sqlerr"
)

// Deparse returns SQL text for a statement node.
func Deparse(node *pg_query.Node) (string, error) {
	text, err := pg_query.Deparse(&pg_query.ParseResult{Stmts: []*pg_query.RawStmt{{Stmt: node}}})
	if err != nil {
		return "", sqlerr.From(err)
	}
	return text, nil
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
