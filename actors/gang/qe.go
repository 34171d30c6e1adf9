package gang

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"troupe/actors/crew"
	"troupe/slices/exec"
	"troupe/sql/sqlerr"
)

// qe is the actor of a query executor. Its slice runs as a task, so that its mailbox stays free.
type qe struct {
	gang    *Supervisor
	work    exec.QE
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
}

// ended is the task's last word to its actor.
type ended struct{ err error }

func newQE(s *Supervisor, slice int) *qe {
	d := s.dispatch
	ctx, cancel := context.WithCancelCause(context.Background())
	q := &qe{gang: s, cancel: cancel, work: exec.QE{
		Plan: d.Plan, Slice: slice, Env: d.Env, Snapshot: d.Snapshot, Client: d.Client, FirstIDs: d.FirstIDs,
		Task: s.host.Scheduler.NewTask(ctx, &s.budget), Store: s.host.Store,
	}}
	q.work.Env.Segment = s.host.Segment
	if q.work.Workers = d.Limits.Workers; q.work.Workers == 0 && s.host.Workers != nil {
		q.work.Workers = s.host.Workers()
	}
	q.work.StartCounting()
	return q
}

// Receive handles the QE's messages.
func (q *qe) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		root, self := ctx.ActorSystem().Root, ctx.Self()
		q.running.Add(1)
		crew.Go(func() {
			err := q.run()
			q.running.Done() // The mailbox may run on this goroutine.
			root.Send(self, ended{err})
		})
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
