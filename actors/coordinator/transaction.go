package coordinator

import (
	"context"
	"maps"
	"slices"

	"troupe/actors/message"
	"troupe/dtx/lock"
	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// Transaction is one session's transaction. One goroutine uses it at a time.
type Transaction struct {
	coordinator   *Coordinator
	owner         lock.Owner
	locks         map[catalog.Key]lock.Mode
	askedForLocks bool
	// stamp has no XID until the transaction writes.
	stamp snapshot.Stamp

	// pinned is the one snapshot of a REPEATABLE READ transaction, and pinnedCatalog the catalog at that moment.
	pinned        *snapshot.Snapshot
	pinnedCatalog *catalog.Catalog

	changes []catalog.Change
	// own is base after changes.
	base, own *catalog.Catalog
	retired   []catalog.Generation
	stats     map[catalog.Generation]statsChange

	// writers has the incarnation of each segment that holds rows. Those in touched may hold some.
	writers map[int]uint64
	touched map[int]bool
}

// Begin starts a transaction. The actor hears of it only when it needs something.
func (c *Coordinator) Begin() *Transaction {
	return &Transaction{
		coordinator: c, owner: lock.Owner(c.owners.Add(1)), locks: map[catalog.Key]lock.Mode{},
		stats: map[catalog.Generation]statsChange{}, writers: map[int]uint64{}, touched: map[int]bool{},
	}
}

// Lock takes a lock until the transaction ends. The object need not exist.
func (t *Transaction) Lock(ctx context.Context, key catalog.Key, mode lock.Mode) error {
	if t.locks[key]&mode != 0 {
		return nil
	}
	c, granted := t.coordinator, make(chan struct{})
	// Even a failed wait may have been granted, so the end of the transaction must release it.
	t.askedForLocks = true
	err := c.do(func() error {
		outcome, others := c.locks.Acquire(t.owner, key, mode)
		switch c.wake(others); outcome {
		case lock.Deadlock:
			return sqlerr.New(sqlerr.DeadlockDetected, "deadlock detected")
		case lock.Queued:
			c.lockWaits[t.owner] = granted
		default:
			close(granted)
		}
		return nil
	})
	if err != nil {
		return err
	}
	select {
	case <-granted:
	case <-ctx.Done():
	}
	// A lock that is free never times out, however long the actor took to say so.
	select {
	case <-granted:
		t.locks[key] |= mode
		return nil
	default:
		c.send(func() {
			delete(c.lockWaits, t.owner)
			c.wake(c.locks.Withdraw(t.owner))
		})
		return context.Cause(ctx)
	}
}

// Catalog returns the latest committed catalog, with the transaction's own changes.
func (t *Transaction) Catalog() *catalog.Catalog {
	if latest := t.coordinator.Catalog(); latest != t.base {
		t.base, t.own = latest, latest.Apply(t.changes...)
	}
	return t.own
}

// AsOfSnapshot returns a table as the transaction's snapshot has it, which differs
// from the latest only if it has been truncated since a snapshot was pinned.
func (t *Transaction) AsOfSnapshot(latest *catalog.Object) *catalog.Object {
	if t.pinned != nil {
		if earlier := t.pinnedCatalog.Get(latest.Key); earlier != nil && earlier.ID == latest.ID {
			return earlier
		}
	}
	return latest
}

// Change creates, replaces or drops an object, on which the caller holds an exclusive lock.
func (t *Transaction) Change(change catalog.Change) {
	if old := t.Catalog().Get(change.Key); old != nil && old.Table != nil {
		if change.Object == nil || change.Object.Table.Generation != old.Table.Generation {
			t.retired = append(t.retired, old.Table.Generation)
		}
	}
	if t.changes, t.own = append(t.changes, change), t.own.Apply(change); t.pinned != nil {
		t.pinnedCatalog = t.pinnedCatalog.Apply(change)
	}
}

// NewID returns a number for an object or a generation.
func (t *Transaction) NewID() (uint64, error) {
	var id uint64
	err := t.coordinator.do(func() (err error) {
		id, err = t.coordinator.objectIDs.take()
		return err
	})
	if err != nil {
		return 0, err
	}
	return id, nil
}

// Pin makes every statement from now on see the present snapshot. Repeating it does nothing.
func (t *Transaction) Pin() error {
	if t.pinned != nil {
		return nil
	}
	c := t.coordinator
	return c.do(func() error {
		t.pinned, t.pinnedCatalog, c.pins[t.owner] = c.takeSnapshot(), c.Catalog().Apply(t.changes...), true
		return nil
	})
}

// Snapshot returns the snapshot of a statement that has taken its locks.
// If the statement writes, writesOn lists the segments where it may.
func (t *Transaction) Snapshot(writesOn []int) (*snapshot.Snapshot, error) {
	c := t.coordinator
	var taken snapshot.Snapshot
	err := c.do(func() error {
		if len(writesOn) > 0 && t.stamp.XID == 0 {
			xid, err := c.xids.take()
			if err != nil {
				return err
			}
			t.stamp.XID, c.inProgress[snapshot.XID(xid)] = snapshot.XID(xid), true
		}
		if t.pinned != nil {
			taken = *t.pinned
		} else {
			taken = *c.takeSnapshot()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if taken.Own = t.stamp; len(writesOn) > 0 {
		t.stamp.Command++
	}
	for _, segment := range writesOn {
		t.touched[segment] = true
	}
	return &taken, nil
}

// Wrote notes that a statement succeeded in storing rows on a segment.
func (t *Transaction) Wrote(answer message.Answer) {
	if _, known := t.writers[answer.Segment]; !known {
		t.writers[answer.Segment] = answer.Incarnation
	}
}

// Incarnations returns that of each segment which holds rows of the transaction.
func (t *Transaction) Incarnations() map[int]uint64 { return maps.Clone(t.writers) }

// Stats returns a table's statistics, with the transaction's own rows, or nil if it has none.
func (t *Transaction) Stats(table *catalog.Table) *catalog.Stats {
	stats := t.coordinator.stats.of(table.Generation)
	if change, ok := t.stats[table.Generation]; ok {
		return change.applyTo(stats)
	}
	return stats
}

// AddStats notes the statistics of rows that have been added to a table.
func (t *Transaction) AddStats(table *catalog.Table, added []*catalog.Stats) {
	change := t.stats[table.Generation]
	t.stats[table.Generation] = statsChange{table, change.stats.Plus(table, added...), change.whole}
}

// SetStats replaces a table's statistics.
func (t *Transaction) SetStats(table *catalog.Table, stats *catalog.Stats) {
	t.stats[table.Generation] = statsChange{table, stats, true}
}

func sortedKeys[V any](segments map[int]V) []int { return slices.Sorted(maps.Keys(segments)) }
