package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"troupe/actors/agent"
	"troupe/actors/coordinator"
	"troupe/actors/dispatch"
	"troupe/actors/link"
	"troupe/actors/message"
	"troupe/actors/probe"
	"troupe/actors/segment"
	"troupe/actors/topology"
	"troupe/actors/workload"
	"troupe/slices/plan"
	"troupe/sql/sqlerr"
)

// partingTime is how long the sessions of a coordinator that is stopping may wait for their transactions to end.
const partingTime = 2 * time.Second

// Leader is a node for one epoch in which it is the coordinator.
type Leader struct {
	*Node
	Coordinator *coordinator.Coordinator
	Dispatcher  *dispatch.Dispatcher
	Collector   *agent.Collector
	Queues      *workload.Queues
}

func (n *Node) serveCoordinator(ctx context.Context, term *probe.Term) (err error) {
	host, err := n.gangHost(ctx, plan.Coordinator)
	if err != nil {
		return err
	}
	standby := term.Mirror()
	store, err := coordinator.OpenStore(term.Folder.Dir, n.config.Testing.Trace, standby)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	c, err := coordinator.New(store, link.New(term.Number, n.Watch, standby, n.deliver), n.config.Log)
	if err != nil {
		return err
	}
	root := n.tree.system.Root
	own, stopOwn := n.tree.spawn(segment.Props(segment.Config{Host: host}), n.restarts(plan.Coordinator))
	defer stopOwn()
	n.Agent.Serving(plan.Coordinator, term.Number)
	defer n.Agent.Serving(plan.Coordinator, 0)
	// Its state is the cluster's, so it starts again only in a new epoch.
	pid, stop := n.tree.spawn(c.Props(), func(reason string) bool {
		n.Agent.Restarting(plan.Coordinator, reason)
		c.Halt(fmt.Errorf("the coordinator failed: %s", reason))
		return false
	})
	defer c.Close()
	defer stop()
	c.Start(root, pid)
	term.Opened()

	serving, stopServing := context.WithCancel(ctx)
	defer stopServing()
	context.AfterFunc(c.Life(), stopServing)
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(partingTime, func() { c.Halt(sqlerr.New(sqlerr.AdminShutdown, "this host is no longer the coordinator")) })
	})()
	dispatcher := dispatch.New(c.Link, &workload.Gate{Scheduler: n.scheduler}, func(request message.Request, answer func(message.Answer)) {
		root.Send(own, segment.Request{Request: request, Answer: answer})
	})
	leader := &Leader{n, c, dispatcher, n.newCollector(), &workload.Queues{Limit: func(id uint64) int {
		if group := c.Catalog().Group(id); group != nil {
			return group.Group.Concurrency
		}
		return -1
	}}}
	go leader.followGroups(serving)
	return errors.Join(n.config.Lead(serving, leader), context.Cause(c.Life()))
}

// changeTimeout is how long an operator's change of the topology waits for a majority.
const changeTimeout = 20 * time.Second

func (l *Leader) change(ctx context.Context, change func(*topology.Topology) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, changeTimeout, sqlerr.New(sqlerr.CannotConnectNow, "a majority of the hosts cannot be reached"))
	defer cancel()
	_, err := l.Registry.Update(ctx, func(t *topology.Topology) error {
		if t.Coordinator.Term != l.Coordinator.Link.Epoch {
			return sqlerr.New(sqlerr.CannotConnectNow, "this host is no longer the coordinator")
		}
		return change(t)
	})
	return err
}

// AddHost makes room for a host, unless the cluster has it. It holds nothing until segments are added.
func (l *Leader) AddHost(ctx context.Context, address string) error {
	if l.config.Network == nil {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "a cluster of \"troupe dev\" has only one host").
			WithHint("Back it up, and restore it into a cluster that \"troupe init\" has made.")
	} else if err := topology.CheckAddress(address); err != nil {
		return sqlerr.New(sqlerr.InvalidParameterValue, "%v", err)
	}
	return l.change(ctx, func(t *topology.Topology) error {
		if slices.Contains(t.Hosts, address) {
			return nil
		} else if len(t.Hosts) == topology.MaxHosts {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "a cluster has at most %d hosts", topology.MaxHosts)
		}
		t.Hosts = append(t.Hosts, address)
		t.Note(0, "host %s was added", address)
		return nil
	})
}

// Grow adds empty segments until there are so many, and waits until they are up.
// Every statement uses them from then on, so they go only to hosts that can be reached.
func (l *Leader) Grow(ctx context.Context, segments int) error {
	err := l.change(ctx, func(t *topology.Topology) error {
		if segments < len(t.Segments) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "the cluster has %d segments, and cannot shrink", len(t.Segments))
		} else if segments > topology.MaxSegments {
			return sqlerr.New(sqlerr.InvalidParameterValue, "a cluster has at most %d segments", topology.MaxSegments)
		}
		var hosts []int
		for host := range t.Hosts {
			if l.Watch.Line(host) != nil {
				hosts = append(hosts, host)
			}
		}
		if t.Mirrored() && len(hosts) < 2 {
			return sqlerr.New(sqlerr.CannotConnectNow, "a majority of the hosts cannot be reached")
		}
		t.Grow(segments, hosts)
		return nil
	})
	if err != nil {
		return err
	}
	return l.Coordinator.Link.Await(ctx, l.Coordinator.Link.All())
}

// Prefer gives a segment, or the coordinator, its preferred primary again. That needs its mirror to be in sync.
func (l *Leader) Prefer(ctx context.Context, number int) error {
	return l.change(ctx, func(t *topology.Topology) error {
		if number < plan.Coordinator || number >= len(t.Segments) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "there is no segment %d", number)
		}
		s := t.Segment(number)
		if !s.Swapped {
			return nil
		}
		if report := l.Watch.Report(s.Copies[0].Host, number); !s.InSync || report.State != probe.Following || report.Position < max(s.Floor, 1) {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the mirror of %s is not in sync", topology.Name(number))
		}
		t.Promote(number, "it is the preferred one")
		return nil
	})
}
