package function_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"troupe/sql/function"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// aggregation is one way of feeding rows to an aggregate.
type aggregation struct {
	groupCount, batchRows int
	// twoStages passes each batch through a partial stage of its own.
	twoStages bool
}

func (how aggregation) run(f *function.Func, class types.Class, groups []int32, values []types.Value) (*vector.Vector, error) {
	final := f.Aggregate.New()
	final.Grow(how.groupCount)
	for from := 0; from < len(values); from += how.batchRows {
		to := min(from+how.batchRows, len(values))
		input := vector.New(class)
		for _, value := range values[from:to] {
			input.AppendValue(value)
		}
		stage := final
		if how.twoStages {
			stage = f.Aggregate.New()
			stage.Grow(how.groupCount)
		}
		if err := stage.Add(groups[from:to], slices.Repeat([]*vector.Vector{input}, len(f.Args))); err != nil {
			return nil, err
		}
		if how.twoStages {
			state := vector.NewBatch(f.Aggregate.State)
			stage.State(state.Cols, 0, how.groupCount)
			if err := final.Merge(vector.AllRows(how.groupCount), state.Cols); err != nil {
				return nil, err
			}
		}
	}
	out := vector.New(f.Result.Class())
	return out, final.Result(out, 0, how.groupCount)
}

func resolveAggregate(t testing.TB, name string, args ...types.Type) *function.Func {
	t.Helper()
	f, err := function.ResolveFunction(name, args)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func aggregateText(f *function.Func, value types.Value) string {
	if value.Null {
		return "NULL"
	}
	return string(types.AppendText(nil, f.Result, value, types.Zone{}))
}

// aggregateCase is a line of testdata/aggregate.jsonl. An answer is a type and a value,
// or "error" and a SQLSTATE.
type aggregateCase struct {
	Type    string
	Input   []*string
	Answers map[string][2]*string
}

func TestAggregatesAgreeWithPostgreSQL(t *testing.T) {
	file, err := os.Open("testdata/aggregate.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	for lines, line := json.NewDecoder(file), 1; lines.More(); line++ {
		var c aggregateCase
		if err := lines.Decode(&c); err != nil {
			t.Fatal(err)
		}
		for name := range c.Answers {
			if name != "string_agg" || c.Type == "text" {
				t.Run(fmt.Sprintf("%d/%s(%s)", line, name, c.Type), func(t *testing.T) { c.check(t, name) })
			}
		}
	}
}

func (c aggregateCase) check(t *testing.T, name string) {
	arg, err := types.Lookup(c.Type, nil)
	if err != nil {
		t.Fatal(err)
	}
	values := slices.Repeat([]types.Value{types.Null}, len(c.Input))
	for i, text := range c.Input {
		if text != nil {
			if values[i], err = types.Parse(arg, []byte(*text)); err != nil {
				t.Fatal(err)
			}
		}
	}
	args := []types.Type{arg}
	if name == "string_agg" {
		args = append(args, arg)
	}
	f := resolveAggregate(t, name, args...)
	wantType, want := *c.Answers[name][0], "NULL"
	if text := c.Answers[name][1]; text != nil {
		want = *text
	}
	if wantType != "error" && f.Result.String() != wantType {
		t.Errorf("result type %s, want %s", f.Result, wantType)
	}
	for _, how := range []aggregation{{1, 99, false}, {1, 1, false}, {3, 2, false}, {3, 99, false}, {1, 1, true}, {3, 2, true}} {
		last := how.groupCount - 1
		out, err := how.run(f, arg.Class(), slices.Repeat([]int32{int32(last)}, len(values)), values)
		if err != nil {
			if !sqlerr.Is(err, sqlerr.Code(want)) {
				t.Errorf("%+v: %v, want %s", how, err, want)
			}
			continue
		}
		got := aggregateText(f, out.Value(last))
		if got != want && (!how.twoStages || f.Result.Class() != types.ClassFloat || !nearlyEqualFloats(got, want)) {
			t.Errorf("%+v: got %s, want %s", how, got, want)
		}
		if last > 0 && out.Value(0) != f.Aggregate.OfNoRows {
			t.Errorf("%+v: a group of no rows gave %s", how, aggregateText(f, out.Value(0)))
		}
	}
}

func nearlyEqualFloats(a, b string) bool {
	x, xErr := strconv.ParseFloat(a, 64)
	y, yErr := strconv.ParseFloat(b, 64)
	return xErr == nil && yErr == nil && math.Abs(x-y) <= 1e-6*math.Abs(y)
}

// randomNumerics returns runs of one scale and size, so that batches are narrow, wide, and
// on both sides of every limit of the fast paths.
func randomNumerics(r *rand.Rand, runRows, runs int) (values []types.Value) {
	for range runs {
		scale, bits := []int{2, 2, 2, 0, 4, 25}[r.IntN(6)], []int{4, 30, 43, 44, 63}[r.IntN(5)]
		nullRate, extreme := r.IntN(3), r.IntN(4)
		for range runRows {
			word := int64(r.Uint64()) >> (63 - bits)
			if extreme < 2 {
				word = -1<<bits - int64(extreme)*(-1<<bits*2+1) // The least or the greatest of so many bits.
			}
			if r.IntN(8) < nullRate {
				values = append(values, types.Null)
			} else {
				values = append(values, types.DecimalValue(types.NewDecimal(word, scale)))
			}
		}
	}
	return values
}

func TestAggregateFastPathsAgreeWithDecimalArithmetic(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		how := aggregation{[]int{1, 2, 6, 64, 65, 900}[r.IntN(6)], []int{2048, 2048, 2047, 131, 700}[r.IntN(5)], r.IntN(2) == 0}
		values := randomNumerics(r, []int{2048, how.batchRows}[r.IntN(2)], 3)
		groups := make([]int32, len(values))
		sums, counts := make([]types.Decimal, how.groupCount), make([]int64, how.groupCount)
		greatest := slices.Repeat([]types.Value{types.Null}, how.groupCount)
		used := []int{1, how.groupCount}[r.IntN(2)]
		for i, value := range values {
			g := r.IntN(used)
			if groups[i] = int32(g); value.Null {
				continue
			}
			sums[g], _ = sums[g].Add(value.Decimal())
			if counts[g]++; greatest[g].Null || value.Decimal().Cmp(greatest[g].Decimal()) >= 0 {
				greatest[g] = value
			}
		}
		for name, want := range map[string]func(g int) types.Value{
			"count": func(g int) types.Value { return types.IntValue(counts[g]) },
			"max":   func(g int) types.Value { return greatest[g] },
			"sum":   func(g int) types.Value { return types.DecimalValue(sums[g]) },
			"avg": func(g int) types.Value {
				mean, _ := sums[g].Div(types.NewDecimal(counts[g], 0))
				return types.DecimalValue(mean)
			},
		} {
			f := resolveAggregate(t, name, types.Numeric)
			out, err := how.run(f, types.ClassNumeric, groups, values)
			if err != nil {
				t.Fatal(err)
			}
			for g, count := range counts {
				if got := out.Value(g); count > 0 && got != want(g) || count == 0 && got != f.Aggregate.OfNoRows {
					t.Fatalf("seed %d, %+v: %s of group %d is %s, want %s", seed, how, name, g, aggregateText(f, got), aggregateText(f, want(g)))
				}
			}
		}
	}
}

