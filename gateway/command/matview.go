package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/gateway/pgwire"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/matview"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

const materializedKind = "materialized view"

func (s *Scope) createMaterialized(ctx context.Context, stmt *pg.CreateTableAsStmt) (pgwire.Result, error) {
	const tag = "CREATE MATERIALIZED VIEW"
	m := &catalog.Materialized{}
	if err := firstError(s.checkWritable(tag), takeUpkeepOptions(stmt.Into, m)); err != nil {
		return nil, err
	}
	n, err := s.startTable(ctx, stmt.Into, stmt.IfNotExists)
	if n == nil {
		return Done(tag), err
	}
	var columns []catalog.Column
	if m.Definition, columns, err = s.defineQuery(ctx, stmt.Query, stmt.Into.ColNames); err != nil {
		return nil, err
	} else if n.key.Temporary() || slices.ContainsFunc(s.needs(&catalog.Object{View: &m.Definition}), catalog.Key.Temporary) {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "materialized views must not be temporary, nor use temporary tables or views")
	}
	for _, col := range columns {
		n.table.AddColumn(col)
	}
	if n.table.Materialized = m; m.Incremental {
		err = s.watchSources(ctx, m)
	}
	if err == nil {
		err = s.addTable(n)
	}
	if err != nil {
		return nil, err
	}
	rows, err := s.refill(ctx, n.key, !stmt.Into.SkipData)
	if stmt.Into.SkipData {
		return Done(tag), err
	}
	return counted("SELECT", rows), err
}

// takeUpkeepOptions removes the options that stand for INCREMENTAL and SCHEDULE, as they do in a dump.
func takeUpkeepOptions(into *pg.IntoClause, m *catalog.Materialized) (err error) {
	var others []*pg.Node
	for i, o := range options(into.Options) {
		switch o.Name {
		case "incremental":
			m.Incremental, err = isOn(o)
		case "schedule":
			m.Schedule, err = o.Value, checkSchedule(o.Value)
		case "paused":
			m.Paused, err = isOn(o)
		default:
			others = append(others, into.Options[i])
		}
		if err != nil {
			return err
		}
	}
	into.Options = others
	return nil
}

// watchSources checks the tables of a new incremental view, and has their writers look for it.
func (s *Scope) watchSources(ctx context.Context, m *catalog.Materialized) error {
	if len(s.called) > 0 {
		// It could be replaced, and would run in the sessions of others.
		return sqlerr.Unsupported("an incremental materialized view that calls a user's function")
	}
	for _, use := range m.Definition.Uses {
		if err := checkSource(s.current(use.Resolved), use.Resolved.Name); err != nil {
			return err
		}
		// The view can hold up the table's writers and make them fail, as a trigger can.
		source, err := s.objectWith(ctx, use.Resolved, lock.ShareRowExclusive, catalog.Trigger, bind.WholeRelation)
		if err == nil {
			err = checkSource(source, use.Resolved.Name)
		}
		if err == nil && !source.Table.Watched {
			err = s.editTable(ctx, source.Key, func(t *catalog.Table) { t.Watched = true })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkSource(source *catalog.Object, name string) error {
	if source == nil || source.Kind() != "table" || source.Table.InTree() {
		return sqlerr.Unsupported("an incremental materialized view on \"%s\", which is not a plain table,", name)
	}
	return nil
}

// checkUnwatched keeps the table of an incremental view from becoming a partition, whose rows change by other ways.
func (s *Scope) checkUnwatched(table *catalog.Object) error {
	for _, view := range s.Txn.Catalog().Dependents(catalog.Key{Database: s.Env.Database}) {
		if view.IsIncremental() && view.Reads(table.Key) {
			return sqlerr.Unsupported("making a partition of \"%s\", which incremental %s reads,", table.Key.Name, s.title(view))
		}
	}
	return nil
}

// analyzed binds the query of an incremental view.
func (s *Scope) analyzed(ctx context.Context, view *catalog.Object, checkRights bool) (*matview.View, error) {
	binding := s.binding(ctx)
	if binding.Permit = nil; checkRights {
		binding.Permit = s.permit
	}
	q, err := bind.Definition(binding, view)
	if sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
		return nil, sqlerr.From(err).WithDetail("The owner of incremental %s must be able to read it.", s.title(view))
	} else if err != nil {
		return nil, err
	}
	return matview.Analyze(q)
}

// altersMaterialized reports whether a subcommand of ALTER TABLE leaves the columns and constraints as they are.
func altersMaterialized(command *pg.AlterTableCmd) bool {
	return passOf(command) == distributePass || slices.Contains([]pg.AlterTableType{
		pg.AlterTableType_AT_ResetRelOptions, pg.AlterTableType_AT_SetTableSpace, pg.AlterTableType_AT_SetStatistics, pg.AlterTableType_AT_SetStorage, pg.AlterTableType_AT_SetOptions,
	}, command.Subtype)
}

// defineQuery returns the query of a view that the statement creates, as it is to be stored, and its columns.
func (s *Scope) defineQuery(ctx context.Context, query *pg.Node, names []*pg.Node) (view catalog.View, columns []catalog.Column, _ error) {
	binding := s.definitionBinding(ctx)
	q, err := bind.Query(binding, query)
	if err != nil {
		return view, nil, err
	} else if len(q.Writes) > 0 {
		return view, nil, sqlerr.Unsupported("a view that writes or locks rows")
	}
	if columns, err = namedColumns(q, names); err == nil {
		err = checkColumns(columns)
	}
	if view.Uses = binding.Uses; err == nil {
		view.Query, err = s.ViewQuery()
	}
	if err == nil {
		view.Query, err = parse.Edit(view.Query, func(stored *parse.Stored) error { return s.pin(ctx, query, stored) })
	}
	return view, columns, err
}
