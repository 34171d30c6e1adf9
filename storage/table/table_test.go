package table

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/column"
	"troupe/storage/disk"
	"troupe/storage/kv"
)

var (
	testColumns = []Column{{ID: 1, Type: types.Int8}, {ID: 2, Type: types.Text, Compression: catalog.Compression{Method: "zstd", Level: 1}}}
	readColumns = append(testColumns[:2:2], RowIDColumn)
	// afterAll is a snapshot to which every transaction has finished.
	afterAll = &snapshot.Snapshot{Next: 1 << 40}
)

// bulkRows is enough for a file.
const bulkRows = maxRecordRows + 1

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code sqlerr.Code) {
	t.Helper()
	if !sqlerr.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}

func open(t testing.TB, dir string, trace disk.Trace) *Store {
	t.Helper()
	s, err := Open(dir, Options{Cache: column.NewCache(1 << 20), Trace: trace})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func textOf(key int64) types.Value {
	if key%11 == 0 {
		return types.Null
	}
	return types.TextValue(strings.Repeat("x", int(key%100)))
}

// rowsOf returns the rows with keys [from, from+n).
func rowsOf(from, n int) *vector.Batch {
	b := newBatch(testColumns)
	for _, key := range keys(from, n) {
		b.AppendValues(types.IntValue(key), textOf(key))
	}
	return b
}

func keys(from, n int) (keys []int64) {
	for key := range n {
		keys = append(keys, int64(from+key))
	}
	return keys
}

func tryInsert(s *Store, generation Generation, stamp snapshot.Stamp, rows *vector.Batch) error {
	w := s.NewWriter(generation, testColumns, stamp)
	defer w.Abandon()
	if err := w.Append(rows); err != nil {
		return err
	}
	return w.Finish()
}

func insert(t *testing.T, s *Store, generation Generation, xid snapshot.XID, from, n int) {
	t.Helper()
	check(t, tryInsert(s, generation, snapshot.Stamp{XID: xid}, rowsOf(from, n)))
}

// drain closes a scan of readColumns after checking its rows, and returns their ids by key.
func drain(scan *Scan) (map[int64]RowID, error) {
	defer scan.Close()
	ids := map[int64]RowID{}
	for {
		group, err := scan.Next()
		if group == nil {
			return ids, err
		}
		rows, unwanted := newBatch(readColumns), bitmap(group.Unwanted())
		for i, col := range rows.Cols {
			chunk, err := group.Chunk(i)
			if err != nil {
				return nil, err
			}
			chunk.Read(col, 0, group.Rows)
			if got, want := group.Bounds(i), column.BoundsOf(col); got != want {
				return nil, fmt.Errorf("bounds %v, want %v", got, want)
			}
		}
		for row, key := range rows.Cols[0].Words {
			if unwanted.has(row) {
				continue
			}
			if _, repeated := ids[key]; repeated || rows.Cols[1].Value(row) != textOf(key) || group.Rows > column.MaxRows {
				return nil, fmt.Errorf("row %d is repeated, wrong or in too large a group", key)
			}
			ids[key] = RowID(rows.Cols[2].Words[row])
		}
	}
}

func read(s *Store, generation Generation, snap *snapshot.Snapshot) (map[int64]RowID, error) {
	scan, err := s.Scan(context.Background(), Request{Generation: generation, Columns: readColumns, Snapshot: snap})
	if err != nil {
		return nil, err
	}
	return drain(scan)
}

func wantRows(t *testing.T, s *Store, generation Generation, snap *snapshot.Snapshot, want ...[]int64) map[int64]RowID {
	t.Helper()
	ids, err := read(s, generation, snap)
	check(t, err)
	all := slices.Concat(want...)
	if len(ids) != len(all) || slices.ContainsFunc(all, func(key int64) bool { _, ok := ids[key]; return !ok }) {
		t.Fatalf("the %d rows read are not the %d wanted", len(ids), len(all))
	}
	return ids
}

func filesOf(s *Store) []string {
	paths, _ := filepath.Glob(filepath.Join(s.filesDir, "*"))
	return paths
}

func countRecords(t *testing.T, s *Store, kinds ...keyKind) (n int) {
	for _, kind := range kinds {
		check(t, s.records.Scan(kind.key(), func(_, _ []byte) error { n++; return nil }))
	}
	return n
}

func TestRowsKeepTheirValuesAndIDs(t *testing.T) {
	dir, r := t.TempDir(), rand.New(rand.NewPCG(1, 0))
	total, xid := 0, snapshot.XID(0)
	known := map[int64]RowID{}
	for _, sizes := range [][]int{{0, 1, 7, bulkRows, column.MaxRows + 1}, slices.Repeat([]int{maxRecordRows}, 33), {1, 300}, {}} {
		s := open(t, dir, nil)
		for _, n := range sizes {
			xid++
			w := s.NewWriter(1, testColumns, snapshot.Stamp{XID: xid})
			for end := total + n; total < end; {
				part := min(end-total, 1+r.IntN(5000))
				check(t, w.Append(rowsOf(total, part)))
				total += part
			}
			check(t, w.Finish())
			check(t, s.Commit(xid))
		}
		ids, distinct := wantRows(t, s, 1, afterAll, keys(0, total)), map[RowID]bool{}
		for key, id := range ids {
			if old, ok := known[key]; ok && old != id || distinct[id] {
				t.Fatalf("the id of row %d changed or is shared", key)
			}
			distinct[id] = true
		}
		known = ids
		check(t, s.Close())
	}
}

func TestColumnsAreFoundByID(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	insert(t, s, 1, 1, 5, bulkRows)
	insert(t, s, 1, 1, 5, 2)
	check(t, s.Commit(1))
	scan, err := s.Scan(t.Context(), Request{Generation: 1, Columns: []Column{{ID: 9, Type: types.Numeric}, testColumns[1], testColumns[0]}, Snapshot: afterAll})
	check(t, err)
	defer scan.Close()
	for range 2 {
		group, err := scan.Next()
		check(t, err)
		for i, want := range []types.Value{types.Null, textOf(6), types.IntValue(6)} {
			chunk, err := group.Chunk(i)
			check(t, err)
			var v vector.Vector
			if chunk.Read(&v, 1, 1); v.Value(0) != want {
				t.Errorf("column %d is %v, want %v", i, v.Value(0), want)
			}
		}
		if got := group.Bounds(0); got != (column.Bounds{Nulls: group.Rows}) {
			t.Errorf("an absent column has bounds %+v", got)
		}
	}
}

func TestVisibility(t *testing.T) {
	for _, n := range []int{3, bulkRows} {
		s := open(t, t.TempDir(), nil)
		for xid := range snapshot.XID(4) {
			insert(t, s, 1, xid+1, int(xid)*n, n)
		}
		check(t, tryInsert(s, 1, snapshot.Stamp{XID: 3, Command: 1}, rowsOf(4*n, n)))
		check(t, errors.Join(s.Commit(1), s.Commit(2), s.Commit(4)))
		wantRows(t, s, 1, &snapshot.Snapshot{Next: 4, InProgress: []snapshot.XID{2, 3}}, keys(0, n))
		own := &snapshot.Snapshot{Next: 4, InProgress: []snapshot.XID{3}, Own: snapshot.Stamp{XID: 3, Command: 1}}
		wantRows(t, s, 1, own, keys(0, 3*n))
		wantRows(t, s, 1, afterAll, keys(0, 2*n), keys(3*n, n))
		wantRows(t, s, 2, afterAll)
	}
}

func TestScanAwaitsAPreparedWriter(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	for i, end := range []func(snapshot.XID) error{s.Abort, s.Commit} {
		xid := snapshot.XID(i + 1)
		insert(t, s, 1, xid, 0, 5)
		check(t, s.Prepare(xid))
		wantRows(t, s, 1, &snapshot.Snapshot{Next: xid})
		wantRows(t, s, 2, afterAll)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := s.Scan(cancelled, Request{Generation: 1, Columns: readColumns, Snapshot: afterAll})
		wantCode(t, err, sqlerr.QueryCanceled)
		ended := make(chan error)
		go func() { ended <- end(xid) }()
		wantRows(t, s, 1, afterAll, keys(0, 5*i))
		check(t, <-ended)
	}
}

func TestOutcomesAreFinal(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	wantCode(t, s.Prepare(1), sqlerr.TransactionRollback)
	wantCode(t, s.Commit(1), sqlerr.TransactionRollback)
	insert(t, s, 1, 1, 0, 1)
	check(t, errors.Join(s.Prepare(1), s.Prepare(1)))
	wantCode(t, tryInsert(s, 1, snapshot.Stamp{XID: 1}, rowsOf(1, 1)), sqlerr.ObjectNotInPrerequisiteState)
	check(t, errors.Join(s.Commit(1), s.Commit(1), s.Prepare(1)))
	wantCode(t, s.Abort(1), sqlerr.ObjectNotInPrerequisiteState)

	insert(t, s, 1, 2, 10, bulkRows)
	late := s.NewWriter(1, testColumns, snapshot.Stamp{XID: 2})
	check(t, late.Append(rowsOf(0, column.MaxRows)))
	check(t, errors.Join(s.Abort(2), s.Abort(2), s.Abort(3)))
	wantCode(t, late.Finish(), sqlerr.TransactionRollback)
	wantCode(t, s.Commit(2), sqlerr.TransactionRollback)
	wantCode(t, tryInsert(s, 1, snapshot.Stamp{XID: 3}, rowsOf(1, 1)), sqlerr.TransactionRollback)
	if len(filesOf(s)) != 0 || !s.Committed(1) || s.Committed(2) || len(s.InDoubt()) != 0 {
		t.Errorf("files %v, in doubt %v", filesOf(s), s.InDoubt())
	}
	wantRows(t, s, 1, afterAll, keys(0, 1))
}

func TestTransactionLargerThanABatch(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	const statements, n = 30, maxRecordRows
	for xid, end := range []func(snapshot.XID) error{s.Abort, s.Commit} {
		own := &snapshot.Snapshot{Next: 1, Own: snapshot.Stamp{XID: snapshot.XID(xid + 1), Command: 1}}
		for i := range statements {
			insert(t, s, 1, own.Own.XID, i*n, n)
		}
		wantRows(t, s, 1, own, keys(0, statements*n))
		check(t, end(own.Own.XID))
		if got := countRecords(t, s, rowsKey); got != xid*statements {
			t.Errorf("%d records are stored, want %d", got, xid*statements)
		}
	}
	wantRows(t, s, 1, afterAll, keys(0, statements*n))
}

func TestDrop(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, nil)
	for xid := range snapshot.XID(2) {
		insert(t, s, 1, xid+1, 0, bulkRows)
		insert(t, s, 1, xid+1, bulkRows, 4)
	}
	insert(t, s, 2, 2, 0, 1)
	check(t, s.Commit(1))
	if got := s.Generations(); !slices.Equal(got, []Generation{1, 2}) {
		t.Errorf("generations %v", got)
	}
	scan, err := s.Scan(t.Context(), Request{Generation: 1, Columns: readColumns, Snapshot: &snapshot.Snapshot{Next: 2}})
	check(t, err)
	late := s.NewWriter(1, testColumns, snapshot.Stamp{XID: 3})
	check(t, errors.Join(s.Drop(1), s.Drop(1), s.Commit(2)))
	wantCode(t, late.Finish(), sqlerr.UndefinedTable)
	if ids, err := drain(scan); len(ids) != bulkRows+4 {
		t.Errorf("an open scan read %d rows: %v", len(ids), err)
	}
	if len(filesOf(s)) != 0 {
		t.Errorf("%v remain", filesOf(s))
	}
	check(t, s.Close())
	if got := open(t, dir, nil).Generations(); !slices.Equal(got, []Generation{2}) {
		t.Errorf("generations %v", got)
	}
}

