package node

import (
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"
)

// tree is the node's actor system, with the root that supervises the coordinator and the segments.
type tree struct {
	system *actor.ActorSystem
	root   *actor.PID
	log    *slog.Logger
	count  atomic.Int64
	// children belongs to the root.
	children map[string]*child
}

// child is one of those, and the message that asks the root to spawn it.
type child struct {
	props *actor.Props
	// failed hears of a failure, and says whether the child is to be restarted or stopped.
	failed           func(reason string) (restart bool)
	pid              *actor.PID
	spawned, stopped chan struct{}
	stopping         bool
}

// dismissal asks the root to stop a child. The library would let a restart that comes after a stop undo it, so the root orders the two.
type dismissal struct{ *child }

func newTree(log *slog.Logger) *tree {
	// The library would log every failure and every message to a stopped actor, both of which are routine.
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
	t := &tree{system: system, log: log, children: map[string]*child{}}
	t.root = system.Root.Spawn(actor.PropsFromFunc(t.receive, actor.WithSupervisor(t)))
	return t
}

func (t *tree) receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *child:
		m.pid = ctx.Spawn(m.props)
		t.children[m.pid.Id] = m
		t.count.Add(1)
		close(m.spawned)
	case dismissal:
		m.stopping = true
		ctx.Stop(m.pid)
	case *actor.Terminated:
		if c := t.children[m.Who.Id]; c != nil {
			delete(t.children, m.Who.Id)
			t.count.Add(-1)
			close(c.stopped)
		}
	}
}

// HandleFailure is the supervision strategy.
func (t *tree) HandleFailure(_ *actor.ActorSystem, root actor.Supervisor, failed *actor.PID, _ *actor.RestartStatistics, reason, _ any) {
	c := t.children[failed.Id]
	if c == nil || c.stopping {
		return
	}
	if t.log.Error("an actor failed", "actor", failed.Id, "reason", reason); c.failed(fmt.Sprint(reason)) {
		root.RestartChildren(failed)
	} else {
		root.StopChildren(failed)
	}
}

// spawn starts a child, and returns the function that stops it and waits.
func (t *tree) spawn(props *actor.Props, failed func(reason string) (restart bool)) (_ *actor.PID, stop func()) {
	c := &child{props: props, failed: failed, spawned: make(chan struct{}), stopped: make(chan struct{})}
	t.system.Root.Send(t.root, c)
	<-c.spawned
	return c.pid, func() {
		t.system.Root.Send(t.root, dismissal{c})
		<-c.stopped
	}
}

// descendants counts the actors below the root's children.
func (t *tree) descendants() (n int) {
	for _, shard := range t.system.ProcessRegistry.LocalPIDs.LocalPIDs {
		n += shard.Count()
	}
	// The root, and the library's dead letter and event stream processes, are always there.
	return n - int(t.count.Load()) - 3
}

func (t *tree) close() {
	t.system.Root.Stop(t.root)
	t.system.Shutdown()
}
