package parse

import (
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/sqlerr"
)

// This file reads Greenplum's classic PARTITION BY clause. The positions in its expressions mean nothing.

// PartitionClause is a classic PARTITION BY, with its SUBPARTITION BY clauses and its partitions.
type PartitionClause struct {
	Levels   []PartitionLevel
	Elements []PartitionElement
}

// PartitionLevel is one PARTITION BY or SUBPARTITION BY. Template is the text of a list of elements, or empty.
type PartitionLevel struct {
	Spec     *pg_query.PartitionSpec
	Template string
}

// PartitionElement declares one partition or, with Every, a run of them.
type PartitionElement struct {
	Name                         string
	Default                      bool
	Values                       []*pg_query.Node
	Start, End, Every            []*pg_query.Node
	StartExclusive, EndInclusive bool

	Options    []*pg_query.Node
	Encodings  []Encoding
	Tablespace string
	Children   []PartitionElement
}

// reader takes a phrase apart from its start. It keeps its first error, and then finds nothing more.
type reader struct {
	rest phrase
	// end is the offset after the phrase.
	end int32
	err error
}

func newReader(p phrase) *reader { return &reader{rest: p, end: p.end()} }

func (r *reader) fail() {
	if r.err != nil {
		return
	} else if len(r.rest.tokens) == 0 {
		r.err = sqlerr.New(sqlerr.SyntaxError, "syntax error at end of input").At(r.end)
	} else {
		r.err = sqlerr.New(sqlerr.SyntaxError, "syntax error at or near \"%s\"", r.rest.to(1).text()).At(r.rest.start())
	}
	r.rest = r.rest.to(0)
}

// take passes some words, if they come next.
func (r *reader) take(words ...string) bool {
	found := r.rest.startsWith(words...)
	if found {
		r.rest = r.rest.from(len(words))
	}
	return found
}

func (r *reader) expect(words ...string) {
	for _, word := range words {
		if !r.take(word) {
			r.fail()
		}
	}
}

func (r *reader) nextIs(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return r.rest.startsWith(word) })
}

// parsed passes some tokens, and returns the statement that they make with a prefix and a suffix.
func (r *reader) parsed(prefix string, part phrase, suffix string) *pg_query.Node {
	if len(part.tokens) > 0 {
		text := part.text()
		if at := slices.IndexFunc(part.tokens, func(t token) bool { return part.at(t.Start).startsWith("orientation", "=", "row") }); at >= 0 {
			row := part.tokens[at+2] // The grammar takes no such keyword as an option's value.
			text = text[:row.Start-part.start()] + "'row'" + text[row.End-part.start():]
		}
		if tree, err := parseTree(prefix + text + suffix); err == nil {
			r.rest = r.rest.from(len(part.tokens))
			return tree.Stmts[0].Stmt
		}
	}
	r.fail()
	return nil
}

// group returns the parentheses that come next with what they hold, or nothing.
func (r *reader) group() phrase {
	if group, closed := r.rest.group(); closed && r.nextIs("(") {
		return group
	}
	return phrase{}
}

func (r *reader) name() string {
	for _, target := range r.parsed("SELECT 1 AS ", r.rest.to(min(len(r.rest.tokens), 1)), "").GetSelectStmt().GetTargetList() {
		return target.GetResTarget().Name
	}
	return ""
}

func (r *reader) expressions() []*pg_query.Node {
	for _, row := range r.parsed("VALUES ", r.group(), "").GetSelectStmt().GetValuesLists() {
		return row.GetList().Items
	}
	return nil
}

func (r *reader) options() []*pg_query.Node {
	return r.parsed("CREATE TABLE t () WITH ", r.group(), "").GetCreateStmt().GetOptions()
}

