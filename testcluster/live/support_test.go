package live

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/ops/monitor"
	"troupe/slices/progress"
	"troupe/testcluster/cluster"
)

// hostile is text that would steer a browser or a terminal.
const hostile = "<img src=x onerror=\"document.title='owned'\"> \x1b]0;owned\x07\x1b[31m"

// skewedTables have half of the orders on one customer.
const skewedTables = `
	create table orders as select i as id, case when i % 2 = 0 then 1 else i end as customer from generate_series(1, 200000) i distributed by (id);
	create table customers as select i as id, i % 7 as region from generate_series(1, 200000) i distributed by (id)`

// skewedJoin sleeps once its join gives rows, and so runs until it is stopped.
const skewedJoin = "select count(pg_sleep(1000 + o.id - region)) from orders o join customers c on c.id = o.customer"

// running is a statement in the background.
type running struct {
	pid  int64
	done chan error
}

// start runs a statement, and ends it with the test.
func start(t *testing.T, conn *pgx.Conn, sql string) running {
	r := running{int64(conn.PgConn().PID()), make(chan error, 1)}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		r.done <- conn.PgConn().Exec(context.Background(), sql).Close()
	}()
	t.Cleanup(func() {
		select {
		case <-ended:
		default:
			_ = conn.PgConn().Conn().Close() // The server sees that, and stops the statement.
			<-ended
		}
	})
	return r
}

func (r running) expect(t *testing.T, code string) {
	t.Helper()
	if err := <-r.done; code == "" && err != nil || code != "" && cluster.Code(err) != code {
		t.Errorf("pid %d: got %v, want SQLSTATE %q", r.pid, err, code)
	}
}

// awaitCause waits until a running statement's first advice has a cause.
func awaitCause(t *testing.T, watcher *pgx.Conn, pid int64, cause progress.Cause) (q *progress.Query) {
	t.Helper()
	defer func() {
		if t.Failed() && q != nil {
			t.Log(strings.Join(q.Lines(), "\n"))
		}
	}()
	cluster.Await(t, fmt.Sprint("a diagnosis of ", cause), func() bool {
		q, _ = monitor.Query(t.Context(), watcher, pid)
		return q != nil && !q.Ended() && len(q.Advice) > 0 && q.Advice[0].Cause == cause
	})
	return q
}

func awaitRows(t *testing.T, conn *pgx.Conn, want, format string, args ...any) {
	t.Helper()
	sql := fmt.Sprintf(format, args...)
	cluster.Await(t, sql+" to give "+want, func() bool { return cluster.Run(t, conn, sql) == want })
}

func expectText(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

// logIn connects as a role whose password is its name.
func logIn(t *testing.T, c *cluster.Cluster, role string) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(c.URL())
	if err != nil {
		t.Fatal(err)
	}
	config.User, config.Password = role, role
	conn, err := pgx.ConnectConfig(t.Context(), config)
	if err == nil {
		t.Cleanup(func() { _ = conn.Close(context.Background()) })
	}
	return conn, err
}

func connectAs(t *testing.T, c *cluster.Cluster, role string) *pgx.Conn {
	t.Helper()
	conn, err := logIn(t, c, role)
	if err != nil {
		t.Fatal(err)
	}
	return conn
}
