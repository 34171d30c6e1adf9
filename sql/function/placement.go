package function

import (
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// SegmentOfName names the function that gives the segment of a distribution key in a cluster of so many.
const SegmentOfName = "troupe_segment_of"

func init() {
	register(Func{Name: SegmentOfName, Args: []types.Type{types.Int4, Any}, Variadic: true, Result: types.Int4, Kernel: segmentOf})
}

func segmentOf(c *Call) error {
	hashes := make([]uint64, c.Rows)
	vector.Hash(hashes, c.Args[1:])
	for row, hash := range hashes {
		if c.Args[0].IsNull(row) || c.Args[0].Words[row] < 1 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "the number of segments must be at least 1")
		}
		c.Out.Words[row] = int64(vector.SegmentOf(hash, int(c.Args[0].Words[row])))
	}
	return nil
}
