package eval

import (
	"slices"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/vector"
)

// call runs a kernel, and keeps NULLs away from a strict one.
type call struct {
	fn   *function.Func
	args *List
	call function.Call
	// replay is set for a volatile function.
	replay *replay
	// varying is the place of the one argument that is no constant, if the call may be computed by entry, or else -1.
	varying int
	entries entryCall

	present, spread vector.Selection
	packed          []*vector.Vector
	out             vector.Vector
}

func compileCall(e *logical.Expr, layout Layout, p *program) evaluator {
	fn := e.Function()
	if fn.Relabels {
		return compile(e.Args[0], layout, p)
	}
	c := &call{fn: fn, args: compileList(e.Args, layout, p)}
	c.call = function.Call{Env: p.env, Result: e.Type, Out: vector.New(e.Type.Class())}
	varies := func(arg *logical.Expr) bool { return arg.Kind != logical.KindConst }
	if c.varying = slices.IndexFunc(e.Args, varies); slices.ContainsFunc(e.Args[c.varying+1:], varies) || !fn.Strict || fn.Volatility != function.Immutable || fn.OnCoordinator || needsRealRows(e) {
		c.varying = -1
	}
	for _, arg := range e.Args {
		c.call.ArgTypes = append(c.call.ArgTypes, arg.Type.Underlying())
		c.packed = append(c.packed, new(vector.Vector))
	}
	if fn.Volatility == function.Volatile {
		c.replay = &replay{results: vector.Vector{Class: e.Type.Class()}, args: make([]vector.Vector, len(e.Args))}
		p.replays = append(p.replays, c.replay)
	}
	return c
}

func (c *call) Eval(b *vector.Batch) (*vector.Vector, error) {
	args, err := c.args.eval(b)
	if err != nil {
		return nil, err
	}
	if result := c.byEntry(args, b.Rows); result != nil {
		return result, nil
	} else if !c.fn.Strict || !anyNulls(args) {
		return c.run(args, b.Rows)
	}
	c.present = PresentRows(c.present, args, b.Rows)
	for i, arg := range args {
		c.packed[i].Gather(arg, c.present)
		c.packed[i].Nulls = c.packed[i].Nulls[:0]
	}
	result, err := c.run(c.packed, len(c.present))
	if err != nil {
		return nil, err
	}
	c.spread = vector.Resize(c.spread, b.Rows)
	for i := range c.spread {
		c.spread[i] = vector.NoRow
	}
	for i, row := range c.present {
		c.spread[row] = int32(i)
	}
	c.out.GatherOrNull(result, c.spread)
	return &c.out, nil
}

func (c *call) run(args []*vector.Vector, rows int) (*vector.Vector, error) {
	if c.replay != nil && rows > 0 {
		return c.replay.run(c, args, rows)
	}
	c.call.Room = c.args.room()
	if err := c.runKernel(args, rows); err != nil {
		return nil, err
	}
	return c.call.Out, c.args.charge(c.call.Out.OwnHeapBytes())
}

func (c *call) runKernel(args []*vector.Vector, rows int) error {
	c.call.Args, c.call.Rows = args, rows
	c.call.Out.Reset(rows)
	if rows == 0 {
		return nil
	}
	return c.fn.Kernel(&c.call)
}

func anyNulls(vectors []*vector.Vector) bool {
	for _, v := range vectors {
		if v.HasNulls() {
			return true
		}
	}
	return false
}

// PresentRows lists in buffer the rows, of n, in which no vector is NULL.
func PresentRows(buffer vector.Selection, vectors []*vector.Vector, n int) vector.Selection {
	rows := append(buffer[:0], vector.AllRows(n)...)
	for _, v := range vectors {
		rows = dropNulls(rows, v)
	}
	return rows
}

func dropNulls(rows vector.Selection, v *vector.Vector) vector.Selection {
	if !v.HasNulls() {
		return rows
	}
	kept := 0
	for _, row := range rows {
		rows[kept] = row
		kept += 1 - bit(v.Nulls[row])
	}
	return rows[:kept]
}

// bit compiles to no branch, which matters where the outcome is unpredictable.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
