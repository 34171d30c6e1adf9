package session

import (
	"cmp"
	"context"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/gateway/command"
	"troupe/gateway/pgwire"
	"troupe/gateway/setting"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

type statement struct {
	*session
	parsed parse.Statement
	cache  command.PlanCache
}

var (
	errAborted = sqlerr.New(sqlerr.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")
	errTimeout = sqlerr.New(sqlerr.QueryCanceled, "canceling statement due to statement timeout")
)

func (s *statement) EndsTransaction() bool {
	kind := s.parsed.Node.GetTransactionStmt().GetKind()
	return kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT || kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK
}

func (s *statement) OnlyReads() bool {
	query := s.parsed.Node.GetSelectStmt()
	return query != nil && query.IntoClause == nil && len(query.LockingClause) == 0 && !modifiesInWith(query)
}

// recovers reports whether the statement may run in a transaction that has failed.
func (s *statement) recovers() bool {
	return s.EndsTransaction() || s.parsed.Node.GetTransactionStmt().GetKind() == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO
}

// scope begins a transaction if none is open, and returns what the statement runs in.
// If the session may not act as the roles that it has set, it acts as nobody, and the error says why.
func (s *statement) scope(params []types.Type) (*command.Scope, error) {
	s.begin()
	id, err := s.identify(s.txn.Catalog())
	if err != nil {
		id = command.Identity{Session: &catalog.Object{}, Current: &catalog.Object{}}
	}
	if s.parsed.Node.GetVariableSetStmt() != nil || s.parsed.Node.GetTransactionStmt() != nil || s.parsed.Node.GetDiscardStmt() != nil {
		err = nil // These are the way out.
	}
	own := &querySettings{*s.settings, &s.changes}
	return &command.Scope{
		Statement: s.parsed, Session: nested{s.session}, Server: s.server, Txn: s.txn, Settings: s.settings, Client: s.client, Local: &s.local, Role: catalog.RoleID(id.Current.ID),
		Activity: s.activity.State().Statement, Cache: &s.cache, Params: params, InBlock: s.status != pgwire.Idle, HasQueried: s.hasQueried,
		Env: function.Env{
			Database: s.login.Database, User: id.Current.Key.Name, SessionUser: id.Session.Key.Name, BackendPID: s.login.PID, Segment: -1, Setting: own.lookup, Configure: own.configure,
			TransactionStart: types.TimestampOf(s.txnStart), StatementStart: types.TimestampOf(time.Now()), TimeZone: s.settings.Get("timezone"),
			Random: &s.random, Advisory: advisoryLocks{s.advisory, s.settings.Duration("lock_timeout")},
			Sleep: func(float64) error { return nil }, // Nothing that is computed while planning sleeps.
		},
	}, err
}

func (s *statement) Describe(ctx context.Context, declared []types.OID) (_ []types.Type, _ []pgwire.Column, err error) {
	// It may wait for a lock.
	listed := s.activity.Begin(s.parsed.Text)
	defer func() { listed.EndDescribing(err) }()
	if s.status == pgwire.Failed && !s.recovers() {
		return nil, nil, errAborted
	}
	params := make([]types.Type, len(declared))
	scope, err := s.scope(params)
	if err != nil {
		return nil, nil, err
	}
	for i, oid := range declared {
		var known bool
		if params[i], known = scope.Txn.Catalog().TypeOf(oid); oid == 0 {
			params[i] = types.Unknown
		} else if !known {
			return nil, nil, sqlerr.Unsupported("the type of parameter $%d, which has OID %d,", i+1, oid)
		}
	}
	if s.recovers() {
		return params, nil, nil
	} else if fetch := s.parsed.Node.GetFetchStmt(); fetch != nil && !fetch.Ismove {
		if rows, _ := s.client.Portal(fetch.Portalname, 0); rows != nil { // Start reports an error.
			return params, rows.Columns(), nil
		}
		return params, s.Cursor(fetch.Portalname), nil
	}
	ctx, stop := s.timeLimit().apply(ctx)
	defer stop()
	if s.mayQueue(scope) {
		// If it kept its locks in the queue, it and the holder of a slot could wait for each other.
		before := s.txn.Savepoint()
		defer func() { err = cmp.Or(err, s.txn.RollBackTo(before)) }()
	}
	substituted, err := s.substitute(ctx, scope, true)
	if err != nil {
		return nil, nil, err
	}
	inferred, columns, err := scope.Describe(ctx)
	if substituted {
		inferred = params
	}
	return inferred, columns, err
}

func (s *statement) Refresh(params []types.Type) []types.Type {
	if s.status == pgwire.Failed {
		return params
	}
	scope, _ := s.scope(params) // Start reports it.
	return scope.Refreshed(params)
}

func (s *statement) Start(ctx context.Context, params []types.Type, values []types.Value, alone bool) (result pgwire.Result, err error) {
	if s.status == pgwire.Failed && !s.recovers() {
		return nil, errAborted
	}
	listed := s.activity.Begin(s.parsed.Text)
	defer func() {
		if err != nil || result == nil {
			listed.End(err)
		} else {
			result = &watched{Result: result, statement: listed}
		}
	}()
	scope, err := s.scope(params)
	if err != nil {
		return nil, err
	}
	scope.Values, scope.InBlock = values, scope.InBlock || !alone
	scope.InPipeline, s.hasRun = s.hasRun, true
	return s.startIn(ctx, scope, s.timeLimit())
}

func (s *statement) startIn(ctx context.Context, scope *command.Scope, limit *timeLimit) (pgwire.Result, error) {
	queries := false
	switch n := s.parsed.Node.Node.(type) {
	case *pg.Node_TransactionStmt:
		return s.control(ctx, n.TransactionStmt, scope)
	case *pg.Node_DeallocateStmt:
		return s.deallocate(n.DeallocateStmt.Name)
	case *pg.Node_DiscardStmt:
		return s.discard(ctx, n.DiscardStmt.Target, scope)
	case *pg.Node_UnlistenStmt: // Pools send it. With no LISTEN, a session is on no channel.
		return command.Done("UNLISTEN"), nil
	case *pg.Node_ClosePortalStmt:
		return s.closeCursor(n.ClosePortalStmt.Portalname)
	case *pg.Node_VariableSetStmt, *pg.Node_VariableShowStmt, *pg.Node_LockStmt:
	default:
		if err := scope.Confirm(ctx); err != nil {
			return nil, err
		}
		s.hasQueried, queries = true, true
	}
	ctx, stop := limit.apply(ctx)
	defer stop()
	if s.parsed.Node.GetVariableSetStmt() == nil && s.parsed.Node.GetVariableShowStmt() == nil {
		if err := s.enterGroup(ctx, scope); err != nil {
			return nil, err
		}
	}
	// The snapshot comes after the queue, or it would conflict with the transactions that were ahead.
	if level := s.settings.Get("transaction_isolation"); queries && !strings.HasPrefix(level, "read ") {
		if err := s.txn.Pin(level == "serializable"); err != nil {
			return nil, err
		}
	}
	result, err := s.run(ctx, scope)
	if err != nil {
		return nil, err
	}
	if err = s.changes.apply(s.settings); err == nil && setting.IsIdentity(s.parsed.Node.GetVariableSetStmt().GetName()) {
		_, err = s.identify(s.txn.Catalog())
	}
	if err == nil && scope.MustCommit && result.Columns() == nil {
		err = s.commit(ctx)
	}
	if err != nil {
		result.Close()
		return nil, err
	}
	return &queryResult{result, limit, s.session}, nil
}

func (s *statement) run(ctx context.Context, scope *command.Scope) (pgwire.Result, error) {
	switch n := s.parsed.Node.Node.(type) {
	case *pg.Node_PrepareStmt:
		return s.prepare(ctx, n.PrepareStmt, scope)
	case *pg.Node_DeclareCursorStmt:
		return s.declare(ctx, n.DeclareCursorStmt, scope)
	case *pg.Node_FetchStmt:
		return s.fetch(ctx, n.FetchStmt)
	}
	if _, err := s.substitute(ctx, scope, false); err != nil {
		return nil, err
	}
	return scope.Run(ctx)
}

// discard is what a connection pool sends between its clients.
func (s *statement) discard(ctx context.Context, what pg.DiscardMode, scope *command.Scope) (pgwire.Result, error) {
	if what == pg.DiscardMode_DISCARD_ALL {
		if err := scope.CheckDiscardAll(); err != nil {
			return nil, err
		}
		if err := s.settings.Reset("session_authorization", false); err != nil {
			return nil, err
		}
		s.settings.ResetAll()
		s.closeCursors(func(*cursor) bool { return true })
		s.advisory.UnlockAll()
		clear(s.prepared)
		s.client.DeallocateAll()
	}
	err := scope.Discard(ctx, what)
	if err == nil && scope.MustCommit {
		err = s.commit(ctx)
	}
	return command.Done(strings.Replace(what.String(), "_", " ", 1)), err
}

// timeLimit is statement_timeout. As in PostgreSQL it includes the time to send rows,
// and starts afresh with each request that fetches more from a portal.
type timeLimit struct {
	allowed  time.Duration
	request  context.Context
	deadline time.Time
}

func (s *session) timeLimit() *timeLimit {
	return &timeLimit{allowed: s.settings.Duration("statement_timeout")}
}

func (l *timeLimit) apply(request context.Context) (_ context.Context, stop func()) {
	if l.allowed == 0 {
		return request, func() {}
	}
	if request != l.request {
		l.request, l.deadline = request, time.Now().Add(l.allowed)
	}
	return context.WithDeadlineCause(request, l.deadline, errTimeout)
}

// queryResult keeps a running statement to its time limit, and passes on its changes of settings.
type queryResult struct {
	pgwire.Result
	limit   *timeLimit
	session *session
}

func (r *queryResult) Next(ctx context.Context) (*vector.Batch, error) {
	ctx, stop := r.limit.apply(ctx)
	defer stop()
	batch, err := r.Result.Next(ctx)
	if err != nil {
		return nil, err
	}
	return batch, r.session.changes.apply(r.session.settings)
}
