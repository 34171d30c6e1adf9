// Package session is one client's state between statements: its settings and its transaction.
package session

import (
	"context"
	"time"

	"troupe/actors/coordinator"
	"troupe/gateway/activity"
	"troupe/gateway/command"
	"troupe/gateway/pgwire"
	"troupe/gateway/setting"
	"troupe/gateway/sysview"
	"troupe/sql/catalog"
	"troupe/sql/charset"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/types"
)

type session struct {
	server sysview.Server
	login  pgwire.Login
	// role is the one that logged in.
	role     catalog.RoleID
	activity *activity.Session
	client   pgwire.Client
	settings *setting.Settings
	changes  queryChanges
	local    command.Local
	random   function.Random
	// presence holds the lock that keeps the session's database from being dropped.
	presence *coordinator.Transaction
	advisory *coordinator.Advisory

	// txn is nil between transactions, and after an error has aborted one.
	txn        *coordinator.Transaction
	txnStart   time.Time
	hasQueried bool
	// hasRun says that a statement of the transaction has run, as an earlier one of a pipeline has.
	hasRun bool
	// status is Idle unless a block has been opened with BEGIN.
	status     byte
	savepoints []savepoint

	prepared      map[string]*prepared
	cursors       map[string]*cursor
	cursorsOpened int
}

func (s *session) Parse(text string) ([]pgwire.Statement, error) {
	parsed, err := parse.Parse(text)
	statements := make([]pgwire.Statement, len(parsed))
	for i := range parsed {
		statements[i] = &statement{session: s, parsed: parsed[i]}
	}
	return statements, err
}

func (s *session) Status() byte { return s.status }

func (s *session) Reported() map[string]string { return s.settings.Reported() }

// identify checks who the session is to act as.
func (s *session) identify(objects *catalog.Catalog) (command.Identity, error) {
	id, err := command.Identify(objects, s.role, s.settings)
	if err == nil {
		s.settings.ShowSuperuser(id.Current.Role.Superuser)
	}
	return id, err
}

func (s *session) Encoding() charset.Encoding { return s.settings.Encoding() }

func (s *session) Clock() types.Clock {
	now := s.txnStart
	if s.txn == nil {
		now = time.Now()
	}
	return types.Clock{Zone: s.settings.Zone(), Now: types.TimestampOf(now)}
}

func (s *session) IdleLimit() time.Duration {
	if s.status == pgwire.Idle {
		return 0
	}
	return s.settings.Duration("idle_in_transaction_session_timeout")
}

func (s *session) Fail() {
	if len(s.savepoints) > 0 {
		_ = s.rollBackToLast() // If it fails the transaction is gone, as ROLLBACK TO will say.
	} else {
		s.client.StopPortals(0)
		s.rollback()
	}
	if s.status == pgwire.InTransaction {
		s.status = pgwire.Failed
	}
}

func (s *session) Sync(ctx context.Context) error {
	defer s.noteIdle()
	if s.status != pgwire.Idle {
		return nil
	}
	return s.commit(ctx)
}

func (s *session) Close() {
	s.rollback()
	s.closeCursors(func(*cursor) bool { return true })
	s.local.Close()
	s.advisory.Close()
	s.presence.Rollback()
	s.activity.Close()
}

func (s *session) begin() {
	if s.txn == nil {
		s.txn, s.txnStart, s.hasQueried, s.hasRun = s.advisory.Begin(), time.Now(), false, false
		s.activity.BeginTransaction(s.txnStart)
	}
}

func (s *session) commit(ctx context.Context) error {
	txn := s.txn
	if txn == nil {
		return nil
	}
	if err := s.holdCursors(ctx); err != nil {
		s.rollback()
		return err
	}
	s.txn, s.savepoints = nil, nil
	err := s.local.Commit(ctx, txn)
	s.advisory.EndTransaction()
	s.activity.EndTransaction()
	s.closeCursors(func(c *cursor) bool {
		c.committed = c.committed || err == nil
		return !c.committed
	})
	s.changes.take()
	s.settings.EndTransaction(err == nil)
	return err
}

func (s *session) rollback() {
	s.savepoints = nil
	s.closeCursors(func(c *cursor) bool { return !c.committed })
	if txn := s.txn; txn != nil {
		s.txn = nil
		txn.Rollback()
		s.local.Remote.Rollback()
		s.advisory.EndTransaction()
		s.activity.EndTransaction()
	}
	s.changes.take()
	s.settings.EndTransaction(false)
}
