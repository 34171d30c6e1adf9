package vector

import (
	"troupe/sql/types"
)

// Selection lists row numbers.
type Selection = []int32

// NoRow in the selection given to GatherOrNull stands for a NULL.
const NoRow = -1

var identity = func() Selection {
	rows := make(Selection, BatchRows)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

// AllRows returns the selection 0..n-1, which must not be written to.
func AllRows(n int) Selection {
	if n <= len(identity) {
		return identity[:n:n]
	}
	rows := make(Selection, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

func gather[T any](dst, src []T, rows Selection) []T {
	dst = Resize(dst, len(rows))[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
	return dst
}

// resetLike prepares n rows whose words will come from src.
func (v *Vector) resetLike(src *Vector, n int) {
	v.Reset(n)
	v.Class, v.Scale, v.Wide = src.Class, src.Scale, src.Wide
	if src.HasSpans() {
		v.ShareHeap(src.Heap)
	}
}

// Gather sets the vector to the given rows of src. It shares src's heap, so it is valid
// only while src is.
func (v *Vector) Gather(src *Vector, rows Selection) {
	v.resetLike(src, len(rows))
	v.Words = gather(v.Words, src.Words, rows)
	if src.HasNulls() {
		v.Nulls = gather(v.Nulls, src.Nulls, rows)
	}
	if src.Dict != nil {
		v.Dict, v.Codes = src.Dict, gather(v.Codes, src.Codes, rows)
	}
	v.Const = src.Const
}

// LookUp sets the vector to some entries of a dictionary.
func (v *Vector) LookUp(dictionary *Vector, codes []uint16) {
	v.resetLike(dictionary, len(codes))
	v.Dict, v.Codes = dictionary, append(v.Codes[:0], codes...)
	for i, code := range codes {
		v.Words[i] = dictionary.Words[code]
	}
	for i := 0; dictionary.HasNulls() && i < len(codes); i++ {
		v.Nulls = append(v.Nulls, dictionary.Nulls[codes[i]])
	}
}

// GatherOrNull is Gather for a selection that may hold NoRow.
func (v *Vector) GatherOrNull(src *Vector, rows Selection) {
	v.resetLike(src, len(rows))
	for i, row := range rows {
		if row == NoRow || src.IsNull(int(row)) {
			v.SetNull(i)
		} else {
			v.Words[i] = src.Words[row]
		}
	}
}

// Append adds a copy of all rows of src.
func (v *Vector) Append(src *Vector) {
	if src.HasSpans() || !v.holdsWordsOf(src) {
		v.AppendRows(src, AllRows(src.Len()))
		return
	}
	start := v.extend(src.Len(), src.HasNulls())
	copy(v.Words[start:], src.Words)
	if src.HasNulls() {
		copy(v.Nulls[start:], src.Nulls)
	}
}

// AppendRows adds a copy of the given rows of src.
func (v *Vector) AppendRows(src *Vector, rows Selection) {
	if len(rows) == 0 {
		return
	}
	if !v.holdsWordsOf(src) {
		for _, row := range rows {
			if src.IsNull(int(row)) {
				v.AppendNull()
			} else {
				v.AppendDecimal(src.Decimal(int(row)))
			}
		}
		return
	}
	start := v.extend(len(rows), src.HasNulls())
	if src.HasNulls() {
		gather(v.Nulls[start:], src.Nulls, rows)
	}
	words := gather(v.Words[start:], src.Words, rows)
	if src.HasSpans() {
		v.copySpans(words, src.Heap)
	}
}

// holdsWordsOf reports whether src's words mean the same in v.
func (v *Vector) holdsWordsOf(src *Vector) bool {
	if v.Class != types.ClassNumeric {
		return true
	}
	return v.Wide == src.Wide && (v.Wide || v.takesScale(src.Scale))
}

// extend adds n unset rows, and returns the number of the first.
func (v *Vector) extend(n int, nullable bool) int {
	start := len(v.Words)
	v.Words = growFor(v, v.Words, n)[:start+n]
	if v.HasNulls() {
		v.Nulls = growFor(v, v.Nulls, n)[:start+n]
		clear(v.Nulls[start:])
	} else if nullable {
		v.NullFlags()
	}
	v.Const, v.Dict = false, nil
	return start
}

// copySpans copies the bytes that words point to in heap, and points words at the copies.
func (v *Vector) copySpans(words []int64, heap []byte) {
	total := 0
	for _, word := range words {
		total += int(word & MaxValueBytes)
	}
	at := len(v.Heap)
	v.Heap = growFor(v, v.Heap, total)[:at+total]
	dst := v.Heap
	for i, word := range words {
		offset, length := SpanBounds(word)
		if length <= shortValueBytes && at+shortValueBytes <= len(dst) && offset+shortValueBytes <= len(heap) {
			*(*[shortValueBytes]byte)(dst[at:]) = [shortValueBytes]byte(heap[offset:])
		} else if length > 0 {
			copy(dst[at:], heap[offset:offset+length])
		}
		if words[i], at = Span(at, length), at+length; length == 0 {
			words[i] = 0
		}
	}
}
