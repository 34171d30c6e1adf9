//go:build !amd64

package simd

// Other processors have no kernels, so these are never called.
var enabled = false

func widen8AVX2(words *int64, lanes *uint8, n int, base int64) { panic("no kernel") }
func selectRange8AVX2(rows *int32, lanes *uint8, n int, first uint64, spread uint64, places *[256]uint64) int {
	panic("no kernel")
}
func selectBitmap8AVX2(rows *int32, lanes *uint8, n int, first uint64, spread uint64, places *[256]uint64, bitmap *uint64, offset uint64) int {
	panic("no kernel")
}
func widen16AVX2(words *int64, lanes *uint16, n int, base int64) { panic("no kernel") }
func selectRange16AVX2(rows *int32, lanes *uint16, n int, first uint64, spread uint64, places *[256]uint64) int {
	panic("no kernel")
}
func selectBitmap16AVX2(rows *int32, lanes *uint16, n int, first uint64, spread uint64, places *[256]uint64, bitmap *uint64, offset uint64) int {
	panic("no kernel")
}
func widen32AVX2(words *int64, lanes *uint32, n int, base int64) { panic("no kernel") }
func selectRange32AVX2(rows *int32, lanes *uint32, n int, first uint64, spread uint64, places *[256]uint64) int {
	panic("no kernel")
}
func selectBitmap32AVX2(rows *int32, lanes *uint32, n int, first uint64, spread uint64, places *[256]uint64, bitmap *uint64, offset uint64) int {
	panic("no kernel")
}
func rangeAVX2(words *int64, n int, ends *[16]int64)                    { panic("no kernel") }
func sumHalvesAVX2(words *int64, n int, sums *[8]int64)                 { panic("no kernel") }
func compareAVX2(out *int64, x *int64, y *int64, n int, accepted int64) { panic("no kernel") }
func hashWordsAVX2(hashes *uint64, words *int64, n int)                 { panic("no kernel") }
func selectBloomAVX2(rows *int32, hashes *uint64, n int, blocks *uint64, lastBlock uint64, places *[256]uint64) int {
	panic("no kernel")
}
func prefetchAVX2(base *byte, places *int32, n int, size int)          { panic("no kernel") }
func positionsAVX2(found *int32, text *byte, n int, sought uint64) int { panic("no kernel") }
func findPairAVX2(text *byte, later *byte, n int, first uint64, second uint64) int {
	panic("no kernel")
}
func dotAVX2(a *byte, b *byte, n int, sums *[8]float32)             { panic("no kernel") }
func squaredDistanceAVX2(a *byte, b *byte, n int, sums *[8]float32) { panic("no kernel") }
