package coordinator

import (
	"context"
	"maps"
	"slices"

	"troupe/actors/link"
	"troupe/actors/message"
	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// Savepoint is a moment in a transaction.
type Savepoint struct {
	command                           snapshot.Command
	changes, retired, locks, advisory int
	stats                             map[catalog.Generation]statsChange
}

// Savepoint returns the present moment.
func (t *Transaction) Savepoint() Savepoint {
	return Savepoint{t.stamp.Command, len(t.changes), len(t.retired), len(t.lockHistory), t.advisory.mark(), maps.Clone(t.stats)}
}

// RollBackTo undoes all since a savepoint, and frees the locks taken since. If it fails, the transaction must abort.
func (t *Transaction) RollBackTo(to Savepoint) error {
	if err := t.Void(to.command, sortedKeys(t.touched)); err != nil {
		return err
	}
	t.changes, t.retired, t.stats, t.base = t.changes[:to.changes], t.retired[:to.retired], maps.Clone(to.stats), nil
	if t.pinned != nil {
		t.pinnedCatalog = t.pinnedBase.Apply(t.changes...)
	}
	t.advisory.rollBackTo(to.advisory)
	undone, c := t.lockHistory[to.locks:], t.coordinator
	t.lockHistory = t.lockHistory[:to.locks]
	return c.do(func() error {
		for _, l := range slices.Backward(undone) {
			t.locks[l.key] = l.before
			c.wake(c.locks.Reduce(t.owner, lockKey{object: l.key}, l.before))
		}
		return nil
	})
}

// Void undoes the writes and row locks of every command from one on, which have run on some segments.
// If it fails, the transaction can no longer commit.
func (t *Transaction) Void(from snapshot.Command, segments []int) error {
	c, commands := t.coordinator, snapshot.Commands{From: from, To: t.stamp.Command}
	if commands.From == commands.To {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.life, answerTimeout)
	defer cancel()
	if _, err := c.Link.Ask(ctx, segments, message.Request{Void: &message.Void{XID: t.stamp.XID, Commands: commands}}); err != nil {
		t.doomed = sqlerr.New(sqlerr.SerializationFailure, "a part of the transaction could not be rolled back: %v", err)
		return link.Retryable(err)
	}
	return c.do(func() error {
		c.inProgress[t.stamp.XID] = append(c.inProgress[t.stamp.XID], commands)
		// Only those who wait for one of these commands look again. The others stay in the queue, where the detector sees them.
		for owner, wait := range c.lockWaits {
			if wait.key.xid == t.stamp.XID && commands.Has(wait.command) {
				c.wake(append(c.locks.Withdraw(owner), owner))
			}
		}
		return nil
	})
}
