package ddl

import (
	"strings"
	"testing"

	"troupe/testcluster/cluster"
)

const storageQuery = `SELECT relname, amname, reloptions, pg_get_table_distributedby(c.oid) FROM pg_class c JOIN pg_am m ON m.oid = relam
	WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace ORDER BY 1`

func TestStorageAsGreenplumDumpsSetIt(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)
	cluster.Run(t, conn, `SET gp_default_storage_options = ''; SET default_with_oids = false; SET default_tablespace = ''; SET gp.optimizer = off;
		CREATE TABLE a (x int, y int) WITH (appendonly='true', compresstype=zlib, compresslevel='5') DISTRIBUTED BY (y);
		SET gp.default_storage_options = 'appendonly=true, orientation=column, compresstype=zstd';
		CREATE TABLE b (x int) DISTRIBUTED RANDOMLY;
		CREATE TABLE c (x int) WITH (appendonly=false, distributed=replicated);
		RESET gp_default_storage_options; SET default_table_access_method = ao_row;
		CREATE TABLE d (x int, y int); ALTER TABLE d SET (distributed_by='y, x')`)
	cluster.Expect(t, conn, storageQuery, `a|ao_row|{compresstype=zlib,compresslevel=5,distributed_by=y}|DISTRIBUTED BY (y)
b|ao_column|{compresstype=zstd,compresslevel=1,distributed=randomly}|DISTRIBUTED RANDOMLY
c|heap|{distributed=replicated}|DISTRIBUTED REPLICATED
d|ao_row|{"distributed_by=y, x"}|DISTRIBUTED BY (y, x)`)
	cluster.Expect(t, conn, "SELECT current_setting('optimizer'), policytype, distkey FROM gp_distribution_policy WHERE localoid = 'd'::regclass", "off|p|2 1")
	for sql, code := range map[string]string{
		"CREATE TABLE t (x int) WITH (distributed_by=x) DISTRIBUTED RANDOMLY": "22023",
		"CREATE TABLE t (x int) WITH (distributed_by='x, x')":                 "22023",
		"CREATE TABLE t (x int) WITH (distributed=somehow)":                   "22023",
		"CREATE TABLE t (x int) WITH (distributed_by=y)":                      "42703",
		"SET default_with_oids = true":                                        "0A000",
		"SET transaction_timeout = 5":                                         "0A000",
	} {
		cluster.ExpectError(t, conn, sql, code)
	}
}

func TestLaterUniqueKeysChooseTheDistribution(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 3}).Connect(t)
	cluster.Run(t, conn, "CREATE TABLE t AS SELECT n % 2 AS a, n AS b, n % 99 AS c, -n AS d FROM generate_series(1, 100) n")
	cluster.ExpectError(t, conn, "ALTER TABLE t ADD UNIQUE (c)", "23505")
	for _, step := range [][2]string{{"(b, c)", "BY (b, c)"}, {"(a, b)", "BY (b)"}, {"(d)", "REPLICATED"}} {
		cluster.Run(t, conn, "ALTER TABLE t ADD UNIQUE "+step[0])
		cluster.Expect(t, conn, "SELECT pg_get_table_distributedby('t'::regclass), count(*) FROM t", "DISTRIBUTED "+step[1]+"|100")
		cluster.ExpectError(t, conn, "INSERT INTO t VALUES (1, 1, 1, -1)", "23505")
	}
}

func TestCatalogsKeepSecretsAndStayOnTheCoordinator(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	conn, other := c.Connect(t), c.Connect(t)
	cluster.Run(t, conn, "CREATE ROLE guest PASSWORD 'secret'; CREATE TABLE t AS SELECT n FROM generate_series(1, 500000) n")
	cluster.Expect(t, conn, "SELECT count(rolpassword), (SELECT count(passwd) FROM pg_shadow) FROM pg_authid", "0|0")
	cluster.Run(t, other, "BEGIN; DECLARE held CURSOR FOR SELECT n, repeat('private', 50) FROM t; FETCH held")
	cluster.Run(t, conn, "SET ROLE guest")
	cluster.Expect(t, conn, "SELECT DISTINCT query FROM pg_stat_activity WHERE usename = 'gpadmin' AND pid <> pg_backend_pid()", "<insufficient privilege>")
	cluster.Run(t, other, "ROLLBACK")
	if plan := cluster.Run(t, conn, "EXPLAIN SELECT * FROM information_schema.columns"); strings.Contains(plan, "Motion") {
		t.Errorf("the plan moves rows:\n%s", plan)
	}
}

// TestNarrowedCatalogs has enough objects for join filters. Each read is compared with one that nothing narrows.
func TestNarrowedCatalogs(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 1}).Connect(t)
	cluster.Run(t, conn, `DO $$BEGIN FOR n IN 1..300 LOOP
		EXECUTE format('CREATE TABLE t%s (a serial PRIMARY KEY CONSTRAINT c CHECK (a > 0), b int UNIQUE) DISTRIBUTED REPLICATED', n); END LOOP; END$$;
		CREATE DOMAIN d AS int CHECK (VALUE > 0); CREATE TYPE e AS ENUM ('x'); COMMENT ON TYPE e IS 'e'; COMMENT ON CONSTRAINT t7_pkey ON t7 IS 'k'`)
	cluster.Run(t, conn, `CREATE VIEW wanted AS SELECT oid FROM pg_class WHERE relname IN ('t7', 't7_pkey', 't7_a_seq', 'pg_type') UNION SELECT 0
		UNION SELECT oid FROM pg_attrdef WHERE adrelid = 't9'::regclass UNION SELECT oid FROM pg_constraint WHERE conrelid = 't8'::regclass
		UNION SELECT oid FROM pg_type WHERE typname IN ('e', '_e', 'd', '_t5', 'int4')`)
	list := cluster.Run(t, conn, "SELECT string_agg(oid::text, ',') FROM wanted WHERE oid <> 0")
	for table, key := range map[string]string{
		"pg_class": "oid", "pg_attribute": "attrelid", "pg_attrdef": "adrelid", "pg_index": "indrelid", "pg_constraint": "conrelid", "pg_type": "oid",
		"pg_enum": "enumtypid", "pg_depend": "objid", "pg_description": "objoid", "pg_sequence": "seqrelid",
	} {
		from := "SELECT count(*) FROM " + table + " t WHERE "
		cluster.Expect(t, conn, from+key+" IN ("+list+")", cluster.Run(t, conn, from+key+"::int8 + 0 IN ("+list+")"))
		cluster.Expect(t, conn, from+key+" IN (SELECT w.oid FROM wanted w)", cluster.Run(t, conn, from+key+"::int8 + 0 IN (0,"+list+")"))
	}
}
