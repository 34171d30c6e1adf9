package session

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/actors/coordinator"
	"troupe/gateway/command"
	"troupe/gateway/pgwire"
	"troupe/gateway/setting"
	"troupe/sql/sqlerr"
)

type savepoint struct {
	name     string
	moment   coordinator.Savepoint
	settings setting.Settings
	// cursors and portals are how many the session had ever opened.
	cursors, portals int
	// remote is its mark on other servers.
	remote int
}

var savepointCommands = map[pg.TransactionStmtKind]string{
	pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:   "SAVEPOINT",
	pg.TransactionStmtKind_TRANS_STMT_RELEASE:     "RELEASE SAVEPOINT",
	pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO: "ROLLBACK TO SAVEPOINT",
}

// useSavepoint runs SAVEPOINT, RELEASE or ROLLBACK TO.
func (s *session) useSavepoint(stmt *pg.TransactionStmt) (pgwire.Result, error) {
	if s.status == pgwire.Idle {
		return nil, sqlerr.New(sqlerr.NoActiveSQLTransaction, "%s can only be used in transaction blocks", savepointCommands[stmt.Kind])
	}
	if stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT {
		s.savepoints = append(s.savepoints, s.savepointNamed(stmt.SavepointName))
		return command.Done("SAVEPOINT"), nil
	}
	for at, point := range slices.Backward(s.savepoints) {
		if point.name != stmt.SavepointName {
			continue
		} else if stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_RELEASE {
			s.savepoints = s.savepoints[:at]
			return command.Done("RELEASE"), nil
		}
		s.savepoints, s.status = s.savepoints[:at+1], pgwire.InTransaction
		return command.Done("ROLLBACK"), s.rollBackToLast()
	}
	return nil, sqlerr.New(sqlerr.InvalidSavepoint, "savepoint \"%s\" does not exist", stmt.SavepointName)
}

// rollBackToLast undoes all since the last savepoint or, failing that, the whole transaction.
func (s *session) rollBackToLast() error {
	err := s.undoSince(s.savepoints[len(s.savepoints)-1])
	if err != nil {
		s.client.StopPortals(0)
		s.rollback()
	}
	return err
}

func (s *session) savepointNamed(name string) savepoint {
	return savepoint{name, s.txn.Savepoint(), *s.settings, s.cursorsOpened, s.client.PortalsOpened(), s.local.Remote.Savepoint()}
}

func (s *session) undoSince(point savepoint) error {
	s.client.StopPortals(point.portals)
	s.closeCursors(func(c *cursor) bool { return c.number > point.cursors })
	s.changes.take()
	*s.settings = point.settings
	s.local.Remote.RollBackTo(point.remote)
	return s.txn.RollBackTo(point.moment)
}
