package function

import (
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

func init() {
	define("troupe_sampled", types.Bool, sampleRows, types.Int8, types.Int4, types.Float4, types.Float8).Strict = false
}

// sampleRows tells, from a row's id and segment, a percentage and a seed, whether TABLESAMPLE takes the row.
func sampleRows(c *Call) error {
	ids, segments, percents, seeds := c.Args[0], c.Args[1], c.Args[2], c.Args[3]
	for row, percent := range percents.Floats() {
		switch {
		case percents.IsNull(row) || !(percent >= 0 && percent <= 100):
			return sqlerr.New(sqlerr.InvalidTablesampleArgument, "sample percentage must be between 0 and 100")
		case seeds.IsNull(row):
			return sqlerr.New(sqlerr.InvalidTablesampleRepeat, "TABLESAMPLE REPEATABLE parameter cannot be null")
		}
		stream := vector.HashWord(int64(vector.HashWord(seeds.Words[row])) + segments.Words[row])
		c.Out.Words[row] = oneIf(float64(vector.HashWord(int64(stream)+ids.Words[row])>>11) < percent/100*(1<<53))
	}
	return nil
}
