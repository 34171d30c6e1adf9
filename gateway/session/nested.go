package session

import (
	"context"

	"troupe/gateway/command"
	"troupe/gateway/pgwire"
	"troupe/gateway/setting"
	"troupe/sql/sqlerr"
)

// nested is the session as a routine's statements use it. The statement that has called the routine waits meanwhile.
type nested struct{ *session }

// settle applies the calls of set_config so far. Each has succeeded on a copy of the settings.
func (n nested) settle() { _ = n.changes.apply(n.settings) }

func (n nested) Scope() *command.Scope {
	n.settle()
	scope, _ := (&statement{session: n.session}).scope(nil) // Start reports it.
	return scope
}

func (n nested) Start(ctx context.Context, scope *command.Scope) (pgwire.Result, error) {
	if scope.Env.SessionUser == "" {
		_, err := n.identify(n.txn.Catalog())
		return nil, err
	} else if copying := scope.Node.GetCopyStmt(); copying != nil && copying.Filename == "" {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "cannot COPY to or from the client in a routine")
	} else if scope.Node.GetTransactionStmt() != nil {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "unsupported transaction command in a routine")
	}
	return (&statement{session: n.session, parsed: scope.Statement}).startIn(ctx, scope, &timeLimit{})
}

func (n nested) Savepoint() (undo func() error) {
	n.settle()
	point := n.savepointNamed("")
	return func() error { return n.undoSince(point) }
}

func (n nested) End(ctx context.Context, commit bool) error {
	defer n.begin()
	if n.settle(); commit {
		return n.commit(ctx)
	}
	n.rollback()
	return nil
}

func (n nested) Later(work func() error) {
	n.changes.mutex.Lock()
	defer n.changes.mutex.Unlock()
	n.changes.pending = append(n.changes.pending, func(*setting.Settings) error { return work() })
}
