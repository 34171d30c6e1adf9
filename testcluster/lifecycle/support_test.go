package lifecycle

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

var run, expect, expectError = cluster.Run, cluster.Expect, cluster.ExpectError

// The table of numbers has a from 1 to 3,000, and b = a % 10.
const (
	createNumbers = "create table numbers as select a, a % 10 as b from generate_series(1, 3000) a distributed by (a)"
	// endless keeps every segment busy, and gives no row.
	endless = "select count(*) from numbers x, numbers y, numbers z where md5((x.a + y.a + z.a)::text) = ''"
)

func startWithNumbers(t *testing.T, options cluster.Options) (*cluster.Cluster, *pgx.Conn) {
	t.Helper()
	c := cluster.Start(t, options)
	conn := c.Connect(t)
	run(t, conn, createNumbers)
	return c, conn
}

// outcome is that of a statement in the background.
type outcome struct {
	rows string
	err  error
}

func background(conn *pgx.Conn, sql string) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		rows, err := cluster.Try(conn, sql)
		done <- outcome{rows, err}
	}()
	return done
}

func expectCode(t *testing.T, err error, code string) {
	t.Helper()
	if cluster.Code(err) != code {
		t.Errorf("got %v, want SQLSTATE %s", err, code)
	}
}

// awaitQEs waits until the statement of a session has QEs at work on the segments.
func awaitQEs(t *testing.T, c *cluster.Cluster, pid uint32) {
	t.Helper()
	watcher := c.Connect(t)
	query := fmt.Sprintf("select count(*) > 0 from troupe_gangs where pid = %d and segment >= 0 and state in ('running', 'waiting')", pid)
	cluster.Await(t, "the statement to start", func() bool { return run(t, watcher, query) == "t" })
}

func columnFiles(t *testing.T, c *cluster.Cluster) int {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(c.Dir, "segment*", "files", "*"))
	if err != nil {
		t.Fatal(err)
	}
	return len(files)
}

// openDeletedFiles counts the files with no name, such as spill files, that the cluster holds. Only Linux tells.
func openDeletedFiles(c *cluster.Cluster) (count int) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		if path, _ := os.Readlink(descriptor); strings.HasPrefix(path, c.Dir) && strings.HasSuffix(path, "(deleted)") {
			count++
		}
	}
	return count
}

// awaitNothingLeft waits until the cluster is idle, and has just some number of column files.
func awaitNothingLeft(t *testing.T, c *cluster.Cluster, files int) {
	t.Helper()
	c.AwaitIdle(t)
	cluster.Await(t, "files to go", func() bool { return columnFiles(t, c) == files && openDeletedFiles(c) == 0 })
}
