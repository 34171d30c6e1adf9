package parse

import (
	"regexp"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v5"
)

var (
	// mentionsSecret matches where one may be: in an option, a command, or a URL.
	mentionsSecret = regexp.MustCompile(`(?i)password|secret|token|://`)
	queryStart     = []string{"select", "with", "insert", "update", "delete", "merge", "explain", "values", "table", "declare"}
)

// WithoutSecrets returns a statement as it may be shown and stored. If it is no query and may hold a secret, its strings are left out.
func WithoutSecrets(text string) string {
	if !mentionsSecret.MatchString(text) {
		return text
	}
	tokens, err := scan(text)
	if err != nil {
		return "<not shown>"
	}
	statement := phrase{text, tokens}
	// A view or a table may be defined by a query, too.
	if _, hasQuery := statement.find("select"); hasQuery || len(statement.skip(queryStart...).tokens) < len(tokens) {
		return text
	}
	var shown strings.Builder
	from := int32(0)
	for _, t := range tokens {
		if t.Token == pg_query.Token_SCONST || t.Token == pg_query.Token_USCONST {
			shown.WriteString(text[from:t.Start] + "'***'")
			from = t.End
		}
	}
	return shown.String() + text[from:]
}
