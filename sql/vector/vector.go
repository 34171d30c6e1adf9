// Package vector holds columns of values, and batches of columns.
//
// Every value of every type is one 64-bit word, so that moving rows is the same loop for all:
//
//	int, float       the word is the value, or its bits
//	narrow numeric   the word is the value times 10^Scale; all rows have that display scale
//	everything else  the word is a span (offset, length) of the vector's Heap
//
// The constant and dictionary forms are hints beside the words, never instead of them, so code
// that ignores the hints is still right.
//
// A vector passed to a function is borrowed: it is valid until the call returns and must not be
// changed. Whoever keeps rows copies them with Append.
package vector

import (
	"slices"
	"unsafe"

	"troupe/sql/types"
)

// BatchRows is the most rows that a batch passed between operators may hold.
const BatchRows = 2048

// BatchBytes bounds the values of such a batch, and those built for it, unless it has just one row.
const BatchBytes = 16 << 20

// Vector is a column of values of one class.
type Vector struct {
	Class types.Class
	// Words has one word per row. The word of a NULL is 0.
	Words []int64
	// Nulls is empty if no row is NULL, and otherwise has one flag per row.
	Nulls []bool
	// Heap holds the bytes that spans point into. Set it with ShareHeap or grow it with SetBytes.
	Heap []byte

	// Scale is the scale of a narrow numeric vector.
	Scale int
	// Wide marks a numeric vector whose words are spans of encoded Decimals.
	Wide bool

	// Const hints that all rows are the same.
	Const bool
	// Dict, if set, hints that row i equals row Codes[i] of Dict, NULLs included.
	// A dictionary never changes, so its address identifies it.
	Dict  *Vector
	Codes []uint16
	// entryHashes may be set for a dictionary.
	entryHashes []uint64

	// heapShared marks a Heap that belongs to another; ownHeap then keeps ours for reuse.
	heapShared bool
	ownHeap    []byte
	// private says that nothing else refers to the buffers while they grow.
	private bool
}

// New returns an empty vector.
func New(class types.Class) *Vector { return &Vector{Class: class} }

// Len returns the number of rows.
func (v *Vector) Len() int { return len(v.Words) }

// Reset gives the vector n rows, none NULL, whose words the caller must then set.
// A numeric vector becomes narrow with scale 0. Buffers are reused.
func (v *Vector) Reset(n int) {
	v.Words = Resize(v.Words, n)
	v.Nulls = v.Nulls[:0]
	if v.heapShared {
		v.Heap, v.heapShared = v.ownHeap, false
	}
	v.Heap = v.Heap[:0]
	v.Scale, v.Wide, v.Const, v.Dict = 0, false, false, nil
}

// Resize returns a slice of length n with unspecified contents, reusing s if it is large enough.
func Resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, max(n, min(2*cap(s), BatchRows)))
	}
	return s[:n]
}

// HasSpans reports whether the words point into Heap.
func (v *Vector) HasSpans() bool { return v.Class > types.ClassNumeric || v.Wide }

// HasNulls reports whether any row may be NULL.
func (v *Vector) HasNulls() bool { return len(v.Nulls) > 0 }

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return len(v.Nulls) > 0 && v.Nulls[i] }

// NullFlags returns one flag per row for the caller to set, creating them if there were none.
func (v *Vector) NullFlags() []bool {
	if len(v.Nulls) == 0 {
		v.Nulls = Resize(v.Nulls, len(v.Words))
		clear(v.Nulls)
	}
	return v.Nulls
}

// SetNull makes row i NULL.
func (v *Vector) SetNull(i int) {
	v.NullFlags()[i] = true
	v.Words[i] = 0
}

// Floats returns the words of a float vector, in place.
func (v *Vector) Floats() []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(v.Words))), len(v.Words))
}

const spanLengthBits = 30

// MaxValueBytes is the size of the largest value, as in PostgreSQL. Functions that build
// strings must refuse larger ones.
const MaxValueBytes = 1<<spanLengthBits - 1

// Span returns the word for length bytes at an offset of the heap.
func Span(offset, length int) int64 { return int64(uint64(offset)<<spanLengthBits | uint64(length)) }

