package coordinator

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/sqlerr"
)

// maxAdvisoryLocks limits one session. Freeing a lock takes time in proportion to those held.
const maxAdvisoryLocks = 10_000

// Advisory holds a session's advisory locks. Queries take them from tasks of their own.
type Advisory struct {
	database string
	pid      int32
	// waited is how long the session has waited for locks of any kind.
	waited atomic.Int64
	// holder owns the locks in the coordinator's table, since they may outlast the session's transaction.
	holder *Transaction
	// current is the owner of that transaction, and depth the length of history.
	current atomic.Uint64
	depth   atomic.Int64
	used    atomic.Bool

	mutex sync.Mutex
	// held counts how often each lock has been taken, and history lists those that end with the transaction.
	held    map[function.AdvisoryLock]int
	history []function.AdvisoryLock
}

// NewAdvisory returns those of a new session, which must be closed.
func (c *Coordinator) NewAdvisory(database string, pid int32) *Advisory {
	a := &Advisory{database: database, pid: pid, holder: c.Begin(), held: map[function.AdvisoryLock]int{}}
	a.holder.advisory = a
	return a
}

// session returns its pid, and noteWait adds a wait that has ended. They accept a nil Advisory.
func (a *Advisory) session() int32 {
	if a == nil {
		return 0
	}
	return a.pid
}

func (a *Advisory) noteWait(since time.Time) {
	if a != nil {
		a.waited.Add(int64(time.Since(since)))
	}
}

// Waited returns how long the session has waited for locks of any kind.
func (a *Advisory) Waited() time.Duration { return time.Duration(a.waited.Load()) }

// Begin starts the session's next transaction.
func (a *Advisory) Begin() *Transaction {
	t := a.holder.coordinator.Begin()
	t.advisory = a
	if a.current.Store(uint64(t.owner)); a.used.Load() {
		a.tie()
	}
	return t
}

// tie lets the coordinator find deadlocks that involve both advisory locks and others.
func (a *Advisory) tie() {
	c, current := a.holder.coordinator, lock.Owner(a.current.Load())
	c.send(func() { c.locks.Tie(a.holder.owner, current) })
}

func (a *Advisory) key(l function.AdvisoryLock) lockKey {
	return lockKey{object: catalog.Key{Database: a.database}, advisory: l.Key}
}

func advisoryMode(l function.AdvisoryLock) lock.Mode {
	if l.Shared {
		return lock.Share
	}
	return lock.Exclusive
}

var errTaken = errors.New("the lock is taken")

// Lock takes a lock. If it may not wait, it reports whether it could.
func (a *Advisory) Lock(ctx context.Context, l function.AdvisoryLock, wait bool) (bool, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.held[l] == 0 {
		if len(a.held) >= maxAdvisoryLocks {
			return false, sqlerr.New(sqlerr.OutOfMemory, "a session cannot hold more than %d advisory locks", maxAdvisoryLocks)
		}
		if !a.used.Swap(true) {
			a.tie()
		}
		if !wait {
			var giveUp context.CancelCauseFunc
			ctx, giveUp = context.WithCancelCause(ctx)
			giveUp(errTaken)
		}
		if err := a.holder.await(ctx, lockWait{key: a.key(l)}, advisoryMode(l), nil); err != nil {
			a.reduce(l) // It may have been granted at the last moment.
			if !wait && (errors.Is(err, errTaken) || errors.Is(err, errDeadlock)) {
				return false, nil
			}
			return false, err
		}
	}
	if l.UntilEnd && a.held[l] == 0 {
		a.history = append(a.history, l)
		a.depth.Add(1)
	}
	a.held[l]++
	return true, nil
}

// reduce gives up the modes of a lock's key that are no longer held.
func (a *Advisory) reduce(l function.AdvisoryLock) {
	var keep lock.Mode
	for _, l.Shared = range []bool{false, true} {
		for _, l.UntilEnd = range []bool{false, true} {
			if a.held[l] > 0 {
				keep |= advisoryMode(l)
			}
		}
	}
	c := a.holder.coordinator
	c.send(func() { c.wake(c.locks.Reduce(a.holder.owner, a.key(l), keep)) })
}

// Unlock undoes one Lock, and reports whether there was one.
func (a *Advisory) Unlock(l function.AdvisoryLock) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.held[l] == 0 {
		return false
	}
	if a.held[l]--; a.held[l] == 0 {
		a.free(l)
	}
	return true
}

func (a *Advisory) free(l function.AdvisoryLock) {
	delete(a.held, l)
	a.reduce(l)
}

// UnlockAll frees all but the transaction's locks.
func (a *Advisory) UnlockAll() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for l := range a.held {
		if !l.UntilEnd {
			a.free(l)
		}
	}
}

// mark counts the transaction's locks, and rollBackTo frees those since a mark. They accept a nil Advisory.
func (a *Advisory) mark() int {
	if a == nil {
		return 0
	}
	return int(a.depth.Load())
}

func (a *Advisory) rollBackTo(mark int) {
	if a.mark() <= mark {
		return
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, l := range a.history[mark:] {
		a.free(l)
	}
	a.history = a.history[:mark]
	a.depth.Store(int64(mark))
}

// EndTransaction frees the transaction's locks, once its outcome is visible.
func (a *Advisory) EndTransaction() { a.rollBackTo(0) }

// Close frees every lock.
func (a *Advisory) Close() { a.holder.Rollback() }
