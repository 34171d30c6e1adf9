package partition

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

// expectTree checks the names and bounds of all partitions below a table.
func expectTree(t *testing.T, conn *pgx.Conn, table string, want ...string) {
	t.Helper()
	cluster.Expect(t, conn, `SELECT relname || ' ' || replace(pg_get_expr(relpartbound, oid), 'FOR VALUES ', '')
		FROM pg_partition_tree('`+table+`') JOIN pg_class ON oid = relid WHERE level > 0 ORDER BY 1`, strings.Join(want, "\n"))
}

func expectErrors(t *testing.T, conn *pgx.Conn, prefix string, codes map[string]string) {
	t.Helper()
	for sql, code := range codes {
		cluster.ExpectError(t, conn, prefix+sql, code)
	}
}

func TestClassicSyntax(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)
	t.Run("create", func(t *testing.T) { classicCreate(t, conn) })
	t.Run("alter", func(t *testing.T) { classicAlter(t, conn) })
	t.Run("levels", func(t *testing.T) { classicLevels(t, conn) })
	t.Run("exchange", func(t *testing.T) { classicExchange(t, conn) })
}

func classicCreate(t *testing.T, conn *pgx.Conn) {
	cluster.Run(t, conn, `CREATE TABLE a (id int, n int) DISTRIBUTED BY (id) PARTITION BY RANGE (n)
		(START (0) EXCLUSIVE END (5) INCLUSIVE EVERY (2), PARTITION "Mid" START (10), PARTITION hi START (20) END (40) EVERY (10),
		 END (50) WITH (tablename = 'a_last', appendonly = true, orientation = row), PARTITION low END (-5), DEFAULT PARTITION rest)`)
	expectTree(t, conn, "a", "a_1_prt_2 FROM (1) TO (3)", "a_1_prt_3 FROM (3) TO (5)", "a_1_prt_4 FROM (5) TO (6)", "a_1_prt_Mid FROM (10) TO (20)",
		"a_1_prt_hi_1 FROM (20) TO (30)", "a_1_prt_hi_2 FROM (30) TO (40)", "a_1_prt_low FROM (MINVALUE) TO ('-5')", "a_1_prt_rest DEFAULT", "a_last FROM (40) TO (50)")
	cluster.Run(t, conn, `CREATE TABLE b (id int, n smallint) PARTITION BY RANGE (n) (START (0) END (32767) INCLUSIVE EVERY (20000)) DISTRIBUTED RANDOMLY`)
	expectTree(t, conn, "b", "b_1_prt_1 FROM ('0') TO ('20000')", "b_1_prt_2 FROM ('20000') TO (MAXVALUE)")
	long := strings.Repeat("x", 63)
	cluster.Run(t, conn, `CREATE TABLE `+long+` (k text) PARTITION BY LIST (k) (PARTITION one VALUES ('a'), VALUES ('b', NULL))`)
	expectTree(t, conn, long, long[:53]+"_1_prt_one IN ('a')", long[:55]+"_1_prt_2 IN ('b', NULL)")
	expectErrors(t, conn, "CREATE TABLE bad (n int, f float8) DISTRIBUTED BY (n) PARTITION BY ", map[string]string{
		"RANGE (n) (START (1) EVERY (1))":                          "42P16",
		"RANGE (n) (START (1) END (5) EVERY (0))":                  "42P16",
		"RANGE (n) (START (1) END (5) EVERY (NULL))":               "42P16",
		"RANGE (n) (START (1, 2) END (5))":                         "42P16",
		"RANGE (f) (START (1) END (5) INCLUSIVE)":                  "42P16",
		"RANGE (n) (DEFAULT PARTITION a, DEFAULT PARTITION b)":     "42P16",
		"RANGE (n) (VALUES (1))":                                   "42P16",
		"RANGE (n) (PARTITION p)":                                  "42P16",
		"RANGE (n) SUBPARTITION BY LIST (f) (START (1))":           "42P16",
		"RANGE (n) (START (1) (SUBPARTITION a VALUES (1)))":        "42P16",
		"RANGE (n) (START (5) END (1))":                            "42P17",
		"RANGE (n) (START (1) END (5), START (4) END (9))":         "42P17",
		"RANGE (n) (START (0) END (2000000000) EVERY (1))":         "54000",
		"LIST (n) (PARTITION a VALUES (1), PARTITION a VALUES(2))": "42P07",
		"LIST (missing) (VALUES (1))":                              "42703",
		"HASH (n) (PARTITION a)":                                   "0A000",
		"RANGE (n) (START (1) END":                                 "42601",
		"RANGE (n) (START (1),)":                                   "42601",
		"RANGE (n) ()":                                             "42601",
		"RANGE (n) SUBPARTITION BY":                                "42601",
	})
	cluster.ExpectError(t, conn, "CREATE TABLE bad (n int) DISTRIBUTED REPLICATED PARTITION BY LIST (n) (VALUES (1))", "42P16")
	// With no bound, these are still about a column.
	cluster.Run(t, conn, "CREATE TABLE plain (n int) DISTRIBUTED BY (n); ALTER TABLE plain ADD partition int; ALTER TABLE plain DROP partition")
}

