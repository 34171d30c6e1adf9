// Package explain writes a plan as text or JSON, in the form that Greenplum's users know.
package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"troupe/slices/plan"
	"troupe/slices/progress"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// Options says what to show.
type Options struct {
	Costs, Verbose, Timing bool
	Zone                   types.Zone
	// Actual has the measurements of EXPLAIN ANALYZE, by node id. It is nil for a plain EXPLAIN.
	Actual map[int]Actual
}

type printer struct {
	Options
	plan *plan.Plan
	// described has the text of the columns that have no name of their own.
	described map[logical.ColumnID]func() string
	shown     map[int]bool
	lines     []line
}

// line is a node of the tree. One that is a hash stands for a join's table, and has the figures of its input.
type line struct {
	progress.Step
	hash bool
}

// Lines returns the tree of a plan.
func Lines(p *plan.Plan, options Options) (lines []string) {
	w := walk(p, options)
	for _, l := range w.lines {
		indent, arrow := strings.Repeat(" ", 6*l.Depth+2), ""
		if l.Depth > 0 {
			arrow = indent[6:] + "->  "
		}
		if lines = append(lines, arrow+l.Title+w.figures(l.Step)); l.hash {
			continue
		}
		for _, detail := range append(l.Details, w.Actual[l.ID].details()...) {
			lines = append(lines, indent+detail)
		}
	}
	return lines
}

// maxDetailBytes cuts short what a live report repeats every second, such as a long IN list.
const maxDetailBytes = 500

// Steps returns the operators of a plan, parents first.
func Steps(p *plan.Plan, zone types.Zone) (steps []progress.Step) {
	// hashes has the depths of those above the line, which are left out.
	var hashes []int
	for _, l := range walk(p, Options{Zone: zone}).lines {
		if hashes = slices.DeleteFunc(hashes, func(depth int) bool { return depth >= l.Depth }); l.hash {
			hashes = append(hashes, l.Depth)
			continue
		}
		for i, detail := range l.Details {
			if len(detail) > maxDetailBytes {
				l.Details[i] = strings.ToValidUTF8(detail[:maxDetailBytes], "") + "..."
			}
		}
		l.Depth -= len(hashes)
		steps = append(steps, l.Step)
	}
	return steps
}

func walk(p *plan.Plan, options Options) *printer {
	w := &printer{Options: options, plan: p, described: map[logical.ColumnID]func() string{}, shown: map[int]bool{}}
	for _, slice := range p.Slices {
		slice.Root.Walk(w.describeColumns)
	}
	w.node(p.Slices[0].Root, 0, 0)
	for at, slice := range p.Slices {
		if slice.Root.Op == plan.Keep && !w.shown[at] {
			w.shown[at] = true
			w.node(slice.Root, at, 1)
		}
	}
	return w
}

func (w *printer) node(n *plan.Node, slice, depth int) {
	if n.Op == plan.Project && len(w.computed(n)) == 0 || n.Op == plan.FirstSegments && n.Writes() {
		w.node(n.Input(), slice, depth)
		return
	}
	w.lines = append(w.lines, line{Step: progress.Step{Node: n, In: slice, Depth: depth, Title: w.title(n, slice), Details: w.details(n)}})
	switch {
	case n.Op == plan.Motion, n.Op == plan.Shared && !w.shown[n.Slice]:
		w.shown[n.Slice] = true
		w.node(w.plan.Slices[n.Slice].Root, n.Slice, depth+1)
	case n.Op == plan.Join:
		w.node(n.Input(), slice, depth+1)
		name := "Hash"
		if len(n.JoinKeys)+len(n.TestKeys) == 0 {
			name = "Materialize"
		}
		w.lines = append(w.lines, line{progress.Step{Node: n.Inputs[1], In: slice, Depth: depth + 1, Title: name}, true})
		hashed := n.Inputs[1]
		if hashed.Op == plan.Materialize {
			hashed = hashed.Input()
		}
		w.node(hashed, slice, depth+2)
	default:
		for _, input := range n.Inputs {
			w.node(input, slice, depth+1)
		}
	}
}

// estimate returns the rows expected on each segment.
func (w *printer) estimate(n progress.Step) float64 {
	if n.Placement.Partitioned() {
		return max(n.EstimatedRows/float64(len(w.plan.Slices[n.In].Segments)), 1)
	}
	return max(n.EstimatedRows, 1)
}

func (w *printer) figures(n progress.Step) (text string) {
	if w.Costs {
		// Costs are shown in microseconds.
		text = fmt.Sprintf("  (cost=0.00..%.2f rows=%.0f width=%.0f)", n.Cost/1000, w.estimate(n), n.Width)
	}
	actual, ran := w.Actual[n.ID]
	switch {
	case w.Actual == nil:
		return text
	case !ran:
		return text + " (never executed)"
	case !w.Timing:
		return text + fmt.Sprintf(" (actual rows=%d loops=1)", actual.Rows)
	}
	return text + fmt.Sprintf(" (actual time=%s..%s rows=%d loops=1)", Milliseconds(actual.FirstRow), Milliseconds(actual.End), actual.Rows)
}

// Milliseconds writes a time as EXPLAIN does.
func Milliseconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()*1000) }
