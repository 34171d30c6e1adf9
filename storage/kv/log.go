package kv

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"troupe/sql/sqlerr"
	"troupe/storage/disk"
)

const (
	logName  = "LOG"
	logBytes = 256 << 10
	// maxLoggedBytes is the size of the largest write that goes through the log.
	maxLoggedBytes = logBytes / 8

	saltBytes = 8
	// An entry starts with the salt, its length and its checksum. The first entry is empty, and alone in its page.
	entryHeaderBytes = saltBytes + 4 + 4
	pageBytes        = disk.PageBytes
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// changeLog makes small writes durable more cheaply than Badger can: its file never grows, so a write is one system call
// and changes no metadata. Badger gets them later, many at a time. Applying the log again does no harm, since nothing else
// is written to Badger until the log has been reset.
type changeLog struct {
	// The holder of the store's turn owns these. Only the entries that have the first one's salt count.
	file *os.File
	salt []byte
	end  int
	// tail has the page in which the entries end, with room for another.
	tail []byte

	mu sync.Mutex
	// unapplied has the durable changes that Badger lacks.
	unapplied []byte
	// failed is why Badger did not take them. Nobody knows what its files hold then, so the log is never reset.
	failed error
}

func newSalt() []byte {
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // It never fails.
	return salt
}

func appendEntry(dst, salt []byte, changes []Change) []byte {
	start := len(dst)
	dst = append(append(dst, salt...), make([]byte, entryHeaderBytes-saltBytes)...)
	for _, c := range changes {
		dst = append(binary.AppendUvarint(dst, uint64(len(c.Key))), c.Key...)
		if c.Deletes {
			dst = append(dst, 0)
		} else {
			dst = append(binary.AppendUvarint(dst, uint64(len(c.Value)+1)), c.Value...)
		}
	}
	entry := dst[start:]
	binary.LittleEndian.PutUint32(entry[saltBytes:], uint32(len(entry)-entryHeaderBytes))
	binary.LittleEndian.PutUint32(entry[saltBytes+4:], checksum(entry))
	return dst
}

func checksum(entry []byte) uint32 {
	return crc32.Update(crc32.Checksum(entry[:saltBytes+4], castagnoli), castagnoli, entry[entryHeaderBytes:])
}

// readEntry returns the changes of the entry at the start of some bytes, if there is a whole one.
func readEntry(data, salt []byte) (encoded []byte, whole bool) {
	if len(data) < entryHeaderBytes || !bytes.HasPrefix(data, salt) {
		return nil, false
	}
	end := entryHeaderBytes + int(binary.LittleEndian.Uint32(data[saltBytes:]))
	if end > len(data) || checksum(data[:end]) != binary.LittleEndian.Uint32(data[saltBytes+4:]) {
		return nil, false
	}
	return data[entryHeaderBytes:end], true
}

// createLog makes an empty one, unless there is one.
func createLog(dir string, trace disk.Trace) error {
	path, first := filepath.Join(dir, logName), appendEntry(nil, newSalt(), nil)
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return disk.WriteFile(path, append(first, make([]byte, logBytes-len(first))...), trace)
}

// openLog reads the changes that Badger may lack. It must be renewed before it is added to: after a failed write,
// what was read may be only in the page cache.
func openLog(dir string) (*changeLog, error) {
	path := filepath.Join(dir, logName)
	damaged := sqlerr.New(sqlerr.DataCorrupted, "file %q is missing or damaged", path)
	file, err := os.OpenFile(path, os.O_RDWR|syscall.O_DSYNC, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil, damaged
	} else if err != nil {
		return nil, err
	}
	l, data := &changeLog{file: file, end: pageBytes}, make([]byte, logBytes)
	if _, err = file.ReadAt(data, 0); errors.Is(err, io.EOF) || err == nil && !l.read(data) {
		err = damaged
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	l.tail = disk.Pages(maxLoggedBytes + 2*pageBytes)
	disk.BypassCache(file)
	return l, nil
}

// read takes in the log's bytes, and reports whether they are sound.
func (l *changeLog) read(data []byte) bool {
	l.salt = slices.Clone(data[:saltBytes])
	if _, whole := readEntry(data, l.salt); !whole {
		return false
	}
	for {
		encoded, whole := readEntry(data[l.end:], l.salt)
		if !whole {
			break
		}
		l.unapplied, l.end = append(l.unapplied, encoded...), l.end+entryHeaderBytes+len(encoded)
	}
	// A crash can tear only the last entry.
	return !bytes.Contains(data[min(l.end+1, len(data)):], l.salt)
}

// suitsLog reports whether some changes are small enough.
func suitsLog(changes []Change) bool {
	size := 0
	for _, c := range changes {
		size += len(c.Key) + len(c.Value) + 2*binary.MaxVarintLen32
	}
	return size <= maxLoggedBytes
}

func (l *changeLog) isFull() bool { return l.end+entryHeaderBytes+maxLoggedBytes > logBytes }

// add makes some changes durable, in a log that is not full.
func (l *changeLog) add(changes []Change) error {
	start := l.end % pageBytes
	written := appendEntry(l.tail[:start], l.salt, changes)
	if err := l.writePages(len(written), l.end-start); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unapplied, l.end = append(l.unapplied, written[start+entryHeaderBytes:]...), l.end+len(written)-start
	copy(l.tail, written[len(written)-l.end%pageBytes:])
	return nil
}

// writePages durably writes the start of tail, and zeros to the end of that page.
func (l *changeLog) writePages(bytes, offset int) error {
	pages := l.tail[:(bytes+pageBytes-1)/pageBytes*pageBytes]
	clear(pages[bytes:])
	_, err := l.file.WriteAt(pages, int64(offset))
	return err
}

// pending returns the changes that Badger lacks. The caller holds mu.
func (l *changeLog) pending() (changes []Change) {
	for rest := l.unapplied; len(rest) > 0; {
		var c Change
		size, n := binary.Uvarint(rest)
		c.Key, rest = rest[n:n+int(size)], rest[n+int(size):]
		size, n = binary.Uvarint(rest)
		end := n + max(int(size)-1, 0)
		c.Deletes, c.Value, rest = size == 0, rest[n:end], rest[end:]
		changes = append(changes, c)
	}
	return changes
}

// apply gives Badger all that has been added, through a function that writes durably. That may take several writes,
// which split a batch, so the caller holds mu for as long as it needs Badger to have only whole ones.
func (l *changeLog) apply(write func([]Change) error) error {
	out := Loader{Write: write, err: l.failed}
	for _, c := range l.pending() {
		_ = out.Add(c) // Flush reports it.
	}
	if l.failed = out.Flush(); l.failed == nil {
		l.unapplied = nil
	}
	return l.failed
}

// reset applies the log and empties it, unless it is empty.
func (l *changeLog) reset(write func([]Change) error) error {
	if l.end == pageBytes {
		return nil
	}
	return l.renew(write)
}

// renew applies the log and gives it a new salt.
func (l *changeLog) renew(write func([]Change) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.apply(write); err != nil {
		return err
	}
	l.salt, l.end = newSalt(), pageBytes
	return l.writePages(len(appendEntry(l.tail[:0], l.salt, nil)), 0)
}
