// Package gang is the actors of one query on one segment: a supervisor, and a QE for each slice.
// A QE that fails stops its siblings and is never restarted, since its peers have used its rows.
package gang

import (
	"context"
	"errors"
	"log/slog"

	"github.com/asynkron/protoactor-go/actor"

	"troupe/actors/agent"
	"troupe/actors/crew"
	"troupe/actors/message"
	"troupe/slices/motion"
	"troupe/slices/progress"
	"troupe/slices/task"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
	"troupe/storage/table"
)

// Host is what a segment, or the coordinator, lends its gangs.
type Host struct {
	Segment   int
	Hub       *motion.Hub
	Scheduler *task.Scheduler
	Agent     *agent.Agent
	Store     *table.Store
	Log       *slog.Logger
	// Workers, if set, returns the segment's share of the node's cores.
	Workers func() int
	// Connect returns the way to the others in a run. Until it is released, it calls lost if a message may have been.
	Connect func(d *message.Dispatch, lost func(error)) (_ motion.Transport, release func())
	// BeforeQE, if set, is called in each QE's task. Tests inject faults through it.
	BeforeQE func(d *message.Dispatch, slice, segment int)
}

// Props returns what is needed to spawn the supervisor, which is never restarted.
func (s *Supervisor) Props() *actor.Props { return s.propsOf(s) }

func (s *Supervisor) propsOf(a actor.Actor) *actor.Props {
	// A template has no Motion, so nobody posts to its gang while holding a lock.
	mailboxes := crew.Dispatcher{OnSenders: s.dispatch.Template != nil}
	return actor.PropsFromProducer(func() actor.Actor { return a }, actor.WithDispatcher(mailboxes))
}

// Start tells a supervisor that is held to spawn its QEs.
type Start struct{}

// Stop ends a gang, or a QE, early. A cause that is not nil is the query's error.
type Stop struct{ Cause error }

var errStopped = sqlerr.New(sqlerr.QueryCanceled, "the query was stopped")

// Supervisor is the actor that owns a query's QEs on one segment. It stops itself
// once they have all ended and it has answered the dispatch.
type Supervisor struct {
	host     Host
	dispatch *message.Dispatch
	answer   func(message.Answer)
	qes      []*qe
	budget   task.Budget
	listed   agent.Gang

	exchange   *motion.Exchange
	disconnect func()
	started    bool
	failure    error
	// inline gathers a result that rides on the answer. Only its QE's task touches it until that has ended.
	inline      [][]byte
	inlineBytes int
}

// NewSupervisor returns the supervisor of a dispatch, to be spawned once.
func NewSupervisor(host Host, d *message.Dispatch, answer func(message.Answer)) *Supervisor {
	s := &Supervisor{host: host, dispatch: d, answer: answer, budget: task.Budget{Limits: d.Limits}}
	if d.Inline {
		d.Client.Write = s.keepInline
	}
	for slice := range d.Plan.Slices {
		if d.Plan.Slices[slice].RunsOn(host.Segment) {
			s.qes = append(s.qes, newQE(s, slice))
		}
	}
	s.listed = agent.Gang{Run: d.Run, Segment: host.Segment, Progress: s.progress}
	return s
}

// maxInlineBytes is the size of the largest result that rides on an answer.
const maxInlineBytes = 256 << 10

var errOverflow = errors.New("the result is too large to be inline")

func (s *Supervisor) keepInline(_ context.Context, b *vector.Batch) error {
	s.inline = append(s.inline, b.Encode(nil))
	if s.inlineBytes += len(s.inline[len(s.inline)-1]); s.inlineBytes > maxInlineBytes {
		s.inline = nil
		return errOverflow
	}
	return nil
}

// progress describes the QEs. Any goroutine may ask.
func (s *Supervisor) progress() []progress.QE {
	all := make([]progress.QE, len(s.qes))
	for i, q := range s.qes {
		all[i] = q.work.Progress()
	}
	return all
}

// Receive handles the supervisor's messages.
func (s *Supervisor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		s.host.Agent.Add(&s.listed)
		root, self := ctx.ActorSystem().Root, ctx.Self()
		fail := func(err error) { root.Send(self, Stop{err}) }
		transport, release := s.host.Connect(s.dispatch, fail)
		s.exchange, s.disconnect = s.host.Hub.Open(s.dispatch.Run, s.dispatch.Plan, transport, fail), release
		if s.dispatch.Hold {
			s.answer(message.Answer{Admitted: true})
		} else {
			s.start(ctx)
		}
	case Start:
		s.start(ctx)
	case Stop:
		s.stop(ctx.ActorSystem(), ctx.Children(), m.Cause)
		if s.started = true; len(ctx.Children()) == 0 {
			ctx.Stop(ctx.Self())
		}
	case *actor.Terminated:
		if len(ctx.Children()) == 0 {
			ctx.Stop(ctx.Self())
		}
	case *actor.Stopping:
		if len(ctx.Children()) > 0 || !s.started {
			s.stop(ctx.ActorSystem(), ctx.Children(), sqlerr.New(sqlerr.InterconnectError, "segment %d was stopped", s.host.Segment))
		}
	case *actor.Stopped:
		s.finish()
	}
}

func (s *Supervisor) start(ctx actor.Context) {
	if s.started {
		return
	}
	s.started = true
	for _, q := range s.qes {
		ctx.Spawn(s.propsOf(q))
	}
}

func (s *Supervisor) stop(system *actor.ActorSystem, qes []*actor.PID, cause error) {
	if cause == nil {
		cause = errStopped
	}
	if s.failure == nil {
		s.failure = cause
	}
	for _, pid := range qes {
		system.Root.Send(pid, Stop{})
	}
}

// HandleFailure is the supervision strategy: all stop for one.
func (s *Supervisor) HandleFailure(system *actor.ActorSystem, self actor.Supervisor, failed *actor.PID, _ *actor.RestartStatistics, reason, _ any) {
	s.stop(system, self.Children(), Recovered(s.host.Log, reason))
	self.StopChildren(failed)
}

func (s *Supervisor) finish() {
	if s.exchange != nil {
		s.exchange.Close()
		s.disconnect()
	}
	answer := message.Answer{Rows: s.inline, Overflowed: errors.Is(s.failure, errOverflow)}
	if s.dispatch.Template == nil {
		answer.QEs = s.progress()
	}
	if !errors.As(s.failure, &answer.Conflict) && !answer.Overflowed {
		answer.Err = sqlerr.From(s.failure)
	}
	for _, q := range s.qes {
		q.cancel(context.Canceled)
		answer.Outcomes = append(answer.Outcomes, q.work.Outcomes...)
	}
	s.answer(answer)
	s.host.Agent.Remove(&s.listed, answer.Err != nil && (answer.Err.Code == sqlerr.InternalError || answer.Err.Code == sqlerr.InterconnectError))
}
