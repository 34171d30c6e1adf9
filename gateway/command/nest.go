package command

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"troupe/gateway/pgwire"
	"troupe/gateway/setting"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/plpgsql"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// This file runs the body of a routine in its caller's session.

// Session is what the statements of a routine need of theirs.
type Session interface {
	// Scope returns one for a statement that starts now, and Start runs the statement that is then put in it.
	Scope() *Scope
	Start(ctx context.Context, scope *Scope) (pgwire.Result, error)
	// Savepoint returns a function that undoes all that is done from now on.
	Savepoint() (undo func() error)
	// End commits or rolls back, and begins another transaction.
	End(ctx context.Context, commit bool) error
	// Later has the session do some work between two batches of a query. Unlike the rest, any goroutine may call it.
	Later(work func() error)
}

// nesting is what a statement inherits from the routines that it is in. A client's own statement has the zero value.
type nesting struct {
	*routineState
	// definer is the owner whose rights are in force, if any.
	definer *catalog.Object
	// restricted is set while a materialized view is refreshed. Its functions must leave nothing that the session would use later.
	restricted bool
	// sight is set in a function that is not volatile, which only reads.
	sight  *sight
	mayEnd bool
	// writers are the enclosing statements that write.
	writers []*calls
}

// routineState is shared by all that one of the client's statements calls.
type routineState struct {
	pool  plpgsql.Pool
	plans map[planKey]*PlanCache
	// changes counts what may have changed the catalog or the settings.
	changes int
}

func newRoutineState() *routineState { return &routineState{plans: map[planKey]*PlanCache{}} }

type planKey struct {
	statement *parse.Statement
	role      catalog.RoleID
}

// activation is one call. It implements plpgsql.Host.
type activation struct {
	ctx     context.Context
	caller  *Scope
	nesting nesting

	// These are as of seen changes.
	seen  int
	scope *Scope
	env   *function.Env
	epoch plpgsql.Epoch
}

// invoke runs a routine. The nesting has a sight for it to use unless it is volatile.
func (s *Scope) invoke(ctx context.Context, nest nesting, d *plpgsql.Definition, args []types.Value, result types.Type, emit func(types.Value) error) error {
	if d.Volatility == 'v' {
		nest.sight = nil
	}
	if d.Definer {
		if nest.definer = s.Session.Scope().Txn.Catalog().Role(d.Owner); nest.definer == nil {
			return sqlerr.New(sqlerr.UndefinedObject, "the owner of %s has been dropped", d.Name)
		}
	}
	nest.mayEnd = nest.mayEnd && !d.Definer && len(d.Settings) == 0 && d.Language != "sql"
	a := &activation{ctx: ctx, caller: s, nesting: nest}
	for _, clause := range d.Settings {
		restore, err := a.override(clause)
		if err != nil {
			return err
		}
		defer restore()
	}
	return nest.pool.Run(a, d, args, result, emit)
}

// override applies a SET clause of the routine until the result is called.
func (a *activation) override(clause string) (restore func(), err error) {
	name, value, _ := strings.Cut(clause, "=")
	s := a.newScope()
	before := s.Settings.Get(name)
	if err := a.nesting.checkSetting(name); err != nil {
		return nil, err
	}
	a.nesting.changes++
	return func() {
		a.nesting.changes++
		_ = a.newScope().Settings.Set(name, before, true) // It has had this value.
	}, s.setValue(name, value, true)
}

func (n nesting) checkSetting(name string) error {
	if n.definer != nil && setting.IsIdentity(strings.ToLower(name)) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "cannot set parameter \"%s\" within security-definer function", name)
	}
	return nil
}

func (a *activation) newScope() *Scope {
	s := a.caller.Session.Scope()
	s.nest, s.InBlock, s.Cache, s.Env.StatementStart = a.nesting, true, nil, a.caller.Env.StatementStart
	if a.nesting.definer != nil {
		s.actAs(a.nesting.definer)
	}
	return s
}

var errRestricted = sqlerr.New(sqlerr.InsufficientPrivilege, "cannot create temporary objects, prepared statements or held cursors within security-restricted operation")

// actAs gives a statement the rights of another role, which it cannot then lay down.
func (s *Scope) actAs(definer *catalog.Object) {
	configure := s.Env.Configure
	s.nest.definer, s.Role, s.Env.User = definer, catalog.RoleID(definer.ID), nameOf(definer)
	s.Env.Configure = func(name string, value types.Value, local bool) (string, error) {
		if err := s.nest.checkSetting(name); err != nil {
			return "", err
		}
		return configure(name, value, local)
	}
}

func (a *activation) Env() (*function.Env, plpgsql.Epoch) {
	if a.env != nil && a.seen == a.nesting.changes {
		return a.env, a.epoch
	}
	s := a.newScope()
	s.offerCatalog()
	s.noteSchema()
	a.seen, a.scope, a.env = a.nesting.changes, s, new(s.Env)
	a.epoch = plpgsql.Epoch{Catalog: s.Txn.Catalog(), Path: s.Settings.Get("search_path"), TimeZone: s.Env.TimeZone, Role: s.Role}
	a.env.Routines, a.env.Sleep = a, a.sleep
	a.env.Block = func(wait func(context.Context) error) error { return wait(a.ctx) }
	a.env.Configure = func(name string, value types.Value, local bool) (string, error) {
		a.nesting.changes++
		return s.Env.Configure(name, value, local)
	}
	return a.env, a.epoch
}

