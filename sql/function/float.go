package function

import (
	"math"

	"troupe/sql/function/libm"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

var (
	errFloatOverflow  = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
	errFloatUnderflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
	errFloatDomain    = sqlerr.New(sqlerr.NumericValueOutOfRange, "input is out of range")
)

func init() {
	for i, left := range floatTypes {
		for j, right := range floatTypes {
			for _, op := range "+-*/" {
				define(string(op), floatTypes[max(i, j)], floatArithmetic(op), left, right)
			}
		}
		as := asFloat(left)
		define("+", left, copyWords, left).infallible()
		defineSafe1("-", as, as, func(f float64) float64 { return -f })
		defineSafe1("abs", as, as, math.Abs).alias("@")
	}
	defineSafe1("round", asFloat8, asFloat8, math.RoundToEven)
	defineSafe1("trunc", asFloat8, asFloat8, math.Trunc)
	defineSafe1("floor", asFloat8, asFloat8, math.Floor)
	defineSafe1("ceil", asFloat8, asFloat8, math.Ceil).alias("ceiling")
	defineSafe1("sign", asFloat8, asFloat8, func(f float64) float64 {
		return float64(types.BoolValue(f > 0).Word - types.BoolValue(f < 0).Word)
	})
	define1("sqrt", asFloat8, asFloat8, func(f float64) (float64, error) {
		if f < 0 {
			return 0, types.ErrNegativeRoot
		}
		return math.Sqrt(f), nil
	}).alias("|/")
	defineSafe1("cbrt", asFloat8, asFloat8, libm.Cbrt).alias("||/")
	define1("exp", asFloat8, asFloat8, func(f float64) (float64, error) { return checkedFloat(libm.Exp(f), infinite(f), infinite(f)) })
	define1("ln", asFloat8, asFloat8, floatLogarithm(libm.Log))
	define1("log", asFloat8, asFloat8, floatLogarithm(libm.Log10)).alias("log10")
	define2("power", asFloat8, asFloat8, asFloat8, floatPower).alias("pow", "^")
	defineSafe1("erf", asFloat8, asFloat8, libm.Erf)
	defineSafe1("erfc", asFloat8, asFloat8, libm.Erfc)
}

// checkedFloat refuses an infinity or a zero that the arguments do not explain.
func checkedFloat(result float64, mayBeInfinite, mayBeZero bool) (float64, error) {
	switch {
	case infinite(result) && !mayBeInfinite:
		return 0, errFloatOverflow
	case result == 0 && !mayBeZero:
		return 0, errFloatUnderflow
	}
	return result, nil
}

func floatArithmetic(op rune) Kernel {
	return func(c *Call) error {
		out := c.Out.Floats()
		a, b := c.Args[0].Floats()[:len(out)], c.Args[1].Floats()[:len(out)]
		switch op {
		case '+':
			for i := range out {
				out[i] = a[i] + b[i]
			}
		case '-':
			for i := range out {
				out[i] = a[i] - b[i]
			}
		case '*':
			for i := range out {
				out[i] = a[i] * b[i]
			}
		default:
			for i := range out {
				out[i] = a[i] / b[i]
			}
		}
		if c.Result.OID == types.Float4OID {
			// A double has over twice the digits of a real, so rounding twice does no harm.
			for i, f := range out {
				out[i] = float64(float32(f))
			}
		}
		for i, f := range out {
			if magnitude := math.Abs(f); magnitude > 0 && magnitude <= math.MaxFloat64 {
				continue
			}
			if op == '/' && b[i] == 0 && !math.IsNaN(a[i]) {
				return types.ErrDivisionByZero
			}
			anyInfinite := infinite(a[i]) || infinite(b[i])
			if _, err := checkedFloat(f, anyInfinite, op == '+' || op == '-' || a[i] == 0 || b[i] == 0 || anyInfinite); err != nil {
				return err
			}
		}
		return nil
	}
}

func floatLogarithm(log func(float64) float64) func(float64) (float64, error) {
	return func(f float64) (float64, error) {
		switch {
		case f == 0:
			return 0, types.ErrLogOfZero
		case f < 0:
			return 0, types.ErrLogOfNegative
		}
		return log(f), nil
	}
}

func floatPower(base, exponent float64) (float64, error) {
	switch {
	case base == 0 && exponent < 0:
		return 0, types.ErrZeroToNegative
	case base < 0 && math.Floor(exponent) < exponent:
		return 0, types.ErrComplexPower
	}
	anyInfinite := infinite(base) || infinite(exponent)
	return checkedFloat(libm.Pow(base, exponent), anyInfinite, anyInfinite || base == 0)
}
