package partition

import (
	"slices"
	"sort"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// None is the part of a key that no bound holds.
const None = -1

// Level is the bounds of one table's partitions, ready to be searched. A part is a position among those bounds.
// It is immutable.
type Level struct {
	Scheme
	Bounds []*Bound

	// ranges are in order.
	ranges         []keyRange
	null, fallback int
	// hashed has the part for each modulus and remainder, and moduli each modulus once.
	hashed map[[2]int]int
	moduli []int
}

type keyRange struct {
	from, to Cut
	part     int
}

// NewLevel indexes some bounds.
func NewLevel(scheme Scheme, bounds []*Bound) *Level {
	l := &Level{Scheme: scheme, Bounds: bounds, null: None, fallback: None, hashed: map[[2]int]int{}}
	for part, b := range bounds {
		switch {
		case b.Default:
			l.fallback = part
		case scheme.Strategy == Range:
			l.ranges = append(l.ranges, keyRange{b.From, b.To, part})
		case scheme.Strategy == Hash:
			if l.hashed[[2]int{b.Modulus, b.Remainder}] = part; !slices.Contains(l.moduli, b.Modulus) {
				l.moduli = append(l.moduli, b.Modulus)
			}
		}
		for i, v := range b.In {
			if v.Null {
				l.null = part
			} else {
				l.ranges = append(l.ranges, keyRange{Cut{Values: b.In[i : i+1]}, Cut{b.In[i : i+1], true}, part})
			}
		}
	}
	slices.SortFunc(l.ranges, func(a, b keyRange) int { return l.Compare(a.from, b.from) })
	slices.Sort(l.moduli)
	return l
}

// Default returns the default part, or None.
func (l *Level) Default() int { return l.fallback }

// Find returns the part that holds a key, or None.
func (l *Level) Find(key []types.Value) int {
	part := None
	switch {
	case l.Strategy == Hash:
		hash := hashKey(l.Classes, key)
		for _, modulus := range l.moduli {
			if found, ok := l.hashed[[2]int{modulus, int(hash % uint64(modulus))}]; ok {
				return found
			}
		}
	case slices.ContainsFunc(key, func(v types.Value) bool { return v.Null }):
		part = l.null
	default:
		if at := l.firstAfter(Cut{Values: key}); at < len(l.ranges) && l.Compare(l.ranges[at].from, Cut{Values: key}) <= 0 {
			part = l.ranges[at].part
		}
	}
	if part == None {
		return l.fallback
	}
	return part
}

// firstAfter returns the place of the first range that ends after a cut.
func (l *Level) firstAfter(cut Cut) int {
	return sort.Search(len(l.ranges), func(i int) bool { return l.Compare(l.ranges[i].to, cut) > 0 })
}

// Route sets parts to the part of each row, given a vector for each part of the key.
func (l *Level) Route(parts []int, keys []*vector.Vector) {
	key := make([]types.Value, len(keys))
	for row := range parts {
		repeats := row > 0
		for i, v := range keys {
			value := v.Value(row)
			key[i], repeats = value, repeats && value == key[i]
		}
		if repeats {
			parts[row] = parts[row-1]
		} else {
			parts[row] = l.Find(key)
		}
	}
}

// Collision returns two parts that claim the same key, the earlier first, if there are any.
func (l *Level) Collision() (earlier, later int, found bool) {
	for i := 1; i < len(l.ranges); i++ {
		if a, b := l.ranges[i-1], l.ranges[i]; l.Compare(a.to, b.from) > 0 {
			return min(a.part, b.part), max(a.part, b.part), true
		}
	}
	for part, b := range l.Bounds {
		rival := part
		if b.Default {
			rival = l.fallback
		} else if slices.ContainsFunc(b.In, func(v types.Value) bool { return v.Null }) {
			rival = l.null
		}
		for _, modulus := range l.moduli {
			if other, taken := l.hashed[[2]int{modulus, b.Remainder % modulus}]; taken && modulus <= b.Modulus && other != part {
				rival = other
			}
		}
		if rival != part {
			return min(part, rival), max(part, rival), true
		}
	}
	return None, None, false
}

// ModuliDivide reports whether each modulus is a factor of the next larger one.
func (l *Level) ModuliDivide() bool {
	for i := 1; i < len(l.moduli); i++ {
		if l.moduli[i]%l.moduli[i-1] != 0 {
			return false
		}
	}
	return true
}
