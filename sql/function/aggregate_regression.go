package function

import (
	"math"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// pairMoments is floatMoments for two variables: xx, yy and xy are sums of products of distances from the means.
type pairMoments struct{ count, x, y, xx, yy, xy float64 }

func (m *pairMoments) fields() [6]*float64 {
	return [...]*float64{&m.count, &m.x, &m.y, &m.xx, &m.yy, &m.xy}
}

func init() {
	float8 := types.Float8
	state := []types.Type{float8, float8, float8, float8, float8, float8}
	for name, result := range map[string]func(m *pairMoments) (value float64, defined bool){
		"regr_avgx":      func(m *pairMoments) (float64, bool) { return m.x / m.count, true },
		"regr_avgy":      func(m *pairMoments) (float64, bool) { return m.y / m.count, true },
		"regr_sxx":       func(m *pairMoments) (float64, bool) { return m.xx, true },
		"regr_syy":       func(m *pairMoments) (float64, bool) { return m.yy, true },
		"regr_sxy":       func(m *pairMoments) (float64, bool) { return m.xy, true },
		"covar_pop":      func(m *pairMoments) (float64, bool) { return m.xy / m.count, true },
		"covar_samp":     func(m *pairMoments) (float64, bool) { return m.xy / (m.count - 1), m.count > 1 },
		"corr":           func(m *pairMoments) (float64, bool) { return m.xy / math.Sqrt(m.xx*m.yy), m.xx != 0 && m.yy != 0 },
		"regr_slope":     func(m *pairMoments) (float64, bool) { return m.xy / m.xx, m.xx != 0 },
		"regr_intercept": func(m *pairMoments) (float64, bool) { return (m.y - m.x*m.xy/m.xx) / m.count, m.xx != 0 },
		"regr_r2": func(m *pairMoments) (float64, bool) {
			if m.yy == 0 {
				return 1, m.xx != 0
			}
			return m.xy * m.xy / (m.xx * m.yy), m.xx != 0
		},
	} {
		declareAggregate(name, float8, Aggregate{State: state, OrderMatters: true, New: func() Accumulator { return &regression{result: result} }}, float8, float8)
	}
	declareFold("regr_count", types.Int8, wordFold{
		ofNoRows: types.IntValue(0), combine: func(a, b int64) int64 { return a + b },
		word: func(args []*vector.Vector, row int) (int64, bool) {
			return 1, !args[0].IsNull(row) && !args[1].IsNull(row)
		},
	}, float8, float8)
}

func (m *pairMoments) add(x, y float64) error {
	old := *m
	m.count, m.x, m.y = m.count+1, m.x+x, m.y+y
	if old.count == 0 {
		// These are NaN unless the values are finite.
		m.xx, m.yy = math.Abs(0*x), math.Abs(0*y)
		m.xy = m.xx + m.yy
		return nil
	}
	dx, dy, scale := float64(x*m.count)-m.x, float64(y*m.count)-m.y, 1/(m.count*old.count)
	m.xx += float64(dx * dx * scale)
	m.yy += float64(dy * dy * scale)
	m.xy += float64(dx * dy * scale)
	if infinite(m.x) || infinite(m.y) || infinite(m.xx) || infinite(m.yy) || infinite(m.xy) {
		return m.settleInfinities(infinite(old.x) || infinite(x), infinite(old.y) || infinite(y))
	}
	return nil
}

// settleInfinities refuses those that no infinite input explains, and makes NaN of a spread that has one.
func (m *pairMoments) settleInfinities(xMayBe, yMayBe bool) error {
	if !xMayBe && (infinite(m.x) || infinite(m.xx)) || !yMayBe && (infinite(m.y) || infinite(m.yy)) || !xMayBe && !yMayBe && infinite(m.xy) {
		return errFloatOverflow
	}
	for _, spread := range []*float64{&m.xx, &m.yy, &m.xy} {
		if infinite(*spread) {
			*spread = math.NaN()
		}
	}
	return nil
}

func (m *pairMoments) merge(other pairMoments) error {
	old := *m
	switch {
	case other.count == 0:
		return nil
	case old.count == 0:
		*m = other
		return nil
	}
	m.count, m.x, m.y = m.count+other.count, m.x+other.x, m.y+other.y
	dx, dy, weight := old.x/old.count-other.x/other.count, old.y/old.count-other.y/other.count, old.count*other.count
	m.xx = old.xx + other.xx + weight*dx*dx/m.count
	m.yy = old.yy + other.yy + weight*dy*dy/m.count
	m.xy = old.xy + other.xy + weight*dx*dy/m.count
	return m.settleInfinities(infinite(old.x) || infinite(other.x), infinite(old.y) || infinite(other.y))
}

// regression is the statistics of two variables. The dependent one is the first argument.
type regression struct {
	result  func(*pairMoments) (value float64, defined bool)
	moments []pairMoments
}

func (a *regression) Grow(n int) { a.moments = growGroups(a.moments, n, pairMoments{}) }

func (a *regression) Add(groups []int32, args []*vector.Vector) (err error) {
	ys, xs := args[0].Floats(), args[1].Floats()
	for i := 0; err == nil && i < len(groups); i++ {
		if !args[0].IsNull(i) && !args[1].IsNull(i) {
			err = a.moments[groups[i]].add(xs[i], ys[i])
		}
	}
	return err
}

func (a *regression) Merge(groups []int32, state []*vector.Vector) (err error) {
	var other pairMoments
	for i := 0; err == nil && i < len(groups); i++ {
		for col, field := range other.fields() {
			*field = state[col].Floats()[i]
		}
		err = a.moments[groups[i]].merge(other)
	}
	return err
}

func (a *regression) State(out []*vector.Vector, from, to int) {
	for col, v := range out {
		v.Reset(to - from)
		for g := from; g < to; g++ {
			v.Floats()[g-from] = *a.moments[g].fields()[col]
		}
	}
}

func (a *regression) Result(out *vector.Vector, from, to int) error {
	out.Reset(to - from)
	for g := from; g < to; g++ {
		if value, defined := a.result(&a.moments[g]); defined && a.moments[g].count > 0 {
			out.Floats()[g-from] = value
		} else {
			out.SetNull(g - from)
		}
	}
	return nil
}

func (a *regression) SizeBytes() int64 { return groupBytes(a.moments) }
