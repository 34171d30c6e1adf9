package column

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"troupe/sql/types"
)

// A file is its chunks, its footer and a trailer of four little-endian 32-bit fields:
// the footer's length, the version, the CRC-32C of the footer and those two, and the magic.
const (
	fileVersion  = 1
	fileMagic    = "TRPC"
	trailerBytes = 16
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// chunkInfo is the footer's entry for a chunk.
type chunkInfo struct {
	offset, length int64
	checksum       uint32
	bounds         Bounds
}

// appendFooter appends the footer and the trailer. The footer is all uvarints: the column ids
// and then the groups, each list after its length. Chunks lie end to end, in the same order.
func (f *File) appendFooter(dst []byte) []byte {
	start := len(dst)
	put := func(numbers ...uint64) {
		for _, n := range numbers {
			dst = binary.AppendUvarint(dst, n)
		}
	}
	put(uint64(len(f.ColumnIDs)))
	for _, id := range f.ColumnIDs {
		put(uint64(id))
	}
	put(uint64(len(f.Groups)))
	for _, group := range f.Groups {
		put(uint64(group.Rows), group.FirstRowID)
		for _, chunk := range group.chunks {
			b := chunk.bounds
			put(uint64(chunk.length), uint64(chunk.checksum), uint64(b.Nulls), uint64(count(b.Known)))
			for _, value := range []types.Value{b.Min, b.Max} {
				put(uint64(value.Word), uint64(len(value.Bytes)))
				dst = append(dst, value.Bytes...)
			}
		}
	}
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(dst)-start))
	dst = binary.LittleEndian.AppendUint32(dst, fileVersion)
	dst = binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst[start:], castagnoli))
	return append(dst, fileMagic...)
}

// parseFooter sets the columns and groups, and reports whether they fit a file whose chunks
// take chunkBytes.
func (f *File) parseFooter(footer []byte, chunkBytes int64) bool {
	in := footerReader{rest: footer}
	f.ColumnIDs = make([]uint32, in.number(uint64(len(footer))))
	for i := range f.ColumnIDs {
		f.ColumnIDs[i] = uint32(in.number(math.MaxUint32))
	}
	var offset int64
	for n := in.number(uint64(len(footer))); n > 0 && !in.failed; n-- {
		group := f.addGroup(int(in.number(MaxRows)), in.number(math.MaxUint64))
		for i := range group.chunks {
			chunk := &group.chunks[i]
			chunk.offset, chunk.length = offset, int64(in.number(uint64(chunkBytes-offset)))
			chunk.checksum = uint32(in.number(math.MaxUint32))
			chunk.bounds = Bounds{Nulls: int(in.number(MaxRows)), Known: in.number(1) == 1, Min: in.value(), Max: in.value()}
			offset += chunk.length
		}
	}
	return !in.failed && len(in.rest) == 0 && offset == chunkBytes
}

// footerReader reads a footer's fields. After a read fails, the rest give zeros.
type footerReader struct {
	rest   []byte
	failed bool
}

func (r *footerReader) number(limit uint64) uint64 {
	value, n := binary.Uvarint(r.rest)
	if n <= 0 || value > limit {
		r.rest, r.failed = nil, true
		return 0
	}
	r.rest = r.rest[n:]
	return value
}

func (r *footerReader) value() types.Value {
	word, length := r.number(math.MaxUint64), r.number(math.MaxUint64)
	if length > uint64(len(r.rest)) {
		r.rest, r.failed = nil, true
		return types.Value{}
	}
	value := types.Value{Word: int64(word), Bytes: string(r.rest[:length])}
	r.rest = r.rest[length:]
	return value
}
