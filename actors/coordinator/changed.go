package coordinator

import (
	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
)

// NextCommand returns the number of the transaction's next statement that writes.
func (t *Transaction) NextCommand() snapshot.Command { return t.stamp.Command }

// ChangedSinceSnapshot reports whether the transaction keeps one snapshot, which does not see all that has been committed to a table.
func (t *Transaction) ChangedSinceSnapshot(table *catalog.Object) (bool, error) {
	if t.pinned == nil || t.AsOfSnapshot(table) != table {
		return t.pinned != nil, nil
	}
	c, changed := t.coordinator, make(chan bool, 1)
	if err := c.do(func() error { changed <- c.validator.ChangedSince(table.Table.Generation, &t.footprint); return nil }); err != nil {
		return false, err
	}
	return <-changed, nil
}

// Predates reports whether the transaction keeps one snapshot, from before an object was created.
func (t *Transaction) Predates(object *catalog.Object) bool {
	return t.pinned != nil && sameObject(t.pinnedCatalog, object) == nil
}
