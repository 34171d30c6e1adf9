package types

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// A Shape is a letter for the kind of type, and then parts, each as its length in decimal, a colon
// and its text. The catalog stores it, so it is frozen. A type among the parts is three: OID, Mod and Shape.
const (
	arrayShape  = 'a' // the element type
	recordShape = 'r' // the name, which may be empty, and then each field's name and type
	enumShape   = 'e' // the name, and then each label and its word
	domainShape = 'd' // the name, the domain's own OID, and the underlying type
)

type shapeWriter []byte

func (w shapeWriter) text(s string) shapeWriter { return fmt.Appendf(w, "%d:%s", len(s), s) }

func (w shapeWriter) number(n int64) shapeWriter { return w.text(strconv.FormatInt(n, 10)) }

func (w shapeWriter) typ(t Type) shapeWriter {
	return w.number(int64(t.OID)).number(int64(t.Mod)).text(t.Shape)
}

type shapeReader struct{ rest string }

func (r *shapeReader) text() string {
	digits, rest, _ := strings.Cut(r.rest, ":")
	length, _ := strconv.Atoi(digits)
	r.rest = rest[length:]
	return rest[:length]
}

func (r *shapeReader) number() int64 {
	n, _ := strconv.ParseInt(r.text(), 10, 64)
	return n
}

func (r *shapeReader) typ() Type {
	return Type{OID: OID(r.number()), Mod: int32(r.number()), Shape: r.text()}
}

// shapes has the declaration of each Shape that was met lately, and shapeBytes about their size.
var (
	shapes     sync.Map
	shapeBytes atomic.Int64
)

const maxCachedShapeBytes = 4 << 20

func declarationOfShape(shape string) *declaration {
	if d, ok := shapes.Load(shape); ok {
		return d.(*declaration)
	}
	var d declaration
	switch r := (&shapeReader{shape[1:]}); shape[0] {
	case arrayShape:
		d = arrayDeclaration(r.typ())
	case recordShape:
		d = recordDeclaration(r)
	case enumShape:
		d = enumDeclaration(r)
	case domainShape:
		d = domainDeclaration(r)
	}
	const declarationBytes = 256
	if shapeBytes.Add(int64(len(shape)+declarationBytes)) > maxCachedShapeBytes {
		shapeBytes.Store(0)
		shapes.Clear()
	}
	shapes.Store(shape, &d)
	return &d
}

// DomainOf returns a domain. It has the OID and the modifier of the underlying type, which is all
// that a client or a kernel needs to see; its constraints are in the catalog, under its own OID.
func DomainOf(oid OID, name string, over Type) Type {
	over = over.Underlying()
	return Type{OID: over.OID, Mod: over.Mod, Shape: string(shapeWriter{domainShape}.text(name).number(int64(oid)).typ(over))}
}

func domainDeclaration(r *shapeReader) declaration {
	name, oid, over := r.text(), OID(r.number()), r.typ()
	d := *over.declaration()
	d.sqlName, d.modifiedName, d.withModifiers, d.domain, d.underlyingShape = name, nil, nil, oid, over.Shape
	return d
}

// Domain returns a domain's own OID, or 0 for any other type.
func (t Type) Domain() OID {
	if t.Shape == "" || t.Shape[0] != domainShape {
		return 0
	}
	return t.declaration().domain
}

// OwnOID returns the OID under which pg_type has the type.
func (t Type) OwnOID() OID { return cmp.Or(t.Domain(), t.OID) }

// Underlying returns the type that a domain is over, or any other type itself.
func (t Type) Underlying() Type {
	if t.Domain() != 0 {
		t.Shape = t.declaration().underlyingShape
	}
	return t
}

// Mentions reports whether the type is, or is built from, the type of the catalog that has an OID.
func (t Type) Mentions(oid OID) bool {
	switch {
	case t.Shape == "":
		return t.OID == oid || t.IsArray() && t.Element().OID == oid
	case t.OID == oid || t.Domain() == oid:
		return true
	case t.IsArray():
		return t.Element().Mentions(oid)
	}
	return slices.ContainsFunc(t.Fields(), func(f Field) bool { return f.Type.Mentions(oid) })
}

// Redefined returns the type with a new definition wherever it mentions an OID. Values must be held as before.
func (t Type) Redefined(oid OID, now Type) Type {
	switch {
	case !t.Mentions(oid):
		return t
	case cmp.Or(t.Domain(), t.OID) == oid:
		return now
	case t.Domain() != 0:
		return DomainOf(t.Domain(), t.String(), t.Underlying().Redefined(oid, now))
	case t.IsArray():
		return ArrayOf(t.Element().Redefined(oid, now))
	}
	fields := slices.Clone(t.Fields())
	for i, f := range fields {
		fields[i].Type = f.Type.Redefined(oid, now)
	}
	return CompositeOf(t.OID, (&shapeReader{t.Shape[1:]}).text(), fields)
}

// Renamed returns an enum, a named record or a domain with another name.
func (t Type) Renamed(name string) Type {
	r := shapeReader{t.Shape[1:]}
	r.text()
	t.Shape = string(shapeWriter(t.Shape[:1]).text(name)) + r.rest
	return t
}
