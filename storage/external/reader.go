package external

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/sql/vector/format"
)

// batchBytes of input end a batch early, so that long rows do not multiply in memory.
const batchBytes = 16 << 20

// How much of a line, or of one value in a failing row, an error shows.
const (
	shownLineBytes  = 100
	shownValueBytes = 64
)

// Reader turns data into batches.
type Reader interface {
	// Read resets batch and fills it with from 1 to maxRows rows, or returns io.EOF if there are no more.
	// After any other error the batch is empty too, and the rows read so far should be discarded.
	Read(batch *vector.Batch, maxRows int) error
}

// Input is the data of a COPY, or some whole rows of a file of an external table.
type Input struct {
	Data io.Reader
	// File names the data in errors, unless it comes from the client.
	File     string
	External bool
	// Continues says that Lines lines of the file come before the data. They end in Ending, if that is known.
	Continues bool
	Lines     int64
	Ending    string
	// Rejects, if set, takes the rows of text or CSV that are malformed.
	Rejects *Rejects
}

// textReader is the Reader of text or CSV.
type textReader struct {
	input   Input
	format  Format
	table   string
	columns []inputColumn
	lines   lineReader
	splitter
	// line is the current line, or nil if it could not be cut.
	line []byte
	// badColumn names the column whose value has just been refused.
	badColumn string
	// needsHeader is set until that is read, and afterTitle from then to the first row if it did not have the columns' names.
	needsHeader, afterTitle bool
	// err is io.EOF or the first error, which every later Read repeats.
	err error
}

type inputColumn struct {
	Column
	parse                   func(out *vector.Vector, text []byte) error
	forceNull, forceNotNull bool
}

// NewReader returns a reader of rows for a table, whose name is for errors. It reads nothing yet.
func NewReader(in Input, f Format, table string, columns []Column) (Reader, error) {
	if err := f.CheckRead(columns); err != nil {
		return nil, err
	}
	source := in.Data
	if f.binary {
		return &binaryReader{format: f, source: bufio.NewReaderSize(source, 64<<10), table: table, columns: columns}, nil
	} else if f.encoding.Charmap != nil {
		source = f.encoding.NewDecoder().Reader(source)
	}
	r := &textReader{input: in, format: f, table: table, needsHeader: f.header != noHeader && !in.Continues}
	r.lines = lineReader{
		format: &r.format, source: source, started: in.Continues, number: in.Lines, ending: cmp.Or(f.newline, in.Ending),
		endsAtMarker: !in.External, countsAll: in.External, skipsStrays: in.Rejects != nil,
	}
	r.splitter = splitter{format: &r.format, fields: make([][]byte, 0, len(columns))}
	for _, c := range columns {
		r.columns = append(r.columns, inputColumn{c, format.TextReader(c.Type, f.Clock), f.forceNull.covers(c), f.forceNotNull.covers(c)})
	}
	return r, nil
}

func (r *textReader) Read(batch *vector.Batch, maxRows int) error {
	batch.Reset()
	if r.err == nil && r.needsHeader {
		r.needsHeader, r.err = false, r.readHeader()
	}
	for size := 0; r.err == nil && batch.Rows < maxRows && (size < batchBytes || batch.Rows == 0); size += len(r.line) {
		if r.err = r.readRow(batch); r.input.Rejects != nil {
			r.err = r.sift(batch, r.err)
		}
	}
	if r.err == nil || errors.Is(r.err, io.EOF) && batch.Rows > 0 {
		return nil
	}
	batch.Reset()
	return r.err
}

func (r *textReader) readLine() (err error) {
	r.line, err = r.lines.next()
	for err == nil && r.isBlank() {
		r.line, err = r.lines.next()
	}
	if r.count = 0; err == nil {
		err = r.checkEncoding(r.line)
	} else if errors.Is(err, io.EOF) {
		return io.EOF
	}
	if err != nil {
		return explain(err, r.encodingHint(err)).WithContext("%s", r.place())
	}
	return nil
}

// isBlank reports whether the line is no row. With one column it would be a value.
func (r *textReader) isBlank() bool {
	return len(r.columns) > 1 && (len(r.line) == 0 || r.line[0] == ' ' && r.format.delimiter != ' ' && len(bytes.TrimLeft(r.line, " ")) == 0)
}

