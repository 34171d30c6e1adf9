package isolation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

const writers = 6

// client is one of the sessions of a stress test. Its choices are seeded, but not their interleaving.
type client struct {
	*rand.Rand
	t    *testing.T
	conn *pgx.Conn
}

// try runs statements, and reports whether they succeeded. They may fail with just some SQLSTATEs.
func (c client) try(sql string, codes ...string) (rows string, ok bool) {
	rows, err := cluster.Try(c.conn, sql)
	if err != nil && !slices.Contains(codes, cluster.Code(err)) {
		c.t.Errorf("%s: %v", sql, err)
	}
	if err != nil && c.conn.PgConn().TxStatus() != 'I' {
		c.try("rollback")
	}
	return rows, err == nil
}

func (c client) expect(sql, want string) {
	if got, ok := c.try(sql); ok && got != want {
		c.t.Errorf("%s: got %q, want %q", sql, got, want)
	}
}

func (c client) pick(choices ...string) string { return choices[c.IntN(len(choices))] }

// stress has each writer call write some times, while one more session calls check and VACUUM.
func stress(t *testing.T, c *cluster.Cluster, rounds int, write, check func(client)) {
	if testing.Short() {
		rounds /= 4
	}
	newClient := func(seed uint64) client { return client{rand.New(rand.NewPCG(seed, 0)), t, c.Connect(t)} }
	var group sync.WaitGroup
	var finished atomic.Int32
	for seed := range uint64(writers) {
		writer := newClient(seed)
		group.Go(func() {
			defer finished.Add(1)
			for round := 0; round < rounds && !t.Failed(); round++ {
				write(writer)
			}
		})
	}
	reader := newClient(writers)
	for finished.Load() < writers && !t.Failed() {
		check(reader)
		reader.try("vacuum")
	}
	group.Wait()
	check(reader)
}

// eachPlacement runs a test on the placements that can have a key.
func eachPlacement(t *testing.T, schema string, test func(*testing.T, *cluster.Cluster, *pgx.Conn)) {
	for _, name := range []string{"hashed", "replicated"} {
		t.Run(name, func(t *testing.T) {
			c := cluster.Start(t, cluster.Options{Segments: 3})
			conn := c.Connect(t)
			cluster.Run(t, conn, strings.ReplaceAll(schema, "PLACED", placements[name]))
			if test(t, c, conn); name == "replicated" {
				expectEqualCopies(t, conn)
			}
		})
	}
}

// expectEqualCopies reads each segment's copy of t, by joining it to a table that has rows on all.
func expectEqualCopies(t *testing.T, conn *pgx.Conn) {
	cluster.Run(t, conn, "create table everywhere as select g from generate_series(1, 30) g distributed by (g); analyze")
	const copies = "select g, count(*) as n, sum(k * 1009 + v) as digest from everywhere, t group by g"
	if plan := cluster.Run(t, conn, "explain "+copies); strings.Count(plan, "Motion") != 1 {
		t.Fatalf("the copies are not read where they lie:\n%s", plan)
	}
	cluster.Expect(t, conn, "select count(*), count(distinct n), count(distinct digest) from ("+copies+") s", "30|1|1")
}

func TestCounters(t *testing.T) {
	const schema = "create table t (k int primary key, v int) PLACED; insert into t select generate_series(0, 3), 0"
	eachPlacement(t, schema, func(t *testing.T, c *cluster.Cluster, conn *pgx.Conn) {
		var total atomic.Int64
		stress(t, c, 40, func(w client) {
			add := func() string {
				return fmt.Sprintf(w.pick(
					"update t set v = v + 1 where k = %d",
					"insert into t values (%d + 4, 1) on conflict (k) do update set v = t.v + 1",
					"merge into t using (select %d as k) s on t.k = s.k when matched then update set v = v + 1",
					"with old as (delete from t where k = %d returning *) insert into t select k, v + 1 from old",
				), w.IntN(4))
			}
			if w.IntN(2) == 0 {
				w.try(add())
				total.Add(1)
			} else if _, ok := w.try(fmt.Sprintf("begin isolation level %s; %s; savepoint s; %s; rollback to s; %s; commit",
				w.pick("read committed", "repeatable read", "serializable"), add(), add(), add()), "40001", "40P01"); ok {
				total.Add(2)
			}
		}, func(r client) {
			r.expect("select count(*) - count(distinct k), count(*) filter (where k < 4) from t", "0|4")
		})
		cluster.Expect(t, conn, "select sum(v) from t", fmt.Sprint(total.Load()))
	})
}

