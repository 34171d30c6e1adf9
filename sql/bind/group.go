package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// aggregateCall is an aggregate whose arguments are still expressions.
type aggregateCall struct {
	col      logical.ColumnID
	call     *logical.Expr
	distinct bool
	filter   *logical.Expr
	orderBy  []*logical.Expr
	order    []ordering
	// direct has the direct arguments of an ordered-set aggregate, which are also part of call.
	direct []*logical.Expr
	at     int32
}

func (a aggregateCall) exprs() []*logical.Expr {
	return slices.Concat([]*logical.Expr{a.call, a.filter}, a.orderBy)
}

func (a aggregateCall) same(other aggregateCall) bool {
	return a.distinct == other.distinct && slices.Equal(a.order, other.order) &&
		slices.EqualFunc(a.exprs(), other.exprs(), (*logical.Expr).Equal)
}

// aggregate binds the rest of a call, whose arguments were as written before they were converted.
func (b *binder) aggregate(syntax *pg.FuncCall, call *logical.Expr, written []*logical.Expr, s *scope) *logical.Expr {
	agg := aggregateCall{call: call, distinct: syntax.AggDistinct, at: syntax.Location}
	for i := 0; agg.distinct && i < len(call.Args); i++ {
		b.key(call.Args[i], agg.at)
	}
	b.aggregateOrder(&agg, syntax.AggOrder, written, s)
	return b.addAggregate(agg, syntax.AggFilter, s)
}

// addAggregate registers a call with the innermost query whose columns it reads.
func (b *binder) addAggregate(agg aggregateCall, filter *pg.Node, s *scope) *logical.Expr {
	if agg.filter = logical.True; filter != nil {
		agg.filter = b.condition(filter, s, "FILTER")
	}
	reads := logical.ColumnsOf(agg.exprs())
	(&logical.Expr{Args: agg.exprs()}).Contains(func(e *logical.Expr) bool {
		reads.AddAll(b.withReadsIn[e.Subquery])
		return false
	})
	owner := s
	for level := s; level != nil; level = level.parent {
		if reads.Intersects(level.aggregateColumns()) {
			return b.fail(agg.at, sqlerr.GroupingError, "aggregate function calls cannot be nested")
		}
		if reads.Intersects(level.owned) {
			owner = level
			break
		}
	}
	switch {
	case owner.clause != "":
		return b.fail(agg.at, sqlerr.GroupingError, "aggregate functions are not allowed in %s", owner.clause)
	case reads.Intersects(owner.windowColumns()):
		return b.fail(agg.at, sqlerr.GroupingError, "aggregate function calls cannot contain window function calls")
	case reads.Intersects(columnsOf(owner.series)):
		return b.fail(agg.at, sqlerr.FeatureNotSupported, "aggregate function calls cannot contain set-returning function calls")
	}
	if at := slices.IndexFunc(owner.aggregates, agg.same); at >= 0 && !agg.call.Volatile() {
		return b.columns.Ref(owner.aggregates[at].col)
	}
	agg.col = b.columns.Computed(agg.call.Type)
	owner.aggregates = append(owner.aggregates, agg)
	return b.columns.Ref(agg.col)
}

