package hashtable

import (
	"math"
	"math/bits"

	"troupe/sql/vector"
)

// An array indexed by the key beats hashing until it has this many places per key, beyond a free allowance.
const (
	maxSparseness = 20
	freePlaces    = 1 << 13
	// maxExpected bounds what a wrong estimate can waste.
	maxExpected = 1 << 19
)

// wordIndex finds int keys: in an array while they are close together, and then by hashing.
// Places and slots hold one more than a key's number, so that 0 is empty.
type wordIndex struct {
	expected int
	null     int32

	base   int64
	direct []int32

	slots []wordSlot
	shift uint
}

type wordSlot struct {
	word  int64
	entry int32
}

func (x *wordIndex) slotOf(word int64) int {
	h := uint64(word) * 0x9e3779b97f4a7c15
	return int((h ^ h>>32) * 0xd6e8feb86659fd93 >> (x.shift & 63))
}

// makeRoom prepares for some more keys, which are among those of a vector.
func (x *wordIndex) makeRoom(v, stored *vector.Vector, more int) {
	total := stored.Len() + more
	if x.slots == nil && x.widen(v, total) {
		return
	}
	if 2*total <= len(x.slots) && x.slots != nil {
		return
	}
	size := bits.Len(uint(2*total) | 15)
	x.direct, x.slots, x.shift = nil, make([]wordSlot, 1<<size), uint(64-size)
	for id, word := range stored.Words {
		if int32(id) != x.null {
			at := x.slotOf(word)
			for x.slots[at].entry != 0 {
				at = (at + 1) & (len(x.slots) - 1)
			}
			x.slots[at] = wordSlot{word, int32(id) + 1}
		}
	}
}

// widen makes the array cover a vector's keys, unless it would be too sparse.
func (x *wordIndex) widen(v *vector.Vector, total int) bool {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for i, word := range v.Words {
		if !v.IsNull(i) {
			low, high = min(low, word), max(high, word)
		}
	}
	if low > high || uint64(low-x.base) < uint64(len(x.direct)) && uint64(high-x.base) < uint64(len(x.direct)) {
		return true
	}
	const farFromOverflow = 1 << 61
	if low < -farFromOverflow || high > farFromOverflow {
		return false
	}
	if end := x.base + int64(len(x.direct)); len(x.direct) > 0 {
		if high >= end {
			high = max(high, end+int64(len(x.direct)))
		}
		if low < x.base {
			low = min(low, x.base-int64(len(x.direct)))
		}
		low, high = min(low, x.base), max(high, end-1)
	}
	allowed := int64(freePlaces + maxSparseness*max(total, min(x.expected, maxExpected)))
	if len(x.direct) > 0 {
		allowed *= 2 // Half is room to grow into.
	}
	if high-low >= allowed {
		return false
	}
	wider := make([]int32, high-low+1)
	if len(x.direct) > 0 {
		copy(wider[x.base-low:], x.direct)
	}
	x.base, x.direct = low, wider
	return true
}

func (x *wordIndex) insert(ids []int32, v, stored *vector.Vector, fresh vector.Selection) vector.Selection {
	x.makeRoom(v, stored, len(ids))
	next, nullable := int32(stored.Len()), v.HasNulls()
	direct, base, mask := x.direct, x.base, len(x.slots)-1
	for i, word := range v.Words[:len(ids)] {
		var entry *int32
		switch {
		case nullable && v.Nulls[i]:
			if x.null == Absent {
				x.null, next, fresh = next, next+1, append(fresh, int32(i))
			}
			ids[i] = x.null
			continue
		case mask < 0:
			entry = &direct[word-base]
		default:
			at := x.slotOf(word)
			for x.slots[at].entry != 0 && x.slots[at].word != word {
				at = (at + 1) & mask
			}
			x.slots[at].word, entry = word, &x.slots[at].entry
		}
		if *entry == 0 {
			next++
			*entry, fresh = next, append(fresh, int32(i))
		}
		ids[i] = *entry - 1
	}
	return fresh
}

func (x *wordIndex) find(ids []int32, v *vector.Vector) {
	words := v.Words[:len(ids)]
	if direct, base := x.direct, x.base; x.slots == nil {
		for i, word := range words {
			ids[i] = Absent
			if at := uint64(word - base); at < uint64(len(direct)) {
				ids[i] = direct[at] - 1
			}
		}
	} else {
		slots := x.slots
		for i, word := range words {
			at := x.slotOf(word)
			for slots[at].word != word && slots[at].entry != 0 {
				at = (at + 1) & (len(slots) - 1)
			}
			ids[i] = slots[at].entry - 1
		}
	}
	for i, null := range v.Nulls {
		if null {
			ids[i] = x.null
		}
	}
}
