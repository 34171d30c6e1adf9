package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file binds set-returning functions, in a select list and in FROM.

// series registers a set-returning call with its query, and returns the column of its values.
func (b *binder) series(call *logical.Expr, s *scope, at int32) *logical.Expr {
	if !s.seriesAllowed {
		return b.fail(at, sqlerr.FeatureNotSupported, "set-returning functions are not allowed here")
	}
	known := slices.IndexFunc(s.series, func(item logical.Item) bool { return b.alike(item.Expr, call) })
	if known < 0 || call.Volatile() {
		known, s.series = len(s.series), append(s.series, logical.Item{Col: b.columns.Computed(call.Type), Expr: call})
	}
	return b.columns.Ref(s.series[known].Col)
}

// withoutSeries forbids set-returning calls until the result is called.
func (s *scope) withoutSeries() (restore func()) {
	allowed := s.seriesAllowed
	s.seriesAllowed = false
	return func() { s.seriesAllowed = allowed }
}

func columnsOf(items []logical.Item) (ids logical.Set) {
	for _, item := range items {
		ids.Add(item.Col)
	}
	return ids
}

// expand runs calls in step with each other, but each after those whose values it takes.
func expand(input *logical.Node, calls ...logical.Item) *logical.Node {
	for len(calls) > 0 {
		node, pending := &logical.Node{Op: logical.OpExpand, Inputs: []*logical.Node{input}}, columnsOf(calls)
		var later []logical.Item
		for _, call := range calls {
			if call.Expr.Columns().Intersects(pending) {
				later = append(later, call)
			} else {
				node.Items = append(node.Items, call)
			}
		}
		input, calls = node, later
	}
	return input
}

// expandKeys runs the calls that GROUP BY reads, which come before the grouping.
func (b *binder) expandKeys(input *logical.Node, keys []*logical.Expr, s *scope) *logical.Node {
	reads := logical.ColumnsOf(keys)
	var early []logical.Item
	for i, call := range slices.Backward(s.series) {
		if reads.Has(call.Col) {
			reads.AddAll(call.Expr.Columns())
			early, s.series = append(early, call), slices.Delete(s.series, i, i+1)
		}
	}
	if reads.Intersects(s.aggregateColumns().Union(s.windowColumns())) {
		b.fail(nowhere, sqlerr.GroupingError, "aggregate and window functions are not allowed in GROUP BY")
	}
	s.owned = s.owned.Union(columnsOf(early))
	return expand(input, early...)
}

// tableFunction is one call of an item of FROM.
type tableFunction struct {
	name string
	call *logical.Expr
	// defined has the columns of its definition list. Unlike a record's fields, they may be of domains.
	defined []types.Field
}

func (b *binder) fromFunction(f *pg.RangeFunction, s *scope) (*logical.Node, source) {
	if items := f.Functions[0].GetList().Items; len(f.Functions) == 1 && !f.Ordinality && len(f.Coldeflist)+len(items[1].GetList().GetItems()) == 0 {
		s.inlinedRows = &inlinedRows{}
	}
	functions := b.tableFunctions(f, s)
	if b.stopped() {
		return logical.OneRow(), source{}
	} else if rows := s.inlinedRows; rows != nil && rows.node != nil {
		name := cmp.Or(f.Alias.GetAliasname(), functions[0].name)
		if !rows.result.IsRecord() {
			rows.columns[0].name = cmp.Or(rows.columns[0].name, name)
		}
		return rows.node, source{name: name, columns: rows.columns, rowType: rows.result}
	}
	from := source{name: cmp.Or(f.Alias.GetAliasname(), functions[0].name)}
	var items []logical.Item
	for _, each := range functions {
		call, name := each.call, each.name
		if len(functions) == 1 {
			name = from.name
		}
		if call.Kind == logical.KindCall {
			name = cmp.Or(call.Function().Column, name)
		}
		if !returnsSet(call) && (len(functions) > 1 || f.Ordinality || call.Type.IsRecord()) {
			call = construct(function.OneRow, call.Type, call)
		}
		if returnsSet(call) {
			items = append(items, logical.Item{Col: b.columns.Computed(call.Type), Expr: call})
			call = b.columns.Ref(last(items).Col)
		}
		if call.Type.IsRecord() {
			columns := fieldsOf(call)
			for i, f := range each.defined {
				columns[i].expr = b.implicit(columns[i].expr, f.Type, nowhere)
			}
			from.columns = append(from.columns, columns...)
		} else {
			from.columns = append(from.columns, column{name: name, expr: call})
		}
	}
	if f.Ordinality {
		items = append(items, logical.Item{Col: b.columns.Computed(types.Int8), Expr: logical.Call(function.Ordinality)})
		from.columns = append(from.columns, column{name: "ordinality", expr: b.columns.Ref(last(items).Col)})
	} else if len(functions) == 1 {
		from.rowType = functions[0].call.Type
	}
	rel := b.materialize(relation{expand(logical.OneRow(), items...), from.columns})
	from.columns = rel.columns
	return rel.node, from
}

