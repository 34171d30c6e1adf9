package sysview

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"troupe/actors/coordinator"
	"troupe/gateway/activity"
	"troupe/slices/progress"
	"troupe/slices/task"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file shows the sessions and their locks, as PostgreSQL does, and lets one session stop another.

func init() {
	sources["pg_stat_activity"] = source{rows: (*Reader).sessions}
	sources["pg_locks"] = source{read: (*Reader).locks}
	sources["pg_stat_progress_copy"] = source{rows: (*Reader).copying}
	declareWaiting("pg_blocking_pids(int4) _int4", func(_ context.Context, r *Reader, args values) (types.Value, error) {
		waits, err := r.Node.Coordinator.Locks(false)
		var blockers []int32
		if at := slices.IndexFunc(waits, func(l coordinator.Lock) bool { return int64(l.PID) == args[0].Word }); at >= 0 {
			blockers = waits[at].Blockers
		}
		return types.ArrayValue(types.ClassInt, each(blockers, number)...), err
	})
	// Greenplum's forms take a message, which is not passed on.
	for _, args := range []string{"int4", "int4, text"} {
		declareSignal("pg_cancel_backend("+args+") bool", "cancel query", func(_ context.Context, _ *Reader, s *activity.Session, _ values) bool {
			s.Signals.Cancel()
			return true
		})
	}
	for _, args := range []string{"int4", "int4, text", "int4, int8"} {
		declareSignal("pg_terminate_backend("+args+") bool", "terminate process", terminate)
	}
	declareWaiting("troupe_cancel(int8) bool", cancelStatement)
	constant("pg_stat_clear_snapshot() void", text(""))
}

func (r *Reader) viewer() activity.Viewer { return activity.Viewer{Catalog: r.Catalog, Role: r.Role} }

func moment(t time.Time) types.Value {
	if t.IsZero() {
		return types.Null
	}
	return number(types.TimestampOf(t))
}

func (r *Reader) databaseID(name string) types.Value {
	if o := r.Catalog.Get(catalog.Key{Database: name}); o != nil {
		return number(o.ID)
	}
	return types.Null
}

// clientBackend reports whether a session is a client's, as opposed to a task's.
func clientBackend(s *activity.Session) bool { return s.Address.IsValid() }

func (r *Reader) sessions(ctx context.Context) []row {
	observe := sync.OnceValue(func() *activity.Moment { return r.observe(ctx) })
	return each(r.Activity.Sessions(), func(s *activity.Session) row {
		state := s.State()
		f := fields{
			"datid": r.databaseID(s.Database), "datname": text(s.Database), "pid": number(s.PID), "sess_id": number(s.PID), "usesysid": number(s.Role),
			"usename": text(s.User), "application_name": text(state.Application), "query": text("<insufficient privilege>"),
		}
		sees := r.viewer().Sees(s.Role) || s.PID == r.PID
		if sees {
			r.describeSession(f, s, state)
		}
		return lazy(func(column string) types.Value {
			if value, known := f[column]; known || !sees || column != "wait_event_type" && column != "wait_event" {
				return either(known, value, types.Null)
			}
			kind, event := waitEvent(s.PID, state, observe)
			return textOrNull(either(column == "wait_event", event, kind))
		})
	})
}

func (r *Reader) describeSession(f fields, s *activity.Session, state activity.SessionState) {
	f["backend_start"], f["xact_start"], f["state_change"] = moment(s.Started), moment(state.TransactionStart), moment(state.Changed)
	f["state"], f["query"], f["backend_type"] = text(state.Describe()), text(""), text(either(clientBackend(s), "client backend", "background worker"))
	if clientBackend(s) {
		f["client_addr"], f["client_port"] = must(types.Parse(must(types.Lookup("inet", nil)), []byte(s.Address.Addr().Unmap().WithZone("").String()))), number(int(s.Address.Port()))
	}
	if st := state.Statement; st != nil {
		f["query"], f["query_start"], f["query_id"] = text(st.Text()), moment(st.Started), number(st.ID)
	}
	if group := r.Catalog.Group(state.Group); group != nil && !state.TransactionStart.IsZero() {
		f["rsgid"], f["rsgname"] = number(group.ID), text(group.Key.Name)
	}
}

func waitEvent(pid int32, state activity.SessionState, observe func() *activity.Moment) (kind, event string) {
	switch {
	case !state.Active:
		return "Client", "ClientRead"
	case !state.Queued.IsZero():
		return "ResourceGroup", "ResourceGroup"
	}
	if wait, waits := observe().Waits[pid]; waits {
		return "Lock", lockType(wait)
	}
	for _, q := range observe().Running(func(id int64, _ int32) bool { return id == state.Statement.ID }) {
		in := func(state task.State) bool {
			return slices.ContainsFunc(q.Run.QEs, func(qe progress.QE) bool { return qe.State == state })
		}
		switch {
		case q.State == progress.Queued:
			return "ResourceGroup", "Memory"
		case in(task.Running) || in(task.Ready):
		case in(task.OnClient):
			return "Client", either(state.Statement.Copy.Load() != nil && state.Statement.Copy.Load().From, "ClientRead", "ClientWrite")
		case in(task.Sleeping):
			return "Timeout", "PgSleep"
		}
	}
	return "", ""
}

