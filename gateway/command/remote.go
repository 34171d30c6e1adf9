package command

import (
	"cmp"
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/gateway/remote"
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

// This file defines the foreign tables of postgres_fdw, and starts a statement's work on their servers.

func (s *Scope) createRemoteTable(ctx context.Context, stmt *pg.CreateForeignTableStmt) error {
	base := stmt.BaseStmt
	if base.Partbound != nil || len(base.InhRelations) > 0 {
		return sqlerr.Unsupported("a foreign table with PARTITION OF or INHERITS")
	}
	server, err := s.link(ctx, catalog.ServerKind, stmt.Servername, lock.AccessShare, s.mayUse)
	if err != nil {
		return err
	}
	foreign := &catalog.Foreign{Remote: server.ID}
	if foreign.Options, err = s.editOptions(remote.TableKind, nil, stmt.Options); err != nil {
		return err
	}
	s.Distribution = &parse.Distribution{Kind: parse.Randomly, Location: -1}
	n, err := s.startTable(ctx, &pg.IntoClause{Rel: base.Relation, OnCommit: pg.OnCommitAction_ONCOMMIT_NOOP}, base.IfNotExists)
	if n == nil {
		return err
	}
	for _, element := range base.TableElts {
		def := element.GetColumnDef()
		if !isRemoteColumn(def) {
			return sqlerr.Unsupported("LIKE, a generated column or a constraint other than NOT NULL in a foreign table")
		} else if err := s.readColumn(ctx, n, def); err != nil {
			return err
		} else if err := s.editColumnOptions(&n.table.Columns[len(n.table.Columns)-1], def.Fdwoptions); err != nil {
			return err
		}
	}
	n.table = &catalog.Table{Name: n.table.Name, Columns: n.table.Columns, Foreign: foreign}
	err = s.addTable(n)
	for i := 0; i < len(n.columns) && err == nil; i++ {
		err = s.defineValue(ctx, n.key, n.columns[i])
	}
	return err
}

func isRemoteColumn(def *pg.ColumnDef) bool {
	return def != nil && !slices.ContainsFunc(def.Constraints, func(c *pg.Node) bool {
		return !slices.Contains([]pg.ConstrType{pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL, pg.ConstrType_CONSTR_DEFAULT}, c.GetConstraint().Contype)
	})
}

func (s *Scope) editColumnOptions(col *catalog.Column, clause []*pg.Node) error {
	var list catalog.Options
	if col.RemoteName != "" {
		list = catalog.Options{{Name: "column_name", Value: col.RemoteName}}
	}
	list, err := s.editOptions(remote.ColumnKind, list, clause)
	col.RemoteName = list.Get("column_name", "")
	return err
}

// alterRemote carries out a subcommand of ALTER FOREIGN TABLE. None looks at rows.
func (s *Scope) alterRemote(ctx context.Context, old *catalog.Object, command *pg.AlterTableCmd) (err error) {
	n := &newTable{key: old.Key, table: old.Table.Clone()}
	var at int
	switch def := command.Def.GetColumnDef(); command.Subtype {
	case pg.AlterTableType_AT_GenericOptions:
		n.table.Foreign = new(*old.Table.Foreign)
		n.table.Foreign.Options, err = s.editOptions(remote.TableKind, old.Table.Foreign.Options, command.Def.GetList().GetItems())
	case pg.AlterTableType_AT_AlterColumnGenericOptions:
		if at, err = findColumn(n.table, command.Name); err == nil {
			err = s.editColumnOptions(&n.table.Columns[at], command.Def.GetList().GetItems())
		}
	case pg.AlterTableType_AT_SetNotNull:
		if at, err = findColumn(n.table, command.Name); err == nil {
			n.table.Columns[at].NotNull = true
		}
	case pg.AlterTableType_AT_AddColumn:
		if old.Table.ColumnIndex(def.Colname) >= 0 {
			return s.missing(existingColumn(old.Table, def.Colname), command.MissingOk)
		} else if err = s.readColumn(ctx, n, def); err == nil {
			err = firstError(firstError(checkTableColumns(n.table.Columns), s.checkRowTypeUnused(ctx, old)), s.editColumnOptions(&n.table.Columns[len(old.Table.Columns)], def.Fdwoptions))
		}
	default:
		return s.alterOnce(ctx, old, command)
	}
	if err == nil {
		err = s.editTable(ctx, old.Key, func(t *catalog.Table) { *t = *n.table })
	}
	if err != nil || n.columns == nil {
		return err
	}
	return s.defineValue(ctx, old.Key, n.columns[0])
}

// altersRemote reports whether alterRemote takes a subcommand.
func altersRemote(command *pg.AlterTableCmd) bool {
	return command.Subtype == pg.AlterTableType_AT_AddColumn && isRemoteColumn(command.Def.GetColumnDef()) || slices.Contains([]pg.AlterTableType{
		pg.AlterTableType_AT_GenericOptions, pg.AlterTableType_AT_AlterColumnGenericOptions, pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_DropNotNull,
		pg.AlterTableType_AT_ColumnDefault, pg.AlterTableType_AT_DropColumn,
	}, command.Subtype)
}

// startRemote begins a statement on a server, by the mapping of a role.
func (s *Scope) startRemote(ctx context.Context, server *catalog.Object, role catalog.RoleID, request remote.Request) (*remote.Statement, error) {
	objects := s.Txn.Catalog()
	user := objects.Role(role)
	if request.Server, request.Mapping = server, objects.Mapping(server, role); user == nil || request.Mapping == nil {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "user mapping not found for \"%s\"", s.mappedName(&catalog.Link{Role: role}))
	}
	request.User, request.Superuser = user.Key.Name, user.Role.Superuser
	request.Serializable = s.Settings.Get("transaction_isolation") == "serializable"
	return s.Local.Remote.Start(ctx, request)
}

// reachRemote comes before each dispatch of a plan, which closes what it starts.
func (s *Scope) reachRemote(ctx context.Context, p *plan.Plan) error {
	for _, n := range p.Foreign() {
		if n.Remote == nil {
			continue
		}
		table := n.ForeignTable()
		server := s.Txn.Catalog().ByID(table.Foreign.Remote)
		options := slices.Concat(table.Foreign.Options, server.Link.Options)
		if n.Write != nil && !remote.IsOn(options, "updatable", true) {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "foreign table \"%s\" does not allow inserts", table.Name)
		}
		started, err := s.startRemote(ctx, server, cmp.Or(table.Foreign.Reader, s.Role), remote.Request{SQL: n.Remote.SQL, Writes: n.Write != nil, FetchSize: options.Get("fetch_size", "")})
		if err != nil {
			return err
		}
		n.Remote.Server = started
	}
	return nil
}

func closeRemote(p *plan.Plan) {
	for _, n := range p.Foreign() {
		if n.Remote != nil {
			n.Remote.Server.Close()
		}
	}
}

// externalNodes returns those of a plan that use external tables.
func externalNodes(p *plan.Plan) []*plan.Node {
	return slices.DeleteFunc(p.Foreign(), func(n *plan.Node) bool { return n.Remote != nil })
}
