package function

import (
	"slices"

	"troupe/sql/types"
	"troupe/sql/vector"
)

var (
	intTypes    = []types.Type{types.Int2, types.Int4, types.Int8}
	floatTypes  = []types.Type{types.Float4, types.Float8}
	stringTypes = []types.Type{types.Text, types.Varchar, types.Char}
	// nonStringTypes are the types whose values are converted to and from strings by their text form.
	nonStringTypes = slices.DeleteFunc(types.Builtins(), func(t types.Type) bool {
		return t.Category() == types.StringCategory || t.IsReference()
	})
)

func init() {
	// As in PostgreSQL, varchar has no operators of its own, and borrows those of text or char.
	families := [][]types.Type{intTypes, floatTypes, {types.Text, types.Name}, {types.Char}}
	for _, t := range slices.Concat(nonStringTypes, rangeTypes) {
		if t.IsOrdered() && !slices.Contains(intTypes, t) && !slices.Contains(floatTypes, t) {
			families = append(families, []types.Type{t})
		}
	}
	families = append(families, []types.Type{AnyArray}, []types.Type{AnyEnum}, []types.Type{types.Record})
	for _, family := range families {
		for _, left := range family {
			for _, right := range family {
				for c := Less; c <= GreaterOrEqual; c++ {
					register(Func{Name: c.String(), Syntax: Operator, Args: []types.Type{left, right}, Result: types.Bool,
						Strict: true, NeverFails: true, Comparison: c, Compares: true})
				}
			}
		}
	}
	for _, t := range slices.Concat(stringTypes, nonStringTypes, rangeTypes, []types.Type{types.Name, AnyArray, AnyEnum, types.Record}) {
		for name, better := range map[string]Comparison{"greatest": Greater, "least": Less} {
			if t.IsOrdered() {
				register(Func{Name: name, Args: []types.Type{t}, Variadic: true, Result: t, NeverFails: true, Compares: true, Kernel: chooseBest(better)})
			}
		}
	}
	for name, ofNulls := range map[string]bool{"num_nulls": true, "num_nonnulls": false} {
		register(Func{Name: name, Args: []types.Type{Any}, Variadic: true, Result: types.Int4, NeverFails: true,
			Kernel: perRow(asInt4, func(c *Call, row int) (count int64, _ error) {
				for _, arg := range c.Args {
					count += oneIf(arg.IsNull(row) == ofNulls)
				}
				return count, nil
			})})
	}
}

// chooseBest returns the kernel of GREATEST or LEAST, which ignore NULLs.
func chooseBest(better Comparison) Kernel {
	return func(c *Call) error {
		c.Out.Reset(0)
		rows := vector.AllRows(c.Rows)
		for row := range rows {
			best := c.Args[0]
			for _, arg := range c.Args[1:] {
				if !arg.IsNull(row) && (best.IsNull(row) || better.Accepts(vector.Compare(arg, row, best, row))) {
					best = arg
				}
			}
			c.Out.AppendRows(best, rows[row:row+1])
			if err := c.checkRoom(c.Out.Heap, 0); err != nil {
				return err
			}
		}
		return nil
	}
}
