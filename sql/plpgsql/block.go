package plpgsql

import (
	_ "embed"
	"errors"
	"regexp"
	"slices"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has blocks, the lists of statements in them, and their exception handlers.

// label reads <<label>>, if there is one.
func (p *parser) label() (label string) {
	if p.accept("<<") {
		label = p.name()
		p.expect(">>")
	}
	return label
}

func (p *parser) endLabel() {
	if p.sees(";") || p.at == len(p.tokens) {
		return
	} else if name := p.name(); name != p.scope.label {
		p.fail(sqlerr.SyntaxError, "end label \"%s\" differs from block's label \"%s\"", name, p.scope.label)
	}
}

// placed makes a step note where it is.
func placed(line int, what string, run step) step {
	return func(m *machine) error {
		m.place = place{line, what}
		return run(m)
	}
}

func sequence(steps []step) step {
	return func(m *machine) error {
		for _, run := range steps {
			if err := run(m); err != nil {
				return err
			}
		}
		return nil
	}
}

func (p *parser) block(label string) step {
	defer p.enter(label)()
	var steps []step
	for declaring := p.sees("declare"); declaring && !p.sees("begin"); {
		if line := p.lineHere(); !p.accept("declare") {
			if initialize := p.declaration(); initialize != nil {
				steps = append(steps, placed(line, "during statement block local variable initialization", initialize))
			}
			p.expect(";")
		}
	}
	p.expect("begin")
	body := p.statements("end", "exception")
	if p.accept("exception") {
		body = p.handlers(body)
	}
	p.expect("end")
	p.endLabel()
	run, exit := sequence(append(steps, body)), p.scope.exit
	return func(m *machine) error {
		if err := run(m); !exit.is(err) {
			return err
		}
		return nil
	}
}

// statements reads them up to one of some words.
func (p *parser) statements(ends ...string) step {
	if p.nesting++; p.nesting > maxNesting {
		p.fail(sqlerr.StatementTooComplex, "statements are nested more than %d deep", maxNesting)
	}
	p.height = max(p.height, p.nesting)
	var steps []step
	for !p.seesAny(ends...) || p.seesAssignment() {
		line := p.lineHere()
		what, run := p.statement()
		p.expect(";")
		steps = append(steps, placed(line, "at "+what, run))
	}
	p.nesting--
	return sequence(steps)
}

// statement reads one, without its semicolon, and says what it is called in an error's context.
func (p *parser) statement() (string, step) {
	if p.seesAssignment() {
		return "assignment", p.assignment()
	}
	label := p.label()
	switch word := p.word(p.at); {
	case word == "declare" || word == "begin":
		return "statement block", p.block(label)
	case word == "loop" || word == "while" || word == "for" || word == "foreach":
		return p.loop(label)
	case label != "" || word == "":
		p.unexpected()
	}
	word := strings.ToUpper(p.word(p.at))
	p.at++
	switch word {
	case "NULL":
		return word, sequence(nil)
	case "IF":
		return word, p.ifStatement()
	case "CASE":
		return word, p.caseStatement()
	case "EXIT", "CONTINUE":
		return word, p.exit(word)
	case "RETURN":
		return p.returnStatement()
	case "RAISE":
		return word, p.raise()
	case "ASSERT":
		return word, p.assert()
	case "GET":
		return "GET DIAGNOSTICS", p.diagnostics()
	case "PERFORM":
		return word, p.perform()
	case "EXECUTE":
		return word, p.execute()
	case "CALL", "DO":
		return word, p.call(word)
	case "COMMIT", "ROLLBACK":
		return word, p.end(word == "COMMIT")
	case "OPEN":
		return word, p.open()
	case "FETCH", "MOVE":
		return word, p.fetch(word == "MOVE")
	case "CLOSE":
		return word, p.closeCursor()
	}
	p.at--
	return "SQL statement", p.sqlStatement()
}

// conditions has a line for each of PostgreSQL's errors: its SQLSTATE, and its name.
//
//go:embed conditions.txt
var conditions string

var sqlState = regexp.MustCompile(`^[0-9A-Z]{5}$`)

func conditionNamed(name string) (sqlerr.Code, error) {
	if at := strings.Index(conditions, " "+name+"\n"); at >= 0 {
		return sqlerr.Code(conditions[at-5 : at]), nil
	}
	return "", sqlerr.New(sqlerr.UndefinedObject, "unrecognized exception condition \"%s\"", name)
}

// condition reads a name or SQLSTATE 'code', and returns it as written too.
func (p *parser) condition() (code sqlerr.Code, written string) {
	if p.accept("sqlstate") {
		if written = p.literal(); !sqlState.MatchString(written) {
			p.fail(sqlerr.SyntaxError, "invalid SQLSTATE code")
		}
		return sqlerr.Code(written), written
	}
	written = p.name()
	code, err := conditionNamed(written)
	p.check(err)
	return code, written
}

type handler struct {
	// codes has an empty one for OTHERS.
	codes []sqlerr.Code
	body  step
}

func (h handler) catches(e *sqlerr.Error) bool {
	return slices.ContainsFunc(h.codes, func(code sqlerr.Code) bool {
		return code == e.Code || code == e.Code[:2]+"000" || code == "" && e.Code != sqlerr.QueryCanceled && e.Code != sqlerr.AssertFailure
	})
}

// handlers reads those that follow EXCEPTION, and returns the body under their guard.
func (p *parser) handlers(body step) step {
	defer p.enter("")()
	state, message := p.declare("sqlstate"), p.declare("sqlerrm")
	state.constant, message.constant = true, true
	var handlers []handler
	for len(handlers) == 0 || p.sees("when") {
		var h handler
		for p.expect("when"); len(h.codes) == 0 || p.accept("or"); {
			var code sqlerr.Code
			if !p.accept("others") {
				code, _ = p.condition()
			}
			h.codes = append(h.codes, code)
		}
		p.expect("then")
		h.body = p.statements("when", "end")
		handlers = append(handlers, h)
	}
	return func(m *machine) error {
		undo := m.around.Savepoint()
		m.guards++
		err := body(m)
		m.guards--
		var e *sqlerr.Error
		if !errors.As(err, &e) {
			return err
		}
		at := slices.IndexFunc(handlers, func(h handler) bool { return h.catches(e) })
		if at < 0 {
			return err
		} else if err := m.checkCancelled(); err != nil {
			return err
		} else if err := undo(); err != nil {
			return halt{err}
		}
		m.define(state.slot, types.Text, types.TextValue(string(e.Code)))
		m.define(message.slot, types.Text, types.TextValue(e.Message))
		outer := m.caught
		defer func() { m.caught = outer }()
		m.caught = sqlerr.From(m.located(e))
		return handlers[at].body(m)
	}
}
