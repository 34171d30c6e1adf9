package function

import (
	"math"

	"troupe/sql/types"
	"troupe/sql/vector"
)

func infinite(f float64) bool { return math.Abs(f) > math.MaxFloat64 }

// floatSums is sum of floats. It adds in the order of the rows, as PostgreSQL does.
type floatSums struct {
	// single rounds every step to a real.
	single bool
	sums   []float64
	seen   []bool
}

func (a *floatSums) Free() { freeGroups(&a.sums) }

func (a *floatSums) Grow(n int) {
	// Only minus zero leaves every first value as it is.
	a.sums, a.seen = growGroups(a.sums, n, math.Copysign(0, -1)), growGroups(a.seen, n, false)
}

func (a *floatSums) Add(groups []int32, args []*vector.Vector) error {
	sums, seen, values, nulls := a.sums, a.seen, args[0].Floats()[:len(groups)], args[0].Nulls
	for i, g := range groups {
		if i < len(nulls) && nulls[i] {
			continue
		}
		sum := sums[g] + values[i]
		if a.single {
			sum = float64(float32(sums[g]) + float32(values[i]))
		}
		if infinite(sum) && !infinite(sums[g]) && !infinite(values[i]) {
			return errFloatOverflow
		}
		sums[g], seen[g] = sum, true
	}
	return nil
}

func (a *floatSums) Merge(groups []int32, state []*vector.Vector) error { return a.Add(groups, state) }

func (a *floatSums) State(out []*vector.Vector, from, to int) {
	out[0].Reset(to - from)
	copy(out[0].Floats(), a.sums[from:to])
	nullUnseen(out[0], a.seen[from:to])
}

func (a *floatSums) Result(out *vector.Vector, from, to int) error {
	a.State([]*vector.Vector{out}, from, to)
	return nil
}

func (a *floatSums) SizeBytes() int64 { return groupBytes(a.sums) + groupBytes(a.seen) }

func nullUnseen(out *vector.Vector, seen []bool) {
	for i, ok := range seen {
		if !ok {
			out.SetNull(i)
		}
	}
}

// floatMoments is a count, a sum and the sum of squared distances from the mean. They are updated
// by the method of Youngs and Cramer, in PostgreSQL's order of operations, so that results and
// overflows agree with it. The float64 conversions forbid fused multiply-adds.
type floatMoments struct{ count, sum, deviation float64 }

func (m *floatMoments) add(x float64) error {
	old := *m
	m.count++
	m.sum += x
	if old.count == 0 {
		if infinite(x) || math.IsNaN(x) {
			m.deviation = math.NaN()
		}
		return nil
	}
	distance := float64(x*m.count) - m.sum
	m.deviation += distance * distance / (m.count * old.count)
	if infinite(m.sum) || infinite(m.deviation) {
		if !infinite(old.sum) && !infinite(x) {
			return errFloatOverflow
		}
		m.deviation = math.NaN()
	}
	return nil
}

func (m *floatMoments) merge(other floatMoments) error {
	old := *m
	switch {
	case other.count == 0:
		return nil
	case old.count == 0:
		*m = other
		return nil
	}
	m.count += other.count
	m.sum += other.sum
	distance := old.sum/old.count - other.sum/other.count
	m.deviation = old.deviation + other.deviation + old.count*other.count*distance*distance/m.count
	if infinite(m.sum) && !infinite(old.sum) && !infinite(other.sum) || infinite(m.deviation) {
		return errFloatOverflow
	}
	return nil
}

func (m floatMoments) mean() (float64, bool) { return m.sum / m.count, m.count > 0 }

func (m spreadMeasure) ofFloats(of floatMoments) (float64, bool) {
	freedom := of.count - float64(m.lost)
	if m.root {
		return math.Sqrt(of.deviation / freedom), freedom > 0
	}
	return of.deviation / freedom, freedom > 0
}

// floatStatistic is avg, the variances and the standard deviations of floats.
type floatStatistic struct {
	result  func(floatMoments) (value float64, defined bool)
	moments []floatMoments
}

func declareFloatMoments(name string, arg types.Type, result func(floatMoments) (float64, bool)) {
	declareAggregate(name, types.Float8, Aggregate{
		State: []types.Type{types.Float8, types.Float8, types.Float8}, OrderMatters: true,
		New: func() Accumulator { return &floatStatistic{result: result} },
	}, arg)
}

func (a *floatStatistic) Free() { freeGroups(&a.moments) }

func (a *floatStatistic) Grow(n int) { a.moments = growGroups(a.moments, n, floatMoments{}) }

func (a *floatStatistic) Add(groups []int32, args []*vector.Vector) error {
	values := args[0].Floats()
	for i, g := range groups {
		if args[0].IsNull(i) {
			continue
		}
		if err := a.moments[g].add(values[i]); err != nil {
			return err
		}
	}
	return nil
}

func (a *floatStatistic) Merge(groups []int32, state []*vector.Vector) error {
	counts, sums, deviations := state[0].Floats(), state[1].Floats(), state[2].Floats()
	for i, g := range groups {
		if err := a.moments[g].merge(floatMoments{counts[i], sums[i], deviations[i]}); err != nil {
			return err
		}
	}
	return nil
}

func (a *floatStatistic) State(out []*vector.Vector, from, to int) {
	for _, col := range out {
		col.Reset(to - from)
	}
	counts, sums, deviations := out[0].Floats(), out[1].Floats(), out[2].Floats()
	for i, m := range a.moments[from:to] {
		counts[i], sums[i], deviations[i] = m.count, m.sum, m.deviation
	}
}

func (a *floatStatistic) Result(out *vector.Vector, from, to int) error {
	out.Reset(to - from)
	for i, m := range a.moments[from:to] {
		if value, defined := a.result(m); defined {
			out.Floats()[i] = value
		} else {
			out.SetNull(i)
		}
	}
	return nil
}

func (a *floatStatistic) SizeBytes() int64 { return groupBytes(a.moments) }
