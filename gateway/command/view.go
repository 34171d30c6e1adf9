package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

func (s *Scope) createView(ctx context.Context, stmt *pg.ViewStmt) error {
	if len(stmt.Options) > 0 || stmt.WithCheckOption != pg.ViewCheckOption_NO_CHECK_OPTION {
		return sqlerr.Unsupported("a view with options")
	}
	defined, columns, err := s.defineQuery(ctx, stmt.Query, stmt.Aliases)
	if err != nil {
		return err
	}
	view := &catalog.View{Query: defined.Query, Uses: defined.Uses, Columns: columns}
	if stmt.View.Relpersistence != temporary && slices.ContainsFunc(s.needs(&catalog.Object{View: view}), catalog.Key.Temporary) {
		s.notice("view \"%s\" will be a temporary view", stmt.View.Relname)
		stmt.View.Relpersistence = temporary
	}
	key, existing, err := s.claim(ctx, stmt.View)
	if err == nil && existing != nil && stmt.Replace {
		if err = s.mustOwnNamed(key); err == nil {
			err = s.lock(ctx, key, lock.AccessExclusive)
		}
		existing = s.Txn.Catalog().Get(key)
	}
	object := &catalog.Object{Key: key, View: view}
	switch {
	case err != nil:
	case existing == nil:
		object.ID, err = s.Txn.NewID()
	case !stmt.Replace:
		err = s.alreadyExists(sqlerr.DuplicateTable, "relation", key.Name, false)
	default:
		if object.ID, err = existing.ID, firstError(s.mustOwn(existing), checkReplacement(existing, view)); err == nil {
			for at, was := range existing.View.Columns {
				view.Columns[at].Grants = was.Grants
			}
		}
	}
	if err == nil {
		s.put(object)
	}
	return err
}

// checkReplacement makes sure that whatever reads a view keeps its meaning, and passes on what its columns were given.
func checkReplacement(old *catalog.Object, view *catalog.View) error {
	if old.View == nil {
		return sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is not a view", old.Key.Name)
	}
	if len(view.Columns) < len(old.View.Columns) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, was := range old.View.Columns {
		if now := view.Columns[i]; now.Name != was.Name {
			return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot change name of view column \"%s\" to \"%s\"", was.Name, now.Name)
		} else if now.Type != was.Type {
			return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot change data type of view column \"%s\" from %s to %s", was.Name, was.Type, now.Type)
		}
		view.Columns[i] = was
	}
	return nil
}
