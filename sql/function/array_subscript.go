package function

import (
	"math"
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// The constructs of subscripts. A slice has two for each dimension, which are the ends of int64 if they were left out.
var (
	// ArrayElement and ArraySlice take an array and its subscripts.
	ArrayElement = defineConstruct("SUBSCRIPT", true, eachRow(arrayElement)).infallible()
	ArraySlice   = defineConstruct("SLICE", true, nesting(arraySlice))
	// SetArrayElement and SetArraySlice take an array, the new value and the subscripts.
	SetArrayElement = defineConstruct("SET SUBSCRIPT", false, nesting(setArrayElement))
	SetArraySlice   = defineConstruct("SET SLICE", false, nesting(setArraySlice))
)

func arrayElement(c *Call, row int) error {
	a, at := c.Args[0].Array(row), 0
	if a.Rank() != len(c.Args)-1 {
		return c.addNull()
	}
	for axis := range a.Rank() {
		d, i := a.Dimension(axis), c.integer(1+axis, row)
		if i < d.Lower || i > d.Upper() {
			return c.addNull()
		}
		at = at*d.Length + i - d.Lower
	}
	c.Out.AppendItem(a.Items, at)
	return nil
}

func between(lower, upper int) types.Dimension {
	return types.Dimension{Lower: lower, Length: upper - lower + 1}
}

// eachRun passes visit the positions [from, to) of each run of elements that a part of an array covers, in order.
func eachRun(dims, part []types.Dimension, base int, visit func(from, to int)) {
	first := base*dims[0].Length + part[0].Lower - dims[0].Lower
	if len(dims) == 1 {
		visit(first, first+part[0].Length)
		return
	}
	for i := range part[0].Length {
		eachRun(dims[1:], part[1:], first+i, visit)
	}
}

func arraySlice(c *Call, row int, b *types.Builder) error {
	a, given := c.Args[0].Array(row), len(c.Args)/2
	if given > a.Rank() {
		return c.addArray(b)
	}
	part := a.Dimensions()
	for axis, d := range part[:given] {
		if part[axis] = between(max(d.Lower, c.integer(1+2*axis, row)), min(d.Upper(), c.integer(2+2*axis, row))); part[axis].Length <= 0 {
			return c.addArray(b)
		}
	}
	eachRun(a.Dimensions(), part, 0, func(from, to int) { b.AddItems(a.Items, from, to) })
	for axis := range part {
		part[axis].Lower = 1
	}
	return c.addArray(b, part...)
}

// assignedSubscripts returns the array of an assignment, which is empty for a NULL, and its subscripts.
func assignedSubscripts(c *Call, row int) (a types.Array, subscripts []int, _ error) {
	for _, arg := range c.Args[2:] {
		if arg.IsNull(row) {
			return a, nil, sqlerr.New(sqlerr.NullValueNotAllowed, "array subscript in assignment must not be null")
		}
		subscripts = append(subscripts, int(arg.Words[row]))
	}
	if !c.Args[0].IsNull(row) {
		a = c.Args[0].Array(row)
	}
	return a, subscripts, nil
}

var errSubscriptCount = subscriptError("wrong number of array subscripts")

func setArrayElement(c *Call, row int, b *types.Builder) error {
	a, subscripts, err := assignedSubscripts(c, row)
	if err != nil {
		return err
	} else if a.Rank() > 0 && a.Rank() != len(subscripts) {
		return errSubscriptCount
	}
	var part []types.Dimension
	for _, i := range subscripts {
		part = append(part, between(i, i))
	}
	return c.overwrite(b, a, part, func(int) { c.Args[1].AddTo(b, row) })
}

func setArraySlice(c *Call, row int, b *types.Builder) error {
	a, subscripts, err := assignedSubscripts(c, row)
	if err != nil {
		return err
	} else if c.Args[1].IsNull(row) {
		return c.addArray(builderOf(b, a), a.Dimensions()...)
	}
	part := a.Dimensions()
	if a.Rank() == 0 {
		if part = make([]types.Dimension, len(subscripts)/2); slices.Contains(subscripts, math.MinInt64) || slices.Contains(subscripts, math.MaxInt64) {
			return subscriptError("array slice subscript must provide both boundaries")
		}
	} else if len(subscripts)/2 > a.Rank() {
		return errSubscriptCount
	}
	for axis, d := range part[:len(subscripts)/2] {
		lower, upper := subscripts[2*axis], subscripts[2*axis+1]
		if lower == math.MinInt64 {
			lower = d.Lower
		}
		if upper == math.MaxInt64 {
			upper = d.Upper()
		}
		if part[axis] = between(lower, upper); upper < lower && a.Rank() > 0 {
			return subscriptError("upper bound cannot be less than lower bound")
		}
	}
	source, next := c.Args[1].Array(row), 0
	if count, err := types.CountElements(part); err != nil {
		return err
	} else if source.Len() < count {
		return subscriptError("source array too small")
	}
	return c.overwrite(b, a, part, func(count int) {
		b.AddItems(source.Items, next, next+count)
		next += count
	})
}

// builderOf adds all of an array's elements to b.
func builderOf(b *types.Builder, a types.Array) *types.Builder {
	b.AddItems(a.Items, 0, a.Len())
	return b
}

// overwrite gives an array with a part replaced by what fill adds. One of a single dimension grows to hold the part, with NULLs in any gap.
func (c *Call) overwrite(b *types.Builder, a types.Array, part []types.Dimension, fill func(count int)) error {
	dims, shift := a.Dimensions(), 0
	switch a.Rank() {
	case 0:
		dims = part
	case 1:
		old := dims[0]
		dims[0] = between(min(old.Lower, part[0].Lower), max(old.Upper(), part[0].Upper()))
		shift = old.Lower - dims[0].Lower
	}
	for axis, d := range dims {
		if part[axis].Lower < d.Lower || part[axis].Upper() > d.Upper() {
			return subscriptError("array subscript out of range")
		}
	}
	count, err := types.CountElements(dims)
	if err != nil {
		return err
	}
	keepUpTo := func(end int) {
		for b.Len() < end {
			if old := b.Len() - shift; old >= 0 && old < a.Len() {
				b.AddItems(a.Items, old, min(end-shift, a.Len()))
			} else {
				b.AddNull()
			}
		}
	}
	eachRun(dims, part, 0, func(from, to int) {
		keepUpTo(from)
		fill(to - from)
	})
	keepUpTo(count)
	return c.addArray(b, dims...)
}
