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

// traitsLock keeps other changes of an object away, while its readers and writers go on.
const traitsLock = lock.ShareUpdateExclusive

// putTraits replaces an object that is locked so.
func (s *Scope) putTraits(edited *catalog.Object) error {
	if old := s.current(edited.Key); s.Txn.AsOfSnapshot(old) != old {
		return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent TRUNCATE, rewrite or expansion of \"%s\"", old.Key.Name)
	}
	s.put(edited)
	return nil
}

// namespace finds and locks a schema or a database.
func (s *Scope) namespace(ctx context.Context, key catalog.Key, mode lock.Mode) (*catalog.Object, error) {
	if err := s.lock(ctx, key, mode); err != nil {
		return nil, err
	} else if found := s.current(key); found != nil {
		return found, nil
	} else if key.Schema != "" {
		return nil, undefinedSchema(key.Schema)
	}
	return nil, sqlerr.New(sqlerr.InvalidCatalogName, "database \"%s\" does not exist", key.Database)
}

// traitsOf finds an object that a GRANT or an ALTER ... OWNER names, and locks its traits.
func (s *Scope) traitsOf(ctx context.Context, kind pg.ObjectType, name *pg.Node) (found *catalog.Object, err error) {
	switch kind {
	case pg.ObjectType_OBJECT_SCHEMA:
		return s.namespace(ctx, s.schemaKey(name.GetString_().Sval), traitsLock)
	case pg.ObjectType_OBJECT_FDW, pg.ObjectType_OBJECT_FOREIGN_SERVER:
		return s.link(ctx, linkKinds[kind], name.GetString_().Sval, traitsLock, anyone)
	case pg.ObjectType_OBJECT_DATABASE:
		return s.namespace(ctx, catalog.Key{Database: name.GetString_().Sval}, traitsLock)
	case pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_SEQUENCE:
		found, err = s.object(ctx, bind.WrittenName(name.GetRangeVar()), traitsLock)
		if err == nil && (found.IndexOf != "" || kind == pg.ObjectType_OBJECT_SEQUENCE && found.Sequence == nil) {
			err = wrongKind(found.Key.Name, strings.ToLower(keyword(kind)))
		}
	case pg.ObjectType_OBJECT_TYPE, pg.ObjectType_OBJECT_DOMAIN:
		if found, err = s.findType(ctx, bind.Strings(name.GetList().Items), traitsLock); err == nil && found.Type == nil {
			err = sqlerr.New(sqlerr.WrongObjectType, "%s is the row type of a relation", found.Key.Name)
		}
	case pg.ObjectType_OBJECT_FUNCTION, pg.ObjectType_OBJECT_PROCEDURE, pg.ObjectType_OBJECT_ROUTINE:
		found, err = s.routineNamed(ctx, name.GetObjectWithArgs(), kind)
	default:
		err = sqlerr.Unsupported("an owner or privileges of a %s", strings.ToLower(keyword(kind)))
	}
	if err != nil {
		return nil, err
	}
	return found, s.mayUseSchemaOf(found.Key)
}

// kindsOf has the kinds of object that ALL ... IN SCHEMA takes in. The first is that of ALTER DEFAULT PRIVILEGES.
var kindsOf = map[pg.ObjectType][]string{
	pg.ObjectType_OBJECT_TABLE: {"table", "foreign table", "view", materializedKind}, pg.ObjectType_OBJECT_SEQUENCE: {"sequence"}, pg.ObjectType_OBJECT_TYPE: {"type"}, pg.ObjectType_OBJECT_SCHEMA: {"schema"},
	pg.ObjectType_OBJECT_FUNCTION: {"function"}, pg.ObjectType_OBJECT_PROCEDURE: {"procedure"}, pg.ObjectType_OBJECT_ROUTINE: {"function", "procedure"},
}

func (s *Scope) grantTargets(ctx context.Context, stmt *pg.GrantStmt) (keys []catalog.Key, err error) {
	for _, name := range stmt.Objects {
		if stmt.Targtype == pg.GrantTargetType_ACL_TARGET_OBJECT {
			found, err := s.traitsOf(ctx, stmt.Objtype, name)
			if err != nil {
				return nil, err
			}
			keys = append(keys, found.Key)
			continue
		}
		schema, err := s.namespace(ctx, s.schemaKey(name.GetString_().Sval), lock.AccessShare)
		if err == nil {
			err = s.need(schema, catalog.Usage)
		}
		if err != nil {
			return nil, err
		}
		for _, object := range s.Txn.Catalog().Inside(schema.Key) {
			if !slices.Contains(kindsOf[stmt.Objtype], object.Kind()) {
				continue
			} else if err := s.lock(ctx, object.Key, traitsLock); err != nil {
				return nil, err
			} else if s.current(object.Key) != nil {
				keys = append(keys, object.Key)
			}
		}
	}
	return keys, nil
}

