package disk

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"troupe/sql/sqlerr"
)

// Space that a write must leave free. Badger writes through mapped memory, so a full disk would
// kill the process instead of failing a write. Rows stop first, so that there is still room to
// commit, to abort and to drop a table.
const (
	RowsReserveBytes    = 128 << 20
	RecordsReserveBytes = 32 << 20
)

var spaceLimit atomic.Pointer[func() uint64]

// LimitSpace makes the process see no more free bytes on any disk than a function says, until lift is called.
// Tests use it in place of a small disk.
func LimitSpace(free func() uint64) (lift func()) {
	spaceLimit.Store(&free)
	return func() { spaceLimit.Store(nil) }
}

// CheckSpace fails with 53100 unless the file system of dir has so many bytes free.
func CheckSpace(dir string, bytes int64) error {
	free, err := FreeBytes(dir)
	if err != nil {
		return err
	}
	if free < bytes {
		return sqlerr.New(sqlerr.DiskFull, "could not write to %q: not enough free space", dir).
			WithDetail("%d MiB are free, and %d MiB are needed.", free>>20, bytes>>20).
			WithHint("Free some disk space, or drop a table.")
	}
	return nil
}

// FreeBytes returns the space that is left on a folder's disk.
func FreeBytes(dir string) (int64, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return 0, &os.PathError{Op: "statfs", Path: dir, Err: err}
	}
	free := stat.Bavail * uint64(stat.Bsize)
	if limit := spaceLimit.Load(); limit != nil {
		free = min(free, (*limit)())
	}
	return int64(free), nil
}

// ampleBytes is more than a disk can take within ampleTime.
const (
	ampleBytes = 2 << 30
	ampleTime  = 100 * time.Millisecond
)

// Gauge is CheckSpace for frequent, small writes. While there is ample space it seldom looks. It is safe for concurrent use.
type Gauge struct {
	ample atomic.Pointer[time.Time]
}

// Check fails unless a folder, which is always the same, has so many bytes free.
func (g *Gauge) Check(dir string, bytes int64) error {
	if seen := g.ample.Load(); seen != nil && time.Since(*seen) < ampleTime && spaceLimit.Load() == nil {
		return nil
	} else if CheckSpace(dir, bytes+ampleBytes) == nil {
		g.ample.Store(new(time.Now()))
		return nil
	}
	return CheckSpace(dir, bytes)
}
