package plpgsql

import (
	"strconv"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// jump passes up through steps, as an error does, to the block or loop whose own it is.
type jump struct{ statement string }

func (j *jump) Error() string { return j.statement + " has left its block" }

func (j *jump) is(err error) bool { return err == error(j) } //nolint:errorlint // A jump is never wrapped.

// branch is an arm of IF or CASE.
type branch struct {
	test *site
	body step
}

func choose(branches []branch, otherwise step) step {
	return func(m *machine) error {
		for _, b := range branches {
			if holds, err := m.holds(b.test); err != nil {
				return err
			} else if holds {
				return b.body(m)
			}
		}
		return otherwise(m)
	}
}

func (p *parser) ifStatement() step {
	var branches []branch
	for len(branches) == 0 || p.accept("elsif") || p.accept("elseif") {
		test := p.expression("then")
		p.expect("then")
		branches = append(branches, branch{test, p.statements("elsif", "elseif", "else", "end")})
	}
	p.accept("else")
	otherwise := p.statements("end")
	p.expect("end", "if")
	return choose(branches, otherwise)
}

func (p *parser) caseStatement() step {
	defer p.enter("")()
	var subject *site
	var held *variable
	if !p.sees("when") {
		subject, held = p.expression("when"), p.declare("case subject "+strconv.Itoa(p.nesting))
	}
	var branches []branch
	for len(branches) == 0 || p.sees("when") {
		var b branch
		if p.expect("when"); subject == nil {
			b.test = p.expression("then")
		} else {
			b.test = p.sql("SELECT \"" + held.name + "\" IN (" + p.until("then") + ")")
		}
		p.expect("then")
		b.body = p.statements("when", "else", "end")
		branches = append(branches, b)
	}
	otherwise := func(*machine) error {
		return sqlerr.New(sqlerr.CaseNotFound, "case not found").WithHint("CASE statement is missing ELSE part.")
	}
	if p.accept("else") {
		otherwise = p.statements("end")
	}
	p.expect("end", "case")
	run := choose(branches, otherwise)
	if subject == nil {
		return run
	}
	return func(m *machine) error {
		value, err := m.evaluate(subject)
		if err != nil {
			return err
		}
		m.define(held.slot, value.settled().Type, value.Value)
		return run(m)
	}
}

// exit reads the rest of EXIT or CONTINUE.
func (p *parser) exit(word string) step {
	label := ""
	if !p.seesAny(";", "when") {
		label = p.name()
	}
	to := p.scope
	for to.parent != nil && (label == "" && to.next == nil || label != "" && to.label != label) {
		to = to.parent
	}
	where := to.exit
	switch {
	case to.parent == nil && label != "":
		p.fail(sqlerr.SyntaxError, "there is no label \"%s\" attached to any block or loop enclosing this statement", label)
	case to.parent == nil:
		p.fail(sqlerr.SyntaxError, "%s cannot be used outside a loop", word)
	case word == "CONTINUE" && to.next == nil:
		p.fail(sqlerr.SyntaxError, "block label \"%s\" cannot be used in CONTINUE", label)
	case word == "CONTINUE":
		where = to.next
	}
	leave := func(*machine) error { return where }
	if p.accept("when") {
		return choose([]branch{{p.expression(";"), leave}}, sequence(nil))
	}
	return leave
}

// rounds is the head of a loop. It calls round for each, and stops at the first error.
type rounds func(m *machine, round func() error) error

func (p *parser) loop(label string) (string, step) {
	defer p.enter(label)()
	what, setsFound := "LOOP", false
	var head rounds
	switch {
	case p.accept("while"):
		what, head = "WHILE", while(p.expression("loop"))
	case p.accept("foreach"):
		what, head, setsFound = "FOREACH over array", p.overArray(), true
	case p.accept("for"):
		what, head = p.forHead()
		setsFound = true
	default:
		head = while(nil)
	}
	exit, next := p.scope.exit, &jump{"CONTINUE"}
	p.scope.next = next
	p.expect("loop")
	body := p.statements("end")
	p.expect("end", "loop")
	p.endLabel()
	return what, func(m *machine) error {
		found, here := false, m.place
		err := head(m, func() error {
			found = true
			if err := body(m); err != nil && !next.is(err) {
				return err
			}
			m.place = here
			return m.tick()
		})
		if _, jumps := err.(*jump); setsFound && (err == nil || jumps) { //nolint:errorlint // A jump is never wrapped.
			m.setFound(found)
		}
		if exit.is(err) {
			return nil
		}
		return err
	}
}

func while(test *site) rounds {
	return func(m *machine, round func() error) error {
		for {
			if test != nil {
				if holds, err := m.holds(test); err != nil || !holds {
					return err
				}
			}
			if err := round(); err != nil {
				return err
			}
		}
	}
}

// forHead looks past IN to see which kind of FOR this is.
func (p *parser) forHead() (string, rounds) {
	start := p.at
	p.until("in")
	p.expect("in")
	cursor, dynamic := p.scope.findCursor(p.nameAt(p.at)), p.sees("execute")
	p.until("..", "loop")
	counts := p.sees("..")
	if p.at = start; counts {
		return "FOR with integer loop variable", p.overIntegers()
	} else if cursor != nil {
		return "FOR over cursor", p.overCursor(cursor)
	}
	to := p.targets()
	if p.expect("in"); dynamic {
		return "FOR over EXECUTE statement", overRows(to, p.source("loop"))
	}
	return "FOR over SELECT rows", overRows(to, p.source("loop"))
}

func (p *parser) overIntegers() rounds {
	name := p.name()
	p.expect("in")
	direction := int64(1)
	if p.accept("reverse") {
		direction = -1
	}
	bounds := []*site{p.expression("..")}
	p.expect("..")
	if bounds = append(bounds, p.expression("by", "loop")); p.accept("by") {
		bounds = append(bounds, p.expression("loop"))
	}
	counter := p.declare(name)
	return func(m *machine, round func() error) error {
		values := [3]int64{2: 1}
		for i, bound := range bounds {
			value, err := m.evaluateAs(bound, types.Int4)
			if values[i] = value.Word; err != nil {
				return err
			} else if value.Null {
				return sqlerr.New(sqlerr.NullValueNotAllowed, "%s of FOR loop cannot be null", [...]string{"lower bound", "upper bound", "BY value"}[i])
			}
		}
		if values[2] <= 0 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "BY value of FOR loop must be greater than zero")
		}
		for i := values[0]; i*direction <= values[1]*direction; i += direction * values[2] {
			m.define(counter.slot, types.Int4, types.IntValue(i))
			if err := round(); err != nil {
				return err
			}
		}
		return nil
	}
}

