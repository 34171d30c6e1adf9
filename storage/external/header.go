package external

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

// holdsNames reports whether the fields are the names of the columns.
func (r *textReader) holdsNames() bool {
	return r.count == len(r.columns) && slices.EqualFunc(r.fields, r.columns, func(field []byte, c inputColumn) bool {
		return bytes.EqualFold(bytes.TrimSpace(field), []byte(c.Name))
	})
}

// misplacesNames reports whether two columns or more are named in the place of others. One alone may be chance.
func (r *textReader) misplacesNames() bool {
	if r.count != len(r.columns) {
		return false
	}
	names := map[string]bool{}
	for _, field := range r.fields {
		names[foldedName(field)] = true
	}
	misplaced := 0
	for i, c := range r.columns {
		if name := strings.ToLower(c.Name); names[name] && foldedName(r.fields[i]) != name {
			misplaced++
		}
	}
	return misplaced > 1
}

func foldedName(field []byte) string { return strings.ToLower(string(bytes.TrimSpace(field))) }

func (r *textReader) readHeader() error {
	err := r.readLine()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if r.format.header != matchHeader {
		splits := r.split(r.line) == nil
		if r.afterTitle = len(r.columns) > 1 && (!splits || !r.holdsNames()); r.afterTitle && splits && r.misplacesNames() {
			return r.lineError(badData("the header has the columns in another order").
				WithHint("Fields are read by position. List the columns in the order of the file, after COPY's table or in the external table."))
		}
		return err
	}
	if err := r.split(r.line); err != nil {
		return r.lineError(err)
	}
	if r.count != len(r.columns) {
		return r.lineError(badData("wrong number of fields in header line: got %d, expected %d", r.count, len(r.columns)))
	}
	const mismatch = "column name mismatch in header line field %d: got "
	for i, c := range r.columns {
		if r.fields[i] == nil {
			return r.lineError(badData(mismatch+`null value ("%s"), expected "%s"`, i+1, r.format.null, c.Name))
		}
		if string(r.fields[i]) != c.Name {
			return r.lineError(badData(mismatch+`"%s", expected "%s"`, i+1, clip(r.fields[i], shownLineBytes), c.Name))
		}
	}
	return err
}
