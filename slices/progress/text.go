package progress

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Count writes a number of rows briefly.
func Count(n int64) string {
	if n < 100_000 {
		return humanize.Comma(n)
	}
	value, prefix := humanize.ComputeSI(float64(n))
	return strconv.FormatFloat(value, 'f', 1, 64) + strings.Replace(prefix, "G", "B", 1)
}

// Bytes writes a size.
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Duration writes a time in seconds with the precision that matters.
func Duration(seconds float64) string {
	switch {
	case seconds < 1:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	case seconds < 60:
		return fmt.Sprintf("%.1f s", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}

// Status is the state with what it waits for.
func (f Figures) Status() string {
	switch {
	case f.Stale:
		return "stale"
	case f.Wait != "":
		return "waits: " + f.Wait
	}
	return f.State
}

// Branches returns, for each node, the lines of the tree that lead to it.
func Branches(nodes []Node) []string {
	branches := make([]string, len(nodes))
	// continues says, by depth, whether a later node is a sibling there.
	var continues []bool
	for i := len(nodes) - 1; i >= 0; i-- {
		depth := nodes[i].Depth
		for len(continues) <= depth {
			continues = append(continues, false)
		}
		var branch strings.Builder
		for level := 1; level <= depth; level++ {
			pieces := [2]string{"  ", "│ "}
			if level == depth {
				pieces = [2]string{"└ ", "├ "}
			}
			if continues[level] {
				pieces[0] = pieces[1]
			}
			branch.WriteString(pieces[0])
		}
		branches[i], continues = branch.String(), append(continues[:depth], true)
	}
	return branches
}

// Lines returns the plan in the manner of EXPLAIN, and then the advice.
func (q *Query) Lines() (lines []string) {
	for _, n := range q.Plan {
		indent, arrow := strings.Repeat(" ", 6*n.Depth+2), ""
		if n.Depth > 0 {
			arrow = indent[6:] + "->  "
		}
		line := fmt.Sprintf("%s%s  (%s; rows in=%d out=%d estimated=%d; time=%s", arrow, n.Title, n.Status(), n.RowsIn, n.RowsOut, n.Estimate, Duration(n.Seconds))
		for i, bytes := range []int64{n.MemoryBytes, n.SpilledBytes, n.MotionBytes} {
			if bytes > 0 {
				line += " " + []string{"memory", "spilled", "sent"}[i] + "=" + Bytes(bytes)
			}
		}
		lines = append(lines, line+")")
		for _, detail := range n.Details {
			lines = append(lines, indent+detail)
		}
	}
	for _, advice := range q.Advice {
		lines = append(lines, "Advice: "+advice.Text)
	}
	return lines
}
