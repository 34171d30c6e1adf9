package fdist

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"troupe/storage/external"
	"troupe/storage/external/gpfdist"
	"troupe/storage/external/source"
)

// scan deals the rows of some files to the segments, a chunk to whichever asks next.
type scan struct {
	name string
	// awaited, present and left belong to the server's lock. A scan is kept until all its segments have come.
	awaited, present int
	left             time.Time

	mu     sync.Mutex
	root   *os.Root
	format gpfdist.Format
	paths  []string
	file   *openFile
	// err ends the scan for all segments.
	err error
}

// openFile is the file that is being dealt out.
type openFile struct {
	path     string
	file     *os.File
	opened   os.FileInfo
	contents io.ReadCloser
	rows     external.RowScanner
	offset   int64
	// unread follows the last chunk.
	unread []byte
	ended  bool
}

// chunk is some whole rows, and where in which file they start.
type chunk struct {
	path         string
	offset, line int64
	rows         []byte
}

// abandonAfter is how long an unfinished scan with no segment keeps its file open.
const abandonAfter = 10 * time.Minute

func (s *Server) join(key string, r *http.Request, patterns string) (*scan, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, old := range s.scans {
		if idle := time.Since(old.left); old.present == 0 && idle > abandonAfter {
			if old.stop(errors.New("the scan was abandoned")); idle > memory {
				delete(s.scans, key)
			}
		}
	}
	if s.scans[key] == nil {
		created, err := s.newScan(r, patterns)
		if err != nil {
			return nil, err
		}
		s.scans[key] = created
	}
	joined := s.scans[key]
	joined.awaited, joined.present = joined.awaited-1, joined.present+1
	return joined, nil
}

func (s *Server) newScan(r *http.Request, patterns string) (_ *scan, err error) {
	created := &scan{name: rand.Text(), root: s.root}
	if created.awaited, err = strconv.Atoi(r.Header.Get(gpfdist.SegmentCountHeader)); err != nil {
		return nil, badRequest("invalid " + gpfdist.SegmentCountHeader)
	} else if created.format, err = gpfdist.ParseFormat(r.Header.Get(gpfdist.FormatHeader)); err != nil {
		return nil, badRequest(err.Error())
	}
	created.format.Header = created.format.Header && r.Header.Get(gpfdist.SessionHeader) == ""
	// As in Greenplum, spaces separate patterns, unless the whole names some file.
	if created.paths, err = source.Match(s.root.FS(), patterns); err != nil || len(created.paths) > 0 {
		return created, err
	}
	for _, pattern := range strings.Split(patterns, " ") {
		paths, err := source.Match(s.root.FS(), strings.TrimLeft(pattern, "/"))
		if err != nil {
			return nil, err
		} else if pattern == "" || len(paths) == 0 {
			return nil, refusal{http.StatusNotFound, "no file matches " + strconv.Quote(pattern)}
		}
		created.paths = append(created.paths, paths...)
	}
	return created, nil
}

func (s *Server) leave(key string, left *scan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if left.present, left.left = left.present-1, time.Now(); left.present == 0 && left.awaited <= 0 {
		left.stop(io.EOF)
		delete(s.scans, key)
	}
}

func (s *Server) read(w http.ResponseWriter, r *http.Request, patterns string) error {
	key := gpfdist.ScanOf(r.Header) + patterns
	joined, err := s.join(key, r, patterns)
	if err != nil {
		return err
	}
	defer s.leave(key, joined)
	w.Header().Set(gpfdist.SessionHeader, joined.name)
	w.Header().Set(gpfdist.ProtocolHeader, r.Header.Get(gpfdist.ProtocolHeader))
	framed := r.Header.Get(gpfdist.ProtocolHeader) == "1"
	send := func(kind byte, data []byte) {
		if framed && err == nil {
			_, err = w.Write(gpfdist.AppendFrameHead(nil, kind, len(data)))
		}
		if (framed || kind == gpfdist.DataFrame) && err == nil {
			_, err = w.Write(data)
		}
	}
	var c chunk
	for err == nil {
		switch failure := joined.next(&c); {
		case failure == io.EOF: //nolint:errorlint // An error that wraps it is no orderly end.
			send(gpfdist.DataFrame, nil)
			return nil
		case failure != nil:
			s.log.Warn("a scan has failed", "path", patterns, "error", failure)
			if send(gpfdist.ErrorFrame, []byte(failure.Error())); !framed {
				panic(http.ErrAbortHandler) // Bare rows can only break off.
			}
			return nil
		}
		send(gpfdist.FileFrame, []byte(c.path))
		send(gpfdist.OffsetFrame, binary.BigEndian.AppendUint64(nil, uint64(c.offset)))
		send(gpfdist.LineFrame, binary.BigEndian.AppendUint64(nil, uint64(c.line)))
		send(gpfdist.DataFrame, c.rows)
	}
	// The segment has had enough rows, or else it fails its statement.
	return nil
}

