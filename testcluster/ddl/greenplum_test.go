package ddl

import (
	"strings"
	"testing"

	"troupe/sql/catalog"
	"troupe/testcluster/cluster"
)

func tableOf(c *cluster.Cluster, name string) *catalog.Table {
	return c.Node.Coordinator.Catalog().Get(catalog.Key{Database: "postgres", Schema: "public", Name: name}).Table
}

func TestRefusedDefinitions(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{}).Connect(t)
	cluster.Run(t, conn, `CREATE TABLE k (a int PRIMARY KEY, b int) DISTRIBUTED BY (a); CREATE TEMP SEQUENCE s;
		CREATE SCHEMA other; CREATE TABLE other.k (a int); CREATE VIEW v AS SELECT (SELECT public.k.a FROM other.k) FROM public.k`)
	for sql, code := range map[string]string{
		"CREATE TABLE t (a int PRIMARY KEY, b int) DISTRIBUTED BY (b)":                    "42P16",
		"CREATE TABLE t (a int UNIQUE) DISTRIBUTED RANDOMLY":                              "42P16",
		"CREATE TABLE t (a int UNIQUE, b int UNIQUE)":                                     "42P16",
		"CREATE UNIQUE INDEX ON k (b)":                                                    "42P16",
		"ALTER TABLE k SET DISTRIBUTED BY (b)":                                            "42P16",
		"ALTER TABLE k SET DISTRIBUTED RANDOMLY":                                          "42P16",
		"ALTER TABLE k SET DISTRIBUTED BY (c)":                                            "42703",
		"CREATE UNIQUE INDEX ON k ((a + 1))":                                              "0A000",
		"CREATE UNIQUE INDEX ON k (a) WHERE b > 0":                                        "0A000",
		"CREATE UNIQUE INDEX ON k USING bitmap (a)":                                       "0A000",
		"CREATE TABLE t (a int REFERENCES k DEFERRABLE)":                                  "0A000",
		"CREATE TABLE t (a int, UNIQUE (a) INITIALLY DEFERRED)":                           "0A000",
		"CREATE TABLE t (a int, EXCLUDE (a WITH =))":                                      "0A000",
		"CREATE TABLE t (a int DEFAULT nextval('s'))":                                     "0A000",
		"CREATE TEMP TABLE t (a int CHECK (nextval('s') > 0))":                            "0A000",
		"CREATE TABLE t (LIKE k INCLUDING AM)":                                            "0A000",
		"ALTER TABLE k ENABLE ROW LEVEL SECURITY":                                         "0A000",
		"ALTER SCHEMA other RENAME TO another":                                            "0A000",
		"ALTER TABLE k RENAME TO l":                                                       "0A000",
		"CREATE TABLE t (a int ENCODING (compresstype=zlib)) USING heap":                  "0A000",
		"CREATE TABLE t (a int) WITH (appendonly=true, compresstype=rle_type)":            "0A000",
		"CREATE TABLE t (a int) WITH (compresstype=lz9)":                                  "42704",
		"CREATE TABLE t (a int) WITH (compresstype=zlib, compresslevel=10)":               "22023",
		"CREATE TABLE t (a int) WITH (appendonly=false, compresstype=zlib)":               "22023",
		"CREATE TABLE t (a int) USING ao_row WITH (orientation=column)":                   "22023",
		"CREATE TABLE t (a int) WITH (blocksize=9000)":                                    "22023",
		"CREATE TABLE t (a int) WITH (appendonly=true, appendoptimized=true)":             "22023",
		"CREATE TABLE t (a int ENCODING (fillfactor=50))":                                 "22023",
		"CREATE TABLE t (a int, COLUMN b ENCODING (compresstype=zlib))":                   "42703",
		"CREATE TABLE t (a int ENCODING (compresstype=zlib,))":                            "42601",
		"CREATE TABLE t (a int,, b int ENCODING (compresstype=zlib))":                     "42601",
		"CREATE TABLE t (a int REFERENCES k NOT NULL NOT ENFORCED)":                       "42601",
		"ALTER TABLE k SET DISTRIBUTED BY (a), SET WITH (reorganize=true) DISTRIBUTED BY": "42601",
	} {
		if _, err := cluster.Try(conn, sql); cluster.Code(err) != code {
			t.Errorf("%s: got %v, want %s", sql, err, code)
		}
	}
}

