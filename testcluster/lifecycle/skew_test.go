package lifecycle

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"troupe/testcluster/cluster"
)

func TestAHeavyKeyIsJoinedOnEverySegment(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 4}).Connect(t)
	cluster.Run(t, conn, `CREATE TABLE fact AS SELECT g AS id, CASE g % 2 WHEN 0 THEN 1 ELSE g % 50000 END AS k FROM generate_series(1, 100000) g DISTRIBUTED BY (id);
		CREATE TABLE dim AS SELECT g AS k FROM generate_series(0, 49999) g DISTRIBUTED BY (k); ANALYZE`)
	if plan := cluster.Run(t, conn, "EXPLAIN SELECT count(*) FROM fact JOIN dim USING (k)"); !strings.Contains(plan, "Heavy Keys: 1 dealt out") {
		t.Fatalf("the key is not spread:\n%s", plan)
	}
	// The busiest segment would have 62,500 rows if the key stayed on one.
	plan := cluster.Run(t, conn, "EXPLAIN ANALYZE SELECT count(*) FROM fact JOIN dim USING (k)")
	busiest := regexp.MustCompile(`Hash Join .*actual .* rows=(\d+)`).FindStringSubmatch(plan)
	if rows, _ := strconv.Atoi(busiest[1]); rows > 35_000 {
		t.Errorf("one segment has joined %d of 100,000 rows:\n%s", rows, plan)
	}
}
