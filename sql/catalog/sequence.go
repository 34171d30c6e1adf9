package catalog

import "troupe/sql/types"

// Sequence is a sequence's definition. Where it stands is kept apart, since that never rolls back.
type Sequence struct {
	// Generation names its counter. RESTART gives it a new one, which begins at First, and so can roll back.
	Generation Generation
	First      Position

	Type                       types.Type
	Start, Increment, Min, Max int64
	Cycle                      bool `cbor:",omitempty"`

	// Owner is the column with which it is dropped, and Identity says that it is a part of that column.
	Owner    Owner `cbor:",omitzero"`
	Identity bool  `cbor:",omitempty"`
}

// Owner is a column of a table in the sequence's schema, by ids. The zero value is none.
type Owner struct {
	Table  uint64
	Column uint32
}

// Position is where a sequence stands. Unless Called, Value is still to be handed out.
type Position struct {
	Value  int64
	Called bool
}

var sequenceColumns = []Column{{Name: "last_value", Type: types.Int8}, {Name: "log_cnt", Type: types.Int8}, {Name: "is_called", Type: types.Bool}}

// Left returns how many values can follow one before the sequence meets its bound.
func (s *Sequence) Left(value int64) uint64 {
	// The differences may exceed an int64, but never a uint64.
	switch {
	case s.Increment > 0 && value < s.Max:
		return uint64(s.Max-value) / uint64(s.Increment)
	case s.Increment < 0 && value > s.Min:
		return uint64(value-s.Min) / uint64(-s.Increment)
	}
	return 0
}
