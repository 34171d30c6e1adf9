package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file gives partitions the NOT NULL and CHECK constraints and the indexes of their parents.
// A foreign key stays with the table that declares it, and is checked for the rows of all leaves below.

// handDown has the partitions below a table inherit what it has just been given, and its rows have been checked for.
// Under ONLY, the indexes that they get are placeholders.
func (s *Scope) handDown(ctx context.Context, key catalog.Key, only bool) error {
	parent := s.current(key)
	for _, part := range s.Txn.Catalog().Partitions(parent) {
		if err := s.inherit(ctx, parent, part.Key, trusted, only); err != nil {
			return err
		}
	}
	return nil
}

// inherit gives a partition, and those below it, what they lack of its parent's. Rows says if their keys may repeat.
func (s *Scope) inherit(ctx context.Context, parent *catalog.Object, key catalog.Key, rows rowState, only bool) error {
	if err := s.lock(ctx, key, lock.ShareRowExclusive); err != nil {
		return err
	}
	t, changed := s.current(key).Table.Clone(), false
	for at, col := range t.AlignedTo(parent.Table).Columns {
		if parent.Table.Columns[at].NotNull && !col.NotNull {
			t.Columns[t.ColumnIndex(col.Name)].NotNull, changed = true, true
		}
	}
	for _, check := range parent.Table.Checks {
		var err error
		switch at := t.FindCheck(check.Name); {
		case at >= 0:
			changed = changed || t.Checks[at].NotValid && !check.NotValid
			t.Checks[at].NotValid = t.Checks[at].NotValid && (check.NotValid || rows == unchecked)
			err = s.checkSameCheck(ctx, t, t.Checks[at], check)
		case t.HasConstraint(check.Name):
			err = duplicateConstraint(t, check.Name)
		default:
			check.ID, err = s.Txn.NewID()
			check.Comment = ""
			t.Checks, changed = append(t.Checks, check), true
		}
		if err != nil {
			return err
		}
	}
	if sortChecks(t.Checks); changed {
		if err := s.editTable(ctx, key, func(now *catalog.Table) { *now = *t }); err != nil {
			return err
		}
	}
	for _, index := range parent.Table.Indexes {
		if err := s.inheritIndex(ctx, parent, key, index, rows, only); err != nil {
			return err
		}
	}
	for _, above := range s.foreignKeysAbove(s.current(key)) {
		for _, own := range t.ForeignKeys {
			// Both would act on the same rows, and a key that cascades twice may end up wrong.
			if sameForeignKey(own, above) {
				if err := s.dropForeignKey(ctx, key, own.Name); err != nil {
					return err
				}
			}
		}
	}
	return s.handDown(ctx, key, only)
}

func sameForeignKey(a, b catalog.ForeignKey) bool {
	return a.Parent == b.Parent && slices.Equal(a.Columns, b.Columns) && slices.Equal(a.ParentColumns, b.ParentColumns) &&
		a.OnDelete == b.OnDelete && a.OnUpdate == b.OnUpdate && a.MatchFull == b.MatchFull && a.NotEnforced == b.NotEnforced
}

func (s *Scope) checkSameCheck(ctx context.Context, t *catalog.Table, own, parents catalog.Check) error {
	if own.Condition != parents.Condition && !bind.SameOverRow(s.upkeepBinding(ctx), t, own.Condition, parents.Condition) {
		return mismatch("child table \"%s\" has different definition for check constraint \"%s\"", t.Name, own.Name)
	} else if own.NotValid && !parents.NotValid {
		return invalidDefinition("constraint \"%s\" conflicts with NOT VALID constraint on child table \"%s\"", own.Name, t.Name)
	}
	return nil
}

// inheritIndex finds or makes the index of a partition that stands for one of its parent's.
func (s *Scope) inheritIndex(ctx context.Context, parent *catalog.Object, key catalog.Key, index catalog.Index, rows rowState, only bool) error {
	t, id := s.current(key).Table, s.current(parent.Key.Sibling(index.Name)).ID
	if slices.ContainsFunc(t.Indexes, func(own catalog.Index) bool { return own.Inherits == id }) {
		return nil
	}
	index.Name, index.Comment, index.Inherits, index.Placeholder = "", "", id, only
	index.Columns, index.Included = t.PositionsOf(parent.Table, index.Columns), t.PositionsOf(parent.Table, index.Included)
	if at := slices.IndexFunc(t.Indexes, func(own catalog.Index) bool { return own.Inherits == 0 && sameIndex(own, index) }); at >= 0 {
		return s.editTable(ctx, key, func(t *catalog.Table) { t.Indexes[at].Inherits = id })
	}
	return s.addIndex(ctx, key, index, writtenLabels(index), rows)
}

