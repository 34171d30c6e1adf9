package commit

import "slices"

// Validator makes serializable transactions equivalent to running one at a time: each writer at
// its commit, and each reader at its snapshot. It works on whole tables, which are named by a T.
type Validator[T comparable] struct {
	// clock counts the writers that have finished, and changed has its reading at each table's last change.
	clock   uint64
	changed map[T]uint64
	// committing has those that have been validated, and are not yet visible.
	committing []*Footprint[T]
}

// Footprint is what a transaction has touched.
type Footprint[T comparable] struct {
	// Read is nil unless the transaction is serializable. Snapshot is the clock at its snapshot, if it keeps one.
	Read, Written map[T]bool
	Snapshot      uint64
}

// Now returns the clock, for a snapshot that is being taken.
func (v *Validator[T]) Now() uint64 { return v.clock }

// Validate reports whether a transaction may commit. If so, Finish must follow.
func (v *Validator[T]) Validate(f *Footprint[T]) bool {
	if len(f.Written) == 0 {
		return true
	}
	for table := range f.Read {
		if v.ChangedSince(table, f) || slices.ContainsFunc(v.committing, func(other *Footprint[T]) bool { return other.Written[table] }) {
			return false
		}
	}
	// One that has read a table must also become visible before this one's change of it does.
	for table := range f.Written {
		if f.Read != nil && slices.ContainsFunc(v.committing, func(other *Footprint[T]) bool { return other.Read[table] }) {
			return false
		}
	}
	v.committing = append(v.committing, f)
	return true
}

// Finish notes a transaction's outcome, at the moment that snapshots start to show it.
func (v *Validator[T]) Finish(f *Footprint[T], committed bool) {
	v.committing = slices.DeleteFunc(v.committing, func(other *Footprint[T]) bool { return other == f })
	if !committed || len(f.Written) == 0 {
		return
	}
	if v.clock++; v.changed == nil {
		v.changed = map[T]uint64{}
	}
	for table := range f.Written {
		v.changed[table] = v.clock
	}
}

// Forget drops a table that no transaction can have read any more.
func (v *Validator[T]) Forget(table T) { delete(v.changed, table) }

// ChangedSince reports whether a table has been changed after the snapshot of a transaction.
func (v *Validator[T]) ChangedSince(table T, f *Footprint[T]) bool {
	return v.changed[table] > f.Snapshot
}
