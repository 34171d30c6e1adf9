package differential

import (
	"fmt"
	"regexp"
	"slices"
)

type exprWriter = func(g *Generator, s scope, k kind) string

var exprs []production[exprWriter]

func init() {
	exprs = []production[exprWriter]{
		{40, (*Generator).leaf},
		{14, (*Generator).operation},
		{3, (*Generator).searchedCase},
		{1, (*Generator).simpleCase},
		{4, (*Generator).choiceFunction},
		{10, (*Generator).scalarSubquery},
		{2, (*Generator).guardedLookUp},
	}
}

func (g *Generator) expr(s scope, k kind) string {
	switch {
	case s.size <= 0:
		return g.leaf(s, k)
	case k == boolean && g.chance(60):
		return g.predicate(s)
	}
	return choose(g, exprs)(g, s.smaller(), k)
}

func (g *Generator) exprs(s scope, of []kind) string {
	return list(len(of), func(i int) string { return g.expr(s, of[i]) })
}

func (g *Generator) leaf(s scope, k kind) string {
	switch {
	case g.chance(8):
		return g.literal(k)
	case g.chance(12) && len(s.outer) > 0:
		return g.column(s.outer, k)
	}
	return g.column(s.own, k)
}

// operations are written with {kind} for an operand. None fails, or can tell equal values apart.
var operations = [...][]string{
	integer: {"{i} + {i}::int8", "{i}::int8 - {i}", "{i} % 3", "{i} / 2", "-{i}", "abs({i})", "{i} % 7 * 2", "{i}::int8", "{i}::int8 * 100003",
		"length({t})", "{d} - {d}", "{b}::int", "100 / nullif({i}, 0)", "cardinality({a})", "({a})[2]"},
	decimal:   {"{n} + {n}", "{n} - {i}", "{n} * 2", "{i}::numeric", "round({n})", "-{n}", "extract(year FROM {d})"},
	float:     {"{f}::float8 + {f}", "{f} * 2::float8", "{i}::float8", "{n}::float8", "floor({f})"},
	text:      {"{t} || {t}", "upper({t})", "substring({t}, 1, 1)", "{i}::text", "{p}::text", "concat({t}, {i})", "{t}::varchar(1)", "{j} ->> 'a'", "{a}::text"},
	padded:    {"{t}::char(3)", "{p}::char(1)"},
	date:      {"{d} + ({i} % 3)::int", "{s}::date"},
	timestamp: {"{s} + {v}", "{d}::timestamp", "date_trunc('day', {s})", "{d} - {v}"},
	interval:  {"{v} + {v}", "-{v}", "{s} - {s}"},
	boolean:   {"{t} LIKE 'a%'", "{t} NOT LIKE '_'", "{t} SIMILAR TO '(a|b)+'", "{t}::bytea < {t}::bytea", "{t}::name = {t}", "{s}::time < '12:00'", "{i} = ANY ({a})", "{i} < ALL ({a})", "{a} && {a}", "{j} @> {j}", "ROW({i}, {t}) IS NULL"},
	array:     {"ARRAY[({i} % 9)::int, 1]", "({a})[1:1]", "array_remove({a}, 1)", "array_append({a}, 2)"},
	document:  {"to_jsonb({i})", "{j} -> 'a'", "{j} -> 0", "jsonb_build_object('a', {t})", "to_jsonb({a})", "{j} || {j}"},
}

var operand = regexp.MustCompile(`\{.\}`)

// operandLetters has a letter for each kind, in order.
const operandLetters = "inftpdsvbaj"

func (g *Generator) fillIn(s scope, form string) string {
	return operand.ReplaceAllStringFunc(form, func(hole string) string {
		return g.expr(s, kind(slices.Index([]byte(operandLetters), hole[1])))
	})
}

func (g *Generator) operation(s scope, k kind) string {
	return "(" + g.fillIn(s, pick(g, operations[k])) + ")"
}

func (g *Generator) searchedCase(s scope, k kind) string {
	sql := "CASE"
	for range g.between(1, 2) {
		sql += " WHEN " + g.predicate(s) + " THEN " + g.expr(s, k)
	}
	if g.chance(70) {
		sql += " ELSE " + g.expr(s, k)
	}
	return sql + " END"
}

func (g *Generator) simpleCase(s scope, k kind) string {
	by := g.kind()
	return fmt.Sprintf("CASE %s WHEN %s THEN %s WHEN %s THEN %s END", g.expr(s, by), g.expr(s, by), g.expr(s, k), g.literal(by), g.expr(s, k))
}

func (g *Generator) choiceFunction(s scope, k kind) string {
	return g.oneOf("coalesce", "coalesce", "nullif", "greatest", "least") + "(" + g.exprs(s, []kind{k, k}) + ")"
}

func (g *Generator) scalarSubquery(s scope, k kind) string {
	if s.depth <= 0 {
		return g.leaf(s, k)
	}
	sub := s.inner()
	switch g.random.IntN(4) {
	case 0:
		return "(SELECT * FROM (" + g.query(sub, []kind{k}) + ") " + g.name("x") + " ORDER BY 1" + g.direction() + " LIMIT 1)"
	case 1:
		from := g.storedTable()
		return fmt.Sprintf("(SELECT %s FROM %s WHERE %s = %s)", g.expr(sub.with(from.columns), k), from.sql, from.columns[0].name, g.expr(s, integer))
	}
	return "(" + g.grouped(sub, []kind{k}, 0) + ")"
}

// guardedLookUp would divide by zero, or find several rows, but for the CASE around it.
func (g *Generator) guardedLookUp(s scope, k kind) string {
	if s.depth <= 0 {
		return g.leaf(s, k)
	}
	from, by := g.storedTable(), g.column(s.own, integer)
	id, value := from.columns[0].name, g.column(from.columns, k)
	if g.chance(50) {
		return fmt.Sprintf("CASE WHEN %s <> 0 THEN (SELECT %s FROM %s WHERE %s = 12 / %[1]s) END", by, value, from.sql, id)
	}
	return fmt.Sprintf("CASE WHEN %s <= 1 THEN (SELECT %s FROM %s WHERE %s <= %[1]s) END", by, value, from.sql, id)
}
