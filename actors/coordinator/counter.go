package coordinator

import (
	"encoding/binary"
	"log/slog"
	"slices"
	"sync"

	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/storage/kv"
)

// A counter reserves as many values as it has handed out since the start, within these bounds.
// So a busy one rarely syncs, and a crash costs a quiet one few values.
const (
	leastReserved = 32
	mostReserved  = 1 << 18
)

// Counters holds the positions of the SQL sequences. It is safe for concurrent use, and outside
// transactions. The position on disk is never behind the one in memory, so no crash repeats a value.
type Counters struct {
	db *kv.Store

	mu  sync.Mutex
	all map[catalog.Generation]*counter
}

type counter struct {
	mu              sync.Mutex
	position, saved catalog.Position
	// reserved counts the values from position to saved, which are increment apart.
	reserved, handedOut uint64
	increment           int64
}

// loadCounters reads the positions of a catalog's sequences, and deletes the others.
func loadCounters(db *kv.Store, objects *catalog.Catalog) (*Counters, error) {
	live := map[catalog.Generation]bool{}
	for _, object := range objects.Inside(catalog.Key{}) {
		if object.Sequence != nil {
			live[object.Sequence.Generation] = true
		}
	}
	c := &Counters{db: db, all: map[catalog.Generation]*counter{}}
	var dead []catalog.Generation
	err := scanRecords(db, counterRecord, func(key []byte, saved *catalog.Position) {
		if generation := catalog.Generation(binary.BigEndian.Uint64(key)); live[generation] {
			c.all[generation] = &counter{position: *saved, saved: *saved}
		} else {
			dead = append(dead, generation)
		}
	})
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(dead, maxForgotten) {
		var batch kv.Batch
		for _, generation := range some {
			batch.Delete(numberedKey(counterRecord, generation))
		}
		if err := db.Write(&batch); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// locked returns a sequence's counter, which the caller must unlock.
func (c *Counters) locked(sequence *catalog.Sequence) *counter {
	c.mu.Lock()
	n := c.all[sequence.Generation]
	if n == nil {
		n = &counter{position: sequence.First, saved: sequence.First}
		c.all[sequence.Generation] = n
	}
	c.mu.Unlock()
	n.mu.Lock()
	return n
}

// Position returns where a sequence stands.
func (c *Counters) Position(sequence *catalog.Sequence) catalog.Position {
	n := c.locked(sequence)
	defer n.mu.Unlock()
	return n.position
}

// Set moves a sequence.
func (c *Counters) Set(sequence *catalog.Sequence, to catalog.Position) error {
	n := c.locked(sequence)
	defer n.mu.Unlock()
	if err := c.save(sequence.Generation, n, to); err != nil {
		return err
	}
	n.position = to
	return nil
}

// Next fills values with the next ones of a sequence.
func (c *Counters) Next(object *catalog.Object, values []int64) error {
	s := object.Sequence
	n := c.locked(s)
	defer n.mu.Unlock()
	if n.increment != s.Increment {
		n.increment, n.reserved = s.Increment, 0
	}
	for i := range values {
		next := n.position.Value
		switch {
		case !n.position.Called:
		case s.Left(next) > 0:
			next += s.Increment
		case !s.Cycle && s.Increment > 0:
			return sqlerr.New(sqlerr.SequenceGeneratorLimitExceeded, "nextval: reached maximum value of sequence \"%s\" (%d)", object.Key.Name, s.Max)
		case !s.Cycle:
			return sqlerr.New(sqlerr.SequenceGeneratorLimitExceeded, "nextval: reached minimum value of sequence \"%s\" (%d)", object.Key.Name, s.Min)
		case s.Increment > 0:
			next, n.reserved = s.Min, 0
		default:
			next, n.reserved = s.Max, 0
		}
		if n.reserved == 0 {
			// Near its end a sequence reserves less, so that a crash does not exhaust it.
			spare := min(max(n.handedOut, leastReserved), mostReserved, s.Left(next)/16)
			ahead := min(max(spare, uint64(len(values)-i-1)), s.Left(next))
			if err := c.save(s.Generation, n, catalog.Position{Value: next + int64(ahead)*s.Increment, Called: true}); err != nil {
				return err
			}
			n.reserved = ahead + 1
		}
		values[i], n.position = next, catalog.Position{Value: next, Called: true}
		n.reserved, n.handedOut = n.reserved-1, n.handedOut+1
	}
	return nil
}

// save writes the position at which a locked counter is to resume.
func (c *Counters) save(generation catalog.Generation, n *counter, position catalog.Position) error {
	n.reserved = 0
	var batch kv.Batch
	if err := setRecord(&batch, numberedKey(counterRecord, generation), position); err != nil {
		return err
	}
	if err := c.db.Write(&batch); err != nil {
		return err
	}
	n.saved = position
	return nil
}

// saveAll gives back the reserved values, so that an orderly stop leaves no gap.
func (c *Counters) saveAll(log *slog.Logger) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for generation, n := range c.all {
		n.mu.Lock()
		if n.position != n.saved {
			if err := c.save(generation, n, n.position); err != nil {
				log.Warn("a sequence will skip its reserved values", "generation", generation, "error", err)
			}
		}
		n.mu.Unlock()
	}
}
