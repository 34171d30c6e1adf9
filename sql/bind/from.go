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

// SegmentColumnName is the hidden column that tells which segment holds a row.
const SegmentColumnName = "gp_segment_id"

// from binds a FROM list, and puts its names in s.
func (b *binder) from(items []*pg.Node, s *scope) *logical.Node {
	node := logical.OneRow()
	for i, item := range items {
		right, sources := b.fromItem(item, s.parent, s.sources)
		s.sources = b.combine(s.sources, sources)
		if i == 0 {
			node = right
		} else {
			node = logical.Join(logical.InnerJoin, node, right)
		}
	}
	s.owned = node.OutputSet()
	return node
}

func (b *binder) combine(left, right []source) []source {
	for _, r := range right {
		for _, l := range left {
			if r.name != "" && r.name == l.name && (r.schema == l.schema || r.schema == "" || l.schema == "") {
				b.fail(nowhere, sqlerr.DuplicateAlias, "table name \"%s\" specified more than once", r.name)
			}
		}
	}
	return slices.Concat(left, right)
}

// fromItem binds one item, which sees the earlier ones if it is lateral.
func (b *binder) fromItem(item *pg.Node, outer *scope, earlier []source) (*logical.Node, []source) {
	if b.stopped() {
		return logical.OneRow(), nil
	}
	switch n := item.Node.(type) {
	case *pg.Node_RangeVar:
		node, from := b.named(n.RangeVar, outer)
		return node, []source{b.aliased(node, from, n.RangeVar.Alias)}
	case *pg.Node_RangeSubselect:
		if n.RangeSubselect.Lateral {
			outer = lateralScope(outer, earlier, "FROM clause of their own query level")
		}
		rel := b.materialize(b.subselect(n.RangeSubselect.Subquery, outer))
		return rel.node, []source{b.aliased(rel.node, source{columns: rel.columns}, n.RangeSubselect.Alias)}
	case *pg.Node_RangeFunction:
		if call := distRandomCall(n.RangeFunction); call != nil {
			node, from := b.distRandom(call)
			return node, []source{b.aliased(node, from, n.RangeFunction.Alias)}
		}
		node, from := b.fromFunction(n.RangeFunction, lateralScope(outer, earlier, "functions in FROM"))
		return node, []source{b.aliased(node, from, n.RangeFunction.Alias)}
	case *pg.Node_JoinExpr:
		return b.join(n.JoinExpr, outer, earlier)
	case *pg.Node_RangeTableSample:
		node, from := b.sampled(n.RangeTableSample, lateralScope(outer, earlier, "TABLESAMPLE"))
		return node, []source{from}
	default:
		b.unsupported(locate(item), NodeKind(item)+" in FROM")
	}
	return logical.OneRow(), nil
}

func lateralScope(outer *scope, sources []source, clause string) *scope {
	s := &scope{parent: outer, sources: sources, clause: clause}
	for _, from := range sources {
		for _, col := range slices.Concat(from.columns, from.hidden) {
			s.owned.AddAll(col.expr.Columns())
		}
	}
	return s
}

// aliased renames a source, and labels its columns for messages and EXPLAIN.
func (b *binder) aliased(node *logical.Node, from source, alias *pg.Alias) source {
	if alias != nil {
		from.schema, from.name = "", alias.Aliasname
		from.columns = b.renamed(from.columns, alias.Colnames, "table \""+from.name+"\"", nowhere)
	}
	for _, col := range slices.Concat(from.columns, from.hidden) {
		if col.expr.Kind == logical.KindColumn && b.columns.Info(col.expr.Col).Table == "" {
			b.columns.Label(col.expr.Col, from.name, col.name)
		}
	}
	if node.Name == "" {
		node.Name = from.name
	}
	return from
}

func (b *binder) renamed(columns []column, names []*pg.Node, owner string, at int32) []column {
	if len(names) > len(columns) {
		b.fail(at, sqlerr.InvalidColumnReference, "%s has %d columns available but %d columns specified", owner, len(columns), len(names))
		return columns
	}
	columns = slices.Clone(columns)
	for i, name := range Strings(names) {
		columns[i].name = name
	}
	return columns
}

