package function

import (
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
)

// groupStrings holds a byte string, or none, for each group.
type groupStrings struct {
	// values is nil for a group that has none.
	values    [][]byte
	heldBytes int64
}

func (s *groupStrings) Grow(n int) { s.values = growGroups(s.values, n, nil) }

func (s *groupStrings) SizeBytes() int64 { return groupBytes(s.values) + s.heldBytes }

// write keeps the first so many bytes of a group's string, and adds a copy of tail.
func (s *groupStrings) write(g int32, keep int, tail []byte) {
	old := s.values[g]
	if old == nil {
		old = []byte{}
	}
	s.values[g] = append(old[:keep], tail...)
	s.heldBytes += int64(cap(s.values[g]) - cap(old))
}

// joinedStrings is string_agg. A string keeps the delimiter of its first row, which is needed
// if it is merged after another. Its state is the string and the length of that delimiter.
type joinedStrings struct {
	groupStrings
	leading []int64
}

func (a *joinedStrings) Grow(n int) {
	a.groupStrings.Grow(n)
	a.leading = growGroups(a.leading, n, 0)
}

func (a *joinedStrings) Add(groups []int32, args []*vector.Vector) error {
	for i, g := range groups {
		if args[0].IsNull(i) {
			continue
		}
		delimiter := args[1].Bytes(i) // That of a NULL is empty.
		if err := a.extend(g, delimiter, int64(len(delimiter))); err != nil {
			return err
		}
		if err := a.extend(g, args[0].Bytes(i), 0); err != nil {
			return err
		}
	}
	return nil
}

func (a *joinedStrings) Merge(groups []int32, state []*vector.Vector) error {
	for i, g := range groups {
		if state[0].IsNull(i) {
			continue
		}
		if err := a.extend(g, state[0].Bytes(i), state[1].Words[i]); err != nil {
			return err
		}
	}
	return nil
}

func (a *joinedStrings) extend(g int32, tail []byte, delimiterBytes int64) error {
	length := len(a.values[g])
	if length+len(tail) > vector.MaxValueBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "out of memory").
			WithDetail("Cannot enlarge string buffer containing %d bytes by %d more bytes.", length, len(tail))
	}
	if a.values[g] == nil {
		a.leading[g] = delimiterBytes
	}
	a.write(g, length, tail)
	return nil
}

func (a *joinedStrings) State(out []*vector.Vector, from, to int) {
	setStrings(out[0], a.values[from:to])
	out[1].Reset(to - from)
	copy(out[1].Words, a.leading[from:to])
}

func (a *joinedStrings) Result(out *vector.Vector, from, to int) error {
	out.Reset(to - from)
	for i, value := range a.values[from:to] {
		if value == nil {
			out.SetNull(i)
		} else {
			out.SetBytes(i, value[a.leading[from+i]:])
		}
	}
	return nil
}

func (a *joinedStrings) SizeBytes() int64 { return a.groupStrings.SizeBytes() + groupBytes(a.leading) }

// setStrings sets out to a copy of values, with NULL for nil.
func setStrings(out *vector.Vector, values [][]byte) {
	out.Reset(len(values))
	for i, value := range values {
		if value == nil {
			out.SetNull(i)
		} else {
			out.SetBytes(i, value)
		}
	}
}
