// Package simd has the hottest loops. Each runs with AVX2 where the processor has it, and otherwise as its portable twin,
// which also finishes what does not fill a vector. Both give the same bits, so hosts of different kinds agree.
package simd

//go:generate go run -C generate . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg simd

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"
)

// Lane is the type of one packed word.
type Lane interface {
	uint8 | uint16 | uint32 | uint64
}

// places has, for each mask of eight bits, the numbers of those that are set, a byte each.
var places = func() (table [256]uint64) {
	for mask := range table {
		for rest, shift := uint8(mask), 0; rest != 0; rest, shift = rest&(rest-1), shift+8 {
			table[mask] |= uint64(bits.TrailingZeros8(rest)) << shift
		}
	}
	return table
}()

// vectorized returns how many of n elements the kernels take, in steps of a power of two.
func vectorized(n, step int) int {
	if !enabled {
		return 0
	}
	return n &^ (step - 1)
}

// count compiles to a flag move, not a branch.
func count(passes bool) int {
	if passes {
		return 1
	}
	return 0
}

// Widen sets each word to a base plus its lane.
func Widen[T Lane](words []int64, lanes []T, base int64) {
	lanes = lanes[:len(words)]
	n := vectorized(len(words), 8)
	switch first := unsafe.Pointer(unsafe.SliceData(lanes)); {
	case n == 0:
	case unsafe.Sizeof(T(0)) == 1:
		widen8AVX2(&words[0], (*uint8)(first), n, base)
	case unsafe.Sizeof(T(0)) == 2:
		widen16AVX2(&words[0], (*uint16)(first), n, base)
	case unsafe.Sizeof(T(0)) == 4:
		widen32AVX2(&words[0], (*uint32)(first), n, base)
	default:
		n = 0
	}
	for i := n; i < len(words); i++ {
		words[i] = base + int64(lanes[i])
	}
}

// SelectRange lists the lanes from first to first+spread, which must fit a lane, in rows, which has room for all.
func SelectRange[T Lane](rows []int32, lanes []T, first, spread uint64) []int32 {
	rows = rows[:len(lanes)]
	n, kept := vectorized(len(lanes), 8), 0
	switch start := unsafe.Pointer(unsafe.SliceData(lanes)); {
	case n == 0:
	case unsafe.Sizeof(T(0)) == 1:
		kept = selectRange8AVX2(&rows[0], (*uint8)(start), n, first, spread, &places)
	case unsafe.Sizeof(T(0)) == 2:
		kept = selectRange16AVX2(&rows[0], (*uint16)(start), n, first, spread, &places)
	case unsafe.Sizeof(T(0)) == 4:
		kept = selectRange32AVX2(&rows[0], (*uint32)(start), n, first, spread, &places)
	default:
		n = 0
	}
	for i := n; i < len(lanes); i++ {
		rows[kept] = int32(i)
		kept += count(uint64(lanes[i])-first <= spread)
	}
	return rows[:kept]
}

// BitAt returns a bit of a bitmap that is not empty, or 0 if at is beyond it.
func BitAt(bitmap []uint64, at uint64) int {
	inside := uint64(count(at/64 < uint64(len(bitmap))))
	return int(bitmap[at/64&-inside] >> (at % 64) & inside)
}

