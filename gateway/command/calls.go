package command

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"troupe/dtx/snapshot"
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/plpgsql"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// This file lets a statement call functions that run statements. Such a statement runs to its end while the session's
// goroutine waits, and its QEs on the coordinator take turns with the session.

// maxRememberedBytes bounds the results that a statement keeps of functions that are not volatile.
const maxRememberedBytes = 16 << 20

// sight is the snapshot that a statement shares with the functions that are not volatile. Whoever needs it first takes it.
type sight struct{ taken *snapshot.Snapshot }

// calls is the function.Routines of one statement.
type calls struct {
	scope *Scope
	// bound says that the statement has a call.
	bound bool

	mu    sync.Mutex
	ctx   context.Context
	state *routineState
	sight sight
	// prepared says that the statement itself has taken the sight.
	prepared        bool
	remembered      map[callKey]outcome
	rememberedBytes int

	// The rest is for one attempt, while it runs.
	running bool
	failure error
	command snapshot.Command
	tables  map[catalog.Generation]writeKinds
	// returns says that it has a RETURNING, and repeats that it has called one of those in called again.
	returns, repeats bool
	called           map[function.ID]bool
}

// writeKinds says how a statement changes a table.
type writeKinds uint8

const (
	inserts writeKinds = 1 << iota
	removes
)

type callKey struct {
	id     function.ID
	args   string
	result types.Type
}

type outcome struct {
	value types.Value
	err   error
}

// forget drops what was seen before the statement had all its locks, or in an earlier attempt.
func (c *calls) forget() {
	if c != nil {
		c.sight.taken, c.prepared, c.remembered, c.rememberedBytes = nil, false, nil, 0
	}
}

// nests reports whether a plan of the statement still has a call, which planning may have computed.
func (c *calls) nests(p *plan.Plan) (found bool) {
	for _, slice := range p.Slices {
		if c != nil && c.bound {
			slice.Root.Walk(func(n *plan.Node) {
				found = found || slices.ContainsFunc(n.Exprs(), (*logical.Expr).Nests)
			})
		}
	}
	return found
}

// admit lets the QEs of an attempt make calls, until the result is given the attempt's error.
func (c *calls) admit(writers map[int]*plan.Node, command snapshot.Command, returns bool) (end func(error) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	outer := c.ctx
	ctx, cancel := context.WithCancelCause(outer)
	c.ctx, c.running, c.failure, c.command, c.returns, c.repeats = ctx, true, nil, command, returns, false
	c.tables, c.called = map[catalog.Generation]writeKinds{}, map[function.ID]bool{}
	for _, n := range writers {
		for _, table := range n.Tables() {
			if n.Write.Claim == 0 {
				c.tables[table.Generation] |= inserts
			} else if n.Write.Claim >= logical.Replace {
				c.tables[table.Generation] |= removes
			}
		}
	}
	return func(err error) error {
		defer cancel(nil)
		if err != nil {
			cancel(err)
		}
		// A query that has all its rows does not wait for its other QEs, but no call may be left half done.
		c.mu.Lock()
		defer c.mu.Unlock()
		c.ctx, c.running, c.tables = outer, false, nil
		return firstError(err, c.failure)
	}
}

// Call implements function.Routines.
func (c *calls) Call(env *function.Env, id function.ID, args []types.Value, result types.Type, emit func(types.Value) error) error {
	d := plpgsql.Decode(id)
	if !d.Set {
		var value types.Value
		err := c.inTurn(env, func() (err error) {
			value, err = c.scalar(d, id, args, result)
			return err
		})
		if err != nil {
			return err
		}
		return emit(value)
	}
	// The whole set is computed first, since what takes its values may call functions too.
	rows := &heldRows{types: []types.Type{result}, memory: c.scope.Server.Node.Reserve()}
	defer rows.release()
	row := vector.NewBatch(rows.types)
	err := c.inTurn(env, func() error {
		return c.invoke(d, id, args, result, func(value types.Value) error {
			row.Reset()
			row.AppendValues(value)
			return rows.add(c.ctx, row)
		})
	})
	for _, b := range rows.batches {
		for at := 0; at < b.Rows && err == nil; at++ {
			err = emit(b.Cols[0].Value(at))
		}
	}
	return err
}

