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
	case class == types.ClassText || class == types.ClassPadded:
		return func(dst []byte, v *vector.Vector, row int) []byte { return append(dst, v.Bytes(row)...) }
	case class == types.ClassInterval && !binary:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return types.DecodeDuration(v.Bytes(row)).Append(dst)
		}
	case binary:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return types.AppendBinary(dst, t, v.Value(row))
		}
	}
	return func(dst []byte, v *vector.Vector, row int) []byte {
		return types.AppendText(dst, t, v.Value(row), z)
	}
}
