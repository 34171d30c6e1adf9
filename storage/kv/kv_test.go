package kv

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"troupe/sql/sqlerr"
	"troupe/storage/disk"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, trace disk.Trace) *Store {
	t.Helper()
	s, err := Open(dir, Options{Trace: trace})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func setting(pairs ...string) *Batch {
	var b Batch
	for i := 0; i < len(pairs); i += 2 {
		b.Set([]byte(pairs[i]), []byte(pairs[i+1]))
	}
	return &b
}

func listing(t *testing.T, scan func([]byte, func(key, value []byte) error) error, prefix string) string {
	t.Helper()
	var pairs []string
	check(t, scan([]byte(prefix), func(key, value []byte) error {
		pairs = append(pairs, fmt.Sprintf("%s=%s", key, value))
		return nil
	}))
	return strings.Join(pairs, " ")
}

func TestWritesLastAndViewsStayPut(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, nil)
	check(t, s.Write(setting("a2", "x", "a1", "y", "b", "")))
	view, err := s.View()
	check(t, err)
	defer view.Close()
	batch := setting("a3", "old", "a3", "new")
	batch.Delete([]byte("a1"))
	check(t, s.Write(batch))
	if got := listing(t, view.Scan, "a"); got != "a1=y a2=x" {
		t.Errorf("the view holds %s", got)
	}
	check(t, s.Close())
	if _, _, err := view.Get([]byte("b")); !sqlerr.Is(err, sqlerr.AdminShutdown) {
		t.Errorf("a view of a closed store gave %v", err)
	}

	check(t, os.WriteFile(filepath.Join(dir, "00009.mem"), nil, 0o600)) // As a crash can leave.
	s = open(t, dir, nil)
	if got := listing(t, s.Scan, ""); got != "a2=x a3=new b=" {
		t.Errorf("the store holds %s", got)
	}
	for key, want := range map[string]bool{"a1": false, "b": true} {
		if _, found, err := s.Get([]byte(key)); found != want || err != nil {
			t.Errorf("Get(%s) = %v, %v", key, found, err)
		}
	}
}

func TestConcurrentWritesShareASync(t *testing.T) {
	const writers = 20
	var s *Store
	var group sync.WaitGroup
	syncs := 0
	s = open(t, t.TempDir(), func(e disk.Event) {
		if e.Kind != disk.KVSynced {
			return
		}
		if syncs++; syncs > 1 {
			return
		}
		for i := range writers {
			group.Go(func() {
				if err := s.Write(setting(fmt.Sprint("k", i), "v")); err != nil {
					t.Error(err)
				}
			})
		}
		for waiting := 0; waiting < writers; runtime.Gosched() {
			s.mu.Lock()
			waiting = len(s.waiting)
			s.mu.Unlock()
		}
	})
	check(t, s.Write(setting("first", "v")))
	group.Wait()
	if got := strings.Count(listing(t, s.Scan, "k"), "="); syncs != 2 || got != writers {
		t.Errorf("%d syncs wrote %d keys, want 2 and %d", syncs, got, writers)
	}
}

func TestEveryBatchWithinTheLimitFits(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	for _, valueBytes := range []int{0, 1000, valueLogThreshold - 1} {
		var batch Batch
		value := make([]byte, valueBytes)
		for i := 0; batch.SizeBytes()+ChangeOverheadBytes+8+valueBytes <= MaxBatchBytes; i++ {
			batch.Set(fmt.Appendf(nil, "%08d", i), value)
		}
		check(t, s.Write(&batch))
		batch.Set([]byte("one too many"), value)
		if err := s.Write(&batch); !sqlerr.Is(err, sqlerr.ProgramLimitExceeded) || s.Err() != nil {
			t.Fatalf("an oversize batch gave %v, and left %v", err, s.Err())
		}
	}
	if _, found, _ := s.Get([]byte("one too many")); found {
		t.Error("a part of a refused batch was written")
	}
}

func TestOpenRefusesAFolderInUseOrOfALaterFormat(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, nil)
	if _, err := Open(dir, Options{}); !sqlerr.Is(err, sqlerr.ObjectInUse) {
		t.Errorf("a folder in use gave %v", err)
	}
	check(t, s.Close())
	check(t, os.WriteFile(filepath.Join(dir, formatName), []byte("troupe kv 3\n"), 0o600))
	if _, err := Open(dir, Options{}); !sqlerr.Is(err, sqlerr.FeatureNotSupported) {
		t.Errorf("a later format gave %v", err)
	}
}

func TestDamageIsReported(t *testing.T) {
	for name, c := range map[string]struct {
		pattern    string
		valueBytes int
		fromEnd    int
	}{
		"block":        {"*.sst", 1000, 600},
		"index":        {"*.sst", 1000, 40},
		"index length": {"*.sst", 1000, 12},
		"last field":   {"*.sst", 1000, 3},
		"large value":  {"*.vlog", valueLogThreshold, 600},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := open(t, dir, nil)
			check(t, s.Write(setting("key", string(bytes.Repeat([]byte("v"), c.valueBytes)))))
			check(t, s.Close())
			paths, _ := filepath.Glob(filepath.Join(dir, c.pattern))
			data, err := os.ReadFile(paths[0])
			check(t, err)
			data[len(data)-c.fromEnd] ^= 1
			check(t, os.WriteFile(paths[0], data, 0o600))
			if s, err = Open(dir, Options{}); err == nil {
				_, _, err = s.Get([]byte("key"))
				check(t, s.Close())
			}
			if !sqlerr.Is(err, sqlerr.DataCorrupted) {
				t.Errorf("got %v, want XX001", err)
			}
		})
	}
}
