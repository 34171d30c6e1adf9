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

// merge joins the source to the target, and gives each row the number of the first WHEN clause that takes it.
func (b *binder) merge(stmt *pg.MergeStmt, outer *scope) relation {
	outer = b.with(stmt.WithClause, outer)
	t, names := b.target(stmt.Relation, false)
	if b.stopped() {
		return failedRelation()
	}
	b.need(t.object, catalog.Select|catalog.Insert|catalog.Update|catalog.Delete, AnyColumn)
	sourceOnly := &scope{parent: outer}
	node := b.from([]*pg.Node{stmt.SourceRelation}, sourceOnly)
	both := &scope{parent: outer, sources: b.combine([]source{names}, sourceOnly.sources), owned: node.OutputSet().Union(t.scan.OutputSet()), clause: "JOIN conditions"}
	node = logical.Join(logical.InnerJoin, node, t.scan, b.condition(stmt.JoinCondition, both, "JOIN/ON"))

	choice := logical.Item{Col: b.columns.Computed(types.Int8), Expr: &logical.Expr{Kind: logical.KindCase, Type: types.Int8}}
	// takes has, for each kind of action, the tests for the clauses that have it.
	takes, closed := map[pg.CmdType][]*logical.Expr{}, map[bool]bool{}
	exprs := b.updated(t, nil)
	var assigned []int
	for i, item := range stmt.MergeWhenClauses {
		when, s, applies := item.GetMergeWhenClause(), both, b.matched(t)
		if closed[when.Matched] {
			b.fail(nowhere, sqlerr.SyntaxError, "unreachable WHEN clause specified after unconditional WHEN clause")
		}
		if closed[when.Matched] = when.Condition == nil; !when.Matched {
			s, applies, node.Join = sourceOnly, logical.Not(applies), logical.LeftJoin
		}
		if s.clause = "MERGE WHEN conditions"; when.Condition != nil {
			applies = logical.Case(applies, b.condition(when.Condition, s, "WHEN"), logical.False)
		}
		if when.CommandType == pg.CmdType_CMD_DELETE {
			b.need(t.object, catalog.Delete, WholeRelation)
		}
		number := logical.Int8(int64(i))
		taken := logical.Compare(function.Equal, b.columns.Ref(choice.Col), number)
		choice.Expr.Args, takes[when.CommandType] = append(choice.Expr.Args, applies, number), append(takes[when.CommandType], taken)
		for at, value := range b.mergeValues(when, t, s) {
			if exprs[at] = logical.Case(taken, value, exprs[at]); when.Matched {
				assigned = append(assigned, at)
			}
		}
	}
	if b.stopped() {
		return failedRelation()
	}
	choice.Expr.Args = append(choice.Expr.Args, logical.Null(types.Int8))
	inserts, updates, deletes := takes[pg.CmdType_CMD_INSERT], takes[pg.CmdType_CMD_UPDATE], takes[pg.CmdType_CMD_DELETE]
	row := b.newRow(t, logical.Filter(b.columns.Extend(node, choice), logical.Or(slices.Concat(inserts, updates, deletes)...)), exprs)
	node = row.node
	for kind, tests := range [...][]*logical.Expr{logical.Replace: updates, logical.Delete: deletes} {
		if len(tests) > 0 {
			node = b.claim(node, t, logical.ClaimKind(kind), logical.Or(tests...))
			node.Write.Command = "MERGE"
		}
	}
	slices.Sort(assigned)
	return relation{node: b.store(node, row, logical.Or(slices.Concat(inserts, updates)...), slices.Compact(assigned), len(inserts) == 0)}
}

// mergeValues returns the values that a WHEN clause gives columns, by position.
func (b *binder) mergeValues(when *pg.MergeWhenClause, t *stored, s *scope) map[int]*logical.Expr {
	if when.CommandType != pg.CmdType_CMD_INSERT {
		return b.assignments(t, when.TargetList, s)
	}
	slots, given := b.slots(t.table, when.TargetList, &scope{clause: "INSERT"}), make([]column, len(when.Values))
	if b.checkCount(given, slots, when.TargetList); b.stopped() {
		return nil
	}
	b.needInsert(t, slots[:len(given)])
	s.clause = "VALUES"
	for i, node := range when.Values {
		if given[i].expr = b.insertedValue(node, slots[i], when.Override, s); given[i].expr == nil {
			given[i].expr = b.defaultOf(slots[i].Column)
		}
	}
	values := map[int]*logical.Expr{}
	for at, value := range b.withDefaults(t.table, slots, given) {
		values[at] = value
	}
	return values
}
