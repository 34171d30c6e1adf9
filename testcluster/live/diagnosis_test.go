package live

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"troupe/ops/monitor"
	"troupe/slices/progress"
	"troupe/testcluster/cluster"
)

func TestASkewedJoinIsDiagnosedWhileItRuns(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	watcher := c.Connect(t)
	cluster.Run(t, watcher, skewedTables)
	heavy := cluster.Run(t, watcher, "select gp_segment_id from customers where id = 1")
	join := start(t, c.Connect(t), skewedJoin)
	q := awaitCause(t, watcher, join.pid, progress.Skew)
	expectText(t, q.Advice[0].Text, "Segment "+heavy+" is skewed", "times the average", "o.customer")
	at := slices.IndexFunc(q.Plan, func(n progress.Node) bool { return n.ID == q.Advice[0].Node })
	if n := q.Plan[at]; !strings.HasPrefix(n.Title, "Redistribute Motion") || len(n.Segments) != 4 || n.Estimate != 200000 {
		t.Errorf("the advice is about %+v", n)
	}
	awaitRows(t, watcher, "Timeout|PgSleep", "select wait_event_type, wait_event from pg_stat_activity where pid = %d", join.pid)
	expectText(t, cluster.Run(t, watcher, fmt.Sprintf("select plan from pg_query_state(%d)", join.pid)), "Hash Join", "waits: sleep", "Advice: Segment "+heavy)

	cluster.Expect(t, watcher, fmt.Sprintf("select pg_cancel_backend(%d)", join.pid), "t")
	join.expect(t, "57014")
	c.Restart(t)
	past, err := monitor.Query(t.Context(), c.Connect(t), q.ID)
	if err != nil || past.State != progress.Cancelled || past.Advice[0].Cause != progress.Skew || len(past.Plan) != len(q.Plan) || past.Plan[at].RowsOut == 0 {
		t.Errorf("after a restart, the history has %+v, %v", past, err)
	}
}

func TestASpillingAggregateIsDiagnosedWhileItRuns(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	watcher, conn := c.Connect(t), c.Connect(t)
	cluster.Run(t, conn, "create table t as select i, md5(i::text) as k from generate_series(1, 200000) i distributed by (k); set statement_mem = '1MB'")
	sum := start(t, conn, "select count(pg_sleep(1000 + n)) from (select k, sum(i) as n from t group by k) grouped")
	expectText(t, awaitCause(t, watcher, sum.pid, progress.Spill).Advice[0].Text, "HashAggregate has spilled")
	awaitRows(t, watcher, "4|HashAggregate", "select count(distinct segid), min(optype) from gp_toolkit.gp_workfile_entries where pid = %d and size > 0", sum.pid)
	cluster.Expect(t, watcher, "select count(*) from gp_toolkit.gp_workfile_usage_per_segment where size > 0", "4")
	cluster.Expect(t, watcher, fmt.Sprintf("select pg_terminate_backend(%d, 30000)", sum.pid), "t")
	sum.expect(t, "57P01")
	cluster.Expect(t, watcher, "select count(*) from gp_toolkit.gp_workfile_usage_per_query", "0")
}

func TestABlockedUpdateNamesWhoHoldsItBack(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	watcher, holder := c.Connect(t), c.Connect(t)
	cluster.Run(t, holder, "create table t (id int primary key, n int); insert into t values (1, 0)")
	cluster.Run(t, holder, "begin; update t set n = 1; select pg_advisory_xact_lock(7, 8)")
	pid := holder.PgConn().PID()
	update := start(t, c.Connect(t), "update t set n = n + 1 where id = 1")
	q := awaitCause(t, watcher, update.pid, progress.Lock)
	expectText(t, q.State+" "+q.Advice[0].Text, "waiting", "a row", fmt.Sprintf("pid %d (gpadmin, idle in transaction", pid))
	truncate := start(t, c.Connect(t), "truncate t")
	expectText(t, awaitCause(t, watcher, truncate.pid, progress.Lock).Advice[0].Text, "AccessExclusiveLock on public.t", "and 1 more")
	read := start(t, c.Connect(t), "select * from t")
	expectText(t, awaitCause(t, watcher, read.pid, progress.Lock).Advice[0].Text, fmt.Sprint("behind pid ", truncate.pid), fmt.Sprint("in turn waits for pid ", pid))

	cluster.Expect(t, watcher, fmt.Sprintf("select pg_blocking_pids(%d), pg_blocking_pids(%d)", update.pid, pid), fmt.Sprintf("{%d}|{}", pid))
	cluster.Expect(t, watcher, "select locktype, relation::regclass, mode, wait_event_type, wait_event from pg_locks join pg_stat_activity using (pid) where not granted order by pid",
		"transactionid||ShareLock|Lock|transactionid\nrelation|t|AccessExclusiveLock|Lock|relation\nrelation|t|AccessShareLock|Lock|relation")
	cluster.Expect(t, watcher, "select pid, classid, objid, objsubid, mode from pg_locks where locktype = 'advisory'", fmt.Sprint(pid, "|7|8|2|ExclusiveLock"))
	cluster.Expect(t, watcher, "select lorrelname, lorcurrentquery from gp_toolkit.gp_locks_on_relation where lormode = 'AccessExclusiveLock'", "t|truncate t")
	cluster.Run(t, holder, "commit")
	for _, r := range []running{update, truncate, read} {
		r.expect(t, "")
	}
	cluster.Expect(t, watcher, fmt.Sprintf("select state, query, xact_start from pg_stat_activity where pid = %d", pid), "idle|commit|")
}

