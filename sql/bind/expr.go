package bind

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func (b *binder) expr(node *pg.Node, s *scope) *logical.Expr {
	if b.stopped() {
		return logical.Null(types.Unknown)
	}
	switch n := node.Node.(type) {
	case *pg.Node_ColumnRef:
		return b.reference(n.ColumnRef, s)
	case *pg.Node_AConst:
		return b.constant(n.AConst)
	case *pg.Node_ParamRef:
		return b.param(n.ParamRef)
	case *pg.Node_AExpr:
		return b.operation(n.AExpr, s)
	case *pg.Node_BoolExpr:
		return b.connective(n.BoolExpr, s)
	case *pg.Node_FuncCall:
		return b.call(n.FuncCall, s)
	case *pg.Node_GroupingFunc:
		return b.groupingCall(n.GroupingFunc, s)
	case *pg.Node_TypeCast:
		return b.cast(n.TypeCast, s)
	case *pg.Node_SubLink:
		return b.subLink(n.SubLink, s)
	case *pg.Node_CaseExpr:
		return b.caseExpr(n.CaseExpr, s)
	case *pg.Node_NullTest:
		return b.nullTest(n.NullTest, s)
	case *pg.Node_BooleanTest:
		return b.booleanTest(n.BooleanTest, s)
	case *pg.Node_AArrayExpr:
		return b.array(n.AArrayExpr, types.Unknown, s)
	case *pg.Node_RowExpr:
		return b.record(n.RowExpr, s)
	case *pg.Node_AIndirection:
		return b.follow(b.expr(n.AIndirection.Arg, s), n.AIndirection.Indirection, s, locate(node))
	case *pg.Node_CoalesceExpr:
		defer s.withoutSeries()()
		args, common := b.unified("COALESCE", n.CoalesceExpr.Args, s)
		return logical.Coalesce(args...).WithType(common)
	case *pg.Node_MinMaxExpr:
		name := minMaxName(n.MinMaxExpr)
		args, _ := b.unified(strings.ToUpper(name), n.MinMaxExpr.Args, s)
		return b.function(name, n.MinMaxExpr.Location, args...)
	case *pg.Node_SqlvalueFunction:
		return b.valueFunction(n.SqlvalueFunction)
	case *pg.Node_CollateClause:
		return b.collate(n.CollateClause, s)
	case *pg.Node_SetToDefault:
		return b.fail(n.SetToDefault.Location, sqlerr.SyntaxError, "DEFAULT is not allowed in this context")
	}
	if e := cmp.Or(b.prebound[node], b.jsonSyntax(node, s)); e != nil {
		return e
	}
	return b.unsupported(locate(node), NodeKind(node))
}

// standIn returns a node that binds to an expression.
func (b *binder) standIn(e *logical.Expr) *pg.Node {
	if b.prebound == nil {
		b.prebound = map[*pg.Node]*logical.Expr{}
	}
	node := &pg.Node{Node: &pg.Node_JsonValueExpr{JsonValueExpr: &pg.JsonValueExpr{}}}
	b.prebound[node] = e
	return node
}

func (b *binder) exprs(nodes []*pg.Node, s *scope) []*logical.Expr {
	exprs := make([]*logical.Expr, len(nodes))
	for i, node := range nodes {
		exprs[i] = b.expr(node, s)
	}
	return exprs
}

func (b *binder) unified(construct string, nodes []*pg.Node, s *scope) ([]*logical.Expr, types.Type) {
	return b.unify(construct, b.exprs(nodes, s), func(i int) int32 { return locate(nodes[i]) })
}

func (b *binder) constant(c *pg.A_Const) *logical.Expr {
	switch v := c.Val.(type) {
	case nil:
		return logical.Null(types.Unknown)
	case *pg.A_Const_Ival:
		return logical.Const(types.IntValue(int64(v.Ival.Ival)), types.Int4)
	case *pg.A_Const_Boolval:
		return logical.Const(types.BoolValue(v.Boolval.Boolval), types.Bool)
	case *pg.A_Const_Sval:
		literal := logical.Const(types.TextValue(v.Sval.Sval), types.Unknown)
		b.places[literal] = c.Location
		if b.ctx.Moments != nil {
			if b.literals == nil {
				b.literals = map[*logical.Expr]*pg.A_Const{}
			}
			b.literals[literal] = c
		}
		return literal
	case *pg.A_Const_Fval:
		return b.number(v.Fval.Fval, c.Location)
	}
	return b.typeLiteral(logical.Const(types.TextValue(c.GetBsval().GetBsval()), types.Unknown), types.Bit, c.Location)
}

// number types a numeric literal that the parser did not take for an integer.
func (b *binder) number(text string, at int32) *logical.Expr {
	const longestInt8 = 80 // Binary digits, with some underscores.
	base := 10
	if strings.ContainsAny(text, "xXoObB") {
		base = 0
	}
	if len(text) <= longestInt8 {
		if n, ok := new(big.Int).SetString(strings.ReplaceAll(text, "_", ""), base); ok && n.IsInt64() {
			if n.Int64() >= math.MinInt32 && n.Int64() <= math.MaxInt32 {
				return logical.Const(types.IntValue(n.Int64()), types.Int4)
			}
			return logical.Int8(n.Int64())
		}
	}
	return b.typeLiteral(logical.Const(types.TextValue(text), types.Unknown), types.Numeric, at)
}