// place says where the reader is, for an error's context.
func (r *textReader) place() string {
	if r.input.External {
		return fmt.Sprintf("External table %s, line %d of %s", r.table, r.lines.number, r.input.File)
	}
	return fmt.Sprintf("COPY %s, line %d", r.table, r.lines.number)
}

func (r *textReader) checkEncoding(line []byte) error {
	if r.lines.number == 1 && r.format.encoding.Charmap != nil && r.startsWithDecodedMark(line) {
		return badData(`the data is not in encoding "%v": it starts with the byte-order mark of UTF-8`, r.format.encoding.Charmap).WithHint("Use ENCODING 'UTF8'.")
	}
	// No single-byte encoding has the character that the decoder puts for a byte it lacks.
	if encoding := r.format.encoding.Charmap; encoding != nil && bytes.Contains(line, []byte(string(utf8.RuneError))) {
		return sqlerr.New(sqlerr.UntranslatableCharacter, `line has a byte that is no character in encoding "%v"`, encoding)
	}
	return types.CheckText(line)
}

func (r *textReader) startsWithDecodedMark(line []byte) bool {
	mark, err := r.format.encoding.Decode([]byte(byteOrderMark))
	return err == nil && bytes.HasPrefix(line, mark)
}

func (r *textReader) readRow(batch *vector.Batch) error {
	if err := r.readLine(); err != nil {
		return err
	}
	if err := r.split(r.line); err != nil {
		return r.lineError(err)
	}
	if r.afterTitle {
		if r.afterTitle = false; r.holdsNames() {
			return r.lineError(badData("the line after the header holds the column names"))
		}
	}
	for r.format.fillMissing && r.count < len(r.columns) {
		r.fields, r.count = append(r.fields, nil), r.count+1
	}
	if r.count > len(r.columns) && len(r.line) > 0 {
		return r.lineError(badData("extra data after last expected column"))
	}
	var violated *inputColumn
	for i, field := range r.fields {
		c := &r.columns[i]
		if field == nil && c.forceNotNull {
			field = []byte(r.format.null)
		} else if c.forceNull && string(field) == r.format.null {
			field = nil
		}
		if field == nil {
			batch.Cols[i].AppendNull()
			if c.NotNull && violated == nil {
				violated = c
			}
		} else if err := c.parse(batch.Cols[i], field); err != nil {
			r.badColumn = c.Name
			return explain(err, r.valueHint(c.Column, field)).
				WithContext(`%s, column %s: "%s"`, r.place(), c.Name, clip(field, shownLineBytes))
		}
	}
	if r.count < len(r.columns) {
		return r.lineError(badData(`missing data for column "%s"`, r.columns[r.count].Name))
	}
	if violated != nil {
		return r.lineError(r.nullViolation(violated.Name, batch))
	}
	batch.Rows++
	return nil
}

// nullViolation describes the row that follows the batch's complete ones.
func (r *textReader) nullViolation(column string, batch *vector.Batch) error {
	values := make([]string, len(r.columns))
	for i, c := range r.columns {
		values[i] = "null"
		if !batch.Cols[i].IsNull(batch.Rows) {
			values[i] = clip(format.Writer(c.Type, false, r.format.Clock.Zone)(nil, batch.Cols[i], batch.Rows), shownValueBytes)
		}
	}
	return sqlerr.New(sqlerr.NotNullViolation, `null value in column "%s" of relation "%s" violates not-null constraint`, column, r.table).
		WithDetail("Failing row contains (%s).", strings.Join(values, ", ")).About(sqlerr.Subject{Table: r.table, Column: column})
}

func (r *textReader) lineError(err error) error {
	return explain(err, r.layoutHint()).WithContext(`%s: "%s"`, r.place(), clip(r.line, shownLineBytes))
}

// clip shortens text to whole characters within limit bytes.
func clip(text []byte, limit int) string {
	if len(text) <= limit {
		return string(text)
	}
	return strings.ToValidUTF8(string(text[:limit]), "") + "..."
}
