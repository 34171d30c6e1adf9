package differential

import (
	"fmt"
	"slices"
)

type queryWriter = func(g *Generator, s scope, of []kind) string

var queries []production[queryWriter]

func init() {
	queries = []production[queryWriter]{
		{30, (*Generator).plain},
		{14, func(g *Generator, s scope, of []kind) string { return g.grouped(s, of, g.between(0, 2)) }},
		{3, (*Generator).distinctOn},
		{7, (*Generator).limited},
		{7, (*Generator).setOperation},
		{4, (*Generator).with},
	}
}

// query returns a query with a column of each kind.
func (g *Generator) query(s scope, of []kind) string { return choose(g, queries)(g, s, of) }

func (g *Generator) plain(s scope, of []kind) string {
	if g.chance(3) {
		return "SELECT " + g.exprs(s, of)
	}
	from, s := g.fromWhere(s)
	return g.oneOf("SELECT ", "SELECT ", "SELECT ", "SELECT DISTINCT ") + g.exprs(s, of) + from
}

func (g *Generator) direction() string {
	return g.oneOf("", "", " DESC", " NULLS FIRST", " DESC NULLS LAST")
}

// orderBy sorts by all of n columns, the first of them first.
func (g *Generator) orderBy(n int) string {
	return " ORDER BY " + list(n, func(i int) string { return fmt.Sprint(i+1, g.direction()) })
}

func (g *Generator) distinctOn(s scope, of []kind) string {
	from, s := g.fromWhere(s)
	return "SELECT DISTINCT ON (1) " + g.exprs(s, of) + from + g.orderBy(len(of))
}

func (g *Generator) limited(s scope, of []kind) string {
	if g.chance(15) {
		return g.plain(s, of) + g.orderBy(len(of)) + g.oneOf(" LIMIT ", " OFFSET ", " LIMIT 2 OFFSET ") + "abs(" + g.expr(s, integer) + " % 4)"
	}
	return g.plain(s, of) + g.orderBy(len(of)) + g.oneOf(" LIMIT 1", " LIMIT 3", " LIMIT 10", " LIMIT 2 OFFSET 1", " OFFSET 2", " OFFSET 0", " LIMIT 0", "")
}

func (g *Generator) setOperation(s scope, of []kind) string {
	s.depth--
	arm := g.query
	if s.depth < 0 {
		arm = g.plain
	}
	return "(" + arm(s, of) + ") " + g.oneOf("UNION", "UNION ALL", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL") + " (" + arm(s, of) + ")"
}

func (g *Generator) with(s scope, of []kind) string {
	defined := append([]kind{integer}, g.kinds(3)...)
	cte := table{name: g.name("w"), columns: numbered(defined)}
	body := g.plain
	if s.depth > 0 {
		body = g.query
	}
	sql := fmt.Sprintf("WITH %s (%s) AS %s(%s) ", cte.name, names(cte.columns), g.oneOf("", "", "MATERIALIZED ", "NOT MATERIALIZED "), body(s.inner(), defined))
	s.ctes = append(slices.Clip(s.ctes), cte)
	return sql + g.plain(s, of)
}

// aggregates are written like operations, with {D} where DISTINCT may stand and {F} for FILTER.
// An average is rounded, since its scale depends on how its inputs are spelled.
var aggregates = [...][]string{
	integer: {"count(*){F}", "count(*){F}", "count({D}{i}){F}", "count({D}{t}){F}", "count({D}{n}){F}", "(sum({D}{i}){F})::int8", "min({i}){F}", "max({D}{i}){F}",
		"bit_xor({D}{i}){F}", "regr_count({i}, {n}){F}", "percentile_disc(0.4) WITHIN GROUP (ORDER BY {i} DESC){F}", "mode() WITHIN GROUP (ORDER BY {i}){F}",
		"rank(2, 'b') WITHIN GROUP (ORDER BY {i}, {t} DESC){F}", "dense_rank(1) WITHIN GROUP (ORDER BY {i} NULLS FIRST){F}"},
	decimal:   {"sum({D}{n}){F}", "round(avg({D}{i}){F})", "round(avg({n}){F})", "min({n}){F}", "max({n}){F}"},
	float:     {"sum({D}{f}::float8){F}", "min({f}){F}", "max({f}){F}"},
	text:      {"min({t}){F}", "max({t}){F}", "left(string_agg(DISTINCT {t}, ','){F}, 30)", "left(string_agg({T}, '' ORDER BY {T} DESC){F}, 30)"},
	padded:    {"min({p}){F}", "max({p}){F}"},
	date:      {"min({d}){F}", "max({d}){F}"},
	timestamp: {"min({s}){F}", "max({s}){F}"},
	interval:  {"sum({D}{v}){F}", "max({v}){F}"},
	boolean:   {"bool_and({b}){F}", "bool_or({D}{b}){F}"},
	array:     {"min({a}){F}", "max({a}){F}", "(array_agg(DISTINCT ({i} % 5)::int){F})"},
	document:  {"(jsonb_agg(DISTINCT {j}){F}) -> 0"},
}

func (g *Generator) aggregate(s scope, k kind) string {
	// An aggregate of outer columns alone would belong to the outer query.
	if s.size = 1; g.chance(90) {
		s = s.flat()
	}
	sorted := g.column(s.own, text)
	form := operand.ReplaceAllStringFunc(pick(g, aggregates[k]), func(hole string) string {
		switch {
		case hole == "{T}":
			return sorted
		case hole == "{D}":
			return g.oneOf("", "", "DISTINCT ")
		case hole != "{F}":
			return hole
		case g.chance(20):
			return " FILTER (WHERE " + g.predicate(s) + ")"
		}
		return ""
	})
	return "(" + g.fillIn(s, form) + ")"
}

// grouped returns an aggregation by some number of keys.
func (g *Generator) grouped(s scope, of []kind, keyCount int) string {
	from, s := g.fromWhere(s)
	var keys, results []column
	for range keyCount {
		key := g.keyColumn(s.own)
		if g.chance(20) {
			// A subquery can refer to a key only if it is a plain column.
			key.name, s.depth = g.operation(scope{own: s.own}, key.kind), 0
		}
		keys = append(keys, key)
	}
	for _, k := range of {
		results = append(results, column{g.aggregate(s, k), k})
	}
	after := s.with(keys)
	sql := "SELECT " + list(len(of), func(i int) string {
		switch {
		case i == 0 && keyCount > 0 && g.chance(60):
			return g.expr(after, of[i])
		case g.chance(20):
			return g.expr(scope{own: slices.Concat(keys, results), outer: s.outer, size: 1}, of[i])
		}
		return results[i].name
	}) + from
	if keyCount > 0 {
		sql += " GROUP BY " + names(keys)
	}
	if keyCount > 0 && g.chance(15) {
		return sql + " HAVING " + g.predicate(after)
	} else if g.chance(15) {
		return sql + " HAVING " + g.aggregate(s, integer) + " " + g.comparator() + " " + g.expr(after, integer)
	} else if keyCount == 0 {
		return sql + " GROUP BY ()"
	}
	return sql
}
