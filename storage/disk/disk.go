// Package disk holds what every durable structure needs of the file system: a lock on its folder,
// syncs in a known order, and a check for free space. A new file survives a power loss only once
// both it and its folder are synced.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"
)

// Modes that keep stored data private to the server's user.
const (
	fileMode   = 0o600
	folderMode = 0o700
)

// Kind says what was made durable.
type Kind string

// The kinds of event.
const (
	FileSynced   Kind = "file synced"
	FolderSynced Kind = "folder synced"
	KVSynced     Kind = "kv synced"
)

// Event is one finished sync.
type Event struct {
	Kind Kind
	Path string
}

// Trace hears of each sync, on the goroutine that made it and before anyone relies on it.
// Tests use it to check the order of syncs, and to crash between them. It may be nil.
type Trace func(Event)

// Emit reports an event.
func (t Trace) Emit(kind Kind, path string) {
	if t != nil {
		t(Event{kind, path})
	}
}

// Create makes a file for writing, which must not exist yet.
func Create(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
}

// Extend opens a file for writing at its end. If it is to be fresh, it is created or emptied.
func Extend(path string, fresh bool) (*os.File, error) {
	if fresh {
		return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, fileMode)
}

// SyncFile makes a file's bytes durable, but not its name.
func SyncFile(f *os.File, trace Trace) error {
	if err := f.Sync(); err != nil {
		return err
	}
	trace.Emit(FileSynced, f.Name())
	return nil
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(dir string, trace Trace) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	trace.Emit(FolderSynced, dir)
	return nil
}

// MakeFolder durably creates a folder and its parents, unless they exist.
func MakeFolder(dir string, trace Trace) error {
	dir = filepath.Clean(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := MakeFolder(filepath.Dir(dir), trace); err != nil {
		return err
	}
	if err := os.Mkdir(dir, folderMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncFolder(filepath.Dir(dir), trace)
}

// WriteFile durably creates or replaces a file. A crash leaves the old contents or the new.
func WriteFile(path string, data []byte, trace Trace) error {
	f, err := Extend(path+".new", true)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		err = SyncFile(f, trace)
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return SyncFolder(filepath.Dir(path), trace)
}

// Fingerprint tells apart files that end in a checksum of all that they hold, without reading them whole.
func Fingerprint(path string) (uint64, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	tail := make([]byte, min(size, 256))
	_, err = f.ReadAt(tail, size-int64(len(tail)))
	return xxh3.HashSeed(tail, uint64(size)), err
}
