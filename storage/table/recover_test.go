package table

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"troupe/dtx/snapshot"
	"troupe/sql/sqlerr"
	"troupe/storage/column"
	"troupe/storage/disk"
)

func TestSyncOrder(t *testing.T) {
	var kinds []disk.Kind
	s := open(t, t.TempDir(), func(e disk.Event) { kinds = append(kinds, e.Kind) })
	for i, c := range []struct {
		rows     int
		prepares bool
		want     []disk.Kind
	}{
		{1, false, []disk.Kind{disk.KVSynced}},
		{1, true, []disk.Kind{disk.KVSynced, disk.KVSynced}},
		{bulkRows, false, []disk.Kind{disk.FileSynced, disk.FolderSynced, disk.KVSynced}},
	} {
		kinds = nil
		xid := snapshot.XID(i + 1)
		insert(t, s, 1, xid, 0, c.rows)
		if c.prepares {
			check(t, s.Prepare(xid))
		}
		if check(t, s.Commit(xid)); !slices.Equal(kinds, c.want) {
			t.Errorf("%d rows: got %v, want %v", c.rows, kinds, c.want)
		}
	}
}

// copyFolder returns a copy of a folder, which is what killing its process would leave.
func copyFolder(t *testing.T, dir string) string {
	copied := t.TempDir()
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch target := filepath.Join(copied, path[len(dir):]); {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		default:
			return copyLog(path, target)
		}
	}))
	return copied
}

// copyLog copies a file up to its first long run of zeros, and leaves the rest as a hole:
// Badger's logs are large and mostly empty.
func copyLog(from, to string) (err error) {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	var data []byte
	for block := make([]byte, 64<<10); ; {
		n, _ := io.ReadFull(in, block)
		if n == 0 || bytes.Count(block[:n], []byte{0}) == len(block) {
			break
		}
		data = append(data, block[:n]...)
	}
	size, err := in.Seek(0, io.SeekEnd)
	return errors.Join(err, os.WriteFile(to, data, 0o600), os.Truncate(to, size))
}

// TestCrashAtEachStep copies the folder at every sync and after every call. A transaction's rows
// must be all there or all gone, and an outcome must have lasted if its call had returned.
func TestCrashAtEachStep(t *testing.T) {
	const rowsEach = bulkRows + 7*maxRecordRows
	type outcome string
	const absent, prepared, committed outcome = "absent", "prepared", "committed"
	dir := t.TempDir()
	// allowed holds, for each transaction, its outcomes before and after the call under way.
	allowed := map[snapshot.XID][]outcome{}
	crash := func() {
		s := open(t, copyFolder(t, dir), nil)
		kept := 0
		for xid, outcomes := range allowed {
			got := absent
			if s.Committed(xid) {
				got = committed
			} else if slices.Contains(s.InDoubt(), xid) {
				got = prepared
			}
			if !slices.Contains(outcomes, got) {
				t.Fatalf("transaction %d is %s, want one of %v", xid, got, outcomes)
			}
			if got == absent {
				wantCode(t, s.Commit(xid), sqlerr.TransactionRollback)
				wantRows(t, s, Generation(xid), afterAll)
				continue
			}
			kept++
			check(t, s.Commit(xid))
			wantRows(t, s, Generation(xid), afterAll, keys(0, rowsEach))
		}
		if len(filesOf(s)) != kept || len(s.Generations()) != kept || countRecords(t, s, fileKey, rowsKey, preparedKey, runningKey) != 8*kept {
			t.Fatalf("more or less than %d transactions' data is left", kept)
		}
		check(t, s.Close())
	}
	s := open(t, dir, func(disk.Event) {
		if len(allowed) > 0 {
			crash()
		}
	})
	step := func(xid snapshot.XID, call func(snapshot.XID) error, after outcome) {
		allowed[xid] = append(allowed[xid], after)
		check(t, call(xid))
		allowed[xid] = []outcome{after}
		crash()
	}
	// write makes a file, and enough records that some reach the disk early.
	write := func(xid snapshot.XID) error {
		insert(t, s, Generation(xid), xid, 0, bulkRows)
		for from := bulkRows; from < rowsEach; from += maxRecordRows {
			insert(t, s, Generation(xid), xid, from, maxRecordRows)
		}
		return nil
	}
	step(1, write, absent)
	step(1, s.Prepare, prepared)
	step(1, s.Abort, absent)
	step(2, write, absent)
	step(2, s.Commit, committed)
	unfinished := s.NewWriter(9, testColumns, snapshot.Stamp{XID: 9})
	defer unfinished.Abandon()
	check(t, unfinished.Append(rowsOf(0, column.MaxRows)))
	step(3, write, absent)
	step(3, s.Prepare, prepared)
	step(3, s.Commit, committed)
}

func TestAbortAfterRecoveryRemovesEverything(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, nil)
	insert(t, s, 1, 1, 0, bulkRows)
	insert(t, s, 1, 1, bulkRows, 1)
	check(t, errors.Join(s.Prepare(1), s.Close()))
	s = open(t, dir, nil)
	check(t, s.Abort(1))
	_, err := s.Tidy(t.Context(), 2, []Generation{1})
	check(t, err)
	if n := len(filesOf(s)) + countRecords(t, s, fileKey, rowsKey, preparedKey, runningKey) + len(s.Generations()) + len(s.InDoubt()); n != 0 {
		t.Errorf("%d things remain", n)
	}
}

// testdata/version1 was written by the first release, and every release must open it.
func TestOpensVersion1(t *testing.T) {
	s := open(t, copyFolder(t, filepath.Join("testdata", "version1")), nil)
	wantRows(t, s, 1, &snapshot.Snapshot{Next: 2}, keys(0, bulkRows+3))
	check(t, s.Commit(2))
	wantRows(t, s, 1, afterAll, keys(0, bulkRows+5))
}
