package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func (b *binder) operation(e *pg.A_Expr, s *scope) *logical.Expr {
	name := builtinName(e.Name)
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE, pg.A_Expr_Kind_AEXPR_SIMILAR:
		if e.Lexpr == nil {
			return b.operator(name, e.Location, b.expr(e.Rexpr, s))
		}
		if link := e.Rexpr.GetSubLink(); e.Lexpr.GetRowExpr() != nil && link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
			return b.compareToSubquery(name, b.row(e.Lexpr, s), link, s)
		}
		if e.Lexpr.GetRowExpr() != nil && e.Rexpr.GetRowExpr() != nil {
			return b.compare(name, e.Location, e.Lexpr, e.Rexpr, s)
		}
		return b.operator(name, e.Location, b.expr(e.Lexpr, s), b.expr(e.Rexpr, s))
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return notIf(e.Kind == pg.A_Expr_Kind_AEXPR_DISTINCT, b.notDistinct(e, s))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.nullIf(e, s)
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.inList(e, s)
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		return b.quantified(e, s)
	}
	return b.between(e, s)
}

func (b *binder) operator(name string, at int32, args ...*logical.Expr) *logical.Expr {
	if slices.ContainsFunc(args, func(e *logical.Expr) bool { return e.Type.OID == types.EmbeddingOID }) {
		name = name[strings.LastIndexByte(name, '.')+1:] // Dumps name an extension's operators with its schema.
	}
	f, err := function.ResolveOperator(name, logical.TypesOf(args))
	if err != nil {
		return b.report(at, err)
	}
	return b.apply(f, at, args)
}

// test is an operator that must give a boolean.
func (b *binder) test(name string, at int32, left, right *logical.Expr) *logical.Expr {
	e := b.operator(name, at, left, right)
	if e.Type != types.Bool {
		b.fail(at, sqlerr.DatatypeMismatch, "operator %s must yield type boolean, not type %s", name, e.Type)
		return logical.False
	}
	return e
}

// row returns the fields of a row constructor, or any other expression as one field.
func (b *binder) row(node *pg.Node, s *scope) []*logical.Expr {
	if row := node.GetRowExpr(); len(row.GetArgs()) > 0 {
		return b.expanded(row.Args, s)
	}
	return []*logical.Expr{b.expr(node, s)}
}

// compare applies an operator to two row constructors field by field, and to anything else as a whole.
func (b *binder) compare(name string, at int32, left, right *pg.Node, s *scope) *logical.Expr {
	if left.GetRowExpr() == nil || right.GetRowExpr() == nil {
		return b.test(name, at, b.expr(left, s), b.expr(right, s))
	}
	return b.compareRows(name, at, b.expanded(left.GetRowExpr().Args, s), b.expanded(right.GetRowExpr().Args, s))
}

func (b *binder) compareRows(name string, at int32, left, right []*logical.Expr) *logical.Expr {
	if len(left) != len(right) {
		return b.fail(at, sqlerr.SyntaxError, "unequal number of entries in row expressions")
	} else if len(left) == 0 {
		return b.fail(at, sqlerr.FeatureNotSupported, "cannot compare rows of zero length")
	}
	if name == "=" || name == "<>" || len(left) == 1 {
		terms := make([]*logical.Expr, len(left))
		for i := range left {
			terms[i] = b.test(name, at, left[i], right[i])
		}
		if name == "<>" {
			return logical.Or(terms...)
		}
		return logical.And(terms...)
	}
	if !slices.Contains([]string{"<", "<=", ">", ">="}, name) {
		return b.unsupported(at, "operator "+name+" on rows")
	}
	// The first pair that is not equal decides, and gives NULL if it holds one.
	return b.once(left[0], func(l *logical.Expr) *logical.Expr {
		return b.once(right[0], func(r *logical.Expr) *logical.Expr {
			return logical.Case(b.test("=", at, l, r), b.compareRows(name, at, left[1:], right[1:]), b.test(name[:1], at, l, r))
		})
	})
}

