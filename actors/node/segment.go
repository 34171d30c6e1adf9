package node

import (
	"context"
	"fmt"

	"github.com/asynkron/protoactor-go/actor"

	"troupe/actors/bus"
	"troupe/actors/crew"
	"troupe/actors/gang"
	"troupe/actors/message"
	"troupe/actors/probe"
	"troupe/actors/segment"
	"troupe/slices/motion"
	"troupe/sql/sqlerr"
	"troupe/storage/table"
)

// primary is the supervisor of a segment that the node serves.
type primary struct {
	term uint64
	pid  *actor.PID
}

// gangHost returns what a segment, or the coordinator, lends its gangs. Its inbox outlasts its terms.
func (n *Node) gangHost(ctx context.Context, number int) (gang.Host, error) {
	n.mu.RLock()
	hub := n.hubs[number]
	n.mu.RUnlock()
	if hub == nil {
		hub = n.site.NewHub(number, n.config.Testing.Window, n.config.Dir)
		if err := n.bus.OpenInbox(context.WithoutCancel(ctx), number, hub); err != nil {
			return gang.Host{}, err
		}
		n.mu.Lock()
		n.hubs[number] = hub
		n.mu.Unlock()
	}
	return gang.Host{Segment: number, Hub: hub, Scheduler: n.scheduler, Agent: n.Agent, Log: n.config.Log, Connect: n.connect, Workers: n.workersPerSegment, BeforeQE: n.config.Testing.BeforeQE}, nil
}

// workersPerSegment divides the cores among the segments that the node serves, and leaves none idle.
func (n *Node) workersPerSegment() int {
	n.mu.RLock()
	defer n.mu.RUnlock()
	served := 0
	for _, p := range n.primaries {
		if p.pid != nil {
			served++
		}
	}
	return (n.config.Cores + max(served, 1) - 1) / max(served, 1)
}

// serveSegment runs a segment's supervisor for one term, which ends early if the store cannot be opened.
func (n *Node) serveSegment(ctx context.Context, term *probe.Term) error {
	number := term.Folder.Segment
	host, err := n.gangHost(ctx, number)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	open := func() (store *table.Store, err error) {
		defer func() {
			if reason := recover(); reason != nil {
				err = gang.Recovered(n.config.Log, reason)
			}
			if err != nil {
				fail(err)
			} else {
				term.Opened()
			}
		}()
		return table.Open(term.Folder.Dir, table.Options{Cache: n.cache, Trace: n.config.Testing.Trace, Mirror: term.Mirror()})
	}
	pid, stop := n.tree.spawn(segment.Props(segment.Config{Host: host, Open: open, Epoch: n.Registry.Current().Coordinator.Term}), n.restarts(number))
	defer stop()
	n.setPrimary(number, primary{term.Number, pid})
	defer n.setPrimary(number, primary{})
	<-ctx.Done()
	return context.Cause(ctx)
}

func (n *Node) setPrimary(number int, p primary) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.primaries[number] = p
	n.Agent.Serving(number, p.term)
}

// restarts returns the strategy for a segment's supervisor.
func (n *Node) restarts(number int) func(string) bool {
	return func(reason string) bool {
		n.Agent.Restarting(number, reason)
		return true
	}
}

// receive passes a request from the bus to a segment's supervisor.
func (n *Node) receive(to bus.Address, encoded []byte, respond func([]byte) error) {
	answer := func(a message.Answer) {
		reply, err := message.Encode(a)
		if err != nil {
			reply, err = message.Encode(message.Answer{Segment: to.Segment, Err: sqlerr.From(err)})
		}
		if err == nil {
			err = respond(reply)
		}
		if err != nil && n.life.Err() == nil {
			n.config.Log.Error("answering the coordinator", "segment", to.Segment, "error", err)
		}
	}
	if request, err := message.Decode[message.Request](encoded); err != nil {
		answer(message.Answer{Segment: to.Segment, Err: sqlerr.From(err)})
	} else {
		n.deliver(to, request, answer)
	}
}

// deliver is link.Local.
func (n *Node) deliver(to bus.Address, request message.Request, answer func(message.Answer)) {
	n.mu.RLock()
	p := n.primaries[to.Segment]
	n.mu.RUnlock()
	if p.pid == nil || p.term != to.Term {
		answer(message.Answer{Segment: to.Segment, Absent: true, Err: sqlerr.New(sqlerr.InterconnectError, "segment %d is changing its primary", to.Segment)})
	} else {
		n.tree.system.Root.Send(p.pid, segment.Request{Request: request, Answer: answer})
	}
}

// receiveCopy passes a primary's request to its mirror.
func (n *Node) receiveCopy(to bus.Address, encoded []byte, respond func([]byte) error) {
	n.mu.RLock()
	keeper := n.keepers[to.Segment]
	n.mu.RUnlock()
	crew.Go(func() { _ = respond(keeper.HandleCopy(to, encoded)) }) // The primary's line breaks if it fails.
}

// routes leads to the coordinator and the segments of one run, in that order. If it is nil, all are on local.
type routes struct {
	local *bus.Line
	lines []*bus.Line
	hosts []int
}

func (r routes) Host(segment int) int {
	if r.hosts == nil {
		return 0
	}
	return r.hosts[segment+1]
}

func (r routes) line(segment int) *bus.Line {
	if r.lines == nil {
		return r.local
	}
	return r.lines[segment+1]
}

func (r routes) Send(to int, frame []byte) error   { return r.line(to).Send(to, frame) }
func (r routes) Signal(to int, frame []byte) error { return r.line(to).Signal(to, frame) }

// unreachable is the transport of a run that has lost a host before it began.
type unreachable struct{ reason error }

func (u unreachable) Host(int) int             { return 0 }
func (u unreachable) Send(int, []byte) error   { return u.reason }
func (u unreachable) Signal(int, []byte) error { return u.reason }

// connect is gang.Host.Connect.
func (n *Node) connect(d *message.Dispatch, lost func(error)) (motion.Transport, func()) {
	r, stops := routes{local: n.bus.Local, hosts: d.Hosts}, map[int]func() bool{}
	release := func() {
		for _, stop := range stops {
			stop()
		}
	}
	for _, host := range d.Hosts {
		line, contact := n.Watch.Contact(host)
		if line == nil {
			err := n.errLostHost(host)
			lost(err)
			return unreachable{err}, release
		}
		if r.lines = append(r.lines, line); stops[host] == nil && host != n.config.Host {
			stops[host] = context.AfterFunc(contact, func() { lost(n.errLostHost(host)) })
		}
	}
	return r, release
}

func (n *Node) errLostHost(host int) error {
	hosts, name := n.Registry.Current().Hosts, fmt.Sprint("number ", host)
	if host < len(hosts) {
		name = hosts[host]
	}
	return sqlerr.New(sqlerr.InterconnectError, "host %s has lost contact with host %s", hosts[n.config.Host], name)
}
