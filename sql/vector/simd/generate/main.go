// Generate writes the AVX2 kernels of package simd. It is a module of its own, so that avo never enters the product.
//
// Every kernel takes pointers and a count n, which is a positive multiple of its step. The package's Go code checks bounds and does the rest.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	for _, bytes := range []int{1, 2, 4} {
		widen(bytes)
		selectRange(bytes, false)
		selectRange(bytes, true)
	}
	wordRange()
	sumHalves()
	compare()
	hashWords()
	selectBloom()
	prefetch()
	positions()
	findPair()
	floatSum("dotAVX2", false)
	floatSum("squaredDistanceAVX2", true)
	Generate()
}

func begin(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func end() {
	VZEROUPPER()
	RET()
}

func param(name string) Register { return Load(Param(name), GP64()) }

func constant(value uint64) Register {
	r := GP64()
	MOVQ(U64(value), r)
	return r
}

func spread64(r Register) VecVirtual {
	v := YMM()
	VMOVQ(r, v.AsX())
	VPBROADCASTQ(v.AsX(), v)
	return v
}

func spread32(r Register) VecVirtual {
	v := YMM()
	VMOVQ(r, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func spread8(r Register) VecVirtual {
	v := YMM()
	VMOVQ(r, v.AsX())
	VPBROADCASTB(v.AsX(), v)
	return v
}

func zero() VecVirtual {
	v := YMM()
	VPXOR(v, v, v)
	return v
}

func counter() GPVirtual {
	r := GP64()
	XORQ(r, r)
	return r
}

// loop emits a body for i = 0, step, ... below the parameter n.
func loop(step uint64, body func(i Register)) {
	n, i := param("n"), counter()
	Label("next")
	body(i)
	ADDQ(Imm(step), i)
	CMPQ(i, n)
	JL(LabelRef("next"))
}

func at(base, index Register, scale, offset int) Mem {
	return Mem{Base: base, Index: index, Scale: uint8(scale), Disp: offset}
}

func widen(bytes int) {
	begin(fmt.Sprintf("widen%dAVX2", 8*bytes), fmt.Sprintf("func(words *int64, lanes *uint%d, n int, base int64)", 8*bytes))
	words, lanes, base := param("words"), param("lanes"), spread64(param("base"))
	extend := map[int]func(Op, Op){1: func(a, b Op) { VPMOVZXBQ(a, b) }, 2: func(a, b Op) { VPMOVZXWQ(a, b) }, 4: func(a, b Op) { VPMOVZXDQ(a, b) }}[bytes]
	loop(8, func(i Register) {
		for half := range 2 {
			v := YMM()
			extend(at(lanes, i, bytes, 4*bytes*half), v)
			VPADDQ(base, v, v)
			VMOVDQU(v, at(words, i, 8, 32*half))
		}
	})
	end()
}

// selectRange tests eight lanes at a time. A table turns their mask into the places of those that pass.
func selectRange(bytes int, withBitmap bool) {
	name, more := "selectRange", ""
	if withBitmap {
		name, more = "selectBitmap", ", bitmap *uint64, offset uint64"
	}
	begin(fmt.Sprintf("%s%dAVX2", name, 8*bytes), fmt.Sprintf("func(rows *int32, lanes *uint%d, n int, first, spread uint64, places *[256]uint64%s) int", 8*bytes, more))
	rows, lanes, places, kept := param("rows"), param("lanes"), param("places"), counter()
	first, spread, row, eight := spread32(param("first")), spread32(param("spread")), zero(), spread32(constant(8))
	var bitmap Register
	var offset, low5 VecVirtual
	if withBitmap {
		bitmap, offset, low5 = param("bitmap"), spread32(param("offset")), spread32(constant(31))
	}
	load := map[int]func(Op, Op){1: func(a, b Op) { VPMOVZXBD(a, b) }, 2: func(a, b Op) { VPMOVZXWD(a, b) }, 4: func(a, b Op) { VMOVDQU(a, b) }}[bytes]
	loop(8, func(i Register) {
		v, passes, mask := YMM(), YMM(), GP64()
		load(at(lanes, i, bytes, 0), v)
		VPSUBD(first, v, v)
		VPMINUD(spread, v, passes)
		VPCMPEQD(v, passes, passes)
		if withBitmap {
			word, bits := YMM(), zero()
			VPADDD(offset, v, v)
			VPSRLD(Imm(5), v, word)
			VPGATHERDD(passes, Mem{Base: bitmap, Index: word, Scale: 4}, bits)
			// The wanted bit moves up to the sign.
			VPANDN(low5, v, v)
			VPSLLVD(v, bits, passes)
			// A gather faults unless its three registers differ, so the index must outlive it.
			VPXOR(word, word, word)
		}
		VMOVMSKPS(passes, mask.As32())
		VPMOVZXBD(at(places, mask, 8, 0), v)
		VPADDD(row, v, v)
		VMOVDQU(v, at(rows, kept, 4, 0))
		POPCNTQ(mask, mask)
		ADDQ(mask, kept)
		VPADDD(eight, row, row)
	})
	Store(kept, ReturnIndex(0))
	end()
}

func wordRange() {
	begin("rangeAVX2", "func(words *int64, n int, ends *[16]int64)")
	words, ends := param("words"), param("ends")
	var held [4]VecVirtual
	for k := range held {
		held[k] = YMM()
		VMOVDQU(Mem{Base: words}, held[k])
	}
	loop(8, func(i Register) {
		for half := range 2 {
			v, below, above, low, high := YMM(), YMM(), YMM(), held[half], held[2+half]
			VMOVDQU(at(words, i, 8, 32*half), v)
			VPCMPGTQ(v, low, below)
			VPCMPGTQ(high, v, above)
			VBLENDVPD(below, v, low, low)
			VBLENDVPD(above, v, high, high)
		}
	})
	for k, v := range held {
		VMOVDQU(v, Mem{Base: ends, Disp: 32 * k})
	}
	end()
}

// sumHalves flips each sign first, since there is no arithmetic shift of words.
func sumHalves() {
	begin("sumHalvesAVX2", "func(words *int64, n int, sums *[8]int64)")
	words, sums, sign, lowBits := param("words"), param("sums"), spread64(constant(1<<63)), spread64(constant(1<<32-1))
	low, high := zero(), zero()
	loop(4, func(i Register) {
		v, half := YMM(), YMM()
		VPXOR(at(words, i, 8, 0), sign, v)
		VPAND(lowBits, v, half)
		VPADDQ(half, low, low)
		VPSRLQ(Imm(32), v, v)
		VPADDQ(v, high, high)
	})
	VMOVDQU(low, Mem{Base: sums})
	VMOVDQU(high, Mem{Base: sums, Disp: 32})
	end()
}

func compare() {
	begin("compareAVX2", "func(out, x, y *int64, n int, accepted int64)")
	out, x, y, accepted, one := param("out"), param("x"), param("y"), spread64(param("accepted")), spread64(constant(1))
	loop(4, func(i Register) {
		a, b, greater, less := YMM(), YMM(), YMM(), YMM()
		VMOVDQU(at(x, i, 8, 0), a)
		VMOVDQU(at(y, i, 8, 0), b)
		VPCMPGTQ(b, a, greater)
		VPCMPGTQ(a, b, less)
		// The masks are -1, so this gives 0, 1 or 2 for less, equal or greater.
		VPSUBQ(greater, less, less)
		VPADDQ(one, less, less)
		VPSRLVQ(less, accepted, a)
		VPAND(one, a, a)
		VMOVDQU(a, at(out, i, 8, 0))
	})
	end()
}

// multiplier multiplies words by a constant, from three products of their halves.
func multiplier(factor uint64) func(v VecVirtual) {
	low, high := spread64(constant(factor)), spread64(constant(factor>>32))
	return func(v VecVirtual) {
		first, second := YMM(), YMM()
		VPSRLQ(Imm(32), v, first)
		VPMULUDQ(low, first, first)
		VPMULUDQ(high, v, second)
		VPADDQ(second, first, first)
		VPSLLQ(Imm(32), first, first)
		VPMULUDQ(low, v, v)
		VPADDQ(first, v, v)
	}
}

func hashWords() {
	begin("hashWordsAVX2", "func(hashes *uint64, words *int64, n int)")
	hashes, words, seed := param("hashes"), param("words"), spread64(constant(0x9e3779b97f4a7c15))
	mix, combine := multiplier(0xd6e8feb86659fd93), multiplier(0x9e3779b97f4a7c15)
	fold := func(v VecVirtual) {
		high := YMM()
		VPSRLQ(Imm(32), v, high)
		VPXOR(high, v, v)
	}
	loop(4, func(i Register) {
		h, old := YMM(), YMM()
		VPADDQ(at(words, i, 8, 0), seed, h)
		for range 2 {
			fold(h)
			mix(h)
		}
		fold(h)
		VMOVDQU(at(hashes, i, 8, 0), old)
		combine(old)
		VPADDQ(old, h, h)
		VMOVDQU(h, at(hashes, i, 8, 0))
	})
	end()
}

func selectBloom() {
	begin("selectBloomAVX2", "func(rows *int32, hashes *uint64, n int, blocks *uint64, lastBlock uint64, places *[256]uint64) int")
	rows, hashes, blocks, places, kept := param("rows"), param("hashes"), param("blocks"), param("places"), counter()
	last, one, low6 := spread64(param("lastBlock")), spread64(constant(1)), spread64(constant(63))
	loop(4, func(i Register) {
		h, index, block, all, wanted, mask := YMM(), YMM(), zero(), YMM(), zero(), GP64()
		VMOVDQU(at(hashes, i, 8, 0), h)
		VPSRLQ(Imm(32), h, index)
		VPAND(last, index, index)
		VPCMPEQQ(one, one, all)
		VPGATHERQQ(all, Mem{Base: blocks, Index: index, Scale: 8}, block)
		VPXOR(all, index, index) // This keeps the gather's registers apart.
		for range 3 {
			bit := YMM()
			VPAND(low6, h, bit)
			VPSLLVQ(bit, one, bit)
			VPOR(bit, wanted, wanted)
			VPSRLQ(Imm(6), h, h)
		}
		VPAND(wanted, block, block)
		VPCMPEQQ(wanted, block, block)
		VMOVMSKPD(block, mask.As32())
		order, some := XMM(), XMM()
		VPMOVZXBD(at(places, mask, 8, 0), order)
		VMOVDQU(at(rows, i, 4, 0), some)
		VPERMILPS(order, some, some)
		VMOVDQU(some, at(rows, kept, 4, 0))
		POPCNTQ(mask, mask)
		ADDQ(mask, kept)
	})
	Store(kept, ReturnIndex(0))
	end()
}

func prefetch() {
	begin("prefetchAVX2", "func(base *byte, places *int32, n int, size int)")
	base, places, size := param("base"), param("places"), param("size")
	loop(1, func(i Register) {
		offset := GP64()
		MOVLQSX(at(places, i, 4, 0), offset)
		IMULQ(size, offset)
		PREFETCHT0(at(base, offset, 1, 0))
	})
	RET()
}

func positions() {
	begin("positionsAVX2", "func(found *int32, text *byte, n int, sought uint64) int")
	found, text, sought, count := param("found"), param("text"), spread8(param("sought")), counter()
	loop(32, func(i Register) {
		v, mask, bit := YMM(), GP64(), GP64()
		VPCMPEQB(at(text, i, 1, 0), sought, v)
		VPMOVMSKB(v, mask.As32())
		Label("bit")
		TZCNTL(mask.As32(), bit.As32())
		JC(LabelRef("none"))
		ADDL(i.(GPVirtual).As32(), bit.As32())
		MOVL(bit.As32(), at(found, count, 4, 0))
		INCQ(count)
		BLSRL(mask.As32(), mask.As32())
		JMP(LabelRef("bit"))
		Label("none")
	})
	Store(count, ReturnIndex(0))
	end()
}

func findPair() {
	begin("findPairAVX2", "func(text, later *byte, n int, first, second uint64) int")
	text, later, first, second, mask := param("text"), param("later"), spread8(param("first")), spread8(param("second")), GP64()
	var stopped Register
	loop(32, func(i Register) {
		a, b := YMM(), YMM()
		VPCMPEQB(at(text, i, 1, 0), first, a)
		VPCMPEQB(at(later, i, 1, 0), second, b)
		VPAND(a, b, a)
		VPMOVMSKB(a, mask.As32())
		TESTL(mask.As32(), mask.As32())
		JNZ(LabelRef("found"))
		stopped = i
	})
	JMP(LabelRef("done"))
	Label("found")
	TZCNTL(mask.As32(), mask.As32())
	ADDQ(mask, stopped)
	Label("done")
	Store(stopped, ReturnIndex(0))
	end()
}

// floatSum keeps eight running sums of products, or of squared differences. It fuses nothing, so it rounds as Go does.
func floatSum(name string, differences bool) {
	begin(name, "func(a, b *byte, n int, sums *[8]float32)")
	a, b, sums, total := param("a"), param("b"), param("sums"), zero()
	swap, sign, ones := YMM(), spread64(constant(1<<63|1<<31)), spread64(constant(1<<64-1))
	VPUNPCKLQDQ(spread64(constant(0x0c0d0e0f08090a0b)), spread64(constant(0x0405060700010203)), swap)
	reals := func(from Mem) VecVirtual {
		v, flip := YMM(), YMM()
		VMOVDQU(from, v)
		VPSHUFB(swap, v, v)
		VPXOR(ones, v, flip)
		VPSRAD(U8(31), flip, flip)
		VPOR(sign, flip, flip)
		VPXOR(flip, v, v)
		return v
	}
	loop(32, func(i Register) {
		v, w := reals(at(a, i, 1, 0)), reals(at(b, i, 1, 0))
		if differences {
			VSUBPS(w, v, v)
			w = v
		}
		VMULPS(w, v, v)
		VADDPS(v, total, total)
	})
	VMOVUPS(total, Mem{Base: sums})
	end()
}