// SpanBounds is the inverse of Span.
func SpanBounds(word int64) (offset, length int) {
	return int(uint64(word) >> spanLengthBits), int(word & MaxValueBytes)
}

// Bytes returns the bytes of row i, in place.
func (v *Vector) Bytes(i int) []byte {
	offset, length := SpanBounds(v.Words[i])
	return v.Heap[offset : offset+length : offset+length]
}

// SetBytes sets row i to a copy of b.
func (v *Vector) SetBytes(i int, b []byte) {
	v.Words[i] = Span(len(v.Heap), len(b))
	v.Heap = append(v.Heap, b...)
}

// ShareHeap makes the vector's spans point into another's bytes, which it will never write to.
func (v *Vector) ShareHeap(heap []byte) {
	if !v.heapShared {
		v.ownHeap, v.heapShared = v.Heap, true
	}
	v.Heap = slices.Clip(heap)
}

// Value returns a copy of row i.
func (v *Vector) Value(i int) types.Value {
	switch {
	case v.IsNull(i):
		return types.Null
	case v.HasSpans():
		return types.Value{Bytes: string(v.Bytes(i))}
	case v.Class == types.ClassNumeric:
		return types.DecimalValue(v.Decimal(i))
	}
	return types.Value{Word: v.Words[i]}
}

// AppendValue adds a row.
func (v *Vector) AppendValue(value types.Value) {
	switch {
	case value.Null:
		v.AppendNull()
	case v.Class == types.ClassNumeric:
		v.AppendDecimal(value.Decimal())
	case v.HasSpans():
		v.AppendWord(Span(len(v.Heap), len(value.Bytes)))
		v.Heap = append(v.Heap, value.Bytes...)
	default:
		v.AppendWord(value.Word)
	}
}

// AppendWord adds a row that is not NULL.
func (v *Vector) AppendWord(word int64) {
	v.Words = append(v.Words, word)
	if len(v.Nulls) > 0 {
		v.Nulls = append(v.Nulls, false)
	}
	v.Const, v.Dict = false, nil
}

// AppendBytes adds a row that holds a copy of b.
func (v *Vector) AppendBytes(b []byte) {
	v.AppendWord(Span(len(v.Heap), len(b)))
	v.Heap = append(v.Heap, b...)
}

// AppendNull adds a NULL.
func (v *Vector) AppendNull() {
	v.AppendWord(0)
	v.SetNull(len(v.Words) - 1)
}

// Fill makes the vector a constant of n rows.
func (v *Vector) Fill(value types.Value, n int) {
	v.Reset(0)
	v.AppendValue(value)
	word := v.Words[0]
	v.Words = Resize(v.Words, n)
	for i := range v.Words {
		v.Words[i] = word
	}
	if value.Null {
		v.Nulls = Resize(v.Nulls, n)
		for i := range v.Nulls {
			v.Nulls[i] = true
		}
	}
	v.Const = true
}

// View returns rows [from, to) without copying them. The view must not be written to or Reset.
func (v *Vector) View(from, to int) Vector {
	view := *v
	view.Words = v.Words[from:to:to]
	view.Nulls = nil
	if v.HasNulls() {
		view.Nulls = v.Nulls[from:to:to]
	}
	if v.Dict != nil {
		view.Codes = v.Codes[from:to:to]
	}
	return view
}

// SizeBytes returns the memory that the vector holds, not counting a shared heap.
func (v *Vector) SizeBytes() int64 {
	size := 8*cap(v.Words) + cap(v.Nulls) + 2*cap(v.Codes) + 8*cap(v.entryHashes)
	if v.heapShared {
		return int64(size + cap(v.ownHeap))
	}
	return int64(size + cap(v.Heap))
}

// OwnHeapBytes returns the bytes that have been written to the heap, which are none if it is shared.
func (v *Vector) OwnHeapBytes() int {
	if v.heapShared {
		return 0
	}
	return len(v.Heap)
}

// SpanBytes returns the heap that a copy would need. That may be far more than the vector holds, since rows can share bytes.
func (v *Vector) SpanBytes() (total int) {
	if v.HasSpans() {
		for _, word := range v.Words {
			total += int(word & MaxValueBytes)
		}
	}
	return total
}
