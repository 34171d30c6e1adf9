package function

import (
	"crypto/sha256"
	"encoding/base64"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// These let a plan group and join on a short key in place of a large value. Both take any value that is held as bytes.
var (
	// Digest gives text that is the same only for values that are spelled the same.
	Digest = register(Func{Name: "DIGEST", Syntax: Construct, Result: types.Text, Strict: true, NeverFails: true, Kernel: digest})
	// Carry is the aggregate that gives the value which all of a group's rows have.
	Carry = register(Func{Name: "CARRY", Syntax: Construct, Aggregate: &Aggregate{For: func(args []types.Type) Aggregate {
		return Aggregate{State: args, OfNoRows: types.Null, New: func() Accumulator { return extremeAccumulator{new(firstSpans)} }}
	}}})
)

func digest(c *Call) error {
	in := c.Args[0]
	for row, word := range in.Words {
		if row > 0 && word == in.Words[row-1] {
			c.Out.Words[row] = c.Out.Words[row-1]
			continue
		}
		sum, start := sha256.Sum256(in.Bytes(row)), len(c.Out.Heap)
		c.Out.Heap = base64.RawStdEncoding.AppendEncode(c.Out.Heap, sum[:])
		c.Out.Words[row] = vector.Span(start, len(c.Out.Heap)-start)
	}
	return nil
}

type firstSpans struct{ groupStrings }

func (s *firstSpans) add(groups []int32, v *vector.Vector) {
	for i, g := range groups {
		if s.values[g] == nil && !v.IsNull(i) {
			s.write(g, 0, v.Bytes(i))
		}
	}
}

func (s *firstSpans) get(out *vector.Vector, from, to int) { setStrings(out, s.values[from:to]) }
