package command

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/actors/coordinator"
	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// departureTime is how long DROP DATABASE waits for other sessions to leave, as in PostgreSQL.
const departureTime = 5 * time.Second

// createNamespace creates a schema or a database.
func (s *Scope) createNamespace(ctx context.Context, key catalog.Key, traits *catalog.Traits, taken func() error) error {
	if s.Txn.Catalog().Get(key) == nil {
		if err := s.lock(ctx, key, lock.AccessExclusive); err != nil {
			return err
		}
	}
	if s.Txn.Catalog().Get(key) != nil {
		return taken()
	}
	id, err := s.Txn.NewID()
	if err == nil {
		s.put(&catalog.Object{Key: key, ID: id, Traits: traits})
	}
	return err
}

// newOwner returns the role that a statement names as the owner of what it creates, or else the current one.
func (s *Scope) newOwner(ctx context.Context, spec *pg.RoleSpec) (catalog.RoleID, error) {
	if spec == nil {
		return s.Role, nil
	}
	owner, err := s.roleID(ctx, spec)
	if err != nil {
		return 0, err
	}
	return owner, s.mustBeAbleToBecome(owner)
}

func (s *Scope) createSchema(ctx context.Context, stmt *pg.CreateSchemaStmt) error {
	name := stmt.Schemaname
	if name == "" {
		name = s.roleName(stmt.Authrole)
	}
	owner, err := s.newOwner(ctx, stmt.Authrole)
	switch err = firstError(err, s.need(s.current(catalog.Key{Database: s.Env.Database}), catalog.Create)); {
	case err != nil:
		return err
	case len(stmt.SchemaElts) > 0:
		return sqlerr.Unsupported("CREATE SCHEMA with objects")
	case strings.HasPrefix(name, "pg_"):
		return sqlerr.New(sqlerr.ReservedName, "unacceptable schema name \"%s\"", name).WithDetail("The prefix \"pg_\" is reserved for system schemas.")
	}
	traits := s.Txn.Catalog().NewTraits(&catalog.Object{Key: s.schemaKey(name)}, owner)
	return s.createNamespace(ctx, s.schemaKey(name), traits, func() error { return s.alreadyExists(sqlerr.DuplicateSchema, "schema", name, stmt.IfNotExists) })
}

// checkAlone is for a statement that must be a transaction of its own.
func (s *Scope) checkAlone(what string) error {
	if s.InBlock {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "%s cannot run inside a transaction block", what)
	} else if s.InPipeline {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "%s cannot be executed within a pipeline", what)
	}
	s.MustCommit = true
	return nil
}

// databaseDefaults has the values of each option that describe what every database is like anyway.
var databaseDefaults = map[string][]string{
	"encoding": {"utf8", "utf-8", "unicode"}, "template": {"template0", "template1"},
	"locale_provider": {"libc"}, "locale": {"c", "c.utf-8", "c.utf8", "posix"}, "lc_collate": {"c", "c.utf-8", "c.utf8", "posix"}, "lc_ctype": {"c.utf-8", "c.utf8"},
}

func (s *Scope) createDatabase(ctx context.Context, stmt *pg.CreatedbStmt) error {
	if err := s.checkAlone("CREATE DATABASE"); err != nil {
		return err
	}
	if own := s.ownRole(); !own.Superuser && !own.CreateDB {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to create database")
	}
	var named *pg.RoleSpec
	var limit *int
	for _, o := range options(stmt.Options) {
		var err error
		if o.Name == "owner" {
			named = &pg.RoleSpec{Rolename: o.Value}
		} else if o.Name == "connection_limit" {
			if limit, err = connectionLimit(o.Value); err != nil {
				return err
			}
		} else if !slices.Contains(databaseDefaults[o.Name], strings.ToLower(o.Value)) {
			return sqlerr.Unsupported("CREATE DATABASE with %s = \"%s\"", strings.ToUpper(o.Name), o.Value)
		}
	}
	taken := func() error { return s.alreadyExists(sqlerr.DuplicateDatabase, "database", stmt.Dbname, false) }
	owner, err := s.newOwner(ctx, named)
	if err == nil {
		err = s.createNamespace(ctx, catalog.Key{Database: stmt.Dbname}, &catalog.Traits{Owner: owner, ConnectionLimit: limit}, taken)
	}
	if err != nil {
		return err
	}
	return s.createNamespace(ctx, catalog.Key{Database: stmt.Dbname, Schema: coordinator.DefaultSchema}, coordinator.DefaultSchemaTraits(owner), taken)
}

