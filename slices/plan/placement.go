package plan

import (
	"slices"

	"troupe/sql/catalog"
	"troupe/sql/logical"
)

// Locus says in broad terms where an operator's rows are.
type Locus uint8

const (
	// Strewn rows are each on one segment, and nothing more is known.
	Strewn Locus = iota
	// Hashed rows are each on the segment that their key hashes to, NULL keys included.
	Hashed
	// Replicated rows are all on every segment, though perhaps in different orders.
	Replicated
	// Single rows are on the coordinator.
	Single
	// General rows come out the same wherever they are computed, and in the same order if their tree KeepsOneOrder.
	General
)

// Placement is where an operator's rows are.
type Placement struct {
	Locus Locus
	// Key has, for each part of a Hashed key, the columns that hold it.
	Key []logical.Set
	// Span is set for rows that are on their way into a table which is not on all segments. They count as Strewn.
	Span Span
}

// Span is the segments from one up to another. The zero value is all of them.
type Span struct{ From, To int }

// Lags reports whether a table has yet to be spread over all of so many segments. Only equal counts are co-located,
// and its rows may move at any moment, so a reader knows nothing of where they are.
func Lags(table *catalog.Table, segments int) bool {
	return table.Foreign == nil && table.Distribution.Segments < segments
}

// Home returns where rows must be to go into a table that is not replicated, given as a column for each of the table's.
func Home(table *catalog.Table, cols []logical.ColumnID, segments int) Placement {
	d, home := table.Distribution, HashedOn(DistributionKey(table, cols))
	if d.Policy == catalog.Hashed && Lags(table, segments) || d.Filled > 0 {
		home.Locus, home.Span = Strewn, Span{d.Filled, d.Segments}
	}
	return home
}

// HashedOn returns the placement of rows hashed on some columns, or dealt out if there are none.
func HashedOn(ids []logical.ColumnID) Placement {
	if len(ids) == 0 {
		return Placement{Locus: Strewn}
	}
	p := Placement{Locus: Hashed, Key: make([]logical.Set, len(ids))}
	for i, id := range ids {
		p.Key[i] = logical.SetOf(id)
	}
	return p
}

// Partitioned reports whether each segment has just a part of the rows.
func (p Placement) Partitioned() bool { return p.Locus <= Hashed }

// Groups reports whether rows that agree on some columns are sure to be together.
func (p Placement) Groups(ids []logical.ColumnID) bool {
	if p.Locus != Hashed {
		return p.Locus != Strewn
	}
	return !slices.ContainsFunc(p.Key, func(part logical.Set) bool { return !slices.ContainsFunc(ids, part.Has) })
}

// Covers reports whether p is known to be the other placement.
func (p Placement) Covers(other Placement) bool {
	return p.Locus == other.Locus && p.Span == other.Span && slices.EqualFunc(other.Key, p.Key, logical.Set.SubsetOf)
}

// WithAlias returns the placement given that column alias equals column id in every row.
func (p Placement) WithAlias(id, alias logical.ColumnID) Placement {
	for i, part := range p.Key {
		if part.Has(id) && !part.Has(alias) {
			p.Key = slices.Clone(p.Key)
			p.Key[i] = part.Union(logical.SetOf(alias))
		}
	}
	return p
}

// Renamed returns the placement in terms of the columns to, which are copies of the columns from.
func (p Placement) Renamed(from, to []logical.ColumnID) Placement {
	renamed := Placement{Locus: p.Locus, Key: make([]logical.Set, len(p.Key))}
	for i, part := range p.Key {
		for k, id := range from {
			if part.Has(id) {
				renamed.Key[i].Add(to[k])
			}
		}
		if renamed.Key[i].Empty() {
			return Placement{Locus: Strewn}
		}
	}
	return renamed
}

// JoinPlacement returns where a join's rows are, or false if joining on each segment
// would miss or repeat some.
func JoinPlacement(kind JoinKind, left, right Placement, keys []JoinKey) (Placement, bool) {
	// A copy on every segment is right only for an input whose rows come out through matches alone.
	mayCopyLeft := kind == InnerJoin || kind >= RightJoin
	mayCopyRight := kind != FullJoin && kind < RightJoin
	var result Placement
	switch {
	case !left.Partitioned() && !right.Partitioned():
		if left.Locus == General {
			return right, true
		}
		return left, right.Locus == General || right.Locus == left.Locus
	case left.Locus == Single || right.Locus == Single:
		return result, false
	case !right.Partitioned() && mayCopyRight:
		result = left
	case !left.Partitioned() && mayCopyLeft:
		result = right
	case !colocated(left, right, keys):
		return result, false
	case kind == FullJoin:
		return Placement{Locus: Strewn}, true
	case kind == InnerJoin:
		result = Placement{Locus: Hashed, Key: make([]logical.Set, len(left.Key))}
		for i, part := range left.Key {
			result.Key[i] = part.Union(right.Key[i])
		}
	case mayCopyRight:
		result = left
	default:
		result = right
	}
	if kind == InnerJoin {
		for _, key := range keys {
			result = result.WithAlias(key.Left, key.Right).WithAlias(key.Right, key.Left)
		}
	}
	return result, true
}

func colocated(left, right Placement, keys []JoinKey) bool {
	return left.Locus == Hashed && right.Locus == Hashed &&
		slices.EqualFunc(left.Key, right.Key, func(l, r logical.Set) bool {
			return slices.ContainsFunc(keys, func(key JoinKey) bool { return l.Has(key.Left) && r.Has(key.Right) })
		})
}
