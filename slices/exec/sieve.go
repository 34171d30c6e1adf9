package exec

import (
	"math"
	"slices"

	"troupe/slices/joinfilter"
	"troupe/sql/eval"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/column"
	"troupe/storage/table"
)

// A join filter that has passed more than uselessPassRate of trialRows is not worth applying.
const (
	uselessPassRate = 0.9
	trialRows       = 1 << 16
)

// sieve is a test of one column that may work on its encoded form, and never fails.
// So sieves can run in any order, and the most selective goes first.
type sieve struct {
	column int
	class  types.Class
	// A sieve stands for a join filter, a cutoff, or for conditions: comparisons with constants that
	// together make a range, or a single condition of any other kind.
	filter  *joinfilter.Filter
	cutoff  *cutoff
	conds   []*scanCond
	env     *function.Env
	entries *eval.EntryTest

	// apply is set for each row group, or nil if the sieve does nothing there.
	apply        func(dst vector.Selection, from, n int, rows vector.Selection) vector.Selection
	seen, passed int
}

func isRangeTest(e *logical.Expr) bool {
	return e.Kind == logical.KindCompare && e.Op != function.NotEqual && e.Args[0].Kind == logical.KindColumn &&
		e.Args[1].Kind == logical.KindConst && !e.Args[1].IsNull()
}

func (s *scanner) addCond(cond *scanCond) {
	s.conds = append(s.conds, cond)
	if len(cond.columns) != 1 {
		return
	}
	at, stored := s.stored[cond.columns[0]]
	if !stored {
		return
	}
	v := &sieve{column: at, class: s.Plan.Types[cond.columns[0]].Class(), env: &s.Env}
	if twin := slices.IndexFunc(s.sieves, func(v *sieve) bool { return v.column == at && isRangeTest(v.conds[0].expr) }); twin >= 0 && isRangeTest(cond.expr) {
		v = s.sieves[twin]
	} else {
		s.sieves = append(s.sieves, v)
	}
	v.conds = append(v.conds, cond)
}

// entryTest returns the conditions as a test of a dictionary, or nil if they cannot be one.
func (v *sieve) entryTest() *eval.EntryTest {
	if v.entries == nil {
		exprs := make([]*logical.Expr, len(v.conds))
		for i, c := range v.conds {
			exprs[i] = c.expr
		}
		v.entries = eval.NewEntryTest(logical.And(exprs...), v.env)
	}
	return v.entries
}

func (v *sieve) passRate() float64 { return float64(v.passed+1) / float64(v.seen+2) }

// excludes reports whether no row within some bounds can pass.
func (v *sieve) excludes(bounds column.Bounds) bool {
	if v.cutoff != nil {
		return v.cutoff.excludes(v.class, bounds)
	} else if v.filter != nil {
		return v.filter.Min > v.filter.Max ||
			bounds.Known && v.class == types.ClassInt && (bounds.Max.Word < v.filter.Min || bounds.Min.Word > v.filter.Max)
	}
	possible := func(op function.Comparison, constant *logical.Expr) bool {
		if constant.IsNull() {
			return false
		}
		low, high := types.Compare(v.class, bounds.Min, constant.Value), types.Compare(v.class, bounds.Max, constant.Value)
		return op.Accepts(low) || op.Accepts(high) || op.Accepts(0) && low < 0 && high > 0
	}
	return slices.ContainsFunc(v.conds, func(c *scanCond) bool {
		switch e := c.expr; {
		case e.Kind == logical.KindIsNull && e.Args[0].Kind == logical.KindColumn:
			return bounds.Nulls == 0
		case e.Kind == logical.KindIn && e.Args[0].Kind == logical.KindColumn && bounds.Known:
			return !slices.ContainsFunc(e.Args[1:], func(member *logical.Expr) bool { return possible(function.Equal, member) })
		case isRangeTest(e) && bounds.Known:
			return !possible(e.Op, e.Args[1])
		}
		return false
	})
}

