package types

import (
	"unicode/utf8"

	"troupe/sql/sqlerr"
)

// NameOID is that of name.
const NameOID OID = 19

// Name is the type of identifiers. It is stored as text is, and so compares with it.
var Name = Of(NameOID)

const maxNameBytes = 63

func init() {
	declare(declaration{
		oid: NameOID, array: 1003, internalName: "name", sqlName: "name", size: maxNameBytes + 1, class: ClassText, category: StringCategory,
		parse: func(_ Clock, _ Type, text []byte) (Value, error) {
			return TextValue(string(ClipName(text))), CheckText(text)
		},
		appendText:   func(dst []byte, t Type, v Value, _ Zone) []byte { return appendBytes(dst, t, v) },
		appendBinary: appendBytes,
		parseBinary: func(_ Type, data []byte) (Value, error) {
			if len(data) > maxNameBytes {
				return Null, sqlerr.New(sqlerr.NameTooLong, "identifier too long")
			}
			return TextValue(string(data)), CheckText(data)
		},
	})
}

// ClipName returns as many of a text's first characters as fit a name.
func ClipName(text []byte) []byte {
	end := min(len(text), maxNameBytes)
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}
