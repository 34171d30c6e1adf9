package plpgsql

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has RAISE, ASSERT and GET DIAGNOSTICS.

var levels = []string{"debug", "log", "info", "notice", "warning", "exception"}

// raising is a RAISE that has a message, a condition or options.
type raising struct {
	level, condition string
	code             sqlerr.Code
	// format is cut at the places of its arguments.
	format    []string
	arguments []*site
	options   []option
}

type option struct {
	name  string
	value *site
}

func (p *parser) raise() step {
	if p.sees(";") {
		return func(m *machine) error {
			if m.caught == nil {
				return sqlerr.New(sqlerr.StackedDiagnosticsWithoutHandler, "RAISE without parameters cannot be used outside an exception handler")
			}
			return m.caught
		}
	}
	r := &raising{level: "exception"}
	if p.seesAny(levels...) {
		r.level = p.name()
	}
	p.needsSession = p.needsSession || r.level != "exception"
	if p.seesToken(pg.Token_SCONST) {
		if r.format = cutFormat(p.literal()); p.accept(",") {
			r.arguments = p.expressions(";", "using")
		}
		if len(r.arguments) >= len(r.format) {
			p.fail(sqlerr.SyntaxError, "too many parameters specified for RAISE")
		} else if len(r.arguments) < len(r.format)-1 {
			p.fail(sqlerr.SyntaxError, "too few parameters specified for RAISE")
		}
	} else if !p.sees("using") {
		r.code, r.condition = p.condition()
	}
	for more := p.accept("using"); more; more = p.accept(",") {
		names := []string{"message", "detail", "hint", "errcode", "column", "constraint", "datatype", "table", "schema"}
		name := strings.ToUpper(names[p.oneOf(names...)])
		p.oneOf("=", ":=")
		r.options = append(r.options, option{name, p.expression(",", ";")})
	}
	return r.run
}

func cutFormat(format string) (pieces []string) {
	pieces = strings.Split(strings.ReplaceAll(format, "%%", "\x00"), "%")
	for i, piece := range pieces {
		pieces[i] = strings.ReplaceAll(piece, "\x00", "%")
	}
	return pieces
}

// output computes an expression, and writes it as a client would see it.
func (m *machine) output(s *site) (types.Value, error) {
	value, err := m.evaluate(s)
	if err != nil || value.Null {
		return types.Null, err
	}
	return types.TextValue(string(types.AppendText(nil, value.settled().Type, value.Value, m.env.Zone()))), nil
}

func (r *raising) run(m *machine) error {
	given := map[string]string{}
	for i, piece := range r.format {
		if given["MESSAGE"] += piece; i < len(r.arguments) {
			text, err := m.output(r.arguments[i])
			if err != nil {
				return err
			} else if given["MESSAGE"] += text.Bytes; text.Null {
				given["MESSAGE"] += "<NULL>"
			}
		}
	}
	if r.code != "" {
		given["ERRCODE"] = r.condition
	}
	for _, o := range r.options {
		text, err := m.output(o.value)
		if _, repeated := given[o.name]; err != nil {
			return err
		} else if text.Null {
			return sqlerr.New(sqlerr.NullValueNotAllowed, "RAISE statement option cannot be null")
		} else if repeated {
			return sqlerr.New(sqlerr.SyntaxError, "RAISE option already specified: %s", o.name)
		}
		given[o.name] = text.Bytes
	}
	e, err := r.message(given)
	if err != nil {
		return err
	} else if r.level == "exception" {
		return e
	}
	e.Context = m.where()
	m.host.Notify(strings.ToUpper(r.level), e)
	return nil
}

func (r *raising) message(given map[string]string) (e *sqlerr.Error, err error) {
	e = &sqlerr.Error{Code: sqlerr.Code(given["ERRCODE"]), Detail: given["DETAIL"], Hint: given["HINT"]}
	e.Subject = sqlerr.Subject{Schema: given["SCHEMA"], Table: given["TABLE"], Column: given["COLUMN"], DataType: given["DATATYPE"], Constraint: given["CONSTRAINT"]}
	if name, named := given["ERRCODE"]; named && !sqlState.MatchString(name) {
		e.Code, err = conditionNamed(name)
	}
	if e.Code == "" || e.Code == sqlerr.SuccessfulCompletion {
		e.Code = cmp.Or(map[string]sqlerr.Code{"exception": sqlerr.RaiseException, "warning": sqlerr.Warning}[r.level], sqlerr.SuccessfulCompletion)
	}
	var worded bool
	if e.Message, worded = given["MESSAGE"]; !worded {
		e.Message = cmp.Or(given["ERRCODE"], string(e.Code))
	}
	return e, err
}

func (p *parser) assert() step {
	test := p.expression(",", ";")
	var message *site
	if p.accept(",") {
		message = p.expression(";")
	}
	return choose([]branch{{test, sequence(nil)}}, func(m *machine) (err error) {
		text := types.Null
		if message != nil {
			if text, err = m.output(message); err != nil {
				return err
			}
		}
		if text.Null {
			text.Bytes = "assertion failed"
		}
		return sqlerr.New(sqlerr.AssertFailure, "%s", text.Bytes)
	})
}

// stackedItems are those of GET STACKED DIAGNOSTICS.
var stackedItems = map[string]func(*sqlerr.Error) string{
	"returned_sqlstate":    func(e *sqlerr.Error) string { return string(e.Code) },
	"message_text":         func(e *sqlerr.Error) string { return e.Message },
	"pg_exception_detail":  func(e *sqlerr.Error) string { return e.Detail },
	"pg_exception_hint":    func(e *sqlerr.Error) string { return e.Hint },
	"pg_exception_context": func(e *sqlerr.Error) string { return e.Context },
	"schema_name":          func(e *sqlerr.Error) string { return e.Subject.Schema },
	"table_name":           func(e *sqlerr.Error) string { return e.Subject.Table },
	"column_name":          func(e *sqlerr.Error) string { return e.Subject.Column },
	"pg_datatype_name":     func(e *sqlerr.Error) string { return e.Subject.DataType },
	"constraint_name":      func(e *sqlerr.Error) string { return e.Subject.Constraint },
}

func (p *parser) diagnostics() step {
	stacked := !p.accept("current") && p.accept("stacked")
	p.expect("diagnostics")
	var steps []step
	for more := true; more; more = p.accept(",") {
		to := p.target()
		p.oneOf("=", ":=")
		switch item := p.name(); {
		case item == "pg_routine_oid":
			p.check(sqlerr.Unsupported("the diagnostics item %s", strings.ToUpper(item)))
		case item == "row_count" && !stacked:
			steps = append(steps, func(m *machine) error { return m.assign(to, datum{types.Int8, types.IntValue(m.rowCount)}) })
		case item == "pg_context":
			p.needsSession = true
			steps = append(steps, func(m *machine) error { return m.assign(to, datum{types.Text, types.TextValue(m.pool.context())}) })
		case stackedItems[item] != nil && stacked:
			steps = append(steps, func(m *machine) error {
				if m.caught == nil {
					return sqlerr.New(sqlerr.StackedDiagnosticsWithoutHandler, "GET STACKED DIAGNOSTICS cannot be used outside an exception handler")
				}
				return m.assign(to, datum{types.Text, types.TextValue(stackedItems[item](m.caught))})
			})
		default:
			p.fail(sqlerr.SyntaxError, "diagnostics item %s is not allowed here", strings.ToUpper(item))
		}
	}
	return sequence(steps)
}
