package views

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/sql/parse"
	"troupe/testcluster/cluster"
	"troupe/testcluster/oracle"
)

// link makes a server "far" of the database that another session is in, and imports that session's schema as "far".
func link(t *testing.T, near, far *pgx.Conn) {
	t.Helper()
	c := far.Config()
	cluster.Run(t, near, fmt.Sprintf(`CREATE EXTENSION postgres_fdw; CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%s', port '%d', dbname '%s');
		CREATE USER MAPPING FOR CURRENT_USER SERVER far OPTIONS (user '%s', password %s); CREATE SCHEMA far; IMPORT FOREIGN SCHEMA %s FROM SERVER far INTO far`,
		c.Host, c.Port, c.Database, c.User, parse.QuoteLiteral(c.Password), cluster.Run(t, far, "SELECT current_schema")))
}

func onBoth(t *testing.T, test func(t *testing.T, near, far *pgx.Conn)) {
	t.Run("troupe", func(t *testing.T) {
		far := cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)
		test(t, cluster.Start(t, cluster.Options{Segments: 2}).Connect(t), far)
	})
	t.Run("postgres", func(t *testing.T) {
		far := oracle.Connect(t)
		test(t, cluster.Start(t, cluster.Options{Segments: 2}).Connect(t), far)
	})
}

func TestForeignTablesGiveWhatTheirServerDoes(t *testing.T) {
	onBoth(t, func(t *testing.T, near, far *pgx.Conn) {
		cluster.Run(t, far, `CREATE TABLE t (id int NOT NULL, "Big" bigint, n numeric(8, 2), r real, s text, v varchar(5), c char(3), ok bool, d date, at timestamptz, span interval, list text[], j jsonb, raw bytea);
			CREATE TABLE twin (LIKE t); CREATE TABLE big AS SELECT g FROM generate_series(1, 30000) g;
			INSERT INTO t VALUES (1, 5000000000, 1.5, 0.1, 'it''s \', 'B', 'a', true, '2024-02-29', '2024-03-10 07:30+00', '-1 day 2 hours', '{"a b",NULL}', '{"a": 1}', '\x00ff'),
				(2, -1, 'NaN', 'Infinity', 'é', 'a', 'a b', false, '0044-03-15 BC', 'infinity', '1 year', '{}', 'null', '');
			INSERT INTO t (id, s) VALUES (3, ''), (4, NULL), (5, 'Z')`)
		link(t, near, far)
		for _, conn := range []*pgx.Conn{near, far} {
			cluster.Run(t, conn, "SET timezone = 'America/New_York'")
		}
		for condition, sent := range map[string]string{
			"true": "", `"Big" > 7 AND id < 2.5`: `("Big" > 7)`, "id IN (1, 3) OR NOT ok": "IN (1, 3)", "n = 1.5": "(n = '1.5'::numeric)", "r = 0.1::real": "(r = ", "r = 0.1": "(r = ",
			`s = 'it''s \'`: `(s = 'it''s \')`, "s < 'a'": `(s::text COLLATE "C" < 'a')`, "s < 'é'": "", "v <> 'a'": `COLLATE "C" <> 'a'`, "s LIKE 'i%'": "LIKE 'i%'", "c = 'a  '": "(c = ",
			"s IS NULL": "(s IS NULL)", "d < '0001-01-01'": "(d < '0001-01-01'::date)", "at = '2024-03-10 03:30'": "(at = '2024-03-10 07:30:00+00'::timestamptz)",
			"at::date = '2024-03-10'": "", "upper(s) = 'Z'": "", "NOT (id > 1 AND upper(s) = 'Z')": "", "id NOT IN (1, NULL)": "", "n::numeric(3, 0) = 2 AND id = 1": "(id = 1)",
		} {
			query := "SELECT * FROM %s WHERE " + strings.ReplaceAll(condition, "%", "%%") + " ORDER BY id"
			cluster.Expect(t, near, fmt.Sprintf(query, "far.t"), cluster.Run(t, far, fmt.Sprintf(query, "t")))
			_, plan, _ := strings.Cut(cluster.Run(t, near, "EXPLAIN VERBOSE "+fmt.Sprintf(query, "far.t")), "Remote SQL: ")
			if plan, _, _ = strings.Cut(plan, "\n"); !strings.Contains(plan, sent) || sent == "" && strings.Contains(plan, "WHERE") && !strings.Contains(condition, "NOT") {
				t.Errorf("for %s, it sends %s", condition, plan)
			}
		}
		if plan := cluster.Run(t, near, "EXPLAIN VERBOSE SELECT s FROM far.t"); !strings.Contains(plan, "Remote SQL: SELECT s FROM ") {
			t.Error(plan)
		}
		cluster.Run(t, near, "CREATE TABLE here AS TABLE far.t; INSERT INTO far.twin TABLE here")
		cluster.Expect(t, far, "TABLE twin ORDER BY id", cluster.Run(t, far, "TABLE t ORDER BY id"))
		cluster.Expect(t, near, "SELECT count(*), sum(a.g) FROM far.big a JOIN far.big b USING (g) LEFT JOIN here ON id = g", "30000|450015000")
		cluster.Expect(t, near, "WITH RECURSIVE r (k) AS (SELECT 1 UNION ALL SELECT id FROM r, far.t WHERE id = k + 1) SELECT max(k) FROM r", "5")
		cluster.Run(t, near, "INSERT INTO far.big SELECT g FROM far.big UNION ALL SELECT -g FROM far.big")
		cluster.Expect(t, far, "SELECT count(*) FROM big", "90000")

		// The columns are read as they are declared here.
		cluster.Run(t, near, `ALTER FOREIGN TABLE far.t ADD rounded numeric(3, 0) OPTIONS (column_name 'n'), ADD short varchar(1) OPTIONS (column_name 's'), DROP j;
			ALTER FOREIGN TABLE far.t RENAME TO renamed; CREATE MATERIALIZED VIEW kept AS SELECT rounded FROM far.renamed WHERE id = 1`)
		cluster.Expect(t, near, "TABLE kept", "2")
		cluster.ExpectError(t, near, "SELECT short FROM far.renamed", "22001")
		for _, sql := range []string{"UPDATE far.big SET g = 1", "DELETE FROM far.big", "INSERT INTO far.big VALUES (1) RETURNING g", "INSERT INTO far.big VALUES (1) ON CONFLICT DO NOTHING"} {
			cluster.ExpectError(t, near, sql, "0A000")
		}
	})
}

