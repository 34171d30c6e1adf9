package column

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"troupe/sql/vector"
)

// This file shrinks a chunk for the disk. Lanes of whole bytes are what scans want, so reading restores the chunk's very bytes,
// and the cache keeps those. The compact form is the chunk's size, and then its sections, each with its kind and size first.

// The kinds of section. The numbers are stored, so they never change.
const (
	verbatim = iota
	// squeezed is followed by the size of a zstd frame, and that frame.
	squeezed
	// bitPacked is followed by the width of a lane, a divisor of all lanes, and blocks of blockLanes.
	bitPacked
)

const (
	blockLanes = 1024
	// maxPackedBits lets one unaligned word hold a value wherever it starts.
	maxPackedBits = 56
	// differences, in a block's count of bits, says that it holds the step from each lane to the next.
	differences = 0x80
	// minSqueezedBytes is the size of the smallest text that is worth compressing.
	minSqueezedBytes = 1 << 10
	// maxChunkBytes bounds what a damaged size can allocate.
	maxChunkBytes = 1 << 33
)

var textEncoder = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20)) // The options are valid.
	return encoder
})

// compactor holds the buffers that compacting reuses.
type compactor struct {
	out []byte
	// rest is the part of the chunk that is in no section yet.
	rest    []byte
	squeeze bool
}

// compact returns a plain or dictionary chunk of some rows in its compact form, valid until the next call. Text is compressed if asked.
func (c *compactor) compact(chunk []byte, rows int, squeeze bool) []byte {
	c.out, c.rest, c.squeeze = binary.AppendUvarint(append(c.out[:0], compacted), uint64(len(chunk))), chunk, squeeze
	next := chunk[1:]
	if chunk[0] == dictionary {
		entries, size := binary.Uvarint(next)
		next = c.addVector(next[size:], int(entries))
	}
	c.addVector(next, rows)
	if c.addVerbatim(len(c.rest)); len(c.out) >= len(chunk) {
		return chunk
	}
	return c.out
}

// addVector takes in all up to the end of the vector that starts some bytes, and returns what follows it.
func (c *compactor) addVector(encoded []byte, rows int) (after []byte) {
	var v vector.Encoded
	after, _ = v.Parse(encoded, rows) // It has just been encoded.
	lanes, text := v.StoredBytes()
	c.addVerbatim(len(c.rest) - len(after) - text - lanes)
	switch v.Words.Width {
	case 1:
		addLanes[uint8](c, &v.Words, lanes)
	case 2:
		addLanes[uint16](c, &v.Words, lanes)
	case 4:
		addLanes[uint32](c, &v.Words, lanes)
	default:
		addLanes[uint64](c, &v.Words, lanes)
	}
	if c.squeeze && text >= minSqueezedBytes {
		start := len(c.out)
		c.out = append(c.begin(squeezed, text), make([]byte, 8)...)
		frame := len(c.out)
		c.out = textEncoder().EncodeAll(c.rest[:text], c.out)
		binary.LittleEndian.PutUint64(c.out[frame-8:], uint64(len(c.out)-frame))
		if len(c.out)-frame < text-text/8 {
			c.rest = c.rest[text:]
		} else {
			c.out = c.out[:start]
		}
	}
	return after
}

func (c *compactor) begin(kind byte, size int) []byte {
	return binary.AppendUvarint(append(c.out, kind), uint64(size))
}

func (c *compactor) addVerbatim(size int) {
	if size > 0 {
		c.out, c.rest = append(c.begin(verbatim, size), c.rest[:size]...), c.rest[size:]
	}
}

// commonDivisor finds the zeros that whole amounts and whole seconds end in.
func commonDivisor[T vector.Lane](lanes []T) uint64 {
	for _, divisor := range []uint64{1_000_000, 1000, 100, 10} {
		if !slices.ContainsFunc(lanes, func(lane T) bool { return uint64(lane)%divisor != 0 }) {
			return divisor
		}
	}
	return 1
}

func addLanes[T vector.Lane](c *compactor, p *vector.Packed, size int) {
	if size == 0 {
		return
	}
	lanes := vector.Lanes[T](p)
	divisor := commonDivisor(lanes)
	c.out, c.rest = binary.AppendUvarint(append(c.begin(bitPacked, size), byte(p.Width)), divisor), c.rest[size:]
	var buffer [blockLanes]uint64
	for block := range slices.Chunk(lanes, blockLanes) {
		values := buffer[:len(block)]
		for i, lane := range block {
			values[i] = uint64(lane)
		}
		for i := 0; divisor > 1 && i < len(values); i++ {
			values[i] /= divisor
		}
		c.out = appendBlock(c.out, values)
	}
}

