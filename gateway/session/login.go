package session

import (
	"context"
	"maps"
	"time"

	"troupe/dtx/lock"
	"troupe/gateway/auth"
	"troupe/gateway/pgwire"
	"troupe/gateway/setting"
	"troupe/gateway/sysview"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// Backend opens the sessions of a server.
type Backend struct {
	Server sysview.Server
	// Rules returns those in force.
	Rules func() (auth.Rules, error)
}

// Admit applies the rules, and returns the password that the client must prove, or nil if it is trusted.
func (b *Backend) Admit(attempt auth.Attempt) (*auth.Verifier, error) {
	objects := b.Server.Node.Coordinator.Catalog()
	role := objects.Get(catalog.RoleKey(attempt.User))
	rules, err := b.Rules()
	if err != nil {
		return nil, err
	}
	trusted, err := rules.Admit(attempt, func(name string) bool {
		group := objects.Get(catalog.RoleKey(name))
		return role != nil && group != nil && objects.IsMemberOf(catalog.RoleID(role.ID), catalog.RoleID(group.ID))
	})
	if trusted || err != nil {
		return nil, err
	}
	if role != nil && (role.Role.ValidUntil.IsZero() || role.Role.ValidUntil.After(time.Now())) {
		if verifier, err := auth.ParseVerifier(role.Role.Verifier); err == nil {
			return &verifier, nil
		}
	}
	return new(auth.Decoy(attempt.User)), nil
}

// Open starts a session.
func (b *Backend) Open(ctx context.Context, login pgwire.Login, client pgwire.Client) (pgwire.Session, error) {
	return b.OpenAs(ctx, login, client, true)
}

// OpenAs is Open for a role that may not need the right to log in.
func (b *Backend) OpenAs(ctx context.Context, login pgwire.Login, client pgwire.Client, needsLogin bool) (_ pgwire.Session, err error) {
	cluster := b.Server.Node.Coordinator
	unconfirmed := cluster.Link.Confirm(ctx)
	if unconfirmed != nil && cluster.Link.CutOff() == nil {
		return nil, unconfirmed
	}
	s := &session{server: b.Server, login: login, client: client, status: pgwire.Idle, advisory: cluster.NewAdvisory(login.Database, login.PID)}
	s.presence = s.advisory.Begin()
	s.prepared, s.cursors = map[string]*prepared{}, map[string]*cursor{}
	defer func() {
		if err != nil {
			s.presence.Rollback()
		}
	}()
	if err := s.presence.Lock(ctx, catalog.Key{Database: login.Database}, lock.AccessShare); err != nil {
		return nil, err
	}
	objects := s.presence.Catalog()
	role, database := objects.Get(catalog.RoleKey(login.User)), objects.Get(catalog.Key{Database: login.Database})
	switch {
	case role == nil:
		return nil, sqlerr.New(sqlerr.InvalidAuthorization, "role \"%s\" does not exist", login.User)
	case !role.Role.Login && needsLogin:
		return nil, sqlerr.New(sqlerr.InvalidAuthorization, "role \"%s\" is not permitted to log in", login.User)
	case database == nil:
		return nil, sqlerr.New(sqlerr.InvalidCatalogName, "database \"%s\" does not exist", login.Database)
	}
	s.role = catalog.RoleID(role.ID)
	if held, _ := objects.Held(s.role, database, nil); held&catalog.Connect == 0 {
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for database \"%s\"", login.Database).WithDetail("User does not have CONNECT privilege.")
	}
	for name := range login.Settings {
		if err := setting.CheckPerSession(name); err != nil {
			return nil, err
		}
	}
	wanted := map[string]string{}
	for _, values := range []map[string]string{cluster.Settings.All(), database.TraitsOrDefault().Settings, role.Role.Settings, login.Settings} {
		maps.Copy(wanted, values)
	}
	if unconfirmed != nil {
		// An operator can still look, while a client that asks for read-write goes on to the standby.
		wanted["default_transaction_read_only"] = "on"
	}
	if s.settings, err = setting.New(login.User, wanted); err != nil {
		return nil, err
	} else if _, err := s.identify(objects); err != nil {
		return nil, err
	}
	s.settings.EndTransaction(true)
	if err = s.enter(objects, role, database); err != nil {
		return nil, err
	}
	return s, nil
}
