package simd

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// agree runs a trial on the same random input with and without the kernels.
func agree[R any](t *testing.T, name string, trial func(r *rand.Rand, n int) R) {
	t.Helper()
	for seed := range uint64(400) {
		var results [2]R
		for i := range results {
			r := rand.New(rand.NewPCG(seed, 1))
			enabled = i == 0
			results[i] = trial(r, r.IntN(150))
		}
		if !reflect.DeepEqual(results[0], results[1]) {
			t.Fatalf("%s, seed %d:\nkernel   %v\nportable %v", name, seed, results[0], results[1])
		}
	}
}

// edgy is often near 0 or an end of its type.
func edgy[T Lane | int64](r *rand.Rand) T {
	return T([]uint64{r.Uint64(), r.Uint64N(300), -r.Uint64N(4), 1<<63 - r.Uint64N(3), 1<<31 - r.Uint64N(3), r.Uint64N(4)}[r.IntN(6)])
}

func some[T Lane | int64](r *rand.Rand, n int) []T {
	values := make([]T, n+1)
	for i := range values {
		values[i] = edgy[T](r)
	}
	return values[1:] // It is not aligned.
}

func agreeOnLanes[T Lane](t *testing.T) {
	agree(t, "Widen", func(r *rand.Rand, n int) []int64 {
		words := make([]int64, n)
		Widen(words, some[T](r, n), edgy[int64](r))
		return words
	})
	agree(t, "SelectRange", func(r *rand.Rand, n int) []int32 {
		a, b := edgy[T](r), edgy[T](r)
		return SelectRange(make([]int32, n), some[T](r, n), uint64(min(a, b)), uint64(max(a, b)-min(a, b)))
	})
	agree(t, "SelectBitmap", func(r *rand.Rand, n int) []int32 {
		return SelectBitmap(make([]int32, n), some[T](r, n), edgy[int64](r)*int64(1-2*r.IntN(2)), some[uint64](r, 1+r.IntN(6)))
	})
}

func TestKernelsAgreeWithTheirTwins(t *testing.T) {
	if !enabled {
		t.Skip("this processor has no kernels")
	}
	defer func() { enabled = true }()
	agreeOnLanes[uint8](t)
	agreeOnLanes[uint16](t)
	agreeOnLanes[uint32](t)
	agreeOnLanes[uint64](t)
	pair := func(a, b int64) [2]int64 { return [2]int64{a, b} }
	agree(t, "Range", func(r *rand.Rand, n int) [2]int64 { return pair(Range(some[int64](r, n%20))) })
	agree(t, "SumHalves", func(r *rand.Rand, n int) [2]int64 { return pair(SumHalves(some[int64](r, n))) })
	agree(t, "Compare", func(r *rand.Rand, n int) []int64 {
		out := make([]int64, n)
		Compare(out, some[int64](r, n), some[int64](r, n), r.Int64N(8))
		return out
	})
	agree(t, "HashWords", func(r *rand.Rand, n int) []uint64 {
		hashes := some[uint64](r, n)
		HashWords(hashes, some[int64](r, n))
		return hashes
	})
	agree(t, "SelectBloom", func(r *rand.Rand, n int) []int32 {
		rows := make([]int32, n)
		for i := range rows {
			rows[i] = r.Int32()
		}
		return SelectBloom(rows, some[uint64](r, n), some[uint64](r, 1<<r.IntN(5)))
	})
	agree(t, "Positions", func(r *rand.Rand, n int) []int32 {
		return Positions(make([]int32, n), some[uint8](r, n), edgy[uint8](r))
	})
	agree(t, "Dot and SquaredDistance", func(r *rand.Rand, n int) [2]float32 {
		var a, b []byte
		for range n {
			a, b = binary.BigEndian.AppendUint32(a, ^math.Float32bits(float32(r.NormFloat64()))), binary.BigEndian.AppendUint32(b, math.Float32bits(r.Float32())|1<<31)
		}
		return [2]float32{Dot(a, b), SquaredDistance(a, b)}
	})
}

func TestIndexIsThatOfBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text, letters := make([]byte, r.IntN(400)), 1+r.IntN(6)
		for i := range text {
			text[i] = byte('a' + r.IntN(letters))
		}
		from := r.IntN(len(text) + 1)
		sought := slices.Clone(text[from:min(from+r.IntN(12), len(text))])
		if len(sought) > 0 && r.IntN(3) == 0 {
			sought[r.IntN(len(sought))] = 'z'
		}
		if got, want := Index(text, sought), bytes.Index(text, sought); got != want {
			t.Fatalf("%q in %q: got %d, want %d", sought, text, got, want)
		}
	}
}
