package function

import (
	"troupe/sql/types"
	"troupe/sql/vector"
)

// RowHashName names the function by which an incremental view finds its rows. They store its value, so it never changes.
const RowHashName = "troupe_row_hash"

func init() {
	register(Func{Name: RowHashName, Args: []types.Type{Any}, Variadic: true, Result: types.Int8, NeverFails: true, Kernel: func(c *Call) error {
		hashes := make([]uint64, c.Rows)
		vector.Hash(hashes, c.Args)
		for row, hash := range hashes {
			c.Out.Words[row] = int64(hash >> 2) // The distance between any two fits a bigint.
		}
		return nil
	}})
}
