package coordinator

import (
	"encoding/binary"
	"slices"
	"sync"

	"troupe/actors/message"
	"troupe/dtx/commit"
	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
)

// firstObjectID is where PostgreSQL starts to number users' objects too.
const firstObjectID = 16384

// legacy is what earlier epochs have left for the segments to settle.
type legacy struct {
	// firstXID is above all their transactions, of which those in decided have committed.
	firstXID snapshot.XID
	decided  []snapshot.XID
	live     map[catalog.Generation]bool

	mu sync.Mutex
	// unsettled has the segments that have not been reached in this epoch.
	unsettled map[int]bool
}

// load reads the store.
func (c *Coordinator) load() (err error) {
	if c.xids, err = c.store.openSequence("xid", 1, 1<<16); err != nil {
		return err
	}
	if c.objectIDs, err = c.store.openSequence("object", firstObjectID, 1<<8); err != nil {
		return err
	}
	if c.rowIDs, err = c.store.openSequence("rows", 1, 1<<10); err != nil {
		return err
	}
	if err := c.store.replayJournals(); err != nil {
		return err
	}
	var objects []catalog.Change
	if c.TaskRuns, err = loadTaskRuns(c.store); err != nil {
		return err
	}
	err = scanRecords(c.store.kv, objectRecord, func(_ []byte, o *catalog.Object) { objects = append(objects, catalog.Change{Key: o.Key, Object: o}) })
	if err != nil {
		return err
	}
	c.catalog.Store(catalog.Predefined().Apply(objects...))
	if c.stats, err = loadStatistics(c.store.kv, c.log); err != nil {
		return err
	}
	if err := c.dropTemporaryObjects(); err != nil {
		return err
	}
	if c.Counters, err = loadCounters(c.store.kv, c.Catalog()); err != nil {
		return err
	}
	if c.ErrorLogs, err = loadErrorLogs(c.store.kv, c.Catalog()); err != nil {
		return err
	}
	if c.Settings, err = loadSettings(c.store.kv); err != nil {
		return err
	}
	if err := c.loadLegacy(); err != nil {
		return err
	}
	return c.store.standby.Attach(c.store.kv, "")
}

func (c *Coordinator) loadLegacy() error {
	l := &c.legacy
	l.firstXID, l.live, l.unsettled = snapshot.XID(c.xids.next), map[catalog.Generation]bool{}, map[int]bool{}
	for _, object := range c.Catalog().Inside(catalog.Key{}) {
		if object.Table != nil {
			l.live[object.Table.Generation] = true
		}
	}
	for _, segment := range c.Link.All() {
		l.unsettled[segment] = true
	}
	return c.store.kv.Scan([]byte{decisionRecord}, func(key, _ []byte) error {
		l.decided = append(l.decided, snapshot.XID(binary.BigEndian.Uint64(key[1:])))
		return nil
	})
}

// settle ends the transactions that earlier epochs have left on a segment, and removes storage that no table has.
// No statement reaches the segment before. So one that is down keeps only its own statements waiting.
func (c *Coordinator) settle(segment int, ask func(message.Request) (message.Answer, error)) error {
	l := &c.legacy
	answer, err := ask(message.Request{Settle: l.firstXID})
	l.mu.Lock()
	first := l.unsettled[segment]
	l.mu.Unlock()
	if err != nil || !first {
		return err
	}
	for _, xid := range answer.Status.InDoubt {
		end := &message.End{Step: commit.Abort, XID: xid}
		if _, decided := slices.BinarySearch(l.decided, xid); decided {
			end.Step = commit.Commit
		}
		if _, err := ask(message.Request{End: end}); err != nil {
			return err
		}
	}
	orphans := slices.DeleteFunc(answer.Status.Generations, func(g catalog.Generation) bool { return l.live[g] })
	if _, err := ask(message.Request{Drop: orphans}); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if delete(l.unsettled, segment); len(l.unsettled) == 0 {
		c.send(func() { c.forgotten = append(c.forgotten, l.decided...) })
	}
	return nil
}
