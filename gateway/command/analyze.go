package command

import (
	"context"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/actors/message"
	"troupe/dtx/lock"
	"troupe/gateway/pgwire"
	"troupe/slices/measure"
	"troupe/slices/optimize"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// analyze runs ANALYZE or VACUUM.
func (s *Scope) analyze(ctx context.Context, stmt *pg.VacuumStmt) (pgwire.Result, error) {
	tag, measures := "ANALYZE", true
	if stmt.IsVacuumcmd {
		tag, measures = "VACUUM", false
		if err := s.checkAlone(tag); err != nil {
			return nil, err
		}
		for _, o := range options(stmt.Options) {
			on, _ := isOn(o)
			measures = measures || on && o.Name == "analyze"
		}
	}
	var names []catalog.Key
	for _, relation := range stmt.Rels {
		names = append(names, bind.WrittenName(relation.GetVacuumRelation().Relation))
	}
	for _, object := range s.Txn.Catalog().Inside(catalog.Key{Database: s.Env.Database}) {
		if len(stmt.Rels) == 0 && object.Table != nil && object.Table.Partitioning == nil && !object.IsForeign() && !s.isOfAnotherSession(object.Key) {
			names = append(names, object.Key)
		}
	}
	var tables []*catalog.Table
	var generations []catalog.Generation
	for _, name := range names {
		found, err := s.relation(ctx, name, lock.AccessShare)
		switch {
		case len(stmt.Rels) == 0 && sqlerr.Is(err, sqlerr.UndefinedTable): // It has been dropped meanwhile.
		case err != nil:
			return nil, err
		case s.mustOwn(found.Object) != nil && s.mustOwn(s.current(catalog.Key{Database: s.Env.Database})) != nil:
			s.Notify("WARNING", sqlerr.New(sqlerr.Warning, "permission denied to %s \"%s\", skipping it", strings.ToLower(tag), name.Name))
		case found.View != nil || found.Virtual != nil || found.IsForeign():
			s.Notify("WARNING", sqlerr.New(sqlerr.Warning, "skipping \"%s\" --- cannot analyze non-tables or special system tables", name.Name))
		default:
			for _, member := range s.Txn.Catalog().Members(found.Object) {
				if member.Table.Partitioning == nil {
					tables, generations = append(tables, member.Table.Whole()), append(generations, member.Table.Generation)
				}
			}
		}
	}
	if stmt.IsVacuumcmd {
		if err := s.Server.Node.Coordinator.Vacuum(ctx, generations); err != nil {
			return nil, err
		}
	}
	for i := 0; measures && i < len(tables); i++ {
		if err := s.analyzeTable(ctx, tables[i]); err != nil {
			return nil, err
		}
	}
	return Done(tag), nil
}

func (s *Scope) analyzeTable(ctx context.Context, table *catalog.Table) error {
	done, err := s.complete(ctx, message.Dispatch{Plan: optimize.Analyze(table, s.cluster())}, false)
	if err != nil {
		return err
	}
	summaries := make([]measure.Summary, len(done.answers))
	for i, answer := range done.answers {
		summaries[i] = answer.Outcomes[0].Summary
	}
	s.Txn.SetStats(table, measure.Combine(table, summaries))
	return nil
}
