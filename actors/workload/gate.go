package workload

import (
	"context"
	"slices"
	"sync"
	"time"

	"troupe/slices/plan"
	"troupe/slices/task"
)

const (
	// smallCost is that of the largest plan which never waits: about 5 ms of work, in the optimizer's nanoseconds.
	smallCost = 5e6
	// A query that has not wanted a core for idleTime stops counting. It may be waiting for one that is queued.
	idleTime = 300 * time.Millisecond
	// qeBytes is about what a QE holds besides its reservations: batches, and its part of a Motion's windows.
	qeBytes = 3 << 20
	// fewest is how many queries run at once however large they are. They spill instead.
	fewest = 3
)

// Gate keeps large queries waiting while those that run are expected to fill a host's memory. Hosts are taken to be alike.
type Gate struct {
	Scheduler *task.Scheduler

	mu                sync.Mutex
	admitted, waiting []*Ticket
}

// Ticket is a query's place at the gate.
type Ticket struct {
	query    uint64
	share    task.Share
	bytes    int64
	admitted time.Time
	granted  chan struct{}
}

// Demand guesses how much memory a plan needs on one of some hosts. It is 0 for a small one.
func Demand(p *plan.Plan, hosts int) int64 {
	if p.Slices[0].Root.Cost <= smallCost {
		return 0
	}
	var bytes float64
	for _, slice := range p.Slices {
		bytes += float64(qeBytes * len(slice.Segments))
		slice.Root.Walk(func(n *plan.Node) {
			const rowOverhead = 24
			if n.Op == plan.Join {
				n = n.Inputs[1]
			} else if n.Op != plan.Aggregate && n.Op != plan.Sort && n.Op != plan.Keep {
				return
			}
			bytes += n.EstimatedRows * (n.Width + rowOverhead)
		})
	}
	return int64(min(bytes/float64(hosts), 1<<60))
}

// Ask joins the queue. The ticket must be returned with Leave.
func (g *Gate) Ask(query uint64, share task.Share, demand int64) (_ *Ticket, admitted bool) {
	t := &Ticket{query: query, share: share, bytes: min(demand, g.Scheduler.MemoryBytes()/fewest), granted: make(chan struct{})}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = append(g.waiting, t)
	g.admit()
	return t, !t.admitted.IsZero()
}

// Await waits for a ticket's turn.
func (g *Gate) Await(ctx context.Context, t *Ticket) error {
	poll := time.NewTicker(idleTime)
	defer poll.Stop()
	for {
		select {
		case <-t.granted:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-poll.C:
			g.mu.Lock()
			if len(g.waiting) > 0 && g.waiting[0] == t {
				g.admit()
			}
			g.mu.Unlock()
		}
	}
}

// Leave returns a ticket, whether or not its turn has come.
func (g *Gate) Leave(t *Ticket) {
	g.mu.Lock()
	defer g.mu.Unlock()
	same := func(other *Ticket) bool { return other == t }
	g.admitted, g.waiting = slices.DeleteFunc(g.admitted, same), slices.DeleteFunc(g.waiting, same)
	g.admit()
}

// admit takes the first query of the group that holds least for its weight. A group that holds nothing never waits.
func (g *Gate) admit() {
	if len(g.waiting) == 0 {
		return
	}
	free, held := g.Scheduler.MemoryBytes(), map[uint64]int64{}
	for _, t := range g.admitted {
		if time.Since(t.admitted) < idleTime || g.Scheduler.Busy(t.query, idleTime) {
			free, held[t.share.Group] = free-t.bytes, held[t.share.Group]+t.bytes
		}
	}
	load := func(t *Ticket) int64 { return held[t.share.Group] / int64(max(t.share.Weight, 1)) }
	for len(g.waiting) > 0 {
		at := 0
		for i, t := range g.waiting {
			if load(t) < load(g.waiting[at]) {
				at = i
			}
		}
		t := g.waiting[at]
		if t.bytes > free && held[t.share.Group] > 0 {
			return
		}
		free, held[t.share.Group], t.admitted = free-t.bytes, held[t.share.Group]+t.bytes, time.Now()
		g.admitted, g.waiting = append(g.admitted, t), slices.Delete(g.waiting, at, at+1)
		close(t.granted)
	}
}
