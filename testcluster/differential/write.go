package differential

import (
	"fmt"
	"slices"
	"strings"
)

// target is the table that a trial of writes makes for itself. Its id is unique, unless it has no primary key.
type target struct {
	table
	primary bool
	// moves counts the updates of id. Each goes past all ids so far, so that none depends on the order of the rows.
	moves int
}

type writeWriter = func(g *Generator, s scope, t *target) string

var writes = []production[writeWriter]{
	{10, (*Generator).update},
	{6, (*Generator).delete},
	{8, (*Generator).insert},
	{8, (*Generator).merge},
	{4, (*Generator).writeInWith},
}

// changes fills a table and changes it, in and out of transactions, and reads it after each step.
func (g *Generator) changes(s scope) Trial {
	t, trial := g.newTarget()
	s.depth = min(s.depth, 1)
	inBlock := false
	for range g.between(3, 8) {
		switch {
		case !inBlock && g.chance(15):
			trial.add(g.oneOf("VACUUM target", "VACUUM target", "ANALYZE target"))
		case !inBlock && g.chance(30):
			trial.add("BEGIN; SAVEPOINT a")
			inBlock = true
		case inBlock && g.chance(40):
			trial.add(g.oneOf("SAVEPOINT a", "ROLLBACK TO a", "RELEASE a; SAVEPOINT a"))
		case inBlock && g.chance(30):
			trial.add(g.oneOf("COMMIT", "COMMIT", "ROLLBACK"))
			inBlock = false
		}
		if g.chance(20) {
			trial.add(g.executions(func() string { return g.keyedWrite(t) })...)
		} else {
			trial.add(choose(g, writes)(g, s, t))
		}
		if inBlock && g.chance(30) {
			trial.add("ROLLBACK TO a")
		}
		trial.add(g.oneOf("SELECT * FROM target", g.lookUp(t.table)))
	}
	trial.add("COMMIT", "SELECT * FROM target", "SELECT * FROM target") // Each read of a replicated table picks a copy at random.
	if len(t.key) > 0 {
		// The LIMIT takes the rows through the coordinator, so they are placed afresh.
		trial.Invariant = fmt.Sprintf(`CREATE TABLE placed AS SELECT %s, gp_segment_id AS was FROM target LIMIT 1000000 DISTRIBUTED BY (%[1]s);
SELECT * FROM placed WHERE was <> gp_segment_id`, names(t.key))
	}
	return trial
}

func (g *Generator) newTarget() (*target, Trial) {
	from := pick(g, g.tables[:len(g.tables)-pick(g, []int{0, 2, 4, 4, 4, 4})])
	t := &target{table: table{name: "target", columns: from.columns}}
	distribution := g.distribution(&t.table)
	definitions := list(len(t.columns), func(i int) string { return t.columns[i].name + " " + widest(t.columns[i].kind) })
	if t.primary = g.chance(70) && (strings.HasSuffix(distribution, "REPLICATED") || names(t.key) == "id"); t.primary {
		definitions += ", PRIMARY KEY (id)"
	}
	definitions += g.oneOf("", "", ", CHECK (id <> -1)", ", CHECK (id >= 0 OR k > 2)") +
		g.oneOf("", ", z int8 GENERATED ALWAYS AS (k % 10 + m % 10) STORED", ", z int NOT NULL DEFAULT 7")
	trial := Trial{Commits: true}
	trial.add(fmt.Sprintf("CREATE TABLE target (%s) %s", definitions, distribution))
	trial.add(g.indexes(&t.table)...)
	trial.add(fmt.Sprintf("INSERT INTO target SELECT * FROM %s", from.name))
	return t, trial
}

// uniqueSource returns an entry whose first column, an integer, has no value twice.
func (g *Generator) uniqueSource(s scope) source {
	if g.chance(50) {
		return g.storedTable()
	}
	of := append([]kind{integer}, g.kinds(3)...)
	return g.nested(scope{}, "("+g.distinctOn(s.inner(), of)+")", of)
}

