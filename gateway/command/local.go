package command

import (
	"context"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/actors/coordinator"
	"troupe/gateway/pgwire"
	"troupe/gateway/remote"
	"troupe/gateway/sysview"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

const (
	// temporary is the grammar's mark for TEMPORARY.
	temporary = "t"
	// temporaryAlias names the session's own schema.
	temporaryAlias = "pg_temp"
)

var errAnotherSession = sqlerr.New(sqlerr.FeatureNotSupported, "cannot access temporary tables of other sessions")

// Local is what commands keep for a session: its temporary schema, and what it has had from sequences.
type Local struct {
	// Cursors describes those that are open. It is replaced, never changed.
	Cursors []sysview.Cursor
	Remote  remote.Servers
	// schema is empty until the session needs one. It may not exist, after a rollback.
	schema string
	// home is a scope of the session, for the work that no statement asks for.
	home Scope
	// actsOnCommit says that some table has been created with an ON COMMIT action.
	actsOnCommit   bool
	drawn          drawn
	unnamedCursors int
	upkeep         upkeep
	withinQuota    quotaCheck
}

func (s *Scope) isOfAnotherSession(key catalog.Key) bool {
	return key.Temporary() && key.Schema != s.Local.schema
}

// temporarySchema returns the name of the session's own schema, which it creates if need be.
func (s *Scope) temporarySchema(ctx context.Context) (string, error) {
	if s.nest.restricted {
		return "", errRestricted
	} else if s.Local.schema == "" {
		id, err := s.Txn.NewID()
		if err != nil {
			return "", err
		}
		s.Local.schema = catalog.TemporaryPrefix + strconv.FormatUint(id, 10)
		s.Local.home = Scope{Role: catalog.FirstRole, Server: s.Server, Settings: s.Settings, Client: silent{s.Client}, Local: s.Local, Env: s.Env}
	}
	return s.Local.schema, s.createNamespace(ctx, s.schemaKey(s.Local.schema), &catalog.Traits{Owner: catalog.FirstRole}, func() error { return nil })
}

// silent is a client that is sent no notices.
type silent struct{ pgwire.Client }

func (silent) Notice(string, *sqlerr.Error) {}

func (l *Local) scope(txn *coordinator.Transaction) *Scope {
	s := l.home
	s.Txn = txn
	return &s
}

// Commit carries out the ON COMMIT actions of temporary tables, and commits on other servers and then here. If it fails, the transaction has ended too.
func (l *Local) Commit(ctx context.Context, txn *coordinator.Transaction) (err error) {
	if l.actsOnCommit {
		err = l.scope(txn).actOnCommit(context.WithoutCancel(ctx))
	}
	if err == nil {
		err = l.Remote.Commit(ctx)
	}
	if l.Remote.Rollback(); err != nil {
		txn.Rollback()
		return err
	}
	return txn.Commit()
}

func (s *Scope) actOnCommit(ctx context.Context) error {
	var dropped []*catalog.Object
	emptied := map[catalog.Key]bool{}
	for _, object := range s.Txn.Catalog().Inside(s.schemaKey(s.Local.schema)) {
		switch {
		case object.Table == nil || !s.Txn.MayHaveChanged(object.Key):
		case object.Table.OnCommit == catalog.DropTable:
			dropped = append(dropped, object)
		case object.Table.OnCommit == catalog.DeleteRows:
			emptied[object.Key] = true
		}
	}
	for key := range emptied {
		for _, referrer := range s.enforcingReferrers(s.current(key)) {
			if s.current(referrer).Table.OnCommit != catalog.DeleteRows {
				return sqlerr.New(sqlerr.FeatureNotSupported, "unsupported ON COMMIT and foreign key combination").
					WithDetail("Table \"%s\" references \"%s\", but they do not have the same ON COMMIT setting.", referrer.Name, key.Name)
			}
		}
		if err := s.empty(ctx, key); err != nil {
			return err
		}
	}
	return s.dropObjects(ctx, dropped, true)
}

// Close drops the session's temporary objects. If that fails, the next start of the cluster does.
func (l *Local) Close() {
	if l.Remote.Close(); l.schema == "" {
		return
	}
	s := l.scope(l.home.Server.Node.Coordinator.Begin())
	if err := s.dropTemporarySchema(context.Background()); err != nil {
		s.Txn.Rollback()
		return
	}
	_ = s.Txn.Commit() // Nobody is left to tell.
}

func (s *Scope) dropTemporarySchema(ctx context.Context) error {
	if s.Local.schema == "" || s.current(s.schemaKey(s.Local.schema)) == nil {
		return nil
	}
	return s.Local.scope(s.Txn).dropObjects(ctx, []*catalog.Object{s.current(s.schemaKey(s.Local.schema))}, true)
}

// CheckDiscardAll fails if DISCARD ALL may not run now.
func (s *Scope) CheckDiscardAll() error { return s.checkAlone("DISCARD ALL") }

// Discard does the part of DISCARD that concerns temporary objects and sequences.
func (s *Scope) Discard(ctx context.Context, what pg.DiscardMode) error {
	if what == pg.DiscardMode_DISCARD_ALL || what == pg.DiscardMode_DISCARD_SEQUENCES {
		s.Local.drawn.forget()
	}
	if what == pg.DiscardMode_DISCARD_ALL || what == pg.DiscardMode_DISCARD_TEMP {
		return s.dropTemporarySchema(ctx)
	}
	return nil
}
