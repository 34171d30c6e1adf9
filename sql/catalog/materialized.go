package catalog

import "slices"

// Materialized is what makes a table a materialized view. One that has been shared is never changed.
type Materialized struct {
	// Definition has no Columns: they are the table's.
	Definition View
	Populated  bool `cbor:",omitempty"`
	// Incremental says that the writers of its tables keep it current.
	Incremental bool `cbor:",omitempty"`
	// State has the columns that are stored for that, and that no user sees. The first is a hash, by which rows are found.
	State []Column `cbor:",omitempty"`
	// Schedule, if set, makes it a dynamic table, which a task refreshes. Paused says that the task is not active.
	Schedule string `cbor:",omitempty"`
	Paused   bool   `cbor:",omitempty"`
}

// IsMaterialized reports whether an object is a materialized view.
func (o *Object) IsMaterialized() bool { return o.Table != nil && o.Table.Materialized != nil }

// IsIncremental reports whether an object is an incremental materialized view.
func (o *Object) IsIncremental() bool { return o.IsMaterialized() && o.Table.Materialized.Incremental }

// Definition returns the query of a view or materialized view, or nil.
func (o *Object) Definition() *View {
	if o.IsMaterialized() {
		return &o.Table.Materialized.Definition
	}
	return o.View
}

// Reads reports whether an object's query names a relation.
func (o *Object) Reads(relation Key) bool {
	return o.Definition() != nil && slices.ContainsFunc(o.Definition().Uses, func(use Use) bool { return use.Resolved == relation })
}

// Whole returns a table as it is stored: for a materialized view, a plain one that has its hidden columns too.
func (t *Table) Whole() *Table {
	if t.Materialized == nil {
		return t
	}
	whole := t.Clone()
	if whole.Materialized = nil; len(t.Materialized.State) > 0 {
		whole.Columns = append(whole.Columns, t.Materialized.State...)
		whole.Indexes = append(whole.Indexes, Index{Name: t.Name, Columns: []int{len(t.Columns)}})
	}
	return whole
}
