package session

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/gateway/command"
	"troupe/gateway/pgwire"
	"troupe/sql/sqlerr"
)

// control runs BEGIN, COMMIT, ROLLBACK or a command on a savepoint.
func (s *session) control(ctx context.Context, stmt *pg.TransactionStmt, scope *command.Scope) (pgwire.Result, error) {
	switch stmt.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return command.Done("BEGIN"), s.openBlock(stmt, scope)
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return command.Done("START TRANSACTION"), s.openBlock(stmt, scope)
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT, pg.TransactionStmtKind_TRANS_STMT_RELEASE, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return s.useSavepoint(stmt)
	default:
		return nil, sqlerr.Unsupported("a prepared transaction")
	}
	if stmt.Chain {
		return nil, sqlerr.Unsupported("AND CHAIN")
	}
	status := s.status
	if s.status = pgwire.Idle; status == pgwire.Idle {
		scope.Notify("WARNING", sqlerr.New(sqlerr.NoActiveSQLTransaction, "there is no transaction in progress"))
	}
	if status == pgwire.Failed || stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK {
		s.rollback()
		return command.Done("ROLLBACK"), nil
	}
	return command.Done("COMMIT"), s.commit(ctx)
}

func (s *session) openBlock(stmt *pg.TransactionStmt, scope *command.Scope) error {
	if s.status == pgwire.InTransaction {
		scope.Notify("WARNING", sqlerr.New(sqlerr.ActiveSQLTransaction, "there is already a transaction in progress"))
	}
	// If the modes are refused the block is open but failed, so that what follows does not run outside it.
	s.status = pgwire.InTransaction
	return scope.SetCharacteristics("", stmt.Options)
}
