package hashtable

import (
	"slices"

	"troupe/sql/vector"
	"troupe/sql/vector/simd"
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

	slots  []wordSlot
	shift  uint
	places []int32
}

type wordSlot struct {
	word  int64
	entry int32
}

// makeRoom prepares for some more keys, which are among those of a vector.
func (x *wordIndex) makeRoom(v, stored *vector.Vector, more int) {
	total := stored.Len() + more
	if x.slots == nil && x.widen(v, total) {
		return
	}
	if !isFull(total, len(x.slots)) && x.slots != nil {
		return
	}
	size := slotBits(total, x.expected)
	x.direct, x.slots, x.shift = nil, vector.Make[wordSlot](1<<size), uint(64-size)
	id := int32(0)
	for words := range slices.Chunk(stored.Words, vector.BatchRows) {
		for i, at := range x.homes(words) {
			for x.slots[at].entry != 0 {
				at = (at + 1) & int32(len(x.slots)-1)
			}
			if id++; id-1 != x.null {
				x.slots[at] = wordSlot{words[i], id}
			}
		}
	}
}

// homes returns the slot at which the search for each word starts, and begins to load those.
func (x *wordIndex) homes(words []int64) []int32 {
	x.places = vector.Resize(x.places, len(words))
	places, shift := x.places[:len(words)], x.shift&63
	for i, word := range words {
		h := uint64(word) * 0x9e3779b97f4a7c15
		places[i] = int32((h ^ h>>32) * 0xd6e8feb86659fd93 >> shift)
	}
	simd.Prefetch(x.slots, places)
	return places
}

// widen makes the array cover a vector's keys, unless it would be too sparse.
func (x *wordIndex) widen(v *vector.Vector, total int) bool {
	low, high := v.WordRange()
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
	wider := vector.Make[int32](int(high - low + 1))
	if len(x.direct) > 0 {
		copy(wider[x.base-low:], x.direct)
	}
	x.base, x.direct = low, wider
	return true
}

func (x *wordIndex) insert(ids []int32, v, stored *vector.Vector, fresh vector.Selection) vector.Selection {
	x.makeRoom(v, stored, len(ids))
	next, nullable := int32(stored.Len()), v.HasNulls()
	direct, base, mask := x.direct, x.base, int32(len(x.slots)-1)
	var homes []int32
	if mask >= 0 {
		homes = x.homes(v.Words[:len(ids)])
	}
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
			at := homes[i]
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
		for i, at := range x.homes(words) {
			for slots[at].word != words[i] && slots[at].entry != 0 {
				at = (at + 1) & int32(len(slots)-1)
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
