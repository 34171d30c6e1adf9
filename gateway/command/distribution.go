package command

import (
	"context"
	"slices"
	"strings"

	"troupe/gateway/setting"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// distributeBy takes the options that stand for a DISTRIBUTED clause, as they do in a dump, to be the statement's clause.
func (s *Scope) distributeBy(given storageOptions) error {
	list, hashed := given["distributed_by"]
	policy := given["distributed"]
	switch {
	case !hashed && policy == "":
		return nil
	case hashed && policy != "" || s.Distribution != nil && s.Distribution.Location >= 0:
		return invalidParameter("the distribution is specified more than once")
	case !hashed:
		s.Distribution = &parse.Distribution{Kind: map[string]parse.DistributionKind{"randomly": parse.Randomly, "replicated": parse.Replicated}[policy], Location: -1}
		return nil
	}
	columns, ok := setting.SplitNames(list)
	if !ok || len(columns) == 0 || len(slices.Compact(slices.Sorted(slices.Values(columns)))) < len(columns) {
		return invalidParameter("invalid parameter value for \"distributed_by\": \"%s\"", list)
	}
	s.Distribution = &parse.Distribution{Kind: parse.ByColumns, Columns: columns, Locations: slices.Repeat([]int32{-1}, len(columns)), Location: -1}
	return nil
}

// sharedColumns returns the positions that all of some keys have.
func sharedColumns(keys [][]int) []int {
	shared := slices.Clone(keys[0])
	for _, key := range keys {
		shared = slices.DeleteFunc(shared, func(at int) bool { return !slices.Contains(key, at) })
	}
	return shared
}

// suitUniqueKey moves the rows of a table whose distribution nobody chose, if that stands in the way of a new unique key.
// A dump from PostgreSQL adds all keys last.
func (s *Scope) suitUniqueKey(ctx context.Context, old *catalog.Object, index catalog.Index) error {
	if !old.Table.Distribution.Guessed || checkUniqueKey(old.Table, index) == nil {
		return nil
	} else if old.Table.InTree() {
		return s.suitTreeToKey(ctx, old, index)
	}
	table, keys := old.Table.Clone(), [][]int{index.Columns}
	for _, other := range table.Indexes {
		if other.Unique {
			keys = append(keys, other.Columns)
		}
	}
	d := &table.Distribution
	if d.Policy, d.Key = catalog.Hashed, sharedColumns(keys); len(d.Key) > 0 {
		s.notice("table \"%s\" is now distributed by (%s), to suit its unique keys", table.Name, strings.Join(table.Names(d.Key), ", "))
	} else {
		d.Policy, d.Key = catalog.Replicated, nil
		s.Notify("WARNING", sqlerr.New(sqlerr.Warning, "table \"%s\" is now replicated, since its unique keys share no column", table.Name).
			WithHint("Every segment holds all of its rows. For a large table, drop a key and use ALTER TABLE ... SET DISTRIBUTED BY."))
	}
	return s.store(ctx, old, table, false)
}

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
		if d.Key, d.Guessed = sharedColumns(keys), true; len(d.Key) == 0 {
			return d, sqlerr.New(sqlerr.InvalidTableDefinition, "UNIQUE or PRIMARY KEY definitions are incompatible with each other").
				WithHint("All of a table's unique keys must share a column by which it can be distributed, unless it is DISTRIBUTED REPLICATED.")
		}
	case clause == nil && (first < 0 || s.Settings.Enabled("gp_create_table_random_default_distribution")):
		d.Policy = catalog.Random
	case clause == nil:
		d.Key, d.Guessed = []int{first}, true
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
	return checkPartitionedKey(table, index, kind)
}
