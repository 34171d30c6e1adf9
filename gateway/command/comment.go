package command

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// commentLock keeps out other changes of a definition, and lets readers go on.
const commentLock = lock.ShareRowExclusive

func (s *Scope) comment(ctx context.Context, stmt *pg.CommentStmt) error {
	if stmt.Objtype == pg.ObjectType_OBJECT_EXTENSION && stmt.Object.GetString_().GetSval() == "plpgsql" {
		return nil // Dumps of Greenplum 6 restate the comment that it comes with.
	}
	target, part, err := s.commentTarget(ctx, stmt)
	if err != nil {
		return err
	} else if err := s.mayComment(target); err != nil {
		return err
	} else if part == "" {
		s.put(target.WithTraits(func(t *catalog.Traits) { t.Comment = stmt.Comment }))
		return nil
	} else if s.Txn.AsOfSnapshot(target) != target {
		return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent TRUNCATE, rewrite or expansion of \"%s\"", target.Key.Name)
	}
	target = target.Clone()
	place, err := partComment(target, stmt.Objtype, part)
	if err == nil {
		*place = stmt.Comment
		s.put(target)
	}
	return err
}

func (s *Scope) mayComment(o *catalog.Object) error {
	switch roles := s.Txn.Catalog(); {
	case o.Key.Name == "":
		return s.mustOwn(o)
	case o.Role == nil:
		return s.mustOwnNamed(o.Key)
	case roles.IsSuperuser(s.Role), !o.Role.Superuser && roles.Administers(s.Role, catalog.RoleID(o.ID)) && roles.Role(s.Role).Role.CreateRole:
		return nil
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to comment on role %s", o.Key.Name)
}

// commentTarget finds and locks an object. Part is set for a comment on one of its columns or constraints.
func (s *Scope) commentTarget(ctx context.Context, stmt *pg.CommentStmt) (target *catalog.Object, part string, err error) {
	list, word := stmt.Object.GetList().GetItems(), stmt.Object.GetString_().GetSval()
	switch kind := stmt.Objtype; kind {
	case pg.ObjectType_OBJECT_SCHEMA:
		target, err = s.lockedKey(ctx, s.schemaKey(word), undefinedSchema(word))
	case pg.ObjectType_OBJECT_DATABASE:
		target, err = s.lockedKey(ctx, catalog.Key{Database: word}, sqlerr.New(sqlerr.InvalidCatalogName, "database \"%s\" does not exist", word))
	case pg.ObjectType_OBJECT_EXTENSION:
		target, err = s.findExtension(ctx, word)
	case pg.ObjectType_OBJECT_ROLE:
		target, err = s.lockedKey(ctx, catalog.RoleKey(word), sqlerr.New(sqlerr.UndefinedObject, "role \"%s\" does not exist", word))
	case pg.ObjectType_OBJECT_TYPE, pg.ObjectType_OBJECT_DOMAIN, pg.ObjectType_OBJECT_DOMCONSTRAINT:
		name := stmt.Object.GetTypeName()
		if kind == pg.ObjectType_OBJECT_DOMCONSTRAINT {
			name, part = list[0].GetTypeName(), list[1].GetString_().GetSval()
		}
		if bind.IsBuiltinType(name) || len(name.ArrayBounds) > 0 {
			return nil, "", sqlerr.Unsupported("a comment on a built-in type or an array type")
		} else if target, err = s.findType(ctx, bind.Strings(name.Names), lock.AccessShare); err != nil {
			return nil, "", err
		} else if target, err = s.lockedKey(ctx, target.Key, undefinedRelation(target.Key)); err != nil {
			return nil, "", err
		} else if kind != pg.ObjectType_OBJECT_TYPE && (target.Type == nil || target.Type.Of.Domain() == 0) {
			err = wrongKind(target.Key.Name, "domain")
		} else if target.Type == nil {
			err = sqlerr.Unsupported("a comment on a relation's row type")
		}
	case pg.ObjectType_OBJECT_COLUMN, pg.ObjectType_OBJECT_TABCONSTRAINT:
		if len(list) < 2 {
			return nil, "", sqlerr.New(sqlerr.SyntaxError, "column name must be qualified")
		}
		part = list[len(list)-1].GetString_().GetSval()
		target, err = s.commentedRelation(ctx, list[:len(list)-1])
	case pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_FOREIGN_TABLE, pg.ObjectType_OBJECT_VIEW, pg.ObjectType_OBJECT_MATVIEW, pg.ObjectType_OBJECT_INDEX, pg.ObjectType_OBJECT_SEQUENCE:
		if target, err = s.commentedRelation(ctx, list); err == nil && !strings.EqualFold(target.Kind(), keyword(kind)) {
			err = wrongKind(target.Key.Name, strings.ToLower(keyword(kind)))
		}
	case pg.ObjectType_OBJECT_FUNCTION, pg.ObjectType_OBJECT_PROCEDURE, pg.ObjectType_OBJECT_ROUTINE:
		target, err = s.routineToChange(ctx, stmt.Object.GetObjectWithArgs(), kind)
	default:
		err = sqlerr.Unsupported("COMMENT ON %s", keyword(kind))
	}
	return target, part, err
}

func (s *Scope) lockedKey(ctx context.Context, key catalog.Key, missing error) (*catalog.Object, error) {
	if found := s.current(key); found == nil {
		return nil, missing
	} else if err := s.mayComment(found); err != nil {
		return nil, err
	} else if err := s.lock(ctx, key, commentLock); err != nil {
		return nil, err
	} else if found := s.current(key); found != nil {
		return found, nil
	}
	return nil, missing
}

func (s *Scope) commentedRelation(ctx context.Context, parts []*pg.Node) (*catalog.Object, error) {
	name, err := dottedName(bind.Strings(parts))
	if err != nil {
		return nil, err
	}
	found, err := s.ownObject(ctx, name, commentLock)
	if sqlerr.Is(err, sqlerr.UndefinedTable) && s.names().search(name, (*catalog.Object).IsType) != nil {
		return nil, sqlerr.Unsupported("a comment on a field of a type")
	}
	return found, err
}

// partComment returns where an object keeps the comment of a column or constraint.
func partComment(o *catalog.Object, kind pg.ObjectType, name string) (*string, error) {
	if kind == pg.ObjectType_OBJECT_COLUMN {
		if o.Table == nil && o.View == nil {
			return nil, sqlerr.New(sqlerr.WrongObjectType, "cannot set comment on relation \"%s\"", o.Key.Name)
		} else if at := slices.IndexFunc(o.Columns(), func(c catalog.Column) bool { return c.Name == name }); at >= 0 {
			return &o.Columns()[at].Comment, nil
		}
		return nil, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" of relation \"%s\" does not exist", name, o.Key.Name)
	}
	if at := slices.IndexFunc(o.Checks(), func(c catalog.Check) bool { return c.Name == name }); at >= 0 {
		return &o.Checks()[at].Comment, nil
	} else if t := o.Table; t != nil && t.FindForeignKey(name) >= 0 {
		return &t.ForeignKeys[t.FindForeignKey(name)].Comment, nil
	} else if t != nil && t.HasConstraint(name) {
		return &t.Indexes[t.FindIndex(name)].Comment, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "constraint \"%s\" for %s \"%s\" does not exist", name, o.Kind(), o.Key.Name)
}
