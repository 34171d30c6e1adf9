package bind

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// construct returns a call of the function behind some syntax.
func construct(f *function.Func, t types.Type, args ...*logical.Expr) *logical.Expr {
	return logical.Call(f, args...).WithType(t)
}

func isConstruct(e *logical.Expr, f *function.Func) bool {
	return e.Kind == logical.KindCall && e.Func == f.ID
}

func (b *binder) recordType(fields []types.Field, at int32) types.Type {
	if len(fields) > maxOutputColumns {
		b.fail(at, sqlerr.TooManyColumns, "ROW expressions can have at most %d entries", maxOutputColumns)
		return types.Record
	}
	t := types.RecordOf(fields...)
	if err := t.CheckNesting(); err != nil {
		b.report(at, err)
		return types.Record
	}
	return t
}

// record binds ROW(...). Its literals stay untyped, so that a cast of the whole can still type them.
func (b *binder) record(row *pg.RowExpr, s *scope) *logical.Expr {
	args := b.expanded(row.Args, s)
	fields := make([]types.Field, len(args))
	for i, arg := range args {
		fields[i] = types.Field{Name: fmt.Sprint("f", i+1), Type: arg.Type}
	}
	return construct(function.MakeRecord, b.recordType(fields, row.Location), args...)
}

// expanded binds a list in which name.* and (value).* stand for all their columns.
func (b *binder) expanded(nodes []*pg.Node, s *scope) []*logical.Expr {
	return b.exprs(b.withoutStars(nodes, s), s)
}

// withoutStars replaces each star of a list by a node for each of its columns.
func (b *binder) withoutStars(nodes []*pg.Node, s *scope) []*pg.Node {
	plain := make([]*pg.Node, 0, len(nodes))
	for _, node := range nodes {
		columns, isStar := b.starred(node, s)
		if !isStar {
			plain = append(plain, node)
		}
		for _, col := range columns {
			plain = append(plain, b.standIn(col.expr))
		}
	}
	return plain
}

func (b *binder) starred(node *pg.Node, s *scope) (columns []column, isStar bool) {
	if ref := node.GetColumnRef(); ref != nil && last(ref.Fields).GetAStar() != nil {
		return b.star(ref, s), true
	}
	path := node.GetAIndirection()
	if path == nil || last(path.Indirection).GetAStar() == nil {
		return nil, false
	}
	value := b.follow(b.expr(path.Arg, s), path.Indirection[:len(path.Indirection)-1], s, locate(node))
	if !value.Type.IsRecord() || value.Type == types.Record {
		b.fail(locate(node), sqlerr.WrongObjectType, "type %s is not composite", value.Type.Base())
	}
	return fieldsOf(value), true
}

func fieldsOf(record *logical.Expr) (columns []column) {
	for i, f := range record.Type.Fields() {
		columns = append(columns, column{name: f.Name, expr: fieldOf(record, i), at: nowhere})
	}
	return columns
}

func fieldOf(record *logical.Expr, at int) *logical.Expr {
	t := record.Type.Fields()[at].Type
	if t == types.Unknown {
		t = types.Text
	}
	return construct(function.RecordField, t, record, logical.Int8(int64(at)))
}

// fieldNamed returns the position of a field, or -1 after an error.
func (b *binder) fieldNamed(t types.Type, name string, at int32) int {
	named := func(f types.Field) bool { return f.Name == name }
	found := slices.IndexFunc(t.Fields(), named)
	switch {
	case !t.IsRecord():
		b.fail(at, sqlerr.WrongObjectType, "column notation .%s applied to type %s, which is not a composite type", name, t.Base())
	case found < 0:
		b.fail(at, sqlerr.UndefinedColumn, "column \"%s\" not found in data type %s", name, t)
	case slices.ContainsFunc(t.Fields()[found+1:], named):
		b.fail(at, sqlerr.AmbiguousColumn, "column reference \"%s\" is ambiguous", name)
	}
	return found
}

