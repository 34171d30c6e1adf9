package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// stored is a scan of a table, with what is needed to claim its rows.
type stored struct {
	table *catalog.Table
	name  catalog.Key
	scan  *logical.Node
	// The rest is set for a table that the statement names. tableID is the column of the id of each
	// row's table or leaf, and newTableID that for each row that is stored in a partitioned one.
	object              *catalog.Object
	partitions          *logical.Partitions
	tableID, newTableID logical.ColumnID
}

func (b *binder) scan(table *catalog.Table, name catalog.Key) *stored {
	node := &logical.Node{Op: logical.OpScan, Table: table}
	add := func(t types.Type, source int) {
		node.Cols, node.Source = append(node.Cols, b.columns.Computed(t)), append(node.Source, source)
	}
	for i, col := range table.Columns {
		add(col.Type, i)
	}
	if add(types.Int8, logical.RowIDColumn); table.Distribution.Policy != catalog.Replicated {
		add(types.Int4, logical.SegmentColumn)
	}
	return &stored{table: table, name: name, scan: node}
}

// address returns the column of the row's id, that of its segment unless the table is replicated, and that of its leaf if it is partitioned.
func (t *stored) address() []logical.ColumnID {
	hidden := t.scan.Cols[len(t.table.Columns):]
	if t.tableID != 0 && t.partitions == nil {
		hidden = hidden[:len(hidden)-1]
	}
	return slices.Clip(hidden)
}

// sourceOf returns the table's names.
func (b *binder) sourceOf(t *stored) source {
	from := source{schema: t.name.Schema, name: t.name.Name, stored: t}
	for i, col := range t.table.Columns {
		from.columns = append(from.columns, column{name: col.Name, expr: b.columns.Ref(t.scan.Cols[i])})
	}
	if address := t.address(); len(address) > 1 {
		from.hidden = []column{{name: SegmentColumnName, expr: b.columns.Ref(address[1])}}
	}
	if t.tableID != 0 {
		from.hidden = append(from.hidden, column{name: TableColumnName, expr: b.columns.Ref(t.tableID)})
	}
	return from
}

// target binds the table that a statement writes to. Both results are empty after an error.
func (b *binder) target(v *pg.RangeVar, onlyAdds bool) (*stored, source) {
	if b.err != nil {
		return nil, source{}
	}
	object, err := b.ctx.Target(WrittenName(v))
	if err != nil {
		b.report(v.Location, err)
		return nil, source{}
	}
	b.checkForeignWrite(object.Table, onlyAdds)
	t := b.scanObject(object, nil).only(v)
	from := b.sourceOf(t)
	from.object = object
	return t, b.aliased(t.scan, b.guarded(from), v.Alias)
}

func (b *binder) newWrite(t *stored) *logical.Write {
	w := &logical.Write{Table: t.table, Name: t.name}
	b.writes = append(b.writes, w)
	return w
}

// claim locks or removes the table's row in each row of input for which when, if given, is true.
func (b *binder) claim(input *logical.Node, t *stored, kind logical.ClaimKind, when *logical.Expr) *logical.Node {
	node := &logical.Node{Op: logical.OpClaim, Inputs: []*logical.Node{input}, Write: b.newWrite(t), Keys: t.address(), Test: when, Partitions: t.partitions}
	node.Write.Claim, node.Write.Counted = kind, kind == logical.Delete && len(b.ctes) == 0
	if kind >= logical.Replace && t.table.Distribution.Policy == catalog.Replicated {
		for _, other := range b.writes {
			if other != node.Write && other.Claim >= logical.Replace && other.Table.Generation == t.table.Generation {
				other.Contested, node.Write.Contested = true, true
			}
		}
	}
	return node
}

// newRow is the version of a row that is to be stored.
type newRow struct {
	*stored
	// node computes the columns values, one for each of the table's.
	node   *logical.Node
	values []logical.ColumnID
}

// newRow computes a row from an expression for each column that is not generated.
func (b *binder) newRow(t *stored, input *logical.Node, exprs []*logical.Expr) newRow {
	row := newRow{stored: t, values: make([]logical.ColumnID, len(exprs))}
	for _, generated := range []bool{false, true} {
		p := b.newProjection(input)
		for i, col := range t.table.Columns {
			switch {
			case generated != (col.Generated == catalog.Stored):
			case generated:
				row.values[i] = p.add(b.assign(b.overRow(col.Default, row), col, "default expression", nowhere), col.Name)
			default:
				row.values[i] = p.add(relabel(exprs[i], col.Type), col.Name)
			}
		}
		input = p.node()
	}
	row.node = input
	return row
}

