package hashtable

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// manyRows is enough for several pairs of keys to share a 32-bit tag.
const manyRows = 300_000

type key [2]types.Value

func TestIndexFindsExactlyTheRowsOfAKey(t *testing.T) {
	ints := func(a, b int64) key { return key{types.IntValue(a), types.IntValue(b)} }
	one, two := []types.Type{types.Int8}, []types.Type{types.Int8, types.Int8}
	for name, c := range map[string]struct {
		types []types.Type
		key   func(r *rand.Rand, i int64) key
	}{
		"unique pairs":   {two, func(_ *rand.Rand, i int64) key { return ints(i/7, i%7) }},
		"repeated pairs": {two, func(r *rand.Rand, _ int64) key { return ints(r.Int64N(50_000), r.Int64N(7)) }},
		"wide pairs":     {two, func(r *rand.Rand, i int64) key { return ints(i*i, r.Int64N(1+i*i)) }},
		"unique text":    {[]types.Type{types.Text}, func(_ *rand.Rand, i int64) key { return key{types.TextValue(fmt.Sprint("k", i))} }},
		"falling ints":   {one, func(_ *rand.Rand, i int64) key { return ints(-3*i, 0) }},
		"scattered ints": {one, func(r *rand.Rand, _ int64) key { return ints(int64(r.Uint64()), 0) }},
		"ints with extremes and NULLs": {one, func(r *rand.Rand, i int64) key {
			if i > manyRows/2 && i%1000 < 3 {
				return []key{{types.Null}, ints(math.MinInt64, 0), ints(math.MaxInt64, 0)}[i%1000]
			}
			return ints(r.Int64N(90_000), 0)
		}},
	} {
		r, all, counts := rand.New(rand.NewPCG(1, 2)), vector.NewBatch(c.types), map[key]int{}
		keys := make([]key, manyRows)
		for i := range keys {
			keys[i] = c.key(r, int64(i))
			all.AppendValues(keys[i][:len(c.types)]...)
			counts[keys[i]]++
		}
		index, err := NewIndex(c.types, all, func(int64) error { return nil })
		if err != nil || index.Len() != len(counts) {
			t.Fatalf("%s: %d keys, want %d: %v", name, index.Len(), len(counts), err)
		}
		// A table that is not told its keys beforehand must agree.
		grown, ids, again := NewKeys(c.types, 0), make([]int32, vector.BatchRows), make([]int32, vector.BatchRows)
		for from := 0; from < manyRows; from += vector.BatchRows {
			b := all.View(from, min(from+vector.BatchRows, manyRows))
			index.Find(ids[:b.Rows], b)
			grown.Insert(again[:b.Rows], b)
			for i, id := range ids[:b.Rows] {
				rows := rowsOfID(index, id)
				want := keys[from+i]
				if len(rows) != counts[want] || keys[rows[0]] != want || keys[rows[len(rows)-1]] != want || grown.Rows.Cols[0].Value(int(again[i])) != want[0] {
					t.Fatalf("%s: row %d finds rows %v", name, from+i, rows)
				}
			}
		}
		if grown.Len() != len(counts) {
			t.Errorf("%s: a growing table has %d keys, want %d", name, grown.Len(), len(counts))
		}
	}
}
