package sqltest

import (
	"fmt"
	"strings"
	"testing"

	"troupe/testcluster/cluster"
)

// TestRefusals has the statements that PostgreSQL runs, and Troupe must refuse rather than get wrong.
func TestRefusals(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 3}).Connect(t)
	cluster.Run(t, conn, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
	cluster.ExpectError(t, conn, "WITH w AS (DELETE FROM t RETURNING id) INSERT INTO t SELECT id FROM w ON CONFLICT DO NOTHING", "0A000")
	cluster.ExpectError(t, conn, "WITH w AS (UPDATE t SET id = 2 RETURNING 1 AS id) INSERT INTO t SELECT id FROM w ON CONFLICT DO NOTHING", "0A000")
	cluster.Expect(t, conn, "SELECT * FROM t", "1")

	cluster.Run(t, conn, "CREATE TABLE r (id int) DISTRIBUTED REPLICATED; INSERT INTO r VALUES (1), (2)")
	cluster.ExpectError(t, conn, "WITH w AS (DELETE FROM r) UPDATE r SET id = 3", "21000")

	cluster.Run(t, conn, "CREATE DOMAIN list AS int[]")
	for _, sql := range []string{
		"SELECT ARRAY['{1}'::list]",
		"SELECT ARRAY(SELECT '{1}'::list)",
		`SELECT upper('é' COLLATE "C")`,
		`SELECT ('é' || id) COLLATE "C" ~ '^\w' FROM t`,
		"SELECT json_agg(x) FROM (SELECT a FROM (SELECT 1 p) a UNION ALL SELECT b FROM (SELECT 2 q) b) s (x)",
		"CREATE INDEX ON t USING gin (id)",
		"CREATE INDEX ON t USING gist (id)",
		"SELECT to_tsvector('english', 'a') @@ to_tsquery('a')",
		"SELECT 'a'::text @@ 'a'::text",
		"CREATE TABLE words (w tsvector)",
		"CREATE TEXT SEARCH CONFIGURATION mine (COPY = english)",
		"CREATE EXTENSION postgis",
		"CREATE TABLESPACE fast LOCATION '/fast'",
		"CREATE TABLE u (id int) TABLESPACE fast",
		"CREATE TABLE u (id int) USING iceberg",
		"CREATE ICEBERG TABLE u (id int)",
		"CREATE EXTERNAL TABLE u (id int) LOCATION ('pxf://data?PROFILE=hdfs:text') FORMAT 'TEXT'",
	} {
		cluster.ExpectError(t, conn, sql, "0A000")
	}

	cluster.ExpectError(t, conn, doublingChain(13), "54001")
}

func TestPlanningTimesOut(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 3}).Connect(t)
	cluster.Run(t, conn, "CREATE TABLE t (id int)")
	cluster.Run(t, conn, "SET statement_timeout = '5ms'")
	cluster.ExpectError(t, conn, "EXPLAIN "+doublingChain(9), "57014")
}

// doublingChain returns a query with correlated WITH queries, each of which reads the one before it twice.
func doublingChain(links int) string {
	var sql strings.Builder
	sql.WriteString("SELECT (WITH w0 AS (SELECT o.id + t.id AS id FROM t)")
	for i := 1; i <= links; i++ {
		fmt.Fprintf(&sql, ", w%d AS (SELECT a.id FROM w%d a JOIN w%[2]d b ON a.id = b.id)", i, i-1)
	}
	return fmt.Sprintf("%s SELECT max(id) FROM w%d) FROM t o", &sql, links)
}
