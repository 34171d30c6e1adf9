// Package bind turns a parsed statement into a logical query: it resolves names, types and
// functions by PostgreSQL's rules, and refuses what is not supported.
//
// The binder keeps its first error and carries on with placeholders, so its methods return
// values alone and the entry points in this file return the error.
package bind

import (
	"cmp"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/eval"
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
	// Virtual is set for a virtual table. After its own columns it has tableoid, if it is System.
	Virtual *logical.Virtual
	// System marks a table or view of the system catalogs.
	System bool
	// Changes is set to read what a command did to a table.
	Changes *logical.Changes
	// Tree is set to read a partitioned table as an earlier catalog has it.
	Tree *catalog.Tree
}

// Context is what a statement is bound in.
type Context struct {
	// Resolve finds a relation by its name as written, whose first parts may be empty.
	Resolve func(name catalog.Key) (Relation, error)
	// Target finds a table that is to be written to.
	Target func(name catalog.Key) (*catalog.Object, error)
	// Permit, if set, refuses an access that is not allowed.
	Permit func(Access) error
	// FindType finds a type of the catalog by the parts of its name, and Catalog has the constraints of domains.
	FindType func(name []string) (*catalog.Object, error)
	Catalog  func() *catalog.Catalog
	Env      *function.Env
	// Params holds the type of each parameter, and Values its value.
	Params []types.Type
	Values []types.Value
	// Variables, if set, names the parameters.
	Variables *Variables
	Routines  Routines
	// Opaque keeps functions from being inlined.
	Opaque bool
	// Called, if set, collects the routines that the statement calls itself.
	Called map[*pg.FuncCall]*catalog.Object
	// Describing binds without values, and fills in the Params that are unknown or missing.
	Describing bool
	// Incomplete is set if the query, as described, would not be right for every value and at every moment.
	Incomplete bool
	// Moments, if set, collects the literals whose values hang on the session's time zone or clock, each with a text that does not.
	Moments map[*pg.A_Const]string
	// Uses collects the relations that the statement names itself.
	Uses []catalog.Use
}

type binder struct {
	ctx     *Context
	columns *logical.Columns
	shares  []logical.Share
	writes  []*logical.Write
	// literals is kept only for Context.Moments.
	literals map[*logical.Expr]*pg.A_Const
	err      *sqlerr.Error
	// storedLiterals is kept only for Literals.
	storedLiterals map[int32]*logical.Expr
	guards         map[types.OID]domainGuard
	// top is the WITH clause of the statement itself, and ctes has the WITH queries that are being bound.
	top  *pg.WithClause
	ctes []*cte

	// text is the statement, or the text from the catalog, that is being bound.
	text *statementText
	// views are those being expanded, outermost first.
	views []*catalog.Object
	// stored counts the enclosing texts from the catalog, whose positions mean nothing to the client.
	stored int
	body   body
	// inlining has the functions whose bodies are being bound, and inlines counts all so far.
	inlining []uint64
	inlines  int
	// calledLevel is the value of stored in the text that Context.Called is for.
	calledLevel int
	// places remembers where each column was named, for errors that are found later.
	places map[*logical.Expr]int32
	lets   []logical.Item
	// asciiCollated has the operands of COLLATE "C".
	asciiCollated []*logical.Expr
	// subLinkNames has the name that a subquery lends to an output column.
	subLinkNames map[*pg.SubLink]string
	// prebound has the expressions that the binder's own nodes stand for.
	prebound      map[*pg.Node]*logical.Expr
	subqueries    map[*logical.Node]*writtenSubquery
	copiedColumns int
	// withReads has the outer columns of each WITH query so far, and withReadsIn those of the ones in a subquery.
	// They count as read even if the WITH query is not.
	withReads   []logical.Set
	withReadsIn map[*logical.Node]logical.Set
	// awaited has the writes of the WITH queries that have been read.
	awaited []*logical.Write
}

type statementText struct {
	root *pg.Node
	// bareNames is filled in when first needed. It has the names that are used alone, or before a star that is not in a select list.
	bareNames map[string]bool
}

// IsQuery reports whether a statement is one that Query binds.
func IsQuery(stmt *pg.Node) bool { return stmt.GetSelectStmt() != nil || writes(stmt) }

