package lifecycle

import (
	"fmt"
	"testing"

	"troupe/actors/node"
	"troupe/slices/motion"
	"troupe/testcluster/cluster"
)

// motionQueries have Motions that wait on each other. The answers are PostgreSQL's.
var motionQueries = []struct{ sql, want string }{
	{"select count(*), sum(x.a * y.a) from t x join t y on x.b = y.c", "1293|13064250"},
	{"select count(*), sum(x.a), sum(y.a) from t x full join t y on x.a + 100 = y.a * 2", "300|20100|20100"},
	{"select count(*), sum(z.a) from t x join t y on x.a + 1 = y.a - 1 join t z on y.a * 2 = z.a + 2", "99|10098"},
	{"select count(*) from t x join t y on x.a < y.b", "1000"},
	{"select count(*) from t where a + 1 not in (select b * c from t)", "104"},
	{"select sum(a), min(a) from (select a from t order by c, b desc, a offset 20 limit 150) s", "15056|1"},
	{"select a from t order by b, a desc offset 197", "38\n25\n12"},
	{"select x.a from t x join t y on x.a + 1 = y.a - 1 order by y.c, x.a offset 195", "113\n144\n175"},
	{"select count(*), sum(n) from (select a + b as k, count(distinct c) as n from t group by 1) s", "200|200"},
	{"with s as materialized (select a + b as k, sum(c) as n from t group by 1) select count(*), sum(x.n * y.n) from s x join s y on x.k = y.n", "154|40271"},
	{"with s as materialized (select * from t order by a limit 120) select count(*) from s where b in (select c from s) and a > (select avg(a) from s)", "60"},
	{"select count(*), sum(k) from (select b as k from t group by b, c union all select a + 1 from t union all select x.a from t x join t y on x.a + 1 = y.a * 2) s group by k % 2 order by 1, 2", "207|10736\n293|20749"},
	{"select count(*) from (select b from t union all select c from t) x join (select a + 1 as a from t union all select c from t) y on x.b = y.a", "2947"},
	{"select count(*) from (select a + 1 from t except select a * 2 from t intersect select b * c from t) s", "139"},
	{"select sum((select count(*) from t y where y.c = x.b and y.a < x.a)) from t x", "643"},
	{"create table u as select x.b, y.a from t x join t y on x.a + 1 = y.a - 1; select count(*), sum(a * b) from u", "198|119756"},
}

const createMotionTable = "create table t as select a, a % 13 as b, a * 7 % 31 as c from generate_series(1, 200) a"

func TestEveryPlanFinishesWithTinyWindows(t *testing.T) {
	for _, options := range []cluster.Options{
		{Segments: 3, Testing: node.Testing{Window: motion.Window{Frames: 1, FrameBytes: 1, FrameRows: 1}}},
		{Segments: 4, Testing: node.Testing{Window: motion.Window{Frames: 1, FrameBytes: 1 << 10, FrameRows: 3}}},
		{Segments: 1, Testing: node.Testing{Window: motion.Window{Frames: 2, FrameBytes: 1, FrameRows: 2}}},
	} {
		t.Run(fmt.Sprint(options.Segments, options.Testing.Window), func(t *testing.T) {
			c := cluster.Start(t, options)
			conn := c.Connect(t)
			run(t, conn, createMotionTable)
			for _, q := range motionQueries {
				expect(t, conn, q.sql, q.want)
			}
			awaitNothingLeft(t, c, 0)
			if carried := c.Usage(t).Carried; carried < 200 {
				t.Errorf("JetStream carried only %d messages", carried)
			}
		})
	}
}

func TestWideRowsCrossMotions(t *testing.T) {
	for _, window := range []motion.Window{motion.DefaultWindow, {Frames: 1, FrameBytes: 1, FrameRows: 1}} {
		conn := cluster.Start(t, cluster.Options{Segments: 3, Testing: node.Testing{Window: window}}).Connect(t)
		// Each is 1 to 4 MiB of text that a dictionary or a run length cannot shrink.
		run(t, conn, "create table wide as select a, repeat(md5(a::text), a * 32768) || 'x' as s from generate_series(1, 4) a distributed by (a)")
		expect(t, conn, `select x.a, y.s = repeat(md5(y.a::text), y.a * 32768) || 'x', length(x.s || y.s)
			from wide x join wide y on x.a = 5 - y.a order by x.s || y.s, 1`, "4|t|5242882\n1|t|5242882\n2|t|5242882\n3|t|5242882")
		if rows := run(t, conn, "select s from wide order by a"); len(rows) != 10<<20+7 {
			t.Errorf("gathered %d bytes", len(rows))
		}
		if testing.Short() {
			break
		}
	}
}
