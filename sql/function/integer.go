package function

import (
	"math"
	"math/bits"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func init() {
	for i, left := range intTypes {
		for j, right := range intTypes {
			wider := intTypes[max(i, j)]
			define("+", wider, addInts, left, right)
			define("-", wider, subtractInts, left, right)
			define("*", wider, multiplyInts, left, right)
			define("/", wider, divideInts, left, right)
		}
	}
	for _, t := range intTypes {
		declareIntFunctions(t)
	}
}

func declareIntFunctions(t types.Type) {
	as := asWord(t)
	negate := func(n int64) (int64, error) {
		if n == -1<<(t.IntBits()-1) {
			return 0, intRangeError(t)
		}
		return -n, nil
	}
	define("%", t, remainderOfInts, t, t).alias("mod")
	define("+", t, copyWords, t).infallible()
	define1("-", as, as, negate)
	define1("abs", as, as, func(n int64) (int64, error) {
		if n < 0 {
			return negate(n)
		}
		return n, nil
	}).alias("@")

	defineSafe1("~", as, as, func(n int64) int64 { return ^n })
	defineSafe2("&", as, as, as, func(a, b int64) int64 { return a & b })
	defineSafe2("|", as, as, as, func(a, b int64) int64 { return a | b })
	defineSafe2("#", as, as, as, func(a, b int64) int64 { return a ^ b })
	// A shift's count wraps around as the processor's does, which is what PostgreSQL shows.
	countMask, unusedBits := int64(max(t.IntBits(), 32)-1), 64-t.IntBits()
	defineSafe2("<<", as, asInt4, as, func(n, count int64) int64 { return n << (count & countMask) << unusedBits >> unusedBits })
	defineSafe2(">>", as, asInt4, as, func(n, count int64) int64 { return n >> (count & countMask) })
}

func intRangeError(t types.Type) error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "%s out of range", t.Base())
}

// magnitudeOf returns |word|, less 1 if it is negative. ORing magnitudes bounds many words without a branch.
func magnitudeOf(word int64) uint64 { return uint64(word ^ word>>63) }

// magnitudeBits returns the least n for which every word is from -2^n to 2^n - 1.
func magnitudeBits(words []int64) int {
	var all uint64
	for _, word := range words {
		all |= magnitudeOf(word)
	}
	return bits.Len64(all)
}

// checkIntResult refuses results that wrapped around in a word, or that do not fit a narrower type.
func checkIntResult(c *Call, wrapped bool) error {
	if width := c.Result.IntBits(); wrapped || width < 64 && magnitudeBits(c.Out.Words) >= width {
		return intRangeError(c.Result)
	}
	return nil
}

// operands returns the words of a binary call at one length, which lets loops drop their bounds checks.
func (c *Call) operands() (out, a, b []int64) {
	out = c.Out.Words
	return out, c.Args[0].Words[:len(out)], c.Args[1].Words[:len(out)]
}

func copyWords(c *Call) error {
	copy(c.Out.Words, c.Args[0].Words)
	return nil
}

func addInts(c *Call) error {
	out, a, b := c.operands()
	var wrapped int64
	for i := range out {
		sum := a[i] + b[i]
		wrapped |= (a[i] ^ sum) & (b[i] ^ sum)
		out[i] = sum
	}
	return checkIntResult(c, wrapped < 0)
}

func subtractInts(c *Call) error {
	out, a, b := c.operands()
	var wrapped int64
	for i := range out {
		difference := a[i] - b[i]
		wrapped |= (a[i] ^ b[i]) & (a[i] ^ difference)
		out[i] = difference
	}
	return checkIntResult(c, wrapped < 0)
}

func multiplyInts(c *Call) error { return checkIntResult(c, !multiplyWords(c.operands())) }

// multiplyWords reports whether every product fits.
func multiplyWords(out, a, b []int64) bool {
	a, b = a[:len(out)], b[:len(out)]
	var aBound, bBound uint64
	for i := range out {
		x, y := a[i], b[i]
		aBound |= magnitudeOf(x)
		bBound |= magnitudeOf(y)
		out[i] = x * y
	}
	if bits.Len64(aBound)+bits.Len64(bBound) < 63 {
		return true
	}
	for i, product := range out {
		hi, _ := bits.Mul64(uint64(a[i]), uint64(b[i]))
		if signedHi := int64(hi) - a[i]>>63&b[i] - b[i]>>63&a[i]; signedHi != product>>63 {
			return false
		}
	}
	return true
}

func divideInts(c *Call) error {
	out, a, b := c.operands()
	wrapped := false
	for i := range out {
		if b[i] == 0 {
			return types.ErrDivisionByZero
		}
		wrapped = wrapped || a[i] == math.MinInt64 && b[i] == -1
		out[i] = a[i] / b[i]
	}
	return checkIntResult(c, wrapped)
}

func remainderOfInts(c *Call) error {
	out, a, b := c.operands()
	for i := range out {
		if b[i] == 0 {
			return types.ErrDivisionByZero
		}
		out[i] = a[i] % b[i]
	}
	return nil
}
