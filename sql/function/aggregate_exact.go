package function

import (
	"troupe/sql/types"
	"troupe/sql/vector"
)

// sumForm is what an exactSum gives.
type sumForm uint8

const (
	sumAsNumeric sumForm = iota
	sumAsBigint
	sumAsMean
)

// exactSum is sum and avg of ints and numerics. Its state is the sum and, for avg, the count.
type exactSum struct {
	exactTotals
	form sumForm
}

func (a *exactSum) Add(groups []int32, args []*vector.Vector) error {
	return a.addVector(groups, args[0])
}

func (a *exactSum) Merge(groups []int32, state []*vector.Vector) error {
	if a.form == sumAsMean {
		return a.merge(groups, state[0], state[1])
	}
	return a.addVector(groups, state[0])
}

func (a *exactSum) State(out []*vector.Vector, from, to int) {
	a.setSums(out[0], from, to)
	if a.form == sumAsMean {
		a.setCounts(out[1], from, to)
	}
}

func (a *exactSum) Result(out *vector.Vector, from, to int) error {
	if a.form == sumAsNumeric {
		a.setSums(out, from, to)
		return nil
	}
	out.Reset(0)
	for g := from; g < to; g++ {
		switch t := &a.totals[g]; {
		case t.count == 0:
			out.AppendNull()
		case a.form == sumAsMean:
			mean, err := a.sum(g).Div(types.NewDecimal(t.count, 0))
			if err != nil {
				return err
			}
			out.AppendDecimal(mean)
		default:
			word, _, fits := a.sum(g).Narrow()
			if !fits {
				return intRangeError(types.Int8)
			}
			out.AppendWord(word)
		}
	}
	return nil
}

// exactSpread is the variances and standard deviations of ints and numerics.
// Its state is the sum, the count and the sum of squares.
type exactSpread struct {
	measure         spreadMeasure
	values, squares exactTotals
	squared         vector.Vector
}

func (a *exactSpread) Grow(n int) {
	a.values.Grow(n)
	a.squares.Grow(n)
}

func (a *exactSpread) Add(groups []int32, args []*vector.Vector) error {
	if err := a.square(args[0]); err != nil {
		return err
	}
	if err := a.squares.addVector(groups, &a.squared); err != nil {
		return err
	}
	return a.values.addVector(groups, args[0])
}

// square sets a.squared to the squares of v's rows.
func (a *exactSpread) square(v *vector.Vector) error {
	out := &a.squared
	out.Class = types.ClassNumeric
	if lo, hi := v.WordRange(); !v.Wide && lo >= -1<<31 && hi <= 1<<31 && 2*v.Scale <= types.MaxScale {
		out.Reset(v.Len())
		out.Scale, out.Nulls = 2*v.Scale, append(out.Nulls, v.Nulls...)
		for i, word := range v.Words {
			out.Words[i] = word * word
		}
		return nil
	}
	out.Reset(0)
	for i := range v.Words {
		if v.IsNull(i) {
			out.AppendNull()
			continue
		}
		d := v.Decimal(i)
		square, err := d.Mul(d)
		if err != nil {
			return err
		}
		out.AppendDecimal(square)
	}
	return nil
}

func (a *exactSpread) Merge(groups []int32, state []*vector.Vector) error {
	if err := a.values.merge(groups, state[0], state[1]); err != nil {
		return err
	}
	return a.squares.addVector(groups, state[2])
}

func (a *exactSpread) State(out []*vector.Vector, from, to int) {
	a.values.setSums(out[0], from, to)
	a.values.setCounts(out[1], from, to)
	a.squares.setSums(out[2], from, to)
}

func (a *exactSpread) Result(out *vector.Vector, from, to int) error {
	out.Reset(0)
	for g := from; g < to; g++ {
		count := a.values.totals[g].count
		if count <= a.measure.lost {
			out.AppendNull()
			continue
		}
		spread, err := a.measure.ofDecimals(count, a.values.sum(g), a.squares.sum(g))
		if err != nil {
			return err
		}
		out.AppendDecimal(spread)
	}
	return nil
}

func (a *exactSpread) SizeBytes() int64 {
	return a.values.SizeBytes() + a.squares.SizeBytes() + a.squared.SizeBytes()
}

// ofDecimals computes (n Σx² - (Σx)²) / (n (n - lost)), or its root at the same scale.
func (m spreadMeasure) ofDecimals(count int64, sum, squares types.Decimal) (types.Decimal, error) {
	if !sum.IsFinite() {
		return types.DecimalNaN(), nil
	}
	var err error
	step := func(d types.Decimal, stepErr error) types.Decimal {
		if err == nil {
			err = stepErr
		}
		return d
	}
	n := types.NewDecimal(count, 0)
	numerator := step(step(n.Mul(squares)).Sub(step(sum.Mul(sum))))
	if err != nil || numerator.Sign() <= 0 {
		return types.Decimal{}, err
	}
	variance := step(numerator.Div(step(n.Mul(types.NewDecimal(count-m.lost, 0)))))
	if err != nil || !m.root {
		return variance, err
	}
	return variance.SqrtToScale(variance.Scale())
}
