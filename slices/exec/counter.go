package exec

import (
	"sync/atomic"
	"time"

	"troupe/slices/motion"
	"troupe/slices/plan"
	"troupe/slices/progress"
	"troupe/slices/task"
)

// Counter measures one operator, as progress.Operator describes. Any goroutine may read it while the query runs.
type Counter struct {
	task.Meter
	Rows, Scanned, Stored, Removed atomic.Int64
	Partitions                     atomic.Int64
	Worked, Began, FirstRow, End   atomic.Int64
}

// gauges is what a QE counts.
type gauges struct {
	// Counters has one for every node of the plan.
	Counters []Counter
	traffic  *motion.Traffic
	started  time.Time
	// at is the node that the QE is in, which it entered when it had worked for since.
	at    atomic.Int32
	since time.Duration
}

// StartCounting comes before Run and Progress.
func (q *QE) StartCounting() {
	q.Counters, q.traffic = make([]Counter, q.Plan.Nodes), motion.NewTraffic(q.Plan, q.Slice)
	q.at.Store(int32(q.Plan.Slices[q.Slice].Root.ID))
}

// enter charges the time so far to the node that the QE has been in, which it returns.
func (q *QE) enter(node int32) (left int32) {
	worked := q.Task.Worked()
	left = q.at.Swap(node)
	q.Counters[left].Worked.Add(int64(worked - q.since))
	q.since = worked
	return left
}

// elapsed is never 0, which stands for a moment that has not come.
func (q *QE) elapsed() int64 { return max(int64(time.Since(q.started)), 1) }

// Progress reads the counters. Any goroutine may ask.
func (q *QE) Progress() progress.QE {
	p := progress.QE{
		Slice: q.Slice, Segment: q.Env.Segment, At: int(q.at.Load()), PeakBytes: q.Task.PeakBytes(),
		SentBytes: q.traffic.Bytes.Load(), SentFrames: q.traffic.Frames.Load(),
	}
	p.State, p.Spent = q.Task.Times()
	for i := range q.traffic.Routed {
		p.Routed = append(p.Routed, q.traffic.Routed[i].Load())
	}
	uncharged, at := p.Spent[task.Running], 0
	q.Plan.Slices[q.Slice].Root.Walk(func(n *plan.Node) {
		c := &q.Counters[n.ID]
		if n.ID == p.At {
			at = len(p.Operators)
		}
		p.Operators = append(p.Operators, progress.Operator{
			ID: n.ID, Rows: c.Rows.Load(), Scanned: c.Scanned.Load(), Stored: c.Stored.Load(), Removed: c.Removed.Load(), Partitions: c.Partitions.Load(),
			PeakBytes: c.PeakBytes.Load(), SpilledBytes: c.SpilledBytes.Load(), FileBytes: c.FileBytes.Load(), Files: c.Files.Load(),
			Worked: time.Duration(c.Worked.Load()), Began: time.Duration(c.Began.Load()), FirstRow: time.Duration(c.FirstRow.Load()), End: time.Duration(c.End.Load()),
		})
		uncharged -= time.Duration(c.Worked.Load())
	})
	p.Operators[at].Worked += max(uncharged, 0)
	return p
}
