package kv

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"troupe/sql/sqlerr"
	"troupe/storage/disk"
)

// crashed closes a store without applying its log, and returns its folder.
func crashed(t *testing.T, s *Store) string {
	t.Helper()
	s.breakDown(errInterrupted)
	check(t, s.Close())
	return s.dir
}

func contents(t *testing.T, s *Store) map[string]string {
	t.Helper()
	all := map[string]string{}
	check(t, s.Scan(nil, func(key, value []byte) error {
		all[string(key)] = string(value)
		return nil
	}))
	return all
}

func TestACrashKeepsEveryWriteInItsOrder(t *testing.T) {
	r, s, want := rand.New(rand.NewPCG(3, 4)), open(t, t.TempDir(), nil), map[string]string{}
	for step := 1; step <= 900; step++ {
		var batch Batch
		for range 1 + r.IntN(3) {
			key := fmt.Sprint("k", r.IntN(40))
			if delete(want, key); r.IntN(4) == 0 {
				batch.Delete([]byte(key))
				continue
			}
			size := []int{0, 10, 300, pageBytes, maxLoggedBytes / 3}[r.IntN(5)]
			if r.IntN(300) == 0 {
				size = maxLoggedBytes
			}
			want[key] = string(bytes.Repeat([]byte{byte(step)}, size))
			batch.Set([]byte(key), []byte(want[key]))
		}
		check(t, s.Write(&batch))
		if step%150 == 0 {
			s = open(t, crashed(t, s), nil)
		}
		// A read makes Badger take the log, so most writes are not followed by one.
		if (step%300 == 0 || step%71 == 0) && !maps.Equal(contents(t, s), want) {
			t.Fatalf("the contents are wrong after %d writes", step)
		}
	}
}

func TestATornLogLosesOnlyItsLastWrite(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	check(t, s.Write(setting("a", "earlier")))
	check(t, s.Write(setting("b", "later")))
	original := os.DirFS(crashed(t, s))
	spoil := func(at func(log []byte) int) (*Store, error) {
		dir := t.TempDir()
		check(t, os.CopyFS(dir, original))
		log, err := os.ReadFile(filepath.Join(dir, logName))
		check(t, err)
		log[at(log)] ^= 1
		check(t, os.WriteFile(filepath.Join(dir, logName), log, 0o600))
		return Open(dir, Options{})
	}
	torn, err := spoil(func(log []byte) int { return bytes.Index(log, []byte("later")) })
	check(t, err)
	check(t, torn.Write(setting("c", "")))
	if got := listing(t, open(t, crashed(t, torn), nil).Scan, ""); got != "a=earlier c=" {
		t.Errorf("after a torn write: %q", got)
	}
	for name, at := range map[string]func([]byte) int{
		"an earlier entry": func(log []byte) int { return bytes.Index(log, []byte("earlier")) },
		"the salt":         func([]byte) int { return 0 },
	} {
		if _, err := spoil(at); !sqlerr.Is(err, sqlerr.DataCorrupted) {
			t.Errorf("damage in %s gave %v", name, err)
		}
	}
}

func TestOnlyTheFirstFormatMayLackALog(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, nil)
	check(t, s.Write(setting("a", "1")))
	check(t, s.Close())
	check(t, os.Remove(filepath.Join(dir, logName)))
	if _, err := Open(dir, Options{}); !sqlerr.Is(err, sqlerr.DataCorrupted) {
		t.Errorf("a missing log gave %v", err)
	}
	check(t, os.WriteFile(filepath.Join(dir, formatName), []byte(formatWithoutLog), 0o600))
	if got := listing(t, open(t, dir, nil).Scan, ""); got != "a=1" {
		t.Errorf("the first format holds %q", got)
	}
}

func TestAReadThatCannotApplyTheLogEndsAllWriting(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "kv")
	s := open(t, dir, nil)
	check(t, s.Write(setting("a", "1")))
	// A write to Badger fails while the folder is away.
	check(t, os.Rename(dir, dir+".away"))
	_, _, err := s.Get([]byte("a"))
	check(t, os.Rename(dir+".away", dir))
	if !sqlerr.Is(err, sqlerr.IOError) {
		t.Fatalf("the read gave %v", err)
	}
	if s.Err() == nil || s.Write(setting("b", "2")) == nil || s.log.reset(s.commit) == nil {
		t.Error("the store builds on a failed write")
	}
	check(t, s.Close())
	if got := listing(t, open(t, dir, nil).Scan, ""); got != "a=1" {
		t.Errorf("the store holds %q", got)
	}
}

func TestNoWriteBuildsOnAResetThatOnlyThePageCacheHas(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	check(t, s.Write(setting("a", "1")))
	path := filepath.Join(s.dir, logName)
	read := func() []byte {
		log, err := os.ReadFile(path)
		check(t, err)
		return log
	}
	onDisk := read()[:pageBytes]
	check(t, s.Close())
	cached := read()[:pageBytes]

	s = open(t, s.dir, nil)
	check(t, s.Write(setting("b", "2")))
	crashed(t, s)
	// The power fails, and a page that has not been written again goes back to what the disk has.
	if log := read(); bytes.HasPrefix(log, cached) {
		copy(log, onDisk)
		check(t, os.WriteFile(path, log, 0o600))
	}
	if got := listing(t, open(t, s.dir, nil).Scan, ""); got != "a=1 b=2" {
		t.Errorf("the store holds %q", got)
	}
}

func TestThePositionIsKnownWithoutTheDisk(t *testing.T) {
	copied := open(t, t.TempDir(), nil)
	s, err := Open(t.TempDir(), Options{Follower: func(changes []Change, _ uint64) error { return copied.Replay(changes) }})
	check(t, err)
	check(t, s.Write(setting("a", "1")))
	check(t, s.Write(setting("b", "2")))
	// So it is while a write to Badger is stuck.
	copied.log.mu.Lock()
	ours, theirs := s.Position(), copied.Position()
	copied.log.mu.Unlock()
	check(t, s.Close())
	copied = open(t, crashed(t, copied), nil)
	if ours != 2 || theirs != 2 || copied.Position() != 2 {
		t.Errorf("the positions are %d and %d, and %d after a crash", ours, theirs, copied.Position())
	}
	check(t, copied.Replay([]Change{{Key: positionKey, Deletes: true}}))
	if got := copied.Position(); got != 0 {
		t.Errorf("a position that was deleted is %d", got)
	}
}

func TestAReadOnAFullDiskWritesNothing(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	check(t, s.Write(setting("a1", "old", "a2", "gone", "a4", "kept")))
	contents(t, s)
	batch := setting("a1", "newer", "a3", "", "a1", "newest", "b", "other")
	batch.Delete([]byte("a2"))
	check(t, s.Write(batch))
	version, lift := s.db.MaxVersion(), disk.LimitSpace(func() uint64 { return 0 })
	view, err := s.View()
	lift()
	check(t, err)
	defer view.Close()
	if s.db.MaxVersion() != version {
		t.Error("Badger was written to")
	}
	check(t, s.Write(setting("a1", "later", "a5", "later")))
	if got := listing(t, s.Scan, "a"); got != "a1=later a3= a4=kept a5=later" {
		t.Errorf("the store holds %q", got)
	}
	if got := listing(t, view.Scan, "a"); got != "a1=newest a3= a4=kept" {
		t.Errorf("the view holds %q", got)
	}
	for key, want := range map[string]bool{"a2": false, "a3": true, "a4": true} {
		if _, found, err := view.Get([]byte(key)); found != want || err != nil {
			t.Errorf("Get(%s) = %v, %v", key, found, err)
		}
	}
}
