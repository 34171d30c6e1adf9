package function

import (
	"slices"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// Generator runs a set-returning function for one row of arguments, and stops at the first error of Added.
// A function with several output columns returns records: declare its result with types.RecordOf.
type Generator func(s *Series) error

// Series is one use of a generator.
type Series struct {
	Env      *Env
	Args     []types.Value
	ArgTypes []types.Type
	Result   types.Type
	// Out takes the values. Call Added after appending each.
	Out *vector.Vector
	// BatchRows is the most rows that Out may hold.
	BatchRows int
	// Memo belongs to the generator and lasts from row to row.
	Memo any

	emit func(*vector.Vector) error
}

// Run passes emit the values of f for Args, in borrowed vectors that are not empty.
func (s *Series) Run(f *Func, emit func(*vector.Vector) error) error {
	if f.Strict && slices.Contains(s.Args, types.Null) {
		return nil
	}
	s.emit = emit
	s.Out.Reset(0)
	if err := f.Rows(s); err != nil || s.Out.Len() == 0 {
		return err
	}
	return emit(s.Out)
}

// Added hands Out on if it is full.
func (s *Series) Added() error {
	if s.Out.Len() < s.BatchRows && len(s.Out.Heap) < vector.BatchBytes/4 {
		return nil
	}
	err := s.emit(s.Out)
	s.Out.Reset(0)
	return err
}

// Add gives a value.
func (s *Series) Add(value types.Value) error {
	s.Out.AppendValue(value)
	return s.Added()
}

// AddRecord gives a row of several columns.
func (s *Series) AddRecord(values ...types.Value) error {
	return s.Add(types.RecordValue(s.Result, values...))
}

// defineRows declares a strict, immutable, set-returning function.
func defineRows(name string, result types.Type, rows Generator, args ...types.Type) *Func {
	return register(Func{Name: name, Args: args, Result: result, Strict: true, Rows: rows})
}

var (
	// OneRow is the set that has just its argument.
	OneRow = register(Func{Name: "ROWS FROM", Syntax: Construct, Rows: func(s *Series) error { return s.Add(s.Args[0]) }})
	// Ordinality numbers the rows of the calls beside it. It has no generator: the operator that runs them counts.
	Ordinality = register(Func{Name: "ORDINALITY", Syntax: Construct, Result: types.Int8})
)
