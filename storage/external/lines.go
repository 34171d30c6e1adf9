package external

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"troupe/sql/sqlerr"
)

// MaxLineBytes limits one row of input, including the line breaks inside its quotes.
const MaxLineBytes = 256 << 20

const (
	initialBufferBytes = 64 << 10
	byteOrderMark      = "\xef\xbb\xbf"
	endMarker          = `\.`
)

// lineReader cuts its source into rows. As in PostgreSQL, the first line's ending is the only
// one allowed from then on, so that a stray carriage return cannot silently split a row.
type lineReader struct {
	format *Format
	source io.Reader
	// unread is the end of the filled part of buffer.
	buffer, unread []byte
	// sourceErr is why the source has no more to give, usually io.EOF.
	sourceErr error
	// start is the first bytes of the data, for hints.
	start string

	// started is false until the byte-order mark has been looked for.
	started bool
	// endsAtMarker is COPY's rule, and skipsStrays makes a line with a stray break end where it should have.
	endsAtMarker, skipsStrays bool

	// countsAll numbers the lines as a RowScanner does. PostgreSQL leaves out some breaks inside values.
	countsAll bool

	ending string
	// number counts lines from 1, including those inside quotes.
	number int64
}

// next returns a line without its ending, valid until the next call, or io.EOF. A line that it skips comes with the error.
func (r *lineReader) next() (line []byte, err error) {
	if r.number++; !r.started {
		r.started = true
		r.skipByteOrderMark()
	}
	line, found := r.cutSimple()
	if !found {
		if line, err = r.cut(); err != nil {
			return line, err
		}
	}
	if r.endsAtMarker && string(line) == endMarker {
		return nil, io.EOF
	}
	return line, nil
}

func (r *lineReader) skipByteOrderMark() {
	const signatureBytes = 4
	r.has(signatureBytes)
	r.start = string(r.unread[:min(len(r.unread), signatureBytes)])
	r.unread = bytes.TrimPrefix(r.unread, []byte(byteOrderMark))
}

// cutSimple cuts the usual line, which is all in the buffer and has no line break inside,
// with vectorized searches alone.
func (r *lineReader) cutSimple() (line []byte, found bool) {
	if r.ending == "" {
		return nil, false
	}
	last := r.ending[len(r.ending)-1]
	next := bytes.IndexByte(r.unread, last) + 1
	end := next - len(r.ending)
	if end < 0 || r.unread[end] != r.ending[0] {
		return nil, false
	}
	line = r.unread[:end]
	if otherBreak := last ^ '\r' ^ '\n'; bytes.IndexByte(line, otherBreak) >= 0 || !r.isSelfContained(line) {
		return nil, false
	}
	r.unread = r.unread[next:]
	return line, true
}

// isSelfContained reports whether nothing in line can quote or escape its ending.
func (r *lineReader) isSelfContained(line []byte) bool {
	f := r.format
	if !f.csv {
		return len(line) == 0 || line[len(line)-1] != f.escape
	}
	return bytes.Count(line, []byte{f.quote})%2 == 0 && (f.escape == f.quote || bytes.IndexByte(line, f.escape) < 0)
}

// cut cuts any line, a byte at a time.
func (r *lineReader) cut() ([]byte, error) {
	f := r.format
	var quoted, escaped bool
	var stray error
	at := 0
	for ; at < len(r.unread) || r.has(at+1); at++ {
		c := r.unread[at]
		switch {
		case !f.csv && (escaped || c == f.escape):
			if escaped = !escaped; r.countsAll && c == lineEnd(r.ending) {
				r.number++
			}
			continue
		case f.csv && c == f.quote:
			quoted = quoted == escaped
		case quoted && c == f.escape:
			escaped = !escaped
			continue
		case c != '\n' && c != '\r':
		case !quoted:
			line, err := r.cutAtBreak(at)
			if err == nil || !r.skipsStrays {
				return line, cmp.Or(err, stray)
			} else if stray = cmp.Or(stray, err); c == lineEnd(r.ending) {
				line, r.unread = r.unread[:at], r.unread[at+1:]
				return line, stray
			}
		case (c == '\n') == (r.ending == "\n" || r.countsAll && r.ending != "\r"):
			r.number++
		}
		escaped = false
	}
	if at == 0 || !errors.Is(r.sourceErr, io.EOF) {
		return nil, r.sourceErr
	}
	line := r.unread
	r.unread = nil
	return line, stray
}

// cutAtBreak ends the line at a newline or carriage return that is neither quoted nor escaped.
func (r *lineReader) cutAtBreak(at int) ([]byte, error) {
	ending := "\n"
	if r.unread[at] == '\r' {
		ending = "\r"
		if r.ending != "\r" && r.has(at+2) && r.unread[at+1] == '\n' {
			ending = "\r\n"
		}
	}
	if r.ending == "" {
		r.ending = ending
	}
	// A client may end the data of any file with a marker and a plain newline.
	if ending != r.ending && (string(r.unread[:at]) != endMarker || r.has(at+len(ending)+1)) {
		return nil, r.strayBreak(ending[0])
	}
	line := r.unread[:at]
	r.unread = r.unread[at+len(ending):]
	return line, nil
}

func (r *lineReader) strayBreak(c byte) error {
	name, escape := "newline", `\n`
	if c == '\r' {
		name, escape = "carriage return", `\r`
	}
	const detail = "Every line must end as the first does, in %q."
	if r.format.csv {
		return badData("unquoted %s found in data", name).WithDetail(detail, r.ending).
			WithHint("Use quoted CSV field to represent %s.", name)
	}
	return badData("literal %s found in data", name).WithDetail(detail, r.ending).
		WithHint(`Use "%s" to represent %s.`, escape, name)
}

// has reads until n bytes are unread, and reports false if the source ends first.
func (r *lineReader) has(n int) bool {
	for len(r.unread) < n {
		if len(r.unread) == cap(r.unread) && r.sourceErr == nil {
			r.makeRoom()
		}
		if r.sourceErr != nil {
			return false
		}
		var read int
		read, r.sourceErr = r.source.Read(r.unread[len(r.unread):cap(r.unread)])
		r.unread = r.unread[:len(r.unread)+read]
	}
	return true
}

// makeRoom moves the unfinished line to the front of the buffer, which grows if that frees little.
func (r *lineReader) makeRoom() {
	const maxBufferBytes = MaxLineBytes + len("\r\n")
	if len(r.unread) == maxBufferBytes {
		r.sourceErr = sqlerr.New(sqlerr.ProgramLimitExceeded, "line is longer than %d MiB", MaxLineBytes>>20).
			WithHint("Check that the data has line breaks, and that every quote is closed.")
		return
	}
	if size := len(r.buffer); len(r.unread) >= size/2 && size < maxBufferBytes {
		if size = max(2*size, initialBufferBytes); size >= MaxLineBytes {
			size = maxBufferBytes
		}
		r.buffer = make([]byte, size)
	}
	r.unread = r.buffer[:copy(r.buffer, r.unread)]
}
