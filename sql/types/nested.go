package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// A value of ClassNested describes itself, so it can be compared and hashed without its type.
// The encoding is stored, and so is frozen:
//
//	array   1, the elements' class, the number of dimensions, for each a lower bound and a length (int32), items
//	record  2, the number of fields (uint16), each field's class, items
//	items   for each, the offset at which its bytes end (uint32, with the top bit set for a NULL), and then all the bytes
//
// Numbers are little-endian. An item of ClassInt or ClassFloat is its word without the high bytes
// that only repeat the sign; any other is the bytes of its Value. An empty array has no dimensions.
const (
	arrayTag  = 1
	recordTag = 2

	offsetBytes = 4
	nullItem    = 1 << 31
)

func init() {
	orderings[ClassNested] = Ordering{Compare: compareNested, AppendCanonical: appendCanonicalNested}
}

// Items reads the elements of an array, in row-major order, or the fields of a record, in place.
type Items struct {
	// classes has one entry for an array, and one for each field of a record.
	classes, ends, data []byte
}

func readItems(classes, rest []byte, count int) Items {
	return Items{classes, rest[:count*offsetBytes], rest[count*offsetBytes:]}
}

// ReadRecord opens an encoded record.
func ReadRecord(value []byte) Items {
	count := int(binary.LittleEndian.Uint16(value[1:]))
	return readItems(value[3:3+count], value[3+count:], count)
}

// Len returns the number of items.
func (s Items) Len() int { return len(s.ends) / offsetBytes }

// Class returns the class of item i.
func (s Items) Class(i int) Class { return Class(s.classes[min(i, len(s.classes)-1)]) }

func (s Items) end(i int) uint32 { return binary.LittleEndian.Uint32(s.ends[i*offsetBytes:]) }

// IsNull reports whether item i is NULL.
func (s Items) IsNull(i int) bool { return s.end(i)&nullItem != 0 }

// Bytes returns the bytes of item i, in place.
func (s Items) Bytes(i int) []byte {
	from, to := uint32(0), s.end(i)&^nullItem
	if i > 0 {
		from = s.end(i-1) &^ nullItem
	}
	return s.data[from:to:to]
}

// Word returns item i, which is of ClassInt or ClassFloat.
func (s Items) Word(i int) (word int64) {
	b := s.Bytes(i)
	if len(b) > 0 {
		word = int64(int8(b[len(b)-1]))
	}
	for k := len(b) - 2; k >= 0; k-- {
		word = word<<8 | int64(b[k])
	}
	return word
}

// Value returns a copy of item i.
func (s Items) Value(i int) Value {
	switch {
	case s.IsNull(i):
		return Null
	case s.Class(i) < ClassNumeric:
		return Value{Word: s.Word(i)}
	}
	return Value{Bytes: string(s.Bytes(i))}
}

// Compare orders item i and item j of other. NULLs are equal, and above every value.
func (s Items) Compare(i int, other Items, j int) int {
	class, a, b := s.Class(i), s.Bytes(i), other.Bytes(j)
	switch {
	case s.IsNull(i) || other.IsNull(j):
		return cmp.Compare(s.end(i)&nullItem, other.end(j)&nullItem)
	case class != other.Class(j):
		return cmp.Compare(class, other.Class(j))
	}
	switch class {
	case ClassInt, ClassFloat:
		return Compare(class, Value{Word: s.Word(i)}, Value{Word: other.Word(j)})
	case ClassNumeric:
		return DecodeDecimal(a).Cmp(DecodeDecimal(b))
	case ClassPadded:
		return bytes.Compare(bytes.TrimRight(a, " "), bytes.TrimRight(b, " "))
	case ClassInterval:
		return DecodeDuration(a).Cmp(DecodeDuration(b))
	case ClassNested, ClassJSON:
		return class.Ordering().Compare(a, b)
	}
	return bytes.Compare(a, b)
}

