package lock

import (
	"math/rand/v2"
	"slices"
	"testing"
)

type step struct {
	owner Owner
	// key is empty to release all that the owner has.
	key     string
	mode    Mode
	outcome Outcome
	wakes   []Owner
}

func release(owner Owner, wakes ...Owner) step { return step{owner: owner, wakes: wakes} }

func TestHistories(t *testing.T) {
	const share, rows, exclusive = AccessShare, RowExclusive, AccessExclusive
	for name, steps := range map[string][]step{
		"readers and writers of rows share": {{1, "a", share, Granted, nil}, {2, "a", rows, Granted, nil}, {3, "a", rows, Granted, nil}},
		"readers do not starve an exclusive request": {
			{1, "a", share, Granted, nil}, {2, "a", exclusive, Queued, nil}, {3, "a", share, Queued, nil}, {4, "a", rows, Queued, nil},
			release(1, 2), release(2, 3, 4),
		},
		"a request that is given up lets those behind it go": {
			{1, "a", share, Granted, nil}, {2, "a", exclusive, Queued, nil}, {3, "a", share, Queued, nil}, release(2, 3),
		},
		"a holder goes ahead of the queue": {
			{1, "a", share, Granted, nil}, {2, "a", exclusive, Queued, nil}, {1, "a", exclusive, Granted, nil}, release(1, 2),
		},
		"two upgrades deadlock": {
			{1, "a", share, Granted, nil}, {2, "a", share, Granted, nil}, {1, "a", exclusive, Queued, nil}, {2, "a", exclusive, Deadlock, nil}, release(2, 1),
		},
		"a cycle of three deadlocks": {
			{1, "a", exclusive, Granted, nil}, {2, "b", exclusive, Granted, nil}, {3, "c", exclusive, Granted, nil},
			{1, "b", share, Queued, nil}, {2, "c", share, Queued, nil}, {3, "a", share, Deadlock, nil}, release(3, 2),
		},
		"a request jumps its queue rather than deadlock": {
			{1, "a", share, Granted, nil}, {3, "b", exclusive, Granted, nil}, {2, "a", exclusive, Queued, nil},
			{1, "b", share, Queued, nil}, {3, "a", share, Granted, nil},
		},
		"another jumps its queue rather than deadlock": {
			{1, "a", share, Granted, nil}, {3, "b", exclusive, Granted, nil}, {2, "a", exclusive, Queued, nil},
			{3, "a", share, Queued, nil}, {1, "b", share, Queued, []Owner{3}}, release(3, 1), release(1, 2),
		},
	} {
		table := NewTable[string]()
		for i, s := range steps {
			var woken []Owner
			outcome := Granted
			if s.key == "" {
				woken = table.Release(s.owner)
			} else {
				outcome, woken = table.Acquire(s.owner, s.key, s.mode)
			}
			if outcome != s.outcome || !slices.Equal(woken, s.wakes) {
				t.Errorf("%s, step %d: outcome %d wakes %v, want %d and %v", name, i, outcome, woken, s.outcome, s.wakes)
			}
		}
	}
}

// model is what the owners have been told.
type model struct {
	held  map[Owner]map[string]Mode
	waits map[Owner]step
}

func (m model) grant(t *testing.T, seed uint64, owners []Owner) {
	for _, owner := range owners {
		s, waits := m.waits[owner]
		if delete(m.waits, owner); !waits {
			t.Fatalf("seed %d: %d is woken, but did not wait", seed, owner)
		}
		for other, held := range m.held {
			if other != owner && held[s.key] != 0 && s.mode.conflicts(held[s.key]) {
				t.Fatalf("seed %d: %d and %d both hold %s", seed, owner, other, s.key)
			}
		}
		if m.held[owner] == nil {
			m.held[owner] = map[string]Mode{}
		}
		m.held[owner][s.key] |= s.mode
	}
}

func TestRandomOwnersExcludeEachOtherAndNeverAllWait(t *testing.T) {
	const owners = 6
	for seed := range uint64(500) {
		random, table := rand.New(rand.NewPCG(seed, 0)), NewTable[string]()
		m := model{map[Owner]map[string]Mode{}, map[Owner]step{}}
		end := func(owner Owner) {
			delete(m.held, owner)
			delete(m.waits, owner)
			m.grant(t, seed, table.Release(owner))
		}
		for range 100 {
			owner := Owner(random.IntN(owners))
			if _, waits := m.waits[owner]; random.IntN(8) == 0 {
				end(owner)
			} else if !waits {
				s := step{key: string(rune('a' + random.IntN(3))), mode: 1 << random.IntN(8)}
				outcome, woken := table.Acquire(owner, s.key, s.mode)
				if m.waits[owner] = s; outcome == Granted {
					woken = append(woken, owner)
				}
				if m.grant(t, seed, woken); outcome == Deadlock {
					end(owner)
				}
			}
		}
		// Each round ends those that do not wait, which frees at least one more unless there is a cycle.
		for turn := range Owner(owners * owners) {
			if _, waits := m.waits[turn%owners]; !waits {
				end(turn % owners)
			}
		}
		if len(m.waits)+len(table.locks)+len(table.held)+len(table.waiting) > 0 {
			t.Fatalf("seed %d: waits %v are left, and the table holds %+v", seed, m.waits, table)
		}
	}
}
