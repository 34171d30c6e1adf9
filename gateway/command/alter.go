package command

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// alterTarget finds and locks the relation of an ALTER. It returns nil if there is nothing to do.
func (s *Scope) alterTarget(ctx context.Context, relation *pg.RangeVar, kind pg.ObjectType, missingOK bool) (*catalog.Object, error) {
	word := strings.ToLower(keyword(kind))
	if !slices.Contains([]string{"table", "foreign table", "view", materializedKind, "sequence", "index"}, word) {
		return nil, sqlerr.Unsupported("ALTER %s", keyword(kind))
	}
	found, err := s.objectWithTable(ctx, bind.WrittenName(relation), s.mustOwnNamed)
	switch {
	case sqlerr.Is(err, sqlerr.UndefinedTable) && missingOK:
		return nil, s.missing(undefinedRelation(catalog.Key{Name: relation.Relname}), true)
	case err == nil && word != "table" && word != found.Kind():
		return nil, wrongKind(relation.Relname, word)
	}
	return found, err
}

// The passes of ALTER TABLE. As in PostgreSQL, they come before the order in which subcommands are written.
const (
	dropPass = iota
	retypePass
	addColumnPass
	notNullPass
	distributePass
	keyPass
	lastPass
)

func passOf(command *pg.AlterTableCmd) int {
	switch command.Subtype {
	case pg.AlterTableType_AT_DropColumn, pg.AlterTableType_AT_DropConstraint, pg.AlterTableType_AT_DropNotNull,
		pg.AlterTableType_AT_DropIdentity, pg.AlterTableType_AT_DropExpression:
		return dropPass
	case pg.AlterTableType_AT_AlterColumnType:
		return retypePass
	case pg.AlterTableType_AT_AddColumn:
		return addColumnPass
	case pg.AlterTableType_AT_SetNotNull:
		return notNullPass
	case pg.AlterTableType_AT_SetAccessMethod, pg.AlterTableType_AT_SetRelOptions:
		return distributePass
	}
	switch {
	case command.Subtype == pg.AlterTableType_AT_ColumnDefault && command.Def == nil:
		return dropPass
	case command.Subtype == pg.AlterTableType_AT_AddConstraint && isKeyConstraint(command.Def.GetConstraint()):
		return keyPass
	}
	return lastPass
}

