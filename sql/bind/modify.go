package bind

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
)

// chosenRows binds the target of an UPDATE or DELETE, joined to other relations and filtered.
// The target is the first source of the scope.
func (b *binder) chosenRows(v *pg.RangeVar, others []*pg.Node, where *pg.Node, outer *scope) (*stored, *logical.Node, *scope) {
	t, names := b.target(v, false)
	if b.err != nil {
		return nil, nil, nil
	}
	node, s := t.scan, &scope{parent: outer}
	if len(others) > 0 {
		node = logical.Join(logical.InnerJoin, node, b.from(others, s))
	}
	s.sources, s.owned, s.clause = b.combine([]source{names}, s.sources), node.OutputSet(), "WHERE"
	if where.GetCurrentOfExpr() != nil {
		b.unsupported(nowhere, "WHERE CURRENT OF")
	} else if where != nil {
		node = logical.Filter(node, b.condition(where, s, "WHERE"))
	}
	return t, node, s
}

func (b *binder) update(stmt *pg.UpdateStmt, outer *scope) relation {
	t, node, s := b.chosenRows(stmt.Relation, stmt.FromClause, stmt.WhereClause, b.with(stmt.WithClause, outer))
	if b.stopped() {
		return failedRelation()
	}
	assignments := b.assignments(t, stmt.TargetList, s)
	if b.stopped() {
		return failedRelation()
	}
	row := b.newRow(t, node, b.updated(t, assignments))
	node = b.store(b.claim(row.node, t, logical.Replace, nil), row, nil, slices.Sorted(maps.Keys(assignments)), true)
	s.sources[0] = b.namesOf(row, s.sources[0])
	return b.returning(node, stmt.ReturningList, s)
}

func (b *binder) delete(stmt *pg.DeleteStmt, outer *scope) relation {
	t, node, s := b.chosenRows(stmt.Relation, stmt.UsingClause, stmt.WhereClause, b.with(stmt.WithClause, outer))
	if b.stopped() {
		return failedRelation()
	}
	b.need(t.object, catalog.Delete, WholeRelation)
	return b.returning(b.claim(node, t, logical.Delete, nil), stmt.ReturningList, s)
}

// lockRows binds FOR UPDATE and its kin. Rows are locked after LIMIT has chosen them, and sorted afterwards.
func (b *binder) lockRows(stmt *pg.SelectStmt, node *logical.Node, s *scope, having bool) *logical.Node {
	if len(stmt.DistinctClause)+len(stmt.GroupClause)+len(s.aggregates)+len(s.windows) > 0 || having || s.series != nil {
		b.fail(nowhere, sqlerr.FeatureNotSupported, "FOR UPDATE or FOR SHARE is not allowed with DISTINCT, GROUP BY, HAVING, or aggregate, window or set-returning functions")
	} else if !node.Outer().Empty() {
		b.unsupported(nowhere, "FOR UPDATE or FOR SHARE in a subquery that refers to an outer query")
	}
	order := node.Order
	if node.Op == logical.OpSort {
		node = node.Input()
	}
	for _, item := range stmt.LockingClause {
		clause, kind := item.GetLockingClause(), logical.ForUpdate
		if clause.Strength <= pg.LockClauseStrength_LCS_FORSHARE {
			kind = logical.ForShare
		}
		for _, from := range b.lockedSources(clause, s) {
			if from.stored == nil {
				b.unsupported(nowhere, "FOR UPDATE or FOR SHARE of anything but a table")
			}
			if b.stopped() {
				return node
			}
			b.need(from.stored.object, catalog.Update, AnyColumn)
			node = b.claim(node, from.stored, kind, nil)
			switch clause.WaitPolicy {
			case pg.LockWaitPolicy_LockWaitSkip:
				node.Write.Wait, from.stored.scan.SkipFor = logical.SkipLocked, kind
			case pg.LockWaitPolicy_LockWaitError:
				node.Write.Wait = logical.NoWait
			}
		}
	}
	if len(order) > 0 && node.Op == logical.OpClaim {
		node = &logical.Node{Op: logical.OpSort, Inputs: []*logical.Node{node}, Order: order}
	}
	return node
}

func (b *binder) lockedSources(clause *pg.LockingClause, s *scope) (locked []source) {
	if len(clause.LockedRels) == 0 {
		// A join with no name only gathers the columns of sources that are listed themselves.
		return slices.DeleteFunc(slices.Clone(s.sources), func(from source) bool { return from.name == "" })
	}
	for _, item := range clause.LockedRels {
		v := item.GetRangeVar()
		if at := slices.IndexFunc(s.sources, func(from source) bool { return from.name == v.Relname }); at >= 0 {
			locked = append(locked, s.sources[at])
		} else {
			b.fail(v.Location, sqlerr.UndefinedTable, "relation \"%s\" in FOR UPDATE clause not found in FROM clause", v.Relname)
		}
	}
	return locked
}
