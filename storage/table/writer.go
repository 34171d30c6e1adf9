package table

import (
	"encoding/binary"

	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/column"
	"troupe/storage/disk"
)

const (
	// A write within both of these goes to the row store, which spares it the two syncs of a file.
	maxRecordRows  = vector.BatchRows
	maxRecordBytes = 256 << 10
	// The row store is in memory too. So past maxRowStoreBytes, a transaction gets there only its smallest writes.
	maxRowStoreBytes  = 16 << 20
	maxLateRecordRows = 32
	// maxGroupBytes ends a row group of wide rows early, to bound memory.
	maxGroupBytes = 64 << 20
)

var errWriterEnded = sqlerr.New(sqlerr.InternalError, "the table writer has ended")

// Writer adds one statement's rows to a generation. They become part of the transaction at Finish.
// A writer that fails cleans up after itself, and keeps failing. One goroutine uses it at a time.
type Writer struct {
	// NextID may be set before the first row, to choose ids that nothing else has. They count up from it.
	NextID RowID

	store *Store
	table *table
	stamp snapshot.Stamp
	fileBuilder
	err error
}

// NewWriter returns a writer of batches that have the given columns.
func (s *Store) NewWriter(generation Generation, cols []Column, stamp snapshot.Stamp) *Writer {
	w := &Writer{store: s, table: s.tableOf(generation), stamp: stamp, fileBuilder: fileBuilder{buffer: newBatch(cols)}}
	w.table.mu.Lock()
	defer w.table.mu.Unlock()
	for _, col := range cols {
		w.columnIDs, w.compression = append(w.columnIDs, col.ID), append(w.compression, col.Compression)
		w.table.compression[col.ID] = col.Compression
	}
	return w
}

// fileBuilder gathers rows into the groups of a file.
type fileBuilder struct {
	columnIDs   []uint32
	compression []catalog.Compression
	buffer      *vector.Batch
	// out, once there is one, writes file.
	out  *column.Writer
	file *file
}

// add copies rows to the buffer, and calls write whenever that makes a group.
func (f *fileBuilder) add(b *vector.Batch, write func() error) (err error) {
	for from := 0; from < b.Rows && err == nil; {
		n := min(b.Rows-from, column.MaxRows-f.buffer.Rows, vector.BatchRows)
		if n == b.Rows {
			f.buffer.Append(b)
		} else {
			f.buffer.Append(b.View(from, from+n))
		}
		from += n
		if f.buffer.Rows == column.MaxRows || usedBytes(f.buffer) >= maxGroupBytes {
			err = write()
		}
	}
	return err
}

// writeGroup moves the buffered rows to the file.
func (f *fileBuilder) writeGroup(s *Store, first RowID) error {
	if f.out == nil {
		number, err := s.rowIDs.take(1)
		if err != nil {
			return err
		}
		f.file = s.newFile(number)
		if f.out, err = column.Create(f.file.path, f.columnIDs, s.options.Cache); err != nil {
			return err
		}
		f.out.Compression = f.compression
	}
	defer f.buffer.Reset()
	return f.out.WriteGroup(f.buffer, uint64(first))
}

// finish syncs the file, on the mirror too.
func (f *fileBuilder) finish(s *Store) error {
	metadata, err := f.out.Finish(s.options.Trace)
	if err != nil {
		return err
	}
	f.file.describe(metadata)
	return f.file.mirror.FileAdded(f.file.path)
}

func (f *fileBuilder) abandon() {
	if f.out != nil {
		f.out.Abandon()
		f.file.mirror.FileRemoved(f.file.path)
	}
	f.out, f.buffer = nil, nil
}

func newBatch(cols []Column) *vector.Batch {
	return vector.BatchOf(len(cols), func(i int) types.Class { return cols[i].Type.Class() })
}

// usedBytes returns the size of a batch's rows, where SizeBytes gives that of its buffers.
func usedBytes(b *vector.Batch) (n int) {
	for _, col := range b.Cols {
		n += 8*col.Len() + len(col.Heap)
	}
	return n
}

