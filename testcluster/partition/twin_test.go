package partition

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

var seeds = flag.Int("seeds", 12, "how many random trees to try")

// A term is a column or an expression that can be a key. Its values are in order, and others are constants of other types.
type term struct {
	sql            string
	values, others []string
}

var terms = []term{
	{"i", []string{"-3", "0", "1", "2", "5", "6", "9"}, []string{"1.5", "2.0", "5::int8", "3000000000", "2::int2", "4.99::float8"}},
	{"n", []string{"-1.5", "0", "1.00", "1.25", "7", "'NaN'"}, []string{"1", "1.250", "1.251", "7::int8", "1.25::float8"}},
	{"f", []string{"'-Infinity'", "-1", "0", "0.1", "'Infinity'", "'NaN'"}, []string{"'-0'::float8", "0.1::float4", "0.1::float8", "1"}},
	{"d", []string{"'-infinity'", "'1999-12-31'", "'2000-01-01'", "'2000-01-02'", "'2024-02-29'"}, []string{"timestamp '2000-01-01'", "timestamp '2000-01-01 12:00'", "timestamptz '2000-01-01 23:00-05'"}},
	{"v", []string{"''", "'A'", "'a'", "'a '", "'b'", "'é'"}, []string{"'a'::char(3)", "'a '::text", "'ab'::varchar", "'b'::name"}},
	{"c", []string{"''", "'a'", "'ab'", "'b'"}, []string{"'a '", "'a '::text", "'ab'::varchar", "'b'::char(9)"}},
	{"b", []string{"false", "true"}, []string{"(1 < 2)"}},
	{"(i % 3)", []string{"-1", "0", "1", "2"}, []string{"1.0", "2::int8"}},
	{"lower(v)", []string{"''", "'a'", "'b'"}, []string{"'A'"}},
}

const (
	storedTerms = 7
	columns     = "(id int, i int, n numeric(6,2), f float8, d date, v varchar(5), c char(3), b bool)"
)

type generator struct {
	*rand.Rand
	// keys are the terms that some level is partitioned by.
	keys   []term
	tables int
	ddl    []string
}

func pick[T any](g *generator, from []T) T { return from[g.IntN(len(from))] }

// clause returns a PARTITION BY, and the bounds of partitions that together take every row.
func (g *generator) clause() (clause string, bounds []string) {
	key, strategy := []term{pick(g, terms)}, pick(g, []string{"RANGE", "RANGE", "LIST", "HASH"})
	if second := pick(g, terms); strategy != "LIST" && g.IntN(3) == 0 {
		key = append(key, second)
	}
	g.keys = append(g.keys, key...)
	clause = key[0].sql
	if len(key) > 1 {
		clause += ", " + key[1].sql
	}
	clause = " PARTITION BY " + strategy + " (" + clause + ")"
	switch strategy {
	case "HASH":
		return clause, []string{"FOR VALUES WITH (MODULUS 2, REMAINDER 0)", "FOR VALUES WITH (MODULUS 4, REMAINDER 1)", "FOR VALUES WITH (MODULUS 4, REMAINDER 3)"}
	case "LIST":
		lists := make([][]string, 4)
		for _, value := range append([]string{"NULL"}, key[0].values...) {
			at := g.IntN(len(lists))
			lists[at] = append(lists[at], value)
		}
		for _, list := range lists[1:] {
			if len(list) > 0 {
				bounds = append(bounds, "FOR VALUES IN ("+strings.Join(list, ", ")+")")
			}
		}
	default:
		var cuts []string
		for _, value := range append(append([]string{"MINVALUE"}, key[0].values...), "MAXVALUE") {
			if open := strings.HasSuffix(value, "VALUE"); len(key) > 1 && open {
				value += ", " + value
			} else if len(key) > 1 {
				value += ", " + pick(g, append([]string{"MINVALUE", "MAXVALUE"}, key[1].values...))
			}
			if g.IntN(3) > 0 {
				cuts = append(cuts, value)
			}
		}
		for i := 1; i < len(cuts); i++ {
			if g.IntN(5) > 0 {
				bounds = append(bounds, "FOR VALUES FROM ("+cuts[i-1]+") TO ("+cuts[i]+")")
			}
		}
	}
	return clause, append(bounds, "DEFAULT")
}

// partitions declares those of a table. Some are tables with their columns in another order, which are attached.
func (g *generator) partitions(parent string, bounds []string, depth int) {
	for _, bound := range bounds {
		g.tables++
		name, clause, below := fmt.Sprint("p", g.tables), "", []string(nil)
		if depth < 2 && g.IntN(4) == 0 {
			clause, below = g.clause()
		}
		if g.IntN(3) > 0 {
			g.ddl = append(g.ddl, "CREATE TABLE "+name+" PARTITION OF "+parent+" "+bound+clause)
		} else {
			g.ddl = append(g.ddl, "CREATE TABLE "+name+" (b bool, c char(3), v varchar(5), d date, f float8, n numeric(6,2), i int, id int)"+clause+" DISTRIBUTED BY (id)",
				"ALTER TABLE "+parent+" ATTACH PARTITION "+name+" "+bound)
		}
		g.partitions(name, below, depth+1)
	}
}

