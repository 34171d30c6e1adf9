package eval

import (
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/sql/vector/simd"
)

type comparison struct {
	op       function.Comparison
	args     *List
	rescaled vector.Vector
	out      vector.Vector
}

func (c *comparison) Eval(batch *vector.Batch) (*vector.Vector, error) {
	args, err := c.args.eval(batch)
	if err != nil {
		return nil, err
	}
	a, b := args[0], args[1]
	if a.Class == types.ClassNumeric && !a.Wide && !b.Wide {
		if a.Scale < b.Scale && rescale(&c.rescaled, a, b.Scale) {
			a = &c.rescaled
		} else if b.Scale < a.Scale && rescale(&c.rescaled, b, a.Scale) {
			b = &c.rescaled
		}
	}
	c.out.Reset(batch.Rows)
	out, accepted := c.out.Words, int64(c.op)
	switch {
	case vector.WordsOrder(a, b):
		simd.Compare(out, a.Words, b.Words, accepted)
	case a.Class == types.ClassText && (c.op == function.Equal || c.op == function.NotEqual):
		for i := range out {
			out[i] = accepted >> bit(string(a.Bytes(i)) == string(b.Bytes(i))) & 1
		}
	default:
		for i := range out {
			out[i] = int64(bit(!a.IsNull(i) && !b.IsNull(i) && c.op.Accepts(vector.Compare(a, i, b, i))))
		}
	}
	copyNulls(&c.out, a)
	copyNulls(&c.out, b)
	return &c.out, nil
}

// rescale sets out to the values of a narrow numeric vector at a larger scale, if they all fit.
func rescale(out, v *vector.Vector, scale int) bool {
	const mostDigits = 18
	if scale-v.Scale > mostDigits {
		return false
	}
	factor := int64(1)
	for range scale - v.Scale {
		factor *= 10
	}
	limit := 1e18 / factor
	out.Class = types.ClassNumeric
	out.Reset(v.Len())
	out.Scale = scale
	out.Nulls = append(out.Nulls, v.Nulls...)
	for i, word := range v.Words {
		if word > limit || word < -limit {
			return false
		}
		out.Words[i] = word * factor
	}
	return true
}

func copyNulls(out, from *vector.Vector) {
	for i, null := range from.Nulls {
		if null {
			out.SetNull(i)
		}
	}
}

type sameness struct {
	args *List
	out  vector.Vector
}

func (s *sameness) Eval(b *vector.Batch) (*vector.Vector, error) {
	args, err := s.args.eval(b)
	if err != nil {
		return nil, err
	}
	s.out.Reset(b.Rows)
	for i := range s.out.Words {
		s.out.Words[i] = int64(bit(vector.Same(args[0], i, args[1], i)))
	}
	return &s.out, nil
}

type negation struct {
	arg evaluator
	out vector.Vector
}

func (n *negation) Eval(b *vector.Batch) (*vector.Vector, error) {
	v, err := n.arg.Eval(b)
	if err != nil {
		return nil, err
	}
	n.out.Reset(b.Rows)
	for i, word := range v.Words {
		n.out.Words[i] = word ^ 1
	}
	copyNulls(&n.out, v)
	return &n.out, nil
}

type nullTest struct {
	arg evaluator
	out vector.Vector
}

func (n *nullTest) Eval(b *vector.Batch) (*vector.Vector, error) {
	v, err := n.arg.Eval(b)
	if err != nil {
		return nil, err
	}
	n.out.Reset(b.Rows)
	clear(n.out.Words)
	for i, null := range v.Nulls {
		n.out.Words[i] = int64(bit(null))
	}
	return &n.out, nil
}

// membership is IN over constants, which it keeps in an open-addressed hash set.
type membership struct {
	arg     evaluator
	members *vector.Vector
	// slots holds one more than the number of a member, or 0.
	slots        []int32
	memberHashes []uint64
	hasNull      bool

	hashes []uint64
	out    vector.Vector
}

func compileIn(e *logical.Expr, layout Layout, p *program) evaluator {
	m := &membership{arg: compile(e.Args[0], layout, p), members: vector.New(e.Args[0].Type.Class())}
	seen := map[types.Value]bool{}
	for _, member := range e.Args[1:] {
		if member.Value.Null {
			m.hasNull = true
		} else if !seen[member.Value] {
			seen[member.Value] = true
			m.members.AppendValue(member.Value)
		}
	}
	size := 64
	for size < 4*m.members.Len() {
		size *= 2
	}
	m.slots, m.memberHashes = make([]int32, size), make([]uint64, m.members.Len())
	vector.Hash(m.memberHashes, []*vector.Vector{m.members})
	for i, hash := range m.memberHashes {
		at := int(hash) & (size - 1)
		for m.slots[at] != 0 {
			at = (at + 1) & (size - 1)
		}
		m.slots[at] = int32(i + 1)
	}
	return m
}

func (m *membership) Eval(b *vector.Batch) (*vector.Vector, error) {
	v, err := m.arg.Eval(b)
	if err != nil {
		return nil, err
	}
	m.hashes = vector.Resize(m.hashes, b.Rows)
	vector.Hash(m.hashes, []*vector.Vector{v})
	m.out.Reset(b.Rows)
	mask := len(m.slots) - 1
	for i, hash := range m.hashes {
		found := false
		for at := int(hash) & mask; !found && m.slots[at] != 0; at = (at + 1) & mask {
			member := int(m.slots[at] - 1)
			found = m.memberHashes[member] == hash && vector.Same(v, i, m.members, member)
		}
		m.out.Words[i] = int64(bit(found))
		if !found && m.hasNull {
			m.out.SetNull(i)
		}
	}
	copyNulls(&m.out, v)
	return &m.out, nil
}
