package logical

import (
	"troupe/sql/catalog"
)

// ClaimKind is what a statement does to a stored row. Each kind includes those before it.
type ClaimKind uint8

// ForShare and ForUpdate lock the row until the transaction ends. Replace and Delete remove it,
// and Replace is followed by the insertion of its next version.
const (
	ForShare ClaimKind = iota + 1
	ForUpdate
	Replace
	Delete
)

// WaitPolicy says what a claim does about a row that another transaction holds.
type WaitPolicy uint8

// The policies of FOR UPDATE.
const (
	Wait WaitPolicy = iota
	NoWait
	SkipLocked
)

// PriorColumnBit, in a column's id, names the value that the column had before an update.
const PriorColumnBit = 1 << 30

// Write describes an OpClaim or an OpInsert. It names no column of the query, so plans carry it as it is.
type Write struct {
	Table *catalog.Table
	// Name is the table's, as resolved.
	Name catalog.Key `cbor:"-"`
	// Counted says that the rows count in the statement's command tag.
	Counted bool `cbor:"-"`
	// Command is "MERGE" or "ON CONFLICT DO UPDATE" if meeting a row twice is an error.
	Command string `cbor:",omitempty"`

	Claim ClaimKind  `cbor:",omitempty"`
	Wait  WaitPolicy `cbor:",omitempty"`
	// Contested says that another part of the statement removes rows of the same replicated table.
	// The copies might differ in which part gets a row first, so both wanting one is an error.
	Contested bool `cbor:",omitempty"`

	// Assigned lists the columns that differ from those of the versions replaced, if there are any such.
	Assigned []int `cbor:",omitempty"`
	// Prior lists the columns whose old values are stored too, for foreign keys to follow.
	Prior []int `cbor:",omitempty"`
	// Unique lists the indexes whose keys must be checked, and Arbiters those of them that ON CONFLICT names.
	Unique, Arbiters []int `cbor:",omitempty"`
	// SkipRepeats drops a row whose key in an arbiter an earlier row has.
	SkipRepeats bool `cbor:",omitempty"`
}

// Changes makes a scan read what one command of the transaction did, and not the table.
type Changes struct {
	Command uint32
	// Deleted picks the rows that it deleted, in place of those that it wrote.
	Deleted bool
	// Span, if set, makes it compare the table before the command with the table now.
	Span Span `cbor:",omitempty"`
	// Rows is about how many are Added or Removed.
	Rows int64 `cbor:"-"`
}

// Span picks rows by whether a table had them before a command of the transaction, and whether it has them now.
type Span uint8

// Earlier rows are the Removed and the Kept ones.
const (
	Added Span = iota + 1
	Removed
	Kept
	Earlier
)

// Store makes a query insert its result, which has a column for each of the table's, and give no rows.
// The table must have no constraint but NOT NULL.
func (q *Query) Store(name catalog.Key, table *catalog.Table) {
	w := &Write{Table: table, Name: name, Counted: true}
	q.Root = &Node{Op: OpInsert, Inputs: []*Node{q.Root}, Write: w, Keys: q.Output}
	q.Output, q.Names, q.Writes = nil, nil, append(q.Writes, w)
}
