package sqltest

import (
	"testing"

	"troupe/ops/host"
	"troupe/testcluster/cluster"
)

// Keeping all eight million pairs would take several times the cluster's memory.
func TestTopNOfEachGroupHoldsOnlyItsRows(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 1, MemoryBytes: host.MinMemoryBytes}).Connect(t)
	cluster.Run(t, conn, "CREATE TABLE t AS SELECT generate_series(1, 4000) AS id")
	cluster.Expect(t, conn, "SELECT count(*) FROM t a WHERE id + 1 = (SELECT id FROM t b WHERE b.id > a.id ORDER BY id LIMIT 1)", "3999")
}