// readPrivileges returns those that a statement names for a kind of object: on the whole under the empty name, and by column.
func readPrivileges(list []*pg.Node, kind string) (map[string]catalog.Privileges, error) {
	all, _ := catalog.AllPrivileges(kind)
	if len(list) == 0 {
		return map[string]catalog.Privileges{"": all}, nil
	}
	named := map[string]catalog.Privileges{}
	for _, node := range list {
		given, possible, columns := node.GetAccessPriv(), all, []string{""}
		if len(given.Cols) > 0 {
			if possible, columns = all&catalog.ColumnPrivileges, bind.Strings(given.Cols); !slices.Contains(kindsOf[pg.ObjectType_OBJECT_TABLE], kind) {
				return nil, sqlerr.New(sqlerr.InvalidGrantOperation, "column privileges are only valid for relations")
			}
		}
		name, wanted := strings.ToUpper(given.PrivName), possible
		if name == "TEMP" {
			name = "TEMPORARY"
		}
		if at := slices.Index(catalog.PrivilegeNames, name); at >= 0 {
			wanted = 1 << at
		} else if name != "" {
			return nil, sqlerr.New(sqlerr.SyntaxError, "unrecognized privilege type \"%s\"", given.PrivName)
		}
		if wanted&possible == 0 {
			return nil, sqlerr.New(sqlerr.InvalidGrantOperation, "invalid privilege type %s for %s", name, kind)
		}
		for _, column := range columns {
			named[column] |= wanted
		}
	}
	return named, nil
}

// applyGrant returns a list of grants as a statement changes it.
func applyGrant(stmt *pg.GrantStmt, grants []catalog.Grant, grantor catalog.RoleID, grantees []catalog.RoleID, privileges catalog.Privileges) []catalog.Grant {
	for _, grantee := range grantees {
		g := catalog.Grant{Grantee: grantee, Grantor: grantor, Granted: privileges}
		if stmt.GrantOption {
			g.Grantable = privileges
		}
		if stmt.IsGrant {
			grants = catalog.WithGrant(grants, g)
			continue
		}
		g.Granted &^= g.Grantable
		grants = catalog.WithoutGrant(grants, g)
	}
	return grants
}

func (s *Scope) grantees(ctx context.Context, stmt *pg.GrantStmt) ([]catalog.RoleID, error) {
	grantees, err := s.roleIDs(ctx, stmt.Grantees, true)
	if stmt.IsGrant && stmt.GrantOption && slices.Contains(grantees, catalog.Public) {
		return nil, sqlerr.New(sqlerr.InvalidGrantOperation, "grant options can only be granted to roles")
	} else if stmt.Grantor != nil && s.roleName(stmt.Grantor) != s.Env.User {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "grantor must be current user")
	}
	return grantees, err
}

func (s *Scope) grant(ctx context.Context, stmt *pg.GrantStmt) error {
	keys, err := s.grantTargets(ctx, stmt)
	if err != nil {
		return err
	}
	grantees, err := s.grantees(ctx, stmt)
	for i := 0; i < len(keys) && err == nil; i++ {
		err = s.grantOn(stmt, s.current(keys[i]), grantees)
	}
	return err
}

