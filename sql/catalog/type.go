package catalog

import (
	"regexp"
	"slices"
	"strings"

	"troupe/sql/types"
)

// Type is an enum, a composite type or a domain. Whatever has the type holds a copy of Of, so a change must reach them all.
type Type struct {
	Of types.Type
	// The rest is for a domain. Over may be another domain, whose constraints then hold too.
	Over    types.Type `cbor:",omitzero"`
	NotNull bool       `cbor:",omitempty"`
	// Default is as in a Column. Checks call the value "value", and are in the order of their names.
	Default string  `cbor:",omitempty"`
	Checks  []Check `cbor:",omitempty"`
}

// FindCheck returns the position of a constraint in Checks, or -1.
func (t *Type) FindCheck(name string) int {
	return slices.IndexFunc(t.Checks, func(check Check) bool { return check.Name == name })
}

// firstTypeOID is above every OID of PostgreSQL's own.
const firstTypeOID = 1 << 20

// TypeOID returns the OID of the type that the object is, or of its rows. The next is that of the type's arrays.
func (o *Object) TypeOID() types.OID {
	if o.IsExtension() {
		return o.Type.Of.OID
	}
	return types.OID(firstTypeOID + 2*o.ID)
}

// IsExtension reports whether the object is the name that CREATE EXTENSION has given a built-in type.
func (o *Object) IsExtension() bool { return o.Type != nil && o.Type.Of == types.Embedding }

// Extension returns the object of a database that IsExtension, or nil.
func (c *Catalog) Extension(database string) *Object {
	all := c.Inside(Key{Database: database})
	if at := slices.IndexFunc(all, (*Object).IsExtension); at >= 0 {
		return all[at]
	}
	return nil
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// TypeName returns the name by which the type of a key is shown.
func (k Key) TypeName() string {
	quoted := func(name string) string {
		if plainName.MatchString(name) {
			return name
		}
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	if k.Schema == "public" || k.Temporary() {
		return quoted(k.Name)
	}
	return quoted(k.Schema) + "." + quoted(k.Name)
}

// IsType reports whether the object's name is that of a type, as those of tables and views are.
func (o *Object) IsType() bool { return o.Type != nil || o.Table != nil || o.View != nil }

// AsType returns the type that an object is, or that of a relation's rows.
func (o *Object) AsType() types.Type {
	if o.Type != nil {
		return o.Type.Of
	}
	var fields []types.Field
	for _, col := range o.Columns() {
		fields = append(fields, types.Field{Name: col.Name, Type: col.Type})
	}
	return types.CompositeOf(o.TypeOID(), o.Key.TypeName(), fields)
}

// Types returns the types that an object's definition holds.
func (o *Object) Types() (held []*types.Type) {
	if o.Type != nil {
		return []*types.Type{&o.Type.Of, &o.Type.Over}
	} else if o.Routine != nil {
		for i := range o.Routine.Arguments {
			held = append(held, &o.Routine.Arguments[i].Type)
		}
		return append(held, &o.Routine.Result)
	} else if !o.IsType() {
		return nil
	}
	for i := range o.Columns() {
		held = append(held, &o.Columns()[i].Type)
	}
	for i := 0; o.IsMaterialized() && i < len(o.Table.Materialized.State); i++ {
		held = append(held, &o.Table.Materialized.State[i].Type)
	}
	for i := range o.Table.PartitionKeys() {
		held = append(held, &o.Table.Partitioning.Keys[i].Type)
	}
	return held
}

// TypeByOID returns the object that has a TypeOID, or nil.
func (c *Catalog) TypeByOID(oid types.OID) *Object {
	if o := c.ByID(uint64(oid-firstTypeOID) / 2); o != nil && o.IsType() && o.TypeOID() == oid {
		return o
	}
	return nil
}

// TypeOf returns the type that has an OID now, which may be built in or an array.
func (c *Catalog) TypeOf(oid types.OID) (types.Type, bool) {
	if oid < firstTypeOID {
		return types.ByOID(oid)
	} else if o := c.TypeByOID(oid); o != nil {
		return o.AsType(), true
	} else if o := c.TypeByOID(oid - 1); o != nil {
		return types.ArrayOf(o.AsType()), true
	}
	return types.Unknown, false
}
