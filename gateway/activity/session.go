package activity

import (
	"context"
	"sync"
	"time"

	"troupe/actors/agent"
	"troupe/actors/node"
	"troupe/gateway/pgwire"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// Session is what others may know of a client.
type Session struct {
	pgwire.Login
	Role    catalog.RoleID
	Started time.Time
	// LockWait returns how long it has waited for locks in all.
	LockWait func() time.Duration

	registry *Registry

	mu    sync.Mutex
	state SessionState
	// open has the statements that have not ended. A cursor's outlasts later ones.
	open []*Statement
	// hasSlot says that the transaction counts against its group, and hadSlot that it has or did.
	hasSlot, hadSlot bool
}

// SessionState is the part of a session that changes.
type SessionState struct {
	// Active says that a request is being served. Status is that of the transaction after the last.
	Active      bool
	Status      byte
	Application string
	// TransactionStart is zero between transactions.
	TransactionStart, Changed time.Time
	// Group is that of the transaction's slot, or of the role if it has none. Queued is when it began to wait for one, or zero.
	Group  uint64
	Queued time.Time
	// Statement is the latest, or nil.
	Statement *Statement
}

// Describe returns the state as pg_stat_activity words it.
func (s SessionState) Describe() string {
	switch {
	case s.Active:
		return "active"
	case s.Status == pgwire.InTransaction:
		return "idle in transaction"
	case s.Status == pgwire.Failed:
		return "idle in transaction (aborted)"
	}
	return "idle"
}

// Add lists a session, if those that are there pass a test.
func (r *Registry) Add(s *Session, admit func(others map[*Session]bool) error) error {
	s.registry, s.Started = r, time.Now()
	s.state.Changed = s.Started
	r.mu.Lock()
	defer r.mu.Unlock()
	err := admit(r.sessions)
	if err == nil {
		r.sessions[s] = true
	}
	return err
}

// Close takes the session off the list.
func (s *Session) Close() {
	s.registry.mu.Lock()
	defer s.registry.mu.Unlock()
	delete(s.registry.sessions, s)
}

// State returns the session as it is now.
func (s *Session) State() SessionState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// Idle notes the end of a request.
func (s *Session) Idle(status byte, application string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Active, s.state.Status, s.state.Application, s.state.Changed = false, status, application, time.Now()
}

// BeginTransaction notes the start of one.
func (s *Session) BeginTransaction(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.TransactionStart = at
}

// EndTransaction gives up its slot.
func (s *Session) EndTransaction() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.TransactionStart, s.hadSlot = time.Time{}, false
	s.leaveGroup()
}

func (s *Session) leaveGroup() {
	if s.hasSlot {
		s.hasSlot = false
		s.registry.node.Queues.Leave(s.state.Group)
	}
}

// Admitted reports whether the transaction is past its group's queue.
func (s *Session) Admitted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hadSlot
}

// EnterGroup waits until the transaction has a slot. It goes on without one if the group is full and the statement is exempt.
func (s *Session) EnterGroup(ctx context.Context, group uint64, exempt func() bool) error {
	queues := s.registry.node.Queues
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hadSlot {
		return nil
	}
	if s.state.Group = group; !queues.TryEnter(group) {
		if exempt() {
			return nil
		}
		statement, since := s.state.Statement, time.Now()
		s.state.Queued = since
		s.mu.Unlock()
		err := queues.Enter(ctx, group)
		s.mu.Lock()
		s.state.Queued, statement.queueWait = time.Time{}, statement.queueWait+time.Since(since)
		if err != nil {
			return err
		}
	}
	s.hasSlot, s.hadSlot = true, true
	return nil
}

// Move takes a running transaction, and its queries, to another group.
func (s *Session) Move(ctx context.Context, to *catalog.Object) error {
	leader := s.registry.node
	request := agent.Request{Regroup: new(node.ShareOf(to))}
	s.mu.Lock()
	var err error = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "process %d is not running in a resource group", s.PID)
	if s.hasSlot {
		err = leader.Queues.Move(s.state.Group, to.ID)
	}
	if err == nil {
		s.state.Group = to.ID
		for _, statement := range s.open {
			for _, f := range statement.flights {
				request.Queries = append(request.Queries, f.State().Run.Query)
			}
		}
	}
	s.mu.Unlock()
	if err == nil {
		leader.Collector.Collect(ctx, request)
	}
	return err
}
