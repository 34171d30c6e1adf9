package command

import (
	"context"
	"slices"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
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
	return a.Unique == b.Unique && a.Constraint == b.Constraint && a.Primary == b.Primary && a.NullsEqual == b.NullsEqual && a.Method == b.Method &&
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
