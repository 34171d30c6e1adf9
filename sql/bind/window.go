package bind

import (
	"cmp"
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// windowCall is a call of a window function whose inputs are still expressions.
type windowCall struct {
	col    logical.ColumnID
	at     int32
	window logical.Window
	// aggregate is set unless the window has a Func.
	aggregate function.ID
	order     []ordering
	// filter has the FILTER condition, if there is one, and bounds is as in logical.Agg.
	partition, orderBy, args, filter, bounds []*logical.Expr
}

func (w *windowCall) lists() [][]*logical.Expr {
	return [][]*logical.Expr{w.partition, w.orderBy, w.args, w.filter, w.bounds}
}

func (w *windowCall) same(other *windowCall) bool {
	return w.window == other.window && w.aggregate == other.aggregate && slices.Equal(w.order, other.order) &&
		slices.EqualFunc(w.lists(), other.lists(), func(a, b []*logical.Expr) bool {
			return slices.EqualFunc(a, b, func(x, y *logical.Expr) bool { return x.Equal(y) && !x.Volatile() })
		})
}

func (s *scope) windowColumns() (columns logical.Set) {
	for _, w := range s.windows {
		columns.Add(w.col)
	}
	return columns
}

// windowCall registers a call with its query, and returns the column of its values.
func (b *binder) windowCall(c *pg.FuncCall, name string, s *scope) *logical.Expr {
	switch {
	case s.clause != "":
		return b.fail(c.Location, sqlerr.WindowingError, "window functions are not allowed in %s", s.clause)
	case c.AggDistinct || len(c.AggOrder) > 0:
		return b.unsupported(c.Location, "DISTINCT or ORDER BY in the arguments of a window function")
	}
	defer s.withoutSeries()()
	w := &windowCall{at: c.Location}
	result := b.windowFunction(w, c, name, s)
	if c.AggFilter != nil {
		w.filter = []*logical.Expr{b.condition(c.AggFilter, s, "FILTER")}
	}
	def := b.windowDefinition(c.Over, s.namedWindows, true)
	for _, node := range def.PartitionClause {
		w.partition = append(w.partition, b.key(b.expr(node, s), locate(node)))
	}
	for i, item := range def.OrderClause {
		w.orderBy, w.order = append(w.orderBy, b.key(b.expr(item.GetSortBy().Node, s), c.Location)), append(w.order, ordering{i, b.direction(item.GetSortBy())})
	}
	b.frame(w, def, s)
	if logical.ColumnsOf(slices.Concat(w.lists()...)).Intersects(s.windowColumns()) {
		return b.fail(c.Location, sqlerr.WindowingError, "window function calls cannot be nested")
	}
	if at := slices.IndexFunc(s.windows, w.same); at >= 0 {
		return b.columns.Ref(s.windows[at].col)
	}
	w.col, s.windows = b.columns.Computed(result), append(s.windows, w)
	return b.columns.Ref(w.col)
}

// windowFunction resolves the function and its arguments, and returns its type.
func (b *binder) windowFunction(w *windowCall, c *pg.FuncCall, name string, s *scope) types.Type {
	args := b.exprs(c.Args, s)
	if at := slices.Index(logical.WindowFuncNames, name); at > 0 {
		if w.window.Func = logical.WindowFunc(at); c.AggFilter != nil {
			b.unsupported(c.Location, "FILTER for a window function that is not an aggregate")
		}
		if result, ok := b.windowArguments(w, args); ok {
			return result
		}
	}
	f, err := function.ResolveFunction(name, logical.TypesOf(args))
	switch {
	case err != nil:
		b.report(c.Location, err)
	case f.Aggregate == nil:
		b.fail(c.Location, sqlerr.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", name)
	default:
		w.aggregate, w.args = f.ID, b.apply(f, c.Location, args).Args
		return f.Result
	}
	return types.Text
}

// windowArguments converts the arguments of a function that only windows have, and reports whether they fit.
func (b *binder) windowArguments(w *windowCall, args []*logical.Expr) (result types.Type, ok bool) {
	count := func(at int) bool {
		args[at] = cmp.Or(b.convert(args[at], types.Int4, function.Implicit, w.at), args[at])
		return args[at].Type == types.Int4
	}
	switch w.args = args; w.window.Func {
	case logical.RowNumber, logical.Rank, logical.DenseRank:
		return types.Int8, len(args) == 0
	case logical.PercentRank, logical.CumeDist:
		return types.Float8, len(args) == 0
	case logical.Ntile:
		return types.Int4, len(args) == 1 && count(0)
	case logical.FirstValue, logical.LastValue:
		ok = len(args) == 1
	case logical.NthValue:
		ok = len(args) == 2 && count(1)
	default:
		ok = len(args) == 1 || len(args) > 1 && len(args) <= 3 && count(1)
	}
	if ok && len(args) == 3 {
		both, _ := b.unify(logical.WindowFuncNames[w.window.Func], []*logical.Expr{args[0], args[2]}, nil)
		args[0], args[2] = both[0], both[1]
	}
	if !ok {
		return result, false
	}
	args[0] = b.settle(args[0])
	return args[0].Type.Base(), true
}

// windowDefinition returns a window with what it takes from those of the WINDOW clause.
func (b *binder) windowDefinition(def *pg.WindowDef, named []*pg.Node, isUse bool) *pg.WindowDef {
	name := def.Refname
	if isUse && def.Name != "" {
		name = def.Name
	} else if name == "" {
		return def
	}
	at := slices.IndexFunc(named, func(node *pg.Node) bool { return node.GetWindowDef().Name == name })
	if at < 0 {
		b.fail(def.Location, sqlerr.UndefinedObject, "window \"%s\" does not exist", name)
		return def
	}
	base := b.windowDefinition(named[at].GetWindowDef(), named[:at], false)
	switch {
	case def.Refname == "":
		return base
	case len(def.PartitionClause) > 0:
		b.fail(def.Location, sqlerr.WindowingError, "cannot override PARTITION BY clause of window \"%s\"", name)
	case len(def.OrderClause) > 0 && len(base.OrderClause) > 0:
		b.fail(def.Location, sqlerr.WindowingError, "cannot override ORDER BY clause of window \"%s\"", name)
	case base.FrameOptions&frameNonDefault != 0:
		b.fail(def.Location, sqlerr.WindowingError, "cannot copy window \"%s\" because it has a frame clause", name)
	}
	return &pg.WindowDef{
		PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, def.OrderClause),
		FrameOptions: def.FrameOptions, StartOffset: def.StartOffset, EndOffset: def.EndOffset, Location: def.Location,
	}
}

// nameWindows gives a query its WINDOW clause.
func (b *binder) nameWindows(clause []*pg.Node, s *scope) {
	for i, node := range clause {
		def := node.GetWindowDef()
		if slices.ContainsFunc(clause[:i], func(other *pg.Node) bool { return other.GetWindowDef().Name == def.Name }) {
			b.fail(def.Location, sqlerr.WindowingError, "window \"%s\" is already defined", def.Name)
		}
		b.windowDefinition(def, clause[:i], false)
	}
	s.namedWindows = clause
}

// computeWindows adds a query's window functions to its rows, with one node for each partitioning and order.
func (b *binder) computeWindows(input *logical.Node, calls []*windowCall) *logical.Node {
	p, filters := b.newProjection(input), make([]logical.ColumnID, len(calls))
	for i, w := range calls {
		for _, filter := range w.filter {
			filters[i] = p.add(filter, "")
		}
	}
	p = b.newProjection(p.node())
	var nodes []*logical.Node
	for i, w := range calls {
		keys, order := logical.SetOf(p.addWhere(w.partition, 0)...).List(), sortKeysOf(w.order, p.addWhere(w.orderBy, 0))
		at := slices.IndexFunc(nodes, func(n *logical.Node) bool { return slices.Equal(n.Keys, keys) && slices.Equal(n.Order, order) })
		if at < 0 {
			at, nodes = len(nodes), append(nodes, &logical.Node{Op: logical.OpWindow, Keys: keys, Order: order})
		}
		nodes[at].Aggs = append(nodes[at].Aggs, logical.Agg{
			Col: w.col, Func: w.aggregate, Window: &w.window, Filter: filters[i], ArgTypes: logical.TypesOf(w.args),
			Args: p.addWhere(w.args, filters[i]), Bounds: p.addWhere(w.bounds, 0),
		})
	}
	// Those with no partitions gather the rows, so they go last.
	slices.SortStableFunc(nodes, func(x, y *logical.Node) int { return min(len(y.Keys), 1) - min(len(x.Keys), 1) })
	input = p.node()
	for _, node := range nodes {
		input = node.With(input)
	}
	return input
}

// withTies keeps the rows that a limit would, and those that tie with the last of them.
func (b *binder) withTies(limit *logical.Node) *logical.Node {
	if limit.Count == logical.NoLimit || limit.Count == 0 || limit.Count > math.MaxInt64-limit.Offset {
		return limit
	}
	rank := logical.Agg{Col: b.columns.Computed(types.Int8), Window: &logical.Window{Func: logical.Rank}}
	ranked := &logical.Node{Op: logical.OpWindow, Inputs: limit.Inputs, Order: limit.Order, Aggs: []logical.Agg{rank}}
	rest := limit.With(logical.Filter(ranked, logical.Compare(function.LessOrEqual, b.columns.Ref(rank.Col), logical.Int8(limit.Offset+limit.Count))))
	rest.Count = logical.NoLimit
	return rest
}
