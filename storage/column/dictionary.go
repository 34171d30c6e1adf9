package column

import (
	"bytes"
	"math/bits"

	"github.com/zeebo/xxh3"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// minRowsPerEntry is how often a value must repeat, on average, for a dictionary to pay:
// whoever reads the chunk works once per entry before reading any row.
const minRowsPerEntry = 4

// dictionaryBuilder finds the distinct values of a vector of text.
type dictionaryBuilder struct {
	entries, codes vector.Vector
	// slots is an open hash table of codes plus one.
	slots []uint16
}

// build sets entries and codes to v's, unless v does not suit a dictionary.
func (d *dictionaryBuilder) build(v *vector.Vector) bool {
	maxEntries := v.Len() / minRowsPerEntry
	if v.Class != types.ClassText && v.Class != types.ClassPadded || maxEntries == 0 {
		return false
	}
	d.entries.Reset(0)
	d.entries.Class = v.Class
	d.codes.Reset(v.Len())
	d.slots = vector.Resize(d.slots, 2<<bits.Len(uint(maxEntries-1)))
	clear(d.slots)
	nullCode := -1
	for i := range v.Words {
		switch {
		case !v.IsNull(i):
			d.codes.Words[i] = int64(d.codeOf(v.Bytes(i)))
		case nullCode < 0:
			nullCode = d.entries.Len()
			d.entries.AppendNull()
			fallthrough
		default:
			d.codes.Words[i] = int64(nullCode)
		}
		if d.entries.Len() > maxEntries {
			return false
		}
	}
	return true
}

func (d *dictionaryBuilder) codeOf(value []byte) int {
	mask := uint64(len(d.slots) - 1)
	for at := xxh3.Hash(value) & mask; ; at = (at + 1) & mask {
		if d.slots[at] == 0 {
			d.entries.AppendBytes(value)
			d.slots[at] = uint16(d.entries.Len())
			return d.entries.Len() - 1
		}
		if code := int(d.slots[at]) - 1; bytes.Equal(d.entries.Bytes(code), value) {
			return code
		}
	}
}

func (d *dictionaryBuilder) sizeBytes() int64 {
	return d.entries.SizeBytes() + d.codes.SizeBytes() + 2*int64(cap(d.slots))
}
