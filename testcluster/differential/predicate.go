package differential

import "fmt"

type predicateWriter = func(g *Generator, s scope) string

var predicates []production[predicateWriter]

func init() {
	predicates = []production[predicateWriter]{
		{20, (*Generator).comparison},
		{14, (*Generator).constantTest},
		{6, (*Generator).nullTest},
		{10, (*Generator).connective},
		{2, (*Generator).rowComparison},
		{10, (*Generator).exists},
		{14, (*Generator).quantified},
		{3, (*Generator).guardedDivision},
	}
}

func (g *Generator) predicate(s scope) string {
	return "(" + choose(g, predicates)(g, s.smaller()) + ")"
}

func (g *Generator) comparator() string { return g.oneOf("=", "=", "<>", "<", "<=", ">", ">=") }

func (g *Generator) not() string { return g.oneOf("", "NOT ") }

func (g *Generator) comparison(s scope) string {
	k, operator := g.kind(), g.comparator()
	if g.chance(12) {
		operator = "IS " + g.not() + "DISTINCT FROM"
	}
	return g.expr(s, k) + " " + operator + " " + g.expr(s, g.peer(k))
}

// constantTest is what direct dispatch, min/max skipping and tests on encoded chunks look for.
func (g *Generator) constantTest(s scope) string {
	k := g.kind()
	value, peer := g.expr(s.smaller(), k), g.peer(k)
	switch g.random.IntN(4) {
	case 0:
		return value + " " + g.not() + "IN (" + list(g.between(1, 4), func(int) string { return g.literal(peer) }) + ")"
	case 1:
		return value + " " + g.not() + "BETWEEN " + g.oneOf("", "SYMMETRIC ") + g.literal(peer) + " AND " + g.literal(k)
	}
	return value + " " + g.comparator() + " " + g.literal(peer)
}

func (g *Generator) nullTest(s scope) string {
	if g.chance(30) {
		return g.expr(s, boolean) + " IS " + g.not() + g.oneOf("TRUE", "FALSE", "UNKNOWN")
	}
	return g.expr(s, g.kind()) + " IS " + g.not() + "NULL"
}

func (g *Generator) connective(s scope) string {
	if s.size < 0 {
		return g.comparison(s)
	}
	return g.not() + "(" + g.predicate(s) + g.oneOf(" AND ", " OR ", " OR ") + g.predicate(s) + ")"
}

func (g *Generator) rowComparison(s scope) string {
	of := []kind{g.kind(), g.kind()}
	if s.depth > 0 && g.chance(50) {
		return "(" + g.exprs(s, of) + ") " + g.comparator() + " (" + g.plain(s.inner(), g.peers(of)) + g.orderBy(2) + " LIMIT 1)"
	}
	return "(" + g.exprs(s, of) + ") " + g.comparator() + " (" + g.exprs(s, g.peers(of)) + ")"
}

func (g *Generator) exists(s scope) string {
	if s.depth <= 0 {
		return g.constantTest(s)
	}
	return g.not() + "EXISTS (" + g.query(s.inner(), g.kinds(1)) + ")"
}

func (g *Generator) quantified(s scope) string {
	if s.depth <= 0 {
		return g.comparison(s)
	}
	of, operator := g.kinds(1), g.not()+"IN"
	if g.chance(20) {
		of = append(of, g.kind())
	}
	if g.chance(30) {
		operator = g.comparator() + g.oneOf(" ANY", " ALL")
	}
	return "(" + g.exprs(s, of) + ") " + operator + " (" + g.query(s.inner(), g.peers(of)) + ")"
}

// guardedDivision would divide by zero but for the test before it.
func (g *Generator) guardedDivision(s scope) string {
	by := g.column(s.own, integer)
	test := "12 / " + by + " > 2"
	if s.depth > 0 && g.chance(60) {
		from := g.storedTable()
		key := g.column(from.columns, integer)
		test = g.oneOf(
			fmt.Sprintf("12 / %s %sIN (SELECT %s FROM %s)", by, g.not(), key, from.sql),
			fmt.Sprintf("EXISTS (SELECT FROM %s WHERE %s = 12 / %s)", from.sql, key, by),
			fmt.Sprintf("(SELECT count(*) FROM %s WHERE %s < 12 / %s) > 2", from.sql, key, by))
	}
	if g.chance(50) {
		return fmt.Sprintf("%s = 0 OR %s", by, test)
	}
	return fmt.Sprintf("CASE WHEN %s = 0 THEN %s ELSE %s END", by, g.literal(boolean), test)
}

// link relates two lists of columns, as the condition of a join or of a correlated subquery does.
func (g *Generator) link(left, right []column, operator string) string {
	key := g.keyColumn(left)
	a, b := key.name, g.column(right, g.peer(key.kind))
	if g.chance(15) {
		a = g.operation(scope{own: left}, key.kind)
	}
	if g.chance(15) {
		b = g.operation(scope{own: right}, key.kind)
	}
	return a + " " + operator + " " + b
}

func (g *Generator) linkOperator() string {
	if g.chance(80) {
		return "="
	}
	return g.oneOf("IS NOT DISTINCT FROM", g.comparator())
}
