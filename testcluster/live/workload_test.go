package live

import (
	"fmt"
	"strings"
	"testing"

	"troupe/slices/progress"
	"troupe/testcluster/cluster"
)

func TestAFullGroupQueues(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Segments: 2})
	admin := c.Connect(t)
	cluster.Run(t, admin, "create resource group etl with (concurrency=1, cpu_max_percent=50, cpu_weight=300)")
	cluster.Run(t, admin, "CREATE RESOURCE GROUP \"Ad Hoc\" WITH (CONCURRENCY=1, MEMORY_QUOTA=2)")
	cluster.Run(t, admin, "create user ann password 'ann' resource group etl; create table t as select i from generate_series(1, 200000) i; grant select on t to ann")
	status := "select num_running, num_queueing from gp_toolkit.gp_resgroup_status where groupname = '%s'"

	holder, ann := connectAs(t, c, "ann"), connectAs(t, c, "ann")
	cluster.Run(t, holder, "begin; select count(*) from t")
	first := start(t, connectAs(t, c, "ann"), "select count(pg_sleep(1000)) from t")
	expectText(t, awaitCause(t, ann, first.pid, progress.Queue).Advice[0].Text, "resource group etl", "1 of 1")
	cluster.Expect(t, ann, fmt.Sprint("select wait_event_type, rsgname from pg_stat_activity where pid = ", first.pid), "ResourceGroup|etl")
	cluster.Run(t, ann, "set statement_timeout = '50ms'")
	cluster.ExpectError(t, ann, "select count(*) from t", "57014")
	cluster.Run(t, ann, "reset statement_timeout")
	second := start(t, connectAs(t, c, "ann"), "select count(pg_sleep(1000)) from t")
	awaitRows(t, admin, "1|2", status, "etl")

	cluster.Run(t, holder, "commit")
	awaitRows(t, admin, "running\nqueued", "select state from troupe_queries where pid in (%d, %d) order by pid", first.pid, second.pid)
	cluster.ExpectError(t, ann, fmt.Sprintf("select pg_resgroup_move_query(%d, 'Ad Hoc')", first.pid), "42501")
	cluster.Expect(t, admin, fmt.Sprintf("select gp_toolkit.pg_resgroup_move_query(%d, 'Ad Hoc')", first.pid), "t")
	awaitRows(t, admin, "Ad Hoc|running\netl|running", "select rsgname, state from troupe_queries where pid in (%d, %d) order by pid", first.pid, second.pid)
	cluster.ExpectError(t, admin, fmt.Sprintf("select pg_resgroup_move_query(%d, 'Ad Hoc')", second.pid), "53000")
	cluster.ExpectError(t, admin, `drop resource group "Ad Hoc"`, "55006")

	third := start(t, holder, "select count(*) from t")
	awaitRows(t, admin, "1|1", status, "etl")
	cluster.Run(t, admin, "alter resource group etl set concurrency 2")
	third.expect(t, "")
	cluster.Run(t, ann, fmt.Sprintf("select pg_cancel_backend(%d), pg_terminate_backend(%d)", first.pid, second.pid))
	awaitRows(t, admin, "0|0", status, "etl")
	awaitRows(t, admin, "0|0", status, "Ad Hoc")

	cluster.Run(t, admin, `alter role ann resource group "Ad Hoc"`)
	expectText(t, cluster.Run(t, ann, "explain analyze select md5(i::text), count(*) from t group by 1"), "has spilled")
	c.Restart(t)
	cluster.Expect(t, c.Connect(t), `select groupname, concurrency, cpu_max_percent, cpu_weight, memory_quota, rrrolname
		from gp_toolkit.gp_resgroup_config left join gp_toolkit.gp_resgroup_role on rrrsgname = groupname where groupid > 10000 order by 1`, "Ad Hoc|1|-1|100|2|ann\netl|2|50|300|-1|")
}

