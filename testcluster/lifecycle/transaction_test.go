package lifecycle

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/testcluster/cluster"
)

const bulk = " select a, 0 from generate_series(1, 20000) a"

func TestDefinitionsRollBackAndSurviveRestarts(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{Segments: 2})
	const changes = `create schema s; create table s.t (a int, b text not null) distributed replicated; insert into s.t values (1, 'one');
		create view s.v as select b from s.t; create table copied as select * from numbers; truncate numbers; insert into numbers values (5, 5)`
	run(t, conn, "begin; "+changes)
	expectError(t, c.Connect(t), "select * from s.v", "42P01")
	expect(t, conn, "rollback; select count(*) from numbers", "3000")
	expectError(t, conn, changes+"; select 1 / 0", "22012")
	expect(t, conn, "begin; drop table numbers; create table numbers (x text); rollback; select count(b) from numbers", "3000")
	run(t, conn, changes)
	run(t, conn, "create database other")
	run(t, conn, "begin; drop schema s cascade")

	c.Restart(t)
	conn = c.Connect(t)
	expect(t, conn, "select *, (select count(*) from copied), (select sum(a) from numbers) from s.v", "one|3000|5")
	expectError(t, conn, "insert into s.t values (2, null)", "23502")
	expectError(t, cluster.Connect(t, strings.Replace(c.URL(), "/postgres?", "/other?", 1)), "select * from copied", "42P01")
}

func TestDroppedAndAbortedRowsFreeTheirFiles(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	conn := c.Connect(t)
	for _, end := range []string{
		"rollback", "drop table s.t; commit", "truncate s.t; commit", "commit; truncate s.t", "commit; drop table s.t",
		"commit; drop schema s cascade", "truncate s.t; insert into s.t" + bulk + "; rollback",
	} {
		run(t, conn, "drop schema if exists s cascade; create schema s; create table s.t (a int, b int)")
		if run(t, conn, "begin; insert into s.t"+bulk); columnFiles(t, c) != 2 {
			t.Fatalf("the rows are in %d files", columnFiles(t, c))
		}
		run(t, conn, end)
		awaitNothingLeft(t, c, 0)
	}
	run(t, conn, "create database other")
	other := cluster.Connect(t, strings.Replace(c.URL(), "/postgres?", "/other?", 1))
	run(t, other, "create table t (a, b) as"+bulk)
	if err := other.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	run(t, conn, "drop database other")
	awaitNothingLeft(t, c, 0)
}

// awaitQueue waits until an exclusive request is queued on a table, which then keeps new readers out.
func awaitQueue(t *testing.T, c *cluster.Cluster, table string) {
	t.Helper()
	probe := c.Connect(t)
	run(t, probe, "set lock_timeout = '20ms'")
	cluster.Await(t, "a wait for "+table, func() bool {
		_, err := cluster.Try(probe, "select from "+table+" limit 0")
		return cluster.Code(err) == "55P03"
	})
}

func TestLockWaits(t *testing.T) {
	c, holder := startWithNumbers(t, cluster.Options{Segments: 2})
	waiter := c.Connect(t)
	run(t, holder, "begin; select count(*) from numbers")
	expectError(t, waiter, "set lock_timeout = '10ms'; truncate numbers", "55P03")
	expectError(t, waiter, "set statement_timeout = '10ms'; drop table numbers", "57014")
	for _, way := range interruptions {
		conn := c.Connect(t)
		done := background(conn, "truncate numbers")
		awaitQueue(t, c, "numbers")
		if err := way.interrupt(t, conn); err != nil {
			t.Fatal(err)
		}
		expectCode(t, (<-done).err, way.code)
		expect(t, waiter, "select count(*) from numbers", "3000")
	}

	done := background(waiter, "truncate numbers")
	awaitQueue(t, c, "numbers")
	expect(t, holder, "insert into numbers values (0, 0); select count(*) from numbers", "3001")
	run(t, holder, "commit")
	if err := (<-done).err; err != nil {
		t.Fatal(err)
	}

	// A statement that has waited sees the table as its holder left it.
	run(t, holder, "begin; drop table numbers; create table numbers as select 'new' as word")
	done = background(waiter, "select * from numbers")
	run(t, holder, "commit")
	if got := <-done; got != (outcome{rows: "new"}) {
		t.Errorf("after the wait: %+v", got)
	}
}

func TestAFreeLockNeverTimesOut(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 1})
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	txn := c.Node.Coordinator.Begin()
	defer txn.Rollback()
	for i := range 50 {
		if err := txn.Lock(expired, catalog.Key{Database: fmt.Sprint(i)}, lock.AccessExclusive); err != nil {
			t.Fatal(err)
		}
	}
}

func TestADeadlockFailsOneOfItsTransactions(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	first, second := c.Connect(t), c.Connect(t)
	run(t, first, "create table a (n int); create table b (n int)")
	run(t, first, "begin; insert into a values (1)")
	run(t, second, "begin; insert into b values (2)")
	done := background(first, "truncate b; commit")
	awaitQueue(t, c, "b")
	expectError(t, second, "truncate a", "40P01")
	if err := (<-done).err; err != nil {
		t.Fatal(err)
	}
	expectError(t, second, "select 1", "25P02")
	expect(t, second, "commit; select n from a union all select n from b", "1")
}

func TestRepeatableReadKeepsItsRowsThroughATruncate(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	reader, writer := c.Connect(t), c.Connect(t)
	run(t, writer, "create table t (a, b) as"+bulk)
	run(t, reader, "begin isolation level repeatable read; select 1")
	run(t, writer, "insert into t values (0, 0)")
	run(t, writer, "truncate t; insert into t values (1, 1)")
	expect(t, reader, "select count(*) from t", "20000")
	expect(t, writer, "select count(*) from t", "1")
	expectError(t, reader, "insert into t values (2, 2)", "40001")
	expect(t, reader, "rollback; select count(*) from t", "1")
	awaitNothingLeft(t, c, 0)
}

// Each transaction adds rows that sum to 0, on several segments and in two tables.
func TestConcurrentSessionsNeverSeeHalfACommit(t *testing.T) {
	c := cluster.Start(t, cluster.Options{})
	conn := c.Connect(t)
	run(t, conn, "create table debit (k int, amount int); create table credit (k int, amount int) distributed randomly")
	rounds := 20
	if testing.Short() {
		rounds = 10
	}
	const writers, balance = 6, "select coalesce(sum(amount), 0), count(*) % 10 from (select amount from debit union all select amount from credit) s"
	var writing, reading sync.WaitGroup
	var finished atomic.Bool
	try := func(conn *pgx.Conn, sql, want string) bool {
		got, err := cluster.Try(conn, sql)
		if err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", sql, got, err, want)
		}
		return !t.Failed()
	}
	for writer := range writers {
		conn := c.Connect(t)
		writing.Go(func() {
			for round := 0; round < rounds && !t.Failed(); round++ {
				try(conn, fmt.Sprintf(`begin; insert into debit select %d + g, -1 from generate_series(1, 9) g; insert into credit values (0, 9);
					create table own%d as select * from credit; drop table own%[2]d; %s`, round*9, writer, []string{"commit", "rollback"}[round%2]), "")
			}
		})
	}
	for _, sql := range []string{balance, balance, "begin isolation level repeatable read; select 1; analyze debit; commit; " + balance} {
		conn := c.Connect(t)
		reading.Go(func() {
			for try(conn, sql, "0|0") && !finished.Load() {
			}
		})
	}
	writing.Wait()
	finished.Store(true)
	reading.Wait()
	expect(t, conn, "select count(*) from credit", fmt.Sprint(writers*rounds/2))
}
