package hashtable

import (
	"troupe/sql/vector"
	"troupe/sql/vector/simd"
)

// taggedIndex finds keys of any types. A slot has the high half of a key's hash, which also gives
// its home, above one more than its number. Rows first find a slot with their tag, and then
// keys are compared a column at a time; the rare row that differs goes round again.
type taggedIndex struct {
	slots    []uint64
	shift    uint
	expected int

	hashes            []uint64
	places            []int32
	pending, tags, to vector.Selection
	distinct          []bool
}

const tagMask = 1<<64 - 1<<32

func (x *taggedIndex) makeRoom(total int) {
	if !isFull(total, len(x.slots)) {
		return
	}
	old, size := x.slots, slotBits(total, x.expected)
	x.slots, x.shift = vector.Make[uint64](1<<size), uint(64-size)
	for _, slot := range old {
		if slot != 0 {
			at := int(slot >> x.shift)
			for x.slots[at] != 0 {
				at = (at + 1) & (len(x.slots) - 1)
			}
			x.slots[at] = slot
		}
	}
	vector.Free(old)
}

// adopt indexes distinct keys, in an empty table.
func (x *taggedIndex) adopt(stored *vector.Batch) {
	x.makeRoom(stored.Rows + 1)
	for from := 0; from < stored.Rows; from += vector.BatchRows {
		x.start(stored.View(from, min(from+vector.BatchRows, stored.Rows)))
		for row, at := range x.places {
			for x.slots[at] != 0 {
				at = (at + 1) & int32(len(x.slots)-1)
			}
			x.slots[at] = x.hashes[row]&tagMask | uint64(from+row+1)
		}
	}
}

func (x *taggedIndex) start(keys *vector.Batch) {
	x.hashes, x.places = vector.Resize(x.hashes, keys.Rows), vector.Resize(x.places, keys.Rows)
	vector.Hash(x.hashes, keys.Cols)
	for i, hash := range x.hashes {
		x.places[i] = int32(hash >> x.shift)
	}
	simd.Prefetch(x.slots, x.places)
	x.pending = append(x.pending[:0], vector.AllRows(keys.Rows)...)
}

// advance moves a row on to a slot that is empty or has its tag.
func (x *taggedIndex) advance(row int32) *uint64 {
	mask := int32(len(x.slots) - 1)
	at, tag := x.places[row]&mask, x.hashes[row]&tagMask
	for x.slots[at] != 0 && x.slots[at]&tagMask != tag {
		at = (at + 1) & mask
	}
	x.places[row] = at + 1
	return &x.slots[at]
}

// compare leaves pending the rows whose keys differ from those that their tags led to.
func (x *taggedIndex) compare(keys, stored *vector.Batch) {
	x.distinct = vector.Resize(x.distinct, len(x.tags))
	clear(x.distinct)
	differ := false
	for i, col := range keys.Cols {
		differ = vector.MarkDistinct(x.distinct, col, x.tags, stored.Cols[i], x.to) || differ
	}
	x.pending = x.pending[:0]
	for i := 0; differ && i < len(x.tags); i++ {
		if x.distinct[i] {
			x.pending = append(x.pending, x.tags[i])
		}
	}
	x.tags, x.to = x.tags[:0], x.to[:0]
}

func (x *taggedIndex) insert(ids []int32, keys, stored *vector.Batch, fresh vector.Selection) vector.Selection {
	x.makeRoom(stored.Rows + keys.Rows)
	for x.start(keys); len(x.pending) > 0; x.compare(keys, stored) {
		before := len(fresh)
		for _, row := range x.pending {
			if slot := x.advance(row); *slot == 0 {
				ids[row], fresh = int32(stored.Rows+len(fresh)-before), append(fresh, row)
				*slot = x.hashes[row]&tagMask | uint64(ids[row]+1)
			} else {
				ids[row] = int32(*slot) - 1
				x.tags, x.to = append(x.tags, row), append(x.to, ids[row])
			}
		}
		stored.AppendRows(keys, fresh[before:])
	}
	return fresh
}

func (x *taggedIndex) find(ids []int32, keys, stored *vector.Batch) {
	for x.start(keys); len(x.pending) > 0; x.compare(keys, stored) {
		for _, row := range x.pending {
			if ids[row] = int32(*x.advance(row)) - 1; ids[row] != Absent {
				x.tags, x.to = append(x.tags, row), append(x.to, ids[row])
			}
		}
	}
}