func returnsSet(e *logical.Expr) bool { return e.Kind == logical.KindCall && e.Function().Rows != nil }

func (b *binder) tableFunctions(f *pg.RangeFunction, s *scope) (functions []tableFunction) {
	for _, item := range f.Functions {
		node, definitions := item.GetList().Items[0], item.GetList().Items[1].GetList().GetItems()
		if len(f.Coldeflist) > 0 && (len(definitions) > 0 || len(f.Functions) > 1 || f.Ordinality) {
			b.fail(locate(node), sqlerr.SyntaxError, "a column definition list must follow its one function, inside ROWS FROM()")
		} else if len(f.Coldeflist) > 0 {
			definitions = f.Coldeflist
		}
		if c := node.GetFuncCall(); len(c.GetArgs()) > 1 && builtinName(c.Funcname) == "unnest" && len(definitions) == 0 {
			for _, arg := range c.Args {
				functions = append(functions, tableFunction{name: "unnest", call: b.function("unnest", c.Location, b.expr(arg, s))})
			}
			continue
		}
		s.tableFunction = node.GetFuncCall()
		call := b.settle(b.expr(node, s))
		name, _ := b.columnName(node)
		defined := b.definedColumns(definitions)
		functions = append(functions, tableFunction{name, b.withDefinitions(call, defined, locate(node)), defined})
	}
	return functions
}

func (b *binder) definedColumns(definitions []*pg.Node) (fields []types.Field) {
	for _, node := range definitions {
		def := node.GetColumnDef()
		if slices.ContainsFunc(fields, func(f types.Field) bool { return f.Name == def.Colname }) {
			b.fail(def.Location, sqlerr.DuplicateColumn, "column name \"%s\" specified more than once", def.Colname)
		}
		fields = append(fields, types.Field{Name: def.Colname, Type: b.typeName(def.TypeName)})
	}
	return fields
}

// withDefinitions gives a call that returns just "record" the columns that the query defines for it.
func (b *binder) withDefinitions(call *logical.Expr, fields []types.Field, at int32) *logical.Expr {
	anonymous := call.Type.OID == types.RecordOID && (call.Kind != logical.KindCall || len(call.Function().Result.Fields()) == 0)
	switch {
	case len(fields) == 0 && anonymous:
		return b.fail(at, sqlerr.SyntaxError, `a column definition list is required for functions returning "record"`)
	case len(fields) == 0:
		return call
	case !anonymous:
		return b.fail(at, sqlerr.SyntaxError, `a column definition list is only allowed for functions returning "record"`)
	}
	sameType := func(x, y types.Field) bool {
		return x.Type.OID == y.Type.OID && x.Type.Shape == y.Type.Underlying().Shape
	}
	if call.Type != types.Record && !slices.EqualFunc(call.Type.Fields(), fields, sameType) {
		return b.fail(at, sqlerr.DatatypeMismatch, "function return row and query-specified return row do not match")
	}
	return call.WithType(b.recordType(fields, at))
}
