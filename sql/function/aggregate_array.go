package function

import (
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

func init() {
	of := func(args []types.Type) Aggregate {
		result := types.ArrayOf(args[0])
		return Aggregate{State: []types.Type{result}, OfNoRows: types.Null, OrderMatters: true, New: func() Accumulator {
			return &gatheredArrays{class: result.Element().Class(), stacks: args[0].IsArray()}
		}}
	}
	for _, arg := range []types.Type{AnyNonArray, AnyArray} {
		register(Func{Name: "array_agg", Args: []types.Type{arg}, Result: AnyArray, Aggregate: &Aggregate{OrderMatters: true, For: of}})
	}
}

// gatheredArrays is array_agg. Its state is its result.
type gatheredArrays struct {
	class types.Class
	// stacks is set if the rows are arrays, whose dimensions inner then has for each group.
	stacks    bool
	items     []types.Builder
	inner     [][]types.Dimension
	heldBytes int64
}

func (a *gatheredArrays) Grow(n int) {
	if a.items = growGroups(a.items, n, types.Builder{}); a.stacks {
		a.inner = growGroups(a.inner, n, nil)
	}
}

func (a *gatheredArrays) SizeBytes() int64 {
	return groupBytes(a.items) + groupBytes(a.inner) + a.heldBytes
}

func (a *gatheredArrays) Add(groups []int32, args []*vector.Vector) (err error) {
	for i := 0; i < len(groups) && err == nil; i++ {
		switch g := groups[i]; {
		case !a.stacks:
			err = a.extend(g, func(b *types.Builder) { args[0].AddTo(b, i) })
		case args[0].IsNull(i):
			err = sqlerr.New(sqlerr.NullValueNotAllowed, "cannot accumulate null arrays")
		default:
			array := args[0].Array(i)
			err = a.addAll(g, array, array.Dimensions())
		}
	}
	return err
}

func (a *gatheredArrays) Merge(groups []int32, state []*vector.Vector) (err error) {
	for i := 0; i < len(groups) && err == nil; i++ {
		if !state[0].IsNull(i) {
			array := state[0].Array(i)
			err = a.addAll(groups[i], array, array.Dimensions()[1:])
		}
	}
	return err
}

func (a *gatheredArrays) addAll(g int32, array types.Array, inner []types.Dimension) error {
	switch {
	case !a.stacks:
	case a.inner[g] != nil && !slices.Equal(a.inner[g], inner):
		return subscriptError("cannot accumulate arrays of different dimensionality")
	case len(inner) == 0:
		return subscriptError("cannot accumulate empty arrays")
	case len(inner) == types.MaxDimensions:
		return types.CheckRank(len(inner) + 1)
	case a.inner[g] == nil:
		a.inner[g] = inner
		a.heldBytes += groupBytes(inner)
	}
	return a.extend(g, func(b *types.Builder) { builderOf(b, array) })
}

func (a *gatheredArrays) extend(g int32, add func(b *types.Builder)) error {
	const headerBytes = 64
	b := &a.items[g]
	before := b.Capacity()
	add(b)
	if a.heldBytes += int64(b.Capacity() - before); b.Len() > types.MaxElements || b.Size() > vector.MaxValueBytes-headerBytes {
		return types.ErrArrayTooLarge
	}
	return nil
}

func (a *gatheredArrays) State(out []*vector.Vector, from, to int) {
	v := out[0]
	v.Reset(to - from)
	for g := from; g < to; g++ {
		b, start := &a.items[g], len(v.Heap)
		if b.Len() == 0 {
			v.SetNull(g - from)
			continue
		}
		dims := []types.Dimension{{Lower: 1, Length: b.Len()}}
		for i := 0; a.stacks && i < len(a.inner[g]); i++ {
			dims[0].Length /= a.inner[g][i].Length
			dims = append(dims, a.inner[g][i])
		}
		v.Heap = b.AppendArray(v.Heap, a.class, dims...)
		v.Words[g-from] = vector.Span(start, len(v.Heap)-start)
	}
}

func (a *gatheredArrays) Result(out *vector.Vector, from, to int) error {
	a.State([]*vector.Vector{out}, from, to)
	return nil
}