// assignments returns a SET list.
func (g *Generator) assignments(s scope, t *target, id string) string {
	var set []string
	if g.chance(25) {
		t.moves++
		set = append(set, fmt.Sprintf("id = %s + %d", id, int64(1e12)<<t.moves))
	}
	columns := slices.Clone(t.columns[1:])
	g.random.Shuffle(len(columns)-g.random.IntN(len(columns)-2), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	pair, of := "("+names(columns[:2])+") = ", []kind{columns[0].kind, columns[1].kind}
	switch g.random.IntN(10) {
	case 0:
		set = append(set, pair+"("+g.exprs(s, of)+")")
	case 1:
		set = append(set, pair+"("+g.plain(s.inner(), of)+g.orderBy(2)+" LIMIT 1)")
	case 2:
		set = append(set, columns[0].name+" = DEFAULT")
	default:
		set = append(set, list(g.between(1, 3), func(i int) string { return columns[i].name + " = " + g.expr(s, columns[i].kind) }))
	}
	return strings.Join(set, ", ")
}

func (g *Generator) returning(s scope) string {
	return g.oneOf("", " RETURNING "+names(s.own), " RETURNING "+g.exprs(s, g.kinds(3)))
}

func (g *Generator) update(s scope, t *target) string {
	sql, s := g.bareUpdate(s, t)
	return sql + g.returning(s)
}

func (g *Generator) bareUpdate(s scope, t *target) (string, scope) {
	own := g.aliased(t.table)
	rest, s := g.chosenRows(s, own, " FROM ")
	return "UPDATE " + own.sql + " SET " + g.assignments(s, t, own.columns[0].name) + rest, s
}

func (g *Generator) delete(s scope, t *target) string {
	sql, s := g.bareDelete(s, t)
	return sql + g.returning(s)
}

func (g *Generator) bareDelete(s scope, t *target) (string, scope) {
	own := g.aliased(t.table)
	rest, s := g.chosenRows(s, own, " USING ")
	return "DELETE FROM " + own.sql + rest, s
}

// chosenRows returns the clauses that pick rows of a target, and a scope with the columns that have one value for each.
func (g *Generator) chosenRows(s scope, own source, joinWord string) (string, scope) {
	switch g.random.IntN(5) {
	case 0:
		other := g.uniqueSource(s)
		s = s.with(slices.Concat(own.columns, other.columns))
		return fmt.Sprintf("%s%s WHERE %s = %s%s", joinWord, other.sql, g.column(own.columns, integer), other.columns[0].name,
			g.oneOf("", " AND "+g.predicate(s))), s
	case 1:
		other := g.joins(s, g.between(1, 2))
		return joinWord + other.sql + " WHERE " + g.link(own.columns, other.columns, "="), s.with(own.columns)
	}
	s = s.with(own.columns)
	return " WHERE " + g.predicate(s), s
}

// newValues returns the list of some of a target's columns, and values for them.
func (g *Generator) newValues(s scope, t *target, id string) (columns, values string) {
	others := t.columns[1:g.between(2, len(t.columns))]
	return "(id, " + names(others) + ")", id + ", " + list(len(others), func(i int) string { return g.expr(s, others[i].kind) })
}

func (g *Generator) insert(s scope, t *target) string {
	own, from := g.aliased(t.table), g.uniqueSource(s)
	columns, values := g.newValues(s.with(from.columns), t, from.columns[0].name)
	rows := "SELECT " + values + " FROM " + from.sql + " WHERE " + from.columns[0].name + " IS NOT NULL"
	if g.chance(40) {
		columns, rows = "(id, k, m)", "VALUES "+list(g.between(1, 5), func(int) string { return "(" + g.exprs(s, []kind{integer, integer, integer}) + ")" })
	}
	sql := fmt.Sprintf("INSERT INTO %s %s %s", strings.Replace(own.sql, " ", " AS ", 1), columns, rows)
	switch {
	case g.chance(25):
		sql += " ON CONFLICT DO NOTHING"
	case t.primary && g.chance(80):
		both := s.with(slices.Clone(own.columns))
		for _, c := range t.columns {
			both.own = append(both.own, column{"excluded." + c.name, c.kind})
		}
		// VALUES may repeat a key. With a new id or a WHERE, whether that is an error would depend on the rows' order.
		if sql += " ON CONFLICT (id) DO UPDATE SET "; strings.HasPrefix(rows, "VALUES") {
			sql += "k = " + g.expr(both, integer)
		} else {
			sql += g.assignments(both, t, own.columns[0].name) + g.oneOf("", " WHERE "+g.predicate(both))
		}
	}
	return sql + g.returning(s.with(own.columns))
}

func (g *Generator) merge(s scope, t *target) string {
	own, from := g.aliased(t.table), g.uniqueSource(s)
	both, key := s.with(slices.Concat(own.columns, from.columns)), from.columns[0].name
	sql := fmt.Sprintf("MERGE INTO %s USING %s ON %s = %s", own.sql, from.sql,
		g.oneOf(own.columns[0].name, g.column(own.columns, integer)), g.oneOf(key, key, key, g.column(from.columns, integer)))
	for left := g.between(1, 4); left > 0; left-- {
		when, action, sees := " WHEN MATCHED", g.oneOf("DELETE", "DO NOTHING"), both
		switch g.random.IntN(3) {
		case 0:
			action = "UPDATE SET " + g.assignments(both, t, own.columns[0].name)
		case 1:
			when, sees = " WHEN NOT MATCHED", s.with(from.columns)
			// The ids are new, since a row that keeps one from being stored might be deleted before or after.
			t.moves++
			columns, values := g.newValues(sees, t, fmt.Sprint(key, " + ", int64(1e12)<<t.moves))
			action = "INSERT " + columns + " VALUES (" + values + ")"
		}
		// PostgreSQL mixes up the values of two such subqueries in one MERGE.
		if pair := ") = (SELECT"; strings.Contains(sql, pair) && strings.Contains(action, pair) && when == " WHEN MATCHED" {
			action = "DELETE"
		}
		if left > 1 || g.chance(40) {
			when += " AND " + g.predicate(sees)
		}
		sql += when + " THEN " + action
	}
	return sql
}

// writeInWith reads what a write returns, or ignores it, beside the table as it was.
func (g *Generator) writeInWith(s scope, t *target) string {
	write, sees := pick(g, []func(scope, *target) (string, scope){g.bareUpdate, g.bareDelete})(s, t)
	if g.chance(25) {
		columns, values := g.newValues(s, t, fmt.Sprint(g.between(1, 99999)))
		// Without an alias, a subquery's own tables would capture the names of the target's columns.
		own := g.aliased(t.table)
		write, sees = "INSERT INTO "+strings.Replace(own.sql, " ", " AS ", 1)+" "+columns+" VALUES ("+values+")", s.with(own.columns)
	}
	of := append([]kind{integer}, g.kinds(2)...)
	returned := table{name: "w", columns: numbered(of)}
	s.ctes = []table{returned, returned, t.table}
	return fmt.Sprintf("WITH w (%s) AS (%s RETURNING %s) %s", names(returned.columns), write, g.exprs(sees, of), g.plain(s, g.kinds(3)))
}

// keyedWrite returns a write that may be short enough for its plan to be cached.
func (g *Generator) keyedWrite(t *target) string {
	s := scope{own: t.columns, size: 1}
	switch g.random.IntN(3) {
	case 0:
		c := pick(g, t.columns[1:])
		return fmt.Sprintf("UPDATE target SET %s = %s WHERE %s", c.name, g.expr(s, c.kind), g.keyTests(t.table))
	case 1:
		return "DELETE FROM target WHERE " + g.keyTests(t.table)
	}
	columns, values := g.newValues(scope{size: 1}, t, g.literal(integer))
	return "INSERT INTO target " + columns + " VALUES (" + values + ")" + g.oneOf("", "", " ON CONFLICT DO NOTHING")
}
