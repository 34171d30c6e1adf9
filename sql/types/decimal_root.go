package types

import (
	"math"
	"math/bits"
)

// smallRoot returns the square root of a times 10^digits, rounded, if it has up to 86 bits.
// That square may not fit 128 bits, but its distance from the square of a good guess does, so arithmetic that wraps finds it.
func smallRoot(a uint128, digits int) (root uint128, ok bool) {
	guess := math.Sqrt(a.float() * math.Pow10(digits))
	if digits < 0 || digits > max128Digits || guess >= 1<<86 {
		return root, false
	}
	high := uint64(guess / (1 << 32))
	root = uint128{high >> 32, high<<32 | uint64(guess-float64(high)*(1<<32))}
	for square := a.wrappingMul(powersOfTen[digits]); !a.isZero(); {
		// The nearest root r has r² - r < square <= r² + r.
		excess := square.sub(root.wrappingMul(root))
		isOver := int64(excess.hi) < 0
		if isOver {
			excess = uint128{}.sub(excess)
		}
		if order := excess.cmp(root); order < 0 || order == 0 && !isOver {
			break
		}
		step := uint128{lo: max(uint64(excess.float()/(2*guess)), 1)}
		if isOver {
			root = root.sub(step)
		} else {
			root, _ = root.add(step)
		}
	}
	return root, true
}

func (a uint128) float() float64 { return float64(a.hi)*(1<<64) + float64(a.lo) }

func (a uint128) wrappingMul(b uint128) uint128 {
	hi, lo := bits.Mul64(a.lo, b.lo)
	return uint128{hi + a.hi*b.lo + a.lo*b.hi, lo}
}
