package function

import (
	"math"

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
			return Aggregate{OfNoRows: types.Null, OrderMatters: true, New: func() Accumulator {
				value := args[len(args)-1]
				return &percentiles{values: vector.New(value.Class()), between: between, many: args[0].IsArray() && len(args) > 1}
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

// percentiles keeps every value, since it learns only at the end which are wanted.
type percentiles struct {
	oneStage
	// between is nil for percentile_disc, and many is set for an array of fractions.
	between interpolation
	many    bool

	values *vector.Vector
	// rows has each group's rows of values, in order.
	rows      [][]int32
	fractions []types.Value
	heldBytes int64
	present   vector.Selection
}

func (a *percentiles) Grow(n int) {
	a.rows, a.fractions = growGroups(a.rows, n, nil), growGroups(a.fractions, n, types.Null)
}

func (a *percentiles) SizeBytes() int64 {
	return a.values.SizeBytes() + groupBytes(a.rows) + groupBytes(a.fractions) + a.heldBytes
}

func (a *percentiles) Add(groups []int32, args []*vector.Vector) error {
	values := args[len(args)-1]
	if a.values.Len() > math.MaxInt32-len(groups) {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "too many rows for a percentile")
	}
	a.present = a.present[:0]
	for i, g := range groups {
		if a.fractions[g].Null {
			if a.fractions[g] = types.FloatValue(0.5); len(args) > 1 {
				a.fractions[g] = args[0].Value(i)
			}
			a.heldBytes += int64(len(a.fractions[g].Bytes))
		}
		if !values.IsNull(i) {
			before := groupBytes(a.rows[g])
			a.rows[g], a.present = append(a.rows[g], int32(a.values.Len()+len(a.present))), append(a.present, int32(i))
			a.heldBytes += groupBytes(a.rows[g]) - before
		}
	}
	a.values.AppendRows(values, a.present)
	return nil
}

func (a *percentiles) Result(out *vector.Vector, from, to int) error {
	out.Reset(0)
	result := a.at
	if a.many {
		result = a.atEach
	}
	for g := from; g < to; g++ {
		value, err := result(a.rows[g], a.fractions[g])
		if err != nil {
			return err
		}
		out.AppendValue(value)
	}
	return nil
}

func (a *percentiles) at(rows []int32, fraction types.Value) (types.Value, error) {
	f := fraction.Float()
	switch {
	case !(f >= 0 && f <= 1):
		return types.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %.6g is not between 0 and 1", f)
	case fraction.Null || len(rows) == 0:
		return types.Null, nil
	case a.between == nil:
		return a.values.Value(int(rows[max(int(math.Ceil(f*float64(len(rows)))), 1)-1])), nil
	}
	place, share := math.Modf(f * float64(len(rows)-1))
	low := a.values.Value(int(rows[int(place)]))
	if share == 0 {
		return low, nil
	}
	return a.between(low, a.values.Value(int(rows[int(place)+1])), share)
}

func (a *percentiles) atEach(rows []int32, fractions types.Value) (types.Value, error) {
	if fractions.Null || len(rows) == 0 {
		return types.Null, nil
	}
	var results types.Builder
	each := fractions.Array()
	for i := range each.Len() {
		value, err := a.at(rows, each.Value(i))
		if err != nil {
			return value, err
		}
		if results.Add(a.values.Class, value); results.Size() > vector.MaxValueBytes/2 {
			return value, types.ErrArrayTooLarge
		}
	}
	return types.Value{Bytes: string(results.AppendArray(nil, a.values.Class, each.Dimensions()...))}, nil
}
