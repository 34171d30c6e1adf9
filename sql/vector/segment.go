package vector

import "sync"

// Jump consistent hashing (Lamping and Veach) maps a hash to a segment, so that adding a segment moves only the rows that go to it.
// It is frozen, like the hash.

const jumpMultiplier = 2862933555777941757

// jump returns the next segment to which a row would move, given the state of its generator.
func jump(segment int, state uint64) int {
	return int(float64(segment+1) * (float64(1<<31) / float64(state>>33+1)))
}

// SegmentOf maps a hash to one of n segments.
func SegmentOf(hash uint64, n int) int {
	segment := 0
	for next := 0; next < n; {
		segment = next
		hash = hash*jumpMultiplier + 1
		next = jump(segment, hash)
	}
	return segment
}

const (
	jumpBits = 10
	// unsure marks the states whose top bits do not decide the jump. No table is made for so many segments.
	unsure = 255
)

// jumpTable has, by segment and the top bits of the state, the next segment, or the count of segments if there is none.
type jumpTable [][1 << jumpBits]uint8

var jumpTables sync.Map

func jumpTableFor(n int) jumpTable {
	if known, ok := jumpTables.Load(n); ok {
		return known.(jumpTable)
	}
	table := make(jumpTable, n)
	for segment := range table {
		for top := range uint64(1 << jumpBits) {
			// A jump only gets shorter as the state grows.
			first, last := min(jump(segment, top<<(64-jumpBits)), n), min(jump(segment, (top+1)<<(64-jumpBits)-1), n)
			if table[segment][top] = uint8(first); first != last {
				table[segment][top] = unsure
			}
		}
	}
	jumpTables.Store(n, table)
	return table
}

// SegmentsOf is SegmentOf for many hashes, which it overwrites. It needs a buffer of their length.
// All rows take each jump together, by a table, so there is no division and no branch to mispredict.
func SegmentsOf(segments []int32, hashes []uint64, n int, buffer Selection) {
	if n >= unsure {
		for row, hash := range hashes {
			segments[row] = int32(SegmentOf(hash, n))
		}
		return
	}
	clear(segments)
	table := jumpTableFor(n)
	for moving := AllRows(len(hashes)); len(moving) > 0 && n > 1; {
		kept := 0
		for _, row := range moving {
			state, segment := hashes[row]*jumpMultiplier+1, segments[row]
			next := int32(table[segment][state>>(64-jumpBits)])
			if next == unsure {
				next = int32(min(jump(int(segment), state), n))
			}
			moves := (next - int32(n)) >> 31
			hashes[row], segments[row], buffer[kept] = state, segment^(segment^next)&moves, row
			kept += int(-((next - int32(n) + 1) >> 31))
		}
		moving = buffer[:kept]
	}
}
