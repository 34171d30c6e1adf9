package vector

import (
	"math"

	"github.com/zeebo/xxh3"

	"troupe/sql/types"
	"troupe/sql/vector/simd"
)

// HashVersion names the hash in this file. It places stored rows on segments, so it is frozen:
// a different hash needs a new version, and tables record the one that they use.
const HashVersion = 1

const (
	nullHash    = 0x9ae16a3b2f90404f
	combineSeed = simd.HashSeed
)

// HashWord is the hash of an int. It is one-to-one, so equal hashes of two ints mean equal ints.
func HashWord(word int64) uint64 { return simd.HashWord(word) }

// Hash sets hashes, which has one element per row, to the hash of each row's key columns.
// Rows that are not distinct hash equally.
func Hash(hashes []uint64, keys []*Vector) {
	clear(hashes)
	for _, key := range keys {
		key.hashInto(hashes)
	}
}

func (v *Vector) hashInto(hashes []uint64) {
	switch words := v.Words[:len(hashes)]; {
	case v.Class == types.ClassInt && !v.HasNulls():
		simd.HashWords(hashes, words)
	case v.Dict != nil && v.Dict.entryHashes != nil:
		for i, code := range v.Codes[:len(hashes)] {
			hashes[i] = hashes[i]*combineSeed + v.Dict.entryHashes[code]
		}
	case v.Class == types.ClassText && !v.HasNulls():
		for i, word := range words {
			offset, length := SpanBounds(word)
			hashes[i] = hashes[i]*combineSeed + xxh3.Hash(v.Heap[offset:offset+length])
		}
	default:
		for i := range hashes {
			hashes[i] = hashes[i]*combineSeed + v.hashRow(i)
		}
	}
}

// HashEntries spares the rows that refer to a dictionary the hashing of their values. It comes before the dictionary is shared.
func (v *Vector) HashEntries() {
	hashes := make([]uint64, v.Len())
	v.hashInto(hashes)
	v.entryHashes = hashes
}

func (v *Vector) hashRow(i int) uint64 {
	if v.IsNull(i) {
		return nullHash
	}
	switch v.Class {
	case types.ClassInt:
		return HashWord(v.Words[i])
	case types.ClassFloat:
		return hashFloat(v.Floats()[i])
	case types.ClassNumeric:
		if v.Wide {
			return hashDecimal(v.Decimal(i))
		}
		return hashScaled(v.Words[i], v.Scale)
	case types.ClassPadded:
		return xxh3.Hash(TrimPadding(v.Bytes(i)))
	case types.ClassInterval:
		days, micros := types.DecodeDuration(v.Bytes(i)).Normalized()
		return HashWord(days)*combineSeed + HashWord(micros)
	case types.ClassNested, types.ClassJSON:
		return xxh3.Hash(v.Class.Ordering().AppendCanonical(nil, v.Bytes(i)))
	}
	return xxh3.Hash(v.Bytes(i))
}

func hashFloat(f float64) uint64 {
	switch {
	case math.IsNaN(f):
		return HashWord(-1)
	case f == 0:
		return HashWord(0)
	}
	return HashWord(int64(math.Float64bits(f)))
}

// hashScaled hashes a number without the trailing zeros of its fraction, so that 1.50 meets 1.5.
func hashScaled(unscaled int64, scale int) uint64 {
	for scale > 0 && unscaled%10 == 0 {
		unscaled /= 10
		scale--
	}
	return HashWord(unscaled) + uint64(scale)*combineSeed
}

func hashDecimal(d types.Decimal) uint64 {
	d = d.TrimScale()
	if unscaled, scale, ok := d.Narrow(); ok {
		return hashScaled(unscaled, scale)
	}
	return xxh3.Hash(d.Encode(nil))
}
