package command

import (
	"context"
	"slices"
	"strconv"

	"troupe/actors/message"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// changesSchema holds, for Troupe's own statements, the rows of a change: inserted, deleted and rekeyed.
const changesSchema = "pg_changes"

// maxInternalDepth bounds a chain of cascading actions.
const maxInternalDepth = 10_000

// runInternal runs one of Troupe's own statements on the latest snapshot, and returns its rows.
// It may read a change, if one is given.
func (s *Scope) runInternal(ctx context.Context, sql string, of *change) (rows [][]types.Value, err error) {
	parsed, err := parse.Parse(sql)
	if err != nil {
		return nil, err
	}
	inner := s.ownScope()
	inner.Statement, inner.own, inner.reading = parsed[0], parsed[0].Node, of
	if inner.depth++; inner.depth > maxInternalDepth {
		return nil, sqlerr.New(sqlerr.StatementTooComplex, "foreign key actions are nested more than %d deep", maxInternalDepth)
	}
	q, err := inner.bindQuery(ctx, inner.Node)
	if err != nil {
		return nil, withoutPosition(err)
	}
	_, rows, err = inner.runBound(ctx, q)
	return rows, err
}

// ownScope returns the scope for one of Troupe's own statements.
func (s *Scope) ownScope() *Scope {
	inner := *s
	inner.Params, inner.Values, inner.latest, inner.reading, inner.own = nil, nil, true, nil, s.Node
	inner.Cache, inner.taken, inner.calls, inner.variables = nil, nil, nil, nil
	return &inner
}

// runBound runs a query to its end, and returns the count for its tag and its rows.
func (s *Scope) runBound(ctx context.Context, q *logical.Query) (count int64, rows [][]types.Value, _ error) {
	p, err := s.plan(ctx, q)
	if err != nil {
		return 0, nil, err
	}
	done, err := s.complete(ctx, message.Dispatch{Plan: p}, q.Names != nil)
	if err != nil || done.rows == nil {
		return done.counted, nil, err
	}
	defer done.rows.release()
	for _, b := range done.rows.batches {
		for at := range b.Rows {
			row := make([]types.Value, len(b.Cols))
			for i, col := range b.Cols {
				row[i] = col.Value(at)
			}
			rows = append(rows, row)
		}
	}
	return done.counted, rows, nil
}

// withoutPosition drops a position that does not point into the client's text.
func withoutPosition(err error) error {
	e := *sqlerr.From(err)
	e.Offset = 0
	return &e
}

// relation returns one of the relations of changesSchema.
func (c *change) relation(name string) bind.Relation {
	table := *c.Table
	table.Indexes = nil
	if name == "rekeyed" {
		table.Columns = nil
		for _, at := range slices.Compact(slices.Sorted(slices.Values(c.prior))) {
			now := c.Table.Columns[at]
			table.Columns = append(table.Columns,
				catalog.Column{ID: now.ID | logical.PriorColumnBit, Name: "old " + strconv.Itoa(at), Type: now.Type},
				catalog.Column{ID: now.ID, Name: "new " + strconv.Itoa(at), Type: now.Type})
		}
		if table.Distribution.Key = nil; table.Distribution.Policy == catalog.Hashed {
			table.Distribution.Policy = catalog.Random
		}
	}
	return bind.Relation{
		Object:  &catalog.Object{Key: catalog.Key{Database: c.name.Database, Schema: changesSchema, Name: name}, Table: &table},
		Changes: &logical.Changes{Command: uint32(c.command), Deleted: name == "deleted"},
	}
}

// stats describes the rows of one of those relations, of which only the number is known.
func (c *change) stats(table *catalog.Table, which *logical.Changes) *catalog.Stats {
	stats := catalog.NewStats(len(table.Columns))
	switch {
	case which.Span != 0:
		stats.Rows = float64(which.Rows)
	case which.Deleted:
		stats.Rows = float64(c.Deleted)
	default:
		stats.Rows = float64(c.Inserted + c.Updated)
	}
	stats.Unsketched = stats.Rows
	return stats
}
