package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/sql/vector/simd"
)

const (
	// A plot is 1<<plotBits neighbouring values. Plots that are a multiple of plots apart have one owner.
	plotBits = 12
	plots    = 1 << 15
	// maxBatchPlots is the most that a member claims just for lying between its keys.
	maxBatchPlots = 16
	// The first batch shows that keys come in order if it has minOrderedRows, and at most maxOrderedRepeats for each value.
	minOrderedRows    = 32
	maxOrderedRepeats = 16
)

// turf divides keys that come in order among the members of a team. Each plot of an int column's values
// belongs to the member that meets it first, so hardly any rows change hands.
type turf struct {
	decide sync.Once
	column int
	// owners has one more than each plot's member. It is nil if the keys are in no order.
	owners *[plots]atomic.Int32
}

// divides reports whether the keys come in order, going by the first batch of any member.
func (t *turf) divides(keys []*vector.Vector) bool {
	t.decide.Do(func() {
		t.column = slices.IndexFunc(keys, func(key *vector.Vector) bool {
			words := key.Words
			return key.Class == types.ClassInt && len(words) >= minOrderedRows && slices.IsSorted(words) &&
				uint64(words[len(words)-1]-words[0]) >= uint64(len(words)/maxOrderedRepeats)
		})
		if t.column >= 0 {
			t.owners = new([plots]atomic.Int32)
		}
	})
	return t.owners != nil
}

// owner returns the member that has a plot, which is the one that asks if none does yet.
func (t *turf) owner(plot int64, rank int) int32 {
	owner := &t.owners[plot&(plots-1)]
	if owner.Load() == 0 {
		owner.CompareAndSwap(0, int32(rank+1))
	}
	return owner.Load() - 1
}

// isOwn is a quick test of whether a member has all of a batch's keys.
func (t *turf) isOwn(keys []*vector.Vector, rank int) bool {
	low, high := simd.Range(keys[t.column].Words)
	own := high>>plotBits-low>>plotBits < maxBatchPlots
	for plot := low >> plotBits; own && plot <= high>>plotBits; plot++ {
		own = t.owner(plot, rank) == int32(rank)
	}
	return own
}

// assign sets the member for each key.
func (t *turf) assign(targets []int32, keys []*vector.Vector, rank int) {
	for row, word := range keys[t.column].Words[:len(targets)] {
		targets[row] = t.owner(word>>plotBits, rank)
	}
}