// liftPartitions takes a classic clause out of a CREATE TABLE, so that what is left ends with DISTRIBUTED.
func (l *lifter) liftPartitions() error {
	clause, found := l.statement.find("partition", "by")
	if _, isQuery := l.statement.find("as"); !found || isQuery {
		return nil
	}
	key, closed := clause.group()
	r := newReader(clause.from(min(len(key.tokens), len(clause.tokens)-1)))
	if _, distributed := l.statement.before(clause).find("distributed"); !closed || !distributed && (len(key.tokens) == len(clause.tokens) || !r.nextIs("(", "subpartition")) {
		return nil
	}
	l.Partitions, r = &PartitionClause{}, newReader(clause)
	for word := "partition"; r.take(word, "by"); word = "subpartition" {
		key, _ := r.rest.group()
		level := PartitionLevel{Spec: r.parsed("CREATE TABLE t () PARTITION BY ", key, "").GetCreateStmt().GetPartspec()}
		if word == "subpartition" && r.take("subpartition", "template") {
			level.Template = r.template()
		}
		if l.Partitions.Levels = append(l.Partitions.Levels, level); r.rest.startsWith(",", "subpartition", "by") {
			r.take(",")
		}
	}
	if len(l.Partitions.Levels) > 1 || r.nextIs("(") {
		l.Partitions.Elements = r.elements("partition")
	}
	if r.err != nil {
		return r.err
	}
	l.overwrite(clause.before(r.rest), "")
	l.statement.tokens = slices.Concat(l.statement.before(clause).tokens, r.rest.tokens)
	return nil
}

// template passes a list of subpartitions, and returns its text.
func (r *reader) template() string {
	group := r.group()
	if r.elements("subpartition"); r.err != nil {
		return ""
	}
	return group.text()
}

// Template reads the text of a PartitionLevel.
func Template(text string) ([]PartitionElement, error) {
	tokens, err := scan(text)
	if err != nil || len(tokens) == 0 {
		return nil, err
	}
	r := newReader(phrase{text, tokens})
	return r.elements("subpartition"), r.err
}

// elements reads a list. Word is what its elements are called.
func (r *reader) elements(word string) (list []PartitionElement) {
	var shared []Encoding
	for r.expect("("); r.err == nil; {
		if encodings := r.encodings(); len(encodings) > 0 {
			shared = append(shared, encodings...)
		} else {
			list = append(list, r.element(word))
		}
		if !r.take(",") {
			break
		}
	}
	r.expect(")")
	for i := range list {
		list[i].Encodings = slices.Concat(shared, list[i].Encodings)
	}
	return list
}

func (r *reader) encodings() (encodings []Encoding) {
	for r.err == nil {
		var column string
		if r.take("column") {
			column = r.name()
		} else if !r.take("default", "column") {
			break
		}
		r.expect("encoding")
		encodings = append(encodings, Encoding{column, r.options()})
	}
	return encodings
}

func (r *reader) element(word string) (e PartitionElement) {
	e.Default = r.take("default")
	if named := r.take(word); e.Default && !named {
		r.fail()
	} else if named && (e.Default || !r.nextIs("values", "start", "end") || !r.rest.from(1).startsWith("(")) {
		e.Name = r.name()
	}
	if r.take("values") {
		e.Values = r.expressions()
	} else if r.bounds(&e); !e.Default && e.Name == "" && e.Start == nil && e.End == nil {
		r.fail()
	}
	if r.take("with") {
		e.Options = r.options()
	}
	if e.Encodings = r.encodings(); r.take("tablespace") {
		e.Tablespace = r.name()
	}
	if r.nextIs("(") {
		e.Children = r.elements("subpartition")
	}
	return e
}

func (r *reader) bounds(e *PartitionElement) {
	if r.take("start") {
		e.Start = r.expressions()
		e.StartExclusive = !r.take("inclusive") && r.take("exclusive")
	}
	if r.take("end") {
		e.End = r.expressions()
		e.EndInclusive = !r.take("exclusive") && r.take("inclusive")
	}
	if r.take("every") {
		e.Every = r.expressions()
	}
}

// PartitionKeyQueries returns a SELECT of each part of a statement's PARTITION BY that is an expression. The others are empty.
func (s *Statement) PartitionKeyQueries() (keys []string) {
	tokens, _ := scan(s.plain) // The statement has been parsed.
	rest, _ := phrase{s.plain, tokens}.find("partition", "by")
	rest, _ = rest.find("(")
	list, _ := rest.group()
	for _, item := range list.to(len(list.tokens) - 1).from(1).items() {
		if expr, ok := item.group(); ok {
			keys = append(keys, "SELECT "+strings.TrimSpace(Unwrapped(expr.text())))
		} else {
			keys = append(keys, "")
		}
	}
	return keys
}
