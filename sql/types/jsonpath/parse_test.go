package jsonpath

import (
	"math/rand/v2"
	"strings"
	"testing"

	"troupe/sql/sqlerr"
	"troupe/sql/types/jsontext"
)

func TestNestingIsLimited(t *testing.T) {
	for _, unit := range []string{"(", "-", "!(", "$[", "$?(", "exists(", "1+", "1==1&&"} {
		if _, err := Parse(strings.Repeat(unit, 2*jsontext.MaxDepth) + "1"); !sqlerr.Is(err, sqlerr.StatementTooComplex) {
			t.Errorf("%s: %v", unit, err)
		}
	}
}

func TestAnyTextIsReadOrRefused(t *testing.T) {
	words := strings.Fields(`$ $ $ @ . . .a [ ] ( ) ? * ** { } , - + == && ! 1 1.5 0x " "a" \ \u \ud83d $x last to exists is unknown starts with like_regex flag .size() /*`)
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 20000 {
		var text string
		for range 1 + r.IntN(7) {
			text += words[r.IntN(len(words))] + " "[:r.IntN(2)]
		}
		if path, err := Parse(text); err == nil {
			accepted++
			path.AppendText(nil)
		} else if sqlerr.Is(err, sqlerr.InternalError) {
			t.Fatalf("%s: %v", text, err)
		}
	}
	if accepted == 0 {
		t.Error("no text was a path")
	}
}
