package lifecycle

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"troupe/actors/agent"
	"troupe/actors/message"
	"troupe/actors/node"
	"troupe/slices/plan"
	"troupe/storage/disk"
	"troupe/testcluster/cluster"
)

// selfJoin has three slices: it redistributes one side.
const selfJoin = "select count(*), sum(y.a) from numbers x join numbers y on x.b = y.a"

func TestAQEThatPanicsFailsItsQueryAlone(t *testing.T) {
	type place struct{ pid, slice, segment int }
	var victim atomic.Pointer[place]
	var struck atomic.Int32
	c, conn := startWithNumbers(t, cluster.Options{Segments: 2, Testing: node.Testing{BeforeQE: func(d *message.Dispatch, slice, segment int) {
		if at := victim.Load(); at != nil && *at == (place{int(d.Env.BackendPID), slice, segment}) {
			struck.Add(1)
			panic("injected")
		}
	}}})
	bystander := c.Connect(t)
	pid := bystander.PgConn().PID()
	done := background(bystander, "select pg_sleep(1000) from numbers")
	awaitQEs(t, c, pid)
	for _, sql := range []string{selfJoin, "insert into numbers select b, a from numbers"} {
		for slice := range 3 {
			for segment := -1; segment < 2; segment++ {
				before := struck.Load()
				victim.Store(&place{int(conn.PgConn().PID()), slice, segment})
				_, err := cluster.Try(conn, "begin; "+sql)
				if victim.Store(nil); struck.Load() > before {
					expectCode(t, err, "XX000")
				} else if err != nil {
					t.Error(err)
				}
				expect(t, conn, "rollback; "+selfJoin, "2700|13500")
			}
		}
	}
	if struck.Load() < 7 {
		t.Errorf("only %d QEs were struck", struck.Load())
	}
	if err := bystander.PgConn().CancelRequest(t.Context()); err != nil {
		t.Fatal(err)
	}
	expectCode(t, (<-done).err, "57014")
}

func TestAnErrorOnOneSegmentIsTheQuerysError(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{})
	files := columnFiles(t, c)
	for a := 2996; a < 3000; a++ {
		quotient := fmt.Sprintf("1 / (x.a - %d)", a)
		expectError(t, conn, "select "+quotient+" from numbers x order by 1", "22012")
		expectError(t, conn, "select count(*) from numbers x join numbers y on "+quotient+" = y.a", "22012")
		expectError(t, conn, "insert into numbers select y.a, "+quotient+" from numbers x, numbers y where y.a < 100", "22012")
	}
	awaitNothingLeft(t, c, files)
	expect(t, conn, "select count(*) from numbers", "3000")
}

// failSegment makes a segment's supervisor panic, with a dispatch that has no plan.
func failSegment(t *testing.T, c *cluster.Cluster, segment int) {
	t.Helper()
	link := c.Node.Coordinator.Link
	failed, err := link.Ask(t.Context(), []int{segment}, message.Request{Dispatch: &message.Dispatch{}})
	if err == nil {
		t.Fatal("the segment did not fail")
	}
	restarted, err := link.Ask(t.Context(), []int{segment}, message.Request{Inspect: true})
	if err != nil || restarted[0].Incarnation == failed[0].Incarnation {
		t.Fatalf("the segment did not restart: %v", err)
	}
}

func TestAFailedSegmentRestartsFromDisk(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{Segments: 2})
	files := columnFiles(t, c)
	const many = "insert into numbers select a, 0 from generate_series(1, 10000) a"
	for _, sql := range []string{endlessStatements["insert"], "insert into numbers select 1, sum(g) from (select generate_series(a, 100000000000000) g from numbers) s"} {
		pid := conn.PgConn().PID()
		done := background(conn, sql)
		awaitQEs(t, c, pid)
		cluster.Await(t, "a gang on the segment", func() bool {
			return slices.ContainsFunc(c.Node.Agent.Report().Supervisors, func(s agent.Supervisor) bool { return s.Segment == 1 && s.QEs > 0 })
		})
		failSegment(t, c, 1)
		expectCode(t, (<-done).err, "40001")
	}
	for _, next := range []string{"commit", "select count(*) from numbers", many} {
		for _, write := range []string{many, "insert into numbers select * from numbers where gp_segment_id = 1"} {
			run(t, conn, "begin; "+write)
			failSegment(t, c, 1)
			expectError(t, conn, next, "40001")
			run(t, conn, "rollback")
		}
	}
	expect(t, conn, "select count(*), sum(a) from numbers", "3000|4501500")
	awaitNothingLeft(t, c, files)

	// A transaction that wrote elsewhere loses nothing.
	run(t, conn, "begin; insert into numbers select * from numbers where gp_segment_id = 0 order by a limit 1")
	failSegment(t, c, 1)
	expect(t, conn, "commit; select count(*) from numbers", "3001")
}

