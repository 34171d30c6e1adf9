// Package exec runs one slice of a plan on one segment, a batch of columns at a time.
//
// An operator pushes its rows to a function, and returns when it has no more or the function fails.
// So a pipeline is a chain of calls, and an operator that needs all its input first, such as a sort,
// just runs that input to its end.
package exec

import (
	"context"
	"errors"
	"fmt"
	"time"

	"troupe/dtx/snapshot"
	"troupe/slices/measure"
	"troupe/slices/motion"
	"troupe/slices/plan"
	"troupe/slices/spill"
	"troupe/slices/task"
	"troupe/sql/eval"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/table"
)

// emit takes a borrowed batch of 1 to vector.BatchRows rows.
type emit = func(*vector.Batch) error

// source pushes all its rows to a function.
type source = func(emit) error

// errNotWanted ends a QE whose receivers have all had enough. It is no failure.
var errNotWanted = errors.New("no more rows are wanted")

// Client is the coordinator's end of a statement. Its functions may block until their context ends.
type Client struct {
	// Read fills a batch with the rows of a COPY, or returns io.EOF.
	Read func(ctx context.Context, b *vector.Batch, maxRows int) error
	// Write takes the result, if it is wanted.
	Write func(ctx context.Context, b *vector.Batch) error
}

// Outcome is what one operator has done to a table on one segment.
type Outcome struct {
	Node int
	// Leaf is a position among the node's leaves, if it has any. Each of them has its own outcome.
	Leaf int `cbor:",omitempty"`
	// Rows is how many it has claimed or inserted.
	Rows    int64
	Summary measure.Summary `cbor:",omitzero"`
	// Undecided, if set, is another statement on whose fate the uniqueness of a key hangs.
	Undecided *snapshot.Stamp `cbor:",omitempty"`
	Foreign   *ForeignOutcome `cbor:",omitempty"`
}

// QE is the work of one query executor.
type QE struct {
	Plan     *plan.Plan
	Slice    int
	Env      function.Env
	Snapshot *snapshot.Snapshot
	Task     *task.Task
	Port     *motion.Port
	// Store is set on a segment, and Client on the coordinator.
	Store  *table.Store
	Client Client

	// FirstIDs has, for each Insert into a replicated table, the id of its first row.
	FirstIDs map[int]uint64

	// Workers is how many tasks may share the work on a large table.
	Workers int

	// Outcomes is set by the operators that write or analyze rows.
	Outcomes []Outcome

	loops
	gauges
	sender *motion.Sender
	// member is set while the QE works in a team.
	member *member
	// cutoffs has that of each scan below a top-N.
	cutoffs map[*plan.Node]*cutoff
}

// lendTask lets functions wait without holding a worker.
func (q *QE) lendTask() {
	q.Env.Sleep = func(seconds float64) error {
		return q.Task.Sleep(time.Duration(min(seconds, 1e9) * float64(time.Second)))
	}
	q.Env.Block = func(wait func(context.Context) error) error {
		return q.Task.BlockOn(task.OnFunction, func() error { return wait(q.Task.Context()) })
	}
}

// Run runs the slice, inside its task.
func (q *QE) Run() error {
	defer q.Port.Close()
	q.started = time.Now()
	q.lendTask()
	slice := q.Plan.Slices[q.Slice]
	if slice.Parent == plan.NoParent {
		return q.run(slice.Root, func(b *vector.Batch) error {
			if q.Client.Write == nil {
				return nil
			}
			return q.Task.BlockOn(task.OnClient, func() error { return q.Client.Write(q.Task.Context(), b) })
		})
	}
	q.sender = q.Port.Sender(q.traffic)
	err := q.run(slice.Root, q.sender.Send)
	if err == nil {
		return q.sender.Finish()
	}
	if errors.Is(err, errNotWanted) {
		return q.skip(slice.Root)
	}
	return err
}

// check is called for every batch that is read or made. It ends work that nobody wants.
func (q *QE) check() error {
	if q.sender != nil && q.sender.Unwanted() {
		return errNotWanted
	}
	if err := q.Task.Check(); err != nil || q.member == nil {
		return err
	}
	return q.member.check()
}

func (q *QE) run(n *plan.Node, out emit) error {
	if m := q.member; m != nil && !isTeamwork(n) {
		if m.rank > 0 {
			return nil
		}
		q.member = nil
		defer func() { q.member = m }()
	}
	operator := (*QE).operator
	if q.member == nil && q.wantsTeam(n) {
		operator = (*QE).inTeam
	}
	return q.counted(n, operator, out)
}

// counted runs an operator, and keeps its counters.
func (q *QE) counted(n *plan.Node, operator func(*QE, *plan.Node, emit) error, out emit) error {
	counter := &q.Counters[n.ID]
	if rows := q.Task.Budget().BatchRows; rows > 0 {
		out = inPieces(rows, out)
	}
	counter.Began.CompareAndSwap(0, q.elapsed())
	counter.End.Store(0)
	parent := q.enter(int32(n.ID))
	err := operator(q, n, func(b *vector.Batch) error {
		if counter.Rows.Add(int64(b.Rows)) == int64(b.Rows) {
			counter.FirstRow.Store(q.elapsed())
		}
		defer q.enter(q.enter(parent))
		// Rows may share one wide value, as after a join, and whoever copies them copies it for each.
		return b.Split(out)
	})
	q.enter(parent)
	counter.End.Store(q.elapsed())
	return err
}

