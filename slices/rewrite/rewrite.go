// Package rewrite turns a bound query into an equivalent one that is ready for costing:
// it has no subquery or dependent join, its conditions stand as low as they can,
// and it computes nothing that is not read.
package rewrite

import (
	"context"
	"slices"

	"troupe/slices/interrupt"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
)

type (
	node     = logical.Node
	expr     = logical.Expr
	columnID = logical.ColumnID
)

// maxAddedColumns stops subqueries that double at every level before they fill memory.
const maxAddedColumns = 50_000

type rewriter struct {
	// gates are the columns that only say whether a subquery runs, which it does once however many rows need it.
	gates logical.Set
	// maxColumns is how many columns the query may come to have.
	maxColumns int
	ctx        context.Context
	columns    *logical.Columns
	env        *function.Env
	off        Rules
	// shares grows as rewrites find subtrees that are needed twice.
	shares []logical.Share
}

// Query rewrites a query. Shares that nothing reads are left with no root.
func Query(ctx context.Context, q *logical.Query, env *function.Env, off Rules) (_ *logical.Query, err error) {
	defer interrupt.Catch(&err)
	r := &rewriter{ctx: ctx, maxColumns: 2*q.Columns.Len() + maxAddedColumns, columns: q.Columns, env: env, off: off, shares: slices.Clone(q.Shares)}
	root := r.eachTree(q.Root, r.hoist)
	root = r.inlineShares(root)
	root = r.eachTree(root, func(n *node) *node {
		n = r.pushDown(n, nil)
		if unnested := r.unnest(n); unnested != n {
			return r.pushDown(unnested, nil)
		}
		return n
	})
	if !off.Has(FilterShares) {
		r.filterShares(root)
	}
	rewritten := *q
	rewritten.Root = r.pruneAll(root, q.Output, q.Names != nil)
	rewritten.Shares = r.shares
	return &rewritten, nil
}

// checkpoint ends a rewrite that has been cancelled, or whose query has grown out of bounds.
func (r *rewriter) checkpoint() {
	interrupt.Check(r.ctx)
	if r.columns.Len() > r.maxColumns {
		interrupt.Raise(sqlerr.New(sqlerr.StatementTooComplex, "statement is too complex: its plan involves more than %d columns", r.maxColumns))
	}
}

// eachTree applies a pass to the shares that exist at the start, and to the root.
func (r *rewriter) eachTree(root *node, pass func(*node) *node) *node {
	for i, share := range r.shares {
		if share.Root != nil {
			rewritten := pass(share.Root)
			r.shares[i].Root = rewritten
		}
	}
	return pass(root)
}

// partition splits a list into the items that pass a test and the rest, keeping their order.
func partition[T any](list []T, test func(T) bool) (pass, rest []T) {
	for _, item := range list {
		if test(item) {
			pass = append(pass, item)
		} else {
			rest = append(rest, item)
		}
	}
	return pass, rest
}

// within returns the test of whether a condition can be moved to where only some columns are known.
func within(columns logical.Set) func(*expr) bool {
	return func(e *expr) bool { return e.Columns().SubsetOf(columns) && !e.Volatile() }
}

// renaming returns the substitution that reads each of to in place of its partner in from.
func (r *rewriter) renaming(from, to []columnID) map[columnID]*expr {
	with := make(map[columnID]*expr, len(from))
	for i, id := range from {
		with[id] = r.columns.Ref(to[i])
	}
	return with
}

func definitions(items []logical.Item) map[columnID]*expr {
	with := make(map[columnID]*expr, len(items))
	for _, item := range items {
		with[item.Col] = item.Expr
	}
	return with
}

func substituteAll(exprs []*expr, with map[columnID]*expr) []*expr {
	substituted := make([]*expr, len(exprs))
	for i, e := range exprs {
		substituted[i] = e.Substitute(with)
	}
	return substituted
}

func isOneRow(n *node) bool { return n.Op == logical.OpValues && len(n.Rows) == 1 && len(n.Cols) == 0 }
