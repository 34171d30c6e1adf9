// Package eval computes expressions over batches.
//
// An expression is only ever run on the rows that need its value: the arms of CASE and COALESCE,
// and the later terms of AND and OR, get a batch of just their rows. So a row that is excluded
// never raises an error, and kernels see dense vectors.
//
// Large values are computed for a few rows at a time; see program.
package eval

import (
	"fmt"
	"slices"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// evaluator is a compiled expression. It has buffers, so one task uses it at a time.
type evaluator interface {
	// Eval returns a value for each row of b, which has at least one.
	// The vector is valid until the next call, and while b is.
	Eval(b *vector.Batch) (*vector.Vector, error)
}

// Layout lists the columns of the batches that an expression will be given.
type Layout []logical.ColumnID

// Position returns the place of a column, which must be present.
func (l Layout) Position(id logical.ColumnID) int {
	at := slices.Index(l, id)
	if at < 0 {
		panic(fmt.Sprintf("column %d is not among %v", id, l))
	}
	return at
}

// Positions returns the places of several columns.
func (l Layout) Positions(ids []logical.ColumnID) []int {
	positions := make([]int, len(ids))
	for i, id := range ids {
		positions[i] = l.Position(id)
	}
	return positions
}

// compile prepares an expression that holds no subquery.
func compile(e *logical.Expr, layout Layout, p *program) evaluator {
	switch e.Kind {
	case logical.KindConst:
		return &constant{value: e.Value, out: vector.Vector{Class: e.Type.Class()}}
	case logical.KindColumn:
		return column(layout.Position(e.Col))
	case logical.KindCall:
		return compileCall(e, layout, p)
	case logical.KindCase, logical.KindCoalesce:
		return compileChoice(e, layout, p)
	case logical.KindLet:
		return &let{value: compile(e.Args[0], layout, p), body: compile(e.Args[1], append(slices.Clip(layout), e.Col), p)}
	case logical.KindAnd, logical.KindOr:
		return compileConnective(e, layout, p)
	case logical.KindNot:
		return &negation{arg: compile(e.Args[0], layout, p)}
	case logical.KindIsNull:
		return &nullTest{arg: compile(e.Args[0], layout, p)}
	case logical.KindCompare:
		return &comparison{op: e.Op, args: compileList(e.Args, layout, p)}
	case logical.KindSame:
		return &sameness{args: compileList(e.Args, layout, p)}
	case logical.KindIn:
		return compileIn(e, layout, p)
	}
	panic(fmt.Sprintf("cannot evaluate an expression of kind %d", e.Kind))
}

// List is several compiled expressions.
type List struct {
	*program
	exprs []evaluator
	out   []*vector.Vector
}

// CompileList prepares several expressions.
func CompileList(exprs []*logical.Expr, layout Layout, env *function.Env) *List {
	return compileList(exprs, layout, &program{env: env})
}

func compileList(exprs []*logical.Expr, layout Layout, p *program) *List {
	list := &List{program: p, exprs: make([]evaluator, len(exprs)), out: make([]*vector.Vector, len(exprs))}
	for i, e := range exprs {
		list.exprs[i] = compile(e, layout, p)
	}
	return list
}

// Each passes use a vector for each expression, for all rows of b or, if the values are large,
// for one piece of b after another.
func (l *List) Each(b *vector.Batch, use func(piece *vector.Batch, values []*vector.Vector) error) error {
	return l.inPieces(b.Rows, func(from, to int) error {
		piece := b
		if to-from < b.Rows {
			piece = b.View(from, to)
		}
		values, err := l.eval(piece)
		if err != nil {
			return err
		}
		return use(piece, values)
	})
}

// BuiltBytes returns the size of the values, final or not, that were built for the latest piece.
func (l *List) BuiltBytes() int { return l.builtBytes }

func (l *List) eval(b *vector.Batch) (out []*vector.Vector, err error) {
	for i, e := range l.exprs {
		if l.out[i], err = e.Eval(b); err != nil {
			return nil, err
		}
	}
	return l.out, nil
}

// Value computes an expression that reads no column.
func Value(e *logical.Expr, env *function.Env) (types.Value, error) {
	if e.Kind == logical.KindConst {
		return e.Value, nil
	}
	v, err := compile(e, nil, &program{env: env}).Eval(&vector.Batch{Rows: 1})
	if err != nil {
		return types.Null, err
	}
	return v.Value(0), nil
}

type column int

func (c column) Eval(b *vector.Batch) (*vector.Vector, error) { return b.Cols[c], nil }

type constant struct {
	value     types.Value
	out, view vector.Vector
}

func (c *constant) Eval(b *vector.Batch) (*vector.Vector, error) {
	if c.out.Len() < b.Rows {
		c.out.Fill(c.value, b.Rows)
	}
	c.view = c.out.View(0, b.Rows)
	return &c.view, nil
}

type let struct {
	value, body evaluator
	extended    vector.Batch
}

func (l *let) Eval(b *vector.Batch) (*vector.Vector, error) {
	v, err := l.value.Eval(b)
	if err != nil {
		return nil, err
	}
	l.extended = vector.Batch{Rows: b.Rows, Cols: append(append(l.extended.Cols[:0], b.Cols...), v)}
	return l.body.Eval(&l.extended)
}

// partial is an expression that can be run on some of a batch's rows.
type partial struct {
	expr evaluator
	subset
}

func compilePartial(e *logical.Expr, layout Layout, p *program) *partial {
	used := e.Columns().List()
	return &partial{expr: compile(e, used, p), subset: newSubset(layout.Positions(used))}
}

// evalRows returns one value for each of rows.
func (p *partial) evalRows(b *vector.Batch, rows vector.Selection) (*vector.Vector, error) {
	return p.expr.Eval(p.take(b, rows))
}

// subset makes batches of some of another's columns and rows.
type subset struct {
	positions []int
	gathered  []vector.Vector
	batch     vector.Batch
}

func newSubset(positions []int) subset {
	n := len(positions)
	return subset{positions: positions, gathered: make([]vector.Vector, n), batch: vector.Batch{Cols: make([]*vector.Vector, n)}}
}

// take returns the rows of b, which must be in rising order.
func (s *subset) take(b *vector.Batch, rows vector.Selection) *vector.Batch {
	s.batch.Rows = len(rows)
	for i, at := range s.positions {
		s.batch.Cols[i] = b.Cols[at]
		if len(rows) < b.Rows {
			s.gathered[i].Gather(b.Cols[at], rows)
			s.batch.Cols[i] = &s.gathered[i]
		}
	}
	return &s.batch
}
