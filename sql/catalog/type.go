package catalog

import "troupe/sql/types"

// firstTypeOID is above every OID of PostgreSQL's own.
const firstTypeOID = 1 << 20

// TypeOID returns the OID of the type that the object is, or of its rows. The next is that of the type's arrays.
func (o *Object) TypeOID() types.OID { return types.OID(firstTypeOID + 2*o.ID) }

// RowType returns the type of a relation's rows.
func (o *Object) RowType() types.Type {
	var fields []types.Field
	for _, col := range o.Columns() {
		fields = append(fields, types.Field{Name: col.Name, Type: col.Type})
	}
	return types.CompositeOf(o.TypeOID(), o.Key.Name, fields)
}
