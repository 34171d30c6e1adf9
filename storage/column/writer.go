package column

import (
	"hash/crc32"
	"os"
	"path/filepath"

	"troupe/sql/catalog"
	"troupe/sql/vector"
	"troupe/storage/disk"
)

// Writer writes one file. Unless Finish succeeds, its owner must call Abandon.
type Writer struct {
	out       *os.File
	file      *File
	offset    int64
	encoder   encoder
	compactor compactor
	buffer    []byte
	// Compression may be set to one for each column.
	Compression []catalog.Compression
}

// Create starts a file of the given columns. Once it is finished, its chunks will be kept in cache.
func Create(path string, columnIDs []uint32, cache *Cache) (*Writer, error) {
	out, err := disk.Create(path)
	if err != nil {
		return nil, err
	}
	return &Writer{out: out, file: &File{ColumnIDs: columnIDs, path: path, cache: cache}}, nil
}

// WriteGroup adds a row group of at most MaxRows rows, whose ids start at firstRowID.
func (w *Writer) WriteGroup(rows *vector.Batch, firstRowID uint64) error {
	if err := disk.CheckSpace(filepath.Dir(w.file.path), disk.RowsReserveBytes+rows.SizeBytes()); err != nil {
		return err
	}
	group := w.file.addGroup(rows.Rows, firstRowID)
	for i, col := range rows.Cols {
		var values *vector.Vector
		w.buffer, values = w.encoder.encode(w.buffer[:0], col)
		var how catalog.Compression
		if w.Compression != nil {
			how = w.Compression[i]
		}
		stored := w.compactor.compact(w.buffer, rows.Rows, true)
		if how.Method != "" {
			// Compression finds repeats in lanes of whole bytes that it would miss in packed bits.
			if packed := compress(w.buffer, how); len(packed) < len(stored) {
				stored = packed
			} else {
				stored = compress(w.compactor.compact(w.buffer, rows.Rows, false), how)
			}
		}
		if _, err := w.out.Write(stored); err != nil {
			return err
		}
		bounds := extremes(values)
		bounds.Nulls = countNulls(col)
		group.chunks[i] = chunkInfo{w.offset, int64(len(stored)), crc32.Checksum(stored, castagnoli), bounds}
		w.offset += int64(len(stored))
	}
	return nil
}

// Finish completes the file, and syncs it and then its folder.
func (w *Writer) Finish(trace disk.Trace) (*File, error) {
	if _, err := w.out.Write(w.file.appendFooter(w.buffer[:0])); err != nil {
		return nil, err
	}
	if err := disk.SyncFile(w.out, trace); err != nil {
		return nil, err
	}
	if err := w.out.Close(); err != nil {
		return nil, err
	}
	if err := disk.SyncFolder(filepath.Dir(w.file.path), trace); err != nil {
		return nil, err
	}
	return w.file, nil
}

// Abandon removes the file, if it can. No record names it, so one that stays only takes space.
func (w *Writer) Abandon() {
	_ = w.out.Close()
	_ = os.Remove(w.file.path)
}

// SizeBytes returns the memory that the writer's buffers hold.
func (w *Writer) SizeBytes() int64 {
	return int64(cap(w.buffer)+cap(w.compactor.out)) + w.encoder.dictionary.sizeBytes()
}
