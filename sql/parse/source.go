package parse

import (
	"math"
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
)

// The catalog keeps queries and expressions as they were written. The library can print a tree,
// but leaves out parentheses that matter, as in (a OR b) IS NULL.

// ViewQuery returns the text of the query of a CREATE MATERIALIZED VIEW, or of a CREATE VIEW that has no CHECK OPTION.
func (s Statement) ViewQuery() (string, error) {
	tokens, err := scan(s.plain)
	if err != nil {
		return "", err
	}
	rest, _ := phrase{s.plain, tokens}.find("as")
	// After a schema and a dot, AS is a name.
	for tokens[len(tokens)-len(rest.tokens)-1].Token == dot {
		rest, _ = rest.from(1).find("as")
	}
	view := s.Node.GetViewStmt()
	for _, ending := range [][]string{{"with", "data"}, {"with", "no", "data"}} {
		if n := len(rest.tokens) - len(ending); view == nil && n > 0 && rest.from(n).startsWith(ending...) {
			rest = rest.to(n)
		}
	}
	// The grammar gives CREATE RECURSIVE VIEW a WITH clause that is not in the text.
	if view.GetQuery().GetSelectStmt().GetWithClause().GetLocation() < 0 {
		var columns []string
		for _, alias := range view.Aliases {
			columns = append(columns, alias.GetString_().GetSval())
		}
		name := QuoteIdentifier(view.View.Relname)
		return "WITH RECURSIVE " + name + " (" + quoteAll(columns, ", ") + ") AS (" + rest.from(1).text() + ") SELECT * FROM " + name, nil
	}
	return rest.from(1).text(), nil
}

// ExpressionQuery returns a SELECT of an expression that follows DEFAULT, CHECK, GENERATED or USING in the statement.
func (s *Statement) ExpressionQuery(expr *pg_query.Node) (string, error) {
	if s.tokens == nil {
		tokens, err := scan(s.plain)
		if err != nil {
			return "", err
		}
		s.tokens, s.constraints = tokens, All[*pg_query.Constraint](s.Node)
	}
	first := int32(math.MaxInt32)
	for _, node := range All[located](expr) {
		if at := node.GetLocation(); at > 0 {
			first = min(first, at)
		}
	}
	all := phrase{s.plain, s.tokens}
	from := len(all.before(all.at(first - s.offset)).tokens)
	for !slices.ContainsFunc([]string{"default", "using", "check", "as"}, func(word string) bool { return all.from(from - 1).startsWith(word) }) {
		from--
	}
	if introduction := all.from(from - 1); introduction.startsWith("check") || introduction.startsWith("as") {
		return "SELECT " + all.from(from+1).firstItem().text(), nil
	}
	value := all.from(from).firstItem()
	for _, c := range s.constraints {
		if c.Location > first {
			value = value.before(value.at(c.Location - s.offset))
		}
	}
	return "SELECT " + value.text(), nil
}

// IndexQueries returns a SELECT of each key of a CREATE INDEX that is an expression, and one of its WHERE. The others are empty.
func (s *Statement) IndexQueries() (keys []string, predicate string) {
	tokens, _ := scan(s.plain) // The statement has been parsed.
	stmt := s.Node.GetIndexStmt()
	rest, _ := phrase{s.plain, tokens}.find("(")
	list, _ := rest.group()
	keys = make([]string, len(stmt.IndexParams))
	for i, item := range list.to(len(list.tokens) - 1).from(1).items() {
		if expr, ok := item.group(); ok && stmt.IndexParams[i].GetIndexElem().Expr != nil {
			keys[i] = "SELECT " + expr.text()
		}
	}
	if where, ok := rest.find("where"); ok {
		predicate = "SELECT " + where.from(1).text()
	}
	return keys, predicate
}

type located interface {
	proto.Message
	GetLocation() int32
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
	return name != "" && !reserved()[name]
}

// EnumChange tells the forms of an ALTER TYPE of an enum apart, which its tree cannot if a label is empty.
func (s *Statement) EnumChange() (renames, hasNeighbor bool) {
	tokens, _ := scan(s.plain) // The statement has been parsed.
	for all, i := (phrase{s.plain, tokens}), 0; i < len(tokens); i++ {
		if all.from(i).startsWith("rename", "value") {
			return true, false
		} else if rest := all.from(i); rest.startsWith("add", "value") {
			rest = rest.from(2).skip("if").skip("not").skip("exists").from(1)
			return false, rest.startsWith("before") || rest.startsWith("after")
		}
	}
	return false, false
}
