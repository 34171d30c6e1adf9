package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file carries ordinary changes of a table through its tree, and refuses those that would make its members differ.

// addColumnBelow gives the partitions of a table the column that it has just been given, as yet with no constraint.
func (s *Scope) addColumnBelow(ctx context.Context, table *catalog.Object, at int) error {
	col := table.Table.Columns[at]
	for _, member := range s.Txn.Catalog().Members(table)[1:] {
		last := len(member.Table.Columns)
		if err := s.checkRowTypeUnused(ctx, member); err != nil {
			return err
		} else if err := s.editTable(ctx, member.Key, func(t *catalog.Table) { t.AddColumn(col) }); err != nil {
			return err
		} else if col.Missing == nil {
			if err := s.fillColumn(ctx, s.current(member.Key), last); err != nil {
				return err
			}
		}
		if err := s.editTable(ctx, member.Key, func(t *catalog.Table) { t.Columns[last] = inheritedColumn(t.Columns[last]) }); err != nil {
			return err
		}
	}
	return nil
}

// alterTree applies some subcommands of one pass to a table of a tree, and to those below it as far as each concerns them.
func (s *Scope) alterTree(ctx context.Context, key catalog.Key, only bool, commands []*pg.AlterTableCmd, apply func(*catalog.Object) error) error {
	members, err := s.lockMembers(ctx, s.current(key), lock.AccessExclusive)
	for i := 0; i < len(commands) && err == nil; i++ {
		err = s.checkTreeCommand(members, only, commands[i])
	}
	if err != nil {
		return err
	}
	switch command, table := commands[0], members[0].Table; command.Subtype {
	case pg.AlterTableType_AT_DropColumn:
		if table.ColumnIndex(command.Name) < 0 {
			members = members[:1]
		}
	case pg.AlterTableType_AT_DropConstraint:
		if table.FindCheck(command.Name) < 0 {
			members = members[:1]
		}
	case pg.AlterTableType_AT_AlterColumnType, pg.AlterTableType_AT_DropNotNull, pg.AlterTableType_AT_DropExpression:
	case pg.AlterTableType_AT_ColumnDefault, pg.AlterTableType_AT_SetOptions, pg.AlterTableType_AT_SetAccessMethod,
		pg.AlterTableType_AT_SetRelOptions, pg.AlterTableType_AT_ResetRelOptions:
		if only {
			members = members[:1]
		}
	default:
		if err := apply(members[0]); err != nil {
			return err
		}
		return s.handDown(ctx, key, only)
	}
	// A parent comes last, so that what it reads through its partitions is in step with it.
	for _, member := range slices.Backward(members) {
		if err := apply(s.current(member.Key)); err != nil {
			return err
		}
	}
	return s.checkOneDistribution(s.current(key))
}

// checkTreeCommand refuses a subcommand that would make the first of some members differ from its parent or its partitions.
func (s *Scope) checkTreeCommand(members []*catalog.Object, only bool, command *pg.AlterTableCmd) error {
	table, name := members[0], command.Name
	isPartition, at := table.Table.Partition != nil, table.Table.ColumnIndex(name)
	switch command.Subtype {
	case pg.AlterTableType_AT_AddColumn:
		if isPartition {
			return sqlerr.New(sqlerr.WrongObjectType, "cannot add column to a partition")
		}
	case pg.AlterTableType_AT_DropColumn, pg.AlterTableType_AT_AlterColumnType, pg.AlterTableType_AT_DropExpression:
		if isPartition && at >= 0 {
			return invalidTable("cannot alter or drop inherited column \"%s\"", name)
		}
		for _, member := range members {
			if member.Table.Partitioning != nil && slices.Contains(bind.KeyColumns(member.Table), name) {
				return invalidTable("cannot alter or drop column \"%s\" because it is part of the partition key of relation \"%s\"", name, member.Key.Name)
			}
		}
	case pg.AlterTableType_AT_DropNotNull:
		if isPartition && at >= 0 && s.Txn.Catalog().Ancestors(table)[0].Table.AlignedTo(table.Table).Columns[at].NotNull {
			return invalidTable("column \"%s\" is marked NOT NULL in parent table", name)
		}
	case pg.AlterTableType_AT_DropConstraint:
		if s.isInherited(table, name) {
			return invalidTable("cannot drop inherited constraint \"%s\" of relation \"%s\"", name, table.Key.Name)
		}
		only = only && table.Table.FindCheck(name) >= 0
	case pg.AlterTableType_AT_AddConstraint:
		only = only && command.Def.GetConstraint().Contype == pg.ConstrType_CONSTR_CHECK
	case pg.AlterTableType_AT_SetNotNull:
		only = only && at >= 0 && slices.ContainsFunc(members[1:], func(m *catalog.Object) bool { return !m.Table.Columns[m.Table.ColumnIndex(name)].NotNull })
	default:
		return nil
	}
	if only && len(members) > 1 {
		return invalidTable("this change of \"%s\" must be made to its partitions too", table.Key.Name).WithHint("Do not specify the ONLY keyword.")
	}
	return nil
}

