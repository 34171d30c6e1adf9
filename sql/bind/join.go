package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/logical"
	"troupe/sql/sqlerr"
)

func (b *binder) join(j *pg.JoinExpr, outer *scope, earlier []source) (*logical.Node, []source) {
	left, leftSources := b.fromItem(j.Larg, outer, earlier)
	seen := slices.Concat(earlier, leftSources)
	for i := len(earlier); i < len(seen); i++ {
		seen[i].barred = j.Jointype == pg.JoinType_JOIN_RIGHT || j.Jointype == pg.JoinType_JOIN_FULL
	}
	right, rightSources := b.fromItem(j.Rarg, outer, seen)
	if j.Jointype == pg.JoinType_JOIN_LEFT || j.Jointype == pg.JoinType_JOIN_FULL {
		right = b.markPresence(right, rightSources)
	}
	if j.Jointype == pg.JoinType_JOIN_RIGHT || j.Jointype == pg.JoinType_JOIN_FULL {
		left = b.markPresence(left, leftSources)
	}
	sources := b.combine(leftSources, rightSources)

	var conds []*logical.Expr
	if j.Quals != nil {
		on := &scope{parent: outer, sources: sources, clause: "JOIN conditions", owned: left.OutputSet().Union(right.OutputSet())}
		conds = append(conds, b.condition(j.Quals, on, "JOIN/ON"))
	}
	leftColumns, rightColumns := visibleColumns(leftSources), visibleColumns(rightSources)
	var merged []column
	for _, name := range usingNames(j, leftColumns, rightColumns) {
		if slices.ContainsFunc(merged, func(c column) bool { return c.name == name }) {
			b.fail(nowhere, sqlerr.DuplicateColumn, "column name \"%s\" appears more than once in USING clause", name)
		}
		l, r := b.takeUsing(&leftColumns, name, "left"), b.takeUsing(&rightColumns, name, "right")
		conds = append(conds, b.operator("=", nowhere, l, r))
		merged = append(merged, column{name: name, expr: b.mergeUsing(j.Jointype, l, r)})
	}

	node := joinNode(j.Jointype, left, right, conds)
	whole := source{columns: slices.Concat(merged, leftColumns, rightColumns)}
	if j.Alias != nil {
		return node, []source{b.aliased(node, whole, j.Alias)}
	}
	// Earlier joins are covered by this one, so only named sources need to stay.
	sources = slices.DeleteFunc(sources, func(from source) bool { return from.name == "" })
	for i := range sources {
		sources[i].joined = true
	}
	if j.JoinUsingAlias != nil {
		sources = b.combine(sources, []source{{name: j.JoinUsingAlias.Aliasname, columns: merged, joined: true}})
	}
	return node, append(sources, whole)
}

func joinNode(kind pg.JoinType, left, right *logical.Node, conds []*logical.Expr) *logical.Node {
	switch kind {
	case pg.JoinType_JOIN_LEFT:
		return logical.Join(logical.LeftJoin, left, right, conds...)
	case pg.JoinType_JOIN_RIGHT:
		return logical.Join(logical.LeftJoin, right, left, conds...)
	case pg.JoinType_JOIN_FULL:
		return logical.Join(logical.FullJoin, left, right, conds...)
	}
	return logical.Filter(logical.Join(logical.InnerJoin, left, right), conds...)
}

func usingNames(j *pg.JoinExpr, left, right []column) []string {
	names := Strings(j.UsingClause)
	for _, l := range left {
		if j.IsNatural && slices.ContainsFunc(right, func(r column) bool { return r.name == l.name }) {
			names = append(names, l.name)
		}
	}
	return names
}

// takeUsing removes a join column from one side's list, and returns it.
func (b *binder) takeUsing(columns *[]column, name, side string) *logical.Expr {
	named := func(c column) bool { return c.name == name }
	at := slices.IndexFunc(*columns, named)
	if at < 0 {
		return b.fail(nowhere, sqlerr.UndefinedColumn, "column \"%s\" specified in USING clause does not exist in %s table", name, side)
	}
	b.demand((*columns)[at].guard)
	found := (*columns)[at].expr
	if *columns = slices.Delete(*columns, at, at+1); slices.ContainsFunc(*columns, named) {
		b.fail(nowhere, sqlerr.AmbiguousColumn, "common column name \"%s\" appears more than once in %s table", name, side)
	}
	return found
}

// mergeUsing returns the one column that USING makes of two.
func (b *binder) mergeUsing(kind pg.JoinType, left, right *logical.Expr) *logical.Expr {
	both, common := b.unify("JOIN/USING", []*logical.Expr{left, right}, nil)
	switch {
	case kind == pg.JoinType_JOIN_FULL:
		return logical.Coalesce(both...).WithType(common)
	case kind == pg.JoinType_JOIN_RIGHT, kind == pg.JoinType_JOIN_INNER && left.Type != common && right.Type == common:
		return relabel(both[1], common)
	}
	return relabel(both[0], common)
}
