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
	"troupe/sql/parse"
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

func (s *Scope) drop(ctx context.Context, stmt *pg.DropStmt, kind string) error {
	if kind != "table" && kind != "view" && kind != "schema" {
		return sqlerr.Unsupported("DROP %s", strings.ToUpper(kind))
	}
	var doomed []*catalog.Object
	for _, name := range stmt.Objects {
		object, err := s.dropTarget(ctx, name, kind)
		if sqlerr.Is(err, sqlerr.UndefinedTable) || sqlerr.Is(err, sqlerr.InvalidSchemaName) {
			err = s.missing(err, stmt.MissingOk)
		}
		if err != nil {
			return err
		} else if object != nil {
			doomed = append(doomed, object)
		}
	}
	seen := map[catalog.Key]bool{}
	for _, object := range doomed {
		seen[object.Key] = true
	}
	// Each object is locked before its dependents are looked for, so that none can be added.
	for i := 0; i < len(doomed); i++ {
		object := doomed[i]
		if err := s.lock(ctx, object.Key, lock.AccessExclusive); err != nil {
			return err
		}
		for _, dependent := range s.dependents(object) {
			if seen[dependent.Key] {
				continue
			} else if stmt.Behavior != pg.DropBehavior_DROP_CASCADE {
				return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop %s because other objects depend on it", s.title(object)).
					WithDetail("%s depends on %s", s.title(dependent), s.title(object)).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
			}
			s.notice("drop cascades to %s", s.title(dependent))
			doomed, seen[dependent.Key] = append(doomed, dependent), true
		}
	}
	for _, object := range doomed {
		s.Txn.Change(catalog.Change{Key: object.Key})
	}
	return nil
}

// dropTarget finds and locks an object that a DROP names.
func (s *Scope) dropTarget(ctx context.Context, name *pg.Node, kind string) (*catalog.Object, error) {
	if schema := name.GetString_().GetSval(); schema == sysview.Schema {
		return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop schema %s because it is required by the database system", schema)
	} else if kind == "schema" {
		if err := s.lock(ctx, s.schemaKey(schema), lock.AccessExclusive); err != nil {
			return nil, err
		}
		if object := s.Txn.Catalog().Get(s.schemaKey(schema)); object != nil {
			return object, nil
		}
		return nil, undefinedSchema(schema)
	}
	parts := bind.Strings(name.GetList().Items)
	if len(parts) > 3 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "improper relation name (too many dotted names): %s", strings.Join(parts, "."))
	}
	parts = append(make([]string, 3-len(parts)), parts...)
	found, err := s.relation(ctx, catalog.Key{Database: parts[0], Schema: parts[1], Name: parts[2]}, lock.AccessExclusive)
	switch {
	case sqlerr.Is(err, sqlerr.UndefinedTable):
		return nil, sqlerr.New(sqlerr.UndefinedTable, "%s \"%s\" does not exist", kind, parts[2])
	case err != nil:
		return nil, err
	case found.Rows != nil:
		return nil, systemCatalogError(parts[2])
	case found.Kind() != kind:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is not a %s", parts[2], kind).
			WithHint("Use DROP %s to remove a %s.", strings.ToUpper(found.Kind()), found.Kind())
	}
	return found.Object, nil
}

// dependents returns what a schema holds, or the views that read a relation.
func (s *Scope) dependents(object *catalog.Object) []*catalog.Object {
	if object.Kind() == "schema" {
		return s.Txn.Catalog().Inside(object.Key)
	}
	return slices.DeleteFunc(s.Txn.Catalog().Inside(catalog.Key{Database: s.Env.Database}), func(other *catalog.Object) bool {
		return other.View == nil || !slices.ContainsFunc(other.View.Uses, func(use catalog.Use) bool { return use.Resolved == object.Key })
	})
}

// title names an object in a message, with its schema if the search path would not find it.
func (s *Scope) title(object *catalog.Object) string {
	name := parse.QuoteIdentifier(object.Key.Schema)
	if found := s.lookUp(catalog.Key{Name: object.Key.Name}); object.Key.Name != "" && found != nil && found.Key == object.Key {
		name = parse.QuoteIdentifier(object.Key.Name)
	} else if object.Key.Name != "" {
		name += "." + parse.QuoteIdentifier(object.Key.Name)
	}
	return object.Kind() + " " + name
}