func TestAClientThatDoesNotReadOrSendIsBlamed(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Segments: 2})
	watcher, reader, sender := c.Connect(t), c.Connect(t), c.Connect(t)
	cluster.Run(t, watcher, "create table t as select i from generate_series(1, 100000) i")
	unread := reader.PgConn().Exec(t.Context(), "select repeat('x', 1000), i from t")
	input, feed := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		_, err := sender.PgConn().CopyFrom(t.Context(), input, "copy t from stdin")
		copied <- err
	}()
	if _, err := io.WriteString(feed, strings.Repeat("1\n", 4096)); err != nil {
		t.Fatal(err)
	}
	q := awaitCause(t, watcher, int64(reader.PgConn().PID()), progress.Client)
	expectText(t, q.Advice[0].Text, "not reading")
	expectText(t, awaitCause(t, watcher, int64(sender.PgConn().PID()), progress.Client).Advice[0].Text, "not sending")
	awaitRows(t, watcher, "t|COPY FROM|PIPE|8192|4096", "select relid::regclass, command, type, bytes_processed, tuples_processed from pg_stat_progress_copy")
	if err := monitor.Cancel(t.Context(), watcher, q.ID); err != nil || cluster.Code(unread.Close()) != "57014" || feed.Close() != nil || <-copied != nil {
		t.Errorf("the statements did not end as they should: %v", err)
	}
	cluster.Expect(t, watcher, fmt.Sprint("select state, (select count(*) from pg_stat_progress_copy) from troupe_queries where query_id = ", q.ID), "cancelled|0")
}

func TestExplainAnalyzeAdvises(t *testing.T) {
	t.Parallel()
	conn := cluster.Start(t, cluster.Options{}).Connect(t)
	cluster.Run(t, conn, skewedTables+`; create table lopsided as select * from orders distributed by (customer)`)
	for query, want := range map[string]string{
		"select count(*) from orders o join customers c on c.id = o.customer":                                "Redistribute Motion 4:4 sends it 62% of the 200.0k rows",
		"select sum(id) from lopsided":                                                                       "choose a more even distribution key",
		"select count(*) from orders join customers using (id) where orders.id % 1 = 0 and customer % 1 = 0": "The estimate for Seq Scan on orders is bad",
		"select count(*) from orders join customers using (id)":                                              "",
		"select region, count(*) from customers group by 1":                                                  "",
	} {
		_, advice, _ := strings.Cut(cluster.Run(t, conn, "explain analyze "+query), "Advice: ")
		// A busy machine may really keep a query waiting for a core.
		if expectText(t, advice, want); want == "" && advice != "" && !strings.Contains(advice, "for a core") {
			t.Errorf("%s: %s", query, advice)
		}
	}
	cluster.Run(t, conn, `create function explained(query text) returns setof text language plpgsql as $$
		declare line text; begin for line in execute 'explain analyze ' || query loop return next line; end loop; end $$`)
	expectText(t, cluster.Run(t, conn, "select explained('select sum(id) from lopsided')"), "is skewed")
	type node struct {
		Type     string   `json:"Node Type"`
		Relation string   `json:"Relation Name"`
		Keys     []string `json:"Hash Key"`
		Rows     int      `json:"Rows on All Segments"`
		Plans    []node
	}
	var plans []struct {
		Plan   node
		Advice []progress.Advice
	}
	text := cluster.Run(t, conn, "explain (analyze, format json) select count(*) from orders o join customers c on c.id = o.customer")
	if err := json.Unmarshal([]byte(text), &plans); err != nil || plans[0].Advice[0].Cause != progress.Skew {
		t.Fatalf("%v\n%s", err, text)
	}
	var seen []string
	var walk func(node)
	walk = func(n node) {
		seen = append(seen, fmt.Sprint(n.Type, ":", n.Relation, n.Keys, n.Rows))
		for _, input := range n.Plans {
			walk(input)
		}
	}
	walk(plans[0].Plan)
	expectText(t, strings.Join(seen, "\n"), "Gather Motion:[] 4", "Hash Join:[] 200000", "Redistribute Motion:[o.customer] 200000", "Seq Scan:orders[] 200000")
}

func TestPeopleSeeAndStopOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Segments: 2})
	admin := c.Connect(t)
	cluster.Run(t, admin, `create user ann password 'ann'; create user bob password 'bob'; create user eve password 'eve' in role pg_monitor;
		create table salaries as select 1 as n;
		create function guarded() returns bigint language plpgsql security definer as $$ begin return (select count(pg_sleep(1000)) from salaries); end $$;
		create procedure hidden() language plpgsql security definer as $$ begin perform guarded(); end $$`)
	ann, bob, eve := connectAs(t, c, "ann"), connectAs(t, c, "bob"), connectAs(t, c, "eve")
	cluster.ExpectError(t, ann, "select 'private'::int", "22P02")
	call := start(t, connectAs(t, c, "ann"), "call hidden()")
	awaitRows(t, eve, "t", "select troupe_query(%d) -> 'plan' is not null", call.pid)
	cluster.Expect(t, ann, fmt.Sprintf("select q ->> 'query', q -> 'plan' from troupe_query(%d) q", call.pid), "call hidden()|")
	cluster.Expect(t, bob, fmt.Sprintf(`select troupe_query(%[1]d), (select count(*) from pg_query_state(%[1]d)), (select count(*) from troupe_gangs),
		(select count(*) from troupe_queries where usename <> 'bob'), query, state from pg_stat_activity where pid = %[1]d`, call.pid), "|0|0|0|<insufficient privilege>|")
	cluster.Expect(t, eve, "select state from troupe_queries where query like '%private%'", "failed")
	for _, function := range []string{"pg_cancel_backend", "pg_terminate_backend", "troupe_cancel"} {
		cluster.ExpectError(t, bob, fmt.Sprintf("select %s(%d)", function, call.pid), "42501")
		cluster.ExpectError(t, eve, fmt.Sprintf("select %s(%d)", function, call.pid), "42501")
	}
	cluster.Run(t, admin, "grant pg_signal_backend to bob")
	cluster.ExpectError(t, bob, fmt.Sprintf("select pg_terminate_backend(%d)", admin.PgConn().PID()), "42501")
	cluster.Expect(t, bob, fmt.Sprintf("select pg_cancel_backend(%d), pg_cancel_backend(99999)", call.pid), "t|f")
	call.expect(t, "57014")
	cluster.ExpectError(t, admin, "drop role pg_monitor", "42939")

	cluster.ExpectError(t, admin, "create user ann password 'hunter2'", "42710")
	cluster.Expect(t, eve, fmt.Sprint("select query from pg_stat_activity where pid = ", admin.PgConn().PID()), "create user ann password '***'")
	cluster.Expect(t, eve, "select count(*) from troupe_queries where report::text like '%hunter' || '2%'", "0")
	cluster.Run(t, admin, "do $$ begin perform pg_sleep(1) from salaries where n::text <> 'password hunter2'; end $$")
	cluster.Expect(t, eve, "select plan like '%Seq Scan%', plan like '%hunter%' from (select troupe_query(query_id)::text as plan from troupe_queries where query like 'do %') q", "t|f")
}

func TestALongStatementIsShownThoughItWatches(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Segments: 1})
	watcher := c.Connect(t)
	job := start(t, c.Connect(t), "do $$ begin perform min(dfspace) from gp_toolkit.gp_disk_free; perform pg_sleep(1000); end $$")
	awaitRows(t, watcher, "running", "select state from troupe_queries where pid = %d and seconds > 2", job.pid)
	cluster.Expect(t, watcher, fmt.Sprintf("select troupe_cancel(%d)", job.pid), "t")
	job.expect(t, "57014")
	cluster.Expect(t, watcher, fmt.Sprint("select state from troupe_queries where pid = ", job.pid), "cancelled")
}

