package vector

import "troupe/sql/types"

// Decimal returns row i of a numeric vector, which must not be NULL.
func (v *Vector) Decimal(i int) types.Decimal {
	if v.Wide {
		return types.DecodeDecimal(v.Bytes(i))
	}
	return types.NewDecimal(v.Words[i], v.Scale)
}

// AppendDecimal adds a row to a numeric vector. The vector stays narrow for as long as
// all its values have one scale and fit a word.
func (v *Vector) AppendDecimal(d types.Decimal) {
	if !v.Wide {
		if unscaled, scale, ok := d.Narrow(); ok && v.takesScale(scale) {
			v.AppendWord(unscaled)
			return
		}
		v.widen()
	}
	start := len(v.Heap)
	v.Heap = d.Encode(v.Heap)
	v.AppendWord(Span(start, len(v.Heap)-start))
}

// takesScale reports whether a narrow vector can hold values of a scale, and adopts
// the scale if it holds no value yet.
func (v *Vector) takesScale(scale int) bool {
	if v.Scale != scale && !v.allNull() {
		return false
	}
	v.Scale = scale
	return true
}

func (v *Vector) allNull() bool {
	if !v.HasNulls() {
		return len(v.Words) == 0
	}
	for _, null := range v.Nulls {
		if !null {
			return false
		}
	}
	return true
}

// widen turns a narrow numeric vector into a wide one with the same values.
func (v *Vector) widen() {
	for i, word := range v.Words {
		if !v.IsNull(i) {
			start := len(v.Heap)
			v.Heap = types.NewDecimal(word, v.Scale).Encode(v.Heap)
			v.Words[i] = Span(start, len(v.Heap)-start)
		}
	}
	v.Wide, v.Scale = true, 0
}
