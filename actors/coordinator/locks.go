package coordinator

import (
	"slices"
	"time"

	"troupe/dtx/lock"
	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
	"troupe/sql/function"
)

// Lock is a mode that a session holds or waits for: on a transaction if XID is set, or else on an Advisory key or an Object.
type Lock struct {
	PID      int32
	Object   catalog.Key
	XID      snapshot.XID
	Advisory function.AdvisoryKey
	Mode     lock.Mode
	// Since is zero if it has been granted. If not, Blockers lists the sessions in its way.
	Since    time.Time
	Blockers []int32
}

// Locks lists the waits and, if asked, the locks that are held.
func (c *Coordinator) Locks(held bool) ([]Lock, error) {
	listed := make(chan []Lock, 1)
	err := c.do(func() error {
		var all []Lock
		for entry := range c.locks.Entries(held) {
			l := Lock{PID: c.pids[entry.Owner], Object: entry.Key.object, XID: entry.Key.xid, Advisory: entry.Key.advisory, Mode: entry.Mode}
			if !entry.Granted {
				l.Since = c.lockWaits[entry.Owner].since
			} else if entry.Key.gate {
				continue
			}
			for _, owner := range entry.Blockers {
				l.Blockers = append(l.Blockers, c.pids[owner])
			}
			slices.Sort(l.Blockers)
			l.Blockers = slices.Compact(l.Blockers)
			all = append(all, l)
		}
		listed <- all
		return nil
	})
	if err != nil {
		return nil, err
	}
	return <-listed, nil
}
