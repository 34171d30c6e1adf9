package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// PostgreSQL's limits.
const (
	maxGroupingSets      = 4096
	maxCubeElements      = 12
	maxGroupingArguments = 31
)

// groupingSet lists expressions to group by. A plain GROUP BY is one set.
type groupingSet = []*logical.Expr

// groupingCall is a call of GROUPING.
type groupingCall struct {
	col  logical.ColumnID
	args []*logical.Expr
	at   int32
}

// groupingSets returns every combination of one set from each item of a GROUP BY.
func (b *binder) groupingSets(items []*pg.Node, sel *selection) []groupingSet {
	sets := []groupingSet{nil}
	for _, item := range items {
		var longer []groupingSet
		choices := b.setsOf(item, sel)
		if len(sets)*len(choices) > maxGroupingSets {
			b.fail(locate(item), sqlerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets)
			break
		}
		for _, set := range sets {
			for _, choice := range choices {
				longer = append(longer, slices.Concat(set, choice))
			}
		}
		sets = longer
	}
	return sets
}

func (b *binder) setsOf(item *pg.Node, sel *selection) (sets []groupingSet) {
	set := item.GetGroupingSet()
	if set == nil {
		return []groupingSet{b.groupKeys(item, sel)}
	}
	if set.Kind == pg.GroupingSetKind_GROUPING_SET_SETS {
		for _, member := range set.Content {
			sets = append(sets, b.setsOf(member, sel)...)
		}
		return sets
	}
	if set.Kind == pg.GroupingSetKind_GROUPING_SET_CUBE && len(set.Content) > maxCubeElements {
		b.fail(set.Location, sqlerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements)
		return []groupingSet{nil}
	}
	sets = []groupingSet{nil}
	for _, member := range set.Content {
		keys, extended := b.groupKeys(member, sel), sets
		if set.Kind == pg.GroupingSetKind_GROUPING_SET_ROLLUP {
			extended = sets[len(sets)-1:]
		}
		for _, shorter := range extended {
			sets = append(sets, slices.Concat(shorter, keys))
		}
	}
	return sets
}

// distinctSets drops the sets that repeat an earlier one, for GROUP BY DISTINCT.
func distinctSets(sets []groupingSet) (distinct []groupingSet) {
	within := func(a, b groupingSet) bool {
		return !slices.ContainsFunc(a, func(e *logical.Expr) bool { return !slices.ContainsFunc(b, e.Equal) })
	}
	for _, set := range sets {
		if !slices.ContainsFunc(distinct, func(other groupingSet) bool { return within(set, other) && within(other, set) }) {
			distinct = append(distinct, set)
		}
	}
	return distinct
}

// groupingCall registers a call with the innermost query whose columns it reads.
func (b *binder) groupingCall(f *pg.GroupingFunc, s *scope) *logical.Expr {
	call := groupingCall{args: b.exprs(f.Args, s), at: f.Location}
	for reads := logical.ColumnsOf(call.args); s.parent != nil && !reads.Empty() && !reads.Intersects(s.owned); {
		s = s.parent
	}
	switch {
	case len(f.Args) > maxGroupingArguments:
		return b.fail(f.Location, sqlerr.TooManyArguments, "GROUPING must have fewer than 32 arguments")
	case s.clause != "":
		return b.fail(f.Location, sqlerr.GroupingError, "grouping operations are not allowed in %s", s.clause)
	}
	for _, known := range s.groupings {
		if slices.EqualFunc(known.args, call.args, (*logical.Expr).Equal) {
			return b.columns.Ref(known.col)
		}
	}
	call.col = b.columns.Computed(types.Int4)
	s.groupings = append(s.groupings, call)
	return b.columns.Ref(call.col)
}

