package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func (b *binder) setOperation(stmt *pg.SelectStmt, outer *scope) relation {
	name := strings.TrimPrefix(stmt.Op.String(), "SETOP_")
	left, right := b.query(stmt.Larg, outer), b.query(stmt.Rarg, outer)
	if len(left.columns) != len(right.columns) {
		at := int32(nowhere)
		if len(right.columns) > 0 {
			at = right.columns[0].at
		}
		b.fail(at, sqlerr.SyntaxError, "each %s query must have the same number of columns", name)
	}
	if len(left.columns) == 0 && (stmt.Op != pg.SetOperation_SETOP_UNION || !stmt.All) {
		b.unsupported(nowhere, name+" of queries with no columns")
	}
	if b.stopped() {
		return failedRelation()
	}
	var columns []column
	var ids []logical.ColumnID
	for i, l := range left.columns {
		r := right.columns[i]
		both, common := b.unify(name, []*logical.Expr{l.expr, r.expr}, func(side int) int32 { return []int32{l.at, r.at}[side] })
		if stmt.Op != pg.SetOperation_SETOP_UNION || !stmt.All {
			b.key(both[0], l.at)
		}
		left.columns[i].expr, right.columns[i].expr = both[0], both[1]
		ids = append(ids, b.columns.Add(logical.ColumnInfo{Name: l.name, Type: common}))
		columns = append(columns, column{name: l.name, expr: b.columns.Ref(ids[i]), at: l.at})
	}
	switch {
	case stmt.Op != pg.SetOperation_SETOP_UNION:
		return relation{b.compareSets(stmt, ids, left, right), columns}
	case stmt.All:
		return relation{b.union(ids, left, right), columns}
	}
	return relation{logical.Aggregate(b.union(ids, left, right), ids), columns}
}

func (b *binder) union(ids []logical.ColumnID, arms ...relation) *logical.Node {
	node := &logical.Node{Op: logical.OpUnion, Cols: ids}
	for _, arm := range arms {
		arm = b.materialize(arm)
		node.Inputs, node.From = append(node.Inputs, arm.node), append(node.From, arm.ids())
	}
	return node
}

// compareSets computes INTERSECT or EXCEPT by counting each row on either side.
func (b *binder) compareSets(stmt *pg.SelectStmt, ids []logical.ColumnID, left, right relation) *logical.Node {
	left.columns = append(left.columns, column{expr: logical.True}, column{expr: logical.False})
	right.columns = append(right.columns, column{expr: logical.False}, column{expr: logical.True})
	isLeft, isRight := b.columns.Computed(types.Bool), b.columns.Computed(types.Bool)
	both := b.union(append(ids[:len(ids):len(ids)], isLeft, isRight), left, right)
	counts := logical.Aggregate(both, ids, b.columns.CountRows(isLeft), b.columns.CountRows(isRight))
	inLeft, inRight, zero := b.columns.Ref(counts.Aggs[0].Col), b.columns.Ref(counts.Aggs[1].Col), logical.Int8(0)

	copies := logical.Builtin("least", inLeft, inRight)
	if stmt.Op == pg.SetOperation_SETOP_EXCEPT {
		if !stmt.All {
			return logical.Filter(counts, logical.Compare(function.Equal, inRight, zero))
		}
		copies = logical.Operator("-", inLeft, inRight)
	}
	if !stmt.All {
		return logical.Filter(counts, logical.Compare(function.Greater, copies, zero))
	}
	return expand(counts, logical.Item{Col: b.columns.Computed(types.Int8), Expr: logical.Builtin("generate_series", logical.Int8(1), copies)})
}
