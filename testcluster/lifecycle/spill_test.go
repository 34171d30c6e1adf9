package lifecycle

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"troupe/storage/disk"
	"troupe/testcluster/cluster"
)

const endlessWide = "(select generate_series(a, 100000000000000) g, repeat('x', 500) || a as s from numbers)"

// hoarders each keep all rows of an endless input.
var hoarders = []string{
	"select * from " + endlessWide + " w order by g",
	"select count(*) from (select distinct g, s from " + endlessWide + " w) d",
	"select count(distinct s || g) from " + endlessWide + " w",
	"select max(x.s || y.s) from " + endlessWide + " x join " + endlessWide + " y on x.g = y.g",
	"select max(s || n) from (select s, count(*) over () n from " + endlessWide + " w) c",
	"with w as materialized " + endlessWide + " select max(s) from w union all select min(s) from w",
}

// expectNoFiles looks, on Linux, for open files that have been removed from a folder.
func expectNoFiles(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	c.AwaitIdle(t)
	links, _ := filepath.Glob("/proc/self/fd/*") // The pattern is valid.
	for _, link := range links {
		if path, _ := os.Readlink(link); strings.HasPrefix(path, c.Dir) && strings.Contains(filepath.Base(path), "spill") {
			t.Errorf("%s is still open", path)
		}
	}
}

func TestAQueryFailsPastItsLimitOnFiles(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{MemoryBytes: 128 << 20})
	cluster.Run(t, conn, "set temp_file_limit = '2MB'")
	for _, sql := range hoarders {
		expectError(t, conn, sql, "53400")
		expectNoFiles(t, c)
	}
	// One value cannot spill.
	expectError(t, conn, "select length(string_agg(s, '')) from "+endlessWide+" w", "53200")
	expect(t, conn, selfJoin, "2700|13500")
}

func TestAQueryFailsBeforeItFillsTheDisk(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{})
	cluster.Run(t, conn, "set statement_mem = '1MB'")
	defer disk.LimitSpace(func() uint64 { return disk.RowsReserveBytes })()
	for _, sql := range hoarders {
		expectError(t, conn, sql, "53100")
		expectNoFiles(t, c)
	}
}

// The answers follow from the rows: i from 1 to n, of which all that are even have the key 0.
func TestOperatorsSpillUnderSkew(t *testing.T) {
	const n = 60_000
	c := cluster.Start(t, cluster.Options{})
	conn := c.Connect(t)
	cluster.Run(t, conn, fmt.Sprintf("create table t as select i, i * (i %% 2) k, 'row ' || i s from generate_series(1, %d) i distributed by (i)", n))
	cluster.Run(t, conn, "set statement_mem = '256kB'")
	for sql, want := range map[string]int{
		"select count(i) from (select i from t order by s, i offset 10) o":                                            n - 10,
		"select count(*) from (select s, k from t group by 1, 2) g":                                                   n,
		"select sum(d) from (select count(distinct s) d from t group by i % 2) g":                                     n,
		"select sum(length(a)) from (select string_agg('x', '' order by s) a from t group by i % 2) g":                n,
		"select count(*) from (select distinct on (k) k, s from t order by k, s) d":                                   n/2 + 1,
		"select count(a.s || b.s) from t a full join t b on a.k = b.i - 2":                                            n - 1,
		"select count(*) from t where i not in (select k from t)":                                                     n / 2,
		"select sum(r) from (select rank() over (order by s) r from t) w":                                             n * (n + 1) / 2,
		"select sum(c) from (select count(s) over (partition by k order by i rows 99 preceding) c from t) w":          n/2 + 100*n/2 - 99*100/2,
		"with w as materialized (select * from t) select count(s) from (select s from w union all select s from w) u": 2 * n,
	} {
		cluster.Expect(t, conn, sql, fmt.Sprint(want))
		if plan := cluster.Run(t, conn, "explain analyze "+sql); !strings.Contains(plan, "Spilled to Disk") {
			t.Errorf("%s did not spill:\n%s", sql, plan)
		}
	}
	expectNoFiles(t, c)
}

// Each query aggregates more than the node's memory. The answers follow from the rows, which are numbered from 1.
func TestAggregatesOfManyValuesSpill(t *testing.T) {
	const n, width = 100_000, 1600
	c := cluster.Start(t, cluster.Options{Segments: 2, MemoryBytes: 128 << 20})
	conn := c.Connect(t)
	cluster.Run(t, conn, fmt.Sprintf("create table t as select i, i %% 500 k from generate_series(1, %d) i distributed by (i)", n))
	cluster.Run(t, conn, fmt.Sprintf("create view wide as select k, lpad(i::text, %d, '0') s from t", width))
	for sql, want := range map[string]int{
		"select percentile_disc(0.25) within group (order by s)::int from wide":                n / 4,
		"select sum(length(a)) from (select string_agg(s, '') a from wide group by k) g":       n * width,
		"select sum(a[1]::int) from (select array_agg(s order by s) a from wide group by k) g": 500 * 501 / 2,
	} {
		cluster.Expect(t, conn, sql, fmt.Sprint(want))
	}
	expectNoFiles(t, c)
}
