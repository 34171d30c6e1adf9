package command

import (
	"context"
	"fmt"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/slices/plan"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

// expandTable spreads a table over all segments. It keeps its storage, and only the rows that must move are deleted
// and inserted again. So every snapshot has each row once, and readers go on while writers wait.
func (s *Scope) expandTable(ctx context.Context, stmt *pg.AlterTableStmt) error {
	if len(stmt.Cmds) > 1 {
		return sqlerr.New(sqlerr.SyntaxError, "EXPAND TABLE cannot be combined with other subcommands")
	} else if !strings.HasPrefix(s.Settings.Get("transaction_isolation"), "read ") {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "EXPAND TABLE needs the isolation level READ COMMITTED")
	}
	old, err := s.ownObject(ctx, bind.WrittenName(stmt.Relation), lock.Exclusive)
	if err == nil && old.Table == nil {
		err = wrongKind(old.Key.Name, "table")
	}
	if sqlerr.Is(err, sqlerr.UndefinedTable) && stmt.MissingOk {
		return s.missing(undefinedRelation(catalog.Key{Name: stmt.Relation.Relname}), true)
	} else if err != nil {
		return err
	}
	segments := s.cluster().Segments
	if !plan.Lags(old.Table, segments) {
		s.notice("the table is on all %d segments already", segments)
		return nil
	} else if old.Table.Partition != nil {
		return sqlerr.New(sqlerr.WrongObjectType, "cannot expand partition \"%s\" alone", old.Key.Name).WithHint("Expand the root of its tree.")
	}
	members, err := s.lockMembers(ctx, old, lock.Exclusive)
	if err != nil {
		return err
	}
	var moved int64
	for _, member := range members {
		table := member.Table.Clone()
		table.Distribution.Segments = segments
		rows, err := s.moveRows(ctx, member, table.Distribution)
		if moved += rows; err != nil {
			return err
		}
		s.put(&catalog.Object{Key: member.Key, ID: member.ID, Table: table})
	}
	if old.Table.Distribution.Policy == catalog.Replicated {
		s.notice("copied %d rows to each new segment", moved)
	} else {
		s.notice("moved %d rows to the new segments", moved)
	}
	return nil
}

func (s *Scope) moveRows(ctx context.Context, old *catalog.Object, to catalog.Distribution) (moved int64, err error) {
	from, moves := old.Table.Distribution, "true"
	switch {
	case len(old.Table.Columns) == 0:
		return 0, nil
	case from.Policy == catalog.Random:
		to.Filled = from.Segments
		moves = fmt.Sprintf("%s < %d AND pg_catalog.random() * %d >= %[2]d", bind.SegmentColumnName, from.Segments, to.Segments)
	case from.Policy == catalog.Hashed:
		var key []string
		for _, at := range from.Key {
			key = append(key, parse.QuoteIdentifier(old.Table.Columns[at].Name))
		}
		moves = fmt.Sprintf("pg_catalog.%s(%d, %s) <> %s", function.SegmentOfName, to.Segments, strings.Join(key, ", "), bind.SegmentColumnName)
	}
	var sides [2]catalog.Key
	for i, distribution := range []catalog.Distribution{from, to} {
		id, err := s.Txn.NewID()
		if err != nil {
			return 0, err
		}
		bare := bareTable(old.Table)
		bare.Distribution = distribution
		if sides[i], err = s.putScratch(ctx, old.Key, id, bare); err != nil {
			return 0, err
		}
	}
	count, err := s.runInternal(ctx, fmt.Sprintf(`WITH taken AS (DELETE FROM %s WHERE %s RETURNING *),
		placed AS (INSERT INTO %s SELECT * FROM taken) SELECT pg_catalog.count(*) FROM taken`, qualified(sides[0]), moves, qualified(sides[1])), nil)
	if err != nil {
		return 0, err
	}
	for _, scratch := range sides {
		s.Txn.Change(catalog.Change{Key: scratch, Moved: true})
	}
	return count[0][0].Word, nil
}
