package pattern

import (
	"math/bits"
	"slices"
)

// positions is a set of offsets in a stretch of a text.
type positions struct {
	base  int
	words []uint64
}

// reset empties the set, and makes room for the offsets from one to another, inclusive.
func (p *positions) reset(from, to int) {
	n := (to-from)/64 + 1
	p.base, p.words = from, slices.Grow(p.words[:0], n)[:n]
	clear(p.words)
}

// add makes room for an offset beyond the end.
func (p *positions) add(at int) {
	for at -= p.base; at/64 >= len(p.words); {
		p.words = append(p.words, 0)
	}
	p.words[at/64] |= 1 << (at % 64)
}

func (p *positions) has(at int) bool { return p.words[(at-p.base)/64]>>((at-p.base)%64)&1 != 0 }

// next returns the first member from an offset on, or -1.
func (p *positions) next(from int) int {
	for at := from - p.base; at/64 < len(p.words); at = (at | 63) + 1 {
		if word := p.words[at/64] >> (at % 64); word != 0 {
			return p.base + at + bits.TrailingZeros64(word)
		}
	}
	return -1
}

// previous returns the last member up to an offset, or -1.
func (p *positions) previous(from int) int {
	for at := min(from-p.base, 64*len(p.words)-1); at >= 0; at = at&^63 - 1 {
		if word := p.words[at/64] << (63 - at%64); word != 0 {
			return p.base + at - bits.LeadingZeros64(word)
		}
	}
	return -1
}
