package lifecycle

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

// logIn returns a session as some user, with more parameters, or the SQLSTATE of its refusal.
func logIn(t *testing.T, c *cluster.Cluster, user, password, parameters string) (*pgx.Conn, string) {
	t.Helper()
	address, err := url.Parse(c.URL())
	if err != nil {
		t.Fatal(err)
	}
	address.User, address.RawQuery = url.UserPassword(user, password), parameters
	conn, err := pgx.Connect(t.Context(), address.String())
	if err != nil && cluster.Code(err) == "" {
		t.Fatal(err)
	} else if err == nil {
		t.Cleanup(func() { _ = conn.Close(context.Background()) }) // The test may have.
	}
	return conn, cluster.Code(err)
}

func TestWhoMayLogIn(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 1})
	run(t, c.Connect(t), `create user ann password 'a' connection limit 1; alter role ann set lock_timeout = '2s'; create role staff password 's';
		create user late password 'l' valid until '2001-01-01'; create user blank; create user bob password 'b' in role staff;
		alter database postgres set statement_timeout = '1min'`)
	c.Restart(t)
	expectLogin := func(user, password, parameters, want string) *pgx.Conn {
		t.Helper()
		conn, code := logIn(t, c, user, password, parameters)
		if code != want {
			t.Fatalf("%s with %q: got %q, want %q", user, parameters, code, want)
		}
		return conn
	}
	expectLogin("ann", "b", "", "28P01")
	expectLogin("nobody", "a", "", "28P01")
	expectLogin("late", "l", "", "28P01")
	expectLogin("blank", "x", "", "28P01")
	expectLogin("staff", "s", "", "28000")
	expectLogin("bob", "b", "role=gpadmin", "42501")
	expectLogin("bob", "b", "session_authorization=gpadmin", "42501")
	ann := expectLogin("ann", "a", "sslmode=verify-full&sslrootcert="+url.QueryEscape(filepath.Join(c.Dir, "server.crt")), "")
	expect(t, ann, "select current_setting('lock_timeout'), current_setting('statement_timeout'), current_setting('is_superuser')", "2s|1min|off")
	expectLogin("ann", "a", "", "53300")

	rules := func(text string) {
		t.Helper()
		if err := os.WriteFile(filepath.Join(c.Dir, "pg_hba.conf"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	admin := c.Connect(t)
	rules("hostssl all +staff all scram-sha-256\nhost all blank 127.0.0.1/32 trust")
	expectLogin("bob", "b", "sslmode=disable", "28000")
	expectLogin("bob", "b", "sslmode=require", "")
	expectLogin("blank", "", "", "")
	run(t, admin, "revoke connect on database postgres from public")
	expectLogin("blank", "", "", "42501")
	rules("host all all all trust\nhost all all all ident")
	expectLogin("gpadmin", "", "", "28000")
}

func TestARoleGainsNothingByTheBackDoor(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	admin := c.Connect(t)
	run(t, admin, `create role staff; create user eve password 'e' in role staff;
		create table pay (id int primary key, salary int check (salary > 0), secret text); insert into pay values (1, 1, 'hidden');
		grant select on pay to staff; grant update (salary) on pay to eve`)
	eve, _ := logIn(t, c, "eve", "e", "")
	expectError(t, eve, "set session authorization gpadmin", "42501")
	for _, name := range []string{"role", "session_authorization"} {
		_, _ = cluster.Try(eve, "select set_config('"+name+"', 'gpadmin', false)") // It may fail here, or else must at the next statement.
		expectError(t, eve, "create role mine", "42501")
		run(t, eve, "discard all")
	}
	for _, sql := range []string{"call troupe_backup('')", "call troupe_grow(3)", "alter table pay expand table", "copy pay from stdin", "copy pay from '/nonexistent'"} {
		expectError(t, eve, sql, "42501")
	}

	// A plan that has been cached, and a role that has been set, end with the membership.
	read := func() error {
		return eve.QueryRow(t.Context(), "select secret from pay where id = $1", 1).Scan(new(string))
	}
	for range 3 {
		expectCode(t, read(), "")
	}
	run(t, eve, "set role staff")
	run(t, admin, "revoke staff from eve")
	expectCode(t, read(), "42501")
	run(t, eve, "reset role")
	expectCode(t, read(), "42501")
	if failure := cluster.ExpectError(t, eve, "update pay set salary = 0", "23514"); failure.Detail != "" {
		t.Errorf("the error says %q", failure.Detail)
	}
}

func TestACancelInTheMiddleOfAWriteLeavesTLSWorking(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 1})
	conn, _ := logIn(t, c, "gpadmin", c.Access.Password, "sslmode=require")
	results := conn.PgConn().Exec(t.Context(), "select repeat('x', 500000) from generate_series(1, 1000000)")
	watcher := c.Connect(t)
	cluster.Await(t, "the query to wait for the client", func() bool {
		return run(t, watcher, "select count(*) from troupe_gangs where query like 'select repeat%' and rows_out > 0") == "1"
	})
	if err := conn.PgConn().CancelRequest(t.Context()); err != nil {
		t.Fatal(err)
	}
	_, err := results.ReadAll()
	expectCode(t, err, "57014")
	expect(t, conn, "select repeat('y', 300000)", strings.Repeat("y", 300000))
}
