package function

import (
	"unsafe"

	"troupe/sql/types"
	"troupe/sql/vector"
)

func init() {
	counting := Aggregate{State: []types.Type{types.Int8}, OfNoRows: types.IntValue(0), New: func() Accumulator { return new(rowCounts) }}
	register(Func{Name: "count", Result: types.Int8, Aggregate: &counting})
	register(Func{Name: "count", Args: []types.Type{Any}, Result: types.Int8, Aggregate: &counting})

	declareSums()
	declareSpreads()
	for _, t := range []types.Type{
		types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric,
		types.Text, types.Char, types.Date, types.Timestamp, types.Timestamptz, types.Interval, types.Time, types.Timetz, types.Inet, types.ObjectID,
	} {
		declareExtreme("min", t, towardsLeast)
		declareExtreme("max", t, towardsGreatest)
	}
	for _, t := range []types.Type{AnyArray, AnyEnum} {
		declareExtreme("min", t, towardsLeast)
		declareExtreme("max", t, towardsGreatest)
	}
	declareExtreme("bool_and", types.Bool, towardsLeast)
	declareExtreme("every", types.Bool, towardsLeast)
	declareExtreme("bool_or", types.Bool, towardsGreatest)
	for _, t := range []types.Type{types.Text, types.Bytea} {
		declareAggregate("string_agg", t, Aggregate{
			State: []types.Type{t, types.Int8}, OrderMatters: true,
			New: func() Accumulator { return new(joinedStrings) },
		}, t, t)
	}
}

// declareAggregate declares an aggregate that ignores NULLs, and is NULL for no rows.
func declareAggregate(name string, result types.Type, a Aggregate, args ...types.Type) {
	a.OfNoRows = types.Null
	register(Func{Name: name, Args: args, Result: result, Aggregate: &a})
}

func declareSums() {
	exact := func(name string, arg, result types.Type, form sumForm, state ...types.Type) {
		declareAggregate(name, result, Aggregate{State: state, New: func() Accumulator { return &exactSum{form: form} }}, arg)
	}
	exact("sum", types.Int2, types.Int8, sumAsBigint, types.Numeric)
	exact("sum", types.Int4, types.Int8, sumAsBigint, types.Numeric)
	exact("sum", types.Int8, types.Numeric, sumAsNumeric, types.Numeric)
	exact("sum", types.Numeric, types.Numeric, sumAsNumeric, types.Numeric)
	for _, t := range []types.Type{types.Int2, types.Int4, types.Int8, types.Numeric} {
		exact("avg", t, types.Numeric, sumAsMean, types.Numeric, types.Int8)
	}
	for _, t := range []types.Type{types.Float4, types.Float8} {
		declareAggregate("sum", t, Aggregate{
			State: []types.Type{t}, OrderMatters: true,
			New: func() Accumulator { return &floatSums{single: t == types.Float4} },
		}, t)
		declareFloatMoments("avg", t, floatMoments.mean)
	}
	for _, name := range []string{"sum", "avg"} {
		declareAggregate(name, types.Interval, Aggregate{
			State: []types.Type{types.Interval, types.Int8},
			New:   func() Accumulator { return &intervalSums{mean: name == "avg"} },
		}, types.Interval)
	}
}

// spreadMeasure is one of the variances and standard deviations.
type spreadMeasure struct {
	// lost is the degrees of freedom lost: 1 for a sample, and 0 for a whole population.
	lost int64
	root bool
}

func declareSpreads() {
	for name, measure := range map[string]spreadMeasure{
		"var_pop": {0, false}, "var_samp": {1, false}, "variance": {1, false},
		"stddev_pop": {0, true}, "stddev_samp": {1, true}, "stddev": {1, true},
	} {
		for _, t := range []types.Type{types.Int2, types.Int4, types.Int8, types.Numeric} {
			declareAggregate(name, types.Numeric, Aggregate{
				State: []types.Type{types.Numeric, types.Int8, types.Numeric},
				New:   func() Accumulator { return &exactSpread{measure: measure} },
			}, t)
		}
		declareFloatMoments(name, types.Float4, measure.ofFloats)
		declareFloatMoments(name, types.Float8, measure.ofFloats)
	}
}

// growGroups extends per-group state to n groups, the new ones starting as initial.
func growGroups[T any](state []T, n int, initial T) []T {
	old := len(state)
	if n <= old {
		return state
	}
	state = vector.GrowOwn(state, n-old)[:n]
	for i := old; i < n; i++ {
		state[i] = initial
	}
	return state
}

func freeGroups[T any](state *[]T) {
	vector.Free(*state)
	*state = nil
}

// groupBytes returns the memory that per-group state holds directly.
func groupBytes[T any](state []T) int64 {
	var element T
	return int64(cap(state)) * int64(unsafe.Sizeof(element))
}

// With few groups, neighbouring rows often update the same one, and each update would wait for
// the store of the last. So a batch is first totalled in four lanes per group, used in turn.
const (
	fewGroups = 64
	// minLaneRows is how many rows repay clearing and folding the lanes.
	minLaneRows = 128
)

type groupLanes [fewGroups][4]int64

func suitsLanes(groupCount, rows int) bool { return groupCount <= fewGroups && rows >= minLaneRows }

// oneIf compiles to a flag move, not a branch.
func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
