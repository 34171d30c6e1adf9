// Package joinfilter summarises the keys that a join has hashed, so that a scan can drop rows
// that will find no match. A filter may pass such a row, but never drops one that would match.
//
// Each QE of the join makes a part, which lists its keys as words: ints as they are, and other
// values by their hashes. A scan merges the parts into a bitmap if it can, or else a Bloom filter.
package joinfilter

import (
	"math"
	"math/bits"
	"slices"

	"troupe/sql/eval"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/sql/vector/simd"
)

const (
	// maxPartKeys keeps a part within one message.
	maxPartKeys = 500_000
	// A bitmap is used if it has at most freeBits, or maxBitsPerKey.
	freeBits        = 1 << 23
	maxBitsPerKey   = 128
	bloomBitsPerKey = 16
	maxListed       = 4096
)

// Everything is the part of a QE that cannot tell which keys it wants.
var Everything = []byte{}

// Part returns the part that passes the values of a vector.
func Part(keys *vector.Vector) []byte {
	if keys.Len() > maxPartKeys {
		return Everything
	}
	words := &vector.Vector{Words: keys.Words}
	if keys.Class != types.ClassInt {
		hashes := make([]uint64, keys.Len())
		vector.Hash(hashes, []*vector.Vector{keys})
		words.Words = make([]int64, len(hashes))
		for i, hash := range hashes {
			words.Words[i] = int64(hash)
		}
	}
	if keys.HasNulls() {
		present := new(vector.Vector)
		present.Gather(words, eval.PresentRows(nil, []*vector.Vector{keys}, keys.Len()))
		words = present
	}
	return (&vector.Batch{Rows: words.Len(), Cols: []*vector.Vector{words}}).Encode(nil)
}

// Filter is the union of some parts. One task uses it at a time.
type Filter struct {
	// Min and Max bound the words. Min is above Max if there are none.
	Min, Max int64
	// Bitmap, if set, has bit word-Min set for each word.
	Bitmap []uint64
	// Words lists them, if they are few enough to look up one by one.
	Words []int64

	bloom  []uint64
	hashes []uint64
	words  []int64
}

// Merge returns the filter of some parts, or nil if it would pass every row.
func Merge(parts [][]byte) (*Filter, error) {
	f := &Filter{Min: math.MaxInt64, Max: math.MinInt64}
	lists, count := make([][]int64, len(parts)), 0
	for i, part := range parts {
		if len(part) == 0 {
			return nil, nil
		}
		var decoded vector.Batch
		if err := decoded.Decode(part); err != nil {
			return nil, err
		}
		lists[i], count = decoded.Cols[0].Words, count+decoded.Rows
		lo, hi := simd.Range(lists[i])
		f.Min, f.Max = min(f.Min, lo), max(f.Max, hi)
	}
	if count <= maxListed {
		f.Words = slices.Concat(lists...)
	}
	if span := uint64(f.Max - f.Min); count > 0 && span < uint64(max(min(freeBits, count<<16), maxBitsPerKey*count)) {
		f.Bitmap = make([]uint64, span/64+1)
	} else {
		f.bloom = make([]uint64, 1<<bits.Len(uint(count*bloomBitsPerKey/64)))
	}
	for _, list := range lists {
		for _, word := range list {
			if at := uint64(word - f.Min); f.Bitmap != nil {
				f.Bitmap[at/64] |= 1 << (at % 64)
			} else {
				block, mask := simd.BloomBits(f.bloom, simd.HashWord(word))
				*block |= mask
			}
		}
	}
	return f, nil
}

// Share returns the filter with buffers of its own, for another task.
func (f *Filter) Share() *Filter {
	return &Filter{Min: f.Min, Max: f.Max, Bitmap: f.Bitmap, Words: f.Words, bloom: f.bloom}
}

// Select keeps, in place, those of some rows that may match. The vector has the value of each.
func (f *Filter) Select(rows vector.Selection, values *vector.Vector) vector.Selection {
	f.hashes = vector.Resize(f.hashes, len(rows))
	words := values.Words[:len(rows)]
	if values.Class != types.ClassInt {
		vector.Hash(f.hashes, []*vector.Vector{values})
		f.words = vector.Resize(f.words, len(rows))
		for i, hash := range f.hashes {
			f.words[i] = int64(hash)
		}
		words = f.words
	}
	if f.Bitmap == nil {
		clear(f.hashes)
		simd.HashWords(f.hashes, words)
		return simd.SelectBloom(rows, f.hashes, f.bloom)
	}
	kept := 0
	for i, word := range words {
		rows[kept] = rows[i]
		kept += simd.BitAt(f.Bitmap, uint64(word-f.Min))
	}
	return rows[:kept]
}
