package gang

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"troupe/actors/crew"
	"troupe/actors/message"
	"troupe/slices/exec"
	"troupe/slices/plan"
	"troupe/sql/sqlerr"
)

// qe is the actor of a query executor. Its slice runs as a task, so that its mailbox stays free.
type qe struct {
	gang           *Supervisor
	work           exec.QE
	cancel         context.CancelCauseFunc
	running        crew.Group
	started, ended atomic.Bool
}

// ended is the task's last word to its actor.
type ended struct{ err error }

func newQE(s *Supervisor, slice int) *qe {
	d := s.dispatch
	ctx, cancel := context.WithCancelCause(context.Background())
	q := &qe{gang: s, cancel: cancel, work: exec.QE{
		Plan: d.Plan, Slice: slice, Env: d.Env, Snapshot: d.Snapshot, Client: d.Client, FirstIDs: d.FirstIDs,
		Task: s.host.Scheduler.NewTask(ctx, &s.budget), Store: s.host.Store, Counters: make([]exec.Counter, d.Plan.Nodes),
	}}
	q.work.Env.Segment = s.host.Segment
	return q
}

// Receive handles the QE's messages.
func (q *qe) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		root, self := ctx.ActorSystem().Root, ctx.Self()
		q.started.Store(true)
		q.running.Go(func() { root.Send(self, ended{q.run()}) })
	case Stop:
		q.cancel(errStopped)
	case ended:
		if m.err != nil {
			panic(failure(m)) // This is how an actor hands a failure to its supervisor.
		}
		ctx.Stop(ctx.Self())
	case *actor.Stopping:
		// The task has ended already, unless the whole segment is going down.
		q.cancel(errStopped)
		q.running.Wait()
	}
}

func (q *qe) run() (err error) {
	host, d := q.gang.host, q.gang.dispatch
	defer func() {
		if reason := recover(); reason != nil {
			err = Recovered(host.Log, reason)
		}
		q.ended.Store(true)
	}()
	q.work.Port = q.gang.exchange.Port(q.work.Slice, q.work.Task, q.work.Meter)
	return q.work.Task.Run(d.Run.Query, func() error {
		if host.BeforeQE != nil {
			host.BeforeQE(d, q.work.Slice, host.Segment)
		}
		return q.work.Run()
	})
}

// failure is a panic that carries an ordinary error.
type failure struct{ err error }

// Recovered logs a panic, which is a bug of ours, and returns the error for the client.
func Recovered(log *slog.Logger, reason any) error {
	if f, ok := reason.(failure); ok {
		return f.err
	}
	log.Error("panic", "reason", reason, "stack", string(debug.Stack()))
	return sqlerr.New(sqlerr.InternalError, "internal error: %v", reason)
}

func (q *qe) root() *plan.Node { return q.work.Plan.Slices[q.work.Slice].Root }

func (q *qe) progress() message.QE {
	p := message.QE{
		Run: q.gang.dispatch.Run, Slice: q.work.Slice, Segment: q.gang.host.Segment, State: message.Running,
		Rows: q.work.Counters[q.root().ID].Rows.Load(), PeakBytes: q.work.Task.PeakBytes(),
	}
	q.root().Walk(func(n *plan.Node) {
		if len(n.Inputs) == 0 {
			p.RowsRead += q.work.Counters[n.ID].Rows.Load()
		}
	})
	switch {
	case !q.started.Load():
		p.State = message.Admitted
	case q.ended.Load():
		p.State = message.Done
	case q.work.Task.Waiting():
		p.State = message.Waiting
	}
	return p
}

func (q *qe) operators() (all []message.Operator) {
	q.root().Walk(func(n *plan.Node) {
		c := &q.work.Counters[n.ID]
		all = append(all, message.Operator{
			ID: n.ID, Rows: c.Rows.Load(), Removed: c.Removed.Load(), FirstRow: time.Duration(c.FirstRow.Load()), End: time.Duration(c.End.Load()),
			PeakBytes: c.PeakBytes.Load(), SpilledBytes: c.SpilledBytes.Load(),
		})
	})
	return all
}
