package function

import (
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the functions that compare an array's elements.

func init() {
	for name, holds := range map[string]func(a, b types.Array) bool{
		"@>": func(a, b types.Array) bool { return countAmong(b, a) == b.Len() },
		"<@": func(a, b types.Array) bool { return countAmong(a, b) == a.Len() },
		"&&": func(a, b types.Array) bool { return countAmong(a, b) > 0 },
	} {
		define(name, types.Bool, perRow(asBool, func(c *Call, row int) (bool, error) {
			return holds(c.Args[0].Array(row), c.Args[1].Array(row)), nil
		}), AnyArray, AnyArray).infallible().Compares = true
	}
	search := func(name string, result types.Type, add func(c *Call, row int, b *types.Builder, s arraySearch) error, more ...types.Type) {
		register(Func{Name: name, Args: append([]types.Type{AnyCompatibleArray, AnyCompatible}, more...), Result: result, Compares: true,
			Kernel: nesting(func(c *Call, row int, b *types.Builder) error {
				if c.Args[0].IsNull(row) {
					return c.addNull()
				}
				c.Args[1].AddTo(b, row)
				encoded := memoOf[[]byte](c)
				*encoded = b.AppendArray((*encoded)[:0], c.Args[1].Class)
				b.Reset()
				s := arraySearch{c.Args[0].Array(row), types.ReadArray(*encoded).Items}
				if s.Rank() > 1 && name != "array_replace" {
					return sqlerr.Unsupported("%s on a multidimensional array", name)
				}
				return add(c, row, b, s)
			})})
	}
	search("array_position", types.Int4, arrayPosition)
	search("array_position", types.Int4, arrayPosition, types.Int4)
	search("array_positions", int4Array, func(c *Call, _ int, b *types.Builder, s arraySearch) error {
		for i := range s.Len() {
			if s.matches(i) {
				b.AddWord(int64(lowerBound(s.Array) + i))
			}
		}
		return c.addArray(b)
	})
	search("array_remove", AnyCompatibleArray, func(c *Call, _ int, b *types.Builder, s arraySearch) error {
		for i := range s.Len() {
			if !s.matches(i) {
				b.AddItems(s.Items, i, i+1)
			}
		}
		return c.addArray(b, types.Dimension{Lower: lowerBound(s.Array), Length: b.Len()})
	})
	search("array_replace", AnyCompatibleArray, replaceElements, AnyCompatible)
}

// arraySearch is an array and the one item that is sought in it, which may be NULL.
type arraySearch struct {
	types.Array
	sought types.Items
}

func (s arraySearch) matches(i int) bool { return s.Compare(i, s.sought, 0) == 0 }

func arrayPosition(c *Call, row int, _ *types.Builder, s arraySearch) error {
	lower, start := lowerBound(s.Array), 0
	if len(c.Args) > 2 && s.Len() > 0 {
		if c.Args[2].IsNull(row) {
			return sqlerr.New(sqlerr.NullValueNotAllowed, "initial position must not be null")
		}
		start = max(0, c.integer(2, row)-lower)
	}
	for i := start; i < s.Len(); i++ {
		if s.matches(i) {
			c.Out.AppendWord(int64(lower + i))
			return nil
		}
	}
	return c.addNull()
}

func replaceElements(c *Call, row int, b *types.Builder, s arraySearch) error {
	for i := range s.Len() {
		if !s.matches(i) {
			b.AddItems(s.Items, i, i+1)
			continue
		}
		c.Args[2].AddTo(b, row)
		if err := c.checkRoom(nil, b.Size()); err != nil {
			return err
		}
	}
	return c.addArray(b, s.Dimensions()...)
}

// countAmong returns how many elements of a are in b. A NULL is in no array.
func countAmong(a, b types.Array) (count int) {
	isAmong := func(i int) bool {
		for j := range b.Len() {
			if a.Compare(i, b.Items, j) == 0 {
				return true
			}
		}
		return false
	}
	const maxScans = 16
	if min(a.Len(), b.Len()) > maxScans {
		known := make(map[string]bool, b.Len())
		var key []byte
		for j := range b.Len() {
			key = b.AppendCanonical(key[:0], j)
			known[string(key)] = true
		}
		isAmong = func(i int) bool {
			key = a.AppendCanonical(key[:0], i)
			return known[string(key)]
		}
	}
	for i := range a.Len() {
		if !a.IsNull(i) && isAmong(i) {
			count++
		}
	}
	return count
}
