package column

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// patternedWords rise in steps, end in zeros or fill some bits, which are the things that compacting looks for.
func patternedWords(r *rand.Rand, rows int) *vector.Vector {
	v, word := vector.New(types.ClassInt), r.Int64()>>r.IntN(64)
	spread, unit, rising := r.IntN(65), []int64{1, 10, 1000, 1_000_000}[r.IntN(4)], r.IntN(2) == 0
	for range rows {
		random := int64(r.Uint64() >> spread)
		if v.AppendWord((word + random) * unit); rising {
			word += random
		}
	}
	return v
}

func TestExpandingRestoresTheVeryBytes(t *testing.T) {
	r, shrunk := rand.New(rand.NewPCG(3, 4)), 0
	for trial := range 600 {
		rows := 1 + r.IntN(3*blockLanes)
		v := patternedWords(r, rows)
		if trial%3 == 0 {
			v = randomVector(r, types.ClassText, rows)
		}
		chunk, _ := new(encoder).encode(nil, v)
		stored := new(compactor).compact(slices.Clone(chunk), rows, true)
		if stored[0] != compacted {
			continue
		}
		shrunk++
		if restored, err := expand(stored); err != nil || !bytes.Equal(restored, chunk) {
			t.Fatalf("trial %d: the bytes differ, with error %v", trial, err)
		}
		if _, err := expand(stored[:1+r.IntN(len(stored)-1)]); err == nil {
			t.Fatalf("trial %d: a chunk that is cut short is accepted", trial)
		}
	}
	if shrunk < 300 {
		t.Errorf("only %d chunks shrank", shrunk)
	}
}
