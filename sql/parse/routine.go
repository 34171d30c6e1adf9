package parse

import (
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v5"
)

// Tokens returns those of a routine's body, without comments.
func Tokens(text string) ([]*pg_query.ScanToken, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}
	return scan(text)
}

// greenplumAttributes say where Greenplum may run a function. Troupe works that out from the body.
var greenplumAttributes = [][]string{
	{"execute", "on", "any"}, {"execute", "on", "master"}, {"execute", "on", "coordinator"}, {"execute", "on", "initplan"},
	{"no", "sql"}, {"contains", "sql"}, {"reads", "sql", "data"}, {"modifies", "sql", "data"},
}

func definesRoutine(statement phrase) bool {
	kind := statement.from(1).skip("or", "replace")
	return (statement.startsWith("create") || statement.startsWith("alter")) &&
		(kind.startsWith("function") || kind.startsWith("procedure") || kind.startsWith("routine"))
}

func (l *lifter) liftAttributes() {
	for _, words := range greenplumAttributes {
		if rest, found := l.statement.find(words...); found && l.statement.startsWith("alter") {
			l.overwrite(rest.to(len(words)), "COST 0") // ALTER needs an action, and no valid one is this.
			l.Placed = true
		} else if found {
			l.overwrite(rest.to(len(words)), "")
		}
	}
}

// ArgumentDefaults returns the default of each parameter of a CREATE FUNCTION as ExpressionQuery would, or "" where it has none.
func (s *Statement) ArgumentDefaults() (texts []string) {
	tokens, _ := scan(s.plain) // The statement has been parsed.
	opening, _ := phrase{s.plain, tokens}.find("(")
	list, _ := opening.group()
	for _, parameter := range list.to(len(list.tokens) - 1).from(1).items() {
		rest, found := parameter.find("default")
		if !found {
			rest, found = parameter.find("=")
		}
		if texts = append(texts, ""); found {
			texts[len(texts)-1] = "SELECT " + rest.from(1).text()
		}
	}
	return texts
}

// StandardBody returns the RETURN ... or BEGIN ATOMIC ... END that ends a CREATE FUNCTION.
func (s *Statement) StandardBody() string {
	tokens, _ := scan(s.plain) // The statement has been parsed.
	all := phrase{s.plain, tokens}
	opening, _ := all.find("(")
	body, found := opening.find("begin", "atomic")
	if !found {
		body, _ = opening.find("return")
	}
	return body.text()
}

// Body parses that of a routine in SQL, which may be a StandardBody.
func Body(text string, standard bool) ([]Statement, error) {
	if !standard {
		return Parse(text)
	}
	tokens, err := Tokens(text)
	if err != nil {
		return nil, err
	}
	if (phrase{text, tokens}).startsWith("begin") {
		tokens = tokens[2 : len(tokens)-1]
	}
	var texts []string
	for _, statement := range splitStatements(text, tokens) {
		if texts = append(texts, statement.text()); statement.startsWith("return") {
			texts[len(texts)-1] = "SELECT " + statement.from(1).text()
		}
	}
	return Parse(strings.Join(texts, ";"))
}

// SetFunction replaces the parts of the name in a call.
func (s *Stored) SetFunction(call *pg_query.FuncCall, parts ...string) {
	s.edits = append(s.edits, edit{s.all.at(call.Location).to(2*len(call.Funcname) - 1), quoteAll(parts, ".")})
}
