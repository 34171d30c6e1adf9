package lifecycle

import (
	"strings"
	"testing"
	"time"

	"troupe/testcluster/cluster"
)

func TestInstantsPassThroughADriver(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)
	run(t, conn, "create table events (id int, at timestamptz); set timezone = 'Asia/Tokyo'")
	sent := time.Date(2024, 7, 1, 3, 0, 0, 1000, time.UTC)
	// The second is sent as text, and is read in the session's zone.
	for id, value := range []any{sent, "2024-07-01 12:00:00.000001"} {
		if _, err := conn.Exec(t.Context(), "insert into events values ($1, $2)", id, value); err != nil {
			t.Fatal(err)
		}
		var got time.Time
		if err := conn.QueryRow(t.Context(), "select at from events where id = $1 and at = $2", id, sent).Scan(&got); err != nil || !got.Equal(sent) {
			t.Errorf("%v came back as %v, %v", value, got, err)
		}
	}
}

func TestTimesFoldToConstantsOfTheColumnsType(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)
	run(t, conn, "create table events (day date, local timestamp, at timestamptz); set time zone 2")
	for sql, want := range map[string]string{
		"select * from events where day <= date '1998-12-01' - interval '90 days'":  "day <= '1998-09-02'::date",
		"select * from events where day >= date_trunc('month', date '2024-02-10')":  "day >= '2024-02-01'::date",
		"select * from events where local < timestamptz '2024-01-01 00:00Z'":        "local < '2024-01-01 02:00:00'::timestamp without",
		"select * from events where at < timestamptz '2024-01-01 00:00Z' + '1 day'": "at < '2024-01-02 02:00:00+02'::timestamp with time",
	} {
		if plan := run(t, conn, "explain "+sql); !strings.Contains(plan, want) {
			t.Errorf("the plan of %s lacks %s:\n%s", sql, want, plan)
		}
	}
}
