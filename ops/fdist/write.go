package fdist

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"troupe/storage/external/gpfdist"
	"troupe/storage/external/source"
)

// writer is how far one segment has come in a write.
type writer struct {
	sequence int
	last     time.Time
}

func (s *Server) write(w http.ResponseWriter, r *http.Request, name string) error {
	done := r.Header.Get(gpfdist.DoneHeader) != ""
	sequence, err := strconv.Atoi(r.Header.Get(gpfdist.SequenceHeader))
	if err != nil && !done {
		return badRequest("invalid " + gpfdist.SequenceHeader)
	} else if strings.ContainsAny(name, "*?[") {
		return badRequest("a file to be written cannot have wildcards in its name")
	}
	// A chunk that breaks off is not written at all.
	rows, err := io.ReadAll(http.MaxBytesReader(w, r.Body, gpfdist.MaxChunkBytes))
	if err == nil {
		rows, err = compressed(name, rows)
	}
	if err != nil {
		return err
	}
	key := gpfdist.ScanOf(r.Header) + r.Header.Get(gpfdist.SegmentHeader) + "\x00" + name
	s.appending.Lock()
	defer s.appending.Unlock()
	maps.DeleteFunc(s.writers, func(_ string, old writer) bool { return time.Since(old.last) > memory })
	switch last := s.writers[key].sequence; {
	case done:
		delete(s.writers, key)
		return s.append(name, rows, true)
	case sequence == last: // The client has not had the answer, and asks again.
		return nil
	case sequence != last+1:
		return badRequest("chunk " + strconv.Itoa(sequence) + " does not follow chunk " + strconv.Itoa(last))
	}
	if err := s.append(name, rows, false); err != nil {
		return err
	}
	s.writers[key] = writer{sequence, time.Now()}
	return nil
}

// compressed returns rows as the file's name asks for. Both formats read on from one stream into the next.
func compressed(name string, rows []byte) ([]byte, error) {
	compression := source.CompressionOf(name, nil)
	if compression == source.Bzip2 {
		return nil, badRequest("bzip2 files cannot be written")
	} else if compression == source.Uncompressed || len(rows) == 0 {
		return rows, nil
	}
	var packed bytes.Buffer
	packer, err := compression.Writer(&packed)
	if err == nil {
		_, err = packer.Write(rows)
		err = cmp.Or(err, packer.Close())
	}
	return packed.Bytes(), err
}

func (s *Server) append(name string, data []byte, syncs bool) error {
	// A named pipe with no reader must not hold up the server.
	file, err := s.root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_APPEND|syscall.O_NONBLOCK, 0o640)
	if err != nil {
		return err
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil {
		return err
	} else if !before.Mode().IsRegular() {
		return badRequest(name + " is not a regular file")
	}
	// The first row must not join a last line that has no ending.
	if last := []byte{0}; len(data) > 0 && before.Size() > 0 && source.CompressionOf(name, nil) == source.Uncompressed {
		if _, err := file.ReadAt(last, before.Size()-1); err == nil && last[0] != '\n' {
			data = append([]byte{'\n'}, data...)
		}
	}
	if _, err := file.Write(data); err != nil {
		return cmp.Or(err, file.Truncate(before.Size()))
	} else if syncs {
		return file.Sync()
	}
	return nil
}
