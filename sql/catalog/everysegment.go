package catalog

import "math"

// EverySegmentGeneration has no storage. A scan of it gives one row on each segment.
const EverySegmentGeneration Generation = math.MaxUint64

// EverySegment returns the table of that generation, which has no columns.
func EverySegment() *Table {
	return &Table{Name: "gp_id", Generation: EverySegmentGeneration, Distribution: Distribution{Policy: Random}}
}
