package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"troupe/sql/types"
	"troupe/sql/vector"
)

const (
	// A plot is 1<<plotBits neighbouring values. Plots that are a multiple of plots apart have one owner.
	plotBits = 12
	plots    = 1 << 15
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

// assign sets the member for each key, or reports that a hash must.
func (t *turf) assign(targets []int32, keys []*vector.Vector, rank int) bool {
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
	if t.owners == nil {
		return false
	}
	for row, word := range keys[t.column].Words[:len(targets)] {
		owner := &t.owners[word>>plotBits&(plots-1)]
		if owner.Load() == 0 {
			owner.CompareAndSwap(0, int32(rank+1))
		}
		targets[row] = owner.Load() - 1
	}
	return true
}