func TestDamageFailsOnlyItsTable(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, nil)
	for generation := range Generation(5) {
		insert(t, s, generation, 1, 0, bulkRows)
	}
	insert(t, s, 3, 1, bulkRows, 1)
	check(t, errors.Join(s.Commit(1), s.Close()))
	files := filesOf(s)
	data, err := os.ReadFile(files[0])
	check(t, err)
	data[100]++
	check(t, errors.Join(os.WriteFile(files[0], data, 0o600), os.Truncate(files[1], 1000), os.Remove(files[2])))

	s = open(t, dir, nil)
	var spoil kv.Batch
	check(t, s.records.Scan(rowsKey.key(), func(key, value []byte) error {
		spoil.Set(slices.Clone(key), slices.Clone(value[:len(value)-1]))
		return nil
	}))
	check(t, errors.Join(s.records.Write(&spoil), s.Close()))
	s = open(t, dir, nil)
	for generation := range Generation(4) {
		_, err := read(s, generation, afterAll)
		wantCode(t, err, sqlerr.DataCorrupted)
	}
	wantRows(t, s, 4, afterAll, keys(0, bulkRows))

	check(t, errors.Join(s.Close(), os.RemoveAll(filepath.Join(dir, "kv"))))
	_, err = Open(dir, Options{})
	if wantCode(t, err, sqlerr.DataCorrupted); len(filesOf(s)) != 4 {
		t.Error("files were removed for want of their records")
	}
}

