package disk

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"troupe/sql/sqlerr"
)

func TestLockAdmitsOneHolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	for range 2 {
		unlock, err := LockFolder(dir)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := LockFolder(dir); !sqlerr.Is(err, sqlerr.ObjectInUse) {
			t.Fatalf("a second lock gave %v", err)
		}
		if err := unlock(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNamesAreSyncedAfterContents(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "a", "b")
	path := filepath.Join(dir, "file")
	var events []Event
	trace := func(e Event) { events = append(events, e) }
	if err := MakeFolder(dir, trace); err != nil {
		t.Fatal(err)
	}
	if err := WriteFile(path, []byte("contents"), trace); err != nil {
		t.Fatal(err)
	}
	want := []Event{{FolderSynced, root}, {FolderSynced, filepath.Dir(dir)}, {FileSynced, path + ".new"}, {FolderSynced, dir}}
	if !slices.Equal(events, want) {
		t.Errorf("got %v, want %v", events, want)
	}
	if got, err := os.ReadFile(path); string(got) != "contents" {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestCheckSpace(t *testing.T) {
	if err := CheckSpace(t.TempDir(), 1); err != nil {
		t.Error(err)
	}
	if err := CheckSpace(t.TempDir(), math.MaxInt64); !sqlerr.Is(err, sqlerr.DiskFull) {
		t.Errorf("got %v, want 53100", err)
	}
}
