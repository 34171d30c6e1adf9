package command

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/gateway/sysview"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// missing reports that an object does not exist: as a notice if that was foreseen, and otherwise as an error.
func (s *Scope) missing(err error, foreseen bool) error {
	if !foreseen {
		return err
	}
	s.notice("%v, skipping", err)
	return nil
}

func (s *Scope) drop(ctx context.Context, stmt *pg.DropStmt) error {
	kind := strings.ToLower(keyword(stmt.RemoveType))
	if !slices.Contains([]string{"table", "foreign table", "view", materializedKind, "schema", "sequence", "index", "type", "domain", "extension", catalog.ServerKind}, kind) && !isRoutineKind(stmt.RemoveType) {
		return sqlerr.Unsupported("DROP %s", keyword(stmt.RemoveType))
	}
	if stmt.Concurrent {
		if err := s.checkAlone("DROP INDEX CONCURRENTLY"); err != nil {
			return err
		}
	}
	var doomed []*catalog.Object
	for _, name := range stmt.Objects {
		var object *catalog.Object
		var err error
		if isRoutineKind(stmt.RemoveType) {
			object, err = s.routineIfAllowed(ctx, name.GetObjectWithArgs(), stmt.RemoveType, s.mayDrop)
		} else {
			object, err = s.dropTarget(ctx, name, kind)
		}
		if sqlerr.Is(err, sqlerr.UndefinedFunction) || sqlerr.Is(err, sqlerr.UndefinedTable) || sqlerr.Is(err, sqlerr.UndefinedObject) || sqlerr.Is(err, sqlerr.InvalidSchemaName) {
			err = s.missing(err, stmt.MissingOk)
		}
		if err != nil {
			return err
		} else if object != nil {
			doomed = append(doomed, object)
		}
	}
	return s.dropObjects(ctx, doomed, stmt.Behavior == pg.DropBehavior_DROP_CASCADE)
}

// dropTarget finds and locks an object that a DROP names.
func (s *Scope) dropTarget(ctx context.Context, node *pg.Node, kind string) (*catalog.Object, error) {
	if kind == "schema" {
		return s.schemaToDrop(ctx, s.schemaKey(node.GetString_().Sval))
	}
	if kind == catalog.ServerKind {
		return s.link(ctx, kind, node.GetString_().Sval, lock.AccessExclusive, s.mustOwn)
	}
	if kind == "extension" {
		return s.findExtension(ctx, node.GetString_().Sval)
	}
	if kind == "type" || kind == "domain" {
		found, err := s.typeToChange(ctx, node.GetTypeName().Names, kind)
		if err == nil && (found.Type == nil || len(node.GetTypeName().ArrayBounds) > 0) {
			return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop the type because %s requires it", s.title(found))
		}
		return found, err
	}
	name, err := dottedName(bind.Strings(node.GetList().Items))
	if err != nil {
		return nil, err
	}
	found, err := s.objectWithTable(ctx, name, s.mayDrop)
	switch {
	case sqlerr.Is(err, sqlerr.UndefinedTable) && kind == "index":
		return nil, sqlerr.New(sqlerr.UndefinedObject, "index \"%s\" does not exist", name.Name)
	case sqlerr.Is(err, sqlerr.UndefinedTable):
		return nil, sqlerr.New(sqlerr.UndefinedTable, "%s \"%s\" does not exist", kind, name.Name)
	case err != nil:
		return nil, err
	case found.Kind() != kind:
		return nil, wrongKind(name.Name, kind).WithHint("Use DROP %s to remove %s.", strings.ToUpper(found.Kind()), withArticle(found.Kind()))
	}
	if whole := s.wholeOf(found); whole != "" {
		return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop %s because %s requires it", s.title(found), whole).
			WithHint("You can drop %s instead.", whole)
	}
	return found, nil
}

// objectWithTable locks a relation exclusively and, if it is an index, its table first.
func (s *Scope) objectWithTable(ctx context.Context, name catalog.Key, allowed func(catalog.Key) error) (*catalog.Object, error) {
	return s.objectIfAllowed(ctx, name, allowed, func(key catalog.Key) error {
		for locked := ""; ; {
			index := s.current(key)
			if index == nil || index.IndexOf == locked {
				return s.lock(ctx, key, lock.AccessExclusive)
			}
			locked = index.IndexOf
			if err := s.lock(ctx, key.Sibling(locked), lock.AccessExclusive); err != nil {
				return err
			}
		}
	})
}

// wholeOf names the constraint, parent's index or identity column that an index or sequence is a part of, if any.
func (s *Scope) wholeOf(part *catalog.Object) string {
	if part.IndexOf != "" {
		table := s.current(part.Key.Sibling(part.IndexOf))
		if index := table.Table.Indexes[table.Table.FindIndex(part.Key.Name)]; index.Inherits != 0 {
			return s.title(s.Txn.Catalog().ByID(index.Inherits))
		} else if index.Constraint {
			return "constraint " + part.Key.Name + " on " + s.title(table)
		}
	}
	if part.Sequence == nil || !part.Sequence.Identity {
		return ""
	}
	for _, table := range s.Txn.Catalog().Inside(part.Key.Parent()) {
		if table.ID == part.Sequence.Owner.Table {
			return s.columnTitle(table, slices.IndexFunc(table.Table.Columns, func(c catalog.Column) bool { return c.ID == part.Sequence.Owner.Column }))
		}
	}
	return ""
}

func (s *Scope) columnTitle(table *catalog.Object, at int) string {
	return "column " + table.Table.Columns[at].Name + " of " + s.title(table)
}

func (s *Scope) schemaToDrop(ctx context.Context, key catalog.Key) (*catalog.Object, error) {
	if sysview.IsSchema(key.Schema) {
		return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop schema %s because it is required by the database system", key.Schema)
	} else if s.isOfAnotherSession(key) {
		return nil, errAnotherSession
	}
	if object := s.current(key); object != nil && s.mustOwn(object) != nil {
		return nil, s.mustOwn(object)
	}
	object, err := s.namespace(ctx, key, lock.AccessExclusive)
	if err != nil {
		return nil, err
	}
	return object, s.mustOwn(object)
}

func (s *Scope) dropObjects(ctx context.Context, objects []*catalog.Object, cascade bool) error {
	d, title := s.newDrop(cascade), ""
	for _, object := range objects {
		if d.add(object); len(objects) == 1 {
			title = s.title(object)
		}
	}
	return d.run(ctx, title)
}
