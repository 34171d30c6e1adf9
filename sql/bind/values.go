package bind

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func (b *binder) values(lists []*pg.Node, outer *scope) relation {
	s := &scope{parent: outer, clause: "VALUES"}
	rows := b.valueRows(lists, s, func(_ int, node *pg.Node) *logical.Expr { return b.expr(node, s) })
	if b.stopped() {
		return failedRelation()
	}
	columnTypes := make([]types.Type, len(rows[0]))
	cells := make([]*logical.Expr, len(rows))
	for i := range columnTypes {
		for r, row := range rows {
			cells[r] = row[i]
		}
		cells, columnTypes[i] = b.unify("VALUES", cells, func(r int) int32 {
			written := lists[r].GetList().Items
			return locate(written[min(i, len(written)-1)])
		})
		for r, row := range rows {
			row[i] = cells[r]
		}
	}
	return b.rowsRelation(rows, columnTypes)
}

func (b *binder) valueRows(lists []*pg.Node, s *scope, bind func(position int, node *pg.Node) *logical.Expr) [][]*logical.Expr {
	rows := make([][]*logical.Expr, len(lists))
	for r, list := range lists {
		items := b.withoutStars(list.GetList().Items, s)
		if r > 0 && len(items) != len(rows[0]) {
			b.fail(locate(list.GetList().Items[0]), sqlerr.SyntaxError, "VALUES lists must all be the same length")
			break
		}
		rows[r] = make([]*logical.Expr, len(items))
		for i, item := range items {
			rows[r][i] = bind(i, item)
		}
	}
	return rows
}

// rowsRelation returns rows of expressions as a relation. Those that read a column or hold
// a subquery are each projected from an empty row, which the optimizer knows how to unnest.
func (b *binder) rowsRelation(rows [][]*logical.Expr, columnTypes []types.Type) relation {
	var ids []logical.ColumnID
	var columns []column
	for i, t := range columnTypes {
		name := fmt.Sprintf("column%d", i+1)
		ids = append(ids, b.columns.Add(logical.ColumnInfo{Name: name, Type: t}))
		columns = append(columns, column{name: name, expr: b.columns.Ref(ids[i]), at: nowhere})
	}
	dependent := func(row []*logical.Expr) bool {
		return !logical.ColumnsOf(row).Empty() || slices.ContainsFunc(row, (*logical.Expr).HasSubquery)
	}
	if !slices.ContainsFunc(rows, dependent) {
		return relation{&logical.Node{Op: logical.OpValues, Cols: ids, Rows: rows}, columns}
	}
	arms := make([]relation, len(rows))
	for r, row := range rows {
		arms[r].node = logical.OneRow()
		for _, e := range row {
			arms[r].columns = append(arms[r].columns, column{expr: e})
		}
	}
	return relation{b.union(ids, arms...), columns}
}