func lockType(l coordinator.Lock) string {
	switch {
	case l.XID != 0:
		return "transactionid"
	case l.Advisory.Parts != 0:
		return "advisory"
	case l.Object.Name != "" && l.Object.Database != catalog.Global:
		return "relation"
	}
	return "object"
}

func (r *Reader) locks(context.Context) (rows []row, err error) {
	locks, err := r.Node.Coordinator.Locks(true)
	for _, l := range locks {
		f := fields{
			"locktype": text(lockType(l)), "pid": number(l.PID), "mppsessionid": number(l.PID), "mode": text(l.Mode.String()),
			"granted": flag(l.Since.IsZero()), "waitstart": moment(l.Since), "virtualtransaction": text(fmt.Sprint(l.PID, "/0")),
		}
		for _, column := range []string{"database", "relation", "page", "tuple", "transactionid", "classid", "objid", "objsubid"} {
			f[column] = types.Null
		}
		if r.describeLock(f, l) {
			rows = append(rows, f)
		}
	}
	return rows, err
}

// describeLock fills in what a lock is on, and reports whether PostgreSQL would have such a lock.
func (r *Reader) describeLock(f fields, l coordinator.Lock) bool {
	o, waits := r.Catalog.Get(l.Object), !l.Since.IsZero()
	switch lockType(l) {
	case "transactionid":
		f["transactionid"], f["mode"] = number(uint32(l.XID)), text(either(waits, "ShareLock", "ExclusiveLock"))
	case "advisory":
		high, low := uint32(l.Advisory.Values[0]), uint32(l.Advisory.Values[1])
		if l.Advisory.Parts == 1 {
			high, low = uint32(l.Advisory.Values[0]>>32), high
		}
		f["database"], f["classid"], f["objid"], f["objsubid"] = r.databaseID(l.Object.Database), number(high), number(low), number(l.Advisory.Parts)
	case "relation":
		// Another transaction's new table has no oid here yet.
		if f["database"] = r.databaseID(l.Object.Database); o != nil {
			f["relation"] = number(o.ID)
		}
	default:
		if o != nil {
			f["objid"], f["objsubid"] = number(o.ID), number(0)
		}
		// Every session holds one on its database.
		return waits || l.Object.Schema != ""
	}
	return true
}

func (r *Reader) copying(context.Context) (rows []row) {
	for _, s := range r.Activity.Sessions() {
		state := s.State()
		if state.Statement == nil || !r.viewer().Sees(s.Role) {
			continue
		} else if c := state.Statement.Copy.Load(); c != nil {
			rows = append(rows, values{
				number(s.PID), r.databaseID(s.Database), text(s.Database), number(c.Relation), text(either(c.From, "COPY FROM", "COPY TO")),
				text(either(c.File, "FILE", "PIPE")), number(c.Bytes.Load()), number(c.TotalBytes), number(c.Rows.Load()), number(0),
			})
		}
	}
	return rows
}

func (r *Reader) maySignal(s *activity.Session, verb string) error {
	if s.PID == r.PID || r.viewer().Signals(s.Role) {
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to %s", verb).
		WithDetail("It needs the rights of the session's role or of pg_signal_backend, and a superuser's session needs a superuser.")
}

// declareSignal declares a function that is false if there is no such session.
func declareSignal(signature, verb string, send func(context.Context, *Reader, *activity.Session, values) bool) {
	declareWaiting(signature, func(ctx context.Context, r *Reader, args values) (types.Value, error) {
		s := r.Activity.Session(int32(args[0].Word))
		if s == nil || s.Signals == nil {
			return flag(false), nil
		} else if err := r.maySignal(s, verb); err != nil {
			return types.Null, err
		}
		return flag(send(ctx, r, s, args)), nil
	})
}

// terminate waits for the session's end if it is given a number of milliseconds.
func terminate(ctx context.Context, r *Reader, s *activity.Session, args values) bool {
	s.Signals.Terminate()
	if len(args) < 2 || args[1].Word <= 0 {
		return true
	}
	for started := time.Now(); r.Activity.Session(s.PID) == s; time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil || time.Since(started).Milliseconds() > args[1].Word {
			return false
		}
	}
	return true
}

// cancelStatement takes a pid or a query id, and is false if no such statement is running.
func cancelStatement(_ context.Context, r *Reader, args values) (types.Value, error) {
	r.Statement.Watches()
	st := r.Activity.Statement(args[0].Word)
	if st == nil || st == r.Statement {
		return flag(false), nil
	} else if err := r.maySignal(st.Session(), "cancel query"); err != nil {
		return types.Null, err
	}
	return flag(st.Cancel()), nil
}
