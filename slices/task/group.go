package task

import (
	"slices"
	"sync/atomic"
	"time"
)

const (
	// NormalWeight is that of a group which has been given none.
	NormalWeight = 100
	// credit is the most work that a group can save up by using less than its share. So one with short queries never waits.
	credit = 200 * time.Millisecond
	// burstTime is the period over which a capped group keeps to its cap.
	burstTime = 100 * time.Millisecond
	// A query is young until it has worked for youth on the node. Young ones go first, but get at most half of a group's time.
	youth = 20 * time.Millisecond
)

// Share is a resource group's part of each node.
type Share struct {
	_     struct{} `cbor:",toarray"`
	Group uint64
	// Weight divides the cores among the groups that want them.
	Weight int
	// CapPercent of the cores is the most that it gets, and its queries spill rather than hold more than MemoryBytes. 0 sets no limit.
	CapPercent  int
	MemoryBytes int64
}

// group is a resource group on one node. The scheduler's lock guards all but its memory.
type group struct {
	Share
	// worked is all the time that it has had. progress is that divided by its weight, and whoever has least goes next.
	worked, progress time.Duration
	// allowance is the time that its cap allowed at the moment refilled.
	allowance, refilled time.Duration

	young, old []*Task
	// youngLead is how much more time its young queries have had lately than its old ones.
	youngLead time.Duration

	memory, memoryLimit atomic.Int64
}

func (g *group) configure(share Share) {
	if g.Share = share; g.Weight <= 0 {
		g.Weight = NormalWeight
	}
	g.memoryLimit.Store(share.MemoryBytes)
}

func (g *group) weighted(d time.Duration) time.Duration {
	return d * NormalWeight / time.Duration(g.Weight)
}

func (g *group) queued() int { return len(g.young) + len(g.old) }

func (g *group) push(t *Task) {
	if t.query.worked < youth {
		g.young = append(g.young, t)
	} else {
		g.old = append(g.old, t)
	}
}

func (g *group) pop() (t *Task) {
	queue := &g.old
	if len(g.old) == 0 || len(g.young) > 0 && g.youngLead < youth {
		queue = &g.young
	}
	t, (*queue)[0] = (*queue)[0], nil
	*queue = (*queue)[1:]
	return t
}

// remove takes the tasks that pass a test off the queues.
func (g *group) remove(chosen func(*Task) bool) (removed []*Task) {
	for _, queue := range []*[]*Task{&g.young, &g.old} {
		*queue = slices.DeleteFunc(*queue, func(t *Task) bool {
			if chosen(t) {
				removed = append(removed, t)
			}
			return chosen(t)
		})
	}
	return removed
}

// pay accounts for the time that a query has worked.
func (g *group) pay(q *query, d time.Duration) {
	g.worked, g.progress = g.worked+d, g.progress+g.weighted(d)
	if g.CapPercent > 0 {
		g.allowance -= d
	}
	if q.worked < youth {
		g.youngLead = min(g.youngLead+d, 2*youth)
	} else {
		g.youngLead = max(g.youngLead-d, 0)
	}
	q.worked += d
}

// pause returns how long the group's cap keeps it from working.
func (g *group) pause(now time.Duration, workers int) time.Duration {
	if g.CapPercent == 0 {
		return 0
	}
	rate := float64(workers*g.CapPercent) / 100
	g.allowance = min(g.allowance+time.Duration(float64(min(now-g.refilled, time.Hour))*rate), time.Duration(float64(burstTime)*rate))
	g.refilled = now
	return max(time.Duration(float64(-g.allowance)/rate), 0)
}
