package exec

import (
	"errors"
	"io"
	"maps"
	"slices"

	"troupe/slices/joinfilter"
	"troupe/slices/plan"
	"troupe/sql/eval"
	"troupe/sql/types"
	"troupe/sql/vector"
)

func (q *QE) values(n *plan.Node, out emit) error {
	b := q.newBatch(n.Output)
	for rows := range slices.Chunk(n.Rows, vector.BatchRows) {
		b.Reset()
		for _, row := range rows {
			for i, cell := range row {
				value, err := eval.Value(cell, &q.Env)
				if err != nil {
					return err
				}
				b.Cols[i].AppendValue(value)
			}
		}
		b.Rows = len(rows)
		if err := q.emitAll(b, out); err != nil {
			return err
		}
	}
	return nil
}

// fixedValues returns the values that conditions and join filters allow the columns of a virtual table.
func (q *QE) fixedValues(n *plan.Node) (map[int][]types.Value, error) {
	fixed := maps.Clone(n.Fixed)
	for _, use := range n.Filters {
		parts, err := q.Port.AwaitFilter(use.Filter)
		if err != nil {
			return nil, err
		} else if parts == nil {
			continue
		}
		filter, err := joinfilter.Merge(parts)
		if err != nil {
			return nil, err
		}
		if at := n.Source[slices.Index(n.Output, use.Col)]; filter != nil && fixed[at] == nil && (len(filter.Words) > 0 || filter.Min > filter.Max) {
			fixed[at] = make([]types.Value, len(filter.Words))
			for i, word := range filter.Words {
				fixed[at][i] = types.IntValue(word)
			}
		}
	}
	return fixed, nil
}

func (q *QE) readVirtual(n *plan.Node, out emit) error {
	fixed, err := q.fixedValues(n)
	if err != nil {
		return err
	}
	b := q.newBatch(n.Output)
	err = n.Virtual.Read(q.Task.Lend(), n.Source, fixed, func(row []types.Value) error {
		for i, value := range row {
			b.Cols[i].AppendValue(value)
		}
		if b.Rows++; b.Rows < vector.BatchRows {
			return nil
		}
		defer b.Reset()
		return q.emitAll(b, out)
	})
	if err != nil || b.Rows == 0 {
		return err
	}
	return q.emitAll(b, out)
}

func (q *QE) readClient(n *plan.Node, out emit) error {
	b := q.newBatch(n.Output)
	for more := true; more; {
		err := q.Task.Aside(func() error {
			err := q.Client.Read(q.Task.Lend(), b, vector.BatchRows)
			if errors.Is(err, io.EOF) {
				more, b.Rows, err = false, 0, nil
			}
			return err
		})
		if err != nil {
			return err
		}
		if err := q.emitAll(b, out); err != nil {
			return err
		}
	}
	return nil
}

// keep computes a share. Its rows outlive the QE, and so does their reservation.
func (q *QE) keep(n *plan.Node) error {
	h, err := q.hold(n, n.Input(), 0)
	if err != nil {
		h.release()
		return err
	}
	q.Counters[n.ID].Rows.Store(int64(h.rows.Rows()))
	q.Port.Keep(h.rows, h.detach())
	return nil
}

func (q *QE) shared(n *plan.Node, out emit) error {
	rows, err := q.Port.AwaitKept(n.Slice)
	if err != nil {
		return err
	}
	columns := pickPositions(n.Source)
	return q.reading(rows)(func(b *vector.Batch) error { return out(columns.from(b)) })
}
