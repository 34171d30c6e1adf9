// Package function declares the built-in functions, operators, casts and aggregates, and resolves
// calls by PostgreSQL's rules. A builtin is declared once: the declaration feeds overload
// resolution, constant folding and execution.
package function

import (
	"context"
	"errors"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// Volatility says when a function's result may be reused.
type Volatility uint8

const (
	// Immutable results depend on the arguments alone.
	Immutable Volatility = iota
	// Stable results may also depend on the Env, which is fixed for a statement.
	Stable
	// Volatile results may differ with every call.
	Volatile
)

// Comparison is the meaning of a comparison operator. Its arguments have one class and are
// compared in that class's order, so the optimizer can reason about it and it needs no kernel.
type Comparison uint8

// The comparisons, as the set of outcomes that each accepts.
const (
	Less Comparison = 1 << iota
	Equal
	Greater
	LessOrEqual    = Less | Equal
	GreaterOrEqual = Greater | Equal
	NotEqual       = Less | Greater
)

// Accepts reports whether the comparison holds, given -1, 0 or 1 for the order of its arguments.
func (c Comparison) Accepts(order int) bool { return c>>(order+1)&1 != 0 }

// Negated returns the comparison that holds exactly when c does not.
func (c Comparison) Negated() Comparison { return c ^ (Less | Equal | Greater) }

// Flipped returns the comparison with its arguments swapped.
func (c Comparison) Flipped() Comparison { return c&Equal | c&Less<<2 | c&Greater>>2 }

func (c Comparison) String() string { return [...]string{"", "<", "=", "<=", ">", "<>", ">="}[c] }

// Env is what a statement's functions may know of their surroundings. It travels with the plan.
type Env struct {
	_ struct{} `cbor:",toarray"`

	// SessionUser is who User is when no SET ROLE is in force.
	Database, User, SessionUser string
	// Schema is the first schema of the search path that exists, or empty.
	Schema     string
	BackendPID int32
	// TransactionStart and StatementStart are instants.
	TransactionStart, StatementStart int64
	// TimeZone is a name that types.LoadZone accepts, or empty for UTC.
	TimeZone string
	// Segment is where the function runs: -1 on the coordinator.
	Segment int `cbor:"-"`
	// Setting reads a configuration parameter. It is nil on segments.
	Setting func(name string) (value string, ok bool) `cbor:"-"`
	// Configure changes one, or resets it if given NULL, and returns its new value. It is nil on segments too.
	Configure func(name string, value types.Value, local bool) (string, error) `cbor:"-"`
	// Sequences is nil on segments.
	Sequences Sequences `cbor:"-"`
	// Advisory and Objects are nil on segments too.
	Advisory AdvisoryLocks `cbor:"-"`
	Objects  Objects       `cbor:"-"`
	// Routines runs the functions that need the session, and is nil on segments too.
	Routines Routines `cbor:"-"`
	// Block runs a wait that a cancel ends, and frees any worker meanwhile. It is nil while a statement is planned.
	Block func(wait func(context.Context) error) error `cbor:"-"`
	// Random is the session's, and nil on segments.
	Random *Random `cbor:"-"`
	// Sleep waits without holding a worker, and fails if the statement is cancelled.
	// With a zero duration it only checks for cancellation, which a long kernel should do.
	Sleep func(seconds float64) error `cbor:"-"`
}

// ForSegments returns what a segment knows of the session, which is what is serialised.
func (e *Env) ForSegments() Env {
	return Env{
		Database: e.Database, User: e.User, SessionUser: e.SessionUser, Schema: e.Schema, BackendPID: e.BackendPID,
		TransactionStart: e.TransactionStart, StatementStart: e.StatementStart, TimeZone: e.TimeZone,
	}
}

// Zone returns the session's time zone.
func (e *Env) Zone() types.Zone {
	if e == nil || e.TimeZone == "" {
		return types.Zone{}
	}
	z, err := types.LoadZone(e.TimeZone)
	if err != nil {
		panic(err) // SET has checked the name.
	}
	return z
}

// Clock returns what input needs to know of the session.
func (e *Env) Clock() types.Clock {
	if e == nil {
		return types.Clock{}
	}
	return types.Clock{Zone: e.Zone(), Now: e.TransactionStart}
}

func (e *Env) today() int64 { return dateOfTimestamp(e.Zone().Local(e.TransactionStart)) }

// CheckCancelled fails if the statement has been cancelled.
func (e *Env) CheckCancelled() error {
	if e == nil || e.Sleep == nil {
		return nil
	}
	return e.Sleep(0)
}

var errTooLongToFold = errors.New("the work is too long to be done while planning")

// Briefly returns an Env in which long work fails, so that it can be left to a query, which can be cancelled.
func (e *Env) Briefly() *Env {
	var brief Env
	if e != nil {
		brief = *e
	}
	checksLeft := 32
	brief.Sleep = func(float64) error {
		if checksLeft--; checksLeft < 0 {
			return errTooLongToFold
		}
		return nil
	}
	return &brief
}

// Call is one use of a kernel, on one batch.
type Call struct {
	Env  *Env
	Args []*vector.Vector
	// ArgTypes are the types of the arguments, for functions that take any type.
	ArgTypes []types.Type
	// Result is the type asked for; a cast applies its modifier.
	Result types.Type
	Rows   int
	// Out has been Reset to Rows rows. The kernel may Reset it again and append instead,
	// and may share an argument's heap.
	Out *vector.Vector
	// Room, unless 0, is the most bytes to build. The kernel may fail with ErrBatchTooLarge rather than build more.
	Room int
	// Memo belongs to the kernel and lasts from batch to batch: a compiled pattern, say.
	Memo any
}

// Kernel computes a function for every row of a call. The kernel of a strict function
// never sees a NULL, and no kernel sees a row that a filter or CASE has excluded.
type Kernel func(c *Call) error

// Syntax is how a call is written.
type Syntax uint8

// The ways to write a call.
const (
	Named Syntax = iota
	Operator
	Cast
	// Construct is syntax of its own, such as ROW(...) or a subscript. No name resolves to it.
	Construct
)

// ID names one overload, the same in every process: "+(integer,integer)".
type ID string

// Func is one overload of a builtin. Resolving a call of a polymorphic one gives a copy that has the call's types.
type Func struct {
	ID     ID
	Name   string
	Syntax Syntax
	Args   []types.Type
	Result types.Type
	// Variadic functions take their last argument one or more times.
	Variadic bool
	// Names has a name for each parameter if arguments may be given by name, and Defaults the values of the last ones.
	Names    []string
	Defaults []types.Value
	// Column names the result in FROM, if it is not a record and is not named after the function.
	Column string
	// Compares marks a polymorphic function that needs the equality of its arguments' types.
	Compares bool
	// Strict functions give NULL if any argument is NULL.
	Strict     bool
	Volatility Volatility
	// NeverFails promises that no argument raises an error, so the call may be evaluated early.
	NeverFails bool
	// Relabels marks a cast that keeps the class and every word, such as integer to bigint.
	Relabels bool
	// NeedsModifier marks a cast whose value depends on the modifier of its result, such as integer to bit(n).
	NeedsModifier bool
	// OnCoordinator marks a function that needs the session, so its rows are gathered for it.
	OnCoordinator bool
	// Nests marks a user's function that may run statements in the caller's transaction.
	Nests bool

	// Exactly one of these is set.
	Kernel     Kernel
	Comparison Comparison
	Aggregate  *Aggregate
	Rows       Generator
}

// Aggregate describes an aggregate function. All can run in two stages, except those whose calls always have an order.
type Aggregate struct {
	// State lists the columns that a partial stage hands to the final one.
	State []types.Type
	// OfNoRows is the result for empty input.
	OfNoRows types.Value
	// OrderMatters marks a result that may depend on the order of the input, as a float sum does.
	OrderMatters bool
	// Counted marks an aggregate of sorted rows that takes one more argument: how many rows of the group have a last argument that is not NULL.
	Counted bool
	New     func() Accumulator
	// For, if set, gives the aggregate for some types of arguments, and only OrderMatters is set beside it.
	For func(args []types.Type) Aggregate
}

// Start returns a new accumulator for a statement.
func (a *Aggregate) Start(env *Env) Accumulator {
	accumulator := a.New()
	if zoned, ok := accumulator.(interface{ useZone(types.Zone) }); ok {
		zoned.useZone(env.Zone())
	}
	return accumulator
}

// Accumulator holds one aggregate's state for every group of a hash table.
// In Add and Merge, groups gives each row's group, and the vectors may hold NULLs.
type Accumulator interface {
	// Grow raises the number of groups to n.
	Grow(n int)
	// Add takes in rows of arguments.
	Add(groups []int32, args []*vector.Vector) error
	// Merge takes in rows that State produced.
	Merge(groups []int32, state []*vector.Vector) error
	// State sets out to the states of groups [from, to).
	State(out []*vector.Vector, from, to int)
	// Result sets out to the results of groups [from, to).
	Result(out *vector.Vector, from, to int) error
	// SizeBytes returns the memory held, in constant time.
	SizeBytes() int64
}

// Freer is an Accumulator that can hand its memory on to another, once it is of no more use.
type Freer interface{ Free() }