func (q *QE) operator(n *plan.Node, out emit) error {
	switch n.Op {
	case plan.Scan:
		return q.scan(n, out)
	case plan.ForeignScan:
		return q.foreignScan(n, out)
	case plan.Values:
		return q.values(n, out)
	case plan.Virtual:
		return q.readVirtual(n, out)
	case plan.Client:
		return q.readClient(n, out)
	case plan.Shared:
		return q.shared(n, out)
	case plan.Keep:
		return q.keep(n)
	case plan.Filter:
		return q.filter(n, out)
	case plan.FirstSegments:
		if beyond := int64(q.Env.Segment) >= n.Count; beyond && !n.Writes() {
			return q.skip(n.Input())
		} else if beyond {
			out = func(*vector.Batch) error { return nil }
		}
		return q.run(n.Input(), out)
	case plan.Project:
		return q.project(n, out)
	case plan.Expand:
		return q.expand(n, out)
	case plan.Join:
		return q.join(n, out)
	case plan.Aggregate:
		return q.aggregate(n, out)
	case plan.Window:
		return q.window(n, out)
	case plan.Sort:
		return q.sort(n, out)
	case plan.Limit:
		return q.limit(n, out)
	case plan.Append:
		return q.appendInputs(n, out)
	case plan.Recursive:
		return q.recursive(n, out)
	case plan.WorkTable:
		return q.workTable(n, out)
	case plan.Materialize:
		h, err := q.materialize(n, 0)
		if err != nil {
			return err
		}
		return q.reading(h.rows)(out)
	case plan.Motion:
		return q.receive(n, out)
	case plan.Claim:
		return q.claim(n, out)
	case plan.Insert:
		if n.ForeignTable() != nil {
			return q.foreignInsert(n, out)
		}
		return q.insert(n, out)
	case plan.Check:
		return q.checkConstraints(n, out)
	case plan.CheckKeys:
		return q.checkKeys(n.Write, snapshot.Command(n.Changes.Command), Outcome{Node: n.ID})
	case plan.Analyze:
		return q.analyze(n)
	}
	return fmt.Errorf("unknown operator %d", n.Op)
}

// skip releases the QEs that wait on a tree, or on what is left of it, when it will not be run.
func (q *QE) skip(tree *plan.Node) (err error) {
	if q.stepping || !q.leads() {
		return nil // A later round may need it, and a team's leader speaks for it.
	}
	tree.Walk(func(n *plan.Node) {
		switch n.Op {
		case plan.Motion:
			q.Port.Receiver(n.Slice).Stop()
		case plan.Join:
			for _, use := range n.Filters {
				err = errors.Join(err, q.Port.PublishFilter(use.Filter, q.skippedPart(use)))
			}
		}
	})
	return err
}

func (q *QE) source(n *plan.Node) source { return func(out emit) error { return q.run(n, out) } }

// reading returns the rows of a finished spool.
func (q *QE) reading(rows *spill.Spool) source {
	return func(out emit) error {
		for next := rows.Cursor(); ; {
			b, err := next()
			if err != nil || b == nil {
				return err
			}
			if err := q.emitAll(b, out); err != nil {
				return err
			}
		}
	}
}

// Meter returns the measures of an operator's memory and files.
func (q *QE) Meter(n *plan.Node) *task.Meter { return &q.Counters[n.ID].Meter }

func (q *QE) reserve(n *plan.Node) *task.Reservation { return q.Task.Reserve(q.Meter(n)) }

func (q *QE) newFile(n *plan.Node) *spill.File { return q.Port.NewFile(q.Meter(n)) }

// inPieces splits batches, so that none has more than so many rows.
func inPieces(rows int, out emit) emit {
	return func(b *vector.Batch) (err error) {
		for from := 0; from < b.Rows && err == nil; from += rows {
			err = out(b.View(from, min(from+rows, b.Rows)))
		}
		return err
	}
}

// emitAll gives any number of rows, a batch at a time.
func (q *QE) emitAll(rows *vector.Batch, out emit) error {
	for from := 0; from < rows.Rows; from += vector.BatchRows {
		if err := q.check(); err != nil {
			return err
		}
		if err := out(rows.View(from, min(from+vector.BatchRows, rows.Rows))); err != nil {
			return err
		}
	}
	return nil
}

func (q *QE) newBatch(columns []logical.ColumnID) *vector.Batch {
	return vector.BatchOf(len(columns), func(i int) types.Class { return q.Plan.Types[columns[i]].Class() })
}

// picker presents some columns of batches, without copying them.
type picker struct {
	positions []int
	picked    vector.Batch
}

func newPicker(layout eval.Layout, columns []logical.ColumnID) *picker {
	return pickPositions(layout.Positions(columns))
}

func pickPositions(positions []int) *picker {
	return &picker{positions: positions, picked: vector.Batch{Cols: make([]*vector.Vector, len(positions))}}
}

// from returns the columns of b, until the next call.
func (p *picker) from(b *vector.Batch) *vector.Batch {
	p.picked.Rows = b.Rows
	for i, at := range p.positions {
		p.picked.Cols[i] = b.Cols[at]
	}
	return &p.picked
}

// subset returns some rows of b, which are in rising order, using a buffer unless they are all.
func subset(buffer, b *vector.Batch, rows vector.Selection) *vector.Batch {
	if len(rows) == b.Rows {
		return b
	}
	buffer.Gather(b, rows)
	return buffer
}
