// Package jsonb is the encoding of the type jsonb, and what can be done with it in place.
//
// The encoding is stored, so it never changes. A stored value is the version, 1, and then a Value.
// A Value is read from its end, which lets it be written in one pass. Its last byte is its
// jsontext.Kind, plus 16 times the width of a container's numbers (1, 2 or 4 bytes, little-endian):
//
//	null, false, true  kind
//	string             its UTF-8, kind
//	number             its text as a numeric prints it, kind
//	array              elements, the end of each, their count, height, kind
//	object             members, the start and end of each, their count, height, kind
//
// A member is its key's length as a uvarint, the key, and a Value. Members lie in any order, perhaps with unused bytes
// between them; their offsets are sorted by the keys, shorter first and then by bytes, and no key is there twice.
// Offsets count from the container's first byte. The height, of 2 bytes, is the levels of nesting, its own included.
package jsonb

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"

	"troupe/sql/types/jsontext"
)

const (
	version     = 1
	widthShift  = 4
	heightBytes = 2
)

// Value is an encoded value or a part of one. It is nil where there is none.
type Value []byte

// The values that are only a kind.
var (
	Null  = Value{byte(jsontext.Null)}
	False = Value{byte(jsontext.False)}
	True  = Value{byte(jsontext.True)}
)

// Open returns the Value inside a stored one.
func Open(stored []byte) Value { return stored[1:] }

// AppendStored is the inverse of Open.
func (v Value) AppendStored(dst []byte) []byte { return append(append(dst, version), v...) }

// NewString returns a string.
func NewString(text string) Value { return append(Value(text), byte(jsontext.String)) }

// NewNumber returns a number, given as a numeric prints it. It takes over the text.
func NewNumber(text []byte) Value { return append(text, byte(jsontext.Number)) }

// Kind returns the sort of the value.
func (v Value) Kind() jsontext.Kind { return jsontext.Kind(v[len(v)-1] & (1<<widthShift - 1)) }

// Scalar returns a string's characters or a number's text.
func (v Value) Scalar() []byte { return v[: len(v)-1 : len(v)-1] }

func (v Value) height() int {
	if v.Kind().IsScalar() {
		return 0
	}
	return int(binary.LittleEndian.Uint16(v[len(v)-1-heightBytes:]))
}

// number returns one of a container's numbers, counted backwards: 0 is its count, and 1 its last offset.
func (v Value) number(back int) int {
	width := int(v[len(v)-1] >> widthShift)
	at := len(v) - 1 - heightBytes - (back+1)*width
	switch width {
	case 1:
		return int(v[at])
	case 2:
		return int(binary.LittleEndian.Uint16(v[at:]))
	}
	return int(binary.LittleEndian.Uint32(v[at:]))
}

// Len returns the number of an array's elements or an object's members.
func (v Value) Len() int { return v.number(0) }

func (v Value) element(i, count int) Value {
	start := 0
	if i > 0 {
		start = v.number(count - i + 1)
	}
	return v[start:v.number(count-i)]
}

func (v Value) member(i, count int) (key []byte, value Value) {
	return splitMember(v[v.number(2*(count-i)):v.number(2*(count-i)-1)])
}

func splitMember(member []byte) (key []byte, value Value) {
	length, n := uint64(member[0]), 1
	if length >= 0x80 {
		length, n = binary.Uvarint(member)
	}
	end := n + int(length)
	return member[n:end:end], member[end:]
}

func compareKeys(a, b []byte) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return bytes.Compare(a, b)
}

// Elements yields those of an array.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for i, count := 0, v.Len(); i < count && yield(v.element(i, count)); {
			i++
		}
	}
}

// Members yields those of an object, shorter keys first.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		for i, count := 0, v.Len(); i < count && yield(v.member(i, count)); {
			i++
		}
	}
}

// Child returns the i-th element of an array, or the i-th value of an object.
func (v Value) Child(i int) Value {
	if v.Kind() == jsontext.Array {
		return v.element(i, v.Len())
	}
	_, value := v.member(i, v.Len())
	return value
}

// Field returns the value of a key, or nil if there is none or v is no object.
func (v Value) Field(key []byte) Value {
	if v.Kind() != jsontext.Object {
		return nil
	}
	count := v.Len()
	for low, high := 0, count; low < high; {
		middle := (low + high) / 2
		name, value := v.member(middle, count)
		switch order := compareKeys(name, key); {
		case order == 0:
			return value
		case order < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return nil
}

// Element returns the one at an index, which counts from the end if negative, or nil if there is none or v is no array.
func (v Value) Element(index int) Value {
	if v.Kind() != jsontext.Array {
		return nil
	}
	count := v.Len()
	if index < 0 {
		index += count
	}
	if index < 0 || index >= count {
		return nil
	}
	return v.element(index, count)
}

// OffsetIn returns where a part starts in the value that it was taken from. No two objects start at the same place.
func (v Value) OffsetIn(whole Value) int { return cap(whole) - cap(v) }
