package function

import (
	"cmp"
	"math"
	"strconv"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector/simd"
)

// This file has pgvector's functions. As there, products are summed as reals.

var (
	asEmbedding         = asBytes(types.Embedding)
	errEmbeddingTooBig  = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
	errEmbeddingTooTiny = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
)

func init() {
	for _, d := range []struct {
		names   []string
		measure func(a, b []byte) float64
	}{
		{[]string{"l2_distance", "<->"}, euclidean}, {[]string{"cosine_distance", "<=>"}, cosineDistance}, {[]string{"l1_distance", "<+>"}, taxicab},
		{[]string{"inner_product"}, innerProduct}, {[]string{"<#>"}, func(a, b []byte) float64 { return -innerProduct(a, b) }},
	} {
		for _, name := range d.names {
			define2(name, asEmbedding, asEmbedding, asFloat8, func(a, b []byte) (float64, error) {
				if err := checkSameDimensions(types.Dimensions(a), types.Dimensions(b)); err != nil {
					return 0, err
				}
				return d.measure(a, b), nil
			})
		}
	}
	defineSafe1("vector_dims", asEmbedding, asInt4, func(a []byte) int64 { return int64(types.Dimensions(a)) })
	defineSafe1("vector_norm", asEmbedding, asFloat8, euclideanNorm)
	declareEmbeddingBuilders()
	declareEmbeddingCasts()
}

func checkSameDimensions(a, b int) error {
	if a != b {
		return sqlerr.New(sqlerr.DataException, "different vector dimensions %d and %d", a, b)
	}
	return nil
}

func euclidean(a, b []byte) float64 { return math.Sqrt(float64(simd.SquaredDistance(a, b))) }

func taxicab(a, b []byte) float64 {
	var sum float32
	for at := range types.Dimensions(a) {
		gap := types.Coordinate(a, at) - types.Coordinate(b, at)
		sum += max(gap, -gap)
	}
	return float64(sum)
}

func innerProduct(a, b []byte) float64 { return float64(simd.Dot(a, b)) }

// cosineDistance is NaN if either has no length.
func cosineDistance(a, b []byte) float64 {
	if similarity := innerProduct(a, b) / math.Sqrt(innerProduct(a, a)*innerProduct(b, b)); !math.IsNaN(similarity) {
		return 1 - max(min(similarity, 1), -1)
	}
	return math.NaN()
}

func euclideanNorm(a []byte) (sum float64) {
	for at := range types.Dimensions(a) {
		x := float64(types.Coordinate(a, at))
		sum += x * x
	}
	return math.Sqrt(sum)
}

// appendComputed appends an embedding of some length, whose reals a function gives.
func appendComputed(dst []byte, length int, compute func(at int) float32) (_ []byte, err error) {
	for at := range length {
		if dst, err = types.AppendCoordinate(dst, compute(at)); err != nil {
			return nil, errEmbeddingTooBig
		}
	}
	return dst, nil
}

func declareEmbeddingBuilders() {
	t := types.Embedding
	for name, combine := range map[string]func(x, y float32) float32{
		"+": func(x, y float32) float32 { return x + y }, "-": func(x, y float32) float32 { return x - y }, "*": func(x, y float32) float32 { return x * y },
	} {
		define(name, t, building(func(dst []byte, c *Call, row int) (_ []byte, failure error) {
			a, b := c.text(0, row), c.text(1, row)
			if err := checkSameDimensions(types.Dimensions(a), types.Dimensions(b)); err != nil {
				return nil, err
			}
			dst, err := appendComputed(dst, types.Dimensions(a), func(at int) float32 {
				x, y := types.Coordinate(a, at), types.Coordinate(b, at)
				if name == "*" && x != 0 && y != 0 && x*y == 0 {
					failure = errEmbeddingTooTiny
				}
				return combine(x, y)
			})
			return dst, cmp.Or(err, failure)
		}), t, t)
	}
	define("||", t, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		a, b := c.text(0, row), c.text(1, row)
		return append(append(dst, a...), b...), t.CheckDimensions(types.Dimensions(a) + types.Dimensions(b))
	}), t, t)
	define("l2_normalize", t, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		a := c.text(0, row)
		length := cmp.Or(euclideanNorm(a), 1)
		return appendComputed(dst, types.Dimensions(a), func(at int) float32 { return float32(float64(types.Coordinate(a, at)) / length) })
	}), t)
	define("subvector", t, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		a, start := c.text(0, row), c.integer(1, row)-1
		from, to := max(start, 0), min(start+c.integer(2, row), types.Dimensions(a))
		if to <= from {
			return nil, t.CheckDimensions(0)
		}
		return append(dst, a[4*from:4*to]...), nil
	}), t, types.Int4, types.Int4)
	define("binary_quantize", types.Bit, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		a := c.text(0, row)
		for at := range types.Dimensions(a) {
			dst = append(dst, '0'+byte(oneIf(types.Coordinate(a, at) > 0)))
		}
		return dst, nil
	}), t)
}

func declareEmbeddingCasts() {
	t := types.Embedding
	defineModifierCast("", t, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		return append(dst, c.text(0, row)...), c.Result.CheckDimensions(types.Dimensions(c.text(0, row)))
	}), false, true)
	for _, element := range []types.Type{types.Int4, types.Float4, types.Float8, types.Numeric} {
		defineCast(types.ArrayOf(element), t, Assignment, building(func(dst []byte, c *Call, row int) (_ []byte, err error) {
			array := types.ReadArray(c.text(0, row))
			if array.Rank() > 1 {
				return nil, sqlerr.New(sqlerr.DataException, "array must be 1-D")
			}
			for at := 0; at < array.Len() && err == nil; at++ {
				if array.IsNull(at) {
					return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "array must not contain nulls")
				}
				dst, err = types.AppendCoordinate(dst, asReal(element, array.Value(at)))
			}
			return dst, cmp.Or(err, t.CheckDimensions(array.Len()))
		}))
	}
	defineCast(t, types.ArrayOf(types.Float4), Implicit, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		a, items := c.text(0, row), memoOf[types.Builder](c)
		items.Reset()
		for at := range types.Dimensions(a) {
			items.Add(types.ClassFloat, types.FloatValue(float64(types.Coordinate(a, at))))
		}
		return items.AppendArray(dst, types.ClassFloat, types.Dimension{Lower: 1, Length: items.Len()}), nil
	}))
}

func asReal(t types.Type, v types.Value) float32 {
	switch t {
	case types.Int4:
		return float32(v.Word)
	case types.Numeric:
		number, _ := strconv.ParseFloat(string(types.AppendText(nil, t, v, types.Zone{})), 32) // Out of range it is infinite, and refused as that.
		return float32(number)
	}
	return float32(math.Float64frombits(uint64(v.Word)))
}