// namesOf returns the row's columns under the names that a source gives the table's.
func (b *binder) namesOf(row newRow, like source) source {
	from := source{schema: like.schema, name: like.name, object: like.object}
	for i, id := range row.values {
		if id != 0 {
			from.columns = append(from.columns, column{name: row.table.Columns[i].Name, expr: b.columns.Ref(id)})
			if i < len(like.columns) {
				from.columns[len(from.columns)-1].guard = like.columns[i].guard
			}
		}
	}
	if row.table.Distribution.Policy != catalog.Replicated {
		from.hidden = []column{{name: SegmentColumnName, expr: logical.Builtin("gp_execution_segment")}}
	}
	if row.newTableID != 0 {
		from.hidden = append(from.hidden, column{name: TableColumnName, expr: b.columns.Ref(row.newTableID)})
	} else if row.object != nil {
		from.hidden = append(from.hidden, column{name: TableColumnName, expr: logical.Const(types.IntValue(int64(row.object.ID)), types.ObjectID)})
	}
	return from
}

// overRow binds an expression from the catalog that reads a row's columns.
func (b *binder) overRow(text string, row newRow) *logical.Expr {
	value := logical.Null(types.Unknown)
	b.inStored(text, func(stmt *pg.Node) {
		s := &scope{sources: []source{b.namesOf(row, source{name: row.table.Name})}, clause: "constraints"}
		value = b.expr(storedExpr(stmt), s)
	})
	return value
}

// store inserts a new row for each row of input, which gives its columns, for which when is true.
// Of those that replace old versions, which may be all, assigned lists the columns that may differ.
func (b *binder) store(input *logical.Node, row newRow, when *logical.Expr, assigned []int, allReplace bool) *logical.Node {
	w, table := b.newWrite(row.stored), row.table
	node := &logical.Node{Op: logical.OpInsert, Inputs: []*logical.Node{input}, Write: w, Keys: slices.Clone(row.values), Test: when, Conds: b.checks(row)}
	w.Counted, w.Assigned = len(b.ctes) == 0, slices.Clone(assigned)
	for i, col := range table.Columns {
		if col.Generated == catalog.Stored && len(assigned) > 0 && !slices.Contains(assigned, i) {
			w.Assigned = append(w.Assigned, i)
		}
	}
	var keyColumns []int
	rekeyed := false
	for i, index := range table.Indexes {
		changed := slices.ContainsFunc(index.Columns, func(at int) bool { return slices.Contains(w.Assigned, at) })
		if index.Unique && (changed || !allReplace) {
			w.Unique = append(w.Unique, i)
		}
		if index.Unique {
			keyColumns, rekeyed = append(keyColumns, index.Columns...), rekeyed || changed
		}
	}
	if table.InTree() {
		b.route(node, row.stored, allReplace)
	} else if rekeyed && len(table.Referrers) > 0 {
		w.Prior = slices.Compact(slices.Sorted(slices.Values(keyColumns)))
	}
	for _, at := range w.Prior {
		node.Keys = append(node.Keys, row.scan.Cols[at])
	}
	return node
}

// checks binds the conditions of the table's CHECK constraints.
func (b *binder) checks(row newRow) (conds []*logical.Expr) {
	for _, check := range row.table.Checks {
		conds = append(conds, b.require(b.overRow(check.Condition, row), types.Bool, "CHECK", nowhere))
		if last(conds).OnCoordinator() {
			b.unsupported(nowhere, "a function that needs the session in a CHECK condition")
		}
	}
	return conds
}

// returning binds a RETURNING list, which may be empty.
func (b *binder) returning(node *logical.Node, list []*pg.Node, s *scope) relation {
	if len(list) == 0 || b.stopped() {
		return relation{node: node}
	}
	s.clause, s.owned = "RETURNING", node.OutputSet()
	return relation{node, b.selectList(list, s).entries}
}

