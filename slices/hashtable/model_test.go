package hashtable

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"troupe/sql/types"
	"troupe/sql/vector"
)

type intKey [3]types.Value

// randomInts draws batches of keys. Each column has its own spread, which may widen as batches go by.
func randomInts(r *rand.Rand, columns int) func(rows int) ([]intKey, *vector.Batch) {
	var centres, spreads, growth [3]int64
	for i := range centres {
		centres[i] = []int64{0, -5, 1 << 31, -1 << 50, 1 << 60, math.MaxInt64, math.MinInt64}[r.IntN(1+r.IntN(7))]
		spreads[i], growth[i] = 1<<r.IntN(1+r.IntN(34)), 1+r.Int64N(3)
	}
	nulls := r.IntN(2) == 0
	return func(rows int) ([]intKey, *vector.Batch) {
		keys, b := make([]intKey, rows), vector.NewBatch(slices.Repeat([]types.Type{types.Int8}, columns))
		for row := range keys {
			for i := range columns {
				if keys[row][i] = types.IntValue(centres[i] + r.Int64N(spreads[i]) - spreads[i]/2); nulls && r.IntN(20) == 0 {
					keys[row][i] = types.Null
				}
			}
			b.AppendValues(keys[row][:columns]...)
		}
		for i := range spreads {
			spreads[i] *= growth[i]
		}
		return keys, b
	}
}

func TestIntKeysAgreeWithAMap(t *testing.T) {
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		key := slices.Repeat([]types.Type{types.Int8}, 1+r.IntN(3))
		draw := randomInts(r, len(key))
		table, all, numbers, rowsOf := NewKeys(key, r.IntN(5000)), vector.NewBatch(key), map[intKey]int32{}, map[intKey][]int32{}
		var probes []intKey
		for range r.IntN(8) {
			keys, b := draw(1 + r.IntN(1+r.IntN(vector.BatchRows)))
			ids := make([]int32, b.Rows)
			table.Insert(ids, b)
			for row, k := range keys {
				if id, known := numbers[k]; known && id != ids[row] || table.Rows.Cols[len(key)-1].Value(int(ids[row])) != k[len(key)-1] {
					t.Fatalf("seed %d: key %v has number %d", seed, k, ids[row])
				}
				numbers[k], rowsOf[k] = ids[row], append(rowsOf[k], int32(all.Rows+row))
			}
			all.Append(b)
			probes = append(probes, keys[:min(len(keys), 100)]...)
		}
		index, err := NewIndex(key, all, func(int64) error { return nil })
		if err != nil || table.Len() != len(numbers) || index.Len() != len(numbers) || index.Values(0).Len() != len(numbers) {
			t.Fatalf("seed %d: %d and %d keys, want %d: %v", seed, table.Len(), index.Len(), len(numbers), err)
		}
		near, _ := draw(500)
		far, _ := randomInts(r, len(key))(100)
		probes = slices.Concat(probes, near, far)
		b, found, matched := vector.NewBatch(key), make([]int32, len(probes)), make([]int32, len(probes))
		for _, k := range probes {
			b.AppendValues(k[:len(key)]...)
		}
		table.Find(found, b)
		index.Share().Find(matched, b)
		for i, k := range probes {
			if id, known := numbers[k]; known && found[i] != id || !known && found[i] != Absent || !slices.Equal(rowsOfID(index, matched[i]), rowsOf[k]) {
				t.Fatalf("seed %d: key %v finds number %d and rows %v", seed, k, found[i], rowsOfID(index, matched[i]))
			}
		}
		// Later seeds get this memory.
		table.Free()
		index.Free()
	}
}

func rowsOfID(index *Index, id int32) vector.Selection {
	switch {
	case id == Absent:
		return nil
	case index.Unique():
		return vector.Selection{index.RowOf(id)}
	}
	return index.RowsOf(id)
}
