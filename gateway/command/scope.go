// Package command runs statements within a transaction: queries, COPY, DDL and the utility commands.
// Package session decides when transactions begin and end.
package command

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/actors/coordinator"
	"troupe/dtx/lock"
	"troupe/gateway/activity"
	"troupe/gateway/pgwire"
	"troupe/gateway/setting"
	"troupe/gateway/sysview"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Scope is what one statement runs in.
type Scope struct {
	parse.Statement
	Server   sysview.Server
	Txn      *coordinator.Transaction
	Settings *setting.Settings
	Client   pgwire.Client
	Local    *Local
	Session  Session
	// Activity is the client's statement, as watchers see it. This may be a part of that.
	Activity *activity.Statement
	// Role is the one whose rights the statement has. Env.User is its name.
	Role   catalog.RoleID
	Env    function.Env
	Params []types.Type
	Values []types.Value
	// Cache, if set, lasts from one run of the statement to the next.
	Cache *PlanCache
	// InBlock says that the transaction holds more than this statement, and HasQueried that it has read or written.
	InBlock, HasQueried bool
	// InPipeline says that other statements came before it with no Sync between. It sets MustCommit if none may follow so.
	InPipeline, MustCommit bool

	// cutOff is set if the coordinator may have been replaced. The statement may then only look at the cluster.
	cutOff error
	// planOnly keeps a statement that is only being explained from creating its table.
	planOnly bool
	// taken, if set, collects the locks that the statement asks for.
	taken *[]takenLock
	// moments is the Moments of every definitionBinding.
	moments map[*pg.A_Const]string
	// called is their Called.
	called map[*pg.FuncCall]*catalog.Object
	// rejected counts the bad rows of which the client has yet to be told.
	rejected rejectCount
	// calls runs the statement's functions. variables and nest are for a statement that is in a routine itself.
	calls     *calls
	variables *bind.Variables
	nest      nesting
	// own, latest, reading and depth are for Troupe's own statements; see runInternal.
	own     *pg.Node
	latest  bool
	reading *change
	depth   int
}

// Confirm comes before a client's statement, and makes sure that it cannot see what another coordinator has since changed.
func (s *Scope) Confirm(ctx context.Context) error {
	link := s.Server.Node.Coordinator.Link
	err := link.Confirm(ctx)
	if err != nil && ctx.Err() == nil && s.Node.GetSelectStmt() != nil {
		if s.cutOff = link.CutOff(); s.cutOff != nil {
			s.Cache, err = nil, nil
		}
	}
	return err
}

// Notify sends a message, if the client wants those of its severity.
func (s *Scope) Notify(severity string, message *sqlerr.Error) {
	if s.Settings.Shows(severity) {
		s.Client.Notice(severity, message)
	}
}

func (s *Scope) notice(format string, args ...any) {
	s.Notify("NOTICE", sqlerr.New(sqlerr.SuccessfulCompletion, format, args...))
}

// ErrLockTimeout ends a wait that has outlasted lock_timeout.
var ErrLockTimeout = sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout")

// waiting runs a wait for other transactions, under lock_timeout.
func (s *Scope) waiting(ctx context.Context, wait func(context.Context) error) error {
	if timeout := s.Settings.Duration("lock_timeout"); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, ErrLockTimeout)
		defer cancel()
	}
	return wait(ctx)
}

func (s *Scope) lock(ctx context.Context, key catalog.Key, mode lock.Mode) error {
	if s.calls.forget(); mode >= lock.Share && s.callerWrites(key) {
		return sqlerr.New(sqlerr.ObjectInUse, "cannot alter or lock \"%s\" because it is being used by active queries in this session", key.Name)
	}
	if s.taken != nil {
		*s.taken = append(*s.taken, takenLock{key, mode})
	}
	return s.waiting(ctx, func(ctx context.Context) error {
		return s.lockWithAncestors(key, mode, func(key catalog.Key) error { return s.Txn.Lock(ctx, key, mode) })
	})
}

// tryLock takes a lock if it need not wait.
func (s *Scope) tryLock(ctx context.Context, key catalog.Key, mode lock.Mode) error {
	ctx, cancel := context.WithCancelCause(ctx)
	cancel(sqlerr.New(sqlerr.LockNotAvailable, "could not obtain lock on relation \"%s\"", key.Name))
	return s.Txn.Lock(ctx, key, mode)
}

// noteSchema works out current_schema.
func (s *Scope) noteSchema() {
	if schemas := s.searchPath(); len(schemas) > 0 {
		s.Env.Schema = schemas[0]
	}
}

// binding returns the context in which to bind a query. It locks each relation that the query reads.
func (s *Scope) binding(ctx context.Context) *bind.Context {
	s.noteSchema()
	// What is computed while binding, such as a LIMIT, never sleeps but may be long.
	s.Env.Sleep = func(float64) error { return context.Cause(ctx) }
	if s.calls == nil {
		s.calls = &calls{scope: s, ctx: ctx}
	}
	s.Env.Routines = s.calls
	resolve := func(name catalog.Key) (bind.Relation, error) {
		if s.reading != nil && name.Schema == changesSchema {
			return s.reading.relation(name.Name), nil
		}
		found, err := s.relation(ctx, name, lock.AccessShare)
		if err == nil && found.Virtual == nil && !found.System && !s.latest {
			return s.asOfSnapshot(found.Object)
		} else if err == nil {
			found.Object = s.asStored(found.Object)
		}
		return found, err
	}
	target := func(name catalog.Key) (*catalog.Object, error) { return s.writableAs(ctx, name, lock.RowExclusive) }
	findType := func(name []string) (*catalog.Object, error) { return s.findType(ctx, name, lock.AccessShare) }
	binding := &bind.Context{Env: &s.Env, Params: s.Params, Values: s.Values, Resolve: resolve, Target: target, FindType: findType, Catalog: s.Txn.Catalog}
	binding.Variables, binding.Routines = s.variables, routines{s}
	if !s.isOwnStatement() {
		binding.Permit = s.permit
	}
	return binding
}

// writableAs locks a table whose rows are to be written or locked.
func (s *Scope) writableAs(ctx context.Context, name catalog.Key, mode lock.Mode) (*catalog.Object, error) {
	found, err := s.object(ctx, name, mode)
	switch {
	case err != nil:
		return nil, err
	case found.IsMaterialized() && s.isOwnStatement():
		return s.asStored(found), nil
	case found.IsMaterialized() && mode != lock.AccessExclusive: // That mode is a rewrite's.
		return nil, sqlerr.New(sqlerr.WrongObjectType, "cannot change materialized view \"%s\"", name.Name)
	case found.Table == nil:
		return nil, sqlerr.Unsupported("writing to \"%s\", which is not a table,", name.Name)
	case !s.latest && s.Txn.AsOfSnapshot(found) != found:
		return nil, sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent rewrite, expansion or TRUNCATE of \"%s\"", name.Name)
	case !s.latest:
		return found, s.checkTreeIsCurrent(found)
	}
	return found, nil
}
