package types

import (
	"slices"
	"strings"

	"troupe/sql/sqlerr"
)

// Category groups the types among which resolution may choose. It is pg_type's typcategory.
type Category byte

// The categories.
const (
	ArrayCategory     Category = 'A'
	CompositeCategory Category = 'C'
	EnumCategory      Category = 'E'
	BooleanCategory   Category = 'B'
	DatetimeCategory  Category = 'D'
	NumberCategory    Category = 'N'
	StringCategory    Category = 'S'
	TimespanCategory  Category = 'T'
	UserCategory      Category = 'U'
	UnknownCategory   Category = 'X'
)

// declaration is all that is particular to one type.
type declaration struct {
	// array is the OID of an array of the type.
	oid, array OID
	// internalName and size are pg_type's typname and typlen. sqlName is what format_type gives.
	internalName, sqlName string
	size                  int16
	class                 Class
	category              Category
	// preferred marks the type that resolution leans to in its category.
	preferred bool
	// unordered marks a type that has no equality and no order.
	unordered bool
	// These mark a type whose text form depends on the session when it is read, and when it is written.
	sessionInput, sessionOutput bool

	// These describe an array, a record, an enum and a domain. depth counts the levels of records and arrays.
	element         Type
	fields          []Field
	depth           int
	labels          []Label
	domain          OID
	underlyingShape string
	// subtype is that of a range's bounds.
	subtype Type

	// withModifiers and modifiedName are nil for a type that takes no modifier.
	withModifiers func(t Type, mods []int32) (Type, error)
	modifiedName  func(t Type) string

	// The readers apply the type's modifier as an assignment does. The writers never get a NULL.
	parse        func(c Clock, t Type, text []byte) (Value, error)
	appendText   func(dst []byte, t Type, v Value, z Zone) []byte
	parseBinary  func(t Type, data []byte) (Value, error)
	appendBinary func(dst []byte, t Type, v Value) []byte
}

// The declarations are made while the package initializes, and only read afterwards.
var (
	declared   [6200]*declaration
	byName     = map[string]Type{}
	undeclared = declaration{sqlName: "???"}
)

func declare(d declaration) {
	declared[d.oid] = &d
	if d.oid != UnknownOID {
		byName[d.internalName] = Of(d.oid)
	}
	if d.array != 0 {
		declare(arrayDeclaration(Of(d.oid)))
	}
}

func (t Type) declaration() *declaration {
	if t.Shape != "" {
		return declarationOfShape(t.Shape)
	}
	if int(t.OID) < len(declared) && declared[t.OID] != nil {
		return declared[t.OID]
	}
	return &undeclared
}

// Declared lists all built-in types, in the order of their OIDs.
func Declared() (all []Type) {
	for _, d := range declared {
		if d != nil {
			all = append(all, Of(d.oid))
		}
	}
	return all
}

// Builtins lists the declared types that are not arrays, records or ranges, in the order of their OIDs.
func Builtins() (all []Type) {
	for _, d := range declared {
		if d != nil && d.oid != UnknownOID && d.class != ClassNested {
			all = append(all, Of(d.oid))
		}
	}
	return all
}

// postgresTypes are PostgreSQL's other types, which are refused as unsupported.
var postgresTypes = strings.Fields(`bigserial box cid circle datemultirange int4multirange int8multirange line lseg macaddr macaddr8 money
	nummultirange path pg_lsn pg_snapshot point polygon regconfig regdictionary serial serial2 serial4
	serial8 smallserial tid tsmultirange tsquery tstzmultirange tsvector txid_snapshot unknown xid8 xml`)

// ByOID returns a type without a modifier, and whether Troupe has it.
func ByOID(oid OID) (Type, bool) { return Of(oid), Of(oid).declaration() != &undeclared }

// Lookup returns the type that has an internal name, such as "int4", with the modifiers that the
// grammar gives for it. Those of an interval are a mask of its fields and then a precision.
func Lookup(name string, mods []int32) (Type, error) {
	t, found := byName[name]
	switch {
	case !found && slices.Contains(postgresTypes, name):
		return Unknown, sqlerr.Unsupported("type %s", name)
	case !found:
		return Unknown, sqlerr.New(sqlerr.UndefinedObject, `type "%s" does not exist`, name)
	case len(mods) == 0:
		return t, nil
	case t.declaration().withModifiers == nil:
		return Unknown, sqlerr.New(sqlerr.SyntaxError, `type modifier is not allowed for type "%s"`, name)
	}
	return t.declaration().withModifiers(t, mods)
}

// Class returns the type's class.
func (t Type) Class() Class { return t.declaration().class }

// Category returns the type's category.
func (t Type) Category() Category { return t.declaration().category }

// IsPreferred reports whether resolution leans to the type within its category.
func (t Type) IsPreferred() bool { return t.declaration().preferred }

// IsOrdered reports whether values can be compared, and so sorted, grouped and hashed.
func (t Type) IsOrdered() bool { return !t.declaration().unordered }

// CheckOrdered refuses a type whose values cannot be compared. What is "an equality" or "an ordering".
func (t Type) CheckOrdered(what string) error {
	if t.IsOrdered() {
		return nil
	}
	return sqlerr.New(sqlerr.UndefinedFunction, "could not identify %s operator for type %s", what, t.Base())
}

// InputNeedsSession reports whether the same text may be read as different values in different statements.
func (t Type) InputNeedsSession() bool { return t.declaration().sessionInput }

// OutputNeedsSession reports whether a value's text depends on the session's settings.
func (t Type) OutputNeedsSession() bool { return t.declaration().sessionOutput }

// InternalName returns pg_type's typname, such as "int4".
func (t Type) InternalName() string { return t.declaration().internalName }

// Size returns pg_type's typlen: the bytes of a value in PostgreSQL, or less than 0 if they vary.
func (t Type) Size() int16 { return t.declaration().size }

// String returns the name that format_type gives, such as "character varying(10)".
func (t Type) String() string {
	if d := t.declaration(); t.Mod != NoMod && d.modifiedName != nil {
		return d.modifiedName(t)
	}
	return t.declaration().sqlName
}
