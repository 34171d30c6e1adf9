package function

import (
	"math"
	"math/bits"

	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/sql/vector/simd"
)

// wordTotal is a sum of words of one scale. Its 128 bits cannot overflow, as that would take
// more words than count can number.
type wordTotal struct {
	lo    uint64
	hi    int64
	count int64
	scale int
}

func (t *wordTotal) add(hi int64, lo uint64) {
	var carry uint64
	t.lo, carry = bits.Add64(t.lo, lo, 0)
	t.hi += hi + int64(carry)
}

// word returns the sum, if it fits one.
func (t *wordTotal) word() (int64, bool) { return int64(t.lo), t.hi == int64(t.lo)>>63 }

func (t *wordTotal) decimal() types.Decimal { return types.NewDecimal128(t.hi, t.lo, t.scale) }

// raiseScale multiplies the sum to bring it to a scale above its own, if a word holds the product.
func (t *wordTotal) raiseScale(scale int) bool {
	word, fits := t.word()
	if !fits || word != 0 && scale-t.scale > types.MaxNarrowDigits {
		return false
	}
	if word != 0 {
		factor := types.Pow10(scale - t.scale)
		if word*factor/factor != word {
			return false
		}
		word *= factor
	}
	t.lo, t.hi, t.scale = uint64(word), word>>63, scale
	return true
}

// exactTotals holds the sum and the count of each group's ints or numerics. A sum has the largest
// scale of the values in its own group, as in PostgreSQL.
type exactTotals struct {
	totals []wordTotal
	// rest holds what did not fit totals. It stays empty until that happens.
	rest []types.Decimal
	// widestBytes is the size of the largest value taken in, which a sum hardly exceeds.
	widestBytes int
}

func (e *exactTotals) Grow(n int) { e.totals = growGroups(e.totals, n, wordTotal{}) }

func (e *exactTotals) Free() { freeGroups(&e.totals) }

func (e *exactTotals) SizeBytes() int64 {
	return groupBytes(e.totals) + groupBytes(e.rest) + int64(len(e.rest))*int64(e.widestBytes)
}

// addVector adds the rows that are not NULL. The loops rely on the word of a NULL being 0.
func (e *exactTotals) addVector(groups []int32, v *vector.Vector) error {
	switch {
	case v.Wide:
		return e.addWide(groups, v)
	case len(e.totals) == 1:
		return e.addTotal(0, totalOfWords(v))
	case suitsLanes(len(e.totals), len(groups)) && len(groups) <= maxLaneRows:
		var lanes groupLanes
		if lanes.addCounted(groups, v) {
			return e.addLanes(&lanes, v.Scale)
		}
	}
	simd.Prefetch(e.totals, groups)
	totals, words, nulls, scale := e.totals, v.Words[:len(groups)], v.Nulls, v.Scale
	for i, g := range groups {
		if i < len(nulls) && nulls[i] {
			continue
		}
		t, word := &totals[g], words[i]
		if t.scale != scale && t.count != 0 {
			if err := e.addTotal(int(g), wordTotal{uint64(word), word >> 63, 1, scale}); err != nil {
				return err
			}
			continue
		}
		t.add(word>>63, uint64(word))
		t.count++
		t.scale = scale
	}
	return nil
}

func totalOfWords(v *vector.Vector) wordTotal {
	low, high := simd.SumHalves(v.Words)
	t := wordTotal{lo: uint64(high) << 32, hi: high >> 32, count: int64(v.Len()), scale: v.Scale}
	t.add(0, uint64(low))
	for _, null := range v.Nulls {
		t.count -= oneIf(null)
	}
	return t
}

// A lane keeps its count below its sum, so that one addition updates both. A quarter of
// maxLaneRows must fit the count's bits, and so many words of laneWordBits must fit the rest.
const (
	maxLaneRows   = 2048
	laneCountBits = 10
	laneWordBits  = 44
)