// SelectBitmap lists the lanes for which bit lane+shift of a bitmap is set, in rows, which has room for all.
func SelectBitmap[T Lane](rows []int32, lanes []T, shift int64, bitmap []uint64) []int32 {
	rows = rows[:len(lanes)]
	n, kept, size := vectorized(len(lanes), 8), 0, 64*int64(len(bitmap))
	// The kernels count in 32 bits. They take the lanes from first on, which are at offset in the bitmap.
	first, offset := uint64(max(-shift, 0)), uint64(max(shift, 0))
	switch start, spread := unsafe.Pointer(unsafe.SliceData(lanes)), uint64(size)-offset-1; {
	case n == 0 || size >= 1<<31 || shift >= size || shift <= -1<<31:
		n = 0
	case unsafe.Sizeof(T(0)) == 1:
		kept = selectBitmap8AVX2(&rows[0], (*uint8)(start), n, first, spread, &places, &bitmap[0], offset)
	case unsafe.Sizeof(T(0)) == 2:
		kept = selectBitmap16AVX2(&rows[0], (*uint16)(start), n, first, spread, &places, &bitmap[0], offset)
	case unsafe.Sizeof(T(0)) == 4:
		kept = selectBitmap32AVX2(&rows[0], (*uint32)(start), n, first, spread, &places, &bitmap[0], offset)
	default:
		n = 0
	}
	for i := n; i < len(lanes); i++ {
		rows[kept] = int32(i)
		kept += BitAt(bitmap, uint64(lanes[i])+uint64(shift))
	}
	return rows[:kept]
}

func unsigned(numbers []int32) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers))
}

// SelectNonNegative lists the numbers that are not below 0, in rows, which has room for all.
func SelectNonNegative(rows, numbers []int32) []int32 {
	return SelectRange(rows, unsigned(numbers), 0, math.MaxInt32)
}

// SelectEqual lists those that are a number which is not below 0.
func SelectEqual(rows, numbers []int32, wanted int32) []int32 {
	return SelectRange(rows, unsigned(numbers), uint64(wanted), 0)
}

// Range returns the least and the greatest word. If there are none, lo is above hi.
func Range(words []int64) (lo, hi int64) {
	lo, hi = math.MaxInt64, math.MinInt64
	n := vectorized(len(words), 8)
	if n > 0 {
		var ends [16]int64
		rangeAVX2(&words[0], n, &ends)
		for i := range 8 {
			lo, hi = min(lo, ends[i]), max(hi, ends[8+i])
		}
	}
	for _, word := range words[n:] {
		lo, hi = min(lo, word), max(hi, word)
	}
	return lo, hi
}

// SumHalves adds up the low and the high 32 bits of fewer than 2^31 words apart, so that nothing overflows.
func SumHalves(words []int64) (low, high int64) {
	n := vectorized(len(words), 4)
	if n > 0 {
		var sums [8]int64
		sumHalvesAVX2(&words[0], n, &sums)
		low, high = sums[0]+sums[1]+sums[2]+sums[3], sums[4]+sums[5]+sums[6]+sums[7]-int64(n)<<31
	}
	for _, word := range words[n:] {
		low, high = low+word&(1<<32-1), high+word>>32
	}
	return low, high
}

// Compare sets out to bit 0, 1 or 2 of accepted, as x is less than, equal to or greater than y.
func Compare(out, x, y []int64, accepted int64) {
	x, y = x[:len(out)], y[:len(out)]
	n := vectorized(len(out), 4)
	if n > 0 {
		compareAVX2(&out[0], &x[0], &y[0], n, accepted)
	}
	for i := n; i < len(out); i++ {
		out[i] = accepted >> ((count(x[i] >= y[i]) + count(x[i] > y[i])) & 3) & 1
	}
}

// HashSeed combines the hashes of a key's columns.
const HashSeed = 0x9e3779b97f4a7c15

// HashWord is the frozen hash of an int.
func HashWord(word int64) uint64 {
	h := uint64(word) + HashSeed
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}

// HashWords mixes each word into its row's hash.
func HashWords(hashes []uint64, words []int64) {
	words = words[:len(hashes)]
	n := vectorized(len(hashes), 4)
	if n > 0 {
		hashWordsAVX2(&hashes[0], &words[0], n)
	}
	for i := n; i < len(hashes); i++ {
		hashes[i] = hashes[i]*HashSeed + HashWord(words[i])
	}
}

// BloomBits picks three bits of one block of a Bloom filter, whose length is a power of two. So a test reads memory once.
func BloomBits(blocks []uint64, hash uint64) (block *uint64, mask uint64) {
	return &blocks[hash>>32&uint64(len(blocks)-1)], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63)
}

