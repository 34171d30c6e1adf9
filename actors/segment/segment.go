// Package segment is the actor that supervises one segment: it owns the segment's store,
// spawns a gang for each query, and takes part in commits. If it fails, it is restarted from disk.
// The coordinator has one too, with no store, for its own slices.
package segment

import (
	"context"
	"math/rand/v2"
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"troupe/actors/crew"
	"troupe/actors/gang"
	"troupe/actors/message"
	"troupe/slices/motion"
	"troupe/slices/optimize"
	"troupe/slices/plan"
	"troupe/sql/sqlerr"
	"troupe/storage/table"
)

// Config is what outlasts a segment's restarts.
type Config struct {
	// Host has no Store. Open opens it, and is nil on the coordinator.
	Host gang.Host
	Open func() (*table.Store, error)
	// Epoch is the latest that was known when the segment became the primary.
	Epoch uint64
}

// Request is the supervisor's message. Answer may be called from any goroutine.
type Request struct {
	message.Request
	Answer func(message.Answer)
}

type supervisor struct {
	Config
	incarnation, epoch uint64
	// down is why the store could not be opened.
	down      error
	gangs     map[motion.Run]*actor.PID
	templates map[uint64]*plan.Plan
	exports   exports
	// disk counts the goroutines that work on the store for the actor, and ofEpoch those of the latest epoch.
	// earlier is closed once those of all other epochs have ended.
	disk    crew.Group
	ofEpoch *sync.WaitGroup
	earlier chan struct{}
	// life ends when the store is about to close, so that a long clean-up does not hold that up.
	life     context.Context
	stopWork context.CancelFunc
}

// storeFailed tells the supervisor that its store can no longer be trusted.
type storeFailed struct {
	store  *table.Store
	reason error
}

// Props returns what is needed to spawn a segment's supervisor.
func Props(config Config) *actor.Props {
	current := &supervisor{epoch: config.Epoch, stopWork: func() {}}
	return actor.PropsFromProducer(func() actor.Actor {
		// This is the first moment of a restart at which the old gangs are gone.
		current.close()
		current = &supervisor{Config: config, incarnation: rand.Uint64() | 1, epoch: current.epoch, gangs: map[motion.Run]*actor.PID{}, templates: map[uint64]*plan.Plan{}}
		current.ofEpoch, current.earlier = new(sync.WaitGroup), make(chan struct{})
		close(current.earlier)
		current.life, current.stopWork = context.WithCancel(context.Background())
		return current
	}, actor.WithDispatcher(crew.Dispatcher{}))
}

// Receive handles the supervisor's messages.
func (s *supervisor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		if s.Open != nil {
			s.Host.Store, s.down = s.Open()
		}
	case Request:
		s.handle(ctx, m)
	case *actor.Terminated:
		for run, g := range s.gangs {
			if g.Equal(m.Who) {
				delete(s.gangs, run)
			}
		}
	case storeFailed:
		if m.store == s.Host.Store {
			panic(m.reason) // This is how an actor asks to be restarted.
		}
	case *actor.Stopped:
		s.close()
	}
}

func (s *supervisor) close() {
	s.stopWork()
	s.disk.Wait()
	s.exports.closeAll()
	if s.Host.Store != nil {
		if err := s.Host.Store.Close(); err != nil {
			s.Host.Log.Error("closing a segment", "segment", s.Host.Segment, "error", err)
		}
	}
}

// HandleFailure is the supervision strategy: a gang that fails is gone.
func (s *supervisor) HandleFailure(_ *actor.ActorSystem, self actor.Supervisor, failed *actor.PID, _ *actor.RestartStatistics, reason, _ any) {
	s.Host.Log.Error("a gang's supervisor failed", "segment", s.Host.Segment, "reason", reason)
	self.StopChildren(failed)
}

