// Lanes are read in place, which needs a little-endian processor that allows unaligned loads.

//go:build amd64 || arm64 || loong64 || ppc64le || riscv64

package vector

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"troupe/sql/vector/simd"
)

// Lane is the type of one packed word.
type Lane = simd.Lane

// Packed holds words as their distances from a base, in lanes of whole bytes, so that they can
// be read and compared in place. Stored, it is the width, the base as a varint, and the lanes.
// A stored width of 0 stands for lanes that are all zero.
type Packed struct {
	Base int64
	// Width is the size of a lane in bytes: 1, 2, 4 or 8.
	Width int
	data  []byte
}

// zeroLanes stands in for lanes of width 0. Longer runs are stored in full, so that a few bytes
// cannot claim a great many rows.
var zeroLanes [1<<16 + 1]byte

// Lanes returns the lanes, in place. T must have the width of p.
func Lanes[T Lane](p *Packed) []T { return AsLanes[T](p.data) }

// AsLanes reads bytes as lanes, in place.
func AsLanes[T Lane](data []byte) []T {
	var lane T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(lane)))
}

// appendLanes appends the header of n lanes that can hold spread, and room for them.
func appendLanes(dst []byte, base int64, spread uint64, n int) (grown []byte, width int) {
	width = int([...]byte{0, 1, 2, 4, 4, 8, 8, 8, 8}[(bits.Len64(spread)+7)/8])
	if width == 0 && n > len(zeroLanes) {
		width = 1
	}
	dst = binary.AppendVarint(append(dst, byte(width)), base)
	return Grow(dst, n*width)[:len(dst)+n*width], width
}

func (p *Packed) parse(in *cursor, n int) {
	p.Width, p.Base = in.count(8), in.varint()
	switch {
	case p.Width == 0 && n <= len(zeroLanes):
		p.Width, p.data = 1, zeroLanes[:n]
	case bits.OnesCount(uint(p.Width)) == 1:
		p.data = in.take(n * p.Width)
	default:
		in.fail()
	}
}

// WordRange returns the least and the greatest word of the rows that are not NULL.
// If there are none, lo is above hi.
func (v *Vector) WordRange() (lo, hi int64) {
	if !v.HasNulls() {
		return simd.Range(v.Words)
	}
	lo, hi = math.MaxInt64, math.MinInt64
	for i, null := range v.Nulls {
		if !null {
			lo, hi = min(lo, v.Words[i]), max(hi, v.Words[i])
		}
	}
	return lo, hi
}

// packWords appends v's words. The lane of a NULL means nothing, and is 0 so that it packs well.
func (v *Vector) packWords(dst []byte) []byte {
	lo, hi := v.WordRange()
	if lo > hi {
		lo, hi = 0, 0
	}
	dst, width := appendLanes(dst, lo, uint64(hi-lo), v.Len())
	switch data := dst[len(dst)-width*v.Len():]; width {
	case 1:
		pack(data, v, lo)
	case 2:
		pack(AsLanes[uint16](data), v, lo)
	case 4:
		pack(AsLanes[uint32](data), v, lo)
	case 8:
		pack(AsLanes[uint64](data), v, lo)
	}
	return dst
}

func pack[T Lane](lanes []T, v *Vector, base int64) {
	lanes = lanes[:len(v.Words)]
	if !v.HasNulls() {
		for i, word := range v.Words {
			lanes[i] = T(word - base)
		}
		return
	}
	for i, null := range v.Nulls[:len(lanes)] {
		lane := T(v.Words[i] - base)
		if null {
			lane = 0
		}
		lanes[i] = lane
	}
}

// shortValueBytes is the size up to which one fixed move beats a call of copy.
const shortValueBytes = 16

// packSpans appends the offset of each row's bytes and of their end, and then those bytes.
func (v *Vector) packSpans(dst []byte) []byte {
	total := 0
	for _, word := range v.Words {
		total += int(word & MaxValueBytes)
	}
	dst, width := appendLanes(dst, 0, uint64(total), v.Len()+1)
	end := len(dst)
	dst = Grow(dst, total)[:end+total]
	switch offsets, heap := dst[end-width*(v.Len()+1):end], dst[end:]; width {
	case 1:
		compactSpans(offsets, heap, v)
	case 2:
		compactSpans(AsLanes[uint16](offsets), heap, v)
	case 4:
		compactSpans(AsLanes[uint32](offsets), heap, v)
	case 8:
		compactSpans(AsLanes[uint64](offsets), heap, v)
	}
	return dst
}

func compactSpans[T Lane](offsets []T, heap []byte, v *Vector) {
	at, src := 0, v.Heap
	for i, word := range v.Words {
		offsets[i] = T(at)
		offset, length := SpanBounds(word)
		if length <= shortValueBytes && at+shortValueBytes <= len(heap) && offset+shortValueBytes <= len(src) {
			short := [shortValueBytes]byte(src[offset:])
			*(*[shortValueBytes]byte)(heap[at:]) = short
		} else if length > 0 {
			copy(heap[at:], src[offset:offset+length])
		}
		at += length
	}
	offsets[v.Len()] = T(at)
}

// heapBytes returns the last of the offsets that packSpans wrote, or -1 if they are not valid.
func (p *Packed) heapBytes() int {
	switch p.Width {
	case 1:
		return lastOffset(p.data)
	case 2:
		return lastOffset(Lanes[uint16](p))
	case 4:
		return lastOffset(Lanes[uint32](p))
	}
	return lastOffset(Lanes[uint64](p))
}

func lastOffset[T Lane](offsets []T) int {
	var last, lengths uint64
	for _, offset := range offsets {
		lengths |= uint64(offset) - last
		last = uint64(offset)
	}
	if lengths > MaxValueBytes {
		return -1
	}
	return int(last)
}

// unpack fills words from the given rows of lanes, or from the first ones if rows is nil.
func unpack[T Lane](words []int64, lanes []T, base int64, rows Selection) {
	if rows != nil {
		words = words[:len(rows)]
		for i, row := range rows {
			words[i] = base + int64(lanes[row])
		}
		return
	}
	simd.Widen(words, lanes, base)
}

// unpackSpans is unpack for offsets.
func unpackSpans[T Lane](words []int64, offsets []T, rows Selection) {
	if rows != nil {
		words = words[:len(rows)]
		for i, row := range rows {
			words[i] = Span(int(offsets[row]), int(offsets[row+1]-offsets[row]))
		}
		return
	}
	start := offsets[0]
	for i, end := range offsets[1:][:len(words)] {
		words[i] = Span(int(start), int(end-start))
		start = end
	}
}
