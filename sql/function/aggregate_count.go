package function

import (
	"troupe/sql/vector"
	"troupe/sql/vector/simd"
)

// rowCounts is count(*) and count(x).
type rowCounts struct{ counts []int64 }

func (a *rowCounts) Free() { freeGroups(&a.counts) }

func (a *rowCounts) Grow(n int) { a.counts = growGroups(a.counts, n, 0) }

func (a *rowCounts) Add(groups []int32, args []*vector.Vector) error {
	counts := a.counts
	simd.Prefetch(counts, groups)
	switch {
	case len(args) > 0 && args[0].HasNulls():
		nulls := args[0].Nulls[:len(groups)]
		for i, g := range groups {
			counts[g] += 1 - oneIf(nulls[i])
		}
		return nil
	case len(counts) == 1:
		counts[0] += int64(len(groups))
		return nil
	case suitsLanes(len(counts), len(groups)):
		var lanes groupLanes
		for ; len(groups) >= 4; groups = groups[4:] {
			lanes[groups[0]&(fewGroups-1)][0]++
			lanes[groups[1]&(fewGroups-1)][1]++
			lanes[groups[2]&(fewGroups-1)][2]++
			lanes[groups[3]&(fewGroups-1)][3]++
		}
		for g := range counts {
			counts[g] += lanes[g][0] + lanes[g][1] + lanes[g][2] + lanes[g][3]
		}
	}
	for _, g := range groups {
		counts[g]++
	}
	return nil
}

func (a *rowCounts) Merge(groups []int32, state []*vector.Vector) error {
	counts, partial := a.counts, state[0].Words[:len(groups)]
	simd.Prefetch(counts, groups)
	for i, g := range groups {
		counts[g] += partial[i]
	}
	return nil
}

func (a *rowCounts) State(out []*vector.Vector, from, to int) {
	out[0].Reset(to - from)
	copy(out[0].Words, a.counts[from:to])
}

func (a *rowCounts) Result(out *vector.Vector, from, to int) error {
	a.State([]*vector.Vector{out}, from, to)
	return nil
}

func (a *rowCounts) SizeBytes() int64 { return groupBytes(a.counts) }
