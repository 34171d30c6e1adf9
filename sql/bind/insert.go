package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func (b *binder) insert(stmt *pg.InsertStmt, outer *scope) relation {
	outer = b.with(stmt.WithClause, outer)
	t, names := b.target(stmt.Relation, stmt.OnConflictClause == nil)
	if b.err != nil {
		return failedRelation()
	}
	if t.table.IsRemote() && len(stmt.ReturningList) > 0 {
		b.unsupported(nowhere, "RETURNING from a foreign table") // Its server may store other values.
	}
	slots := b.slots(t.table, stmt.Cols, &scope{clause: "INSERT"})
	given := relation{node: logical.OneRow()}
	query := stmt.SelectStmt.GetSelectStmt()
	if isBareValues(query) {
		given = b.insertValues(query.ValuesLists, slots, stmt.Override, outer)
	} else if query != nil {
		given = b.query(query, outer)
	}
	b.checkCount(given.columns, slots, stmt.Cols)
	if b.err != nil {
		return failedRelation()
	}
	for i := 0; !isBareValues(query) && i < len(given.columns); i++ {
		if col := slots[i].Column; !b.checkGiven(col, stmt.Override) {
			given.columns[i].expr = b.defaultOf(col)
		}
	}
	b.needInsert(t, slots[:len(given.columns)])
	row := b.proposed(t, slots, given)
	var node *logical.Node
	if stmt.OnConflictClause != nil {
		node, row = b.onConflict(stmt.OnConflictClause, row, names, outer)
	} else {
		node = b.store(row.node, row, nil, nil, false)
	}
	return b.returning(node, stmt.ReturningList, &scope{parent: outer, sources: []source{b.namesOf(row, names)}})
}

func (b *binder) needInsert(t *stored, slots []slot) {
	b.need(t.object, catalog.Insert, AnyColumn)
	for _, to := range slots {
		b.need(t.object, catalog.Insert, to.at)
	}
}

func (b *binder) checkCount(given []column, slots []slot, named []*pg.Node) {
	switch {
	case len(given) > len(slots):
		b.fail(given[len(slots)].at, sqlerr.SyntaxError, "INSERT has more expressions than target columns")
	case len(given) < len(named):
		b.fail(locate(named[len(given)]), sqlerr.SyntaxError, "INSERT has more target columns than expressions")
	}
}

func isBareValues(stmt *pg.SelectStmt) bool {
	return len(stmt.GetValuesLists()) > 0 && stmt.WithClause == nil && len(stmt.SortClause) == 0 &&
		stmt.LimitCount == nil && stmt.LimitOffset == nil && len(stmt.LockingClause) == 0
}

// slot is where an INSERT puts one value of each row: a column, or a part of one.
type slot struct {
	// Column has the type of the part.
	catalog.Column
	at int
	// part is nil for a whole column.
	part *pg.ResTarget
}

func (b *binder) slots(table *catalog.Table, targets []*pg.Node, s *scope) (slots []slot) {
	for _, node := range targets {
		target := node.GetResTarget()
		at := b.targetColumn(table, target)
		if at < 0 {
			return nil
		}
		next := slot{Column: table.Columns[at], at: at}
		if len(target.Indirection) > 0 {
			next.part, next.Type = target, b.follow(logical.Null(next.Type), target.Indirection, s, target.Location).Type
		}
		if slices.ContainsFunc(slots, func(other slot) bool { return other.at == at && (other.part == nil || next.part == nil) }) {
			b.fail(target.Location, sqlerr.DuplicateColumn, "column \"%s\" specified more than once", target.Name)
		}
		slots = append(slots, next)
	}
	if len(targets) == 0 {
		for at, col := range table.Columns {
			slots = append(slots, slot{Column: col, at: at})
		}
	}
	return slots
}

