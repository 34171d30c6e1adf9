package coordinator

import (
	"maps"
	"math"
	"slices"

	"troupe/actors/message"
	"troupe/dtx/commit"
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
	lockHistory   []heldLock
	askedForLocks bool
	// advisory is set for the transaction of a session.
	advisory *Advisory
	// stamp has no XID until the transaction writes.
	stamp snapshot.Stamp

	// pinned is the one snapshot of a REPEATABLE READ transaction, and pinnedCatalog the catalog at that moment.
	pinned        *snapshot.Snapshot
	pinnedCatalog *catalog.Catalog
	// pinnedBase is that catalog without the transaction's own changes.
	pinnedBase *catalog.Catalog
	footprint  commit.Footprint[catalog.Generation]
	// doomed, if set, is why the transaction cannot commit.
	doomed error

	changes []catalog.Change
	// own is base after changes.
	base, own *catalog.Catalog
	retired   []catalog.Generation
	// widened is the most segments over which the transaction has spread a table that had fewer.
	widened int
	stats   map[catalog.Generation]statsChange

	// writers has the incarnation of each segment that holds rows. Those in touched may hold some.
	writers map[int]uint64
	touched map[int]bool
}

// Begin starts a transaction. The actor hears of it only when it needs something.
func (c *Coordinator) Begin() *Transaction {
	return &Transaction{
		coordinator: c, owner: lock.Owner(c.owners.Add(1)), locks: map[catalog.Key]lock.Mode{},
		stats: map[catalog.Generation]statsChange{}, writers: map[int]uint64{}, touched: map[int]bool{},
		footprint: commit.Footprint[catalog.Generation]{Written: map[catalog.Generation]bool{}},
	}
}

// Catalog returns the latest committed catalog, with the transaction's own changes.
func (t *Transaction) Catalog() *catalog.Catalog {
	if latest := t.coordinator.Catalog(); latest != t.base {
		t.base, t.own = latest, latest.Apply(t.changes...)
	}
	return t.own
}

// Change creates, replaces or drops an object, on which the caller holds an exclusive lock.
func (t *Transaction) Change(change catalog.Change) {
	if old := t.Catalog().Get(change.Key); old != nil && old.Table != nil && !change.Moved {
		if change.Object == nil || change.Object.Table.Generation != old.Table.Generation {
			t.retired = append(t.retired, old.Table.Generation)
		} else if now := change.Object.Table.Distribution.Segments; now != old.Table.Distribution.Segments {
			t.widened = max(t.widened, now)
		}
	}
	if t.changes, t.own = append(t.changes, change), t.own.Apply(change); t.pinned != nil {
		t.pinnedCatalog = t.pinnedCatalog.Apply(change)
	}
}

// NewID returns a number for an object or a generation.
func (t *Transaction) NewID() (uint64, error) { return t.coordinator.take(t.coordinator.objectIDs) }

// NewRowIDs returns the first of 2^32 row ids that no segment has used or will make up.
func (t *Transaction) NewRowIDs() (uint64, error) {
	number, err := t.coordinator.take(t.coordinator.rowIDs)
	if number >= 1<<30 {
		return 0, sqlerr.New(sqlerr.ProgramLimitExceeded, "the cluster has used up its row ids for replicated tables")
	}
	return 1<<62 | number<<32, err
}

func (c *Coordinator) take(from *sequence) (uint64, error) {
	var number uint64
	err := c.do(func() (err error) {
		number, err = from.take(c.life)
		return err
	})
	if err != nil {
		return 0, err
	}
	return number, nil
}

// Pin makes every statement from now on see the present snapshot. Repeating it does nothing.
func (t *Transaction) Pin(serializable bool) error {
	if t.pinned != nil {
		return nil
	}
	c := t.coordinator
	if t.askedForLocks = true; serializable {
		t.footprint.Read = map[catalog.Generation]bool{}
	}
	return c.do(func() error {
		t.pinned, t.pinnedBase, c.pins[t.owner], t.footprint.Snapshot = c.takeSnapshot(t.owner), c.Catalog(), true, c.validator.Now()
		t.pinnedCatalog = t.pinnedBase.Apply(t.changes...)
		return nil
	})
}

// SeesLatestCatalog reports whether the transaction reads every table as the latest catalog has it.
func (t *Transaction) SeesLatestCatalog() bool {
	return t.pinned == nil || t.pinnedBase == t.coordinator.Catalog()
}

// Read notes that a statement reads a table.
func (t *Transaction) Read(table *catalog.Table) {
	if t.footprint.Read != nil {
		t.footprint.Read[table.Generation] = true
	}
}

// Snapshot returns the snapshot of a statement that has taken its locks: the pinned one, if there is one
// and the latest is not asked for. If the statement writes, writesOn lists the segments where it may.
func (t *Transaction) Snapshot(writesOn []int, latest bool) (*snapshot.Snapshot, error) {
	c := t.coordinator
	var taken snapshot.Snapshot
	t.askedForLocks = true
	err := c.do(func() error {
		if len(writesOn) > 0 && t.stamp.XID == 0 {
			number, err := c.xids.take(c.life)
			if err != nil {
				return err
			}
			xid := snapshot.XID(number)
			t.stamp.XID, c.inProgress[xid], c.unsettled[xid] = xid, nil, true
			c.pids[t.owner] = t.advisory.session()
			c.locks.Acquire(t.owner, lockKey{xid: xid}, lock.AccessExclusive)
		}
		now := c.takeSnapshot(t.owner)
		if taken = *now; t.pinned != nil && !latest {
			taken = *t.pinned
			taken.Latest = now
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if taken.Own = t.stamp; len(writesOn) > 0 {
		if t.stamp.Command++; t.stamp.Command == math.MaxUint32 {
			return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "cannot have more than 2^32-2 commands in a transaction")
		}
	}
	for _, segment := range writesOn {
		t.touched[segment] = true
	}
	return &taken, nil
}

// Outgrown reports whether rows have moved to segments beyond those that a statement was planned for.
// It is to be asked after the statement has its snapshot.
func (t *Transaction) Outgrown(segments int) bool {
	return t.coordinator.widest.Load() > int64(segments)
}

// Wrote notes that a statement succeeded in storing or claiming rows on a segment.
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
		stats = change.applyTo(stats)
	}
	return stats.For(table)
}

// Changed notes that rows have been added to a table, with their statistics, or removed from it.
func (t *Transaction) Changed(table *catalog.Table, added []*catalog.Stats, removed int64) {
	change := t.stats[table.Generation]
	change.table, change.removed = table, change.removed+float64(removed)
	if len(added) > 0 {
		change.stats = change.stats.Plus(table, added...)
	}
	t.stats[table.Generation], t.footprint.Written[table.Generation] = change, true
}

// SetStats replaces a table's statistics.
func (t *Transaction) SetStats(table *catalog.Table, stats *catalog.Stats) {
	t.stats[table.Generation] = statsChange{table: table, stats: stats, whole: true}
}

func sortedKeys[V any](segments map[int]V) []int { return slices.Sorted(maps.Keys(segments)) }