func (s *Scope) grantOn(stmt *pg.GrantStmt, old *catalog.Object, grantees []catalog.RoleID) error {
	named, err := readPrivileges(stmt.Privileges, old.Kind())
	if err != nil {
		return err
	}
	objects, edited := s.Txn.Catalog(), old.Clone()
	columns := edited.OwnColumns()
	for name, wanted := range named {
		var column *catalog.Column
		if at := slices.IndexFunc(columns, func(c catalog.Column) bool { return c.Name == name }); at >= 0 {
			column = &columns[at]
		} else if name != "" {
			return sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" of relation \"%s\" does not exist", name, old.Key.Name)
		}
		grantor, grantable := objects.Grantor(s.Role, old, column, wanted)
		if held, _ := objects.Held(s.Role, old, column); grantable == 0 && held == 0 {
			return denied(old)
		} else if grantable == 0 || grantable != wanted && len(stmt.Privileges) > 0 {
			s.Notify("WARNING", sqlerr.New(sqlerr.Warning, "not all privileges were granted or revoked for \"%s\"", nameOf(old)))
		}
		if column != nil {
			column.Grants = applyGrant(stmt, column.Grants, grantor, grantees, grantable)
			continue
		}
		edited.Traits = edited.WithTraits(func(t *catalog.Traits) {
			t.Grants, t.Altered = applyGrant(stmt, old.Grants(), grantor, grantees, grantable), true
		}).Traits
		for at := 0; !stmt.IsGrant && at < len(columns); at++ {
			columns[at].Grants = applyGrant(stmt, columns[at].Grants, grantor, grantees, grantable)
		}
	}
	if dropUnsupported(edited) && stmt.Behavior != pg.DropBehavior_DROP_CASCADE {
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "dependent privileges exist").WithHint("Use CASCADE to revoke them too.")
	}
	return s.putTraits(edited)
}

// dropUnsupported removes from a clone the grants of those who may no longer give them, and reports whether there were any.
func dropUnsupported(clone *catalog.Object) (dropped bool) {
	keep := func(grants, others []catalog.Grant) []catalog.Grant {
		supported := catalog.Supported(grants, others, clone.Owner())
		dropped = dropped || !slices.Equal(supported, grants)
		return supported
	}
	clone.Traits = clone.WithTraits(func(t *catalog.Traits) { t.Grants = keep(t.Grants, nil) }).Traits
	for at, column := range clone.OwnColumns() {
		clone.OwnColumns()[at].Grants = keep(column.Grants, clone.Grants())
	}
	return dropped
}

func (s *Scope) alterDefaultPrivileges(ctx context.Context, stmt *pg.AlterDefaultPrivilegesStmt) error {
	kind, creators, holders := kindsOf[stmt.Action.Objtype][0], []catalog.RoleID{s.Role}, []catalog.Key{{Database: s.Env.Database}}
	named, err := readPrivileges(stmt.Action.Privileges, kind)
	if err != nil {
		return err
	} else if _, whole := named[""]; !whole || len(named) > 1 {
		return sqlerr.New(sqlerr.InvalidGrantOperation, "default privileges cannot be set for columns")
	}
	grantees, err := s.grantees(ctx, stmt.Action)
	for _, node := range stmt.Options {
		switch list := node.GetDefElem().Arg.GetList().Items; {
		case err != nil:
		case node.GetDefElem().Defname == "roles":
			creators, err = s.roleIDs(ctx, list, false)
		case kind == "schema":
			err = sqlerr.New(sqlerr.InvalidGrantOperation, "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS")
		default:
			holders = nil
			for _, name := range bind.Strings(list) {
				holders = append(holders, s.schemaKey(name))
			}
		}
	}
	if err != nil {
		return err
	}
	for _, creator := range creators {
		if !s.Txn.Catalog().HasRightsOf(s.Role, creator) {
			return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to change default privileges")
		}
		for _, key := range holders {
			holder, err := s.namespace(ctx, key, traitsLock)
			if err != nil {
				return err
			}
			var standard []catalog.Grant
			if key.Schema == "" {
				standard = catalog.StandardGrants(kind, creator)
			}
			grants, found := holder.DefaultsFor(creator, kind)
			if !found {
				grants = standard
			}
			grants = applyGrant(stmt.Action, grants, creator, grantees, named[""])
			s.put(holder.WithTraits(func(t *catalog.Traits) {
				t.Defaults = slices.DeleteFunc(slices.Clone(t.Defaults), func(d catalog.DefaultGrants) bool { return d.Creator == creator && d.Kind == kind })
				if len(grants) != len(standard) || slices.ContainsFunc(grants, func(g catalog.Grant) bool { return !slices.Contains(standard, g) }) {
					t.Defaults = append(t.Defaults, catalog.DefaultGrants{Creator: creator, Kind: kind, Grants: grants})
				}
			}))
		}
	}
	return nil
}

func grantTag(grants bool) string {
	if grants {
		return "GRANT"
	}
	return "REVOKE"
}
