package tools

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"troupe/testcluster/cluster"
	"troupe/testcluster/oracle"
)

var record = flag.Bool("record", false, "record the expected output from PostgreSQL")

// varying has what differs between versions of psql, and the name of the superuser.
var varying = regexp.MustCompile(`(?m)^List of .*\n|\b(gpadmin|postgres)\b`)

// inPostgres returns the URL of a new database of PostgreSQL that has the schema.
func inPostgres(t *testing.T, r release) string {
	t.Helper()
	url := oracle.Connect(t).Config().ConnString()
	r.psql(t, url, file(t, "schema.sql"))
	return url
}

func TestPsqlDescribesAsForPostgres(t *testing.T) {
	releases, script := releasesOf(t, "psql", 15), file(t, "describe.psql")
	if *record {
		out := releases[0].psql(t, inPostgres(t, releases[0]), script)
		if err := os.WriteFile("testdata/describe.out", []byte(varying.ReplaceAllString(out, "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c := cluster.Start(t, cluster.Options{Segments: 2})
	releases[0].psql(t, c.URL(), file(t, "schema.sql"))
	for _, r := range releases {
		out := r.psql(t, c.URL(), "SET troupe.show_storage = off;\n"+script)
		expectSame(t, "psql "+r.String(), varying.ReplaceAllString(out, ""), file(t, "describe.out"))

		// The rest may list anything, or nothing, but must not fail.
		var others strings.Builder
		for command := range strings.FieldsSeq(`d da dA dAc dAf dAo dAp db dc dconfig dC dd dD ddp dE des det deu dew df dF dFd dFp dFt dg di dl dL dm dn do dO
			dp dP drds dRp dRs ds dt dT du dv dx dX dy l z`) {
			others.WriteString("\\" + command + "\n")
			if command != "dp" && command != "z" {
				others.WriteString("\\" + command + "+ *o*\n")
			}
		}
		r.psql(t, c.URL(), others.String())
	}
}

func TestPsqlRunsAScript(t *testing.T) {
	const script = `CREATE TEMP TABLE t (i int, day date, note text) DISTRIBUTED BY (i);
\set note 'it''s'
\set VERBOSITY sqlstate
\set ON_ERROR_ROLLBACK on
\pset tuples_only
BEGIN;
INSERT INTO t VALUES (1, '2020-02-28', :'note');
\copy t FROM stdin WITH CSV
2,2021-02-28,"a,b"
\.
SELECT 1 / (i - 2) FROM t;
\echo :SQLSTATE
COMMIT;
BEGIN;
DELETE FROM t;
ROLLBACK;
`
	c := cluster.Start(t, cluster.Options{Segments: 2})
	for _, r := range releasesOf(t, "psql", 15) {
		query := `SELECT day + $1::int, note FROM t ORDER BY i \bind 1 \g`
		if r.major < 16 { // It cannot bind.
			query = "SELECT day + 1, note FROM t ORDER BY i;"
		}
		out, problems := r.attempt(t, script+query, "psql", "--no-psqlrc", "--quiet", "--no-align", "--dbname", c.URL())
		expectSame(t, "psql "+r.String(), out+problems, "22012\n2020-02-29|it's\n2021-03-01|a,b\nERROR:  22012\n")
	}
}
