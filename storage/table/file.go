package table

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"troupe/storage/column"
	"troupe/storage/mirror"
)

const fileSuffix = ".col"

// file is a column file of a table. All its rows have one origin.
type file struct {
	number uint64
	path   string
	mirror *mirror.Primary
	origin
	metadata *column.File
	groups   []*group
	// holders counts the table, while it lists the file, and the scans that pin it.
	holders atomic.Int32
}

func (s *Store) newFile(number uint64) *file {
	f := &file{number: number, path: filepath.Join(s.filesDir, fmt.Sprintf("%016x%s", number, fileSuffix)), mirror: s.options.Mirror}
	f.holders.Store(1)
	return f
}

// describe gives a file its groups.
func (f *file) describe(metadata *column.File) {
	f.metadata = metadata
	ids := slices.Index(metadata.ColumnIDs, RowIDColumn.ID)
	for _, stored := range metadata.Groups {
		g := &group{rows: stored.Rows, columnIDs: metadata.ColumnIDs, file: f, stored: stored, consecutive: ids < 0}
		if g.minID, g.maxID = RowID(stored.FirstRowID), RowID(stored.FirstRowID)+RowID(g.rows)-1; ids >= 0 {
			g.minID, g.maxID = RowID(stored.Bounds(ids).Min.Word), RowID(stored.Bounds(ids).Max.Word)
		}
		f.groups = append(f.groups, g)
	}
}

func (f *file) evict() {
	if f.metadata != nil {
		f.metadata.Evict()
	}
}

// addFile lists a file. The caller holds t.mu.
func (t *table) addFile(f *file) {
	t.files, t.groups = append(t.files, f), slices.Concat(t.groups, f.groups)
}

// removeFiles takes some files off the list, and returns them to be released.
func (t *table) removeFiles(chosen func(*file) bool) (removed []*file) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.files = slices.DeleteFunc(t.files, func(f *file) bool {
		if chosen(f) {
			removed = append(removed, f)
		}
		return chosen(f)
	})
	if len(removed) > 0 {
		t.groups = slices.DeleteFunc(slices.Clone(t.groups), func(g *group) bool { return g.file != nil && chosen(g.file) })
	}
	return removed
}

// release lets go of files, and removes those that nobody else holds.
func release(files []*file) {
	for _, f := range files {
		if f.holders.Add(-1) == 0 {
			f.evict()
			_ = os.Remove(f.path) // No record names it, so the next Open tries again.
			f.mirror.FileRemoved(f.path)
		}
	}
}
