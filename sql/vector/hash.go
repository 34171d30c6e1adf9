package vector

import (
	"math"

	"github.com/zeebo/xxh3"

	"troupe/sql/types"
)

// HashVersion names the hash in this file. It places stored rows on segments, so it is frozen:
// a different hash needs a new version, and tables record the one that they use.
const HashVersion = 1

const (
	nullHash    = 0x9ae16a3b2f90404f
	combineSeed = 0x9e3779b97f4a7c15
)

// HashWord is the hash of an int. It is one-to-one, so equal hashes of two ints mean equal ints.
func HashWord(word int64) uint64 {
	h := uint64(word) + combineSeed
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}

// Hash sets hashes, which has one element per row, to the hash of each row's key columns.
// Rows that are not distinct hash equally.
func Hash(hashes []uint64, keys []*Vector) {
	clear(hashes)
	for _, key := range keys {
		key.hashInto(hashes)
	}
}

func (v *Vector) hashInto(hashes []uint64) {
	if v.Class == types.ClassInt && !v.HasNulls() {
		for i, word := range v.Words[:len(hashes)] {
			hashes[i] = hashes[i]*combineSeed + HashWord(word)
		}
		return
	}
	var perEntry [64]uint64
	if v.Dict != nil && v.Dict.Len() <= min(len(perEntry), len(hashes)) {
		v.Dict.hashInto(perEntry[:v.Dict.Len()])
		for i, code := range v.Codes[:len(hashes)] {
			hashes[i] = hashes[i]*combineSeed + perEntry[code]
		}
		return
	}
	for i := range hashes {
		hashes[i] = hashes[i]*combineSeed + v.hashRow(i)
	}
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

// SegmentOf maps a hash to one of n segments by jump consistent hashing (Lamping and Veach),
// so that adding a segment moves only the rows that go to it.
func SegmentOf(hash uint64, n int) int {
	segment := 0
	for next := 0; next < n; {
		segment = next
		hash = hash*2862933555777941757 + 1
		next = int(float64(segment+1) * (float64(1<<31) / float64(hash>>33+1)))
	}
	return segment
}
