package bind

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// selection is the select list of a query, followed by the hidden entries that ORDER BY,
// GROUP BY and DISTINCT ON have added.
type selection struct {
	scope   *scope
	entries []column
	visible int
}

func (b *binder) subselect(node *pg.Node, outer *scope) relation {
	if node.GetSelectStmt() == nil {
		b.unsupported(nowhere, NodeKind(node)+" as a query")
	}
	return b.query(node.GetSelectStmt(), outer)
}

func (b *binder) query(stmt *pg.SelectStmt, outer *scope) relation {
	switch {
	case b.stopped():
	case stmt.IntoClause != nil:
		b.fail(stmt.IntoClause.Rel.Location, sqlerr.SyntaxError, "SELECT ... INTO is not allowed here")
	case len(stmt.LockingClause) > 0 && (stmt.Larg != nil || len(stmt.ValuesLists) > 0):
		b.unsupported(nowhere, "FOR UPDATE or FOR SHARE with a set operation or VALUES")
	case stmt.Larg != nil:
		outer = b.with(stmt.WithClause, outer)
		return b.ordered(stmt, b.setOperation(stmt, outer), outer)
	case len(stmt.ValuesLists) > 0:
		outer = b.with(stmt.WithClause, outer)
		return b.ordered(stmt, b.values(stmt.ValuesLists, outer), outer)
	default:
		return b.plainSelect(stmt, b.with(stmt.WithClause, outer))
	}
	return failedRelation()
}

func (b *binder) plainSelect(stmt *pg.SelectStmt, outer *scope) relation {
	s := &scope{parent: outer}
	node := b.from(stmt.FromClause, s)
	b.nameWindows(stmt.WindowClause, s)
	s.seriesAllowed = true
	sel := b.selectList(stmt.TargetList, s)
	s.seriesAllowed = false
	if stmt.WhereClause != nil {
		s.clause = "WHERE"
		node = logical.Filter(node, b.condition(stmt.WhereClause, s, "WHERE"))
		s.clause = ""
	}
	var having *logical.Expr
	if stmt.HavingClause != nil {
		having = b.condition(stmt.HavingClause, s, "HAVING")
		if having.Columns().Intersects(s.windowColumns()) {
			b.fail(locate(stmt.HavingClause), sqlerr.WindowingError, "window functions are not allowed in HAVING")
		}
	}
	s.seriesAllowed = true
	order := b.orderBy(stmt.SortClause, sel)
	sets := b.groupingSets(stmt.GroupClause, sel)
	if stmt.GroupDistinct {
		sets = distinctSets(sets)
	}
	distinct := b.distinctKeys(stmt.DistinctClause, order, sel)
	s.seriesAllowed = false
	if b.stopped() {
		return failedRelation()
	}
	if len(stmt.GroupClause) > 0 || having != nil || len(s.aggregates)+len(s.groupings) > 0 {
		node = b.group(node, sets, having, sel)
	}
	if b.stopped() {
		return failedRelation()
	}
	node = b.computeWindows(node, s.windows)
	rel := b.present(stmt, expand(node, s.series...), sel, order, distinct)
	if len(stmt.LockingClause) > 0 {
		rel.node = b.lockRows(stmt, rel.node, s, having != nil)
	}
	return rel
}

func (b *binder) selectList(targets []*pg.Node, s *scope) *selection {
	sel := &selection{scope: s}
	for _, node := range targets {
		target := node.GetResTarget()
		if columns, isStar := b.starred(target.Val, s); isStar {
			sel.entries = append(sel.entries, columns...)
		} else {
			value := b.expr(target.Val, s)
			sel.entries = append(sel.entries, column{name: b.targetName(target), expr: value, at: target.Location})
		}
		if len(sel.entries) > maxOutputColumns {
			b.fail(nowhere, sqlerr.TooManyColumns, "target lists can have at most %d entries", maxOutputColumns)
			break
		}
	}
	sel.visible = len(sel.entries)
	for i, entry := range sel.entries {
		sel.entries[i].origin = s.originOf(entry.expr)
	}
	return sel
}

func (s *scope) originOf(e *logical.Expr) logical.Origin {
	if e.Kind != logical.KindColumn {
		return logical.Origin{}
	}
	for _, from := range s.sources {
		switch at := slices.IndexFunc(from.columns, func(c column) bool { return c.expr.Kind == e.Kind && c.expr.Col == e.Col && c.expr.Type == e.Type }); {
		case at < 0:
		case from.object != nil:
			return logical.Origin{Relation: uint32(from.object.ID), Number: uint16(at + 1)}
		case from.columns[at].origin.Relation != 0:
			return from.columns[at].origin
		}
	}
	return logical.Origin{}
}

