package rewrite

import (
	"math"
	"slices"

	"troupe/sql/eval"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
)

const (
	// maxFoldedBytes keeps huge computed values out of the plan, which is sent to every segment.
	maxFoldedBytes = 64 << 10
	// maxRepeatedSize is the size of the largest expression that is computed twice rather than named.
	maxRepeatedSize = 8
)

// Simplify folds constants and puts an expression in the form that the optimizer recognises.
// With no env, it folds only immutable functions.
func Simplify(e *logical.Expr, env *function.Env) *logical.Expr {
	return (&rewriter{env: env}).simplify(e)
}

func (r *rewriter) simplify(e *expr) *expr {
	if e.Kind == logical.KindConst || e.Kind == logical.KindColumn || e.Kind == logical.KindParam {
		return e
	}
	e = e.MapArgs(r.simplify)
	switch e.Kind {
	case logical.KindCall:
		if f := e.Function(); f.Kernel == nil || f.Volatility == function.Volatile {
			return e
		} else if f.Strict && slices.ContainsFunc(e.Args, (*expr).IsNull) {
			return logical.Null(e.Type)
		}
	case logical.KindCompare:
		e = r.simplifyComparison(e)
	case logical.KindSame, logical.KindIn:
		e = e.MapArgs(withoutRelabel)
	case logical.KindNot:
		e = negate(e.Args[0])
	case logical.KindAnd:
		return connect(logical.KindAnd, e.Args)
	case logical.KindOr:
		return simplifyOr(connect(logical.KindOr, e.Args))
	case logical.KindCase:
		return simplifyCase(e)
	case logical.KindCoalesce:
		return simplifyCoalesce(e)
	case logical.KindLet:
		return r.simplifyLet(e)
	}
	return r.fold(e)
}

// fold computes an expression of constants. One that fails is left for the rows that reach it.
func (r *rewriter) fold(e *expr) *expr {
	variable := func(arg *expr) bool { return arg.Kind != logical.KindConst }
	if e.Kind == logical.KindConst || e.Kind == logical.KindColumn || e.Subquery != nil || slices.ContainsFunc(e.Args, variable) || e.Volatile() {
		return e
	}
	if r.env == nil && e.Kind == logical.KindCall && e.Function().Volatility != function.Immutable {
		return e
	}
	value, err := eval.Value(e, r.env.Briefly())
	if err != nil || len(value.Bytes) > maxFoldedBytes {
		return e
	}
	return logical.Const(value, e.Type)
}

func withoutRelabel(e *expr) *expr {
	for e.Kind == logical.KindCall && e.Function().Relabels {
		e = e.Args[0]
	}
	return e
}

// simplifyComparison leaves a column bare, and on the left of a constant.
func (r *rewriter) simplifyComparison(e *expr) *expr {
	op, a, b := e.Op, withoutRelabel(e.Args[0]), withoutRelabel(e.Args[1])
	if a.IsNull() || b.IsNull() {
		return logical.Null(types.Bool)
	}
	if a.Kind == logical.KindConst {
		op, a, b = op.Flipped(), b, a
	}
	a, b = r.compareLocally(a, b)
	const microsPerDay = 86_400_000_000
	widened := a.Kind == logical.KindCall && a.Function().Syntax == function.Cast && a.Type == types.Timestamp && a.Args[0].Type == types.Date
	if moment := b.Value.Word; widened && b.Kind == logical.KindConst && moment%microsPerDay == 0 && moment != math.MinInt64 {
		a, b = a.Args[0], logical.Const(types.IntValue(moment/microsPerDay), types.Date)
	}
	return logical.Compare(op, a, b)
}

// compareLocally turns the comparison of a date or timestamp with a constant instant into one of timestamps.
// Only a zone with one offset keeps the order of all times.
func (r *rewriter) compareLocally(a, b *expr) (_, _ *expr) {
	if r.env == nil || b.Kind != logical.KindConst || a.Type != types.Timestamptz || a.Kind != logical.KindCall || a.Function().Syntax != function.Cast {
		return a, b
	}
	local, zone := a.Args[0], r.env.Zone()
	if !zone.IsFixed() || local.Type != types.Date && local.Type.OID != types.TimestampOID {
		return a, b
	}
	if local.Type == types.Date {
		local = logical.Call(function.ComparisonCast(types.DateOID, types.TimestampOID), local)
	}
	return local, logical.Const(types.IntValue(zone.Local(b.Value.Word)), types.Timestamp)
}

