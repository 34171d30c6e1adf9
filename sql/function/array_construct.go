package function

import (
	"bytes"
	"fmt"
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// The constructs that make arrays.
var (
	// MakeArray takes the elements.
	MakeArray = defineConstruct("ARRAY", false, nesting(func(c *Call, row int, b *types.Builder) error {
		for _, arg := range c.Args {
			arg.AddTo(b, row)
			if err := c.checkRoom(nil, b.Size()); err != nil {
				return err
			}
		}
		return c.addArray(b)
	}))
	// StackArrays takes arrays of the same dimensions, and gives one with a dimension more.
	StackArrays = defineConstruct("ARRAY OF ARRAYS", false, nesting(stackArrays))
)

func subscriptError(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.ArraySubscriptError, format, args...)
}

func stackArrays(c *Call, row int, b *types.Builder) error {
	var inner []types.Dimension
	for i, arg := range c.Args {
		var a types.Array
		if !arg.IsNull(row) {
			a = arg.Array(row)
		}
		if i > 0 && !slices.Equal(inner, a.Dimensions()) {
			return subscriptError("multidimensional arrays must have array expressions with matching dimensions")
		}
		inner = a.Dimensions()
		b.AddItems(a.Items, 0, a.Len())
		if err := c.checkRoom(nil, b.Size()); err != nil {
			return err
		}
	}
	return c.addArray(b, slices.Insert(inner, 0, types.Dimension{Lower: 1, Length: len(c.Args)})...)
}

type quantifier struct {
	all        bool
	volatility Volatility
}

var quantifiers = map[quantifier]*Func{}

func init() {
	for all, word := range map[bool]string{false: "ANY", true: "ALL"} {
		for volatility, suffix := range []string{Immutable: "", Stable: " STABLE", Volatile: " VOLATILE"} {
			f := defineConstruct(fmt.Sprint(word, suffix), false, quantify(all)).withVolatility(Volatility(volatility))
			f.Result, quantifiers[quantifier{all, f.Volatility}] = types.Bool, f
		}
	}
}

// Quantifier returns the function of a strict operator with ANY or ALL. It takes a value, an array and the operator's ID.
func Quantifier(op *Func, all bool) *Func { return quantifiers[quantifier{all, op.Volatility}] }

// elementTest applies an operator to a value and one element at a time, so that it stops at the first that decides.
type elementTest struct {
	op             *Func
	call           Call
	value, element vector.Vector
	set            elementSet
}

// elementSet finds values in an array that is the same for row after row, as that of a subquery is.
type elementSet struct {
	array []byte
	// rows counts those that had the array. positions, once they repay it, has the elements by their hashes.
	rows      int
	positions map[uint64][]int
	nullAt    int
}

// candidates returns the positions of the elements that may equal a row's value, and of a NULL, or false if all must be tried.
func (s *elementSet) candidates(c *Call, row int, value *vector.Vector) ([]int, bool) {
	const minElements, minRows = 32, 8
	arrays := c.Args[1]
	a := arrays.Array(row)
	if a.Len() < minElements {
		return nil, false
	}
	if repeats := row > 0 && arrays.Words[row] == arrays.Words[row-1]; !repeats && !bytes.Equal(s.array, arrays.Bytes(row)) {
		*s = elementSet{array: append(s.array[:0], arrays.Bytes(row)...)}
	}
	if s.rows++; s.rows < minRows || value.IsNull(0) {
		return []int{0}, value.IsNull(0)
	}
	var hash [1]uint64
	if s.positions == nil {
		s.positions, s.nullAt = map[uint64][]int{}, -1
		element := vector.New(value.Class)
		for i := range a.Len() {
			if element.Reset(0); a.IsNull(i) {
				s.nullAt = i
				continue
			}
			element.AppendItem(a.Items, i)
			vector.Hash(hash[:], []*vector.Vector{element})
			s.positions[hash[0]] = append(s.positions[hash[0]], i)
		}
	}
	vector.Hash(hash[:], []*vector.Vector{value})
	found := s.positions[hash[0]]
	if s.nullAt >= 0 {
		// It decides only if none of the others is equal.
		return append(slices.Clip(found), s.nullAt), true
	}
	return found, true
}

func quantify(all bool) Kernel {
	return eachRow(func(c *Call, row int) error {
		if c.Args[1].IsNull(row) {
			return c.addNull()
		}
		t := memoOf[elementTest](c)
		if t.op == nil {
			element := c.ArgTypes[1].Element()
			t.op, t.element.Class = ByID(ID(c.text(2, row))), element.Class()
			t.call = Call{Env: c.Env, Args: []*vector.Vector{&t.value, &t.element}, ArgTypes: []types.Type{c.ArgTypes[0], element},
				Result: types.Bool, Rows: 1, Out: vector.New(types.ClassInt)}
		}
		t.value = c.Args[0].View(row, row+1)
		a, result := c.Args[1].Array(row), types.BoolValue(all)
		count, narrowed := a.Len(), false
		var candidates []int
		if t.op.Comparison == Equal && !all || t.op.Comparison == NotEqual && all {
			if candidates, narrowed = t.set.candidates(c, row, &t.value); narrowed {
				count = len(candidates)
			}
		}
		for i := 0; i < count && result != types.BoolValue(!all); i++ {
			at := i
			if narrowed {
				at = candidates[i]
			}
			outcome, err := t.apply(a.Items, at)
			if err == nil {
				err = c.poll(i)
			}
			if err != nil {
				return err
			} else if outcome != types.BoolValue(all) {
				result = outcome
			}
		}
		c.Out.AppendValue(result)
		return nil
	})
}

func (t *elementTest) apply(items types.Items, i int) (types.Value, error) {
	if t.value.IsNull(0) || items.IsNull(i) {
		return types.Null, nil
	}
	t.element.Reset(0)
	if t.element.AppendItem(items, i); t.op.Comparison != 0 {
		return types.BoolValue(t.op.Comparison.Accepts(vector.Compare(&t.value, 0, &t.element, 0))), nil
	}
	t.call.Out.Reset(1)
	if err := t.op.Kernel(&t.call); err != nil {
		return types.Null, err
	}
	return t.call.Out.Value(0), nil
}
