package command

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has what enums, composite types and domains share: their names, creation and renaming.

// findType finds and locks a type, or a relation that stands for its rows' type.
func (s *Scope) findType(ctx context.Context, parts []string, mode lock.Mode) (*catalog.Object, error) {
	name, err := dottedName(parts)
	if err = firstError(err, checkDatabase(name, s.Env.Database)); err != nil {
		return nil, err
	}
	// While this waits for the lock, the name may come to mean something else.
	for found := s.names().search(name, (*catalog.Object).IsType); found != nil; {
		locked := found.Key
		if s.isOfAnotherSession(locked) {
			return nil, errAnotherSession
		} else if err := s.lock(ctx, locked, mode); err != nil {
			return nil, err
		}
		if found = s.names().search(name, (*catalog.Object).IsType); found != nil && found.Key == locked {
			return found, nil
		}
	}
	if name.Schema != "" && name.Schema != "pg_catalog" && name.Schema != temporaryAlias && s.current(s.schemaKey(name.Schema)) == nil {
		return nil, undefinedSchema(name.Schema)
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "type \"%s\" does not exist", written(name))
}

// typeToChange finds and locks the target of an ALTER or DROP, whose kind is "type" or "domain".
func (s *Scope) typeToChange(ctx context.Context, names []*pg.Node, kind string) (*catalog.Object, error) {
	parts := bind.Strings(names)
	if bind.IsBuiltinType(&pg.TypeName{Names: names}) {
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: type %s is built in", parts[len(parts)-1])
	}
	found, err := s.findType(ctx, parts, lock.AccessShare)
	if err == nil && s.mustOwnNamed(found.Key) == nil {
		found, err = s.findType(ctx, parts, lock.AccessExclusive)
	}
	if err == nil {
		err = s.mustOwnNamed(found.Key)
	}
	switch {
	case err != nil:
		return nil, err
	case found.IsExtension():
		return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot change type %s because its extension requires it", found.Key.Name)
	case kind == "domain" && found.AsType().Domain() == 0:
		return nil, wrongKind(found.Key.Name, kind)
	}
	return found, nil
}

// Type resolves the name of a type.
func (s *Scope) Type(ctx context.Context, name *pg.TypeName) (types.Type, error) {
	return s.binding(ctx).Type(name)
}

// Refreshed returns the types of a prepared statement's parameters as they are defined now.
func (s *Scope) Refreshed(params []types.Type) []types.Type {
	params = slices.Clone(params)
	for i, t := range params {
		if t.Shape == "" || t.Domain() != 0 {
			continue
		}
		if now, ok := s.Txn.Catalog().TypeOf(t.OID); ok && t.OID != types.RecordOID && t.OID != types.RecordArrayOID {
			params[i] = now
		}
	}
	return params
}

// newType claims a name, and returns an object whose Type the caller is to set.
func (s *Scope) newType(ctx context.Context, name catalog.Key) (*catalog.Object, error) {
	key, existing, err := s.claim(ctx, &pg.RangeVar{Catalogname: name.Database, Schemaname: name.Schema, Relname: name.Name, Location: -1})
	switch {
	case err != nil:
		return nil, err
	case existing != nil:
		return nil, s.alreadyExists(sqlerr.DuplicateObject, "type", key.Name, false)
	case key.Temporary():
		return nil, sqlerr.Unsupported("a temporary type")
	}
	id, err := s.Txn.NewID()
	return &catalog.Object{Key: key, ID: id}, err
}

func (s *Scope) newTypeNamed(ctx context.Context, names []*pg.Node) (*catalog.Object, error) {
	name, err := dottedName(bind.Strings(names))
	if err != nil {
		return nil, err
	}
	return s.newType(ctx, name)
}

func (s *Scope) createComposite(ctx context.Context, stmt *pg.CompositeTypeStmt) error {
	object, err := s.newType(ctx, bind.WrittenName(stmt.Typevar))
	if err != nil {
		return err
	}
	var fields []types.Field
	var columns []catalog.Column
	for _, node := range stmt.Coldeflist {
		def := node.GetColumnDef()
		t, err := s.columnType(ctx, def)
		if err = firstError(err, checkStorable(def.Colname, t)); err != nil {
			return err
		} else if t.Domain() != 0 {
			return sqlerr.Unsupported("a domain in a composite type").At(def.Location)
		}
		fields, columns = append(fields, types.Field{Name: def.Colname, Type: t}), append(columns, catalog.Column{Name: def.Colname})
	}
	object.Type = &catalog.Type{Of: types.CompositeOf(object.TypeOID(), object.Key.TypeName(), fields)}
	if err := firstError(checkColumns(columns), object.Type.Of.CheckNesting()); err != nil {
		return err
	}
	s.put(object)
	return nil
}

func isTypeKind(kind pg.ObjectType) bool {
	return kind == pg.ObjectType_OBJECT_TYPE || kind == pg.ObjectType_OBJECT_DOMAIN
}

// moveType carries out RENAME TO or SET SCHEMA. What to leaves empty stays as it is.
func (s *Scope) moveType(ctx context.Context, name *pg.Node, kind pg.ObjectType, to catalog.Key) error {
	object, err := s.typeToChange(ctx, name.GetList().Items, strings.ToLower(keyword(kind)))
	if err != nil {
		return err
	} else if object.Type == nil {
		return sqlerr.New(sqlerr.WrongObjectType, "%s is a table's row type", object.Key.Name).WithHint("Use ALTER TABLE instead.")
	}
	if to.Name != "" {
		to = object.Key.Sibling(to.Name)
	} else if to = s.schemaKey(to.Schema).Sibling(object.Key.Name); to == object.Key {
		return nil
	} else if to.Temporary() || to.Schema == temporaryAlias {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	}
	if existing, err := s.claimKey(ctx, to); err != nil {
		return err
	} else if existing != nil {
		return s.alreadyExists(sqlerr.DuplicateObject, "type", to.Name, false)
	}
	if err := s.followTypeName(ctx, object, to); err != nil {
		return err
	}
	moved := s.current(object.Key).Clone()
	moved.Key = to
	s.Txn.Change(catalog.Change{Key: object.Key})
	s.put(moved)
	return nil
}

// pinTypes qualifies the names of the catalog's types in a text that is to be stored.
func (s *Scope) pinTypes(ctx context.Context, query *parse.Stored) error {
	for _, name := range parse.All[*pg.TypeName](query.Tree) {
		if bind.IsBuiltinType(name) {
			continue
		}
		found, err := s.findType(ctx, bind.Strings(name.Names), lock.AccessShare)
		if err != nil {
			return err
		}
		query.SetType(name, found.Key.Schema, found.Key.Name)
	}
	return nil
}
