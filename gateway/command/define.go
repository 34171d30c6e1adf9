package command

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// definition returns the tag and the work of a statement that changes the catalog, or nil.
func (s *Scope) definition() (tag string, define func(context.Context) error) {
	if s.OnResourceGroup {
		return s.groupDefinition()
	}
	// The work edits its tree, and a prepared statement may run again.
	switch n := proto.CloneOf(s.Node).Node.(type) {
	case *pg.Node_CreateForeignTableStmt:
		return "CREATE FOREIGN TABLE", work(s.createForeignTable, n.CreateForeignTableStmt)
	case *pg.Node_CreateStmt:
		if s.External != nil {
			return "CREATE EXTERNAL TABLE", work(s.createExternalTable, n.CreateStmt)
		}
		return "CREATE TABLE", work(s.createTable, n.CreateStmt)
	case *pg.Node_ViewStmt:
		return "CREATE VIEW", work(s.createView, n.ViewStmt)
	case *pg.Node_RefreshMatViewStmt:
		return "REFRESH MATERIALIZED VIEW", work(s.refresh, n.RefreshMatViewStmt)
	case *pg.Node_CheckPointStmt:
		if s.Task != nil {
			return s.Task.Verb + " TASK", s.changeTask
		}
	case *pg.Node_CreateForeignServerStmt:
		return "CREATE SERVER", work(s.createServer, n.CreateForeignServerStmt)
	case *pg.Node_AlterForeignServerStmt:
		return "ALTER SERVER", work(s.alterServer, n.AlterForeignServerStmt)
	case *pg.Node_CreateUserMappingStmt:
		return "CREATE USER MAPPING", work(s.createMapping, n.CreateUserMappingStmt)
	case *pg.Node_AlterUserMappingStmt:
		return "ALTER USER MAPPING", work(s.alterMapping, n.AlterUserMappingStmt)
	case *pg.Node_DropUserMappingStmt:
		return "DROP USER MAPPING", work(s.dropMapping, n.DropUserMappingStmt)
	case *pg.Node_ImportForeignSchemaStmt:
		return "IMPORT FOREIGN SCHEMA", work(s.importSchema, n.ImportForeignSchemaStmt)
	case *pg.Node_IndexStmt:
		return "CREATE INDEX", work(s.createIndex, n.IndexStmt)
	case *pg.Node_CreateSeqStmt:
		return "CREATE SEQUENCE", work(s.createSequence, n.CreateSeqStmt)
	case *pg.Node_CreateSchemaStmt:
		return "CREATE SCHEMA", work(s.createSchema, n.CreateSchemaStmt)
	case *pg.Node_CreateEnumStmt:
		return "CREATE TYPE", work(s.createEnum, n.CreateEnumStmt)
	case *pg.Node_CompositeTypeStmt:
		return "CREATE TYPE", work(s.createComposite, n.CompositeTypeStmt)
	case *pg.Node_CreateDomainStmt:
		return "CREATE DOMAIN", work(s.createDomain, n.CreateDomainStmt)
	case *pg.Node_AlterEnumStmt:
		return "ALTER TYPE", work(s.alterEnum, n.AlterEnumStmt)
	case *pg.Node_AlterDomainStmt:
		return "ALTER DOMAIN", work(s.alterDomain, n.AlterDomainStmt)
	case *pg.Node_CreateFunctionStmt:
		return "CREATE " + routineKeyword(n.CreateFunctionStmt.IsProcedure), work(s.createRoutine, n.CreateFunctionStmt)
	case *pg.Node_AlterFunctionStmt:
		return "ALTER " + keyword(n.AlterFunctionStmt.Objtype), work(s.alterRoutine, n.AlterFunctionStmt)
	case *pg.Node_CreatedbStmt:
		return "CREATE DATABASE", work(s.createDatabase, n.CreatedbStmt)
	case *pg.Node_AlterSeqStmt:
		return "ALTER SEQUENCE", work(s.alterSequence, n.AlterSeqStmt)
	case *pg.Node_AlterTableStmt:
		return "ALTER " + keyword(n.AlterTableStmt.Objtype), work(s.alterTable, n.AlterTableStmt)
	case *pg.Node_RenameStmt:
		return "ALTER " + keyword(renamedKind(n.RenameStmt)), work(s.rename, n.RenameStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		return "ALTER " + keyword(n.AlterObjectSchemaStmt.ObjectType), work(s.setSchema, n.AlterObjectSchemaStmt)
	case *pg.Node_CreateExtensionStmt:
		return "CREATE EXTENSION", work(s.createExtension, n.CreateExtensionStmt)
	case *pg.Node_CreateRoleStmt:
		return "CREATE ROLE", work(s.createRole, n.CreateRoleStmt)
	case *pg.Node_AlterRoleStmt:
		return "ALTER ROLE", work(s.alterRole, n.AlterRoleStmt)
	case *pg.Node_AlterRoleSetStmt:
		return "ALTER ROLE", work(s.alterRoleSet, n.AlterRoleSetStmt)
	case *pg.Node_AlterDatabaseStmt:
		return "ALTER DATABASE", work(s.alterDatabase, n.AlterDatabaseStmt)
	case *pg.Node_AlterDatabaseSetStmt:
		return "ALTER DATABASE", work(s.alterDatabaseSet, n.AlterDatabaseSetStmt)
	case *pg.Node_DropRoleStmt:
		return "DROP ROLE", work(s.dropRoles, n.DropRoleStmt)
	case *pg.Node_GrantRoleStmt:
		return grantTag(n.GrantRoleStmt.IsGrant) + " ROLE", work(s.grantRoles, n.GrantRoleStmt)
	case *pg.Node_GrantStmt:
		return grantTag(n.GrantStmt.IsGrant), work(s.grant, n.GrantStmt)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		return "ALTER DEFAULT PRIVILEGES", work(s.alterDefaultPrivileges, n.AlterDefaultPrivilegesStmt)
	case *pg.Node_AlterOwnerStmt:
		return "ALTER " + keyword(n.AlterOwnerStmt.ObjectType), work(s.alterOwner, n.AlterOwnerStmt)
	case *pg.Node_ReassignOwnedStmt:
		return "REASSIGN OWNED", work(s.reassignOwned, n.ReassignOwnedStmt)
	case *pg.Node_DropOwnedStmt:
		return "DROP OWNED", work(s.dropOwned, n.DropOwnedStmt)
	case *pg.Node_CommentStmt:
		return "COMMENT", work(s.comment, n.CommentStmt)
	case *pg.Node_TruncateStmt:
		return "TRUNCATE TABLE", work(s.truncate, n.TruncateStmt)
	case *pg.Node_DropdbStmt:
		return "DROP DATABASE", work(s.dropDatabase, n.DropdbStmt)
	case *pg.Node_DropStmt:
		return "DROP " + keyword(n.DropStmt.RemoveType), work(s.drop, n.DropStmt)
	}
	return "", nil
}

func work[S proto.Message](run func(context.Context, S) error, stmt S) func(context.Context) error {
	return func(ctx context.Context) error { return run(ctx, stmt) }
}

// keywords has the kinds of object that are not named after theirs.
var keywords = map[pg.ObjectType]string{
	pg.ObjectType_OBJECT_MATVIEW: "MATERIALIZED VIEW", pg.ObjectType_OBJECT_FOREIGN_SERVER: "SERVER", pg.ObjectType_OBJECT_FDW: "FOREIGN DATA WRAPPER",
}

func keyword(kind pg.ObjectType) string {
	if word, ok := keywords[kind]; ok {
		return word
	}
	return strings.ReplaceAll(strings.TrimPrefix(kind.String(), "OBJECT_"), "_", " ")
}

// put creates or replaces an object whose name is locked. One with no traits keeps those that it had, or gets a new one's.
func (s *Scope) put(object *catalog.Object) {
	if old := s.current(object.Key); object.Traits == nil && old != nil && old.ID == object.ID {
		object.Traits = old.Traits
	} else if object.Traits == nil {
		object.Traits = s.Txn.Catalog().NewTraits(object, s.ownerOfNew(object))
	}
	s.Txn.Change(catalog.Change{Key: object.Key, Object: object})
	s.offerCatalog()
}

// ownerOfNew returns the current role, or for an index or a column's sequence the owner of its table.
func (s *Scope) ownerOfNew(object *catalog.Object) catalog.RoleID {
	if table := s.current(object.Key.Sibling(object.IndexOf)); object.IndexOf != "" && table != nil {
		return table.Owner()
	} else if object.Sequence != nil && object.Sequence.Owner.Table != 0 {
		for _, table := range s.Txn.Catalog().Inside(object.Key.Parent()) {
			if table.ID == object.Sequence.Owner.Table {
				return table.Owner()
			}
		}
	}
	return s.Role
}

// current returns an object as it is now.
func (s *Scope) current(key catalog.Key) *catalog.Object { return s.Txn.Catalog().Get(key) }

// editTable changes a table's definition. Readers go on meanwhile, unless the caller has locked them out.
func (s *Scope) editTable(ctx context.Context, key catalog.Key, edit func(*catalog.Table)) error {
	if err := s.lock(ctx, key, lock.ShareRowExclusive); err != nil {
		return err
	}
	old := s.current(key)
	if old == nil || old.Table == nil {
		return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent DROP or RENAME of \"%s\"", key.Name)
	}
	if s.Txn.AsOfSnapshot(old) != old {
		// The transaction would go on to read the new storage with a snapshot that is too old for it.
		return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent TRUNCATE, rewrite or expansion of \"%s\"", key.Name)
	}
	table := old.Table.Clone()
	edit(table)
	s.put(&catalog.Object{Key: key, ID: old.ID, Table: table})
	return nil
}

