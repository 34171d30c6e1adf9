package format

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

func typeOf(t testing.TB, name string, mods ...int32) types.Type {
	t.Helper()
	typ, err := types.Lookup(name, mods)
	if err != nil {
		t.Fatal(err)
	}
	return typ
}

// Package types is tested against PostgreSQL, so the short cuts here need only agree with it.
func TestShortCutsAgreeWithPackageTypes(t *testing.T) {
	pieces := []string{"0", "1", "5", "99", "32767", "32768", "2147483648", "999999999", "-", ".", ".", " ", "é", "\xff", "1996-02-29", " 04:05:06", "t"}
	r := rand.New(rand.NewPCG(1, 1))
	for _, typ := range []types.Type{types.Bool, types.Int2, types.Int4, types.Int8, types.Float4, types.Numeric, types.Text, types.Date, types.Timestamp,
		types.Interval, typeOf(t, "numeric", 15, 2), typeOf(t, "numeric", 3, 0), typeOf(t, "numeric", 2, 3), typeOf(t, "numeric", 3, -1),
		typeOf(t, "numeric", 30, 10), typeOf(t, "varchar", 3), typeOf(t, "bpchar", 3)} {
		read, out := TextReader(typ, types.Clock{}), vector.New(typ.Class())
		for i := range 10_000 {
			if i%8 == 0 {
				out.Reset(0)
				out.AppendNull()
			}
			var text []byte
			for range r.IntN(5) {
				text = append(text, pieces[r.IntN(len(pieces))]...)
			}
			row := out.Len()
			want, wantErr := types.Parse(typ, text)
			switch err := read(out, text); {
			case wantErr != nil:
				if err == nil || *sqlerr.From(err) != *sqlerr.From(wantErr) || out.Len() != row {
					t.Fatalf("%s %q: %v, want %v and no row", typ, text, err, wantErr)
				}
			case err != nil || out.Value(row) != want:
				t.Fatalf("%s %q: error %v or a wrong value, want %v", typ, text, err, want)
			case !bytes.Equal(Writer(typ, false, types.Zone{})(nil, out, row), types.AppendText(nil, typ, want, types.Zone{})),
				!bytes.Equal(Writer(typ, true, types.Zone{})(nil, out, row), types.AppendBinary(nil, typ, want)):
				t.Fatalf("%s %q is written wrongly", typ, text)
			}
		}
	}
}

func commonValues(t testing.TB) map[types.Type]string {
	return map[types.Type]string{
		types.Int4: "155190", types.Float8: "21168.23", typeOf(t, "numeric", 15, 2): "21168.23", types.Date: "1996-03-13",
		types.Timestamp: "1996-03-13 04:05:06.7", typeOf(t, "bpchar", 25): "DELIVER IN PERSON", typeOf(t, "varchar", 44): "egular courts above the",
	}
}

func TestCommonValuesNeedNoAllocation(t *testing.T) {
	for typ, value := range commonValues(t) {
		read, write, out, text, buffer := TextReader(typ, types.Clock{}), Writer(typ, false, types.Zone{}), vector.New(typ.Class()), []byte(value), make([]byte, 0, 64)
		allocations := testing.AllocsPerRun(10, func() {
			out.Reset(0)
			if err := read(out, text); err != nil {
				t.Fatal(err)
			}
			write(buffer, out, 0)
		})
		if allocations != 0 {
			t.Errorf("%s takes %v allocations", typ, allocations)
		}
	}
}

func BenchmarkTextReader(b *testing.B) {
	for typ, value := range commonValues(b) {
		b.Run(typ.InternalName(), func(b *testing.B) {
			read, out, text := TextReader(typ, types.Clock{}), vector.New(typ.Class()), []byte(value)
			for b.Loop() {
				if out.Len() == vector.BatchRows {
					out.Reset(0)
				}
				if err := read(out, text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
