package plan

import (
	"troupe/sql/catalog"
	"troupe/sql/logical"
)

// Partitions is the part of a table's tree that a node may touch. Its expressions are as in logical.Partitions.
type Partitions struct {
	// Root is nil if the node's table is a leaf itself.
	Root   *Branch         `cbor:"1,keyasint,omitempty"`
	Leaves []Leaf          `cbor:"2,keyasint,omitempty"`
	Checks []*logical.Expr `cbor:"3,keyasint,omitempty"`
	Fences []logical.Fence `cbor:"4,keyasint,omitempty"`
	// Total is how many leaves the whole tree has.
	Total int `cbor:"-"`
}

// Branch is a partitioned table, with a Part for each bound of its division.
type Branch struct {
	logical.Division
	Name string
	// KeyNames has the parts of the key as they were written.
	KeyNames []string
	Parts    []Part
}

// Part is a branch or, if it has none, the leaf at a position.
type Part struct {
	_      struct{} `cbor:",toarray"`
	Branch *Branch
	Leaf   int
}

// Leaf is how a partition differs from the node's table. All positions are that table's.
type Leaf struct {
	ID          uint64              `cbor:"1,keyasint"`
	Generation  catalog.Generation  `cbor:"2,keyasint"`
	Columns     []catalog.Column    `cbor:"3,keyasint,omitempty"`
	Compression catalog.Compression `cbor:"4,keyasint,omitzero"`
	// Name is set for a write, and the rest for an insertion.
	Name string `cbor:"5,keyasint,omitempty"`
	// Unique has the keys that must be checked, and Arbiters the positions among them of those that ON CONFLICT names.
	Unique   []catalog.Index `cbor:"6,keyasint,omitempty"`
	Arbiters []int           `cbor:"7,keyasint,omitempty"`
	Checks   []LeafCheck     `cbor:"8,keyasint,omitempty"`

	Object *catalog.Object `cbor:"-"`
}

// LeafCheck is a CHECK constraint, whose condition is at a position in Partitions.Checks.
type LeafCheck struct {
	_         struct{} `cbor:",toarray"`
	Name      string
	Condition int
}

// Table returns the definition by which a leaf is read in place of the node's table, whose indexes serve for it too.
func (l *Leaf) Table(of *catalog.Table) *catalog.Table {
	t := &catalog.Table{Name: l.Name, Generation: l.Generation, Columns: l.Columns, Compression: l.Compression, Distribution: of.Distribution, Indexes: of.Indexes}
	if l.Columns == nil {
		t.Columns = of.Columns
	}
	return t
}

// Write returns the share that a leaf has in a write to the node's table.
func (l *Leaf) Write(of *logical.Write) *logical.Write {
	w := *of
	w.Table, w.Unique, w.Arbiters = l.Table(of.Table), nil, l.Arbiters
	w.Table.Indexes = l.Unique
	for i := range l.Unique {
		w.Unique = append(w.Unique, i)
	}
	for _, check := range l.Checks {
		w.Table.Checks = append(w.Table.Checks, catalog.Check{Name: check.Name})
	}
	return &w
}

// Routes reports whether a node's table is partitioned, so that its rows are those of the leaves.
func (n *Node) Routes() bool { return n.Partitions != nil && n.Partitions.Root != nil }

// WriteTo returns a node's write as it concerns the leaf at a position, or else its whole table.
func (n *Node) WriteTo(leaf int) *logical.Write {
	if !n.Routes() {
		return n.Write
	}
	return n.Partitions.Leaves[leaf].Write(n.Write)
}

// Tables returns the table that a node reads or writes, if any, and then the leaves through which it does.
func (n *Node) Tables() []*catalog.Table {
	tables := []*catalog.Table{n.Table}
	if n.Write != nil {
		tables[0] = n.Write.Table
	} else if n.Table == nil {
		return nil
	}
	for i := 0; n.Routes() && i < len(n.Partitions.Leaves); i++ {
		tables = append(tables, n.Partitions.Leaves[i].Object.Table)
	}
	return tables
}

// Written returns the names of the table that a node writes, if any, and of the leaves through which it does.
func (n *Node) Written() (names []catalog.Key) {
	if n.Write == nil {
		return nil
	}
	for i := 0; n.Routes() && i < len(n.Partitions.Leaves); i++ {
		names = append(names, n.Partitions.Leaves[i].Object.Key)
	}
	return append(names, n.Write.Name)
}
