package command

import (
	"context"
	"slices"

	"troupe/dtx/lock"
	"troupe/dtx/snapshot"
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/matview"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file keeps incremental views current. A statement locks the views of the tables that it changes before it starts,
// so that each has one writer at a time, and brings them up to date when it has ended.

// upkeep is what a session's running statements owe to views. Those of foreign keys and functions leave it
// to the outermost, since they see only a part of what that is doing.
type upkeep struct {
	statements int
	views      map[uint64]owed
	// changes is by the ids of the tables.
	changes map[uint64]change
}

// owed is a view that lacks what has been done since a command.
type owed struct {
	since snapshot.Command
	// storage is that of the view and its tables at the time.
	storage []storageID
}

type storageID struct {
	generation catalog.Generation
	segments   int
}

// withSources returns a view, and then its tables.
func (s *Scope) withSources(view *catalog.Object) []*catalog.Object {
	all := []*catalog.Object{view}
	for _, use := range view.Definition().Uses {
		// One that is not locked may have just been renamed.
		if source := s.current(use.Resolved); source != nil && source.Table != nil {
			all = append(all, source)
		}
	}
	return all
}

func (s *Scope) storageOf(view *catalog.Object) (ids []storageID) {
	for _, o := range s.withSources(view) {
		ids = append(ids, storageID{o.Table.Generation, o.Table.Distribution.Segments})
	}
	return ids
}

// checkUnchanged fails if the transaction keeps one snapshot, and another has written to a table since.
func (s *Scope) checkUnchanged(tables ...*catalog.Object) error {
	for _, table := range tables {
		if changed, err := s.Txn.ChangedSinceSnapshot(table); err != nil {
			return err
		} else if changed {
			return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update of \"%s\"", table.Key.Name)
		}
	}
	return nil
}

// checkSeesLatest fails unless the latest rows, from which a locked view is computed, are those that the transaction sees.
func (s *Scope) checkSeesLatest(view *catalog.Object) error {
	return s.checkUnchanged(s.withSources(view)...)
}

// lockIncremental locks the incremental views that pass a test, and returns those of them that have data.
func (s *Scope) lockIncremental(ctx context.Context, wanted func(*catalog.Object) bool) (views []*catalog.Object, err error) {
	// What this waits for may be changed meanwhile.
	for seen := (*catalog.Catalog)(nil); seen != s.Txn.Catalog(); {
		seen, views = s.Txn.Catalog(), nil
		for _, view := range seen.Dependents(catalog.Key{Database: s.Env.Database}) {
			if !view.IsIncremental() || !wanted(view) {
				continue
			}
			// While it has no data, its tables' writers need only keep REFRESH out.
			mode := lock.AccessShare
			if view.Table.Materialized.Populated {
				mode, views = lock.Exclusive, append(views, view)
			}
			if err := s.waiting(ctx, func(ctx context.Context) error { return s.Txn.Lock(ctx, view.Key, mode) }); err != nil {
				return nil, err
			}
		}
	}
	return views, nil
}

// joinUpkeep comes before a statement's writes. The result is nil if they concern no view, and must otherwise be left.
func (s *Scope) joinUpkeep(ctx context.Context, writers map[int]*plan.Node) (*upkeep, error) {
	var watched []catalog.Key
	for _, n := range writers {
		if w := n.Write; w.Table.Watched && (w.Claim == 0 || w.Claim >= logical.Replace) {
			watched = append(watched, w.Name)
		}
	}
	if watched == nil {
		return nil, nil
	}
	views, err := s.lockIncremental(ctx, func(view *catalog.Object) bool { return slices.ContainsFunc(watched, view.Reads) })
	if len(views) == 0 {
		return nil, err
	}
	u := &s.Local.upkeep
	if u.statements == 0 {
		u.views, u.changes = map[uint64]owed{}, map[uint64]change{}
	}
	for _, view := range views {
		if err := s.checkSeesLatest(view); err != nil {
			return nil, err
		} else if _, known := u.views[view.ID]; !known {
			u.views[view.ID] = owed{s.Txn.NextCommand(), s.storageOf(view)}
		}
	}
	u.statements++
	return u, nil
}

func (u *upkeep) leave() {
	if u != nil {
		u.statements--
	}
}

// noteChanges adds to what the views lack.
func (s *Scope) noteChanges(u *upkeep, changes []change) {
	for _, c := range changes {
		if u != nil && c.Table.Watched {
			id := s.current(c.name).ID
			sum := u.changes[id]
			sum.Inserted, sum.Updated, sum.Deleted = sum.Inserted+c.Inserted, sum.Updated+c.Updated, sum.Deleted+c.Deleted
			sum.Assigned = slices.Compact(slices.Sorted(slices.Values(append(sum.Assigned, c.Assigned...))))
			if sum.Table == nil {
				sum.Table = c.Table
			}
			u.changes[id] = sum
		}
	}
}

// finishUpkeep brings the views up to date, if the statement is the outermost.
func (s *Scope) finishUpkeep(ctx context.Context, u *upkeep) error {
	if u == nil || u.statements > 1 || len(u.changes) == 0 {
		return nil
	}
	// A function may have rolled back to a savepoint, and so given up locks.
	views, err := s.lockIncremental(ctx, func(view *catalog.Object) bool { _, known := u.views[view.ID]; return known })
	for i := 0; i < len(views) && err == nil; i++ {
		err = s.ownScope().maintain(ctx, views[i], u)
	}
	return err
}

func (s *Scope) maintain(ctx context.Context, view *catalog.Object, u *upkeep) error {
	v, err := s.analyzed(ctx, view, true)
	if err != nil {
		return err
	}
	sameColumn := func(a, b catalog.Column) bool { return a.Name == b.Name && a.Type == b.Type }
	if !slices.Equal(s.storageOf(view), u.views[view.ID].storage) || !slices.EqualFunc(v.State(), view.Table.Materialized.State, sameColumn) {
		// A function has truncated or rewritten one of them, or another release has chosen the hidden columns.
		_, err = s.refill(ctx, view.Key, true)
		return err
	}
	all := matview.Change{Since: uint32(u.views[view.ID].since), Tables: map[catalog.Generation]matview.Counts{}}
	for _, source := range s.withSources(view)[1:] {
		c, changed := u.changes[source.ID]
		if changed && (c.Inserted+c.Deleted > 0 || !slices.EqualFunc(c.Table.Columns, source.Table.Columns, sameColumn) || v.Reads(source.Table.Generation, c.Assigned)) {
			all.Tables[source.Table.Generation] = matview.Counts{Added: c.Inserted + c.Updated, Removed: c.Deleted + c.Updated}
		}
	}
	return v.Apply(matview.Storage{Name: view.Key, Table: view.Table.Whole()}, all, func(q *logical.Query) ([][]types.Value, error) {
		_, rows, err := s.runBound(ctx, q)
		return rows, err
	})
}

// refillViewsOf computes the incremental views of a table afresh, after a change that leaves no trace of its old rows.
func (s *Scope) refillViewsOf(ctx context.Context, table *catalog.Object) error {
	if !table.Table.Watched {
		return nil
	}
	views, err := s.lockIncremental(ctx, func(view *catalog.Object) bool { return view.Reads(table.Key) })
	for i := 0; i < len(views) && err == nil; i++ {
		_, err = s.refill(ctx, views[i].Key, true)
	}
	return err
}