// groupingValue returns GROUPING's value in one set: a bit for each argument that is not in it.
func (g *grouping) groupingValue(call groupingCall, set groupingSet) *logical.Expr {
	var bits int64
	for _, arg := range call.args {
		if !slices.ContainsFunc(g.keys, func(key logical.Item) bool { return key.Expr.Equal(arg) }) {
			g.fail(call.at, sqlerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level")
		}
		bits = bits<<1 | types.BoolValue(!slices.ContainsFunc(set, arg.Equal)).Word
	}
	return logical.Const(types.IntValue(bits), types.Int4)
}

// overSets turns an aggregation by all keys into one by each of several sets, in a single pass.
// Every row, or if it can every group by all keys, is paired with every set, and its keys that are not in that set become NULL.
func (g *grouping) overSets(node *logical.Node, sets []groupingSet, calls []groupingCall) *logical.Node {
	node, finish := g.columns.InTwoSteps(node)
	// The table of sets has a set's number, whether it has each key, and its values of GROUPING.
	table := &logical.Node{Op: logical.OpValues, Cols: []logical.ColumnID{g.columns.Computed(types.Int8)}}
	for range g.keys {
		table.Cols = append(table.Cols, g.columns.Computed(types.Bool))
	}
	for range calls {
		table.Cols = append(table.Cols, g.columns.Computed(types.Int4))
	}
	var empty [][]*logical.Expr
	for number, set := range sets {
		row := []*logical.Expr{logical.Int8(int64(number))}
		for _, key := range g.keys {
			row = append(row, logical.Const(types.BoolValue(slices.ContainsFunc(set, key.Expr.Equal)), types.Bool))
		}
		for _, call := range calls {
			row = append(row, g.groupingValue(call, set))
		}
		if table.Rows = append(table.Rows, row); len(set) == 0 {
			empty = append(empty, row)
		}
	}

	// An empty set has a group even if there is no row, so it gets a stand-in that no aggregate counts.
	var merged []logical.ColumnID
	paired, standIn := relation{node: logical.Join(logical.InnerJoin, node.Input(), table)}, relation{node: &logical.Node{Op: logical.OpValues, Rows: empty}}
	standIn.node.Cols = g.columns.Copy(table.Cols)
	carry := func(value, otherwise *logical.Expr) logical.ColumnID {
		paired.columns, standIn.columns = append(paired.columns, column{expr: value}), append(standIn.columns, column{expr: cmp.Or(otherwise, logical.Null(value.Type))})
		merged = append(merged, g.columns.Computed(value.Type))
		return last(merged)
	}
	fromTable := func(at int) logical.ColumnID {
		return carry(g.columns.Ref(table.Cols[at]), g.columns.Ref(standIn.node.Cols[at]))
	}
	grouped := &logical.Node{Op: logical.OpAggregate, Keys: []logical.ColumnID{fromTable(0)}, Aggs: slices.Clone(node.Aggs)}
	g.masked = map[logical.ColumnID]*logical.Expr{}
	for i, key := range g.keys {
		value := g.columns.Ref(key.Col)
		g.keys[i].Col = carry(logical.Case(g.columns.Ref(table.Cols[1+i]), value, logical.Null(value.Type)), nil)
		g.columns.Label(g.keys[i].Col, g.columns.Info(key.Col).Table, g.columns.Info(key.Col).Name)
		grouped.Keys, g.masked[key.Col] = append(grouped.Keys, g.keys[i].Col), g.columns.Ref(g.keys[i].Col)
	}
	values := finish
	for i, call := range calls {
		grouped.Keys = append(grouped.Keys, fromTable(1+len(g.keys)+i))
		values = append(values, logical.Item{Col: call.col, Expr: g.columns.Ref(last(grouped.Keys))})
	}
	carried := map[logical.ColumnID]logical.ColumnID{0: carry(logical.True, logical.False)}
	follow := func(id logical.ColumnID) logical.ColumnID {
		if carried[id] == 0 {
			carried[id] = carry(g.columns.Ref(id), nil)
		}
		return carried[id]
	}
	for i := range grouped.Aggs {
		agg := &grouped.Aggs[i]
		for k := range agg.Args {
			agg.Args[k] = follow(agg.Args[k])
		}
		for k := range agg.Order {
			agg.Order[k].Col = follow(agg.Order[k].Col)
		}
		agg.Filter = follow(agg.Filter)
	}
	return g.columns.Extend(grouped.With(g.union(merged, paired, standIn)), values...)
}
