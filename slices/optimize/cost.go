package optimize

import (
	"troupe/slices/plan"
)

// Costs are in nanoseconds of one core, roughly, summed over all segments.
const (
	costPerValue  = 1.0 // Reading, copying or computing one word.
	costPerInsert = 12.0
	costPerProbe  = 4.0
	// costPerMiss is added to a hash table's operations once it has outgrown the CPU's cache.
	costPerMiss   = 12.0
	cachedEntries = 100_000
	costPerSorted = 100.0
	costPerSent   = 10.0
	costPerByte   = 1.0
	// costPerSlice is the fixed cost of one more gang, which decides between plans over few rows.
	costPerSlice = 50_000.0
	bytesPerWord = 8
)

// clampRows keeps an estimate above zero, where all plans would look alike, and finite.
func clampRows(rows float64) float64 { return min(max(rows, 1), 1e100) }

// work scales the cost of handling every row once. Copies are each handled, and while
// the coordinator works alone every segment is idle.
func (p *planner) work(where plan.Placement, cost float64) float64 {
	if where.Partitioned() {
		return cost
	}
	return cost * float64(p.Segments)
}

func (p *planner) motionCost(kind plan.MotionKind, rows, width float64) float64 {
	if p.Segments == 1 && kind != plan.Gather {
		return costPerSlice // It will be left out.
	}
	cost := rows * (costPerSent + width*costPerByte)
	if kind == plan.Broadcast {
		cost *= float64(p.Segments)
	}
	return costPerSlice + cost
}

// missCost is the extra cost of an operation on a hash table with some entries on each segment.
func missCost(entries float64) float64 { return costPerMiss * entries / (entries + cachedEntries) }

func (p *planner) width(ids []columnID) (bytes float64) {
	for _, id := range ids {
		bytes += p.factsOf(id).width
	}
	return bytes
}