// addCounted totals a batch in empty lanes, and reports whether its words were small enough.
func (l *groupLanes) addCounted(groups []int32, v *vector.Vector) bool {
	const mask, bias = fewGroups - 1, 1 << (laneWordBits - 1)
	var biased int64
	words := v.Words[:len(groups)]
	i := 0
	for ; i+4 <= len(groups); i += 4 {
		g, w := (*[4]int32)(groups[i:i+4]), (*[4]int64)(words[i:i+4])
		w0, w1, w2, w3 := w[0], w[1], w[2], w[3]
		biased |= (w0 + bias) | (w1 + bias) | (w2 + bias) | (w3 + bias)
		l[g[0]&mask][0] += w0<<laneCountBits + 1
		l[g[1]&mask][1] += w1<<laneCountBits + 1
		l[g[2]&mask][2] += w2<<laneCountBits + 1
		l[g[3]&mask][3] += w3<<laneCountBits + 1
	}
	for ; i < len(groups); i++ {
		biased |= words[i] + bias
		l[groups[i]&mask][i&3] += words[i]<<laneCountBits + 1
	}
	for i, null := range v.Nulls {
		l[groups[i]&mask][i&3] -= oneIf(null)
	}
	return biased>>laneWordBits == 0
}

func (e *exactTotals) addLanes(lanes *groupLanes, scale int) error {
	for g := range e.totals {
		var sum, count int64
		for _, lane := range lanes[g] {
			sum += lane >> laneCountBits
			count += lane & (1<<laneCountBits - 1)
		}
		if err := e.addTotal(g, wordTotal{uint64(sum), sum >> 63, count, scale}); err != nil {
			return err
		}
	}
	return nil
}

func (e *exactTotals) addWide(groups []int32, v *vector.Vector) (err error) {
	for i, g := range groups {
		if v.IsNull(i) {
			continue
		}
		d := v.Decimal(i)
		if word, scale, ok := d.Narrow(); ok {
			err = e.addTotal(int(g), wordTotal{uint64(word), word >> 63, 1, scale})
		} else {
			e.totals[g].count++
			e.widestBytes = max(e.widestBytes, len(v.Bytes(i)))
			err = e.addRest(int(g), d)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addTotal adds a total of any scale to a group.
func (e *exactTotals) addTotal(g int, other wordTotal) error {
	if other.count == 0 {
		return nil
	}
	t := &e.totals[g]
	t.count += other.count
	if other.scale < t.scale && !other.raiseScale(t.scale) {
		return e.addRest(g, other.decimal())
	}
	if other.scale > t.scale && !t.raiseScale(other.scale) {
		if err := e.addRest(g, t.decimal()); err != nil {
			return err
		}
		t.lo, t.hi, t.scale = 0, 0, other.scale
	}
	t.add(other.hi, other.lo)
	return nil
}

// hugeNumericBytes is far below the size of any value that brings a sum near overflow.
const hugeNumericBytes = 1 << 10

func (e *exactTotals) addRest(g int, d types.Decimal) (err error) {
	e.rest = growGroups(e.rest, len(e.totals), types.Decimal{})
	if e.rest[g], err = e.rest[g].Add(d); err != nil || e.widestBytes < hugeNumericBytes {
		return err
	}
	// Overflow must show now, while there is a way to report it, whatever totals comes to hold.
	_, err = e.rest[g].Abs().Add(types.NewDecimal128(math.MaxInt64, math.MaxUint64, 0))
	return err
}

// merge takes in what setSums and setCounts gave.
func (e *exactTotals) merge(groups []int32, sums, counts *vector.Vector) error {
	if err := e.addVector(groups, sums); err != nil {
		return err
	}
	for i, g := range groups {
		e.totals[g].count += max(counts.Words[i]-1, 0) // The sum itself counted as one.
	}
	return nil
}

// sum returns a group's sum.
func (e *exactTotals) sum(g int) types.Decimal {
	sum := e.totals[g].decimal()
	if g < len(e.rest) {
		sum, _ = e.rest[g].Add(sum) // addRest has left room for it.
	}
	return sum
}

// setSums sets out to the sums of groups [from, to), with NULL for those that have no rows.
func (e *exactTotals) setSums(out *vector.Vector, from, to int) {
	out.Reset(0)
	for g := from; g < to; g++ {
		t := &e.totals[g]
		switch word, fits := t.word(); {
		case t.count == 0:
			out.AppendNull()
		case fits && g >= len(e.rest) && !out.Wide && out.Scale == t.scale:
			out.AppendWord(word)
		default:
			out.AppendDecimal(e.sum(g))
		}
	}
}

func (e *exactTotals) setCounts(out *vector.Vector, from, to int) {
	out.Reset(to - from)
	for i, t := range e.totals[from:to] {
		out.Words[i] = t.count
	}
}