func negate(e *expr) *expr {
	switch e.Kind {
	case logical.KindNot:
		return e.Args[0]
	case logical.KindCompare:
		return logical.Compare(e.Op.Negated(), e.Args[0], e.Args[1])
	case logical.KindAnd:
		return logical.Or(e.MapArgs(negate).Args...)
	case logical.KindOr:
		return logical.And(e.MapArgs(negate).Args...)
	}
	return logical.Not(e)
}

// connect returns the AND or OR of some terms, without the constants that decide nothing.
func connect(kind logical.ExprKind, terms []*expr) *expr {
	decisive := kind == logical.KindOr
	if at := slices.IndexFunc(terms, func(term *expr) bool { return term.IsBool(decisive) }); at >= 0 {
		return terms[at]
	}
	_, terms = partition(terms, func(term *expr) bool { return term.IsBool(!decisive) })
	if decisive {
		return logical.Or(terms...)
	}
	return logical.And(terms...)
}

// simplifyOr takes out what all arms require, which is where a join's key often hides.
func simplifyOr(e *expr) *expr {
	if e.Kind != logical.KindOr || e.Volatile() {
		return e
	}
	common, _ := partition(e.Args[0].Terms(logical.KindAnd), func(term *expr) bool {
		// A term that may fail stays behind the ones that guard it.
		return !term.MayFail() && !slices.ContainsFunc(e.Args[1:], func(arm *expr) bool {
			return !slices.ContainsFunc(arm.Terms(logical.KindAnd), term.Equal)
		})
	})
	if len(common) == 0 {
		return gatherLists(e.Args)
	}
	arms := make([]*expr, len(e.Args))
	for i, arm := range e.Args {
		_, rest := partition(arm.Terms(logical.KindAnd), func(term *expr) bool { return slices.ContainsFunc(common, term.Equal) })
		arms[i] = logical.And(rest...)
	}
	return connect(logical.KindAnd, append(common, gatherLists(connect(logical.KindOr, arms).Terms(logical.KindOr))))
}

// gatherLists returns the OR of some arms, with each run of tests of one value against constants as an IN.
func gatherLists(arms []*expr) *expr {
	listed := func(e *expr) bool {
		return e.Kind == logical.KindIn || e.Kind == logical.KindCompare && e.Op == function.Equal && e.Args[1].Kind == logical.KindConst
	}
	var gathered []*expr
	for len(arms) > 0 {
		first, run := arms[0], 1
		for listed(first) && run < len(arms) && listed(arms[run]) && arms[run].Args[0].Equal(first.Args[0]) {
			run++
		}
		if run > 1 {
			first = logical.Predicate(logical.KindIn, first.Args[0])
			for _, arm := range arms[:run] {
				first.Args = append(first.Args, arm.Args[1:]...)
			}
		}
		gathered, arms = append(gathered, first), arms[run:]
	}
	return logical.Or(gathered...)
}

func simplifyCase(e *expr) *expr {
	var kept []*expr
	args := e.Args
	for ; len(args) > 1 && !args[0].IsBool(true); args = args[2:] {
		if args[0].Kind != logical.KindConst {
			kept = append(kept, args[0], args[1])
		}
	}
	otherwise := args[min(1, len(args)-1)]
	if len(kept) == 0 {
		return otherwise
	}
	return e.WithArgs(append(kept, otherwise)...)
}

func simplifyCoalesce(e *expr) *expr {
	_, args := partition(e.Args, (*expr).IsNull)
	switch {
	case len(args) == 0:
		return logical.Null(e.Type)
	case len(args) == 1 || args[0].Kind == logical.KindConst:
		return args[0]
	}
	return e.WithArgs(args...)
}

func (r *rewriter) simplifyLet(e *expr) *expr {
	value, body, uses := e.Args[0], e.Args[1], 0
	body.Contains(func(x *expr) bool {
		if x.Kind == logical.KindColumn && x.Col == e.Col {
			uses++
		}
		return false
	})
	if value.Volatile() || uses > 1 && (value.HasSubquery() || value.Size(maxRepeatedSize) == maxRepeatedSize) {
		return e
	}
	return r.simplify(body.Substitute(map[columnID]*expr{e.Col: value}))
}

// conjuncts simplifies conditions and splits them at AND.
func (r *rewriter) conjuncts(conds []*expr) []*expr {
	var terms []*expr
	for _, cond := range conds {
		if cond = r.simplify(cond); !cond.IsBool(true) {
			terms = append(terms, cond.Terms(logical.KindAnd)...)
		}
	}
	return terms
}