func (s *supervisor) handle(ctx actor.Context, r Request) {
	segment, incarnation := s.Host.Segment, s.incarnation
	answer := func(a message.Answer) {
		if a.Segment, a.Incarnation = segment, incarnation; a.Err != nil && a.Err.Code == sqlerr.AdminShutdown {
			// That code would tell the client that its own connection is ending.
			a.Err = sqlerr.New(sqlerr.InterconnectError, "segment %d was stopped", segment)
		}
		r.Answer(a)
	}
	defer func() {
		if reason := recover(); reason != nil {
			answer(message.Answer{Err: sqlerr.From(gang.Recovered(s.Host.Log, reason))})
			panic(reason)
		}
	}()
	if r.Epoch > s.epoch {
		s.beginEpoch(ctx, r.Epoch)
	}
	switch {
	case s.down != nil:
		answer(message.Answer{Absent: true, Err: sqlerr.New(sqlerr.InterconnectError, "segment %d could not be opened: %v", segment, s.down)})
	case r.Epoch < s.epoch:
		answer(message.Answer{Err: s.errNewerCoordinator()})
	case r.Dispatch != nil && s.restartedSince(r.Dispatch.Incarnations[segment]):
		answer(message.Answer{Err: s.errRestarted()})
	case r.Dispatch != nil && !s.fillTemplate(r.Dispatch):
		answer(message.Answer{LacksTemplate: true})
	case r.Dispatch != nil:
		s.gangs[r.Dispatch.Run] = ctx.Spawn(gang.NewSupervisor(s.Host, r.Dispatch, answer).Props())
	case r.Start != nil:
		if g, ok := s.gangs[*r.Start]; ok {
			ctx.Send(g, gang.Start{})
		}
	case r.Stop != nil:
		if g, ok := s.gangs[*r.Stop]; ok {
			ctx.Send(g, gang.Stop{})
		}
	case r.Inspect:
		answer(message.Answer{Status: s.storeStatus()})
	default:
		root, self, ofEpoch, earlier := ctx.ActorSystem().Root, ctx.Self(), s.ofEpoch, s.earlier
		ofEpoch.Add(1)
		s.disk.Go(func() {
			defer ofEpoch.Done()
			<-earlier
			changed, broken := s.change(r.Request)
			if broken != nil {
				root.Send(self, storeFailed{s.Host.Store, broken})
			}
			answer(changed)
		})
	}
}

// beginEpoch stops what an earlier coordinator has started.
func (s *supervisor) beginEpoch(ctx actor.Context, epoch uint64) {
	for _, g := range s.gangs {
		ctx.Send(g, gang.Stop{Cause: s.errNewerCoordinator()})
	}
	last, before, earlier := s.ofEpoch, s.earlier, make(chan struct{})
	s.epoch, s.ofEpoch, s.earlier = epoch, new(sync.WaitGroup), earlier
	s.disk.Go(func() {
		defer close(earlier)
		<-before
		last.Wait()
		s.exports.closeAll()
	})
}

func (s *supervisor) errNewerCoordinator() *sqlerr.Error {
	return sqlerr.New(sqlerr.InterconnectError, "segment %d has a newer coordinator", s.Host.Segment)
}

// maxTemplates is how many a segment keeps. Past that it starts afresh, and those still in use come again.
const maxTemplates = 4096

// fillTemplate gives a dispatch that names a template its plan, or reports that it cannot.
func (s *supervisor) fillTemplate(d *message.Dispatch) bool {
	if d.Plan != nil {
		return true
	}
	if d.Template.Plan != nil {
		if len(s.templates) == maxTemplates {
			clear(s.templates)
		}
		s.templates[d.Template.ID] = d.Template.Plan
	}
	template, env := s.templates[d.Template.ID], d.Env
	if template != nil {
		env.Sleep = func(float64) error { return nil } // Nothing that is folded sleeps.
		d.Plan = optimize.Fill(template, d.Params, &env, []int{s.Host.Segment})
	}
	return template != nil
}

func (s *supervisor) storeStatus() *message.Status {
	if store := s.Host.Store; store != nil {
		return &message.Status{InDoubt: store.InDoubt(), Generations: store.Generations()}
	}
	return &message.Status{}
}
