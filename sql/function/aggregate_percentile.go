package function

import (
	"math"
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// An ordered-set aggregate takes its direct arguments and then the value by which its rows are sorted.
// Its calls always have an order, so it runs in one stage.

// interpolation returns the value that is some share of the way from one to another.
type interpolation func(low, high types.Value, share float64) (types.Value, error)

func init() {
	float8, fractions := types.Float8, types.ArrayOf(types.Float8)
	declare := func(name string, result types.Type, between interpolation, args ...types.Type) {
		of := func(args []types.Type) Aggregate {
			return Aggregate{OfNoRows: types.Null, OrderMatters: true, Counted: true, New: func() Accumulator {
				return &percentiles{class: args[len(args)-1].Class(), between: between, many: args[0].IsArray() && len(args) > 1}
			}}
		}
		register(Func{Name: name, Args: args, Result: result, Compares: true, Aggregate: &Aggregate{OrderMatters: true, For: of}})
	}
	declare("percentile_disc", AnyElement, nil, float8, AnyElement)
	declare("percentile_disc", AnyArray, nil, fractions, AnyElement)
	for t, between := range map[types.Type]interpolation{float8: betweenFloats, types.Interval: betweenIntervals} {
		declare("percentile_cont", t, between, float8, t)
		declare("percentile_cont", types.ArrayOf(t), between, fractions, t)
		declare("median", t, between, t)
	}
	declare("median", types.Timestamp, betweenTimestamps, types.Timestamp)
	declare("median", types.Timestamptz, betweenTimestamps, types.Timestamptz)
}

func betweenFloats(low, high types.Value, share float64) (types.Value, error) {
	return types.FloatValue(low.Float() + float64(share*(high.Float()-low.Float()))), nil
}

func betweenIntervals(low, high types.Value, share float64) (types.Value, error) {
	d, err := high.Duration().Sub(low.Duration())
	if err == nil {
		d, err = d.Mul(share)
	}
	if err == nil {
		d, err = d.Add(low.Duration())
	}
	return types.DurationValue(d), err
}

func betweenTimestamps(low, high types.Value, share float64) (types.Value, error) {
	d, err := timeBetween(high.Word, low.Word)
	return types.IntValue(low.Word + int64(math.Round(share*float64(int64(d.Days)*types.MicrosPerDay+d.Micros)))), err
}

// oneStage completes an Accumulator that has no partial state.
type oneStage struct{}

func (oneStage) Merge([]int32, []*vector.Vector) error {
	panic("an aggregate of sorted rows was split")
}

func (oneStage) State([]*vector.Vector, int, int) { panic("an aggregate of sorted rows was split") }

// percentiles keeps, of each group's sorted values, just those that its fractions point at.
type percentiles struct {
	oneStage
	class types.Class
	// between is nil for percentile_disc, and many is set for an array of fractions.
	between interpolation
	many    bool

	groups    []rankedValues
	heldBytes int64
}

type rankedValues struct {
	fractions types.Value
	// seen counts the values so far, out of all.
	seen, all int64
	// wanted has places among the values, in rising order, and found has the values at those that have been passed.
	wanted []int64
	found  []types.Value
}

func (a *percentiles) Grow(n int) {
	a.groups = growGroups(a.groups, n, rankedValues{fractions: types.Null})
}

func (a *percentiles) SizeBytes() int64 { return groupBytes(a.groups) + a.heldBytes }

func (a *percentiles) Add(groups []int32, args []*vector.Vector) error {
	values, counts := args[len(args)-2], args[len(args)-1]
	for i, id := range groups {
		g := &a.groups[id]
		if g.fractions.Null {
			if g.fractions, g.all = types.FloatValue(0.5), counts.Words[i]; len(args) > 2 {
				g.fractions = args[0].Value(i)
			}
			a.choosePlaces(g)
		}
		if values.IsNull(i) {
			continue
		}
		if next := len(g.found); next < len(g.wanted) && g.wanted[next] == g.seen {
			g.found = append(g.found, values.Value(i))
			a.heldBytes += int64(len(g.found[next].Bytes))
		}
		g.seen++
	}
	return nil
}

func (a *percentiles) choosePlaces(g *rankedValues) {
	want := func(fraction types.Value) {
		if f := fraction.Float(); !fraction.Null && f >= 0 && f <= 1 {
			place, _ := a.place(f, g.all)
			g.wanted = append(g.wanted, place, place+1)
		}
	}
	if !a.many {
		want(g.fractions)
	} else if !g.fractions.Null {
		for each, i := g.fractions.Array(), 0; i < each.Len(); i++ {
			want(each.Value(i))
		}
	}
	slices.Sort(g.wanted)
	g.wanted = slices.Compact(g.wanted)
	g.found = make([]types.Value, 0, len(g.wanted))
	a.heldBytes += int64(len(g.fractions.Bytes)) + groupBytes(g.wanted) + groupBytes(g.found)
}

// place returns where a fraction falls among so many values: at one of them, or some share of the way to the next.
func (a *percentiles) place(fraction float64, values int64) (place int64, share float64) {
	if a.between == nil {
		return max(int64(math.Ceil(fraction*float64(values))), 1) - 1, 0
	}
	whole, share := math.Modf(fraction * float64(values-1))
	return int64(whole), share
}

func (a *percentiles) Result(out *vector.Vector, from, to int) error {
	out.Reset(0)
	result := a.at
	if a.many {
		result = a.atEach
	}
	for g := from; g < to; g++ {
		value, err := result(&a.groups[g], a.groups[g].fractions)
		if err != nil {
			return err
		}
		out.AppendValue(value)
	}
	return nil
}

func (a *percentiles) at(g *rankedValues, fraction types.Value) (types.Value, error) {
	f := fraction.Float()
	switch {
	case !(f >= 0 && f <= 1):
		return types.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %.6g is not between 0 and 1", f)
	case fraction.Null || g.all == 0:
		return types.Null, nil
	}
	place, share := a.place(f, g.all)
	at, _ := slices.BinarySearch(g.wanted, place)
	if share == 0 {
		return g.found[at], nil
	}
	return a.between(g.found[at], g.found[at+1], share)
}

func (a *percentiles) atEach(g *rankedValues, fractions types.Value) (types.Value, error) {
	if fractions.Null || g.all == 0 {
		return types.Null, nil
	}
	var results types.Builder
	each := fractions.Array()
	for i := range each.Len() {
		value, err := a.at(g, each.Value(i))
		if err != nil {
			return value, err
		}
		if results.Add(a.class, value); results.Size() > vector.MaxValueBytes/2 {
			return value, types.ErrArrayTooLarge
		}
	}
	return types.Value{Bytes: string(results.AppendArray(nil, a.class, each.Dimensions()...))}, nil
}
