package types

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

// The scales that PostgreSQL chooses are tested with the builtins, against its recorded answers.

// randomDecimal favours magnitudes near the edges of 64 and 128 bits, where the representation changes.
func randomDecimal(r *rand.Rand) (Decimal, *big.Rat) {
	n := new(big.Int).Lsh(big.NewInt(1), [...]uint{0, 10, 32, 63, 64, 127, 128, 200}[r.IntN(8)])
	if r.IntN(2) == 0 {
		n.Rsh(n.Mul(n, big.NewInt(r.Int64())), 62)
	}
	n.Add(n, big.NewInt(r.Int64N(3)-1)).Mul(n, big.NewInt(2*r.Int64N(2)-1))
	scale := [...]int{0, 1, 2, 19, 40}[r.IntN(5)]
	exact := new(big.Rat).SetFrac(n, bigPow10(scale))
	d, _ := ParseDecimal(exact.FloatString(scale))
	return d, exact
}

func TestDecimalAgreesWithRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 10_000 {
		a, x := randomDecimal(r)
		b, y := randomDecimal(r)
		check := func(op string, exact *big.Rat, scale int) func(Decimal, error) {
			return func(got Decimal, err error) {
				want := exact.FloatString(scale) // It rounds halves away from zero.
				if rounded, _ := new(big.Rat).SetString(want); rounded.Sign() == 0 {
					want = rounded.FloatString(scale)
				}
				if err != nil || got.String() != want {
					t.Fatalf("%s %s %s = %s, %v, want %s", a, op, b, got, err, want)
				}
			}
		}
		scale := max(a.Scale(), b.Scale())
		check("+", new(big.Rat).Add(x, y), scale)(a.Add(b))
		check("-", new(big.Rat).Sub(x, y), scale)(a.Sub(b))
		check("*", new(big.Rat).Mul(x, y), a.Scale()+b.Scale())(a.Mul(b))
		check("rounded to the scale of", x, b.Scale())(a.Round(b.Scale()))
		check("stored, beside", x, a.Scale())(DecodeDecimal(a.Encode(nil)), nil)
		check("sent, beside", x, a.Scale())(parseBinaryDecimal(a.AppendWire(nil)))
		if !b.IsZero() {
			quotient := new(big.Rat).Quo(x, y)
			whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
			check("/", quotient, scale)(a.DivToScale(b, scale))
			check("div", whole, 0)(a.DivTrunc(b))
			check("%", new(big.Rat).Sub(x, whole.Mul(whole, y)), scale)(a.Mod(b))
		}
		if a.Cmp(b) != x.Cmp(y) || a.Cmp(a.TrimScale()) != 0 {
			t.Fatalf("%s and %s compare wrongly", a, b)
		}
		if want, _ := x.Float64(); a.Float64() != want {
			t.Fatalf("%s as a float is %v, want %v", a, a.Float64(), want)
		}
	}
}

func TestDecimalStoredFormIsFrozen(t *testing.T) {
	for text, want := range map[string]string{"0": "\x00\x00", "-2.58": "\x01\x02\x01\x02", "Infinity": "\x02\x00", "-Infinity": "\x03\x00", "NaN": "\x04\x00"} {
		if d, err := ParseDecimal(text); err != nil || string(d.Encode(nil)) != want {
			t.Errorf("%s is stored as %x, %v, want %x", text, d.Encode(nil), err, want)
		}
	}
}

func TestSquareRootsAreRoundedToNearest(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 20_000 {
		d, _ := randomDecimal(r)
		scale := r.IntN(30)
		if d = d.Abs(); r.IntN(2) == 0 {
			// These lie on each side of the squares of halves.
			n := r.Int64N(1<<r.IntN(32)) + 1
			d = NewDecimal(n*n+n+r.Int64N(2), 2*scale)
		}
		square := d.rescaled(2*(scale+1), towardZero).unscaled()
		want := bigDecimal(square.Sqrt(square), scale+1).rescaled(scale, halfUp)
		if got, err := d.SqrtToScale(scale); err != nil || got.String() != want.String() {
			t.Fatalf("the root of %s is %s, %v, want %s", d, got, err, want)
		}
	}
}