func TestUniqueKeys(t *testing.T) {
	eachPlacement(t, "create table t (k int primary key, v int) PLACED; insert into t values (-1, 0)", func(t *testing.T, c *cluster.Cluster, conn *pgx.Conn) {
		var rows atomic.Int64
		stress(t, c, 60, func(w client) {
			sql := fmt.Sprintf(w.pick(
				"insert into t values (%[1]d, %[2]d) returning 1",
				"insert into t values (%d, 0), (%d + 6, 0) on conflict do nothing returning 1",
				"delete from t where k in (%d, %d + 6) returning -1",
				"update t set k = %d where k = %d returning 0",
				"update t set v = v + %d where k = %d returning 0",
			), w.IntN(6), w.IntN(6))
			undone := w.IntN(4) == 0
			w.try("begin; savepoint s")
			changes, ok := w.try(sql, "23505", "40P01")
			if ok && undone {
				w.try("rollback to s; commit")
			} else if ok {
				w.try("commit")
				for change := range strings.FieldsSeq(changes) {
					n, _ := strconv.Atoi(change) // The count is checked.
					rows.Add(int64(n))
				}
			}
		}, func(r client) { r.expect("select k from t group by k having count(*) > 1", "") })
		cluster.Expect(t, conn, "select count(*) - 1 from t", fmt.Sprint(rows.Load()))
	})
}

func TestForeignKeys(t *testing.T) {
	const schema = `create table t (k int primary key, v int) PLACED; insert into t select generate_series(-1, 5), 0;
		create table follower (id int, k int references t on delete cascade on update cascade) distributed by (id);
		create table blocker (id int, k int references t) distributed randomly`
	eachPlacement(t, schema, func(t *testing.T, c *cluster.Cluster, _ *pgx.Conn) {
		var commits atomic.Int64
		stress(t, c, 40, func(w client) {
			change := func() string {
				return fmt.Sprintf(w.pick(
					"insert into t values (%d, %d) on conflict do nothing",
					"insert into t values (%d, %d) on conflict do nothing",
					"delete from t where k = %d and v <> %d",
					"update t set k = %d where k = %d",
					"insert into follower values (%d, %d)",
					"insert into blocker values (%d, %d)",
					"update follower set k = %d where id = %d",
					"delete from blocker where k in (%d, %d)",
				), w.IntN(6), w.IntN(6))
			}
			sql := fmt.Sprintf("begin isolation level %s; %s; %s; commit",
				w.pick("read committed", "repeatable read"), change(), w.pick("select", change(), "savepoint s; "+change()+"; rollback to s"))
			if _, ok := w.try(sql, "23503", "23505", "40001", "40P01"); ok {
				commits.Add(1)
			}
		}, func(r client) {
			r.expect("select k from (select k from follower union all select k from blocker) c where k not in (select k from t)", "")
		})
		if commits.Load() == 0 {
			t.Error("nothing committed")
		}
	})
}

// Each writer goes off duty only if another is on it.
func TestSerializableKeepsAnInvariant(t *testing.T) {
	const schema = "create table t (k int primary key, v int) PLACED; insert into t select generate_series(0, 2), 1"
	eachPlacement(t, schema, func(t *testing.T, c *cluster.Cluster, _ *pgx.Conn) {
		stress(t, c, 30, func(w client) {
			onDuty, _ := w.try("begin isolation level serializable; select sum(v) from t")
			if onDuty == "0" {
				t.Error("nobody is on duty")
			}
			w.try(fmt.Sprintf("update t set v = (%s = 1)::int where k = %d; commit", onDuty, w.IntN(3)), "40001")
		}, func(r client) { r.expect("select sum(v) > 0 from t", "t") })
	})
}

func TestQueueGivesEachJobOnce(t *testing.T) {
	const schema = "create table t (k int primary key, v int) PLACED; insert into t select generate_series(1, 500), 0"
	eachPlacement(t, schema, func(t *testing.T, c *cluster.Cluster, conn *pgx.Conn) {
		var taken atomic.Int64
		stress(t, c, 12, func(w client) {
			if job, _ := w.try("begin; select k from t where v = 0 order by k limit 1 for update skip locked"); job == "" {
				t.Error("there was no job")
			} else {
				w.try("update t set v = v + 1 where k = " + job + "; commit")
			}
			taken.Add(1)
		}, func(r client) { r.expect("select k from t where v > 1", "") })
		cluster.Expect(t, conn, "select sum(v) from t", fmt.Sprint(taken.Load()))
	})
}

// The short transactions go on until the long statement has ended, and there is always one that holds a row.
func TestLongUpdateGetsPastShortOnes(t *testing.T) {
	const schema = "create table t (k int primary key, v int) PLACED; insert into t select generate_series(0, 49999), 0"
	eachPlacement(t, schema, func(t *testing.T, c *cluster.Cluster, conn *pgx.Conn) {
		var group sync.WaitGroup
		var total atomic.Int64
		var ended atomic.Bool
		for seed := range uint64(writers) {
			w := client{rand.New(rand.NewPCG(seed, 0)), t, c.Connect(t)}
			group.Go(func() {
				for !ended.Load() && !t.Failed() {
					w.try(fmt.Sprintf("begin; update t set v = v + 1 where k = %d; select pg_sleep(0.005); commit", w.IntN(50000)))
					total.Add(1)
				}
			})
		}
		cluster.Await(t, "the short transactions to start", func() bool { return total.Load() > writers })
		_, err := cluster.Try(conn, "update t set v = v + 1")
		ended.Store(true)
		if group.Wait(); err != nil {
			t.Fatal(err)
		}
		cluster.Expect(t, conn, "select sum(v) from t", fmt.Sprint(total.Load()+50000))
	})
}
