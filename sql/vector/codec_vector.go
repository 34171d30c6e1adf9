package vector

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"troupe/sql/types"
)

// The flags of an encoded vector.
const (
	encodedNulls = 1 << iota
	encodedWide
	encodedFlags = encodedNulls | encodedWide
)

// Encode appends the vector, without its hints and its length. Batches and column files embed
// this layout, so a change to it needs a new version of both.
//
//	class  one byte
//	flags  one byte: 1 has NULLs, 2 is a wide numeric
//	scale  a uvarint, for numerics only
//	nulls  a bit per row, lowest first, if it has NULLs
//	words  a Packed; for spans, of one more offset than rows, followed by the rows' bytes
func (v *Vector) Encode(dst []byte) []byte {
	var flags byte
	if slices.Contains(v.Nulls, true) {
		flags |= encodedNulls
	}
	if v.Wide {
		flags |= encodedWide
	}
	dst = append(dst, byte(v.Class), flags)
	if v.Class == types.ClassNumeric {
		dst = binary.AppendUvarint(dst, uint64(v.Scale))
	}
	if flags&encodedNulls != 0 {
		dst = appendBitmap(dst, v.Nulls)
	}
	if v.HasSpans() {
		return v.packSpans(dst)
	}
	return v.packWords(dst)
}

func appendBitmap(dst []byte, flags []bool) []byte {
	for eight := range slices.Chunk(flags, 8) {
		var b byte
		for i, flag := range eight {
			var bit byte
			if flag {
				bit = 1
			}
			b |= bit << (i & 7)
		}
		dst = append(dst, b)
	}
	return dst
}

// Encoded is a vector in the form that Encode wrote, from which any rows can be read.
// It shares those bytes, and never changes.
type Encoded struct {
	Class types.Class
	Scale int
	Wide  bool
	// Nulls has a bit set for each NULL, or is nil if there is none.
	Nulls []byte
	// Words holds the words, or the offsets of spans.
	Words Packed
	heap  []byte
}

// Parse sets e to the vector of so many rows at the start of src, and returns what follows it.
func (e *Encoded) Parse(src []byte, rows int) (rest []byte, err error) {
	in := cursor{rest: src}
	if e.parse(&in, rows); in.failed {
		return nil, errDamaged
	}
	return in.rest, nil
}

func (e *Encoded) parse(in *cursor, rows int) {
	*e = Encoded{Class: types.Class(in.count(int(types.LastClass)))}
	flags := in.count(encodedFlags)
	if e.Class == types.ClassNumeric {
		e.Scale, e.Wide = in.count(types.MaxScale), flags&encodedWide != 0
	}
	if flags&encodedNulls != 0 {
		e.Nulls = in.take((rows + 7) / 8)
	}
	if !e.HasSpans() {
		e.Words.parse(in, rows)
		return
	}
	e.Words.parse(in, rows+1)
	e.heap = in.take(e.Words.heapBytes())
}

// StoredBytes returns the size of the lanes, and of the bytes after them, with which the vector ends.
func (e *Encoded) StoredBytes() (lanes, heap int) {
	if len(e.Words.data) == 0 || &e.Words.data[0] == &zeroLanes[0] {
		return 0, len(e.heap)
	}
	return len(e.Words.data), len(e.heap)
}

// HasSpans reports whether Words holds offsets.
func (e *Encoded) HasSpans() bool { return e.Class > types.ClassNumeric || e.Wide }

// Read sets out to n rows, starting at from.
func (e *Encoded) Read(out *Vector, from, n int) {
	e.readWords(out, from, n, nil)
	if e.Nulls == nil {
		return
	}
	for at := from &^ 7; at < from+n; at += 8 {
		for set := e.Nulls[at/8]; set != 0; set &= set - 1 {
			if i := at + bits.TrailingZeros8(set) - from; i >= 0 && i < n {
				out.SetNull(i)
			}
		}
	}
}

// ReadRows sets out to the given rows, which count from from.
func (e *Encoded) ReadRows(out *Vector, from int, rows Selection) {
	e.readWords(out, from, len(rows), rows)
	if e.Nulls == nil {
		return
	}
	for i, row := range rows {
		if at := uint(from) + uint(row); e.Nulls[at/8]>>(at%8)&1 != 0 {
			out.SetNull(i)
		}
	}
}

func (e *Encoded) readWords(out *Vector, from, n int, rows Selection) {
	out.Reset(n)
	out.Class, out.Scale, out.Wide = e.Class, e.Scale, e.Wide
	switch e.Words.Width {
	case 1:
		readLanes[uint8](e, out, from, rows)
	case 2:
		readLanes[uint16](e, out, from, rows)
	case 4:
		readLanes[uint32](e, out, from, rows)
	case 8:
		readLanes[uint64](e, out, from, rows)
	}
}

func readLanes[T Lane](e *Encoded, out *Vector, from int, rows Selection) {
	lanes := Lanes[T](&e.Words)[from:]
	if e.HasSpans() {
		out.ShareHeap(e.heap)
		unpackSpans(out.Words, lanes, rows)
	} else {
		unpack(out.Words, lanes, e.Words.Base, rows)
	}
}
