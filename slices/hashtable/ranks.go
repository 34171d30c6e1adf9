package hashtable

import (
	"math/bits"

	"troupe/sql/vector"
)

// Ranks take a quarter of a byte for each possible key, and are used up to so many of those for each real one.
const (
	maxRankedSparseness = 128
	freeRankedPlaces    = 1 << 21
)

// rankIndex numbers a fixed set of words by their order, with a bitmap. It is a sixteenth of an array's size,
// and unlike a hash table keeps neighbouring keys together.
type rankIndex struct {
	base   int64
	blocks []rankBlock
}

// rankBlock has a bit for each of 32 words, and counts the keys below those.
type rankBlock struct {
	present uint32
	before  int32
}

func suitsRanks(span uint64, keys int) bool {
	return span < uint64(maxRankedSparseness*keys+min(keys<<11, freeRankedPlaces))
}

func (x *rankIndex) add(v *vector.Vector) {
	blocks, base := x.blocks, x.base
	for i, word := range v.Words {
		if at := uint64(word - base); !v.IsNull(i) {
			blocks[at/32].present |= 1 << (at % 32)
		}
	}
}

// finish follows the last add, and returns how many keys there are.
func (x *rankIndex) finish() (keys int32) {
	for i := range x.blocks {
		x.blocks[i].before = keys
		keys += int32(bits.OnesCount32(x.blocks[i].present))
	}
	return keys
}

func (x *rankIndex) find(ids []int32, words []int64) {
	blocks, base := x.blocks, x.base
	for i, word := range words {
		ids[i] = Absent
		if at := uint64(word - base); at/32 < uint64(len(blocks)) {
			block := blocks[at/32]
			upTo := block.present << (31 - at%32)
			ids[i] = (block.before+int32(bits.OnesCount32(upTo)))&(int32(upTo)>>31) - 1
		}
	}
}
