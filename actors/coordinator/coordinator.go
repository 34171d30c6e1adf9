// Package coordinator is the actor that orders the cluster's transactions. It hands out their ids
// and snapshots, keeps the catalog and the table locks, and runs their commits.
package coordinator

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"troupe/actors/crew"
	"troupe/actors/link"
	"troupe/dtx/commit"
	"troupe/dtx/lock"
	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// Coordinator is the actor, and the handle through which sessions send it messages.
type Coordinator struct {
	Link      *link.Link
	Counters  *Counters
	ErrorLogs *ErrorLogs
	Settings  *Settings
	TaskRuns  *TaskRuns

	store   *Store
	log     *slog.Logger
	stats   *statistics
	catalog atomic.Pointer[catalog.Catalog]
	owners  atomic.Uint64
	// closedGates counts the holders of gates, so that others need not ask.
	closedGates atomic.Int32
	// widest is the most segments over which a table has been spread since the start.
	widest atomic.Int64
	legacy legacy

	send func(call)
	// life ends, with the reason, when the coordinator stops. work counts the goroutines that do its I/O.
	life context.Context
	halt context.CancelCauseFunc
	work crew.Group

	// The rest belongs to the actor.
	xids, objectIDs, rowIDs *sequence
	// inProgress has the commands that each transaction has voided. One stays unsettled
	// until every segment knows its outcome.
	inProgress map[snapshot.XID][]snapshot.Commands
	unsettled  map[snapshot.XID]bool
	// readers has the oldest transaction that each one's snapshots may not see.
	readers   map[lock.Owner]snapshot.XID
	validator commit.Validator[catalog.Generation]
	locks     *lock.Table[lockKey]
	lockWaits map[lock.Owner]lockWait
	gates     map[lock.Owner][]lockKey
	// pids has the session of each owner of locks.
	pids      map[lock.Owner]int32
	forgotten []snapshot.XID
	retired   []retirement
	// pins has the transactions that keep one snapshot, and so may read storage that has been retired.
	pins map[lock.Owner]bool
}

// call is the actor's one kind of message.
type call func()

var errShutdown = sqlerr.New(sqlerr.AdminShutdown, "the coordinator is shutting down")

// New returns the coordinator of a store, in the epoch of a link.
func New(store *Store, l *link.Link, log *slog.Logger) (*Coordinator, error) {
	c := &Coordinator{
		Link: l, store: store, log: log, inProgress: map[snapshot.XID][]snapshot.Commands{}, unsettled: map[snapshot.XID]bool{},
		readers: map[lock.Owner]snapshot.XID{}, pins: map[lock.Owner]bool{}, pids: map[lock.Owner]int32{},
		locks: lock.NewTable[lockKey](), lockWaits: map[lock.Owner]lockWait{}, gates: map[lock.Owner][]lockKey{},
	}
	c.life, c.halt = context.WithCancelCause(context.Background())
	return c, c.load()
}

// Props returns what is needed to spawn the actor.
func (c *Coordinator) Props() *actor.Props {
	return actor.PropsFromFunc(func(ctx actor.Context) {
		switch m := ctx.Message().(type) {
		case call:
			m()
		case *actor.Stopping:
			c.halt(errShutdown)
		}
	}, actor.WithDispatcher(crew.Dispatcher{OnSenders: true}))
}

// Close ends the work of an actor that has stopped.
func (c *Coordinator) Close() {
	c.work.Wait()
	c.stats.saveAll()
	c.Counters.saveAll(c.log)
}

// Start begins the work of an actor that has been spawned.
func (c *Coordinator) Start(root *actor.RootContext, self *actor.PID) {
	c.send = func(m call) { root.Send(self, m) }
	c.work.Go(func() { c.Link.Run(c.life, c.settle) })
	c.work.Go(c.keepTidy)
}

// Life returns the context that ends when the coordinator stops. If it cannot go on, the cause says why.
func (c *Coordinator) Life() context.Context { return c.life }

// Halt stops the coordinator for a reason. The next start recovers from disk.
func (c *Coordinator) Halt(reason error) { c.halt(reason) }

// do runs a function in the actor, and waits for it.
func (c *Coordinator) do(f func() error) error {
	done := make(chan error, 1)
	if c.send(func() { done <- f() }); len(done) > 0 {
		return <-done
	}
	select {
	case err := <-done:
		return err
	case <-c.life.Done():
		return context.Cause(c.life)
	}
}

// Catalog returns the committed catalog.
func (c *Coordinator) Catalog() *catalog.Catalog { return c.catalog.Load() }

// takeSnapshot returns the present state for a reader, and keeps clean-up behind it until that ends.
func (c *Coordinator) takeSnapshot(reader lock.Owner) *snapshot.Snapshot {
	taken := &snapshot.Snapshot{Next: snapshot.XID(c.xids.next), InProgress: make([]snapshot.XID, 0, len(c.inProgress))}
	for xid := range c.inProgress {
		taken.InProgress = append(taken.InProgress, xid)
	}
	slices.Sort(taken.InProgress)
	if _, reading := c.readers[reader]; !reading {
		c.readers[reader] = taken.Oldest()
	}
	return taken
}
