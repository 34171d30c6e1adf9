package vector_test

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

var codecTypes = []types.Type{types.Int8, types.Float8, types.Numeric, types.Text, types.Char, types.Interval}

func randomCodecBatch(r *rand.Rand, rows int) *vector.Batch {
	b := &vector.Batch{Rows: rows}
	for range r.IntN(6) {
		v := vector.New(codecTypes[r.IntN(len(codecTypes))].Class())
		base, bits, nulls := int64(r.Uint64()), []int{0, 8, 9, 16, 17, 32, 33, 64}[r.IntN(8)], []int{0, 0, 1, 4}[r.IntN(4)]
		scales := 1 + r.IntN(2)
		for range rows {
			switch word := base + int64(r.Uint64()>>(64-bits)); {
			case r.IntN(4) < nulls:
				v.AppendNull()
			case v.Class == types.ClassNumeric:
				v.AppendDecimal(types.NewDecimal(word, 2+r.IntN(scales)))
			case v.Class == types.ClassInterval:
				v.AppendValue(types.DurationValue(types.Duration{Micros: word}))
			case v.HasSpans():
				v.AppendBytes([]byte(strings.Repeat(string('a'+r.Int32N(26)), r.IntN(bits+1))))
			default:
				v.AppendWord(word)
			}
		}
		b.Cols = append(b.Cols, v)
	}
	return b
}

func requireSameBatch(t *testing.T, got, want *vector.Batch) {
	t.Helper()
	if got.Rows != want.Rows || len(got.Cols) != len(want.Cols) {
		t.Fatalf("got %d rows of %d columns, want %d of %d", got.Rows, len(got.Cols), want.Rows, len(want.Cols))
	}
	for c, col := range got.Cols {
		if col.Class != want.Cols[c].Class || col.Len() != want.Rows {
			t.Fatalf("column %d has class %d and %d rows", c, col.Class, col.Len())
		}
		for i := range col.Words {
			if col.Value(i) != want.Cols[c].Value(i) || col.IsNull(i) && col.Words[i] != 0 {
				t.Fatalf("column %d, row %d: got %v, want %v", c, i, col.Value(i), want.Cols[c].Value(i))
			}
		}
	}
}

func TestCodecRoundTrip(t *testing.T) {
	var got vector.Batch
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		rows := []int{0, 1, 7, 8, 9, 300, 2048}[r.IntN(7)]
		if seed%50 == 0 {
			rows = 70000
		}
		want := randomCodecBatch(r, rows)
		dirty := slices.Repeat([]byte{0xff}, 4096)
		if err := got.Decode(want.Encode(dirty[:3])[3:]); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		requireSameBatch(t, &got, want)
	}
}

func TestCodecWritesOnlyTheBytesInUse(t *testing.T) {
	all, some := vector.NewBatch([]types.Type{types.Text}), vector.NewBatch([]types.Type{types.Text})
	all.AppendValues(types.TextValue(strings.Repeat("x", 10000)))
	all.AppendValues(types.TextValue("kept"))
	some.Gather(all, vector.Selection{1, 1})
	if size := len(some.Encode(nil)); size > 32 {
		t.Fatalf("two short rows took %d bytes", size)
	}
}

// The row store holds batches, so these bytes must decode in every release.
func TestCodecReadsVersion1(t *testing.T) {
	want := vector.NewBatch([]types.Type{types.Int4, types.Numeric, types.Text})
	want.AppendValues(types.IntValue(-1), types.DecimalValue(types.NewDecimal(150, 2)), types.TextValue("ab"))
	want.AppendValues(types.IntValue(300), types.Null, types.TextValue("c"))
	body, _ := hex.DecodeString("010203" + "0000" + "020100002d01" + "02010202" + "00ac02" + "0300" + "0100000203" + "616263")
	var got vector.Batch
	if err := got.Decode(withCodecChecksum(body)); err != nil {
		t.Fatal(err)
	}
	requireSameBatch(t, &got, want)
	body[0] = 2
	if err := got.Decode(withCodecChecksum(body)); !sqlerr.Is(err, sqlerr.FeatureNotSupported) {
		t.Fatalf("a later version gave %v", err)
	}
}

func withCodecChecksum(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
}

func TestCodecRefusesBadBytes(t *testing.T) {
	var got vector.Batch
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		good := randomCodecBatch(r, r.IntN(12)).Encode(nil)
		for at := range good {
			bad := slices.Clone(good)
			bad[at] ^= byte(1 + r.IntN(255))
			if !sqlerr.Is(got.Decode(bad), sqlerr.DataCorrupted) || !sqlerr.Is(got.Decode(good[:at]), sqlerr.DataCorrupted) {
				t.Fatalf("seed %d: damage at byte %d passed", seed, at)
			}
			// What a right checksum lets through must still lie within the bytes.
			if got.Decode(withCodecChecksum(bad[:len(bad)-4])) != nil {
				continue
			}
			for _, col := range got.Cols {
				for _, word := range col.Words {
					if offset, length := vector.SpanBounds(word); col.HasSpans() && offset+length > len(col.Heap) {
						t.Fatalf("seed %d: damage at byte %d gave a span outside the heap", seed, at)
					}
				}
			}
		}
	}
}

func BenchmarkCodec(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 0))
	batch := vector.NewBatch([]types.Type{types.Int8, types.Numeric, types.Date, types.Text})
	for range vector.BatchRows {
		batch.AppendValues(types.IntValue(r.Int64N(6e6)), types.DecimalValue(types.NewDecimal(r.Int64N(1e7), 2)),
			types.IntValue(r.Int64N(2500)), types.TextValue(strings.Repeat("x", 4+r.IntN(20))))
	}
	data := batch.Encode(nil)
	b.Run("Encode", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			data = batch.Encode(data[:0])
		}
	})
	b.Run("Decode", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		var out vector.Batch
		for b.Loop() {
			if err := out.Decode(data); err != nil {
				b.Fatal(err)
			}
		}
	})
}
