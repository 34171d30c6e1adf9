package partition

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// Rows are stored by these hashes, so they never change. Those of integers, dates, timestamps and strings are
// PostgreSQL's, whose dumps load each partition by its name. That is Bob Jenkins's lookup3, with a seed.
const (
	hashSeed   = 0x7a5b22367996dcfd
	hashSpread = 0x49a0f4dd15e5a8e3
	hashStart  = 0x9e3779b9 + 3923095
)

func hashKey(classes []types.Class, key []types.Value) (hash uint64) {
	for i, v := range key {
		if !v.Null {
			hash ^= hashValue(classes[i], v) + hashSpread + hash<<54 + hash>>7
		}
	}
	return hash
}

func hashValue(class types.Class, v types.Value) uint64 {
	switch class {
	case types.ClassInt:
		// An integer that fits in 32 bits hashes as that, whatever its type.
		var word [4]byte
		binary.LittleEndian.PutUint32(word[:], uint32(v.Word)^uint32(v.Word>>32)^uint32(v.Word>>63))
		return hashBytes(string(word[:]))
	case types.ClassText, types.ClassBytes:
		return hashBytes(v.Bytes)
	case types.ClassPadded:
		return hashBytes(strings.TrimRight(v.Bytes, " "))
	}
	one, hashes := vector.New(class), make([]uint64, 1)
	one.AppendValue(v)
	vector.Hash(hashes, []*vector.Vector{one})
	// Mixed again, it says nothing of the row's segment.
	return vector.HashWord(int64(hashes[0]))
}

type lookup3 [3]uint32

func hashBytes(data string) uint64 {
	start := hashStart + uint32(len(data))
	state := lookup3{start + hashSeed>>32, start + hashSeed&(1<<32-1), start}
	var block [12]byte
	for state.mix(); len(data) >= len(block); data = data[len(block):] {
		copy(block[:], data)
		state.add(block)
		state.mix()
	}
	// The lowest byte of the last word stays free.
	block = [12]byte{}
	copy(block[9:], data[copy(block[:8], data):])
	state.add(block)
	for i, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		to, from := &state[(i+2)%3], state[(i+1)%3]
		*to = *to ^ from - bits.RotateLeft32(from, turn)
	}
	return uint64(state[1])<<32 | uint64(state[2])
}

func (s *lookup3) add(block [12]byte) {
	for i := range s {
		s[i] += binary.LittleEndian.Uint32(block[4*i:])
	}
}

func (s *lookup3) mix() {
	for i, turn := range [...]int{4, 6, 8, 16, 19, 4} {
		to, from := &s[i%3], &s[(i+2)%3]
		*to = (*to - *from) ^ bits.RotateLeft32(*from, turn)
		*from += s[(i+1)%3]
	}
}
