package vector

import (
	"bytes"
	"cmp"

	"troupe/sql/types"
	"troupe/sql/vector/simd"
)

// TrimPadding drops the trailing blanks of a char(n) value.
func TrimPadding(b []byte) []byte {
	for len(b) > 0 && b[len(b)-1] == ' ' {
		b = b[:len(b)-1]
	}
	return b
}

// WordsOrder reports whether rows of a and b compare as their words do.
func WordsOrder(a, b *Vector) bool {
	return a.Class == types.ClassInt || a.Class == types.ClassNumeric && !a.Wide && !b.Wide && a.Scale == b.Scale
}

// Compare orders row i of a and row j of b, which have one class and are not NULL.
func Compare(a *Vector, i int, b *Vector, j int) int {
	if WordsOrder(a, b) {
		return cmp.Compare(a.Words[i], b.Words[j])
	}
	switch a.Class {
	case types.ClassFloat:
		return types.CompareFloats(a.Floats()[i], b.Floats()[j])
	case types.ClassNumeric:
		return a.Decimal(i).Cmp(b.Decimal(j))
	case types.ClassPadded:
		return bytes.Compare(TrimPadding(a.Bytes(i)), TrimPadding(b.Bytes(j)))
	case types.ClassInterval:
		return types.DecodeDuration(a.Bytes(i)).Cmp(types.DecodeDuration(b.Bytes(j)))
	case types.ClassNested, types.ClassJSON:
		return a.Class.Ordering().Compare(a.Bytes(i), b.Bytes(j))
	}
	return bytes.Compare(a.Bytes(i), b.Bytes(j))
}

// Same reports whether two rows are not distinct: equal, or both NULL.
func Same(a *Vector, i int, b *Vector, j int) bool {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return aNull == bNull
	}
	if a.Class > types.ClassNumeric && bytes.Equal(a.Bytes(i), b.Bytes(j)) {
		return true
	}
	return Compare(a, i, b, j) == 0
}

// MarkDistinct sets distinct[k] where row aRows[k] of a is distinct from row bRows[k] of b,
// and reports whether it found any such pair.
func MarkDistinct(distinct []bool, a *Vector, aRows Selection, b *Vector, bRows Selection) (found bool) {
	bRows = bRows[:len(aRows)]
	if WordsOrder(a, b) && !a.HasNulls() && !b.HasNulls() {
		for k, i := range aRows {
			if a.Words[i] != b.Words[bRows[k]] {
				distinct[k], found = true, true
			}
		}
		return found
	}
	if simd.Prefetch(b.Words, bRows); a.Class == types.ClassText && !a.HasNulls() && !b.HasNulls() {
		for k, i := range aRows {
			if string(a.Bytes(int(i))) != string(b.Bytes(int(bRows[k]))) {
				distinct[k], found = true, true
			}
		}
		return found
	}
	for k, i := range aRows {
		if !Same(a, int(i), b, int(bRows[k])) {
			distinct[k], found = true, true
		}
	}
	return found
}
