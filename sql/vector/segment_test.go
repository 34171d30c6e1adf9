package vector

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSegmentsOfIsSegmentOfForEachRow(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	hashes, segments := make([]uint64, BatchRows), make([]int32, BatchRows)
	for _, n := range []int{1, 2, 3, 4, 7, 16, 64, 253, 254, 255, 300} {
		for range 20 {
			for i := range hashes {
				hashes[i] = r.Uint64()
			}
			SegmentsOf(segments, slices.Clone(hashes), n, make(Selection, BatchRows))
			for i, hash := range hashes {
				if want := SegmentOf(hash, n); int(segments[i]) != want {
					t.Fatalf("hash %#x goes to segment %d of %d, want %d", hash, segments[i], n, want)
				}
			}
		}
	}
}