func (c *calls) inTurn(env *function.Env, call func() error) error {
	if env.Block == nil {
		// This is the session's own goroutine. Planning goes on after a call that fails, so that must leave nothing.
		undo := c.scope.Session.Savepoint()
		err := call()
		if err != nil {
			err = firstError(undo(), err)
		}
		return err
	}
	return env.Block(func(context.Context) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.running {
			return sqlerr.Unsupported("a function that runs statements in this place")
		} else if c.failure == nil {
			c.failure = call()
		}
		return c.failure
	})
}

func (c *calls) scalar(d *plpgsql.Definition, id function.ID, args []types.Value, result types.Type) (types.Value, error) {
	key := callKey{id, encodeValues(args), result}
	known, found := c.remembered[key]
	if found {
		return known.value, known.err
	}
	known.err = c.invoke(d, id, args, result, func(value types.Value) error { known.value = value; return nil })
	if d.Volatility == 'v' {
		return known.value, known.err
	}
	const entryBytes = 160
	if c.rememberedBytes += entryBytes + len(key.args) + len(known.value.Bytes); c.remembered == nil || c.rememberedBytes > maxRememberedBytes {
		c.remembered, c.rememberedBytes = map[callKey]outcome{}, 0
	}
	c.remembered[key] = known
	return known.value, known.err
}

func encodeValues(values []types.Value) string {
	var text []byte
	for _, v := range values {
		length := int64(len(v.Bytes))
		if v.Null {
			length = -1
		}
		text = append(binary.AppendVarint(binary.AppendVarint(text, length), v.Word), v.Bytes...)
	}
	return string(text)
}

func (c *calls) invoke(d *plpgsql.Definition, id function.ID, args []types.Value, result types.Type, emit func(types.Value) error) error {
	nest := c.scope.nest
	if nest.routineState == nil {
		if c.state == nil {
			c.state = newRoutineState()
		}
		nest.routineState = c.state
	}
	if nest.mayEnd = false; nest.sight == nil {
		nest.sight = &c.sight
	}
	if len(c.tables) > 0 {
		nest.writers = append(slices.Clip(nest.writers), c)
		c.repeats, c.called[id] = c.repeats || c.called[id], true
	}
	return c.scope.invoke(c.ctx, nest, d, args, result, emit)
}

// shareSight returns the snapshot with which a plan is to run, given a fresh one.
func (s *Scope) shareSight(p *plan.Plan, fresh *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	shared := s.nest.sight
	if s.latest {
		return fresh, nil
	} else if shared != nil && shared.taken != nil {
		fresh = new(*shared.taken)
	} else if shared != nil {
		shared.taken = new(*fresh)
	}
	for _, c := range s.nest.writers {
		if err := c.keepApart(p, fresh); err != nil {
			return nil, err
		}
	}
	if c := s.calls; c != nil && c.bound && shared == nil {
		if c.prepared {
			c.forget()
		} else if early := c.sight.taken; early != nil {
			fresh.Next, fresh.InProgress = early.Next, early.InProgress
		}
		c.sight.taken, c.prepared = fresh, true
	}
	return fresh, nil
}

// keepApart checks a nested statement that uses a table to which the calling one writes. PostgreSQL shows it the rows written
// so far, one call at a time. Here they are written in batches, so only a first call can see what it would see there.
func (c *calls) keepApart(p *plan.Plan, nested *snapshot.Snapshot) error {
	var how writeKinds
	var name string
	for _, slice := range p.Slices {
		slice.Root.Walk(func(n *plan.Node) {
			for _, table := range n.Tables() {
				if c.tables[table.Generation] != 0 {
					how, name = how|c.tables[table.Generation], table.Name
				}
			}
		})
	}
	switch {
	case how == 0 || nested.Own.Command <= c.command:
		return nil
	case c.repeats:
	case how == inserts:
		return nil
	case !c.returns && nested.Own.Command == c.command+1 && len(p.WritesOn()) == 0:
		nested.Own.Command = c.command
		return nil
	}
	return sqlerr.Unsupported("a VOLATILE function that uses table \"%s\" while the calling statement changes it", name).
		WithHint("If the function only reads, declare it STABLE: it then sees the table as it was before the statement.")
}