func TestRemoteWorkFollowsTheTransaction(t *testing.T) {
	onBoth(t, func(t *testing.T, near, far *pgx.Conn) {
		cluster.Run(t, far, "CREATE TABLE t (a int PRIMARY KEY); CREATE TABLE big AS SELECT g FROM generate_series(1, 30000) g; CREATE VIEW slow AS SELECT pg_sleep(600)::text")
		link(t, near, far)
		cluster.Run(t, near, "CREATE TABLE here (a int); BEGIN; SAVEPOINT first; INSERT INTO far.t VALUES (1); ROLLBACK TO first; INSERT INTO far.t VALUES (2); SAVEPOINT a; SAVEPOINT b")
		cluster.ExpectError(t, near, "INSERT INTO far.t VALUES (3); RELEASE b; SAVEPOINT c; INSERT INTO far.t VALUES (2)", "23505")
		cluster.Run(t, near, `ROLLBACK TO a; SELECT g FROM far.big LEFT JOIN here ON a = g LIMIT 1;
			DO $$ BEGIN INSERT INTO far.t VALUES (4); BEGIN INSERT INTO far.t VALUES (5); PERFORM 1 / 0; EXCEPTION WHEN division_by_zero THEN END; END $$; SAVEPOINT d`)
		cluster.Run(t, near, "SET LOCAL statement_timeout = 100")
		cluster.ExpectError(t, near, "TABLE far.slow", "57014")
		cluster.Run(t, near, "ROLLBACK TO d")
		if _, err := near.PgConn().CopyFrom(t.Context(), strings.NewReader("6\n"), "COPY far.t FROM STDIN"); err != nil {
			t.Fatal(err)
		}
		cluster.Run(t, far, "INSERT INTO t VALUES (7)")
		cluster.Expect(t, near, "TABLE far.t ORDER BY 1", "2\n4\n6")
		cluster.Expect(t, far, "TABLE t", "7")
		cluster.Run(t, near, "COMMIT")
		cluster.ExpectError(t, near, "INSERT INTO far.t VALUES (8); SELECT 1 / 0", "22012")
		cluster.Expect(t, far, "TABLE t ORDER BY 1", "2\n4\n6\n7")

		const disconnect = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'postgres_fdw' AND datname = current_database()"
		cluster.Run(t, near, "BEGIN; INSERT INTO far.t VALUES (9); INSERT INTO here VALUES (9)")
		await(t, far, disconnect, "")
		cluster.ExpectError(t, near, "COMMIT", "08006")
		cluster.Expect(t, near, "SELECT (SELECT count(*) FROM here), max(a) FROM far.t", "0|7")
		await(t, far, disconnect, "")
		cluster.Expect(t, near, "SELECT count(*) FROM far.t", "4")
	})
}

