package pgwire

import (
	"context"
	"io"
	"net/netip"
	"time"

	"troupe/sql/charset"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// Backend opens sessions for clients that have logged in.
type Backend interface {
	Open(ctx context.Context, login Login, client Client) (Session, error)
}

// Login is what a client said at start-up.
type Login struct {
	// PID identifies the connection in cancel requests and in the ops commands.
	PID            int32
	User, Database string
	// Settings are the other start-up parameters, including those given in "options".
	Settings map[string]string
	// Address is the client's, if it has one.
	Address netip.AddrPort
	Signals Signals
}

// Signals is what other sessions may do to one, from any goroutine.
type Signals interface {
	// Cancel stops its statement, if it is running one, and Terminate ends it.
	Cancel()
	Terminate()
}

// Client is what a session may ask of its connection during one of its own calls.
type Client interface {
	// Notice sends a message with the severity NOTICE or WARNING.
	Notice(severity string, notice *sqlerr.Error)
	// CopyIn starts COPY FROM STDIN. The reader may be used from another goroutine until it is
	// closed, and fails once ctx ends.
	CopyIn(ctx context.Context, shape CopyShape) (io.ReadCloser, error)
	// CopyOut starts COPY TO STDOUT. Each Write is one row, and Close ends the copy.
	CopyOut(shape CopyShape) (io.WriteCloser, error)
	// Deallocate forgets one of the connection's prepared statements, and DeallocateAll every named one.
	Deallocate(name string) error
	DeallocateAll()
	// Portal returns the next rows, up to a count, of the named portal that a Bind has opened, or nil if there is none.
	Portal(name string, count int64) (Result, error)
	// ClosePortal closes the named portal of a query, and reports whether there was one.
	ClosePortal(name string) bool
	// PortalsOpened counts the connection's portals so far, and StopPortals ends those that came after such a count.
	PortalsOpened() int
	StopPortals(after int)
}

// CopyShape is what a client is told of the data of a COPY.
type CopyShape struct {
	Columns int
	Binary  bool
}

// Session runs one client's statements. Its methods are called from one goroutine.
// Their contexts end, with an *sqlerr.Error as the cause, on a cancel request,
// a lost connection or a shutdown.
type Session interface {
	// Parse splits text into statements, or fails if any of them is malformed.
	Parse(text string) ([]Statement, error)
	// Fail notes that an error was sent to the client, which aborts the transaction.
	// It must first stop the portals, but for those that a savepoint keeps.
	Fail()
	// Sync ends a Query message or an extended-protocol exchange, and commits an implicit
	// transaction. If the Status was Idle, every portal has been closed before.
	Sync(ctx context.Context) error
	// Status returns Idle, InTransaction or Failed. An implicit transaction counts as Idle.
	Status() byte
	// Reported returns the settings that ParameterStatus messages keep the client told of.
	// The map is replaced, never changed.
	Reported() map[string]string
	// Encoding returns that of all text to and from the client.
	Encoding() charset.Encoding
	// Clock returns what the text of parameters and results depends on.
	Clock() types.Clock
	// Cursor returns the columns of a cursor that DECLARE has opened, or nil. To a client, cursors and portals are one thing.
	Cursor(name string) []Column
	// CloseCursor closes such a cursor, if there is one.
	CloseCursor(name string)
	// IdleLimit is how long the client may now stay silent, or 0 for ever.
	IdleLimit() time.Duration
	// Close rolls back whatever is open.
	Close()
}

// The transaction states of ReadyForQuery.
const (
	Idle          = 'I'
	InTransaction = 'T'
	Failed        = 'E'
)

// Statement is a parsed statement, which may run many times.
type Statement interface {
	// Describe checks the statement, and infers the types of parameters that the client declared
	// as 0 or left out. The columns are nil if it returns no rows.
	Describe(ctx context.Context, declared []types.OID) (params []types.Type, columns []Column, err error)
	// Refresh returns the types of the parameters as they are defined now: an enum may have gained a label.
	Refresh(params []types.Type) []types.Type
	// Start runs the statement until its columns are known, or to its end if it returns no rows.
	// It is alone unless it is one of several in a Query message.
	Start(ctx context.Context, params []types.Type, values []types.Value, alone bool) (Result, error)
	// EndsTransaction reports whether this is COMMIT or ROLLBACK, before which portals are closed.
	EndsTransaction() bool
	// OnlyReads reports whether this is a query that neither changes nor locks rows.
	OnlyReads() bool
}

// Column describes a result column.
type Column struct {
	Name   string
	Type   types.Type
	Origin logical.Origin
}

// Result is a running statement. It outlives the context that started it.
type Result interface {
	// Columns is nil if the statement returns no rows.
	Columns() []Column
	// Next returns the next rows, valid until the next call, or nil at the end.
	Next(ctx context.Context) (*vector.Batch, error)
	// Tag returns the command tag after the last row, given how many rows were sent.
	Tag(rowsSent int64) string
	// Close stops the statement if it is still running.
	Close()
}
