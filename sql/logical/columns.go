// Package logical is a query after binding: a tree of relational operators over columns whose ids
// are unique in the whole query. Nodes and expressions are immutable, so rewrites share subtrees.
package logical

import (
	"math/bits"

	"troupe/sql/types"
)

// ColumnID identifies a column within one query. The zero ID is no column.
type ColumnID int32

// ColumnInfo describes a column. The names are for messages and EXPLAIN.
type ColumnInfo struct {
	Table, Name string
	Type        types.Type
}

// Columns hands out a query's column ids.
type Columns struct {
	info []ColumnInfo
}

// Add returns a new column.
func (c *Columns) Add(info ColumnInfo) ColumnID {
	c.info = append(c.info, info)
	return ColumnID(len(c.info))
}

// Computed returns a new, nameless column.
func (c *Columns) Computed(t types.Type) ColumnID { return c.Add(ColumnInfo{Type: t}) }

// Copy returns new columns like the given ones.
func (c *Columns) Copy(ids []ColumnID) []ColumnID {
	copies := make([]ColumnID, len(ids))
	for i, id := range ids {
		copies[i] = c.Add(c.Info(id))
	}
	return copies
}

// Label names a column.
func (c *Columns) Label(id ColumnID, table, name string) {
	c.info[id-1].Table, c.info[id-1].Name = table, name
}

// Len returns how many columns have been handed out.
func (c *Columns) Len() int { return len(c.info) }

// Info describes a column.
func (c *Columns) Info(id ColumnID) ColumnInfo { return c.info[id-1] }

// Types returns the types of some columns.
func (c *Columns) Types(ids []ColumnID) []types.Type {
	found := make([]types.Type, len(ids))
	for i, id := range ids {
		found[i] = c.Info(id).Type
	}
	return found
}

// Ref returns an expression that reads a column.
func (c *Columns) Ref(id ColumnID) *Expr { return Column(id, c.Info(id).Type) }

// Pass returns the items that pass columns through a projection.
func (c *Columns) Pass(ids []ColumnID) []Item {
	items := make([]Item, len(ids))
	for i, id := range ids {
		items[i] = Item{Col: id, Expr: c.Ref(id)}
	}
	return items
}

// Set is a set of columns. Only Add and AddAll change it.
type Set []uint64

// SetOf returns a set of the given columns.
func SetOf(ids ...ColumnID) Set {
	var s Set
	for _, id := range ids {
		s.Add(id)
	}
	return s
}

// Add puts a column in the set.
func (s *Set) Add(id ColumnID) {
	if missing := int(id/64) + 1 - len(*s); missing > 0 {
		*s = append(*s, make(Set, missing)...)
	}
	(*s)[id/64] |= 1 << (id % 64)
}

// AddAll puts another set's columns in the set.
func (s *Set) AddAll(other Set) {
	if missing := len(other) - len(*s); missing > 0 {
		*s = append(*s, make(Set, missing)...)
	}
	for i, word := range other {
		(*s)[i] |= word
	}
}

// Has reports whether a column is in the set.
func (s Set) Has(id ColumnID) bool { return s.word(int(id/64))>>(id%64)&1 != 0 }

func (s Set) word(i int) uint64 {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// Union returns the columns of either set.
func (s Set) Union(other Set) Set {
	union := append(make(Set, 0, max(len(s), len(other))), s...)
	union.AddAll(other)
	return union
}

// Minus returns the columns that are not in the other set.
func (s Set) Minus(other Set) Set {
	rest := make(Set, len(s))
	for i, word := range s {
		rest[i] = word &^ other.word(i)
	}
	return rest
}

// Intersect returns the columns of both sets.
func (s Set) Intersect(other Set) Set { return s.Minus(s.Minus(other)) }

// Intersects reports whether the sets share a column.
func (s Set) Intersects(other Set) bool {
	for i, word := range s {
		if word&other.word(i) != 0 {
			return true
		}
	}
	return false
}

// SubsetOf reports whether every column is in the other set.
func (s Set) SubsetOf(other Set) bool {
	for i, word := range s {
		if word&^other.word(i) != 0 {
			return false
		}
	}
	return true
}

// Empty reports whether the set has no column.
func (s Set) Empty() bool { return s.SubsetOf(nil) }

// List returns the columns in order.
func (s Set) List() []ColumnID {
	var ids []ColumnID
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			ids = append(ids, ColumnID(i*64+bits.TrailingZeros64(word)))
		}
	}
	return ids
}

// Refs returns a reference to each of some columns.
func (c *Columns) Refs(ids []ColumnID) []*Expr {
	refs := make([]*Expr, len(ids))
	for i, id := range ids {
		refs[i] = c.Ref(id)
	}
	return refs
}
