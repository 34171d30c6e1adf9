package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// ordering is one item of ORDER BY, before its entry has a column.
type ordering struct {
	entry int
	key   logical.SortKey
}

func (b *binder) orderBy(items []*pg.Node, sel *selection) []ordering {
	var order []ordering
	for _, item := range items {
		by := item.GetSortBy()
		order = append(order, ordering{b.entry(by.Node, sel, "ORDER BY"), b.direction(by)})
	}
	return order
}

// key settles the type of a value by which rows are sorted or told apart.
func (b *binder) key(e *logical.Expr, at int32) *logical.Expr {
	if err := e.Type.CheckOrdered("an equality"); err != nil {
		b.report(at, err)
	}
	return b.settle(e)
}

func (b *binder) direction(by *pg.SortBy) logical.SortKey {
	using := builtinName(by.UseOp)
	if using != "" && using != "<" && using != ">" {
		b.fail(by.Location, sqlerr.WrongObjectType, "operator %s is not a valid ordering operator", using)
	}
	descending := by.SortbyDir == pg.SortByDir_SORTBY_DESC || using == ">"
	nullsFirst := by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST || descending && by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
	return logical.SortKey{Descending: descending, NullsFirst: nullsFirst}
}

func sortKeysOf(order []ordering, ids []logical.ColumnID) (keys []logical.SortKey) {
	var seen logical.Set
	for _, item := range order {
		if item.key.Col = ids[item.entry]; !seen.Has(item.key.Col) {
			seen.Add(item.key.Col)
			keys = append(keys, item.key)
		}
	}
	return keys
}

func distinctOn(clause []*pg.Node) bool { return len(clause) > 0 && clause[0].GetNode() != nil }

// distinctKeys returns the entries that DISTINCT or DISTINCT ON compares.
func (b *binder) distinctKeys(clause []*pg.Node, order []ordering, sel *selection) (keys []int) {
	switch {
	case distinctOn(clause):
		for _, node := range clause {
			keys = append(keys, b.entry(node, sel, "DISTINCT ON"))
		}
		unsorted := slices.Clone(keys)
		for _, item := range order {
			same := func(key int) bool { return sel.entries[key].expr.Equal(sel.entries[item.entry].expr) }
			if len(unsorted) > 0 && !slices.ContainsFunc(keys, same) {
				b.fail(locate(clause[0]), sqlerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
			}
			unsorted = slices.DeleteFunc(unsorted, same)
		}
	case len(clause) > 0:
		for _, item := range order {
			if item.entry >= sel.visible {
				b.fail(sel.entries[item.entry].at, sqlerr.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
			}
		}
		for i := range sel.visible {
			sel.entries[i].expr = b.key(sel.entries[i].expr, sel.entries[i].at)
			keys = append(keys, i)
		}
	}
	return keys
}

func (b *binder) limit(stmt *pg.SelectStmt, input *logical.Node, order []logical.SortKey, s *scope) *logical.Node {
	node := &logical.Node{Op: logical.OpLimit, Inputs: []*logical.Node{input}, Order: order}
	offset, count := b.rowCount(stmt.LimitOffset, s, "OFFSET"), b.rowCount(stmt.LimitCount, s, "LIMIT")
	// Binding runs no routine's statements, since a definition is also bound by those who only look at it.
	if variable := func(e *logical.Expr) bool { return e.HasSubquery() || e.Nests() || !e.Columns().Empty() }; variable(offset) || variable(count) {
		if stmt.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES {
			b.unsupported(nowhere, "WITH TIES with a count or offset that is computed by a query")
		}
		bounds := b.newProjection(logical.OneRow())
		node.Cols, node.Count = []logical.ColumnID{bounds.add(offset, ""), bounds.add(count, "")}, logical.NoLimit
		row := bounds.node()
		if row.Outer().Empty() {
			// This takes the row to the coordinator, where an input that is in order stays so.
			row = &logical.Node{Op: logical.OpLimit, Inputs: []*logical.Node{row}, Count: 1}
		}
		return node.With(logical.Join(logical.InnerJoin, input, row))
	}
	if stmt.LimitOffset != nil || stmt.LimitCount != nil {
		b.ctx.Incomplete = b.ctx.Incomplete || b.ctx.Describing
	}
	node.Offset, node.Count = b.computeBounds(offset, count)
	switch {
	case stmt.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES:
		return b.withTies(node)
	case stmt.LimitOffset != nil || node.Count != logical.NoLimit:
		// OFFSET 0 stays: people write it to keep conditions out of a subquery.
		return node
	case len(order) > 0:
		node.Op = logical.OpSort
		return node
	}
	return input
}

// rowCount binds the argument of LIMIT or OFFSET, which is NULL if the clause is absent.
func (b *binder) rowCount(node *pg.Node, s *scope, clause string) *logical.Expr {
	if node == nil {
		return logical.Null(types.Int8)
	}
	s.clause = clause
	e := b.require(b.expr(node, s), types.Int8, clause, locate(node))
	if e.Columns().Intersects(s.owned) {
		b.fail(locate(node), sqlerr.InvalidColumnReference, "argument of %s must not contain variables", clause)
	}
	return e
}

func (b *binder) computeBounds(offsetExpr, countExpr *logical.Expr) (offset, count int64) {
	values := [2]types.Value{types.Null, types.Null}
	for i, e := range []*logical.Expr{offsetExpr, countExpr} {
		if b.err == nil && !b.ctx.Describing && !e.IsNull() {
			var err error
			if values[i], err = eval.Value(e, b.ctx.Env); err != nil {
				b.report(nowhere, err)
			}
		}
	}
	offset, count, err := logical.Bounds(values[0], values[1])
	if err != nil {
		b.report(nowhere, err)
	}
	return offset, count
}
