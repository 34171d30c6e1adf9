// Package hashtable numbers distinct keys, which is the core of grouping and of joining.
// It works a batch at a time, holds no pointer per row, and treats NULL as a value like any other.
package hashtable

import (
	"math/bits"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// Absent is the number of a key that is not in the table.
const Absent = -1

// Keys gives each distinct key a number, counting from 0. The keys of one batch need not be numbered in its order.
type Keys struct {
	// Rows holds the keys, by number. No view of it may outlast an Insert.
	Rows *vector.Batch

	// Keys of ints are found through words for as long as they fit one, and any others through tagged.
	words   *wordIndex
	packing *packing
	tagged  taggedIndex
	codes   codeCache
	fresh   vector.Selection
}

// NewKeys returns an empty table. It is faster if it is told about how many keys will come.
func NewKeys(key []types.Type, expected int) *Keys {
	k := &Keys{Rows: vector.NewBatch(key).Private(), tagged: taggedIndex{expected: expected}}
	if areInts(key) {
		k.words, k.packing = newWordIndex(expected), newPacking(key)
	}
	return k
}

// isFull reports whether so many slots are too few for some keys.
func isFull(keys, slots int) bool { return 8*keys > 5*slots }

// slotBits sizes a table that has to hold some keys. Once it is large, it goes towards what is expected in longer steps.
func slotBits(keys, expected int) int {
	if keys > 4*vector.BatchRows {
		keys = max(keys, min(expected, 8*keys))
	}
	return bits.Len(uint(keys*8/5+1) | 15)
}

// Len returns how many keys there are.
func (k *Keys) Len() int { return k.Rows.Rows }

// SizeBytes returns the memory that the table holds.
func (k *Keys) SizeBytes() int64 {
	size := k.Rows.SizeBytes() + 8*int64(len(k.tagged.slots))
	if k.words != nil {
		size += k.words.sizeBytes()
	}
	return size
}

// Insert sets ids to the number of each row's key, adding those that are new.
// It returns the first row with each new key, in the order of their numbers, valid until the next call.
func (k *Keys) Insert(ids []int32, keys *vector.Batch) vector.Selection {
	if k.packing != nil {
		k.cover(keys)
	}
	k.fresh = k.fresh[:0]
	switch {
	case len(keys.Cols) == 0:
		clear(ids)
		if k.Len() == 0 && len(ids) > 0 {
			k.fresh, k.Rows.Rows = append(k.fresh, 0), 1
		}
	case k.words != nil:
		k.fresh = k.words.insert(ids, k.packing.wordsOf(keys), k.fresh)
		k.Rows.AppendRows(keys, k.fresh)
	case k.codes.applies(keys):
		k.insertCoded(ids, keys)
	default:
		k.fresh = k.tagged.insert(ids, keys, k.Rows, k.fresh)
	}
	return k.fresh
}

// Find sets ids to the number of each row's key, or to Absent.
func (k *Keys) Find(ids []int32, keys *vector.Batch) {
	switch {
	case k.Len() == 0 || len(keys.Cols) == 0:
		for i := range ids {
			ids[i] = int32(min(k.Len(), 1)) - 1
		}
	case k.words != nil:
		k.words.find(ids, k.packing.wordsOf(keys))
	default:
		k.tagged.find(ids, keys, k.Rows)
	}
}

// cover makes the packing hold some keys, or gives it up. The keys so far are then inserted anew, and keep their numbers.
func (k *Keys) cover(keys *vector.Batch) {
	changed, fits := k.packing.cover(keys, true)
	if !changed {
		return
	}
	k.words.free()
	if !fits {
		k.words, k.packing = nil, nil
		k.tagged.adopt(k.Rows)
		return
	}
	k.words = newWordIndex(max(k.words.expected, k.Len()))
	ids := make([]int32, min(k.Len(), vector.BatchRows))
	for from := 0; from < k.Len(); from += len(ids) {
		some := k.Rows.View(from, min(from+len(ids), k.Len()))
		k.fresh = k.words.insert(ids[:some.Rows], k.packing.wordsOf(some), k.fresh[:0])
	}
}

// Free gives up the memory of a table that will not be used again.
func (k *Keys) Free() {
	if k.words != nil {
		k.words.free()
	}
	k.Rows.Free()
	vector.Free(k.tagged.slots)
	*k = Keys{}
}
