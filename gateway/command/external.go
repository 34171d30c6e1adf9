package command

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/storage/external/exttable"
	"troupe/storage/external/source"
)

// This file defines external tables, and the right to do so.

func (s *Scope) createExternalTable(ctx context.Context, stmt *pg.CreateStmt) error {
	foreign := &catalog.Foreign{Server: catalog.ExternalServer}
	for _, o := range s.External {
		foreign.Options = append(foreign.Options, catalog.Option(o))
	}
	return s.addExternalTable(ctx, stmt, foreign)
}

// createForeignTable takes an external table as pg_dump writes it.
func (s *Scope) createForeignTable(ctx context.Context, stmt *pg.CreateForeignTableStmt) error {
	if stmt.Servername != catalog.ExternalServer {
		return s.createRemoteTable(ctx, stmt)
	}
	foreign := &catalog.Foreign{Server: stmt.Servername}
	for _, o := range options(stmt.Options) {
		if o.Name != "distributed_by" {
			foreign.Options = append(foreign.Options, catalog.Option{Name: o.Name, Value: o.Value})
		} else if err := s.distributeBy(storageOptions{o.Name: o.Value}); err != nil {
			return err
		}
	}
	return s.addExternalTable(ctx, stmt.BaseStmt, foreign)
}

func (s *Scope) addExternalTable(ctx context.Context, stmt *pg.CreateStmt, foreign *catalog.Foreign) error {
	switch {
	case stmt.Partbound != nil || len(stmt.InhRelations) > 0 || stmt.OfTypename != nil:
		return sqlerr.Unsupported("an external table with PARTITION OF, INHERITS or OF")
	case s.Distribution == nil:
		s.Distribution = &parse.Distribution{Kind: parse.Randomly, Location: -1}
	case s.Distribution.Kind == parse.Replicated || s.Distribution.Kind == parse.ByColumns && !foreign.Writable():
		return sqlerr.New(sqlerr.InvalidTableDefinition, "only a writable external table can be DISTRIBUTED BY, and none can be REPLICATED")
	}
	n, err := s.startTable(ctx, &pg.IntoClause{Rel: stmt.Relation, OnCommit: stmt.Oncommit}, stmt.IfNotExists)
	if n == nil {
		return err
	}
	for _, element := range stmt.TableElts {
		if like := element.GetTableLikeClause(); like != nil && like.Options == 0 {
			err = s.like(ctx, n, like)
		} else if isBareColumn(element.GetColumnDef()) {
			err = s.readColumn(ctx, n, element.GetColumnDef())
		} else {
			err = sqlerr.Unsupported("a constraint, a default or INCLUDING in an external table")
		}
		if err != nil {
			return err
		}
	}
	for i := range n.table.Columns {
		n.table.Columns[i].NotNull = false // LIKE copies it.
	}
	n.table = &catalog.Table{Name: n.table.Name, Columns: n.table.Columns, Foreign: foreign}
	definition, err := exttable.Define(n.table)
	if err != nil {
		return err
	} else if err := s.mayCreateExternal(definition); err != nil {
		return err
	}
	return s.addTable(n)
}

func isBareColumn(def *pg.ColumnDef) bool {
	if def == nil || len(def.Fdwoptions) > 0 {
		return false
	}
	_, serial := serialTypes[def.TypeName.Names[0].GetString_().GetSval()]
	return !serial && !slices.ContainsFunc(def.Constraints, func(c *pg.Node) bool { return c.GetConstraint().Contype != pg.ConstrType_CONSTR_NULL })
}

// altersForeign reports whether a subcommand of ALTER TABLE applies to a table with no storage.
func altersForeign(command *pg.AlterTableCmd) bool {
	switch def := command.Def.GetColumnDef(); command.Subtype {
	case pg.AlterTableType_AT_AddColumn:
		return isBareColumn(def)
	case pg.AlterTableType_AT_AlterColumnType:
		return def.RawDefault == nil
	}
	return command.Subtype == pg.AlterTableType_AT_DropColumn
}

func (s *Scope) mayCreateExternal(d *exttable.Definition) error {
	needed := catalog.ExternalRight{Protocol: d.Protocol(), Writable: d.Writable}
	switch own := s.ownRole(); {
	case d.Command != "":
		return s.mustBeSuperuser("create an EXECUTE external web table")
	case needed.Protocol == source.Local:
		return s.mustBeSuperuser("create an external table with a file:// location")
	case own.Superuser || slices.Contains(own.ExternalRights, needed):
		return nil
	}
	kind := map[bool]string{false: "readable", true: "writable"}[d.Writable]
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: no privilege to create a %s %s external table", kind, needed.Protocol).
		WithHint("A superuser can give it with ALTER ROLE ... CREATEEXTTABLE (type = '%s', protocol = '%s').", kind, needed.Protocol)
}

// setExternalRights applies a statement's CREATEEXTTABLE and NOCREATEEXTTABLE.
func (s *Scope) setExternalRights(role *catalog.Role, verb string) error {
	for _, clause := range s.ExternalRights {
		if !s.ownRole().Superuser && (clause.Granted || verb == "alter") {
			return roleDenied(verb, "Only a superuser may give or take CREATEEXTTABLE.")
		}
		right := catalog.ExternalRight{Protocol: source.Gpfdist}
		for _, o := range clause.Options {
			switch {
			case o.Name == "type" && (o.Value == "readable" || o.Value == "writable"):
				right.Writable = o.Value == "writable"
			case o.Name == "protocol" && slices.Contains([]string{source.Gpfdist, "gpfdists", source.HTTP, "https", source.S3}, o.Value):
				right.Protocol = strings.TrimSuffix(o.Value, "s")
			default:
				return invalidParameter("invalid option of CREATEEXTTABLE: %s = '%s'", o.Name, o.Value)
			}
		}
		// A bare NOCREATEEXTTABLE takes all.
		role.ExternalRights = slices.DeleteFunc(slices.Clone(role.ExternalRights), func(held catalog.ExternalRight) bool {
			return held == right || !clause.Granted && len(clause.Options) == 0
		})
		if clause.Granted {
			role.ExternalRights = append(role.ExternalRights, right)
		}
	}
	return nil
}
