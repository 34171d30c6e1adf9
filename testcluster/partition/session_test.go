package partition

import (
	"fmt"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

const periods = `CREATE TABLE fact (id int, month int, load int) DISTRIBUTED BY (id) PARTITION BY RANGE (month) (START (1) END (4) EVERY (1));
	INSERT INTO fact SELECT i, 1 + i % 3, 0 FROM generate_series(1, 300) i`

func reload(load int) string {
	return fmt.Sprintf(`CREATE TABLE staged (LIKE fact) DISTRIBUTED BY (id); INSERT INTO staged SELECT i, 2, %d FROM generate_series(1, 100) i`, load)
}

const (
	swap   = "ALTER TABLE fact EXCHANGE PARTITION FOR (2) WITH TABLE staged; DROP TABLE staged"
	period = "SELECT count(*), min(load), max(load) FROM fact WHERE month = 2"
)

func TestReadersSeeOnePeriodDuringExchanges(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 3})
	loader, done := c.Connect(t), make(chan struct{})
	cluster.Run(t, loader, periods)
	var readers sync.WaitGroup
	for _, level := range []string{"READ COMMITTED", "REPEATABLE READ"} {
		conn := c.Connect(t)
		readers.Go(func() {
			for {
				first, err := cluster.Try(conn, "BEGIN ISOLATION LEVEL "+level+"; SELECT 1; SELECT pg_sleep(0.005); "+period)
				second, _ := cluster.Try(conn, period)
				var rows, low, high int
				if _, _ = fmt.Sscanf(first, "%d|%d|%d", &rows, &low, &high); err != nil || rows != 100 || low != high || second != first {
					t.Errorf("%s saw %q and then %q: %v", level, first, second, err)
				}
				if _, err := cluster.Try(conn, "COMMIT"); err != nil || t.Failed() {
					return
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	for load := 1; load <= 15; load++ {
		cluster.Run(t, loader, reload(load))
		cluster.Run(t, loader, swap)
	}
	close(done)
	readers.Wait()
}

func TestAnOldSnapshotKeepsItsPartitions(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	old, other := c.Connect(t), c.Connect(t)
	for _, change := range []string{
		reload(1) + ";" + swap, "TRUNCATE fact_1_prt_2", "DROP TABLE fact_1_prt_2", "ALTER TABLE fact DETACH PARTITION fact_1_prt_2; TRUNCATE fact_1_prt_2",
		"ALTER TABLE fact SET DISTRIBUTED BY (load)", "DELETE FROM fact WHERE month = 2; ALTER TABLE fact DETACH PARTITION fact_1_prt_2; ALTER TABLE fact ATTACH PARTITION fact_1_prt_2 FOR VALUES FROM (8) TO (9)",
	} {
		cluster.Run(t, other, "DROP TABLE IF EXISTS fact, fact_1_prt_2;"+periods)
		cluster.Run(t, old, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
		cluster.Run(t, other, change)
		cluster.Expect(t, old, period, "100|0|0")
		cluster.Expect(t, old, "SELECT count(*) FROM fact a JOIN fact b USING (id, load)", "300")
		for _, write := range []string{"INSERT INTO fact VALUES (1, 1)", "DELETE FROM fact_1_prt_1", "TRUNCATE fact_1_prt_1"} {
			cluster.ExpectError(t, old, "SAVEPOINT s; "+write, "40001")
			cluster.Run(t, old, "ROLLBACK TO s")
		}
		cluster.Run(t, old, "COMMIT")
	}
}

func TestLocksCoverTheTree(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	holder, waiter := c.Connect(t), c.Connect(t)
	cluster.Run(t, holder, periods+"; ALTER TABLE fact ADD DEFAULT PARTITION rest")
	cluster.Run(t, waiter, "SET lock_timeout = 20")
	for _, pair := range [][2]string{
		{period, "TRUNCATE fact_1_prt_2"}, {period, "DROP TABLE fact_1_prt_2"}, {"TRUNCATE fact_1_prt_2", period},
		{"INSERT INTO fact VALUES (1, 2)", "CREATE UNIQUE INDEX ON fact_1_prt_2 (id)"}, {"INSERT INTO fact_1_prt_2 VALUES (1, 2)", "CREATE UNIQUE INDEX ON fact (id, month)"},
		{"INSERT INTO fact_1_prt_2 VALUES (1, 2)", "ALTER TABLE fact ALTER load SET NOT NULL"}, {"INSERT INTO fact_1_prt_2 VALUES (1, 2)", "LOCK fact IN SHARE MODE"},
		{"INSERT INTO fact_1_prt_rest VALUES (1, 7)", "ALTER TABLE fact ADD PARTITION p START (7) END (8)"}, {"TABLE fact_1_prt_2", "ALTER TABLE fact DROP load"},
		{"UPDATE fact SET month = 3 WHERE id = 1", "DELETE FROM fact_1_prt_2 WHERE id = 1"},
	} {
		cluster.Run(t, holder, "BEGIN; "+pair[0])
		cluster.ExpectError(t, waiter, "BEGIN; "+pair[1], "55P03")
		cluster.Run(t, waiter, "ROLLBACK")
		cluster.Run(t, holder, "ROLLBACK")
	}
	// Each of these reads, through the parent, what the other writes to a leaf.
	for i, conn := range []*pgx.Conn{holder, waiter} {
		cluster.Run(t, conn, fmt.Sprintf("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum(load) FROM fact; UPDATE fact_1_prt_%d SET load = 1", i+1))
	}
	cluster.Run(t, holder, "COMMIT")
	cluster.ExpectError(t, waiter, "COMMIT", "40001")
}

func TestPreparedStatementsFollowTheTree(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)
	cluster.Run(t, conn, periods+`; ALTER TABLE fact ADD DEFAULT PARTITION rest;
		PREPARE direct (int) AS INSERT INTO fact_1_prt_rest VALUES (1, $1); PREPARE routed (int) AS INSERT INTO fact VALUES (1, $1)`)
	for range 3 {
		cluster.Run(t, conn, "EXECUTE direct (9); EXECUTE routed (9)")
	}
	cluster.Run(t, conn, "ALTER TABLE fact ADD PARTITION seven START (7) END (8); EXECUTE routed (7)")
	cluster.ExpectError(t, conn, "EXECUTE direct (7)", "23514")
	cluster.Expect(t, conn, "SELECT count(*) FROM fact_1_prt_seven", "1")
}

func TestATreeExpandsAsOne(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 3}).Connect(t)
	const joined = "SELECT count(*) FROM fact JOIN ids USING (id)"
	cluster.Run(t, conn, "SET troupe.create_segments = 2;"+periods+"; RESET troupe.create_segments; CREATE TABLE ids AS SELECT id FROM fact DISTRIBUTED BY (id)")
	cluster.Run(t, conn, reload(1)+";"+swap+"; ALTER TABLE fact ADD DEFAULT PARTITION rest; INSERT INTO fact SELECT id, 9 FROM ids")
	cluster.Expect(t, conn, joined, "600")
	cluster.Expect(t, conn, "SELECT relname, (SELECT max(gp_segment_id) FROM fact) FROM troupe_lagging_tables", "fact|1")
	cluster.ExpectError(t, conn, "ALTER TABLE fact_1_prt_1 EXPAND TABLE", "42809")
	cluster.ExpectError(t, conn, "ALTER TABLE fact_1_prt_1 SET DISTRIBUTED BY (id)", "42P16")
	cluster.Expect(t, conn, "ALTER TABLE fact EXPAND TABLE;"+joined, "600")
	cluster.Expect(t, conn, "SELECT count(DISTINCT (tableoid, gp_segment_id)) FROM fact", "12")
}
