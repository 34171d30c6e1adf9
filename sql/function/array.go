package function

import (
	"math/rand/v2"
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

var (
	int4Array = types.ArrayOf(types.Int4)
	textArray = types.ArrayOf(types.Text)
)

func init() {
	declareArrayMeasures()
	declareArrayJoins()
	for _, args := range [][]types.Type{{AnyElement, int4Array}, {AnyElement, int4Array, int4Array}} {
		define("array_fill", AnyArray, nesting(fillArray), args...).Strict = false
	}
	define("trim_array", AnyArray, nesting(trimArray), AnyArray, types.Int4)
	define("array_shuffle", AnyArray, nesting(sampleArray), AnyArray).withVolatility(Volatile)
	define("array_sample", AnyArray, nesting(sampleArray), AnyArray, types.Int4).withVolatility(Volatile)
	defineRows("unnest", AnyElement, func(s *Series) (err error) {
		a := s.Args[0].Array()
		for i := 0; i < a.Len() && err == nil; i++ {
			s.Out.AppendItem(a.Items, i)
			err = s.Added()
		}
		return err
	}, AnyArray)
	defineRows("generate_subscripts", types.Int4, generateSubscripts, AnyArray, types.Int4, types.Bool).withDefaults(types.BoolValue(false))
}

func declareArrayMeasures() {
	measure := func(name string, result types.Type, of func(a types.Array) types.Value) {
		define(name, result, eachRow(func(c *Call, row int) error {
			if a := c.Args[0].Array(row); a.Rank() > 0 || name == "cardinality" {
				c.Out.AppendValue(of(a))
				return nil
			}
			return c.addNull()
		}), AnyArray).infallible()
	}
	measure("cardinality", types.Int4, func(a types.Array) types.Value { return types.IntValue(int64(a.Len())) })
	measure("array_ndims", types.Int4, func(a types.Array) types.Value { return types.IntValue(int64(a.Rank())) })
	measure("array_dims", types.Text, func(a types.Array) types.Value { return types.TextValue(string(a.AppendBounds(nil))) })
	for name, of := range map[string]func(types.Dimension) int{
		"array_length": func(d types.Dimension) int { return d.Length },
		"array_lower":  func(d types.Dimension) int { return d.Lower },
		"array_upper":  types.Dimension.Upper,
	} {
		define(name, types.Int4, eachRow(func(c *Call, row int) error {
			a, axis := c.Args[0].Array(row), c.integer(1, row)-1
			if axis < 0 || axis >= a.Rank() {
				return c.addNull()
			}
			c.Out.AppendWord(int64(of(a.Dimension(axis))))
			return nil
		}), AnyArray, types.Int4).infallible()
	}
}

func declareArrayJoins() {
	join := func(name string, add func(c *Call, row int, b *types.Builder) error, args ...types.Type) {
		f := define(name, AnyCompatibleArray, nesting(add), args...)
		f.Strict = false
		f.alias("||")
	}
	join("array_cat", concatenateArrays, AnyCompatibleArray, AnyCompatibleArray)
	join("array_append", extendArray(0, 1), AnyCompatibleArray, AnyCompatible)
	join("array_prepend", extendArray(1, 0), AnyCompatible, AnyCompatibleArray)
}

// arrayOrEmpty opens an argument, and takes a NULL for an empty array.
func (c *Call) arrayOrEmpty(arg, row int) types.Array {
	if c.Args[arg].IsNull(row) {
		return types.Array{}
	}
	return c.Args[arg].Array(row)
}

func lowerBound(a types.Array) int {
	if a.Rank() == 0 {
		return 1
	}
	return a.Dimension(0).Lower
}

// extendArray returns array_append or array_prepend, given the positions of their arguments.
func extendArray(array, element int) func(c *Call, row int, b *types.Builder) error {
	return func(c *Call, row int, b *types.Builder) error {
		a := c.arrayOrEmpty(array, row)
		if a.Rank() > 1 {
			return sqlerr.New(sqlerr.DataException, "argument must be empty or one-dimensional array")
		}
		for arg := range c.Args {
			if arg == element {
				c.Args[arg].AddTo(b, row)
			} else {
				builderOf(b, a)
			}
		}
		return c.addArray(b, types.Dimension{Lower: lowerBound(a), Length: b.Len()})
	}
}

func concatenateArrays(c *Call, row int, b *types.Builder) error {
	x, y := c.arrayOrEmpty(0, row), c.arrayOrEmpty(1, row)
	if y.Rank() == 0 && !c.Args[0].IsNull(row) {
		return c.addArgument(0, row)
	} else if x.Rank() == 0 {
		return c.addArgument(1, row)
	}
	dims, other := x.Dimensions(), y.Dimensions()
	if len(other) > len(dims) {
		dims, other = other, dims
	}
	added := 1
	if len(dims) == len(other) {
		added, other = other[0].Length, other[1:]
	}
	if !slices.Equal(dims[1:], other) {
		return subscriptError("cannot concatenate incompatible arrays")
	}
	dims[0].Length += added
	return c.addArray(builderOf(builderOf(b, x), y), dims...)
}

func fillArray(c *Call, row int, b *types.Builder) error {
	var lists [][]int
	if slices.ContainsFunc(c.Args[1:], func(arg *vector.Vector) bool { return arg.IsNull(row) }) {
		return sqlerr.New(sqlerr.NullValueNotAllowed, "dimension array or low bound array cannot be null")
	}
	for _, arg := range c.Args[1:] {
		a, list := arg.Array(row), []int{}
		if a.Rank() > 1 {
			return errSubscriptCount
		}
		for i := range a.Len() {
			if list = append(list, int(a.Word(i))); a.IsNull(i) {
				return sqlerr.New(sqlerr.NullValueNotAllowed, "dimension values cannot be null")
			}
		}
		if lists = append(lists, list); len(list) != len(lists[0]) {
			return errSubscriptCount
		}
	}
	dims := make([]types.Dimension, len(lists[0]))
	for axis, length := range lists[0] {
		if dims[axis] = between(1, length); len(lists) > 1 {
			dims[axis].Lower = lists[1][axis]
		}
	}
	count, err := types.CountElements(dims)
	if err != nil {
		return err
	}
	c.Args[0].AddTo(b, row)
	if err := c.checkRoom(c.Out.Heap, min(count*b.Size(), vector.MaxValueBytes+1)); err != nil {
		return err
	}
	for b.Reset(); b.Len() < count; {
		c.Args[0].AddTo(b, row)
	}
	return c.addArray(b, dims...)
}

// outerItems returns the length of an array's first dimension, and the number of elements in each of its items.
func outerItems(a types.Array) (length, size int) {
	if a.Rank() == 0 {
		return 0, 0
	}
	return a.Dimension(0).Length, a.Len() / a.Dimension(0).Length
}

func trimArray(c *Call, row int, b *types.Builder) error {
	a, cut := c.Args[0].Array(row), c.integer(1, row)
	length, size := outerItems(a)
	if cut < 0 || cut > length {
		return subscriptError("number of elements to trim must be between 0 and %d", length)
	}
	b.AddItems(a.Items, 0, (length-cut)*size)
	dims := a.Dimensions()
	for axis := range dims {
		if dims[axis].Lower = 1; axis == 0 {
			dims[0].Length -= cut
		}
	}
	return c.addArray(b, dims...)
}

func generateSubscripts(s *Series) (err error) {
	a, axis := s.Args[0].Array(), int(s.Args[1].Word)-1
	if axis < 0 || axis >= a.Rank() {
		return nil
	}
	d := a.Dimension(axis)
	for i := 0; i < d.Length && err == nil; i++ {
		subscript := d.Lower + i
		if s.Args[2].Word != 0 {
			subscript = d.Upper() - i
		}
		err = s.Add(types.IntValue(int64(subscript)))
	}
	return err
}

// sampleArray is array_sample and array_shuffle, which choose among the items of the first dimension.
func sampleArray(c *Call, row int, b *types.Builder) error {
	a := c.Args[0].Array(row)
	length, size := outerItems(a)
	count, dims := length, a.Dimensions()
	if len(c.Args) > 1 {
		if count = c.integer(1, row); count < 0 || count > length {
			return sqlerr.New(sqlerr.InvalidParameterValue, "sample size must be between 0 and %d", length)
		} else if count > 0 {
			dims[0] = between(1, count)
		}
	}
	for _, item := range rand.Perm(length)[:count] {
		b.AddItems(a.Items, item*size, (item+1)*size)
	}
	return c.addArray(b, dims...)
}
