package views

import (
	"testing"

	"troupe/testcluster/cluster"
)

func TestWhatCannotBeKeptIsRefused(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)
	cluster.Run(t, conn, `CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (a int PRIMARY KEY, b int, at timestamptz, m mood);
		CREATE VIEW plain AS SELECT * FROM t; CREATE MATERIALIZED VIEW stored AS SELECT * FROM t; CREATE SEQUENCE s;
		CREATE FUNCTION f(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1';
		CREATE TABLE parted (a int) PARTITION BY RANGE (a); CREATE TABLE part PARTITION OF parted FOR VALUES FROM (0) TO (9);
		CREATE EXTERNAL WEB TABLE outside (a int) EXECUTE 'true' FORMAT 'text'`)
	for _, query := range []string{
		"SELECT t.a FROM t LEFT JOIN t u ON t.a = u.b", "SELECT b FROM t GROUP BY b HAVING count(*) > 1", "SELECT a FROM t LIMIT 1",
		"SELECT DISTINCT ON (b) a FROM t", "SELECT count(DISTINCT b) FROM t", "SELECT stddev(b) FROM t", "SELECT a, b FROM t GROUP BY a",
		"SELECT a FROM t UNION ALL SELECT b FROM t", "SELECT rank() OVER (ORDER BY a) FROM t", "SELECT b, count(*) FROM t GROUP BY ROLLUP (b)",
		"SELECT a FROM t WHERE b IN (SELECT a FROM t)", "WITH w AS (SELECT a FROM t) SELECT * FROM w", "SELECT generate_series(1, a) FROM t",
		"SELECT sum(n) FROM (SELECT count(*) AS n FROM t GROUP BY b) g", "SELECT a FROM t TABLESAMPLE BERNOULLI (50) REPEATABLE (1)",
		"SELECT a FROM t WHERE at > now()", "SELECT at::date FROM t", "SELECT current_date FROM t", "SELECT current_user FROM t", "SELECT random() FROM t",
		"SELECT count(*) FROM t GROUP BY date_trunc('day', at)", "SELECT at || '' FROM t", "SELECT concat(at) FROM t", "SELECT m::text FROM t", "SELECT f(a) FROM t",
		"SELECT gp_segment_id AS g FROM t", "SELECT 1 FROM gp_dist_random('gp_id')", "SELECT a FROM plain", "SELECT a FROM stored", "SELECT last_value FROM s", "SELECT relname FROM pg_class",
		"SELECT a FROM parted", "SELECT a FROM part", "SELECT a FROM outside",
	} {
		cluster.ExpectError(t, conn, "CREATE INCREMENTAL MATERIALIZED VIEW v AS "+query+" WITH NO DATA", "0A000")
	}
	cluster.Run(t, conn, `CREATE TABLE loose (a int); CREATE INCREMENTAL MATERIALIZED VIEW v AS SELECT a FROM loose`)
	cluster.ExpectError(t, conn, "ALTER TABLE parted ATTACH PARTITION loose FOR VALUES FROM (10) TO (19)", "0A000")
	cluster.ExpectError(t, conn, "ALTER TABLE parted EXCHANGE PARTITION FOR (1) WITH TABLE loose", "0A000")
	cluster.Run(t, conn, "DROP MATERIALIZED VIEW v; ALTER TABLE parted ATTACH PARTITION loose FOR VALUES FROM (10) TO (19)")
}

func TestAnIncrementalViewOutlivesChangesOfDefinition(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 3}).Connect(t)
	cluster.Run(t, conn, `CREATE TYPE mood AS ENUM ('sad', 'glad'); SET troupe.create_segments = 2;
		CREATE TABLE t (unused int, id int, k numeric, m mood, n int) DISTRIBUTED BY (id);
		INSERT INTO t SELECT 0, g, g % 1500, 'sad', g FROM generate_series(1, 30000) g;
		CREATE INCREMENTAL MATERIALIZED VIEW v AS SELECT max(n) AS top, k, avg(n) AS mean FROM t GROUP BY k, m;
		CREATE INCREMENTAL MATERIALIZED VIEW w AS SELECT m, n FROM t WHERE n % 5 = 0;
		CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'REFRESH MATERIALIZED VIEW v; SELECT 1'`)
	for _, change := range []string{
		"VACUUM",
		"DELETE FROM t WHERE n > 4500", // More groups lose their maximum than are looked up by key.
		"ALTER TABLE t EXPAND TABLE", "ALTER TABLE v EXPAND TABLE; ALTER TABLE w EXPAND TABLE",
		"CREATE UNIQUE INDEX ON v (k); ANALYZE v", "ALTER TABLE w SET DISTRIBUTED REPLICATED",
		"ALTER TABLE t DROP COLUMN unused, ADD COLUMN r float8 DEFAULT random()", "ALTER TABLE t SET DISTRIBUTED RANDOMLY",
		"ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'; ALTER MATERIALIZED VIEW v RENAME top TO n",
		"ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME n TO x; DELETE FROM u WHERE x = 10; ALTER TABLE u RENAME x TO n; ALTER TABLE u RENAME TO t",
		"REFRESH MATERIALIZED VIEW v WITH NO DATA; DELETE FROM t WHERE n < 9; REFRESH MATERIALIZED VIEW v; REFRESH MATERIALIZED VIEW CONCURRENTLY v",
		"UPDATE t SET n = n + wipe() WHERE id = 77",
	} {
		cluster.Run(t, conn, change)
		cluster.Run(t, conn, "UPDATE t SET n = n - 5 WHERE id % 97 = 0")
		cluster.Expect(t, conn, differences("v", "SELECT max(n), k, avg(n) FROM t GROUP BY k, m"), "")
		cluster.Expect(t, conn, differences("w", "SELECT m, n FROM t WHERE n % 5 = 0"), "")
		if t.Failed() {
			t.Fatal("after", change)
		}
	}
	cluster.Expect(t, conn, "SELECT count(*) FROM pg_attribute WHERE attrelid = 'v'::regclass", "3")
	cluster.ExpectError(t, conn, "INSERT INTO t (k, m) VALUES (20, 'glad')", "23505")
}

