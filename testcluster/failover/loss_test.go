package failover

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"troupe/actors/node"
	"troupe/actors/topology"
	"troupe/testcluster/cluster"
)

const (
	createNumbers = "create table numbers as select a, md5(a::text) as b from generate_series(1, 200000) a distributed by (a)"
	sumNumbers    = "select count(*), sum(a) from numbers"
	numbersSum    = "200000|20000100000"
)

// copiedTo returns how many bytes the mirrors on a host were sent when they last caught up, and how many they now have.
func copiedTo(t *testing.T, h *cluster.Hosts, number int) (copied, held int64) {
	t.Helper()
	var status struct {
		Segments []struct {
			Host, Role string
			Copied     int64 `json:"copied_bytes"`
		}
	}
	if err := json.Unmarshal([]byte(cluster.Troupe(t, true, []string{"status", "--json", "--data", h.Dir})), &status); err != nil {
		t.Fatal(err)
	}
	for _, c := range status.Segments {
		if c.Host == h.Address(number) && c.Role == "mirror" {
			copied += c.Copied
		}
	}
	files, _ := filepath.Glob(filepath.Join(h.Folder(number), "segment*", "files", "*")) // The pattern is valid.
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			held += info.Size()
		}
	}
	return copied, held
}

func TestASessionOutlivesAHost(t *testing.T) {
	t.Parallel()
	h := cluster.StartHosts(t, 3, 4)
	conn, writer, streamer := h.Connect(), h.Connect(), h.Connect()
	cluster.Run(t, conn, createNumbers+"; create temp table own as select generate_series(1, 100) a")
	cluster.Run(t, writer, "begin; insert into numbers select -a, '' from generate_series(1, 100) a")
	cluster.Run(t, streamer, "begin; declare c cursor for select a, repeat(b, 20) from numbers; fetch 1 from c")

	// Each segment sleeps at its first rows, so the query is still running, with no row given, when the host goes.
	rows := make(chan string, 1)
	go func() {
		got, err := cluster.Try(conn, "select count(*), sum(y.a) from numbers x join numbers y on x.a = 200001 - y.a where pg_sleep(case when x.a <= 12 then 0.3 else 0 end)::text = ''")
		rows <- fmt.Sprint(got, err)
	}()
	h.AwaitRows("select count(distinct segment) from troupe_gangs where query like '%pg_sleep%' and query not like '%gangs%'", "5")
	h.Kill(2)
	if got := <-rows; got != numbersSum+"<nil>" {
		t.Errorf("the query gave %s", got)
	}
	cluster.Expect(t, conn, "select sum(a) from own", "5050")
	cluster.ExpectError(t, writer, "commit", "40001")
	cluster.ExpectError(t, streamer, "move all in c", "40001")
	cluster.Run(t, streamer, "rollback")
	cluster.Troupe(t, false, []string{"status", "--data", h.Folder(1)}, "down", "primary*")
	cluster.Expect(t, conn, `select count(*) from gp_configuration_history where "desc" like '%segment 2%became the primary%'`, "1")

	// The host copies what it has missed, and no more.
	cluster.Run(t, conn, "create table later as select generate_series(1, 20000) a")
	h.Start(2)
	h.AwaitHealthy()
	if copied, held := copiedTo(t, h, 2); copied == 0 || copied > held/10 {
		t.Errorf("a host that came back copied %d of its %d bytes", copied, held)
	}

	// An empty replacement copies all, although it comes back as a primary.
	cluster.Troupe(t, true, []string{"recover", "--data", h.Dir})
	h.Kill(2)
	h.AwaitRows(fmt.Sprintf("select up from troupe_hosts where address = '%s'", h.Address(2)), "f")
	if err := os.RemoveAll(h.Folder(2)); err != nil {
		t.Fatal(err)
	}
	cluster.Troupe(t, true, []string{"recover", "--data", h.Folder(0), "--replace", h.Address(2)}, "troupe node --data")
	h.Start(2)
	cluster.Expect(t, conn, sumNumbers, numbersSum)
	h.AwaitHealthy()
	if copied, held := copiedTo(t, h, 2); copied < held || held == 0 {
		t.Errorf("an empty host copied %d of its %d bytes", copied, held)
	}

	// Its copies are good enough to serve, and the standby has the settings.
	cluster.Troupe(t, true, []string{"config", "--data", h.Dir, "statement_timeout", "300s"}, "5min")
	cluster.Troupe(t, true, []string{"recover", "--data", h.Dir})
	h.Stop(0)
	cluster.Expect(t, h.Connect(), sumNumbers+" union all select count(*), sum(a) from later order by 1", "20000|200010000\n"+numbersSum)
	cluster.Expect(t, h.Connect(), "show statement_timeout", "5min")
}

