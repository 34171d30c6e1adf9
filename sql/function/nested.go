package function

import (
	"cmp"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// This file has the shorthand for kernels that read and build arrays and records.
// See also types.Items, types.Builder, and the methods of vector.Vector that use them.

// eachRow returns the kernel of a function that appends each row's result, which may be NULL, to Out.
func eachRow(add func(c *Call, row int) error) Kernel {
	return func(c *Call) error {
		c.Out.Reset(0)
		for row := range c.Rows {
			if err := add(c, row); err != nil {
				return err
			}
			if err := c.checkRoom(c.Out.Heap, 0); err != nil {
				return err
			}
			if err := c.poll(row); err != nil {
				return err
			}
		}
		return nil
	}
}

// nesting is eachRow with an empty builder for each row.
func nesting(add func(c *Call, row int, b *types.Builder) error) Kernel {
	return func(c *Call) error {
		var b types.Builder
		return eachRow(func(c *Call, row int) error {
			b.Reset()
			return add(c, row, &b)
		})(c)
	}
}

// addArray appends an array of the result's type to Out. With no dimensions it has one, which starts at 1.
func (c *Call) addArray(b *types.Builder, dims ...types.Dimension) error {
	if _, err := types.CountElements(dims); err != nil {
		return err
	} else if b.Len() > types.MaxElements {
		return types.ErrArrayTooLarge
	}
	return c.addBuilt(b, func(dst []byte) []byte { return b.AppendArray(dst, c.Result.Element().Class(), dims...) })
}

// addRecord appends a record of the result's type to Out.
func (c *Call) addRecord(b *types.Builder) error {
	return c.addBuilt(b, func(dst []byte) []byte { return b.AppendRecord(dst, c.Result.Fields()) })
}

func (c *Call) addBuilt(b *types.Builder, encode func(dst []byte) []byte) error {
	if err := cmp.Or(c.checkRoom(c.Out.Heap, b.Size()), c.Result.CheckNestedSize(b.Size())); err != nil {
		return err
	}
	start := len(c.Out.Heap)
	c.Out.Heap = encode(c.Out.Heap)
	c.Out.AppendWord(vector.Span(start, len(c.Out.Heap)-start))
	return nil
}

func (c *Call) addNull() error {
	c.Out.AppendNull()
	return nil
}

// addArgument appends an argument, unchanged, to Out.
func (c *Call) addArgument(arg, row int) error {
	c.Out.AppendRows(c.Args[arg], vector.Selection{int32(row)})
	return nil
}

// defineConstruct declares the function behind some syntax. The binder checks its arguments, and gives each call its type.
func defineConstruct(name string, strict bool, kernel Kernel) *Func {
	return register(Func{Name: name, Syntax: Construct, Strict: strict, Kernel: kernel})
}
