package lifecycle

import (
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"troupe/testcluster/cluster"
)

func TestEveryModeOfPgx(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	type row struct {
		ID    int64
		Word  *string
		Price float64
		Day   time.Time
		Sold  bool
	}
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		t.Run(mode, func(t *testing.T) {
			ctx, conn := t.Context(), cluster.Connect(t, c.URL()+"&default_query_exec_mode="+mode)
			run(t, conn, "drop table if exists t; create table t (id bigint, word text, price numeric(8, 2), day date, sold bool)")
			const insert = "insert into t values ($1, $2, $3, $4, $5)"
			word, day := `it's "é"\`, time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)
			var batch pgx.Batch
			batch.Queue(insert, 1<<40, word, 12.5, day, true)
			batch.Queue(insert, 2, nil, -0.25, day, false)
			if err := conn.SendBatch(ctx, &batch).Close(); err != nil {
				t.Fatal(err)
			}
			// A batch is one transaction.
			batch = pgx.Batch{}
			batch.Queue(insert, 3, nil, 1, day, false)
			batch.Queue(insert, 4, nil, 1000000, day, false)
			expectCode(t, conn.SendBatch(ctx, &batch).Close(), "22003")

			for range 2 {
				rows, _ := conn.Query(ctx, "select * from t where day = $1 and id > $2 order by id limit $3", day, 0, 10)
				got, err := pgx.CollectRows(rows, pgx.RowToStructByPos[row])
				if err != nil || len(got) != 2 || got[0] != (row{2, nil, -0.25, day, false}) || *got[1].Word != word || got[1].ID != 1<<40 || got[1].Price != 12.5 {
					t.Fatalf("got %+v, %v", got, err)
				}
				// A statement that the driver has prepared must find the new table.
				run(t, conn, "create table old as select * from t; drop table t; create table t as select * from old; drop table old")
			}
		})
	}
}

// exchange sends messages and a Sync, and describes the answers that matter to a portal.
func exchange(t *testing.T, conn *pgx.Conn, messages ...pgproto3.FrontendMessage) string {
	t.Helper()
	frontend := conn.PgConn().Frontend()
	for _, m := range append(messages, &pgproto3.Sync{}) {
		frontend.Send(m)
	}
	if err := frontend.Flush(); err != nil {
		t.Fatal(err)
	}
	var heard []string
	for {
		m, err := frontend.Receive()
		switch m := m.(type) {
		case nil:
			t.Fatal(err)
		case *pgproto3.DataRow:
			heard = append(heard, string(m.Values[0]))
		case *pgproto3.PortalSuspended:
			heard = append(heard, "suspended")
		case *pgproto3.CommandComplete:
			heard = append(heard, string(m.CommandTag))
		case *pgproto3.ErrorResponse:
			heard = append(heard, m.Code)
		case *pgproto3.ReadyForQuery:
			return strings.Join(heard, ", ")
		}
	}
}

func TestPortals(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{Segments: 2})
	check := func(want string, messages ...pgproto3.FrontendMessage) {
		t.Helper()
		if got := exchange(t, conn, messages...); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	open := func(portal, sql, want string) {
		t.Helper()
		check(want, &pgproto3.Parse{Query: sql}, &pgproto3.Bind{DestinationPortal: portal}, &pgproto3.Execute{Portal: portal, MaxRows: 2})
	}
	const huge = "select 7 from (select generate_series(a, 100000000000000) g from numbers) s"

	// Outside a block, a portal ends with its Sync.
	open("p", huge, "7, 7, suspended")
	check("34000", &pgproto3.Execute{Portal: "p"})
	c.AwaitIdle(t)

	// Inside one, portals take turns with each other and with statements, and keep their snapshots.
	run(t, conn, "begin")
	open("up", "select a from numbers where a < 4 order by a", "1, 2, suspended")
	open("huge", huge, "7, 7, suspended")
	run(t, conn, "insert into numbers values (3, 3)")
	check("7, suspended, 3, SELECT 1", &pgproto3.Execute{Portal: "huge", MaxRows: 1}, &pgproto3.Execute{Portal: "up"})
	check("", &pgproto3.Close{ObjectType: 'P', Name: "huge"})
	c.AwaitIdle(t)

	for _, end := range []string{"commit", "rollback", "select 1 / 0"} {
		run(t, conn, "rollback; begin")
		open("huge", huge, "7, 7, suspended")
		if _, err := cluster.Try(conn, end); err != nil {
			expectCode(t, err, "22012")
		}
		c.AwaitIdle(t)
	}
	expect(t, conn, "rollback; select count(*) from numbers", "3000")
}
