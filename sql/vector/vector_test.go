package vector_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// ascending lists values of each class in PostgreSQL's order. Those joined by = are equal.
var ascending = map[types.Type]string{
	types.Int8:     "-9223372036854775808<-1<0<1<9223372036854775807",
	types.Float8:   "-inf<-1.5<-0=0<1e-300<inf<nan=-nan",
	types.Numeric:  "-inf<-1e30<-1.5=-1.50<0=0.00<0.25<1.5=1.50=1.5000000000000000000000000<10=10.0<1e30=1000000000000000000000000000000.0<inf<nan",
	types.Text:     "<A<a<a <ab<é",
	types.Char:     "=  <a=a  <a\t<ab",
	types.Interval: "-1 day=-24 hours<0<1 mon -1 hour<1 mon=30 days=720 hours<1 year=360 days",
}

// sample is a value with its place in the order. That of NULL is -1.
type sample struct {
	value types.Value
	rank  int
}

func samplesOf(t *testing.T, typ types.Type) []sample {
	t.Helper()
	samples := []sample{{types.Null, -1}}
	for rank, equals := range strings.Split(ascending[typ], "<") {
		for text := range strings.SplitSeq(equals, "=") {
			value, err := types.Parse(typ, []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			samples = append(samples, sample{value, rank})
		}
	}
	return samples
}

func columnOf(class types.Class, values ...types.Value) *vector.Vector {
	v := vector.New(class)
	for _, value := range values {
		v.AppendValue(value)
	}
	return v
}

func rowHashes(keys ...*vector.Vector) []uint64 {
	hashes := make([]uint64, keys[0].Len())
	vector.Hash(hashes, keys)
	return hashes
}

func TestOrderSamenessAndHashAgree(t *testing.T) {
	for typ := range ascending {
		samples, all := samplesOf(t, typ), vector.New(typ.Class())
		for _, s := range samples {
			all.AppendValue(s.value)
		}
		for i, a := range samples {
			alone := columnOf(typ.Class(), a.value) // Narrow if it can be, where all is wide.
			for j, b := range samples {
				same := a.rank == b.rank
				distinct := vector.MarkDistinct(make([]bool, 1), alone, vector.Selection{0}, all, vector.Selection{int32(j)})
				if vector.Same(alone, 0, all, j) != same || distinct == same || (rowHashes(alone)[0] == rowHashes(all)[j]) != same {
					t.Errorf("%s: samples %d and %d should have sameness %v", typ, i, j, same)
				}
				order := min(max(a.rank-b.rank, -1), 1)
				if i > 0 && j > 0 && (vector.Compare(alone, 0, all, j) != order || types.Compare(typ.Class(), a.value, b.value) != order) {
					t.Errorf("%s: samples %d and %d should have order %d", typ, i, j, order)
				}
			}
		}
	}
}

func TestMovingRowsKeepsTheirValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for typ := range ascending {
		samples := samplesOf(t, typ)
		v, model := vector.New(typ.Class()), []types.Value(nil)
		for step := range 5000 {
			values, rows, picked := make([]types.Value, 1+r.IntN(3)), make(vector.Selection, r.IntN(4)), []types.Value(nil)
			for i := range values {
				values[i] = samples[r.IntN(len(samples))].value
			}
			for i := range rows {
				rows[i] = r.Int32N(int32(len(values)))
				picked = append(picked, values[rows[i]])
			}
			src := columnOf(typ.Class(), values...)
			switch r.IntN(7) {
			case 0:
				v.Append(src)
				model = append(model, values...)
			case 1:
				v.AppendRows(src, rows)
				model = append(model, picked...)
			case 2:
				v.AppendValue(values[0])
				model = append(model, values[0])
			case 3:
				v.Gather(src, rows)
				model = picked
			case 4:
				v.GatherOrNull(src, append(rows, vector.NoRow))
				model = append(picked, types.Null)
			case 5:
				v.Fill(values[0], 3)
				model = slices.Repeat(values[:1], 3)
			default:
				view := src.View(1, src.Len())
				v.Reset(0)
				v.Append(&view)
				model = slices.Clone(values[1:])
			}
			if !slices.Equal(contents(v), model) || !slices.Equal(contents(src), values) {
				t.Fatalf("%s, step %d: holds %v, want %v", typ, step, contents(v), model)
			}
		}
	}
}

func contents(v *vector.Vector) (values []types.Value) {
	for row := range v.Len() {
		values = append(values, v.Value(row))
	}
	return values
}

func TestDictionaryHintKeepsTheHash(t *testing.T) {
	dictionary := columnOf(types.ClassText, types.TextValue("a"), types.Null, types.TextValue("b"))
	first, second := vector.New(types.ClassText), vector.New(types.ClassText)
	first.Fill(types.TextValue("key"), 4)
	second.Gather(dictionary, vector.Selection{2, 1, 0, 2})
	want := rowHashes(first, second)
	second.Dict, second.Codes = dictionary, []uint16{2, 1, 0, 2}
	if got := rowHashes(first, second); !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

// Stored rows were placed by this hash, so a change to these numbers needs a new HashVersion.
func TestHashIsFrozen(t *testing.T) {
	for typ, want := range map[types.Type]uint64{
		types.Int8: 0x4d6c46386a84512a, types.Float8: 0xa3c2f9a1cad149bc, types.Numeric: 0x1889710a9fa69592,
		types.Text: 0xb43fc852cc9204e6, types.Char: 0xb58e3bbcdd4a901d, types.Interval: 0x838fd39e9778a396,
	} {
		var got uint64
		for _, s := range samplesOf(t, typ) {
			hash := rowHashes(columnOf(typ.Class(), s.value), columnOf(typ.Class(), s.value))[0]
			got = got*31 + hash + uint64(vector.SegmentOf(hash, 100))
		}
		if got != want {
			t.Errorf("%s: %#x, want %#x", typ, got, want)
		}
	}
}

func TestNewSegmentTakesOnlyItsShare(t *testing.T) {
	const keys, before = 20_000, 4
	moved := 0
	for key := range int64(keys) {
		hash := vector.HashWord(key)
		if to := vector.SegmentOf(hash, before+1); to == before {
			moved++
		} else if to != vector.SegmentOf(hash, before) {
			t.Fatalf("key %d moved between old segments", key)
		}
	}
	if share := keys / (before + 1); moved < share*9/10 || moved > share*11/10 {
		t.Errorf("%d keys moved, want about %d", moved, share)
	}
}
