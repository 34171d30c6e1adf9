package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Default binds an expression as the default of a column.
func Default(ctx *Context, expr *pg.Node, col catalog.Column) (*logical.Expr, error) {
	b := newBinder(ctx)
	return b.defaultExpr(expr, col), b.failure()
}

// OverRow binds an expression of a table's definition, which may read one row and nothing else.
// What is its name in messages, such as "check constraint".
func OverRow(ctx *Context, table *catalog.Object, expr *pg.Node, what string) (*logical.Expr, error) {
	b := newBinder(ctx)
	return b.ofRow(table, expr, what), b.failure()
}

// CheckCondition reports what is wrong with an expression as a condition on a table's rows.
func CheckCondition(ctx *Context, table *catalog.Object, expr *pg.Node, what, keyword string) error {
	b := newBinder(ctx)
	if b.require(b.ofRow(table, expr, what), types.Bool, keyword, locate(expr)).OnCoordinator() {
		b.unsupported(locate(expr), "a sequence, or a function that needs the session, in a "+keyword+" condition of a table")
	}
	return b.failure()
}

// Generation binds an expression as that of a generated column.
func Generation(ctx *Context, table *catalog.Object, expr *pg.Node, col catalog.Column) (*logical.Expr, error) {
	b := newBinder(ctx)
	return b.assign(b.ofRow(table, expr, "column generation expression"), col, "default expression", nowhere), b.failure()
}

func (b *binder) ofRow(table *catalog.Object, expr *pg.Node, what string) *logical.Expr {
	row := source{schema: table.Key.Schema, name: table.Key.Name, inDefinition: true}
	s := &scope{clause: what + "s"}
	for _, col := range table.Table.Columns {
		id := b.columns.Computed(col.Type)
		row.columns = append(row.columns, column{name: col.Name, expr: b.columns.Ref(id)})
		s.owned.Add(id)
	}
	s.sources = []source{row}
	if links := parse.All[*pg.SubLink](expr); len(links) > 0 {
		return b.fail(links[0].Location, sqlerr.FeatureNotSupported, "cannot use subquery in %s", what)
	}
	return b.expr(expr, s)
}

// ReadsColumn reports whether a view, or a view below it, names a column of a table or covers it with a star.
func ReadsColumn(ctx *Context, view *catalog.Object, table *catalog.Table, at int) (bool, error) {
	b := newBinder(ctx)
	root, _ := b.view(view)
	var named, scanned logical.Set
	for e := range b.places {
		named.AddAll(e.Columns())
	}
	seen := map[*logical.Node]bool{}
	var visit func(n *logical.Node)
	visit = func(n *logical.Node) {
		if n == nil || seen[n] {
			return
		}
		seen[n] = true
		// The columns of USING and NATURAL have no place in the text.
		named.AddAll(logical.ColumnsOf(n.Conds))
		for _, item := range n.Items {
			if n.Input().Op == logical.OpForeign && named.Has(item.Col) { // It is the check of a domain.
				named.AddAll(item.Expr.Columns())
			}
		}
		if i := slices.Index(n.Source, at); (n.Op == logical.OpScan || n.Op == logical.OpForeign) && n.Table.Generation == table.Generation && i >= 0 {
			scanned.Add(n.Cols[i])
		}
		for _, e := range slices.Concat(n.Exprs(), slices.Concat(n.Rows...)) {
			e.Contains(func(x *logical.Expr) bool { visit(x.Subquery); return false })
		}
		for _, input := range n.Inputs {
			visit(input)
		}
	}
	visit(root)
	for _, share := range b.shares {
		visit(share.Root)
	}
	return named.Intersects(scanned), b.failure()
}

// Literals binds one of an object's Texts, and returns the constant that each of its string literals became, by its position.
func Literals(ctx *Context, object *catalog.Object, text *string) (map[int32]*logical.Expr, error) {
	b := newBinder(ctx)
	b.storedLiterals, b.calledLevel = map[int32]*logical.Expr{}, 1
	row, col := object, catalog.Column{Type: types.Bool}
	switch {
	case object.Definition() != nil && text == &object.Definition().Query:
		b.view(object)
		return b.storedLiterals, b.failure()
	case object.Routine != nil:
		for i, a := range object.Routine.Arguments {
			if row = DomainRow(types.Bool); text == &object.Routine.Arguments[i].Default {
				col.Type = a.Type
			}
		}
	case object.Type != nil:
		if row = DomainRow(object.Type.Of); text == &object.Type.Default {
			col.Type = object.Type.Over
		}
	default:
		for i := range object.Table.Columns {
			if text == &object.Table.Columns[i].Default {
				col = object.Table.Columns[i]
			}
		}
		if slices.ContainsFunc(object.Table.Indexes, func(index catalog.Index) bool { return slices.Contains(index.Texts(), text) }) ||
			slices.ContainsFunc(object.Table.PartitionKeys(), func(key catalog.PartitionKey) bool { return key.Text == *text }) && col.Name == "" {
			col.Type = types.Text // Any value can be assigned to it.
		}
	}
	b.inStored(*text, func(stmt *pg.Node) {
		b.assign(b.ofRow(row, storedExpr(stmt), "definition"), col, "expression", nowhere)
	})
	return b.storedLiterals, b.failure()
}
