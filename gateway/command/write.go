package command

import (
	"context"
	"errors"
	"maps"
	"slices"

	"troupe/actors/message"
	"troupe/dtx/lock"
	"troupe/dtx/snapshot"
	"troupe/slices/exec"
	"troupe/slices/optimize"
	"troupe/slices/plan"
	"troupe/slices/task"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// change is what one command has done to one table.
type change struct {
	Table                      *catalog.Table
	Inserted, Updated, Deleted int64
	// Assigned lists the columns that updates have set, and prior those whose old values they have stored.
	Assigned, prior []int
	name            catalog.Key
	command         snapshot.Command
}

// completed is a statement that has run to its end.
type completed struct {
	answers []message.Answer
	// counted is the number in its command tag.
	counted int64
	rows    *heldRows
}

// lockTargets takes the table locks of a query's writes.
func (s *Scope) lockTargets(ctx context.Context, q *logical.Query) error {
	for _, w := range q.Writes {
		if w.Claim == 0 || w.Claim >= logical.Replace {
			continue // Binding has locked these.
		}
		if _, err := s.writableAs(ctx, w.Name, lock.RowShare); err != nil {
			return err
		}
	}
	return nil
}

// complete runs a plan to its end, and holds its rows if asked to. A statement that meets a row which
// another transaction holds undoes its work, waits, and starts again: so no row leaves before the end.
func (s *Scope) complete(ctx context.Context, d message.Dispatch, holdRows bool) (done completed, err error) {
	writers := map[int]*plan.Node{}
	var tables []catalog.Key
	for _, slice := range d.Plan.Slices {
		slice.Root.Walk(func(n *plan.Node) {
			if n.Write != nil {
				writers[n.ID], tables = n, append(tables, n.Write.Name)
			}
		})
	}
	if err := s.checkQuotas(ctx, writers); err != nil {
		return done, err
	}
	defer func() { err = s.discreet(err, tables) }()
	if holdRows {
		done.rows = s.newHeldRows(d.Plan)
		d.Client.Write = done.rows.add
		defer func() {
			if err != nil {
				done.rows.release()
			}
		}()
	}
	owing, err := s.joinUpkeep(ctx, writers)
	if err != nil {
		return done, err
	}
	defer owing.leave()
	turn := s.newTurn(d.Plan, tables)
	defer turn.yield()
	d.Nests = s.calls.nests(d.Plan)
	for {
		undo := func() error { return s.Txn.Void(d.Snapshot.Own.Command, d.Plan.WritesOn()) }
		if d.Nests {
			undo = s.Session.Savepoint()
		}
		if d, err = s.prepare(d); err == nil {
			d.FirstIDs, err = s.firstIDs(writers)
		}
		if err == nil {
			err = s.reachRemote(ctx, d.Plan)
		}
		if err != nil {
			return done, err
		}
		var conflict *snapshot.Conflict
		if done.answers, err = s.attempt(ctx, d, writers); !errors.As(err, &conflict) {
			break
		} else if conflict.Committed && d.Snapshot.Latest != nil {
			return done, sqlerr.New(sqlerr.SerializationFailure, "%v", conflict)
		} else if err := checkRestartable(d.Plan, conflict); err != nil {
			return done, err
		} else if err := undo(); err != nil {
			return done, err
		}
		done.rows.release()
		if err := turn.await(ctx, conflict.With); err != nil {
			return done, err
		}
	}
	if err == nil {
		s.noticeRejects()
	}
	if turn.yield(); err != nil || len(writers) == 0 {
		return done, err
	}
	changes := s.account(&done, writers, d.Snapshot.Own.Command)
	s.noteChanges(owing, changes)
	if err := s.settleKeys(ctx, done.answers, writers, d.Snapshot.Own.Command); err != nil {
		return done, err
	} else if err := s.checkHardQuotas(ctx, writers, changes); err != nil {
		return done, err
	} else if err := s.enforceForeignKeys(ctx, changes); err != nil {
		return done, err
	}
	return done, s.finishUpkeep(ctx, owing)
}

// attempt dispatches a plan once, and lets it call the functions that need the session.
func (s *Scope) attempt(ctx context.Context, d message.Dispatch, writers map[int]*plan.Node) (answers []message.Answer, err error) {
	if d.Nests {
		end := s.calls.admit(writers, d.Snapshot.Own.Command, d.Client.Write != nil)
		defer func() { err = end(err) }()
	}
	return s.dispatch(ctx, d)
}

// firstIDs gives each insertion into a replicated table its ids, which are the same in all copies.
func (s *Scope) firstIDs(writers map[int]*plan.Node) (ids map[int]uint64, err error) {
	for id, n := range writers {
		if n.Op != plan.Insert || n.Write.Table.Distribution.Policy != catalog.Replicated {
			continue
		} else if ids == nil {
			ids = map[int]uint64{}
		}
		if ids[id], err = s.Txn.NewRowIDs(); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// account tells the transaction what a statement has done.
func (s *Scope) account(done *completed, writers map[int]*plan.Node, command snapshot.Command) (changes []change) {
	for _, id := range slices.Sorted(maps.Keys(writers)) {
		if writers[id].Write.Table.InTree() {
			changes = append(changes, s.accountInTree(done, writers[id], command)...)
			continue
		}
		w, rows := writers[id].Write, int64(0)
		var added []*catalog.Stats
		for _, answer := range done.answers {
			at := slices.IndexFunc(answer.Outcomes, func(o exec.Outcome) bool { return o.Node == id })
			if at < 0 {
				continue
			} else if w.Table.Foreign != nil { // The transaction has no part in it.
				rows += answer.Outcomes[at].Rows
				continue
			}
			if s.Txn.Wrote(answer); rows == 0 || w.Table.Distribution.Policy != catalog.Replicated {
				rows, added = rows+answer.Outcomes[at].Rows, append(added, answer.Outcomes[at].Summary.Stats)
			}
		}
		if w.Counted {
			done.counted += rows
		}
		if rows == 0 || w.Table.Foreign != nil || w.Claim == logical.ForShare || w.Claim == logical.ForUpdate {
			continue
		}
		at := slices.IndexFunc(changes, func(c change) bool { return c.Table.Generation == w.Table.Generation })
		if at < 0 {
			at, changes = len(changes), append(changes, change{Table: w.Table, name: w.Name, command: command})
		}
		switch c := &changes[at]; w.Claim {
		case logical.Delete:
			c.Deleted += rows
			s.Txn.Changed(w.Table, nil, rows)
		case logical.Replace:
			c.Updated, c.Inserted = c.Updated+rows, c.Inserted-rows
			s.Txn.Changed(w.Table, nil, rows)
		default:
			c.Inserted, c.Assigned, c.prior = c.Inserted+rows, append(c.Assigned, w.Assigned...), append(c.prior, w.Prior...)
			s.Txn.Changed(w.Table, added, 0)
		}
	}
	return changes
}

// settleKeys waits for the transactions that hold keys which a command has written too, and checks those
// keys again. The command itself is not run again, since it may have consumed the client's input.
func (s *Scope) settleKeys(ctx context.Context, answers []message.Answer, writers map[int]*plan.Node, command snapshot.Command) error {
	for _, answer := range answers {
		for _, outcome := range answer.Outcomes {
			for other := outcome.Undecided; other != nil; {
				if err := s.awaitStatement(ctx, *other); err != nil {
					return err
				}
				recheck := *writers[outcome.Node].WriteTo(outcome.Leaf)
				recheck.Arbiters = nil
				d, err := s.prepare(message.Dispatch{Plan: optimize.CheckKeys(&recheck, uint32(command), []int{answer.Segment})})
				if err != nil {
					return err
				}
				again, err := s.dispatch(ctx, d)
				if err != nil {
					return err
				}
				other = again[0].Outcomes[0].Undecided
			}
		}
	}
	return nil
}

// heldRows is a result that waits on the coordinator, in reserved memory.
type heldRows struct {
	types   []types.Type
	memory  *task.Reservation
	batches []*vector.Batch
	bytes   int64
}

func (s *Scope) newHeldRows(p *plan.Plan) *heldRows {
	return &heldRows{types: p.TypesOf(p.Slices[0].Root.Output), memory: s.Server.Node.Reserve()}
}

func (h *heldRows) add(_ context.Context, b *vector.Batch) error {
	if len(h.batches) == 0 || h.batches[len(h.batches)-1].Rows+b.Rows > vector.BatchRows {
		h.batches = append(h.batches, vector.NewBatch(h.types))
	}
	last := h.batches[len(h.batches)-1]
	h.bytes -= last.SizeBytes()
	last.Append(b)
	h.bytes += last.SizeBytes()
	return h.memory.Resize(h.bytes)
}

func (h *heldRows) release() {
	if h != nil && h.memory != nil {
		h.batches, h.bytes = nil, 0
		h.memory.Release()
	}
}
