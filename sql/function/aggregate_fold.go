package function

import (
	"troupe/sql/types"
	"troupe/sql/vector"
)

func init() {
	for name, combine := range map[string]func(a, b int64) int64{
		"bit_and": func(a, b int64) int64 { return a & b },
		"bit_or":  func(a, b int64) int64 { return a | b },
		"bit_xor": func(a, b int64) int64 { return a ^ b },
	} {
		for _, t := range intTypes {
			declareFold(name, t, wordFold{ofNoRows: types.Null, word: firstWord, combine: combine}, t)
		}
	}
}

// wordFold is an aggregate that combines a word from each row, in any order. Its state is its result.
type wordFold struct {
	ofNoRows types.Value
	word     func(args []*vector.Vector, row int) (word int64, counts bool)
	combine  func(a, b int64) int64

	words []int64
	seen  []bool
}

func declareFold(name string, result types.Type, fold wordFold, args ...types.Type) {
	register(Func{Name: name, Args: args, Result: result, Aggregate: &Aggregate{
		State: []types.Type{result}, OfNoRows: fold.ofNoRows, New: func() Accumulator { return new(fold) },
	}})
}

func firstWord(args []*vector.Vector, row int) (int64, bool) {
	return args[0].Words[row], !args[0].IsNull(row)
}

func (a *wordFold) Grow(n int) {
	a.words, a.seen = growGroups(a.words, n, a.ofNoRows.Word), growGroups(a.seen, n, !a.ofNoRows.Null)
}

func (a *wordFold) take(groups []int32, cols []*vector.Vector, read func([]*vector.Vector, int) (int64, bool)) error {
	for i, g := range groups {
		if word, counts := read(cols, i); counts && a.seen[g] {
			a.words[g] = a.combine(a.words[g], word)
		} else if counts {
			a.words[g], a.seen[g] = word, true
		}
	}
	return nil
}

func (a *wordFold) Add(groups []int32, args []*vector.Vector) error {
	return a.take(groups, args, a.word)
}

func (a *wordFold) Merge(groups []int32, state []*vector.Vector) error {
	return a.take(groups, state, firstWord)
}

func (a *wordFold) State(out []*vector.Vector, from, to int) {
	out[0].Reset(to - from)
	copy(out[0].Words, a.words[from:to])
	nullUnseen(out[0], a.seen[from:to])
}

func (a *wordFold) Result(out *vector.Vector, from, to int) error {
	a.State([]*vector.Vector{out}, from, to)
	return nil
}

func (a *wordFold) SizeBytes() int64 { return groupBytes(a.words) + groupBytes(a.seen) }
