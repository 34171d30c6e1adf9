// Package plpgsql runs the bodies of functions, procedures and DO blocks, in PL/pgSQL or in SQL.
//
// A body is parsed into steps, each a closure over its parts, so a statement's syntax and its meaning stand together.
// The package does no I/O: it computes simple expressions itself, and hands every other statement to a Host.
package plpgsql

import (
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// Surroundings is what expressions need.
type Surroundings interface {
	// Env returns the same pointer for as long as nothing in it has changed.
	Env() (*function.Env, Epoch)
	Binding() *bind.Context
	// Savepoint returns a function that undoes all that is done from now on.
	Savepoint() (undo func() error)
}

// Host is the session in which one call runs.
type Host interface {
	Surroundings
	Start(Query) (Rows, error)
	// End commits or rolls back, and begins another transaction, with the same characteristics if chain is set.
	End(commit, chain bool) error
	Notify(severity string, message *sqlerr.Error)
	// CursorName returns one that the session has not used.
	CursorName() string
}

// Epoch is all that a bound expression depends on.
type Epoch struct {
	Catalog        *catalog.Catalog
	Path, TimeZone string
	Role           catalog.RoleID
}

// Query is a statement to run.
type Query struct {
	// Statement is the same pointer each time that a body runs it, if Repeats is set.
	Statement *parse.Statement
	Repeats   bool
	Variables *bind.Variables
	Params    []types.Type
	Values    []types.Value
	// MayEnd lets a CALL or DO end the transaction, if the body itself may.
	MayEnd bool
}

// Rows is a running statement.
type Rows interface {
	// Columns is nil if it gives no rows.
	Columns() []types.Field
	// Next returns rows that are valid until the next call, or nil at the end.
	Next() (*vector.Batch, error)
	// Hold runs it to its end and keeps the rows, so that they outlast the transaction.
	Hold() error
	// Count returns the number in its command tag, given how many rows were read.
	Count(read int64) int64
	Close()
}
