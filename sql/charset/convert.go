package charset

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Encoding is that of a client or a file. The zero value is UTF-8, which needs no conversion.
type Encoding struct{ *charmap.Charmap }

// Name returns PostgreSQL's name for the encoding.
func (e Encoding) Name() string {
	if e.Charmap == nil {
		return "UTF8"
	}
	var names []string
	for name, table := range encodings {
		if table == e.Charmap {
			names = append(names, name)
		}
	}
	return strings.Replace(strings.ToUpper(slices.Max(names)), "ISO8859", "ISO_8859_", 1)
}

// Decode returns text as UTF-8.
func (e Encoding) Decode(text []byte) ([]byte, error) {
	if e.Charmap == nil {
		return text, nil
	}
	decoded, err := e.NewDecoder().Bytes(text)
	// No single-byte encoding has the character that the decoder puts for a byte it lacks.
	if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
		return nil, sqlerr.New(sqlerr.UntranslatableCharacter, `a byte is no character in encoding "%s"`, e.Name())
	}
	return decoded, nil
}

// Encode converts, in place, the UTF-8 in a buffer from an offset on. A character that the encoding lacks is an error, and becomes a question mark.
func (e Encoding) Encode(buffer []byte, from int) (_ []byte, err error) {
	if e.Charmap == nil {
		return buffer, nil
	}
	encoded := buffer[:from]
	for _, r := range string(buffer[from:]) {
		c, ok := e.EncodeRune(r)
		if !ok {
			c, err = '?', sqlerr.New(sqlerr.UntranslatableCharacter, `character U+%04X has no equivalent in encoding "%s"`, r, e.Name())
		}
		encoded = append(encoded, c)
	}
	return encoded, err
}

// Message converts text that must get through, even if not whole.
func (e Encoding) Message(text string) string {
	encoded, _ := e.Encode([]byte(text), 0)
	return string(encoded)
}

// isText reports whether a type's binary form is text, but for a version byte that is ASCII too.
func isText(t types.Type) bool {
	return t.Class() == types.ClassText || t.Class() == types.ClassPadded || t.Category() == types.EnumCategory ||
		slices.Contains([]string{"json", "jsonb", "jsonpath"}, t.InternalName())
}

// checkNested refuses an array or a record in binary form whose text would need converting.
func (e Encoding) checkNested(t types.Type, data []byte) error {
	if t.Class() != types.ClassNested {
		return nil
	}
	value, err := types.ParseBinary(t, data)
	if err != nil || slices.ContainsFunc(types.AppendText(nil, t, value, types.Zone{}), func(c byte) bool { return c >= utf8.RuneSelf }) {
		return sqlerr.Unsupported(`a binary array or record with text that is not ASCII, in encoding "%s",`, e.Name())
	}
	return nil
}

// EncodeValue is Encode for a value in its text or binary form.
func (e Encoding) EncodeValue(buffer []byte, from int, t types.Type, binary bool) ([]byte, error) {
	switch {
	case e.Charmap == nil:
		return buffer, nil
	case !binary || isText(t):
		return e.Encode(buffer, from)
	}
	return buffer, e.checkNested(t, buffer[from:])
}

// ParseBinary is types.ParseBinary for a value whose text is in the encoding.
func (e Encoding) ParseBinary(t types.Type, data []byte) (_ types.Value, err error) {
	if e.Charmap != nil && isText(t) {
		data, err = e.Decode(data)
	} else if e.Charmap != nil {
		err = e.checkNested(t, data)
	}
	if err != nil {
		return types.Null, err
	}
	return types.ParseBinary(t, data)
}
