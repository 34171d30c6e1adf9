package failover

import (
	"testing"

	"troupe/testcluster/cluster"
)

func TestTasksAndViewsGoOnAtTheStandby(t *testing.T) {
	t.Parallel()
	h := cluster.StartHosts(t, 3, 3)
	cluster.Run(t, h.Connect(), `CREATE TABLE log (at timestamptz); CREATE TABLE marker (a int);
		CREATE INCREMENTAL MATERIALIZED VIEW logged AS SELECT count(*) FROM log;
		CREATE DYNAMIC TABLE marked SCHEDULE '1 second' AS SELECT count(*) FROM marker;
		CREATE TASK note SCHEDULE '1 second' AS 'INSERT INTO log VALUES (now())'; CREATE TASK slow SCHEDULE '1 second' AS 'SELECT pg_sleep(600)'`)
	h.AwaitRows("SELECT count(DISTINCT status), count(DISTINCT jobid) FROM pg_task_run_history", "2|3")
	h.AwaitRows("SELECT count > 0 FROM logged", "t")
	h.Kill(h.Coordinator())
	h.AwaitRows("SELECT status, end_time IS NULL FROM pg_task_run_history WHERE command LIKE '%sleep%' ORDER BY runid", "failed|t\nrunning|t")
	h.AwaitRows("INSERT INTO marker VALUES (1) RETURNING a", "1")
	h.AwaitRows("SELECT count > 0 FROM marked", "t")
	h.AwaitRows("SELECT max(at) > (SELECT max(start_time) FROM pg_task_run_history WHERE command LIKE '%sleep%') FROM log", "t")
	// Each row is from a run that the history has, so no other host has run the task.
	h.AwaitRows("SELECT count = (SELECT count(*) FROM log), count <= (SELECT count(*) FROM pg_task_run_history WHERE command LIKE 'INSERT%') FROM logged", "t|t")
}
