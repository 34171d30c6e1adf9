package tools

import (
	"strings"
	"testing"

	"troupe/testcluster/cluster"
)

func TestViewsAndForeignTablesAreDumpedAndDescribed(t *testing.T) {
	releases := releasesOf(t, "pg_dump", 16)
	c := cluster.Start(t, cluster.Options{Segments: 2})
	cluster.Run(t, c.Connect(t), `CREATE TABLE t (a int PRIMARY KEY, b numeric); INSERT INTO t VALUES (1, 1.5), (2, 2);
		CREATE INCREMENTAL MATERIALIZED VIEW kept (k) AS SELECT a % 2, avg(b) FROM t GROUP BY 1 DISTRIBUTED REPLICATED; CREATE UNIQUE INDEX ON kept (k);
		CREATE MATERIALIZED VIEW above AS SELECT count(*) FROM kept; CREATE MATERIALIZED VIEW empty AS TABLE t WITH NO DATA; COMMENT ON MATERIALIZED VIEW empty IS 'later';
		CREATE EXTENSION postgres_fdw; CREATE SERVER far VERSION '16' FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'shop'); GRANT USAGE ON FOREIGN SERVER far TO PUBLIC;
		CREATE USER MAPPING FOR PUBLIC SERVER far OPTIONS (user 'reader', password 'sesame');
		CREATE FOREIGN TABLE f (a int OPTIONS (column_name 'A') NOT NULL, b text DEFAULT 'x') SERVER far OPTIONS (table_name 'T')`)
	for _, r := range releases {
		first, restored := r.dump(t, c.URL()), newDatabase(t, c, "restored"+r.String())
		r.psql(t, restored, first)
		expectSame(t, "pg_dump "+r.String(), r.dump(t, restored), first)
		cluster.Expect(t, cluster.Connect(t, restored), "INSERT INTO t VALUES (3, 2.5); SELECT k, round(avg, 1), count FROM kept, above ORDER BY 1", "0|2.0|2\n1|2.0|2")
		described := r.psql(t, restored, "\\dm\n\\d+ kept\n\\d+ f\n\\des+\n\\deu+\n\\dew+\n\\det+\n\\dx\n")
		for _, want := range []string{"empty|materialized view", "incremental=true", "(column_name 'A')", "far|gpadmin|postgres_fdw", `far|public|("user" 'reader')`, "postgres_fdw|1.0"} {
			if !strings.Contains(described, want) || strings.Contains(first+described, "sesame") {
				t.Fatalf("psql %s should show %q, and no password:\n%s", r, want, described)
			}
		}
	}
}