func TestAQueryThatHasGivenNoRowRunsAgainOnARestartedSegment(t *testing.T) {
	var holding atomic.Bool
	held, release := make(chan struct{}, 8), make(chan struct{})
	c, conn := startWithNumbers(t, cluster.Options{Segments: 2, Testing: node.Testing{BeforeQE: func(d *message.Dispatch, _, segment int) {
		if holding.Load() && d.Run.Attempt == 0 && segment == plan.Coordinator {
			held <- struct{}{}
			<-release
		}
	}}})
	run(t, conn, "create temp table own as select 5 as a")
	run(t, conn, "begin isolation level repeatable read; select count(*) from numbers")
	run(t, c.Connect(t), "delete from numbers where a > 10")
	holding.Store(true)
	done := background(conn, "select count(*), sum(x.a) from numbers x, generate_series(1, 1000) g, own where x.a + g > own.a - 5 having count(distinct x.a * 1000 + g) > 0")
	cluster.Await(t, "the coordinator's QE", func() bool { return len(held) > 0 })
	failSegment(t, c, 1)
	close(release)
	if got := <-done; got.err != nil || got.rows != "3000000|4501500000" {
		t.Errorf("got %+v", got)
	}
}

func TestAQueryWhoseFunctionsWriteIsNotRunAgain(t *testing.T) {
	held, release := make(chan struct{}, 8), make(chan struct{})
	c, conn := startWithNumbers(t, cluster.Options{Segments: 2, Testing: node.Testing{BeforeQE: func(d *message.Dispatch, _, segment int) {
		if d.Nests && segment == plan.Coordinator {
			held <- struct{}{}
			<-release
		}
	}}})
	run(t, conn, "create table log (n bigint); create function note(n bigint) returns bigint language sql as 'insert into log values (n) returning n'")
	done := background(conn, "select note(count(distinct x.a * 1000 + g)) from numbers x, generate_series(1, 1000) g")
	cluster.Await(t, "the coordinator's QE", func() bool { return len(held) > 0 })
	failSegment(t, c, 1)
	close(release)
	expectCode(t, (<-done).err, "40001")
	expect(t, conn, "select count(*) from log", "0")
}

// The store fails just after a record has reached the disk, so only the restarted segment knows the outcome.
func TestASegmentThatFailsInACommitAgreesWithTheClient(t *testing.T) {
	var syncsLeft atomic.Int32
	c := cluster.Start(t, cluster.Options{Segments: 2, Testing: node.Testing{Trace: func(e disk.Event) {
		if e.Kind == disk.KVSynced && filepath.Base(filepath.Dir(e.Path)) == "segment1" && syncsLeft.Add(-1) == 0 {
			panic("injected")
		}
	}}})
	conn := c.Connect(t)
	// An open snapshot keeps the clean-up, and its syncs, away.
	run(t, c.Connect(t), "begin isolation level repeatable read; select 1")
	run(t, conn, createNumbers+"; create table t (a int) distributed by (a)")
	for _, failure := range []struct {
		in, rows    string
		sync        int32
		code, total string
	}{
		{"a lone commit", "gp_segment_id = 1 order by a limit 5", 1, "", "5"},
		{"the prepare", "a <= 100", 1, "XX000", "5"},
		{"the second phase", "a <= 100", 2, "", "105"},
	} {
		c.AwaitSettled(t)
		run(t, conn, "begin; insert into t select a from numbers where "+failure.rows)
		syncsLeft.Store(failure.sync)
		_, err := cluster.Try(conn, "commit")
		expectCode(t, err, failure.code)
		cluster.Await(t, "the failure in "+failure.in, func() bool { return syncsLeft.Load() <= 0 })
		if total := run(t, conn, "select count(*) from t"); total != failure.total {
			t.Errorf("after a failure in %s: %s rows, want %s", failure.in, total, failure.total)
		}
	}
}
