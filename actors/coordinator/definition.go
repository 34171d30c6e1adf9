package coordinator

import (
	"slices"

	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/storage/kv"
)

// AsOfSnapshot returns a relation as the transaction is to read it. That differs from the latest
// only for a table that has been truncated or rewritten since a snapshot was pinned.
func (t *Transaction) AsOfSnapshot(latest *catalog.Object) *catalog.Object {
	if t.pinned == nil || latest.Table == nil {
		return latest
	}
	earlier := t.pinnedCatalog.Get(latest.Key)
	if earlier == nil || earlier.ID != latest.ID {
		// It may have had another name.
		all := t.pinnedCatalog.Inside(catalog.Key{Database: latest.Key.Database})
		at := slices.IndexFunc(all, func(o *catalog.Object) bool { return o.ID == latest.ID })
		if at < 0 {
			return latest
		}
		earlier = all[at]
	}
	if earlier.Table.Generation == latest.Table.Generation {
		return latest
	}
	return &catalog.Object{Key: latest.Key, ID: latest.ID, Table: latest.Table.StoredAs(earlier.Table)}
}

// MayHaveChanged reports whether the transaction has locked an object for more than reading.
func (t *Transaction) MayHaveChanged(key catalog.Key) bool {
	return t.locks[key]&^lock.AccessShare != 0
}

// dropTemporaryObjects removes what the sessions of an earlier epoch have left. Recover frees the storage.
func (c *Coordinator) dropTemporaryObjects() error {
	var changes []catalog.Change
	var generations []catalog.Generation
	for _, object := range c.Catalog().Inside(catalog.Key{}) {
		if !object.Key.Temporary() {
			continue
		}
		if changes = append(changes, catalog.Change{Key: object.Key}); object.Table != nil {
			generations = append(generations, object.Table.Generation)
		}
	}
	c.stats.commit(nil, generations)
	for some := range slices.Chunk(changes, maxForgotten) {
		var batch kv.Batch
		if err := addChanges(&batch, some); err != nil {
			return err
		}
		if err := c.store.kv.Write(&batch); err != nil {
			return err
		}
	}
	c.catalog.Store(c.Catalog().Apply(changes...))
	return nil
}