func classicAlter(t *testing.T, conn *pgx.Conn) {
	cluster.Run(t, conn, `CREATE TABLE r (id int, n int, PRIMARY KEY (id, n)) PARTITION BY RANGE (n) (PARTITION a START (0) END (10), START (10) END (20), DEFAULT PARTITION other);
		INSERT INTO r SELECT i, i FROM generate_series(0, 39) i;
		ALTER TABLE r SPLIT PARTITION a AT (4) INTO (PARTITION lo, PARTITION hi);
		ALTER TABLE r SPLIT DEFAULT PARTITION START (20) END (24) INCLUSIVE INTO (PARTITION other, PARTITION twenty);
		ALTER TABLE r ADD PARTITION START (50) END (60), ADD PARTITION gap START (40);
		ALTER TABLE r RENAME PARTITION FOR (15) TO teens, RENAME DEFAULT PARTITION TO rest;
		ALTER TABLE r TRUNCATE PARTITION hi; ALTER TABLE r DROP PARTITION IF EXISTS nothing; ALTER TABLE r RENAME TO s`)
	expectTree(t, conn, "s", "s_1_prt_6 FROM (50) TO (60)", "s_1_prt_gap FROM (40) TO (50)", "s_1_prt_hi FROM (4) TO (10)", "s_1_prt_lo FROM (0) TO (4)",
		"s_1_prt_rest DEFAULT", "s_1_prt_teens FROM (10) TO (20)", "s_1_prt_twenty FROM (20) TO (25)")
	cluster.Expect(t, conn, "SELECT tableoid::regclass::text, min(n), max(n) FROM s GROUP BY 1 ORDER BY 2", "s_1_prt_lo|0|3\ns_1_prt_teens|10|19\ns_1_prt_twenty|20|24\ns_1_prt_rest|25|39")
	cluster.ExpectError(t, conn, "INSERT INTO s VALUES (22, 22)", "23505")
	expectErrors(t, conn, "ALTER TABLE s ", map[string]string{
		"DROP PARTITION nothing":                          "42704",
		"DROP PARTITION FOR (30)":                         "42809",
		"DROP PARTITION FOR (RANK(1))":                    "0A000",
		"ALTER PARTITION lo DROP DEFAULT PARTITION":       "42P17",
		"ADD PARTITION p START (30) END (35)":             "23514",
		"ADD PARTITION p START (5) END (6)":               "42P17",
		"ADD DEFAULT PARTITION again":                     "42P16",
		"SPLIT PARTITION lo AT (0)":                       "42P17",
		"SPLIT DEFAULT PARTITION AT (30)":                 "42P16",
		"SPLIT DEFAULT PARTITION START (22) END (30)":     "42P17",
		"RENAME PARTITION lo TO hi":                       "42P07",
		"SET SUBPARTITION TEMPLATE (START (1))":           "42P17",
		"TRUNCATE PARTITION lo, ADD c int":                "0A000",
		"EXCHANGE PARTITION lo WITH TABLE":                "42601",
		"SPLIT PARTITION lo AT (2) INTO (PARTITION only)": "42601",
	})
	cluster.Run(t, conn, `CREATE TABLE l (k text) PARTITION BY LIST (k) (PARTITION abc VALUES ('a', 'b', 'c')); INSERT INTO l VALUES ('a'), ('b'), ('c')`)
	expectErrors(t, conn, "ALTER TABLE l ", map[string]string{
		"DROP PARTITION abc": "2BP01", "SPLIT PARTITION abc AT ('z')": "42P17", "SPLIT PARTITION abc AT ('c', 'b', 'a')": "42P17", "TRUNCATE DEFAULT PARTITION": "42704",
	})
	cluster.ExpectError(t, conn, "CREATE VIEW of_leaf AS TABLE l_1_prt_abc; ALTER TABLE l SPLIT PARTITION abc AT ('b')", "2BP01")
	cluster.Run(t, conn, `ALTER TABLE l ADD DEFAULT PARTITION d; INSERT INTO l VALUES ('y'), ('z');
		ALTER TABLE l SPLIT PARTITION FOR ('a') AT ('b') INTO (PARTITION ac, PARTITION b); ALTER TABLE l SPLIT DEFAULT PARTITION AT ('z')`)
	cluster.Expect(t, conn, "SELECT string_agg(tableoid::regclass::text, ' ' ORDER BY k) FROM l", "l_1_prt_ac l_1_prt_b l_1_prt_ac l_1_prt_d l_1_prt_4")
}

