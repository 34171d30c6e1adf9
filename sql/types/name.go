package types

import (
	"fmt"
	"slices"
	"strings"

	"troupe/sql/sqlerr"
)

// description is what pg_type says of a type.
type description struct {
	internalName, sqlName string
	size                  int16
}

var descriptions = map[OID]description{
	BoolOID:        {"bool", "boolean", 1},
	Int2OID:        {"int2", "smallint", 2},
	Int4OID:        {"int4", "integer", 4},
	Int8OID:        {"int8", "bigint", 8},
	Float4OID:      {"float4", "real", 4},
	Float8OID:      {"float8", "double precision", 8},
	NumericOID:     {"numeric", "numeric", -1},
	TextOID:        {"text", "text", -1},
	VarcharOID:     {"varchar", "character varying", -1},
	CharOID:        {"bpchar", "character", -1},
	DateOID:        {"date", "date", 4},
	TimestampOID:   {"timestamp", "timestamp without time zone", 8},
	TimestamptzOID: {"timestamptz", "timestamp with time zone", 8},
	IntervalOID:    {"interval", "interval", 16},
	ObjectIDOID:    {"oid", "oid", 4},
	RegclassOID:    {"regclass", "regclass", 4},
	UnknownOID:     {"unknown", "unknown", -2},
}

// missingTypes are PostgreSQL's types that Troupe lacks.
var missingTypes = strings.Fields(`aclitem bigserial bit box bytea char cid cidr circle datemultirange daterange
	inet int2vector int4multirange int4range int8multirange int8range json jsonb jsonpath line lseg macaddr macaddr8
	money name nummultirange numrange oidvector path pg_lsn pg_snapshot point polygon record refcursor
	regcollation regconfig regdictionary regnamespace regoper regoperator regproc regprocedure regrole regtype
	serial serial2 serial4 serial8 smallserial tid time timetz tsmultirange tsquery tsrange
	tstzmultirange tstzrange tsvector txid_snapshot unknown uuid varbit void xid xid8 xml`)

// ByOID returns a type without a modifier, and whether Troupe has it.
func ByOID(oid OID) (Type, bool) {
	_, ok := descriptions[oid]
	return Type{oid, NoMod}, ok
}

// Lookup returns the type that has an internal name, such as "int4", with the modifiers that the
// grammar gives for it. Those of an interval are a mask of its fields and then a precision.
func Lookup(name string, mods []int32) (Type, error) {
	if slices.Contains(missingTypes, name) {
		return Unknown, sqlerr.Unsupported("type %s", name)
	}
	for oid, d := range descriptions {
		if d.internalName == name {
			return Type{oid, NoMod}.withModifiers(mods)
		}
	}
	return Unknown, sqlerr.New(sqlerr.UndefinedObject, `type "%s" does not exist`, name)
}

// InternalName returns pg_type's typname, such as "int4".
func (t Type) InternalName() string { return descriptions[t.OID].internalName }

// Size returns pg_type's typlen: the bytes of a value in PostgreSQL, or less than 0 if they vary.
func (t Type) Size() int16 { return descriptions[t.OID].size }

// String returns the name that format_type gives, such as "character varying(10)".
func (t Type) String() string {
	d, ok := descriptions[t.OID]
	switch {
	case !ok:
		return "???"
	case t.Mod == NoMod:
		return d.sqlName
	}
	switch t.OID {
	case NumericOID:
		precision, scale := t.NumericBounds()
		return fmt.Sprintf("numeric(%d,%d)", precision, scale)
	case VarcharOID, CharOID:
		return fmt.Sprintf("%s(%d)", d.sqlName, t.Length())
	case TimestampOID:
		return fmt.Sprintf("timestamp(%d) without time zone", t.Mod)
	case TimestamptzOID:
		return fmt.Sprintf("timestamp(%d) with time zone", t.Mod)
	case IntervalOID:
		fields, precision := t.intervalBounds()
		if precision == anyPrecision {
			return "interval" + fieldClauses[fields]
		}
		return fmt.Sprintf("interval%s(%d)", fieldClauses[fields], precision)
	}
	return d.sqlName
}