func TestAMappingNeedsAPasswordThatNothingShows(t *testing.T) {
	farCluster := cluster.Start(t, cluster.Options{Segments: 1})
	far, near := farCluster.Connect(t), cluster.Start(t, cluster.Options{Segments: 1}).Connect(t)
	cluster.Run(t, far, "CREATE ROLE guest LOGIN PASSWORD 'sesame'; CREATE VIEW who AS SELECT session_user::text AS name; GRANT SELECT ON who TO guest")
	link(t, near, far)
	t.Setenv("PGPASSWORD", "sesame")
	cluster.Run(t, near, `CREATE ROLE clerk; GRANT ALL ON SCHEMA far TO clerk; GRANT SELECT ON far.who TO clerk; CREATE VIEW lent AS TABLE far.who; GRANT SELECT ON lent TO clerk;
		ALTER SERVER far RENAME TO other; SET ROLE clerk`)
	cluster.Expect(t, near, "TABLE lent", "gpadmin")
	cluster.ExpectError(t, near, "TABLE far.who", "42704")
	for _, sql := range []string{
		"CREATE USER MAPPING FOR clerk SERVER other", "CREATE SERVER mine FOREIGN DATA WRAPPER postgres_fdw", "ALTER SERVER other OPTIONS (SET port '1')",
		"CREATE FOREIGN TABLE far.mine (a int) SERVER other", "IMPORT FOREIGN SCHEMA public FROM SERVER other INTO far", "DROP SERVER other CASCADE", "DROP EXTENSION postgres_fdw CASCADE",
	} {
		cluster.ExpectError(t, near, sql, "42501")
	}
	cluster.Run(t, near, "RESET ROLE; GRANT USAGE ON FOREIGN SERVER other TO clerk; SET ROLE clerk; CREATE USER MAPPING FOR clerk SERVER other OPTIONS (user 'guest')")
	cluster.ExpectError(t, near, "TABLE far.who", "2F003")
	cluster.ExpectError(t, near, "ALTER USER MAPPING FOR clerk SERVER other OPTIONS (password_required 'false')", "42501")
	cluster.ExpectError(t, near, "ALTER USER MAPPING FOR clerk SERVER other OPTIONS (sslkey 'key')", "0A000")
	cluster.ExpectError(t, near, "CREATE USER MAPPING FOR PUBLIC SERVER other", "42501")
	cluster.Run(t, near, "ALTER USER MAPPING FOR clerk SERVER other OPTIONS (password 'not sesame')")
	if failure := cluster.ExpectError(t, near, "TABLE far.who", "08001"); strings.Contains(fmt.Sprintf("%#v", failure), "sesame") {
		t.Errorf("%#v", failure)
	}
	cluster.Run(t, near, "ALTER USER MAPPING FOR clerk SERVER other OPTIONS (SET password 'sesame')")
	cluster.Expect(t, near, "TABLE far.who", "guest")
	cluster.Expect(t, near, "SELECT usename, umoptions FROM pg_user_mappings ORDER BY 1", "clerk|{user=guest}\ngpadmin|")
	cluster.Run(t, near, "RESET ROLE")
	cluster.Expect(t, near, "SELECT umoptions FROM pg_user_mapping ORDER BY 1", "{user=gpadmin}\n{user=guest}")
	shown := cluster.Run(t, near, "ALTER USER MAPPING FOR clerk SERVER other OPTIONS (SET password 'sesame'); SELECT query FROM pg_stat_activity")
	if shown += cluster.Run(t, near, "EXPLAIN (ANALYZE, VERBOSE) TABLE far.who"); strings.Contains(shown, "sesame") {
		t.Error(shown)
	}

	// A server that trusts this host would let any role in as anyone.
	rules := filepath.Join(farCluster.Dir, "pg_hba.conf")
	if err := os.WriteFile(rules, []byte("host all all 127.0.0.1/32 trust\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	cluster.Run(t, near, "ALTER USER MAPPING FOR clerk SERVER other OPTIONS (SET user 'gpadmin'); SET ROLE clerk")
	cluster.ExpectError(t, near, "TABLE far.who", "2F003")
	cluster.Run(t, near, "RESET ROLE; ALTER USER MAPPING FOR clerk SERVER other OPTIONS (DROP password, password_required 'false'); SET ROLE clerk")
	cluster.Expect(t, near, "TABLE far.who", "gpadmin")

	cluster.Run(t, near, "RESET ROLE; DROP OWNED BY clerk; DROP ROLE clerk")
	cluster.ExpectError(t, near, "DROP SERVER other", "2BP01")
	cluster.Run(t, near, "DROP EXTENSION postgres_fdw CASCADE")
	cluster.Expect(t, near, "SELECT to_regclass('lent'), (SELECT count(*) FROM pg_user_mappings), (SELECT count(*) FROM pg_foreign_server)", "|0|0")
}
