package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/slices/plan"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/matview"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

func (s *Scope) refresh(ctx context.Context, stmt *pg.RefreshMatViewStmt) error {
	mode := lock.AccessExclusive
	if stmt.Concurrent {
		mode = lock.Exclusive
	}
	view, err := s.ownObject(ctx, bind.WrittenName(stmt.Relation), mode)
	switch {
	case err != nil:
	case !view.IsMaterialized():
		err = sqlerr.New(sqlerr.FeatureNotSupported, "\"%s\" is not a materialized view", view.Key.Name)
	case !stmt.Concurrent:
		_, err = s.refill(ctx, view.Key, !stmt.SkipData)
	case !view.Table.Materialized.Populated:
		err = sqlerr.New(sqlerr.FeatureNotSupported, "CONCURRENTLY cannot be used when the materialized view is not populated")
	case stmt.SkipData:
		err = sqlerr.New(sqlerr.SyntaxError, "CONCURRENTLY and WITH NO DATA options cannot be used together")
	case !view.IsIncremental(): // One that is has nothing to catch up on.
		err = s.refreshInPlace(ctx, view)
	}
	return err
}

// refill gives a materialized view new storage, and fills that if it is asked to.
func (s *Scope) refill(ctx context.Context, key catalog.Key, populate bool) (rows int64, _ error) {
	view, err := s.objectOfKind(ctx, key, materializedKind, lock.AccessExclusive)
	if err != nil {
		return 0, err
	}
	table, err := s.successor(view)
	if err != nil {
		return 0, err
	}
	if table.Materialized.Populated = populate; view.IsIncremental() {
		rows, err = s.fillIncremental(ctx, view, table)
	} else if populate {
		rows, err = s.fill(ctx, view, table)
	}
	if err != nil {
		return 0, err
	}
	return rows, s.editTable(ctx, key, func(t *catalog.Table) {
		t.Generation, t.Distribution = table.Generation, table.Distribution
		t.Materialized = new(*t.Materialized)
		t.Materialized.Populated, t.Materialized.State = populate, table.Materialized.State
	})
}

// successor returns a copy of a view's table that has new storage.
func (s *Scope) successor(view *catalog.Object) (*catalog.Table, error) {
	id, err := s.Txn.NewID()
	table := view.Clone().Table
	table.Generation = catalog.Generation(id)
	return table, err
}

// fill runs a view's query into a table. Its functions run as its owner, and leave nothing in the session.
func (s *Scope) fill(ctx context.Context, view *catalog.Object, into *catalog.Table) (int64, error) {
	settings, owner := *s.Settings, *s
	defer func() { *s.Session.Scope().Settings = settings }()
	owner.Params, owner.Values, owner.Cache, owner.calls, owner.variables = nil, nil, nil, nil, nil
	owner.nest.restricted = true
	owner.actAs(s.Txn.Catalog().Role(view.Owner()))
	owner.offerCatalog()
	q, err := bind.Definition(owner.binding(ctx), view)
	if err != nil {
		return 0, err
	}
	matview.Storage{Name: view.Key, Table: into.Whole()}.Store(q)
	count, _, err := owner.runBound(ctx, q)
	return count, err
}

// fillIncremental also gives the table its hidden columns, which is all that it does unless that is to be populated.
func (s *Scope) fillIncremental(ctx context.Context, view *catalog.Object, into *catalog.Table) (count int64, err error) {
	own, populate := s.ownScope(), into.Materialized.Populated
	v, err := own.analyzed(ctx, view, populate)
	if err != nil {
		return 0, err
	} else if into.Materialized.State = v.State(); !populate {
		return 0, nil
	}
	var q *logical.Query
	if err = s.checkSeesLatest(view); err == nil {
		q, err = v.Fill(matview.Storage{Name: view.Key, Table: into.Whole()})
	}
	if err == nil {
		count, _, err = own.runBound(ctx, q)
	}
	return count, err
}

// refreshInPlace computes a view aside, and then changes only the rows that differ. Readers go on meanwhile.
func (s *Scope) refreshInPlace(ctx context.Context, view *catalog.Object) error {
	unique := slices.IndexFunc(view.Table.Indexes, func(index catalog.Index) bool { return index.Unique })
	if unique < 0 {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot refresh materialized view \"%s\" concurrently", qualified(view.Key)).
			WithHint("Create a unique index with no WHERE clause on one or more columns of the materialized view.")
	} else if err := s.checkUnchanged(view); err != nil {
		return err
	}
	fresh, err := s.successor(view)
	if err != nil {
		return err
	}
	scratch, err := s.putScratch(ctx, view.Key, uint64(fresh.Generation), bareTable(fresh))
	if err != nil {
		return err
	} else if _, err := s.fill(ctx, view, fresh); err != nil {
		return err
	}
	// Rows with a NULL in the key may repeat, so they match nothing.
	same := []string{listOf(fresh, fresh.Indexes[unique].Columns, "v.%[1]s = f.%[1]s", " AND ")}
	for _, col := range fresh.Columns {
		name := parse.QuoteIdentifier(col.Name)
		same = append(same, matview.Image(col.Type, "v."+name)+" IS NOT DISTINCT FROM "+matview.Image(col.Type, "f."+name))
	}
	for _, step := range []string{
		"DELETE FROM %[1]s v WHERE NOT EXISTS (SELECT FROM %[2]s f WHERE %[3]s)",
		"INSERT INTO %[1]s SELECT * FROM %[2]s f WHERE NOT EXISTS (SELECT FROM %[1]s v WHERE %[3]s)",
	} {
		if _, err := s.runInternal(ctx, fmt.Sprintf(step, qualified(view.Key), qualified(scratch), strings.Join(same, " AND ")), nil); err != nil {
			return err
		}
	}
	s.Txn.Change(catalog.Change{Key: scratch})
	return nil
}

// checkPopulated refuses a scan of a materialized view that has no data.
func checkPopulated(n *plan.Node) error {
	if n.Op != plan.Scan || n.Table.Materialized == nil || n.Table.Materialized.Populated {
		return nil
	}
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "materialized view \"%s\" has not been populated", n.Table.Name).
		WithHint("Use the REFRESH MATERIALIZED VIEW command.")
}

// asStored lets Troupe's own statements treat a materialized view as a table, hidden columns and all.
func (s *Scope) asStored(object *catalog.Object) *catalog.Object {
	if !s.isOwnStatement() || !object.IsMaterialized() {
		return object
	}
	return &catalog.Object{Key: object.Key, ID: object.ID, Table: object.Table.Whole(), Traits: object.Traits}
}
