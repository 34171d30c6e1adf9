package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/partition"
	"troupe/sql/sqlerr"
)

// This file makes a table a partition, and a partition a table.

// attachOrDetach carries out ATTACH PARTITION or DETACH PARTITION on a locked table or index.
func (s *Scope) attachOrDetach(ctx context.Context, parent *catalog.Object, command *pg.AlterTableCmd) error {
	cmd := command.Def.GetPartitionCmd()
	if parent.IndexOf == "" {
		if err := mustBePartitioned(parent); err != nil {
			return err
		}
	}
	if cmd.Concurrent {
		if err := s.checkAlone("ALTER TABLE ... DETACH CONCURRENTLY"); err != nil {
			return err
		}
	}
	allowed := s.mustOwnNamed
	if command.Subtype == pg.AlterTableType_AT_DetachPartition {
		allowed = func(key catalog.Key) error {
			if ancestors := s.Txn.Catalog().Ancestors(s.current(key)); len(ancestors) == 0 || ancestors[0].ID != parent.ID {
				return sqlerr.New(sqlerr.UndefinedTable, "relation \"%s\" is not a partition of relation \"%s\"", key.Name, parent.Key.Name)
			}
			return nil
		}
	}
	child, err := s.objectWithTable(ctx, bind.WrittenName(cmd.Name), allowed)
	switch {
	case err != nil:
		return err
	case parent.IndexOf != "":
		return s.attachIndex(parent, child)
	case command.Subtype == pg.AlterTableType_AT_DetachPartition:
		return s.detachPartition(ctx, child)
	}
	bound, err := s.declaredBound(ctx, parent, cmd.Bound, child.Key.Name)
	if err != nil {
		return err
	} else if err := s.checkAttachable(ctx, parent, child); err != nil {
		return err
	} else if err := s.checkBounds(parent, []string{child.Key.Name}, []*partition.Bound{&bound}); err != nil {
		return err
	} else if err := s.attach(ctx, parent, child, bound); err != nil {
		return err
	}
	return s.checkDefault(ctx, parent, bound)
}

func mismatch(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.DatatypeMismatch, format, args...)
}

func otherDistribution(child, parent catalog.Key) error {
	return invalidTable("distribution policy for \"%s\" must be the same as that for \"%s\"", child.Name, parent.Name).
		WithHint("All tables of a partition tree are distributed alike.")
}

var errReferredPartition = sqlerr.Unsupported("an enforced foreign key to a partitioned table or a partition").WithHint(notEnforcedHint)

// checkAttachable compares the definition of a locked table with that of the parent that it is to have.
func (s *Scope) checkAttachable(ctx context.Context, parent, child *catalog.Object) error {
	if err := s.checkUnwatched(child); err != nil {
		return err
	}
	p, c := parent.Table, child.Table
	switch {
	case child.IsForeign():
		return sqlerr.Unsupported("an external or foreign table as a partition")
	case child.Kind() != "table":
		return wrongKind(child.Key.Name, "table")
	case c.Partition != nil:
		return sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is already a partition", child.Key.Name)
	case s.Txn.Catalog().Root(parent).ID == child.ID:
		return sqlerr.New(sqlerr.DuplicateTable, "circular inheritance not allowed")
	case len(s.enforcingReferrers(child)) > 0:
		return errReferredPartition
	case c.OnCommit != catalog.PreserveRows:
		return sqlerr.Unsupported("ON COMMIT for a partition")
	}
	for _, col := range c.Columns {
		if p.ColumnIndex(col.Name) < 0 {
			return mismatch("table \"%s\" contains column \"%s\" not found in parent \"%s\"", c.Name, col.Name, p.Name)
		}
	}
	for _, col := range p.Columns {
		at := c.ColumnIndex(col.Name)
		if at < 0 {
			return mismatch("child table is missing column \"%s\"", col.Name)
		}
		switch own := c.Columns[at]; {
		case own.Type != col.Type:
			return mismatch("child table \"%s\" has different type for column \"%s\"", c.Name, col.Name)
		case col.NotNull && !own.NotNull:
			return mismatch("column \"%s\" in child table must be marked NOT NULL", col.Name)
		case (own.Generated == catalog.Stored) != (col.Generated == catalog.Stored):
			return mismatch("column \"%s\" must be a generated column in both tables or in neither", col.Name)
		case col.Generated == catalog.Stored && !bind.SameOverRow(s.upkeepBinding(ctx), p, col.Default, own.Default):
			return sqlerr.Unsupported("a partition with its own generation expression for column \"%s\"", col.Name)
		}
	}
	for _, check := range p.Checks {
		if at := c.FindCheck(check.Name); at < 0 {
			return mismatch("child table is missing constraint \"%s\"", check.Name)
		} else if err := s.checkSameCheck(ctx, c, c.Checks[at], check); err != nil {
			return err
		}
	}
	return checkLifetimes(parent.Key, child.Key)
}