// connectionLimit returns nil for none.
func connectionLimit(given string) (*int, error) {
	limit, err := strconv.Atoi(cmp.Or(given, "-1"))
	if err != nil || limit < -1 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid connection limit: %s", given)
	} else if limit == -1 {
		return nil, nil
	}
	return &limit, nil
}

// ownDatabase locks one that is to be altered.
func (s *Scope) ownDatabase(ctx context.Context, name string) (*catalog.Object, error) {
	database, err := s.namespace(ctx, catalog.Key{Database: name}, traitsLock)
	if err != nil {
		return nil, err
	}
	return database, s.mustOwn(database)
}

func (s *Scope) alterDatabase(ctx context.Context, stmt *pg.AlterDatabaseStmt) error {
	database, err := s.ownDatabase(ctx, stmt.Dbname)
	if err != nil {
		return err
	}
	for _, o := range options(stmt.Options) {
		if o.Name != "connection_limit" {
			return sqlerr.Unsupported("ALTER DATABASE with %s", strings.ToUpper(o.Name))
		}
		limit, err := connectionLimit(o.Value)
		if err != nil {
			return err
		}
		s.put(database.WithTraits(func(t *catalog.Traits) { t.ConnectionLimit = limit }))
	}
	return nil
}

func (s *Scope) alterDatabaseSet(ctx context.Context, stmt *pg.AlterDatabaseSetStmt) error {
	database, err := s.ownDatabase(ctx, stmt.Dbname)
	if err != nil {
		return err
	}
	values, err := s.editedDefaults(database.TraitsOrDefault().Settings, stmt.Setstmt)
	if err == nil {
		s.put(database.WithTraits(func(t *catalog.Traits) { t.Settings = values }))
	}
	return err
}

func (s *Scope) dropDatabase(ctx context.Context, stmt *pg.DropdbStmt) error {
	if err := s.checkAlone("DROP DATABASE"); err != nil {
		return err
	}
	switch {
	case len(stmt.Options) > 0:
		return sqlerr.Unsupported("DROP DATABASE with FORCE")
	case stmt.Dbname == s.Env.Database:
		return sqlerr.New(sqlerr.ObjectInUse, "cannot drop the currently open database")
	}
	// Every session holds a lock on its database.
	ctx, cancel := context.WithTimeoutCause(ctx, departureTime, sqlerr.New(sqlerr.ObjectInUse, "database \"%s\" is being accessed by other users", stmt.Dbname))
	defer cancel()
	key := catalog.Key{Database: stmt.Dbname}
	if found := s.current(key); found != nil && s.mustOwn(found) != nil {
		return s.mustOwn(found)
	} else if err := s.lock(ctx, key, lock.AccessExclusive); err != nil {
		return err
	}
	if s.Txn.Catalog().Get(key) == nil {
		return s.missing(sqlerr.New(sqlerr.InvalidCatalogName, "database \"%s\" does not exist", stmt.Dbname), stmt.MissingOk)
	} else if err := s.mustOwn(s.current(key)); err != nil {
		return err
	}
	for _, object := range append(s.Txn.Catalog().Inside(key), s.Txn.Catalog().Outsiders(key.Database)...) {
		s.Txn.Change(catalog.Change{Key: object.Key})
	}
	s.Txn.Change(catalog.Change{Key: key})
	return nil
}
