package session

import (
	"context"

	"troupe/gateway/activity"
	"troupe/gateway/command"
	"troupe/gateway/pgwire"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
)

// This file lists the session where others can see it, within the limits on connections and transactions.

// enter counts the session against the limits of the cluster, its database and its role.
func (s *session) enter(objects *catalog.Catalog, role, database *catalog.Object) error {
	s.activity = &activity.Session{Login: s.login, Role: s.role, LockWait: s.advisory.Waited}
	most, reserved := s.settings.Number("max_connections"), s.settings.Number("superuser_reserved_connections")
	err := s.server.Activity.Add(s.activity, func(others map[*activity.Session]bool) error {
		ofRole, inDatabase := 0, 0
		for other := range others {
			if other.Role == s.role {
				ofRole++
			}
			if other.Database == s.login.Database {
				inDatabase++
			}
		}
		switch limit := database.TraitsOrDefault().ConnectionLimit; {
		case len(others) >= most:
			return sqlerr.New(sqlerr.TooManyConnections, "sorry, too many clients already")
		case objects.IsSuperuser(s.role):
		case len(others) >= most-reserved:
			return sqlerr.New(sqlerr.TooManyConnections, "remaining connection slots are reserved for roles with the SUPERUSER attribute")
		case role.Role.ConnectionLimit >= 0 && ofRole >= role.Role.ConnectionLimit:
			return sqlerr.New(sqlerr.TooManyConnections, "too many connections for role \"%s\"", role.Key.Name)
		case limit != nil && inDatabase >= *limit:
			return sqlerr.New(sqlerr.TooManyConnections, "too many connections for database \"%s\"", s.login.Database)
		}
		return nil
	})
	s.noteIdle()
	return err
}

func (s *session) noteIdle() { s.activity.Idle(s.status, s.settings.Get("application_name")) }

// enterGroup comes before a statement takes any lock, so that nobody holds one while queued.
func (s *session) enterGroup(ctx context.Context, scope *command.Scope) error {
	return s.activity.EnterGroup(ctx, s.txn.Catalog().Role(scope.Role).Role.GroupID(), scope.OnlyLooks)
}

// mayQueue reports whether the transaction has yet to pass a group with a limit.
func (s *session) mayQueue(scope *command.Scope) bool {
	objects := s.txn.Catalog()
	role := objects.Role(scope.Role)
	if role == nil {
		return false
	}
	group := objects.Group(role.Role.GroupID())
	return group != nil && group.Group.Concurrency >= 0 && !s.activity.Admitted()
}

// watched ends a statement when its result is closed.
type watched struct {
	pgwire.Result
	statement *activity.Statement
	// request is the last that has read from it. That may have been cancelled while it sent rows.
	request context.Context
	err     error
	drained bool
}

func (w *watched) Next(ctx context.Context) (b *vector.Batch, _ error) {
	b, w.err = w.Result.Next(ctx)
	w.request, w.drained = ctx, b == nil
	return b, w.err
}

func (w *watched) Close() {
	if w.Result.Close(); w.err == nil && !w.drained && w.request != nil {
		if cause, ours := context.Cause(w.request).(*sqlerr.Error); ours { //nolint:errorlint // A cause is never wrapped.
			w.err = cause
		}
	}
	w.statement.End(w.err)
	w.statement = nil
}
