package types

import (
	"math/big"
	"math/bits"

	"troupe/sql/sqlerr"
)

const (
	// minSignificantDigits is how many digits an inexact result has, at least.
	minSignificantDigits = 16
	// maxInexactScale bounds the scale chosen for an inexact result.
	maxInexactScale = 1000
	// groupDigits is the size of PostgreSQL's base-10000 digits, on which its choice of scales depends.
	groupDigits = 4
)

// Neg returns -d.
func (d Decimal) Neg() Decimal {
	if !d.IsNaN() && !d.IsZero() {
		d.kind ^= 1
	}
	return d
}

// Abs returns |d|.
func (d Decimal) Abs() Decimal {
	if d.Sign() < 0 {
		return d.Neg()
	}
	return d
}

// Add returns the exact sum, at the larger of the scales.
func (d Decimal) Add(other Decimal) (Decimal, error) {
	switch {
	case d.IsFinite() && other.IsFinite():
	case d.IsFinite():
		return other, nil
	case other.IsFinite() || d.kind == other.kind:
		return d, nil
	default:
		return DecimalNaN(), nil
	}
	scale := max(d.Scale(), other.Scale())
	a, aFits := d.smallAt(scale)
	b, bFits := other.smallAt(scale)
	switch {
	case !aFits || !bFits:
	case d.kind == other.kind:
		if sum, ok := a.add(b); ok {
			return smallDecimal(d.kind == negative, sum, scale), nil
		}
	case a.cmp(b) >= 0:
		return smallDecimal(d.kind == negative, a.sub(b), scale), nil
	default:
		return smallDecimal(other.kind == negative, b.sub(a), scale), nil
	}
	sum := d.unscaledAt(scale)
	return bigDecimal(sum.Add(sum, other.unscaledAt(scale)), scale).checked()
}

// Sub returns the exact difference, at the larger of the scales.
func (d Decimal) Sub(other Decimal) (Decimal, error) { return d.Add(other.Neg()) }

// Mul returns the product, at the sum of the scales.
func (d Decimal) Mul(other Decimal) (Decimal, error) {
	if !d.IsFinite() || !other.IsFinite() {
		if d.IsNaN() || other.IsNaN() || d.IsZero() || other.IsZero() {
			return DecimalNaN(), nil
		}
		return DecimalInf(d.Sign() * other.Sign()), nil
	}
	scale := d.Scale() + other.Scale()
	if product, ok := d.small.mul(other.small); ok && d.large == nil && other.large == nil && scale <= MaxScale {
		return smallDecimal(d.kind != other.kind, product, scale), nil
	}
	product := d.unscaled()
	return bigDecimal(product.Mul(product, other.unscaled()), scale).rescaled(min(scale, MaxScale), halfUp).checked()
}

// Div returns the quotient, rounded to the scale that PostgreSQL chooses: at least
// 16 significant digits, and no less than either argument's scale.
func (d Decimal) Div(other Decimal) (Decimal, error) {
	weight, leading := d.leadingGroup()
	otherWeight, otherLeading := other.leadingGroup()
	weight -= otherWeight
	if leading <= otherLeading {
		weight--
	}
	return d.quotient(other, inexactScale(weight*groupDigits, d, other), halfUp)
}

// DivToScale returns the quotient, rounded to a scale that is not negative.
func (d Decimal) DivToScale(other Decimal, scale int) (Decimal, error) {
	return d.quotient(other, scale, halfUp)
}

// DivTrunc returns the integer part of the quotient.
func (d Decimal) DivTrunc(other Decimal) (Decimal, error) { return d.quotient(other, 0, towardZero) }

// Mod returns the remainder of DivTrunc, which has d's sign.
func (d Decimal) Mod(other Decimal) (Decimal, error) {
	switch {
	case d.IsNaN() || other.IsNaN():
		return DecimalNaN(), nil
	case other.IsZero():
		return Decimal{}, ErrDivisionByZero
	case !d.IsFinite():
		return DecimalNaN(), nil
	case !other.IsFinite():
		return d, nil
	}
	scale := max(d.Scale(), other.Scale())
	a, aFits := d.smallAt(scale)
	if b, bFits := other.smallAt(scale); aFits && bFits && b.hi == 0 {
		_, remainder := a.quoRem(b.lo)
		return smallDecimal(d.kind == negative, uint128{lo: remainder}, scale), nil
	}
	remainder := d.unscaledAt(scale)
	return bigDecimal(remainder.Rem(remainder, other.unscaledAt(scale)), scale), nil
}

// inexactScale chooses the scale of a result whose first digit is near 10^weight.
func inexactScale(weight int, a, b Decimal) int {
	return min(max(minSignificantDigits-weight, a.Scale(), b.Scale()), maxInexactScale)
}

// leadingGroup returns the first base-10000 digit that is not zero, and its power of 10000.
func (d Decimal) leadingGroup() (weight int, digit uint64) {
	if !d.IsFinite() || d.IsZero() {
		return 0, 0
	}
	weight = (d.integerDigits() - 1) >> 2 // Divides by groupDigits, rounding down.
	drop := d.Scale() + weight*groupDigits
	switch {
	case drop < 0:
		return weight, d.small.lo * powersOfTen[-drop].lo
	case d.large == nil:
		return weight, d.small.truncated(drop).lo
	}
	return weight, new(big.Int).Quo(d.large, bigPow10(drop)).Uint64()
}

