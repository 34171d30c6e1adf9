package task

import (
	"sync/atomic"

	"troupe/sql/sqlerr"
)

// pool counts the memory that all tasks have reserved. Go's own limit is soft and a failed
// allocation ends the process, so this count is what keeps a query from taking the node down.
type pool struct {
	limit int64
	used  atomic.Int64
}

// ReservedBytes returns the memory that all tasks have reserved.
func (s *Scheduler) ReservedBytes() int64 { return s.memory.used.Load() }

// PeakBytes returns the most memory that the task has had reserved. Any goroutine may ask.
func (t *Task) PeakBytes() int64 { return t.peak.Load() }

// Reservation is the memory of one structure. It ends with its task, if not before.
type Reservation struct {
	task  *Task
	bytes int64
}

// Reserve returns an empty reservation.
func (t *Task) Reserve() *Reservation { return &Reservation{task: t} }

// Resize sets the reservation, or fails with 53200 if the node has too little left.
func (r *Reservation) Resize(bytes int64) error {
	t, more := r.task, bytes-r.bytes
	if more == 0 {
		return nil
	}
	memory := &t.scheduler.memory
	if memory.used.Add(more) > memory.limit && more > 0 {
		memory.used.Add(-more)
		return sqlerr.New(sqlerr.OutOfMemory, "out of memory").
			WithDetail("The queries on this node may hold %d MB in all.", memory.limit>>20).
			WithHint("Start the server with a larger --memory.")
	}
	r.bytes, t.reserved = bytes, t.reserved+more
	t.peak.Store(max(t.peak.Load(), t.reserved))
	return nil
}

// Detach makes the reservation outlast its task, until the function returned is called.
func (r *Reservation) Detach() (release func()) {
	bytes, memory := r.bytes, &r.task.scheduler.memory
	r.task.reserved, r.bytes = r.task.reserved-bytes, 0
	return func() { memory.used.Add(-bytes) }
}

// Release gives the memory back.
func (r *Reservation) Release() { _ = r.Resize(0) } // Shrinking never fails.
