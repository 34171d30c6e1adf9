package differential

import (
	"fmt"
	"slices"
)

// source is an entry of FROM.
type source struct {
	sql     string
	columns []column
}

type sourceWriter = func(g *Generator, s scope) source

var sources []production[sourceWriter]

func init() {
	sources = []production[sourceWriter]{
		{30, func(g *Generator, _ scope) source { return g.storedTable() }},
		{10, subquery((*Generator).derivedTable)},
		{3, subquery((*Generator).windowed)},
		{2, subquery((*Generator).groupingSets)},
		{2, subquery((*Generator).recursive)},
		{1, subquery((*Generator).withTies)},
		{2, (*Generator).values},
		{2, (*Generator).series},
	}
}

// source returns an entry that is no join. It may refer to the scope's own columns, laterally.
func (g *Generator) source(s scope) source {
	if len(s.ctes) > 0 && g.chance(60) {
		return g.aliased(pick(g, s.ctes))
	}
	return choose(g, sources)(g, s)
}

func (g *Generator) aliased(t table) source {
	alias := g.name("r")
	from := source{sql: t.name + " " + alias}
	for _, c := range t.columns {
		from.columns = append(from.columns, column{alias + "." + c.name, c.kind})
	}
	return from
}

// numbered returns the columns of a query.
func numbered(of []kind) (columns []column) {
	for i, k := range of {
		columns = append(columns, column{fmt.Sprint("c", i+1), k})
	}
	return columns
}

func names(columns []column) string {
	return list(len(columns), func(i int) string { return columns[i].name })
}

func (g *Generator) storedTable() source {
	big := g.bigReads > 0 && g.chance(50)
	if big {
		g.bigReads--
	}
	return g.aliased(pick(g, slices.DeleteFunc(slices.Clone(g.tables), func(t table) bool { return t.big != big })))
}

// nested returns a query or a function as an entry.
func (g *Generator) nested(s scope, sql string, of []kind) source {
	if len(s.own) > 0 {
		sql = "LATERAL " + sql
	}
	from := g.aliased(table{name: sql, columns: numbered(of)})
	from.sql += " (" + names(numbered(of)) + ")"
	return from
}

// subquery uses a writer if there is room for another level of queries.
func subquery(write sourceWriter) sourceWriter {
	return func(g *Generator, s scope) source {
		if s.depth <= 0 {
			return g.storedTable()
		}
		return write(g, s)
	}
}

func (g *Generator) derivedTable(s scope) source {
	of := append([]kind{integer}, g.kinds(3)...)
	return g.nested(s, "("+g.query(s.inner(), of)+")", of)
}

func (g *Generator) values(s scope) source {
	of := append([]kind{integer}, g.kinds(2)...)
	return g.nested(s, "(VALUES "+list(g.between(1, 4), func(int) string { return "(" + g.exprs(s.smaller(), of) + ")" })+")", of)
}

func (g *Generator) series(s scope) source {
	return g.nested(s, fmt.Sprintf("generate_series(%d, (%s %% 6)::int)", g.between(-1, 2), g.leaf(s, integer)), []kind{integer})
}

// joins returns a tree of n entries.
func (g *Generator) joins(s scope, n int) source {
	if n == 1 {
		return g.source(s)
	}
	onRight := 1
	if g.chance(25) {
		onRight = g.between(1, n-1)
	}
	left := g.joins(s, n-onRight)
	kind, lateral := g.oneOf("", "", "", "LEFT ", "LEFT ", "RIGHT ", "FULL "), s
	if (kind == "" || kind == "LEFT ") && g.chance(50) {
		lateral.own = slices.Concat(s.own, left.columns)
	}
	right := g.joins(lateral, onRight)
	both := slices.Concat(left.columns, right.columns)
	on := g.link(left.columns, right.columns, g.linkOperator())
	switch {
	case kind == "FULL ":
		// PostgreSQL needs an equality here, and Troupe takes a subquery that reads both sides only on some inputs.
		if on = g.link(left.columns, right.columns, "="); g.chance(30) {
			on += " AND " + g.predicate(s.with(both).flat())
		}
	case g.chance(8):
		on = g.oneOf("true", g.predicate(s.with(both)))
	case g.chance(15):
		on += g.oneOf(" AND ", " AND ", " OR ") + g.link(left.columns, right.columns, g.linkOperator())
	case g.chance(25):
		on += " AND " + g.predicate(s.with(both))
	}
	return source{fmt.Sprintf("(%s %sJOIN %s ON %s)", left.sql, kind, right.sql, on), both}
}

// fromWhere returns FROM and WHERE clauses, and the scope of the select list.
func (g *Generator) fromWhere(s scope) (string, scope) {
	n := pick(g, []int{1, 1, 1, 1, 2, 2, 3})
	if s.depth == 0 && len(s.outer) == 0 && g.chance(30) {
		n = g.between(2, 5)
	}
	from := g.joins(s, n)
	s = s.with(from.columns)
	sql, word := " FROM "+from.sql, " WHERE "
	for chance := 70; len(s.outer) > 0 && g.chance(chance); chance = 20 {
		sql, word = sql+word+g.link(s.own, s.outer, g.linkOperator()), " AND "
	}
	for chance := 50; g.chance(chance); chance = 20 {
		sql, word = sql+word+g.predicate(s), " AND "
	}
	return sql, s
}

// keyedTree joins n entries, each on a column of one side that is nearly unique: the first.
func (g *Generator) keyedTree(n int) source {
	var from source
	if n == 1 {
		from = g.storedTable()
	} else {
		onRight := g.between(1, n-1)
		left, right := g.keyedTree(n-onRight), g.keyedTree(onRight)
		kind := g.oneOf("", "", "", "", "", "LEFT ", "RIGHT ", "FULL ")
		on := g.oneOf(left.columns[0].name, g.column(left.columns, integer)) + " = " + right.columns[0].name
		from = source{fmt.Sprintf("(%s %sJOIN %s ON %s)", left.sql, kind, right.sql, on), slices.Concat(left.columns, right.columns)}
		if g.chance(15) {
			from.sql = fmt.Sprintf("%s WHERE %s %sIN (SELECT %s FROM %s)", left.sql, g.column(left.columns, integer), g.not(), right.columns[0].name, right.sql)
			return g.keyedWrapper(source{from.sql, left.columns})
		}
	}
	if g.chance(50) {
		return from
	}
	if g.chance(50) {
		from.sql += " WHERE " + g.constantTest(scope{own: from.columns})
	}
	return g.keyedWrapper(from)
}

// keyedWrapper puts rows behind an operator that a join filter may, or may not, pass through.
func (g *Generator) keyedWrapper(from source) source {
	return g.nested(scope{}, fmt.Sprintf(g.oneOf(
		"(SELECT %s, %s FROM %s)",
		"(SELECT %s, %s FROM %s OFFSET 0)",
		"(SELECT %s, %s FROM %s ORDER BY 2, 1 LIMIT 1200)",
		"(SELECT %[2]s, max(%[1]s) FROM %[3]s GROUP BY 1)",
		"(SELECT DISTINCT ON (1) %[2]s, %[1]s FROM %[3]s ORDER BY 1, 2)",
		"(SELECT %[1]s, %[2]s FROM %[3]s UNION ALL SELECT %[2]s, %[1]s FROM %[3]s)",
		"(WITH w (a, b) AS MATERIALIZED (SELECT %s, %s FROM %s) SELECT a, b FROM w WHERE a IN (SELECT b FROM w))",
	), from.columns[0].name, g.column(from.columns, integer), from.sql), []kind{integer, integer})
}
