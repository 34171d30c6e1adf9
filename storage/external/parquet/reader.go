// Package parquet reads and writes Parquet files whose columns are flat. Columns are matched by name.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/external"
)

// Request says what to read of a file.
type Request struct {
	Name    string
	Data    io.ReaderAt
	Size    int64
	Columns []external.Column
	Clock   types.Clock
	// Takes picks row groups by their numbers.
	Takes func(group int) bool
	// MayMatch is given the least and the greatest value of a column in a row group, and reports whether its rows may be wanted.
	MayMatch func(column int, bounds *vector.Vector) bool
}

// Reader is an external.Reader. It touches no byte of the other columns, or of the row groups that it skips.
type Reader struct {
	request Request
	data    *watched
	file    *parquet.File
	columns []*column
	// left counts the rows of the group before next that have yet to be read.
	next   int
	left   int64
	values []parquet.Value
}

// watched remembers why a read has failed, which the library does not always pass on.
type watched struct {
	io.ReaderAt
	err error
}

func (w *watched) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.ReaderAt.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) && offset >= 0 {
		w.err = err
	}
	return n, err
}

type column struct {
	external.Column
	decoder
	index  int
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
}

// Open reads a file's footer.
func Open(request Request) (_ *Reader, err error) {
	const allBuffers, leastBuffer, mostBuffer = 32 << 20, 64 << 10, 4 << 20
	r := &Reader{request: request, data: &watched{ReaderAt: request.Data}, values: make([]parquet.Value, vector.BatchRows)}
	defer r.explain(&err)
	r.file, err = parquet.OpenFile(r.data, request.Size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.ReadBufferSize(min(max(allBuffers/(len(request.Columns)+1), leastBuffer), mostBuffer)))
	if err != nil {
		return nil, err
	}
	for _, wanted := range request.Columns {
		stored, err := r.find(wanted.Name)
		if err != nil {
			return nil, err
		}
		c := &column{Column: wanted, index: stored.Index()}
		if c.decoder, err = newDecoder(stored, wanted.Type, request.Clock); err != nil {
			return nil, err
		}
		r.columns = append(r.columns, c)
	}
	return r, nil
}

// explain names the file in an error. The library panics on some damaged files.
func (r *Reader) explain(err *error) {
	if reason := recover(); reason != nil {
		*err = fmt.Errorf("%v", reason)
	}
	own, isOwn := errors.AsType[*sqlerr.Error](*err)
	switch {
	case r.data.err != nil:
		*err = r.data.err
	case isOwn:
		*err = own.WithContext("Parquet file %s%s", r.request.Name, own.Context)
	case *err != nil:
		*err = sqlerr.New(sqlerr.BadCopyFileFormat, "\"%s\" is not a whole Parquet file: %s", r.request.Name, strings.ToValidUTF8((*err).Error(), "?"))
	}
}

// find takes the column of a name, or else the only one that differs from it in case.
func (r *Reader) find(name string) (*parquet.Column, error) {
	var names []string
	var alike []*parquet.Column
	for _, stored := range r.file.Root().Columns() {
		if names = append(names, stored.Name()); strings.EqualFold(stored.Name(), name) {
			alike = append(alike, stored)
		}
	}
	if len(alike) > 1 {
		alike = slices.DeleteFunc(alike, func(stored *parquet.Column) bool { return stored.Name() != name })
	}
	if len(alike) != 1 {
		return nil, sqlerr.New(sqlerr.UndefinedColumn, "\"%s\" has no single column named \"%s\"", r.request.Name, name).WithDetail("Its columns are %.1000q.", strings.Join(names, ", "))
	}
	return alike[0], nil
}

// Read is that of external.Reader.
func (r *Reader) Read(batch *vector.Batch, maxRows int) error {
	batch.Reset()
	if err := r.fill(batch, maxRows); err != nil || batch.Rows > 0 {
		return err
	}
	return io.EOF
}

func (r *Reader) fill(batch *vector.Batch, maxRows int) (err error) {
	defer r.explain(&err)
	for groups := r.file.RowGroups(); r.left <= 0; r.next++ {
		if r.Close(); r.next == len(groups) {
			return nil
		} else if group := groups[r.next]; r.request.Takes(r.next) && r.mayMatch(group) {
			r.left = group.NumRows()
			for _, c := range r.columns {
				c.pages = group.ColumnChunks()[c.index].Pages()
			}
		}
	}
	rows := int(min(r.left, int64(maxRows), int64(len(r.values))))
	for i, c := range r.columns {
		if err := c.read(batch.Cols[i], r.values[:rows]); err != nil {
			return err
		}
	}
	batch.Rows, r.left = rows, r.left-int64(rows)
	return nil
}

func (r *Reader) mayMatch(group parquet.RowGroup) bool {
	for i, c := range r.columns {
		if !c.keepsOrder {
			continue
		}
		least, greatest, known := group.ColumnChunks()[c.index].(*parquet.FileColumnChunk).Bounds()
		if bounds := vector.New(c.Type.Class()); known && c.add(bounds, least) == nil && c.add(bounds, greatest) == nil && !r.request.MayMatch(i, bounds) {
			return false
		}
	}
	return true
}

// read appends as many values as fit in a buffer.
func (c *column) read(out *vector.Vector, buffer []parquet.Value) (err error) {
	for len(buffer) > 0 {
		if c.page == nil {
			if c.page, err = c.pages.ReadPage(); err != nil {
				return fmt.Errorf("column %s: %w", c.Name, err)
			}
			c.values = c.page.Values()
		}
		n, err := c.values.ReadValues(buffer)
		for _, value := range buffer[:n] {
			if value.IsNull() {
				out.AppendNull()
			} else if err := c.add(out, value); err != nil {
				return sqlerr.From(err).WithContext(", column %s", c.Name)
			}
		}
		if buffer = buffer[n:]; errors.Is(err, io.EOF) {
			c.releasePage()
		} else if err != nil {
			return err
		} else if n == 0 {
			return io.ErrNoProgress
		}
	}
	return nil
}

func (c *column) releasePage() {
	if c.page != nil {
		parquet.Release(c.page)
		c.page = nil
	}
}

// Close frees the buffers of the current row group.
func (r *Reader) Close() {
	for _, c := range r.columns {
		if c.releasePage(); c.pages != nil {
			_ = c.pages.Close() // It only returns buffers.
			c.pages = nil
		}
	}
}
