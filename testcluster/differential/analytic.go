package differential

import (
	"fmt"
	"slices"
)

// input returns a query for an analytic one to read, whose first two columns are integers.
func (g *Generator) input(s scope) (string, []kind) {
	of := append([]kind{integer, integer}, g.kinds(2)...)
	if s.depth > 0 {
		return g.query(s.inner(), of), of
	}
	return g.plain(s.inner(), of), of
}

// windowed adds one window function to some rows. Where ties could matter, it sorts by all their columns.
func (g *Generator) windowed(s scope) source {
	rows, of := g.input(s)
	columns := numbered(of)
	sorted := func(by []column) string {
		return " ORDER BY " + list(len(by), func(i int) string { return by[i].name + g.direction() })
	}
	key := slices.Clone(columns)
	g.random.Shuffle(len(key), func(i, j int) { key[i], key[j] = key[j], key[i] })
	total := g.oneOf("count(*)", "count(c1)", "sum(c2)", "min(c2)", "max(c1)", "avg(c2)") + g.oneOf("", "", " FILTER (WHERE c1 > 1)")
	var call, window string
	switch g.between(0, 4) {
	case 0:
		call, window = g.oneOf("rank()", "dense_rank()", "(cume_dist()", "(percent_rank()", total), sorted(key[:g.between(1, 2)])
	case 1:
		call, window = g.oneOf("row_number()", "ntile(3)", "lag(c2)", "lead(c1, 2)", "lag(c2::int8, (c1 % 40)::int, 9)"), sorted(key)
	case 2:
		call, window = g.oneOf(total, total, "first_value(c2)", "last_value(c1)", "nth_value(c2, 2)"), sorted(key)+g.frame("ROWS")
	case 3:
		call, window = total, g.oneOf(sorted(key[:1])+g.frame("GROUPS"), sorted(columns[1:2])+g.frame("RANGE"))
	default:
		call = total
	}
	call += " OVER (" + g.oneOf("", "PARTITION BY c1", "PARTITION BY "+key[0].name, "PARTITION BY c2 % 2, "+key[1].name) + window + ")"
	if call[0] == '(' {
		call += " * 1000)"
	}
	return g.nested(s, fmt.Sprintf("(SELECT *, (%s)::int8 FROM (%s) i (%s))", call, rows, names(columns)), append(of, integer))
}

func (g *Generator) frame(unit string) string {
	ends := []string{"UNBOUNDED PRECEDING", "70 PRECEDING", "2 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "40 FOLLOWING", "UNBOUNDED FOLLOWING"}
	start := g.between(0, len(ends)-2)
	return fmt.Sprintf(" %s BETWEEN %s AND %s%s", unit, ends[start], ends[g.between(max(start, 1), len(ends)-1)],
		g.oneOf("", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"))
}

func (g *Generator) groupingSets(s scope) source {
	rows, of := g.input(s)
	own := scope{own: numbered(of)}
	sets := g.oneOf("ROLLUP (c1, c3)", "CUBE (c3, c1)", "GROUPING SETS ((), c1, (c1, c3), ())", "c1, ROLLUP (c3)", "GROUPING SETS (c1, c3)", "DISTINCT ROLLUP (c1), ROLLUP (c1, c3)")
	result := g.kind()
	return g.nested(s, fmt.Sprintf("(SELECT c1, c3, grouping(c1, c3), %s, %s FROM (%s) i (%s) GROUP BY %s)",
		g.aggregate(own, integer), g.aggregate(own, result), rows, names(own.own), sets), []kind{integer, of[2], integer, integer, result})
}

// recursive follows rows through a table for a few rounds.
func (g *Generator) recursive(s scope) source {
	rows, of := g.input(s)
	work, next := g.aliased(table{name: "walk", columns: numbered([]kind{integer, integer})}), g.storedTable()
	join := fmt.Sprintf("%s %sJOIN %s ON %s = %s", work.sql, g.oneOf("", "", "LEFT "), next.sql, work.columns[0].name, next.columns[0].name)
	inside := s.inner().with(slices.Concat(work.columns, next.columns))
	inside.depth = min(inside.depth, 1)
	step := fmt.Sprintf("SELECT %s(%s %% 50)::int8, %s + 1 FROM %s WHERE %[3]s < 3", g.oneOf("", "", "DISTINCT "), g.expr(inside, integer), work.columns[1].name, join)
	if g.chance(30) {
		step += " AND " + g.predicate(inside)
	}
	return g.nested(s, fmt.Sprintf("(WITH RECURSIVE walk (c1, c2) AS (SELECT c1::int8, 0 FROM (%s) i (%s) %s %s) TABLE walk)",
		rows, names(numbered(of)), g.oneOf("UNION", "UNION ALL"), step), []kind{integer, integer})
}

func (g *Generator) withTies(s scope) source {
	rows, of := g.input(s)
	return g.nested(s, fmt.Sprintf("(SELECT * FROM (%s) i ORDER BY %d%s FETCH FIRST %d ROWS WITH TIES)", rows, g.between(1, len(of)), g.direction(), g.between(1, 4)), of)
}
