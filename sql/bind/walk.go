package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"troupe/sql/logical"
	"troupe/sql/sqlerr"
)

// This file binds SEARCH and CYCLE, which add columns to a recursive query.

// walkColumn is such a column. Its expressions read the query's other columns, and next also the added ones of the row before.
type walkColumn struct {
	name        string
	first, next *pg.Node
}

func columnNamed(names ...string) *pg.Node {
	fields := make([]*pg.Node, len(names))
	for i, name := range names {
		fields[i] = pg.MakeStrNode(name)
	}
	return pg.MakeColumnRefNode(fields, nowhere)
}

func rowOf(first []*pg.Node, columns []*pg.Node) *pg.Node {
	for _, name := range Strings(columns) {
		first = append(first, columnNamed(name))
	}
	return &pg.Node{Node: &pg.Node_RowExpr{RowExpr: &pg.RowExpr{Args: first, Location: nowhere}}}
}

func infix(kind pg.A_Expr_Kind, left *pg.Node, operator string, right *pg.Node) *pg.Node {
	return pg.MakeAExprNode(kind, []*pg.Node{pg.MakeStrNode(operator)}, left, right, nowhere)
}

func pathColumn(name string, columns []*pg.Node) walkColumn {
	here := &pg.Node{Node: &pg.Node_AArrayExpr{AArrayExpr: &pg.A_ArrayExpr{Elements: []*pg.Node{rowOf(nil, columns)}, Location: nowhere}}}
	return walkColumn{name, here, infix(pg.A_Expr_Kind_AEXPR_OP, columnNamed(name), "||", here)}
}

// walkColumns returns the columns that a query's clauses add to those that it has.
func (b *binder) walkColumns(def *pg.CommonTableExpr, own []column) (added []walkColumn) {
	named := func(name string) bool {
		return slices.ContainsFunc(own, func(col column) bool { return col.name == name })
	}
	for _, name := range Strings(slices.Concat(def.SearchClause.GetSearchColList(), def.CycleClause.GetCycleColList())) {
		if !named(name) {
			b.fail(def.Location, sqlerr.SyntaxError, "search or cycle column \"%s\" not in WITH query column list", name)
		}
	}
	if search := def.SearchClause; search.GetSearchBreadthFirst() {
		depth := &pg.Node{Node: &pg.Node_AIndirection{AIndirection: &pg.A_Indirection{Arg: columnNamed(search.SearchSeqColumn), Indirection: []*pg.Node{pg.MakeStrNode("f1")}}}}
		deeper := infix(pg.A_Expr_Kind_AEXPR_OP, depth, "+", pg.MakeAConstIntNode(1, nowhere))
		added = append(added, walkColumn{
			search.SearchSeqColumn, rowOf([]*pg.Node{pg.MakeAConstIntNode(0, nowhere)}, search.SearchColList), rowOf([]*pg.Node{deeper}, search.SearchColList),
		})
	} else if search != nil {
		added = append(added, pathColumn(search.SearchSeqColumn, search.SearchColList))
	}
	if cycle := def.CycleClause; cycle != nil {
		mark := func(when *pg.Node) *pg.Node {
			arm := pg.MakeCaseWhenNode(when, cycle.CycleMarkValue, nowhere)
			return &pg.Node{Node: &pg.Node_CaseExpr{CaseExpr: &pg.CaseExpr{Args: []*pg.Node{arm}, Defresult: cycle.CycleMarkDefault, Location: nowhere}}}
		}
		met := infix(pg.A_Expr_Kind_AEXPR_OP_ANY, rowOf(nil, cycle.CycleColList), "=", columnNamed(cycle.CyclePathColumn))
		added = append(added, walkColumn{cycle.CycleMarkColumn, mark(pg.MakeAConstStrNode("false", nowhere)), mark(met)}, pathColumn(cycle.CyclePathColumn, cycle.CycleColList))
	}
	for i, col := range added {
		if named(col.name) || slices.ContainsFunc(added[:i], func(other walkColumn) bool { return other.name == col.name }) {
			b.fail(def.Location, sqlerr.SyntaxError, "column name \"%s\" already used in WITH query column list", col.name)
		}
	}
	return added
}

// carrying returns a recursive term that also selects the added columns of the row before.
func (b *binder) carrying(term *pg.SelectStmt, name string, added []walkColumn) *pg.SelectStmt {
	if len(added) == 0 {
		return term
	}
	at := slices.IndexFunc(term.FromClause, func(item *pg.Node) bool { return joins(item, name) })
	if at < 0 {
		b.unsupported(nowhere, "SEARCH or CYCLE with a recursive reference below the top-level SELECT")
		return term
	}
	if alias := mentions(term.FromClause[at], name)[0].Alias; alias != nil {
		name = alias.Aliasname
	}
	term = proto.CloneOf(term)
	for _, col := range added {
		term.TargetList = append(term.TargetList, pg.MakeResTargetNodeWithVal(columnNamed(name, col.name), nowhere))
	}
	return term
}

// walkScope lets the added columns read those of a term, under the query's names.
func walkScope(term relation, names []column) *scope {
	from := source{columns: slices.Clone(term.columns)}
	for i := range from.columns {
		from.columns[i].name = names[i].name
	}
	return &scope{sources: []source{from}, owned: term.node.OutputSet(), clause: "SEARCH or CYCLE"}
}

// startWalk adds the columns to the non-recursive term.
func (b *binder) startWalk(seed relation, added []walkColumn) relation {
	s := walkScope(seed, seed.columns)
	for _, col := range added {
		seed.columns = append(seed.columns, column{name: col.name, expr: b.expr(col.first, s)})
	}
	return b.materialize(seed)
}

// continueWalk computes the added columns of the recursive term from those that it carries, and ends each cycle.
func (b *binder) continueWalk(step relation, with *cte, added []walkColumn) relation {
	step = b.materialize(step)
	s := walkScope(step, with.work)
	if cycle := with.def.CycleClause; cycle != nil {
		open := infix(pg.A_Expr_Kind_AEXPR_OP, columnNamed(cycle.CycleMarkColumn), "<>", cycle.CycleMarkValue)
		step.node = logical.Filter(step.node, b.condition(open, s, "CYCLE"))
	}
	for i, col := range added {
		step.columns[len(step.columns)-len(added)+i].expr = b.expr(col.next, s)
	}
	return step
}
