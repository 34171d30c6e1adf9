// Package session is one client's state between statements: its settings and its transaction.
package session

import (
	"context"
	"maps"
	"time"

	"troupe/actors/coordinator"
	"troupe/dtx/lock"
	"troupe/gateway/auth"
	"troupe/gateway/command"
	"troupe/gateway/pgwire"
	"troupe/gateway/setting"
	"troupe/gateway/sysview"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Backend opens the sessions of a server.
type Backend struct{ Server sysview.Server }

type session struct {
	server   sysview.Server
	login    pgwire.Login
	client   pgwire.Client
	settings *setting.Settings
	changes  queryChanges
	local    command.Local
	random   function.Random
	// presence holds the lock that keeps the session's database from being dropped.
	presence *coordinator.Transaction

	// txn is nil between transactions, and after an error has aborted one.
	txn        *coordinator.Transaction
	txnStart   time.Time
	hasQueried bool
	// status is Idle unless a block has been opened with BEGIN.
	status     byte
	savepoints []savepoint

	prepared      map[string]*prepared
	cursors       map[string]*cursor
	cursorsOpened int
}

// Verifier returns the stored password of a role, unless it has none that is valid.
func (b Backend) Verifier(user string) (auth.Verifier, bool) {
	role := b.Server.Node.Coordinator.Catalog().Get(catalog.RoleKey(user))
	if role == nil || !role.Role.ValidUntil.IsZero() && role.Role.ValidUntil.Before(time.Now()) {
		return auth.Verifier{}, false
	}
	verifier, err := auth.ParseVerifier(role.Role.Verifier)
	return verifier, err == nil
}

// Open starts a session.
func (b Backend) Open(ctx context.Context, login pgwire.Login, client pgwire.Client) (pgwire.Session, error) {
	wanted := b.Server.Node.Coordinator.Settings.All()
	maps.Copy(wanted, login.Settings)
	if link := b.Server.Node.Coordinator.Link; link.Confirm(ctx) != nil {
		if link.CutOff() == nil {
			return nil, sqlerr.New(sqlerr.CannotConnectNow, "this host is no longer the coordinator")
		}
		// An operator can still look, while a client that asks for read-write goes on to the standby.
		wanted["default_transaction_read_only"] = "on"
	}
	settings, err := setting.New(login.User, wanted)
	if err != nil {
		return nil, err
	}
	s := &session{server: b.Server, login: login, client: client, settings: settings, status: pgwire.Idle, presence: b.Server.Node.Coordinator.Begin()}
	s.prepared, s.cursors = map[string]*prepared{}, map[string]*cursor{}
	database := catalog.Key{Database: login.Database}
	err = s.presence.Lock(ctx, database, lock.AccessShare)
	if err == nil && s.presence.Catalog().Get(database) == nil {
		err = sqlerr.New(sqlerr.InvalidCatalogName, "database \"%s\" does not exist", login.Database)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) Parse(text string) ([]pgwire.Statement, error) {
	parsed, err := parse.Parse(text)
	statements := make([]pgwire.Statement, len(parsed))
	for i := range parsed {
		statements[i] = &statement{session: s, parsed: parsed[i]}
	}
	return statements, err
}

func (s *session) Status() byte                { return s.status }
func (s *session) Reported() map[string]string { return s.settings.Reported() }

func (s *session) Clock() types.Clock {
	now := s.txnStart
	if s.txn == nil {
		now = time.Now()
	}
	return types.Clock{Zone: s.settings.Zone(), Now: types.TimestampOf(now)}
}

func (s *session) Fail() {
	if len(s.savepoints) > 0 {
		_ = s.rollBackToLast() // If it fails the transaction is gone, as ROLLBACK TO will say.
	} else {
		s.rollback()
	}
	if s.status == pgwire.InTransaction {
		s.status = pgwire.Failed
	}
}

func (s *session) Sync(ctx context.Context) error {
	if s.status != pgwire.Idle {
		return nil
	}
	return s.commit(ctx)
}

func (s *session) Close() {
	s.rollback()
	s.closeCursors(func(*cursor) bool { return true })
	s.local.Close()
	s.presence.Rollback()
}

func (s *session) begin() {
	if s.txn == nil {
		s.txn, s.txnStart, s.hasQueried = s.server.Node.Coordinator.Begin(), time.Now(), false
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
	err := s.local.Commit(txn)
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
	}
	s.changes.take()
	s.settings.EndTransaction(false)
}
