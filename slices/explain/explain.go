// Package explain writes a plan as text, in the form that Greenplum's users know.
package explain

import (
	"fmt"
	"strings"
	"time"

	"troupe/slices/plan"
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
	lines     []string
}

// Lines returns the tree of a plan.
func Lines(p *plan.Plan, options Options) []string {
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
	return w.lines
}

func (w *printer) node(n *plan.Node, slice, depth int) {
	if n.Op == plan.Project && len(w.computed(n)) == 0 || n.Op == plan.FirstSegments && n.Writes() {
		w.node(n.Input(), slice, depth)
		return
	}
	w.heading(w.title(n, slice)+w.figures(n, slice), depth)
	for _, detail := range append(w.details(n), w.Actual[n.ID].details()...) {
		w.lines = append(w.lines, strings.Repeat(" ", 6*depth+2)+detail)
	}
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
		w.heading(name+w.figures(n.Inputs[1], slice), depth+1)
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

func (w *printer) heading(text string, depth int) {
	if depth > 0 {
		text = strings.Repeat(" ", 6*depth-4) + "->  " + text
	}
	w.lines = append(w.lines, text)
}

func (w *printer) figures(n *plan.Node, slice int) (text string) {
	if rows := n.EstimatedRows; w.Costs {
		if n.Placement.Partitioned() {
			rows /= float64(len(w.plan.Slices[slice].Segments))
		}
		// Costs are shown in microseconds.
		text = fmt.Sprintf("  (cost=0.00..%.2f rows=%.0f width=%.0f)", n.Cost/1000, max(rows, 1), n.Width)
	}
	actual, ran := w.Actual[n.ID]
	switch {
	case w.Actual == nil:
		return text
	case !ran:
		return text + " (never executed)"
	case !w.Timing:
		return text + fmt.Sprintf(" (actual rows=%d loops=1)", actual.Rows)
	case actual.FirstRow == 0:
		actual.FirstRow = actual.End
	}
	return text + fmt.Sprintf(" (actual time=%s..%s rows=%d loops=1)", Milliseconds(actual.FirstRow), Milliseconds(actual.End), actual.Rows)
}

// Milliseconds writes a time as EXPLAIN does.
func Milliseconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()*1000) }
