package differential

import (
	"fmt"
	"slices"
	"strings"
)

// indexes returns the statements that give a table some indexes.
func (g *Generator) indexes(t *table) (statements []string) {
	for range g.between(0, 4) {
		var index []column
		for _, at := range g.random.Perm(pick(g, []int{3, len(t.columns), len(t.columns)}))[:pick(g, []int{1, 1, 2, 3})] {
			index = append(index, t.columns[at])
		}
		t.indexes = append(t.indexes, index)
		statements = append(statements, fmt.Sprintf("CREATE INDEX ON %s (%s)", t.name, list(len(index), func(i int) string { return index[i].name + g.direction() })))
	}
	return statements
}

// keyTests returns conditions on a table's distribution key, on the first columns of an index, or on both.
func (g *Generator) keyTests(t table) string {
	var tests []string
	if g.chance(60) {
		for _, c := range t.key {
			tests = append(tests, c.name+" = "+g.literal(g.peer(c.kind)))
		}
	}
	if len(tests) == 0 || g.chance(40) {
		index := pick(g, append(slices.Clip(t.indexes), t.columns[:1]))
		for _, c := range index[:g.between(1, len(index))] {
			value := func(int) string { return g.literal(g.peer(c.kind)) }
			tests = append(tests, choose(g, []production[func() string]{
				{4, func() string { return c.name + " = " + value(0) }},
				{2, func() string { return c.name + " IN (" + list(g.between(1, 4), value) + ")" }},
				{2, func() string { return c.name + " BETWEEN " + value(0) + " AND " + value(1) }},
				{2, func() string { return value(0) + " " + g.comparator() + " " + c.name }},
				{1, func() string { return c.name + g.oneOf(" IS NULL", " IS NOT DISTINCT FROM "+value(0)) }},
			})())
		}
	}
	return strings.Join(tests, " AND ")
}

// lookUp returns a query that direct dispatch, an index or an index join can answer.
func (g *Generator) lookUp(t table) string {
	s := scope{own: t.columns, size: 1}
	switch g.random.IntN(5) {
	case 0:
		return fmt.Sprintf("SELECT %s, count(*) FROM %s WHERE %s GROUP BY 1", pick(g, t.columns).name, t.name, g.keyTests(t))
	case 1:
		key, few := pick(g, append(slices.Clip(t.indexes), t.columns[:1]))[0], g.aliased(pick(g, g.tables[:6]))
		return fmt.Sprintf("SELECT %s, x.id FROM %s JOIN %s x ON x.%s = %s", few.columns[0].name, few.sql, t.name, key.name, g.column(few.columns, g.peer(key.kind)))
	}
	return fmt.Sprintf("SELECT id, %s FROM %s WHERE %s", g.exprs(s, g.kinds(2)), t.name, g.keyTests(t))
}

func (g *Generator) lookUps(scope) (trial Trial) {
	t := pick(g, g.tables[pick(g, []int{0, 9}):])
	trial.add(g.lookUp(t), g.lookUp(t), g.lookUp(t))
	return trial
}

// parameter is a literal that has been left open.
type parameter struct {
	kind     kind
	typeName string
}

// executions prepares a statement with parameters for most of its literals, and runs it until its plan is cached.
func (g *Generator) executions(statement func() string) []string {
	g.params = []parameter{{integer, "int4"}}
	sql, params := statement(), g.params
	g.params = nil
	name := g.name("p")
	statements := []string{fmt.Sprintf("PREPARE %s (%s) AS %s", name, list(len(params), func(i int) string { return params[i].typeName }), sql)}
	for range g.between(3, 7) {
		statements = append(statements, fmt.Sprintf("EXECUTE %s (%s)", name, list(len(params), func(i int) string {
			if g.chance(8) {
				return "NULL"
			}
			return "'" + pick(g, kinds[params[i].kind].values) + "'"
		})))
	}
	return statements
}

func (g *Generator) prepared(s scope) (trial Trial) {
	trial.add(g.executions(func() string {
		if g.chance(20) {
			return g.plain(s, g.kinds(3))
		}
		return g.lookUp(pick(g, g.tables))
	})...)
	return trial
}
