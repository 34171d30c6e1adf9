package hashtable

import (
	"math/bits"
	"slices"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// packedBits keeps packed words, and the arithmetic on them, far from overflow.
const packedBits = 60

// packing turns a key of several ints into one word: a number with a digit for each column, which is 0 for NULL.
type packing struct {
	digits []digit
	packed vector.Vector
}

func areInts(key []types.Type) bool {
	return len(key) > 0 && !slices.ContainsFunc(key, func(t types.Type) bool { return t.Class() != types.ClassInt })
}

// newPacking returns nil for a single int, which is its own word.
func newPacking(key []types.Type) *packing {
	if len(key) == 1 {
		return nil
	}
	return &packing{digits: make([]digit, len(key))}
}

// digit is for the count values from low on.
type digit struct {
	low   int64
	count uint64
}

func (d digit) has(word int64) bool { return uint64(word-d.low) < d.count }

// cover widens the digits until they hold a batch's keys. It reports whether words packed earlier have lost their meaning,
// and whether there is such a packing at all. If more keys may follow it leaves room, so that changes are rare.
func (p *packing) cover(keys *vector.Batch, more bool) (changed, fits bool) {
	again := false
	for i, col := range keys.Cols {
		low, high := col.WordRange()
		d := &p.digits[i]
		if low > high || d.has(low) && d.has(high) {
			continue
		} else if low < -1<<packedBits || high > 1<<packedBits {
			return true, false
		}
		if end := d.low + int64(d.count); d.count > 0 {
			again = true
			if high >= end {
				high = max(high, end+int64(d.count))
			}
			if low < d.low {
				low = min(low, d.low-int64(d.count))
			}
			low, high = min(low, d.low), max(high, end-1)
		}
		*d, changed = digit{low, uint64(high-low) + 1}, true
	}
	used := 0
	for _, d := range p.digits {
		used += bits.Len64(d.count)
	}
	// Keys that are too many for an array lose nothing by being far apart.
	if spare := (packedBits - used) / len(p.digits); more && again && used > denseBits && spare > 0 {
		for i, d := range p.digits {
			p.digits[i] = digit{d.low - int64(d.count<<spare-d.count)/2, d.count << spare}
		}
	}
	return changed, used <= packedBits
}

// denseBits is about the widest key that an array could still be indexed by.
const denseBits = 22

// limit is above every word.
func (p *packing) limit() int64 {
	limit := int64(1)
	for _, d := range p.digits {
		limit *= int64(d.count + 1)
	}
	return limit
}

// wordsOf returns the word of each key until the next call. That of a key which the digits cannot hold is negative.
func (p *packing) wordsOf(keys *vector.Batch) *vector.Vector {
	if p == nil {
		return keys.Cols[0]
	}
	p.packed.Reset(keys.Rows)
	packed := p.packed.Words
	clear(packed)
	for i, d := range p.digits {
		col, radix := keys.Cols[i], int64(d.count+1)
		nulls := col.Nulls
		for row, word := range col.Words[:len(packed)] {
			next := packed[row]*radix + word - d.low + 1
			if row < len(nulls) && nulls[row] {
				next = packed[row] * radix
			} else if !d.has(word) || packed[row] < 0 {
				next = -1
			}
			packed[row] = next
		}
	}
	return &p.packed
}
