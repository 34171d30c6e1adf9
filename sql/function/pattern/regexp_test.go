package pattern

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// Answers are tested with the builtins, against PostgreSQL's recorded ones.

func mustCompile(t testing.TB, source string) *Regexp {
	t.Helper()
	re, err := CompileRegexp(source, Flags{})
	if err != nil {
		t.Fatal(err)
	}
	return re
}

func randomText(size int) []byte {
	r, text := rand.New(rand.NewPCG(1, 1)), make([]byte, size)
	for i := range text {
		text[i] = "ab"[r.IntN(2)]
	}
	return text
}

func TestLongMatchesAreCancelled(t *testing.T) {
	cancelled, text := errors.New("cancelled"), randomText(1<<21)
	for _, source := range []string{`x`, `a.{200}x`, `(?=.*x)a`, `^(.*)(.*)(.*)\1\2\3.$`, `^((a|b)+)*\2x?$`, `a|a.*x`, `^(a|b|a.*x)*$`} {
		re, checks := mustCompile(t, source), 0
		re.CheckCancelled = func() error {
			if checks++; checks > 3 {
				return cancelled
			}
			return nil
		}
		if err := re.Each(text, 0, func([]int) bool { return true }); !errors.Is(err, cancelled) || checks != 4 {
			t.Errorf("%s ends with %v after %d checks", source, err, checks)
		}
		re.CheckCancelled = nil
		if got, err := re.Match([]byte("abax")); err != nil || got != must(mustCompile(t, source).Match([]byte("abax"))) {
			t.Errorf("%s then gives %v, %v", source, got, err)
		}
	}
}

func must(found bool, err error) bool {
	if err != nil {
		panic(err)
	}
	return found
}

// The pattern has a state for each ending of 21 letters, far more than the cache holds.
func TestAFullCacheKeepsItsBudgetAndTheAnswers(t *testing.T) {
	const source = `a[ab]{20}b{9}`
	text, re := randomText(1<<16), mustCompile(t, source)
	want := regexp.MustCompile(source).FindAllIndex(text, -1)
	err := re.Each(text, 0, func(bounds []int) bool {
		if len(want) == 0 || bounds[0] != want[0][0] || bounds[1] != want[0][1] {
			t.Fatalf("a match at %v, want %v", bounds, want)
		}
		want = want[1:]
		return true
	})
	if err != nil || len(want) > 0 {
		t.Errorf("%v, with %d matches missing", err, len(want))
	}
	re = mustCompile(t, source+"x")
	if !must(re.Match(append(text, "aaaaaaaaaaaaaaaaaaaaabbbbbbbbbx"...))) {
		t.Error("the match at the end is missing")
	}
	if states := len(re.automatonOf(re.root, forward|anywhere).states); states<<10 > maxCacheBytes {
		t.Errorf("%d states are kept", states)
	}
}

func TestHugePatternsAreRefused(t *testing.T) {
	for _, source := range []string{
		strings.Repeat("(", 1<<20), strings.Repeat("a", 1<<20), strings.Repeat("|", 1<<20), "[" + strings.Repeat("a", 1<<20) + "]",
		"(((a{255}){255}){255}){255}", "((((){255}){255}){255}){255}", strings.Repeat("(", 60) + "a" + strings.Repeat("){2}", 60),
	} {
		if _, err := CompileRegexp(source, Flags{}); !errors.Is(err, errTooComplex) {
			t.Errorf("%.30s: %v", source, err)
		}
	}
}

func TestOddPatternsDoNotPanic(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	parts := strings.Fields(`( ( ) ) (?: (?= (?<! (?# [ ] [^ [: :] [. .] [= - \ \1 \2 \0 \x \c \y \( \) \{ \} { } 0 2 , * + ? | ^ $ . a b é #`)
	compiled := 0
	for range 30_000 {
		var source strings.Builder
		for range r.IntN(9) {
			source.WriteString(parts[r.IntN(len(parts))])
		}
		re, err := CompileRegexp(source.String(), Flags{dialect: dialect(r.IntN(3)), expanded: r.IntN(4) == 0, IgnoreCase: r.IntN(4) == 0})
		if err != nil {
			continue
		}
		text, found := []byte("aabé a"), false
		if err := re.Each(text, 0, func([]int) bool { found = true; return true }); err != nil || found != must(re.Match(text)) {
			t.Errorf("%s: Each finds %v, %v, unlike Match", &source, found, err)
		}
		compiled++
	}
	if compiled < 5000 {
		t.Errorf("only %d patterns were valid", compiled)
	}
}

func BenchmarkRegexp(b *testing.B) {
	const host = `^https?://(?:www\.)?([^/]+)/.*$`
	text := append([]byte("http://www.example.com/"), bytes.Repeat([]byte("some/path?q=1&"), 5)...)
	test, capture, standardTest, standardCapture := mustCompile(b, `[pq]=\d\d`), mustCompile(b, host), regexp.MustCompile(`[pq]=\d\d`), regexp.MustCompile(host)
	for name, run := range map[string]func(){
		"test":             func() { must(test.Match(text)) },
		"capture":          func() { must(true, capture.Each(text, 0, func([]int) bool { return false })) },
		"standard test":    func() { standardTest.Match(text) },
		"standard capture": func() { standardCapture.FindSubmatchIndex(text) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
		})
	}
}

func TestALongLikeIsCancelled(t *testing.T) {
	cancelled := errors.New("cancelled")
	like := CompileLike([]byte("%"+strings.Repeat("a_", 1<<15)+"b%"), false, func() error { return cancelled })
	if _, err := like(bytes.Repeat([]byte("a"), 1<<22)); !errors.Is(err, cancelled) {
		t.Error(err)
	}
}