func (s *scan) stop(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, why)
	s.closeFile()
}

func (s *scan) closeFile() {
	if s.file != nil {
		_, _ = s.file.contents.Close(), s.file.file.Close() // They were only read.
		s.file = nil
	}
}

// next fills a chunk, whose buffer it reuses, or returns io.EOF.
func (s *scan) next(c *chunk) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil {
		switch {
		case s.file != nil && !s.file.ended:
			if s.err = s.file.cut(c, s.format.Header); s.err == nil && len(c.rows) > 0 {
				return nil
			}
		case len(s.paths) == 0:
			s.err = io.EOF
		default:
			s.closeFile()
			s.err, s.paths = s.open(s.paths[0]), s.paths[1:]
		}
	}
	s.closeFile()
	return s.err
}

func (s *scan) open(path string) (err error) {
	f := &openFile{path: path, rows: external.RowScanner{Framing: s.format.Framing}}
	if f.file, err = s.root.Open(path); err != nil {
		return source.Failure("open", path, err)
	} else if f.opened, err = f.file.Stat(); err == nil {
		f.contents, err = source.Decompress(path, f.file, true)
	}
	if err != nil {
		return source.Failure("read", path, cmp.Or(err, f.file.Close()))
	}
	s.file = f
	return nil
}

// cut takes the rows that start in the next ChunkBytes.
func (f *openFile) cut(c *chunk, dropsHeader bool) error {
	const moreBytes = 16 << 10
	*c = chunk{path: f.path, offset: f.offset, line: f.rows.Lines + 1, rows: append(c.rows[:0], f.unread...)}
	if err := f.fill(c, gpfdist.ChunkBytes); err != nil {
		return err
	}
	header := 0
	if dropsHeader && f.offset == 0 {
		header, _ = f.rows.NextRow(c.rows)
		c.offset, c.line = int64(header), f.rows.Lines+1
	}
	f.rows.Skip(c.rows[header:])
	end := len(c.rows)
	for !f.ended {
		if end > external.MaxLineBytes+gpfdist.ChunkBytes {
			return fmt.Errorf("%s has a line of more than %d MiB after line %d; check its quotes and line endings", f.path, external.MaxLineBytes>>20, c.line)
		} else if err := f.fill(c, end+moreBytes); err != nil {
			return err
		} else if f.ended {
			end = len(c.rows)
			break
		}
		n, found := f.rows.NextRow(c.rows[end:])
		if end += n; found {
			break
		}
	}
	f.unread, f.offset = append(f.unread[:0], c.rows[end:]...), f.offset+int64(end)
	c.rows = slices.Delete(c.rows[:end], 0, header)
	return nil
}

// fill reads until the chunk has so many bytes, or the file ends.
func (f *openFile) fill(c *chunk, size int) error {
	buffer := bytes.NewBuffer(slices.Grow(c.rows, size-len(c.rows)+bytes.MinRead))
	_, err := buffer.ReadFrom(io.LimitReader(f.contents, int64(size-len(c.rows))))
	if c.rows = buffer.Bytes(); err != nil || len(c.rows) == size {
		return source.Failure("read", f.path, err)
	}
	f.ended = true
	// A file that is still being written may end in half a row.
	if now, err := f.file.Stat(); err != nil || now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime()) {
		return source.Changed(f.path)
	}
	return nil
}
