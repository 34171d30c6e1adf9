package table

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"troupe/dtx/snapshot"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
)

func remove(s *Store, snap *snapshot.Snapshot, kind logical.ClaimKind, ids ...RowID) error {
	claimer := s.NewClaimer(1, kind, snap)
	for _, id := range ids {
		if _, err := claimer.Claim([]int64{int64(id)}, vector.AllRows(1)); err != nil {
			return err
		}
	}
	return claimer.Finish()
}

// TestAgainstAModel inserts, deletes, voids, aborts, tidies and reopens at random. Both the latest
// snapshot and an old one must always see what a map says, with ids that never change.
func TestAgainstAModel(t *testing.T) {
	for seed := range uint64(3) {
		r, dir := rand.New(rand.NewPCG(seed, 1)), t.TempDir()
		s := open(t, dir, nil)
		committed, old := map[int64]RowID{}, map[int64]RowID{}
		oldSnapshot, nextKey := &snapshot.Snapshot{Next: 1}, 0
		agree := func(snap *snapshot.Snapshot, want map[int64]RowID) {
			t.Helper()
			if got, err := read(s, 1, snap); err != nil || !maps.Equal(got, want) {
				t.Fatalf("seed %d: snapshot %+v sees %d rows, not the %d wanted: %v", seed, snap, len(got), len(want), err)
			}
		}
		tidy := func(xid snapshot.XID) {
			_, err := s.Tidy(t.Context(), min(oldSnapshot.Next, xid), []Generation{Generation(r.IntN(6))})
			check(t, err)
		}
		for xid := snapshot.XID(1); xid < 40; xid++ {
			own := maps.Clone(committed)
			at := func(command snapshot.Command) *snapshot.Snapshot {
				return &snapshot.Snapshot{Next: xid, Own: snapshot.Stamp{XID: xid, Command: command}}
			}
			for command := range snapshot.Command(1 + r.IntN(3)) {
				after, doomed, share := maps.Clone(own), []RowID{}, []int{2, 2, 50, 1}[r.IntN(4)]
				for _, key := range slices.Sorted(maps.Keys(own)) {
					if r.IntN(share*2) == 0 {
						doomed = append(doomed, own[key])
						delete(after, key)
					}
				}
				n := []int{1, 40, 900, bulkRows}[r.IntN(4)]
				check(t, errors.Join(remove(s, at(command), logical.Delete, doomed...), tryInsert(s, 1, at(command).Own, rowsOf(nextKey, n))))
				seen, err := read(s, 1, at(command+1))
				check(t, err)
				for _, key := range keys(nextKey, n) {
					after[key] = seen[key]
				}
				if nextKey += n; r.IntN(4) == 0 {
					check(t, s.Void(xid, snapshot.Commands{From: command, To: command + 1}))
				} else {
					own = after
				}
				tidy(xid)
				agree(at(command+1), own)
			}
			if check(t, s.Prepare(xid)); r.IntN(8) == 0 {
				check(t, s.Close())
				s = open(t, dir, nil)
			}
			if r.IntN(4) == 0 {
				check(t, s.Abort(xid))
			} else {
				check(t, s.Commit(xid))
				committed = own
			}
			if r.IntN(3) == 0 {
				old, oldSnapshot = committed, &snapshot.Snapshot{Next: xid + 1}
			}
			tidy(xid + 1)
			agree(oldSnapshot, old)
			agree(afterAll, committed)
			wantFound(t, s, committed, int64(nextKey-r.IntN(2*bulkRows)))
		}
		idle, err := s.Tidy(t.Context(), 100, []Generation{1})
		if check(t, err); !idle || countRecords(t, s, rowsKey, removalKey, committedKey) != 0 {
			t.Errorf("seed %d: records are left after a thorough clean-up", seed)
		}
		agree(afterAll, committed)
	}
}

// wantFound looks a key up.
func wantFound(t *testing.T, s *Store, rows map[int64]RowID, key int64) {
	t.Helper()
	probe := newBatch(testColumns[:1])
	probe.AppendValues(types.IntValue(key))
	scan, err := s.Scan(t.Context(), Request{Generation: 1, Columns: readColumns, Snapshot: afterAll, Lookup: &Lookup{testColumns[:1], probe, probe}})
	check(t, err)
	if found, err := drain(scan); err != nil || found[key] != rows[key] || len(found) > 1 {
		t.Fatalf("looking up %d gave %v, want id %d: %v", key, found, rows[key], err)
	}
}

// TestClaimsFollowAMovedRow has the mover and compaction run between a claim and its rival.
func TestClaimsFollowAMovedRow(t *testing.T) {
	for _, n := range []int{5, bulkRows} {
		s := open(t, t.TempDir(), nil)
		insert(t, s, 1, 1, 0, n)
		check(t, s.Commit(1))
		ids := wantRows(t, s, 1, afterAll, keys(0, n))
		as := func(xid snapshot.XID) *snapshot.Snapshot {
			return &snapshot.Snapshot{Next: 9, InProgress: []snapshot.XID{3, 4, 5}, Own: snapshot.Stamp{XID: xid}}
		}
		check(t, errors.Join(remove(s, as(2), logical.Delete, ids[0]), s.Commit(2)))
		check(t, errors.Join(remove(s, as(3), logical.Replace, ids[1]), remove(s, as(3), logical.ForShare, ids[2])))
		before := filesOf(s)
		if _, err := s.Tidy(t.Context(), 3, []Generation{1}); err != nil || slices.Equal(before, filesOf(s)) {
			t.Fatalf("nothing was rewritten: %v", err)
		}
		check(t, errors.Join(remove(s, as(4), logical.ForShare, ids[2]), remove(s, as(4), logical.Delete, ids[3])))
		var conflict *snapshot.Conflict
		if err := remove(s, as(5), logical.ForUpdate, ids[2]); !errors.As(err, &conflict) || conflict.Committed {
			t.Errorf("locking a shared row gave %v", err)
		}
		check(t, s.Commit(3))
		if err := remove(s, as(5), logical.Delete, ids[1]); !errors.As(err, &conflict) || !conflict.Committed || conflict.With.XID != 3 {
			t.Errorf("deleting an updated row gave %v", err)
		}
		wantRows(t, s, 1, afterAll, keys(2, n-2))
	}
}

// A key check must not take a row for gone when its next version came too late for the scan.
func TestARowReplacedDuringAKeyCheckIsUndecided(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	insert(t, s, 1, 1, 7, 1)
	check(t, s.Commit(1))
	id := wantRows(t, s, 1, afterAll, keys(7, 1))[7]
	snapshotOf := func(xid snapshot.XID) *snapshot.Snapshot {
		return &snapshot.Snapshot{Next: 4, InProgress: []snapshot.XID{2, 3}, Own: snapshot.Stamp{XID: xid}}
	}
	insert(t, s, 1, 2, 7, 1)
	scan, err := s.Scan(t.Context(), Request{Generation: 1, Columns: readColumns, Snapshot: snapshotOf(2), Which: Contending})
	check(t, err)
	defer scan.Close()

	check(t, remove(s, snapshotOf(3), logical.Replace, id))
	insert(t, s, 1, 3, 7, 1)
	check(t, s.Commit(3))

	group, err := scan.Next()
	check(t, err)
	if standing, other := group.Standing(0); group.Rows != 2 || standing != Undecided || other.XID != 3 {
		t.Errorf("the first of %d rows has standing %d, and hangs on transaction %d", group.Rows, standing, other.XID)
	}
}
