package types

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"math/bits"
)

// uint128 is the magnitude of a Decimal that needs no allocation.
type uint128 struct{ hi, lo uint64 }

const (
	// maxWordDigits is the largest n for which 10^n fits a uint64.
	maxWordDigits = 19
	// max128Digits is the largest n for which 10^n fits a uint128.
	max128Digits = 38
)

var powersOfTen = func() (powers [max128Digits + 1]uint128) {
	powers[0].lo = 1
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].mul(uint128{lo: 10})
	}
	return powers
}()

// MaxNarrowDigits is the largest n for which 10^n fits an int64.
const MaxNarrowDigits = 18

// Pow10 returns 10^n, for n from 0 to MaxNarrowDigits.
func Pow10(n int) int64 { return int64(powersOfTen[n].lo) }

func (a uint128) isZero() bool { return a.hi|a.lo == 0 }

func (a uint128) bitLen() int {
	if a.hi != 0 {
		return 64 + bits.Len64(a.hi)
	}
	return bits.Len64(a.lo)
}

func (a uint128) cmp(b uint128) int {
	if a.hi != b.hi {
		return cmp.Compare(a.hi, b.hi)
	}
	return cmp.Compare(a.lo, b.lo)
}

func (a uint128) add(b uint128) (sum uint128, ok bool) {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	hi, carry := bits.Add64(a.hi, b.hi, carry)
	return uint128{hi, lo}, carry == 0
}

// sub wraps around if b is the larger.
func (a uint128) sub(b uint128) uint128 {
	lo, borrow := bits.Sub64(a.lo, b.lo, 0)
	return uint128{a.hi - b.hi - borrow, lo}
}

func (a uint128) mul(b uint128) (product uint128, ok bool) {
	if b.hi != 0 {
		a, b = b, a
	}
	hi, lo := bits.Mul64(a.lo, b.lo)
	over, mid := bits.Mul64(a.hi, b.lo)
	hi, carry := bits.Add64(hi, mid, 0)
	return uint128{hi, lo}, b.hi|over|carry == 0
}

// shifted returns a * 10^n.
func (a uint128) shifted(n int) (product uint128, ok bool) {
	if n == 0 || n > max128Digits {
		return a, n == 0 || a.isZero()
	}
	return a.mul(powersOfTen[n])
}

func (a uint128) quoRem(divisor uint64) (quotient uint128, remainder uint64) {
	if a.hi == 0 {
		return uint128{lo: a.lo / divisor}, a.lo % divisor
	}
	quotient.hi = a.hi / divisor
	quotient.lo, remainder = bits.Div64(a.hi%divisor, a.lo, divisor)
	return quotient, remainder
}

// truncated returns a / 10^n.
func (a uint128) truncated(n int) uint128 {
	for ; n > 0 && !a.isZero(); n -= maxWordDigits {
		a, _ = a.quoRem(powersOfTen[min(n, maxWordDigits)].lo)
	}
	return a
}

// digits returns the number of decimal digits, which is 0 for zero.
func (a uint128) digits() int {
	n := a.bitLen() * 1233 >> 12 // 1233/4096 is just below log10(2).
	if a.cmp(powersOfTen[n]) >= 0 {
		n++
	}
	return n
}

func (a uint128) bigEndian() (b [16]byte) {
	binary.BigEndian.PutUint64(b[:], a.hi)
	binary.BigEndian.PutUint64(b[8:], a.lo)
	return b
}

func uint128Of(bigEndian []byte) (a uint128) {
	for _, b := range bigEndian {
		a = uint128{a.hi<<8 | a.lo>>56, a.lo<<8 | uint64(b)}
	}
	return a
}

func bigPow10(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}
