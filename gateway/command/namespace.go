package command

import (
	"context"
	"slices"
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
func (s *Scope) createNamespace(ctx context.Context, key catalog.Key, taken func() error) error {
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
		s.put(&catalog.Object{Key: key, ID: id})
	}
	return err
}

func (s *Scope) createSchema(ctx context.Context, stmt *pg.CreateSchemaStmt) error {
	switch name := stmt.Schemaname; {
	case stmt.Authrole != nil || len(stmt.SchemaElts) > 0:
		return sqlerr.Unsupported("CREATE SCHEMA with AUTHORIZATION or with objects")
	case strings.HasPrefix(name, "pg_"):
		return sqlerr.New(sqlerr.ReservedName, "unacceptable schema name \"%s\"", name).WithDetail("The prefix \"pg_\" is reserved for system schemas.")
	default:
		return s.createNamespace(ctx, s.schemaKey(name), func() error { return s.alreadyExists(sqlerr.DuplicateSchema, "schema", name, stmt.IfNotExists) })
	}
}

func (s *Scope) checkAlone(what string) error {
	if s.InBlock {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "%s cannot run inside a transaction block", what)
	}
	return nil
}

// databaseDefaults has the values of each option that describe what every database is like anyway.
var databaseDefaults = map[string][]string{
	"encoding": {"utf8", "utf-8", "unicode"}, "template": {"template0", "template1"}, "owner": {"gpadmin"},
	"locale": {"c", "c.utf-8", "c.utf8", "posix"}, "lc_collate": {"c", "c.utf-8", "c.utf8", "posix"}, "lc_ctype": {"c.utf-8", "c.utf8"},
}

func (s *Scope) createDatabase(ctx context.Context, stmt *pg.CreatedbStmt) error {
	if err := s.checkAlone("CREATE DATABASE"); err != nil {
		return err
	}
	for _, o := range options(stmt.Options) {
		if !slices.Contains(databaseDefaults[o.Name], strings.ToLower(o.Value)) {
			return sqlerr.Unsupported("CREATE DATABASE with %s = \"%s\"", strings.ToUpper(o.Name), o.Value)
		}
	}
	taken := func() error { return s.alreadyExists(sqlerr.DuplicateDatabase, "database", stmt.Dbname, false) }
	if err := s.createNamespace(ctx, catalog.Key{Database: stmt.Dbname}, taken); err != nil {
		return err
	}
	return s.createNamespace(ctx, catalog.Key{Database: stmt.Dbname, Schema: coordinator.DefaultSchema}, taken)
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
	if err := s.lock(ctx, key, lock.AccessExclusive); err != nil {
		return err
	}
	if s.Txn.Catalog().Get(key) == nil {
		return s.missing(sqlerr.New(sqlerr.InvalidCatalogName, "database \"%s\" does not exist", stmt.Dbname), stmt.MissingOk)
	}
	for _, object := range s.Txn.Catalog().Inside(key) {
		s.Txn.Change(catalog.Change{Key: object.Key})
	}
	s.Txn.Change(catalog.Change{Key: key})
	return nil
}
