package lifecycle

import (
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"troupe/actors/node"
	"troupe/slices/plan"
	"troupe/testcluster/cluster"
)

func TestRefusedStarts(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{Segments: 2})
	address, err := url.Parse(c.URL())
	if err != nil {
		t.Fatal(err)
	}
	refused := func(dir, want string, flags ...string) {
		t.Helper()
		cluster.Troupe(t, false, append([]string{"dev", "--data", dir, "--port", "0"}, flags...), want)
	}
	refused(t.TempDir(), "port "+address.Port()+" is already in use", "--port", address.Port())
	refused(c.Dir, "in use")
	refused(filepath.Dir(c.Dir), "is not empty")
	refused(t.TempDir(), "from 1 to 64 segments", "--segments", "65")
	refused(t.TempDir(), "is not a size", "--memory", "plenty")
	expect(t, conn, "select count(*) from numbers", "3000")

	c.Stop(t)
	refused(c.Dir, "has 2 segments, not 3", "--segments", "3")
	for _, lost := range []string{node.SegmentDir(c.Dir, 1), node.SegmentDir(c.Dir, plan.Coordinator)} {
		aside := filepath.Join(t.TempDir(), "aside")
		if err := errors.Join(os.Rename(lost, aside), os.Mkdir(lost, 0o700)); err != nil {
			t.Fatal(err)
		}
		refused(c.Dir, "restore it")
		if err := errors.Join(os.RemoveAll(lost), os.Rename(aside, lost)); err != nil {
			t.Fatal(err)
		}
	}
	c.Restart(t)
	expect(t, c.Connect(t), "select count(*) from numbers", "3000")
}

type shownQuery struct {
	PID    uint32
	Query  string
	Slices []struct {
		QEs []struct {
			Segment int
			State   string
		}
	}
}

func TestStatusAndGangsShowARunningQuery(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{Segments: 2})
	cluster.Troupe(t, true, []string{"gangs", "--data", c.Dir}, "No query is running.")
	cluster.Troupe(t, false, []string{"status", "--data", t.TempDir()}, "no cluster has been started")
	const sql = "select pg_sleep(1000), '\x1b[2J' from numbers"
	pid := conn.PgConn().PID()
	conn.PgConn().Exec(t.Context(), sql)
	awaitQEs(t, c, pid)

	cluster.Troupe(t, true, []string{"status", "--data", c.Dir}, "Running queries: 1", "coordinator  up", "segment1")
	cluster.Troupe(t, true, []string{"status", "--json", "--dsn", c.URL()}, `"queries":1`, `"segment":1,"up":true`)
	cluster.Troupe(t, true, []string{"gangs", "--data", c.Dir}, "select pg_sleep(1000), '\uFFFD[2J'", "Gather", "coordinator", "waiting")

	watch := cluster.Command(t, "gangs", "--watch", "--json", "--data", c.Dir)
	output, err := watch.StdoutPipe()
	if err = errors.Join(err, watch.Start()); err != nil {
		t.Fatal(err)
	}
	lines := json.NewDecoder(output)
	var shown []shownQuery
	if err := lines.Decode(&shown); err != nil || len(shown) != 1 || shown[0].PID != pid || shown[0].Query != sql ||
		len(shown[0].Slices) != 2 || len(shown[0].Slices[1].QEs) != 2 || shown[0].Slices[0].QEs[0].Segment != -1 {
		t.Errorf("got %+v, %v", shown, err)
	}
	if err := conn.PgConn().CancelRequest(t.Context()); err != nil {
		t.Fatal(err)
	}
	cluster.Await(t, "the query to leave the view", func() bool { return lines.Decode(&shown) == nil && len(shown) == 0 })
	if err := errors.Join(watch.Process.Signal(os.Interrupt), watch.Wait()); err != nil {
		t.Errorf("after Ctrl-C: %v", err)
	}
}

func TestTheDemoLoadsOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("it loads a whole warehouse")
	}
	p := cluster.StartProcess(t, "--demo")
	for _, want := range []string{"revenue", "Gather Motion 4:1", "psql -h 127.0.0.1"} {
		if !strings.Contains(p.Greeting, want) {
			t.Errorf("the demo does not say %q:\n%s", want, p.Greeting)
		}
	}
	const count = "select count(*) from demo.sale"
	sales := run(t, p.Connect(t), count)
	p.Restart(t)
	expect(t, p.Connect(t), count, sales)
}
