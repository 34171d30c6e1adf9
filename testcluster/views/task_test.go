package views

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

func await(t *testing.T, conn *pgx.Conn, sql, want string) {
	t.Helper()
	cluster.Await(t, sql+" gives "+want, func() bool { return cluster.Run(t, conn, sql) == want })
}

func outcomeOf(task string) string {
	return "SELECT DISTINCT status, return_message FROM pg_task_run_history JOIN pg_task USING (jobid) WHERE status <> 'running' AND jobname = '" + task + "'"
}

func TestTasksRunAsTheirUsersAndSurviveARestart(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Segments: 2})
	conn := c.Connect(t)
	cluster.Run(t, conn, `CREATE ROLE clerk LOGIN; CREATE ROLE team; GRANT CREATE ON SCHEMA public TO team;
		CREATE TABLE log (who text); CREATE TABLE secret (a int); GRANT INSERT, SELECT ON log TO clerk, team;
		CREATE TASK note SCHEDULE '1 second' USER clerk AS 'INSERT INTO log VALUES (session_user)';
		CREATE TASK pry SCHEDULE '1 second' DATABASE postgres USER clerk AS $$INSERT INTO log VALUES ('undone'); TABLE secret$$;
		CREATE TASK slow SCHEDULE '1 second' AS 'SELECT pg_sleep(600)';
		CREATE TASK idle SCHEDULE '1 second' AS 'INSERT INTO secret VALUES (1)'; ALTER TASK idle NOT ACTIVE;
		SET ROLE team; CREATE DYNAMIC TABLE seen SCHEDULE '1 second' AS SELECT DISTINCT who, current_user AS u FROM log DISTRIBUTED BY (who); RESET ROLE`)
	cluster.Run(t, conn, "BEGIN; CREATE TASK undone SCHEDULE '1 second' AS 'INSERT INTO secret VALUES (2)'; ROLLBACK")
	await(t, conn, outcomeOf("note"), "succeeded|INSERT 0 1")
	await(t, conn, outcomeOf("pry"), "failed|ERROR: permission denied for table secret")
	await(t, conn, "TABLE seen", "clerk|team")
	cluster.Expect(t, conn, "SELECT status FROM pg_task_run_history WHERE command LIKE '%pg_sleep%'", "running")

	c.Restart(t)
	conn = c.Connect(t)
	cluster.Expect(t, conn, outcomeOf("slow"), "failed|ERROR: the coordinator stopped during the run")
	cluster.Run(t, conn, "ALTER TASK note AS 'INSERT INTO log VALUES (upper(user))'; ALTER MATERIALIZED VIEW seen RENAME TO known")
	await(t, conn, "SELECT who FROM known ORDER BY 1", "CLERK\nclerk")
	await(t, conn, "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(600)'", "t")
	await(t, conn, outcomeOf("slow")+" AND return_message LIKE '%request'", "failed|ERROR: canceling statement due to user request")
	await(t, conn, "SELECT count(*) FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(600)'", "1")
	cluster.Run(t, conn, "DROP TASK slow; DROP DYNAMIC TABLE known")
	await(t, conn, "SELECT count(*) FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(600)'", "0")
	cluster.Expect(t, conn, "SELECT count(*) FROM secret", "0")

	cluster.Run(t, conn, "SET ROLE clerk")
	cluster.Expect(t, conn, "SELECT jobname FROM pg_task ORDER BY 1", "note\npry")
	cluster.Expect(t, conn, "SELECT DISTINCT username FROM pg_task_run_history", "clerk")
	cluster.ExpectError(t, conn, "DROP TASK idle", "42704")
	cluster.ExpectError(t, conn, "ALTER TASK note USER gpadmin", "42501")
	cluster.Run(t, conn, "CREATE TASK idle SCHEDULE '@daily' AS 'SELECT'; RESET ROLE")
	cluster.ExpectError(t, conn, "REVOKE ALL ON log FROM clerk; DROP ROLE clerk", "2BP01")
	cluster.Run(t, conn, "DROP OWNED BY clerk; DROP ROLE clerk")
	cluster.Expect(t, conn, "SELECT jobname, username, active, (SELECT count(*) FROM pg_task_run_history) FROM pg_task", "idle|gpadmin|f|0")
}

func TestTaskDefinitions(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 1}).Connect(t)
	cluster.Run(t, conn, "CREATE DATABASE other")
	cluster.Run(t, conn, `CREATE ROLE team; CREATE TASK "A b" SCHEDULE '0 0 29 2 *' DATABASE other AS 'VACUUM';
		CREATE TASK IF NOT EXISTS "A b" SCHEDULE '1 1 1 1 *' AS ''; ALTER TASK IF EXISTS none ACTIVE; DROP TASK IF EXISTS none;
		CREATE DYNAMIC TABLE d (x) AS SELECT 1 WITH NO DATA; REFRESH DYNAMIC TABLE d`)
	for sql, code := range map[string]string{
		`CREATE TASK "A b" SCHEDULE '* * * * *' AS ''`: "42710", "CREATE TASK t AS 'SELECT'": "42601", "CREATE TASK t SCHEDULE '* * * * *' AS 'SELEKT'": "42601",
		"CREATE TASK t SCHEDULE '60 seconds' AS ''": "22023", "CREATE TASK t SCHEDULE '* * * * *' DATABASE none AS ''": "3D000",
		"CREATE TASK t SCHEDULE '* * * * *' USER none AS ''": "42704", "CREATE TASK t SCHEDULE '* * * * *' USER team AS ''": "42501",
		"DROP TASK t": "42704", "DROP TASK t u": "42601", "DROP TASK IF EXISTS": "42601", "CREATE DYNAMIC TABLE e SCHEDULE 'often' AS SELECT 1": "22023",
		"CREATE DYNAMIC TABLE e (a int)": "42601", "CREATE DYNAMIC TABLE AS SELECT": "42601", "REFRESH DYNAMIC TABLE d e": "42601", "DROP DYNAMIC TABLE": "42601",
	} {
		cluster.ExpectError(t, conn, sql, code)
	}
	cluster.Run(t, conn, "DROP DATABASE other")
	task := cluster.Run(t, conn, "SELECT jobname FROM pg_task WHERE schedule = '*/5 * * * *'")
	cluster.ExpectError(t, conn, "DROP TASK "+task, "2BP01")
	cluster.Run(t, conn, "ALTER TASK "+task+" SCHEDULE '0 3 * * 7'")
	cluster.Expect(t, conn, "SELECT x, pg_get_dynamic_table_schedule('d'::regclass), dynamictablename, jobname FROM d, pg_dynamic_tables, pg_task", strings.Join([]string{"1", "0 3 * * 7", "d", task}, "|"))
}