func TestAggregateSumReportsNumericOverflow(t *testing.T) {
	huge, err := types.Parse(types.Numeric, []byte("9e131071"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = aggregation{1, 1, false}.run(resolveAggregate(t, "sum", types.Numeric), types.ClassNumeric, []int32{0, 0}, []types.Value{huge, huge})
	if !sqlerr.Is(err, sqlerr.NumericValueOutOfRange) {
		t.Fatalf("got %v, want 22003", err)
	}
}

func BenchmarkAggregate(b *testing.B) {
	for _, name := range []string{"sum", "count", "max"} {
		for _, groupCount := range []int{1, 4, 10000} {
			b.Run(fmt.Sprintf("%s/groups=%d", name, groupCount), func(b *testing.B) {
				r := rand.New(rand.NewPCG(1, 0))
				groups, input := make([]int32, vector.BatchRows), vector.New(types.ClassNumeric)
				for i := range groups {
					groups[i] = r.Int32N(int32(groupCount))
					input.AppendDecimal(types.NewDecimal(r.Int64N(1e11), 6))
				}
				a, args := resolveAggregate(b, name, types.Numeric).Aggregate.New(), []*vector.Vector{input}
				a.Grow(groupCount)
				for b.Loop() {
					if err := a.Add(groups, args); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(groups)), "ns/row")
			})
		}
	}
}

func BenchmarkStddevOfSmallGroups(b *testing.B) {
	f, groups, values := resolveAggregate(b, "stddev_samp", types.Int4), make([]int32, 2048), make([]types.Value, 2048)
	for i := range groups {
		groups[i], values[i] = int32(i/4), types.IntValue(int64(i*i%1000))
	}
	for b.Loop() {
		if _, err := (aggregation{groupCount: 512, batchRows: 2048, twoStages: true}).run(f, types.ClassInt, groups, values); err != nil {
			b.Fatal(err)
		}
	}
}

// PostgreSQL lacks median, which Greenplum defines as percentile_cont(0.5).
func TestMedianInterpolatesSortedRows(t *testing.T) {
	for arg, values := range map[types.Type][3]string{
		types.Float8:    {"1", "4", "2.5"},
		types.Interval:  {"1 day", "2 days", "1 day 12:00:00"},
		types.Timestamp: {"2001-01-01", "2001-01-04", "2001-01-02 12:00:00"},
	} {
		low, _ := types.Parse(arg, []byte(values[0]))
		high, _ := types.Parse(arg, []byte(values[1]))
		f := resolveAggregate(t, "median", arg)
		rows, out := vector.NewBatch([]types.Type{arg, types.Int8}), vector.New(arg.Class())
		for _, value := range []types.Value{low, high, types.Null} {
			rows.AppendValues(value, types.IntValue(2))
		}
		median := f.Aggregate.For([]types.Type{arg}).New()
		median.Grow(1)
		err := errors.Join(median.Add(make([]int32, 3), rows.Cols), median.Result(out, 0, 1))
		if err != nil || aggregateText(f, out.Value(0)) != values[2] {
			t.Errorf("the median of %s: %v, %v", values, out, err)
		}
	}
}
