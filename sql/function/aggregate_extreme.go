package function

import (
	"bytes"
	"math"
	"slices"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// extremeSide is the sign of a comparison by which a value replaces the one held.
type extremeSide int

const (
	towardsLeast    extremeSide = -1
	towardsGreatest extremeSide = 1
)

// extremeKeeper keeps each group's least or greatest value. Of equal values that look different,
// such as 1.0 and 1.00, it keeps the one that PostgreSQL does: the first char(n), else the last.
type extremeKeeper interface {
	Grow(n int)
	SizeBytes() int64
	add(groups []int32, v *vector.Vector)
	get(out *vector.Vector, from, to int)
}

// extremeAccumulator is min, max, bool_and and bool_or. Their state is their result.
type extremeAccumulator struct{ extremeKeeper }

func declareExtreme(name string, t types.Type, side extremeSide) {
	of := func(args []types.Type) Aggregate {
		return Aggregate{
			State: args, OfNoRows: types.Null,
			New: func() Accumulator { return extremeAccumulator{newExtremeKeeper(args[0].Class(), side)} },
		}
	}
	a := Aggregate{For: of}
	if !isPolymorphic(t) {
		a = of([]types.Type{t})
	}
	register(Func{Name: name, Args: []types.Type{t}, Result: t, Compares: true, Aggregate: &a})
}

func newExtremeKeeper(class types.Class, side extremeSide) extremeKeeper {
	switch class {
	case types.ClassInt:
		return &wordExtremes{side: side}
	case types.ClassFloat:
		return &floatExtremes{wordExtremes{side: side}}
	case types.ClassNumeric:
		return &numericExtremes{narrow: wordExtremes{side: side}, wide: spanExtremes{class: class, side: side}, scale: -1}
	}
	return &spanExtremes{class: class, side: side}
}

func (a extremeAccumulator) Add(groups []int32, args []*vector.Vector) error {
	a.add(groups, args[0])
	return nil
}

func (a extremeAccumulator) Merge(groups []int32, state []*vector.Vector) error {
	return a.Add(groups, state)
}

func (a extremeAccumulator) State(out []*vector.Vector, from, to int) { a.get(out[0], from, to) }

func (a extremeAccumulator) Result(out *vector.Vector, from, to int) error {
	a.get(out, from, to)
	return nil
}

// wordExtremes keeps values that are ordered as their words are.
type wordExtremes struct {
	side  extremeSide
	words []int64
	seen  []bool
}

func (e *wordExtremes) Grow(n int) {
	loser := int64(math.MinInt64)
	if e.side == towardsLeast {
		loser = math.MaxInt64
	}
	e.words, e.seen = growGroups(e.words, n, loser), growGroups(e.seen, n, false)
}

func (e *wordExtremes) Free() { freeGroups(&e.words) }

func (e *wordExtremes) SizeBytes() int64 { return groupBytes(e.words) + groupBytes(e.seen) }

func (e *wordExtremes) add(groups []int32, v *vector.Vector) {
	if len(e.words) == 1 {
		if lo, hi := v.WordRange(); lo <= hi {
			e.addWords([]int32{0, 0}, []int64{lo, hi}, nil)
		}
		return
	}
	e.addWords(groups, v.Words[:len(groups)], v.Nulls)
}

func (e *wordExtremes) addWords(groups []int32, words []int64, nulls []bool) {
	// Inverting the bits reverses the order, so one loop serves both sides.
	held, seen, invert := e.words, e.seen, int64(e.side)>>1
	for i, g := range groups {
		if i >= len(nulls) || !nulls[i] {
			held[g], seen[g] = max(held[g]^invert, words[i]^invert)^invert, true
		}
	}
}

func (e *wordExtremes) get(out *vector.Vector, from, to int) {
	out.Reset(to - from)
	copy(out.Words, e.words[from:to])
	nullUnseen(out, e.seen[from:to])
}

// floatExtremes holds floats as words, but orders them as floats.
type floatExtremes struct{ wordExtremes }

func (e *floatExtremes) add(groups []int32, v *vector.Vector) {
	values := v.Floats()
	for i, g := range groups {
		held := math.Float64frombits(uint64(e.words[g]))
		if !v.IsNull(i) && (!e.seen[g] || types.CompareFloats(values[i], held)*int(e.side) >= 0) {
			e.words[g], e.seen[g] = v.Words[i], true
		}
	}
}

// spanExtremes keeps values as their bytes.
type spanExtremes struct {
	groupStrings
	class types.Class
	side  extremeSide
}

func (e *spanExtremes) add(groups []int32, v *vector.Vector) {
	for i, g := range groups {
		if !v.IsNull(i) {
			e.offer(g, v.Bytes(i))
		}
	}
}

func (e *spanExtremes) offer(g int32, value []byte) {
	if held := e.values[g]; held == nil || e.replaces(value, held) {
		e.write(g, 0, value)
	}
}

func (e *spanExtremes) replaces(value, held []byte) bool {
	switch side := int(e.side); e.class {
	case types.ClassNumeric:
		return types.DecodeDecimal(value).Cmp(types.DecodeDecimal(held))*side >= 0
	case types.ClassNested:
		return e.class.Ordering().Compare(value, held)*side >= 0
	case types.ClassInterval:
		return types.DecodeDuration(value).Cmp(types.DecodeDuration(held))*side >= 0
	case types.ClassPadded:
		return bytes.Compare(vector.TrimPadding(value), vector.TrimPadding(held))*side > 0
	default:
		return bytes.Compare(value, held)*side > 0
	}
}

func (e *spanExtremes) get(out *vector.Vector, from, to int) { setStrings(out, e.values[from:to]) }

// numericExtremes keeps words for as long as all values are narrow and have one scale.
type numericExtremes struct {
	narrow wordExtremes
	// scale is that of narrow, or -1 before the first value.
	scale   int
	wide    spanExtremes
	widened bool
	encoded []byte
}

func (e *numericExtremes) Grow(n int) {
	if e.widened {
		e.wide.Grow(n)
	} else {
		e.narrow.Grow(n)
	}
}

func (e *numericExtremes) SizeBytes() int64 { return e.narrow.SizeBytes() + e.wide.SizeBytes() }

func (e *numericExtremes) add(groups []int32, v *vector.Vector) {
	if v.Len() == 0 || v.HasNulls() && !slices.Contains(v.Nulls, false) {
		return // Its scale means nothing.
	}
	if !e.widened && !v.Wide && (e.scale < 0 || e.scale == v.Scale) {
		e.scale = v.Scale
		e.narrow.add(groups, v)
		return
	}
	if !e.widened {
		e.widen()
	}
	for i, g := range groups {
		if !v.IsNull(i) {
			e.offer(g, v.Decimal(i))
		}
	}
}

func (e *numericExtremes) widen() {
	e.wide.Grow(len(e.narrow.words))
	for g, word := range e.narrow.words {
		if e.narrow.seen[g] {
			e.offer(int32(g), types.NewDecimal(word, e.scale))
		}
	}
	e.narrow, e.widened = wordExtremes{}, true
}

func (e *numericExtremes) offer(g int32, d types.Decimal) {
	e.encoded = d.Encode(e.encoded[:0])
	e.wide.offer(g, e.encoded)
}

func (e *numericExtremes) get(out *vector.Vector, from, to int) {
	if e.widened {
		e.wide.get(out, from, to)
		out.Wide = true
	} else {
		e.narrow.get(out, from, to)
		out.Scale = max(e.scale, 0)
	}
}
