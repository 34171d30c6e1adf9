package optimize

import (
	"math"
	"slices"
	"sort"
	"strings"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// The fractions of rows that are taken to pass where statistics cannot tell.
const (
	unknownSelectivity = 0.25
	patternSelectivity = 0.08
	leastSelectivity   = 1e-9
)

// testedColumn returns the column that a condition compares with constants, or 0.
func testedColumn(cond *expr) columnID {
	if (cond.Kind == logical.KindCompare || cond.Kind == logical.KindIn) && cond.Args[0].Kind == logical.KindColumn && cond.Args[1].Kind == logical.KindConst {
		return cond.Args[0].Col
	}
	return 0
}

// selectivity estimates the fraction of rows that pass all of some conditions.
func (p *planner) selectivity(conds []*expr) float64 {
	// Two bounds on one column are not independent: each cuts off its own end.
	cutOff := map[columnID]float64{}
	fraction := 1.0
	for _, cond := range conds {
		passing := p.condSelectivity(cond)
		if id := testedColumn(cond); id != 0 && cond.Kind == logical.KindCompare && isBound(cond.Op) && p.factsOf(id).stats != nil {
			cutOff[id] += 1 - passing
		} else {
			fraction *= passing
		}
	}
	for id, cut := range cutOff {
		fraction *= max(1-cut, 1/p.factsOf(id).domain)
	}
	return max(fraction, leastSelectivity)
}

func isBound(op function.Comparison) bool { return op != function.Equal && op != function.NotEqual }

func (p *planner) condSelectivity(cond *expr) float64 {
	switch cond.Kind {
	case logical.KindConst:
		return float64(cond.Value.Word)
	case logical.KindAnd:
		return p.selectivity(cond.Args)
	case logical.KindOr:
		failing := 1.0
		for _, arm := range cond.Args {
			failing *= 1 - p.condSelectivity(arm)
		}
		return 1 - failing
	case logical.KindNot:
		return max(1-p.condSelectivity(cond.Args[0]), 0.01)
	case logical.KindIsNull:
		return max(p.sideFacts(cond.Args[0]).nullFraction, 0.01)
	case logical.KindIn:
		return min(1, float64(len(cond.Args)-1)/p.sideFacts(cond.Args[0]).domain)
	case logical.KindSame:
		return p.equalSelectivity(cond.Args[0], cond.Args[1])
	case logical.KindCompare:
		return p.compareSelectivity(cond.Op, cond.Args[0], cond.Args[1])
	case logical.KindCall:
		if name := cond.Function().Name; strings.HasPrefix(name, "~") {
			return patternSelectivity
		} else if strings.HasPrefix(name, "!~") {
			return 1 - patternSelectivity
		}
	}
	return unknownSelectivity
}

// sideFacts describes one side of a comparison.
func (p *planner) sideFacts(e *expr) facts {
	if e.Kind == logical.KindColumn {
		return p.factsOf(e.Col)
	}
	f := facts{distinct: 1, domain: 1}
	for _, id := range e.Columns().List() {
		if of := p.factsOf(id); of.domain >= f.domain {
			f = facts{distinct: of.distinct, domain: of.domain, tableRows: of.tableRows}
		}
	}
	return f
}

func (p *planner) equalSelectivity(a, b *expr) float64 {
	f := p.sideFacts(a)
	if b.Kind != logical.KindConst {
		return 1 / max(f.domain, p.sideFacts(b).domain)
	}
	if a.Kind != logical.KindColumn {
		return 1 / min(f.domain, unknownDistinct)
	}
	rest, others := 1-f.nullFraction, f.domain
	if f.stats != nil && !b.Value.Null {
		for _, common := range f.stats.Common {
			if types.Compare(a.Type.Class(), common.Value, b.Value) == 0 {
				return common.Fraction
			}
			rest, others = rest-common.Fraction, others-1
		}
	}
	return max(rest/max(others, 1), leastSelectivity)
}

func (p *planner) compareSelectivity(op function.Comparison, a, b *expr) float64 {
	f := p.sideFacts(a)
	switch {
	case op == function.Equal:
		return p.equalSelectivity(a, b)
	case op == function.NotEqual:
		return max(1-p.equalSelectivity(a, b), 0.01)
	case b.Kind != logical.KindConst || f.stats == nil || f.stats.Min.Null:
		return 1.0 / 3
	}
	below, equal := fractionBelow(f.stats, a.Type.Class(), b.Value), 1/f.domain
	below *= 1 - equal
	fraction := 0.0
	for i, part := range []float64{below, equal, 1 - below - equal} {
		if op.Accepts(i - 1) {
			fraction += part
		}
	}
	return max(fraction*(1-f.nullFraction), leastSelectivity)
}

// fractionBelow places a value among a column's, taking them to be evenly spread in each bucket.
func fractionBelow(stats *catalog.ColumnStats, class types.Class, v types.Value) float64 {
	bounds := stats.Histogram
	if len(bounds) < 2 {
		bounds = []types.Value{stats.Min, stats.Max}
	}
	after := sort.Search(len(bounds), func(i int) bool { return types.Compare(class, bounds[i], v) >= 0 })
	if after == 0 || after == len(bounds) {
		return float64(min(after, 1))
	}
	low, high := magnitude(class, bounds[after-1]), magnitude(class, bounds[after])
	inside := (magnitude(class, v) - low) / (high - low)
	if math.IsNaN(inside) {
		inside = 0.5
	}
	return (float64(after-1) + min(max(inside, 0), 1)) / float64(len(bounds)-1)
}

// magnitude maps values to numbers in the same order.
func magnitude(class types.Class, v types.Value) float64 {
	switch class {
	case types.ClassInt:
		return float64(v.Word)
	case types.ClassFloat:
		return v.Float()
	case types.ClassNumeric:
		return v.Decimal().Float64()
	case types.ClassInterval:
		days, _ := v.Duration().Normalized()
		return float64(days)
	}
	place := 0.0
	for _, b := range slices.Backward([]byte(v.Bytes[:min(len(v.Bytes), 6)])) {
		place = (place + float64(b)) / 256
	}
	return place
}
