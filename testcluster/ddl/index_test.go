package ddl

import (
	"fmt"
	"strconv"
	"testing"

	"troupe/testcluster/cluster"
)

func TestIndexMethodsReadFewRows(t *testing.T) {
	const rows = 140000
	conn := cluster.Start(t, cluster.Options{Segments: 1}).Connect(t)
	cluster.Run(t, conn, fmt.Sprintf(`CREATE TABLE t AS SELECT n, md5(n::text) AS code, n %% 200 AS kind FROM generate_series(1, %d) n DISTRIBUTED RANDOMLY; ANALYZE t`, rows))
	for _, c := range []struct {
		method, column, condition string
		found                     int
	}{
		{"hash", "code", "code = md5('7')", 1},
		{"bitmap", "kind", "kind IN (7, 9)", rows / 100},
		{"brin", "n", "n BETWEEN 70001 AND 70500", 500},
	} {
		// The sleep gets the statement into the history.
		rowsRead := func(label string) int {
			cluster.Expect(t, conn, fmt.Sprintf("SELECT count(*) AS %s, pg_sleep(0.02) FROM t WHERE %s", label, c.condition), fmt.Sprint(c.found, "|"))
			var read string
			cluster.Await(t, "the statement's report", func() bool {
				read = cluster.Run(t, conn, `SELECT node ->> 'rows_in' FROM troupe_queries, json_array_elements(troupe_query(query_id) -> 'plan') node
					WHERE query LIKE 'SELECT count(*) AS `+label+`,%' AND node ->> 'title' LIKE '%Scan%'`)
				return read != ""
			})
			count, err := strconv.Atoi(read)
			if err != nil {
				t.Fatal(err)
			}
			return count
		}
		before := rowsRead("without_" + c.method)
		cluster.Run(t, conn, fmt.Sprintf("CREATE INDEX ON t USING %s (%s)", c.method, c.column))
		if after := rowsRead("with_" + c.method); after > 2*c.found || before < 10*after {
			t.Errorf("%s: finding %d rows reads %d with the index, and %d without", c.method, c.found, after, before)
		}
	}
}
