package optimize

import (
	"math/rand/v2"
	"slices"

	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/vector"
)

// maxDirectKeys is the most key values that direct dispatch works out the segments of.
const maxDirectKeys = 64

// directSegments returns the only segments on which a partitioned tree can have rows,
// or nil if it may have them on any.
func directSegments(n *plan.Node, total int) (segments []int) {
	switch {
	case n.Op == plan.Scan:
		return scanSegments(n, total)
	case n.Op == plan.Insert && n.Input().Op == plan.Values && n.Placement.Partitioned():
		if n.Write.Table.Distribution.Policy == catalog.Random {
			return []int{rand.IntN(total)}
		}
		var key [][]*expr
		for _, id := range plan.DistributionKey(n.Write.Table, n.Cols) {
			key = append(key, []*expr{n.Input().Rows[0][slices.Index(n.Input().Output, id)]})
		}
		return hashSegments(key, n.Write.Table.Distribution.Segments)
	}
	for _, input := range n.Inputs {
		if input.Placement.Partitioned() {
			more := directSegments(input, total)
			if more == nil {
				return nil
			}
			segments = append(segments, more...)
		}
	}
	return segments
}

func scanSegments(scan *plan.Node, total int) []int {
	choices := func(position int) []*expr {
		if cond := fixingCond(scan, position); cond != nil {
			return cond.Args[1:]
		}
		return nil
	}
	if named := choices(logical.SegmentColumn); len(named) == 1 && named[0].Value.Word >= 0 && named[0].Value.Word < int64(total) {
		return []int{int(named[0].Value.Word)}
	} else if plan.Lags(scan.Table, total) {
		return nil
	}
	var key [][]*expr
	for _, position := range scan.Table.Distribution.Key {
		key = append(key, choices(position))
	}
	return hashSegments(key, total)
}

// hashSegments returns the segment of every combination of the constants given for each part of a key.
func hashSegments(key [][]*expr, total int) (segments []int) {
	combinations := min(len(key), 1)
	for _, choices := range key {
		combinations = min(combinations*len(choices), maxDirectKeys+1)
		if slices.ContainsFunc(choices, func(e *expr) bool { return e.Kind != logical.KindConst }) {
			return nil
		}
	}
	if combinations == 0 || combinations > maxDirectKeys {
		return nil
	}
	parts, stride := make([]*vector.Vector, len(key)), 1
	for i, choices := range key {
		parts[i] = vector.New(choices[0].Type.Class())
		for row := range combinations {
			parts[i].AppendValue(choices[row/stride%len(choices)].Value)
		}
		stride *= len(choices)
	}
	hashes := make([]uint64, combinations)
	vector.Hash(hashes, parts)
	for _, hash := range hashes {
		segments = append(segments, vector.SegmentOf(hash, total))
	}
	return segments
}
