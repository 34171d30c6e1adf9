package jsonb

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"troupe/sql/sqlerr"
	"troupe/sql/types/jsontext"
)

func parse(t *testing.T, text string) Value {
	t.Helper()
	stored, err := new(Builder).Parse(nil, []byte(text))
	if err != nil {
		t.Fatalf("%.80s: %v", text, err)
	}
	return Open(stored)
}

func TestStoredFormsAreFrozen(t *testing.T) {
	v := parse(t, `{"b": [1.50, null], "a": "x"}`)
	const (
		stored    = "01" + "0162" + "312e353002" + "00" + "0506" + "02" + "0100" + "15" + "0161" + "7801" + "0e12" + "000e" + "02" + "0200" + "16"
		canonical = "0602" + "0161" + "010178" + "0162" + "0502" + "0203312e35" + "0000"
	)
	if got := hex.EncodeToString(v.AppendStored(nil)); got != stored {
		t.Errorf("stored as %s, want %s", got, stored)
	}
	if got := hex.EncodeToString(v.AppendCanonical(nil)); got != canonical {
		t.Errorf("canonical form is %s, want %s", got, canonical)
	}
}

// randomText has repeated keys, and containers of every width.
func randomText(r *rand.Rand, depth int) string {
	switch kind := r.IntN(min(2+depth, 4)); kind {
	case 0:
		return []string{"null", "true", "0", "-1", "1", "1.0", "10e-1", `""`, `"\u00e9\n"`}[r.IntN(9)]
	case 1:
		return `"` + strings.Repeat("x", []int{1, 1, 1, 250, 66000}[r.IntN(5)*r.IntN(2)]) + `"`
	default:
		parts := make([]string, r.IntN(5))
		for i := range parts {
			if parts[i] = randomText(r, depth-1); kind == 3 {
				parts[i] = strconv.Quote([]string{"", "a", "b", "aa", strings.Repeat("k", 200)}[r.IntN(5)]) + ":" + parts[i]
			}
		}
		return "[{"[kind-2:kind-1] + strings.Join(parts, ",") + "]}"[kind-2:kind-1]
	}
}

func TestValuesKeepTheirMeaning(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var previous any
	before := Null
	for range 400 {
		text := randomText(r, r.IntN(4))
		v := parse(t, text)
		var want, got any
		if json.Unmarshal([]byte(text), &want) != nil || json.Unmarshal(v.AppendText(nil), &got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%.200s came back as %.200s", text, v.AppendText(nil))
		}
		equal := reflect.DeepEqual(want, previous)
		if equal != (Compare(v, before) == 0) || equal != bytes.Equal(v.AppendCanonical(nil), before.AppendCanonical(nil)) || Compare(v, before) != -Compare(before, v) {
			t.Fatalf("%.200s and %.200s: equality should be %v", text, before.AppendText(nil), equal)
		}
		previous, before = want, v
	}
}

func TestSearchingDoesNotAllocate(t *testing.T) {
	v, part := parse(t, `{"a": [1, {"b": 2.0}], "c": "x"}`), parse(t, `{"a": [{"b": 2}]}`)
	search := Containment{Poll: func() error { return nil }}
	if allocations := testing.AllocsPerRun(10, func() {
		if found, _ := search.Contains(v, part); !found || v.Field([]byte("a")).Element(-1) == nil {
			t.Error("not found")
		}
	}); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestNestingIsLimited(t *testing.T) {
	text := strings.Repeat("[", jsontext.MaxDepth) + strings.Repeat("]", jsontext.MaxDepth)
	var b Builder
	if _, err := b.Parse(nil, []byte("["+text+"]")); !sqlerr.Is(err, sqlerr.StatementTooComplex) {
		t.Errorf("parsing gave %v", err)
	}
	b.Begin(nil)
	b.Open(jsontext.Array)
	b.Add(parse(t, text))
	b.Close()
	if _, err := b.Finish(); !sqlerr.Is(err, sqlerr.StatementTooComplex) {
		t.Errorf("building gave %v", err)
	}
}
