// Package lock is the coordinator's table of locks, as a state machine with no I/O and no waiting.
package lock

import "slices"

// Mode is one of PostgreSQL's table lock modes.
type Mode uint8

// The modes in use.
const (
	// AccessShare is for reading, and RowExclusive for writing rows.
	AccessShare Mode = 1 << iota
	RowExclusive
	// AccessExclusive is for creating, dropping and truncating.
	AccessExclusive
)

// conflicts reports whether a mode excludes any of a set of modes.
func (m Mode) conflicts(held Mode) bool { return held != 0 && (m|held)&AccessExclusive != 0 }

// Owner identifies whoever holds locks. It waits for at most one at a time.
type Owner uint64

// Outcome is the answer to a request.
type Outcome uint8

// A request that would close a cycle of waits is refused as a Deadlock.
const (
	Granted Outcome = iota
	Queued
	Deadlock
)

// Table holds the locks on things that are named by a K.
type Table[K comparable] struct {
	locks   map[K]*state
	held    map[Owner][]K
	waiting map[Owner]K
}

type state struct {
	holders map[Owner]Mode
	queue   []request
}

type request struct {
	owner Owner
	mode  Mode
}

// NewTable returns a table with no locks.
func NewTable[K comparable]() *Table[K] {
	return &Table[K]{locks: map[K]*state{}, held: map[Owner][]K{}, waiting: map[Owner]K{}}
}

// blockers lists those whom a request must wait for: holders, and requests ahead of it,
// so that a stream of readers cannot starve a writer. One that holds the lock already goes first.
func (s *state) blockers(r request) (owners []Owner) {
	for holder, held := range s.holders {
		if holder != r.owner && r.mode.conflicts(held) {
			owners = append(owners, holder)
		}
	}
	for _, ahead := range s.queue {
		if ahead.owner == r.owner || s.holders[r.owner] != 0 {
			break
		}
		if r.mode.conflicts(ahead.mode) {
			owners = append(owners, ahead.owner)
		}
	}
	return owners
}

// Acquire asks for a lock.
func (t *Table[K]) Acquire(owner Owner, key K, mode Mode) Outcome {
	s, r := t.locks[key], request{owner, mode}
	if s == nil {
		s = &state{holders: map[Owner]Mode{}}
		t.locks[key] = s
	}
	blockers := s.blockers(r)
	switch {
	case len(blockers) == 0:
	case !t.reaches(blockers, owner, map[Owner]bool{}):
		s.queue, t.waiting[owner] = append(s.queue, r), key
		return Queued
	case len((&state{holders: s.holders}).blockers(r)) > 0:
		return Deadlock
	}
	// Where only the order of the queue makes a cycle, the request goes ahead.
	t.grant(key, r)
	return Granted
}

func (t *Table[K]) grant(key K, r request) {
	if t.locks[key].holders[r.owner] == 0 {
		t.held[r.owner] = append(t.held[r.owner], key)
	}
	t.locks[key].holders[r.owner] |= r.mode
}

// reaches reports whether any of some owners waits, directly or not, for the target.
func (t *Table[K]) reaches(owners []Owner, target Owner, seen map[Owner]bool) bool {
	return slices.ContainsFunc(owners, func(owner Owner) bool {
		key, waits := t.waiting[owner]
		if !waits || seen[owner] {
			return owner == target
		}
		seen[owner] = true
		s := t.locks[key]
		return t.reaches(s.blockers(s.queue[slices.IndexFunc(s.queue, func(r request) bool { return r.owner == owner })]), target, seen)
	})
}

// Withdraw ends an owner's wait, if it has one, and returns those whose waits that ends.
func (t *Table[K]) Withdraw(owner Owner) (granted []Owner) {
	key, waits := t.waiting[owner]
	if !waits {
		return nil
	}
	delete(t.waiting, owner)
	t.locks[key].queue = slices.DeleteFunc(t.locks[key].queue, func(r request) bool { return r.owner == owner })
	return t.wake(key)
}

// Release frees all that an owner holds or waits for, and returns those whose waits that ends.
func (t *Table[K]) Release(owner Owner) (granted []Owner) {
	granted = t.Withdraw(owner)
	for _, key := range t.held[owner] {
		delete(t.locks[key].holders, owner)
		granted = append(granted, t.wake(key)...)
	}
	delete(t.held, owner)
	return granted
}

func (t *Table[K]) wake(key K) (granted []Owner) {
	s := t.locks[key]
	for at := 0; at < len(s.queue); {
		if r := s.queue[at]; len(s.blockers(r)) > 0 {
			at++
		} else {
			t.grant(key, r)
			delete(t.waiting, r.owner)
			s.queue, granted = slices.Delete(s.queue, at, at+1), append(granted, r.owner)
		}
	}
	if len(s.holders) == 0 {
		delete(t.locks, key)
	}
	return granted
}