func (b *binder) aggregateOrder(agg *aggregateCall, items []*pg.Node, written []*logical.Expr, s *scope) {
	for i, item := range items {
		by := item.GetSortBy()
		e := b.key(b.expr(by.Node, s), locate(by.Node))
		isArgument := func(arg *logical.Expr) bool { return b.alike(arg, e) }
		if agg.distinct && !slices.ContainsFunc(slices.Concat(written, agg.call.Args), isArgument) {
			b.fail(locate(by.Node), sqlerr.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
		}
		agg.orderBy, agg.order = append(agg.orderBy, e), append(agg.order, ordering{i, b.direction(by)})
	}
	if !agg.call.Function().Aggregate.OrderMatters {
		agg.orderBy, agg.order = nil, nil
	} else if agg.distinct && len(items) == 0 && agg.call.Type.Class() != types.ClassFloat {
		// PostgreSQL finds distinct values by sorting, and the users of string_agg and array_agg count on the order.
		agg.orderBy, agg.order = agg.call.Args[:1], []ordering{{}}
	}
}

func (s *scope) aggregateColumns() (columns logical.Set) {
	for _, agg := range s.aggregates {
		columns.Add(agg.col)
	}
	for _, call := range s.groupings {
		columns.Add(call.col)
	}
	return columns
}

// groupKeys returns the expressions of an item of GROUP BY: one, or a list in parentheses.
func (b *binder) groupKeys(item *pg.Node, sel *selection) (keys groupingSet) {
	if row := item.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		for _, field := range row.Args {
			keys = append(keys, b.groupKeys(field, sel)...)
		}
		return keys
	}
	s, at := sel.scope, b.entry(item, sel, "GROUP BY")
	key := sel.entries[at]
	switch reads := key.expr.Columns(); {
	case reads.Intersects(s.aggregateColumns()):
		b.fail(key.at, sqlerr.GroupingError, "aggregate functions are not allowed in GROUP BY")
	case reads.Intersects(s.windowColumns()):
		b.fail(key.at, sqlerr.WindowingError, "window functions are not allowed in GROUP BY")
	}
	return groupingSet{key.expr}
}

// group puts the aggregation above input, and rewrites what follows it to read its output.
func (b *binder) group(input *logical.Node, sets []groupingSet, having *logical.Expr, sel *selection) *logical.Node {
	s := sel.scope
	input = b.expandKeys(input, slices.Concat(sets...), s)
	// Filters are computed first, since arguments depend on them.
	p, filters := b.newProjection(input), make([]logical.ColumnID, len(s.aggregates))
	for i, agg := range s.aggregates {
		if agg.filter != logical.True {
			filters[i] = p.add(agg.filter, "")
		}
	}
	p = b.newProjection(p.node())
	node := &logical.Node{Op: logical.OpAggregate}
	g := grouping{binder: b, carried: map[logical.ColumnID]*logical.Expr{}}
	for _, key := range slices.Concat(sets...) {
		if slices.ContainsFunc(g.keys, func(known logical.Item) bool { return known.Expr.Equal(key) }) {
			continue
		}
		id := p.add(key, "")
		g.keys = append(g.keys, logical.Item{Col: id, Expr: key})
		if !slices.Contains(node.Keys, id) {
			node.Keys = append(node.Keys, id)
		}
	}
	for i, agg := range s.aggregates {
		node.Aggs = append(node.Aggs, logical.Agg{
			Col: agg.col, Func: agg.call.Func, Distinct: agg.distinct, Filter: filters[i], ArgTypes: logical.TypesOf(agg.call.Args),
			Args: p.addWhere(agg.call.Args, filters[i]), Order: sortKeysOf(agg.order, p.addWhere(agg.orderBy, filters[i])),
		})
	}
	node.Inputs = []*logical.Node{p.node()}

	g.ungrouped = s.owned.Minus(logical.SetOf(node.Keys...))
	for _, agg := range s.aggregates {
		g.checkDirectArguments(agg, sets)
	}
	g.carryDependents(node, sets, having, sel)
	if len(sets) > 1 {
		node = g.overSets(node, sets, s.groupings)
	}
	for i := 0; len(sets) == 1 && i < len(s.groupings); i++ {
		node = b.columns.Extend(node, logical.Item{Col: s.groupings[i].col, Expr: g.groupingValue(s.groupings[i], sets[0])})
	}
	for _, w := range s.windows {
		for _, list := range w.lists() {
			for i, e := range list {
				list[i] = g.regroup(e, w.at)
			}
		}
	}
	for i, entry := range sel.entries {
		sel.entries[i].expr = g.regroup(entry.expr, entry.at)
	}
	for i, call := range s.series {
		s.series[i].Expr = g.regroup(call.Expr, nowhere)
	}
	if having != nil {
		return logical.Filter(node, g.regroup(having, nowhere))
	}
	return node
}

