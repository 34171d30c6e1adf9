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
)

func (s *Scope) truncatable(ctx context.Context, name catalog.Key) (*catalog.Object, error) {
	found, err := s.objectWith(ctx, name, lock.AccessExclusive, catalog.Truncate, bind.WholeRelation)
	if err == nil && (found.Table == nil || found.IsForeign()) {
		return nil, wrongKind(name.Name, "table")
	}
	return found, err
}

func (s *Scope) truncate(ctx context.Context, stmt *pg.TruncateStmt) error {
	var keys []catalog.Key
	for _, relation := range stmt.Relations {
		table, err := s.truncatable(ctx, bind.WrittenName(relation.GetRangeVar()))
		if err != nil {
			return err
		} else if table.Table.Partitioning != nil && parse.IsOnly(relation.GetRangeVar()) {
			return sqlerr.New(sqlerr.WrongObjectType, "cannot truncate only a partitioned table")
		}
		keys = append(keys, table.Key)
	}
	for i := 0; i < len(keys); i++ {
		table, err := s.truncatable(ctx, keys[i])
		if err != nil {
			return err
		}
		for _, referrer := range s.enforcingReferrers(table) {
			if slices.Contains(keys, referrer) {
				continue
			} else if stmt.Behavior != pg.DropBehavior_DROP_CASCADE {
				return sqlerr.New(sqlerr.FeatureNotSupported, "cannot truncate a table referenced in a foreign key constraint").
					WithDetail("Table \"%s\" references \"%s\".", referrer.Name, table.Key.Name).
					WithHint("Truncate table \"%s\" at the same time, or use TRUNCATE ... CASCADE.", referrer.Name)
			}
			s.notice("truncate cascades to table \"%s\"", referrer.Name)
			keys = append(keys, referrer)
		}
		if err := s.empty(ctx, table.Key); err != nil {
			return err
		}
		if stmt.RestartSeqs {
			if err := s.alterOwnedSequences(ctx, table, anyColumn, false, pg.MakeSimpleDefElemNode("restart", nil, -1)); err != nil {
				return err
			}
		}
	}
	return nil
}

// empty gives a table, and each partition below it, new storage.
func (s *Scope) empty(ctx context.Context, key catalog.Key) error {
	old, err := s.table(ctx, key, lock.AccessExclusive)
	if err != nil {
		return err
	}
	id, err := s.Txn.NewID()
	if err != nil {
		return err
	}
	emptied := old.Clone()
	emptied.Table.Generation = catalog.Generation(id)
	s.put(emptied)
	for _, part := range s.Txn.Catalog().Partitions(old) {
		if err := s.empty(ctx, part.Key); err != nil {
			return err
		}
	}
	return s.refillViewsOf(ctx, emptied)
}
