package command

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/actors/message"
	"troupe/dtx/snapshot"
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

func (s *Scope) createForeignTable(context.Context, *pg.CreateForeignTableStmt) error {
	return sqlerr.Unsupported("CREATE FOREIGN TABLE")
}

func (s *Scope) createExternalTable(context.Context, *pg.CreateStmt) error {
	return sqlerr.Unsupported("CREATE EXTERNAL TABLE")
}

func altersForeign(*pg.AlterTableCmd) bool { return false }

func (s *Scope) setExternalRights(*catalog.Role, string) error {
	if s.ExternalRights != nil {
		return sqlerr.Unsupported("CREATEEXTTABLE")
	}
	return nil
}

type rejectCount struct{}

func (s *Scope) noticeRejects() {}

func (s *Scope) reachForeign(*plan.Plan) (settle func([]message.Answer, error) error, _ error) {
	return func(_ []message.Answer, err error) error { return err }, nil
}

func checkRestartable(*plan.Plan, *snapshot.Conflict) error { return nil }
