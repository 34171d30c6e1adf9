package format

import (
	"troupe/sql/types"
	"troupe/sql/vector"
)

// Writer returns a function that appends the text or binary form of a row that is not NULL. It keeps no state.
func Writer(t types.Type, binary bool, z types.Zone) func(dst []byte, v *vector.Vector, row int) []byte {
	switch class := t.Class(); {
	case class == types.ClassNumeric && binary:
		return func(dst []byte, v *vector.Vector, row int) []byte { return v.Decimal(row).AppendWire(dst) }
	case class == types.ClassNumeric:
		return func(dst []byte, v *vector.Vector, row int) []byte { return v.Decimal(row).Append(dst) }
	case class == types.ClassInterval && !binary:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return types.DecodeDuration(v.Bytes(row)).Append(dst)
		}
	case t == types.Regclass && binary:
		return func(dst []byte, v *vector.Vector, row int) []byte { return types.AppendBinary(dst, t, v.Value(row)) }
	case t == types.Regclass:
		return func(dst []byte, v *vector.Vector, row int) []byte { return types.AppendText(dst, t, v.Value(row), z) }
	case class > types.ClassNumeric:
		return func(dst []byte, v *vector.Vector, row int) []byte { return append(dst, v.Bytes(row)...) }
	case binary:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return types.AppendBinary(dst, t, types.Value{Word: v.Words[row]})
		}
	}
	return func(dst []byte, v *vector.Vector, row int) []byte {
		return types.AppendText(dst, t, types.Value{Word: v.Words[row]}, z)
	}
}
