package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"troupe/sql/sqlerr"
)

// The OIDs of records that have no named type, and of their arrays.
const (
	RecordOID      OID = 2249
	RecordArrayOID OID = 2287
)

// Record is a record whose fields are not known. As a parameter it takes any record, and as the
// result of a function it stands for the column definition list of the call.
var Record = Of(RecordOID)

// Each level of nesting doubles the quotes in a record's text, and can double the size of its type.
const (
	maxRecordDepth = 16
	maxShapeBytes  = 1 << 20
)

// Field is a field of a record.
type Field struct {
	Name string
	Type Type
}

func init() {
	d := recordDeclaration(&shapeReader{"0:"})
	d.oid, d.array = RecordOID, RecordArrayOID
	declare(d)
}

// RecordOf returns the type of records that have no named type.
func RecordOf(fields ...Field) Type { return CompositeOf(RecordOID, "", fields) }

// CompositeOf returns a named type of records. A field of a domain gets the underlying type.
func CompositeOf(oid OID, name string, fields []Field) Type {
	shape := shapeWriter{recordShape}.text(name)
	for _, f := range fields {
		shape = shape.text(f.Name).typ(f.Type.Underlying())
	}
	return Type{OID: oid, Mod: NoMod, Shape: string(shape)}
}

// CheckNesting refuses a record type that is too deep or too large.
func (t Type) CheckNesting() error {
	if len(t.Shape) > maxShapeBytes || t.declaration().depth > maxRecordDepth {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a record type may be nested %d levels deep, and take %d bytes to describe", maxRecordDepth, maxShapeBytes)
	}
	return nil
}

// CheckNestedSize refuses a deeply nested value of so many bytes that its text could pass 1 GB, since writing text cannot fail.
func (t Type) CheckNestedSize(bytes int) error {
	const shallow, maxTextBytes = 3, 1 << 30
	if bytes <= maxTextBytes>>(maxRecordDepth+1) {
		return nil
	} else if depth := t.declaration().depth; depth > shallow && bytes > maxTextBytes>>depth {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a value that is nested %d levels deep may take %d bytes", depth, maxTextBytes>>depth)
	}
	return nil
}

// IsRecord reports whether the type is a record, named or not.
func (t Type) IsRecord() bool { return t.Category() == CompositeCategory }

// Fields returns those of a record, which the caller must not change. One that was a bare literal is Unknown, and holds text.
func (t Type) Fields() []Field { return t.declaration().fields }

// LacksFieldName reports whether a record, at any level of the type, has a field with no name.
func (t Type) LacksFieldName() bool {
	if t.IsArray() {
		return t.Element().LacksFieldName()
	}
	return slices.ContainsFunc(t.Fields(), func(f Field) bool { return f.Name == "" || f.Type.LacksFieldName() })
}

func recordDeclaration(r *shapeReader) declaration {
	name := cmp.Or(r.text(), "record")
	d := declaration{
		internalName: name, sqlName: name, size: -1, class: ClassNested, category: CompositeCategory, depth: 1,
		parse: parseRecord, appendText: appendRecord, parseBinary: parseBinaryRecord, appendBinary: appendBinaryRecord,
	}
	for r.rest != "" {
		f := Field{r.text(), r.typ()}
		of := f.Type.declaration()
		d.fields, d.depth = append(d.fields, f), max(d.depth, of.depth+1)
		d.unordered, d.sessionInput, d.sessionOutput = d.unordered || of.unordered, d.sessionInput || of.sessionInput, d.sessionOutput || of.sessionOutput
	}
	return d
}

var errAnonymousInput = sqlerr.New(sqlerr.FeatureNotSupported, "input of anonymous composite types is not implemented")

func parseRecord(c Clock, t Type, text []byte) (Value, error) {
	if t.OID == RecordOID {
		return Null, errAnonymousInput
	}
	malformed := func(detail string) (Value, error) {
		return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed record literal: "%s"`, text).WithDetail("%s", detail)
	}
	rest, ok := bytes.CutPrefix(bytes.TrimLeft(text, whitespace), []byte("("))
	if !ok {
		return malformed("Missing left parenthesis.")
	}
	var b Builder
	for i, f := range t.Fields() {
		if i > 0 {
			if rest, ok = bytes.CutPrefix(rest, []byte(",")); !ok {
				return malformed("Too few columns.")
			}
		}
		field, length := scanField(rest, ",)")
		if length < 0 {
			return malformed("Unexpected end of input.")
		} else if rest = rest[length:]; length == 0 {
			b.AddNull()
			continue
		}
		v, err := c.Parse(f.Type, field)
		if err != nil {
			return Null, err
		}
		b.Add(f.Type.Class(), v)
	}
	if rest, ok = bytes.CutPrefix(rest, []byte(")")); !ok {
		return malformed("Too many columns.")
	} else if len(bytes.TrimLeft(rest, whitespace)) > 0 {
		return malformed("Junk after right parenthesis.")
	}
	return Value{Bytes: string(b.AppendRecord(nil, t.Fields()))}, nil
}

// scanField unquotes the field at the start of text. The length is -1 if none of the ends follows it.
func scanField(text []byte, ends string) (field []byte, length int) {
	for i, quoted := 0, false; i < len(text); i++ {
		switch c, more := text[i], i+1 < len(text); {
		case more && (c == '\\' || c == '"' && quoted && text[i+1] == '"'):
			i++
			field = append(field, text[i])
		case c == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(ends, c) >= 0:
			return field, i
		default:
			field = append(field, c)
		}
	}
	return nil, -1
}

func appendRecord(dst []byte, t Type, v Value, z Zone) []byte {
	items := v.Record()
	dst = append(dst, '(')
	for i, f := range t.Fields() {
		if i > 0 {
			dst = append(dst, ',')
		}
		if items.IsNull(i) {
			continue
		}
		start := len(dst)
		if dst = AppendText(dst, f.Type, items.Value(i), z); len(dst) == start || bytes.ContainsAny(dst[start:], `"\(),`+whitespace) {
			dst = quoteFrom(dst, start, fieldEscapes)
		}
	}
	return append(dst, ')')
}

var fieldEscapes = strings.NewReplacer(`"`, `""`, `\`, `\\`)

// quoteFrom puts the end of dst in double quotes.
func quoteFrom(dst []byte, start int, escapes *strings.Replacer) []byte {
	escaped := escapes.Replace(string(dst[start:]))
	return append(append(append(dst[:start], '"'), escaped...), '"')
}

func parseBinaryRecord(t Type, data []byte) (Value, error) {
	if t.OID == RecordOID {
		return Null, errAnonymousInput
	}
	r, fields := binaryReader{rest: data}, t.Fields()
	if count := r.int32(); r.err == nil && count != len(fields) {
		return Null, sqlerr.New(sqlerr.DatatypeMismatch, "wrong number of columns: %d, expected %d", count, len(fields))
	}
	var b Builder
	for _, f := range fields {
		r.checkType(f.Type)
		b.Add(f.Type.Class(), r.item(f.Type))
	}
	return Value{Bytes: string(b.AppendRecord(nil, fields))}, cmp.Or(r.finish(), t.CheckNestedSize(b.Size()))
}

func appendBinaryRecord(dst []byte, t Type, v Value) []byte {
	items := v.Record()
	dst = binary.BigEndian.AppendUint32(dst, uint32(items.Len()))
	for i, f := range t.Fields() {
		dst = appendBinaryItem(binary.BigEndian.AppendUint32(dst, uint32(f.Type.OID)), f.Type, items.Value(i))
	}
	return dst
}
