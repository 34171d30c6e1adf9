package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/partition"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the actions of Greenplum's classic ALTER TABLE.

func (s *Scope) alterPartitions(ctx context.Context, table *catalog.Object) error {
	for _, action := range s.PartitionActions {
		parent, err := s.current(table.Key), error(nil)
		for i := 0; i < len(action.Path) && err == nil; i++ {
			parent, err = s.findPartition(ctx, parent, action.Path[i])
		}
		if err == nil {
			err = s.alterPartition(ctx, parent, action)
		}
		if err != nil {
			return withoutPosition(err)
		}
	}
	return nil
}

// findPartition finds and locks a partition of a locked table.
func (s *Scope) findPartition(ctx context.Context, parent *catalog.Object, ref parse.PartitionRef) (found *catalog.Object, _ error) {
	if err := mustBePartitioned(parent); err != nil {
		return nil, err
	}
	var what string
	switch parts := s.Txn.Catalog().Partitions(parent); {
	case ref.Default:
		found, what = s.defaultPartition(parent), "DEFAULT partition"
	case ref.For == nil:
		name := s.classicName(parent, ref.Name)
		what = fmt.Sprintf("partition \"%s\"", ref.Name)
		if at := slices.IndexFunc(parts, func(part *catalog.Object) bool { return part.Key.Name == name }); at >= 0 {
			found = parts[at]
		}
	default:
		key, err := s.keyValues(ctx, parent.Table.Partitioning, ref.For)
		if err != nil {
			return nil, err
		}
		tree := s.Txn.Catalog().Tree(parent)
		if what = "partition for the specified value"; tree.Level.Find(key) != partition.None {
			if found = tree.Parts[tree.Level.Find(key)].Object; found.Table.Partition.Bound.Default {
				return nil, sqlerr.New(sqlerr.WrongObjectType, "FOR expression matches DEFAULT partition for specified value of relation \"%s\"", parent.Key.Name).
					WithHint("FOR expression may only specify a non-default partition in this context.")
			}
		}
	}
	if found == nil {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "%s of relation \"%s\" does not exist", what, parent.Key.Name)
	}
	err := s.lock(ctx, found.Key, lock.AccessExclusive)
	return s.current(found.Key), err
}

func (s *Scope) keyValues(ctx context.Context, p *catalog.Partitioning, exprs []*pg.Node) (key []types.Value, err error) {
	if len(exprs) != len(p.Keys) {
		return nil, invalidTable("FOR must specify exactly one value per partitioning column")
	}
	key = make([]types.Value, len(exprs))
	for i := 0; i < len(exprs) && err == nil; i++ {
		key[i], err = s.keyValue(ctx, p.Keys[i], exprs[i])
	}
	return key, err
}

func (s *Scope) alterPartition(ctx context.Context, parent *catalog.Object, a parse.PartitionAction) error {
	if err := mustBePartitioned(parent); err != nil {
		return err
	} else if a.Verb == parse.AddPartition {
		return s.addPartition(ctx, parent, a.Element)
	} else if a.Verb == parse.SetTemplate {
		return s.setTemplate(ctx, parent, a.Template)
	}
	part, err := s.findPartition(ctx, parent, a.Target)
	switch {
	case err != nil:
		return s.missing(err, a.IfExists && sqlerr.Is(err, sqlerr.UndefinedObject))
	case a.Verb == parse.DropPartition && len(s.Txn.Catalog().Partitions(parent)) == 1:
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop partition \"%s\" of \"%s\" -- only one remains", part.Key.Name, parent.Key.Name).
			WithHint("Use DROP TABLE %s to remove the table and the final partition.", parse.QuoteIdentifier(parent.Key.Name))
	case a.Verb == parse.DropPartition:
		return s.dropObjects(ctx, []*catalog.Object{part}, a.Cascade)
	case a.Verb == parse.TruncatePartition:
		return s.empty(ctx, part.Key)
	case a.Verb == parse.RenamePartition:
		return s.renameRelation(ctx, part.Key, s.classicName(parent, a.NewName))
	case part.Table.Partitioning != nil:
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot EXCHANGE or SPLIT \"%s\", which has partitions of its own", part.Key.Name).
			WithHint("Use ALTER PARTITION to reach one of those.")
	case a.Verb == parse.ExchangePartition:
		return s.exchange(ctx, parent, part, a.Table)
	}
	return s.split(ctx, parent, part, a)
}