// AppendCanonical appends bytes that are the same for items that Compare finds equal, and only for those.
func (s Items) AppendCanonical(dst []byte, i int) []byte {
	if s.IsNull(i) {
		return binary.LittleEndian.AppendUint32(dst, nullItem)
	}
	start := len(dst)
	switch class, b := s.Class(i), s.Bytes(i); class {
	case ClassFloat:
		if f := math.Float64frombits(uint64(s.Word(i))); math.IsNaN(f) {
			dst = append(dst, 0)
		} else if f != 0 {
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
		}
	case ClassNumeric:
		dst = DecodeDecimal(b).TrimScale().AppendWire(dst)
	case ClassPadded:
		dst = append(dst, bytes.TrimRight(b, " ")...)
	case ClassInterval:
		days, micros := DecodeDuration(b).Normalized()
		dst = binary.AppendVarint(binary.AppendVarint(dst, days), micros)
	case ClassNested, ClassJSON:
		dst = class.Ordering().AppendCanonical(dst, b)
	default:
		dst = append(dst, b...)
	}
	return binary.LittleEndian.AppendUint32(dst, uint32(len(dst)-start))
}

// Dimension is the extent of an array along one axis.
type Dimension struct{ Lower, Length int }

// Upper returns the last subscript.
func (d Dimension) Upper() int { return d.Lower + d.Length - 1 }

// Array reads an array in place.
type Array struct {
	Items
	dims []byte
}

const dimensionBytes = 8

// ReadArray opens an encoded array.
func ReadArray(value []byte) Array {
	end := 3 + int(value[2])*dimensionBytes
	a := Array{dims: value[3:end]}
	count := min(a.Rank(), 1)
	for axis := range a.Rank() {
		count *= a.Dimension(axis).Length
	}
	a.Items = readItems(value[1:2], value[end:], count)
	return a
}

// Rank returns the number of dimensions, which is 0 for an empty array.
func (a Array) Rank() int { return len(a.dims) / dimensionBytes }

// Dimension returns the extent along an axis, counted from 0.
func (a Array) Dimension(axis int) Dimension {
	d := a.dims[axis*dimensionBytes:]
	return Dimension{int(int32(binary.LittleEndian.Uint32(d))), int(binary.LittleEndian.Uint32(d[4:]))}
}

// Dimensions returns a copy of all the extents.
func (a Array) Dimensions() []Dimension {
	dims := make([]Dimension, a.Rank())
	for axis := range dims {
		dims[axis] = a.Dimension(axis)
	}
	return dims
}

func readNested(value []byte) Array {
	if value[0] == arrayTag {
		return ReadArray(value)
	}
	return Array{Items: ReadRecord(value)}
}

// compareNested orders by the items first, and then by the shape, as PostgreSQL does.
func compareNested(x, y []byte) int {
	a, b := readNested(x), readNested(y)
	for i := range min(a.Len(), b.Len()) {
		if order := a.Compare(i, b.Items, i); order != 0 {
			return order
		}
	}
	order, byLower := cmp.Or(cmp.Compare(a.Len(), b.Len()), cmp.Compare(a.Rank(), b.Rank())), 0
	for axis := 0; order == 0 && axis < a.Rank(); axis++ {
		d, e := a.Dimension(axis), b.Dimension(axis)
		order, byLower = cmp.Compare(d.Length, e.Length), cmp.Or(byLower, cmp.Compare(d.Lower, e.Lower))
	}
	return cmp.Or(order, byLower)
}

func appendCanonicalNested(dst, value []byte) []byte {
	a := readNested(value)
	dst = append(append(dst, byte(a.Rank())), a.dims...)
	for i := range a.Len() {
		dst = a.AppendCanonical(dst, i)
	}
	return dst
}

// Builder collects the items of one array or record. The zero value is empty.
// Its user refuses a value whose Size passes the largest allowed.
type Builder struct{ ends, data []byte }

// Reset empties the builder and keeps its buffers.
func (b *Builder) Reset() { b.ends, b.data = b.ends[:0], b.data[:0] }

