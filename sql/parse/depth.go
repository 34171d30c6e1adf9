package parse

import (
	pg_query "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/sqlerr"
)

// MaxDepth is how deeply a statement may nest. An operator, a join, a set operation, a SELECT,
// a CASE and a pair of brackets are one level each. Lists, also those of AND and OR, are flat.
// TestDeepestStatementsSurvive holds it to what an 8 MiB C stack can take.
const MaxDepth = 4096

var errTooDeep = sqlerr.New(sqlerr.StatementTooComplex, "statement is nested too deeply").
	WithHint("A chain of operators, joins, set operations or subqueries may have up to %d levels.", MaxDepth)

// chain bounds the depth of operands strung together by operators. Whatever their precedence,
// it is at most the number of operators plus the depth of the deepest operand.
type chain struct{ operators, deepestOperand int }

// endInto makes the chain an operand of outer, and starts it afresh.
func (c *chain) endInto(outer *chain) {
	outer.deepestOperand = max(outer.deepestOperand, c.operators+c.deepestOperand)
	*c = chain{}
}

// group is what lies between two brackets, or between CASE and END: set operations
// over joins over expressions.
type group struct {
	isCase                    bool
	setOps, joins, expression chain
	// openBetweens counts the BETWEENs still short of their AND, which does not end an expression.
	openBetweens int
}

func (g *group) endExpression() { g.expression.endInto(&g.joins) }

func (g *group) endJoins() {
	g.endExpression()
	g.joins.endInto(&g.setOps)
}

func (g *group) depth() int {
	return g.setOps.operators + max(g.setOps.deepestOperand,
		g.joins.operators+max(g.joins.deepestOperand, g.expression.operators+g.expression.deepestOperand))
}

// nesting is the stack of open groups. The first stands for the statement.
type nesting []group

func (n nesting) top() *group { return &n[len(n)-1] }

func (n *nesting) pop() {
	depth := n.top().depth() + 1
	*n = (*n)[:len(*n)-1]
	outer := &n.top().expression
	outer.deepestOperand = max(outer.deepestOperand, depth)
}

// leaveCases handles a token that cannot stand directly in a CASE: any open one was a column label.
func (n *nesting) leaveCases() *group {
	for n.top().isCase {
		n.pop()
	}
	return n.top()
}

// checkDepth fails if the tokens could parse to a tree deeper than MaxDepth. It may overestimate.
func checkDepth(tokens []token) error {
	groups := nesting{{}}
	previous := semicolon
	for _, t := range tokens {
		kind := t.Token
		if previous == dot && t.KeywordKind != pg_query.KeywordKind_NO_KEYWORD {
			kind = pg_query.Token_IDENT
		}
		groups.step(previous, kind)
		if len(groups)-1+groups.top().depth() > MaxDepth {
			return errTooDeep.At(t.Start)
		}
		previous = kind
	}
	return nil
}

func (n *nesting) step(previous, kind pg_query.Token) {
	g := n.top()
	switch kind {
	case openParen, openBracket, pg_query.Token_CASE:
		*n = append(*n, group{isCase: kind == pg_query.Token_CASE})
	case closeParen, closeBracket:
		if n.leaveCases(); len(*n) > 1 {
			n.pop()
		}
	case pg_query.Token_END_P:
		if g.isCase {
			n.pop()
		}
	case semicolon:
		g = n.leaveCases()
		*g = group{setOps: chain{deepestOperand: g.depth()}}
		if len(*n) == 1 {
			*g = group{}
		}
	case pg_query.Token_UNION, pg_query.Token_INTERSECT, pg_query.Token_EXCEPT:
		g = n.leaveCases()
		g.endJoins()
		g.setOps.operators++
	case comma:
		n.leaveCases().endJoins()
	case pg_query.Token_JOIN, pg_query.Token_SELECT:
		g = n.leaveCases()
		g.endExpression()
		g.joins.operators++
	case pg_query.Token_FROM:
		if previous != pg_query.Token_DISTINCT {
			g.endExpression()
		}
	case pg_query.Token_AND:
		if g.openBetweens > 0 {
			g.openBetweens--
		} else {
			g.endExpression()
		}
	case pg_query.Token_OR, pg_query.Token_WHEN, pg_query.Token_THEN, pg_query.Token_ELSE,
		pg_query.Token_WHERE, pg_query.Token_HAVING, pg_query.Token_ON:
		g.endExpression()
	case pg_query.Token_BETWEEN:
		g.openBetweens++
		g.expression.operators++
	default:
		if isOperator(kind) {
			g.expression.operators++
		}
	}
}

// isOperator covers every rule of the grammar that makes an expression of another without brackets.
func isOperator(kind pg_query.Token) bool {
	switch kind {
	case '+', '-', '*', '/', '%', '^', '<', '>', '=',
		pg_query.Token_LESS_EQUALS, pg_query.Token_GREATER_EQUALS, pg_query.Token_NOT_EQUALS,
		pg_query.Token_Op, pg_query.Token_OPERATOR, pg_query.Token_TYPECAST, pg_query.Token_COLLATE,
		pg_query.Token_AT, pg_query.Token_NOT, pg_query.Token_IS, pg_query.Token_ISNULL,
		pg_query.Token_NOTNULL, pg_query.Token_IN_P, pg_query.Token_LIKE, pg_query.Token_ILIKE,
		pg_query.Token_SIMILAR:
		return true
	}
	return false
}
