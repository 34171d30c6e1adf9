package command

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/gateway/sysview"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// An extension other than postgres_fdw is nothing but a name for a built-in type, which brings that type's functions with it.

func (s *Scope) createExtension(ctx context.Context, stmt *pg.CreateExtensionStmt) error {
	if stmt.Extname == catalog.PostgresWrapper {
		return s.createWrapper(ctx, stmt)
	}
	name := catalog.Key{Name: types.Embedding.InternalName()}
	if sysview.IsUnlisted(stmt.Extname) {
		return s.mustBeSuperuser("create this extension") // Every database has it.
	} else if stmt.Extname != name.Name && stmt.Extname != "plpgsql" {
		return sqlerr.New(sqlerr.FeatureNotSupported, "extension \"%s\" is not available", stmt.Extname).WithHint("Troupe has plpgsql, postgres_fdw, vector, gp_toolkit and diskquota.")
	} else if err := s.lock(ctx, catalog.Key{Database: catalog.Global, Schema: "extensions", Name: s.Env.Database}, lock.Exclusive); err != nil {
		return err
	} else if stmt.Extname == "plpgsql" || s.Txn.Catalog().Extension(s.Env.Database) != nil {
		return s.alreadyExists(sqlerr.DuplicateObject, "extension", stmt.Extname, stmt.IfNotExists)
	}
	for _, o := range options(stmt.Options) {
		if o.Name == "schema" {
			name.Schema = o.Value
		}
	}
	object, err := s.newType(ctx, name)
	if err == nil {
		object.Type = &catalog.Type{Of: types.Embedding}
		s.put(object)
	}
	return err
}

// findExtension finds and locks the type that stands for an extension.
func (s *Scope) findExtension(ctx context.Context, name string) (*catalog.Object, error) {
	if name == catalog.PostgresWrapper {
		return s.link(ctx, catalog.WrapperKind, name, lock.AccessExclusive, s.mustOwn)
	}
	found := s.Txn.Catalog().Extension(s.Env.Database)
	if name == "plpgsql" {
		return nil, sqlerr.Unsupported("changing plpgsql")
	} else if found == nil || name != found.Key.Name {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "extension \"%s\" does not exist", name)
	} else if err := s.mustOwn(found); err != nil {
		return nil, err
	}
	return s.findType(ctx, []string{found.Key.Schema, found.Key.Name}, lock.AccessExclusive)
}
