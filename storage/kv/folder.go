package kv

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/storage/disk"
)

func checkFormat(dir string, trace disk.Trace) error {
	path := filepath.Join(dir, formatName)
	found, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || string(found) == formatWithoutLog {
		if err := createLog(dir, trace); err != nil {
			return err
		}
		return disk.WriteFile(path, []byte(format), trace)
	}
	if err == nil && string(found) != format {
		return sqlerr.Unsupported("format %.40q of folder %q", strings.TrimSpace(string(found)), dir).
			WithHint("A later release of Troupe may have written it.")
	}
	return err
}

// removeEmptyLogs clears what a crash leaves between creating a log and sizing it,
// which Badger refuses to open.
func removeEmptyLogs(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); ext != ".mem" && ext != ".vlog" {
			continue
		}
		info, err := entry.Info()
		if err == nil && info.Size() == 0 {
			err = os.Remove(filepath.Join(dir, entry.Name()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkTableEnds refuses a table file whose last fields point outside it, at which Badger would panic.
// A file ends with its index and its checksum, each followed by its length. One that a crash cut short ends in zeros.
func checkTableEnds(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && filepath.Ext(entry.Name()) == ".sst" {
			err = checkTableEnd(filepath.Join(dir, entry.Name()))
		}
	}
	return err
}

func checkTableEnd(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // It is only read.
	end, err := file.Seek(0, io.SeekEnd)
	for field := 0; field < 2 && end > 0 && err == nil; field++ {
		var length [4]byte
		if end -= int64(len(length)); end >= 0 {
			_, err = file.ReadAt(length[:], end)
		}
		if end -= int64(binary.BigEndian.Uint32(length[:])); end <= 0 {
			return sqlerr.New(sqlerr.DataCorrupted, "file %q is damaged", path)
		}
	}
	return err
}
