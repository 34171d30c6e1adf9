package function

import (
	"math"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// These read just the type of an argument that is NULL, and are stable since labels can be added.
func init() {
	declare := func(name string, result types.Type, kernel Kernel, args ...types.Type) {
		register(Func{Name: name, Args: args, Result: result, Volatility: Stable, Kernel: kernel})
	}
	for name, end := range map[string]int{"enum_first": 0, "enum_last": 1} {
		declare(name, AnyEnum, func(c *Call) error {
			labels := c.Result.Labels()
			if len(labels) == 0 {
				return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "enum %s contains no values", c.Result)
			}
			c.Out.Fill(types.IntValue(labels[end*(len(labels)-1)].Word), c.Rows)
			return nil
		}, AnyEnum)
	}
	labelsBetween := nesting(func(c *Call, row int, b *types.Builder) error {
		bounds := [2]int64{math.MinInt64, math.MaxInt64}
		for i, arg := range c.Args {
			if len(c.Args) == len(bounds) && !arg.IsNull(row) {
				bounds[i] = arg.Words[row]
			}
		}
		for _, l := range c.Result.Element().Labels() {
			if bounds[0] <= l.Word && l.Word <= bounds[1] {
				b.AddWord(l.Word)
			}
		}
		return c.addArray(b)
	})
	declare("enum_range", AnyArray, labelsBetween, AnyEnum)
	declare("enum_range", AnyArray, labelsBetween, AnyEnum, AnyEnum)
}
