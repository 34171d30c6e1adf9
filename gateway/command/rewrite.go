package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

// rewrite copies a locked table's rows into new storage, and gives it a definition with columns
// in the same positions. Values has the SQL for those columns that are not simply copied.
func (s *Scope) rewrite(ctx context.Context, old *catalog.Object, table *catalog.Table, values map[int]string) error {
	if _, err := s.writableAs(ctx, old.Key, lock.AccessExclusive); err != nil {
		return err
	} else if old.IsForeign() {
		return s.editTable(ctx, old.Key, func(t *catalog.Table) { *t = *table })
	}
	id, err := s.Txn.NewID()
	if err != nil {
		return err
	}
	table.Generation = catalog.Generation(id)
	if table.Partitioning != nil { // Its rows are those of its partitions, which have their own turns.
		s.put(&catalog.Object{Key: old.Key, ID: old.ID, Table: table})
		return nil
	}
	bare := bareTable(table)
	var selected []string
	for at, col := range bare.Columns {
		selected = append(selected, cmp.Or(values[at], parse.QuoteIdentifier(col.Name)))
		if table.Distribution.Policy == catalog.Random && len(values) == 0 && col.Type.IsOrdered() {
			// Rows for a random table would stay on their segments. A hash of all columns evens them out.
			bare.Distribution.Policy, bare.Distribution.Key = catalog.Hashed, append(bare.Distribution.Key, at)
		}
	}
	scratch, err := s.putScratch(ctx, old.Key, id, bare)
	if err != nil {
		return err
	}
	insert := fmt.Sprintf("INSERT INTO %s SELECT %s FROM %s", qualified(scratch), strings.Join(selected, ", "), qualified(old.Key))
	if _, err := s.runInternal(ctx, insert, nil); err != nil {
		return err
	}
	for at := range table.Columns {
		if values[at] != "" {
			if err := s.validateColumn(ctx, scratch, table, at); err != nil {
				return err
			}
		}
	}
	s.Txn.Change(catalog.Change{Key: scratch, Moved: true})
	s.put(&catalog.Object{Key: old.Key, ID: old.ID, Table: table})
	return nil
}

// bareTable returns a table with another's storage, but no constraints or defaults.
func bareTable(table *catalog.Table) *catalog.Table {
	bare := &catalog.Table{Name: table.Name, Generation: table.Generation, Distribution: table.Distribution, AccessMethod: table.AccessMethod, Compression: table.Compression}
	for _, col := range table.Whole().Columns {
		bare.Columns = append(bare.Columns, catalog.Column{ID: col.ID, Name: col.Name, Type: col.Type, Missing: col.Missing, Compression: col.Compression})
	}
	return bare
}

// putScratch gives a table a name beside another, for Troupe's own statements. No other transaction ever sees it.
func (s *Scope) putScratch(ctx context.Context, beside catalog.Key, id uint64, table *catalog.Table) (catalog.Key, error) {
	scratch := beside.Sibling(fmt.Sprintf("pg_rewrite_%d", id))
	if err := s.lock(ctx, scratch, lock.AccessExclusive); err != nil {
		return scratch, err
	} else if s.current(scratch) != nil {
		return scratch, s.alreadyExists(sqlerr.DuplicateTable, "relation", scratch.Name, false)
	}
	s.put(&catalog.Object{Key: scratch, ID: id, Table: table})
	return scratch, nil
}

// validateColumn tests a relation's rows against a table's constraints on one column, but for foreign keys.
func (s *Scope) validateColumn(ctx context.Context, relation catalog.Key, table *catalog.Table, at int) (err error) {
	if table.Columns[at].NotNull {
		err = s.validateNotNull(ctx, relation, table, at)
	}
	for _, check := range table.Checks {
		if err == nil && !check.NotValid && readsColumn(check.Condition, table.Columns[at].Name) {
			err = s.validateCheck(ctx, relation, table, check)
		}
	}
	for _, index := range table.Indexes {
		if err == nil && index.Unique && slices.Contains(index.Columns, at) {
			err = s.validateUnique(ctx, relation, table, index)
		}
	}
	return err
}