// prepare chooses how to apply the sieve to a row group.
func (v *sieve) prepare(group *table.RowGroup) error {
	v.apply = nil
	if v.filter != nil && v.seen > trialRows && v.passRate() > uselessPassRate {
		return nil
	}
	if v.cutoff != nil && (v.class != types.ClassInt || v.cutoff.value.Null || !v.cutoff.appliesTo(group.Bounds(v.column))) {
		return nil
	}
	chunk, err := group.Chunk(v.column)
	if err != nil {
		return err
	}
	if v.filter != nil {
		v.prepareFilter(chunk)
		return nil
	}
	if _, words := chunk.Words(); v.cutoff != nil {
		if words {
			v.apply = func(dst vector.Selection, from, n int, rows vector.Selection) vector.Selection {
				low, high := v.cutoff.words()
				return chunk.SelectRange(dst, from, n, rows, low, high)
			}
		}
		return nil
	}
	if low, high, ok := v.wordRange(chunk); ok {
		v.apply = func(dst vector.Selection, from, n int, rows vector.Selection) vector.Selection {
			return chunk.SelectRange(dst, from, n, rows, low, high)
		}
	} else if dictionary := chunk.Dictionary(); dictionary != nil && v.entryTest() != nil {
		if keep := v.entries.Keep(dictionary); keep != nil {
			v.apply = func(dst vector.Selection, from, n int, rows vector.Selection) vector.Selection {
				return chunk.SelectCodes(dst, from, n, rows, keep)
			}
		}
	}
	for _, cond := range v.conds {
		cond.sieved = v.apply != nil
	}
	return nil
}

func (v *sieve) prepareFilter(chunk *column.Chunk) {
	if _, words := chunk.Words(); words && v.class == types.ClassInt && v.filter.Bitmap != nil {
		v.apply = func(dst vector.Selection, from, n int, rows vector.Selection) vector.Selection {
			return chunk.SelectBitmap(dst, from, n, rows, v.filter.Min, v.filter.Bitmap)
		}
		return
	}
	values := vector.New(v.class)
	v.apply = func(dst vector.Selection, from, n int, rows vector.Selection) vector.Selection {
		if rows != nil {
			chunk.ReadRows(values, from, rows)
			return v.filter.Select(rows, values)
		}
		chunk.Read(values, from, n)
		for i := range dst[:n] {
			dst[i] = int32(i)
		}
		return v.filter.Select(dst[:n], values)
	}
}

// wordRange returns the words of a chunk that pass, if the conditions come down to a range of them.
func (v *sieve) wordRange(chunk *column.Chunk) (low, high int64, ok bool) {
	scale, ok := chunk.Words()
	if !ok || !isRangeTest(v.conds[0].expr) {
		return 0, 0, false
	}
	low, high = math.MinInt64, math.MaxInt64
	for _, cond := range v.conds {
		op, word := cond.expr.Op, cond.expr.Args[1].Value.Word
		if v.class == types.ClassNumeric {
			word, ok = wordAtScale(cond.expr.Args[1].Value.Decimal(), scale)
		}
		if !ok || word == math.MinInt64 || word == math.MaxInt64 {
			return 0, 0, false
		}
		gap := 1 - types.BoolValue(op.Accepts(0)).Word
		if !op.Accepts(-1) {
			low = max(low, word+gap)
		}
		if !op.Accepts(1) {
			high = min(high, word-gap)
		}
	}
	return low, high, true
}

// wordAtScale returns a number's word in a narrow vector of some scale, if it has one.
func wordAtScale(d types.Decimal, scale int) (word int64, ok bool) {
	word, own, ok := d.TrimScale().Narrow()
	for ; ok && own < scale; own++ {
		word, ok = word*10, word < math.MaxInt64/10 && word > math.MinInt64/10
	}
	return word, ok && own == scale
}