type rounding bool

const (
	towardZero rounding = false
	// halfUp rounds a half away from zero.
	halfUp rounding = true
)

func (d Decimal) quotient(other Decimal, scale int, mode rounding) (Decimal, error) {
	switch {
	case d.IsNaN() || other.IsNaN() || !d.IsFinite() && !other.IsFinite():
		return DecimalNaN(), nil
	case other.IsZero():
		return Decimal{}, ErrDivisionByZero
	case !d.IsFinite():
		return DecimalInf(d.Sign() * other.Sign()), nil
	case !other.IsFinite():
		return Decimal{}, nil
	}
	dividendScale := max(d.Scale(), scale+other.Scale())
	a, aFits := d.smallAt(dividendScale)
	if b, bFits := other.smallAt(dividendScale - scale); aFits && bFits && b.hi == 0 {
		return smallDecimal(d.kind != other.kind, roundedQuotient(a, b.lo, mode), scale), nil
	}
	quotient := roundedBigQuotient(d.unscaledAt(dividendScale), other.unscaledAt(dividendScale-scale), mode)
	return bigDecimal(quotient, scale).checked()
}

func roundedQuotient(a uint128, b uint64, mode rounding) uint128 {
	quotient, remainder := a.quoRem(b)
	if mode == halfUp && remainder >= b-remainder {
		var carry uint64
		quotient.lo, carry = bits.Add64(quotient.lo, 1, 0)
		quotient.hi += carry
	}
	return quotient
}

// roundedBigQuotient overwrites a.
func roundedBigQuotient(a, b *big.Int, mode rounding) *big.Int {
	sign := a.Sign() * b.Sign()
	quotient, remainder := a.QuoRem(a, b, new(big.Int))
	if mode == halfUp && remainder.Lsh(remainder, 1).CmpAbs(b) >= 0 {
		quotient.Add(quotient, big.NewInt(int64(sign)))
	}
	return quotient
}

// rescaled returns d with a number of digits after the point. A negative number of them
// clears digits before the point, and gives a scale of 0.
func (d Decimal) rescaled(scale int, mode rounding) Decimal {
	if !d.IsFinite() || scale == d.Scale() {
		return d
	}
	switch drop := d.Scale() - scale; {
	case drop < 0:
		if magnitude, ok := d.smallAt(scale); ok {
			return smallDecimal(d.kind == negative, magnitude, scale)
		}
		return bigDecimal(d.unscaledAt(scale), scale)
	case d.large == nil:
		d = smallDecimal(d.kind == negative, roundedQuotient(d.small.truncated(drop-1), 10, mode), scale)
	default:
		d = bigDecimal(roundedBigQuotient(d.unscaled(), bigPow10(drop), mode), scale)
	}
	return d.rescaled(max(scale, 0), mode)
}

// Round rounds to a number of digits after the point, which may be negative. Halves go away from zero.
func (d Decimal) Round(scale int) (Decimal, error) {
	return d.rescaled(min(max(scale, -maxIntegerDigits-1), MaxScale), halfUp).checked()
}

// Trunc is Round towards zero.
func (d Decimal) Trunc(scale int) Decimal {
	return d.rescaled(min(max(scale, -maxIntegerDigits), MaxScale), towardZero)
}

// Floor returns the largest integer that is not above d.
func (d Decimal) Floor() (Decimal, error) {
	whole := d.Trunc(0)
	if whole.Cmp(d) > 0 {
		return whole.Sub(NewDecimal(1, 0))
	}
	return whole, nil
}

// Ceil returns the smallest integer that is not below d.
func (d Decimal) Ceil() (Decimal, error) {
	floor, err := d.Neg().Floor()
	return floor.Neg(), err
}

// ErrNegativeRoot is the error of the square root of a negative number.
var ErrNegativeRoot = sqlerr.New(sqlerr.InvalidArgumentForPower, "cannot take square root of a negative number")

// Sqrt returns the square root, at the scale that PostgreSQL chooses.
func (d Decimal) Sqrt() (Decimal, error) {
	weight, _ := d.leadingGroup()
	return d.SqrtToScale(inexactScale(weight*groupDigits/2+1, d, d))
}

// SqrtToScale returns the square root, rounded to a scale that is not negative.
func (d Decimal) SqrtToScale(scale int) (Decimal, error) {
	if d.Sign() < 0 {
		return Decimal{}, ErrNegativeRoot
	}
	if !d.IsFinite() {
		return d, nil
	}
	if root, ok := smallRoot(d.small, 2*scale-d.Scale()); ok && d.large == nil {
		return smallDecimal(false, root, scale), nil
	}
	square := d.rescaled(2*(scale+1), towardZero).unscaled()
	return bigDecimal(square.Sqrt(square), scale+1).rescaled(scale, halfUp), nil
}
