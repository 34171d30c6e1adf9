package activity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"troupe/actors/agent"
	"troupe/actors/coordinator"
	"troupe/actors/dispatch"
	"troupe/slices/explain"
	"troupe/slices/plan"
	"troupe/slices/progress"
	"troupe/slices/task"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// view is a statement at one moment.
type view struct {
	*Statement
	ended               time.Time
	err                 error
	group               uint64
	queued              time.Time
	queueWait, lockWait time.Duration
	// shown is the outermost plan that is running, or else the longest that has run, or nil.
	shown *flight
}

// view needs the session's lock.
func (st *Statement) view() view {
	s := st.session
	v := view{Statement: st, ended: st.ended, err: st.err, group: st.group, queueWait: st.queueWait, lockWait: st.lockWait, shown: st.longest}
	if st.ended.IsZero() {
		if v.group, v.lockWait = s.state.Group, s.LockWait()-st.lockWait; s.state.Statement == st {
			v.queued = s.state.Queued
		}
	}
	if len(st.flights) > 0 {
		v.shown = st.flights[0]
	}
	return v
}

func (r *Registry) running() (all []view) {
	for _, s := range r.Sessions() {
		s.mu.Lock()
		for _, st := range s.open {
			all = append(all, st.view())
		}
		s.mu.Unlock()
	}
	slices.SortFunc(all, func(a, b view) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// Moment is the running statements, with all that the hosts and the table of locks say of them.
type Moment struct {
	Hosts agent.Collection
	// Waits has the lock that each session waits for, by pid.
	Waits map[int32]coordinator.Lock

	registry *Registry
	viewer   Viewer
	views    []view
}

// Observe asks every host once. It leaves out the statements that the viewer may not see, and those that only watch.
func (r *Registry) Observe(ctx context.Context, viewer Viewer) *Moment {
	m := &Moment{registry: r, viewer: viewer, Waits: map[int32]coordinator.Lock{}}
	m.views = slices.DeleteFunc(r.running(), func(v view) bool { return v.onlyWatches(time.Now()) || !viewer.Sees(v.session.Role) })
	// A failure means that the caller has been cancelled, or that the coordinator is stopping.
	_ = task.Blocking(ctx, func() error {
		m.Hosts = r.node.Collector.Collect(ctx, agent.Request{})
		waits, _ := r.node.Coordinator.Locks(false)
		for _, wait := range waits {
			m.Waits[wait.PID] = wait
		}
		return nil
	})
	return m
}

// Running is a statement that has not ended.
type Running struct {
	progress.Query
	// Run has no plan if the statement has yet to run one, or if the viewer may not see it.
	Run progress.Run
}

// Running reports on the statements that pass a test, oldest first.
func (m *Moment) Running(wanted func(id int64, pid int32) bool) (all []Running) {
	for _, v := range m.views {
		if wanted == nil || wanted(v.ID, v.session.PID) {
			v.seen.Store(true)
			all = append(all, m.report(v))
		}
	}
	return all
}

func (m *Moment) report(v view) Running {
	s, objects := v.session, m.registry.node.Coordinator.Catalog()
	r := Running{Query: progress.Query{
		ID: v.ID, PID: s.PID, User: s.User, Database: s.Database, Text: v.Text(), State: progress.Running,
		Started: v.Started, Seconds: cmp.Or(v.ended, time.Now()).Sub(v.Started).Seconds(), Advice: []progress.Advice{},
	}}
	group := objects.Group(v.group)
	if group != nil {
		r.Group = group.Key.Name
	}
	m.adviseOnWaits(&r.Query, v, group)
	if v.shown != nil && (m.viewer.Catalog == nil || m.viewer.Sees(v.shown.role)) {
		r.Run = m.describe(&r.Query, v.shown.State(), v.censored)
	}
	if r.Progress == 1 { // That plan is over, and nothing says how much else there is to do.
		r.Progress = 0
	}
	switch {
	case v.ended.IsZero():
		if len(r.Advice) > 0 && r.Advice[0].Cause == progress.Client && r.Plan[0].State == progress.Waiting {
			r.State = progress.Waiting
		}
	case v.err == nil:
		r.State, r.Progress = progress.Done, 1
	case sqlerr.Is(v.err, sqlerr.QueryCanceled) || sqlerr.Is(v.err, sqlerr.AdminShutdown) || errors.Is(v.err, context.Canceled):
		r.State, r.Error = progress.Cancelled, shownError(v)
	default:
		r.State, r.Error = progress.Failed, shownError(v)
	}
	return r
}

func shownError(v view) string {
	const longest = 1 << 10
	e := sqlerr.From(v.err)
	if v.censored {
		return string(e.Code)
	}
	return string(e.Code) + ": " + strings.ToValidUTF8(e.Message[:min(len(e.Message), longest)], "")
}

// describe adds a flight to a report.
func (m *Moment) describe(q *progress.Query, f dispatch.FlightState, censored bool) progress.Run {
	addresses, self := m.registry.node.Registry.Current().Hosts, m.registry.node.Watch.Self
	hostOf := func(segment int) int {
		if segment+1 < len(f.Hosts) {
			return f.Hosts[segment+1]
		}
		return self
	}
	run := progress.Run{Plan: f.Plan, Steps: explain.Steps(f.Plan, types.Zone{}), Elapsed: f.Elapsed(), Host: func(segment int) string { return addresses[hostOf(segment)] }}
	if censored {
		for i := range run.Steps {
			run.Steps[i].Details = nil
		}
	}
	hosts := m.Hosts
	if !f.Landed.IsZero() {
		hosts = nil
	}
	run.QEs = hosts.QEs(f.Run, f.Ended)
	for number, host := range hosts {
		if host.Stale && slices.ContainsFunc(f.Plan.Segments(), func(segment int) bool { return hostOf(segment) == number }) {
			q.Advice = append(q.Advice, *progress.Advise(progress.StaleHost, progress.NoNode, "Host %s does not answer, so its figures are stale.", host.Address))
		}
	}
	if waited := cmp.Or(f.Admitted, f.Landed, time.Now()).Sub(f.Started).Seconds(); f.Queued {
		q.State, q.Advice = progress.Queued, append(q.Advice, *progress.Advise(progress.Queue, progress.NoNode,
			"The query has been queued for %s, until other large queries leave it memory.", progress.Duration(waited)))
	} else if waited >= progress.Noticeable.Seconds() {
		q.Advice = append(q.Advice, *progress.Advise(progress.Queue, progress.NoNode, "The query waited %s for memory, or for its segments.", progress.Duration(waited)))
	}
	q.Describe(run)
	return run
}

func (m *Moment) adviseOnWaits(q *progress.Query, v view, group *catalog.Object) {
	advise := func(cause progress.Cause, format string, args ...any) {
		q.Advice = append(q.Advice, *progress.Advise(cause, progress.NoNode, format, args...))
	}
	matters := func(wait time.Duration) bool { return wait >= progress.Noticeable && wait.Seconds() >= q.Seconds/10 }
	if wait, waits := m.Waits[q.PID]; waits && v.session.State().Statement == v.Statement {
		q.State = progress.Waiting
		advise(progress.Lock, "The query has waited %s for %s, behind %s.", progress.Duration(time.Since(wait.Since).Seconds()), describeLock(wait), m.describeBlockers(wait))
	} else if matters(v.lockWait) {
		advise(progress.Lock, "The query waited %s for locks of other transactions.", progress.Duration(v.lockWait.Seconds()))
	}
	if !v.queued.IsZero() && group != nil {
		status := m.registry.node.Queues.Status(v.group)
		q.State = progress.Queued
		advise(progress.Queue, "The query has been queued for %s in resource group %s, which runs %d of %d allowed transactions and has %d queued.",
			progress.Duration(time.Since(v.queued).Seconds()), q.Group, status.Running, group.Group.Concurrency, status.Queueing)
	} else if matters(v.queueWait) {
		advise(progress.Queue, "The query was queued for %s in its resource group.", progress.Duration(v.queueWait.Seconds()))
	}
}

func describeLock(l coordinator.Lock) string {
	switch key := l.Object; {
	case l.XID != 0:
		return "the lock on a row or key"
	case l.Advisory != function.AdvisoryKey{}:
		return "an advisory lock"
	case key.Database == catalog.Global || key.Name == "":
		return fmt.Sprintf("%s on %s", l.Mode, cmp.Or(key.Name, key.Schema, key.Database))
	default:
		return fmt.Sprintf("%s on %s.%s", l.Mode, key.Schema, key.Name)
	}
}

// describeBlockers names the first, and whoever is at the head of the chain.
func (m *Moment) describeBlockers(wait coordinator.Lock) string {
	if len(wait.Blockers) == 0 {
		return "a transaction that is ending"
	}
	text, head := m.describeSession(wait.Blockers[0]), wait.Blockers[0]
	if others := len(wait.Blockers) - 1; others > 0 {
		text += fmt.Sprintf(" and %d more", others)
	}
	for steps := len(m.Waits); steps > 0 && len(m.Waits[head].Blockers) > 0; steps-- {
		head = m.Waits[head].Blockers[0]
	}
	if head != wait.Blockers[0] {
		text += ", which in turn waits for " + m.describeSession(head)
	}
	return text
}

func (m *Moment) describeSession(pid int32) string {
	s := m.registry.Session(pid)
	if s == nil {
		return "Troupe's own work"
	} else if !m.viewer.Sees(s.Role) {
		return fmt.Sprintf("pid %d (%s)", pid, s.User)
	}
	state := s.State()
	return fmt.Sprintf("pid %d (%s, %s for %s)", pid, s.User, state.Describe(), progress.Duration(time.Since(state.Changed).Seconds()))
}

// AdviseOn runs one of the statement's plans to its end, and returns the advice on that one, whatever others the statement has.
func (st *Statement) AdviseOn(p *plan.Plan, run func() error) ([]progress.Advice, error) {
	if st == nil {
		return nil, run()
	}
	s := st.session
	s.mu.Lock()
	if st.explained == nil {
		st.explained = map[*plan.Plan]*flight{}
	}
	st.explained[p] = nil
	s.mu.Unlock()
	err := run()
	s.mu.Lock()
	v := st.view()
	v.shown = st.explained[p]
	delete(st.explained, p)
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return (&Moment{registry: s.registry}).report(v).Advice, nil
}
