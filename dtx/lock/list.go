package lock

import (
	"iter"
	"math/bits"
)

// String returns the name that pg_locks gives a mode.
func (m Mode) String() string {
	names := [...]string{"AccessShare", "RowShare", "RowExclusive", "ShareUpdateExclusive", "Share", "ShareRowExclusive", "Exclusive", "AccessExclusive", "No"}
	return names[bits.TrailingZeros8(uint8(m))] + "Lock"
}

// Entry is one mode that an owner holds, or waits behind some Blockers for.
type Entry[K comparable] struct {
	Key      K
	Owner    Owner
	Mode     Mode
	Granted  bool
	Blockers []Owner
}

// Entries lists the waits and, if asked, the locks that are held.
func (t *Table[K]) Entries(held bool) iter.Seq[Entry[K]] {
	return func(yield func(Entry[K]) bool) {
		for owner, key := range t.waiting {
			r := t.requestOf(owner)
			if !yield(Entry[K]{Key: key, Owner: owner, Mode: r.mode, Blockers: t.locks[key].blockers(*r)}) {
				return
			}
		}
		if !held {
			return
		}
		for key, s := range t.locks {
			for owner, modes := range s.holders {
				for ; modes != 0; modes &= modes - 1 {
					if !yield(Entry[K]{Key: key, Owner: owner, Mode: modes & -modes, Granted: true}) {
						return
					}
				}
			}
		}
	}
}
