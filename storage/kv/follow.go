package kv

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"
)

// Follower is given each write once it is synced, in order, with the store's position after it.
// If it fails, so does the write, and the store takes no more.
type Follower func(changes []Change, position uint64) error

// Syncing returns how long the disk has had the write that it is working on, if any.
func (s *Store) Syncing() time.Duration {
	if since := s.syncingSince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// positionKey counts the writes of a store that has a follower. It is one of the changes that the follower gets.
var positionKey = []byte{0}

func (s *Store) nextPosition() Change {
	return Change{Key: positionKey, Value: binary.BigEndian.AppendUint64(nil, s.Position()+1)}
}

func decodePosition(value []byte) uint64 {
	if len(value) != 8 {
		return 0
	}
	return binary.BigEndian.Uint64(value)
}

// notePosition takes the position from changes that are durable: the store's own, or those of the one that it follows.
func (s *Store) notePosition(changes []Change) {
	for _, c := range slices.Backward(changes) {
		if bytes.Equal(c.Key, positionKey) {
			s.position.Store(decodePosition(c.Value))
			return
		}
	}
}

// Position returns how many followed writes the store holds. A copy that is in step is never ahead of its original.
// Heartbeats ask, so it does not wait for the disk.
func (s *Store) Position() uint64 { return s.position.Load() }

// Between runs a function while no write is under way: the follower has had all that the store holds.
func (s *Store) Between(f func()) {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	f()
}

// Replay is Write for the changes that another store has given its follower.
func (s *Store) Replay(changes []Change) error {
	// The position comes on top of a full batch, and Badger's own limit has room for it.
	return s.Write(&Batch{changes: changes, sizeBytes: MaxBatchBytes})
}

// Loader writes any number of changes in order, but not atomically. After an error it writes no more.
type Loader struct {
	// Write takes as many changes as one atomic write holds.
	Write func([]Change) error

	changes []Change
	bytes   int
	err     error
}

// Add takes a change, and keeps its slices.
func (l *Loader) Add(c Change) error {
	size := ChangeOverheadBytes + len(c.Key) + len(c.Value)
	if l.bytes+size > MaxBatchBytes {
		_ = l.Flush() // The error is kept.
	}
	l.changes, l.bytes = append(l.changes, c), l.bytes+size
	return l.err
}

// Flush writes the changes that are left.
func (l *Loader) Flush() error {
	if l.err == nil && len(l.changes) > 0 {
		l.err = l.Write(l.changes)
	}
	l.changes, l.bytes = nil, 0
	return l.err
}
