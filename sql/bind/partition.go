package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/partition"
	"troupe/sql/types"
)

// TableColumnName is the hidden column that tells which table or partition holds a row.
const TableColumnName = "tableoid"

// scanObject is scan for a table of the catalog, with its partitions. Tree is given if it is not the latest.
func (b *binder) scanObject(object *catalog.Object, tree *catalog.Tree) *stored {
	t := b.scan(object.Table, object.Key)
	t.object, t.tableID = object, b.columns.Computed(types.ObjectID)
	t.scan.Cols, t.scan.Source, t.scan.TableID = append(t.scan.Cols, t.tableID), append(t.scan.Source, logical.TableIDColumn), object.ID
	if object.Table.Partitioning != nil {
		if tree == nil {
			tree = b.ctx.Catalog().Tree(object)
		}
		// Which partitions are read hangs on the parameters.
		b.ctx.Incomplete = true
		t.partitions = &logical.Partitions{Tree: tree, Bound: map[string]*logical.Expr{}}
		for _, text := range tree.KeyTexts {
			t.partitions.Bound[text] = b.overPositions(object.Table, text, types.Unknown)
		}
		t.scan.Partitions = t.partitions
	}
	return t
}

// only leaves a scan with its table's own rows, of which a partitioned one has none, if its name follows ONLY.
func (t *stored) only(v *pg.RangeVar) *stored {
	if parse.IsOnly(v) {
		t.scan.Partitions = nil
	}
	return t
}

// overPositions binds a text of the catalog as logical.Partitions holds it, and converts it to a type unless that is unknown.
func (b *binder) overPositions(table *catalog.Table, text string, t types.Type) *logical.Expr {
	own, value := newBinder(b.ctx), logical.Null(types.Unknown)
	own.inStored(text, func(stmt *pg.Node) {
		if value = own.ofRow(&catalog.Object{Key: catalog.Key{Name: table.Name}, Table: table}, storedExpr(stmt), "constraint"); t != types.Unknown {
			value = own.require(value, t, "CHECK", nowhere)
		}
	})
	if own.err != nil {
		return b.report(nowhere, own.err)
	}
	return value
}

// route makes an insertion into a table of a tree put each row in its leaf, or refuse it.
func (b *binder) route(insert *logical.Node, t *stored, allReplace bool) {
	insert.Partitions = &logical.Partitions{Fences: b.fences(t.object, t.table)}
	if t.partitions == nil {
		return
	}
	p := insert.Partitions
	p.Tree, p.Bound = t.partitions.Tree, map[string]*logical.Expr{}
	moves := !allReplace
	for text, key := range t.partitions.Bound {
		p.Bound[text] = key
		moves = moves || slices.ContainsFunc(insert.Write.Assigned, func(at int) bool { return key.Columns().Has(logical.ColumnID(at + 1)) })
	}
	if !moves {
		p.Unmoved = t.tableID
	}
	// The leaves have all of the table's checks among their own.
	t.newTableID = b.columns.Computed(types.ObjectID)
	insert.Conds, insert.Cols = nil, []logical.ColumnID{t.newTableID}
	for _, text := range p.Tree.CheckTexts {
		if p.Bound[text] = b.overPositions(t.table, text, types.Bool); p.Bound[text].OnCoordinator() {
			b.unsupported(nowhere, "a function that needs the session in a CHECK condition")
		}
	}
}

// fences returns the bounds that the rows of a partition are within, over some columns that include those of the keys.
func (b *binder) fences(member *catalog.Object, columns *catalog.Table) (fences []logical.Fence) {
	objects := b.ctx.Catalog()
	for _, parent := range objects.Ancestors(member) {
		own := &member.Table.Partition.Bound
		fence := logical.Fence{Scheme: parent.Table.Partitioning.Scheme(), Bounds: []*partition.Bound{own}}
		if own.Default {
			fence.Bounds = objects.Tree(parent).Level.Bounds
		}
		for _, key := range parent.Table.Partitioning.Keys {
			fence.Keys = append(fence.Keys, b.overPositions(columns, key.Text, types.Unknown))
		}
		fences, member = append(fences, fence), parent
	}
	return fences
}

// KeyColumns returns the names of the columns that a table's partition key reads.
func KeyColumns(table *catalog.Table) (names []string) {
	for _, key := range table.PartitionKeys() {
		if expr, err := parse.StoredExpression(key.Text); err == nil {
			names = append(names, parse.ColumnNames(expr)...)
		}
	}
	return names
}

// KeyPositions returns the position of each part of a table's partition key, or -1 for an expression.
func KeyPositions(table *catalog.Table) (positions []int) {
	for i, key := range table.PartitionKeys() {
		positions = append(positions, -1)
		if expr, _ := parse.StoredExpression(key.Text); expr.GetColumnRef() != nil {
			positions[i] = table.ColumnIndex(parse.ColumnNames(expr)[0])
		}
	}
	return positions
}

// WithinBounds binds the statement that fails if a row of a leaf belongs elsewhere. It reads just the columns of the keys.
func WithinBounds(ctx *Context, leaf *catalog.Object) (*logical.Query, error) {
	var read []string
	for _, parent := range ctx.Catalog().Ancestors(leaf) {
		read = append(read, KeyColumns(parent.Table)...)
	}
	table := &catalog.Table{Name: leaf.Table.Name, Generation: leaf.Table.Generation, Distribution: catalog.Distribution{Policy: catalog.Random}}
	table.Columns = slices.DeleteFunc(slices.Clone(leaf.Table.Columns), func(col catalog.Column) bool { return !slices.Contains(read, col.Name) })
	b := newBinder(ctx)
	scan := b.scan(table, leaf.Key).scan
	return b.finish(&logical.Query{Root: &logical.Node{
		Op: logical.OpCheck, Inputs: []*logical.Node{scan}, Table: table, Keys: scan.Cols[:len(table.Columns)], Partitions: &logical.Partitions{Fences: b.fences(leaf, table)},
	}})
}

// SameOverRow reports whether two texts of the catalog compute the same from a table's row.
func SameOverRow(ctx *Context, table *catalog.Table, one, other string) bool {
	b := newBinder(ctx)
	return one == other || one != "" && other != "" && b.overPositions(table, one, types.Unknown).Equal(b.overPositions(table, other, types.Unknown)) && b.err == nil
}
