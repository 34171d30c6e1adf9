package column

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func randomVector(r *rand.Rand, class types.Class, rows int) *vector.Vector {
	v := vector.New(class)
	base := []int64{0, -100, math.MinInt64, math.MaxInt64 - 255, r.Int64()}[r.IntN(5)]
	bits, nulls, scales := []int{0, 3, 8, 9, 16, 17, 33, 64}[r.IntN(8)], []int{0, 0, 1, 2, 8}[r.IntN(5)], 1+r.IntN(2)
	for range rows {
		switch word := base + int64(r.Uint64()>>(64-bits)); {
		case r.IntN(8) < nulls:
			v.AppendNull()
		case class == types.ClassNumeric:
			v.AppendDecimal(types.NewDecimal(word, 2+r.IntN(scales)))
		case class == types.ClassInterval:
			v.AppendValue(types.DurationValue(types.Duration{Micros: word}))
		case word == 0 && v.HasSpans():
			v.AppendBytes(nil)
		case v.HasSpans():
			v.AppendBytes(fmt.Append(nil, word))
		default:
			v.AppendWord(word)
		}
	}
	return v
}

func randomBatch(r *rand.Rand, rows int) *vector.Batch {
	b := &vector.Batch{Rows: rows}
	for class := range types.ClassInterval + 1 {
		b.Cols = append(b.Cols, randomVector(r, class, rows))
	}
	return b
}

// writeFile writes batches of randomBatch's columns, and returns the path.
func writeFile(t *testing.T, groups ...*vector.Batch) string {
	path := filepath.Join(t.TempDir(), "file")
	w, err := Create(path, []uint32{1, 2, 3, 5, 8, 13}, nil)
	check(t, err)
	for i, group := range groups {
		check(t, w.WriteGroup(group, uint64(i)<<40))
	}
	_, err = w.Finish(nil)
	check(t, err)
	return path
}

// randomWindow returns a range of rows, and perhaps a selection within it.
func randomWindow(r *rand.Rand, total int) (from, n int, rows vector.Selection) {
	from = r.IntN(total)
	n = r.IntN(min(total-from, vector.BatchRows) + 1)
	if r.IntN(2) == 0 {
		rows = slices.DeleteFunc(append(vector.Selection{}, vector.AllRows(n)...), func(int32) bool { return r.IntN(3) == 0 })
	}
	return from, n, rows
}

func checkReads(t *testing.T, r *rand.Rand, chunk *Chunk, want *vector.Vector, out *vector.Vector) {
	for range 6 {
		from, n, rows := randomWindow(r, want.Len())
		if rows == nil {
			chunk.Read(out, from, n)
			rows = vector.AllRows(n)
		} else {
			chunk.ReadRows(out, from, rows)
		}
		if out.Len() != len(rows) || out.Class != want.Class || out.Dict != chunk.Dictionary() {
			t.Fatalf("read %d rows of class %d, want %d of %d", out.Len(), out.Class, len(rows), want.Class)
		}
		for i, row := range rows {
			value := want.Value(from + int(row))
			if out.Value(i) != value || value.Null && out.Words[i] != 0 || out.Dict != nil && out.Dict.Value(int(out.Codes[i])) != value {
				t.Fatalf("row %d is %v, want %v", from+int(row), out.Value(i), value)
			}
		}
	}
}

func checkBounds(t *testing.T, got Bounds, v *vector.Vector) {
	var values []types.Value
	for i := range v.Words {
		if !v.IsNull(i) {
			values = append(values, v.Value(i))
		}
	}
	order := func(a, b types.Value) int { return types.Compare(v.Class, a, b) }
	if got.Nulls != v.Len()-len(values) || got.Known != (len(values) > 0) ||
		got.Known && (order(got.Min, slices.MinFunc(values, order)) != 0 || order(got.Max, slices.MaxFunc(values, order)) != 0) {
		t.Fatalf("wrong bounds %+v", got)
	}
}

func TestFileRoundTrip(t *testing.T) {
	var out vector.Vector
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			want := []*vector.Batch{randomBatch(r, 1+r.IntN(5000)), randomBatch(r, 1+r.IntN(9))}
			if seed < 3 {
				want[0] = randomBatch(r, MaxRows)
			}
			f, err := Open(writeFile(t, want...), nil)
			check(t, err)
			for i, batch := range want {
				group := f.Groups[i]
				if group.Rows != batch.Rows || group.FirstRowID != uint64(i)<<40 {
					t.Fatalf("group %d has %d rows from id %d", i, group.Rows, group.FirstRowID)
				}
				for position, col := range batch.Cols {
					chunk, err := group.Chunk(position)
					check(t, err)
					checkReads(t, r, chunk, col, &out)
					checkBounds(t, group.Bounds(position), col)
				}
			}
		})
	}
}

