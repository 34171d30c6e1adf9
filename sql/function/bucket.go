package function

import (
	"cmp"
	"math"
	"sort"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func init() {
	declareWidthBucket(asFloat8, types.CompareFloats, math.IsNaN, infinite, func(x, from, to float64, count int64) (int64, error) {
		if infinite(to - from) {
			x, from, to = x/2, from/2, to/2
		}
		return min(int64(float64(count)*((x-from)/(to-from))), count-1), nil
	})
	type decimal = types.Decimal
	declareWidthBucket(asNumeric, decimal.Cmp, decimal.IsNaN, func(d decimal) bool { return !d.IsFinite() }, func(x, from, to decimal, count int64) (int64, error) {
		offset, offsetErr := x.Sub(from)
		width, widthErr := to.Sub(from)
		scaled, scaleErr := offset.Mul(types.NewDecimal(count, 0))
		passed, err := scaled.DivTrunc(width)
		n, _ := passed.Int64()
		return n, cmp.Or(offsetErr, widthErr, scaleErr, err)
	})
	define("width_bucket", types.Int4, perRow(asInt4, countThresholdsReached), AnyCompatible, AnyCompatibleArray).Compares = true
}

func countThresholdsReached(c *Call, row int) (int64, error) {
	x, thresholds := c.Args[0].Value(row), c.Args[1].Array(row)
	if thresholds.Rank() > 1 {
		return 0, sqlerr.New(sqlerr.ArraySubscriptError, "thresholds must be one-dimensional array")
	}
	for i := range thresholds.Len() {
		if thresholds.IsNull(i) {
			return 0, sqlerr.New(sqlerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
		}
	}
	return int64(sort.Search(thresholds.Len(), func(i int) bool { return types.Compare(c.Args[0].Class, x, thresholds.Value(i)) < 0 })), nil
}

// declareWidthBucket is given how to count the whole buckets that come before a value within the bounds.
func declareWidthBucket[T any](as goType[T], compare func(a, b T) int, isNaN, isInfinite func(T) bool, passed func(x, from, to T, count int64) (int64, error)) {
	invalid := func(fault string) (int64, error) {
		return 0, sqlerr.New(sqlerr.InvalidArgumentForWidthBucket, "%s", fault)
	}
	define("width_bucket", types.Int4, perRow(asInt4, func(c *Call, row int) (int64, error) {
		x, from, to, count := as.get(c.Args[0], row), as.get(c.Args[1], row), as.get(c.Args[2], row), c.Args[3].Words[row]
		switch direction := compare(to, from); {
		case count <= 0:
			return invalid("count must be greater than zero")
		case isNaN(x) || isNaN(from) || isNaN(to):
			return invalid("operand, lower bound, and upper bound cannot be NaN")
		case isInfinite(from) || isInfinite(to):
			return invalid("lower and upper bounds must be finite")
		case direction == 0:
			return invalid("lower bound cannot equal upper bound")
		case compare(from, x) == direction:
			return 0, nil
		case compare(to, x) == direction:
			n, err := passed(x, from, to, count)
			return n + 1, err
		case count == math.MaxInt32:
			return 0, intRangeError(types.Int4)
		}
		return count + 1, nil
	}), as.Type, as.Type, as.Type, types.Int4)
}
