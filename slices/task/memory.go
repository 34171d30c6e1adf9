package task

import (
	"sync/atomic"

	"troupe/sql/sqlerr"
)

// smallBytes is what a structure may hold however little is free, since spilling needs as much for its buffers.
const smallBytes = 1 << 20

// pool counts the memory that all tasks have reserved. Go's own limit is soft and a failed
// allocation ends the process, so this count is what keeps a query from taking the node down.
type pool struct {
	limit int64
	used  atomic.Int64
}

// Limits caps what one query uses on one segment. A field that is 0 sets no cap.
type Limits struct {
	_ struct{} `cbor:",toarray"`

	// MemoryBytes is where operators spill, and FileBytes where the query fails.
	MemoryBytes, FileBytes int64
	// BatchRows makes batches smaller than usual, so that tests reach their edges with few rows.
	BatchRows int
	// Workers is how many tasks share a slice on a segment, whatever the size of its tables.
	Workers int
	Share   Share
}

// Budget is what the tasks of one query on one segment have used of their limits.
type Budget struct {
	Limits
	memory, files atomic.Int64
}

// AddFileBytes counts bytes written to temporary files or, if less than 0, removed.
func (b *Budget) AddFileBytes(bytes int64) error {
	if total := b.files.Add(bytes); total > b.FileBytes && b.FileBytes > 0 && bytes > 0 {
		b.files.Add(-bytes)
		return sqlerr.New(sqlerr.ConfigurationLimitExceeded, "temporary file size exceeds temp_file_limit (%dkB)", b.FileBytes>>10)
	}
	return nil
}

// Meter measures one operator. Any goroutine may read it.
type Meter struct {
	PeakBytes, SpilledBytes atomic.Int64
	// FileBytes and Files are what it has on disk now.
	FileBytes, Files atomic.Int64
	reserved         atomic.Int64
}

// ReservedBytes returns the memory that all tasks have reserved.
func (s *Scheduler) ReservedBytes() int64 { return s.memory.used.Load() }

// PeakBytes returns the most memory that the task has had reserved. Any goroutine may ask.
func (t *Task) PeakBytes() int64 { return t.total.PeakBytes.Load() }

// Budget returns that of the task's query.
func (t *Task) Budget() *Budget { return t.budget }

// Reservation is the memory of one structure. It ends with its task, if not before.
type Reservation struct {
	task  *Task
	meter *Meter
	bytes int64
	// demanded is the part that Resize has added.
	demanded int64
}

// Reserve returns an empty reservation.
func (t *Task) Reserve(meter *Meter) *Reservation { return &Reservation{task: t, meter: meter} }

// Room returns how much a structure that can spill may hold: half of what the others leave.
// So those that come later always find some, and no plan has to share out memory in advance.
func (r *Reservation) Room() int64 {
	node, budget := &r.task.scheduler.memory, r.task.budget
	free := node.limit - node.used.Load() + r.bytes
	room := max((free-node.limit/8)/2, min(smallBytes, free))
	within := func(limit, used int64) {
		if limit > 0 {
			room = min(room, max((limit-used+r.bytes)/2, min(smallBytes, limit/8)))
		}
	}
	within(budget.MemoryBytes, budget.memory.Load())
	within(r.task.payer.memoryLimit.Load(), r.task.payer.memory.Load())
	return room
}

// Fit sets the reservation of a structure that can spill, and reports whether it may keep so much.
func (r *Reservation) Fit(bytes int64) bool {
	fits := bytes <= r.bytes || bytes <= r.Room()
	r.Set(bytes)
	return fits
}

// Resize sets the reservation of a structure that cannot spill, or fails with 53200 if the node has too little left.
// Those that can spill go past their room for a moment before they do, which is no reason for a modest one to fail.
func (r *Reservation) Resize(bytes int64) error {
	node, more := &r.task.scheduler.memory, bytes-r.bytes
	r.demanded = min(max(r.demanded+more, 0), bytes)
	if excess := node.used.Load() + more - node.limit; more > 0 && excess > 0 && (r.demanded > node.limit/4 || excess > node.limit/2) {
		return sqlerr.New(sqlerr.OutOfMemory, "out of memory").
			WithDetail("The queries on this node may hold %d MB in all.", node.limit>>20).
			WithHint("Start the server with a larger --memory.")
	}
	r.Set(bytes)
	return nil
}

// Set records memory that is held in any case.
func (r *Reservation) Set(bytes int64) {
	t, more := r.task, bytes-r.bytes
	if more == 0 {
		return
	}
	r.bytes = bytes
	t.charge(more)
	for _, m := range [...]*Meter{r.meter, &t.total} {
		m.PeakBytes.Store(max(m.PeakBytes.Load(), m.reserved.Add(more)))
	}
}

func (t *Task) charge(bytes int64) {
	t.scheduler.memory.used.Add(bytes)
	t.budget.memory.Add(bytes)
	t.payer.memory.Add(bytes)
}

// follow takes the task's memory along to the group that its query is in now.
func (t *Task) follow(g *group) {
	if g != t.payer {
		t.payer.memory.Add(-t.total.reserved.Load())
		t.payer = g
		g.memory.Add(t.total.reserved.Load())
	}
}

// Detach makes the reservation outlast its task, until the function returned is called.
func (r *Reservation) Detach() (release func()) {
	t, bytes := r.task, r.bytes
	t.total.reserved.Add(-bytes)
	r.bytes = 0
	heir := &Task{scheduler: t.scheduler, budget: t.budget, payer: t.payer}
	return func() { heir.charge(-bytes) }
}

// Release gives the memory back.
func (r *Reservation) Release() { r.Set(0) }
