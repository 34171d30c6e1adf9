package live

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"troupe/ops/monitor"
	"troupe/slices/progress"
	"troupe/testcluster/cluster"
)

func TestTopLeadsToASegmentAndCancels(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	watcher := c.Connect(t)
	cluster.Run(t, watcher, skewedTables)
	join := start(t, c.Connect(t), "/* "+hostile+" */ "+skewedJoin)
	awaitCause(t, watcher, join.pid, progress.Skew)

	cmd := cluster.Command(t, "top", "--data", c.Dir)
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	keyboard, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 30, Cols: 160})
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	screen, raw := vt.NewSafeEmulator(160, 30), make(chan string, 1)
	go func() {
		var all strings.Builder
		_, _ = io.Copy(io.MultiWriter(screen, &all), keyboard) // It ends with an error once the program has.
		raw <- all.String()
	}()
	go func() { _, _ = io.Copy(io.Discard, screen) }() // The terminal's answers are not needed.
	press := func(keys string, wants ...string) {
		t.Helper()
		if _, err := io.WriteString(keyboard, keys); err != nil {
			t.Fatal(err)
		}
		defer func() {
			if t.Failed() {
				t.Log(screen.Render())
			}
		}()
		for _, want := range wants {
			cluster.Await(t, "the screen to show "+want, func() bool { return strings.Contains(ansi.Strip(screen.Render()), want) })
		}
	}
	press("", "4 of 4 segments up", "1 running", "skew", "<img src=x onerror", "\ufffd]0;owned")
	press("\r", "ESTIMATE", "└ Gather Motion 4:1", "Hash Join", "is skewed")
	press("jjjjjjjj\r", "SEGMENT", "127.0.0.1", "█")
	press("c", "? y/n")
	press("n", "c cancel query")
	cluster.Expect(t, watcher, fmt.Sprint("select state from pg_stat_activity where pid = ", join.pid), "active")
	press("cy", "was cancelled")
	join.expect(t, "57014")
	press("hh", "0 running")
	press("q")
	if err := cmd.Wait(); err != nil || strings.Contains(<-raw, "\x1b]0;owned") {
		t.Errorf("top ended with %v, or passed an escape on", err)
	}
}

func TestCommandsPrintAndCancelOneQuery(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	watcher := c.Connect(t)
	cluster.Run(t, watcher, skewedTables)
	join := start(t, c.Connect(t), "/* "+hostile+" */ "+skewedJoin)
	q := awaitCause(t, watcher, join.pid, progress.Skew)
	troupe := func(succeeds bool, line string, wants ...string) string {
		t.Helper()
		output := cluster.Troupe(t, succeeds, append(strings.Fields(line), "--data", c.Dir), wants...)
		if strings.ContainsAny(output, "\x1b\x07") {
			t.Errorf("troupe %s prints an escape: %q", line, output)
		}
		return output
	}
	troupe(true, fmt.Sprint("query ", join.pid), fmt.Sprint("Query ", q.ID), "Seq Scan on orders", "is skewed", "<img")
	troupe(true, "top", "running", "<img")
	troupe(true, "gangs", "node 127.0.0.1", "RESTARTS", "└ segment 3", "Redistribute Motion")
	troupe(true, "gangs --tree --json", `"restarts":0`)
	var overview monitor.Overview
	if err := json.Unmarshal([]byte(troupe(true, "top --json")), &overview); err != nil || len(overview.Running) != 1 || !strings.Contains(overview.Running[0].Text, hostile) {
		t.Errorf("%+v, %v", overview, err)
	}
	troupe(true, fmt.Sprint("cancel ", join.pid), "Cancelled")
	join.expect(t, "57014")
	troupe(true, fmt.Sprint("query --json ", q.ID), `"state":"cancelled"`, `"cause":"skew"`, `"rows_in":`)
	troupe(false, fmt.Sprint("cancel ", q.ID), "is running")
	troupe(false, "query 999999", "in the history")
	troupe(false, "query abc", "neither a pid nor")
}