func (s *Scope) alterTable(ctx context.Context, stmt *pg.AlterTableStmt) error {
	if s.Expands {
		return s.expandTable(ctx, stmt)
	}
	target, err := s.alterTarget(ctx, stmt.Relation, stmt.Objtype, stmt.MissingOk)
	if target == nil {
		return err
	} else if s.PartitionActions != nil {
		return s.alterPartitions(ctx, target)
	}
	var passes [lastPass + 1][]*pg.AlterTableCmd
	for _, node := range stmt.Cmds {
		switch command := node.GetAlterTableCmd(); {
		case command.Subtype == pg.AlterTableType_AT_AttachPartition || command.Subtype == pg.AlterTableType_AT_DetachPartition:
			return s.attachOrDetach(ctx, target, command)
		case command.Subtype == pg.AlterTableType_AT_ChangeOwner:
			if err := s.giveAway(ctx, s.current(target.Key), command.Newowner); err != nil {
				return err
			}
		case target.IsMaterialized() && !altersMaterialized(command):
			return wrongKind(target.Key.Name, "table")
		case target.Table.IsRemote() && altersRemote(command):
			if err := s.alterRemote(ctx, s.current(target.Key), command); err != nil {
				return err
			}
		case target.IsForeign() && !altersForeign(command):
			return sqlerr.Unsupported("this ALTER of a foreign table")
		case target.Table != nil:
			passes[passOf(command)] = append(passes[passOf(command)], command)
		case command.Subtype == pg.AlterTableType_AT_ColumnDefault || passOf(command) == distributePass:
			return sqlerr.Unsupported("this ALTER of %s", withArticle(target.Kind()))
		default:
			return wrongKind(target.Key.Name, "table")
		}
	}
	apply := func(commands []*pg.AlterTableCmd, alter func(*catalog.Object) error) error {
		if target.Table.InTree() {
			return s.alterTree(ctx, target.Key, !stmt.Relation.Inh, commands, alter)
		}
		return alter(s.current(target.Key))
	}
	for pass, commands := range passes {
		switch {
		case len(commands) == 0:
		case pass == retypePass:
			err = apply(commands, func(table *catalog.Object) error { return s.retype(ctx, table, commands) })
		case pass == distributePass:
			err = apply(commands, func(table *catalog.Object) error { return s.restore(ctx, table, commands) })
		default:
			for i := 0; i < len(commands) && err == nil; i++ {
				err = apply(commands[i:i+1], func(table *catalog.Object) error { return s.alterOnce(ctx, table, commands[i]) })
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Scope) alterOnce(ctx context.Context, table *catalog.Object, command *pg.AlterTableCmd) error {
	switch command.Subtype {
	case pg.AlterTableType_AT_AddColumn:
		return s.addColumn(ctx, table, command)
	case pg.AlterTableType_AT_DropColumn:
		return s.dropColumn(ctx, table, command)
	case pg.AlterTableType_AT_AddConstraint:
		return s.addConstraint(ctx, table.Key, command.Def.GetConstraint(), unchecked)
	case pg.AlterTableType_AT_DropConstraint:
		return s.dropConstraint(ctx, table, command)
	case pg.AlterTableType_AT_ValidateConstraint:
		return s.validateConstraint(ctx, table, command.Name)
	case pg.AlterTableType_AT_ResetRelOptions:
		return s.editTable(ctx, table.Key, func(t *catalog.Table) {
			for _, o := range options(command.Def.GetList().Items) {
				switch o.Name {
				case "compresstype":
					t.Compression = catalog.Compression{}
				case "compresslevel":
					t.Compression.Level = min(t.Compression.Level, 1)
				}
			}
		})
	case pg.AlterTableType_AT_SetTableSpace:
		return checkTablespace(command.Name)
	case pg.AlterTableType_AT_SetLogged, pg.AlterTableType_AT_SetUnLogged, pg.AlterTableType_AT_DropOids:
		return nil // Every table is logged, and none has OIDs.
	}
	return s.alterColumn(ctx, table, command)
}

// restore changes how or where a table's rows are stored, and rewrites them if that needs it.
func (s *Scope) restore(ctx context.Context, old *catalog.Object, commands []*pg.AlterTableCmd) error {
	var method string
	var list []*pg.Node
	for _, command := range commands {
		if list = append(list, command.Def.GetList().GetItems()...); command.Subtype == pg.AlterTableType_AT_SetAccessMethod {
			method = command.Name
		}
	}
	given, err := readStorageOptions(list)
	if err != nil {
		return err
	}
	table, reorganize := old.Table.Clone(), given["reorganize"] == "true"
	delete(given, "reorganize")
	if err := firstError(setStorage(table, method, given), s.distributeBy(given)); err != nil {
		return err
	}
	if s.Distribution != nil {
		if table.Distribution, err = s.distribution(table, nil); err != nil {
			return err
		}
	}
	return s.store(ctx, old, table, reorganize)
}

// store gives a table a definition that differs in how or where its rows are stored.
func (s *Scope) store(ctx context.Context, old *catalog.Object, table *catalog.Table, reorganize bool) (err error) {
	for _, index := range table.Indexes {
		if err := checkUniqueKey(table, index); err != nil {
			return err
		}
	}
	was, now := old.Table.Distribution, table.Distribution
	staysPut := was.Policy == now.Policy && slices.Equal(was.Key, now.Key) || was.Policy == catalog.Hashed && now.Policy == catalog.Random
	if reorganize || !staysPut || was.Segments != now.Segments || table.AccessMethod != old.Table.AccessMethod || table.Compression != old.Table.Compression {
		err = s.rewrite(ctx, old, table, nil)
	} else {
		err = s.editTable(ctx, old.Key, func(t *catalog.Table) { *t = *table })
	}
	if err != nil || now.Policy != catalog.Replicated {
		return err
	}
	return s.checkViews(ctx, old.Key)
}

// checkViews makes sure that no view of a table that is now replicated names the hidden column.
func (s *Scope) checkViews(ctx context.Context, key catalog.Key) error {
	views, err := s.viewsOf(ctx, key)
	for _, view := range views {
		if strings.Contains(view.Definition().Query, bind.SegmentColumnName) {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot replicate table \"%s\" because %s reads %s", key.Name, s.title(view), bind.SegmentColumnName)
		}
	}
	return err
}
