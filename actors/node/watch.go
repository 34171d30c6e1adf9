package node

import (
	"context"
	"errors"
	"time"

	"troupe/actors/agent"
	"troupe/actors/bus"
	"troupe/actors/crew"
	"troupe/slices/task"
	"troupe/sql/catalog"
)

// This file joins the node's agent to the bus, and keeps all hosts told of the resource groups.

// regroupInterval is how soon a change of a group reaches the queries that are queued or running.
const regroupInterval = 100 * time.Millisecond

func (n *Node) receiveWatch(_ bus.Address, request []byte, respond func([]byte) error) {
	crew.Go(func() {
		if report, err := n.Agent.Answer(request); err == nil {
			_ = respond(report) // The collector marks the host as stale.
		}
	})
}

func (n *Node) newCollector() *agent.Collector {
	return &agent.Collector{
		Hosts: func() []string { return n.Registry.Current().Hosts },
		Call: func(ctx context.Context, host int, request []byte) ([]byte, error) {
			if line := n.Watch.Line(host); line != nil {
				return line.Call(ctx, bus.Agents, bus.Address{}, request)
			}
			return nil, errors.New("the host is silent")
		},
	}
}

func every(ctx context.Context, interval time.Duration, work func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			work()
		}
	}
}

// ShareOf returns what the schedulers give a resource group.
func ShareOf(group *catalog.Object) task.Share {
	g := group.Group
	return task.Share{Group: group.ID, Weight: g.CPUWeight, CapPercent: max(g.CPUMaxPercent, 0) % 100, MemoryBytes: int64(max(g.MemoryMB, 0)) << 20}
}

// followGroups applies each committed change of a resource group.
func (l *Leader) followGroups(ctx context.Context) {
	known := map[uint64]*catalog.Object{}
	for _, group := range l.Coordinator.Catalog().Groups() {
		known[group.ID] = group
	}
	every(ctx, regroupInterval, func() {
		for _, group := range l.Coordinator.Catalog().Groups() {
			if old := known[group.ID]; old != nil && old != group {
				l.Collector.Collect(ctx, agent.Request{Regroup: new(ShareOf(group))})
			}
			known[group.ID] = group
		}
		l.Queues.LimitsChanged()
	})
}