// setTemplate says how the partitions that are added to a table, or to any other at its depth, are to be divided.
func (s *Scope) setTemplate(ctx context.Context, parent *catalog.Object, template string) error {
	objects := s.Txn.Catalog()
	parts, root, depth := objects.Partitions(parent), objects.Root(parent), len(objects.Ancestors(parent))+1
	if len(parts) == 0 || parts[0].Table.Partitioning == nil {
		return invalidDefinition("the partitions of \"%s\" are not partitioned, and hence cannot have a subpartition template", parent.Key.Name)
	} else if was := root.Table.Partitioning.Templates; template == "" && (depth >= len(was) || was[depth] == "") {
		return sqlerr.New(sqlerr.UndefinedObject, "relation \"%s\" does not have a level %d subpartition template specification", root.Key.Name, depth)
	}
	elements, err := parse.Template(template)
	for i := 0; i < len(elements) && err == nil; i++ {
		_, err = s.classicBound(ctx, parts[0].Table.Partitioning, elements[i])
	}
	if err != nil {
		return err
	}
	return s.editTable(ctx, root.Key, func(t *catalog.Table) {
		p := t.Partitioning
		p.Templates = append(p.Templates, make([]string, max(depth+1-len(p.Templates), 0))...)
		p.Templates[depth] = template
	})
}

// exchange puts a table in a leaf's place, and has the two trade names. No row moves.
func (s *Scope) exchange(ctx context.Context, parent, leaf *catalog.Object, name *pg.RangeVar) error {
	other, err := s.ownObject(ctx, bind.WrittenName(name), lock.AccessExclusive)
	if err != nil {
		return err
	} else if other.Table.PartitionKeys() != nil {
		return sqlerr.Unsupported("EXCHANGE with a partitioned table")
	} else if err := s.checkAttachable(ctx, parent, other); err != nil {
		return err
	} else if err := s.detachPartition(ctx, leaf); err != nil {
		return err
	} else if err := s.attach(ctx, parent, other, leaf.Table.Partition.Bound); err != nil {
		return err
	}
	aside := leaf.Key.Sibling(fmt.Sprintf("pg_exchange_%d", leaf.ID))
	for _, step := range [][2]catalog.Key{{leaf.Key, aside}, {other.Key, leaf.Key}, {aside, other.Key}} {
		if err := s.relocate(ctx, step[0], step[1]); err != nil {
			return err
		}
	}
	return nil
}

// relocate gives a locked table another name and schema. Its indexes and sequences get other names if theirs are taken there.
func (s *Scope) relocate(ctx context.Context, from, to catalog.Key) error {
	if from.Schema != to.Schema {
		table := s.current(from)
		parts, err := s.withParts(ctx, table)
		for _, part := range parts {
			name := part.Key.Name
			if part.ID == table.ID {
				continue
			}
			for n := 1; s.current(to.Sibling(name)) != nil || name == to.Name || name != part.Key.Name && s.current(from.Sibling(name)) != nil; n++ {
				name = parse.DerivedName(part.Key.Name, nil, fmt.Sprint(n))
			}
			if err == nil && name != part.Key.Name {
				err = s.move(ctx, s.current(part.Key), from.Sibling(name))
			}
		}
		passing := fmt.Sprintf("pg_relocate_%d", table.ID)
		if err != nil {
			return err
		} else if err := s.move(ctx, s.current(from), from.Sibling(passing)); err != nil {
			return err
		} else if err := s.moveToSchema(ctx, s.current(from.Sibling(passing)), to.Parent()); err != nil {
			return err
		}
		from = to.Sibling(passing)
	}
	return s.move(ctx, s.current(from), to)
}

