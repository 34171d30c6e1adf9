package vector

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"troupe/sql/sqlerr"
)

// batchVersion names the layout that Batch.Encode writes. The row store holds it, so every
// later release must read it.
const batchVersion = 1

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = sqlerr.New(sqlerr.DataCorrupted, "encoded rows are damaged")
)

// Encode appends the batch in a form that describes itself:
//
//	version   one byte
//	rows      a uvarint
//	columns   a uvarint, then each as Vector.Encode writes it
//	checksum  CRC-32C of all the above, little-endian
func (b *Batch) Encode(dst []byte) []byte {
	start := len(dst)
	dst = binary.AppendUvarint(append(dst, batchVersion), uint64(b.Rows))
	dst = binary.AppendUvarint(dst, uint64(len(b.Cols)))
	for _, col := range b.Cols {
		dst = col.Encode(dst)
	}
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst[start:], castagnoli))
}

// Decode sets the batch to what Encode wrote, which must be all of src. It reuses the batch's
// vectors and shares src's bytes, so the batch is valid only while src is unchanged.
func (b *Batch) Decode(src []byte) error {
	end := len(src) - crc32.Size
	if end < 1 || crc32.Checksum(src[:end], castagnoli) != binary.LittleEndian.Uint32(src[end:]) {
		return errDamaged
	}
	if src[0] != batchVersion {
		return sqlerr.Unsupported("version %d of the batch format", src[0])
	}
	in := cursor{rest: src[1:end]}
	rows, columns := in.count(math.MaxInt32), in.count(end)
	b.Rows = 0
	b.resizeColumns(columns)
	for _, col := range b.Cols {
		var encoded Encoded
		if encoded.parse(&in, rows); in.failed {
			return errDamaged
		}
		encoded.Read(col, 0, rows)
	}
	if in.failed || len(in.rest) > 0 {
		return errDamaged
	}
	b.Rows = rows
	return nil
}

func (b *Batch) resizeColumns(n int) {
	b.Cols = b.Cols[:min(n, len(b.Cols))]
	for len(b.Cols) < n {
		b.Cols = append(b.Cols, nil)
	}
	for i, col := range b.Cols {
		if col == nil {
			b.Cols[i] = new(Vector)
		}
	}
}

// cursor reads encoded bytes. After a read fails, the rest give zeros.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) fail() { c.rest, c.failed = nil, true }

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.rest) {
		c.fail()
		return nil
	}
	taken := c.rest[:n:n]
	c.rest = c.rest[n:]
	return taken
}

// count reads a uvarint that is at most limit.
func (c *cursor) count(limit int) int {
	value, n := binary.Uvarint(c.rest)
	if n <= 0 || value > uint64(limit) {
		c.fail()
		return 0
	}
	c.rest = c.rest[n:]
	return int(value)
}

func (c *cursor) varint() int64 {
	value, n := binary.Varint(c.rest)
	if n <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[n:]
	return value
}
