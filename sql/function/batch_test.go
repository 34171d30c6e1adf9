package function_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"troupe/sql/eval"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
)

func constantArgs(call *logical.Expr) (values []types.Value, ok bool) {
	for _, arg := range call.Args {
		value, err := eval.Value(arg, &function.Env{})
		if err != nil {
			return nil, false
		}
		values = append(values, value)
	}
	return values, true
}

// columnCall is a call whose arguments are the columns of a batch.
type columnCall struct{ list *eval.List }

func (c columnCall) Eval(b *vector.Batch) (out *vector.Vector, err error) {
	err = c.list.Each(b, func(piece *vector.Batch, values []*vector.Vector) error {
		if out = values[0]; piece.Rows < b.Rows {
			return errors.New("the batch was split")
		}
		return nil
	})
	return out, err
}

// overColumns compiles a call with columns for its arguments, and returns an empty batch of them.
func overColumns(call *logical.Expr) (columnCall, *vector.Batch) {
	var layout eval.Layout
	var columns []*logical.Expr
	for i, arg := range call.Args {
		layout = append(layout, logical.ColumnID(i+1))
		columns = append(columns, logical.Column(layout[i], arg.Type))
	}
	return columnCall{eval.CompileList([]*logical.Expr{call.WithArgs(columns...)}, layout, &function.Env{})}, vector.NewBatch(logical.TypesOf(call.Args))
}

// The recorded cases are one row of constants each. This runs those of each overload together, as columns.
func TestBatchesAgreeWithSingleRows(t *testing.T) {
	type group struct {
		expr  columnCall
		batch *vector.Batch
		want  []types.Value
	}
	groups := map[string]*group{}
	for _, recorded := range recordedCases(t) {
		call, err := bindExpr(recorded[0], &function.Env{})
		if err != nil || call.Kind != logical.KindCall {
			continue
		}
		args, ok := constantArgs(call)
		want, err := eval.Value(call, &function.Env{})
		if ok && err != nil && call.Function().NeverFails {
			t.Errorf("%s promises not to fail, but %s gives %v", call.Func, recorded[0], err)
		}
		key := fmt.Sprint(call.Func, logical.TypesOf(call.Args), call.Type)
		if groups[key] == nil {
			groups[key] = &group{}
			groups[key].expr, groups[key].batch = overColumns(call)
		}
		if g := groups[key]; err == nil && g.batch.Rows < vector.BatchRows {
			g.batch.AppendValues(args...)
			g.want = append(g.want, want)
		}
	}
	if len(groups) < 100 {
		t.Fatalf("only %d overloads were tried", len(groups))
	}
	for key, g := range groups {
		// The second, shorter batch meets the buffers and memo of the first.
		for _, from := range []int{0, g.batch.Rows / 2} {
			got, err := g.expr.Eval(g.batch.View(from, g.batch.Rows))
			if err != nil {
				t.Fatalf("%s: %v", key, err)
			}
			for row, want := range g.want[from:] {
				if got.Value(row) != want {
					t.Errorf("%s: row %d is %v, want %v", key, from+row, got.Value(row), want)
				}
			}
		}
	}
}