func TestAQueuedTransactionHoldsNoLockOrSnapshot(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Segments: 1})
	admin := c.Connect(t)
	cluster.Run(t, admin, "create resource group g with (concurrency=1)")
	cluster.Run(t, admin, "create user ann password 'ann' resource group g; create schema authorization ann")
	holder, queued := connectAs(t, c, "ann"), connectAs(t, c, "ann")
	cluster.Run(t, holder, "create table t as select 1 as n")
	cluster.Run(t, holder, "begin; set local lock_timeout = '10s'; select from t")
	cluster.Run(t, queued, "begin isolation level repeatable read")
	// Drivers prepare a statement first, which looks its tables up.
	updated := make(chan error, 1)
	var n int
	go func() { updated <- queued.QueryRow(t.Context(), "update t set n = n + $1 returning n", 10).Scan(&n) }()
	awaitRows(t, admin, "1", "select num_queueing from gp_toolkit.gp_resgroup_status where groupname = 'g'")
	cluster.Run(t, holder, "lock t; update t set n = 2; commit")
	if err := <-updated; err != nil || n != 12 {
		t.Errorf("got %d, %v", n, err)
	}
}

func TestGroupsAreDumpedAsStatements(t *testing.T) {
	t.Parallel()
	admin := cluster.Start(t, cluster.Options{Segments: 1}).Connect(t)
	runEach := func(script string) {
		for statement := range strings.Lines(script) {
			cluster.Run(t, admin, statement)
		}
	}
	runEach(`create resource group "Ad Hoc" with (concurrency=-1, cpu_max_percent=50, cpu_weight=300, memory_quota=64, min_cost=5)
		alter resource group default_group set concurrency 7
		create role ann resource group "Ad Hoc"; create role root superuser resource group default_group`)
	dump := cluster.Run(t, admin, "table gp_toolkit.gp_resgroup_dump")
	runEach(`alter role ann resource group none; alter role root resource group none
		drop resource group "Ad Hoc"
		alter resource group default_group set concurrency -1
		` + dump)
	cluster.Expect(t, admin, `select rrrolname, groupname, concurrency, cpu_max_percent, cpu_weight, memory_quota, min_cost from gp_toolkit.gp_resgroup_config
		join gp_toolkit.gp_resgroup_role on rrrsgname = groupname where rrrolname in ('ann', 'root') order by 1`, "ann|Ad Hoc|-1|50|300|64|5\nroot|default_group|7|-1|100|-1|0")
}

func TestStatementsOnGroupsAreChecked(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Segments: 1})
	admin := c.Connect(t)
	cluster.Run(t, admin, "create resource group g with (cpuset='-1', min_cost=1000000, concurrency=1)")
	cluster.Run(t, admin, "create user ann password 'ann' createrole resource group g")
	for sql, code := range map[string]string{
		"create resource group g with (concurrency=1)":                "42710",
		"create resource group none with (concurrency=1)":             "42939",
		"create resource group h with (concurrency=-2)":               "22023",
		"create resource group h with (cpu_weight=501)":               "22023",
		"create resource group h with (cpu_max_percent='x')":          "22023",
		"create resource group h with (speed=1)":                      "42601",
		"create resource group h with (concurrency=1, concurrency=2)": "42601",
		"create resource group h with (cpuset='0;1')":                 "0A000",
		"alter resource group h set concurrency 1":                    "42704",
		"alter resource group g concurrency 1":                        "42601",
		"alter resource group admin_group set concurrency 0":          "22023",
		"drop resource group g":                                       "2BP01",
		"drop resource group default_group":                           "2BP01",
		"alter role ann resource group admin_group":                   "42501",
		"alter role ann resource group h":                             "42704",
		"select 1; drop resource group g":                             "25001",
	} {
		cluster.ExpectError(t, admin, sql, code)
	}
	ann := connectAs(t, c, "ann")
	for _, sql := range []string{"alter resource group g set concurrency 9", "alter role ann password 'x' resource group none", "create role r resource group default_group"} {
		cluster.ExpectError(t, ann, sql, "42501")
	}
	// A plan below MIN_COST gives its slot up.
	sleep := start(t, ann, "select pg_sleep(1000)")
	awaitRows(t, admin, "1", "select count(*) from troupe_gangs where pid = %d", sleep.pid)
	cluster.Expect(t, connectAs(t, c, "ann"), "select sqrt(4)", "2")
	cluster.Run(t, admin, "alter role ann resource group none")
	cluster.Run(t, admin, "drop resource group g")
}

