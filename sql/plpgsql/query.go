package plpgsql

import (
	"math"
	"slices"

	"troupe/sql/bind"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the statements that the host runs.

// reader takes a statement's rows one at a time.
type reader struct {
	Rows
	row  types.Type
	read int64
}

func (m *machine) queryOf(s *site) Query {
	return Query{Statement: &s.Statement, Repeats: true, Variables: s.variables, Params: m.paramsOf(s), Values: slices.Clone(m.inputsOf(s))}
}

func (m *machine) start(q Query) (*reader, error) {
	rows, err := m.host.Start(q)
	if err != nil {
		return nil, err
	}
	return &reader{Rows: rows, row: types.RecordOf(rows.Columns()...)}, nil
}

func (r *reader) nulls() []types.Value {
	return slices.Repeat([]types.Value{types.Null}, len(r.Columns()))
}

var enough = &jump{"reading"}

// each passes use the rows, in a slice that it reuses.
func (r *reader) each(use func([]types.Value) error) error {
	values := r.nulls()
	for {
		b, err := r.Next()
		if b == nil || err != nil {
			return err
		}
		for row := range b.Rows {
			for i, col := range b.Cols {
				values[i] = col.Value(row)
			}
			r.read++
			if err := use(values); err != nil {
				return err
			}
		}
	}
}

// first reads up to a number of rows. It returns the first, which is all NULL if there is none, and how many it read.
func (r *reader) first(limit int64) (first []types.Value, count int64, err error) {
	first = r.nulls()
	err = r.each(func(values []types.Value) error {
		if r.read == 1 {
			copy(first, values)
		}
		if r.read == limit {
			return enough
		}
		return nil
	})
	if enough.is(err) {
		err = nil
	}
	return first, r.read, err
}

// source gives the statements of a query in the body, or of a string that is computed.
type source func(*machine) ([]Query, error)

// source reads a query, or EXECUTE with its USING.
func (p *parser) source(end string) source {
	if p.needsSession = true; !p.accept("execute") {
		s := p.sql(p.until(end))
		return func(m *machine) ([]Query, error) { return []Query{m.queryOf(s)}, nil }
	}
	text := p.expression(end, "using")
	if p.accept("using") {
		return dynamic(text, p.expressions(end))
	}
	return dynamic(text, nil)
}

func dynamic(text *site, using []*site) source {
	return func(m *machine) ([]Query, error) {
		sql, err := m.evaluateAs(text, types.Text)
		if err != nil {
			return nil, err
		} else if sql.Null {
			return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "query string argument of EXECUTE is null")
		}
		var q Query
		for _, s := range using {
			value, err := m.evaluate(s)
			if err != nil {
				return nil, err
			}
			q.Params, q.Values = append(q.Params, value.settled().Type), append(q.Values, value.Value)
		}
		statements, err := parse.Parse(sql.Bytes)
		queries := slices.Repeat([]Query{q}, len(statements))
		for i := range queries {
			queries[i].Statement = &statements[i]
		}
		return queries, err
	}
}

func (from source) only(m *machine) (Query, error) {
	queries, err := from(m)
	if err != nil {
		return Query{}, err
	} else if len(queries) != 1 {
		return Query{}, sqlerr.New(sqlerr.InvalidCursorDefinition, "cannot open multi-query plan as cursor")
	}
	return queries[0], nil
}

// startRows starts a source that must give rows.
func (m *machine) startRows(from source) (*reader, error) {
	q, err := from.only(m)
	if err != nil {
		return nil, err
	}
	r, err := m.start(q)
	if err == nil && r.Columns() == nil {
		r.Close()
		return nil, sqlerr.New(sqlerr.InvalidCursorDefinition, "cannot open a statement that returns no rows as cursor")
	}
	return r, err
}

// into is an INTO clause, or has no targets.
type into struct {
	targets []target
	strict  bool
}

func (p *parser) into() into {
	strict := p.accept("strict")
	return into{p.targets(), strict}
}

// run runs a statement, sets ROW_COUNT, and reports whether it was one that gives rows.
func (m *machine) run(q Query, to into) (givesRows bool, err error) {
	r, err := m.start(q)
	if err != nil {
		return false, err
	}
	defer r.Close()
	limit, writes := int64(math.MaxInt64), q.Statement.Node.GetSelectStmt() == nil && bind.IsQuery(q.Statement.Node)
	// Only a SELECT that is written in the body is run no further than it is needed.
	if to.targets != nil && q.Repeats && !writes {
		if limit = 1; to.strict {
			limit = 2
		}
	}
	first, count, err := r.first(limit)
	switch m.rowCount = r.Count(count); {
	case err != nil || to.targets == nil:
		return r.Columns() != nil, err
	case r.Columns() == nil:
		return false, sqlerr.New(sqlerr.SyntaxError, "INTO used with a command that cannot return data")
	case count == 0 && to.strict:
		return true, sqlerr.New(sqlerr.NoDataFound, "query returned no rows")
	case count > 1 && (to.strict || writes && q.Repeats):
		return true, sqlerr.New(sqlerr.TooManyRows, "query returned more than one row").WithHint("Make sure the query returns a single row, or use LIMIT 1.")
	}
	return true, m.assignRow(to.targets, r.row, first)
}

