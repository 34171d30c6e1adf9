package types_test

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

var pairType = types.CompositeOf(1<<20, "pair", []types.Field{{Name: "n", Type: types.Numeric}, {Name: "a", Type: types.ArrayOf(types.Int2)}})

func parseNested(t *testing.T, typ types.Type, text string) types.Value {
	t.Helper()
	v, err := types.Parse(typ, []byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

// Tables store these bytes, and place rows by the hash of the canonical ones.
func TestTheNestedEncodingIsFrozen(t *testing.T) {
	mood := types.EnumOf(1<<20, "m", []types.Label{{Name: "a:", Word: -1}})
	if got, want := types.ArrayOf(mood).Shape, "a7:10485762:-112:e1:m2:a:2:-1"; got != want {
		t.Errorf("the shape is %s, want %s", got, want)
	}
	record := types.CompositeOf(1<<20, "r", []types.Field{{Type: types.Text}, {Type: types.ArrayOf(types.Int2)}})
	value := []byte(parseNested(t, record, `(x,"[0:2]={-1,NULL,128}")`).Bytes)
	for got, want := range map[string]string{
		hex.EncodeToString(value): "02 0200 0307 01000000 1b000000 78 01 00 01 00000000 03000000 01000000 01000080 03000000 ff 8000",
		hex.EncodeToString(types.ClassNested.Ordering().AppendCanonical(nil, value)): "00 78 01000000 01 00000000 03000000 ff 01000000 00000080 8000 02000000 18000000",
	} {
		if got != strings.ReplaceAll(want, " ", "") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNestedValuesOrderHashAndRoundTripAlike(t *testing.T) {
	random, typ := rand.New(rand.NewPCG(1, 2)), types.ArrayOf(pairType)
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var values []types.Value
	for range 200 {
		var items []string
		for range random.IntN(3) {
			items = append(items, pick("NULL", `"(`+pick("", "1", "1.00", "NaN", "1e30")+","+pick("", "{}", "{1}", "[0:0]={1}", "{{1}}", "{NULL}")+`)"`))
		}
		v := parseNested(t, typ, "{"+strings.Join(items, ",")+"}")
		wire := types.AppendBinary(nil, typ, v)
		if again, err := types.ParseBinary(typ, wire); err != nil || again != v || parseNested(t, typ, string(types.AppendText(nil, typ, v, types.Zone{}))) != v {
			t.Fatalf("%v does not survive its forms: %v", items, err)
		}
		if _, err := types.ParseBinary(typ, wire[:random.IntN(len(wire))]); err == nil || sqlerr.Is(err, sqlerr.InternalError) {
			t.Fatalf("a part of the binary form of %v gives %v", items, err)
		}
		values = append(values, v)
	}
	canonical := func(v types.Value) []byte { return types.ClassNested.Ordering().AppendCanonical(nil, []byte(v.Bytes)) }
	for _, a := range values {
		for _, b := range values {
			order := types.Compare(types.ClassNested, a, b)
			if order != -types.Compare(types.ClassNested, b, a) || (order == 0) != bytes.Equal(canonical(a), canonical(b)) {
				t.Fatalf("%s and %s compare as %d", types.AppendText(nil, typ, a, types.Zone{}), types.AppendText(nil, typ, b, types.Zone{}), order)
			}
		}
	}
}