func (g *generator) value(of term) string { return pick(g, append([]string{"NULL"}, of.values...)) }

func (g *generator) constant(of term) string {
	if g.IntN(3) == 0 {
		return pick(g, of.others)
	} else if g.IntN(15) == 0 {
		return "NULL"
	}
	return pick(g, of.values)
}

func (g *generator) predicate(depth int) string {
	key := pick(g, g.keys)
	if g.IntN(8) == 0 {
		key = pick(g, terms)
	}
	switch choice := g.IntN(8 + 4*min(depth, 2)); {
	case choice < 4:
		op := pick(g, []string{" = ", " = ", " <> ", " < ", " <= ", " > ", " >= ", " IS DISTINCT FROM ", " IS NOT DISTINCT FROM "})
		if g.IntN(4) == 0 {
			return g.constant(key) + op + key.sql
		}
		return key.sql + op + g.constant(key)
	case choice == 4:
		return key.sql + pick(g, []string{" IN (", " NOT IN ("}) + g.constant(key) + ", " + g.constant(key) + ")"
	case choice == 5:
		return key.sql + " BETWEEN " + g.constant(key) + " AND " + g.constant(key)
	case choice == 6:
		return key.sql + pick(g, []string{" IS NULL", " IS NOT NULL"})
	case choice == 7:
		return pick(g, []string{"b", "NOT b", "b IS NOT TRUE"})
	case choice == 8:
		return "NOT (" + g.predicate(depth-1) + ")"
	}
	return "(" + g.predicate(depth-1) + ")" + pick(g, []string{" AND ", " OR "}) + "(" + g.predicate(depth-1) + ")"
}

func (g *generator) rows(count int) string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprint("(", g.IntN(1_000_000))
		for _, column := range terms[:storedTerms] {
			rows[i] += ", " + g.value(column)
		}
		rows[i] += ")"
	}
	return strings.Join(rows, ", ")
}

// statement returns one for the table TBL, which gives a digest of the rows that it reads or writes.
func (g *generator) statement() string {
	const digest = "SELECT count(*), sum(id) FROM "
	column, where := pick(g, terms[:storedTerms]), " WHERE "+g.predicate(2)
	switch g.IntN(14) {
	case 0:
		return "WITH w AS (INSERT INTO TBL VALUES " + g.rows(1+g.IntN(3)) + " RETURNING id) " + digest + "w"
	case 1:
		return "WITH w AS (UPDATE TBL SET " + column.sql + " = " + g.value(column) + where + " AND id % 9 = 0 RETURNING id) " + digest + "w"
	case 2:
		return "WITH w AS (DELETE FROM TBL" + where + " AND id % 31 = 0 RETURNING id) " + digest + "w"
	case 3:
		return "MERGE INTO TBL t USING (SELECT DISTINCT id FROM twin" + where + ") s ON t.id = s.id AND s.id % 11 = 0 WHEN MATCHED AND t.b THEN UPDATE SET " + column.sql + " = " + g.value(column)
	case 4, 5:
		return digest + "TBL WHERE " + column.sql + " IN (SELECT " + column.sql + " FROM few" + where + ")"
	}
	return digest + "TBL" + where
}

func TestAgainstAnUnpartitionedTwin(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { compareTwins(t, conn, &generator{Rand: rand.New(rand.NewPCG(seed, 8))}) })
	}
}

func compareTwins(t *testing.T, conn *pgx.Conn, g *generator) {
	clause, bounds := g.clause()
	g.partitions("tree", bounds, 0)
	setup := "CREATE TABLE tree " + columns + clause + " DISTRIBUTED BY (id);\n" + strings.Join(g.ddl, ";\n")
	cluster.Run(t, conn, "BEGIN; SET LOCAL timezone = '"+pick(g, []string{"UTC", "America/New_York"})+"';"+setup+`;
		CREATE TABLE twin `+columns+` DISTRIBUTED RANDOMLY; CREATE TABLE few `+columns+" DISTRIBUTED "+pick(g, []string{"REPLICATED", "RANDOMLY"})+`;
		INSERT INTO few VALUES `+g.rows(3)+`; INSERT INTO twin VALUES `+g.rows(150)+`;
		INSERT INTO twin SELECT id + k, i, n, f, d, v, c, b FROM twin, generate_series(1, 7) k; INSERT INTO tree SELECT * FROM twin; CREATE INDEX ON tree (i)`)
	defer cluster.Run(t, conn, "ROLLBACK")
	for range 60 {
		sql := g.statement()
		if got, want := cluster.Run(t, conn, strings.ReplaceAll(sql, "TBL", "tree")), cluster.Run(t, conn, strings.ReplaceAll(sql, "TBL", "twin")); got != want {
			t.Fatalf("%s\ngives %s, but %s without partitions, after\n%s", sql, got, want, setup)
		}
	}
	cluster.Expect(t, conn, "SELECT count(*) FROM ((TABLE tree EXCEPT ALL TABLE twin) UNION ALL (TABLE twin EXCEPT ALL TABLE tree)) differences", "0")
}