func overRows(to []target, from source) rounds {
	return func(m *machine, round func() error) error {
		r, err := m.startRows(from)
		if err != nil {
			return err
		}
		m.loops = append(m.loops, r)
		defer func() { m.loops = m.loops[:len(m.loops)-1]; r.Close() }()
		err = r.each(func(values []types.Value) error {
			if err := m.assignRow(to, r.row, values); err != nil {
				return err
			}
			return round()
		})
		if err == nil && r.read == 0 {
			return m.assignRow(to, r.row, r.nulls())
		}
		return err
	}
}

func (p *parser) overArray() rounds {
	to, rank := p.targets(), 0
	if p.accept("slice") {
		var err error
		if rank, err = strconv.Atoi(p.word(p.at)); err != nil {
			p.unexpected()
		}
		p.at++
	}
	p.expect("in", "array")
	from := p.expression("loop")
	return func(m *machine, round func() error) error {
		value, err := m.evaluate(from)
		switch sliced := m.declared[to[0].slot].IsArray(); {
		case err != nil:
			return err
		case value.Null:
			return sqlerr.New(sqlerr.NullValueNotAllowed, "FOREACH expression must not be null")
		case !value.Type.IsArray():
			return sqlerr.New(sqlerr.DatatypeMismatch, "FOREACH expression must yield an array, not type %s", value.Type)
		case rank > value.Array().Rank():
			return sqlerr.New(sqlerr.ArraySubscriptError, "slice dimension (%d) is out of the valid range 0..%d", rank, value.Array().Rank())
		case sliced != (rank > 0):
			return sqlerr.New(sqlerr.DatatypeMismatch, "FOREACH loop variable must be of an array type with SLICE, and not without")
		}
		return eachSlice(value, rank, func(item datum) (err error) {
			switch {
			case len(to) == 1:
				err = m.assign(to[0], item)
			case !item.Type.IsRecord():
				err = sqlerr.New(sqlerr.DatatypeMismatch, "cannot assign non-composite value to a row variable")
			case item.Null:
				err = m.assignRow(to, item.Type, nil)
			default:
				err = m.assignRow(to, item.Type, item.fields())
			}
			if err != nil {
				return err
			}
			return round()
		})
	}
}

// eachSlice passes use the parts of an array that have so many dimensions: its elements, if that is 0.
func eachSlice(value datum, rank int, use func(datum) error) error {
	array, element := value.Array(), value.Type.Underlying().Element()
	dims, size := array.Dimensions()[array.Rank()-rank:], 1
	for _, d := range dims {
		size *= d.Length
	}
	for at := 0; at < array.Len(); at += size {
		item := datum{element, array.Value(at)}
		if rank > 0 {
			var b types.Builder
			b.AddItems(array.Items, at, at+size)
			item = datum{value.Type.Underlying(), types.Value{Bytes: string(b.AppendArray(nil, element.Class(), dims...))}}
		}
		if err := use(item); err != nil {
			return err
		}
	}
	return nil
}
