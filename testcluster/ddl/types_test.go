package ddl

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

func TestArraysAndRecordsThroughEveryModeOfPgx(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 3})
	type row struct {
		ID    int32
		Grid  [][]int64
		Words []*string
	}
	want := row{2, [][]int64{{1, -1 << 40}, {0, 3}}, []*string{new(`a "b", \`), nil, new("NULL")}}
	cluster.Run(t, c.Connect(t), "CREATE TABLE t (id int PRIMARY KEY, grid int8[], words text[])")
	for _, mode := range []string{"cache_statement", "describe_exec", "exec", "simple_protocol"} {
		ctx, conn := t.Context(), cluster.Connect(t, c.URL()+"&default_query_exec_mode="+mode)
		cluster.Run(t, conn, "DELETE FROM t; INSERT INTO t VALUES (1), (3)")
		if _, err := conn.Exec(ctx, "INSERT INTO t VALUES ($1, $2, $3)", want.ID, "{{1,-1099511627776},{0,3}}", want.Words); err != nil {
			t.Fatal(mode, err)
		}
		// A plan must not be kept for the first array that it sees.
		for _, ids := range [][]int32{{1}, {}, {3, 9}, {2}, {2, 8, 9}} {
			rows, _ := conn.Query(ctx, "SELECT * FROM t WHERE id = ANY ($1) AND grid IS NOT NULL", ids)
			got, err := pgx.CollectRows(rows, pgx.RowToStructByPos[row])
			if found := len(ids) > 0 && ids[0] == want.ID; err != nil || found != (len(got) > 0) || found && !reflect.DeepEqual(got, []row{want}) {
				t.Errorf("%s: %v finds %v, %v", mode, ids, got, err)
			}
		}
	}
	var record any
	if err := c.Connect(t).QueryRow(t.Context(), "SELECT ROW(id, 'x'::text, $1::int2[], NULL::date) FROM t WHERE id = 1", []int16{7}).Scan(&record); err != nil ||
		fmt.Sprint(record) != "[1 x [7] <nil>]" {
		t.Errorf("the record is %v, %v", record, err)
	}
}

func TestTypesOutliveARestartAndPreparedStatementsFollowThem(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 3})
	cluster.Run(t, c.Connect(t), `CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE pair AS (m mood, n int[]); CREATE DOMAIN even AS int CHECK (VALUE % 2 = 0);
		CREATE TABLE t (p pair PRIMARY KEY, m mood, e even); INSERT INTO t VALUES ('(sad,{1})', 'glad', 2)`)
	c.Restart(t)
	conn := c.Connect(t)
	insert := func(n int, mood string) error {
		_, err := conn.Exec(t.Context(), "INSERT INTO t VALUES (ROW('sad', ARRAY[$1::int]), $2, $1)", n, mood)
		return err
	}
	for n, want := range map[int]string{3: "23514", 4: "", 6: "", 8: ""} {
		if err := insert(n, "sad"); cluster.Code(err) != want || want == "" && err != nil {
			t.Errorf("inserting %d gives %v", n, err)
		}
	}
	cluster.Run(t, c.Connect(t), "ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad'")
	if err := insert(10, "calm"); err != nil {
		t.Fatal(err)
	}
	cluster.ExpectError(t, conn, "INSERT INTO t VALUES ('(sad,{1})')", "23505")
	cluster.Expect(t, conn, "SELECT array_agg(DISTINCT m) FROM t", "{sad,calm,glad}")
}

func TestLimitsOfTypes(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 1}).Connect(t)
	nested := func(levels int, inner string) string {
		return "SELECT count(" + strings.Repeat("ROW(", levels) + inner + strings.Repeat(")", levels) + ")"
	}
	cluster.Expect(t, conn, nested(16, "1"), "1")
	cluster.ExpectError(t, conn, nested(17, "1"), "54000")
	cluster.ExpectError(t, conn, nested(16, `repeat('"', 20000)`), "54000")
	cluster.Run(t, conn, "CREATE TYPE e AS ENUM ('first', 'last'); CREATE DOMAIN d AS int; ALTER DOMAIN d ADD CHECK (VALUE::d > 0)")
	for i := range 44 {
		cluster.Run(t, conn, fmt.Sprintf("ALTER TYPE e ADD VALUE '%d' BEFORE 'last'", i))
	}
	cluster.ExpectError(t, conn, "ALTER TYPE e ADD VALUE 'more' BEFORE 'last'", "54000")
	cluster.ExpectError(t, conn, "SELECT 1::d", "54001")
	cluster.ExpectError(t, conn, "SELECT NULL::d[]", "0A000")
}
