package isolation

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
	"troupe/testcluster/oracle"
)

var placements = map[string]string{"hashed": "DISTRIBUTED BY (k)", "random": "DISTRIBUTED RANDOMLY", "replicated": "DISTRIBUTED REPLICATED"}

type schedule struct {
	name       string
	placements []string
	steps      []step
}

type step struct{ only, session, sql, want string }

var (
	headingLine = regexp.MustCompile(`^== (.*?)(?: \[(.*)\])?$`)
	stepLine    = regexp.MustCompile(`^(?:(troupe|postgres) )?([a-z]):\s*(.*?)(?:\s*-> (.*))?$`)
)

func readSchedules(t *testing.T) (all []schedule) {
	paths, _ := filepath.Glob("testdata/*.txt") // The pattern is valid.
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(string(text), "\n") {
			if m := headingLine.FindStringSubmatch(line); m != nil {
				all = append(all, schedule{name: m[1], placements: strings.Fields(m[2])})
			} else if m := stepLine.FindStringSubmatch(line); m != nil {
				all[len(all)-1].steps = append(all[len(all)-1].steps, step{m[1], m[2], m[3], m[4]})
			} else if line != "" && line[0] != '#' {
				t.Fatalf("%s: cannot read %q", path, line)
			}
		}
	}
	if len(all) == 0 {
		t.Fatal("there are no schedules")
	}
	return all
}

// server is Troupe or PostgreSQL.
type server struct {
	name, url string
	// greeting is run in each new session.
	greeting string
	waiters  func(*testing.T) int
}

func troupeServer(c *cluster.Cluster) server {
	return server{name: "troupe", url: c.URL(), waiters: func(t *testing.T) int {
		waits, err := c.Node.Coordinator.Locks(false)
		count := len(waits)
		if err != nil {
			t.Fatal(err)
		}
		return count
	}}
}

func TestSchedules(t *testing.T) {
	troupe := troupeServer(cluster.Start(t, cluster.Options{Segments: 3}))
	for _, s := range readSchedules(t) {
		for name, clause := range placements {
			if len(s.placements) == 0 || slices.Contains(s.placements, name) {
				t.Run(s.name+"/"+name, func(t *testing.T) { troupe.play(t, s, clause) })
			}
		}
	}
}

func TestSchedulesOnPostgreSQL(t *testing.T) {
	watcher := oracle.Connect(t)
	// A schedule shortens deadlock_timeout in the session that is to be the victim.
	postgres := server{name: "postgres", url: watcher.Config().ConnString(), greeting: "set deadlock_timeout = '1h'", waiters: func(t *testing.T) int {
		return len(cluster.Run(t, watcher, "select repeat('x', count(*)::int) from pg_stat_activity where datname = current_database() and pg_blocking_pids(pid) <> '{}'"))
	}}
	for _, s := range readSchedules(t) {
		t.Run(s.name, func(t *testing.T) { postgres.play(t, s, "") })
	}
}

func (srv server) play(t *testing.T, s schedule, clause string) {
	setup := "drop schema if exists play, other cascade; create schema play; set search_path = play; create table t (k int, v int) PLACED; insert into t values (1, 10), (2, 20)"
	if clause != placements["random"] {
		setup += "; create table u (k int primary key, v int) PLACED; insert into u select * from t"
	}
	conns, pending := map[string]*pgx.Conn{}, map[string]chan string{}
	for number, st := range slices.Concat([]step{{session: "z", sql: setup}}, s.steps) {
		if st.only != "" && st.only != srv.name {
			continue
		}
		if conns[st.session] == nil {
			conns[st.session] = cluster.Connect(t, srv.url)
			cluster.Run(t, conns[st.session], "set search_path = play; "+srv.greeting)
		}
		conn := conns[st.session]
		if st.sql == "cancel" {
			if err := conn.PgConn().CancelRequest(t.Context()); err != nil {
				t.Fatal(err)
			}
			continue
		} else if st.sql != "" {
			pending[st.session] = start(conn, srv.translate(strings.ReplaceAll(st.sql, "PLACED", clause)))
		}
		got, outcome := "waits", pending[st.session]
		if st.want == "waits" {
			cluster.Await(t, st.sql+" to wait", func() bool { return len(outcome) > 0 || srv.waiters(t) == len(pending) })
		}
		if st.want != "waits" || len(outcome) > 0 {
			got = <-outcome
			delete(pending, st.session)
		}
		if got != st.want && (st.want != "" || strings.HasPrefix(got, "ERROR")) {
			t.Fatalf("step %d, %s: %s\n got %s\nwant %s", number, st.session, st.sql, got, st.want)
		}
	}
	if len(pending) > 0 {
		t.Fatal("the schedule leaves a session waiting")
	}
}

// start runs a statement in the background, and gives its outcome as a schedule writes it.
func start(conn *pgx.Conn, sql string) chan string {
	outcome := make(chan string, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), cluster.Patience)
		defer cancel()
		text, err := execute(ctx, conn, sql)
		if code := cluster.Code(err); code != "" {
			text = "ERROR " + code
		} else if err != nil {
			text = "ERROR " + err.Error()
		}
		outcome <- text
	}()
	return outcome
}

func execute(ctx context.Context, conn *pgx.Conn, sql string) (string, error) {
	if command, lines, found := strings.Cut(sql, " csv < "); found {
		tag, err := conn.PgConn().CopyFrom(ctx, strings.NewReader(strings.ReplaceAll(lines, " ", "\n")), command+" csv")
		return tag.String(), err
	}
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return "", err
	}
	last := results[len(results)-1]
	if len(last.Rows) == 0 {
		return last.CommandTag.String(), nil
	}
	var rows []string
	for _, row := range last.Rows {
		rows = append(rows, string(bytes.Join(row, []byte("|"))))
	}
	slices.Sort(rows)
	return strings.Join(rows, " "), nil
}

func (srv server) translate(sql string) string {
	if srv.name == "postgres" {
		return oracle.Translate(sql)
	}
	return sql
}
