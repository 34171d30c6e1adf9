package plpgsql

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// A cursor is the session's, as one of DECLARE is, and a variable holds its name.

// The bits of DeclareCursorStmt.Options.
const (
	cursorScroll   = 0x02
	cursorNoScroll = 0x04
)

// boundCursor is a query that is declared with its variable.
type boundCursor struct {
	options   int32
	arguments []*variable
	query     source
}

func (s *scope) findCursor(name string) *boundCursor {
	if v, _ := s.find([]string{name}); v != nil {
		return v.cursor
	}
	return nil
}

func (p *parser) scrollOptions() int32 {
	if p.accept("no", "scroll") {
		return cursorNoScroll
	} else if p.accept("scroll") {
		return cursorScroll
	}
	return 0
}

func (p *parser) cursorDeclaration(name string) step {
	c := &boundCursor{options: p.scrollOptions()}
	p.expect("cursor")
	var typesOf []func(*machine) (types.Type, error)
	leave := p.enter(name)
	for more := p.accept("("); more; more = p.oneOf(",", ")") == 0 {
		c.arguments = append(c.arguments, p.declare(p.name()))
		typesOf = append(typesOf, p.dataType(",", ")"))
	}
	p.oneOf("for", "is")
	c.query = p.source(";")
	leave()
	v := p.declare(name)
	v.cursor = c
	return func(m *machine) error {
		m.define(v.slot, types.Refcursor, types.Null)
		for i, typeOf := range typesOf {
			t, err := typeOf(m)
			if m.define(c.arguments[i].slot, t, types.Null); err != nil {
				return err
			}
		}
		return nil
	}
}

// cursorArguments reads those of a bound cursor, and returns its query with them.
func (p *parser) cursorArguments(c *boundCursor) source {
	given := make([]*site, len(c.arguments))
	for i, more := 0, p.accept("("); more; i, more = i+1, p.oneOf(",", ")") == 0 {
		at := i
		if next := p.word(p.at + 1); next == ":=" || next == "=>" {
			name := p.name()
			at = slices.IndexFunc(c.arguments, func(v *variable) bool { return v.name == name })
			p.at++
		}
		if at < 0 || at >= len(given) || given[at] != nil {
			p.fail(sqlerr.SyntaxError, "the arguments do not match those of the cursor")
		}
		given[at] = p.expression(",", ")")
	}
	if slices.Contains(given, nil) {
		p.fail(sqlerr.SyntaxError, "not enough arguments for the cursor")
	}
	return func(m *machine) ([]Query, error) {
		for i, s := range given {
			value, err := m.evaluate(s)
			if err == nil {
				err = m.store(c.arguments[i], value)
			}
			if err != nil {
				return nil, err
			}
		}
		return c.query(m)
	}
}

func (p *parser) overCursor(c *boundCursor) rounds {
	name := p.name()
	p.expect("in")
	p.name()
	from := p.cursorArguments(c)
	row := p.declare(name)
	loop := overRows([]target{{variable: row}}, from)
	return func(m *machine, round func() error) error {
		m.define(row.slot, types.Record, types.Null)
		return loop(m, round)
	}
}

func (p *parser) cursorVariable() *variable {
	p.needsSession = true
	name := p.dottedName()
	v, parts := p.scope.find(name)
	if parts != len(name) {
		p.fail(sqlerr.SyntaxError, "\"%s\" is not a known variable", quoted(name))
	}
	return v
}

// cursorName returns what a variable holds. One that is about to be opened gets a name if it has none.
func (m *machine) cursorName(v *variable, opens bool) (string, error) {
	switch value := m.values[v.slot]; {
	case value.Type != types.Refcursor:
		return "", sqlerr.New(sqlerr.DatatypeMismatch, "variable \"%s\" must be of type cursor or refcursor", v.name)
	case !value.Null:
		return value.Bytes, nil
	case opens:
		return m.host.CursorName(), nil
	}
	return "", sqlerr.New(sqlerr.NullValueNotAllowed, "cursor variable \"%s\" is null", v.name)
}