// assignments binds a SET list, and returns the new value of each column that it names, by position.
func (b *binder) assignments(t *stored, list []*pg.Node, s *scope) map[int]*logical.Expr {
	table, values, inParts := t.table, map[int]*logical.Expr{}, map[int]bool{}
	// These are the source of the SET (a, b) = ... whose columns are being bound.
	var subquery relation
	var fields []*pg.Node
	s.clause = "UPDATE"
	for _, node := range list {
		target := node.GetResTarget()
		at := b.targetColumn(table, target)
		if _, repeated := values[at]; repeated && (len(target.Indirection) == 0 || !inParts[at]) {
			b.fail(nowhere, sqlerr.SyntaxError, "multiple assignments to same column \"%s\"", target.Name)
		}
		if b.stopped() {
			break
		}
		b.need(t.object, catalog.Update, at)
		col, value := table.Columns[at], target.Val
		set := func(e *logical.Expr, place int32) {
			if inParts[at] = len(target.Indirection) > 0; inParts[at] {
				values[at] = b.assignPart(cmp.Or(values[at], b.columns.Ref(t.scan.Cols[at])), col, target, e, s)
			} else {
				values[at] = b.assign(e, col, "expression", place)
			}
		}
		if multi := value.GetMultiAssignRef(); multi != nil && multi.Source.GetSubLink() != nil {
			link := multi.Source.GetSubLink()
			if multi.Colno == 1 {
				subquery = b.materialize(b.subselect(link.Subselect, s))
			}
			if len(subquery.columns) != int(multi.Ncolumns) {
				b.fail(link.Location, sqlerr.SyntaxError, "number of columns does not match number of values")
			} else if b.checkUpdatable(col) {
				set(logical.Scalar(subquery.node, subquery.columns[multi.Colno-1].expr), link.Location)
			}
			continue
		} else if multi != nil {
			if multi.Colno == 1 {
				fields = b.withoutStars(multi.Source.GetRowExpr().GetArgs(), s)
			}
			if multi.Source.GetRowExpr() == nil {
				b.fail(locate(multi.Source), sqlerr.FeatureNotSupported, "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression")
			}
			if len(fields) != int(multi.Ncolumns) {
				b.fail(locate(multi.Source), sqlerr.SyntaxError, "number of columns does not match number of values")
				break
			}
			value = fields[multi.Colno-1]
		}
		if value.GetSetToDefault() != nil && len(target.Indirection) > 0 {
			b.unsupported(target.Location, "setting part of a column to DEFAULT")
		} else if value.GetSetToDefault() != nil {
			values[at] = b.defaultOf(col)
		} else if b.checkUpdatable(col) {
			set(b.expr(value, s), locate(value))
		}
	}
	for at := range inParts {
		// A domain checks the finished value.
		values[at] = b.assign(values[at], table.Columns[at], "expression", nowhere)
	}
	return values
}

func (b *binder) checkUpdatable(col catalog.Column) bool {
	if col.Generated >= catalog.IdentityAlways {
		b.fail(nowhere, sqlerr.GeneratedAlways, "column \"%s\" can only be updated to DEFAULT", col.Name)
	}
	return b.err == nil
}

func (b *binder) targetColumn(table *catalog.Table, target *pg.ResTarget) int {
	at := table.ColumnIndex(target.Name)
	if at < 0 {
		b.fail(target.Location, sqlerr.UndefinedColumn, "column \"%s\" of relation \"%s\" does not exist", target.Name, table.Name)
	}
	return at
}

// updated returns an expression for each column of a row after some assignments.
func (b *binder) updated(t *stored, assignments map[int]*logical.Expr) []*logical.Expr {
	exprs := make([]*logical.Expr, len(t.table.Columns))
	for i := range exprs {
		if exprs[i] = assignments[i]; exprs[i] == nil {
			exprs[i] = b.columns.Ref(t.scan.Cols[i])
		}
	}
	return exprs
}

func (b *binder) defaultOf(col catalog.Column) *logical.Expr {
	value, text := logical.Null(col.Type), b.ctx.DefaultOf(col)
	switch {
	case col.Generated == catalog.Stored:
	case text != "":
		b.inStored(text, func(stmt *pg.Node) { value = b.defaultExpr(storedExpr(stmt), col) })
	case col.Type.Domain() != 0:
		value = b.constrained(logical.Null(col.Type.Underlying()), col.Type)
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
