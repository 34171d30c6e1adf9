package pgwire

import (
	"context"
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgproto3/v2"

	"troupe/sql/charset"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
)

const (
	// flushBytes is how much output gathers before it is sent unasked.
	flushBytes = 64 << 10
	// maxRowBytes is the largest message that PostgreSQL's clients expect.
	maxRowBytes = 1<<30 - 2
)

var errRowTooLarge = sqlerr.New(sqlerr.ProgramLimitExceeded, "row is too large to send").
	WithDetail("A row must be smaller than 1 GiB.")

// output gathers messages for the client. Only whole messages enter it, and an interrupted
// flush keeps what is unsent, so an error can follow at any time.
type output struct {
	socket   socket
	pending  []byte
	encoding charset.Encoding
}

func (out *output) send(m pgproto3.BackendMessage) {
	extended, err := m.Encode(out.pending)
	if err != nil {
		out.socket.end(sqlerr.New(sqlerr.ProgramLimitExceeded, "cannot send a message: %v", err))
		return
	}
	out.pending = extended
}

func (out *output) flush(ctx context.Context) error {
	if len(out.pending) == 0 {
		return nil
	}
	n, err := out.socket.write(ctx, out.pending)
	out.pending = out.pending[:copy(out.pending, out.pending[n:])]
	return err
}

func (out *output) flushIfFull(ctx context.Context) error {
	if len(out.pending) < flushBytes {
		return nil
	}
	return out.flush(ctx)
}

// shrink drops a buffer that a large row has grown.
func (out *output) shrink() {
	if len(out.pending) == 0 && cap(out.pending) > keptBufferBytes {
		out.pending = nil
	}
}

// valueWriter appends a value that is not NULL.
type valueWriter = func(dst []byte, v *vector.Vector, row int) []byte

// sendRow formats a DataRow in place, which saves the copy that pgproto3 would need.
func (out *output) sendRow(p *portal) (err error) {
	start, writers, batch, row := len(out.pending), p.writers, p.batch, p.row
	b := binary.BigEndian.AppendUint16(append(out.pending, 'D', 0, 0, 0, 0), uint16(len(writers)))
	for i, write := range writers {
		b = append(b, 0xff, 0xff, 0xff, 0xff) // The length of a NULL.
		if column := batch.Cols[i]; !column.IsNull(row) {
			at := len(b)
			if b = write(b, column, row); len(b)-start > maxRowBytes {
				return errRowTooLarge
			} else if out.encoding.Charmap != nil {
				if b, err = out.encoding.EncodeValue(b, at, p.columns[i].Type, p.isBinary(i)); err != nil {
					return err
				}
			}
			binary.BigEndian.PutUint32(b[at-4:], uint32(len(b)-at))
		}
	}
	binary.BigEndian.PutUint32(b[start+1:], uint32(len(b)-start-1))
	out.pending = b
	return nil
}

// sendDescription describes a result, whose formats are one per column, or nil for text.
func (out *output) sendDescription(columns []Column, formats []int16) {
	if columns == nil {
		out.send(&pgproto3.NoData{})
		return
	}
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, column := range columns {
		fields[i] = pgproto3.FieldDescription{
			Name:                 []byte(out.encoding.Message(column.Name)),
			TableOID:             column.Origin.Relation,
			TableAttributeNumber: column.Origin.Number,
			DataTypeOID:          uint32(column.Type.OID),
			DataTypeSize:         column.Type.Size(),
			TypeModifier:         column.Type.Mod,
		}
		if formats != nil {
			fields[i].Format = formats[i]
		}
	}
	out.send(&pgproto3.RowDescription{Fields: fields})
}

// errorResponse returns the message for an error whose offset points into source.
func (out *output) errorResponse(severity string, e *sqlerr.Error, source string) *pgproto3.ErrorResponse {
	m := &pgproto3.ErrorResponse{
		Severity:            severity,
		SeverityUnlocalized: severity,
		Code:                string(e.Code),
		Message:             out.cleanText(e.Message),
		Detail:              out.cleanText(e.Detail),
		Hint:                out.cleanText(e.Hint),
		Where:               out.cleanText(e.Context),
		SchemaName:          out.cleanText(e.Subject.Schema),
		TableName:           out.cleanText(e.Subject.Table),
		ColumnName:          out.cleanText(e.Subject.Column),
		DataTypeName:        out.cleanText(e.Subject.DataType),
		ConstraintName:      out.cleanText(e.Subject.Constraint),
		Routine:             e.Routine,
	}
	if e.Offset > 0 && e.Offset <= len(source)+1 {
		m.Position = int32(utf8.RuneCountInString(source[:e.Offset-1])) + 1
	}
	return m
}

// cleanText makes any bytes safe as a protocol string, which a NUL would end early.
func (out *output) cleanText(s string) string {
	return out.encoding.Message(strings.ReplaceAll(strings.ToValidUTF8(s, "?"), "\x00", "?"))
}