func (p *parser) open() step {
	v := p.cursorVariable()
	var from source
	var options int32
	if v.cursor != nil {
		from, options = p.cursorArguments(v.cursor), v.cursor.options
	} else {
		options = p.scrollOptions()
		p.expect("for")
		from = p.source(";")
	}
	return func(m *machine) error {
		name, err := m.cursorName(v, true)
		if err != nil {
			return err
		}
		q, err := from.only(m)
		if err != nil {
			return err
		} else if q.Statement.Node.GetSelectStmt() == nil {
			return sqlerr.Unsupported("a cursor for anything but a SELECT")
		}
		declare := &pg.DeclareCursorStmt{Portalname: name, Options: options, Query: q.Statement.Node}
		q.Statement, q.Repeats = &parse.Statement{Text: q.Statement.Text, Node: &pg.Node{Node: &pg.Node_DeclareCursorStmt{DeclareCursorStmt: declare}}}, false
		if err := m.runAside(q); err != nil {
			return err
		}
		m.values[v.slot].Value = types.TextValue(name)
		return nil
	}
}

// runAside runs a statement that gives no rows, and leaves ROW_COUNT alone.
func (m *machine) runAside(q Query) error {
	rows, err := m.host.Start(q)
	if err == nil {
		rows.Close()
	}
	return err
}

// direction reads that of FETCH or MOVE. The count is the expression, if there is one.
func (p *parser) direction() (_ pg.FetchDirection, count int64, expr *site) {
	direction := pg.FetchDirection_FETCH_FORWARD
	switch {
	case p.accept("next"):
		return direction, 1, nil
	case p.accept("prior"):
		return pg.FetchDirection_FETCH_BACKWARD, 1, nil
	case p.accept("first"):
		return pg.FetchDirection_FETCH_ABSOLUTE, 1, nil
	case p.accept("last"):
		return pg.FetchDirection_FETCH_ABSOLUTE, -1, nil
	case p.accept("absolute"):
		return pg.FetchDirection_FETCH_ABSOLUTE, 1, p.expression("from", "in")
	case p.accept("relative"):
		return pg.FetchDirection_FETCH_RELATIVE, 1, p.expression("from", "in")
	case p.accept("backward"):
		direction = pg.FetchDirection_FETCH_BACKWARD
	case p.accept("forward"):
	case slices.Contains([]string{"into", ";", "."}, p.word(p.at+1)):
		return direction, 1, nil
	}
	if p.seesAny("from", "in") {
		return direction, 1, nil
	} else if p.accept("all") {
		return direction, math.MaxInt64, nil
	}
	return direction, math.MaxInt64, p.expression("from", "in")
}

func (p *parser) fetch(move bool) step {
	direction, count, expr := p.direction()
	if !p.accept("from") {
		p.accept("in")
	}
	v := p.cursorVariable()
	var to into
	if !move {
		p.expect("into")
		if to.targets = p.targets(); count > 1 {
			p.fail(sqlerr.FeatureNotSupported, "FETCH statement cannot return multiple rows")
		}
	}
	return func(m *machine) error {
		name, err := m.cursorName(v, false)
		if err != nil {
			return err
		}
		stmt := &pg.FetchStmt{Portalname: name, Direction: direction, HowMany: count, Ismove: move}
		if expr != nil {
			value, err := m.evaluateAs(expr, types.Int4)
			if stmt.HowMany = value.Word; err != nil {
				return err
			} else if value.Null {
				return sqlerr.New(sqlerr.NullValueNotAllowed, "relative or absolute cursor position is null")
			}
		}
		if _, err = m.run(Query{Statement: &parse.Statement{Node: &pg.Node{Node: &pg.Node_FetchStmt{FetchStmt: stmt}}}}, to); err == nil {
			m.setFound(m.rowCount > 0)
		}
		return err
	}
}

func (p *parser) closeCursor() step {
	v := p.cursorVariable()
	return func(m *machine) error {
		name, err := m.cursorName(v, false)
		if err != nil {
			return err
		}
		return m.runAside(Query{Statement: &parse.Statement{Node: &pg.Node{Node: &pg.Node_ClosePortalStmt{ClosePortalStmt: &pg.ClosePortalStmt{Portalname: name}}}}})
	}
}
