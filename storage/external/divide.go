package external

import (
	"bytes"
	"cmp"
	"errors"
	"io"
)

// This file finds where rows start without parsing them, so that several readers can share a file.

// Framing is the part of a format that decides where a row ends.
type Framing struct {
	CSV           bool
	Quote, Escape byte
	// Newline is the line ending, or empty if the data is to show it.
	Newline string
}

// Framing returns that of text or CSV.
func (f Format) Framing() Framing { return Framing{f.csv, f.quote, f.escape, f.newline} }

// RowScanner follows quotes and escapes through data that is given to it in order, from the start of a row.
type RowScanner struct {
	Framing
	// Lines counts the line breaks that have been passed, as errors number them.
	Lines           int64
	quoted, escaped bool
}

// lineEnd is the last byte of a line ending.
func lineEnd(ending string) byte {
	if ending == "\r" {
		return '\r'
	}
	return '\n'
}

// Skip passes over data. It takes vectorized counts alone, unless CSV has an escape of its own.
func (s *RowScanner) Skip(data []byte) {
	switch {
	case s.CSV && s.Escape != s.Quote:
		for len(data) > 0 {
			n, _ := s.NextRow(data)
			data = data[n:]
		}
		return
	case s.CSV:
		s.quoted = s.quoted != (bytes.Count(data, []byte{s.Quote})%2 == 1)
	default:
		run := 0
		for run < len(data) && data[len(data)-1-run] == s.Escape {
			run++
		}
		s.escaped = (run == len(data) && s.escaped) != (run%2 == 1)
	}
	s.Lines += int64(bytes.Count(data, []byte{lineEnd(s.Newline)}))
}

// NextRow passes over data up to the start of the next row, and returns how many bytes that took.
func (s *RowScanner) NextRow(data []byte) (n int, found bool) {
	end := lineEnd(s.Newline)
	for at, c := range data {
		escaped := s.escaped
		s.escaped = false
		switch {
		case c == end:
			if s.Lines++; !s.quoted && (s.CSV || !escaped) {
				return at + 1, true
			}
		case s.CSV && c == s.Quote:
			s.quoted = s.quoted == escaped
		case c == s.Escape && (s.quoted || !s.CSV):
			s.escaped = !escaped
		}
	}
	return len(data), false
}

// scanBytes is how much of a file is scanned at a time. It stays in the processor's cache.
const scanBytes = 256 << 10

// Part returns one of so many parts of a file, which together have each of its rows once. Whether a line break is
// inside quotes hangs on all that precedes it, so this scans the file up to the end of the part.
func (f Format) Part(file io.ReaderAt, size int64, part, parts int) (Input, error) {
	buffer := make([]byte, min(size, scanBytes))
	if _, err := file.ReadAt(buffer, 0); err != nil && !errors.Is(err, io.EOF) {
		return Input{}, err
	}
	// The first part must get the header, so a file that shows no row at its start is not divided.
	first := lineReader{format: &f, source: bytes.NewReader(buffer), ending: f.newline}
	if line, err := first.next(); err != nil || len(bytes.TrimSpace(line)) == 0 || len(first.unread) == 0 {
		return Input{Data: io.NewSectionReader(file, 0, size*int64(1-min(part, 1))), Continues: part > 0}, nil //nolint:nilerr // The first part's reader meets the error again.
	}
	scanner := RowScanner{Framing: f.Framing()}
	scanner.Newline = first.ending
	var at int64
	// Each cut is the first row start after an offset, so the readers on both sides of it agree.
	cut := func(offset int64) error {
		for found := at > offset; !found && at < size; {
			data := buffer[:min(scanBytes, size-at, cmp.Or(max(offset-at, 0), scanBytes))]
			if n, err := file.ReadAt(data, at); n < len(data) {
				return err
			}
			n := len(data)
			if at < offset {
				scanner.Skip(data)
			} else {
				n, found = scanner.NextRow(data)
			}
			at += int64(n)
		}
		return nil
	}
	var err error
	if part > 0 {
		err = cut(size / int64(parts) * int64(part))
	}
	in, start := Input{Continues: part > 0, Lines: scanner.Lines, Ending: first.ending}, at
	if part == parts-1 {
		at = size
	} else if err == nil {
		err = cut(size / int64(parts) * int64(part+1))
	}
	in.Data = io.NewSectionReader(file, start, at-start)
	return in, err
}