func (b *binder) notDistinct(e *pg.A_Expr, s *scope) *logical.Expr {
	// A bare NULL makes it a test of the other side, which needs no equality.
	if e.Rexpr.GetAConst().GetIsnull() {
		return logical.Predicate(logical.KindIsNull, b.expr(e.Lexpr, s))
	} else if e.Lexpr.GetAConst().GetIsnull() {
		return logical.Predicate(logical.KindIsNull, b.expr(e.Rexpr, s))
	}
	equal := b.compare("=", e.Location, e.Lexpr, e.Rexpr, s)
	var terms []*logical.Expr
	for _, term := range equal.Terms(logical.KindAnd) {
		terms = append(terms, logical.Predicate(logical.KindSame, term.Args...))
	}
	return logical.And(terms...)
}

func (b *binder) nullIf(e *pg.A_Expr, s *scope) *logical.Expr {
	left, right := b.expr(e.Lexpr, s), b.expr(e.Rexpr, s)
	equal := b.test("=", e.Location, left, right)
	if b.err != nil {
		return equal
	}
	// The result has the type that PostgreSQL's operator takes. It compares dates and timestamps as they are, and a cidr as an inet.
	switch left = withoutDomain(left); {
	case left.Type == types.Cidr:
		left = b.implicit(left, types.Inet, e.Location)
	case left.Type != types.Date && !left.Type.IsTimestamp():
		left = equal.Args[0]
	}
	return b.once(left, func(value *logical.Expr) *logical.Expr {
		return logical.Case(b.test("=", e.Location, value, right), logical.Null(value.Type), value)
	})
}

func (b *binder) between(e *pg.A_Expr, s *scope) *logical.Expr {
	symmetric := e.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN_SYM || e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM
	negated := e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN || e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM
	if bounds := e.Rexpr.GetList().Items; e.Lexpr.GetRowExpr() != nil {
		within := func(low, high *pg.Node) *logical.Expr {
			return logical.And(b.compare(">=", e.Location, e.Lexpr, low, s), b.compare("<=", e.Location, e.Lexpr, high, s))
		}
		if symmetric {
			return notIf(negated, logical.Or(within(bounds[0], bounds[1]), within(bounds[1], bounds[0])))
		}
		return notIf(negated, within(bounds[0], bounds[1]))
	}
	return notIf(negated, b.once(b.expr(e.Lexpr, s), func(value *logical.Expr) *logical.Expr {
		within := func(low, high *logical.Expr) *logical.Expr {
			return logical.And(b.test(">=", e.Location, value, low), b.test("<=", e.Location, value, high))
		}
		bounds := b.exprs(e.Rexpr.GetList().Items, s)
		if !symmetric {
			return within(bounds[0], bounds[1])
		}
		return b.once(bounds[0], func(low *logical.Expr) *logical.Expr {
			return b.once(bounds[1], func(high *logical.Expr) *logical.Expr { return logical.Or(within(low, high), within(high, low)) })
		})
	}))
}

func (b *binder) inList(e *pg.A_Expr, s *scope) *logical.Expr {
	negated, items := builtinName(e.Name) == "<>", e.Rexpr.GetList().Items
	if e.Lexpr.GetRowExpr() != nil {
		terms := make([]*logical.Expr, len(items))
		for i, item := range items {
			terms[i] = b.compare("=", e.Location, e.Lexpr, item, s)
		}
		return notIf(negated, logical.Or(terms...))
	}
	return notIf(negated, b.once(b.expr(e.Lexpr, s), func(value *logical.Expr) *logical.Expr {
		return logical.Or(b.testEach("=", e.Location, value, b.typeList(value, b.exprs(items, s)))...)
	}))
}

// typeList gives the items of an IN list that read no column one type, if they have one.
func (b *binder) typeList(value *logical.Expr, items []*logical.Expr) []*logical.Expr {
	candidates := []types.Type{value.Type}
	for _, item := range items {
		if item.Columns().Empty() {
			candidates = append(candidates, item.Type)
		}
	}
	common, err := function.CommonType("IN", candidates)
	if err != nil || len(candidates) <= 2 || common.Class() == types.ClassNested {
		return items
	}
	for i, item := range items {
		if item.Columns().Empty() {
			items[i] = b.implicit(item, common.Underlying().Base(), nowhere)
		}
	}
	return items
}

func (b *binder) testEach(name string, at int32, value *logical.Expr, items []*logical.Expr) []*logical.Expr {
	terms := make([]*logical.Expr, len(items))
	for i, item := range items {
		terms[i] = b.test(name, at, value, item)
	}
	return terms
}
