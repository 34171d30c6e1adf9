package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// column is a name for a value.
type column struct {
	name string
	expr *logical.Expr
	// at is where an output column's expression was written.
	at int32
	// guard, if set, is what reading it needs.
	guard  *Access
	origin logical.Origin
}

// relation is a bound query. Its columns are expressions over the node's output, so that
// a literal can still take its type from an enclosing INSERT or UNION.
type relation struct {
	node    *logical.Node
	columns []column
}

func failedRelation() relation { return relation{node: logical.OneRow()} }

// ids returns the columns of a materialized relation.
func (r relation) ids() []logical.ColumnID {
	ids := make([]logical.ColumnID, len(r.columns))
	for i, col := range r.columns {
		ids[i] = col.expr.Col
	}
	return ids
}

// materialize makes each of a relation's columns an output column of its node.
func (b *binder) materialize(rel relation) relation {
	p := b.newProjection(rel.node)
	columns := make([]column, len(rel.columns))
	var taken logical.Set
	var copies []logical.Item
	for i, col := range rel.columns {
		id := p.add(b.settle(col.expr), col.name)
		if taken.Has(id) {
			// Columns of one value are still two, of which a query may group by either.
			value := b.columns.Ref(id)
			id = b.columns.Add(logical.ColumnInfo{Name: col.name, Type: value.Type})
			copies = append(copies, logical.Item{Col: id, Expr: value})
		}
		taken.Add(id)
		columns[i] = col
		columns[i].expr = b.columns.Ref(id)
	}
	return relation{b.columns.Extend(p.node(), copies...), columns}
}

// projection collects the expressions that some operator needs as columns.
type projection struct {
	columns *logical.Columns
	input   *logical.Node
	items   []logical.Item
}

func (b *binder) newProjection(input *logical.Node) *projection {
	return &projection{columns: b.columns, input: input}
}

// add returns a column that holds e.
func (p *projection) add(e *logical.Expr, name string) logical.ColumnID {
	if e.Kind == logical.KindColumn && p.input.OutputSet().Has(e.Col) && p.columns.Info(e.Col).Type == e.Type {
		return e.Col
	}
	for _, item := range p.items {
		if item.Expr == e || item.Expr.Equal(e) && !e.Volatile() {
			return item.Col
		}
	}
	id := p.columns.Add(logical.ColumnInfo{Name: name, Type: e.Type})
	p.items = append(p.items, logical.Item{Col: id, Expr: e})
	return id
}

func (p *projection) node() *logical.Node { return p.columns.Extend(p.input, p.items...) }

// source is an entry of FROM, as names see it.
type source struct {
	schema, name string
	columns      []column
	// hidden columns are left out of a star.
	hidden []column
	// joined marks a table whose columns, unless qualified, are reached through a join.
	joined bool
	// barred marks the left side of a right or full join, as its right side sees it.
	barred bool
	// stored is set for a table.
	stored *stored
	// object is set for a relation of the catalog, and rowType for a lone function. They give the type of a whole row.
	object  *catalog.Object
	rowType types.Type
	// segment is set for gp_dist_random, to the one that each row is from.
	segment *logical.Expr
	// inDefinition marks the row that a constraint, index or generated column reads.
	inDefinition bool
	// present, if set, is NULL where an outer join found no row of the entry.
	present *logical.Expr
}

// scope is one level of names. A query has one, and makes short-lived ones for ON and LATERAL.
type scope struct {
	parent  *scope
	sources []source
	ctes    map[string]*cte
	// clause names the clause being bound if that forbids aggregates, as WHERE does.
	clause string
	// owned holds the columns of the query's FROM.
	owned logical.Set

	aggregates   []aggregateCall
	groupings    []groupingCall
	windows      []*windowCall
	namedWindows []*pg.Node
	// series has the set-returning calls of the select list, and seriesAllowed whether one may appear.
	series        []logical.Item
	seriesAllowed bool
	// tableFunction is the call that is an item of FROM.
	tableFunction *pg.FuncCall
	// inlinedRows, if set, lets that call be replaced by its query, which it then gets.
	inlinedRows *inlinedRows
}

