package tools

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"troupe/testcluster/cluster"
)

var (
	// secretLines hold a key that is new in each dump.
	secretLines = regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`)
	copiedRows  = regexp.MustCompile(`(?s)FROM stdin;\n.*?\n?\\\.\n\n`)
)

// dump returns a plain dump, with each table's rows sorted.
func (r release) dump(t *testing.T, url string, args ...string) string {
	t.Helper()
	out := secretLines.ReplaceAllString(r.run(t, "", "pg_dump", append(args, "--dbname", url)...), "")
	return copiedRows.ReplaceAllStringFunc(out, func(block string) string {
		lines := strings.Split(block, "\n")
		slices.Sort(lines[1 : len(lines)-3])
		return strings.Join(lines, "\n")
	})
}

func newDatabase(t *testing.T, c *cluster.Cluster, name string) string {
	t.Helper()
	cluster.Run(t, c.Connect(t), "CREATE DATABASE "+name)
	return strings.Replace(c.URL(), "/postgres", "/"+name, 1)
}

func TestDumpRestoreAndDumpAgain(t *testing.T) {
	releases := releasesOf(t, "pg_dump", 16)
	c := cluster.Start(t, cluster.Options{Segments: 2})
	releases[0].psql(t, c.URL(), file(t, "schema.sql")+file(t, "storage.sql"))
	for _, r := range releases {
		first, restored := r.dump(t, c.URL()), newDatabase(t, c, "restored"+r.String())
		r.psql(t, restored, first)
		expectSame(t, "pg_dump "+r.String(), r.dump(t, restored), first)
		expectSame(t, "the restored rows", r.psql(t, restored, file(t, "contents.sql")), file(t, "contents.out"))
		cluster.Expect(t, cluster.Connect(t, restored), `SELECT relname, amname, pg_get_table_distributedby(c.oid), reloptions[1], attoptions, relacl
			FROM pg_class c JOIN pg_am m ON m.oid = relam JOIN pg_attribute ON attrelid = c.oid AND attnum = 2 WHERE relnamespace = 'stored'::regnamespace AND relkind = 'r' ORDER BY 1`,
			`anywhere|heap|DISTRIBUTED RANDOMLY|distributed=randomly||
columns|ao_column|DISTRIBUTED BY ("B, b", a)|compresstype=zstd|{compresstype=zlib,compresslevel=2}|
everywhere|pax|DISTRIBUTED REPLICATED|distributed=replicated||{keeper=arwdDxt/keeper,reader=r*/keeper}`)
		cluster.Expect(t, cluster.Connect(t, restored), `SELECT relname, amname FROM pg_class c JOIN pg_am m ON m.oid = relam
			WHERE relnamespace = 'stored'::regnamespace AND relkind = 'i' ORDER BY 1`, "equal|hash\nfew|bitmap\nranges|brin")
	}
}

func TestRestoreFromPostgres(t *testing.T) {
	r := releasesOf(t, "psql", 15)[0]
	if *record {
		url := inPostgres(t, r)
		for name, text := range map[string]string{"postgres.dump": r.dump(t, url, "--no-owner"), "contents.out": r.psql(t, url, file(t, "contents.sql"))} {
			if err := os.WriteFile("testdata/"+name, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	c := cluster.Start(t, cluster.Options{Segments: 2})
	r.psql(t, c.URL(), file(t, "postgres.dump"))
	expectSame(t, "the restored rows", r.psql(t, c.URL(), file(t, "contents.sql")), file(t, "contents.out"))
}

func TestExternalTablesAreDumpedWithoutSecrets(t *testing.T) {
	releases := releasesOf(t, "pg_dump", 16)
	c := cluster.Start(t, cluster.Options{Segments: 2})
	cluster.Run(t, c.Connect(t), `CREATE EXTERNAL WEB TABLE e (a int, "B, b" text) EXECUTE 'echo "1;"' ON 1 FORMAT 'CSV' (DELIMITER ';' FORCE NOT NULL "B, b") SEGMENT REJECT LIMIT 5 PERCENT;
		CREATE WRITABLE EXTERNAL TABLE w (LIKE e) LOCATION ('gpfdist://localhost/out') FORMAT 'TEXT' DISTRIBUTED BY ("B, b");
		CREATE EXTERNAL TABLE signed (a int) LOCATION ('https://me:sesame@localhost/a?signature=sesame') FORMAT 'CSV'`)
	for _, r := range releases {
		first, restored := r.dump(t, c.URL()), newDatabase(t, c, "restored"+r.String())
		if r.psql(t, restored, first); strings.Contains(first, "sesame") || !strings.Contains(first, "distributed_by") {
			t.Error(first)
		}
		expectSame(t, "pg_dump "+r.String(), r.dump(t, restored), first)
		conn := cluster.Connect(t, restored)
		cluster.Expect(t, conn, `SELECT a, "B, b" = '', table_type FROM e, information_schema.tables WHERE table_name = 'e'`, "1|t|FOREIGN")
		cluster.ExpectError(t, conn, "TABLE signed", "55000")
	}
}
