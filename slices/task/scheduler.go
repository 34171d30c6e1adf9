package task

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// timeSlice is how long a task keeps its worker while others want one.
const timeSlice = 10 * time.Millisecond

// Scheduler runs the tasks of one node. It gives a free worker to the group that has had least for its weight.
type Scheduler struct {
	workers int
	memory  pool
	// nobody pays for the memory of tasks that are not running.
	nobody group

	mu      sync.Mutex
	queries map[uint64]*query
	groups  []*group
	// working has the tasks that hold a worker, and those that have been displaced and have yet to notice.
	working   []*Task
	displaced int
	// pace is the progress of the last group to get a worker. None may lag it by more than its credit.
	pace time.Duration
	// alarm wakes the scheduler when a cap lets a group go on.
	alarm *time.Timer
}

// query is the tasks of one query on a node.
type query struct {
	// active counts those that can make progress.
	active    atomic.Int32
	idleSince atomic.Int64

	// The scheduler's lock guards the rest. wanting counts the tasks that hold or want a worker, as one last did at wanted.
	group          *group
	tasks, wanting int
	worked, wanted time.Duration
}

// turn is a task's hold on a worker.
type turn struct {
	group *group
	began time.Duration
}

// NewScheduler returns a scheduler with some workers, whose tasks may reserve memoryBytes in all.
func NewScheduler(workers int, memoryBytes int64) *Scheduler {
	return &Scheduler{workers: workers, memory: pool{limit: memoryBytes}, queries: map[uint64]*query{}}
}

// group returns that of a share, which it takes as the group's latest.
func (s *Scheduler) group(share Share) *group {
	at := slices.IndexFunc(s.groups, func(g *group) bool { return g.Group == share.Group })
	if at < 0 {
		at, s.groups = len(s.groups), append(s.groups, new(group))
	}
	s.groups[at].configure(share)
	return s.groups[at]
}

func (s *Scheduler) join(id uint64, share Share) *query {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queries[id]
	if q == nil {
		q = &query{group: s.group(share)}
		s.queries[id] = q
	}
	q.tasks++
	return q
}

func (s *Scheduler) leave(id uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queries[id]
	if q.tasks--; q.tasks == 0 {
		delete(s.queries, id)
	}
}

// ask reports whether a task has got a worker at once. If not, it is in its group's queue.
func (s *Scheduler) ask(t *Task) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.query.wanting++
	g, now := t.query.group, clock()
	g.pay(t.query, t.unpaid)
	t.unpaid = 0
	// A worker is free only if all who are queued are capped.
	if s.catchUp(g); g.queued() == 0 && g.pause(now, s.workers) == 0 && (s.hasWorker() || s.displaceFor(g)) {
		s.start(t, g, now)
		return true
	}
	s.enqueue(t, now)
	return false
}

// renew is giveUp and then ask, but lets the task compete for its own worker.
func (s *Scheduler) renew(t *Task) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := clock()
	s.stop(t, now)
	s.enqueue(t, now)
	select {
	case <-t.granted:
		return true
	default:
		return false
	}
}

func (s *Scheduler) giveUp(t *Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := clock()
	t.query.wanting, t.query.wanted = t.query.wanting-1, now
	s.stop(t, now)
	s.assign(now)
}

// withdraw ends a task's request, which may just have been granted.
func (s *Scheduler) withdraw(t *Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.query.wanting--; t.query.group.remove(func(other *Task) bool { return other == t }) == nil {
		<-t.granted
		s.stop(t, clock())
		s.assign(clock())
	}
}

func (s *Scheduler) hasWorker() bool { return len(s.working)-s.displaced < s.workers }

func (s *Scheduler) catchUp(g *group) { g.progress = max(g.progress, s.pace-g.weighted(credit)) }

// displaceFor takes a worker from a group that is well ahead of another. Its task runs on until its next Check,
// so for that moment the operating system shares the core, and a short query waits for nobody.
func (s *Scheduler) displaceFor(g *group) bool {
	at := slices.IndexFunc(s.working, func(t *Task) bool {
		return !t.displaced.Load() && t.turn.group.progress > g.progress+g.weighted(credit/4)
	})
	if at < 0 || s.displaced == s.workers {
		return false
	}
	s.working[at].displaced.Store(true)
	s.displaced++
	return true
}

func (s *Scheduler) enqueue(t *Task, now time.Duration) {
	if t.granted == nil {
		t.granted = make(chan struct{}, 1)
	}
	t.query.group.push(t)
	s.assign(now)
}

func (s *Scheduler) start(t *Task, g *group, now time.Duration) {
	t.turn, s.working, s.pace = turn{g, now}, append(s.working, t), max(s.pace, g.progress)
}

func (s *Scheduler) stop(t *Task, now time.Duration) {
	at := slices.Index(s.working, t)
	if s.working = slices.Delete(s.working, at, at+1); t.displaced.Swap(false) {
		s.displaced--
	}
	t.turn.group.pay(t.query, now-t.turn.began)
}

// assign hands out the free workers.
func (s *Scheduler) assign(now time.Duration) {
	for s.hasWorker() {
		var next *group
		var soonest time.Duration
		for _, g := range s.groups {
			if g.queued() == 0 {
				continue
			}
			s.catchUp(g)
			if pause := g.pause(now, s.workers); pause > 0 && (soonest == 0 || pause < soonest) {
				soonest = pause
			} else if pause == 0 && (next == nil || g.progress < next.progress) {
				next = g
			}
		}
		if next == nil {
			s.wakeIn(soonest)
			return
		}
		t := next.pop()
		s.start(t, next, now)
		t.granted <- struct{}{}
	}
}

func (s *Scheduler) wakeIn(pause time.Duration) {
	switch {
	case pause == 0:
	case s.alarm != nil:
		s.alarm.Reset(pause)
	default:
		s.alarm = time.AfterFunc(pause, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.assign(clock())
		})
	}
}

// Regroup brings a group's share up to date, and moves some running queries to it.
func (s *Scheduler) Regroup(share Share, queries []uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	to := s.group(share)
	for _, id := range queries {
		if q := s.queries[id]; q != nil {
			for _, t := range q.group.remove(func(t *Task) bool { return t.query == q }) {
				to.push(t)
			}
			q.group = to
		}
	}
	s.assign(clock())
}

// Busy reports whether a query has had or wanted a worker within some time.
func (s *Scheduler) Busy(id uint64, within time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queries[id]
	return q != nil && (q.wanting > 0 || clock()-q.wanted < within)
}

// Usage is what a group has of a node.
type Usage struct {
	Group uint64
	// Worked counts from the node's start.
	Worked      time.Duration
	MemoryBytes int64
}

// Usage returns that of every group which has run a query.
func (s *Scheduler) Usage() (all []Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.groups {
		all = append(all, Usage{g.Group, g.worked, g.memory.Load()})
	}
	return all
}

// Workers returns how many tasks compute at once.
func (s *Scheduler) Workers() int { return s.workers }

// MemoryBytes returns how much all tasks may reserve.
func (s *Scheduler) MemoryBytes() int64 { return s.memory.limit }
