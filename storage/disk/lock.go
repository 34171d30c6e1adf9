package disk

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"troupe/sql/sqlerr"
)

// LockName is the file that LockFolder keeps in a folder.
const LockName = "troupe.lock"

// LockFolder claims a folder, creating it if need be, or fails with 55006 if another holds it.
// The lock ends with its process, so a crash leaves nothing to clean up.
func LockFolder(dir string) (unlock func() error, err error) {
	if err := MakeFolder(dir, nil); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(filepath.Join(dir, LockName), os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return f.Close, nil
	}
	_ = f.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, sqlerr.New(sqlerr.ObjectInUse, "data folder %q is in use by another server", dir).
			WithHint("Stop that server, or choose another folder.")
	}
	return nil, &os.PathError{Op: "lock", Path: dir, Err: err}
}
