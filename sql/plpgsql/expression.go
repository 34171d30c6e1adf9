package plpgsql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// formula is a compiled expression, with a row for its inputs.
type formula struct {
	list   *eval.List
	row    *vector.Batch
	inputs []types.Value
	result types.Type
}

// compiled is a site, for some types of its variables.
type compiled struct {
	params []types.Type
	// formula is nil if the site needs a plan. replacement is for the target of an assignment.
	formula, replacement *formula
}

// refresh catches up with whatever statements have changed.
func (m *machine) refresh() {
	env, epoch := m.around.Env()
	if env == m.source {
		return
	}
	if m.source, m.env = env, *env; epoch != m.epoch || m.code == nil {
		m.epoch, m.code, m.conversions, m.typeNames = epoch, make([]*compiled, len(m.sites)), map[[2]types.Type]*formula{}, map[*pg.TypeName]types.Type{}
	}
}

func (m *machine) newFormula(bound bind.Formula, err error) (*formula, error) {
	if err != nil {
		return nil, err
	} else if m.host == nil && bound.Expr.OnCoordinator() {
		return nil, sqlerr.Unsupported("an expression that needs the session, in a function that runs on segments,")
	}
	return &formula{eval.CompileList([]*logical.Expr{bound.Expr}, bound.Inputs, &m.env), vector.NewBatch(bound.Params), make([]types.Value, len(bound.Params)), bound.Expr.Type}, nil
}

func (f *formula) compute(inputs []types.Value) (result datum, err error) {
	// A large value, such as an array that a loop reads, is not copied while it stays the same.
	for i, value := range inputs {
		if f.row.Rows == 0 || value != f.inputs[i] {
			f.inputs[i] = value
			f.row.Cols[i].Reset(0)
			f.row.Cols[i].AppendValue(value)
		}
	}
	f.row.Rows = 1
	err = f.list.Each(f.row, func(_ *vector.Batch, values []*vector.Vector) error {
		result = datum{f.result, values[0].Value(0)}
		return nil
	})
	return result, err
}

func (m *machine) paramsOf(s *site) []types.Type {
	params := make([]types.Type, len(s.slots))
	for i, slot := range s.slots {
		params[i] = m.values[slot].Type
	}
	return params
}

// inputsOf returns the values of a site's variables, which are valid until the next call.
func (m *machine) inputsOf(s *site) []types.Value {
	m.inputs = m.inputs[:0]
	for _, slot := range s.slots {
		m.inputs = append(m.inputs, m.values[slot].Value)
	}
	return m.inputs
}

func (m *machine) bindingOf(s *site) *bind.Context {
	binding := m.around.Binding()
	binding.Variables, binding.Params = s.variables, m.paramsOf(s)
	return binding
}

func (m *machine) compiled(s *site) (_ *compiled, err error) {
	m.refresh()
	if c := m.code[s.index]; c != nil && slices.EqualFunc(c.params, s.slots, func(t types.Type, slot int) bool { return t == m.values[slot].Type }) {
		return c, nil
	}
	binding := m.bindingOf(s)
	c := &compiled{params: binding.Params}
	if expr := binding.Simple(s.Node); expr != nil {
		if c.formula, err = m.newFormula(bind.Expression(binding, expr)); err != nil {
			return nil, err
		}
	}
	m.code[s.index] = c
	return c, nil
}

// evaluate computes an expression.
func (m *machine) evaluate(s *site) (datum, error) {
	c, err := m.compiled(s)
	if err != nil {
		return datum{}, err
	} else if c.formula != nil {
		return c.formula.compute(m.inputsOf(s))
	}
	r, err := m.start(m.queryOf(s))
	if err != nil {
		return datum{}, err
	}
	defer r.Close()
	if len(r.Columns()) != 1 {
		return datum{}, sqlerr.New(sqlerr.SyntaxError, "query returned %d columns", len(r.Columns()))
	}
	first, count, err := r.first(2)
	if err == nil && count > 1 {
		err = sqlerr.New(sqlerr.CardinalityViolation, "query returned more than one row")
	}
	return datum{r.Columns()[0].Type, first[0]}, err
}

// evaluateAs computes an expression, and converts it as an assignment would.
func (m *machine) evaluateAs(s *site, t types.Type) (types.Value, error) {
	value, err := m.evaluate(s)
	if err == nil {
		value, err = m.convert(value, t)
	}
	return value.Value, err
}

// holds computes a condition, for which NULL is false.
func (m *machine) holds(s *site) (bool, error) {
	value, err := m.evaluateAs(s, types.Bool)
	return !value.Null && value.Word != 0, err
}

// settled makes text of a bare literal.
func (d datum) settled() datum {
	if d.Type == types.Unknown {
		d.Type = types.Text
	}
	return d
}

func (d datum) fields() []types.Value {
	values, items := make([]types.Value, len(d.Type.Fields())), d.Record()
	for i := range values {
		values[i] = items.Value(i)
	}
	return values
}

// convert is the conversion of an assignment.
func (m *machine) convert(value datum, to types.Type) (_ datum, err error) {
	switch {
	case value.Type == to || value.Null && to.Domain() == 0 && !value.Type.IsRecord():
		return datum{to, value.Value}, nil
	case to == types.Record && value.Type.IsRecord():
		return value, nil
	case to == types.Record || to.IsRecord() && !value.Type.IsRecord() && value.Type.Category() != types.StringCategory && value.Type != types.Unknown:
		return value, sqlerr.New(sqlerr.DatatypeMismatch, "cannot assign non-composite value to a record variable")
	case to.IsRecord() && value.Type.IsRecord() && value.Type != to.Underlying():
		if !value.Null {
			if value.Value, err = m.convertRow(value.Type.Fields(), value.fields(), to.Underlying()); err != nil {
				return value, err
			}
		}
		return m.convert(datum{to.Underlying(), value.Value}, to)
	}
	m.refresh()
	pair := [2]types.Type{value.settled().Type, to}
	f := m.conversions[pair]
	if f == nil {
		if f, err = m.newFormula(bind.Conversion(m.around.Binding(), pair[0], to)); err != nil {
			return value, err
		}
		m.conversions[pair] = f
	}
	value, err = f.compute([]types.Value{value.Value})
	return datum{to, value.Value}, err
}

// convertRow makes a record of some columns. Fields that are left over are NULL.
func (m *machine) convertRow(columns []types.Field, values []types.Value, to types.Type) (types.Value, error) {
	converted := slices.Repeat([]types.Value{types.Null}, len(to.Fields()))
	for i, f := range to.Fields()[:min(len(values), len(converted))] {
		value, err := m.convert(datum{columns[i].Type, values[i]}, f.Type)
		if err != nil {
			return types.Null, err
		}
		converted[i] = value.Value
	}
	return types.RecordValue(to, converted...), nil
}
