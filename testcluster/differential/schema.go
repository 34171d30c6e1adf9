package differential

import (
	"fmt"
	"slices"
	"strings"
)

// bigRows gives each of four segments more rows than the row store takes, so that column files are written.
const bigRows = 9000

// column is a value that an expression can name.
type column struct {
	name string
	kind kind
}

// table is a table, a view or a WITH query. A stored table starts with a unique column, id.
type table struct {
	name    string
	columns []column
	big     bool
	// key is the distribution key, if it has one.
	key     []column
	indexes [][]column
}

// Schema returns the statements that create and fill the tables that later statements use.
func (g *Generator) Schema() (statements []string) {
	for i, rows := range []int{0, 1, 4, 7, 12, 12, 20, 30, 60, 1500, 2500, bigRows, bigRows} {
		t := table{name: fmt.Sprint("t", i), columns: []column{{"id", integer}, {"k", integer}, {"m", integer}}, big: rows > 1000}
		for k := range kinds {
			t.columns = append(t.columns, column{"abcdefghijl"[k : k+1], kind(k)})
		}
		types := make([]string, len(t.columns))
		definitions := list(len(types), func(i int) string {
			types[i] = pick(g, kinds[t.columns[i].kind].types)
			return t.columns[i].name + " " + types[i]
		})
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s) %s", t.name, definitions, g.distribution(&t)))
		statements = append(statements, g.indexes(&t)...)
		statements = append(statements, g.fill(t, types, 1, rows))
		if rows > 4 {
			statements = append(statements, g.fill(t, types, rows+1, rows+3))
		}
		if g.chance(60) {
			statements = append(statements, "ANALYZE "+t.name)
		}
		g.tables = append(g.tables, t)
	}
	return statements
}

// distribution chooses how a table is distributed, and returns the clause.
func (g *Generator) distribution(t *table) string {
	switch n := g.random.IntN(10); {
	case n < 2:
		return "DISTRIBUTED REPLICATED"
	case n < 3:
		return "DISTRIBUTED RANDOMLY"
	case n < 7:
		t.key = []column{pick(g, t.columns[:min(2, len(t.columns))])}
	default:
		for _, at := range g.random.Perm(len(t.columns))[:min(g.between(1, 2), len(t.columns))] {
			t.key = append(t.key, t.columns[at])
		}
	}
	return "DISTRIBUTED BY (" + names(t.key) + ")"
}

// fill inserts the rows with a range of ids.
func (g *Generator) fill(t table, types []string, from, to int) string {
	values := list(len(t.columns), func(i int) string {
		if i == 0 {
			return "n"
		}
		return fmt.Sprintf("(%s)::%s", g.scattered(t.columns[i].kind, t.big), types[i])
	})
	return fmt.Sprintf("INSERT INTO %s SELECT %s FROM generate_series(%d, %d) n", t.name, values, from, to)
}

// manyValued gives the values of a kind that do not fit a dictionary, from a number.
var manyValued = map[kind]string{
	integer: "%s - 5", decimal: "%s * 0.25", float: "%s * 0.25", text: "'a' || %s", padded: "%s",
	date: "date '1999-12-01' + %s", timestamp: "timestamp '1999-12-31' + %s * interval '1 hour'",
}

// scattered returns a value that looks random, computed from the row's number n.
func (g *Generator) scattered(k kind, big bool) string {
	number := func(limit int) string {
		return fmt.Sprintf("(((n::int8 + %d) * n * %d %% 10007 %% %d)::int4)", g.between(1, 999), g.between(1000, 9999), limit)
	}
	values := slices.Clone(kinds[k].values)
	g.random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	values = values[:g.between(len(values)/2, len(values))]
	var value strings.Builder
	// The last value takes the numbers that are left over, which skews the column.
	fmt.Fprintf(&value, "CASE %s", number(len(values)*g.between(1, 2)))
	for i, v := range values {
		fmt.Fprintf(&value, " WHEN %d THEN '%s'", i, v)
	}
	chosen := fmt.Sprintf("%s ELSE '%s' END", &value, values[0])
	if form := manyValued[k]; big && form != "" && g.chance(70) {
		chosen = fmt.Sprintf(form, number(pick(g, []int{50, 1000, bigRows})))
	}
	if g.chance(30) {
		return chosen
	}
	return fmt.Sprintf("CASE WHEN %s > 0 THEN %s END", number(g.between(3, 9)), chosen)
}