func (a *activation) sleep(seconds float64) error {
	if seconds > 0 {
		timer := time.NewTimer(time.Duration(min(seconds, 1e9) * float64(time.Second)))
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-a.ctx.Done():
		}
	}
	return context.Cause(a.ctx)
}

// Call implements function.Routines for the body's own expressions.
func (a *activation) Call(_ *function.Env, id function.ID, args []types.Value, result types.Type, emit func(types.Value) error) error {
	nest := a.nesting
	if nest.mayEnd = false; nest.sight == nil {
		nest.sight = &sight{}
	}
	return a.caller.invoke(a.ctx, nest, plpgsql.Decode(id), args, result, emit)
}

func (a *activation) Binding() *bind.Context {
	a.Env()
	return a.scope.binding(a.ctx)
}

func (a *activation) Savepoint() func() error {
	undo := a.caller.Session.Savepoint()
	return func() error {
		a.nesting.changes++
		return undo()
	}
}

func (a *activation) Start(q plpgsql.Query) (plpgsql.Rows, error) {
	s, node := a.newScope(), q.Statement.Node
	if err := firstError(context.Cause(a.ctx), a.nesting.checkSetting(node.GetVariableSetStmt().GetName())); err != nil {
		return nil, err
	}
	const withHold = 0x20
	if a.nesting.restricted && (node.GetPrepareStmt() != nil || node.GetDeclareCursorStmt().GetOptions()&withHold != 0) {
		return nil, errRestricted
	}
	s.Statement, s.nest.mayEnd = *q.Statement, s.nest.mayEnd && q.MayEnd
	if bind.IsQuery(node) || node.GetCreateTableAsStmt() != nil || node.GetExplainStmt() != nil || node.GetDeclareCursorStmt() != nil || node.GetCallStmt() != nil {
		s.variables, s.Params, s.Values = q.Variables, q.Params, q.Values
	}
	if key := (planKey{q.Statement, s.Role}); q.Repeats {
		if a.nesting.plans[key] == nil {
			a.nesting.plans[key] = &PlanCache{}
		}
		s.Cache = a.nesting.plans[key]
	}
	result, err := s.Session.Start(a.ctx, s)
	if a.nesting.changes++; err != nil {
		return nil, err
	}
	rows := &nestedRows{activation: a, result: result}
	for _, col := range result.Columns() {
		rows.columns = append(rows.columns, types.Field{Name: col.Name, Type: col.Type})
	}
	if rows.columns == nil && result.Columns() != nil {
		rows.columns = []types.Field{}
	}
	return rows, nil
}

func (a *activation) End(commit, chain bool) error {
	if !a.nesting.mayEnd {
		return sqlerr.New(sqlerr.InvalidTransactionTermination, "invalid transaction termination")
	}
	before := *a.newScope().Settings
	a.nesting.changes++
	err := a.caller.Session.End(a.ctx, commit)
	for _, name := range []string{"transaction_isolation", "transaction_read_only", "transaction_deferrable"} {
		if value, known := before.Lookup(name); err == nil && chain && known {
			err = a.caller.Settings.Set(name, value, true)
		}
	}
	return err
}

func (a *activation) Notify(severity string, message *sqlerr.Error) {
	if severity == "INFO" {
		a.caller.Client.Notice(severity, message)
	} else {
		a.newScope().Notify(severity, message)
	}
}

func (a *activation) CursorName() string {
	a.caller.Local.unnamedCursors++
	return "<unnamed portal " + strconv.Itoa(a.caller.Local.unnamedCursors) + ">"
}

// nestedRows implements plpgsql.Rows.
type nestedRows struct {
	activation *activation
	result     pgwire.Result
	columns    []types.Field
	// lent is a copy of the latest batch, since Hold may come while the body still reads it.
	lent *vector.Batch
	held bool
}

func (r *nestedRows) Columns() []types.Field { return r.columns }
func (r *nestedRows) Close()                 { r.result.Close() }

func (r *nestedRows) columnTypes() (all []types.Type) {
	for _, col := range r.columns {
		all = append(all, col.Type)
	}
	return all
}

func (r *nestedRows) Next() (*vector.Batch, error) {
	r.activation.nesting.changes++
	b, err := r.result.Next(r.activation.ctx)
	if b == nil || !r.activation.nesting.mayEnd {
		return b, err
	} else if r.lent == nil {
		r.lent = vector.NewBatch(r.columnTypes())
	}
	r.lent.Reset()
	r.lent.Append(b)
	return r.lent, nil
}

func (r *nestedRows) Hold() error {
	if r.held {
		return nil
	}
	ctx, rows := r.activation.ctx, &heldRows{types: r.columnTypes(), memory: r.activation.caller.Server.Node.Reserve()}
	source := r.result
	defer source.Close()
	r.held, r.result = true, &returned{tag: "SELECT", rows: rows}
	for {
		b, err := source.Next(ctx)
		if b == nil {
			return err
		} else if err := rows.add(ctx, b); err != nil {
			return err
		}
	}
}

func (r *nestedRows) Count(read int64) int64 {
	words := strings.Fields(r.result.Tag(read))
	if count, err := strconv.ParseInt(words[len(words)-1], 10, 64); err == nil {
		return count
	}
	return read
}

// callerWrites reports whether an enclosing statement writes to a table.
func (s *Scope) callerWrites(key catalog.Key) bool {
	return slices.ContainsFunc(s.nest.writers, func(c *calls) bool {
		object := s.current(key)
		return object != nil && object.Table != nil && c.tables[object.Table.Generation] != 0
	})
}
