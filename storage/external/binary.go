package external

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/sql/vector/format"
)

// Binary data is a signature, flags and the length of an extension; then rows, each a count of fields and
// each field's length and bytes; and then a count of -1. A length of -1 is a NULL.
const binarySignature = "PGCOPY\n\xff\r\n\x00"

var errBinaryEnd = badData("unexpected EOF in COPY data")

// binaryReader turns binary data into batches.
type binaryReader struct {
	format  Format
	source  *bufio.Reader
	table   string
	columns []Column
	rows    int
	field   bytes.Buffer
	// err is io.EOF or the first error, which every later Read repeats.
	err error
}

func (r *binaryReader) Read(batch *vector.Batch, maxRows int) error {
	batch.Reset()
	if r.err == nil && r.rows == 0 {
		r.err = r.readHeader()
	}
	for r.err == nil && batch.Rows < maxRows && batch.FlatBytes() < batchBytes {
		r.err = r.readRow(batch)
	}
	if r.err == nil || errors.Is(r.err, io.EOF) && batch.Rows > 0 {
		return nil
	}
	batch.Reset()
	return r.err
}

// take returns the next bytes, which last until the next call. Memory grows only as they arrive, whatever a length claims.
func (r *binaryReader) take(n int) (data []byte, err error) {
	if n <= r.source.Size() {
		if data, err = r.source.Peek(n); err == nil {
			_, err = r.source.Discard(n)
		}
	} else {
		r.field.Reset()
		_, err = io.CopyN(&r.field, r.source, int64(n))
		data = r.field.Bytes()
	}
	if errors.Is(err, io.EOF) {
		return nil, errBinaryEnd
	}
	return data, err
}

func (r *binaryReader) readHeader() error {
	header, err := r.take(len(binarySignature) + 8)
	if errors.Is(err, errBinaryEnd) || err == nil && !bytes.HasPrefix(header, []byte(binarySignature)) {
		return badData("COPY file signature not recognized")
	} else if err != nil {
		return err
	}
	flags, extension := binary.BigEndian.Uint32(header[len(binarySignature):]), int32(binary.BigEndian.Uint32(header[len(binarySignature)+4:]))
	if flags>>16 != 0 || extension < 0 || extension > MaxLineBytes {
		return badData("unrecognized critical flags, or a wrong length, in COPY file header")
	}
	_, err = r.take(int(extension))
	return err
}

func (r *binaryReader) readRow(batch *vector.Batch) error {
	// As in PostgreSQL, the data may end without its trailer.
	if _, err := r.source.Peek(1); err != nil {
		return err
	}
	r.rows++
	head, err := r.take(2)
	if err != nil {
		return err
	}
	switch count := int(int16(binary.BigEndian.Uint16(head))); {
	case count == -1:
		if _, err = r.source.Peek(1); err == nil {
			err = badData("received copy data after EOF marker")
		}
		return err
	case count != len(r.columns):
		return badData("row field count is %d, expected %d", count, len(r.columns)).WithContext("COPY %s, line %d", r.table, r.rows)
	}
	for i, c := range r.columns {
		value, err := r.readField(c.Type)
		if err != nil {
			return sqlerr.From(err).WithContext("COPY %s, line %d, column %s", r.table, r.rows, c.Name)
		}
		batch.Cols[i].AppendValue(value)
	}
	batch.Rows++
	return nil
}

func (r *binaryReader) readField(t types.Type) (types.Value, error) {
	head, err := r.take(4)
	if err != nil {
		return types.Null, err
	}
	switch length := int(int32(binary.BigEndian.Uint32(head))); {
	case length == -1:
		return types.Null, nil
	case length < 0:
		return types.Null, badData("invalid field size")
	case length > MaxLineBytes:
		return types.Null, sqlerr.New(sqlerr.ProgramLimitExceeded, "a field is longer than %d MiB", MaxLineBytes>>20)
	default:
		data, err := r.take(length)
		if err != nil {
			return types.Null, err
		}
		return r.format.encoding.ParseBinary(t, data)
	}
}

// binaryWriter turns batches into binary data. The header goes with the first row, as clients expect.
type binaryWriter struct {
	format  Format
	target  io.Writer
	columns []Column
	writers []func(dst []byte, v *vector.Vector, row int) []byte
	pending []byte
}

func newBinaryWriter(target io.Writer, f Format, columns []Column) *binaryWriter {
	w := &binaryWriter{format: f, target: target, columns: columns, pending: slices.Concat([]byte(binarySignature), make([]byte, 8))}
	for _, c := range columns {
		w.writers = append(w.writers, format.Writer(c.Type, true, f.Clock.Zone))
	}
	return w
}

func (w *binaryWriter) Write(batch *vector.Batch) (err error) {
	for row := 0; row < batch.Rows && err == nil; row++ {
		w.pending = binary.BigEndian.AppendUint16(w.pending, uint16(len(w.writers)))
		for i, write := range w.writers {
			if w.pending = append(w.pending, 0xff, 0xff, 0xff, 0xff); batch.Cols[i].IsNull(row) {
				continue
			}
			at := len(w.pending)
			if w.pending, err = w.format.encoding.EncodeValue(write(w.pending, batch.Cols[i], row), at, w.columns[i].Type, true); err != nil {
				return err
			}
			binary.BigEndian.PutUint32(w.pending[at-4:], uint32(len(w.pending)-at))
		}
		_, err = w.target.Write(w.pending)
		w.pending = w.pending[:0]
	}
	return err
}

func (w *binaryWriter) Finish() error {
	_, err := w.target.Write(append(w.pending, 0xff, 0xff))
	return err
}
