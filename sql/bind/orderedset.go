package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file binds the aggregates that take WITHIN GROUP. Their direct arguments, which PostgreSQL
// computes once for each group, are computed for each row, and so must be the same for all its rows.

func isOrderedSet(name string) bool {
	return name == "percentile_cont" || name == "percentile_disc" || name == "mode"
}

// sortsItsRows reports whether a call is of an aggregate that has an order of its own. median(x) is percentile_cont(0.5).
func sortsItsRows(c *pg.FuncCall, name string) bool {
	return c.AggWithinGroup || isOrderedSet(name) || name == "median"
}

func (b *binder) orderedSet(c *pg.FuncCall, name string, s *scope) *logical.Expr {
	agg := aggregateCall{at: c.Location, direct: b.exprs(c.Args, s)}
	var keys []*logical.Expr
	for i, item := range c.AggOrder {
		by := item.GetSortBy()
		keys, agg.order = append(keys, b.expr(by.Node, s)), append(agg.order, ordering{i, b.direction(by)})
	}
	if name == "median" && !c.AggWithinGroup {
		if c.AggDistinct || len(keys) > 0 {
			return b.fail(agg.at, sqlerr.SyntaxError, "median takes neither DISTINCT nor ORDER BY")
		}
		keys, agg.direct, agg.order = agg.direct, nil, []ordering{{}}
	}
	if slices.ContainsFunc(agg.direct, (*logical.Expr).Volatile) {
		return b.unsupported(agg.at, "a volatile direct argument of "+name)
	}
	if f := function.Hypothetical[name]; f != nil {
		b.hypothetical(&agg, f, keys)
	} else {
		b.sorted(&agg, c, name, keys)
	}
	switch {
	case b.err != nil:
		return logical.Null(types.Text)
	case c.Over != nil:
		return b.fail(agg.at, sqlerr.FeatureNotSupported, "OVER is not supported for ordered-set aggregate %s", name)
	}
	return b.addAggregate(agg, c.AggFilter, s)
}

func (b *binder) sorted(agg *aggregateCall, c *pg.FuncCall, name string, keys []*logical.Expr) {
	args := slices.Concat(agg.direct, keys)
	f, err := function.ResolveFunction(name, logical.TypesOf(args))
	switch {
	case err != nil:
		b.report(agg.at, err)
	case isOrderedSet(name) && !c.AggWithinGroup:
		b.fail(agg.at, sqlerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", name)
	case !isOrderedSet(name) && c.AggWithinGroup:
		b.fail(agg.at, sqlerr.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name)
	case len(keys) != 1:
		b.fail(agg.at, sqlerr.UndefinedFunction, "function %s with %d ordering columns does not exist", name, len(keys))
	default:
		agg.call = b.apply(f, agg.at, args)
		agg.orderBy = agg.call.Args[len(args)-1:]
	}
}

func (b *binder) hypothetical(agg *aggregateCall, f *function.Func, keys []*logical.Expr) {
	if len(keys) != len(agg.direct) {
		b.report(agg.at, sqlerr.New(sqlerr.UndefinedFunction, "function %s with %d direct arguments does not exist", f.Name, len(agg.direct)).
			WithHint("The number of hypothetical direct arguments must match the number of ordering columns."))
		return
	}
	// The first key that differs decides whether a row comes before the hypothetical one.
	before := logical.Const(types.BoolValue(f.Name == "cume_dist"), types.Bool)
	for i := len(keys) - 1; i >= 0 && b.err == nil; i-- {
		pair, _ := b.unify("WITHIN GROUP", []*logical.Expr{keys[i], agg.direct[i]}, nil)
		keys[i] = b.key(pair[0], agg.at)
		before = b.once(keys[i], func(key *logical.Expr) *logical.Expr {
			return b.precedes(key, pair[1], agg.order[i].key, before, agg.at)
		})
	}
	agg.call, agg.order = logical.Call(f, before), nil
	if agg.distinct = f.Name == "dense_rank"; agg.distinct {
		if slices.ContainsFunc(keys, (*logical.Expr).Volatile) {
			b.unsupported(agg.at, "a volatile ordering column of dense_rank")
		}
		agg.call = logical.Call(f, append([]*logical.Expr{before}, keys...)...)
	}
}

// precedes tests whether one value sorts before another.
func (b *binder) precedes(key, other *logical.Expr, order logical.SortKey, ifPeers *logical.Expr, at int32) *logical.Expr {
	operator, decisiveIfNull := "<", other
	if order.Descending {
		operator = ">"
	}
	if order.NullsFirst {
		decisiveIfNull = key
	}
	earlier := b.test(operator, at, key, other)
	if b.err != nil {
		return earlier
	}
	return logical.Case(logical.Predicate(logical.KindSame, earlier.Args...), ifPeers,
		logical.Coalesce(earlier, logical.Predicate(logical.KindIsNull, decisiveIfNull)))
}

// checkDirectArguments requires them to read only what is grouped by, in every grouping set.
func (g *grouping) checkDirectArguments(agg aggregateCall, sets []groupingSet) {
	for _, e := range agg.direct {
		reads := g.regroup(e, agg.at).Columns()
		for _, key := range g.keys {
			lacksKey := func(set groupingSet) bool { return !slices.ContainsFunc(set, key.Expr.Equal) }
			if reads.Has(key.Col) && slices.ContainsFunc(sets, lacksKey) {
				g.unsupported(agg.at, "a direct argument that some grouping set lacks")
			}
		}
	}
}
