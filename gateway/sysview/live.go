package sysview

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"troupe/gateway/activity"
	"troupe/slices/explain"
	"troupe/slices/progress"
	"troupe/sql/function"
	"troupe/sql/types"
)

// This file shows the inside of the statements that are running, and of those in the history.

func init() {
	sources["troupe_queries"] = source{rows: (*Reader).queries}
	sources["troupe_gangs"] = source{rows: (*Reader).gangs}
	sources["troupe_supervisors"] = source{rows: (*Reader).supervisors}
	sources["gp_workfile_entries"] = source{rows: (*Reader).workfiles}
	declareWaiting("troupe_query(int8) json", func(ctx context.Context, r *Reader, args values) (types.Value, error) {
		r.Statement.Watches()
		q, found, err := r.Activity.Find(ctx, r.viewer(), args[0].Word)
		return either(found, jsonOf(q), types.Null), err
	})
	declareRows("pg_query_state(int4) pid:int4 frame_number:int4 query_text:text plan:text leader_pid:int4", queryState)
}

// Watches reports whether a function is one of those that look at other statements, or stop them.
func Watches(name string) bool {
	return slices.Contains([]string{
		"troupe_query", "troupe_cancel", "pg_query_state", "pg_blocking_pids", "pg_cancel_backend", "pg_terminate_backend", "pg_backend_pid", "pg_resgroup_move_query", "set_config",
	}, name)
}

func jsonOf(q progress.Query) types.Value { return text(string(must(json.Marshal(q)))) }

// observe gives all of a statement's tables the same moment.
func (r *Reader) observe(ctx context.Context) *activity.Moment {
	r.Statement.Watches()
	if r.moment.Load() == nil {
		r.moment.CompareAndSwap(nil, r.Activity.Observe(ctx, r.viewer()))
	}
	return r.moment.Load()
}

func (r *Reader) queries(ctx context.Context) (rows []row) {
	listed := map[int64]bool{}
	add := func(q progress.Query) {
		if listed[q.ID] {
			return // It has ended meanwhile.
		}
		listed[q.ID], q.Plan = true, nil
		var advice progress.Advice
		if len(q.Advice) > 0 {
			advice = q.Advice[0]
		}
		plain := values{
			number(q.ID), number(q.PID), text(q.User), text(q.Database), text(q.Group), text(q.Text), text(q.State), textOrNull(q.Error), moment(q.Started),
			types.FloatValue(q.Seconds), types.FloatValue(q.Progress), types.FloatValue(q.CPUSeconds), number(q.MemoryBytes), number(q.SpilledBytes),
			number(q.MotionBytes), textOrNull(string(advice.Cause)), textOrNull(advice.Text),
		}
		rows = append(rows, extended{plain, func() types.Value { return jsonOf(q) }})
	}
	for _, running := range r.observe(ctx).Running(nil) {
		add(running.Query)
	}
	for _, past := range r.Activity.History(r.viewer()) {
		add(past.Query)
	}
	return rows
}

func queryState(r *Reader, s *function.Series) error {
	var running []activity.Running
	err := waitIn(s.Env, func(ctx context.Context) error {
		r.Statement.Watches()
		running = r.Activity.Observe(ctx, r.viewer()).Running(func(_ int64, pid int32) bool { return int64(pid) == s.Args[0].Word })
		return nil
	})
	for frame := 0; frame < len(running) && err == nil; frame++ {
		q := running[frame]
		err = s.AddRecord(number(q.PID), number(frame), text(q.Text), text(strings.Join(q.Lines(), "\n")), types.Null)
	}
	return err
}

func (r *Reader) gangs(ctx context.Context) (rows []row) {
	for _, q := range r.observe(ctx).Running(nil) {
		leaves := map[int]bool{}
		for _, step := range q.Run.Steps {
			leaves[step.ID] = len(step.Inputs) == 0
		}
		for _, qe := range q.Run.QEs {
			var read int64
			for _, o := range qe.Operators {
				read += either(leaves[o.ID], o.Rows, 0)
			}
			rows = append(rows, values{
				number(q.ID), number(q.PID), text(q.User), text(q.Database), text(q.Text), types.FloatValue(q.Seconds),
				number(qe.Slice), text(explain.SliceTitle(q.Run.Plan, qe.Slice)), number(qe.Segment),
				text(either(qe.Stale, "stale", qe.Status())), number(read), number(qe.Operators[0].Rows), number(qe.PeakBytes), textOrNull(qe.State.Wait()),
			})
		}
	}
	return rows
}

func (r *Reader) supervisors(ctx context.Context) (rows []row) {
	for _, host := range r.observe(ctx).Hosts {
		for _, s := range host.Supervisors {
			// A failure's text may quote a user's data.
			failure := either(r.Catalog.IsSuperuser(r.Role), textOrNull(s.LastFailure), types.Null)
			rows = append(rows, values{
				text(host.Address), flag(host.Stale), number(s.Segment), number(s.Term), number(s.Restarts), failure, number(s.Gangs), number(s.QEs), number(s.FailedGangs),
			})
		}
	}
	return rows
}

func (r *Reader) workfiles(ctx context.Context) (rows []row) {
	for _, q := range r.observe(ctx).Running(nil) {
		titles := map[int]string{}
		for _, step := range q.Run.Steps {
			titles[step.ID], _, _ = strings.Cut(step.Title, "  (")
		}
		for _, qe := range q.Run.QEs {
			for _, o := range qe.Operators {
				if o.Files > 0 && qe.Status() != progress.Done {
					rows = append(rows, values{
						text(q.Database), number(q.PID), number(q.PID), number(int32(q.ID % 1e9)), text(q.User), text(q.Text),
						number(qe.Segment), number(qe.Slice), text(titles[o.ID]), number(o.FileBytes), number(o.Files), types.Null,
					})
				}
			}
		}
	}
	return rows
}