func classicLevels(t *testing.T, conn *pgx.Conn) {
	cluster.Run(t, conn, `CREATE TABLE m (id int, d date, k text) WITH (appendoptimized = true, orientation = column) DISTRIBUTED BY (id)
		PARTITION BY RANGE (d) SUBPARTITION BY LIST (k) SUBPARTITION TEMPLATE (SUBPARTITION e VALUES ('e'), COLUMN k ENCODING (compresstype = zstd))
		(PARTITION y24 START ('2024-01-01') END ('2025-01-01') (SUBPARTITION own VALUES ('o')), PARTITION y25 START ('2025-01-01') END ('2026-01-01'));
		ALTER TABLE m SET SUBPARTITION TEMPLATE (VALUES ('w'), DEFAULT SUBPARTITION rest);
		ALTER TABLE m ADD PARTITION y26 START ('2026-01-01') END ('2027-01-01');
		ALTER TABLE m ALTER PARTITION FOR (date '2024-05-05') ADD PARTITION n VALUES ('n');
		ALTER TABLE m RENAME PARTITION y25 TO now; ALTER TABLE m SET SUBPARTITION TEMPLATE ()`)
	expectTree(t, conn, "m", "m_1_prt_now FROM ('2025-01-01') TO ('2026-01-01')", "m_1_prt_now_2_prt_e IN ('e')", "m_1_prt_y24 FROM ('2024-01-01') TO ('2025-01-01')",
		"m_1_prt_y24_2_prt_n IN ('n')", "m_1_prt_y24_2_prt_own IN ('o')", "m_1_prt_y26 FROM ('2026-01-01') TO ('2027-01-01')", "m_1_prt_y26_2_prt_2 IN ('w')", "m_1_prt_y26_2_prt_rest DEFAULT")
	expectErrors(t, conn, "ALTER TABLE m ", map[string]string{
		"ADD PARTITION y27 START ('2027-01-01')": "42P16", "SPLIT PARTITION now AT ('2025-06-01')": "0A000", "EXCHANGE PARTITION now WITH TABLE m": "0A000",
		"SET SUBPARTITION TEMPLATE ()": "42704", "SET DISTRIBUTED REPLICATED": "42P16",
	})
	cluster.ExpectError(t, conn, "ALTER TABLE m_1_prt_now SET DISTRIBUTED RANDOMLY", "42P16")
	cluster.Expect(t, conn, `SELECT partitionlevel, partitionname, parentpartitionname, partitiontype, partitionrank, partitionrangestart, partitionlistvalues
		FROM pg_partitions WHERE partitiontablename LIKE 'm_1_prt_now%' ORDER BY 1`, "0|now||range|2|'2025-01-01'::date|\n1|e|now|list|||'e'::text")
	cluster.Expect(t, conn, `SELECT tablename, parentpartitiontablename, partitionrank, partitionrangeend, partitionisdefault, partitionboundary
		FROM gp_toolkit.gp_partitions WHERE partitiontablename IN ('m_1_prt_y26', 'm_1_prt_y26_2_prt_rest') ORDER BY partitionlevel`,
		"m|m|3|'2027-01-01'|f|FOR VALUES FROM ('2026-01-01') TO ('2027-01-01')\nm|m_1_prt_y26|||t|DEFAULT")
}

