package catalog

import (
	"slices"

	"troupe/sql/types"
)

// MaxColumns is the most columns that a table may have, as in PostgreSQL.
const MaxColumns = 1600

// Generation identifies one storage of a table. TRUNCATE gives the table a new one.
type Generation uint64

// Table is a table's definition. Plans carry it to the segments, which have no catalog.
type Table struct {
	Name         string
	Generation   Generation
	Columns      []Column
	Distribution Distribution
	// LastColumnID is at least the highest id of a column that has been dropped.
	LastColumnID uint32 `cbor:",omitempty"`
	// AccessMethod is heap, ao_row, ao_column or pax, or empty if none was asked for.
	AccessMethod string   `cbor:",omitempty"`
	OnCommit     OnCommit `cbor:",omitempty"`
	// Compression is how new column files are compressed, unless a column has its own.
	Compression Compression `cbor:",omitzero"`
	// Partitioning is set for a partitioned table, and Partition for a partition. One table may be both.
	Partitioning *Partitioning `cbor:",omitempty"`
	Partition    *Partition    `cbor:",omitempty"`

	// Foreign is set if the rows are outside the database. Generation then names no storage.
	Foreign *Foreign `cbor:",omitempty"`
	// Materialized is set if the rows are those of a query.
	Materialized *Materialized `cbor:",omitempty"`
	// Watched says that an incremental view reads the table, or once did.
	Watched bool `cbor:",omitempty"`

	Indexes     []Index      `cbor:",omitempty"`
	Checks      []Check      `cbor:",omitempty"`
	ForeignKeys []ForeignKey `cbor:",omitempty"`
	// Referrers lists the tables that have a foreign key to this one.
	Referrers []Key `cbor:",omitempty"`
}

// OnCommit is what the end of a transaction does to a temporary table.
type OnCommit uint8

// The actions of ON COMMIT.
const (
	PreserveRows OnCommit = iota
	DeleteRows
	DropTable
)

// Compression is a general-purpose compression of column chunks. The zero value is none.
type Compression struct {
	// Method is "zlib" or "zstd".
	Method string
	Level  int
}

// Column is a column of a table or view.
type Column struct {
	// ID names the column in storage, and is never reused within a table.
	ID      uint32
	Name    string
	Type    types.Type
	NotNull bool `cbor:",omitempty"`
	// Default is a SELECT of the default value, or empty.
	Default string `cbor:",omitempty"`
	// Generated says how Default is used.
	Generated Generated `cbor:",omitempty"`
	// Missing, if set, is the value in the rows that were stored before the column was added.
	Missing     *types.Value `cbor:",omitempty"`
	Compression *Compression `cbor:",omitempty"`
	Comment     string       `cbor:",omitempty"`
	// RemoteName, if set, is what the server of a foreign table calls it.
	RemoteName string `cbor:",omitempty"`
	// Grants add to those on the whole relation.
	Grants []Grant `cbor:",omitempty"`
}

// Generated is the kind of a column whose values the table makes.
type Generated uint8

const (
	// IdentityByDefault takes Default unless it is given a value.
	IdentityByDefault Generated = iota + 1
	// IdentityAlways refuses other values, but for OVERRIDING SYSTEM VALUE and COPY.
	IdentityAlways
	// Stored is always Default, which may read the row's other columns.
	Stored
)

// ColumnIndex returns the position of a column, or -1.
func (t *Table) ColumnIndex(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
}

// Policy is how a table's rows are spread over segments.
type Policy uint8

// The policies of DISTRIBUTED BY, RANDOMLY and REPLICATED.
const (
	Hashed Policy = iota
	Random
	Replicated
)

// Distribution says where a table's rows are.
type Distribution struct {
	Policy Policy
	// Key lists the positions of the columns of a hashed table's key.
	Key []int `cbor:",omitempty"`
	// Guessed says that the table was given no distribution, so a new unique key may change it.
	Guessed bool `cbor:",omitempty"`
	// Segments and HashVersion are those with which the rows were placed.
	Segments    int
	HashVersion int
	// Filled is set only while a random table is expanded: its first segments, which take none of the rows that move.
	Filled int `cbor:",omitempty"`
}

// View is a view's definition.
type View struct {
	Query   string
	Columns []Column
	// Uses fixes the meaning of each relation name in the query, as written, so that
	// neither the reader's search path nor a table created later changes it.
	Uses []Use
}

// Use is a relation that a view reads.
type Use struct {
	Written, Resolved Key
	// Columns is how many the relation had, so that a star never grows.
	Columns int
}

// Columns returns the columns of a table, view or sequence.
func (o *Object) Columns() []Column {
	switch {
	case o.View != nil:
		return o.View.Columns
	case o.Sequence != nil:
		return sequenceColumns
	}
	return o.Table.Columns
}