func TestAGroupShowsAKeyThatItStillHas(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)
	cluster.Run(t, conn, `CREATE TABLE t (id int, k numeric); CREATE INCREMENTAL MATERIALIZED VIEW v AS SELECT k, min(k) FROM t GROUP BY k`)
	for gone, left := range map[string]string{"1": "1.00|1.00", "2": "1.0|1.0"} {
		cluster.Run(t, conn, "TRUNCATE t; INSERT INTO t VALUES (1, 1.0), (2, 1.00); DELETE FROM t WHERE id = "+gone)
		cluster.Expect(t, conn, "TABLE v", left)
	}
}

func TestASnapshotThatMissesAWriterCannotWrite(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	one, other := c.Connect(t), c.Connect(t)
	cluster.Run(t, one, `CREATE TABLE a (k int); CREATE TABLE b (k int); CREATE INCREMENTAL MATERIALIZED VIEW v AS SELECT k FROM a JOIN b USING (k);
		CREATE MATERIALIZED VIEW m AS SELECT k FROM a; CREATE UNIQUE INDEX ON m (k)`)
	cluster.Run(t, one, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	cluster.Run(t, other, "INSERT INTO a VALUES (1)")
	cluster.ExpectError(t, one, "INSERT INTO b VALUES (1)", "40001")
	cluster.Run(t, one, "ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	cluster.Run(t, other, "CREATE INCREMENTAL MATERIALIZED VIEW late AS TABLE a")
	cluster.ExpectError(t, one, "TABLE late", "40001")
	cluster.Run(t, one, "ROLLBACK; BEGIN; INSERT INTO b VALUES (1); REFRESH MATERIALIZED VIEW CONCURRENTLY m")
	cluster.Expect(t, other, "SELECT (SELECT count(*) FROM v), (SELECT count(*) FROM m)", "0|0")
	cluster.ExpectError(t, other, "SET lock_timeout = 50; INSERT INTO a VALUES (1)", "55P03")
	cluster.Run(t, one, "COMMIT")
	cluster.Expect(t, other, "SELECT (SELECT count(*) FROM v), (SELECT count(*) FROM m)", "1|1")
}

func TestAViewReadsWithItsOwnersRights(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)
	cluster.Run(t, conn, `CREATE ROLE author; CREATE ROLE clerk; GRANT CREATE ON SCHEMA public TO author;
		CREATE TABLE t (a int); GRANT SELECT ON t TO author; GRANT INSERT ON t TO clerk; SET ROLE author;
		CREATE TABLE orders (sql text);
		CREATE FUNCTION who() RETURNS text LANGUAGE plpgsql AS $$ BEGIN EXECUTE coalesce((TABLE orders), 'SELECT'); RETURN current_user; END $$;
		CREATE MATERIALIZED VIEW m AS SELECT who(), current_user AS u`)
	cluster.ExpectError(t, conn, "CREATE INCREMENTAL MATERIALIZED VIEW v AS SELECT sum(a) FROM t", "42501")
	cluster.Run(t, conn, "RESET ROLE; GRANT TRIGGER ON t TO author; SET ROLE author; CREATE INCREMENTAL MATERIALIZED VIEW v AS SELECT sum(a) FROM t")
	cluster.Run(t, conn, "SET ROLE clerk; INSERT INTO t VALUES (7)")
	cluster.ExpectError(t, conn, "TABLE v", "42501")
	cluster.ExpectError(t, conn, "REFRESH MATERIALIZED VIEW m", "42501")
	cluster.Run(t, conn, "RESET ROLE; REVOKE SELECT ON t FROM author; INSERT INTO orders VALUES ('SET search_path = elsewhere'); REFRESH MATERIALIZED VIEW m")
	cluster.Expect(t, conn, "SELECT * FROM m, v", "author|author|7")
	cluster.ExpectError(t, conn, "INSERT INTO t VALUES (1)", "42501")
	for _, order := range []string{"RESET ROLE", "CREATE TEMP TABLE t (a int)", "SELECT set_config(''role'', ''gpadmin'', false)", "TABLE t"} {
		cluster.Run(t, conn, "UPDATE orders SET sql = '"+order+"'")
		cluster.ExpectError(t, conn, "REFRESH MATERIALIZED VIEW m", "42501")
	}
}
