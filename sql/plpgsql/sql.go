package plpgsql

import (
	"slices"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the bodies in LANGUAGE sql: statements, of which the last gives the result.

func (p *parser) sqlBody() step {
	statements, err := parse.Body(p.routine.Body, p.routine.Standard)
	p.check(err)
	p.enter("")
	var slots []int
	for range p.routine.Inputs() {
		slots = append(slots, p.declare("").slot)
	}
	var steps []step
	for i, stmt := range statements {
		s := p.newSite(stmt)
		if s.slots, s.variables = slots, bind.ArgumentNames(p.routine); i == len(statements)-1 && p.routine.Result != types.Void {
			return sequence(append(steps, func(m *machine) error { return m.giveLast(s) }))
		}
		p.needsSession = true
		steps = append(steps, func(m *machine) error {
			_, err := m.run(m.queryOf(s), into{})
			return err
		})
	}
	if p.routine.Result != types.Void {
		_, err := fit(nil, p.routine.Result)
		p.check(err)
	} else if !p.routine.Set {
		steps = append(steps, func(m *machine) error { return m.give(types.Null) })
	}
	return sequence(steps)
}

// fit reports whether the last statement's columns are the fields of a result, or one column is all of it.
func fit(columns []types.Field, result types.Type) (areFields bool, err error) {
	mismatch := sqlerr.New(sqlerr.InvalidFunctionDefinition, "return type mismatch in function declared to return %s", result)
	wanted := result.Fields()
	switch {
	case columns == nil:
		return false, mismatch.WithDetail("Function's final statement must be SELECT or INSERT/UPDATE/DELETE RETURNING.")
	case result == types.Record:
		return true, nil
	case !result.IsRecord():
		wanted = []types.Field{{Type: result}}
	case len(columns) == 1 && columns[0].Type.IsRecord() && (len(wanted) != 1 || !wanted[0].Type.IsRecord()):
		columns = columns[0].Type.Fields()
	default:
		areFields = true
	}
	if len(columns) != len(wanted) {
		return false, mismatch.WithDetail("Final statement returns %d columns instead of %d.", len(columns), len(wanted))
	}
	for i, col := range columns {
		if !bind.Assignable(col.Type, wanted[i].Type) {
			return false, mismatch.WithDetail("Final statement returns %s instead of %s at column %d.", col.Type, wanted[i].Type, i+1)
		}
	}
	return areFields, nil
}

func (m *machine) giveLast(s *site) error {
	c, err := m.compiled(s)
	if err != nil {
		return err
	} else if c.formula != nil {
		value, err := c.formula.compute(m.inputsOf(s))
		if err != nil {
			return err
		}
		columns := []types.Field{{Type: value.settled().Type}}
		areFields, err := fit(columns, m.result)
		if err != nil {
			return err
		}
		return m.giveRow(columns, []types.Value{value.Value}, areFields)
	}
	r, err := m.start(m.queryOf(s))
	if err != nil {
		return err
	}
	defer r.Close()
	areFields, err := fit(r.Columns(), m.result)
	if err != nil {
		return err
	} else if m.def.Set {
		return r.each(func(values []types.Value) error { return m.giveRow(r.Columns(), values, areFields) })
	}
	first, count, err := r.first(1)
	if err != nil {
		return err
	} else if count == 0 {
		return m.give(types.Null)
	}
	return m.giveRow(r.Columns(), first, areFields)
}

// Check reports what is wrong with the body of a new routine: its syntax, the types of its variables and, if it is only queries in SQL, their meaning.
func Check(binding func() *bind.Context, routine *catalog.Object) error {
	r := routine.Routine
	p, err := Define(routine).program()
	if err != nil {
		return err
	}
	for _, name := range p.typeNames {
		if _, err := binding().Type(name); err != nil {
			return err
		}
	}
	if r.Language != "sql" || slices.ContainsFunc(routine.Types(), func(t *types.Type) bool { return function.IsPseudoType(*t) }) ||
		slices.ContainsFunc(p.sites, func(s *site) bool { return !bind.IsQuery(s.Node) }) {
		return nil
	}
	var columns []types.Field
	for _, s := range p.sites {
		ctx := binding()
		ctx.Variables, ctx.Describing, ctx.Params = s.variables, true, nil
		for _, a := range r.Inputs() {
			ctx.Params = append(ctx.Params, a.Type)
		}
		q, err := bind.Query(ctx, s.Node)
		if columns = nil; err != nil {
			return err
		}
		for i := range q.Names {
			columns = append(columns, types.Field{Type: q.Columns.Info(q.Output[i]).Type})
		}
	}
	result := r.Result
	if outputs := r.Outputs(); result == types.Record && len(outputs) > 0 {
		var fields []types.Field
		for _, a := range outputs {
			fields = append(fields, types.Field{Type: a.Type})
		}
		result = types.RecordOf(fields...)
	}
	if result != types.Void {
		_, err = fit(columns, result)
	}
	return err
}
