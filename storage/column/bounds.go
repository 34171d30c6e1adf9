package column

import (
	"troupe/sql/types"
	"troupe/sql/vector"
)

// maxBoundBytes keeps long values out of the metadata, all of which stays in memory.
const maxBoundBytes = 256

// Bounds is what is known of a chunk without reading it.
type Bounds struct {
	// Known says that Min and Max are the least and the greatest value that is not NULL.
	// It is false if all are NULL, or if either is very long.
	Known    bool
	Min, Max types.Value
	// Nulls is the number of NULLs.
	Nulls int
}

// BoundsOf returns the bounds of a vector.
func BoundsOf(v *vector.Vector) Bounds {
	b := extremes(v)
	b.Nulls = countNulls(v)
	return b
}

func countNulls(v *vector.Vector) (n int) {
	for _, null := range v.Nulls {
		n += count(null)
	}
	return n
}

// extremes returns the bounds of v, but for Nulls.
func extremes(v *vector.Vector) Bounds {
	if vector.WordsOrder(v, v) {
		lo, hi := v.WordRange()
		if lo > hi {
			return Bounds{}
		}
		ends := vector.Vector{Class: v.Class, Scale: v.Scale, Words: []int64{lo, hi}}
		return Bounds{Known: true, Min: ends.Value(0), Max: ends.Value(1)}
	}
	least, greatest := -1, -1
	for i := range v.Words {
		switch {
		case v.IsNull(i):
		case least < 0:
			least, greatest = i, i
		case vector.Compare(v, i, v, least) < 0:
			least = i
		case vector.Compare(v, i, v, greatest) > 0:
			greatest = i
		}
	}
	if least < 0 || v.HasSpans() && max(len(v.Bytes(least)), len(v.Bytes(greatest))) > maxBoundBytes {
		return Bounds{}
	}
	return Bounds{Known: true, Min: v.Value(least), Max: v.Value(greatest)}
}
