package progress

import (
	"math"
	"time"

	"troupe/slices/plan"
	"troupe/slices/task"
)

// Step is a node of a plan as EXPLAIN shows it.
type Step struct {
	*plan.Node
	// In is the slice that runs it.
	In, Depth int
	Title     string
	Details   []string
}

// Run is a plan with the counters of its QEs.
type Run struct {
	Plan    *plan.Plan
	Steps   []Step
	QEs     []QE
	Elapsed time.Duration
	// Host names that of a segment.
	Host func(segment int) string
}

// merged is a run, arranged by plan node.
type merged struct {
	Run
	// parts has, by node id, the QEs that run it, and bySlice those of each slice.
	parts   [][]part
	bySlice [][]*QE
	nodes   []Node
}

type part struct {
	qe *QE
	*Operator
	rowsIn int64
}

// Describe adds to a report the figures of a run, its plan, and the advice that follows from them.
func (q *Query) Describe(run Run) {
	m := &merged{Run: run, parts: make([][]part, run.Plan.Nodes), bySlice: make([][]*QE, len(run.Plan.Slices))}
	inputs, rows := make([][]*plan.Node, run.Plan.Nodes), make([]int64, run.Plan.Nodes)
	for _, slice := range run.Plan.Slices {
		slice.Root.Walk(func(n *plan.Node) { inputs[n.ID] = n.Inputs })
	}
	for i := range run.QEs {
		qe := &run.QEs[i]
		m.bySlice[qe.Slice] = append(m.bySlice[qe.Slice], qe)
		q.CPUSeconds, q.MemoryBytes = q.CPUSeconds+qe.Spent[task.Running].Seconds(), q.MemoryBytes+qe.PeakBytes
		q.MotionBytes, q.MotionFrames = q.MotionBytes+qe.SentBytes, q.MotionFrames+qe.SentFrames
		for _, o := range qe.Operators {
			rows[o.ID], q.SpilledBytes = o.Rows, q.SpilledBytes+o.SpilledBytes
		}
		for j := range qe.Operators {
			p := part{qe: qe, Operator: &qe.Operators[j]}
			if len(inputs[p.ID]) == 0 {
				p.rowsIn = max(p.Scanned, p.Rows)
			}
			for _, input := range inputs[p.ID] {
				p.rowsIn += rows[input.ID]
			}
			m.parts[p.ID] = append(m.parts[p.ID], p)
		}
	}
	for _, step := range run.Steps {
		m.nodes = append(m.nodes, m.node(step))
	}
	q.Plan, q.Progress, q.Advice = m.nodes, m.progress(), append(q.Advice, m.diagnose()...)
}

func (m *merged) node(step Step) Node {
	n := Node{ID: step.ID, Depth: step.Depth, Slice: step.In, Title: step.Title, Details: step.Details, Estimate: m.estimate(step), Segments: make([]Segment, 0, len(m.parts[step.ID]))}
	sent, states := map[int]int64{}, map[string]int{}
	if step.Op == plan.Motion {
		for _, sender := range m.bySlice[step.Slice] {
			sent[sender.Segment], n.MotionBytes = sender.SentBytes, n.MotionBytes+sender.SentBytes
		}
	}
	var stored int64
	for _, p := range m.parts[step.ID] {
		f := p.figures()
		f.MotionBytes, stored = sent[p.qe.Segment], stored+p.Stored
		n.Segments = append(n.Segments, Segment{p.qe.Segment, m.Host(p.qe.Segment), f})
		n.RowsIn, n.RowsOut, n.Seconds = n.RowsIn+f.RowsIn, n.RowsOut+f.RowsOut, n.Seconds+f.Seconds
		n.MemoryBytes, n.SpilledBytes, n.Stale = n.MemoryBytes+f.MemoryBytes, n.SpilledBytes+f.SpilledBytes, n.Stale || f.Stale
		if states[f.State]++; f.State == Waiting {
			n.Wait = f.Wait
		}
	}
	// Estimates may be wrong, so only the end makes a bar full.
	const almost = 0.99
	segments := len(m.Plan.Slices[step.In].Segments)
	switch n.Progress = min(float64(n.RowsOut)/float64(n.Estimate), almost); {
	case states[Done] == segments:
		n.State, n.Progress = Done, 1
		return n
	case states[Running] > 0:
		n.State, n.Wait = Running, ""
	case states[Waiting] > 0:
		n.State = Waiting
	default:
		n.State = Pending
	}
	if stored > 0 && len(n.Segments) == segments && states[Pending] == 0 {
		n.Progress = min(float64(n.RowsIn)/float64(stored), almost)
	} else if step.Op == plan.Aggregate || step.Op == plan.Sort {
		// These give nothing until they have taken everything.
		n.Progress = (n.Progress + min(float64(n.RowsIn)/max(step.Input().EstimatedRows, 1), almost)) / 2
	}
	return n
}

// estimate counts every copy of a replicated row, as the QEs do.
func (m *merged) estimate(step Step) int64 {
	rows := max(step.EstimatedRows, 1)
	if !step.Placement.Partitioned() {
		rows *= float64(len(m.Plan.Slices[step.In].Segments))
	}
	return int64(math.Round(min(rows, 1<<53)))
}

func (p part) figures() Figures {
	f := Figures{State: Running, RowsIn: p.rowsIn, RowsOut: p.Rows, Seconds: p.Worked.Seconds(), MemoryBytes: p.PeakBytes, SpilledBytes: p.SpilledBytes, Stale: p.qe.Stale}
	switch {
	case p.qe.State == task.Ended || p.End > 0 && p.qe.At != p.ID:
		f.State = Done
	case p.Began == 0:
		f.State = Pending
	case p.qe.State > task.Ready && p.qe.At == p.ID:
		f.State, f.Wait = Waiting, p.qe.State.Wait()
	case p.qe.State > task.Ready:
		f.State, f.Wait = Waiting, task.Receiving.Wait()
		if p.qe.State == task.Sending || p.qe.State == task.OnClient {
			f.Wait = p.qe.State.Wait()
		}
	}
	return f
}

// progress weighs each node by the rows that it is known or thought to handle.
func (m *merged) progress() float64 {
	var done, all float64
	for _, n := range m.nodes {
		weight := float64(max(n.RowsIn, n.RowsOut, 1))
		if n.State != Done {
			weight = max(weight/max(n.Progress, 0.01), float64(n.Estimate))
		}
		done, all = done+weight*n.Progress, all+weight
	}
	return done / max(all, 1)
}
