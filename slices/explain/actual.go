package explain

import (
	"cmp"
	"fmt"
	"time"

	"troupe/slices/plan"
	"troupe/slices/progress"
)

// Actual is what an operator did. Its rows and times are those of its busiest segment.
type Actual struct {
	Rows, Removed int64
	FirstRow, End time.Duration
	// Segment is the busiest one, of so many Workers that ran the operator.
	Segment, Workers            int
	TotalRows                   int64
	Memory, Spilled, Partitions Spread
}

// Spread is how some bytes, or partitions, are shared among segments.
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
	if p := a.Partitions; p.Total > 0 {
		lines = append(lines, fmt.Sprintf("Partitions scanned:  Avg %.1f x %d workers.  Max %d parts (seg%d).", float64(p.Total)/float64(a.Workers), a.Workers, p.Largest, p.Segment))
	}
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

// Actuals combines each operator's counters from the segments that ran it.
func Actuals(qes []progress.QE) map[int]Actual {
	all := map[int]Actual{}
	for _, qe := range qes {
		for _, o := range qe.Operators {
			if o.End == 0 {
				continue
			}
			a := all[o.ID]
			if a.Workers == 0 || o.Rows > a.Rows {
				a.Rows, a.Removed, a.FirstRow, a.End, a.Segment = o.Rows, o.Removed, cmp.Or(o.FirstRow, o.End), o.End, qe.Segment
			}
			a.Workers, a.TotalRows = a.Workers+1, a.TotalRows+o.Rows
			a.Memory.Add(qe.Segment, o.PeakBytes)
			a.Spilled.Add(qe.Segment, o.SpilledBytes)
			a.Partitions.Add(qe.Segment, o.Partitions)
			all[o.ID] = a
		}
	}
	return all
}

// SliceMemory returns the lines on each slice's memory.
func SliceMemory(p *plan.Plan, qes []progress.QE) (lines []string) {
	for slice, s := range p.Slices {
		total, largest := int64(0), progress.QE{Segment: s.Segments[0]}
		for _, qe := range qes {
			if qe.Slice != slice {
				continue
			}
			if total += qe.PeakBytes; qe.PeakBytes > largest.PeakBytes {
				largest = qe
			}
		}
		memory := fmt.Sprintf("%dK bytes", total/int64(len(s.Segments))>>10)
		if !s.OnCoordinator() {
			memory += fmt.Sprintf(" avg x %d workers, %dK bytes max (seg%d)", len(s.Segments), largest.PeakBytes>>10, largest.Segment)
		}
		lines = append(lines, fmt.Sprintf("  (slice%d)    Executor memory: %s.", slice, memory))
	}
	return lines
}
