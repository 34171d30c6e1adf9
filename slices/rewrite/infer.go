package rewrite

import (
	"slices"

	"troupe/sql/function"
	"troupe/sql/logical"
)

// maxInferred bounds the work on lists of conditions, some of which is quadratic.
const maxInferred = 256

// rejectsNulls reports whether a condition cannot be true when all of some columns are NULL.
func rejectsNulls(cond *expr, columns logical.Set) bool {
	switch {
	case cond.Kind == logical.KindAnd:
		return slices.ContainsFunc(cond.Args, func(term *expr) bool { return rejectsNulls(term, columns) })
	case cond.Kind == logical.KindOr:
		return !slices.ContainsFunc(cond.Args, func(arm *expr) bool { return !rejectsNulls(arm, columns) })
	case cond.Kind == logical.KindNot && cond.Args[0].Kind == logical.KindIsNull:
		return becomesNull(cond.Args[0].Args[0], columns)
	}
	return becomesNull(cond, columns)
}

func becomesNull(e *expr, columns logical.Set) bool {
	switch e.Kind {
	case logical.KindColumn:
		return columns.Has(e.Col)
	case logical.KindIn:
		return becomesNull(e.Args[0], columns)
	case logical.KindCall, logical.KindCompare, logical.KindNot:
		strict := e.Kind != logical.KindCall || e.Function().Strict
		return strict && slices.ContainsFunc(e.Args, func(arg *expr) bool { return becomesNull(arg, columns) })
	}
	return false
}

// carriedByEqualities returns the new conditions that follow when tests of a column against
// constants, among facts, are applied to the columns that equal it according to links.
func carriedByEqualities(facts, links []*expr) []*expr {
	if len(facts) > maxInferred || len(links) > maxInferred {
		return nil
	}
	known, _ := partition(facts, func(e *expr) bool {
		return (e.Kind == logical.KindCompare || e.Kind == logical.KindIn) && e.Args[0].Kind == logical.KindColumn && e.Args[1].Kind == logical.KindConst
	})
	links, _ = partition(links, func(e *expr) bool {
		return e.Kind == logical.KindCompare && e.Op == function.Equal && e.Args[0].Kind == logical.KindColumn && e.Args[1].Kind == logical.KindColumn
	})
	given := len(known)
	for i := 0; i < len(known) && len(known) < maxInferred; i++ {
		for _, link := range links {
			side := slices.IndexFunc(link.Args, func(arg *expr) bool { return arg.Col == known[i].Args[0].Col })
			if side < 0 {
				continue
			}
			carried := known[i].WithArgs(append([]*expr{link.Args[1-side]}, known[i].Args[1:]...)...)
			if !slices.ContainsFunc(known, carried.Equal) {
				known = append(known, carried)
			}
		}
	}
	return known[given:]
}

// impliedByOr returns, for each OR whose every arm restricts some columns, the OR of those restrictions.
func impliedByOr(conds []*expr, columns logical.Set) (implied []*expr) {
	for _, cond := range conds {
		if cond.Kind != logical.KindOr {
			continue
		}
		arms := make([]*expr, len(cond.Args))
		for i, arm := range cond.Args {
			own, _ := partition(arm.Terms(logical.KindAnd), func(term *expr) bool { return within(columns)(term) && !term.MayFail() })
			arms[i] = logical.And(own...)
		}
		if either := simplifyOr(connect(logical.KindOr, arms)); !either.IsBool(true) {
			implied = append(implied, either.Terms(logical.KindAnd)...)
		}
	}
	return implied
}

func withoutRepeats(conds []*expr) []*expr {
	if len(conds) > maxInferred {
		return conds
	}
	var distinct []*expr
	for _, cond := range conds {
		if cond.Volatile() || !slices.ContainsFunc(distinct, cond.Equal) {
			distinct = append(distinct, cond)
		}
	}
	return distinct
}
