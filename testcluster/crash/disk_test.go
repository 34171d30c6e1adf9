package crash

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"troupe/storage/disk"
	"troupe/testcluster/cluster"
)

// createFilled makes a table that lies in files.
func createFilled(name string) string {
	return fmt.Sprintf("create table %s (k int primary key, v int, s text); insert into %[1]s select g, 0, md5(g::text) from generate_series(1, 30000) g", name)
}

func fileBytes(dir string) (total int64) {
	paths, _ := filepath.Glob(filepath.Join(dir, "segment*", "files", "*")) // The pattern is valid.
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil { // The clean-up may have removed it.
			total += info.Size()
		}
	}
	return total
}

func TestSpaceSettlesWithoutVacuum(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	conn := c.Connect(t)
	cluster.Run(t, conn, createFilled("t"))
	fresh := fileBytes(c.Dir)
	for round := range 10 {
		cluster.Run(t, conn, fmt.Sprintf("update t set v = v + 1 where k %% 10 <= %d", round))
		cluster.Run(t, conn, fmt.Sprintf("update t set v = v + 1 where k %% 10 > %d", round))
	}
	cluster.Await(t, "dead rows to go", func() bool { return fileBytes(c.Dir) < 3*fresh/2 })
	c.Restart(t)
	conn = c.Connect(t)
	cluster.Expect(t, conn, "select count(*), min(v), max(v) from t", "30000|10|10")
	cluster.Run(t, conn, "delete from t")
	cluster.Await(t, "every file to go", func() bool { return fileBytes(c.Dir) == 0 })
}

func TestANearlyFullDisk(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	conn, open := c.Connect(t), c.Connect(t)
	cluster.Run(t, conn, createFilled("kept")+";"+createFilled("dropped")+";"+createFilled("truncated"))
	cluster.Run(t, open, "begin; update kept set v = 1 where k <= 10")
	size := disk.RowsReserveBytes + fileBytes(c.Dir) - 1
	t.Cleanup(disk.LimitSpace(func() uint64 { return uint64(size - fileBytes(c.Dir)) }))

	for _, write := range []string{
		"insert into kept values (0, 0, '')", "insert into kept select -k, v, s from dropped",
		"update kept set v = 2 where k = 20", "update kept set v = 2 where k > 10", "create table copied as select * from kept",
	} {
		cluster.ExpectError(t, conn, write, "53100")
	}
	cluster.Run(t, open, "commit")
	c.Restart(t)
	conn = c.Connect(t)
	cluster.Expect(t, conn, "select count(*), sum(kept.v) from kept join dropped using (s)", "30000|10")

	before := fileBytes(c.Dir)
	cluster.Run(t, conn, "delete from kept where k = 30000; drop table dropped; truncate truncated")
	cluster.Await(t, "their space to be free", func() bool { return fileBytes(c.Dir) < before/2 })
	cluster.Expect(t, conn, "insert into kept values (0, 5, ''); select count(*), sum(v) from kept", "30000|15")
}

func TestADamagedFile(t *testing.T) {
	flip := func(at func(size int) int) func([]byte) []byte {
		return func(data []byte) []byte {
			data[at(len(data))] ^= 1
			return data
		}
	}
	c := cluster.Start(t, cluster.Options{Segments: 2})
	cluster.Run(t, c.Connect(t), "create table sound as select 1 as a")
	for name, damage := range map[string]func([]byte) []byte{
		"chunk":  flip(func(size int) int { return size / 2 }),
		"footer": flip(func(size int) int { return size - 30 }),
		"cut":    func(data []byte) []byte { return data[:len(data)/2] },
	} {
		cluster.Run(t, c.Connect(t), createFilled("t"))
		cluster.Run(t, c.Connect(t), "delete from t where k <= 10")
		c.Stop(t)
		path := columnFiles(t, c.Dir)[0]
		data, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, damage(data), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		c.Restart(t)
		conn := c.Connect(t)
		for _, sql := range []string{"select max(s), sum(k + v) from t", "update t set v = 1"} {
			if failure := cluster.ExpectError(t, conn, sql, "XX001"); !strings.Contains(failure.Message, path) {
				t.Errorf("%s: %q does not name %s", name, failure.Message, path)
			}
		}
		cluster.Expect(t, conn, "update sound set a = 1; select * from sound", "1")
		cluster.Run(t, conn, "drop table t")
		cluster.Await(t, "its files to go", func() bool { return len(columnFiles(t, c.Dir)) == 0 })
	}
}