func TestASegmentWithNoCopyLeftIsNamed(t *testing.T) {
	t.Parallel()
	// Hosts 2 and 3 have both copies of segment 2, and without them most voters are left.
	h := cluster.StartHosts(t, 4, 4)
	conn := h.Connect()
	cluster.Run(t, conn, createNumbers+"; create table names (a int) distributed replicated; insert into names values (7)")
	onFirst := cluster.Run(t, conn, "select min(a) from numbers where gp_segment_id = 0")
	h.Kill(2, 3)
	expectNamed := func(sql string) {
		t.Helper()
		if rows, err := cluster.Try(conn, sql); err == nil || !strings.Contains(err.Error(), "segment 2") || rows != "" {
			t.Errorf("%s: got %.50q, %v", sql, rows, err)
		}
	}
	expectNamed("select a from numbers")
	expectNamed("insert into numbers select * from numbers")
	cluster.Expect(t, conn, "select count(*) from numbers where a = "+onFirst, "1")
	cluster.Expect(t, conn, "select a from names", "7")

	// With one more gone, the coordinator cannot know that it still is one.
	h.Kill(1)
	expectNamed("select a from numbers")
	expectNamed("select count(*) from numbers where a = " + onFirst)
	cluster.Troupe(t, false, []string{"status", "--data", h.Dir}, "cannot be reached")
	h.Start(1, 2, 3)
	h.AwaitHealthy()
	cluster.Expect(t, h.Connect(), sumNumbers, numbersSum)
}

func TestACopyThatHasGoneBackInTimeDoesNotServe(t *testing.T) {
	t.Parallel()
	// Host 2 has the primary of segment 2, and host 0 its mirror. It also has the mirror of segment 1, whose primary is on host 1.
	h, old := cluster.StartHosts(t, 3, 3), t.TempDir()
	conn := h.Connect()
	resume := h.Pause(2)
	for _, segment := range []int{1, 2} {
		if output, err := exec.Command("cp", "-R", node.SegmentDir(h.Folder(2), segment), old).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	resume()
	cluster.Run(t, conn, createNumbers)
	floor := func() uint64 {
		known, err := topology.Read(h.Folder(0))
		if err != nil {
			t.Fatal(err)
		}
		return known.Segments[1].Floor
	}
	// Opening the store was its first write.
	cluster.Await(t, "the floor to be raised", func() bool { return floor() > 1 })
	h.Kill(1, 2)
	for _, segment := range []int{1, 2} {
		if folder := node.SegmentDir(h.Folder(2), segment); errors.Join(os.RemoveAll(folder), os.Rename(node.SegmentDir(old, segment), folder)) != nil {
			t.Fatal("could not put the old folder back")
		}
	}
	h.Start(2)
	h.AwaitRows("select count(*) > 0 from numbers where gp_segment_id = 2", "t")
	if rows, err := cluster.Try(h.Connect(), "set statement_timeout = '1s'; "+sumNumbers); err == nil {
		t.Errorf("with only an old copy of segment 1, the answer was %s", rows)
	}
	h.Start(1)
	h.AwaitHealthy()
	cluster.Expect(t, h.Connect(), sumNumbers, numbersSum)
}
