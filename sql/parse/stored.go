package parse

import (
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/sqlerr"
)

// Stored is a query that the catalog holds. It is edited by replacing the text of nodes of its tree.
type Stored struct {
	Tree *pg_query.Node

	all   phrase
	edits []edit
}

type edit struct {
	part phrase
	text string
}

// Open parses a query of the catalog.
func Open(text string) (*Stored, error) {
	statements, err := Parse(text)
	if err != nil {
		return nil, sqlerr.New(sqlerr.From(err).Code, "%v", err)
	}
	tokens, err := scan(text)
	return &Stored{Tree: statements[0].Node, all: phrase{text, tokens}}, err
}

// Edit returns the text of a query of the catalog after some replacements.
func Edit(text string, replace func(*Stored) error) (string, error) {
	s, err := Open(text)
	if err == nil {
		err = replace(s)
	}
	if err != nil || len(s.edits) == 0 {
		return text, err
	}
	slices.SortFunc(s.edits, func(a, b edit) int { return int(a.part.start() - b.part.start()) })
	var edited strings.Builder
	var from int32
	for _, e := range s.edits {
		before := text[from:e.part.start()]
		if before == "" || !strings.ContainsRune(" \n\t([:", rune(before[len(before)-1])) {
			before += " " // What was quoted may have touched a word.
		}
		edited.WriteString(before + e.text)
		if from = e.part.end(); int(from) < len(text) && !strings.ContainsRune(" \n\t,()[]:", rune(text[from])) {
			edited.WriteString(" ")
		}
	}
	edited.WriteString(text[from:])
	_, err = Open(edited.String())
	return edited.String(), err
}

// SetLiteral replaces a string constant.
func (s *Stored) SetLiteral(literal *pg_query.A_Const, value string) {
	s.edits = append(s.edits, edit{s.all.at(literal.Location).to(1), QuoteLiteral(value)})
}

// SetTypedLiteral replaces a string constant, and casts it unless a cast follows.
func (s *Stored) SetTypedLiteral(literal *pg_query.A_Const, value, typeName string) {
	from, text := s.all.at(literal.Location), QuoteLiteral(value)
	if rest := from.from(1); len(rest.tokens) == 0 || rest.tokens[0].Token != pg_query.Token_TYPECAST && !rest.startsWith("as") {
		text += "::" + typeName
	}
	s.edits = append(s.edits, edit{from.to(1), text})
}

// SetColumn replaces the parts of a column's name. An empty one is a star.
func (s *Stored) SetColumn(ref *pg_query.ColumnRef, parts ...string) {
	s.edits = append(s.edits, edit{s.all.at(ref.Location).to(2*len(ref.Fields) - 1), quoteAll(parts, ".")})
}

// SetType replaces the parts of a type's name.
func (s *Stored) SetType(name *pg_query.TypeName, parts ...string) {
	s.edits = append(s.edits, edit{s.all.at(name.Location).to(2*len(name.Names) - 1), quoteAll(parts, ".")})
}

// SetRelation replaces a relation in FROM, and its aliases.
func (s *Stored) SetRelation(v *pg_query.RangeVar, schema, name, alias string, columns []string) {
	s.SetSource(v, Only(v)+quoteAll([]string{schema, name}, "."), alias, columns)
}

// IsOnly reports whether a relation's name was written after ONLY.
func IsOnly(v *pg_query.RangeVar) bool { return !v.Inh && v.Location > 0 }

// Only returns that word, with a space, if IsOnly.
func Only(v *pg_query.RangeVar) string {
	if IsOnly(v) {
		return "ONLY "
	}
	return ""
}

// SetRelationName replaces just the name of a relation in FROM.
func (s *Stored) SetRelationName(v *pg_query.RangeVar, text string) {
	name, tokens := s.all.at(v.Location), 1
	for name.from(tokens).startsWith(".") {
		tokens += 2
	}
	s.edits = append(s.edits, edit{name.to(tokens), text})
}

// SetSource is SetRelation for any text that FROM takes.
func (s *Stored) SetSource(v *pg_query.RangeVar, source, alias string, columns []string) {
	text := source + " AS " + QuoteIdentifier(alias)
	if len(columns) > 0 {
		text += " (" + quoteAll(columns, ", ") + ")"
	}
	from := len(s.all.before(s.all.at(v.Location)).tokens)
	rest := s.all.from(from + 1)
	for rest.startsWith(".") {
		rest = rest.from(2)
	}
	if from > 1 && s.all.from(from-2).startsWith("only", "(") {
		from, rest = from-2, rest.from(1)
	} else if s.all.from(from - 1).startsWith("only") {
		from--
	}
	if rest = rest.skip("*"); v.Alias != nil {
		rest = rest.skip("as").from(1)
	}
	if list, closed := rest.group(); closed && len(v.Alias.GetColnames()) > 0 {
		rest = rest.from(len(list.tokens))
	}
	if s.all.from(from - 1).startsWith("table") {
		from, text = from-1, "SELECT * FROM "+text
	}
	s.edits = append(s.edits, edit{s.all.before(rest).from(from), text})
}

func quoteAll(names []string, separator string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		if quoted[i] = "*"; name != "" {
			quoted[i] = QuoteIdentifier(name)
		}
	}
	return strings.Join(quoted, separator)
}

// StoredExpression parses what ExpressionQuery returned, and gives the expression.
func StoredExpression(text string) (*pg_query.Node, error) {
	s, err := Open(text)
	if err != nil {
		return nil, err
	}
	return s.Tree.GetSelectStmt().TargetList[0].GetResTarget().Val, nil
}

// Operand turns what ExpressionQuery returned into text that can stand inside a query.
func Operand(text string) string { return "(" + strings.TrimPrefix(text, "SELECT ") + ")" }

// ColumnNames returns the distinct columns that an expression without subqueries names.
func ColumnNames(expr *pg_query.Node) (names []string) {
	for _, ref := range All[*pg_query.ColumnRef](expr) {
		if name := lastName(ref.Fields); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Unwrapped returns an expression without the parentheses that enclose all of it.
func Unwrapped(expr string) string {
	tokens, err := scan(expr)
	if err != nil || len(tokens) == 0 {
		return expr
	}
	all := phrase{expr, tokens}
	for all.startsWith("(") {
		if group, closed := all.group(); !closed || len(group.tokens) < len(all.tokens) || len(all.tokens) == 2 {
			break
		}
		all = all.to(len(all.tokens) - 1).from(1)
	}
	return all.text()
}
