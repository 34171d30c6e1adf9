package differential

import (
	"fmt"
	"regexp"
)

// Statement is something to run on both databases.
type Statement struct {
	SQL string
	// Ordered says that the order of its rows is part of the answer.
	Ordered bool
	// Garbled says that it may be invalid, or have several right answers. Only its validity is compared.
	Garbled bool
}

// Trial is statements that belong together.
type Trial struct {
	Statements []Statement
	// Commits says that they begin and end their own transactions, and that the tables target and placed
	// are to be dropped afterwards. Otherwise they run in one transaction, which is rolled back.
	Commits bool
	// Invariant, if set, runs on Troupe alone at the end, and must give no rows.
	Invariant string
}

func trialOf(statements ...Statement) Trial { return Trial{Statements: statements} }

func (t *Trial) add(texts ...string) {
	for _, sql := range texts {
		t.Statements = append(t.Statements, Statement{SQL: sql})
	}
}

var trials = []production[func(g *Generator, s scope) Trial]{
	{70, (*Generator).read},
	{15, (*Generator).readInOrder},
	{8, (*Generator).write},
	{3, (*Generator).view},
	{20, (*Generator).keyedJoins},
	{10, (*Generator).garbled},
	{10, (*Generator).lookUps},
	{10, (*Generator).prepared},
	{15, (*Generator).changes},
}

// Trial returns the next statements to compare.
func (g *Generator) Trial() Trial {
	g.names, g.bigReads = 0, pick(g, []int{0, 0, 0, 0, 1, 1, 2, 3})
	return choose(g, trials)(g, scope{depth: pick(g, []int{0, 1, 1, 1, 2, 2, 3}), size: 2})
}

func (g *Generator) read(s scope) Trial { return trialOf(Statement{SQL: g.query(s, g.kinds(3))}) }

func (g *Generator) readInOrder(s scope) Trial {
	of := g.kinds(3)
	return trialOf(Statement{SQL: "SELECT * FROM (" + g.query(s, of) + ") q" + g.orderBy(len(of)) + g.oneOf("", " LIMIT 5", " LIMIT 3000 OFFSET 3"), Ordered: true})
}

// write stores a result, and reads it back in ways that trust where its rows are.
func (g *Generator) write(s scope) Trial {
	of := g.kinds(3)
	stored := table{name: "stored", columns: numbered(of)}
	distribution := g.distribution(&stored)
	create := fmt.Sprintf("CREATE TABLE stored (%s) AS %s %s", names(stored.columns), g.query(s, of), distribution)
	if g.chance(50) {
		definitions := list(len(of), func(i int) string { return stored.columns[i].name + " " + widest(of[i]) })
		create = fmt.Sprintf("CREATE TABLE stored (%s) %s; INSERT INTO stored %s", definitions, distribution, g.query(s, of))
	}
	var trial Trial
	trial.add(create, "SELECT * FROM stored")
	for _, c := range stored.columns {
		other := g.storedTable()
		trial.add(fmt.Sprintf("SELECT count(*) FROM stored WHERE %s = %s", c.name, g.literal(g.peer(c.kind))),
			fmt.Sprintf("SELECT count(*) FROM stored WHERE %s IN (SELECT %s FROM %s)", c.name, g.column(other.columns, c.kind), other.sql))
	}
	trial.add(fmt.Sprintf("SELECT %s, count(*) FROM stored GROUP BY %[1]s", names(stored.columns)))
	return trial
}

var word = regexp.MustCompile(`[a-z]\w*\.\w+|\(\d+\)|'[^']*'::\w+`)

// garbled puts one of a query's values in the place of another, where it may have the wrong type or be out of scope.
func (g *Generator) garbled(s scope) Trial {
	sql := g.query(s, g.kinds(3))
	if values := word.FindAllStringIndex(sql, -1); len(values) > 0 {
		from, to := pick(g, values), pick(g, values)
		sql = sql[:to[0]] + sql[from[0]:from[1]] + sql[to[1]:]
	}
	return trialOf(Statement{SQL: sql, Garbled: true})
}

// keyedJoins joins big tables on keys that keep the result small, which is where join filters,
// join order and Motions have the most choices.
func (g *Generator) keyedJoins(scope) Trial {
	g.bigReads = 5
	from := g.keyedTree(g.between(2, 5))
	return trialOf(Statement{SQL: fmt.Sprintf("SELECT count(*), count(%s), sum(%s), sum(%s) FROM %s",
		from.columns[0].name, g.column(from.columns, integer), g.column(from.columns, integer), from.sql)})
}

func (g *Generator) view(s scope) Trial {
	of := append([]kind{integer}, g.kinds(3)...)
	view := table{name: "seen", columns: numbered(of)}
	create := fmt.Sprintf("CREATE VIEW seen (%s) AS %s", names(view.columns), g.query(s, of))
	return trialOf(Statement{SQL: create}, Statement{SQL: g.plain(scope{ctes: []table{view}, depth: 1, size: 2}, g.kinds(3))})
}
