// Package column keeps rows in immutable files, column by column. A file is a run of row groups;
// a row group has one chunk per column; a chunk is checksummed, has bounds, and can be filtered
// and read from any row on without being decoded as a whole. The package knows nothing of
// tables or transactions. docs/storage.md draws the layout.
package column

import (
	"encoding/binary"

	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// MaxRows is the most rows in a row group.
const MaxRows = 1 << 16

// A chunk's first byte is its encoding. The numbers are stored, so they never change.
const (
	// plain is followed by an encoded vector.
	plain = iota
	// dictionary is followed by the number of entries as a uvarint, the entries as an encoded
	// vector, and each row's code as another.
	dictionary
	// zlibbed and zstded are followed by the level, and one of the above after compression.
	zlibbed
	zstded
	// compacted is a plain or dictionary chunk as compact.go shrinks it. It may be compressed in turn.
	compacted
)

var errDamagedChunk = sqlerr.New(sqlerr.DataCorrupted, "chunk is damaged")

// Chunk is one column of one row group. It never changes, so it is safe for concurrent use,
// and vectors read from it stay valid for as long as they are held.
type Chunk struct {
	// values holds the rows or, if there is a dictionary, their codes.
	values     vector.Encoded
	dictionary *vector.Vector
	sizeBytes  int64
	// Compression is how the chunk is stored.
	Compression catalog.Compression
}

// NewChunk returns a chunk that holds a copy of v, which has at most MaxRows rows.
func NewChunk(v *vector.Vector) (*Chunk, error) {
	var e encoder
	data, _ := e.encode(nil, v)
	return parseChunk(data, v.Len())
}

// encoder holds the buffers that encoding reuses.
type encoder struct{ dictionary dictionaryBuilder }

// encode appends v as a chunk. It also returns a vector that has the same set of values as v,
// and perhaps fewer rows.
func (e *encoder) encode(dst []byte, v *vector.Vector) (grown []byte, values *vector.Vector) {
	d := &e.dictionary
	if !d.build(v) {
		return v.Encode(append(dst, plain)), v
	}
	dst = binary.AppendUvarint(append(dst, dictionary), uint64(d.entries.Len()))
	return d.codes.Encode(d.entries.Encode(dst)), &d.entries
}

func parseChunk(data []byte, rows int) (*Chunk, error) {
	data, compression, err := decompress(data)
	if err == nil && len(data) > 0 && data[0] == compacted {
		data, err = expand(data)
	}
	if err != nil || len(data) == 0 || data[0] > dictionary {
		return nil, errDamagedChunk
	}
	c := &Chunk{sizeBytes: int64(cap(data)), Compression: compression}
	rest := data[1:]
	if data[0] == dictionary {
		n, size := binary.Uvarint(rest)
		if size <= 0 || n > uint64(rows) {
			return nil, errDamagedChunk
		}
		var entries vector.Encoded
		if rest, err = entries.Parse(rest[size:], int(n)); err != nil {
			return nil, err
		}
		c.dictionary = new(vector.Vector)
		entries.Read(c.dictionary, 0, int(n))
		c.dictionary.HashEntries()
		c.sizeBytes += c.dictionary.SizeBytes()
	}
	if rest, err := c.values.Parse(rest, rows); err != nil || len(rest) > 0 {
		return nil, errDamagedChunk
	}
	if codes := &c.values.Words; c.dictionary != nil && (codes.Base != 0 || codes.Width > 2) {
		return nil, errDamagedChunk
	}
	return c, nil
}

// Words reports whether rows are ordered by their words, as ints and narrow numerics are,
// and gives the scale of the latter.
func (c *Chunk) Words() (scale int, ok bool) {
	v := &c.values
	return v.Scale, c.dictionary == nil && (v.Class == types.ClassInt || v.Class == types.ClassNumeric && !v.Wide)
}

// Dictionary returns the entries that rows refer to, or nil if the chunk has none. One entry
// may be NULL. Entries differ in their bytes, so two may still be equal as char(n).
func (c *Chunk) Dictionary() *vector.Vector { return c.dictionary }

// Read sets out to n rows, starting at from.
func (c *Chunk) Read(out *vector.Vector, from, n int) {
	if c.dictionary == nil {
		c.values.Read(out, from, n)
	} else {
		c.lookUp(out, from, n, nil)
	}
}

// ReadRows sets out to the given rows, which count from from.
func (c *Chunk) ReadRows(out *vector.Vector, from int, rows vector.Selection) {
	if c.dictionary == nil {
		c.values.ReadRows(out, from, rows)
	} else {
		c.lookUp(out, from, len(rows), rows)
	}
}

func (c *Chunk) lookUp(out *vector.Vector, from, n int, rows vector.Selection) {
	entries := c.dictionary
	out.Reset(n)
	out.ShareHeap(entries.Heap)
	out.Class, out.Dict, out.Codes = entries.Class, entries, vector.Resize(out.Codes, n)
	if codes := &c.values.Words; codes.Width == 1 {
		lookUpCodes(out.Words, out.Codes, entries.Words, vector.Lanes[uint8](codes)[from:], rows)
	} else {
		lookUpCodes(out.Words, out.Codes, entries.Words, vector.Lanes[uint16](codes)[from:], rows)
	}
	if entries.HasNulls() {
		nulls, isNull := vector.Resize(out.Nulls, n), entries.Nulls
		for i, code := range out.Codes[:len(nulls)] {
			nulls[i] = isNull[code]
		}
		out.Nulls = nulls
	}
}

func lookUpCodes[T uint8 | uint16](words []int64, codes []uint16, entries []int64, lanes []T, rows vector.Selection) {
	codes = codes[:len(words)]
	if rows == nil {
		for i, code := range lanes[:len(words)] {
			words[i], codes[i] = entries[code], uint16(code)
		}
		return
	}
	for i, row := range rows[:len(words)] {
		code := lanes[row]
		words[i], codes[i] = entries[code], uint16(code)
	}
}