func TestQuotasRefuseWrites(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Segments: 2})
	admin := c.Connect(t)
	const fill = "select i, md5(i::text) from generate_series(1, 100000) i"
	cluster.Run(t, admin, `create extension diskquota; select diskquota.init_table_size_table(); create user ann password 'ann';
		create schema s; create schema authorization ann; create table s.t (i int, note text)`)
	cluster.Run(t, admin, "begin; select diskquota.set_schema_quota('s', '7 GB'); rollback")
	cluster.Expect(t, admin, "select count(*) from diskquota.show_fast_schema_quota_view", "0")
	cluster.Run(t, admin, "select diskquota.set_schema_quota('S', '1MB'), diskquota.set_role_quota('ann', '1')")
	cluster.Run(t, admin, "insert into s.t values (1); insert into s.t "+fill)
	if refusal := cluster.ExpectError(t, admin, "insert into s.t values (1)", "53100"); refusal.Message != "schema's disk space quota exceeded with name: s" {
		t.Error(refusal.Message)
	}
	cluster.ExpectError(t, admin, "create table s.more as select 1", "53100")
	cluster.Expect(t, admin, "select schema_name, quota_in_mb, nspsize_in_bytes = pg_relation_size('s.t') from diskquota.show_fast_schema_quota_view", "s|1|t")
	cluster.Run(t, admin, "select diskquota.pause(); insert into s.t values (1); select diskquota.resume(); delete from s.t where i = 1")
	cluster.Run(t, admin, "truncate s.t; insert into s.t values (1)")

	ann := connectAs(t, c, "ann")
	cluster.Run(t, ann, "create table own as "+fill)
	cluster.ExpectError(t, ann, "insert into own values (1)", "53100")
	cluster.ExpectError(t, ann, "select diskquota.set_role_quota('ann', '-1')", "42501")
	cluster.ExpectError(t, ann, "set diskquota.hard_limit = off", "55P02")
	cluster.ExpectError(t, admin, "select diskquota.set_role_quota('ann', '0')", "22023")
	cluster.Run(t, admin, "select diskquota.set_role_quota('ann', '-1')")
	cluster.Run(t, ann, "insert into own values (1)")

	cluster.Run(t, admin, "alter system set diskquota.hard_limit = on")
	c.Restart(t)
	admin = c.Connect(t)
	cluster.ExpectError(t, admin, "insert into s.t "+fill, "53100")
	// Its estimate is that of a small write.
	cluster.ExpectError(t, admin, "insert into s.t "+fill+" where i % 2 * 0 = 0 and i % 3 * 0 = 0 and i % 5 * 0 = 0 and i % 7 * 0 = 0 and i % 11 * 0 = 0", "53100")
	cluster.Expect(t, admin, "select count(*) from s.t", "1")
}

func TestConnectionsAreLimited(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Segments: 1})
	admin := c.Connect(t)
	cluster.Run(t, admin, "create user ann password 'ann'; create user root password 'root' superuser; alter database postgres connection limit 2")
	expectFull := func(role, why string) {
		t.Helper()
		if _, err := logIn(t, c, role); cluster.Code(err) != "53300" {
			t.Fatalf("%s got in: %v", role, err)
		} else {
			expectText(t, err.Error(), why)
		}
	}
	ann := connectAs(t, c, "ann")
	expectFull("ann", `for database "postgres"`)
	cluster.Run(t, admin, "alter database postgres connection limit -1")
	cluster.Run(t, admin, "alter system set max_connections = 6")
	cluster.ExpectError(t, ann, "alter role ann set max_connections = 100", "55P02")
	connectAs(t, c, "ann")
	expectFull("ann", "reserved")
	for range 3 {
		connectAs(t, c, "root")
	}
	expectFull("root", "too many clients")
}
