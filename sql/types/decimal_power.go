package types

import (
	"cmp"
	"math"
	"math/big"

	"troupe/sql/sqlerr"
)

// Exponentials and logarithms are computed in binary with digits to spare, and then rounded
// to the scale that PostgreSQL chooses from an estimate of the result.

// The errors of logarithms and powers, of any type.
var (
	ErrLogOfZero      = sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	ErrLogOfNegative  = sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
	ErrZeroToNegative = sqlerr.New(sqlerr.InvalidArgumentForPower, "zero raised to a negative power is undefined")
	ErrComplexPower   = sqlerr.New(sqlerr.InvalidArgumentForPower, "a negative number raised to a non-integer power yields a complex result")
)

const (
	// maxExponent bounds the argument of an exponential.
	maxExponent = 6000
	guardBits   = 128
)

var decimalOne = NewDecimal(1, 0)

func bitsFor(digits int) uint { return uint(max(digits, 0))*10/3 + guardBits }

func newFloat(precision uint) *big.Float { return new(big.Float).SetPrec(precision) }

func (d Decimal) bigFloat(precision uint) *big.Float {
	return newFloat(precision).Quo(new(big.Float).SetInt(d.unscaled()), new(big.Float).SetInt(bigPow10(d.Scale())))
}

func roundedDecimal(f *big.Float, scale int) (Decimal, error) {
	unscaled, _ := newFloat(f.Prec()).Mul(f, new(big.Float).SetInt(bigPow10(scale+1))).Int(nil)
	return bigDecimal(unscaled, scale+1).Round(scale)
}

