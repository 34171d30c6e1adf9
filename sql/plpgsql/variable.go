package plpgsql

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// variable is a declaration. A machine has its type and value, at its slot.
type variable struct {
	name              string
	slot              int
	constant, notNull bool
	// cursor is set for one that is bound to a query.
	cursor *boundCursor
}

// scope has the names that a block or a loop declares.
type scope struct {
	parent *scope
	label  string
	names  map[string]*variable
	// exit leaves the block or loop, and next, which only a loop has, starts its next round.
	exit, next *jump
}

// enter opens a scope until the result is called.
func (p *parser) enter(label string) (leave func()) {
	p.scope = &scope{parent: p.scope, label: label, names: map[string]*variable{}, exit: &jump{"EXIT"}}
	return func() { p.scope = p.scope.parent }
}

// find returns the variable that the first parts of a name mean, and how many those are.
func (s *scope) find(name []string) (_ *variable, parts int) {
	for ; s != nil; s = s.parent {
		if len(name) > 1 && s.label == name[0] && s.names[name[1]] != nil {
			return s.names[name[1]], 2
		} else if v := s.names[name[0]]; v != nil {
			return v, 1
		}
	}
	return nil, 0
}

// declare adds a variable, which nothing can name if its name is empty.
func (p *parser) declare(name string) *variable {
	v := &variable{name: name, slot: len(p.variables)}
	p.variables = append(p.variables, v)
	p.nameVariable(name, v)
	return v
}

func (p *parser) nameVariable(name string, v *variable) {
	if p.scope.names[name] != nil {
		p.fail(sqlerr.SyntaxError, "duplicate declaration at or near \"%s\"", name)
	} else if name != "" {
		p.scope.names[name] = v
	}
}

func (p *parser) arguments() {
	p.enter(p.routine.Name)
	for i, a := range p.routine.Arguments {
		if p.scope.names[a.Name] != nil {
			p.fail(sqlerr.InvalidFunctionDefinition, "parameter name \"%s\" used more than once", a.Name)
		}
		p.nameVariable("$"+strconv.Itoa(i+1), p.declare(a.Name))
	}
	p.declare("$0")
	delete(p.scope.names, "found")
	p.found = p.declare("found").slot
}

// declaration reads one of a DECLARE section, and returns what gives it its first value, or nil.
func (p *parser) declaration() step {
	name := p.name()
	if p.accept("alias", "for") {
		target := p.dottedName()
		v, parts := p.scope.find(target)
		if parts != len(target) {
			p.fail(sqlerr.UndefinedObject, "variable \"%s\" does not exist", target[0])
		}
		p.nameVariable(name, v)
		return nil
	} else if p.seesAny("cursor", "scroll") || p.sees("no", "scroll") {
		return p.cursorDeclaration(name)
	}
	constant := p.accept("constant")
	typeOf := p.dataType(";", "not", "collate", "default", ":=", "=")
	if p.sees("collate") {
		p.check(sqlerr.Unsupported("COLLATE on a variable"))
	}
	notNull := p.accept("not", "null")
	var initial *site
	if !p.sees(";") {
		p.oneOf("default", ":=", "=")
		initial = p.expression(";")
	} else if notNull {
		p.fail(sqlerr.NullValueNotAllowed, "variable \"%s\" must have a default value, since it's declared NOT NULL", name)
	}
	v := p.declare(name)
	v.constant, v.notNull = constant, notNull
	return func(m *machine) error {
		t, err := typeOf(m)
		if err != nil {
			return err
		}
		value := datum{t.Underlying(), types.Null}
		if m.define(v.slot, t, types.Null); initial != nil {
			if value, err = m.evaluate(initial); err != nil {
				return err
			}
		}
		return m.store(v, value)
	}
}

// dataType reads a type, which is looked up when its block is entered.
func (p *parser) dataType(ends ...string) func(*machine) (types.Type, error) {
	from := p.at
	text := p.until(ends...)
	if end := p.at; end-from > 2 && p.word(end-2) == "%" {
		p.at = from
		name := p.dottedName()
		if p.expect("%"); p.oneOf("type", "rowtype") == 0 {
			return p.typeLike(name)
		}
		text = p.text(from, end-2)
	}
	cast := firstTarget(p.parsed("SELECT CAST(NULL AS " + text + ")").Node).GetTypeCast()
	p.typeNames = append(p.typeNames, cast.TypeName)
	return func(m *machine) (types.Type, error) {
		m.refresh()
		t, known := m.typeNames[cast.TypeName]
		if known {
			return t, nil
		}
		t, err := m.around.Binding().Type(cast.TypeName)
		if err == nil {
			m.typeNames[cast.TypeName] = t
		}
		return t, err
	}
}

// typeLike is name%TYPE.
func (p *parser) typeLike(name []string) func(*machine) (types.Type, error) {
	v, parts := p.scope.find(name)
	if parts == len(name) {
		return func(m *machine) (types.Type, error) { return m.declared[v.slot], nil }
	} else if len(name) < 2 || len(name) > 4 {
		p.fail(sqlerr.SyntaxError, "invalid type name \"%s%%TYPE\"", name[0])
	}
	p.needsSession = true
	return func(m *machine) (types.Type, error) {
		if v != nil {
			for _, f := range m.declared[v.slot].Fields() {
				if f.Name == name[parts] {
					return f.Type, nil
				}
			}
		}
		return ColumnType(m.around.Binding(), name)
	}
}

