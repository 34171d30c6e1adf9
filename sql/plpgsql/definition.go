package plpgsql

import (
	"encoding/json"
	"sync"
	"sync/atomic"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/types"
)

// Definition is a routine with the types of one call. It is all that the function's ID holds.
type Definition struct {
	catalog.Routine
	Schema string
	Owner  catalog.RoleID
	// Library is set if the function needs no session, and so may run on segments.
	Library *library

	id     function.ID
	fn     *function.Func
	once   sync.Once
	parsed *program
	err    error
}

// definitions has those that were met lately, by ID, and definitionBytes about the size of their texts.
var (
	definitions     sync.Map
	definitionBytes atomic.Int64
)

const maxCachedDefinitionBytes = 2 << 20

func init() {
	function.DecodeRoutine = func(id function.ID) *function.Func { return Decode(id).fn }
}

// Define returns the definition of a routine that runs in its session.
func Define(routine *catalog.Object) *Definition { return define(routine, nil) }

func define(routine *catalog.Object, needs *library) *Definition {
	text, err := json.Marshal(&Definition{Routine: *routine.Routine, Schema: routine.Key.Schema, Owner: routine.Owner(), Library: needs})
	if err != nil {
		panic(err)
	}
	return Decode(function.RoutinePrefix + function.ID(text))
}

// Decode returns the definition in a function's ID.
func Decode(id function.ID) *Definition {
	if d, ok := definitions.Load(id); ok {
		return d.(*Definition)
	}
	d := &Definition{id: id}
	if err := json.Unmarshal([]byte(id[len(function.RoutinePrefix):]), d); err != nil {
		panic(err)
	}
	d.fn = d.newFunc()
	if definitionBytes.Add(int64(len(id))) > maxCachedDefinitionBytes {
		definitionBytes.Store(0)
		definitions.Clear()
	}
	definitions.Store(id, d)
	return d
}

// program parses the body, once.
func (d *Definition) program() (*program, error) {
	d.once.Do(func() { d.parsed, d.err = compile(&d.Routine) })
	return d.parsed, d.err
}

func (d *Definition) newFunc() *function.Func {
	f := &function.Func{
		ID: d.id, Name: parse.QuoteIdentifier(d.Schema) + "." + parse.QuoteIdentifier(d.Name), Result: d.Result, Strict: d.Strict,
		Volatility:    map[byte]function.Volatility{'i': function.Immutable, 's': function.Stable, 'v': function.Volatile}[d.Volatility],
		OnCoordinator: d.Library == nil, Nests: d.Library == nil,
	}
	for _, a := range d.Inputs() {
		f.Args = append(f.Args, a.Type)
	}
	if outputs := d.Outputs(); len(outputs) == 1 {
		f.Column = outputs[0].Name
	}
	if d.Set {
		f.Rows = func(s *function.Series) error {
			return d.runner(s.Env, &s.Memo).Call(s.Env, d.id, s.Args, s.Result, s.Add)
		}
	} else {
		f.Kernel = d.kernel
	}
	return f
}

func (d *Definition) kernel(c *function.Call) error {
	runner, args := d.runner(c.Env, &c.Memo), make([]types.Value, len(c.Args))
	emit := func(v types.Value) error { c.Out.AppendValue(v); return nil }
	c.Out.Reset(0)
	for row := range c.Rows {
		for i, arg := range c.Args {
			args[i] = arg.Value(row)
		}
		if err := runner.Call(c.Env, d.id, args, c.Result, emit); err != nil {
			return err
		}
	}
	return nil
}