// writtenLabels returns what an index's elements add to its name, or nil if they are just its columns.
func writtenLabels(index catalog.Index) (labels []string) {
	for i := 0; index.Written != nil && i < len(index.Written.Elements); i++ {
		expr, _ := parse.StoredExpression(index.Written.Elements[i].Text)
		names := slices.Concat([]string{"expr"}, bind.Strings(expr.GetFuncCall().GetFuncname()), bind.Strings(expr.GetColumnRef().GetFields()))
		labels = append(labels, names[len(names)-1])
	}
	return labels
}

func sameIndex(a, b catalog.Index) bool {
	return a.Unique == b.Unique && a.Constraint == b.Constraint && a.Primary == b.Primary && a.NullsEqual == b.NullsEqual &&
		slices.Equal(a.Columns, b.Columns) && slices.Equal(a.Included, b.Included) &&
		slices.EqualFunc(a.Texts(), b.Texts(), func(x, y *string) bool { return *x == *y })
}

// fillPlaceholder makes a placeholder the index that a table is being given, and reports whether it had one like that.
// A dump creates the parent's index under ONLY, and then each partition's under its own name.
func (s *Scope) fillPlaceholder(ctx context.Context, table *catalog.Object, index catalog.Index) (bool, error) {
	at := slices.IndexFunc(table.Table.Indexes, func(own catalog.Index) bool { return own.Placeholder && index.Inherits == 0 && sameIndex(own, index) })
	if at < 0 {
		return false, nil
	}
	err := s.editTable(ctx, table.Key, func(t *catalog.Table) { t.Indexes[at].Placeholder = false })
	if name := table.Table.Indexes[at].Name; err == nil && index.Name != "" && index.Name != name {
		err = s.move(ctx, s.current(table.Key.Sibling(name)), table.Key.Sibling(index.Name))
	}
	return true, err
}

// heirsOf returns the indexes that stand for one in its table's partitions.
func (s *Scope) heirsOf(index *catalog.Object) (heirs []*catalog.Object) {
	for _, part := range s.Txn.Catalog().Partitions(s.current(index.Key.Sibling(index.IndexOf))) {
		for _, own := range part.Table.Indexes {
			if own.Inherits == index.ID {
				heirs = append(heirs, s.current(part.Key.Sibling(own.Name)))
			}
		}
	}
	return heirs
}

// isInherited reports whether a table has a constraint because its parent does.
func (s *Scope) isInherited(table *catalog.Object, constraint string) bool {
	ancestors := s.Txn.Catalog().Ancestors(table)
	if at := table.Table.FindIndex(constraint); at >= 0 && table.Table.Indexes[at].Constraint {
		return table.Table.Indexes[at].Inherits != 0
	}
	return len(ancestors) > 0 && ancestors[0].Table.FindCheck(constraint) >= 0
}

// checkPartitionedKey makes sure that rows with equal keys meet in one leaf, which is where they are told apart.
func checkPartitionedKey(table *catalog.Table, index catalog.Index, kind string) error {
	for i, at := range bind.KeyPositions(table) {
		if at < 0 {
			return sqlerr.New(sqlerr.FeatureNotSupported, "unsupported %s with partition key definition", kind).
				WithDetail("Unique keys cannot be used when partition keys include expressions.")
		} else if !slices.Contains(index.Columns, at) {
			return sqlerr.New(sqlerr.FeatureNotSupported, "unique constraint on partitioned table must include all partitioning columns").
				WithDetail("%s on table \"%s\" lacks column %s which is part of the partition key.", kind, table.Name, keyColumn(table.Partitioning.Keys[i]).Name)
		}
	}
	return nil
}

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
	if d.Policy, d.Key = catalog.Hashed, sharedColumns(keys); !d.Guessed || len(d.Key) == 0 || checkPartitionedKey(table.Table, index, "") != nil {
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