// carryDependents lets a query read any column of a table whose primary key is in every grouping set.
func (g *grouping) carryDependents(node *logical.Node, sets []groupingSet, having *logical.Expr, sel *selection) {
	reads := cmp.Or(having, logical.True).Columns()
	for _, entry := range sel.entries {
		reads.AddAll(entry.expr.Columns())
	}
	for _, w := range sel.scope.windows {
		reads.AddAll(logical.ColumnsOf(slices.Concat(w.lists()...)))
	}
	for _, call := range sel.scope.series {
		reads.AddAll(call.Expr.Columns())
	}
	for _, from := range sel.scope.sources {
		if from.stored == nil || !g.inEverySet(from.stored, sets) {
			continue
		}
		for _, id := range reads.Intersect(g.ungrouped).Intersect(from.stored.scan.OutputSet()).List() {
			value := g.columns.Ref(id)
			carried := g.columns.Ref(g.columns.Computed(value.Type))
			node.Aggs = append(node.Aggs, logical.Agg{Col: carried.Col, Func: g.function("any_value", nowhere, value).Func,
				Args: []logical.ColumnID{id}, ArgTypes: []types.Type{value.Type}})
			g.carried[id], g.ungrouped = carried, g.ungrouped.Minus(logical.SetOf(id))
		}
	}
}

// inEverySet reports whether a table has a primary key, and every set has all of it.
func (g *grouping) inEverySet(t *stored, sets []groupingSet) bool {
	key := t.table.PrimaryKey()
	for _, at := range key {
		column := g.columns.Ref(t.scan.Cols[at])
		if slices.ContainsFunc(sets, func(set groupingSet) bool { return !slices.ContainsFunc(set, column.Equal) }) {
			return false
		}
	}
	return key != nil
}

// addWhere adds expressions that must not fail for the rows that a filter column, if any, leaves out.
func (p *projection) addWhere(exprs []*logical.Expr, filter logical.ColumnID) (ids []logical.ColumnID) {
	for _, e := range exprs {
		if filter != 0 && e.MayFail() {
			e = logical.Case(p.columns.Ref(filter), e, logical.Null(e.Type))
		}
		ids = append(ids, p.add(e, ""))
	}
	return ids
}

type grouping struct {
	*binder
	keys      []logical.Item
	ungrouped logical.Set
	// masked, with several grouping sets, has the column that stands for each key's after the grouping.
	masked map[logical.ColumnID]*logical.Expr
	// carried has the same for the columns that depend on a primary key.
	carried map[logical.ColumnID]*logical.Expr
}

// regroup replaces the grouping expressions in e, and checks that no other column is left.
func (g *grouping) regroup(e *logical.Expr, at int32) *logical.Expr {
	for _, key := range g.keys {
		if g.alike(key.Expr, e) && (e.Kind != logical.KindConst || g.masked != nil && e == key.Expr) {
			return g.columns.Ref(key.Col)
		}
	}
	if e.Kind == logical.KindColumn && g.carried[e.Col] != nil {
		return g.carried[e.Col]
	}
	if place, ok := g.places[e]; ok {
		at = place
	}
	if e.Kind == logical.KindColumn && g.ungrouped.Has(e.Col) {
		return g.fail(at, sqlerr.GroupingError, "column \"%s\" must appear in the GROUP BY clause or be used in an aggregate function", g.label(e.Col))
	}
	if e.Subquery != nil {
		if ungrouped := e.Subquery.Outer().Union(g.withReadsIn[e.Subquery]).Intersect(g.ungrouped); !ungrouped.Empty() {
			return g.fail(at, sqlerr.GroupingError, "subquery uses ungrouped column \"%s\" from outer query", g.label(ungrouped.List()[0]))
		}
	}
	if e.Subquery != nil && len(g.masked)+len(g.carried) > 0 {
		e = e.WithArgs(e.Args...)
		e.Subquery = e.Subquery.SubstituteOuter(g.masked).SubstituteOuter(g.carried)
	}
	return e.MapArgs(func(arg *logical.Expr) *logical.Expr { return g.regroup(arg, at) })
}

func (b *binder) label(id logical.ColumnID) string {
	info := b.columns.Info(id)
	return info.Table + "." + info.Name
}