// Len returns the number of items.
func (b *Builder) Len() int { return len(b.ends) / offsetBytes }

// Size returns the bytes that the items take.
func (b *Builder) Size() int { return len(b.ends) + len(b.data) }

// Capacity returns the bytes that the builder holds.
func (b *Builder) Capacity() int { return cap(b.ends) + cap(b.data) }

func (b *Builder) endItem(flags uint32) {
	b.ends = binary.LittleEndian.AppendUint32(b.ends, uint32(len(b.data))|flags)
}

// AddNull adds a NULL.
func (b *Builder) AddNull() { b.endItem(nullItem) }

// AddWord adds an item of ClassInt or ClassFloat.
func (b *Builder) AddWord(word int64) {
	size := bits.Len64(uint64(word^word>>63))/8 + 1
	b.data = binary.LittleEndian.AppendUint64(b.data, uint64(word))[:len(b.data)+size]
	b.endItem(0)
}

// AddBytes adds an item of any other class.
func (b *Builder) AddBytes(value []byte) {
	b.data = append(b.data, value...)
	b.endItem(0)
}

// Add adds a value of a class.
func (b *Builder) Add(class Class, v Value) {
	switch {
	case v.Null:
		b.AddNull()
	case class < ClassNumeric:
		b.AddWord(v.Word)
	default:
		b.data = append(b.data, v.Bytes...)
		b.endItem(0)
	}
}

// AddItems adds items [from, to) of another value.
func (b *Builder) AddItems(items Items, from, to int) {
	if from >= to {
		return
	}
	var start uint32
	if from > 0 {
		start = items.end(from-1) &^ nullItem
	}
	shift, first := uint32(len(b.data))-start, len(b.ends)
	b.data = append(b.data, items.data[start:items.end(to-1)&^nullItem]...)
	b.ends = append(b.ends, items.ends[from*offsetBytes:to*offsetBytes]...)
	for at := first; shift != 0 && at < len(b.ends); at += offsetBytes {
		end := binary.LittleEndian.Uint32(b.ends[at:])
		binary.LittleEndian.PutUint32(b.ends[at:], (end&^nullItem+shift)|end&nullItem)
	}
}

// AppendArray appends the array of the items. With no dimensions it has one, which starts at 1.
func (b *Builder) AppendArray(dst []byte, class Class, dims ...Dimension) []byte {
	if b.Len() == 0 {
		dims = nil
	} else if len(dims) == 0 {
		dims = []Dimension{{1, b.Len()}}
	}
	dst = append(slices.Grow(dst, 3+len(dims)*dimensionBytes+b.Size()), arrayTag, byte(class), byte(len(dims)))
	for _, d := range dims {
		dst = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, uint32(d.Lower)), uint32(d.Length))
	}
	return append(append(dst, b.ends...), b.data...)
}

// AppendRecord appends the record of the items, one for each field.
func (b *Builder) AppendRecord(dst []byte, fields []Field) []byte {
	dst = binary.LittleEndian.AppendUint16(append(dst, recordTag), uint16(len(fields)))
	for _, f := range fields {
		dst = append(dst, byte(f.Type.Class()))
	}
	return append(append(dst, b.ends...), b.data...)
}

// ArrayValue returns an array of one dimension.
func ArrayValue(class Class, elements ...Value) Value {
	var b Builder
	for _, v := range elements {
		b.Add(class, v)
	}
	return Value{Bytes: string(b.AppendArray(nil, class))}
}

// RecordValue returns a record of type t.
func RecordValue(t Type, values ...Value) Value {
	var b Builder
	fields := t.Fields()
	for i, v := range values {
		b.Add(fields[i].Type.Class(), v)
	}
	return Value{Bytes: string(b.AppendRecord(nil, fields))}
}

// Array opens an array.
func (v Value) Array() Array { return ReadArray([]byte(v.Bytes)) }

// Record opens a record.
func (v Value) Record() Items { return ReadRecord([]byte(v.Bytes)) }
