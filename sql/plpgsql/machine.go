package plpgsql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/function"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

const (
	// maxDepth is how deeply calls may nest. One counts once more for each heightPerCall levels of its body, which take stack too.
	maxDepth      = 2000
	heightPerCall = 128
	// ticksPerCheck is how many calls and rounds of loops pass between checks for cancellation.
	ticksPerCheck = 64
	// maxContextBytes is where an error's context stops growing.
	maxContextBytes = 8 << 10
)

// Pool runs the calls of one statement, and keeps what they have compiled. One goroutine uses it at a time.
type Pool struct {
	idle map[function.ID][]*machine
	// stack has the calls under way, outermost first.
	stack        []*machine
	depth, ticks int
}

// machine runs one call of a routine at a time.
type machine struct {
	*program
	def    *Definition
	pool   *Pool
	around Surroundings
	// host is nil unless the routine runs in its session.
	host Host

	// env is a copy of source, at an address that compiled expressions can keep. They are valid for one epoch.
	env         function.Env
	source      *function.Env
	epoch       Epoch
	code        []*compiled
	conversions map[[2]types.Type]*formula
	typeNames   map[*pg.TypeName]types.Type
	inputs      []types.Value

	// A variable that is declared a plain record has the type of its value.
	declared []types.Type
	values   []datum
	result   types.Type
	emit     func(types.Value) error
	rowCount int64
	// caught is the error that is being handled, and guards counts the open blocks that have handlers.
	caught *sqlerr.Error
	guards int
	// loops has the queries that FOR loops are reading.
	loops []Rows
	place place
}

// datum is a value with its type.
type datum struct {
	Type types.Type
	types.Value
}

// place is a statement, as an error's context names it.
type place struct {
	line int
	what string
}

// halt carries an error that is not the routine's own, so no handler may catch it.
type halt struct{ error }

// Run makes a call in a session, and passes emit the result or each value of a set.
func (p *Pool) Run(host Host, d *Definition, args []types.Value, result types.Type, emit func(types.Value) error) error {
	return p.run(host, host, d.id, args, result, emit)
}

func (p *Pool) take(id function.ID) (*machine, error) {
	if idle := p.idle[id]; len(idle) > 0 {
		p.idle[id] = idle[:len(idle)-1]
		return idle[len(idle)-1], nil
	} else if p.idle == nil {
		p.idle = map[function.ID][]*machine{}
	}
	d := Decode(id)
	program, err := d.program()
	if err != nil {
		return nil, err
	}
	return &machine{program: program, def: d, pool: p, declared: make([]types.Type, len(program.variables)), values: make([]datum, len(program.variables))}, nil
}

func (p *Pool) run(around Surroundings, host Host, id function.ID, args []types.Value, result types.Type, emit func(types.Value) error) error {
	m, err := p.take(id)
	if err != nil {
		return err
	}
	weight := 1 + m.height/heightPerCall
	if p.depth+weight > maxDepth {
		return sqlerr.New(sqlerr.StatementTooComplex, "stack depth limit exceeded").WithHint("Calls of functions may nest up to %d deep.", maxDepth)
	}
	p.stack, p.depth = append(p.stack, m), p.depth+weight
	defer func() {
		clear(m.values)
		p.stack, p.depth, p.idle[id] = p.stack[:len(p.stack)-1], p.depth-weight, append(p.idle[id], m)
	}()
	m.around, m.host, m.result, m.emit, m.rowCount, m.place = around, host, result, emit, 0, place{}
	m.takeArguments(args)
	if err = m.tick(); err == nil {
		err = m.body(m)
	}
	var stopped halt
	if errors.As(err, &stopped) {
		return stopped.error
	}
	return m.located(err)
}

func (m *machine) takeArguments(args []types.Value) {
	slot := 0
	for _, a := range m.def.Arguments {
		if a.IsInput() {
			m.define(slot, a.Type, args[0])
			args, slot = args[1:], slot+1
		} else if m.def.Language != "sql" {
			m.define(slot, a.Type, types.Null)
			slot++
		}
	}
	if m.def.Language != "sql" {
		m.define(slot, m.result, types.Null)
		m.define(m.found, types.Bool, types.BoolValue(false))
	}
}

// tick fails, now and then, if the statement has been cancelled.
func (m *machine) tick() error {
	if m.pool.ticks++; m.pool.ticks%ticksPerCheck != 0 {
		return nil
	}
	return m.checkCancelled()
}

func (m *machine) checkCancelled() error {
	m.refresh()
	if err := m.env.CheckCancelled(); err != nil {
		return halt{err}
	}
	return nil
}

func (m *machine) setFound(found bool) { m.values[m.found].Value = types.BoolValue(found) }

// where is the call's line in an error's context.
func (m *machine) where() string {
	name := m.def.Name
	if m.def.Language == "sql" {
		return fmt.Sprintf("SQL function \"%s\"", name)
	} else if m.def.Schema != "" {
		name += m.def.Signature()
	}
	if m.place.line == 0 {
		return "PL/pgSQL function " + name
	}
	return fmt.Sprintf("PL/pgSQL function %s line %d %s", name, m.place.line, m.place.what)
}

func (p *Pool) context() string {
	var lines []string
	for _, m := range slices.Backward(p.stack) {
		lines = append(lines, m.where())
	}
	return strings.Join(lines, "\n")
}

// located adds the present statement to an error's context, and drops a position, which is not in the client's text.
func (m *machine) located(err error) error {
	if err == nil {
		return nil
	}
	var cause *sqlerr.Error
	if !errors.As(err, &cause) {
		return err
	}
	e := *cause
	if e.Offset = 0; len(e.Context) < maxContextBytes {
		e.Context = strings.TrimPrefix(e.Context+"\n"+m.where(), "\n")
	}
	return &e
}