// lockAll locks and returns the objects of the database that pass a test.
func (s *Scope) lockAll(ctx context.Context, wanted func(*catalog.Object) bool) ([]*catalog.Object, error) {
	return s.lockAmong(ctx, (*catalog.Catalog).Inside, wanted)
}

// lockDependents is lockAll for a test that only what depends on a relation or a type can pass.
func (s *Scope) lockDependents(ctx context.Context, wanted func(*catalog.Object) bool) ([]*catalog.Object, error) {
	return s.lockAmong(ctx, (*catalog.Catalog).Dependents, wanted)
}

func (s *Scope) lockAmong(ctx context.Context, list func(*catalog.Catalog, catalog.Key) []*catalog.Object, wanted func(*catalog.Object) bool) ([]*catalog.Object, error) {
	find := func() []*catalog.Object {
		return slices.DeleteFunc(list(s.Txn.Catalog(), catalog.Key{Database: s.Env.Database}), func(o *catalog.Object) bool { return !wanted(o) })
	}
	// What this waits for may be changed meanwhile.
	for found := find(); ; {
		for _, object := range found {
			if err := s.lock(ctx, object.Key, lock.AccessExclusive); err != nil {
				return nil, err
			}
		}
		locked := found
		if found = find(); slices.Equal(found, locked) {
			return found, nil
		}
	}
}