func TestFiltersAgreeWithRowByRowTests(t *testing.T) {
	dictionaries := 0
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 1))
		v := randomVector(r, []types.Class{types.ClassInt, types.ClassNumeric, types.ClassText}[r.IntN(3)], 1+r.IntN(2500))
		chunk, err := NewChunk(v)
		check(t, err)
		from, n, rows := randomWindow(r, v.Len())
		expect := func(name string, filter func(dst, rows vector.Selection) vector.Selection, passes func(row int) bool) {
			want := vector.Selection{}
			for i := range int32(n) {
				if _, listed := slices.BinarySearch(rows, i); (listed || rows == nil) && passes(from+int(i)) {
					want = append(want, i)
				}
			}
			aliased := slices.Clone(rows)
			if got := filter(aliased, aliased); got == nil || !slices.Equal(got, want) {
				t.Fatalf("seed %d: %s gave %v, want %v", seed, name, got, want)
			}
		}
		if _, ok := chunk.Words(); ok != vector.WordsOrder(v, v) {
			t.Fatalf("seed %d: Words gave %v", seed, ok)
		} else if ok {
			near := func() int64 {
				return []int64{v.Words[r.IntN(v.Len())] + r.Int64N(3) - 1, v.Words[0] + 256, math.MinInt64, math.MaxInt64}[r.IntN(4)]
			}
			lo, hi, base, bits := near(), near(), min(near(), math.MaxInt64-191), []uint64{r.Uint64(), r.Uint64(), r.Uint64()}[:r.IntN(4)]
			expect("SelectRange",
				func(dst, rows vector.Selection) vector.Selection {
					return chunk.SelectRange(dst, from, n, rows, lo, hi)
				},
				func(row int) bool { return !v.IsNull(row) && v.Words[row] >= lo && v.Words[row] <= hi })
			expect("SelectBitmap",
				func(dst, rows vector.Selection) vector.Selection {
					return chunk.SelectBitmap(dst, from, n, rows, base, bits)
				},
				func(row int) bool {
					at := uint64(v.Words[row] - base)
					return !v.IsNull(row) && v.Words[row] >= base && at < uint64(64*len(bits)) && bits[at/64]>>(at%64)&1 == 1
				})
		}
		if entries := chunk.Dictionary(); entries != nil {
			dictionaries++
			keep, kept := make([]bool, entries.Len()), map[types.Value]bool{}
			for code := range keep {
				keep[code] = r.IntN(2) == 0
				kept[entries.Value(code)] = keep[code]
			}
			expect("SelectCodes",
				func(dst, rows vector.Selection) vector.Selection { return chunk.SelectCodes(dst, from, n, rows, keep) },
				func(row int) bool { return kept[v.Value(row)] })
		}
	}
	if dictionaries == 0 {
		t.Error("no chunk had a dictionary")
	}
}

func readAll(path string, cache *Cache) (f *File, chunks []*Chunk, err error) {
	if f, err = Open(path, cache); err != nil {
		return nil, nil, err
	}
	for _, group := range f.Groups {
		for position := range f.ColumnIDs {
			chunk, err := group.Chunk(position)
			if err != nil {
				return nil, nil, err
			}
			chunks = append(chunks, chunk)
		}
	}
	return f, chunks, nil
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	path := writeFile(t, randomBatch(rand.New(rand.NewPCG(1, 2)), 8))
	good, err := os.ReadFile(path)
	check(t, err)
	for at := range good {
		flipped := slices.Clone(good)
		flipped[at] ^= 1 << (at % 8)
		for _, bad := range [][]byte{flipped, good[:at]} {
			check(t, os.Remove(path))
			check(t, os.WriteFile(path, bad, 0o600))
			if _, _, err := readAll(path, nil); !sqlerr.Is(err, sqlerr.DataCorrupted) {
				t.Fatalf("damage at byte %d gave %v", at, err)
			}
		}
	}
}

func TestCacheStaysWithinItsSize(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	want := []*vector.Batch{randomBatch(r, 3000), randomBatch(r, 3000), randomBatch(r, 3000)}
	path := writeFile(t, want...)
	for _, maxBytes := range []int64{40 << 10, 40 << 20} {
		cache := NewCache(maxBytes)
		f, chunks, err := readAll(path, cache)
		check(t, err)
		if size := cache.SizeBytes(); size == 0 || size > maxBytes {
			t.Errorf("a cache of %d bytes holds %d", maxBytes, size)
		}
		if again, _ := f.Groups[0].Chunk(0); maxBytes > 1<<20 && again != chunks[0] {
			t.Error("a chunk was read twice")
		}
		if f.Evict(); cache.SizeBytes() != 0 {
			t.Errorf("%d bytes outlive the file", cache.SizeBytes())
		}
		for i, chunk := range chunks {
			checkReads(t, r, chunk, want[i/len(f.ColumnIDs)].Cols[i%len(f.ColumnIDs)], new(vector.Vector))
		}
	}
}

func BenchmarkChunk(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 0))
	dates, modes := vector.New(types.ClassInt), vector.New(types.ClassText)
	for range MaxRows {
		dates.AppendWord(r.Int64N(2500))
		modes.AppendBytes(fmt.Append(nil, "mode ", r.IntN(7)))
	}
	words, err := NewChunk(dates)
	check(b, err)
	codes, err := NewChunk(modes)
	check(b, err)
	var out vector.Vector
	var rows vector.Selection
	bitmap := slices.Repeat([]uint64{r.Uint64()}, 30)
	const n = vector.BatchRows
	for _, c := range []struct {
		name  string
		batch func(from int)
	}{
		{"Read", func(from int) { words.Read(&out, from, n) }},
		{"ReadDictionary", func(from int) { codes.Read(&out, from, n) }},
		{"SelectRange", func(from int) { rows = words.SelectRange(rows, from, n, nil, 500, 1700) }},
		{"SelectBitmap", func(from int) { rows = words.SelectBitmap(rows, from, n, nil, 100, bitmap) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				for from := 0; from < MaxRows; from += n {
					c.batch(from)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*MaxRows), "ns/row")
		})
	}
}
