package partition

import (
	"slices"

	"troupe/sql/types"
)

// maxCombinations bounds the keys that are made up from the values listed for several parts of a key.
const maxCombinations = 4096

// Values is a set of values for one part of a key.
type Values struct {
	Null bool
	// Spans are in order, and do not overlap.
	Spans []Span
}

// Span is the values between two cuts, each of at most one value.
type Span struct{ From, To Cut }

// Any is all values, and NULL.
var Any = Values{Null: true, Spans: []Span{{To: Cut{After: true}}}}

// Points returns a set of single values. It leaves out NULL, which equals nothing.
func Points(class types.Class, values []types.Value) (set Values) {
	values = slices.DeleteFunc(slices.Clone(values), func(v types.Value) bool { return v.Null })
	slices.SortFunc(values, func(a, b types.Value) int { return types.Compare(class, a, b) })
	values = slices.CompactFunc(values, func(a, b types.Value) bool { return types.Compare(class, a, b) == 0 })
	for i := range values {
		set.Spans = append(set.Spans, Span{Cut{Values: values[i : i+1]}, Cut{values[i : i+1], true}})
	}
	return set
}

// Around returns the values below one, that one and those above it, as far as each is wanted.
func Around(v types.Value, below, equal, above bool) (set Values) {
	cuts := [...]Cut{{}, {Values: []types.Value{v}}, {[]types.Value{v}, true}, {After: true}}
	for i, wanted := range []bool{below, equal, above} {
		if wanted {
			set.Spans = append(set.Spans, Span{cuts[i], cuts[i+1]})
		}
	}
	return set
}

// Intersect returns the values of both sets.
func (v Values) Intersect(class types.Class, other Values) Values {
	both, order := Values{Null: v.Null && other.Null}, Scheme{Classes: []types.Class{class}}
	for a, b := v.Spans, other.Spans; len(a) > 0 && len(b) > 0; {
		if order.Compare(a[0].To, b[0].To) > 0 {
			a, b = b, a
		}
		span := a[0]
		if order.Compare(b[0].From, span.From) > 0 {
			span.From = b[0].From
		}
		if a = a[1:]; order.Compare(span.From, span.To) < 0 {
			both.Spans = append(both.Spans, span)
		}
	}
	return both
}

// points lists the set, if all its spans are single values.
func (v Values) points(class types.Class) (values []types.Value, ok bool) {
	for _, span := range v.Spans {
		if len(span.From.Values)+len(span.To.Values) < 2 || types.Compare(class, span.From.Values[0], span.To.Values[0]) != 0 {
			return nil, false
		}
		values = append(values, span.From.Values[0])
	}
	return values, true
}

// Select returns, in order, the parts that may hold a key whose parts are in some sets.
// Its time hangs on how many it returns, and hardly on how many there are.
func (l *Level) Select(key []Values) (parts []int) {
	if slices.ContainsFunc(key, func(v Values) bool { return !v.Null && len(v.Spans) == 0 }) {
		return nil
	}
	prefixes, fixed := l.prefixes(key)
	switch {
	case l.Strategy == Hash && fixed < len(key):
		for part := range l.Bounds {
			parts = append(parts, part)
		}
	case fixed == len(key):
		for _, whole := range prefixes {
			parts = append(parts, l.Find(whole))
		}
	default:
		for _, prefix := range prefixes {
			for _, span := range key[fixed].Spans {
				parts = l.between(parts, span.From.within(prefix), span.To.within(prefix))
			}
		}
	}
	if l.Strategy != Hash && slices.ContainsFunc(key, func(v Values) bool { return v.Null }) {
		parts = append(parts, l.Find([]types.Value{types.Null}))
	}
	slices.Sort(parts)
	return slices.DeleteFunc(slices.Compact(parts), func(part int) bool { return part == None })
}

// prefixes returns every combination of the first parts of a key, for as many parts as have their values listed.
func (l *Level) prefixes(key []Values) (prefixes [][]types.Value, fixed int) {
	for prefixes = [][]types.Value{nil}; fixed < len(key); fixed++ {
		values, listed := key[fixed].points(l.Classes[fixed])
		if l.Strategy == Hash && key[fixed].Null {
			values = append(values, types.Null)
		}
		if !listed || fixed > 0 && len(prefixes)*len(values) > maxCombinations {
			break
		}
		var longer [][]types.Value
		for _, prefix := range prefixes {
			for _, v := range values {
				longer = append(longer, append(slices.Clip(prefix), v))
			}
		}
		prefixes = longer
	}
	return prefixes, fixed
}

func (c Cut) within(prefix []types.Value) Cut { return Cut{slices.Concat(prefix, c.Values), c.After} }

// between adds the parts whose ranges meet the keys between two cuts, and the default if they leave a gap.
func (l *Level) between(parts []int, from, to Cut) []int {
	for _, r := range l.ranges[l.firstAfter(from):] {
		if l.Compare(r.from, to) >= 0 {
			break
		} else if l.Compare(r.from, from) > 0 {
			parts = append(parts, l.fallback)
		}
		parts, from = append(parts, r.part), r.to
	}
	if l.Compare(from, to) < 0 {
		parts = append(parts, l.fallback)
	}
	return parts
}

// Others returns the values that are not in the set, without NULL.
func (v Values) Others() (rest Values) {
	var from Cut
	for _, span := range v.Spans {
		rest.Spans, from = append(rest.Spans, Span{from, span.From}), span.To
	}
	rest.Spans = append(rest.Spans, Span{from, Cut{After: true}})
	return rest
}
