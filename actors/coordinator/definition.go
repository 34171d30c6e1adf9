package coordinator

import (
	"slices"

	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/storage/kv"
)

// AsOfSnapshot returns a relation as the transaction is to read it. That differs from the latest
// only for a table that has been truncated, rewritten or expanded since a snapshot was pinned.
func (t *Transaction) AsOfSnapshot(latest *catalog.Object) *catalog.Object {
	if t.pinned == nil || latest.Table == nil {
		return latest
	}
	earlier := sameObject(t.pinnedCatalog, latest)
	if earlier == nil {
		return latest
	}
	// The transaction's own RENAME, say, carries the latest definition, and with it an expansion that the snapshot does not see.
	if len(t.changes) > 0 && earlier.Table.Generation == latest.Table.Generation {
		if base := sameObject(t.pinnedBase, latest); base != nil && base.Table.Generation == latest.Table.Generation && base.Table.Distribution.Segments != latest.Table.Distribution.Segments {
			earlier = base
		}
	}
	if earlier.Table.Generation == latest.Table.Generation && earlier.Table.Distribution.Segments == latest.Table.Distribution.Segments {
		return latest
	}
	return &catalog.Object{Key: latest.Key, ID: latest.ID, Table: latest.Table.StoredAs(earlier.Table)}
}

// sameObject finds an object in another catalog, where it may have another name.
func sameObject(in *catalog.Catalog, object *catalog.Object) *catalog.Object {
	if found := in.Get(object.Key); found != nil && found.ID == object.ID {
		return found
	}
	all := in.Inside(catalog.Key{Database: object.Key.Database})
	if at := slices.IndexFunc(all, func(o *catalog.Object) bool { return o.ID == object.ID }); at >= 0 {
		return all[at]
	}
	return nil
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
		if err := c.store.writeChanges(kv.Batch{}, some, 0); err != nil {
			return err
		}
	}
	c.catalog.Store(c.Catalog().Apply(changes...))
	return nil
}