func mustBind(t testing.TB, expr string) *logical.Expr {
	t.Helper()
	e, err := bindExpr(expr, &function.Env{})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func randomNarrow(r *rand.Rand, out *vector.Vector, rows int) {
	out.Reset(rows)
	out.Scale, out.Const = [...]int{0, 1, 2, 6, 18, 19}[r.IntN(6)], r.IntN(3) == 0
	unusedBits := r.IntN(64) * r.IntN(4) / 3
	for i := range out.Words {
		if out.Words[i] = int64(r.Uint64()) >> unusedBits; out.Const {
			out.Words[i] = out.Words[0]
		}
	}
}

func TestNarrowNumericsAgreeWithDecimals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	column, _ := types.Lookup("numeric", []int32{30, 2})
	fit := logical.Call(function.ModifierCast(types.NumericOID, false), logical.Null(types.Numeric)).WithType(column)
	for call, exact := range map[*logical.Expr]func(a, b types.Decimal) (types.Decimal, error){
		mustBind(t, "1.0 + 1.0"): types.Decimal.Add,
		mustBind(t, "1.0 - 1.0"): types.Decimal.Sub,
		mustBind(t, "1.0 * 1.0"): types.Decimal.Mul,
		fit:                      func(a, _ types.Decimal) (types.Decimal, error) { return a.Round(2) },
	} {
		expr, batch := overColumns(call)
		batch.Rows = 3
		for range 20_000 {
			for _, col := range batch.Cols {
				randomNarrow(r, col, batch.Rows)
			}
			got, err := expr.Eval(batch)
			if err != nil {
				t.Fatal(err)
			}
			for row := range batch.Rows {
				a, b := batch.Cols[0].Decimal(row), batch.Cols[len(batch.Cols)-1].Decimal(row)
				if want, _ := exact(a, b); got.Value(row) != types.DecimalValue(want) {
					t.Fatalf("%s of %s and %s is %s, want %s", call.Func, a, b, got.Decimal(row), want)
				}
			}
		}
	}
}

func TestMatchingFollowsChangesOfDictionaryAndPattern(t *testing.T) {
	expr, batch := overColumns(mustBind(t, "'a' LIKE 'a'"))
	fruit, cities := vector.New(types.ClassText), vector.New(types.ClassText)
	for _, pair := range [][2]string{{"apple", "bern"}, {"banana", "athens"}} {
		fruit.AppendBytes([]byte(pair[0]))
		cities.AppendBytes([]byte(pair[1]))
	}
	fruit.AppendNull()
	cities.AppendNull()
	for _, c := range []struct {
		dictionary    *vector.Vector
		pattern, want string
	}{{fruit, "a%", "ft-tf"}, {cities, "a%", "tf-ft"}, {cities, "b%", "ft-tf"}} {
		batch.Rows = 5
		batch.Cols[0].Gather(c.dictionary, vector.Selection{1, 0, 2, 0, 1})
		batch.Cols[0].Dict, batch.Cols[0].Codes = c.dictionary, []uint16{1, 0, 2, 0, 1}
		batch.Cols[1].Fill(types.TextValue(c.pattern), batch.Rows)
		got, err := expr.Eval(batch)
		if err != nil {
			t.Fatal(err)
		}
		for row, want := range c.want {
			if got.IsNull(row) != (want == '-') || (got.Words[row] == 1) != (want == 't') {
				t.Errorf("%s: row %d is %v, want %c", c.pattern, row, got.Value(row), want)
			}
		}
	}
}

// Each call's argument number column is a column, and the rest are constants.
func BenchmarkKernels(b *testing.B) {
	for _, c := range []struct {
		expr   string
		column int
	}{
		{"1 - 0.04", 1}, {"21168.23 * 0.96", 0}, {"17 + 1", 0}, {"17::numeric", 0}, {"0.04::numeric(15,4)", 0}, {"1.5::float8 * 2", 0},
		{"extract(year from date '1995-03-15')", 1}, {"date '1995-03-15'::timestamp", 0}, {"substring('25-989-741-2988' from 1 for 2)", 0},
		{"'PROMO BURNISHED COPPER' LIKE 'PROMO%'", 0}, {"'carefully special packages. final requests haggle' LIKE '%special%requests%'", 0},
	} {
		b.Run(c.expr, func(b *testing.B) {
			call := mustBind(b, c.expr)
			args, _ := constantArgs(call)
			expr, batch := overColumns(call)
			batch.Rows = vector.BatchRows
			for i, col := range batch.Cols {
				col.Fill(args[i], batch.Rows)
				col.Const = i != c.column
			}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := expr.Eval(batch); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Rows), "ns/row")
		})
	}
}