func TestConcurrentTransactionsAreAtomic(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	const workers, rounds = 4, 8
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			generation := Generation(worker % 2)
			for round := range rounds {
				xid := snapshot.XID(1 + worker*rounds + round)
				stamp, from := snapshot.Stamp{XID: xid}, int(xid)*10000
				err := errors.Join(tryInsert(s, generation, stamp, rowsOf(from, bulkRows)), tryInsert(s, generation, stamp, rowsOf(from+bulkRows, 2)),
					tryInsert(s, 9+Generation(xid), stamp, rowsOf(0, 1)), s.Prepare(xid), s.Drop(9+Generation(xid)))
				want := 0
				if round%2 == 0 {
					err, want = errors.Join(err, s.Commit(xid)), bulkRows+2
				} else {
					err = errors.Join(err, s.Abort(xid))
				}
				snap := &snapshot.Snapshot{Next: xid + 1}
				for other := range xid {
					snap.InProgress = append(snap.InProgress, other)
				}
				if ids, readErr := read(s, generation, snap); err != nil || readErr != nil || len(ids) != want {
					t.Errorf("transaction %d left %d rows, want %d: %v, %v", xid, len(ids), want, err, readErr)
				}
			}
		})
	}
	group.Wait()
}

func BenchmarkOneRowTransaction(b *testing.B) {
	s, row := open(b, b.TempDir(), nil), rowsOf(1, 1)
	for xid := snapshot.XID(1); b.Loop(); xid++ {
		check(b, errors.Join(tryInsert(s, 1, snapshot.Stamp{XID: xid}, row), s.Commit(xid)))
	}
}

func BenchmarkBulkWrite(b *testing.B) {
	s, rows := open(b, b.TempDir(), nil), rowsOf(0, 4*column.MaxRows)
	for xid := snapshot.XID(1); b.Loop(); xid++ {
		check(b, errors.Join(tryInsert(s, 1, snapshot.Stamp{XID: xid}, rows), s.Abort(xid)))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows.Rows), "ns/row")
}
