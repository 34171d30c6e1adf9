// Package partition is the arithmetic of partition bounds: which partition holds a key, which may hold
// some of a set of keys, and whether two collide. It knows nothing of tables or expressions.
//
// A range is the keys between two cuts, and so is one value of a list. So both are searched in one way.
package partition

import (
	"cmp"
	"slices"

	"troupe/sql/types"
)

// Strategy is how a table is divided. The values are stored.
type Strategy uint8

// The strategies of PARTITION BY.
const (
	Range Strategy = iota + 1
	List
	Hash
)

func (s Strategy) String() string { return [...]string{Range: "range", List: "list", Hash: "hash"}[s] }

// Cut is a place between keys: before all that start with some values, or after them.
// So (1, MAXVALUE) is after 1, and MINVALUE alone is before all that start with nothing.
type Cut struct {
	Values []types.Value `cbor:",omitempty"`
	After  bool          `cbor:",omitempty"`
}

// Bound says which keys a partition holds. It has the fields of one strategy, or is the default.
type Bound struct {
	Default  bool `cbor:",omitempty"`
	From, To Cut  `cbor:",omitzero"`
	// In may hold NULL.
	In                 []types.Value `cbor:",omitempty"`
	Modulus, Remainder int           `cbor:",omitempty"`
}

// Equal reports whether two bounds are written the same.
func (b *Bound) Equal(other *Bound) bool {
	same := func(a, b Cut) bool { return a.After == b.After && slices.Equal(a.Values, b.Values) }
	return b.Default == other.Default && same(b.From, other.From) && same(b.To, other.To) &&
		slices.Equal(b.In, other.In) && b.Modulus == other.Modulus && b.Remainder == other.Remainder
}

// Scheme is a strategy, with the class of each part of its key.
type Scheme struct {
	Strategy Strategy
	Classes  []types.Class
}

// Compare orders two cuts.
func (s Scheme) Compare(a, b Cut) int {
	for i := range min(len(a.Values), len(b.Values)) {
		if order := types.Compare(s.Classes[i], a.Values[i], b.Values[i]); order != 0 {
			return order
		}
	}
	switch {
	case len(a.Values) < len(b.Values):
		return a.side()
	case len(a.Values) > len(b.Values):
		return -b.side()
	}
	return cmp.Compare(a.side(), b.side())
}

func (c Cut) side() int {
	if c.After {
		return 1
	}
	return -1
}

// Distinct returns the values of a list without those that equal an earlier one.
func (s Scheme) Distinct(values []types.Value) (distinct []types.Value) {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	compare := func(a, b int) int { return s.Compare(pointOf(values[a]), pointOf(values[b])) }
	slices.SortStableFunc(order, compare)
	order = slices.CompactFunc(order, func(a, b int) bool { return compare(a, b) == 0 })
	slices.Sort(order)
	for _, at := range order {
		distinct = append(distinct, values[at])
	}
	return distinct
}

// order sorts bounds that do not overlap, with the default last.
func (s Scheme) order(a, b *Bound) int {
	switch {
	case a.Default || b.Default:
		return cmp.Compare(Cut{After: a.Default}.side(), Cut{After: b.Default}.side())
	case s.Strategy == Hash:
		return cmp.Or(cmp.Compare(a.Modulus, b.Modulus), cmp.Compare(a.Remainder, b.Remainder))
	case s.Strategy == List:
		return s.Compare(pointOf(a.In[0]), pointOf(b.In[0]))
	}
	return s.Compare(a.From, b.From)
}

func pointOf(v types.Value) Cut {
	if v.Null {
		return Cut{After: true}
	}
	return Cut{Values: []types.Value{v}}
}

// Sort puts things in the order of their bounds.
func Sort[T any](s Scheme, things []T, bound func(T) *Bound) {
	slices.SortFunc(things, func(a, b T) int { return s.order(bound(a), bound(b)) })
}
