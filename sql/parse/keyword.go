package parse

import (
	"slices"
	"strings"
	"sync"

	pg_query "github.com/pganalyze/pg_query_go/v5"
)

// Keyword is one of the grammar's. Kind is the letter of pg_get_keywords, and BareLabel says that it names a column without AS.
type Keyword struct {
	Word      string
	Kind      byte
	BareLabel bool
}

// Keywords returns them all, in order.
var Keywords = sync.OnceValue(func() (all []Keyword) {
	for name := range pg_query.Token_value {
		word := strings.ToLower(strings.TrimSuffix(name, "_P"))
		if tokens, err := scan(word); err == nil && len(tokens) == 1 && tokens[0].KeywordKind != pg_query.KeywordKind_NO_KEYWORD {
			tree, err := parseTree("SELECT 1 " + word)
			labels := err == nil && tree.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Name == word
			all = append(all, Keyword{word, " UCTR"[tokens[0].KeywordKind], labels})
		}
	}
	slices.SortFunc(all, func(a, b Keyword) int { return strings.Compare(a.Word, b.Word) })
	return slices.Compact(all)
})

// reserved has the keywords that cannot stand for every name.
var reserved = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for _, k := range Keywords() {
		words[k.Word] = k.Kind != 'U'
	}
	return words
})
