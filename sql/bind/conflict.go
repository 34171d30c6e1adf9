package bind

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
)

// onConflict joins the proposed rows to the table, and returns the insertion with the rows that it stores.
// A key that the snapshot misses is caught by the key check, which has the statement run again.
func (b *binder) onConflict(clause *pg.OnConflictClause, proposed newRow, names source, outer *scope) (*logical.Node, newRow) {
	t := proposed.stored
	arbiters := b.arbiters(clause, t.table)
	if where := clause.Infer.GetWhereClause(); where != nil {
		b.condition(where, &scope{sources: []source{names}, clause: "index predicates"}, "WHERE") // No unique index is partial.
	}
	for i := 0; clause.Infer != nil && i < len(arbiters); i++ {
		for _, at := range t.table.Indexes[arbiters[i]].Columns {
			b.need(t.object, catalog.Select, at)
		}
	}
	if slices.ContainsFunc(b.awaited, func(w *logical.Write) bool { return freesKeys(w, t.table) }) {
		b.unsupported(clause.Location, "ON CONFLICT in a statement that reads a WITH query which deletes or changes the same table's keys")
	}
	if b.stopped() {
		return proposed.node, proposed
	}
	// A proposed row must be valid even if it is not stored.
	proposed.node = &logical.Node{Op: logical.OpCheck, Inputs: []*logical.Node{proposed.node}, Table: t.table, Keys: proposed.values, Conds: b.checks(proposed)}
	if clause.Action == pg.OnConflictAction_ONCONFLICT_NOTHING {
		node := proposed.node
		for _, index := range arbiters {
			existing := b.scanObject(t.object, nil)
			b.aliased(existing.scan, b.sourceOf(existing), nil)
			node = logical.Join(logical.AntiJoin, node, existing.scan, b.sameKey(t.table.Indexes[index], proposed, existing)...)
		}
		node = b.store(node, proposed, nil, nil, false)
		node.Write.Arbiters, node.Write.SkipRepeats = arbiters, true
		return node, proposed
	}
	node := logical.Join(logical.LeftJoin, proposed.node, t.scan, b.sameKey(t.table.Indexes[arbiters[0]], proposed, t)...)
	s := &scope{parent: outer, sources: b.combine([]source{names}, []source{b.namesOf(proposed, source{name: "excluded"})}), owned: node.OutputSet()}
	s.sources[1].hidden = nil
	matched := b.matched(t)
	assignments := b.assignments(t, clause.TargetList, s)
	if s.clause = "WHERE"; clause.WhereClause != nil {
		node = logical.Filter(node, logical.Case(matched, b.condition(clause.WhereClause, s, "WHERE"), logical.True))
	}
	if b.stopped() {
		return node, proposed
	}
	exprs := b.updated(t, assignments)
	for i, id := range proposed.values {
		exprs[i] = logical.Case(matched, exprs[i], b.columns.Ref(id))
	}
	row := b.newRow(t, node, exprs)
	claim := b.claim(row.node, t, logical.Replace, matched)
	node = b.store(claim, row, nil, slices.Sorted(maps.Keys(assignments)), false)
	const command = "ON CONFLICT DO UPDATE"
	claim.Write.Command, node.Write.Command, node.Write.Arbiters = command, command, arbiters[:1]
	return node, row
}

// freesKeys reports whether a write may leave a unique key of a table free, which the snapshot shows as taken.
func freesKeys(w *logical.Write, table *catalog.Table) bool {
	if w.Table.Generation != table.Generation && w.Table.InTree() && table.InTree() {
		return w.Claim >= logical.Replace // One may hold the other.
	}
	return w.Table.Generation == table.Generation && (w.Claim == logical.Delete || slices.ContainsFunc(table.Indexes, func(index catalog.Index) bool {
		return index.Unique && slices.ContainsFunc(index.Columns, func(at int) bool { return slices.Contains(w.Assigned, at) })
	}))
}

// matched is true where an outer join has found a row of the table.
func (b *binder) matched(t *stored) *logical.Expr {
	return logical.Not(logical.Predicate(logical.KindIsNull, b.columns.Ref(t.address()[0])))
}

func (b *binder) sameKey(index catalog.Index, proposed newRow, existing *stored) (conds []*logical.Expr) {
	for _, at := range index.Columns {
		cond := logical.Compare(function.Equal, b.columns.Ref(proposed.values[at]), b.columns.Ref(existing.scan.Cols[at]))
		if index.NullsEqual {
			cond = logical.Predicate(logical.KindSame, cond.Args...)
		}
		conds = append(conds, cond)
	}
	return conds
}

// arbiters returns the unique indexes that an ON CONFLICT clause means.
func (b *binder) arbiters(clause *pg.OnConflictClause, table *catalog.Table) (found []int) {
	infer := clause.Infer
	if infer == nil && clause.Action == pg.OnConflictAction_ONCONFLICT_UPDATE {
		b.fail(clause.Location, sqlerr.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name")
	}
	var named []int
	for _, node := range infer.GetIndexElems() {
		element := node.GetIndexElem()
		if named = append(named, table.ColumnIndex(element.Name)); element.Expr == nil && last(named) < 0 {
			b.fail(infer.Location, sqlerr.UndefinedColumn, "column \"%s\" does not exist", element.Name)
		}
	}
	asSet := func(positions []int) []int { return slices.Compact(slices.Sorted(slices.Values(positions))) }
	for i, index := range table.Indexes {
		if index.Unique && (infer == nil || index.Constraint && index.Name == infer.Conname || slices.Equal(asSet(named), asSet(index.Columns))) {
			found = append(found, i)
		}
	}
	switch {
	case len(found) > 0 || infer == nil:
	case slices.ContainsFunc(table.Checks, func(check catalog.Check) bool { return check.Name == infer.Conname }):
		b.fail(nowhere, sqlerr.WrongObjectType, "constraint in ON CONFLICT clause has no associated index")
	case infer.Conname != "":
		b.fail(nowhere, sqlerr.UndefinedObject, "constraint \"%s\" for table \"%s\" does not exist", infer.Conname, table.Name)
	default:
		b.fail(nowhere, sqlerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification")
	}
	return found
}
