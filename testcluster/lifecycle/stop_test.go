package lifecycle

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

// interruptions are the ways to end a statement from outside, with the SQLSTATE that the client gets.
var interruptions = map[string]struct {
	code      string
	interrupt func(*testing.T, *pgx.Conn) error
}{
	"cancel":     {"57014", func(t *testing.T, conn *pgx.Conn) error { return conn.PgConn().CancelRequest(t.Context()) }},
	"disconnect": {"", func(_ *testing.T, conn *pgx.Conn) error { return conn.PgConn().Conn().Close() }},
}

var endlessStatements = map[string]string{
	"join":        endless,
	"sleep":       "select pg_sleep(1000) from numbers",
	"series":      "select count(*) from (select generate_series(a, 100000000000000) g from numbers) s",
	"insert":      "insert into numbers select x.a, y.a from numbers x, numbers y, numbers z where md5((x.a + y.a + z.a)::text) < '1'",
	"create":      "create table made as " + endless,
	"shared":      "with s as materialized (" + endless + ") select * from s x, s y",
	"copy out":    "copy (" + endless + ") to stdout",
	"instruments": "explain analyze " + endless,
}

func TestAnInterruptedStatementLeavesNothing(t *testing.T) {
	c, watcher := startWithNumbers(t, cluster.Options{Segments: 2})
	files := columnFiles(t, c)
	for how, way := range interruptions {
		// They run at once, since a lost client takes a moment to notice.
		outcomes, conns := map[string]<-chan outcome{}, []*pgx.Conn(nil)
		for what, sql := range endlessStatements {
			conn := c.Connect(t)
			pid := conn.PgConn().PID()
			outcomes[what], conns = background(conn, sql), append(conns, conn)
			awaitQEs(t, c, pid)
		}
		for _, conn := range conns {
			if err := way.interrupt(t, conn); err != nil {
				t.Fatal(err)
			}
		}
		for what, done := range outcomes {
			if err := (<-done).err; err == nil || cluster.Code(err) != way.code {
				t.Errorf("%s of %s: got %v", how, what, err)
			}
		}
		awaitNothingLeft(t, c, files)
		expect(t, watcher, "select count(*) from numbers", "3000")
		expectError(t, watcher, "select * from made", "42P01")
	}
}

func TestAnInterruptedCopyLoadsNothing(t *testing.T) {
	c, watcher := startWithNumbers(t, cluster.Options{Segments: 2})
	files := columnFiles(t, c)
	for how, way := range interruptions {
		conn := c.Connect(t)
		rows, feed := io.Pipe()
		done := make(chan error)
		go func() {
			_, err := conn.PgConn().CopyFrom(t.Context(), rows, "copy numbers from stdin")
			done <- err
		}()
		cluster.Await(t, "the COPY to make a file", func() bool {
			_, err := io.WriteString(feed, strings.Repeat("1\t2\n", 1<<14))
			return err != nil || columnFiles(t, c) > files
		})
		if err := way.interrupt(t, conn); err != nil {
			t.Fatal(err)
		}
		awaitNothingLeft(t, c, files)
		_ = feed.Close() // A pipe's Close never fails.
		if err := <-done; err == nil || cluster.Code(err) != way.code {
			t.Errorf("%s: got %v", how, err)
		}
		expect(t, watcher, "select count(*) from numbers", "3000")
	}
}

func TestStatementTimeout(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{})
	files := columnFiles(t, c)
	run(t, conn, "set statement_timeout = '40ms'")
	for _, sql := range endlessStatements {
		if failure := expectError(t, conn, sql, "57014"); !strings.Contains(failure.Message, "statement timeout") {
			t.Errorf("%s: %v", sql, failure)
		}
	}
	expectError(t, conn, "select count(*) from generate_series(1, 100000000000000)", "57014")
	expectError(t, conn, "select generate_series(1, 100000000000000)", "57014")
	awaitNothingLeft(t, c, files)
}

func TestASatisfiedLimitStopsEveryQE(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{})
	for _, huge := range []string{
		"select g as a from generate_series(1, 100000000000000) g",
		"select generate_series(a, 100000000000000) as a from numbers",
		"select length(md5((x.a + y.a + z.a)::text)) as a from numbers x, numbers y, numbers z",
		"select a from numbers union all select generate_series(1, 100000000000000)",
		"select s.g as a from (select generate_series(a, 100000000000000) g from numbers) s left join numbers n on n.a = s.g",
	} {
		if rows := run(t, conn, huge+" limit 3"); strings.Count(rows, "\n") != 2 {
			t.Errorf("%s limit 3: got %q", huge, rows)
		}
		expect(t, conn, huge+" limit 0", "")
		expect(t, conn, fmt.Sprintf("select count(*) from (%s limit 5000 offset 7) s", huge), "5000")
		expect(t, conn, fmt.Sprintf("select count(*) from (%s limit 2) s, numbers n where s.a + n.a > 0", huge), "6000")
		expect(t, conn, fmt.Sprintf("select count(*) from ((%s limit 2) union all (%[1]s limit 3)) s", huge), "5")
		expect(t, conn, fmt.Sprintf("create table few as %s limit 4; select count(*) from few", huge), "4")
		run(t, conn, "drop table few")
		c.AwaitIdle(t)
	}
}

func TestAClientThatStopsReadingStopsItsQuery(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{})
	watcher, pid := c.Connect(t), conn.PgConn().PID()
	conn.PgConn().Exec(t.Context(), "select generate_series(a, 100000000000000) from numbers")
	awaitQEs(t, c, pid)
	// The query would run for years, so its QEs all wait only if something bounds them.
	var before string
	quiet := 0
	cluster.Await(t, "the QEs to come to rest", func() bool {
		now := run(t, watcher, fmt.Sprintf("select count(*) filter (where state <> 'waiting'), sum(rows_out) from troupe_gangs where pid = %d", pid))
		if quiet++; now != before || !strings.HasPrefix(now, "0|") {
			before, quiet = now, 0
		}
		return quiet == 50
	})
	expect(t, watcher, fmt.Sprintf("select sum(rows_out) < 10000000 from troupe_gangs where pid = %d", pid), "t")
	if usage := c.Usage(t); usage.Waiting > 0 || usage.ReservedBytes > 16<<20 || openDeletedFiles(c) > 0 {
		t.Errorf("the query holds %+v, and %d spill files", usage, openDeletedFiles(c))
	}
}

func TestShutdownEndsStatementsAndTransactions(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{})
	run(t, c.Connect(t), "begin; insert into numbers select * from numbers")
	pid := conn.PgConn().PID()
	done := background(conn, endless)
	awaitQEs(t, c, pid)
	c.Restart(t)
	expectCode(t, (<-done).err, "57P01")
	expect(t, c.Connect(t), "select count(*) from numbers", "3000")
}
