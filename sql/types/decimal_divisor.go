package types

import "math/big"

// DecimalOfInteger returns an integer as a numeric, and takes ownership of it.
func DecimalOfInteger(n *big.Int) (Decimal, error) { return bigDecimal(n, 0).checked() }

// GCD returns the greatest common divisor, at the larger of the scales.
func (d Decimal) GCD(other Decimal) (Decimal, error) {
	if !d.IsFinite() || !other.IsFinite() {
		return DecimalNaN(), nil
	}
	scale := max(d.Scale(), other.Scale())
	return bigDecimal(new(big.Int).GCD(nil, nil, d.unscaledAt(scale), other.unscaledAt(scale)), scale), nil
}

// LCM returns the least common multiple, at the larger of the scales.
func (d Decimal) LCM(other Decimal) (Decimal, error) {
	divisor, err := d.GCD(other)
	if divisor.IsNaN() || divisor.IsZero() {
		return divisor, err
	}
	scale := divisor.Scale()
	multiple := d.unscaledAt(scale)
	multiple.Quo(multiple, divisor.unscaled()).Mul(multiple, other.unscaledAt(scale))
	return bigDecimal(multiple.Abs(multiple), scale).checked()
}
