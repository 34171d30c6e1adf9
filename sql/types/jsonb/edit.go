package jsonb

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/sql/types/jsontext"
)

// This file has the methods of Builder that write a changed copy of a value.

func refuse(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// Concatenate writes the members of two objects, or else an array of the elements of both. What is no array counts as one element.
func (b *Builder) Concatenate(left, right Value) {
	kind := jsontext.Array
	if left.Kind() == jsontext.Object && right.Kind() == jsontext.Object {
		kind = jsontext.Object
	}
	b.Open(kind)
	for _, v := range [...]Value{left, right} {
		switch {
		case v.Kind() != kind:
			b.Add(v)
		case kind == jsontext.Array:
			b.addElements(v, 0, v.Len())
		default:
			for key, value := range v.Members() {
				b.Member(key, value)
			}
		}
	}
	b.Close()
}

func (b *Builder) addElements(array Value, from, to int) {
	for count := array.Len(); from < to; from++ {
		b.Add(array.element(from, count))
	}
}

// WithoutNulls writes a value without the members that are null, at any depth.
func (b *Builder) WithoutNulls(v Value) {
	if v.Kind().IsScalar() {
		b.Add(v)
		return
	}
	b.Open(v.Kind())
	if v.Kind() == jsontext.Array {
		for element := range v.Elements() {
			b.WithoutNulls(element)
		}
	} else {
		for key, value := range v.Members() {
			if value.Kind() != jsontext.Null {
				b.Key(key)
				b.WithoutNulls(value)
			}
		}
	}
	b.Close()
}

// WithoutKeys writes an object without some keys, or an array without those strings. It sorts the keys.
func (b *Builder) WithoutKeys(v Value, keys [][]byte) error {
	if v.Kind().IsScalar() {
		return refuse("cannot delete from scalar")
	}
	slices.SortFunc(keys, compareKeys)
	listed := func(key []byte) bool {
		_, found := slices.BinarySearchFunc(keys, key, compareKeys)
		return found
	}
	b.Open(v.Kind())
	if v.Kind() == jsontext.Array {
		for element := range v.Elements() {
			if element.Kind() != jsontext.String || !listed(element.Scalar()) {
				b.Add(element)
			}
		}
	} else {
		for key, value := range v.Members() {
			if !listed(key) {
				b.Member(key, value)
			}
		}
	}
	b.Close()
	return nil
}

// WithoutElement writes an array without one element.
func (b *Builder) WithoutElement(v Value, index int) error {
	switch {
	case v.Kind().IsScalar():
		return refuse("cannot delete from scalar")
	case v.Kind() == jsontext.Object:
		return refuse("cannot delete from object using integer index")
	}
	return b.editArray(v, index, Edit{Action: Delete, Path: make([][]byte, 1)}, 0)
}

// Action is what an Edit does at the end of its path.
type Action uint8

// The actions. Set is Replace that also adds a last step that is missing. Assign, which subscripts use,
// adds every step that is missing, and pads arrays with nulls.
const (
	Replace Action = iota
	Set
	Assign
	InsertBefore
	InsertAfter
	Delete
)

// Edit is a change at one place of a value.
type Edit struct {
	Action Action
	// Path has keys and array indexes. A step that is NULL is nil.
	Path  [][]byte
	Value Value
}

// Index reads a step of a path as an index of an array.
func Index(step []byte) (index int, ok bool) {
	n, err := strconv.ParseInt(strings.TrimLeft(string(step), " \t\n\r\v\f"), 10, 32)
	return int(n), err == nil
}

// Edited writes a value with a change.
func (b *Builder) Edited(v Value, e Edit) error {
	switch scalar := v.Kind().IsScalar(); {
	case scalar && e.Action == Delete:
		return refuse("cannot delete path in scalar")
	case scalar && e.Action != Assign:
		return refuse("cannot set path in scalar")
	case len(e.Path) == 0, (e.Action == Delete || e.Action == Replace) && v.Len() == 0:
		b.Add(v)
		return nil
	}
	return b.edit(v, e, 0)
}

// edit applies the path from a level on. If v is nil, it makes the container that the step needs.
func (b *Builder) edit(v Value, e Edit, level int) error {
	switch {
	case level == len(e.Path):
		b.Add(e.Value)
		return nil
	case level > jsontext.MaxDepth:
		return jsontext.ErrTooDeep
	case e.Path[level] == nil:
		return sqlerr.New(sqlerr.NullValueNotAllowed, "path element at position %d is null", level+1)
	}
	index, isIndex := Index(e.Path[level])
	switch {
	case v == nil && isIndex:
		return b.editArray(emptyArray, max(index, 0), e, level)
	case v == nil:
		return b.editObject(emptyObject, e, level)
	case v.Kind() == jsontext.Object:
		return b.editObject(v, e, level)
	case v.Kind() == jsontext.Array && isIndex:
		return b.editArray(v, index, e, level)
	case v.Kind() == jsontext.Array:
		return sqlerr.New(sqlerr.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, e.Path[level])
	case e.Action == Assign:
		return errExistingKey.WithDetail("The path assumes key is a composite object, but it is a scalar value.")
	}
	b.Add(v)
	return nil
}

var (
	emptyArray     = Empty(jsontext.Array)
	emptyObject    = Empty(jsontext.Object)
	errExistingKey = refuse("cannot replace existing key")
)

// Empty returns an array or an object with nothing in it.
func Empty(kind jsontext.Kind) Value {
	var b Builder
	b.Begin(nil)
	b.Open(kind)
	b.Close()
	return Open(b.out)
}

// adds reports whether the edit makes the step at a level if it is missing.
func (e Edit) adds(level int) bool {
	return e.Action == Assign || level == len(e.Path)-1 && e.Action != Replace && e.Action != Delete
}

func (b *Builder) editObject(v Value, e Edit, level int) error {
	step, last := e.Path[level], level == len(e.Path)-1
	b.Open(jsontext.Object)
	for key, value := range v.Members() {
		if !bytes.Equal(key, step) {
			b.Member(key, value)
		}
	}
	switch old := v.Field(step); {
	case old == nil && !e.adds(level), last && e.Action == Delete:
	case old != nil && last && (e.Action == InsertBefore || e.Action == InsertAfter):
		return errExistingKey.WithHint("Try using the function jsonb_set to replace key value.")
	default:
		b.Key(step)
		if err := b.edit(old, e, level+1); err != nil {
			return err
		}
	}
	b.Close()
	return nil
}

func (b *Builder) editArray(v Value, index int, e Edit, level int) error {
	count, last := v.Len(), level == len(e.Path)-1
	switch {
	case index < -count && e.Action == Assign:
		return refuse("path element at position %d is out of range: %d", level+1, index)
	case index > MaxBytes/5 && e.Action == Assign: // Each null of padding takes 5 bytes.
		return errTooLarge
	case index < 0:
		index += count
	}
	// The elements [from, to) give way to what the edit writes.
	old, from, to := Value(nil), min(max(index, 0), count), min(max(index+1, 0), count)
	switch {
	case from == to:
	case last && e.Action == InsertBefore:
		to = from
	case last && e.Action == InsertAfter:
		from = to
	default:
		old = v.element(index, count)
	}
	b.Open(jsontext.Array)
	b.addElements(v, 0, from)
	for i := count; i < index && e.Action == Assign; i++ {
		b.Add(Null)
	}
	if (old != nil || e.adds(level)) && (!last || e.Action != Delete) {
		if err := b.edit(old, e, level+1); err != nil {
			return err
		}
	}
	b.addElements(v, to, count)
	b.Close()
	return nil
}