// attach makes a table that checkAttachable has passed a partition, and checks its rows.
func (s *Scope) attach(ctx context.Context, parent, child *catalog.Object, bound partition.Bound) error {
	if _, err := s.lockMembers(ctx, child, lock.AccessExclusive); err != nil {
		return err
	} else if err := s.distributeLike(ctx, parent, child); err != nil {
		return err
	} else if err := s.editTable(ctx, child.Key, func(t *catalog.Table) { t.Partition = &catalog.Partition{Parent: parent.ID, Bound: bound} }); err != nil {
		return err
	} else if err := s.checkWithinBounds(ctx, s.current(child.Key), "partition constraint of relation \"%s\" is violated by some row"); err != nil {
		return err
	} else if err := s.inherit(ctx, parent, child.Key, unchecked, false); err != nil {
		return err
	}
	for _, key := range s.foreignKeysAbove(s.current(child.Key)) {
		if !key.NotEnforced && !key.NotValid {
			if err := s.validateForeignKey(ctx, child, key); err != nil {
				return err
			}
		}
	}
	return nil
}

// distributeLike gives a table its future parent's distribution. Its rows move only if nobody chose its own, or if one of the two awaits an expansion.
func (s *Scope) distributeLike(ctx context.Context, parent, child *catalog.Object) error {
	own, wanted := child.Table.Distribution, parent.Table.Distribution
	wanted.Key = child.Table.PositionsOf(parent.Table, wanted.Key)
	switch same := own.Policy == wanted.Policy && slices.Equal(own.Key, wanted.Key); {
	case same && own.Segments == wanted.Segments:
		return nil
	case !same && !own.Guessed:
		return otherDistribution(child.Key, parent.Key)
	}
	s.notice("table \"%s\" is redistributed to match \"%s\"", child.Key.Name, parent.Key.Name)
	return s.redistributeTree(ctx, child, wanted)
}

// detachPartition makes a locked partition a table of its own. It keeps its indexes and constraints, and gets the foreign keys from above it.
func (s *Scope) detachPartition(ctx context.Context, child *catalog.Object) error {
	// A statement that is writing to a leaf below has yet to check the foreign keys from above.
	if _, err := s.lockMembers(ctx, child, lock.AccessExclusive); err != nil {
		return err
	}
	keys := s.foreignKeysAbove(child)
	err := s.editTable(ctx, child.Key, func(t *catalog.Table) {
		t.Partition = nil
		for i := range t.Indexes {
			t.Indexes[i].Inherits, t.Indexes[i].Placeholder = 0, false
		}
	})
	for _, key := range keys {
		if err == nil && !child.Table.HasConstraint(key.Name) {
			if key.ID, err = s.Txn.NewID(); err == nil {
				err = s.putForeignKey(ctx, child.Key, key)
			}
		}
	}
	return err
}

// foreignKeysAbove returns those of a partition's ancestors, as it would hold them itself.
func (s *Scope) foreignKeysAbove(part *catalog.Object) (keys []catalog.ForeignKey) {
	for _, ancestor := range s.Txn.Catalog().Ancestors(part) {
		for _, key := range ancestor.Table.ForeignKeys {
			key.Columns, key.Comment = part.Table.PositionsOf(ancestor.Table, key.Columns), ""
			keys = append(keys, key)
		}
	}
	return keys
}

// attachIndex is ALTER INDEX ... ATTACH PARTITION. A partition's index is attached as soon as both are there, so this only confirms it.
func (s *Scope) attachIndex(parent, child *catalog.Object) error {
	if child.IndexOf == "" {
		return wrongKind(child.Key.Name, "index")
	} else if t := s.current(child.Key.Sibling(child.IndexOf)).Table; t.Indexes[t.FindIndex(child.Key.Name)].Inherits != parent.ID {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot attach index \"%s\" as a partition of index \"%s\"", child.Key.Name, parent.Key.Name).
			WithDetail("The two do not match, or another index is already attached.")
	}
	return nil
}