// convertRecord converts an anonymous record field by field.
func (b *binder) convertRecord(e *logical.Expr, to types.Type, context function.Coercion, at int32) *logical.Expr {
	from := e.Type.Fields()
	if e.Type == types.Record {
		return logical.Null(to) // No other value has that type.
	} else if len(from) != len(to.Fields()) {
		b.fail(at, sqlerr.CannotCoerce, "cannot cast type record to %s", to)
		return logical.Null(to)
	}
	build := func(field func(i int) (*logical.Expr, function.Coercion)) *logical.Expr {
		args := make([]*logical.Expr, len(from))
		for i, f := range to.Fields() {
			value, context := field(i)
			if args[i] = value; f.Type != types.Unknown {
				args[i] = b.convert(value, f.Type, context, at)
			}
			if args[i] == nil {
				b.report(at, sqlerr.New(sqlerr.CannotCoerce, "cannot cast type record to %s", to).
					WithDetail("Cannot cast type %s to %s in column %d.", from[i].Type.Base(), f.Type.Base(), i+1))
				return logical.Null(to)
			}
		}
		return construct(function.MakeRecord, to, args...)
	}
	if isConstruct(e, function.MakeRecord) {
		return build(func(i int) (*logical.Expr, function.Coercion) { return e.Args[i], context })
	}
	return b.once(e, func(record *logical.Expr) *logical.Expr {
		return logical.Case(logical.Predicate(logical.KindIsNull, record), logical.Null(to), build(func(i int) (*logical.Expr, function.Coercion) {
			if from[i].Type == types.Unknown {
				return fieldOf(record, i), function.Explicit
			}
			return fieldOf(record, i), context
		}))
	})
}

// convertRecordArray converts between arrays of anonymous records, which it can only if their fields are held alike.
func (b *binder) convertRecordArray(e *logical.Expr, to types.Type, at int32) *logical.Expr {
	settled := func(t types.Type) types.Type {
		if t == types.Unknown {
			return types.Text
		}
		return t.Base()
	}
	switch {
	case to.Element() == types.Record:
		return e
	case e.Type.Element() == types.Record || slices.EqualFunc(e.Type.Element().Fields(), to.Element().Fields(),
		func(x, y types.Field) bool { return settled(x.Type) == settled(y.Type) }):
		return relabel(e, to)
	case isConstruct(e, function.MakeArray):
		return e.MapArgs(func(item *logical.Expr) *logical.Expr { return b.implicit(item, to.Element(), at) }).WithType(to)
	}
	b.unsupported(at, "mixing arrays of records whose fields have different types")
	return logical.Null(to)
}

// wholeRow returns an entry of FROM as one value.
func (b *binder) wholeRow(from source, at int32) *logical.Expr {
	if from.inDefinition {
		return b.unsupported(at, "a whole row in a table's definition")
	}
	var fields []types.Field
	var args []*logical.Expr
	for _, col := range from.columns {
		b.demand(col.guard)
		fields, args = append(fields, types.Field{Name: col.name, Type: col.expr.Type}), append(args, b.placed(col.expr, at))
	}
	t := from.rowType
	// A view goes on seeing the columns that it was made with, under their names of then.
	if from.object != nil && slices.EqualFunc(from.object.Columns(), fields, func(col catalog.Column, f types.Field) bool { return len(b.views) == 0 || col.Name == f.Name }) {
		t = from.object.AsType()
	}
	if t.OID != 0 && !t.IsRecord() {
		return args[0]
	} else if t.OID == 0 {
		t = b.recordType(fields, at)
	}
	if err := t.CheckNesting(); err != nil {
		return b.report(at, err)
	}
	row := construct(function.MakeRecord, t, args...)
	if from.present != nil {
		return logical.Case(logical.Predicate(logical.KindIsNull, from.present), logical.Null(t), row)
	}
	return row
}

// markPresence gives the side of an outer join a column that is NULL only where the join found no row,
// if the statement may read one of its entries as a whole row, which is then NULL rather than a row of NULLs.
func (b *binder) markPresence(side *logical.Node, sources []source) *logical.Node {
	var present *logical.Expr
	for i, from := range sources {
		if from.present != nil || !b.mayBeWholeRow(from.name) {
			continue
		}
		if present == nil {
			present = b.columns.Ref(b.columns.Computed(types.Bool))
			side = b.columns.Extend(side, logical.Item{Col: present.Col, Expr: logical.True})
		}
		sources[i].present = present
	}
	return side
}

func (b *binder) mayBeWholeRow(name string) bool {
	if b.text.bareNames == nil {
		b.text.bareNames = map[string]bool{}
		selected := map[*pg.ColumnRef]bool{}
		parse.Walk(b.text.root, func(m proto.Message) bool {
			switch n := m.(type) {
			case *pg.SelectStmt:
				for _, target := range n.TargetList {
					selected[target.GetResTarget().Val.GetColumnRef()] = true
				}
			case *pg.ColumnRef:
				if names := Strings(n.Fields); len(names) == 1 {
					b.text.bareNames[names[0]] = true
				} else if last(names) == "" && !selected[n] {
					b.text.bareNames[names[len(names)-2]] = true
				}
			}
			return true
		})
	}
	return name != "" && b.text.bareNames[name]
}
