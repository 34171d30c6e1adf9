package vector

import (
	"math/bits"
	"reflect"
	"slices"
	"sync"
	"unsafe"
	"weak"
)

const (
	hugePageBytes = 2 << 20
	// recycledBytes is the size of the smallest slice that is worth using again.
	recycledBytes = 64 << 10
)

// spares has the slices that Free has been given. Fresh memory costs page faults and collections, and misses every cache.
// The pointers are weak, so what nobody asks for is garbage like any other, and counts against no limit.
var spares = struct {
	sync.Mutex
	byShape map[shape][]weak.Pointer[byte]
}{byShape: map[shape][]weak.Pointer[byte]{}}

type shape struct {
	element  reflect.Type
	capacity int
}

func sizeOf[T any](n int) int {
	var element T
	return n * int(unsafe.Sizeof(element))
}

// roundUp leaves eight capacities for each doubling.
func roundUp(n int) int {
	step := 1 << max(bits.Len(uint(n))-4, 0)
	return (n + step - 1) &^ (step - 1)
}

// obtain returns a slice that may be large, and whether it has been used before.
func obtain[T any](n int) (s []T, used bool) {
	if sizeOf[T](n) < recycledBytes {
		return make([]T, n), false
	}
	capacity := roundUp(n)
	if start := takeSpare(shape{reflect.TypeFor[T](), capacity}); start != nil {
		return unsafe.Slice((*T)(unsafe.Pointer(start)), capacity)[:n], true
	}
	s = make([]T, n, capacity)
	// Huge pages spare most page faults and misses of the TLB.
	adviseHugePages(unsafe.Pointer(unsafe.SliceData(s)), sizeOf[T](capacity))
	return s, false
}

func takeSpare(wanted shape) (start *byte) {
	spares.Lock()
	defer spares.Unlock()
	list := spares.byShape[wanted]
	for start == nil && len(list) > 0 {
		start, list = list[len(list)-1].Value(), list[:len(list)-1]
		spares.byShape[wanted] = list
	}
	return start
}

// Make is make for a slice that may be large.
func Make[T any](n int) []T {
	s, used := obtain[T](n)
	if used {
		clear(s)
	}
	return s
}

// Free lets Make and Grow use a slice again. It is optional, and the caller must hold the only reference to any part.
func Free[T any](s []T) {
	if sizeOf[T](cap(s)) < recycledBytes || roundUp(cap(s)) != cap(s) {
		return
	}
	key, start := shape{reflect.TypeFor[T](), cap(s)}, weak.Make((*byte)(unsafe.Pointer(unsafe.SliceData(s))))
	spares.Lock()
	defer spares.Unlock()
	spares.byShape[key] = append(spares.byShape[key], start)
}

// Grow makes room for n more elements, which may hold anything. It doubles, where append would add only a quarter
// to a large slice and so copy it five times over.
func Grow[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	size := len(s) + max(n, len(s))
	if sizeOf[T](size) < recycledBytes {
		return slices.Grow(slices.Clip(s), size-len(s))
	}
	grown, _ := obtain[T](size)
	return append(grown[:0], s...)
}

// GrowOwn is Grow for a slice that could be given to Free.
func GrowOwn[T any](s []T, n int) []T {
	grown := Grow(s, n)
	if cap(grown) != cap(s) {
		Free(s)
	}
	return grown
}

func growFor[T any](v *Vector, s []T, n int) []T {
	if v.private {
		return GrowOwn(s, n)
	}
	return Grow(s, n)
}

// Private marks a batch that nothing refers to while it grows, so that what it outgrows is freed.
func (b *Batch) Private() *Batch {
	for _, col := range b.Cols {
		col.private = true
	}
	return b
}

// Free empties a private batch, and frees its memory.
func (b *Batch) Free() {
	b.Rows = 0
	for _, col := range b.Cols {
		if col.Reset(0); col.private {
			Free(col.Words)
			Free(col.Nulls)
			Free(col.Heap)
			*col = Vector{Class: col.Class, private: true}
		}
	}
}
