package crash

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"troupe/testcluster/cluster"
)

func columnFiles(t *testing.T, dir string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "segment*", "files", "*"))
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestKillDuringCopy(t *testing.T) {
	p := cluster.StartProcess(t, "--segments", "2")
	conn := p.Connect(t)
	cluster.Run(t, conn, "create table t (a int, b text)")
	var lines strings.Builder
	for a := 1; a <= 20000; a++ {
		fmt.Fprintf(&lines, "%d\tword\n", a)
	}
	if _, err := conn.PgConn().CopyFrom(t.Context(), strings.NewReader(lines.String()), "copy t from stdin"); err != nil {
		t.Fatal(err)
	}
	rows, feed := io.Pipe()
	done := make(chan error)
	go func() {
		_, err := conn.PgConn().CopyFrom(t.Context(), rows, "copy t from stdin")
		done <- err
	}()
	cluster.Await(t, "the COPY to make its files", func() bool {
		_, err := io.WriteString(feed, lines.String())
		return err != nil || len(columnFiles(t, p.Dir)) == 4
	})
	p.Restart(t)
	_ = feed.Close() // A pipe's Close never fails.
	if <-done == nil {
		t.Error("the COPY succeeded")
	}
	cluster.Expect(t, p.Connect(t), "select count(*), sum(a) from t", "20000|200010000")
	if files := columnFiles(t, p.Dir); len(files) != 2 {
		t.Errorf("files after recovery: %v", files)
	}
}

// transaction writes 12 rows with its number: on one segment, on many, or along with a change to the catalog.
func transaction(number int64) string {
	return fmt.Sprintf([]string{
		"insert into t select 0, %d from generate_series(1, 12)",
		"begin; insert into t select g, %d from generate_series(1, 8) g; insert into t select g, %[1]d from generate_series(9, 12) g; commit",
		"create table made%d as select g, %[1]d as txn from generate_series(1, 12) g; insert into t select * from made%[1]d",
	}[number%3], number)
}

func TestKillDuringCommits(t *testing.T) {
	p := cluster.StartProcess(t)
	cluster.Run(t, p.Connect(t), "create table t (k int, txn int) distributed by (k)")
	kills := 6
	if testing.Short() {
		kills = 2
	}
	var begun, commits atomic.Int64
	var acknowledged sync.Map
	for range kills {
		var writers sync.WaitGroup
		first, enough := begun.Load()+1, commits.Load()+30
		for range 6 {
			conn := p.Connect(t)
			writers.Go(func() {
				for {
					number := begun.Add(1)
					if _, err := cluster.Try(conn, transaction(number)); err != nil {
						if cluster.Code(err) != "" {
							t.Error(err)
						}
						return
					}
					acknowledged.Store(number, true)
					commits.Add(1)
				}
			})
		}
		cluster.Await(t, "some commits", func() bool { return commits.Load() >= enough })
		p.Kill()
		writers.Wait()
		p.Restart(t)

		conn := p.Connect(t)
		cluster.Expect(t, conn, "select txn, count(*) from t group by txn having count(*) <> 12", "")
		present := strings.Fields(cluster.Run(t, conn, "select distinct txn from t"))
		for number := int64(1); number <= begun.Load(); number++ {
			isPresent := slices.Contains(present, fmt.Sprint(number))
			if _, ok := acknowledged.Load(number); ok && !isPresent {
				t.Errorf("transaction %d was acknowledged, and is lost", number)
			}
			if made := fmt.Sprint("select count(*) from made", number); number >= first && number%3 == 2 {
				if isPresent {
					cluster.Expect(t, conn, made, "12")
				} else {
					cluster.ExpectError(t, conn, made, "42P01")
				}
			}
		}
	}
}
