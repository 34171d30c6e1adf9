package types

import (
	"cmp"
	"slices"

	"troupe/sql/sqlerr"
)

// Label is a value of an enum. Words order as the labels do, and never change, since tables store them.
type Label struct {
	Name string
	Word int64
}

// EnumOf returns an enum with its labels, which are in order.
func EnumOf(oid OID, name string, labels []Label) Type {
	shape := shapeWriter{enumShape}.text(name)
	for _, l := range labels {
		shape = shape.text(l.Name).number(l.Word)
	}
	return Type{OID: oid, Mod: NoMod, Shape: string(shape)}
}

// IsEnum reports whether the type is an enum.
func (t Type) IsEnum() bool { return t.Category() == EnumCategory }

// Labels returns those of an enum, which the caller must not change.
func (t Type) Labels() []Label { return t.declaration().labels }

func enumDeclaration(r *shapeReader) declaration {
	name, words := r.text(), map[string]int64{}
	var labels []Label
	for r.rest != "" {
		l := Label{r.text(), r.number()}
		labels, words[l.Name] = append(labels, l), l.Word
	}
	read := func(_ Type, text []byte) (Value, error) {
		if word, ok := words[string(text)]; ok {
			return IntValue(word), nil
		}
		return Null, cmp.Or(CheckText(text), error(sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input value for enum %s: "%s"`, name, text)))
	}
	write := func(dst []byte, _ Type, v Value) []byte {
		// Statistics may hold the word of a label that was rolled back.
		if at, ok := slices.BinarySearchFunc(labels, v.Word, func(l Label, word int64) int { return cmp.Compare(l.Word, word) }); ok {
			return append(dst, labels[at].Name...)
		}
		return dst
	}
	return declaration{
		internalName: name, sqlName: name, size: 4, category: EnumCategory, labels: labels, parseBinary: read, appendBinary: write,
		parse:      func(_ Clock, t Type, text []byte) (Value, error) { return read(t, text) },
		appendText: func(dst []byte, t Type, v Value, _ Zone) []byte { return write(dst, t, v) },
	}
}
