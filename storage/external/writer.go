package external

import (
	"io"
	"strings"

	"troupe/sql/vector"
	"troupe/sql/vector/format"
)

// Writer turns batches into data, with one write to its target for each row.
type Writer interface {
	Write(*vector.Batch) error
	// Finish writes what follows the last row.
	Finish() error
}

// textWriter is the Writer of text or CSV.
type textWriter struct {
	format  Format
	target  io.Writer
	columns []outputColumn
	// special marks the bytes that call for an escape in text, or for quotes in CSV.
	special     [256]bool
	line, value []byte
	// err is set by a value that the format cannot hold.
	err error
}

type outputColumn struct {
	write      func(dst []byte, v *vector.Vector, row int) []byte
	forceQuote bool
}

// NewWriter returns a writer, and writes the header if the format has one.
func NewWriter(target io.Writer, f Format, columns []Column) (Writer, error) {
	if err := f.CheckWrite(columns); err != nil {
		return nil, err
	}
	if f.binary {
		return newBinaryWriter(target, f, columns), nil
	}
	w := &textWriter{format: f, target: target}
	special := controlBytes + `\`
	if f.csv {
		special = "\r\n" + string(f.quote)
	} else if f.escape == 0 {
		special = "\r\n"
	}
	for _, c := range append([]byte(special), f.delimiter) {
		w.special[c] = true
	}
	for _, c := range columns {
		w.columns = append(w.columns, outputColumn{format.Writer(c.Type, false, f.Clock.Zone), f.forceQuote.covers(c)})
	}
	if f.header == noHeader {
		return w, nil
	}
	for i, c := range columns {
		w.startField(i)
		w.appendValue([]byte(c.Name), false)
	}
	return w, w.endLine()
}

func (*textWriter) Finish() error { return nil }

func (w *textWriter) Write(batch *vector.Batch) error {
	for row := range batch.Rows {
		for i, c := range w.columns {
			w.startField(i)
			if batch.Cols[i].IsNull(row) {
				w.line = append(w.line, w.format.null...)
				continue
			}
			w.value = c.write(w.value[:0], batch.Cols[i], row)
			w.appendValue(w.value, c.forceQuote)
		}
		if err := w.endLine(); err != nil {
			return err
		}
	}
	return nil
}

func (w *textWriter) startField(i int) {
	if i > 0 {
		w.line = append(w.line, w.format.delimiter)
	}
}

func (w *textWriter) appendValue(value []byte, forceQuote bool) {
	f := &w.format
	switch special := w.hasSpecial(value); {
	case f.csv && (special || forceQuote || string(value) == f.null || len(w.columns) == 1 && string(value) == endMarker):
		w.appendQuoted(value)
	case special && f.escape == 0:
		w.err = badData("a value holds the delimiter or a line break, which ESCAPE 'OFF' cannot write")
	case special:
		w.appendEscaped(value)
	default:
		w.line = append(w.line, value...)
	}
}

func (w *textWriter) hasSpecial(value []byte) bool {
	for _, c := range value {
		if w.special[c] {
			return true
		}
	}
	return false
}

func (w *textWriter) appendQuoted(value []byte) {
	f := &w.format
	line := append(w.line, f.quote)
	for _, c := range value {
		if c == f.quote || c == f.escape {
			line = append(line, f.escape)
		}
		line = append(line, c)
	}
	w.line = append(line, f.quote)
}

func (w *textWriter) appendEscaped(value []byte) {
	for _, c := range value {
		if w.special[c] {
			w.line = append(w.line, '\\')
			if i := strings.IndexByte(controlBytes, c); i >= 0 {
				c = controlLetters[i]
			}
		}
		w.line = append(w.line, c)
	}
}

func (w *textWriter) endLine() (err error) {
	if w.err != nil {
		return w.err
	}
	line := append(w.line, '\n')
	w.line = line[:0]
	if line, err = w.format.encoding.Encode(line, 0); err == nil {
		_, err = w.target.Write(line)
	}
	return err
}