func (p *parser) sqlStatement() step {
	p.needsSession = true
	start, text := p.at, ""
	var to into
	for p.until(";", "into"); p.accept("into"); p.until(";", "into") {
		if before := p.word(p.at - 2); before == "insert" || before == "merge" || before == "as" || before == "." {
			continue
		} else if to.targets != nil {
			p.fail(sqlerr.SyntaxError, "INTO specified more than once")
		}
		text = p.text(start, p.at-1) + " "
		to = p.into()
		start = p.at
	}
	s := p.sql(text + p.text(start, p.at))
	return func(m *machine) error {
		givesRows, err := m.run(m.queryOf(s), to)
		if err == nil && givesRows && to.targets == nil {
			return sqlerr.New(sqlerr.SyntaxError, "query has no destination for result data").
				WithHint("If you want to discard the results of a SELECT, use PERFORM instead.")
		} else if err == nil && bind.IsQuery(s.Node) {
			m.setFound(m.rowCount > 0)
		}
		return err
	}
}

func (p *parser) perform() step {
	s := p.sql("SELECT " + p.until(";"))
	return func(m *machine) error {
		c, err := m.compiled(s)
		if err == nil && c.formula != nil {
			_, err = c.formula.compute(m.inputsOf(s))
			m.rowCount = 1
		} else if err == nil {
			_, err = m.run(m.queryOf(s), into{})
		}
		if err == nil {
			m.setFound(m.rowCount > 0)
		}
		return err
	}
}

func (p *parser) execute() step {
	p.needsSession = true
	text := p.expression(";", "into", "using")
	var to into
	var using []*site
	for !p.sees(";") {
		if to.targets == nil && p.accept("into") {
			to = p.into()
		} else if using == nil && p.accept("using") {
			using = p.expressions(";", "into")
		} else {
			p.unexpected()
		}
	}
	from := dynamic(text, using)
	return func(m *machine) error {
		queries, err := from(m)
		for i := 0; err == nil && i < len(queries); i++ {
			if queries[i].Statement.Node.GetSelectStmt().GetIntoClause() != nil {
				return sqlerr.New(sqlerr.FeatureNotSupported, "EXECUTE of SELECT ... INTO is not implemented")
			} else if i == len(queries)-1 {
				_, err = m.run(queries[i], to)
			} else {
				_, err = m.run(queries[i], into{})
			}
		}
		return err
	}
}

// call reads the rest of CALL or DO.
func (p *parser) call(word string) step {
	p.needsSession = true
	s := p.sql(word + " " + p.until(";"))
	return func(m *machine) error {
		q := m.queryOf(s)
		outputs, err := m.outputsOf(s, q)
		if q.MayEnd = m.guards == 0; err != nil {
			return err
		}
		r, err := m.start(q)
		if err != nil {
			return err
		}
		defer r.Close()
		values, _, err := r.first(1)
		for i := 0; err == nil && i < len(outputs); i++ {
			err = m.store(outputs[i], datum{r.Columns()[i].Type, values[i]})
		}
		return err
	}
}

// outputsOf returns the variables that get the outputs of a CALL.
func (m *machine) outputsOf(s *site, q Query) (outputs []*variable, err error) {
	if s.Node.GetCallStmt() == nil {
		return nil, nil
	}
	binding := m.bindingOf(s)
	binding.Values = q.Values
	call, err := bind.Procedure(binding, s.Node.GetCallStmt().Funccall)
	if err != nil {
		return nil, err
	}
	for i, a := range call.Routine.Routine.Outputs() {
		v := m.variableOf(s, call.Outputs[i])
		if v == nil {
			return nil, sqlerr.New(sqlerr.SyntaxError, "procedure parameter \"%s\" is an output parameter but corresponding argument is not writable", a.Name)
		} else if v.constant {
			return nil, sqlerr.New(sqlerr.ErrorInAssignment, "variable \"%s\" is declared CONSTANT", v.name)
		}
		outputs = append(outputs, v)
	}
	return outputs, nil
}

// end reads the rest of COMMIT or ROLLBACK.
func (p *parser) end(commit bool) step {
	p.needsSession = true
	chain := !p.accept("and", "no", "chain") && p.accept("and", "chain")
	return func(m *machine) error {
		if m.guards > 0 {
			return sqlerr.New(sqlerr.InvalidTransactionTermination, "cannot end a transaction while a subtransaction is active")
		}
		for _, caller := range m.pool.stack {
			for _, rows := range caller.loops {
				if err := rows.Hold(); err != nil {
					return err
				}
			}
		}
		return m.host.End(commit, chain)
	}
}
