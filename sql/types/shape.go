package types

import (
	"fmt"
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

// Underlying returns the type that a domain is over, or any other type itself.
func (t Type) Underlying() Type {
	if t.Domain() != 0 {
		t.Shape = t.declaration().underlyingShape
	}
	return t
}
