// Package bind turns a parsed statement into a logical query: it resolves names, types and
// functions by PostgreSQL's rules, and refuses what is not supported.
//
// The binder keeps its first error and carries on with placeholders, so its methods return
// values alone and the entry points in this file return the error.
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

// maxColumnIDs stops views that double at every level long before they fill memory.
const maxColumnIDs = 200_000

// maxOutputColumns is PostgreSQL's limit on a select list.
const maxOutputColumns = 1664

// Relation is a table, a view or a virtual table.
type Relation struct {
	*catalog.Object
	// Rows is set for a virtual table, and returns its contents.
	Rows func() [][]types.Value
}

// Context is what a statement is bound in.
type Context struct {
	// Resolve finds a relation by its name as written, whose first parts may be empty.
	Resolve func(name catalog.Key) (Relation, error)
	Env     *function.Env
	// Params holds the type of each parameter, and Values its value.
	Params []types.Type
	Values []types.Value
	// Describing binds without values, and fills in the Params that are unknown or missing.
	Describing bool
	// Uses collects the relations that the statement names itself.
	Uses []catalog.Use
}

type binder struct {
	ctx     *Context
	columns *logical.Columns
	shares  []logical.Share
	err     *sqlerr.Error

	// views are those being expanded, outermost first.
	views []*catalog.Object
	// stored counts the enclosing texts from the catalog, whose positions mean nothing to the client.
	stored int
	// places remembers where each column was named, for errors that are found later.
	places map[*logical.Expr]int32
	lets   []logical.Item
	// subLinkNames has the name that a subquery lends to an output column.
	subLinkNames map[*pg.SubLink]string
}

// Query binds a SELECT, VALUES or INSERT statement.
func Query(ctx *Context, stmt *pg.Node) (*logical.Query, error) {
	b := newBinder(ctx)
	if insert := stmt.GetInsertStmt(); insert != nil {
		return b.finish(b.insert(insert))
	}
	return b.finish(b.result(b.subselect(stmt, nil)))
}

// Load binds the insertion of rows that the client sends for the given columns of a table.
func Load(ctx *Context, table *catalog.Table, positions []int) (*logical.Query, error) {
	b := newBinder(ctx)
	source := relation{node: &logical.Node{Op: logical.OpClient}}
	for _, at := range positions {
		id := b.columns.Add(logical.ColumnInfo{Name: table.Columns[at].Name, Type: table.Columns[at].Type})
		source.node.Cols = append(source.node.Cols, id)
		source.columns = append(source.columns, column{expr: b.columns.Ref(id)})
	}
	return b.finish(b.store(table, positions, source))
}

// CheckDefault reports what is wrong with an expression as the default of a column.
func CheckDefault(ctx *Context, expr *pg.Node, col catalog.Column) error {
	b := newBinder(ctx)
	b.defaultExpr(expr, col)
	return b.failure()
}

func newBinder(ctx *Context) *binder {
	return &binder{ctx: ctx, columns: &logical.Columns{}, places: map[*logical.Expr]int32{}, subLinkNames: map[*pg.SubLink]string{}}
}

func (b *binder) result(rel relation) *logical.Query {
	rel = b.materialize(rel)
	q := &logical.Query{Root: rel.node, Output: rel.ids(), Names: []string{}}
	for _, col := range rel.columns {
		q.Names = append(q.Names, col.name)
	}
	return q
}

func (b *binder) finish(q *logical.Query) (*logical.Query, error) {
	if at := slices.Index(b.ctx.Params, types.Unknown); at >= 0 {
		b.fail(nowhere, sqlerr.IndeterminateDatatype, "could not determine data type of parameter $%d", at+1)
	}
	if b.err != nil {
		return nil, b.err
	}
	q.Columns, q.Shares = b.columns, b.shares
	return q, nil
}

func (b *binder) failure() error {
	if b.err == nil {
		return nil
	}
	return b.err
}

// nowhere is the position of an error that has none.
const nowhere = -1

// report keeps the first error, and returns a placeholder for the expression at fault.
func (b *binder) report(at int32, err error) *logical.Expr {
	if b.stored > 0 {
		at = nowhere
	}
	if b.err == nil {
		b.err = sqlerr.From(err).At(at)
	}
	return logical.Null(types.Unknown)
}

func (b *binder) fail(at int32, code sqlerr.Code, format string, args ...any) *logical.Expr {
	return b.report(at, sqlerr.New(code, format, args...))
}

func (b *binder) unsupported(at int32, what string) *logical.Expr {
	return b.report(at, sqlerr.Unsupported("%s", what))
}

// stopped reports whether binding any further is pointless.
func (b *binder) stopped() bool {
	if b.columns.Len() > maxColumnIDs {
		b.fail(nowhere, sqlerr.StatementTooComplex, "statement is too complex: it involves more than %d columns", maxColumnIDs)
	}
	return b.err != nil
}
