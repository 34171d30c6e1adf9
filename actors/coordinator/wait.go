package coordinator

import (
	"context"
	"slices"
	"time"

	"troupe/dtx/lock"
	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/sqlerr"
)

// lockKey names what can be locked. Segments never wait for a row: the statement comes back and waits
// here, for the transaction that holds it. So one table has every wait, and finds every deadlock.
type lockKey struct {
	object catalog.Key
	// gate marks the way in for an object's writers, which a statement that keeps losing to them may close.
	gate bool
	// xid is locked by its transaction for as long as that runs.
	xid snapshot.XID
	// advisory is one of the locks of the database that object names.
	advisory function.AdvisoryKey
}

// lockWait is a request in the queue. One that only passes gives its lock up at once.
type lockWait struct {
	granted chan<- struct{}
	key     lockKey
	passes  bool
	since   time.Time
	// command is the one waited for, if the key is a transaction's.
	command snapshot.Command
}

// heldLock is an entry of a transaction's history: a lock, and the modes that it had before.
type heldLock struct {
	key    catalog.Key
	before lock.Mode
}

var errDeadlock = sqlerr.New(sqlerr.DeadlockDetected, "deadlock detected")

func (c *Coordinator) wake(owners []lock.Owner) {
	for _, owner := range owners {
		wait := c.lockWaits[owner]
		delete(c.lockWaits, owner)
		if close(wait.granted); wait.passes {
			c.wake(c.locks.Reduce(owner, wait.key, 0))
		}
	}
}

// request asks for a lock, inside the actor.
func (c *Coordinator) request(owner lock.Owner, mode lock.Mode, wait lockWait) error {
	outcome, others := c.locks.Acquire(owner, wait.key, mode)
	if outcome == lock.Deadlock && len(c.gates) > 0 {
		// A gate only speeds its holder up, and is no reason for anyone to fail.
		c.wake(others)
		for holder, keys := range c.gates {
			c.reduceGates(holder, keys)
		}
		outcome, others = c.locks.Acquire(owner, wait.key, mode)
	}
	if outcome != lock.Deadlock {
		c.lockWaits[owner] = wait
	}
	if outcome == lock.Granted {
		others = append(others, owner)
	}
	if c.wake(others); outcome == lock.Deadlock {
		return errDeadlock
	}
	return nil
}

func (c *Coordinator) openGates(holder lock.Owner) {
	keys := c.gates[holder]
	delete(c.gates, holder)
	c.closedGates.Store(int32(len(c.gates)))
	c.reduceGates(holder, keys)
}

func (c *Coordinator) reduceGates(holder lock.Owner, keys []lockKey) {
	for _, key := range keys {
		c.wake(c.locks.Reduce(holder, key, 0))
	}
}

// await takes a lock, unless skip, which runs in the actor and may be nil, says that there is no need.
func (t *Transaction) await(ctx context.Context, wait lockWait, mode lock.Mode, skip func() bool) error {
	c, granted := t.coordinator, make(chan struct{})
	// Even a failed wait may have been granted, so the end of the transaction must release it.
	t.askedForLocks = true
	err := c.do(func() error {
		if skip != nil && skip() {
			close(granted)
			return nil
		}
		wait.granted, wait.since, c.pids[t.owner] = granted, time.Now(), t.advisory.session()
		return c.request(t.owner, mode, wait)
	})
	if err != nil {
		return err
	}
	select {
	case <-granted:
		return nil
	default:
	}
	defer t.advisory.noteWait(time.Now())
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
		c.send(func() {
			delete(c.lockWaits, t.owner)
			c.wake(c.locks.Withdraw(t.owner))
		})
		return context.Cause(ctx)
	}
}

// Lock takes a lock until the transaction ends, or rolls back to an earlier savepoint. The object need not exist.
// With a context that has ended already, it succeeds only if it need not wait.
func (t *Transaction) Lock(ctx context.Context, key catalog.Key, mode lock.Mode) error {
	held := t.locks[key]
	if held&mode != 0 {
		return nil
	}
	if writing := lock.RowShare | lock.RowExclusive; mode&writing != 0 && held&writing == 0 && t.coordinator.closedGates.Load() > 0 {
		if err := t.await(ctx, lockWait{key: lockKey{object: key, gate: true}, passes: true}, lock.AccessShare, nil); err != nil && !sqlerr.Is(err, sqlerr.DeadlockDetected) {
			return err
		}
	}
	t.lockHistory = append(t.lockHistory, heldLock{key, held})
	if err := t.await(ctx, lockWait{key: lockKey{object: key}}, mode, nil); err != nil {
		return err
	}
	t.locks[key] |= mode
	return nil
}

// AwaitStatement waits until another transaction has ended, or has undone the statement with a stamp.
func (t *Transaction) AwaitStatement(ctx context.Context, other snapshot.Stamp) error {
	return t.await(ctx, lockWait{key: lockKey{xid: other.XID}, passes: true, command: other.Command}, lock.AccessShare, func() bool {
		voided, running := t.coordinator.inProgress[other.XID]
		return !running || slices.ContainsFunc(voided, func(r snapshot.Commands) bool { return r.Has(other.Command) })
	})
}

// TakePrecedence keeps transactions that have not yet written to some tables from starting to,
// until YieldPrecedence. A long statement needs that to get past a stream of short ones.
func (t *Transaction) TakePrecedence(ctx context.Context, tables []catalog.Key) error {
	c := t.coordinator
	for _, table := range tables {
		key := lockKey{object: table, gate: true}
		// The gate is listed from the request on, so it is opened however the wait ends.
		err := t.await(ctx, lockWait{key: key}, lock.AccessExclusive, func() bool {
			if !slices.Contains(c.gates[t.owner], key) {
				c.gates[t.owner] = append(c.gates[t.owner], key)
			}
			c.closedGates.Store(int32(len(c.gates)))
			return false
		})
		if err != nil && !sqlerr.Is(err, sqlerr.DeadlockDetected) {
			return err
		}
	}
	return nil
}

// YieldPrecedence undoes TakePrecedence.
func (t *Transaction) YieldPrecedence() {
	t.coordinator.send(func() { t.coordinator.openGates(t.owner) })
}