func TestTheHistoryIsBoundedAndKeepsLongQueries(t *testing.T) {
	t.Parallel()
	conn := cluster.Start(t, cluster.Options{Segments: 1}).Connect(t)
	cluster.Run(t, conn, "select pg_sleep(1)")
	for range 600 {
		cluster.ExpectError(t, conn, "select 1 / 0", "22012")
	}
	cluster.Expect(t, conn, "select count(*) filter (where state = 'failed') between 1 and 500, count(*) filter (where query = 'select pg_sleep(1)') from troupe_queries", "t|1")
}

func TestSizesAndSkewOfTables(t *testing.T) {
	t.Parallel()
	conn := cluster.Start(t, cluster.Options{}).Connect(t)
	cluster.Run(t, conn, `create table even as select i, md5(i::text) from generate_series(1, 40000) i distributed by (i);
		create table one as select 1 as k, md5(i::text) from generate_series(1, 40000) i distributed by (k);
		create table copied as select 1 as k distributed replicated; create table empty (i int);
		create view each as select gp_segment_id as segment, count(*) from gp_dist_random('gp_id') group by 1`)
	for query, want := range map[string]string{
		"select skcrelname, round(skccoeff / 10) from gp_toolkit.gp_skew_coefficients order by 1":                                             "copied|0\nempty|0\neven|0\none|20",
		"select siffraction::float8 from gp_toolkit.gp_skew_idle_fractions where sifrelname = 'one'":                                          "0.75",
		"select pg_relation_size('empty'), pg_total_relation_size('one') between 600000 and 2000000":                                          "0|t",
		"select sum(sotdsize) = pg_database_size('postgres') from gp_toolkit.gp_size_of_table_disk":                                           "t",
		"select sosdschematablesize = sodddatsize from gp_toolkit.gp_size_of_schema_disk, gp_toolkit.gp_size_of_database":                     "t",
		"select count(nullif(n, 0)), sum(n) = pg_relation_size('one') from (select pg_relation_size('one') n from gp_dist_random('gp_id')) s": "1|t",
		"select gp_segment_id, gp_execution_segment() from gp_dist_random('gp_id') order by 1":                                                "0|0\n1|1\n2|2\n3|3",
		"select count(*), count(distinct gp_segment_id) from gp_dist_random('pg_class') where relname = 'one'":                                "4|4",
		"select count(*) from gp_dist_random('public.even')":                                                                                  "40000",
		"select * from each order by 1":                                  "0|1\n1|1\n2|1\n3|1",
		"select count(*) from gp_toolkit.gp_disk_free where dfspace > 0": "4",
		"select smitable from gp_toolkit.gp_stats_missing":               "empty",
		"select (select count(*) from gp_toolkit.gp_size_of_table_uncompressed), count(*) from gp_toolkit.gp_size_of_table_and_indexes_disk": "4|4",
	} {
		cluster.Expect(t, conn, query, want)
	}
	cluster.Run(t, conn, "create table tree (k int) partition by list (k); create table leaf partition of tree default; insert into tree values (1)")
	cluster.Expect(t, conn, "select skcrelname, round(skccoeff) from gp_toolkit.gp_skew_coefficients where skcrelname in ('tree', 'leaf')", "leaf|200")
	cluster.ExpectError(t, conn, "select * from gp_dist_random('each')", "0A000")
	cluster.ExpectError(t, conn, "create view v as select * from gp_dist_random('even')", "0A000")
	cluster.Expect(t, conn, "select count(distinct gp_segment_id), sum(k) from gp_dist_random('copied')", "4|4")
	cluster.Run(t, conn, "delete from even where i % 7 = 0")
	awaitRows(t, conn, "even|moderate amount of bloat suspected", "select bdirelname, bdidiag from gp_toolkit.gp_bloat_diag")
	cluster.Run(t, conn, "vacuum even")
	cluster.Expect(t, conn, "set search_path = gp_toolkit; select count(*) from gp_bloat_diag", "0")
}

func TestAHostThatDoesNotAnswerIsStale(t *testing.T) {
	t.Parallel()
	h := cluster.StartHosts(t, 3, 3)
	watcher := h.Connect()
	cluster.Run(t, watcher, "create table t as select i from generate_series(1, 100) i")
	sleep := start(t, h.Connect(), "select pg_sleep(1000) from t")
	awaitRows(t, watcher, "3", "select count(*) from troupe_gangs where pid = %d and waits_for = 'sleep'", sleep.pid)
	defer h.Pause(2)()
	// Whether or not its segment has failed over by now, the report comes, and says so.
	overview, err := monitor.Read(t.Context(), watcher)
	if summary, healthy := overview.Health(); err != nil || healthy || !overview.Hosts[2].Stale || overview.Hosts[1].Address != h.Address(1) {
		t.Errorf("%s: %+v, %v", summary, overview, err)
	}
}