// appendBlock appends a count of bits, the least value as a varint, and each value's distance from it. It changes the values.
// For differences the first value comes after the least step. All arithmetic wraps.
func appendBlock(dst []byte, values []uint64) []byte {
	lo, hi, loStep, hiStep := values[0], values[0], int64(math.MaxInt64), int64(math.MinInt64)
	for i, value := range values[1:] {
		step := int64(value - values[i])
		lo, hi, loStep, hiStep = min(lo, value), max(hi, value), min(loStep, step), max(hiStep, step)
	}
	width := bits.Len64(hi - lo)
	if stepWidth := bits.Len64(uint64(hiStep - loStep)); stepWidth < min(width, maxPackedBits) && len(values) > 1 {
		dst = binary.AppendUvarint(binary.AppendVarint(append(dst, byte(stepWidth)|differences), loStep), values[0])
		for i := range values[1:] {
			values[i] = values[i+1] - values[i]
		}
		values, width, lo = values[:len(values)-1], stepWidth, uint64(loStep)
	} else {
		if width > maxPackedBits {
			width = 64
		}
		dst = binary.AppendVarint(append(dst, byte(width)), int64(lo))
	}
	start, size := len(dst), (len(values)*width+7)/8
	dst = slices.Grow(dst, size+8)
	out, held, filled := dst[start:start+size+8], uint64(0), uint(0)
	for _, value := range values {
		held |= (value - lo) << (filled & 63)
		binary.LittleEndian.PutUint64(out, held)
		filled += uint(width)
		out, held, filled = out[filled/8:], held>>(filled&^7), filled%8
	}
	return dst[:start+size]
}

// expander reads a compact chunk. After a read fails, the rest give zeros.
type expander struct {
	rest   []byte
	failed bool
}

func (e *expander) take(n uint64) (taken []byte) {
	if e.failed = e.failed || n > uint64(len(e.rest)); !e.failed {
		taken, e.rest = e.rest[:n], e.rest[n:]
	}
	return taken
}

func (e *expander) byte() byte {
	if taken := e.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

func (e *expander) uvarint() uint64 {
	value, n := binary.Uvarint(e.rest)
	e.failed = e.failed || n <= 0
	e.take(uint64(max(n, 0)))
	return value
}

func (e *expander) varint() uint64 {
	zigzag := e.uvarint()
	return zigzag>>1 ^ -(zigzag & 1)
}

// expand is the inverse of compact.
func expand(data []byte) ([]byte, error) {
	e := expander{rest: data[1:]}
	total := e.uvarint()
	if total > maxChunkBytes {
		return nil, errDamagedChunk
	}
	chunk := make([]byte, 0, total)
	for len(e.rest) > 0 && !e.failed {
		kind, size := e.byte(), e.uvarint()
		if size > total-uint64(len(chunk)) {
			return nil, errDamagedChunk
		}
		section := chunk[len(chunk):][:size:size]
		switch chunk = chunk[:len(chunk)+int(size)]; kind {
		case verbatim:
			copy(section, e.take(size))
		case squeezed:
			e.unsqueeze(section)
		case bitPacked:
			e.unpack(section)
		default:
			e.failed = true
		}
	}
	if e.failed || uint64(len(chunk)) != total {
		return nil, errDamagedChunk
	}
	return chunk, nil
}

func (e *expander) unsqueeze(section []byte) {
	if size := e.take(8); size != nil {
		text, err := zstdDecoder().DecodeAll(e.take(binary.LittleEndian.Uint64(size)), section[:0])
		if e.failed = e.failed || err != nil || len(text) != len(section); !e.failed && len(text) > 0 && &text[0] != &section[0] {
			copy(section, text)
		}
	}
}

func (e *expander) unpack(section []byte) {
	switch width, divisor := e.byte(), e.uvarint(); {
	case bits.OnesCount8(width) != 1 || width > 8 || len(section)%int(width) != 0:
		e.failed = true
	case width == 1:
		unpackBlocks(e, section, divisor)
	case width == 2:
		unpackBlocks(e, vector.AsLanes[uint16](section), divisor)
	case width == 4:
		unpackBlocks(e, vector.AsLanes[uint32](section), divisor)
	default:
		unpackBlocks(e, vector.AsLanes[uint64](section), divisor)
	}
}

func unpackBlocks[T vector.Lane](e *expander, lanes []T, divisor uint64) {
	// The last value of a block is read as a whole word too.
	var padded [8*blockLanes + 8]byte
	for block := range slices.Chunk(lanes, blockLanes) {
		form, least, value := e.byte(), e.varint(), uint64(0)
		width := uint(form &^ differences)
		if form&differences != 0 {
			value = e.uvarint()
			block[0], block = T(value*divisor), block[1:]
		}
		if e.failed = e.failed || width > maxPackedBits && width != 64; e.failed {
			return
		}
		copy(padded[:], e.take(uint64(uint(len(block))*width+7)/8))
		mask, at := uint64(1)<<width-1, uint(0)
		if form&differences == 0 {
			for i := range block {
				block[i], at = T((least+binary.LittleEndian.Uint64(padded[at/8:])>>(at%8)&mask)*divisor), at+width
			}
			continue
		}
		for i := range block {
			value += least + binary.LittleEndian.Uint64(padded[at/8:])>>(at%8)&mask
			block[i], at = T(value*divisor), at+width
		}
	}
}
