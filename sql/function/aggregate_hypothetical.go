package function

import (
	"troupe/sql/types"
	"troupe/sql/vector"
)

// Hypothetical has rank and its kin, as aggregates. They need no sort: their argument says whether a row comes before
// the hypothetical one or, for cume_dist, not after it. dense_rank is rank over distinct rows, whose keys are further arguments.
var Hypothetical = map[string]*Func{
	"rank":       declareHypothetical("rank", types.Int8, rankAmong),
	"dense_rank": declareHypothetical("dense_rank", types.Int8, rankAmong),
	"percent_rank": declareHypothetical("percent_rank", types.Float8, func(before, all int64) types.Value {
		return types.FloatValue(float64(before) / float64(max(all, 1)))
	}),
	"cume_dist": declareHypothetical("cume_dist", types.Float8, func(notAfter, all int64) types.Value {
		return types.FloatValue(float64(notAfter+1) / float64(all+1))
	}),
}

func rankAmong(before, _ int64) types.Value { return types.IntValue(before + 1) }

func declareHypothetical(name string, t types.Type, result func(passing, all int64) types.Value) *Func {
	return register(Func{Name: name, Syntax: Construct, Result: t, Aggregate: &Aggregate{
		State: []types.Type{types.Int8, types.Int8}, OfNoRows: result(0, 0),
		New: func() Accumulator { return &shares{result: result} },
	}})
}

// shares counts the rows whose first argument is true, and all rows.
type shares struct {
	result       func(passing, all int64) types.Value
	passing, all []int64
}

func (a *shares) Grow(n int) { a.passing, a.all = growGroups(a.passing, n, 0), growGroups(a.all, n, 0) }

func (a *shares) SizeBytes() int64 { return groupBytes(a.passing) + groupBytes(a.all) }

func (a *shares) Add(groups []int32, args []*vector.Vector) error {
	for i, g := range groups {
		a.passing[g] += args[0].Words[i]
		a.all[g]++
	}
	return nil
}

func (a *shares) Merge(groups []int32, state []*vector.Vector) error {
	for i, g := range groups {
		a.passing[g] += state[0].Words[i]
		a.all[g] += state[1].Words[i]
	}
	return nil
}

func (a *shares) State(out []*vector.Vector, from, to int) {
	for col, counts := range [][]int64{a.passing, a.all} {
		out[col].Reset(to - from)
		copy(out[col].Words, counts[from:to])
	}
}

func (a *shares) Result(out *vector.Vector, from, to int) error {
	out.Reset(0)
	for g := from; g < to; g++ {
		out.AppendValue(a.result(a.passing[g], a.all[g]))
	}
	return nil
}