// split makes two partitions of a leaf. It stays as the one that AT does not name, and its rows are routed anew.
func (s *Scope) split(ctx context.Context, parent, leaf *catalog.Object, a parse.PartitionAction) error {
	p, old := parent.Table.Partitioning, leaf.Table.Partition.Bound
	rest, taken, err := s.splitBound(ctx, p, old, a)
	if err != nil {
		return err
	}
	restName, takenName, err := s.splitNames(parent, leaf, a.Into)
	if err == nil && p.Strategy == partition.Range {
		err = checkRange(p, taken, takenName)
	}
	if err == nil && !old.Default {
		err = s.checkUnread(ctx, leaf)
	}
	if err != nil {
		return err
	}
	table, err := partitionLike(parent.Table, "", nil, nil)
	if table.AccessMethod, table.Compression = leaf.Table.AccessMethod, leaf.Table.Compression; err != nil {
		return err
	} else if err := s.editTable(ctx, leaf.Key, func(t *catalog.Table) { t.Partition = &catalog.Partition{Parent: parent.ID, Bound: rest} }); err != nil {
		return err
	} else if err := cmp.Or(s.checkBounds(parent, []string{takenName}, []*partition.Bound{&taken}), s.empty(ctx, leaf.Key)); err != nil {
		return err
	} else if restName != leaf.Key.Name {
		if err := s.renameRelation(ctx, leaf.Key, restName); err != nil {
			return err
		}
	}
	if err := s.claimNew(ctx, parent.Key.Sibling(takenName)); err != nil {
		return err
	} else if err := s.putLikeParent(ctx, parent, parent.Key.Sibling(takenName), table, taken); err != nil {
		return err
	}
	return s.reinsert(ctx, leaf, parent)
}

// checkUnread keeps a split from leaving a view with only some of the rows that it had.
func (s *Scope) checkUnread(ctx context.Context, leaf *catalog.Object) error {
	views, err := s.viewsOf(ctx, leaf.Key)
	if err != nil || len(views) == 0 {
		return err
	}
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot split partition \"%s\" because %s reads it", leaf.Key.Name, s.title(views[0])).
		WithHint("Drop the view first, or have it read the partitioned table.")
}

// splitNames returns the table names for what is left of a leaf, and for the part that is taken from it.
func (s *Scope) splitNames(parent, leaf *catalog.Object, into []parse.PartitionRef) (rest, taken string, _ error) {
	if into == nil {
		return leaf.Key.Name, s.numberedName(parent, len(s.Txn.Catalog().Partitions(parent))+1), nil
	}
	var names [2]string
	isDefault := leaf.Table.Partition.Bound.Default
	for i, ref := range into {
		if names[i] = s.classicName(parent, ref.Name); ref.Default && isDefault {
			names[i] = leaf.Key.Name
		} else if ref.Name == "" {
			return "", "", invalidTable("INTO must name the two new partitions")
		}
	}
	if isDefault && names[1] == leaf.Key.Name {
		return names[1], names[0], nil
	} else if isDefault && names[0] != leaf.Key.Name {
		return "", "", invalidTable("default partition name missing from INTO clause")
	}
	return names[0], names[1], nil
}

// reinsert adds to a table the rows that a leaf had in storage which it has since given up.
func (s *Scope) reinsert(ctx context.Context, was, into *catalog.Object) error {
	id, err := s.Txn.NewID()
	if err != nil {
		return err
	}
	scratch, err := s.putScratch(ctx, was.Key, id, bareTable(was.Table))
	if err != nil {
		return err
	}
	var names []string
	for _, col := range into.Table.Columns {
		if col.Generated != catalog.Stored {
			names = append(names, parse.QuoteIdentifier(col.Name))
		}
	}
	_, err = s.runInternal(ctx, fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %[2]s FROM %s", qualified(into.Key), strings.Join(names, ", "), qualified(scratch)), nil)
	s.Txn.Change(catalog.Change{Key: scratch, Moved: true})
	return err
}
