package command

import (
	"slices"

	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// distribution returns what the statement's DISTRIBUTED clause says, or else the default
// for a table with some unique keys.
func (s *Scope) distribution(table *catalog.Table, keys [][]int) (catalog.Distribution, error) {
	d, clause := catalog.Distribution{Segments: s.cluster().Segments, HashVersion: vector.HashVersion}, s.Distribution
	if fewer := s.Settings.Number("troupe.create_segments"); fewer > 0 {
		d.Segments = min(d.Segments, fewer)
	}
	first := slices.IndexFunc(table.Columns, func(col catalog.Column) bool { return col.Type.IsOrdered() })
	switch {
	case clause == nil && len(keys) > 0:
		d.Key = slices.Clone(keys[0])
		for _, key := range keys {
			d.Key = slices.DeleteFunc(d.Key, func(at int) bool { return !slices.Contains(key, at) })
		}
		if len(d.Key) == 0 {
			return d, sqlerr.New(sqlerr.InvalidTableDefinition, "UNIQUE or PRIMARY KEY definitions are incompatible with each other").
				WithHint("All of a table's unique keys must share a column by which it can be distributed, unless it is DISTRIBUTED REPLICATED.")
		}
	case clause == nil && (first < 0 || s.Settings.Enabled("gp_create_table_random_default_distribution")):
		d.Policy = catalog.Random
	case clause == nil:
		d.Key = []int{first}
		s.Notify("NOTICE", sqlerr.New(sqlerr.SuccessfulCompletion,
			"Table doesn't have 'DISTRIBUTED BY' clause -- Using column named '%s' as the data distribution key for this table.", table.Columns[first].Name).
			WithHint("The key decides which segment holds each row. Choose one with many distinct values."))
	case clause.Kind == parse.Randomly:
		d.Policy = catalog.Random
	case clause.Kind == parse.Replicated:
		d.Policy = catalog.Replicated
	default:
		for i, name := range clause.Columns {
			if d.Key = append(d.Key, table.ColumnIndex(name)); d.Key[i] < 0 {
				return d, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" named in DISTRIBUTED BY clause does not exist", name).At(clause.Locations[i])
			}
		}
	}
	return d, checkKeyTypes(table, d.Key)
}

// checkKeyTypes refuses a key with a column that cannot be compared. PostgreSQL's error is about its operator class.
func checkKeyTypes(table *catalog.Table, key []int) error {
	for _, at := range key {
		if t := table.Columns[at].Type; !t.IsOrdered() && t.Class() != types.ClassNested {
			return sqlerr.New(sqlerr.UndefinedObject, "data type %s has no default operator class", t)
		} else if err := t.CheckOrdered("an equality"); err != nil {
			return err
		}
	}
	return nil
}

// checkUniqueKey makes sure that rows with equal keys meet on one segment, which is where they are told apart.
func checkUniqueKey(table *catalog.Table, index catalog.Index) error {
	kind := "UNIQUE index"
	switch {
	case !index.Unique:
		return nil
	case index.Primary:
		kind = "PRIMARY KEY"
	case index.Constraint:
		kind = "UNIQUE constraint"
	}
	if table.Distribution.Policy == catalog.Random {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "%s and DISTRIBUTED RANDOMLY are incompatible", kind)
	}
	for _, at := range table.Distribution.Key {
		if !slices.Contains(index.Columns, at) {
			return sqlerr.New(sqlerr.InvalidTableDefinition, "%s must contain all columns in the table's distribution key", kind).
				WithDetail("Distribution key column \"%s\" is not included in \"%s\".", table.Columns[at].Name, index.Name)
		}
	}
	return nil
}