func TestStorageOptions(t *testing.T) {
	c := cluster.Start(t, cluster.Options{})
	conn := c.Connect(t)
	cluster.Run(t, conn, `CREATE TABLE t (
			COLUMN "B" ENCODING (compresstype=zlib, compresslevel=7), a int DEFAULT 3 ENCODING (compresstype=rle_type) NOT NULL,
			DEFAULT COLUMN ENCODING (compresslevel=2), "B" text, encoding int)
		WITH (appendoptimized=True, blocksize=32768, compresstype=ZSTD, compresslevel=4, orientation=column) DISTRIBUTED RANDOMLY;
		ALTER TABLE t ADD d int ENCODING (compresstype=zlib), ADD e int;
		INSERT INTO t ("B", encoding) SELECT 'row ' || g, g FROM generate_series(1, 30000) g;
		ALTER TABLE t ALTER e SET ENCODING (compresstype=zstd, compresslevel=9);
		CREATE TABLE r WITH (appendonly=true, orientation=row, compresslevel=5) AS TABLE t DISTRIBUTED BY (encoding)`)
	for i, want := range []catalog.Compression{{}, {Method: "zlib", Level: 7}, {Method: "zstd", Level: 2}, {Method: "zlib", Level: 1}, {Method: "zstd", Level: 9}} {
		if got := tableOf(c, "t").Columns[i].Compression; got == nil || *got != want {
			t.Errorf("column %d has %+v, want %+v", i, got, want)
		}
	}
	for _, step := range []struct {
		sql, method string
		compression catalog.Compression
	}{
		{"SELECT", "ao_row", catalog.Compression{Method: "zlib", Level: 5}},
		{"ALTER TABLE r SET (compresslevel=1)", "ao_row", catalog.Compression{Method: "zlib", Level: 1}},
		{"ALTER TABLE r SET ACCESS METHOD heap", "heap", catalog.Compression{}},
		{"ALTER TABLE r SET ACCESS METHOD ao_column WITH (compresstype=zstd)", "ao_column", catalog.Compression{Method: "zstd", Level: 1}},
		{"ALTER TABLE r RESET (compresstype)", "ao_column", catalog.Compression{}},
	} {
		cluster.Run(t, conn, step.sql)
		if got := tableOf(c, "r"); got.AccessMethod != step.method || got.Compression != step.compression {
			t.Errorf("%s: got %s with %+v", step.sql, got.AccessMethod, got.Compression)
		}
		cluster.Expect(t, conn, `SELECT sum(a), sum(encoding), max("B") FROM r`, "90000|450015000|row 9999")
	}
}

func TestRedistribution(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 3})
	conn := c.Connect(t)
	cluster.Run(t, conn, `CREATE TABLE t (a int, b int, c int, PRIMARY KEY (c, b), UNIQUE (a, b)); INSERT INTO t SELECT g, 0, g FROM generate_series(1, 900) g;
		CREATE TABLE by_c (x int) DISTRIBUTED BY (x); INSERT INTO by_c SELECT c FROM t`)
	const segments = "SELECT count(DISTINCT gp_segment_id) FROM t"
	cluster.Expect(t, conn, segments, "1")
	cluster.Run(t, conn, "ALTER TABLE t DROP CONSTRAINT t_pkey, DROP CONSTRAINT t_a_b_key, SET DISTRIBUTED RANDOMLY")
	cluster.Expect(t, conn, segments, "1")
	cluster.Run(t, conn, "ALTER TABLE t SET WITH (reorganize=true)")
	cluster.Expect(t, conn, segments, "3")
	for _, sql := range []string{"SET DISTRIBUTED REPLICATED", "SET DISTRIBUTED RANDOMLY", "SET WITH (reorganize=false) DISTRIBUTED BY (c)", "DROP a", "ALTER c TYPE numeric", "ALTER c TYPE bigint"} {
		cluster.Run(t, conn, "ALTER TABLE t "+sql)
		cluster.Expect(t, conn, "SELECT count(*) FROM t JOIN by_c ON c = x", "900")
	}
	cluster.Expect(t, conn, "SELECT count(*) FROM t JOIN by_c ON c = x AND t.gp_segment_id = by_c.gp_segment_id", "900")
	cluster.Run(t, conn, "ALTER TABLE t DROP c")
	cluster.Expect(t, conn, "SELECT count(*) FROM t WHERE b = 0", "900")
}

func TestForeignKeyThatIsNotEnforced(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{}).Connect(t)
	cluster.Run(t, conn, `CREATE TABLE enforced (id int PRIMARY KEY); CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
		CREATE TABLE c (a int REFERENCES p ON DELETE CASCADE NOT ENFORCED, b int REFERENCES enforced ENFORCED, enforced bool CHECK (NOT enforced));
		INSERT INTO c VALUES (1), (2); ALTER TABLE c ADD FOREIGN KEY (a) REFERENCES p NOT ENFORCED; DELETE FROM p; TRUNCATE p`)
	cluster.Expect(t, conn, "SELECT sum(a) FROM c", "3")
	cluster.ExpectError(t, conn, "INSERT INTO c VALUES (1, NULL, true)", "23514")
	cluster.ExpectError(t, conn, "DROP TABLE p", "2BP01")
	failure := cluster.ExpectError(t, conn, "INSERT INTO c VALUES (1, 7)", "23503")
	if failure.Detail != `Key (b)=(7) is not present in table "enforced".` || !strings.Contains(failure.Hint, "NOT ENFORCED") {
		t.Errorf("got the detail %q and the hint %q", failure.Detail, failure.Hint)
	}
}

func TestStatisticsFollowColumns(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 1}).Connect(t)
	cluster.Run(t, conn, "CREATE TABLE t AS SELECT 'x' || g AS a, g AS b, g % 2 AS c FROM generate_series(1, 10000) g DISTRIBUTED RANDOMLY; ANALYZE t")
	const query = "EXPLAIN SELECT 1 FROM t WHERE c = 0"
	before := cluster.Run(t, conn, query)
	cluster.Expect(t, conn, "BEGIN; ALTER TABLE t DROP a, ADD d numeric; "+query, before)
	cluster.Expect(t, conn, "ROLLBACK; "+query, before)
	cluster.Run(t, conn, "ALTER TABLE t DROP b")
	cluster.Expect(t, conn, query, before)
}