// ColumnType returns what table.column%TYPE stands for.
func ColumnType(ctx *bind.Context, name []string) (types.Type, error) {
	relation, column := name[:len(name)-1], name[len(name)-1]
	found, err := ctx.FindType(relation)
	if sqlerr.Is(err, sqlerr.UndefinedObject) {
		return types.Unknown, sqlerr.New(sqlerr.UndefinedTable, "relation \"%s\" does not exist", relation[len(relation)-1])
	} else if err != nil {
		return types.Unknown, err
	}
	if found.Type == nil {
		if at := slices.IndexFunc(found.Columns(), func(col catalog.Column) bool { return col.Name == column }); at >= 0 {
			return found.Columns()[at].Type, nil
		}
	}
	for _, f := range found.AsType().Fields() {
		if f.Name == column {
			return f.Type, nil
		}
	}
	return types.Unknown, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" of relation \"%s\" does not exist", column, found.Key.Name)
}

// target is what can be assigned to: a variable, or the part of one that a site reads.
type target struct {
	*variable
	part *site
}

func (p *parser) target() target {
	from := p.at
	name := p.dottedName()
	v, parts := p.scope.find(name)
	if v == nil {
		p.fail(sqlerr.SyntaxError, "\"%s\" is not a known variable", p.text(from, p.at))
	} else if v.constant {
		p.fail(sqlerr.ErrorInAssignment, "variable \"%s\" is declared CONSTANT", v.name)
	}
	end := p.at
	for p.seesAny("[", ".") {
		if p.accept(".") {
			p.name()
		} else {
			p.expect("[")
			p.until("]")
			p.expect("]")
		}
	}
	if parts == len(name) && p.at == end {
		return target{variable: v}
	}
	return target{v, p.sql("SELECT " + quoted(name) + p.text(end, p.at))}
}

// quoted writes a name so that no part of it is a keyword.
func quoted(name []string) (text string) {
	for i, part := range name {
		if i > 0 {
			text += "."
		}
		if text += parse.QuoteIdentifier(part); i == 0 && part[0] == '$' {
			text = part
		}
	}
	return text
}

func (p *parser) targets() (list []target) {
	for more := true; more; more = p.accept(",") {
		list = append(list, p.target())
	}
	return list
}

// seesAssignment reports whether the next statement is one.
func (p *parser) seesAssignment() bool {
	return p.nameAt(p.at) != "" && slices.Contains([]string{":=", "=", "[", "."}, p.word(p.at+1))
}

func (p *parser) assignment() step {
	to := p.target()
	p.oneOf(":=", "=")
	from := p.expression(";")
	return func(m *machine) error {
		value, err := m.evaluate(from)
		if err != nil {
			return err
		}
		return m.assign(to, value)
	}
}

// define gives a variable its declared type, and a value of that type.
func (m *machine) define(slot int, t types.Type, value types.Value) {
	m.declared[slot], m.values[slot] = t, datum{t, value}
}

func (m *machine) store(v *variable, value datum) error {
	value, err := m.convert(value, m.declared[v.slot])
	if err != nil {
		return err
	} else if value.Null && v.notNull {
		return sqlerr.New(sqlerr.NullValueNotAllowed, "null value cannot be assigned to variable \"%s\" declared NOT NULL", v.name)
	}
	m.values[v.slot] = value
	return nil
}

func (m *machine) assign(to target, value datum) error {
	if to.part == nil {
		return m.store(to.variable, value)
	}
	c, err := m.compiled(to.part)
	if err != nil {
		return err
	} else if c.formula == nil {
		return sqlerr.Unsupported("a query in the subscript of an assignment")
	}
	if value, err = m.convert(value, c.formula.result); err != nil {
		return err
	}
	if c.replacement == nil {
		binding := m.bindingOf(to.part)
		binding.Params = append(binding.Params, c.formula.result)
		if c.replacement, err = m.newFormula(bind.Replacement(binding, firstTarget(to.part.Node))); err != nil {
			return err
		}
	}
	whole, err := c.replacement.compute(append(m.inputsOf(to.part), value.Value))
	if err != nil {
		return err
	}
	return m.store(to.variable, whole)
}

// assignRow gives a row to one record, or its columns to as many variables. Those left over become NULL.
func (m *machine) assignRow(to []target, row types.Type, values []types.Value) error {
	if len(to) == 1 && to[0].part == nil && m.declared[to[0].slot].IsRecord() {
		return m.store(to[0].variable, datum{row, types.RecordValue(row, values...)})
	}
	for i, each := range to {
		value := datum{types.Unknown, types.Null}
		if i < len(values) {
			value = datum{row.Fields()[i].Type, values[i]}
		}
		if err := m.assign(each, value); err != nil {
			return err
		}
	}
	return nil
}

// variableOf returns the one that an argument of a CALL is, or nil.
func (m *machine) variableOf(s *site, arg *pg.Node) *variable {
	if named := arg.GetNamedArgExpr(); named != nil {
		arg = named.Arg
	}
	name := bind.Strings(arg.GetColumnRef().GetFields())
	if ref := arg.GetParamRef(); ref != nil {
		name = []string{"$" + strconv.Itoa(int(ref.Number))}
	}
	if param, parts := s.variables.Find(name); parts > 0 && parts == len(name) {
		return m.variables[s.slots[param]]
	}
	return nil
}
