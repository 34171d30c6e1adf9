package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// mentions returns the names in a tree that may refer to a WITH query.
func mentions(tree proto.Message, name string) []*pg.RangeVar {
	return slices.DeleteFunc(parse.All[*pg.RangeVar](tree), func(v *pg.RangeVar) bool { return v.Schemaname != "" || v.Relname != name })
}

// isRecursive reports whether a query of WITH RECURSIVE has the form of one that reads itself.
func isRecursive(def *pg.CommonTableExpr) bool {
	stmt := def.Ctequery.GetSelectStmt()
	return stmt.GetOp() == pg.SetOperation_SETOP_UNION && len(mentions(stmt, def.Ctename)) > 0
}

// recursive binds the UNION of a WITH query that reads itself.
func (b *binder) recursive(with *cte) relation {
	def, stmt := with.def, with.def.Ctequery.GetSelectStmt()
	if len(stmt.SortClause)+len(stmt.LockingClause) > 0 || stmt.LimitCount != nil || stmt.LimitOffset != nil {
		b.unsupported(def.Location, "ORDER BY, LIMIT, OFFSET or FOR UPDATE in a recursive query")
	}
	with.misplaced = "within its non-recursive term"
	with.loop = b.columns.Computed(types.Bool)
	s := b.with(stmt.WithClause, with.scope)
	seed := b.materialize(b.query(stmt.Larg, s))
	seed.columns = b.renamed(seed.columns, def.Aliascolnames, "WITH query \""+def.Ctename+"\"", def.Location)
	added := b.walkColumns(def, seed.columns)
	seed = b.startWalk(seed, added)
	with.misplaced, with.work, with.added = "", seed.columns, len(added)
	b.checkRecursiveTerm(stmt.Rarg, with, "")
	step := b.query(b.carrying(stmt.Rarg, def.Ctename, added), s)
	if len(seed.columns) != len(step.columns) {
		b.fail(nowhere, sqlerr.SyntaxError, "each UNION query must have the same number of columns")
	}
	if b.stopped() {
		return failedRelation()
	}
	columns, ids := slices.Clone(seed.columns), make([]logical.ColumnID, len(seed.columns))
	for i, col := range seed.columns {
		both, common := b.unify("UNION", []*logical.Expr{col.expr, step.columns[i].expr}, nil)
		if common != col.expr.Type {
			b.report(col.at, sqlerr.New(sqlerr.DatatypeMismatch, "recursive query \"%s\" column %d has type %s in non-recursive term but type %s overall",
				def.Ctename, i+1, col.expr.Type, common).WithHint("Cast the output of the non-recursive term to the correct type."))
		}
		if !stmt.All {
			b.key(both[0], col.at)
		}
		ids[i] = b.columns.Add(logical.ColumnInfo{Name: col.name, Type: common})
		step.columns[i].expr, columns[i].expr = both[1], b.columns.Ref(ids[i])
	}
	node := b.union(ids, seed, b.continueWalk(step, with, added))
	switch {
	case node.Inputs[1].Outer().Has(with.loop):
		node = node.Copy()
		node.Op, node.Loop, node.Distinct = logical.OpRecursive, with.loop, !stmt.All
	case !stmt.All:
		node = logical.Aggregate(node, ids)
	}
	return relation{node, columns}
}

// readWorkTable binds a recursive query's reference to itself.
func (b *binder) readWorkTable(with *cte, at int32) relation {
	switch name := with.def.Ctename; {
	case b.ctes[len(b.ctes)-1] != with && b.ctes[len(b.ctes)-1].scope == with.scope:
		b.unsupported(at, "mutual recursion between WITH items")
	case with.loop == 0:
		b.fail(with.def.Location, sqlerr.InvalidRecursion, "recursive query \"%s\" does not have the form non-recursive-term UNION [ALL] recursive-term", name)
	case with.misplaced != "":
		b.misplacedRecursion(with, at, with.misplaced)
	}
	with.misplaced = "more than once"
	rel := relation{&logical.Node{Op: logical.OpWorkTable, Loop: with.loop}, slices.Clone(with.work)}
	for i, col := range rel.columns {
		id := b.columns.Computed(col.expr.Type)
		rel.node.Cols, rel.node.Source, rel.columns[i].expr = append(rel.node.Cols, id), append(rel.node.Source, i), b.columns.Ref(id)
	}
	return rel
}

func (b *binder) misplacedRecursion(with *cte, at int32, place string) {
	b.fail(at, sqlerr.InvalidRecursion, "recursive reference to query \"%s\" must not appear %s", with.def.Ctename, place)
}

// checkRecursiveTerm refuses a reference in a place where more rows of it could mean fewer rows of the result.
// If it is set, place describes one that encloses the tree.
func (b *binder) checkRecursiveTerm(tree proto.Message, with *cte, place string) {
	sides := func(left, right proto.Message, badLeft, badRight bool, what string) {
		b.checkRecursiveTerm(left, with, map[bool]string{true: what, false: place}[badLeft])
		b.checkRecursiveTerm(right, with, map[bool]string{true: what, false: place}[badRight])
	}
	parse.Walk(tree, func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.RangeVar:
			if place != "" && len(mentions(n, with.def.Ctename)) > 0 {
				b.misplacedRecursion(with, n.Location, place)
			}
		case *pg.SubLink:
			b.checkRecursiveTerm(n.Subselect, with, "within a subquery")
		case *pg.JoinExpr:
			full := n.Jointype == pg.JoinType_JOIN_FULL
			if left, right := full || n.Jointype == pg.JoinType_JOIN_RIGHT, full || n.Jointype == pg.JoinType_JOIN_LEFT; left || right {
				sides(n.Larg, n.Rarg, left, right, "within an outer join")
				return false
			}
		case *pg.SelectStmt:
			if slices.ContainsFunc(n.WithClause.GetCtes(), func(def *pg.Node) bool { return def.GetCommonTableExpr().Ctename == with.def.Ctename }) {
				return false
			}
			if n.Op == pg.SetOperation_SETOP_INTERSECT || n.Op == pg.SetOperation_SETOP_EXCEPT {
				sides(n.Larg, n.Rarg, n.All, n.All || n.Op == pg.SetOperation_SETOP_EXCEPT, "within INTERSECT or EXCEPT")
				return false
			}
			if call := ownAggregate(n); call != nil && slices.ContainsFunc(n.FromClause, func(item *pg.Node) bool { return joins(item, with.def.Ctename) }) {
				b.fail(call.Location, sqlerr.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term")
			}
		}
		return true
	})
}

// joins reports whether an item of FROM names a relation, outside any subquery.
func joins(item *pg.Node, name string) bool {
	if join := item.GetJoinExpr(); join != nil {
		return joins(join.Larg, name) || joins(join.Rarg, name)
	}
	return item.GetRangeVar() != nil && len(mentions(item, name)) > 0
}

// ownAggregate returns a call of an aggregate in a select list or HAVING, outside any subquery.
func ownAggregate(stmt *pg.SelectStmt) (found *pg.FuncCall) {
	parse.Walk(&pg.SelectStmt{TargetList: stmt.TargetList, HavingClause: stmt.HavingClause}, func(m proto.Message) bool {
		if call, ok := m.(*pg.FuncCall); ok && call.Over == nil && function.IsAggregate(builtinName(call.Funcname)) {
			found = call
		}
		_, isSubquery := m.(*pg.SubLink)
		return !isSubquery
	})
	return found
}
