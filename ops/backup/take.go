package backup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"troupe/storage/disk"
)

// Summary describes a backup that has been taken or restored.
type Summary struct {
	Name     string `json:"name"`
	Segments int    `json:"segments"`
	// Files and Bytes count all that it consists of, and the rest what was not there before.
	Files       int   `json:"files"`
	Bytes       int64 `json:"bytes"`
	CopiedFiles int   `json:"copied_files"`
	CopiedBytes int64 `json:"copied_bytes"`
}

func (s *Summary) count(e entry, copied bool) {
	if s.Files, s.Bytes = s.Files+1, s.Bytes+e.Bytes; copied {
		s.CopiedFiles, s.CopiedBytes = s.CopiedFiles+1, s.CopiedBytes+e.Bytes
	}
}

// taker writes the rows of troupe_backup, in which those of one file follow each other.
type taker struct {
	Summary
	manifest   manifest
	files, dir string
	known      map[string]entry

	// current is the entry of the last row, and out its file unless the place had it.
	current *entry
	out     *os.File
	sum     hash.Hash
}

// Take adds a backup to a place. Nothing that was there changes, so a failure costs no earlier one.
func Take(ctx context.Context, conn *pgconn.PgConn, place string) (_ Summary, err error) {
	unlock, err := disk.LockFolder(place)
	if err != nil {
		return Summary{}, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	t := &taker{manifest: manifest{Format: format}, files: filepath.Join(place, filesDir), dir: filepath.Join(place, "backup"+partial)}
	earlier, err := list(place)
	if err != nil {
		return Summary{}, err
	}
	t.Name = nameAfter(earlier)
	if len(earlier) > 0 {
		t.known = soundFiles(place, earlier[len(earlier)-1])
	}
	defer func() { err = errors.Join(err, os.RemoveAll(t.dir)) }()
	if err := errors.Join(os.RemoveAll(t.dir), disk.MakeFolder(t.dir, nil)); err != nil {
		return Summary{}, err
	}
	if err := t.receive(ctx, conn); err != nil {
		return Summary{}, err
	}
	t.manifest.Segments, t.Segments = len(t.manifest.Records)-1, len(t.manifest.Records)-1
	if err := t.manifest.write(t.dir); err != nil {
		return Summary{}, err
	}
	if err := os.Rename(t.dir, filepath.Join(place, t.Name)); err != nil {
		return Summary{}, err
	}
	return t.Summary, disk.SyncFolder(place, nil)
}

// nameAfter keeps the names in order even if the clock has gone back.
func nameAfter(earlier []string) string {
	now := time.Now().UTC()
	if len(earlier) > 0 {
		if last, _ := time.Parse(nameLayout, earlier[len(earlier)-1]); !now.After(last.Add(time.Millisecond)) {
			now = last.Add(time.Millisecond)
		}
	}
	return now.Format(nameLayout)
}

// soundFiles returns those of a backup's files that are still whole. The rest are copied again.
func soundFiles(place, name string) map[string]entry {
	sound := map[string]entry{}
	if m, err := readManifest(filepath.Join(place, name)); err == nil {
		for _, e := range m.Files {
			if e.read(filepath.Join(place, filesDir), func(io.Reader) error { return nil }) == nil {
				sound[e.Name] = e
			}
		}
	}
	return sound
}

func (t *taker) receive(ctx context.Context, conn *pgconn.PgConn) error {
	known, err := conn.EscapeString(strings.Join(slices.Collect(maps.Keys(t.known)), "\n"))
	if err != nil {
		return err
	}
	defer func() { _ = t.out.Close() }() // It is open only after a failure.
	const binaryFormat = 1
	rows := conn.ExecParams(ctx, "call troupe_backup('"+known+"')", nil, nil, nil, []int16{binaryFormat})
	for rows.NextRow() {
		row := rows.Values()
		if err := t.take(int(int32(binary.BigEndian.Uint32(row[0]))), string(row[1]), row[2]); err != nil {
			return err
		}
	}
	if _, err := rows.Close(); err != nil {
		return err
	}
	return t.finishEntry()
}

func (t *taker) take(segment int, file string, data []byte) error {
	name := cmp.Or(file, fmt.Sprintf("records%d.cbor", segment))
	if t.current == nil || t.current.Name != name {
		if err := t.finishEntry(); err != nil {
			return err
		} else if err := t.beginEntry(entry{Segment: segment, Name: name}, file == ""); err != nil {
			return err
		}
	}
	if t.out == nil {
		return nil
	}
	t.current.Bytes += int64(len(data))
	_, err := io.MultiWriter(t.out, t.sum).Write(data)
	return err
}

func (t *taker) beginEntry(e entry, records bool) (err error) {
	entries, dir := &t.manifest.Files, t.files
	if records {
		entries, dir = &t.manifest.Records, t.dir
	}
	known, has := t.known[e.Name]
	if has {
		e = known
	}
	*entries = append(*entries, e)
	if t.current = &(*entries)[len(*entries)-1]; has {
		return nil
	} else if !filepath.IsLocal(e.Name) {
		return fmt.Errorf("the server named a file %q", e.Name)
	}
	path := filepath.Join(dir, e.Name)
	if err := disk.MakeFolder(filepath.Dir(path), nil); err != nil {
		return err
	}
	t.sum = sha256.New()
	t.out, err = disk.Extend(path+partial, true)
	return err
}

func (t *taker) finishEntry() error {
	out := t.out
	if t.out = nil; t.current == nil {
		return nil
	} else if t.count(*t.current, out != nil); out == nil {
		return nil
	}
	t.current.SHA256 = hex.EncodeToString(t.sum.Sum(nil))
	if err := errors.Join(disk.SyncFile(out, nil), out.Close()); err != nil {
		return err
	} else if err := os.Rename(out.Name(), strings.TrimSuffix(out.Name(), partial)); err != nil {
		return err
	}
	return disk.SyncFolder(filepath.Dir(out.Name()), nil)
}
