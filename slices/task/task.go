// Package task shares out a node's cores and memory among the work of its queries.
//
// A task is a goroutine that holds one of the scheduler's workers while it computes, and gives it
// up while it waits. So it resumes where it stopped, and no more tasks run than there are cores.
package task

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// timeSlice is how long a task keeps its worker while others want one.
	timeSlice = 10 * time.Millisecond
	// stallTime is how long all of a query's tasks must have been waiting for it to count as stalled.
	// It is far longer than a message takes.
	stallTime = 25 * time.Millisecond
)

// Scheduler runs the tasks of one node.
type Scheduler struct {
	workers chan struct{}
	queued  atomic.Int32
	memory  pool

	mu      sync.Mutex
	queries map[uint64]*activity
}

// activity tracks whether any task of a query can make progress.
type activity struct {
	tasks     int
	active    atomic.Int32
	idleSince atomic.Int64
}

var clockStart = time.Now()

func clock() time.Duration { return time.Since(clockStart) }

// NewScheduler returns a scheduler with some workers, whose tasks may reserve memoryBytes in all.
func NewScheduler(workers int, memoryBytes int64) *Scheduler {
	return &Scheduler{workers: make(chan struct{}, workers), memory: pool{limit: memoryBytes}, queries: map[uint64]*activity{}}
}

// Task is one goroutine's claim on the scheduler.
type Task struct {
	ctx       context.Context
	scheduler *Scheduler
	query     *activity
	working   bool
	since     time.Duration
	waiting   atomic.Bool
	budget    *Budget
	total     Meter
}

// NewTask returns a task that ends early if ctx does.
func (s *Scheduler) NewTask(ctx context.Context, budget *Budget) *Task {
	return &Task{ctx: ctx, scheduler: s, budget: budget}
}

// Run does the task's work, for a query, on the calling goroutine. It frees the worker
// and the memory at the end, even after a panic.
func (t *Task) Run(query uint64, work func() error) error {
	s := t.scheduler
	s.mu.Lock()
	if s.queries[query] == nil {
		s.queries[query] = &activity{}
	}
	t.query = s.queries[query]
	t.query.tasks++
	s.mu.Unlock()
	t.query.active.Add(1)
	defer func() {
		t.release()
		t.rest()
		t.charge(-t.total.reserved)
		s.mu.Lock()
		defer s.mu.Unlock()
		if t.query.tasks--; t.query.tasks == 0 {
			delete(s.queries, query)
		}
	}()
	if err := t.acquire(); err != nil {
		return err
	}
	return work()
}

func (t *Task) acquire() error {
	t.scheduler.queued.Add(1)
	defer t.scheduler.queued.Add(-1)
	select {
	case t.scheduler.workers <- struct{}{}:
		t.working, t.since = true, clock()
	case <-t.ctx.Done():
	}
	return context.Cause(t.ctx)
}

func (t *Task) release() {
	if t.working {
		t.working = false
		<-t.scheduler.workers
	}
}

func (t *Task) rest() {
	t.query.idleSince.Store(int64(clock()))
	t.query.active.Add(-1)
}

// Context returns the context that ends when the task is cancelled.
func (t *Task) Context() context.Context { return t.ctx }

// Waiting reports whether the task waits for anything but a worker. Any goroutine may ask.
func (t *Task) Waiting() bool { return t.waiting.Load() }

// Check fails if the task has been cancelled, and lets another have its turn. Work calls it often.
func (t *Task) Check() error {
	if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	if t.scheduler.queued.Load() == 0 || clock()-t.since < timeSlice {
		return nil
	}
	t.release()
	return t.acquire()
}

// Block frees the worker during a call that waits for something outside the query,
// such as the client. The query is not stalled meanwhile.
func (t *Task) Block(call func() error) error {
	t.release()
	t.waiting.Store(true)
	err := call()
	t.waiting.Store(false)
	if err != nil {
		return err
	}
	return t.acquire()
}

// Sleep frees the worker for a time.
func (t *Task) Sleep(d time.Duration) error {
	if d <= 0 {
		return t.Check()
	}
	return t.Block(func() error {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-t.ctx.Done():
		}
		return nil
	})
}

// Wait frees the worker until another part of the query signals. If watchStall is set,
// it also returns once no task of the query on this node has been able to run for a while.
func (t *Task) Wait(signal <-chan struct{}, watchStall bool) (stalled bool, err error) {
	var ticks <-chan time.Time
	if watchStall {
		ticker := time.NewTicker(stallTime)
		defer ticker.Stop()
		ticks = ticker.C
	}
	err = t.Block(func() error {
		t.rest()
		defer t.query.active.Add(1)
		for !stalled {
			select {
			case <-signal:
				return nil
			case <-t.ctx.Done():
				return nil
			case <-ticks:
				stalled = t.query.active.Load() == 0 && clock()-time.Duration(t.query.idleSince.Load()) >= stallTime
			}
		}
		return nil
	})
	return stalled, err
}