func (b *binder) columnRef(ref *pg.ColumnRef, s *scope) *logical.Expr {
	names := Strings(ref.Fields)
	name, qualifier := last(names), names[:len(names)-1]
	if name == "" && len(qualifier) == 0 {
		return b.fail(ref.Location, sqlerr.SyntaxError, "improper use of \"*\"")
	} else if name == "" {
		return b.wholeRow(b.findSource(qualifier, s, ref.Location), ref.Location)
	}
	var found *logical.Expr
	if len(qualifier) > 0 {
		from := b.findSource(qualifier, s, ref.Location)
		from.joined = false
		if found = b.findColumn([]source{from}, name, ref.Location); found == nil {
			return b.fail(ref.Location, sqlerr.UndefinedColumn, "column %s.%s does not exist", last(qualifier), name)
		}
	}
	for level := s; found == nil && level != nil; level = level.parent {
		found = b.findColumn(level.sources, name, ref.Location)
	}
	if found == nil {
		if len(s.sourcesNamed("", name)) > 0 {
			return b.wholeRow(b.findSource(names, s, ref.Location), ref.Location)
		}
		return b.fail(ref.Location, sqlerr.UndefinedColumn, "column \"%s\" does not exist", name)
	}
	return b.placed(found, ref.Location)
}

func (b *binder) placed(e *logical.Expr, at int32) *logical.Expr {
	own := *e
	b.places[&own] = at
	return &own
}

func (b *binder) findColumn(sources []source, name string, at int32) (found *logical.Expr) {
	for _, from := range sources {
		if from.joined {
			continue
		}
		for _, columns := range [][]column{from.columns, from.hidden} {
			matched := false
			for _, col := range columns {
				if col.name != name {
					continue
				}
				if found != nil {
					return b.fail(at, sqlerr.AmbiguousColumn, "column reference \"%s\" is ambiguous", name)
				}
				b.demand(col.guard)
				found, matched = col.expr, true
			}
			if matched {
				b.checkLateral(from, at)
				break
			}
		}
	}
	return found
}

func (b *binder) checkLateral(from source, at int32) {
	if from.barred {
		b.report(at, sqlerr.New(sqlerr.InvalidColumnReference, "invalid reference to FROM-clause entry for table \"%s\"", from.name).
			WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference."))
	}
}

// sourcesNamed returns the entries with a name at the nearest level that has any.
func (s *scope) sourcesNamed(schema, name string) (found []source) {
	for ; s != nil && len(found) == 0; s = s.parent {
		for _, from := range s.sources {
			if from.name == name && (schema == "" || schema == from.schema) {
				found = append(found, from)
			}
		}
	}
	return found
}

func (b *binder) findSource(qualifier []string, s *scope, at int32) source {
	name, schema := last(qualifier), ""
	if len(qualifier) > 1 {
		schema = qualifier[len(qualifier)-2]
	}
	found := s.sourcesNamed(schema, name)
	switch {
	case len(qualifier) > 3:
		b.fail(at, sqlerr.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(qualifier, "."))
	case len(qualifier) == 3 && qualifier[0] != b.ctx.Env.Database:
		b.unsupported(at, "a cross-database reference")
	case len(found) == 0:
		b.fail(at, sqlerr.UndefinedTable, "missing FROM-clause entry for table \"%s\"", name)
	case len(found) > 1:
		b.fail(at, sqlerr.AmbiguousAlias, "table reference \"%s\" is ambiguous", name)
	default:
		b.checkLateral(found[0], at)
		return found[0]
	}
	return source{}
}

// star returns the columns that * or name.* stands for.
func (b *binder) star(ref *pg.ColumnRef, s *scope) []column {
	var columns []column
	names := Strings(ref.Fields)
	switch record, rest := b.variable(names); {
	case len(rest) == 1 && record.Type.IsRecord() && len(s.sourcesNamed("", names[len(names)-2])) == 0:
		if columns = fieldsOf(record); record.Type == types.Record {
			b.variableField(record, names[len(names)-2], "")
		}
	case len(names) > 1:
		columns = append(columns, b.findSource(names[:len(names)-1], s, ref.Location).columns...)
	case len(s.sources) == 0:
		b.fail(ref.Location, sqlerr.SyntaxError, "SELECT * with no tables specified is not valid")
	default:
		columns = visibleColumns(s.sources)
	}
	for i, col := range columns {
		b.demand(col.guard)
		columns[i].expr, columns[i].at = b.placed(col.expr, ref.Location), ref.Location
	}
	return columns
}

func visibleColumns(sources []source) (columns []column) {
	for _, from := range sources {
		if !from.joined {
			columns = append(columns, from.columns...)
		}
	}
	return columns
}

// settle gives text as its type to a literal or parameter that context has not typed.
func (b *binder) settle(e *logical.Expr) *logical.Expr {
	if e.Type == types.Unknown {
		return b.implicit(e, types.Text, nowhere)
	}
	return e
}
