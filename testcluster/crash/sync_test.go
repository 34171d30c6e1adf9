package crash

import (
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"troupe/actors/node"
	"troupe/slices/plan"
	"troupe/storage/disk"
	"troupe/testcluster/cluster"
)

// A kill cannot catch a missing sync, since the kernel keeps what was written.
func TestSyncsPrecedeTheAcknowledgementInOrder(t *testing.T) {
	var mu sync.Mutex
	var events []disk.Event
	c := cluster.Start(t, cluster.Options{Segments: 2, Testing: node.Testing{Trace: func(e disk.Event) {
		mu.Lock()
		defer mu.Unlock()
		events = append(events, e)
	}}})
	conn := c.Connect(t)
	// An open snapshot keeps the clean-up, and its syncs, away.
	cluster.Run(t, c.Connect(t), "begin isolation level repeatable read; select 1")
	syncsOf := func(sql string) []disk.Event {
		mu.Lock()
		events = nil
		mu.Unlock()
		cluster.Run(t, conn, sql)
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(events)
	}
	// durableAt returns where a segment has synced its file, then its folder, then its records.
	durableAt := func(syncs []disk.Event, segment int) (at int) {
		t.Helper()
		dir := node.SegmentDir(c.Dir, segment)
		for _, want := range []disk.Event{{Kind: disk.FileSynced, Path: "files/*"}, {Kind: disk.FolderSynced, Path: "files"}, {Kind: disk.KVSynced, Path: "kv"}} {
			next := slices.IndexFunc(syncs[at:], func(e disk.Event) bool {
				matches, _ := filepath.Match(filepath.Join(dir, want.Path), e.Path)
				return matches && e.Kind == want.Kind
			})
			if at += next; next < 0 {
				t.Fatalf("segment %d lacks %v, or has it too early: %v", segment, want, syncs)
			}
		}
		return at
	}
	decision := disk.Event{Kind: disk.KVSynced, Path: node.SegmentDir(c.Dir, plan.Coordinator)}

	// The first writes reserve ids and save statistics. Later ones that are small beside them sync nothing but themselves.
	cluster.Run(t, conn, "create table t (a int); insert into t select generate_series(1, 200000)")
	if syncs := syncsOf("create view v as select 1"); !slices.Contains(syncs, decision) {
		t.Errorf("a change to the catalog synced %v", syncs)
	}
	durableAt(syncsOf("insert into t select a from t where a <= 6000 and gp_segment_id = 1"), 1)
	syncs := syncsOf("insert into t select generate_series(1, 6000)")
	if decided := slices.Index(syncs, decision); decided < max(durableAt(syncs, 0), durableAt(syncs, 1)) {
		t.Errorf("the decision is missing, or came before a segment had prepared: %v", syncs)
	}
	// The second phase's syncs would otherwise pass for the next statement's.
	c.AwaitSettled(t)
	if syncs := syncsOf("insert into t values (1)"); len(syncs) != 1 || syncs[0].Kind != disk.KVSynced || syncs[0] == decision {
		t.Errorf("a commit of one row synced %v", syncs)
	}
}
