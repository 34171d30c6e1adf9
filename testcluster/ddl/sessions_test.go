package ddl

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"troupe/sql/catalog"
	"troupe/testcluster/cluster"
)

func TestSnapshotOutlivesDefinitions(t *testing.T) {
	c := cluster.Start(t, cluster.Options{})
	reader, writer := c.Connect(t), c.Connect(t)
	cluster.Run(t, writer, `CREATE TABLE t (gone int, a int, b int) DISTRIBUTED BY (b); INSERT INTO t SELECT 0, g, -g FROM generate_series(1, 100) g;
		CREATE VIEW v AS SELECT b FROM t; CREATE TABLE wider AS SELECT 1 AS a`)
	cluster.Run(t, reader, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
	cluster.Run(t, writer, `ALTER TABLE t DROP gone, ALTER a TYPE text, SET DISTRIBUTED BY (a); ALTER TABLE t RENAME b TO c; ALTER TABLE t RENAME TO u;
		INSERT INTO u VALUES ('new', 0); CREATE TABLE t AS SELECT 1 AS b; ALTER TABLE wider ADD b int DEFAULT 2; INSERT INTO wider VALUES (3, 4)`)
	cluster.Expect(t, reader, "SELECT count(*), sum(b) FROM v", "100|-5050")
	cluster.Expect(t, reader, "SELECT * FROM u WHERE c = -7", "7|-7")
	cluster.Expect(t, reader, "INSERT INTO wider (a) VALUES (5); SELECT * FROM wider ORDER BY a", "1|2\n5|2")
	for _, sql := range []string{"INSERT INTO u VALUES ('1', 1)", "ALTER TABLE u ADD d int", "ALTER TABLE u SET WITH (reorganize=true)"} {
		cluster.Run(t, reader, "SAVEPOINT s")
		cluster.ExpectError(t, reader, sql, "40001")
		cluster.Run(t, reader, "ROLLBACK TO s")
	}
	// Rows that the snapshot lacks are validated and rewritten all the same.
	cluster.Run(t, reader, "SAVEPOINT s")
	cluster.ExpectError(t, reader, "ALTER TABLE wider ADD CHECK (b = 2)", "23514")
	cluster.Expect(t, reader, "ROLLBACK TO s; ALTER TABLE wider ALTER b TYPE text; COMMIT; SELECT count(*) FROM wider", "3")
}

func TestLockTable(t *testing.T) {
	c := cluster.Start(t, cluster.Options{})
	holder, other := c.Connect(t), c.Connect(t)
	cluster.Run(t, holder, "CREATE TABLE t (a int); CREATE VIEW v AS TABLE t")
	cluster.Run(t, holder, "BEGIN; LOCK v IN SHARE MODE")
	cluster.Run(t, other, "SET lock_timeout = 20; BEGIN; LOCK t IN SHARE MODE NOWAIT; TABLE t; COMMIT")
	cluster.ExpectError(t, other, "INSERT INTO t VALUES (1)", "55P03")
	cluster.ExpectError(t, other, "BEGIN; LOCK t NOWAIT", "55P03")
	cluster.Run(t, holder, "COMMIT")
	cluster.Run(t, other, "ROLLBACK; INSERT INTO t VALUES (1)")
}

func TestForeignKeysWaitForWriters(t *testing.T) {
	c := cluster.Start(t, cluster.Options{})
	first, second := c.Connect(t), c.Connect(t)
	cluster.Run(t, first, "CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (k int, id int REFERENCES p); INSERT INTO p VALUES (1), (2), (3)")
	for _, pair := range [][2]string{
		{"INSERT INTO c VALUES (0, 1)", "DELETE FROM p WHERE id = 1"},
		{"DELETE FROM p WHERE id = 2", "INSERT INTO c VALUES (0, 2)"},
		{"UPDATE p SET id = 4 WHERE id = 3", "UPDATE c SET id = 3"},
	} {
		cluster.Run(t, first, "BEGIN; "+pair[0])
		cluster.ExpectError(t, second, "SET LOCAL lock_timeout = 20; "+pair[1], "55P03")
		cluster.Run(t, first, "COMMIT")
		cluster.ExpectError(t, second, pair[1], "23503")
	}
	// A child that the snapshot lacks still keeps its parent.
	cluster.Run(t, first, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
	cluster.Run(t, second, "INSERT INTO c VALUES (0, 4)")
	cluster.ExpectError(t, first, "DELETE FROM p WHERE id = 4", "23503")
	cluster.Run(t, first, "ROLLBACK")
}

func TestRacesLeaveNoOrphans(t *testing.T) {
	c := cluster.Start(t, cluster.Options{})
	conn := c.Connect(t)
	cluster.Run(t, conn, "CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (k serial, id int REFERENCES p ON DELETE CASCADE); INSERT INTO p SELECT generate_series(1, 60)")
	var sessions sync.WaitGroup
	for _, sql := range []string{"INSERT INTO c (id) VALUES (%d)", "INSERT INTO c (id) VALUES (%d), (61 - %[1]d)", "DELETE FROM p WHERE id = %d", "ALTER TABLE c ADD x%d int"} {
		own := c.Connect(t)
		sessions.Go(func() {
			for id := 1; id <= 60; id++ {
				if _, err := cluster.Try(own, fmt.Sprintf(sql, id)); err != nil && !slices.Contains([]string{"23503", "40P01"}, cluster.Code(err)) {
					t.Errorf("%s: %v", sql, err)
				}
			}
		})
	}
	sessions.Wait()
	cluster.Expect(t, conn, "SELECT count(*) FROM c WHERE id NOT IN (SELECT id FROM p)", "0")
}

func temporaryObjects(c *cluster.Cluster) []*catalog.Object {
	return slices.DeleteFunc(c.Node.Coordinator.Catalog().Inside(catalog.Key{}), func(o *catalog.Object) bool { return !o.Key.Temporary() })
}

func TestTemporaryTablesBelongToTheirSession(t *testing.T) {
	c := cluster.Start(t, cluster.Options{})
	owner, other := c.Connect(t), c.Connect(t)
	cluster.Run(t, owner, "CREATE TABLE kept (a int); CREATE TEMP TABLE t (a serial PRIMARY KEY); CREATE VIEW v AS SELECT 1 FROM t, kept; INSERT INTO t DEFAULT VALUES")
	cluster.ExpectError(t, other, "TABLE t", "42P01")
	cluster.ExpectError(t, other, "TABLE "+temporaryObjects(c)[0].Key.Schema+".t", "0A000")
	cluster.Expect(t, other, "ANALYZE; CREATE TEMP TABLE t (b text); SELECT count(*) FROM t", "0")
	cluster.Run(t, other, "DISCARD TEMP")
	if err := owner.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	cluster.Await(t, "the temporary objects to go", func() bool { return len(temporaryObjects(c)) == 0 })
	cluster.Run(t, other, "DROP TABLE kept")
}
