package jsontext

import (
	"bytes"
	"iter"
)

// Value is a text that Open has accepted, or a part of one, without the space around it. Its methods do not check it again.
type Value []byte

// Open prepares a text that Check accepts for reading. As in PostgreSQL, it fails if any string in it cannot be unquoted.
func Open(text []byte) (Value, error) {
	if !bytes.Contains(text, []byte(`\u`)) {
		return Trim(text), nil
	}
	var scratch []byte
	return Trim(text), Scan(text, func(kind Kind, token []byte) (err error) {
		if kind == String || kind == Key {
			scratch, err = Unquote(scratch[:0], token)
		}
		return err
	})
}

// Trim is Open for a caller that will read no string.
func Trim(text []byte) Value {
	text = text[skipSpace(text, 0):]
	for isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// Kind returns the sort of the value.
func (v Value) Kind() Kind {
	switch v[0] {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case 'n':
		return Null
	case 't':
		return True
	case 'f':
		return False
	}
	return Number
}

// endOfPart returns the end of the element, key or member's value that starts at an offset.
func (v Value) endOfPart(at int) int {
	for depth := 0; ; at++ {
		switch c := v[at]; {
		case c == '"':
			for at++; v[at] != '"'; at++ {
				if v[at] == '\\' {
					at++
				}
			}
		case c == '[' || c == '{':
			depth++
		case depth == 0 && (c == ',' || c == ':' || c == ']' || c == '}' || c <= ' '):
			return at
		case c == ']' || c == '}':
			depth--
		}
	}
}

// part returns the first part after the punctuation at an offset, and the offset of the next punctuation. It is nil at the end.
func (v Value) part(after int) (part Value, next int) {
	start := skipSpace(v, after+1)
	if start >= len(v)-1 {
		return nil, 0
	}
	end := v.endOfPart(start)
	return v[start:end], skipSpace(v, end)
}

// Elements yields those of an array.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for element, at := v.part(0); element != nil && yield(element); {
			element, at = v.part(at)
		}
	}
}

// Members yields those of an object as they are written, repeated keys too. Keys are unquoted.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		for token, at := v.part(0); token != nil; token, at = v.part(at) {
			key := []byte(token[1 : len(token)-1])
			if bytes.IndexByte(key, '\\') >= 0 {
				key = token.AppendPlain(nil)
			}
			var value Value
			if value, at = v.part(at); !yield(key, value) {
				return
			}
		}
	}
}

// Len returns the number of an array's elements.
func (v Value) Len() (n int) {
	for range v.Elements() {
		n++
	}
	return n
}

// Field returns the last value of a key, or nil if there is none or v is no object.
func (v Value) Field(key []byte) (found Value) {
	if v.Kind() == Object {
		for name, value := range v.Members() {
			if bytes.Equal(name, key) {
				found = value
			}
		}
	}
	return found
}

// Element returns the one at an index, which counts from the end if negative, or nil if there is none or v is no array.
func (v Value) Element(index int) Value {
	if v.Kind() != Array {
		return nil
	}
	if index < 0 {
		index += v.Len()
	}
	for element := range v.Elements() {
		if index == 0 {
			return element
		}
		index--
	}
	return nil
}

// AppendPlain appends a string's characters, or any other value as it is written.
func (v Value) AppendPlain(dst []byte) []byte {
	if v.Kind() != String {
		return append(dst, v...)
	}
	dst, _ = Unquote(dst, v) // Open has checked it.
	return dst
}

// AppendStored appends the value as a column of json holds it.
func (v Value) AppendStored(dst []byte) []byte { return append(dst, v...) }

// AppendWithoutNulls appends a text without its space, and without the members that are null.
func AppendWithoutNulls(dst, text []byte) ([]byte, error) {
	var key, scratch []byte
	first := true
	requote := func(token []byte) (err error) {
		scratch, err = Unquote(scratch[:0], token)
		dst = Quote(dst, scratch)
		return err
	}
	err := Scan(text, func(kind Kind, token []byte) error {
		switch {
		case kind == Key:
			key = token
			return nil
		case kind == Null && key != nil:
			key = nil
			return nil
		case kind == Close:
			dst, first = append(dst, token...), false
			return nil
		case !first:
			dst = append(dst, ',')
		}
		if key != nil {
			if err := requote(key); err != nil {
				return err
			}
			dst, key = append(dst, ':'), nil
		}
		if first = !kind.IsScalar(); kind == String {
			return requote(token)
		}
		dst = append(dst, token...)
		return nil
	})
	return dst, err
}
