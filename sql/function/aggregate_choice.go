package function

import (
	"troupe/sql/types"
	"troupe/sql/vector"
)

// This file has the aggregates that choose one of their values, of any type.

func init() {
	register(Func{Name: "any_value", Args: []types.Type{AnyElement}, Result: AnyElement, Aggregate: &Aggregate{OrderMatters: true,
		For: func(args []types.Type) Aggregate {
			return Aggregate{State: args, OfNoRows: types.Null, OrderMatters: true, New: func() Accumulator { return new(firstValues) }}
		}}})
	register(Func{Name: "mode", Args: []types.Type{AnyElement}, Result: AnyElement, Compares: true, Aggregate: &Aggregate{
		OfNoRows: types.Null, OrderMatters: true, New: func() Accumulator { return new(modes) },
	}})
}

// groupValues holds a value for each group, which starts as NULL.
type groupValues struct {
	values    []types.Value
	heldBytes int64
}

func (s *groupValues) Grow(n int) { s.values = growGroups(s.values, n, types.Null) }

func (s *groupValues) SizeBytes() int64 { return groupBytes(s.values) + s.heldBytes }

func (s *groupValues) set(g int32, value types.Value) {
	s.heldBytes += int64(len(value.Bytes) - len(s.values[g].Bytes))
	s.values[g] = value
}

func (s *groupValues) get(out *vector.Vector, from, to int) {
	out.Reset(0)
	for _, value := range s.values[from:to] {
		out.AppendValue(value)
	}
}

// firstValues is any_value. Its state is its result.
type firstValues struct{ groupValues }

func (a *firstValues) Add(groups []int32, args []*vector.Vector) error {
	for i, g := range groups {
		if a.values[g].Null {
			a.set(g, args[0].Value(i))
		}
	}
	return nil
}

func (a *firstValues) Merge(groups []int32, state []*vector.Vector) error {
	return a.Add(groups, state)
}

func (a *firstValues) State(out []*vector.Vector, from, to int) { a.get(out[0], from, to) }

func (a *firstValues) Result(out *vector.Vector, from, to int) error {
	a.get(out, from, to)
	return nil
}

// modes finds the first of the longest runs of equal values in each group's sorted rows.
type modes struct {
	oneStage
	latest, best groupValues
	runs         []runLengths
}

type runLengths struct{ latest, best int64 }

func (a *modes) Grow(n int) {
	a.latest.Grow(n)
	a.best.Grow(n)
	a.runs = growGroups(a.runs, n, runLengths{})
}

func (a *modes) SizeBytes() int64 {
	return a.latest.SizeBytes() + a.best.SizeBytes() + groupBytes(a.runs)
}

func (a *modes) Add(groups []int32, args []*vector.Vector) error {
	for i, g := range groups {
		value, run := args[0].Value(i), &a.runs[g]
		if value.Null {
			continue
		}
		if run.latest == 0 || types.Compare(args[0].Class, value, a.latest.values[g]) != 0 {
			a.latest.set(g, value)
			run.latest = 0
		}
		if run.latest++; run.latest > run.best {
			a.best.set(g, a.latest.values[g])
			run.best = run.latest
		}
	}
	return nil
}

func (a *modes) Result(out *vector.Vector, from, to int) error {
	a.best.get(out, from, to)
	return nil
}
