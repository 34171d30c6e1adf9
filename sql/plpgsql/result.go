package plpgsql

import (
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the forms of RETURN.

var returned = &jump{"RETURN"}

func (p *parser) returnStatement() (string, step) {
	r := p.routine
	hasOutputs := len(r.Outputs()) > 0
	if p.seesAny("next", "query") && !r.Set {
		p.fail(sqlerr.DatatypeMismatch, "cannot use RETURN NEXT or RETURN QUERY in a non-SETOF function")
	} else if p.accept("query") {
		return "RETURN QUERY", returnQuery(p.source(";"))
	}
	next := p.accept("next")
	give := (*machine).giveOutputs
	switch bare := hasOutputs || r.Result == types.Void || r.Set && !next; {
	case bare && !p.sees(";") && r.Procedure:
		p.fail(sqlerr.SyntaxError, "RETURN cannot have a parameter in a procedure")
	case bare && !p.sees(";"):
		p.fail(sqlerr.DatatypeMismatch, "RETURN cannot have a parameter in a function that returns a set or void, or has OUT parameters")
	case r.Set && !next:
		give = sequence(nil)
	case !bare:
		s := p.expression(";")
		give = func(m *machine) error {
			value, err := m.evaluate(s)
			if err != nil {
				return err
			}
			return m.giveValue(value)
		}
	}
	if next {
		return "RETURN NEXT", give
	}
	return "RETURN", sequence([]step{give, func(*machine) error { return returned }})
}

// fallOff ends a call whose outermost block has ended with err.
func (m *machine) fallOff(err error) error {
	switch {
	case returned.is(err):
		return nil
	case err != nil || m.def.Set:
		return err
	case m.result == types.Void || len(m.def.Outputs()) > 0:
		return m.giveOutputs()
	}
	m.place = place{}
	return sqlerr.New(sqlerr.FunctionWithoutReturn, "control reached end of function without RETURN")
}

// give passes on a value of the result's type.
func (m *machine) give(value types.Value) error {
	if err := m.emit(value); err != nil {
		return halt{err}
	}
	return nil
}

func (m *machine) giveOutputs() error {
	var values []types.Value
	for slot, a := range m.def.Arguments {
		if a.IsOutput() && m.values[slot].Type != a.Type {
			return sqlerr.Unsupported("an output parameter of type record")
		} else if a.IsOutput() {
			values = append(values, m.values[slot].Value)
		}
	}
	switch {
	case len(values) == 0:
		return m.give(types.Value{})
	case len(values) == 1 && !m.def.Procedure:
		return m.give(values[0])
	}
	return m.give(types.RecordValue(m.result, values...))
}

func (m *machine) giveValue(value datum) (err error) {
	if m.result.IsRecord() && !value.Null {
		if !value.Type.IsRecord() {
			return sqlerr.New(sqlerr.DatatypeMismatch, "cannot return non-composite value from function returning composite type")
		} else if err := checkStructure(value.Type.Fields(), m.result.Fields(), "returned record type does not match expected record type"); err != nil {
			return err
		}
	}
	if value, err = m.convert(value, m.result); err != nil {
		return err
	}
	return m.give(value.Value)
}

// checkStructure requires the same types, since PL/pgSQL casts no column of a row that it returns.
func checkStructure(given, wanted []types.Field, message string) error {
	mismatch := sqlerr.New(sqlerr.DatatypeMismatch, "%s", message)
	if len(given) != len(wanted) {
		return mismatch.WithDetail("Number of returned columns (%d) does not match expected column count (%d).", len(given), len(wanted))
	}
	for i, f := range given {
		if f.Type.OID != wanted[i].Type.OID && f.Type != types.Unknown {
			return mismatch.WithDetail("Returned type %s does not match expected type %s in column %d.", f.Type, wanted[i].Type, i+1)
		}
	}
	return nil
}

func returnQuery(from source) step {
	return func(m *machine) error {
		r, err := m.startRows(from)
		if err != nil {
			return err
		}
		defer r.Close()
		wanted := m.result.Fields()
		if !m.result.IsRecord() {
			wanted = []types.Field{{Type: m.result}}
		}
		if err := checkStructure(r.Columns(), wanted, "structure of query does not match function result type"); err != nil {
			return err
		}
		if err := r.each(func(values []types.Value) error { return m.giveRow(r.Columns(), values, m.result.IsRecord()) }); err != nil {
			return err
		}
		m.rowCount = r.read
		m.setFound(r.read > 0)
		return nil
	}
}

// giveRow passes on a row whose columns are the result's fields or, if not, whose one column is the result.
func (m *machine) giveRow(columns []types.Field, values []types.Value, areFields bool) (err error) {
	value := datum{Type: m.result.Underlying()}
	if !areFields {
		value = datum{columns[0].Type, values[0]}
	} else if value.Value, err = m.convertRow(columns, values, value.Type); err != nil {
		return err
	}
	if value, err = m.convert(value, m.result); err != nil {
		return err
	}
	return m.give(value.Value)
}
