package exec

import (
	"cmp"
	"math"
	"slices"

	"troupe/slices/plan"
	"troupe/slices/spill"
	"troupe/slices/task"
	"troupe/sql/eval"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
)

// span is the rows [from, to) of a region.
type span struct{ from, to int32 }

// region is some whole partitions, in order. Its rows spill, so that a partition may be of any size.
type region struct {
	*QE
	node   *plan.Node
	layout eval.Layout
	rows   *spill.Spool
	reader *spill.Reader
	// partitionStarts and peerStarts mark the first row of each partition, and of each group of peers.
	partitionStarts, peerStarts boundaries
	file                        *spill.File
	memory                      []*task.Reservation

	// The rest describes the batch whose results are being computed.
	batch *vector.Batch
	first int32
	// partition and peers have those of each row, and group numbers its peers from 1.
	partition, peers []span
	group            []int32
}

// partitions returns a window's input. In a team, each member sorts some whole partitions.
func (q *QE) partitions(window *plan.Node) source {
	if q.member == nil {
		return q.source(window.Input())
	}
	return func(out emit) error {
		return q.counted(window.Input(), func(q *QE, sort *plan.Node, out emit) error {
			return q.sortRows(sort, nil, q.deal(step{node: sort.ID}, sort.Output, window.Keys, q.source(sort.Input())), out)
		}, out)
	}
}

// window takes rows that are sorted by its keys and then by its order.
func (q *QE) window(n *plan.Node, out emit) error {
	layout := eval.Layout(n.Input().Output)
	keys, order := layout.Positions(n.Keys), newOrdering(layout, n.Order).positions
	r, previous := &region{QE: q, node: n, layout: layout, file: q.newFile(n)}, lastRow{q.newBatch(layout)}
	defer r.release()
	r.clear()
	var newPartition, newPeers []bool
	err := q.partitions(n)(func(b *vector.Batch) error {
		newPartition, newPeers = vector.Resize(newPartition, b.Rows), vector.Resize(newPeers, b.Rows)
		open := -1
		for row := range b.Rows {
			if newPartition[row] = previous.differs(b, keys, row); newPartition[row] {
				open = row
			}
			newPeers[row] = newPartition[row] || previous.differs(b, order, row)
		}
		previous.keep(b)
		if open >= 0 {
			if err := r.add(b.View(0, open), newPartition, newPeers); err != nil {
				return err
			}
			if err := r.compute(out); err != nil {
				return err
			}
			r.clear()
		}
		open = max(open, 0)
		return r.add(b.View(open, b.Rows), newPartition[open:], newPeers[open:])
	})
	if err != nil {
		return err
	}
	return r.compute(out)
}

func (r *region) release() {
	for _, memory := range r.memory {
		memory.Release()
	}
	r.memory = r.memory[:0]
	r.file.Close()
}

// hold returns a reservation that ends with the region.
func (r *region) hold() *task.Reservation {
	r.memory = append(r.memory, r.reserve(r.node))
	return r.memory[len(r.memory)-1]
}

func (r *region) clear() {
	r.release()
	r.rows, r.partitionStarts, r.peerStarts = r.file.NewBuffer(r.Plan.TypesOf(r.layout), r.hold(), 1), boundaries{}, boundaries{}
}

func (r *region) add(b *vector.Batch, newPartition, newPeers []bool) error {
	if r.rows.Rows()+b.Rows >= math.MaxInt32 {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a window's partition cannot have more than %d rows", math.MaxInt32)
	}
	r.partitionStarts.add(newPartition[:b.Rows])
	r.peerStarts.add(newPeers[:b.Rows])
	return r.rows.Append(b)
}

func (r *region) compute(out emit) error {
	if err := r.rows.Finish(); err != nil || r.rows.Rows() == 0 {
		return err
	}
	r.reader, r.first = r.rows.Reader(), 0
	calls, results := make([]*windowCall, len(r.node.Aggs)), r.newBatch(r.node.Output[len(r.layout):])
	for i, agg := range r.node.Aggs {
		calls[i] = &windowCall{region: r, Agg: agg.Agg, out: results.Cols[i], resultMemory: r.hold()}
	}
	return r.reading(r.rows)(func(b *vector.Batch) error {
		r.locate(b)
		for _, call := range calls {
			if err := cmp.Or(call.compute(), call.holdResults(call.out)); err != nil {
				return err
			}
		}
		r.first += int32(b.Rows)
		return out(&vector.Batch{Rows: b.Rows, Cols: slices.Concat(b.Cols, results.Cols)})
	})
}

// locate finds the partition and the peers of each row of the next batch.
func (r *region) locate(b *vector.Batch) {
	r.batch = b
	r.partition, r.peers = r.partitionStarts.spans(vector.Resize(r.partition, b.Rows), r.first), r.peerStarts.spans(vector.Resize(r.peers, b.Rows), r.first)
	r.group = vector.Resize(r.group, b.Rows)
	for i := range r.group {
		r.group[i] = r.peerStarts.countTo(r.first + int32(i))
	}
}
