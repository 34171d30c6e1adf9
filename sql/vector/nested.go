package vector

import "troupe/sql/types"

// Array opens row i of a vector of arrays.
func (v *Vector) Array(i int) types.Array { return types.ReadArray(v.Bytes(i)) }

// Record opens row i of a vector of records.
func (v *Vector) Record(i int) types.Items { return types.ReadRecord(v.Bytes(i)) }

// AppendItem adds a row that holds a copy of an element or field.
func (v *Vector) AppendItem(items types.Items, i int) {
	switch {
	case items.IsNull(i):
		v.AppendNull()
	case v.Class == types.ClassNumeric:
		v.AppendDecimal(types.DecodeDecimal(items.Bytes(i)))
	case v.HasSpans():
		v.AppendBytes(items.Bytes(i))
	default:
		v.AppendWord(items.Word(i))
	}
}

// AddTo adds row i to an array or record that is being built.
func (v *Vector) AddTo(b *types.Builder, i int) {
	switch {
	case v.IsNull(i):
		b.AddNull()
	case v.HasSpans():
		b.AddBytes(v.Bytes(i))
	case v.Class == types.ClassNumeric:
		var buffer [32]byte
		b.AddBytes(v.Decimal(i).Encode(buffer[:0]))
	default:
		b.AddWord(v.Words[i])
	}
}
