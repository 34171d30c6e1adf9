package function

import (
	"math/big"
	"math/bits"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the functions of factors and multiples.

func init() {
	for _, as := range []goType[int64]{asInt4, asInt8} {
		fitted := func(hi, lo uint64) (int64, error) {
			if hi != 0 || bits.Len64(lo) >= as.IntBits() {
				return 0, intRangeError(as.Type)
			}
			return int64(lo), nil
		}
		define2("gcd", as, as, as, func(a, b int64) (int64, error) { return fitted(0, gcd(absolute(a), absolute(b))) })
		define2("lcm", as, as, as, func(a, b int64) (int64, error) {
			return fitted(bits.Mul64(absolute(a)/max(gcd(absolute(a), absolute(b)), 1), absolute(b)))
		})
	}
	define2("gcd", asNumeric, asNumeric, asNumeric, types.Decimal.GCD)
	define2("lcm", asNumeric, asNumeric, asNumeric, types.Decimal.LCM)
	define("factorial", types.Numeric, perRow(asNumeric, func(c *Call, row int) (types.Decimal, error) {
		n, err := c.Args[0].Words[row], c.Env.CheckCancelled()
		const largest = 32177 // The next has more digits than a numeric.
		switch {
		case err != nil:
			return types.Decimal{}, err
		case n < 0:
			return types.Decimal{}, sqlerr.New(sqlerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
		case n > largest:
			return types.Decimal{}, sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
		}
		return types.DecimalOfInteger(new(big.Int).MulRange(1, n))
	}), types.Int8)
}

func absolute(n int64) uint64 { return uint64(max(n, -n)) }

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