// SelectBloom keeps, in place, the rows whose hashes have all their bits set.
func SelectBloom(rows []int32, hashes, blocks []uint64) []int32 {
	hashes = hashes[:len(rows)]
	n, kept := vectorized(len(rows), 4), 0
	if n > 0 {
		kept = selectBloomAVX2(&rows[0], &hashes[0], n, &blocks[0], uint64(len(blocks)-1), &places)
	}
	for i := n; i < len(rows); i++ {
		block, mask := BloomBits(blocks, hashes[i])
		rows[kept] = rows[i]
		kept += count(*block&mask == mask)
	}
	return rows[:kept]
}

// cachedBytes is about what a core's own caches hold.
const cachedBytes = 512 << 10

// Prefetch starts to load some elements of a large slice, so that their misses overlap. A place may be out of range.
func Prefetch[T any](elements []T, at []int32) {
	if size := int(unsafe.Sizeof(elements[0])); vectorized(len(at), 1) > 0 && size*len(elements) > cachedBytes {
		prefetchAVX2((*byte)(unsafe.Pointer(&elements[0])), &at[0], len(at), size)
	}
}

// Positions lists where a byte is in a text, in found, which has room for the text's length.
func Positions(found []int32, text []byte, sought byte) []int32 {
	found = found[:len(text)]
	n, kept := vectorized(len(text), 32), 0
	if n > 0 {
		kept = positionsAVX2(&found[0], &text[0], n, uint64(sought))
	}
	for i := n; i < len(text); i++ {
		found[kept] = int32(i)
		kept += count(text[i] == sought)
	}
	return found[:kept]
}

// Index is bytes.Index for a long text. It looks for the first and the last byte at once.
func Index(text, sought []byte) int {
	at, gap := 0, len(sought)-1
	// A text that has the pair everywhere would make this quadratic.
	for misses := 0; gap > 0 && misses <= 8+at/max(gap, 16); misses++ {
		n := vectorized(max(len(text)-gap-at, 0), 32)
		if n == 0 {
			break
		}
		ahead := findPairAVX2(&text[at], &text[at+gap], n, uint64(sought[0]), uint64(sought[gap]))
		if at += ahead; ahead == n {
			break
		} else if bytes.HasPrefix(text[at:], sought) {
			return at
		}
		at++
	}
	if found := bytes.Index(text[at:], sought); found >= 0 {
		return at + found
	}
	return -1
}

// Real returns the real at an offset of an embedding, whose bytes order as its reals do.
func Real(embedding []byte, at int) float32 {
	held := binary.BigEndian.Uint32(embedding[at:])
	return math.Float32frombits(held ^ (uint32(int32(^held)>>31) | 1<<31))
}

// floatSum adds up a term of each pair of reals: in eight running sums, and then what is left.
func floatSum(a, b []byte, kernel func(a, b *byte, n int, sums *[8]float32), term func(x, y float32) float32) (total float32) {
	var sums [8]float32
	b = b[:len(a)]
	n, whole := vectorized(len(a), 32), len(a)&^31
	if n > 0 {
		kernel(&a[0], &b[0], n, &sums)
	}
	for at := n; at < whole; at += 4 {
		sums[at/4%8] += term(Real(a, at), Real(b, at))
	}
	for _, sum := range sums {
		total += sum
	}
	for at := whole; at < len(a); at += 4 {
		total += term(Real(a, at), Real(b, at))
	}
	return total
}

// Dot returns the inner product of two embeddings.
func Dot(a, b []byte) float32 {
	return floatSum(a, b, dotAVX2, func(x, y float32) float32 { return float32(x * y) })
}

// SquaredDistance returns the square of their Euclidean distance.
func SquaredDistance(a, b []byte) float32 {
	return floatSum(a, b, squaredDistanceAVX2, func(x, y float32) float32 { return float32((x - y) * (x - y)) })
}
