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
			return s.tryLock(ctx, key, mode)
		}
		return s.lock(ctx, key, mode)
	}
	var wanted []catalog.Key
	for _, relation := range stmt.Relations {
		wanted = append(wanted, bind.WrittenName(relation.GetRangeVar()))
	}
	seen := map[catalog.Key]bool{}
	for i := 0; i < len(wanted); i++ {
		if _, isVirtual := s.virtual(ctx, wanted[i]); isVirtual {
			continue
		}
		switch found, err := s.objectLockedBy(ctx, wanted[i], acquire); {
		case err != nil:
			return err
		case found.View != nil && !seen[found.Key]:
			seen[found.Key] = true
			for _, use := range found.View.Uses {
				wanted = append(wanted, use.Resolved)
			}
		case found.View == nil && found.Table == nil && i < len(stmt.Relations):
			return sqlerr.New(sqlerr.WrongObjectType, "cannot lock relation \"%s\"", found.Key.Name)
		}
	}
	return nil
}