// named binds a reference to a CTE, table or view.
func (b *binder) named(v *pg.RangeVar, s *scope) (*logical.Node, source) {
	if with := s.findCTE(v); with != nil {
		rel := b.readCTE(with, v.Location)
		shown := max(len(rel.columns)-with.added, 0)
		return rel.node, source{name: v.Relname, columns: rel.columns[:shown:shown], hidden: rel.columns[shown:]}
	}
	found, width := b.resolve(v)
	if b.err != nil {
		return logical.OneRow(), source{}
	}
	b.need(found.Object, catalog.Select, AnyColumn)
	from := source{schema: found.Key.Schema, name: found.Key.Name, object: found.Object}
	var node *logical.Node
	var ids []logical.ColumnID
	switch {
	case found.View != nil:
		node, ids = b.view(found.Object)
	case found.IsForeign():
		return b.foreign(found.Object, width, v.Location)
	case found.Virtual != nil:
		node, from.hidden = b.virtual(found)
		ids = node.Cols[:len(found.Table.Columns)]
	default:
		t := b.scanObject(found.Object, found.Tree).only(v)
		t.scan.Changes, from = found.Changes, b.sourceOf(t)
		from.columns, from.object = from.columns[:min(width, len(from.columns))], found.Object
		return t.scan, b.guarded(from)
	}
	for i, col := range found.Columns()[:min(width, len(ids))] {
		from.columns = append(from.columns, column{name: col.Name, expr: b.columns.Ref(ids[i])})
	}
	return node, b.guarded(from)
}

// resolve finds a relation, and how many of its columns the statement sees.
func (b *binder) resolve(v *pg.RangeVar) (found Relation, width int) {
	use := catalog.Use{Written: WrittenName(v), Resolved: WrittenName(v)}
	if len(b.views) > 0 {
		uses := last(b.views).Definition().Uses
		use = uses[slices.IndexFunc(uses, func(u catalog.Use) bool { return u.Written == use.Written })]
	}
	found, err := b.ctx.Resolve(use.Resolved)
	if err != nil {
		b.report(v.Location, err)
		return found, 0
	}
	if len(b.views) == 0 {
		use.Resolved, use.Columns = found.Key, len(found.Columns())
		if !slices.Contains(b.ctx.Uses, use) {
			b.ctx.Uses = append(b.ctx.Uses, use)
		}
	}
	return found, use.Columns
}

func (b *binder) virtual(found Relation) (node *logical.Node, hidden []column) {
	node = &logical.Node{Op: logical.OpVirtual, Virtual: found.Virtual}
	b.ctx.Incomplete = true
	for at, col := range found.Table.Columns {
		node.Cols, node.Source = append(node.Cols, b.columns.Computed(col.Type)), append(node.Source, at)
	}
	if found.System {
		id := b.columns.Computed(types.ObjectID)
		node.Cols, node.Source, hidden = append(node.Cols, id), append(node.Source, len(node.Source)), []column{{name: TableColumnName, expr: b.columns.Ref(id)}}
	}
	return node, hidden
}

func (b *binder) view(view *catalog.Object) (*logical.Node, []logical.ColumnID) {
	if slices.Contains(b.views, view) {
		b.fail(nowhere, sqlerr.InvalidObjectDefinition, "infinite recursion detected in rules for relation \"%s\"", view.Key.Name)
		return logical.OneRow(), nil
	}
	rel := failedRelation()
	b.views = append(b.views, view)
	b.inStored(view.Definition().Query, func(stmt *pg.Node) { rel = b.materialize(b.subselect(stmt, nil)) })
	b.views = b.views[:len(b.views)-1]
	return rel.node, rel.ids()
}

// inStored parses a statement from the catalog and hands it to bind.
func (b *binder) inStored(text string, bind func(stmt *pg.Node)) {
	b.stored++
	if stmts, err := parse.Parse(text); err != nil {
		b.fail(nowhere, sqlerr.From(err).Code, "%v", err)
	} else {
		outer := b.text
		b.text = &statementText{root: stmts[0].Node}
		bind(stmts[0].Node)
		b.text = outer
	}
	b.stored--
}