func writes(stmt *pg.Node) bool {
	return stmt.GetInsertStmt() != nil || stmt.GetUpdateStmt() != nil || stmt.GetDeleteStmt() != nil || stmt.GetMergeStmt() != nil
}

// Query binds a SELECT, VALUES, INSERT, UPDATE, DELETE or MERGE.
func Query(ctx *Context, stmt *pg.Node) (*logical.Query, error) {
	b := newBinder(ctx)
	b.text.root = stmt
	b.top = cmp.Or(stmt.GetSelectStmt().GetWithClause(), stmt.GetInsertStmt().GetWithClause(), stmt.GetUpdateStmt().GetWithClause(),
		stmt.GetDeleteStmt().GetWithClause(), stmt.GetMergeStmt().GetWithClause())
	q := b.result(b.statement(stmt, nil))
	if writes(stmt) && len(q.Names) == 0 {
		q.Names = nil
	}
	return b.finish(q)
}

func (b *binder) statement(stmt *pg.Node, outer *scope) relation {
	switch n := stmt.Node.(type) {
	case *pg.Node_InsertStmt:
		return b.insert(n.InsertStmt, outer)
	case *pg.Node_UpdateStmt:
		return b.update(n.UpdateStmt, outer)
	case *pg.Node_DeleteStmt:
		return b.delete(n.DeleteStmt, outer)
	case *pg.Node_MergeStmt:
		return b.merge(n.MergeStmt, outer)
	}
	return b.subselect(stmt, outer)
}

// Load binds the insertion of rows that the client sends for the given columns of a table.
func Load(ctx *Context, object *catalog.Object, positions []int) (*logical.Query, error) {
	b, table := newBinder(ctx), object.Table
	source := relation{node: &logical.Node{Op: logical.OpClient}}
	var slots []slot
	b.checkForeignWrite(table, true)
	b.need(object, catalog.Insert, AnyColumn)
	for _, at := range positions {
		b.need(object, catalog.Insert, at)
		slots = append(slots, slot{Column: table.Columns[at], at: at})
		id := b.columns.Add(logical.ColumnInfo{Name: table.Columns[at].Name, Type: table.Columns[at].Type.Underlying()})
		source.node.Cols = append(source.node.Cols, id)
		source.columns = append(source.columns, column{expr: b.columns.Ref(id)})
	}
	row := b.proposed(b.scanObject(object, nil), slots, source)
	return b.finish(&logical.Query{Root: b.store(row.node, row, nil, nil, false)})
}

// CheckDefault reports what is wrong with an expression as the default of a column.
func CheckDefault(ctx *Context, expr *pg.Node, col catalog.Column) error {
	b := newBinder(ctx)
	b.defaultExpr(expr, col)
	return b.failure()
}

// Arguments computes the parameters of an EXECUTE.
func Arguments(ctx *Context, given []*pg.Node, params []types.Type) ([]types.Value, error) {
	b, values := newBinder(ctx), make([]types.Value, len(given))
	for i, node := range given {
		e := b.assign(b.expr(node, &scope{clause: "EXECUTE parameters"}), catalog.Column{Name: fmt.Sprint("$", i+1), Type: params[i]}, "expression", locate(node))
		if e.HasSubquery() {
			b.fail(locate(node), sqlerr.FeatureNotSupported, "cannot use subquery in EXECUTE parameter")
		}
		err := b.failure()
		if err == nil {
			values[i], err = eval.Value(e, ctx.Env)
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func newBinder(ctx *Context) *binder {
	return &binder{ctx: ctx, body: body{Variables: ctx.Variables}, columns: &logical.Columns{}, text: &statementText{root: &pg.Node{}}, places: map[*logical.Expr]int32{}, subLinkNames: map[*pg.SubLink]string{},
		guards: map[types.OID]domainGuard{}, subqueries: map[*logical.Node]*writtenSubquery{}, withReadsIn: map[*logical.Node]logical.Set{}}
}

func (b *binder) result(rel relation) *logical.Query {
	rel = b.materialize(rel)
	q := &logical.Query{Root: rel.node, Output: rel.ids(), Names: []string{}}
	for _, col := range rel.columns {
		q.Names, q.Origins = append(q.Names, col.name), append(q.Origins, col.origin)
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
	q.Columns, q.Shares, q.Writes = b.columns, b.shares, b.writes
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