// checkOneDistribution makes sure that a table is still distributed as its whole tree is. Plans rely on that.
func (s *Scope) checkOneDistribution(table *catalog.Object) error {
	root := s.Txn.Catalog().Root(table)
	for _, member := range s.Txn.Catalog().Members(root) {
		if a, b := member.Table.Distribution, root.Table.Distribution; a.Policy == catalog.Replicated {
			return invalidTable("a partitioned table or a partition cannot be DISTRIBUTED REPLICATED")
		} else if a.Policy != b.Policy || a.Segments != b.Segments || !slices.Equal(a.Key, member.Table.PositionsOf(root.Table, b.Key)) {
			return otherDistribution(member.Key, root.Key)
		}
	}
	return nil
}

// redistributeTree gives a table, and all below it, a distribution that is in terms of its own columns.
func (s *Scope) redistributeTree(ctx context.Context, top *catalog.Object, d catalog.Distribution) error {
	members, err := s.lockMembers(ctx, top, lock.AccessExclusive)
	for i := 0; i < len(members) && err == nil; i++ {
		table := members[i].Table.Clone()
		table.Distribution = d
		table.Distribution.Key = table.PositionsOf(top.Table, d.Key)
		err = s.store(ctx, members[i], table, false)
	}
	return err
}

// suitTreeToKey is suitUniqueKey for a table of a tree, which moves as a whole and is never replicated.
func (s *Scope) suitTreeToKey(ctx context.Context, table *catalog.Object, index catalog.Index) error {
	root := s.Txn.Catalog().Root(table)
	d, keys := root.Table.Distribution, [][]int{root.Table.PositionsOf(table.Table, index.Columns)}
	for _, member := range s.Txn.Catalog().Members(root) {
		for _, other := range member.Table.Indexes {
			if other.Unique {
				keys = append(keys, root.Table.PositionsOf(member.Table, other.Columns))
			}
		}
	}
	suitsPartitions := checkPartitionedKey(table.Table, index, "") == nil
	if d.Policy, d.Key = catalog.Hashed, sharedColumns(keys); !d.Guessed || len(d.Key) == 0 || !suitsPartitions {
		return nil // The key will be refused.
	}
	s.notice("table \"%s\" is now distributed by (%s), to suit its unique keys", root.Key.Name, listOf(root.Table, d.Key, "%s", ", "))
	return s.redistributeTree(ctx, root, d)
}

// renameInTree renames a column or a CHECK constraint in a table and all below it.
func (s *Scope) renameInTree(ctx context.Context, table *catalog.Object, stmt *pg.RenameStmt, rename func(*catalog.Object) error) error {
	isColumn := stmt.RenameType == pg.ObjectType_OBJECT_COLUMN
	if !table.Table.InTree() || isColumn && table.Table.ColumnIndex(stmt.Subname) < 0 || !isColumn && table.Table.FindCheck(stmt.Subname) < 0 {
		return rename(table)
	}
	members, err := s.lockMembers(ctx, table, lock.AccessExclusive)
	if isColumn && table.Table.Partition != nil || !isColumn && s.isInherited(table, stmt.Subname) {
		return invalidTable("cannot rename \"%s\", which is inherited", stmt.Subname)
	} else if !stmt.Relation.Inh && len(members) > 1 {
		return invalidTable("inherited \"%s\" must be renamed in child tables too", stmt.Subname)
	}
	for i := 0; i < len(members) && err == nil; i++ {
		err = rename(s.current(members[i].Key))
	}
	return err
}

// keyNeeds reports whether a table's partition key holds or names something, itself or through a column.
func keyNeeds(table *catalog.Table, holds func(types.Type) bool, names func(text string) bool) bool {
	return slices.ContainsFunc(table.PartitionKeys(), func(key catalog.PartitionKey) bool { return holds(key.Type) || names(key.Text) }) ||
		slices.ContainsFunc(bind.KeyColumns(table), func(name string) bool { return holds(table.Columns[table.ColumnIndex(name)].Type) })
}
