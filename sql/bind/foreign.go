package bind

import (
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// foreign binds the read of a foreign table, of which the statement sees so many columns.
func (b *binder) foreign(object *catalog.Object, width int, at int32) (*logical.Node, source) {
	table := object.Table
	if !table.Foreign.Readable() {
		b.report(at, sqlerr.New(sqlerr.WrongObjectType, "cannot read from writable external table \"%s\"", table.Name).WithHint("Create the table as READABLE instead."))
	}
	if b.ctx.Incomplete = true; table.IsRemote() {
		table = table.Clone()
		table.Foreign = new(*table.Foreign)
		if table.Foreign.Schema = object.Key.Schema; len(b.views) > 0 {
			table.Foreign.Reader = last(b.views).Owner()
		}
	}
	rel := relation{node: &logical.Node{Op: logical.OpForeign, Table: table}}
	read := func(t types.Type, source int) *logical.Expr {
		id := b.columns.Computed(t)
		rel.node.Cols, rel.node.Source = append(rel.node.Cols, id), append(rel.node.Source, source)
		return b.columns.Ref(id)
	}
	for i, col := range table.Columns[:min(width, len(table.Columns))] {
		// Nothing has checked these values against their domains yet.
		rel.columns = append(rel.columns, column{name: col.Name, expr: b.assign(read(col.Type.Underlying(), i), col, "expression", at)})
	}
	shown := len(rel.columns)
	rel.columns = append(rel.columns, column{name: SegmentColumnName, expr: read(types.Int4, logical.SegmentColumn)})
	rel = b.materialize(rel)
	return rel.node, b.guarded(source{schema: object.Key.Schema, name: object.Key.Name, object: object, columns: rel.columns[:shown:shown], hidden: rel.columns[shown:]})
}

// checkForeignWrite refuses all that a statement may do to a foreign table but add rows to a writable one.
func (b *binder) checkForeignWrite(table *catalog.Table, onlyAdds bool) {
	switch {
	case table.Foreign == nil:
	case !onlyAdds:
		b.unsupported(nowhere, "UPDATE, DELETE, MERGE or ON CONFLICT on foreign table \""+table.Name+"\"")
	case !table.Foreign.Writable():
		b.report(nowhere, sqlerr.New(sqlerr.WrongObjectType, "cannot write to readable external table \"%s\"", table.Name).WithHint("Create the table as WRITABLE instead."))
	}
	b.ctx.Incomplete = b.ctx.Incomplete || table.Foreign != nil
}
