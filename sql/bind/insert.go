package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func (b *binder) insert(stmt *pg.InsertStmt) *logical.Query {
	outer := b.with(stmt.WithClause, nil)
	found, _ := b.resolve(stmt.Relation)
	switch {
	case b.err != nil:
	case stmt.OnConflictClause != nil:
		b.unsupported(stmt.OnConflictClause.Location, "ON CONFLICT")
	case len(stmt.ReturningList) > 0:
		b.unsupported(locate(stmt.ReturningList[0]), "RETURNING")
	case found.View != nil:
		b.unsupported(stmt.Relation.Location, "inserting into a view")
	case found.Rows != nil:
		b.fail(nowhere, sqlerr.InsufficientPrivilege, "permission denied: \"%s\" is a system catalog", found.Key.Name)
	}
	if b.err != nil {
		return nil
	}
	table := found.Table
	positions := b.targetColumns(table, stmt.Cols)
	source := relation{node: logical.OneRow()}
	if query := stmt.SelectStmt.GetSelectStmt(); isBareValues(query) {
		source = b.insertValues(query.ValuesLists, table, positions, outer)
	} else if query != nil {
		source = b.query(query, outer)
	}
	switch given := len(source.columns); {
	case given > len(positions):
		b.fail(source.columns[len(positions)].at, sqlerr.SyntaxError, "INSERT has more expressions than target columns")
	case given < len(stmt.Cols):
		b.fail(locate(stmt.Cols[given]), sqlerr.SyntaxError, "INSERT has more target columns than expressions")
	}
	if b.err != nil {
		return nil
	}
	return b.store(table, positions[:len(source.columns)], source)
}

func isBareValues(stmt *pg.SelectStmt) bool {
	return len(stmt.GetValuesLists()) > 0 && stmt.WithClause == nil && len(stmt.SortClause) == 0 &&
		stmt.LimitCount == nil && stmt.LimitOffset == nil && len(stmt.LockingClause) == 0
}

func (b *binder) targetColumns(table *catalog.Table, targets []*pg.Node) (positions []int) {
	for _, node := range targets {
		target := node.GetResTarget()
		switch at := table.ColumnIndex(target.Name); {
		case at < 0:
			b.fail(target.Location, sqlerr.UndefinedColumn, "column \"%s\" of relation \"%s\" does not exist", target.Name, table.Name)
		case slices.Contains(positions, at):
			b.fail(target.Location, sqlerr.DuplicateColumn, "column \"%s\" specified more than once", target.Name)
		case len(target.Indirection) > 0:
			b.unsupported(target.Location, "inserting into part of a column")
		default:
			positions = append(positions, at)
		}
	}
	if len(targets) == 0 {
		for at := range table.Columns {
			positions = append(positions, at)
		}
	}
	return positions
}

// insertValues converts each cell straight to its column's type, with no common type in between.
func (b *binder) insertValues(lists []*pg.Node, table *catalog.Table, positions []int, outer *scope) relation {
	s := &scope{parent: outer, clause: "VALUES", seriesAllowed: len(lists) == 1}
	defaults := map[int]*logical.Expr{}
	rows := b.valueRows(lists, func(i int, node *pg.Node) *logical.Expr {
		switch {
		case i >= len(positions):
			return b.fail(locate(node), sqlerr.SyntaxError, "INSERT has more expressions than target columns")
		case node.GetSetToDefault() == nil:
			return b.assign(b.expr(node, s), table.Columns[positions[i]], "expression", locate(node))
		case defaults[i] == nil:
			defaults[i] = b.defaultOf(table.Columns[positions[i]])
		}
		return defaults[i]
	})
	if b.stopped() {
		return failedRelation()
	}
	if s.series != nil {
		rel := relation{node: expand(logical.OneRow(), *s.series)}
		for _, e := range rows[0] {
			rel.columns = append(rel.columns, column{expr: e})
		}
		return rel
	}
	var columnTypes []types.Type
	for i := range rows[0] {
		columnTypes = append(columnTypes, table.Columns[positions[i]].Type)
	}
	return b.rowsRelation(rows, columnTypes)
}

// store returns the query that inserts source into some columns, and defaults into the others.
func (b *binder) store(table *catalog.Table, positions []int, source relation) *logical.Query {
	rel := relation{node: source.node}
	for at, col := range table.Columns {
		value := column{name: col.Name}
		if i := slices.Index(positions, at); i >= 0 {
			value.expr = b.assign(source.columns[i].expr, col, "expression", source.columns[i].at)
		} else {
			value.expr = b.defaultOf(col)
		}
		rel.columns = append(rel.columns, value)
	}
	rel = b.materialize(rel)
	return &logical.Query{Root: rel.node, Output: rel.ids(), Target: table}
}

func (b *binder) defaultOf(col catalog.Column) *logical.Expr {
	value := logical.Null(col.Type)
	if col.Default != "" {
		b.inStored(col.Default, func(stmt *pg.Node) {
			value = b.defaultExpr(stmt.GetSelectStmt().TargetList[0].GetResTarget().Val, col)
		})
	}
	return value
}

func (b *binder) defaultExpr(node *pg.Node, col catalog.Column) *logical.Expr {
	e := b.expr(node, &scope{clause: "DEFAULT expressions"})
	if e.HasSubquery() {
		return b.fail(locate(node), sqlerr.FeatureNotSupported, "cannot use subquery in DEFAULT expression")
	}
	return b.assign(e, col, "default expression", locate(node))
}

func (b *binder) assign(e *logical.Expr, col catalog.Column, what string, at int32) *logical.Expr {
	if converted := b.convert(e, col.Type, function.Assignment, at); converted != nil {
		return converted
	}
	return b.report(at, sqlerr.New(sqlerr.DatatypeMismatch, "column \"%s\" is of type %s but %s is of type %s", col.Name, col.Type.Base(), what, e.Type.Base()).
		WithHint("You will need to rewrite or cast the expression."))
}
