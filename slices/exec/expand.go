package exec

import (
	"errors"
	"iter"
	"slices"

	"troupe/slices/plan"
	"troupe/sql/eval"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// seriesCall is one set-returning call of an Expand.
type seriesCall struct {
	function.Series
	fn  *function.Func
	out *vector.Vector
}

// expander repeats input rows beside the values of their calls.
type expander struct {
	calls []*seriesCall
	// ordinals, if set, numbers the rows that each input row gives.
	ordinals *vector.Vector
	ordinal  int64
	// sources has the input row of each output row so far.
	sources vector.Selection
	row     int32
	flush   func() error
}

func (q *QE) expand(n *plan.Node, out emit) error {
	repeated, e := q.newBatch(n.Input().Output), &expander{}
	result := &vector.Batch{Cols: slices.Clone(repeated.Cols)}
	var args []*logical.Expr
	for _, item := range n.Items {
		call, column := item.Expr, vector.New(item.Expr.Type.Class())
		if result.Cols = append(result.Cols, column); call.Func == function.Ordinality.ID {
			e.ordinals = column
			continue
		}
		args = append(args, call.Args...)
		e.calls = append(e.calls, &seriesCall{fn: call.Function(), out: column, Series: function.Series{
			Env: &q.Env, Args: make([]types.Value, len(call.Args)), ArgTypes: logical.TypesOf(call.Args), Result: call.Type,
			Out: vector.New(column.Class), BatchRows: vector.BatchRows,
		}})
	}
	argExprs := eval.CompileList(args, n.Input().Output, &q.Env)
	expandRows := func(b *vector.Batch, columns []*vector.Vector) error {
		e.flush = func() error {
			repeated.Gather(b, e.sources)
			result.Rows = len(e.sources)
			err := q.emitAll(result, out)
			for _, column := range result.Cols[len(repeated.Cols):] {
				column.Reset(0)
			}
			e.sources = e.sources[:0]
			return err
		}
		for row := range b.Rows {
			if err := e.expandRow(columns, row); err != nil {
				return err
			}
		}
		return e.flush()
	}
	return q.run(n.Input(), paced(n, func(b *vector.Batch) error { return argExprs.Each(b, expandRows) }))
}

func (e *expander) expandRow(args []*vector.Vector, row int) error {
	e.row, e.ordinal = int32(row), 0
	for _, call := range e.calls {
		for i := range call.Args {
			call.Args[i], args = args[0].Value(row), args[1:]
		}
	}
	if len(e.calls) > 1 {
		return e.inStep()
	}
	call := e.calls[0]
	return call.Run(call.fn, func(values *vector.Vector) error {
		call.out.Append(values)
		return e.added(values.Len())
	})
}

// added completes the rows whose values the calls have just given.
func (e *expander) added(rows int) error {
	for range rows {
		if e.sources = append(e.sources, e.row); e.ordinals != nil {
			e.ordinal++
			e.ordinals.AppendWord(e.ordinal)
		}
	}
	if len(e.sources) >= vector.BatchRows || slices.ContainsFunc(e.calls, func(c *seriesCall) bool { return len(c.out.Heap) >= vector.BatchBytes/4 }) {
		return e.flush()
	}
	return nil
}

var errAbandoned = errors.New("no more values are wanted")

// inStep takes a value of each call at a time, and NULLs from those that have ended, until all have.
func (e *expander) inStep() error {
	type cursor struct {
		next func() (*vector.Vector, bool)
		// Rows from at on of values are yet to be taken. values is nil at the end.
		values *vector.Vector
		at     int
	}
	var failure error
	cursors := make([]cursor, len(e.calls))
	for i, call := range e.calls {
		next, stop := iter.Pull(func(yield func(*vector.Vector) bool) {
			err := call.Run(call.fn, func(values *vector.Vector) error {
				if !yield(values) {
					return errAbandoned
				}
				return nil
			})
			if failure == nil {
				failure = err
			}
		})
		defer stop()
		cursors[i] = cursor{next: next, values: new(vector.Vector)}
	}
	for {
		rows, ended := vector.BatchRows, true
		for i := range cursors {
			c := &cursors[i]
			if c.values != nil && c.at == c.values.Len() {
				c.values, _ = c.next()
				c.at = 0
			}
			if c.values != nil {
				rows, ended = min(rows, c.values.Len()-c.at), false
			}
		}
		if ended || failure != nil {
			return failure
		}
		for i, call := range e.calls {
			if c := &cursors[i]; c.values != nil {
				call.out.AppendRows(c.values, vector.AllRows(c.at + rows)[c.at:])
				c.at += rows
				continue
			}
			for range rows {
				call.out.AppendNull()
			}
		}
		if err := e.added(rows); err != nil {
			return err
		}
	}
}
