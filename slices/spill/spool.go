package spill

import (
	"cmp"

	"troupe/slices/task"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// pageBytes is large enough that a system call for each page does not show, and small enough
// that an operator can afford one for each of its partitions.
const pageBytes = 64 << 10

// Spool is a list of rows that is written once, and then read any number of times by any goroutine.
type Spool struct {
	file    *File
	columns []types.Type
	// memory is nil once the rows go to the file.
	memory      *task.Reservation
	bytesPerRow int64
	pages       []page
	// tail has the rows that are in no page.
	tail      *vector.Batch
	rows      int
	flatBytes int64
}

type page struct {
	Extent
	// end is the number of the row after its last.
	end int
}

// NewSpool returns a spool that holds only its last page in memory.
func (f *File) NewSpool(columns []types.Type) *Spool {
	return &Spool{file: f, columns: columns, tail: vector.NewBatch(columns)}
}

// NewBuffer returns a spool that stays in memory for as long as it fits there, with some more bytes for each row.
func (f *File) NewBuffer(columns []types.Type, memory *task.Reservation, bytesPerRow int64) *Spool {
	s := f.NewSpool(columns)
	s.memory, s.bytesPerRow = memory, bytesPerRow
	return s
}

// Rows returns how many rows there are.
func (s *Spool) Rows() int { return s.rows }

// Pages returns how many pages have been written.
func (s *Spool) Pages() int { return len(s.pages) }

// FlatBytes returns the memory that the rows of those pages would take.
func (s *Spool) FlatBytes() int64 { return s.flatBytes }

// InMemory returns all rows, or nil if some are in the file.
func (s *Spool) InMemory() *vector.Batch {
	if len(s.pages) > 0 {
		return nil
	}
	return s.tail
}

// Append adds a copy of some rows.
func (s *Spool) Append(b *vector.Batch) error {
	s.tail.Append(b)
	return s.grown(b.Rows)
}

// AppendRows adds a copy of the given rows of b.
func (s *Spool) AppendRows(b *vector.Batch, rows vector.Selection) error {
	s.tail.AppendRows(b, rows)
	return s.grown(len(rows))
}

func (s *Spool) pageRows() int { return cmp.Or(s.file.budget.BatchRows, vector.BatchRows) }

func (s *Spool) grown(rows int) error {
	s.rows += rows
	switch {
	case s.memory != nil:
		if s.memory.Fit(s.tail.SizeBytes() + s.bytesPerRow*int64(s.rows)) {
			return nil
		}
		defer s.memory.Release()
		s.memory = nil
		return s.Finish()
	case s.tail.Rows < s.pageRows() && s.tail.FlatBytes() < pageBytes:
		return nil
	}
	return s.flush()
}

// Finish ends the writing.
func (s *Spool) Finish() error {
	if s.memory != nil {
		return nil
	}
	return s.Flush()
}

// Flush frees the memory of a spool's last page, by writing it however short it is.
func (s *Spool) Flush() error {
	err := s.flush()
	s.tail = vector.NewBatch(s.columns)
	return err
}

func (s *Spool) flush() error {
	rows, bytes := s.tail.Rows, s.tail.FlatBytes()
	pages := max(1, (rows+s.pageRows()-1)/s.pageRows(), bytes/(2*pageBytes))
	step := max((rows+pages-1)/pages, 1)
	for from := 0; from < rows; from += step {
		to := min(from+step, rows)
		s.file.encoded = s.tail.View(from, to).Encode(s.file.encoded[:0])
		written, err := s.file.Write(s.file.encoded)
		if err != nil {
			return err
		}
		s.pages = append(s.pages, page{written, s.rows - rows + to})
	}
	s.flatBytes += int64(bytes)
	s.tail.Reset()
	return nil
}

// loadedPage is a page in memory.
type loadedPage struct {
	rows    vector.Batch
	encoded []byte
}

func (s *Spool) load(number int, into *loadedPage) (err error) {
	if into.encoded, err = s.file.Read(s.pages[number].Extent, into.encoded); err != nil {
		return err
	}
	return into.rows.Decode(into.encoded)
}

// Cursor returns a function that gives the next batch, valid until its next call, or nil at the end.
func (s *Spool) Cursor() func() (*vector.Batch, error) {
	var current loadedPage
	next := 0
	return func() (*vector.Batch, error) {
		from := (next - len(s.pages)) * vector.BatchRows
		switch next++; {
		case from < 0:
			return &current.rows, s.load(next-1, &current)
		case from < s.tail.Rows:
			return s.tail.View(from, min(from+vector.BatchRows, s.tail.Rows)), nil
		}
		return nil, nil
	}
}
