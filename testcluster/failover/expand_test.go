package failover

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"troupe/ops/host"
	"troupe/testcluster/bank"
	"troupe/testcluster/cluster"
)

const createShop = `create table item (id int primary key, name text) distributed replicated;
	insert into item select g, 'item ' || g from generate_series(1, 50) g;
	create table sale (id int, kind text, item int references item, primary key (id, kind)) distributed by (id, kind);
	insert into sale select g, 'k' || g % 3, 1 + g % 50 from generate_series(1, 60000) g;
	alter table sale add column note text default 'none';
	create table refund (id int, kind text) distributed by (id, kind);
	insert into refund select id, kind from sale where id % 10 = 0;
	insert into refund values (null, null);
	create table visit (at int) distributed randomly;
	insert into visit select generate_series(1, 30000);
	create table nothing ()`

// shopAnswers has joins that are co-located only while both tables are on the same segments, and look-ups by key.
var shopAnswers = map[string]string{
	"select count(*), sum(id), min(note) from sale join refund using (id, kind)":       "6000|180030000|none",
	"select count(*), count(distinct name) from sale join item on item.id = sale.item": "60000|50",
	"select count(*) from (select from sale group by id, kind) s":                      "60000",
	"select count(*) from sale where id in (3, 6, 9, 12, 15, 18, 21) and kind = 'k0'":  "7",
	"select count(*), sum(at), (select count(*) from item) from visit":                 "30000|450015000|50",
}

func checkShop(t *testing.T, conn *pgx.Conn) {
	t.Helper()
	for sql, want := range shopAnswers {
		if got, err := cluster.Try(conn, sql); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", sql, got, err, want)
		}
	}
}

func TestExpansionUnderLoadMovesAThirdAndChangesNoAnswer(t *testing.T) {
	t.Parallel()
	h := cluster.StartHosts(t, 3, 4)
	conn, reader, old := h.Connect(), h.Connect(), h.Connect()
	cluster.Run(t, conn, createShop)
	cluster.Run(t, conn, "create table was as select id, kind, gp_segment_id as segment from sale")
	cluster.Run(t, old, "begin isolation level repeatable read; select 1")
	b := bank.Open(t, conn)
	b.Rest = 10 * time.Millisecond
	stop := b.Work(h.URL(), 3)
	b.AwaitWork()

	expand := cluster.Command(t, "expand", "--data", h.Dir, "--segments", "6", "--hosts", h.Address(3))
	var said strings.Builder
	expand.Stdout, expand.Stderr = &said, &said
	done := make(chan error, 1)
	go func() { done <- expand.Run() }()
	cluster.Await(t, "the new host's folder", func() bool { _, err := host.ReadIdentity(h.Folder(3)); return err == nil || len(done) > 0 })
	h.Start(3)
	for len(done) == 0 && !t.Failed() {
		checkShop(t, reader)
	}
	if err := <-done; err != nil || !strings.Contains(said.String(), "postgres.public.sale: moved") {
		t.Fatalf("%v\n%s", err, &said)
	}
	b.AwaitWork()
	stop()
	b.Check(conn)
	checkShop(t, reader)
	checkShop(t, old)
	cluster.ExpectError(t, old, "delete from refund", "40001")

	var moved, stayedOld float64
	row := cluster.Run(t, conn, "select avg((s.gp_segment_id <> segment)::int), count(*) filter (where s.gp_segment_id <> segment and s.gp_segment_id < 4) from sale s join was using (id, kind)")
	if _, err := fmt.Sscanf(row, "%f|%f", &moved, &stayedOld); err != nil || math.Abs(moved-1.0/3) > 0.02 || stayedOld > 0 {
		t.Errorf("the share of rows that moved, and the number that moved between old segments: %s", row)
	}
	cluster.Expect(t, conn, "select count(*) from (select from visit group by gp_segment_id having count(*) between 4500 and 5500) s", "6")
	cluster.Expect(t, conn, "select min(numsegments) from gp_distribution_policy", "6")
	cluster.ExpectError(t, conn, "insert into sale select * from sale where gp_segment_id = 5", "23505")
	h.AwaitHealthy()
	h.Kill(3)
	checkShop(t, reader)
}

func TestExpansionResumesAfterACrash(t *testing.T) {
	t.Parallel()
	p := cluster.StartProcess(t, "--segments", "4")
	conn := p.Connect(t)
	cluster.Run(t, conn, "create database other")
	cluster.Run(t, conn, createShop)
	cluster.Run(t, cluster.Connect(t, strings.Replace(p.URL(), "/postgres?", "/other?", 1)), `create table "a ""b" as select generate_series(1, 100) a`)
	cluster.Troupe(t, false, []string{"expand", "--data", p.Dir, "--segments", "3"}, "has 4 segments")

	// A writer keeps the expansion waiting at its table.
	cluster.Run(t, conn, "begin; delete from sale where id < 100")
	expand := cluster.Command(t, "expand", "--data", p.Dir, "--segments", "6")
	if err := expand.Start(); err != nil {
		t.Fatal(err)
	}
	watcher := p.Connect(t)
	cluster.Await(t, "the tables before it", func() bool {
		return cluster.Run(t, watcher, "select string_agg(relname, ',' order by relname) from troupe_lagging_tables") == "sale,visit"
	})
	checkShop(t, watcher)
	_, _ = expand.Process.Kill(), expand.Wait() // That it was killed is no news.
	p.Restart(t)
	checkShop(t, p.Connect(t))
	cluster.Troupe(t, true, []string{"status", "--data", p.Dir}, "2 tables are not on all segments")
	cluster.Troupe(t, true, []string{"expand", "--data", p.Dir, "--segments", "6"}, "[2/2]", "has 6 segments")
	checkShop(t, p.Connect(t))
}
