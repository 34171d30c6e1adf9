package hashtable

import (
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

// wordIndex finds int keys: in an array while they are close together, and then by hashing. A fixed set may have ranks instead.
// Places and slots hold one more than a key's number, so that 0 is empty.
type wordIndex struct {
	expected    int
	count, null int32

	base   int64
	direct []int32
	ranks  rankIndex

	slots  []wordSlot
	shift  uint
	places []int32
}

type wordSlot struct {
	word  int64
	entry int32
}

func newWordIndex(expected int) *wordIndex { return &wordIndex{expected: expected, null: Absent} }

func (x *wordIndex) sizeBytes() int64 {
	return int64(4*cap(x.direct) + 8*cap(x.ranks.blocks) + 16*cap(x.slots))
}

func (x *wordIndex) free() {
	vector.Free(x.direct)
	vector.Free(x.ranks.blocks)
	vector.Free(x.slots)
	x.direct, x.ranks.blocks, x.slots = nil, nil, nil
}

// makeRoom prepares for some more keys, from low to high.
func (x *wordIndex) makeRoom(low, high int64, more int) {
	total := int(x.count) + more
	if x.slots == nil && x.widen(low, high, total) || x.slots != nil && !isFull(total, len(x.slots)) {
		return
	}
	size := slotBits(total, x.expected)
	slots, shift := vector.Make[wordSlot](1<<size), uint(64-size)
	move := func(slot wordSlot) {
		at := int(home(slot.word, shift))
		for slots[at].entry != 0 {
			at = (at + 1) & (len(slots) - 1)
		}
		slots[at] = slot
	}
	for at, entry := range x.direct {
		if entry != 0 {
			move(wordSlot{x.base + int64(at), entry})
		}
	}
	for _, slot := range x.slots {
		if slot.entry != 0 {
			move(slot)
		}
	}
	x.free()
	x.slots, x.shift = slots, shift
}

func home(word int64, shift uint) int32 {
	h := uint64(word) * 0x9e3779b97f4a7c15
	return int32((h ^ h>>32) * 0xd6e8feb86659fd93 >> (shift & 63))
}

// homes returns the slot at which the search for each word starts, and begins to load those.
func (x *wordIndex) homes(words []int64) []int32 {
	x.places = vector.Resize(x.places, len(words))
	places, shift := x.places[:len(words)], x.shift
	for i, word := range words {
		places[i] = home(word, shift)
	}
	simd.Prefetch(x.slots, places)
	return places
}

// widen makes the array cover some keys, unless it would be too sparse.
func (x *wordIndex) widen(low, high int64, total int) bool {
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
	vector.Free(x.direct)
	x.base, x.direct = low, wider
	return true
}

func (x *wordIndex) insert(ids []int32, v *vector.Vector, fresh vector.Selection) vector.Selection {
	var low, high int64
	if x.slots == nil {
		low, high = v.WordRange()
	}
	x.makeRoom(low, high, len(ids))
	return x.add(ids, v, fresh)
}

// add is insert for keys that there is room for.
func (x *wordIndex) add(ids []int32, v *vector.Vector, fresh vector.Selection) vector.Selection {
	next, nullable := x.count, v.HasNulls()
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
	x.count = next
	return fresh
}

func (x *wordIndex) find(ids []int32, v *vector.Vector) {
	words := v.Words[:len(ids)]
	switch direct, base := x.direct, x.base; {
	case x.ranks.blocks != nil:
		x.ranks.find(ids, words)
	case x.slots == nil:
		for i, word := range words {
			ids[i] = Absent
			if at := uint64(word - base); at < uint64(len(direct)) {
				ids[i] = direct[at] - 1
			}
		}
	default:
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