// bigExp halves x until the Taylor series is short, and squares the sum as often.
func bigExp(x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil), 0) + int(math.Sqrt(float64(x.Prec())))/2
	precision := x.Prec() + uint(halvings)
	small := new(big.Float).SetMantExp(x, -halvings)
	sum, term := newFloat(precision).SetInt64(1), newFloat(precision).SetInt64(1)
	for n := 1.0; term.Sign() != 0 && term.MantExp(nil) > -int(precision); n++ {
		sum.Add(sum, term.Quo(term.Mul(term, small), big.NewFloat(n)))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// bigLn returns the logarithm of a positive number, to a number of significant bits. It takes square
// roots until the series of 2 atanh((x-1)/(x+1)) is short.
func (d Decimal) bigLn(precision uint) *big.Float {
	const nearOneBits = 10
	// Taking 1 from a number that is near it loses as many digits as the logarithm has leading zeros.
	work := precision + bitsFor(-d.lnWeight())
	x, one, z := d.bigFloat(work), big.NewFloat(1), newFloat(work)
	roots := 0
	for ; z.Sub(x, one).Sign() != 0 && z.MantExp(nil) > -nearOneBits; roots++ {
		x.Sqrt(x)
	}
	z.Quo(z, x.Add(x, one))
	sum, square, term := new(big.Float).Set(z), newFloat(work).Mul(z, z), newFloat(work)
	for n := 3.0; z.Sign() != 0 && z.MantExp(nil) > sum.MantExp(nil)-int(work); n += 2 {
		sum.Add(sum, term.Quo(z.Mul(z, square), big.NewFloat(n)))
	}
	return sum.SetMantExp(sum, roots+1).SetPrec(precision)
}

// log10 estimates the logarithm of |d|, which must not be zero. It is exact for powers of ten.
func (d Decimal) log10() float64 {
	const keptDigits = 17
	power := d.integerDigits() - 1
	d.scale += int32(power)
	return float64(power) + math.Log10(d.Abs().rescaled(keptDigits, towardZero).Float64())
}

// lnWeight estimates the power of ten of the logarithm of a positive number.
func (d Decimal) lnWeight() int {
	if d.Cmp(NewDecimal(9, 1)) < 0 || d.Cmp(NewDecimal(11, 1)) > 0 {
		return int(math.Log10(math.Abs(d.log10() * math.Ln10)))
	}
	if offset, _ := d.Sub(decimalOne); !offset.IsZero() {
		return offset.integerDigits() - 1
	}
	return 0
}

// Exp returns e to the power d.
func (d Decimal) Exp() (Decimal, error) {
	switch {
	case d.kind == minusInfinity:
		return Decimal{}, nil
	case !d.IsFinite():
		return d, nil
	}
	return exponential(d.Float64(), d.bigFloat, d, d)
}

// exponential returns e to a power, which it is given as an estimate and as a function of the precision.
// The scale is at least those of a and b.
func exponential(estimate float64, power func(precision uint) *big.Float, a, b Decimal) (Decimal, error) {
	switch {
	case estimate >= maxExponent:
		return Decimal{}, errNumericOverflow
	case estimate <= -maxExponent:
		return NewDecimal(0, maxInexactScale), nil
	}
	weight := int(estimate * math.Log10E)
	scale := inexactScale(weight, a, b)
	return roundedDecimal(bigExp(power(bitsFor(weight+scale))), scale)
}

func (d Decimal) checkLogarithm() error {
	switch d.Sign() {
	case 0:
		return ErrLogOfZero
	case -1:
		return ErrLogOfNegative
	}
	return nil
}

// Ln returns the natural logarithm.
func (d Decimal) Ln() (Decimal, error) {
	if err := d.checkLogarithm(); err != nil || !d.IsFinite() {
		return d, err
	}
	scale := inexactScale(d.lnWeight(), d, d)
	return roundedDecimal(d.bigLn(bitsFor(scale)), scale)
}

// Log returns the logarithm to a base.
func (d Decimal) Log(base Decimal) (Decimal, error) {
	switch err := cmp.Or(base.checkLogarithm(), d.checkLogarithm()); {
	case d.IsNaN() || base.IsNaN():
		return DecimalNaN(), nil
	case d.kind == minusInfinity:
		return Decimal{}, ErrLogOfNegative
	case err != nil:
		return Decimal{}, err
	case !d.IsFinite() || !base.IsFinite():
		return d.Div(base)
	case base.Cmp(decimalOne) == 0:
		return Decimal{}, ErrDivisionByZero
	}
	weight := d.lnWeight() - base.lnWeight()
	scale := inexactScale(weight, d, base)
	log := d.bigLn(bitsFor(weight + scale))
	return roundedDecimal(log.Quo(log, base.bigLn(log.Prec())), scale)
}

// Pow returns d to a power.
func (d Decimal) Pow(exponent Decimal) (Decimal, error) {
	isWhole := exponent.Trunc(0).Cmp(exponent) == 0
	n, fitsWord := exponent.Int64()
	switch {
	case (d.IsNaN() || exponent.IsNaN()) && !exponent.IsZero() && d.Cmp(decimalOne) != 0:
		return DecimalNaN(), nil
	case d.IsZero() && exponent.Sign() < 0:
		return Decimal{}, ErrZeroToNegative
	case d.Sign() < 0 && !isWhole:
		return Decimal{}, ErrComplexPower
	case d.Sign() < 0:
		power, err := d.Neg().Pow(exponent)
		if parity, _ := exponent.Mod(NewDecimal(2, 0)); exponent.IsFinite() && !parity.IsZero() {
			power = power.Neg()
		}
		return power, err
	case !d.IsFinite() || !exponent.IsFinite():
		return [...]Decimal{{}, decimalOne, DecimalInf(1)}[1+d.Cmp(decimalOne)*exponent.Sign()], nil
	case isWhole && fitsWord && fitsInt32(n):
		return d.wholePower(n, exponent)
	case d.IsZero():
		return NewDecimal(0, minSignificantDigits), nil
	}
	power := func(precision uint) *big.Float {
		log := d.bigLn(precision)
		return log.Mul(log, exponent.bigFloat(precision))
	}
	// PostgreSQL estimates with about 8 digits, which decides the scale of a result near a power of ten.
	roughScale := max(8-d.lnWeight(), 0)
	roughLog, _ := roundedDecimal(d.bigLn(guardBits), roughScale)
	estimate, err := roughLog.Mul(exponent)
	if err != nil {
		return Decimal{}, err
	}
	return exponential(estimate.rescaled(roughScale, halfUp).Float64(), power, d, exponent)
}

// wholePower returns d, which is not negative, to the power n, which is the value of exponent.
func (d Decimal) wholePower(n int64, exponent Decimal) (Decimal, error) {
	const maxExactBits = 1 << 14
	weight := 0.0
	if !d.IsZero() {
		weight = float64(n) * d.log10()
	}
	switch {
	case weight > maxIntegerDigits:
		return Decimal{}, errNumericOverflow
	case weight+1 < -maxInexactScale:
		return NewDecimal(0, maxInexactScale), nil
	}
	scale, count, unscaled := inexactScale(int(weight), d, exponent), max(n, -n), d.unscaled()
	// Only a short power can fall halfway between two results, where binary could round it the wrong way.
	if count*int64(unscaled.BitLen()+d.Scale()) <= maxExactBits {
		exact := bigDecimal(unscaled.Exp(unscaled, big.NewInt(count), nil), d.Scale()*int(count))
		if n < 0 {
			return decimalOne.DivToScale(exact, scale)
		}
		return exact.Round(scale)
	}
	factor := d.bigFloat(bitsFor(int(weight) + scale))
	power := newFloat(factor.Prec()).SetInt64(1)
	for ; count > 0; count >>= 1 {
		if count&1 != 0 {
			power.Mul(power, factor)
		}
		factor.Mul(factor, factor)
	}
	if n < 0 {
		power.Quo(big.NewFloat(1), power)
	}
	return roundedDecimal(power, scale)
}
