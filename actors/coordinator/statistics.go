package coordinator

import (
	"cmp"
	"encoding/binary"
	"log/slog"
	"math"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"troupe/sql/catalog"
	"troupe/storage/kv"
)

// savedChange is the share by which a table may grow or shrink before its statistics are written again.
// They only guide plans, so small writes need not pay for a sync.
const savedChange = 0.1

// statistics has those of every table, by generation.
type statistics struct {
	db  *kv.Store
	log *slog.Logger

	mu             sync.Mutex
	current, saved map[catalog.Generation]*catalog.Stats
}

// statsChange is what a transaction has learnt of a table.
type statsChange struct {
	table *catalog.Table
	stats *catalog.Stats
	// whole says that stats describes all rows, and not just those added.
	whole   bool
	removed float64
}

func (c statsChange) applyTo(before *catalog.Stats) *catalog.Stats {
	if c.whole {
		return c.stats.Minus(c.removed)
	}
	return before.Plus(c.table, c.stats).Minus(c.removed)
}

func loadStatistics(db *kv.Store, log *slog.Logger) (*statistics, error) {
	s := &statistics{db: db, log: log, current: map[catalog.Generation]*catalog.Stats{}, saved: map[catalog.Generation]*catalog.Stats{}}
	return s, scanRecords(db, statsRecord, func(key []byte, stats *catalog.Stats) {
		generation := catalog.Generation(binary.BigEndian.Uint64(key))
		for i := range stats.Columns {
			// Those without ids are of a table whose columns had never changed.
			stats.Columns[i].ID = cmp.Or(stats.Columns[i].ID, uint32(i+1))
		}
		s.current[generation], s.saved[generation] = stats, stats
	})
}

// Stats returns a table's committed statistics, or nil if it has none.
func (c *Coordinator) Stats(table *catalog.Table) *catalog.Stats {
	return c.stats.of(table.Generation).For(table)
}

func (s *statistics) of(generation catalog.Generation) *catalog.Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current[generation]
}

// commit takes in a transaction's changes, and forgets the generations that it retired.
func (s *statistics) commit(changes map[catalog.Generation]statsChange, retired []catalog.Generation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var due []catalog.Generation
	for generation, change := range changes {
		s.current[generation] = change.applyTo(s.current[generation])
		if saved := s.saved[generation]; saved == nil || change.whole || math.Abs(s.current[generation].Rows-saved.Rows) > savedChange*saved.Rows {
			due = append(due, generation)
		}
	}
	for _, generation := range retired {
		if delete(s.current, generation); s.saved[generation] != nil {
			due = append(due, generation)
		}
	}
	s.save(due)
}

func (s *statistics) saveAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var due []catalog.Generation
	for generation, stats := range s.current {
		if stats != s.saved[generation] {
			due = append(due, generation)
		}
	}
	s.save(due)
}

// save writes those of some tables, with as few syncs as it can.
func (s *statistics) save(generations []catalog.Generation) {
	out := loader(s.db)
	var err error
	for i := 0; i < len(generations) && err == nil; i++ {
		stats := s.current[generations[i]]
		record := kv.Change{Key: numberedKey(statsRecord, generations[i]), Deletes: stats == nil}
		if s.saved[generations[i]] = stats; stats == nil {
			delete(s.saved, generations[i])
		} else if record.Value, err = cbor.Marshal(stats); len(record.Value) > maxRecordBytes {
			record.Value, err = cbor.Marshal(stats.Brief())
		}
		err = cmp.Or(err, out.Add(record))
	}
	if err = cmp.Or(err, out.Flush()); err != nil {
		s.log.Warn("statistics were not saved", "tables", len(generations), "error", err)
	}
}
