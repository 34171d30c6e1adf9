package activity

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"troupe/actors/dispatch"
	"troupe/gateway/pgwire"
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/parse"
)

const (
	// maxShownBytes is how much of a statement's text is shown.
	maxShownBytes = 8 << 10
	// A statement that looks at others is shown once it has run for glanceTime, since it must be doing more than that.
	glanceTime = 2 * time.Second
)

// Statement is one that a client has sent, with all that it runs. Its methods accept nil, for Troupe's own statements.
type Statement struct {
	ID      int64
	Started time.Time
	// Copy is set while it is a COPY.
	Copy atomic.Pointer[Copy]

	session *Session
	source  string
	shown   string
	// censored says that shown leaves strings out. An error or a plan might quote those.
	censored bool
	show     sync.Once
	// seen says that its id has been shown, and watches that it is a look at other statements.
	seen, watches atomic.Bool

	// The session's lock guards the rest. holders counts the reasons why it has not ended.
	holders int
	ended   time.Time
	err     error
	group   uint64
	// flights has the plans that are running, outermost first, and longest is the longest of the others.
	flights []*flight
	longest *flight
	// explained has the plans that EXPLAIN ANALYZE wants advice on, each with its last flight.
	explained map[*plan.Plan]*flight
	// lockWait is the session's total at the start, and then the statement's own once it has ended.
	queueWait, lockWait time.Duration
}

type flight struct {
	*dispatch.Flight
	// role is the one that runs it, which differs from the session's in a SECURITY DEFINER function.
	role   catalog.RoleID
	cancel context.CancelCauseFunc
}

// Begin starts the session's next statement, which must be ended.
func (s *Session) Begin(text string) *Statement {
	r := s.registry
	st := &Statement{
		ID: int64(r.node.Coordinator.Link.Epoch)*idsPerEpoch + r.begun.Add(1)%idsPerEpoch, Started: time.Now(),
		session: s, source: text, holders: 1, lockWait: s.LockWait(),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open, s.state.Statement, s.state.Active, s.state.Changed = append(s.open, st), st, true, st.Started
	return st
}

// Text returns the statement as it may be shown.
func (st *Statement) Text() string {
	st.show.Do(func() {
		st.shown = parse.WithoutSecrets(st.source)
		if st.censored, st.source = st.shown != st.source, ""; len(st.shown) > maxShownBytes {
			st.shown = strings.ToValidUTF8(st.shown[:maxShownBytes], "") + "..."
		}
	})
	return st.shown
}

// Watches keeps a statement that looks at others out of what they see, if it is brief.
func (st *Statement) Watches() {
	if st != nil {
		st.watches.Store(true)
	}
}

func (st *Statement) onlyWatches(at time.Time) bool {
	return st.watches.Load() && at.Sub(st.Started) < glanceTime
}

// Hold keeps the statement from ending until End has been called once more.
func (st *Statement) Hold() {
	if st != nil {
		st.session.mu.Lock()
		defer st.session.mu.Unlock()
		st.holders++
	}
}

// End notes an outcome. The first error stands.
func (st *Statement) End(err error) {
	if st == nil {
		return
	}
	s := st.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if st.err == nil {
		st.err = err
	}
	if st.holders--; st.holders != 0 || !st.ended.IsZero() {
		return
	}
	st.ended, st.lockWait, st.group = time.Now(), s.LockWait()-st.lockWait, s.state.Group
	s.open = slices.DeleteFunc(s.open, func(other *Statement) bool { return other == st })
	if st.err != nil {
		s.registry.failed.Add(1)
	}
	// Under the same lock, so that a watcher finds it either running or in the history.
	if st.worthKeeping() {
		s.registry.history.add(st.view())
	}
	st.longest = nil
}

// EndDescribing is End for a statement that has only been prepared. That is no news unless it has failed or waited.
func (st *Statement) EndDescribing(err error) {
	if err == nil && time.Since(st.Started) < longTime {
		st.watches.Store(true)
	}
	st.End(err)
}

// Group returns the id of the resource group that the statement runs in.
func (st *Statement) Group() uint64 {
	if st == nil {
		return catalog.AdminGroup
	}
	return st.session.State().Group
}

// Bypass gives up the slot of a transaction that has turned out too small to need one.
func (st *Statement) Bypass() {
	if st != nil {
		st.session.mu.Lock()
		defer st.session.mu.Unlock()
		st.session.leaveGroup()
	}
}

// Fly runs one of the statement's plans, as a role, where watchers can see it.
func (st *Statement) Fly(ctx context.Context, p *plan.Plan, role catalog.RoleID, run func(context.Context, *dispatch.Flight) error) error {
	f := &flight{Flight: dispatch.NewFlight(p), role: role}
	if st == nil {
		return run(ctx, f.Flight)
	}
	s := st.session
	s.mu.Lock()
	// Only what has been held outlasts its request, and so needs a way of its own to be cancelled.
	if st.flights = append(st.flights, f); st.holders > 1 || s.state.Statement != st {
		ctx, f.cancel = context.WithCancelCause(ctx)
		defer f.cancel(nil)
	}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		st.flights = slices.DeleteFunc(st.flights, func(other *flight) bool { return other == f })
		if st.longest == nil || f.State().Elapsed() > st.longest.State().Elapsed() {
			st.longest = f
		}
		if _, wanted := st.explained[p]; wanted {
			st.explained[p] = f
		}
	}()
	return run(ctx, f.Flight)
}

// Cancel stops the statement, but never a later one of its session, and reports whether it was running.
func (st *Statement) Cancel() bool {
	s := st.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state.Statement == st && s.state.Active && st.ended.IsZero() {
		s.Signals.Cancel()
	}
	for _, f := range st.flights {
		if f.cancel != nil {
			f.cancel(pgwire.ErrCanceled)
		}
	}
	return st.ended.IsZero()
}

// Session returns the statement's.
func (st *Statement) Session() *Session { return st.session }

// Statement returns the running one that has an id or, given a pid, that session's latest. It may be nil.
func (r *Registry) Statement(id int64) *Statement {
	for _, v := range slices.Backward(r.running()) {
		if v.ID == id || int64(v.session.PID) == id {
			return v.Statement
		}
	}
	return nil
}
