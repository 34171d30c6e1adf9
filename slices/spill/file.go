// Package spill keeps on disk the rows that an operator has no memory for.
//
// A File is one operator's space. It has no name, so it goes when it is closed or the process dies.
// A Spool is a list of rows in such a file, and Partitions divides rows among spools by hash.
package spill

import (
	"os"

	"troupe/slices/task"
	"troupe/sql/vector"
	"troupe/storage/disk"
)

// File is a temporary file, which is made when it is first written. Once writing is over, any goroutine may read it.
type File struct {
	dir    string
	budget *task.Budget
	meter  *task.Meter
	file   *os.File
	size   int64
	// encoded is shared by the file's spools.
	encoded []byte
}

// Extent is where some bytes are in a file.
type Extent struct {
	offset int64
	length int
}

// NewFile returns an empty file in a folder.
func NewFile(dir string, budget *task.Budget, meter *task.Meter) *File {
	return &File{dir: dir, budget: budget, meter: meter}
}

// Write adds some bytes. It fails past the query's limit on files, and before the disk is full.
func (f *File) Write(payload []byte) (written Extent, err error) {
	size := int64(len(payload))
	if err := disk.CheckSpace(f.dir, disk.RowsReserveBytes+size); err != nil {
		return written, err
	}
	if f.file == nil {
		if f.file, err = os.CreateTemp(f.dir, "spill"); err != nil {
			return written, err
		}
		f.meter.Files.Add(1)
		if err := os.Remove(f.file.Name()); err != nil {
			return written, err
		}
	}
	if err := f.budget.AddFileBytes(size); err != nil {
		return written, err
	}
	written = Extent{f.size, len(payload)}
	f.size += size
	f.meter.SpilledBytes.Add(size)
	f.meter.FileBytes.Add(size)
	_, err = f.file.WriteAt(payload, written.offset)
	return written, err
}

// Read returns some bytes, in a buffer if that is large enough.
func (f *File) Read(at Extent, buffer []byte) ([]byte, error) {
	buffer = vector.Resize(buffer, at.length)
	_, err := f.file.ReadAt(buffer, at.offset)
	return buffer, err
}

// Close frees the file's space. It may be used again afterwards.
func (f *File) Close() {
	if f.file != nil {
		_ = f.file.Close()                 // Nothing in it is wanted any more.
		_ = f.budget.AddFileBytes(-f.size) // Only growing can fail.
		f.meter.Files.Add(-1)
		f.meter.FileBytes.Add(-f.size)
		f.file, f.size = nil, 0
	}
}
