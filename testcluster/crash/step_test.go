package crash

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/actors/node"
	"troupe/ops/dev"
	"troupe/ops/host"
	"troupe/storage/disk"
	"troupe/testcluster/cluster"
)

// history is transactions of every kind, each with what state gives once it has committed.
var history = []struct{ sql, state string }{
	{"", "none none"},
	{"create table t (a int)", "0| none"},
	{"insert into t values (5)", "1|5 none"},
	{"insert into t select generate_series(1, 6000)", "6001|18003005 none"},
	{"create table u as select * from t; truncate t; insert into t select generate_series(1, 9)", "9|45 6001|18003005"},
	{"drop table u; insert into t select -generate_series(1, 9)", "18|0 none"},
	{"create table u as select generate_series(1, 6000) as a; update t set a = a + 1", "18|18 6000|18003000"},
	{"delete from u where a % 2 = 0; update u set a = a + 1 where a < 10", "18|18 3000|9000005"},
	// The mover, compaction and the folding of removals.
	{"vacuum", "18|18 3000|9000005"},
}

func state(t *testing.T, conn *pgx.Conn) string {
	of := func(table string) string {
		rows, err := cluster.Try(conn, "select count(*), sum(a) from "+table)
		if cluster.Code(err) == "42P01" {
			return "none"
		} else if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	return of("t") + " " + of("u")
}

const victimDir, victimSync = "TROUPE_TEST_VICTIM_DIR", "TROUPE_TEST_VICTIM_SYNC"

func TestMain(m *testing.M) {
	if dir := os.Getenv(victimDir); dir == "" {
		m.Run()
	} else if err := liveHistory(dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// liveHistory creates a cluster and runs the history, printing a dot for each acknowledgement.
// It kills its own process at one of the syncs.
func liveHistory(dir string) error {
	fatal, err := strconv.ParseInt(os.Getenv(victimSync), 10, 64)
	if err != nil {
		return err
	}
	var syncs atomic.Int64
	trace := func(disk.Event) {
		if syncs.Add(1) >= fatal {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL) // A process may always signal itself.
			select {}
		}
	}
	ctx := context.Background()
	c, err := dev.Start(ctx, dev.Config{Segments: 2, Options: host.Options{Dir: dir, MemoryBytes: 1 << 30, Log: slog.Default(), Testing: node.Testing{Trace: trace}}})
	if err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, c.Access.URL())
	if err != nil {
		return err
	}
	for _, step := range history[1:] {
		if _, err := cluster.Try(conn, step.sql); err != nil {
			return err
		}
		fmt.Print(".")
	}
	return c.Close()
}

func TestKillAtEverySync(t *testing.T) {
	stride := 1
	if testing.Short() {
		stride = 7
	}
	for fatal, survived := 1, false; !survived && !t.Failed(); fatal += stride {
		t.Run(fmt.Sprint("sync ", fatal), func(t *testing.T) {
			dir, victim := t.TempDir(), cluster.Command(t)
			victim.Env, victim.Stderr = []string{victimDir + "=" + dir, fmt.Sprint(victimSync, "=", fatal)}, t.Output()
			dots, err := victim.Output()
			if survived = err == nil; !survived && victim.ProcessState.Exited() {
				t.Fatal(err)
			}
			c := cluster.Start(t, cluster.Options{Dir: dir, Segments: 2})
			conn := c.Connect(t)
			acknowledged, inFlight := history[len(dots)], history[min(len(dots)+1, len(history)-1)]
			if got := state(t, conn); got != acknowledged.state && got != inFlight.state {
				t.Errorf("got %q, want %q or %q", got, acknowledged.state, inFlight.state)
			}
			for _, answer := range c.Inspect(t) {
				if len(answer.Status.InDoubt) > 0 {
					t.Errorf("segment %d is in doubt about %v", answer.Segment, answer.Status.InDoubt)
				}
			}
			cluster.Run(t, conn, "drop table if exists t, u")
			cluster.Await(t, "every file to go", func() bool { return len(columnFiles(t, dir)) == 0 })
		})
	}
}
