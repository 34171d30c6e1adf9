package command

import (
	"context"
	"slices"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// A statement locks just the table that it names, however many partitions it reads or writes through it. So a lock that
// is to keep readers or writers away from a partition is taken on all tables above it too, from the root down.

func (s *Scope) lockWithAncestors(key catalog.Key, mode lock.Mode, acquire func(catalog.Key) error) error {
	if mode < lock.Share {
		return acquire(key)
	}
	path := func() []catalog.Key {
		keys := []catalog.Key{key}
		for _, ancestor := range s.Txn.Catalog().Ancestors(s.current(key)) {
			keys = append(keys, ancestor.Key)
		}
		return keys
	}
	// While this waits, the table may be attached or detached.
	for locked, wanted := []catalog.Key(nil), path(); !slices.Equal(locked, wanted); locked, wanted = wanted, path() {
		for _, next := range slices.Backward(wanted) {
			if err := acquire(next); err != nil {
				return err
			}
		}
	}
	return s.checkTreeIsCurrent(s.current(key))
}

// lockMembers locks and returns a table and all partitions below it, each before its own.
func (s *Scope) lockMembers(ctx context.Context, table *catalog.Object, mode lock.Mode) ([]*catalog.Object, error) {
	members := []*catalog.Object{table}
	for i := 0; i < len(members); i++ {
		if err := s.lock(ctx, members[i].Key, mode); err != nil {
			return nil, err
		}
		members[i] = s.current(members[i].Key)
		members = append(members, s.Txn.Catalog().Partitions(members[i])...)
	}
	return members, nil
}

func changedTree(table *catalog.Object) error {
	return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to a concurrent change of the partitions of \"%s\"", table.Key.Name)
}

// checkTreeIsCurrent refuses to change a table if the transaction reads its tree as an earlier catalog has it, and so would not see the change.
func (s *Scope) checkTreeIsCurrent(table *catalog.Object) error {
	if table != nil && table.Table.InTree() {
		if root := s.Txn.Catalog().Root(table); s.Txn.EarlierTree(root) != nil {
			return changedTree(root)
		}
	}
	return nil
}

// asOfSnapshot returns a table as the transaction is to read it.
func (s *Scope) asOfSnapshot(latest *catalog.Object) (bind.Relation, error) {
	if latest.IsIncremental() && s.Txn.Predates(latest) { // It would seem empty.
		return bind.Relation{}, sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent creation of \"%s\"", latest.Key.Name)
	} else if latest.Table.PartitionKeys() == nil {
		return bind.Relation{Object: s.Txn.AsOfSnapshot(latest)}, nil
	}
	tree := s.Txn.EarlierTree(latest)
	if tree == nil {
		return bind.Relation{Object: latest}, nil
	} else if !slices.EqualFunc(tree.Table.Columns, latest.Table.Columns, func(a, b catalog.Column) bool { return a.ID == b.ID && a.Name == b.Name && a.Type == b.Type }) {
		return bind.Relation{}, changedTree(latest)
	}
	return bind.Relation{Object: &catalog.Object{Key: latest.Key, ID: latest.ID, Table: tree.Table}, Tree: tree}, nil
}
