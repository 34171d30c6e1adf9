package function

import (
	"encoding/binary"
	"math/bits"
)

// These give the values of PostgreSQL's hash functions on a little-endian machine, since queries
// sample and assign buckets by them. Troupe places rows by other hashes.
func init() {
	defineSafe1("hashtext", asText, asInt4, func(s []byte) int64 { return int64(int32(jenkinsHash(s, 0))) })
	defineSafe2("hashtextextended", asText, asInt8, asInt8, jenkinsHash)
	for name, as := range map[string]goType[int64]{"hashint4": asInt4, "hashint8": asInt8} {
		defineSafe1(name, as, asInt4, func(n int64) int64 {
			// The high half counts only where it is more than the sign, so equal integers hash equally.
			folded := uint32(n) ^ uint32(n>>32) ^ uint32(n>>63)
			return int64(int32(jenkinsHash(binary.LittleEndian.AppendUint32(nil, folded), 0)))
		})
	}
}

// jenkinsHash is PostgreSQL's variant of Bob Jenkins's lookup3.
func jenkinsHash(data []byte, seed int64) int64 {
	const blockBytes = 12
	start := 0x9e3779b9 + uint32(len(data)) + 3923095
	state := [3]uint32{start, start, start}
	mix := func() {
		for step, turn := range [...]int{4, 6, 8, 16, 19, 4} {
			x, y, z := &state[step%3], &state[(step+1)%3], &state[(step+2)%3]
			*x = (*x - *z) ^ bits.RotateLeft32(*z, turn)
			*z += *y
		}
	}
	absorb := func(block []byte) {
		for i := range state {
			state[i] += binary.LittleEndian.Uint32(block[4*i:])
		}
	}
	if seed != 0 {
		state[0], state[1] = state[0]+uint32(seed>>32), state[1]+uint32(seed)
		mix()
	}
	for ; len(data) >= blockBytes; data = data[blockBytes:] {
		absorb(data)
		mix()
	}
	// The last block skips the lowest byte of its third word.
	var tail [blockBytes]byte
	copy(tail[9:], data[copy(tail[:8], data):])
	absorb(tail[:])
	for step, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		x, y := &state[(step+2)%3], state[(step+1)%3]
		*x = (*x ^ y) - bits.RotateLeft32(y, turn)
	}
	return int64(state[1])<<32 | int64(state[2])
}
