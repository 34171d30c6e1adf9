package partition

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

// thousandMonths has columns enough that its definition is more than one atomic write holds.
func thousandMonths() string {
	var wide string
	for i := range 30 {
		wide += fmt.Sprintf(", a_column_with_a_name_that_is_rather_long_%d int", i)
	}
	return "CREATE TABLE sale (id int, day date" + wide + ") DISTRIBUTED BY (id) PARTITION BY RANGE (day) (START ('1950-01-01') END ('2033-05-01') EVERY (interval '1 month'))"
}

const oneMonth = "SELECT count(*) FROM sale WHERE day >= '2000-03-01' AND day < '2000-04-01'"

// expectScan checks how many partitions a statement's one scan of them plans to read, and how many a segment opens.
func expectScan(t *testing.T, conn *pgx.Conn, sql, planned string, opened int) {
	t.Helper()
	plan := cluster.Run(t, conn, "EXPLAIN ANALYZE "+sql)
	if strings.Count(plan, "Dynamic Seq Scan") != 1 || !strings.Contains(plan, "Number of partitions to scan: "+planned+"\n") ||
		opened > 0 && !strings.Contains(plan, fmt.Sprintf("Max %d parts", opened)) || opened == 0 && strings.Contains(plan, "Partitions scanned") {
		t.Errorf("%s should plan for %s and open %d:\n%s", sql, planned, opened, plan)
	}
}

func TestAThousandPartitions(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	cluster.Run(t, c.Connect(t), thousandMonths())
	c.Restart(t)
	conn := c.Connect(t)
	// With so little memory, the rows of most leaves wait on disk.
	cluster.Run(t, conn, `SET statement_mem = '1MB'; INSERT INTO sale SELECT i, date '1999-01-01' + i % 1000 FROM generate_series(1, 20000) i; RESET statement_mem;
		CREATE TABLE days AS SELECT date '1999-01-01' + i AS day, i / 7 AS week FROM generate_series(0, 999) i DISTRIBUTED BY (week);
		PREPARE on_day (date) AS SELECT count(*) FROM sale WHERE day = $1`)
	cluster.Expect(t, conn, "SELECT count(*), count(DISTINCT tableoid), count(DISTINCT id) FROM sale", "20000|33|20000")
	cluster.Expect(t, conn, oneMonth, "620")
	expectScan(t, conn, oneMonth, "1 (out of 1000)", 1)
	expectScan(t, conn, "EXECUTE on_day ('2000-01-31')", "1 (out of 1000)", 1)
	expectScan(t, conn, "SELECT FROM sale WHERE day IN ('1960-01-01', '1970-01-01') OR day > timestamp '2033-03-15'", "4 (out of 1000)", 4)
	expectScan(t, conn, "SELECT FROM sale WHERE day IS NULL", "0 (out of 1000)", 0)
	expectScan(t, conn, "UPDATE sale SET id = -id WHERE day = '2000-03-03'", "1 (out of 1000)", 1)
	expectScan(t, conn, "SELECT FROM sale JOIN days USING (day) WHERE week = 4", "1000 (out of 1000)", 2)
	expectScan(t, conn, "SELECT FROM sale WHERE day = (SELECT max(day) FROM days)", "1000 (out of 1000)", 1)
}

func TestPruningOfListsAndHashes(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)
	cluster.Run(t, conn, `CREATE TABLE t (id int, k varchar(9)) PARTITION BY LIST (k) DISTRIBUTED BY (id);
		CREATE TABLE a PARTITION OF t FOR VALUES IN ('a'); CREATE TABLE b PARTITION OF t FOR VALUES IN ('b', NULL); CREATE TABLE rest PARTITION OF t DEFAULT PARTITION BY HASH (id);
		CREATE TABLE even PARTITION OF rest FOR VALUES WITH (MODULUS 2, REMAINDER 0); CREATE TABLE odd PARTITION OF rest FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		INSERT INTO t SELECT i, chr(97 + i % 9) FROM generate_series(1, 5000) i; CREATE TABLE wanted AS SELECT 'a' AS k DISTRIBUTED REPLICATED`)
	for where, leaves := range map[string]int{"k = 'a'": 1, "k IS NULL": 1, "k <> 'a'": 3, "k NOT IN ('a', 'b')": 2, "k = 'z' AND id = 7": 1, "k > 'b' AND id > 7": 2} {
		expectScan(t, conn, "SELECT FROM t WHERE "+where, fmt.Sprint(leaves, " (out of 4)"), leaves)
	}
	expectScan(t, conn, "SELECT FROM t JOIN wanted USING (k)", "4 (out of 4)", 3)
}

// BenchmarkPlanning explains a query on one month of 1,000 partitions, and the same on a table with none.
func BenchmarkPlanning(b *testing.B) {
	conn := cluster.Start(b, cluster.Options{Segments: 4}).Connect(b)
	cluster.Run(b, conn, thousandMonths()+"; CREATE TABLE plain (LIKE sale)")
	for _, table := range []string{"sale", "plain"} {
		cluster.Run(b, conn, "INSERT INTO "+table+" SELECT i, date '1999-01-01' + i % 1000 FROM generate_series(1, 20000) i")
		b.Run(table, func(b *testing.B) {
			for b.Loop() {
				cluster.Run(b, conn, "EXPLAIN "+strings.Replace(oneMonth, "sale", table, 1))
			}
		})
	}
}

// BenchmarkLoading inserts rows in no order into 36 partitions, and into a table with none.
func BenchmarkLoading(b *testing.B) {
	conn := cluster.Start(b, cluster.Options{Segments: 4}).Connect(b)
	cluster.Run(b, conn, `CREATE TABLE source AS SELECT i AS id, date '2022-01-01' + (i * 7919 % 1095)::int AS day, 'x' || i % 1000 AS note FROM generate_series(1::int8, 4000000) i;
		CREATE TABLE plain (LIKE source); CREATE TABLE sale (LIKE source) PARTITION BY RANGE (day) (START ('2022-01-01') END ('2025-01-01') EVERY (interval '1 month'))`)
	for _, table := range []string{"sale", "plain"} {
		b.Run(table, func(b *testing.B) {
			for b.Loop() {
				cluster.Run(b, conn, "TRUNCATE "+table+"; INSERT INTO "+table+" TABLE source")
			}
		})
	}
}
