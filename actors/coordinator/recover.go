package coordinator

import (
	"context"
	"encoding/binary"
	"slices"

	"troupe/actors/message"
	"troupe/dtx/commit"
	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
)

// firstObjectID is where PostgreSQL starts to number users' objects too.
const firstObjectID = 16384

// load reads the store, and begins an epoch.
func (c *Coordinator) load() error {
	epochs, err := c.store.openSequence("epoch", 1, 1)
	if err != nil {
		return err
	}
	if c.Link.Epoch, err = epochs.take(); err != nil {
		return err
	}
	if c.xids, err = c.store.openSequence("xid", 1, 1<<16); err != nil {
		return err
	}
	c.HadWriters = c.xids.next > 1
	if c.objectIDs, err = c.store.openSequence("object", firstObjectID, 1<<8); err != nil {
		return err
	}
	if c.rowIDs, err = c.store.openSequence("rows", 1, 1<<10); err != nil {
		return err
	}
	var objects []catalog.Change
	err = scanRecords(c.store.kv, objectRecord, func(_ []byte, o *catalog.Object) { objects = append(objects, catalog.Change{Key: o.Key, Object: o}) })
	if err != nil {
		return err
	}
	c.catalog.Store(catalog.Empty().Apply(objects...))
	if c.stats, err = loadStatistics(c.store.kv, c.log); err != nil {
		return err
	}
	if err := c.dropTemporaryObjects(); err != nil {
		return err
	}
	c.Counters, err = loadCounters(c.store.kv, c.Catalog())
	return err
}

// Recover settles the transactions that a crash left prepared, and removes storage that
// no table has. It must succeed before the first transaction begins.
func (c *Coordinator) Recover(ctx context.Context) error {
	var decided []snapshot.XID
	err := c.store.kv.Scan([]byte{decisionRecord}, func(key, _ []byte) error {
		decided = append(decided, snapshot.XID(binary.BigEndian.Uint64(key[1:])))
		return nil
	})
	if err != nil {
		return err
	}
	live := map[catalog.Generation]bool{}
	for _, object := range c.Catalog().Inside(catalog.Key{}) {
		if object.Table != nil {
			live[object.Table.Generation] = true
		}
	}
	answers, err := c.Link.Ask(ctx, c.Segments, message.Request{Inspect: true})
	if err != nil {
		return err
	}
	for _, answer := range answers {
		var requests []message.Request
		for _, xid := range answer.Status.InDoubt {
			end := &message.End{Step: commit.Abort, XID: xid}
			if slices.Contains(decided, xid) {
				end.Step = commit.Commit
			}
			requests = append(requests, message.Request{End: end})
		}
		orphans := slices.DeleteFunc(answer.Status.Generations, func(g catalog.Generation) bool { return live[g] })
		for _, request := range append(requests, message.Request{Drop: orphans}) {
			if _, err := c.Link.Ask(ctx, []int{answer.Segment}, request); err != nil {
				return err
			}
		}
	}
	return c.do(func() error {
		c.forgotten = decided
		c.work.Go(c.keepTidy)
		return nil
	})
}
