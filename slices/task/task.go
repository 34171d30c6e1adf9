// Package task shares out a node's cores and memory among the work of its queries.
//
// A task is a goroutine that holds one of the scheduler's workers while it computes, and gives it
// up while it waits. So it resumes where it stopped, and no more tasks run than there are cores.
package task

import (
	"context"
	"sync/atomic"
	"time"
)

// stallTime is how long all of a query's tasks must have been waiting for it to count as stalled.
// It is far longer than a message takes.
const stallTime = 25 * time.Millisecond

// State is what a task is doing.
type State uint8

// A task that is Ready waits for a worker. The states from Receiving on wait for something else.
const (
	Unstarted State = iota
	Ended
	Running
	// aside is work without a worker, which shows as Running.
	aside
	Ready
	Receiving
	Sending
	Filtering
	OnTeam
	OnClient
	OnStorage
	OnFunction
	Sleeping
	// States is how many there are.
	States
)

// Wait names what a task in the state waits for, if anything.
func (s State) Wait() string {
	return [States]string{
		Ready: "cpu", Receiving: "rows", Sending: "receiver", Filtering: "join filter", OnTeam: "workers",
		OnClient: "client", OnStorage: "i/o", OnFunction: "function", Sleeping: "sleep",
	}[s]
}

var clockStart = time.Now()

func clock() time.Duration { return time.Since(clockStart) }

// Task is one goroutine's claim on the scheduler.
type Task struct {
	ctx       context.Context
	scheduler *Scheduler
	queryID   uint64
	query     *query
	budget    *Budget
	total     Meter
	// payer is the group whose memory the task holds.
	payer *group

	// The scheduler's lock guards turn. It signals granted when a task that has had to queue gets a worker.
	turn      turn
	granted   chan struct{}
	displaced atomic.Bool

	// unpaid is the time worked aside that its group has yet to be charged.
	unpaid time.Duration

	state atomic.Uint32
	since atomic.Int64
	spent [States]atomic.Int64
}

// NewTask returns a task that ends early if ctx does.
func (s *Scheduler) NewTask(ctx context.Context, budget *Budget) *Task {
	return &Task{ctx: ctx, scheduler: s, budget: budget, payer: &s.nobody}
}

// Run does the task's work, for a query, on the calling goroutine. It frees the worker
// and the memory at the end, even after a panic.
func (t *Task) Run(query uint64, work func() error) error {
	t.queryID, t.query = query, t.scheduler.join(query, t.budget.Share)
	t.query.active.Add(1)
	defer func() {
		t.release(Ended)
		t.rest()
		t.charge(-t.total.reserved.Load())
		t.scheduler.leave(query)
	}()
	if err := t.acquire(); err != nil {
		return err
	}
	return work()
}

// Helper returns another task for the query of one that is running.
func (t *Task) Helper(ctx context.Context) *Task {
	helper := t.scheduler.NewTask(ctx, t.budget)
	helper.queryID = t.queryID
	return helper
}

// Help is Run for a helper.
func (t *Task) Help(work func() error) error { return t.Run(t.queryID, work) }

func (t *Task) enter(state State) {
	now := int64(clock())
	left, spent := State(t.state.Swap(uint32(state))), now-t.since.Swap(now)
	if left == aside {
		left, t.unpaid = Running, t.unpaid+time.Duration(spent)
	}
	t.spent[left].Add(spent)
}

func (t *Task) acquire() error { return t.await(t.scheduler.ask(t)) }

// await follows a request for a worker, which may have been granted at once.
func (t *Task) await(granted bool) error {
	if !granted {
		t.enter(Ready)
		select {
		case <-t.granted:
		case <-t.ctx.Done():
			t.scheduler.withdraw(t)
			return context.Cause(t.ctx)
		}
	}
	t.enter(Running)
	t.follow(t.turn.group)
	return context.Cause(t.ctx)
}

func (t *Task) release(next State) {
	if State(t.state.Load()) == Running {
		t.scheduler.giveUp(t)
	}
	t.enter(next)
}

func (t *Task) rest() {
	t.query.idleSince.Store(int64(clock()))
	t.query.active.Add(-1)
}

// Times returns the task's state, and how long it has been in each. Any goroutine may ask.
func (t *Task) Times() (state State, spent [States]time.Duration) {
	for i := Running; i < States; i++ {
		spent[i] = time.Duration(t.spent[i].Load())
	}
	if state = State(t.state.Load()); state == aside {
		state = Running
	}
	if state >= Running {
		spent[state] += clock() - time.Duration(t.since.Load())
	}
	return state, spent
}

// Worked returns how long the task has held a worker. Only the task itself may ask.
func (t *Task) Worked() time.Duration {
	worked := time.Duration(t.spent[Running].Load())
	if State(t.state.Load()) == Running {
		worked += clock() - time.Duration(t.since.Load())
	}
	return worked
}

// Context returns the context that ends when the task is cancelled.
func (t *Task) Context() context.Context { return t.ctx }

// Check fails if the task has been cancelled, and lets another have its turn. Work calls it often.
func (t *Task) Check() error {
	if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	if !t.displaced.Load() && clock()-time.Duration(t.since.Load()) < timeSlice {
		return nil
	}
	return t.await(t.scheduler.renew(t))
}

// Block frees the worker during a call that waits for a disk or a network. The query is not stalled meanwhile.
func (t *Task) Block(call func() error) error { return t.BlockOn(OnStorage, call) }

// BlockOn is Block for any wait.
func (t *Task) BlockOn(state State, call func() error) error {
	t.release(state)
	if err := call(); err != nil {
		return err
	}
	return t.acquire()
}

// Aside frees the worker during a call that waits too often to trade the worker each time, such as the parser of a COPY.
// The task's group pays for all but the waits, which the call marks with Awaiting.
func (t *Task) Aside(call func() error) error { return t.BlockOn(aside, call) }

// Awaiting marks a wait within Aside, for the task that has lent a context, if one has.
func Awaiting(ctx context.Context, state State) (done func()) {
	t, lent := ctx.Value(contextKey{}).(*Task)
	if !lent {
		return func() {}
	}
	t.enter(state)
	return func() { t.enter(aside) }
}

type contextKey struct{}

// Lend returns the task's context, for code that it calls and that may use Blocking.
func (t *Task) Lend() context.Context { return context.WithValue(t.ctx, contextKey{}, t) }

// Blocking is Block, for the task that has lent a context, if one has.
func Blocking(ctx context.Context, call func() error) error {
	if t, lent := ctx.Value(contextKey{}).(*Task); lent {
		return t.Block(call)
	}
	return call()
}

// Sleep frees the worker for a time.
func (t *Task) Sleep(d time.Duration) error {
	if d <= 0 {
		return t.Check()
	}
	return t.BlockOn(Sleeping, func() error {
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
func (t *Task) Wait(state State, signal <-chan struct{}, watchStall bool) (stalled bool, err error) {
	var ticks <-chan time.Time
	if watchStall {
		ticker := time.NewTicker(stallTime)
		defer ticker.Stop()
		ticks = ticker.C
	}
	err = t.BlockOn(state, func() error {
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
