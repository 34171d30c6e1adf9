package explain

import (
	"fmt"
	"time"

	"troupe/slices/plan"
)

// Actual is what an operator did. Its rows and times are those of its busiest segment.
type Actual struct {
	Rows, Removed int64
	FirstRow, End time.Duration
	// Segment is the busiest one, of so many Workers that ran the operator.
	Segment, Workers int
	TotalRows        int64
	Memory, Spilled  Spread
}

// Spread is how some bytes are shared among segments.
type Spread struct {
	Total, Largest int64
	// Segment has the largest share, and Workers counts those that have any.
	Segment, Workers int
}

// Add counts a segment's share.
func (s *Spread) Add(segment int, bytes int64) {
	if s.Total += bytes; bytes > 0 {
		s.Workers++
	}
	if bytes > s.Largest {
		s.Largest, s.Segment = bytes, segment
	}
}

func (s Spread) String() string {
	kilobytes := func(bytes int64) int64 { return (bytes + 1023) >> 10 }
	if s.Segment == plan.Coordinator {
		return fmt.Sprintf("%dkB", kilobytes(s.Total))
	}
	return fmt.Sprintf("%dkB  Segments: %d  Avg: %dkB  Max: %dkB (segment %d)",
		kilobytes(s.Total), s.Workers, kilobytes(s.Total/int64(s.Workers)), kilobytes(s.Largest), s.Segment)
}

// details returns the lines that EXPLAIN ANALYZE adds under an operator.
func (a Actual) details() (lines []string) {
	if a.Workers > 1 {
		lines = append(lines, fmt.Sprintf("Rows out: Avg %.1f rows x %d workers.  Max %d rows (seg%d).", float64(a.TotalRows)/float64(a.Workers), a.Workers, a.Rows, a.Segment))
	}
	if a.Memory.Total > 0 {
		lines = append(lines, "Executor Memory: "+a.Memory.String())
	}
	if a.Spilled.Total > 0 {
		lines = append(lines, "Spilled to Disk: "+a.Spilled.String())
	}
	return lines
}
