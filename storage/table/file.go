package table

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"troupe/dtx/snapshot"
	"troupe/storage/column"
)

const fileSuffix = ".col"

// file is a column file of a table. All its rows have one stamp.
type file struct {
	path  string
	stamp snapshot.Stamp
	// holders counts the table, while it lists the file, and the scans that pin it.
	holders atomic.Int32
	// metadata is read on first use, so that a damaged file fails only its own table's scans.
	metadata atomic.Pointer[column.File]
}

func (s *Store) newFile(number uint64, stamp snapshot.Stamp) *file {
	f := &file{path: filepath.Join(s.filesDir, fmt.Sprintf("%016x%s", number, fileSuffix)), stamp: stamp}
	f.holders.Store(1)
	return f
}

func (f *file) open(cache *column.Cache) (*column.File, error) {
	if f.metadata.Load() == nil {
		metadata, err := column.Open(f.path, cache)
		if err != nil {
			return nil, err
		}
		f.metadata.CompareAndSwap(nil, metadata)
	}
	return f.metadata.Load(), nil
}

func (f *file) evict() {
	if metadata := f.metadata.Load(); metadata != nil {
		metadata.Evict()
	}
}

// release lets go of files, and removes those that nobody else holds.
func release(files []*file) {
	for _, f := range files {
		if f.holders.Add(-1) == 0 {
			f.evict()
			_ = os.Remove(f.path) // No record names it, so the next Open tries again.
		}
	}
}