// ordered applies ORDER BY and LIMIT to a set operation or VALUES.
func (b *binder) ordered(stmt *pg.SelectStmt, rel relation, outer *scope) relation {
	s := &scope{parent: outer, sources: []source{{columns: rel.columns}}, clause: "ORDER BY", owned: rel.node.OutputSet()}
	sel := &selection{scope: s, entries: slices.Clone(rel.columns), visible: len(rel.columns)}
	order := b.orderBy(stmt.SortClause, sel)
	if stmt.Larg != nil && len(sel.entries) > sel.visible {
		b.report(sel.entries[sel.visible].at, sqlerr.New(sqlerr.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
			WithDetail("Only result column names can be used, not expressions or functions."))
	}
	if b.stopped() {
		return failedRelation()
	}
	return b.present(stmt, rel.node, sel, order, nil)
}

// present computes the select list, and applies DISTINCT, ORDER BY and LIMIT.
func (b *binder) present(stmt *pg.SelectStmt, node *logical.Node, sel *selection, order []ordering, distinct []int) relation {
	p := b.newProjection(node)
	ids := make([]logical.ColumnID, len(sel.entries))
	// As in PostgreSQL, a call that may write is made after the sort, and for no row past the limit.
	var late []int
	for i, entry := range sel.entries {
		if len(order) > 0 && len(distinct)+len(stmt.LockingClause) == 0 && entry.expr.MayWrite() && !slices.ContainsFunc(order, func(o ordering) bool { return o.entry == i }) {
			if entry.expr = p.takeSubqueries(entry.expr); !entry.expr.HasSubquery() {
				late, sel.entries[i] = append(late, i), entry
				continue
			}
		}
		if entry.expr.Type != types.Unknown {
			ids[i] = p.add(entry.expr, entry.name)
			sel.entries[i].expr = b.columns.Ref(ids[i])
		}
	}
	node = p.node()
	var keys logical.Set
	for _, entry := range distinct {
		keys.Add(ids[entry])
	}
	sortKeys := sortKeysOf(order, ids)
	if distinctOn(stmt.DistinctClause) {
		node = &logical.Node{Op: logical.OpLimit, Inputs: []*logical.Node{node}, Keys: keys.List(), Order: sortKeys, Count: 1}
	} else if len(distinct) > 0 {
		node = logical.Aggregate(node, keys.List())
	}
	return relation{b.computeLate(b.limit(stmt, node, sortKeys, sel.scope), stmt.LimitOffset != nil, sel, late), sel.entries[:sel.visible]}
}

// takeSubqueries makes columns of the arguments that hold subqueries, whose joins would undo a sort.
func (p *projection) takeSubqueries(e *logical.Expr) *logical.Expr {
	if e.HasSubquery() && !e.MayWrite() {
		return p.columns.Ref(p.add(e, ""))
	} else if e.Kind == logical.KindCall {
		return e.MapArgs(p.takeSubqueries)
	}
	return e
}

// computeLate computes some entries for the rows that a limit has left, and those that its offset skips.
func (b *binder) computeLate(node *logical.Node, hasOffset bool, sel *selection, late []int) *logical.Node {
	if len(late) == 0 {
		return node
	}
	var skipped int64
	if hasOffset && node.Op == logical.OpLimit && node.Offset > 0 && node.Count <= math.MaxInt64-node.Offset {
		node = node.Copy()
		if skipped, node.Offset = node.Offset, 0; node.Count != logical.NoLimit {
			node.Count += skipped
		}
	}
	p := b.newProjection(node)
	for _, i := range late {
		sel.entries[i].expr = b.columns.Ref(p.add(sel.entries[i].expr, sel.entries[i].name))
	}
	if skipped == 0 {
		return p.node()
	}
	return &logical.Node{Op: logical.OpLimit, Inputs: []*logical.Node{p.node()}, Offset: skipped, Count: logical.NoLimit}
}

// entry finds the entry that an item of ORDER BY, GROUP BY or DISTINCT ON means, or adds one.
func (b *binder) entry(node *pg.Node, sel *selection, clause string) int {
	at := b.entryByName(node, sel, clause)
	if at < 0 {
		e := b.settle(b.expr(node, sel.scope))
		if at = slices.IndexFunc(sel.entries, func(c column) bool { return b.alike(c.expr, e) }); at < 0 {
			at, sel.entries = len(sel.entries), append(sel.entries, column{expr: e, at: locate(node)})
		}
	}
	sel.entries[at].expr = b.key(sel.entries[at].expr, locate(node))
	return at
}

// entryByName applies the SQL-92 rules: a bare name or number means an output column.
func (b *binder) entryByName(node *pg.Node, sel *selection, clause string) int {
	found := -1
	if constant := node.GetAConst(); constant != nil {
		switch position := int(constant.GetIval().GetIval()); {
		case constant.GetIval() == nil:
			b.fail(constant.Location, sqlerr.SyntaxError, "non-integer constant in %s", clause)
		case position < 1 || position > sel.visible:
			b.fail(constant.Location, sqlerr.InvalidColumnReference, "%s position %d is not in select list", clause, position)
		default:
			found = position - 1
		}
	}
	ref := node.GetColumnRef()
	if len(ref.GetFields()) != 1 {
		return found
	}
	name := Strings(ref.Fields)[0]
	if clause == "GROUP BY" && b.findColumn(sel.scope.sources, name, ref.Location) != nil {
		return found
	}
	for i, entry := range sel.entries[:sel.visible] {
		switch {
		case entry.name != name:
		case found < 0:
			found = i
		case !b.alike(entry.expr, sel.entries[found].expr):
			b.fail(ref.Location, sqlerr.AmbiguousColumn, "%s \"%s\" is ambiguous", clause, name)
		}
	}
	return found
}
