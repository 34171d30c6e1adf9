package exec

import (
	"math/bits"
	"sort"
)

// boundaries marks the rows that start a group, in under two bits a row. The first row starts one.
type boundaries struct {
	words []uint64
	// before counts the marks in all earlier words.
	before      []int32
	rows, marks int32
}

func (b *boundaries) add(starts []bool) {
	for _, start := range starts {
		if b.rows%64 == 0 {
			b.words, b.before = append(b.words, 0), append(b.before, b.marks)
		}
		if start {
			b.words[b.rows/64] |= 1 << (b.rows % 64)
			b.marks++
		}
		b.rows++
	}
}

// countTo returns the number of a row's group, counting from 1.
func (b *boundaries) countTo(row int32) int32 {
	return b.before[row/64] + int32(bits.OnesCount64(b.words[row/64]<<(63-row%64)))
}

// start returns the first row of a group, or the nearer end of all rows if there is no such group.
func (b *boundaries) start(group int64) int32 {
	if group <= 1 {
		return 0
	} else if group > int64(b.marks) {
		return b.rows
	}
	at := sort.Search(len(b.before), func(i int) bool { return int64(b.before[i]) >= group }) - 1
	word := b.words[at]
	for range int32(group) - b.before[at] - 1 {
		word &= word - 1
	}
	return int32(64*at + bits.TrailingZeros64(word))
}

// end returns the row after the last of a row's group.
func (b *boundaries) end(row int32) int32 {
	if later := b.words[row/64] >> (row % 64) >> 1; later != 0 {
		return row + 1 + int32(bits.TrailingZeros64(later))
	}
	return b.start(int64(b.countTo(row)) + 1)
}

// spans fills a list with the group of each row from first on.
func (b *boundaries) spans(list []span, first int32) []span {
	current := span{b.start(int64(b.countTo(first))), b.end(first)}
	for i := range list {
		if row := first + int32(i); row == current.to {
			current = span{row, b.end(row)}
		}
		list[i] = current
	}
	return list
}
