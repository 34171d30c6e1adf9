package function

import (
	"math/bits"

	"troupe/sql/types"
	"troupe/sql/vector"
)

func init() {
	type decimal = types.Decimal
	exactly := func(f func(a, b decimal) (decimal, error)) Kernel { return lift2(asNumeric, asNumeric, asNumeric, f) }
	define("+", types.Numeric, narrowOr(addNarrow(1), exactly(decimal.Add)), types.Numeric, types.Numeric)
	define("-", types.Numeric, narrowOr(addNarrow(-1), exactly(decimal.Sub)), types.Numeric, types.Numeric)
	define("*", types.Numeric, narrowOr(multiplyNarrow, exactly(decimal.Mul)), types.Numeric, types.Numeric)
	define2("/", asNumeric, asNumeric, asNumeric, decimal.Div)
	define2("%", asNumeric, asNumeric, asNumeric, decimal.Mod).alias("mod")
	define2("div", asNumeric, asNumeric, asNumeric, decimal.DivTrunc)
	defineSafe1("+", asNumeric, asNumeric, func(d decimal) decimal { return d })
	defineSafe1("-", asNumeric, asNumeric, decimal.Neg)
	defineSafe1("abs", asNumeric, asNumeric, decimal.Abs).alias("@")
	defineSafe1("sign", asNumeric, asNumeric, func(d decimal) decimal {
		if d.IsNaN() {
			return d
		}
		return types.NewDecimal(int64(d.Sign()), 0)
	})

	define1("round", asNumeric, asNumeric, func(d decimal) (decimal, error) { return d.Round(0) })
	define("round", types.Numeric, narrowOr(roundNarrow, lift2(asNumeric, asInt4, asNumeric,
		func(d decimal, scale int64) (decimal, error) { return d.Round(int(scale)) })), types.Numeric, types.Int4)
	defineSafe1("trunc", asNumeric, asNumeric, func(d decimal) decimal { return d.Trunc(0) })
	defineSafe2("trunc", asNumeric, asInt4, asNumeric, func(d decimal, scale int64) decimal { return d.Trunc(int(scale)) })
	define1("floor", asNumeric, asNumeric, decimal.Floor)
	define1("ceil", asNumeric, asNumeric, decimal.Ceil).alias("ceiling")
	defineSafe1("trim_scale", asNumeric, asNumeric, decimal.TrimScale)
	define("scale", types.Int4, scaleOfNumerics(func(d decimal) decimal { return d }), types.Numeric).infallible()
	define("min_scale", types.Int4, scaleOfNumerics(decimal.TrimScale), types.Numeric).infallible()

	define1("sqrt", asNumeric, asNumeric, decimal.Sqrt)
	define1("exp", asNumeric, asNumeric, decimal.Exp)
	define1("ln", asNumeric, asNumeric, decimal.Ln)
	define1("log", asNumeric, asNumeric, func(d decimal) (decimal, error) { return d.Log(types.NewDecimal(10, 0)) }).alias("log10")
	define2("log", asNumeric, asNumeric, asNumeric, func(base, d decimal) (decimal, error) { return d.Log(base) })
	define2("power", asNumeric, asNumeric, asNumeric, decimal.Pow).alias("pow", "^")
}

// narrowOr first tries a loop over words, if no argument is wide. That loop may give up, as it
// must when a result might not fit; the general kernel then starts again.
func narrowOr(narrow func(c *Call) (ok bool), general Kernel) Kernel {
	return func(c *Call) error {
		if !c.Args[0].Wide && !c.Args[len(c.Args)-1].Wide && narrow(c) {
			return nil
		}
		return general(c)
	}
}

// addNarrow adds the second argument, times a sign, to the first.
func addNarrow(sign int64) func(*Call) bool {
	return func(c *Call) bool {
		left, right := c.Args[0], c.Args[1]
		c.Out.Scale = max(left.Scale, right.Scale)
		if c.Out.Scale-min(left.Scale, right.Scale) > types.MaxNarrowDigits {
			return false
		}
		out, a, b := c.operands()
		aFactor, bFactor := types.Pow10(c.Out.Scale-left.Scale), sign*types.Pow10(c.Out.Scale-right.Scale)
		if left.Const {
			a, aFactor, b, bFactor = b, bFactor, a, aFactor
		}
		var aBound, bBound uint64
		if left.Const || right.Const {
			aBound, bBound = addConstant(out, a, aFactor, b[0]*bFactor), magnitudeOf(b[0])
		} else {
			aBound, bBound = addScaled(out, a, aFactor, b, bFactor)
		}
		termBits := func(bound uint64, factor int64) int { return bits.Len64(bound) + bits.Len64(magnitudeOf(factor)) }
		return max(termBits(aBound, aFactor), termBits(bBound, bFactor)) < 62
	}
}

func addConstant(out, a []int64, factor, constant int64) (bound uint64) {
	for i, x := range a[:len(out)] {
		bound |= magnitudeOf(x)
		out[i] = x*factor + constant
	}
	return bound
}

func addScaled(out, a []int64, aFactor int64, b []int64, bFactor int64) (aBound, bBound uint64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		x, y := a[i], b[i]
		aBound |= magnitudeOf(x)
		bBound |= magnitudeOf(y)
		out[i] = x*aFactor + y*bFactor
	}
	return aBound, bBound
}

func multiplyNarrow(c *Call) bool {
	c.Out.Scale = c.Args[0].Scale + c.Args[1].Scale
	return c.Out.Scale <= types.MaxScale && multiplyWords(c.operands())
}

func roundNarrow(c *Call) bool {
	return c.Args[1].Const && rescaleNarrow(c.Out, c.Args[0], c.integer(1, 0))
}

// rescaleNarrow sets out's words to those of a narrow vector at another scale, rounding halves
// away from zero, and reports whether it could.
func rescaleNarrow(out, in *vector.Vector, scale int) bool {
	shift := scale - in.Scale
	if scale < 0 || scale > types.MaxScale || max(shift, -shift) > types.MaxNarrowDigits {
		return false
	}
	out.Scale = scale
	if shift >= 0 {
		factor := types.Pow10(shift)
		return bits.Len64(addConstant(out.Words, in.Words, factor, 0))+bits.Len64(uint64(factor)) < 64
	}
	divisor, words := uint64(types.Pow10(-shift)), out.Words
	for i, word := range in.Words[:len(words)] {
		sign := word >> 63
		words[i] = int64((uint64(word^sign-sign)+divisor/2)/divisor) ^ sign - sign
	}
	return true
}

func scaleOfNumerics(prepare func(types.Decimal) types.Decimal) Kernel {
	return func(c *Call) error {
		for row := range c.Rows {
			d := prepare(c.Args[0].Decimal(row))
			if c.Out.Words[row] = int64(d.Scale()); !d.IsFinite() {
				c.Out.SetNull(row)
			}
		}
		return nil
	}
}