func classicExchange(t *testing.T, conn *pgx.Conn) {
	cluster.Run(t, conn, `CREATE SCHEMA stg; CREATE TABLE f (id int, n int, PRIMARY KEY (id, n)) DISTRIBUTED BY (id) PARTITION BY LIST (n) (PARTITION one VALUES (1), DEFAULT PARTITION rest)`)
	// The second round finds the first's index in its way.
	for _, id := range []string{"10", "20"} {
		cluster.Run(t, conn, "DROP TABLE IF EXISTS stg.x; CREATE TABLE stg.x (n int, id int, PRIMARY KEY (id, n)) DISTRIBUTED BY (id); INSERT INTO stg.x VALUES (1, "+id+")")
		storage := cluster.Run(t, conn, "SELECT relfilenode FROM pg_class WHERE oid = 'stg.x'::regclass")
		cluster.Run(t, conn, "ALTER TABLE f EXCHANGE PARTITION one WITH TABLE stg.x WITHOUT VALIDATION")
		cluster.Expect(t, conn, "SELECT relfilenode FROM pg_class WHERE oid = 'f_1_prt_one'::regclass", storage)
		cluster.Expect(t, conn, "SELECT * FROM f", id+"|1")
	}
	cluster.Expect(t, conn, "SELECT id FROM stg.x", "10")
	cluster.Run(t, conn, "CREATE TABLE elsewhere (LIKE f) DISTRIBUTED BY (n)")
	expectErrors(t, conn, "ALTER TABLE f EXCHANGE ", map[string]string{
		"DEFAULT PARTITION WITH TABLE stg.x": "23514", "PARTITION one WITH TABLE elsewhere": "42P16", "PARTITION one WITH TABLE f_1_prt_rest": "42809",
	})
	cluster.Run(t, conn, "CREATE ROLE loader; CREATE ROLE reader; GRANT CREATE, USAGE ON SCHEMA public, stg TO loader; ALTER TABLE f OWNER TO loader; GRANT SELECT ON f TO reader; SET ROLE loader")
	cluster.Expect(t, conn, "SELECT DISTINCT tableowner FROM pg_tables WHERE tablename LIKE 'f%'", "loader")
	cluster.ExpectError(t, conn, "ALTER TABLE f EXCHANGE PARTITION one WITH TABLE stg.x", "42501")
	cluster.Expect(t, conn, "SET ROLE reader; SELECT id FROM f", "20")
	for _, sql := range []string{"SELECT FROM f_1_prt_one", "ALTER TABLE f TRUNCATE PARTITION one", "CREATE TEMP TABLE mine PARTITION OF f FOR VALUES IN (5)"} {
		cluster.ExpectError(t, conn, "SET ROLE reader; "+sql, "42501")
	}
	cluster.Run(t, conn, "RESET ROLE")
}
