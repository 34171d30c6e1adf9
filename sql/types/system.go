package types

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"

	"troupe/sql/sqlerr"
)

// InternalCategory is that of the types that only the system catalogs use.
const InternalCategory Category = 'Z'

// The types of the system catalogs' columns.
var (
	// Letter is "char": one byte, or none for its zero.
	Letter = Of(18)
	// Int2Vector and OIDVector are arrays whose first subscript is 0.
	Int2Vector, OIDVector = Of(22), Of(30)
	// NodeTree is pg_node_tree. It holds SQL text.
	NodeTree = Of(194)
	// ACLItem is held as its text, which names the roles.
	ACLItem = Of(1033)
)

// ACLItemText matches an aclitem's grantee, privileges and grantor.
var ACLItemText = regexp.MustCompile(`^(\w*|"(?:[^"]|"")+")=((?:[arwdDxtXUCTcsA]\*?)*)/(\w+|"(?:[^"]|"")+")$`)

func init() {
	asItIs := func(dst []byte, t Type, v Value, _ Zone) []byte { return appendBytes(dst, t, v) }
	declare(declaration{
		oid: Letter.OID, array: 1002, internalName: "char", sqlName: `"char"`, size: 1, class: ClassBytes, category: InternalCategory,
		parse: parseLetter, appendText: appendLetter,
		parseBinary: func(_ Type, data []byte) (Value, error) {
			if err := checkBinarySize(data, 1); err != nil {
				return Null, err
			}
			return LetterValue(data[0]), nil
		},
		appendBinary: func(dst []byte, _ Type, v Value) []byte { return append(dst, (v.Bytes + "\x00")[0]) },
	})
	readItem := func(_ Type, text []byte) (Value, error) {
		if !ACLItemText.Match(text) {
			return Null, invalidSyntax(sqlerr.InvalidTextRepresentation, "aclitem", string(text))
		}
		return TextValue(string(text)), CheckText(text)
	}
	declare(declaration{
		oid: ACLItem.OID, array: 1034, internalName: "aclitem", sqlName: "aclitem", size: 16, class: ClassBytes, category: UserCategory,
		parse:      func(_ Clock, t Type, text []byte) (Value, error) { return readItem(t, text) },
		appendText: asItIs, parseBinary: readItem, appendBinary: appendBytes,
	})
	refused := sqlerr.New(sqlerr.FeatureNotSupported, "cannot accept a value of type pg_node_tree")
	declare(declaration{
		oid: NodeTree.OID, internalName: "pg_node_tree", sqlName: "pg_node_tree", size: -1, class: ClassBytes, category: InternalCategory,
		parse:       func(Clock, Type, []byte) (Value, error) { return Null, refused },
		parseBinary: func(Type, []byte) (Value, error) { return Null, refused },
		appendText:  asItIs, appendBinary: appendBytes,
	})
	for _, d := range []declaration{
		{oid: Int2Vector.OID, internalName: "int2vector", element: Int2},
		{oid: OIDVector.OID, internalName: "oidvector", element: ObjectID},
	} {
		d.sqlName, d.size, d.class, d.category, d.depth = d.internalName, -1, ClassNested, ArrayCategory, 1
		d.parse, d.appendText, d.parseBinary, d.appendBinary = parseVector, appendVector, parseBinaryArray, appendBinaryArray
		declare(d)
	}
}

// LetterValue returns a "char".
func LetterValue(letter byte) Value {
	if letter == 0 {
		return Value{}
	}
	return Value{Bytes: string([]byte{letter})}
}

func parseLetter(_ Clock, _ Type, text []byte) (Value, error) {
	if len(text) == 0 {
		return Value{}, nil
	} else if len(text) == 4 && text[0] == '\\' {
		if code, err := strconv.ParseUint(string(text[1:]), 8, 8); err == nil {
			return LetterValue(byte(code)), nil
		}
	}
	return LetterValue(text[0]), nil
}

func appendLetter(dst []byte, _ Type, v Value, _ Zone) []byte {
	if v.Bytes >= "\x80" {
		return fmt.Appendf(dst, `\%03o`, v.Bytes[0])
	}
	return append(dst, v.Bytes...)
}

// VectorValue returns an int2vector or an oidvector.
func VectorValue(numbers ...Value) Value {
	var b Builder
	for _, n := range numbers {
		b.Add(ClassInt, n)
	}
	return Value{Bytes: string(b.AppendArray(nil, ClassInt, Dimension{Length: len(numbers)}))}
}

func parseVector(c Clock, t Type, text []byte) (Value, error) {
	var numbers []Value
	for field := range bytes.FieldsSeq(text) {
		n, err := c.Parse(t.Element(), field)
		if err != nil {
			return Null, err
		}
		numbers = append(numbers, n)
	}
	return VectorValue(numbers...), nil
}

func appendVector(dst []byte, _ Type, v Value, _ Zone) []byte {
	for a, i := v.Array(), 0; i < a.Len(); i++ {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = strconv.AppendInt(dst, a.Word(i), 10)
	}
	return dst
}
