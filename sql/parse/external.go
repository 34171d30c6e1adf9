package parse

import (
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/sqlerr"
)

// This file lifts Greenplum's syntax for external data. As in Greenplum 7, an external table
// is a foreign table, so each of its clauses becomes one of that table's options.

// ExternalOption is a clause of CREATE EXTERNAL TABLE, or one that Greenplum adds to COPY.
type ExternalOption struct{ Name, Value string }

// ExternalRight is a role's CREATEEXTTABLE, or its NOCREATEEXTTABLE.
type ExternalRight struct {
	Granted bool
	Options []ExternalOption
}

// clauses reads a phrase from left to right, and keeps its first error.
type clauses struct {
	rest    phrase
	end     int32
	options []ExternalOption
	err     error
}

func newClauses(p phrase, end int32) *clauses { return &clauses{rest: p, end: end} }

func (c *clauses) add(name, value string) { c.options = append(c.options, ExternalOption{name, value}) }

func (c *clauses) take(words ...string) bool {
	found := c.err == nil && c.rest.startsWith(words...)
	if found {
		c.rest = c.rest.from(len(words))
	}
	return found
}

func (c *clauses) fail() {
	switch {
	case c.err != nil:
	case len(c.rest.tokens) == 0:
		c.err = sqlerr.New(sqlerr.SyntaxError, "syntax error at end of input").At(c.end)
	case c.next(pg_query.Token_SCONST): // It may hold a secret.
		c.err = sqlerr.New(sqlerr.SyntaxError, "syntax error at or near a string").At(c.rest.start())
	default:
		c.err = sqlerr.New(sqlerr.SyntaxError, `syntax error at or near "%s"`, c.rest.to(1).text()).At(c.rest.start())
	}
}

func (c *clauses) expect(words ...string) {
	for _, word := range words {
		if !c.take(word) {
			c.fail()
		}
	}
}

func (c *clauses) next(kind pg_query.Token) bool {
	return c.err == nil && len(c.rest.tokens) > 0 && c.rest.tokens[0].Token == kind
}

// target has the grammar read the next token, as the end of a select list.
func (c *clauses) target(prefix string) *pg_query.ResTarget {
	if c.err == nil && len(c.rest.tokens) > 0 {
		if tree, err := parseTree(prefix + c.rest.to(1).text()); err == nil {
			c.rest = c.rest.from(1)
			return tree.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget()
		}
	}
	c.fail()
	return nil
}

func (c *clauses) name() string { return c.target("SELECT 1 AS ").GetName() }

func (c *clauses) text() string {
	if !c.next(pg_query.Token_SCONST) {
		c.fail()
	}
	return c.target("SELECT ").GetVal().GetAConst().GetSval().GetSval()
}

func (c *clauses) number() string {
	if !c.next(pg_query.Token_ICONST) {
		c.fail()
		return ""
	}
	digits := c.rest.to(1).text()
	c.rest = c.rest.from(1)
	return digits
}

// list reads the items between parentheses.
func (c *clauses) list(item func()) {
	c.expect("(")
	for more := !c.rest.startsWith(")"); more; more = c.take(",") {
		item()
	}
	c.expect(")")
}

// liftExternal reports whether it has dealt with the whole statement.
func (l *lifter) liftExternal() (done bool, err error) {
	s := l.statement
	switch {
	case s.startsWith("copy"):
		return false, l.liftCopy()
	case !s.startsWith("create") && !s.startsWith("alter") && !s.startsWith("drop"):
	case s.from(1).startsWith("role") || s.from(1).startsWith("user") || s.from(1).startsWith("group"):
		return false, l.liftExternalRights()
	case s.startsWith("create"):
		if s.from(1).skip("readable", "writable").startsWith("external") {
			return true, l.liftExternalTable()
		}
	case s.from(1).startsWith("external", "table"):
		l.overwrite(s.from(1).to(1), "FOREIGN")
	case s.from(1).startsWith("external", "web", "table"):
		l.overwrite(s.from(1).to(2), "FOREIGN")
	}
	return false, nil
}

// liftExternalTable leaves a CREATE TABLE with the columns.
func (l *lifter) liftExternalTable() (err error) {
	c := newClauses(l.statement.from(1), l.statement.end())
	if !c.take("readable") && c.take("writable") {
		c.add("is_writable", "true")
	}
	c.expect("external")
	web := c.take("web")
	head, closed := l.statement.group()
	if c.err != nil || !closed {
		return c.err
	}
	l.overwrite(l.statement.before(c.rest).from(1), "")
	tail := l.statement.from(len(head.tokens))
	c.rest = tail
	c.source(web)
	c.expect("format")
	c.add("format", strings.ToLower(c.text()))
	if c.take("(") {
		for c.err == nil && !c.take(")") {
			c.formatOption()
			c.take(",")
		}
	}
	if c.take("options") {
		c.list(func() { c.add(c.name(), c.text()) })
	}
	if c.take("encoding") {
		c.take("=")
		c.add("encoding", c.text())
	}
	c.rejectLimit()
	if clause, found := trailingDistribution(l.statement); found && c.err == nil && clause.start() == c.rest.start() {
		l.Distribution, c.err = readDistribution(clause)
	} else if len(c.rest.tokens) > 0 {
		c.fail()
	}
	if c.err == nil {
		l.External = c.options
		l.overwrite(tail, "")
	}
	return c.err
}

