package column

import (
	"math"

	"troupe/sql/vector"
	"troupe/sql/vector/simd"
)

// The filters work on the packed lanes. Each looks at n rows that start at from, or only at
// those of them that rows lists, if it is not nil. It returns the rows that pass, counted from
// from, in dst's buffer, which may be that of rows. The result is never nil.
//
// Their loops store every row and advance only past those that pass, since a branch on the
// outcome would often be mispredicted.

// count compiles to a flag move, not a branch.
func count(passes bool) int {
	if passes {
		return 1
	}
	return 0
}

// room sizes dst for the case that every row passes.
func room(dst vector.Selection, n int, rows vector.Selection) vector.Selection {
	if rows != nil {
		n = len(rows)
	}
	if dst == nil {
		return make(vector.Selection, n)
	}
	return vector.Resize(dst, n)
}

// SelectRange passes the rows whose word is from lo to hi, inclusive. Words must hold for the chunk.
func (c *Chunk) SelectRange(dst vector.Selection, from, n int, rows vector.Selection, lo, hi int64) vector.Selection {
	dst = room(dst, n, rows)
	p := &c.values.Words
	if lo = max(lo, p.Base); lo > hi {
		return dst[:0]
	}
	maxLane := uint64(math.MaxUint64) >> (64 - 8*p.Width)
	first, last := uint64(lo-p.Base), min(uint64(hi-p.Base), maxLane)
	if first > last {
		return dst[:0]
	}
	switch p.Width {
	case 1:
		dst = selectRange(dst, vector.Lanes[uint8](p)[from:from+n], rows, first, last-first)
	case 2:
		dst = selectRange(dst, vector.Lanes[uint16](p)[from:from+n], rows, first, last-first)
	case 4:
		dst = selectRange(dst, vector.Lanes[uint32](p)[from:from+n], rows, first, last-first)
	default:
		dst = selectRange(dst, vector.Lanes[uint64](p)[from:from+n], rows, first, last-first)
	}
	return c.withoutNulls(dst, from)
}

func selectRange[T vector.Lane](dst vector.Selection, lanes []T, rows vector.Selection, first, spread uint64) vector.Selection {
	if rows == nil {
		return simd.SelectRange(dst, lanes, first, spread)
	}
	k := 0
	for _, row := range rows {
		dst[k] = row
		k += count(uint64(lanes[row])-first <= spread)
	}
	return dst[:k]
}

// SelectBitmap passes the rows for which bit word-base of bits is set. Words must hold for the chunk.
func (c *Chunk) SelectBitmap(dst vector.Selection, from, n int, rows vector.Selection, base int64, bits []uint64) vector.Selection {
	dst = room(dst, n, rows)
	if len(bits) == 0 {
		return dst[:0]
	}
	p := &c.values.Words
	switch shift := uint64(p.Base - base); p.Width {
	case 1:
		dst = selectBitmap(dst, vector.Lanes[uint8](p)[from:from+n], rows, shift, bits)
	case 2:
		dst = selectBitmap(dst, vector.Lanes[uint16](p)[from:from+n], rows, shift, bits)
	case 4:
		dst = selectBitmap(dst, vector.Lanes[uint32](p)[from:from+n], rows, shift, bits)
	default:
		dst = selectBitmap(dst, vector.Lanes[uint64](p)[from:from+n], rows, shift, bits)
	}
	return c.withoutNulls(dst, from)
}

func selectBitmap[T vector.Lane](dst vector.Selection, lanes []T, rows vector.Selection, shift uint64, bits []uint64) vector.Selection {
	if rows == nil {
		return simd.SelectBitmap(dst, lanes, int64(shift), bits)
	}
	k := 0
	for _, row := range rows {
		dst[k] = row
		k += simd.BitAt(bits, uint64(lanes[row])+shift)
	}
	return dst[:k]
}

// SelectCodes passes the rows whose entry of the Dictionary is marked in keep, NULL or not.
func (c *Chunk) SelectCodes(dst vector.Selection, from, n int, rows vector.Selection, keep []bool) vector.Selection {
	dst = room(dst, n, rows)
	p := &c.values.Words
	if p.Width == 1 {
		return selectCodes(dst, vector.Lanes[uint8](p)[from:from+n], rows, keep)
	}
	return selectCodes(dst, vector.Lanes[uint16](p)[from:from+n], rows, keep)
}

func selectCodes[T uint8 | uint16](dst vector.Selection, codes []T, rows vector.Selection, keep []bool) vector.Selection {
	k := 0
	if rows == nil {
		for i, code := range codes {
			dst[k] = int32(i)
			k += count(keep[code])
		}
	}
	for _, row := range rows {
		dst[k] = row
		k += count(keep[codes[row]])
	}
	return dst[:k]
}

func (c *Chunk) withoutNulls(rows vector.Selection, from int) vector.Selection {
	nulls := c.values.Nulls
	if nulls == nil {
		return rows
	}
	k := 0
	for _, row := range rows {
		at := uint(from) + uint(row)
		rows[k] = row
		k += int(^nulls[at/8] >> (at % 8) & 1)
	}
	return rows[:k]
}
