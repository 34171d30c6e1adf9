package sysview

import (
	"context"
	"time"

	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/types"
)

// This file shows tasks. Their commands may hold secrets, so a role sees only those of roles whose rights it has.

func init() {
	sources["pg_task"] = source{rows: (*Reader).tasks}
	sources["pg_task_run_history"] = source{rows: (*Reader).taskRuns}
	ofObject("pg_get_dynamic_table_schedule(oid) text", (*catalog.Object).IsDynamic, func(_ *Reader, o *catalog.Object, _ values) types.Value {
		return text(o.AsTask().Schedule)
	})
}

func (r *Reader) tasks(context.Context) (rows []row) {
	for _, o := range r.Catalog.Scheduled() {
		if task, owner := o.AsTask(), r.Catalog.Role(o.Owner()); owner != nil && r.Catalog.HasRightsOf(r.Role, o.Owner()) {
			rows = append(rows, fields{
				"jobid": number(o.ID), "jobname": text(task.Name), "schedule": text(task.Schedule), "command": text(parse.WithoutSecrets(task.Command)),
				"nodeport": number(r.Port), "database": text(task.Database), "username": text(owner.Key.Name), "active": flag(!task.Paused),
			})
		}
	}
	return rows
}

func (r *Reader) taskRuns(context.Context) (rows []row) {
	moment := func(micros int64) types.Value {
		return either(micros == 0, types.Null, number(types.TimestampOf(time.UnixMicro(micros))))
	}
	for _, run := range r.Node.Coordinator.TaskRuns.All() {
		if r.Catalog.ByID(run.Task) != nil && r.Catalog.HasRightsOf(r.Role, catalog.RoleID(run.Role)) {
			rows = append(rows, fields{
				"runid": number(run.ID), "jobid": number(run.Task), "job_pid": number(run.PID), "database": text(run.Database), "username": text(run.User),
				"command": text(run.Command), "status": text(run.Status), "return_message": textOrNull(run.Message),
				"start_time": moment(run.StartMicros), "end_time": moment(run.EndMicros),
			})
		}
	}
	return rows
}

// upkeepOptions returns those with which CREATE MATERIALIZED VIEW makes an incremental view or a dynamic table.
func upkeepOptions(m *catalog.Materialized) (options []string) {
	if m != nil && m.Incremental {
		options = append(options, "incremental=true")
	}
	if m != nil && m.Schedule != "" {
		options = append(options, "schedule="+m.Schedule)
	}
	if m != nil && m.Paused {
		options = append(options, "paused=true")
	}
	return options
}
