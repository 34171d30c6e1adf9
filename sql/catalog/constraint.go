package catalog

// DefaultIndexMethod is that of an index whose Method is empty.
const DefaultIndexMethod = "btree"

// Index lets a scan find rows by some columns, and may keep them unique. It has no storage
// of its own: each row group sorts itself by the columns when it is first searched.
type Index struct {
	Name string
	// Columns lists positions in the table.
	Columns []int
	// Included lists the positions that INCLUDE names. The index goes if one of them does.
	Included []int `cbor:",omitempty"`
	Unique   bool  `cbor:",omitempty"`
	// Constraint marks the index of a UNIQUE or PRIMARY KEY constraint, and Primary that of the latter.
	Constraint bool `cbor:",omitempty"`
	Primary    bool `cbor:",omitempty"`
	// NullsEqual is NULLS NOT DISTINCT.
	NullsEqual bool `cbor:",omitempty"`
	// Method is what USING named, unless that is the default. It is only for showing: one structure serves them all.
	Method string `cbor:",omitempty"`
	// Written is set if the index was not declared as just its Columns and Included. It is only for showing.
	Written *WrittenIndex `cbor:",omitempty"`
	// Inherits is the id of the index of the parent for which this one stands in a partition.
	// Placeholder says that it was made under ONLY, and is to become the next one like it that the partition is given.
	Inherits    uint64 `cbor:",omitempty"`
	Placeholder bool   `cbor:",omitempty"`
	// Comment is the constraint's. The index has its own, as an object.
	Comment string `cbor:",omitempty"`
}

// WrittenIndex is an index as it was declared. Its texts are as in a Check.
type WrittenIndex struct {
	// Elements has the keys, and then the columns of INCLUDE.
	Elements  []IndexElement
	Keys      int
	Predicate string `cbor:",omitempty"`
}

// IndexElement is a column or an expression of an index.
type IndexElement struct {
	Text                   string
	Descending, NullsFirst bool `cbor:",omitempty"`
}

// Texts returns the SQL that an index holds.
func (i Index) Texts() (texts []*string) {
	if i.Written == nil {
		return nil
	}
	for at := range i.Written.Elements {
		texts = append(texts, &i.Written.Elements[at].Text)
	}
	return append(texts, &i.Written.Predicate)
}

// Check is a CHECK constraint.
type Check struct {
	ID      uint64
	Comment string `cbor:",omitempty"`
	Name    string
	// Condition is a SELECT of an expression over the table's columns, named without the table.
	Condition string
	// NotValid says that older rows may break it.
	NotValid bool `cbor:",omitempty"`
}

// ForeignKey is a constraint on the table that refers.
type ForeignKey struct {
	ID      uint64
	Comment string `cbor:",omitempty"`
	Name    string
	Parent  Key
	// Columns and ParentColumns list positions, in this table and in the parent.
	Columns, ParentColumns []int
	OnDelete, OnUpdate     Action
	MatchFull              bool `cbor:",omitempty"`
	NotEnforced            bool `cbor:",omitempty"`
	// NotValid says that older rows may break it.
	NotValid bool `cbor:",omitempty"`
}

// Action is what happens to the rows that refer to a key when it goes.
type Action uint8

// The actions of ON DELETE and ON UPDATE.
const (
	NoAction Action = iota
	Restrict
	Cascade
	SetNull
	SetDefault
)

// Checks returns those of a table or domain.
func (o *Object) Checks() []Check {
	if o.Table != nil {
		return o.Table.Checks
	} else if o.Type != nil {
		return o.Type.Checks
	}
	return nil
}