// insertValues converts each cell straight to its column's type, with no common type in between.
func (b *binder) insertValues(lists []*pg.Node, slots []slot, override pg.OverridingKind, outer *scope) relation {
	s := &scope{parent: outer, clause: "VALUES", seriesAllowed: len(lists) == 1}
	defaults := map[int]*logical.Expr{}
	rows := b.valueRows(lists, s, func(i int, node *pg.Node) *logical.Expr {
		if i >= len(slots) {
			return b.fail(locate(node), sqlerr.SyntaxError, "INSERT has more expressions than target columns")
		} else if value := b.insertedValue(node, slots[i], override, s); value != nil {
			return value
		} else if defaults[i] == nil {
			defaults[i] = b.defaultOf(slots[i].Column)
		}
		return defaults[i]
	})
	if b.stopped() {
		return failedRelation()
	}
	if s.series != nil {
		rel := relation{node: expand(logical.OneRow(), s.series...)}
		for _, e := range rows[0] {
			rel.columns = append(rel.columns, column{expr: e})
		}
		return rel
	}
	var columnTypes []types.Type
	for i := range rows[0] {
		columnTypes = append(columnTypes, slots[i].Type)
	}
	return b.rowsRelation(rows, columnTypes)
}

// proposed computes the rows of an INSERT: source for some columns, and defaults for the others.
func (b *binder) proposed(t *stored, slots []slot, source relation) newRow {
	return b.newRow(t, source.node, b.withDefaults(t.table, slots, source.columns))
}

func (b *binder) withDefaults(table *catalog.Table, slots []slot, given []column) []*logical.Expr {
	exprs := make([]*logical.Expr, len(table.Columns))
	for i, value := range given {
		if to, col := slots[i], table.Columns[slots[i].at]; to.part != nil {
			exprs[to.at] = b.assignPart(cmp.Or(exprs[to.at], logical.Null(col.Type)), col, to.part, value.expr, &scope{clause: "INSERT"})
		} else {
			exprs[to.at] = b.assign(value.expr, col, "expression", value.at)
		}
	}
	for at, col := range table.Columns {
		if exprs[at] == nil {
			exprs[at] = b.defaultOf(col)
		} else {
			exprs[at] = b.assign(exprs[at], col, "expression", nowhere)
		}
	}
	return exprs
}

// checkGiven refuses a value for a column that makes its own, and reports whether the value is to be used.
func (b *binder) checkGiven(col catalog.Column, override pg.OverridingKind) bool {
	identity := col.Generated == catalog.IdentityByDefault || col.Generated == catalog.IdentityAlways
	switch {
	case identity && override == pg.OverridingKind_OVERRIDING_USER_VALUE:
		return false
	case col.Generated == catalog.Stored:
		b.report(nowhere, sqlerr.New(sqlerr.GeneratedAlways, "cannot insert a non-DEFAULT value into column \"%s\"", col.Name).
			WithDetail("Column \"%s\" is a generated column.", col.Name))
	case col.Generated == catalog.IdentityAlways && override != pg.OverridingKind_OVERRIDING_SYSTEM_VALUE:
		b.report(nowhere, sqlerr.New(sqlerr.GeneratedAlways, "cannot insert a non-DEFAULT value into column \"%s\"", col.Name).
			WithDetail("Column \"%s\" is an identity column defined as GENERATED ALWAYS.", col.Name).WithHint("Use OVERRIDING SYSTEM VALUE to override."))
	}
	return true
}

// insertedValue binds one value of a VALUES list, or returns nil if the column takes its default.
func (b *binder) insertedValue(node *pg.Node, to slot, override pg.OverridingKind, s *scope) *logical.Expr {
	if node.GetSetToDefault() != nil && to.part != nil {
		return b.unsupported(to.part.Location, "setting part of a column to DEFAULT")
	} else if node.GetSetToDefault() != nil || !b.checkGiven(to.Column, override) {
		return nil
	}
	return b.assign(b.expr(node, s), to.Column, "expression", locate(node))
}
