package table

import (
	"encoding/binary"
	"sync"

	"troupe/dtx/snapshot"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
	"troupe/storage/column"
	"troupe/storage/disk"
)

const (
	// A write within both of these goes to the row store, which spares it the two syncs of a file.
	maxRecordRows  = vector.BatchRows
	maxRecordBytes = 256 << 10
	// maxGroupBytes ends a row group of wide rows early, to bound memory.
	maxGroupBytes = 64 << 20
)

var errWriterEnded = sqlerr.New(sqlerr.InternalError, "the table writer has ended")

// Writer adds one statement's rows to a generation. They become part of the transaction at Finish.
// A writer that fails cleans up after itself, and keeps failing.
type Writer struct {
	store     *Store
	table     *table
	stamp     snapshot.Stamp
	columnIDs []uint32

	mu     sync.Mutex
	buffer *vector.Batch
	// out, once there is one, writes the file with the number fileNumber.
	out        *column.Writer
	file       *file
	fileNumber uint64
	err        error
}

// NewWriter returns a writer of batches that have the given columns.
func (s *Store) NewWriter(generation Generation, cols []Column, stamp snapshot.Stamp) *Writer {
	w := &Writer{store: s, stamp: stamp, buffer: newBatch(cols)}
	for _, col := range cols {
		w.columnIDs = append(w.columnIDs, col.ID)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w.table = s.tableOf(generation)
	return w
}

func newBatch(cols []Column) *vector.Batch {
	b := &vector.Batch{Cols: make([]*vector.Vector, len(cols))}
	for i, col := range cols {
		b.Cols[i] = vector.New(col.Type.Class())
	}
	return b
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
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		if err := w.appendRows(b); err != nil {
			w.fail(err)
		}
	}
	return w.err
}

func (w *Writer) appendRows(b *vector.Batch) error {
	if len(b.Cols) != len(w.columnIDs) {
		return sqlerr.New(sqlerr.InternalError, "cannot write %d columns to a table of %d", len(b.Cols), len(w.columnIDs))
	}
	w.store.mu.RLock()
	err := w.store.checkWritable(w.stamp.XID, w.table)
	w.store.mu.RUnlock()
	for from := 0; from < b.Rows && err == nil; {
		n := min(b.Rows-from, column.MaxRows-w.buffer.Rows, vector.BatchRows)
		if n == b.Rows {
			w.buffer.Append(b)
		} else {
			w.buffer.Append(b.View(from, from+n))
		}
		from += n
		if w.buffer.Rows == column.MaxRows || usedBytes(w.buffer) >= maxGroupBytes {
			err = w.writeGroup()
		}
	}
	return err
}

// writeGroup moves the buffered rows to the file.
func (w *Writer) writeGroup() (err error) {
	s := w.store
	if w.out == nil {
		if w.fileNumber, err = s.rowIDs.take(1); err != nil {
			return err
		}
		w.file = s.newFile(w.fileNumber, w.stamp)
		if w.out, err = column.Create(w.file.path, w.columnIDs, s.options.Cache); err != nil {
			return err
		}
	}
	firstRowID, err := s.rowIDs.take(w.buffer.Rows)
	if err == nil {
		err = w.out.WriteGroup(w.buffer, firstRowID)
	}
	w.buffer.Reset()
	return err
}

// Finish adds the rows to the transaction, whose later statements then see them.
// Even a writer of no rows makes its transaction one that can commit here.
func (w *Writer) Finish() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	record, err := w.seal()
	if err == nil {
		err = w.store.addWrite(w.stamp.XID, record, w.file)
	}
	if err != nil {
		w.fail(err)
		return err
	}
	w.out, w.buffer, w.err = nil, nil, errWriterEnded
	return nil
}

// seal returns the record that holds the rows, or that names the synced file which does.
func (w *Writer) seal() (write, error) {
	if w.out == nil && w.buffer.Rows == 0 {
		return write{table: w.table}, nil
	}
	if w.out == nil && w.buffer.Rows <= maxRecordRows {
		if value := w.rowsValue(); len(value) <= maxRecordBytes {
			return w.rowsRecord(value)
		}
	}
	if w.buffer.Rows > 0 {
		if err := w.writeGroup(); err != nil {
			return write{}, err
		}
	}
	metadata, err := w.out.Finish(w.store.options.Trace)
	w.file.metadata.Store(metadata)
	return write{w.table, fileKey.key(uint64(w.table.generation), w.fileNumber), stampedValue(w.stamp)}, err
}

func (w *Writer) rowsValue() []byte {
	value := binary.AppendUvarint(stampedValue(w.stamp), uint64(len(w.columnIDs)))
	for _, id := range w.columnIDs {
		value = binary.AppendUvarint(value, uint64(id))
	}
	return w.buffer.Encode(value)
}

func (w *Writer) rowsRecord(value []byte) (write, error) {
	if err := disk.CheckSpace(w.store.filesDir, disk.RowsReserveBytes); err != nil {
		return write{}, err
	}
	firstRowID, err := w.store.rowIDs.take(w.buffer.Rows)
	return write{w.table, rowsKey.key(uint64(w.table.generation), firstRowID), value}, err
}

// Abandon discards the rows. After Finish it does nothing, so it can be deferred.
func (w *Writer) Abandon() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.fail(errWriterEnded)
	}
}

func (w *Writer) fail(err error) {
	if w.out != nil {
		w.out.Abandon()
	}
	w.out, w.buffer, w.err = nil, nil, err
}

// SizeBytes returns the memory that the writer holds.
func (w *Writer) SizeBytes() (size int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.buffer != nil {
		size += w.buffer.SizeBytes()
	}
	if w.out != nil {
		size += w.out.SizeBytes()
	}
	return size
}
