// Package workload decides on the coordinator when work may start: a transaction when its resource group
// has a free slot, and a large query when the hosts have memory for it. slices/task shares out the rest.
package workload

import (
	"context"
	"slices"
	"sync"
	"time"

	"troupe/sql/sqlerr"
)

// Queues has one for each resource group. It is safe for concurrent use.
type Queues struct {
	// Limit returns how many transactions a group may have, or less than 0 for any number.
	Limit func(group uint64) int

	mu     sync.Mutex
	queues map[uint64]*queue
}

// Status describes a group's queue. All but the first two count from the coordinator's start.
type Status struct {
	Running, Queueing int
	Queued, Executed  int64
	Waited            time.Duration
}

type queue struct {
	Status
	waiting []chan struct{}
}

func (q *Queues) of(group uint64) *queue {
	if q.queues == nil {
		q.queues = map[uint64]*queue{}
	}
	if q.queues[group] == nil {
		q.queues[group] = new(queue)
	}
	return q.queues[group]
}

func (q *Queues) hasRoom(group uint64) bool {
	limit := q.Limit(group)
	return limit < 0 || q.of(group).Running < limit
}

// TryEnter takes a slot if one is free and nobody waits for it.
func (q *Queues) TryEnter(group uint64) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	own := q.of(group)
	if len(own.waiting) > 0 || !q.hasRoom(group) {
		return false
	}
	own.Running, own.Executed = own.Running+1, own.Executed+1
	return true
}

// Enter waits for a slot, behind those who came first.
func (q *Queues) Enter(ctx context.Context, group uint64) error {
	granted, since := make(chan struct{}), time.Now()
	q.mu.Lock()
	own := q.of(group)
	own.waiting, own.Queued = append(own.waiting, granted), own.Queued+1
	q.wake(group)
	q.mu.Unlock()
	select {
	case <-granted:
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	own.Waited += time.Since(since)
	if at := slices.Index(own.waiting, granted); at >= 0 {
		own.waiting = slices.Delete(own.waiting, at, at+1)
		return context.Cause(ctx)
	}
	return nil
}

// Leave gives a slot up.
func (q *Queues) Leave(group uint64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.of(group).Running--
	q.wake(group)
}

// Move trades a slot for one in another group, which must have one free.
func (q *Queues) Move(from, to uint64) error {
	if from == to {
		return nil
	} else if !q.TryEnter(to) {
		return sqlerr.New(sqlerr.InsufficientResources, "the resource group has no free slot")
	}
	q.Leave(from)
	return nil
}

// LimitsChanged lets in those for whom there is now room.
func (q *Queues) LimitsChanged() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for group := range q.queues {
		q.wake(group)
	}
}

func (q *Queues) wake(group uint64) {
	for own := q.of(group); len(own.waiting) > 0 && q.hasRoom(group); own.waiting = own.waiting[1:] {
		own.Running, own.Executed = own.Running+1, own.Executed+1
		close(own.waiting[0])
	}
}

// Status describes a group.
func (q *Queues) Status(group uint64) Status {
	q.mu.Lock()
	defer q.mu.Unlock()
	status := q.of(group).Status
	status.Queueing = len(q.of(group).waiting)
	return status
}