func (b *binder) param(ref *pg.ParamRef) *logical.Expr {
	if b.body.Variables != nil {
		return b.numberedVariable(ref)
	}
	i := int(ref.Number) - 1
	for b.ctx.Describing && i >= len(b.ctx.Params) && i < math.MaxUint16 {
		b.ctx.Params = append(b.ctx.Params, types.Unknown)
	}
	if i < 0 || i >= len(b.ctx.Params) || b.stored > 0 {
		return b.fail(ref.Location, sqlerr.UndefinedParameter, "there is no parameter $%d", ref.Number)
	}
	return b.parameter(i)
}

func (b *binder) parameter(i int) *logical.Expr {
	if b.ctx.Describing {
		return &logical.Expr{Kind: logical.KindParam, Type: b.ctx.Params[i], Value: types.IntValue(int64(i))}
	}
	return logical.Const(b.ctx.Values[i], b.ctx.Params[i])
}

func (b *binder) cast(c *pg.TypeCast, s *scope) *logical.Expr {
	to := b.typeName(c.TypeName)
	if a := c.Arg.GetAArrayExpr(); a != nil && to.IsArray() {
		return b.explicit(b.array(a, to.Underlying(), s), to, c.Location)
	}
	return b.explicit(b.expr(c.Arg, s), to, c.Location)
}

func (b *binder) connective(e *pg.BoolExpr, s *scope) *logical.Expr {
	terms := make([]*logical.Expr, len(e.Args))
	for i, arg := range e.Args {
		terms[i] = b.condition(arg, s, strings.TrimSuffix(e.Boolop.String(), "_EXPR"))
	}
	switch e.Boolop {
	case pg.BoolExprType_AND_EXPR:
		return logical.And(terms...)
	case pg.BoolExprType_OR_EXPR:
		return logical.Or(terms...)
	}
	return logical.Not(terms[0])
}

func (b *binder) nullTest(test *pg.NullTest, s *scope) *logical.Expr {
	var terms []*logical.Expr
	negated, fields := test.Nulltesttype == pg.NullTestType_IS_NOT_NULL, b.row(test.Arg, s)
	if len(test.Arg.GetRowExpr().GetArgs()) == 0 && fields[0].Type.IsRecord() {
		return construct(function.AllFieldsNull, types.Bool, fields[0], logical.Const(types.BoolValue(!negated), types.Bool))
	}
	for _, field := range fields {
		terms = append(terms, notIf(negated, logical.Predicate(logical.KindIsNull, field)))
	}
	return logical.And(terms...)
}

func (b *binder) booleanTest(test *pg.BooleanTest, s *scope) *logical.Expr {
	name := strings.ReplaceAll(test.Booltesttype.String(), "_", " ")
	arg := b.condition(test.Arg, s, name)
	outcome := logical.Predicate(logical.KindIsNull, arg)
	if !strings.HasSuffix(name, "UNKNOWN") {
		outcome = logical.Predicate(logical.KindSame, arg, logical.Const(types.BoolValue(strings.HasSuffix(name, "TRUE")), types.Bool))
	}
	return notIf(strings.Contains(name, "NOT"), outcome)
}

func notIf(negate bool, e *logical.Expr) *logical.Expr {
	if negate {
		return logical.Not(e)
	}
	return e
}

func (b *binder) caseExpr(c *pg.CaseExpr, s *scope) *logical.Expr {
	if c.Arg == nil {
		return b.caseArms(c, s, func(when *pg.Node) *logical.Expr { return b.condition(when, s, "CASE/WHEN") })
	}
	return b.once(b.settle(b.expr(c.Arg, s)), func(subject *logical.Expr) *logical.Expr {
		return b.caseArms(c, s, func(when *pg.Node) *logical.Expr { return b.operator("=", locate(when), subject, b.expr(when, s)) })
	})
}

func (b *binder) caseArms(c *pg.CaseExpr, s *scope, test func(when *pg.Node) *logical.Expr) *logical.Expr {
	defer s.withoutSeries()()
	// ELSE comes first, since it has the most say in the result's type.
	nodes, results := []*pg.Node{c.Defresult}, []*logical.Expr{logical.Null(types.Unknown)}
	var conds []*logical.Expr
	for _, node := range c.Args {
		arm := node.GetCaseWhen()
		conds = append(conds, test(arm.Expr))
		nodes, results = append(nodes, arm.Result), append(results, b.expr(arm.Result, s))
	}
	if c.Defresult != nil {
		results[0] = b.expr(c.Defresult, s)
	}
	results, common := b.unify("CASE", results, func(i int) int32 { return locate(nodes[i]) })
	e := &logical.Expr{Kind: logical.KindCase, Type: common}
	for i, cond := range conds {
		e.Args = append(e.Args, cond, results[i+1])
	}
	e.Args = append(e.Args, results[0])
	return e
}

// once lets body use a value several times while it is computed only once.
func (b *binder) once(value *logical.Expr, body func(value *logical.Expr) *logical.Expr) *logical.Expr {
	if len(value.Args) == 0 && value.Kind != logical.KindCall && value.Subquery == nil {
		return body(value)
	}
	// Equal values get one name, so that an expression still equals its twin in GROUP BY.
	at := slices.IndexFunc(b.lets, func(let logical.Item) bool { return b.alike(let.Expr, value) })
	if at < 0 || value.Volatile() {
		at, b.lets = len(b.lets), append(b.lets, logical.Item{Col: b.columns.Computed(value.Type), Expr: value})
	}
	id := b.lets[at].Col
	result := body(b.columns.Ref(id))
	return &logical.Expr{Kind: logical.KindLet, Type: result.Type, Col: id, Args: []*logical.Expr{value, result}}
}