func (c *clauses) source(web bool) {
	if c.take("execute") {
		if c.add("command", c.text()); !web && c.err == nil {
			c.err = sqlerr.New(sqlerr.SyntaxError, "EXECUTE may not be used with a regular external table").WithHint("Use CREATE EXTERNAL WEB TABLE instead.")
		}
	} else {
		var locations []string
		c.expect("location")
		c.list(func() { locations = append(locations, strings.ReplaceAll(c.text(), "|", "%7C")) })
		c.add("location_uris", strings.Join(locations, "|"))
	}
	switch {
	case !c.take("on"):
	case c.take("all"):
	case c.take("coordinator") || c.take("master"):
		c.add("execute_on", "COORDINATOR_ONLY")
	case c.take("segment"):
		c.add("execute_on", "SEGMENT_ID:"+c.number())
	case !c.take("host"):
		c.add("execute_on", "TOTAL_SEGS:"+c.number())
	case c.next(pg_query.Token_SCONST):
		c.add("execute_on", "HOST:"+c.text())
	default:
		c.add("execute_on", "PER_HOST")
	}
}

func (c *clauses) formatOption() {
	switch {
	case c.take("header", "match"):
		c.add("header", "match")
	case c.take("header"):
		c.add("header", "true")
	case c.take("fill", "missing", "fields"):
		c.add("fill_missing_fields", "true")
	case c.take("force", "not", "null"):
		c.add("force_not_null", c.columns())
	case c.take("force", "null"):
		c.add("force_null", c.columns())
	case c.take("force", "quote"):
		c.add("force_quote", c.columns())
	default:
		name := c.name()
		if !c.take("as") {
			c.take("=")
		}
		if name == "formatter" && !c.next(pg_query.Token_SCONST) {
			c.add(name, c.name())
		} else {
			c.add(name, c.text())
		}
	}
}

func (c *clauses) columns() string {
	if c.take("*") {
		return "*"
	}
	var names []string
	for more := true; more; more = c.take(",") {
		names = append(names, QuoteIdentifier(c.name()))
	}
	return strings.Join(names, ",")
}

func (c *clauses) rejectLimit() {
	if c.take("log", "errors", "persistently") {
		c.add("log_errors", "persistently")
	} else if c.take("log", "errors") {
		c.add("log_errors", "enable")
	} else if !c.rest.startsWith("segment") {
		return
	}
	c.expect("segment", "reject", "limit")
	if c.add("reject_limit", c.number()); c.take("percent") {
		c.add("reject_limit_type", "percentage")
	} else {
		c.take("rows")
	}
}

func (l *lifter) liftCopy() error {
	rest, _ := l.statement.find("from")
	for _, words := range [][]string{{"fill", "missing", "fields"}, {"newline"}, {"log", "errors"}, {"segment", "reject"}} {
		clause, found := rest.find(words...)
		if !found || l.plain[clause.start()] == ' ' {
			continue
		}
		c := newClauses(clause, l.statement.end())
		if c.rejectLimit(); c.options == nil {
			c.formatOption()
		}
		if c.err != nil && words[0] == "newline" {
			continue // It is a column's name.
		} else if c.err != nil {
			return c.err
		}
		l.External = append(l.External, c.options...)
		l.overwrite(clause.before(c.rest), "")
	}
	return nil
}

func (l *lifter) liftExternalRights() error {
	const optionsStart = 3 // They follow the role's name.
	for i := optionsStart; i < len(l.statement.tokens); i++ {
		clause := l.statement.from(i)
		c := newClauses(clause, l.statement.end())
		granted := c.take("createexttable")
		if !granted && !c.take("nocreateexttable") || slices.ContainsFunc([]string{"role", "admin", "to", "user"}, func(word string) bool { return l.statement.from(i - 1).startsWith(word) }) {
			continue
		}
		if c.rest.startsWith("(") {
			c.list(func() {
				name := c.name()
				c.expect("=")
				c.add(name, strings.ToLower(c.text()))
			})
		}
		if c.err != nil {
			return c.err
		}
		l.ExternalRights = append(l.ExternalRights, ExternalRight{granted, c.options})
		l.overwrite(clause.before(c.rest), "")
	}
	return nil
}
