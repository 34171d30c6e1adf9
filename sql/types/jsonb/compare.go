package jsonb

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"troupe/sql/types/jsontext"
)

// Compare orders whole values as PostgreSQL does, where an empty array that is not nested comes before all else.
func Compare(a, b Value) int {
	aFirst, bFirst := a.Kind() == jsontext.Array && a.Len() == 0, b.Kind() == jsontext.Array && b.Len() == 0
	switch {
	case aFirst && !bFirst:
		return -1
	case bFirst && !aFirst:
		return 1
	}
	return compareParts(a, b)
}

func compareParts(a, b Value) int {
	kind := a.Kind()
	switch {
	case kind != b.Kind():
		return cmp.Compare(kind, b.Kind())
	case kind == jsontext.Number:
		return compareNumbers(a.Scalar(), b.Scalar())
	case kind.IsScalar():
		return bytes.Compare(a.Scalar(), b.Scalar())
	}
	count := a.Len()
	order := cmp.Compare(count, b.Len())
	for i := 0; order == 0 && i < count; i++ {
		if kind == jsontext.Array {
			order = compareParts(a.element(i, count), b.element(i, count))
			continue
		}
		aKey, aValue := a.member(i, count)
		bKey, bValue := b.member(i, count)
		if order = bytes.Compare(aKey, bKey); order == 0 {
			order = compareParts(aValue, bValue)
		}
	}
	return order
}

// AppendCanonical appends bytes that equal values share, and no others. Their hash places stored rows, so they never change:
// the kind, a uvarint of the length, and then the text, the elements, or each key with its length and its value.
// A number's text has no trailing zeros in its fraction.
func (v Value) AppendCanonical(dst []byte) []byte {
	sized := func(dst, text []byte) []byte { return append(binary.AppendUvarint(dst, uint64(len(text))), text...) }
	dst = append(dst, byte(v.Kind()))
	switch v.Kind() {
	case jsontext.Array:
		dst = binary.AppendUvarint(dst, uint64(v.Len()))
		for element := range v.Elements() {
			dst = element.AppendCanonical(dst)
		}
		return dst
	case jsontext.Object:
		dst = binary.AppendUvarint(dst, uint64(v.Len()))
		for key, value := range v.Members() {
			dst = value.AppendCanonical(sized(dst, key))
		}
		return dst
	case jsontext.Number:
		trimmed, _ := trimNumber(v.Scalar())
		return sized(dst, trimmed)
	}
	return sized(dst, v.Scalar())
}

func (v Value) isString(text []byte) bool {
	return v.Kind() == jsontext.String && bytes.Equal(v.Scalar(), text)
}

// Has reports whether a text is a key of an object, an element of an array, or the string itself.
func (v Value) Has(text []byte) bool {
	if v.Kind() != jsontext.Array {
		return v.isString(text) || v.Field(text) != nil
	}
	for element := range v.Elements() {
		if element.isString(text) {
			return true
		}
	}
	return false
}

// Containment is the operator @>, whose time is the product of the lengths of two arrays.
type Containment struct {
	// Poll is called now and then. Its error ends the search.
	Poll  func() error
	steps uint16
	err   error
}

// Contains reports whether all of part is in whole.
func (c *Containment) Contains(whole, part Value) (bool, error) {
	c.err = nil
	var found bool
	if whole.Kind() == jsontext.Array && part.Kind().IsScalar() {
		found = c.inAnyElement(whole, part)
	} else {
		found = c.contains(whole, part)
	}
	return found, c.err
}

func (c *Containment) inAnyElement(array, part Value) bool {
	for i, count := 0, array.Len(); i < count && c.err == nil; i++ {
		if c.steps++; c.steps == 0 {
			c.err = c.Poll()
		}
		if c.contains(array.element(i, count), part) {
			return true
		}
	}
	return false
}

func (c *Containment) contains(whole, part Value) bool {
	switch kind := whole.Kind(); {
	case kind != part.Kind():
		return false
	case kind == jsontext.Array:
		for element := range part.Elements() {
			if !c.inAnyElement(whole, element) {
				return false
			}
		}
		return true
	case kind == jsontext.Object:
		for key, value := range part.Members() {
			if field := whole.Field(key); field == nil || !c.contains(field, value) {
				return false
			}
		}
		return true
	}
	return compareParts(whole, part) == 0
}
