// Package lock is the coordinator's table of locks, as a state machine with no I/O and no waiting.
package lock

import (
	"maps"
	"math/bits"
	"slices"
)

// Mode is one of PostgreSQL's table lock modes.
type Mode uint8

// The modes. AccessShare is for reading, RowShare for locking rows, RowExclusive for writing them,
// and AccessExclusive for changing definitions.
const (
	AccessShare Mode = 1 << iota
	RowShare
	RowExclusive
	ShareUpdateExclusive
	Share
	ShareRowExclusive
	Exclusive
	AccessExclusive
)

// excluded has, for each mode, those that it conflicts with.
var excluded = [...]Mode{
	AccessExclusive,
	Exclusive | AccessExclusive,
	Share | ShareRowExclusive | Exclusive | AccessExclusive,
	^(AccessShare | RowShare | RowExclusive),
	^(AccessShare | RowShare | Share),
	^(AccessShare | RowShare),
	^AccessShare,
	^Mode(0),
}

// conflicts reports whether a mode excludes any of a set of modes.
func (m Mode) conflicts(held Mode) bool { return excluded[bits.TrailingZeros8(uint8(m))]&held != 0 }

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
	// partners has both directions of each Tie.
	partners map[Owner]Owner
}

type state struct {
	holders map[Owner]Mode
	queue   []request
}

type request struct {
	owner Owner
	mode  Mode
	// urgent requests wait only for holders, and not for those ahead of them.
	urgent bool
}

// NewTable returns a table with no locks.
func NewTable[K comparable]() *Table[K] {
	return &Table[K]{locks: map[K]*state{}, held: map[Owner][]K{}, waiting: map[Owner]K{}, partners: map[Owner]Owner{}}
}

// Tie says that two owners are one client, so that neither frees a lock while the other waits. It replaces an earlier tie of the first.
func (t *Table[K]) Tie(first, second Owner) {
	t.untie(first)
	t.partners[first], t.partners[second] = second, first
}

func (t *Table[K]) untie(owner Owner) {
	if partner, tied := t.partners[owner]; tied {
		delete(t.partners, owner)
		delete(t.partners, partner)
	}
}

// blockers lists those whom a request must wait for: holders, and requests ahead of it,
// so that a stream of readers cannot starve a writer.
func (s *state) blockers(r request) (owners []Owner) {
	for holder, held := range s.holders {
		if holder != r.owner && r.mode.conflicts(held) {
			owners = append(owners, holder)
		}
	}
	for _, ahead := range s.queue {
		if ahead.owner == r.owner || r.urgent {
			break
		}
		if r.mode.conflicts(ahead.mode) {
			owners = append(owners, ahead.owner)
		}
	}
	return owners
}

// Acquire asks for a lock. It also returns the others whose waits it has ended, to undo a cycle.
func (t *Table[K]) Acquire(owner Owner, key K, mode Mode) (_ Outcome, granted []Owner) {
	s := t.locks[key]
	if s == nil {
		s = &state{holders: map[Owner]Mode{}}
		t.locks[key] = s
	}
	r := request{owner, mode, s.holders[owner] != 0}
	if len(s.blockers(r)) == 0 {
		t.grant(key, r)
		return Granted, nil
	}
	s.queue, t.waiting[owner] = append(s.queue, r), key
	if t.waitsForItself(owner, true) {
		return Deadlock, t.Withdraw(owner)
	}
	if t.waitsForItself(owner, false) {
		granted = t.reorder()
	}
	if at := slices.Index(granted, owner); at >= 0 {
		return Granted, slices.Delete(granted, at, at+1)
	}
	return Queued, granted
}

// reorder undoes the cycles that only the order of queues makes, by letting their requests go ahead.
func (t *Table[K]) reorder() (granted []Owner) {
	cycle := slices.DeleteFunc(slices.Sorted(maps.Keys(t.waiting)), func(owner Owner) bool { return !t.waitsForItself(owner, false) })
	for _, owner := range cycle {
		t.requestOf(owner).urgent = true
	}
	for _, owner := range cycle {
		if key, waits := t.waiting[owner]; waits {
			granted = append(granted, t.wake(key)...)
		}
	}
	return granted
}

func (t *Table[K]) grant(key K, r request) {
	if t.locks[key].holders[r.owner] == 0 {
		t.held[r.owner] = append(t.held[r.owner], key)
	}
	t.locks[key].holders[r.owner] |= r.mode
}

func (t *Table[K]) requestOf(waiter Owner) *request {
	queue := t.locks[t.waiting[waiter]].queue
	return &queue[slices.IndexFunc(queue, func(r request) bool { return r.owner == waiter })]
}

// waitsForItself reports whether an owner is in a cycle of waits, perhaps counting only those for holders.
func (t *Table[K]) waitsForItself(start Owner, holdersOnly bool) bool {
	seen := map[Owner]bool{}
	var leadsBack func(Owner) bool
	leadsBack = func(owner Owner) bool {
		key, waits := t.waiting[owner]
		if partner, tied := t.partners[owner]; tied && !waits {
			owner = partner
			key, waits = t.waiting[owner]
		}
		if !waits || seen[owner] {
			return owner == start
		}
		seen[owner] = true
		r := *t.requestOf(owner)
		r.urgent = r.urgent || holdersOnly
		return slices.ContainsFunc(t.locks[key].blockers(r), leadsBack)
	}
	return leadsBack(start)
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

// Reduce leaves an owner just some of the modes that it holds on a key, and returns those whose waits that ends.
func (t *Table[K]) Reduce(owner Owner, key K, keep Mode) (granted []Owner) {
	s := t.locks[key]
	if s == nil || s.holders[owner] == 0 {
		return nil
	}
	if s.holders[owner] &= keep; s.holders[owner] == 0 {
		delete(s.holders, owner)
		if t.held[owner] = slices.DeleteFunc(t.held[owner], func(held K) bool { return held == key }); len(t.held[owner]) == 0 {
			delete(t.held, owner)
		}
	}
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
	t.untie(owner)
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
