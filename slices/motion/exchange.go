package motion

import (
	"fmt"
	"slices"
	"sync"

	"troupe/slices/plan"
	"troupe/slices/spill"
	"troupe/slices/task"
)

// Exchange is what the QEs of one run share on one segment: their edges, the parts of
// join filters, and the rows that a slice keeps for the others.
type Exchange struct {
	hub       *Hub
	run       Run
	plan      *plan.Plan
	transport Transport
	fail      func(error)

	mu sync.Mutex
	// ports, receivers, senders and kept are indexed by slice. An edge belongs to its sending slice.
	ports     []*Port
	receivers []*Receiver
	senders   []*Sender
	kept      []*spill.Spool
	releases  []func()
	filters   [][][]byte
}

func newExchange(hub *Hub, run Run, p *plan.Plan, transport Transport, fail func(error)) *Exchange {
	n := len(p.Slices)
	x := &Exchange{
		hub: hub, run: run, plan: p, transport: transport, fail: fail, filters: make([][][]byte, len(p.Filters)),
		ports: make([]*Port, n), receivers: make([]*Receiver, n), senders: make([]*Sender, n), kept: make([]*spill.Spool, n),
	}
	for i, slice := range p.Slices {
		if slice.RunsOn(hub.segment) {
			x.ports[i] = &Port{Exchange: x, slice: i, wake: make(chan struct{}, 1)}
		}
	}
	for i, slice := range p.Slices {
		if slice.Parent == plan.NoParent {
			continue
		}
		if port := x.ports[slice.Parent]; port != nil {
			x.receivers[i] = &Receiver{port: port, slice: i, edges: make([]inEdge, len(slice.Segments))}
		}
		if port := x.ports[i]; port != nil {
			x.senders[i] = &Sender{port: port, edges: make([]outEdge, len(p.Slices[slice.Parent].Segments))}
		}
	}
	return x
}

// Close makes the hub drop the run's later messages. Every QE must have ended.
func (x *Exchange) Close() {
	for _, release := range x.releases {
		release()
	}
	x.hub.mu.Lock()
	defer x.hub.mu.Unlock()
	delete(x.hub.exchanges, x.run)
}

func (x *Exchange) deliver(head header, payload []byte) {
	x.mu.Lock()
	defer x.mu.Unlock()
	slice, from := int(head.Subject), int(head.From)
	switch head.Kind {
	case filterFrame:
		x.filters[head.Subject] = append(x.filters[head.Subject], payload)
		x.wakeAll()
	case creditFrame, stopFrame:
		sender := x.senders[slice]
		edge := &sender.edges[slices.Index(sender.receivers(), from)]
		edge.credited, edge.stopped = max(edge.credited, head.Sequence), edge.stopped || head.Kind == stopFrame
		sender.port.signal()
	default:
		receiver := x.receivers[slice]
		edge := &receiver.edges[slices.Index(receiver.senders(), from)]
		switch {
		case receiver.stopped || head.Sequence <= edge.arrived:
		case head.Sequence > edge.arrived+1:
			x.fail(interconnectError(fmt.Errorf("frame %d from slice %d on segment %d is missing", edge.arrived+1, slice, from)))
		default:
			edge.arrived++
			edge.queue = append(edge.queue, frame{kind: head.Kind, payload: payload})
			receiver.port.signal()
		}
	}
}

func (x *Exchange) wakeAll() {
	for _, port := range x.ports {
		if port != nil {
			port.signal()
		}
	}
}

// post sends a message.
func (x *Exchange) post(to int, kind frameKind, subject int, sequence uint64, payload []byte) error {
	_, err := x.send(to, header{Kind: kind, Subject: uint32(subject), Sequence: sequence}, payload)
	return err
}

// send returns how many bytes it has given the transport. Only a message for this very segment does without that.
func (x *Exchange) send(to int, head header, payload []byte) (int, error) {
	if head.Run, head.From = x.run, int16(x.hub.segment); to == x.hub.segment {
		x.deliver(head, slices.Clone(payload))
		return 0, nil
	}
	message := head.frame(payload, x.transport.Host(to) != x.transport.Host(x.hub.segment))
	if head.Kind <= endFrame {
		return len(message), interconnectError(x.transport.Send(to, message))
	}
	return len(message), interconnectError(x.transport.Signal(to, message))
}

// Port is one QE's use of an exchange. Only the QE's task calls it.
type Port struct {
	*Exchange
	slice int
	task  *task.Task
	wake  chan struct{}
	// published lists the join filters that the QE has done its part for.
	published []int
	// spills is set once the QE has been seen to stall. From then on it spills whenever it waits,
	// or else each window would cost another stall.
	spills bool
}

// Port returns the port of the QE that runs a slice in a task. Each Motion's spill is counted in the meter of its node.
func (x *Exchange) Port(slice int, t *task.Task, meter func(*plan.Node) *task.Meter) *Port {
	p := x.ports[slice]
	p.task = t
	x.plan.Slices[slice].Root.Walk(func(n *plan.Node) {
		if n.Op == plan.Motion {
			x.receivers[n.Slice].file = p.NewFile(meter(n))
		}
	})
	return p
}

func (p *Port) signal() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Close stops the senders that the QE has not heard out, and frees their files.
func (p *Port) Close() {
	for _, receiver := range p.receivers {
		if receiver != nil && receiver.port == p {
			receiver.Stop()
			receiver.file.Close()
		}
	}
}

// test reads the exchange's state.
func (p *Port) test(ready func() bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return ready()
}

// awaitInput waits for something other than room to send.
func (p *Port) awaitInput(ready func() bool) error {
	for !p.test(ready) {
		if p.spills {
			if err := p.spillFullEdges(); err != nil {
				return err
			}
		}
		stalled, err := p.task.Wait(task.Receiving, p.wake, !p.spills)
		if err != nil {
			return err
		}
		p.spills = p.spills || stalled
	}
	return nil
}

// PublishFilter sends this QE's part of a join filter to the scans that use it, unless it has already.
func (p *Port) PublishFilter(id int, part []byte) error {
	if slices.Contains(p.published, id) {
		return nil
	}
	p.published = append(p.published, id)
	to := p.plan.Filters[id].To
	if len(to) == 0 {
		to = []int{p.hub.segment}
	}
	for _, segment := range to {
		if err := p.post(segment, filterFrame, id, 0, part); err != nil {
			return err
		}
	}
	return nil
}

// AwaitFilter returns all parts of a join filter, or nil if the query stalls without them.
func (p *Port) AwaitFilter(id int) (parts [][]byte, err error) {
	complete := func() bool {
		parts = p.filters[id]
		return len(parts) == p.plan.Filters[id].Parts
	}
	for !p.test(complete) {
		if stalled, err := p.task.Wait(task.Filtering, p.wake, true); stalled || err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// Keep hands the QE's whole result to the other slices on the segment. Closing the exchange releases it.
func (p *Port) Keep(rows *spill.Spool, release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.kept[p.slice], p.releases = rows, append(p.releases, release)
	p.wakeAll()
}

// AwaitKept returns what a slice has kept.
func (p *Port) AwaitKept(slice int) (rows *spill.Spool, err error) {
	err = p.awaitInput(func() bool {
		rows = p.kept[slice]
		return rows != nil
	})
	return rows, err
}
