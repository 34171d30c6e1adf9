package command

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// lockModes is in the order of the grammar's numbers, which start at 1.
var lockModes = []lock.Mode{
	lock.AccessShare, lock.RowShare, lock.RowExclusive, lock.ShareUpdateExclusive, lock.Share, lock.ShareRowExclusive, lock.Exclusive, lock.AccessExclusive,
}

func (s *Scope) lockTables(ctx context.Context, stmt *pg.LockStmt) error {
	if !s.InBlock {
		return sqlerr.New(sqlerr.NoActiveSQLTransaction, "LOCK TABLE can only be used in transaction blocks")
	}
	mode := lockModes[stmt.Mode-1]
	acquire := func(key catalog.Key) error {
		if stmt.Nowait {
			return s.lockWithAncestors(key, mode, func(key catalog.Key) error { return s.tryLock(ctx, key, mode) })
		}
		return s.lock(ctx, key, mode)
	}
	var wanted []catalog.Key
	for _, relation := range stmt.Relations {
		wanted = append(wanted, bind.WrittenName(relation.GetRangeVar()))
	}
	needed := catalog.Update | catalog.Delete | catalog.Truncate
	if mode == lock.AccessShare {
		needed |= catalog.Select
	}
	if mode <= lock.RowExclusive {
		needed |= catalog.Insert
	}
	// through has, for each relation, the view that reads it.
	seen, through := map[catalog.Key]bool{}, make([]*catalog.Object, len(wanted))
	for i := 0; i < len(wanted); i++ {
		if s.reader(s.names()).Has(wanted[i]) {
			continue
		}
		allowed := func(key catalog.Key) error {
			if found := s.current(key); found != nil && (found.Table != nil || found.View != nil) {
				return s.permit(bind.Access{Relation: found, Privilege: needed, Column: bind.WholeRelation, Through: through[i]})
			}
			return s.mustOwnNamed(key)
		}
		switch found, err := s.objectIfAllowed(ctx, wanted[i], allowed, acquire); {
		case err != nil:
			return err
		case found.Table.PartitionKeys() != nil && mode >= lock.Share:
			for _, member := range s.Txn.Catalog().Members(found)[1:] {
				if err := acquire(member.Key); err != nil {
					return err
				}
			}
		case found.View != nil && !seen[found.Key]:
			seen[found.Key] = true
			for _, use := range found.View.Uses {
				wanted, through = append(wanted, use.Resolved), append(through, found)
			}
		case found.View == nil && found.Table == nil && i < len(stmt.Relations):
			return sqlerr.New(sqlerr.WrongObjectType, "cannot lock relation \"%s\"", found.Key.Name)
		}
	}
	return nil
}