// Append adds a copy of a batch.
func (w *Writer) Append(b *vector.Batch) error {
	if w.err == nil {
		_, err := w.store.statementOf(w.stamp, w.table)
		if err == nil {
			err = w.add(b, w.flushGroup)
		}
		if err != nil {
			w.fail(err)
		}
	}
	return w.err
}

// takeIDs returns the first id of the buffered rows.
func (w *Writer) takeIDs() (RowID, error) {
	if first := w.NextID; first != 0 {
		w.NextID += RowID(w.buffer.Rows)
		return first, nil
	}
	first, err := w.store.rowIDs.take(w.buffer.Rows)
	return RowID(first), err
}

func (w *Writer) flushGroup() error {
	first, err := w.takeIDs()
	if err != nil {
		return err
	}
	return w.writeGroup(w.store, first)
}

// Finish adds the rows to the transaction, whose later statements then see them.
// Even a writer of no rows makes its transaction one that can commit here.
func (w *Writer) Finish() error {
	if w.err != nil {
		return w.err
	}
	if err := w.publish(); err != nil {
		w.fail(err)
		return err
	}
	w.out, w.buffer, w.err = nil, nil, errWriterEnded
	return nil
}

func (w *Writer) publish() error {
	s, t := w.store, w.table
	st, err := s.statementOf(w.stamp, t)
	if err != nil {
		return err
	}
	if w.out == nil && w.buffer.Rows == 0 {
		return s.add(w.stamp, record{table: t}, nil)
	}
	limit := maxRecordRows
	if st.txn.rowStoreBytes.Load() > maxRowStoreBytes {
		limit = maxLateRecordRows
	}
	if w.out == nil && w.buffer.Rows <= limit {
		if value := w.rowsValue(); len(value) <= maxRecordBytes {
			st.txn.rowStoreBytes.Add(int64(usedBytes(w.buffer)))
			return w.publishRows(value)
		}
	}
	if w.buffer.Rows > 0 {
		if err := w.flushGroup(); err != nil {
			return err
		}
	}
	if err := w.finish(s); err != nil {
		return err
	}
	return s.add(w.stamp, record{table: t, key: fileKey.key(uint64(t.generation), w.file.number), value: stampedValue(w.stamp)}, func(st *statement) {
		w.file.origin = t.nextOrigin(st)
		t.addFile(w.file)
	})
}

// nextOrigin numbers a write. The caller holds t.mu.
func (t *table) nextOrigin(st *statement) origin {
	t.published++
	t.untidy = true
	return origin{st, t.published}
}

func (w *Writer) rowsValue() []byte {
	value := binary.AppendUvarint(stampedValue(w.stamp), uint64(len(w.columnIDs)))
	for _, id := range w.columnIDs {
		value = binary.AppendUvarint(value, uint64(id))
	}
	return w.buffer.Encode(value)
}

func (w *Writer) publishRows(value []byte) error {
	if err := w.store.space.Check(w.store.filesDir, disk.RowsReserveBytes); err != nil {
		return err
	}
	first, err := w.takeIDs()
	if err != nil {
		return err
	}
	t := w.table
	key := rowsKey.key(uint64(t.generation), uint64(first))
	return w.store.add(w.stamp, record{table: t, key: key, value: value}, func(st *statement) {
		t.addRecord(key, w.columnIDs, w.buffer, first, t.nextOrigin(st))
	})
}

// Abandon discards the rows. After Finish it does nothing, so it can be deferred.
func (w *Writer) Abandon() {
	if w.err == nil {
		w.fail(errWriterEnded)
	}
}

func (w *Writer) fail(err error) {
	w.abandon()
	w.err = err
}

// SizeBytes returns the memory that the writer holds.
func (w *Writer) SizeBytes() (size int64) {
	if w.buffer != nil {
		size += w.buffer.SizeBytes()
	}
	if w.out != nil {
		size += w.out.SizeBytes()
	}
	return size
}
