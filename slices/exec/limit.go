package exec

import (
	"errors"

	"troupe/slices/plan"
	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/vector"
)

func (q *QE) limit(n *plan.Node, out emit) error {
	switch {
	case n.Count == 0:
		return q.skip(n.Input())
	case len(n.Keys) > 0:
		return q.limitGroups(n, out)
	}
	// Each limit has its own error, so that it never swallows that of one above it.
	satisfied := errors.New("the limit is reached")
	var toSkip, toKeep int64
	started := false
	err := q.run(n.Input(), func(b *vector.Batch) (err error) {
		if !started {
			if toSkip, toKeep, err = bounds(n, b, 0); err != nil {
				return err
			}
			started = true
		}
		from, to := min(toSkip, int64(b.Rows)), int64(b.Rows)
		if toSkip -= from; toKeep != logical.NoLimit {
			to = from + min(to-from, toKeep)
			toKeep -= to - from
		}
		if from < to {
			if err := out(b.View(int(from), int(to))); err != nil {
				return err
			}
		}
		if toKeep == 0 {
			return satisfied
		}
		return nil
	})
	if errors.Is(err, satisfied) {
		return q.skip(n.Input())
	}
	return err
}

// bounds returns the offset and the count of a limit, for a row's group.
func bounds(n *plan.Node, b *vector.Batch, row int) (offset, count int64, err error) {
	if len(n.Cols) == 0 {
		return n.Offset, n.Count, nil
	}
	layout := eval.Layout(n.Output)
	return logical.Bounds(b.Cols[layout.Position(n.Cols[0])].Value(row), b.Cols[layout.Position(n.Cols[1])].Value(row))
}

// limitGroups keeps the order of each group's rows, but not that of the groups.
func (q *QE) limitGroups(n *plan.Node, out emit) error {
	buffer := q.newBatch(n.Output)
	var kept []int32
	return q.inRounds(n, q.source(n.Input()), func(groups *groupTable, rows source) error {
		var seen []int64
		return rows(func(b *vector.Batch) error {
			b, ids, err := groups.assign(b)
			if err != nil {
				return err
			}
			kept, seen = kept[:0], append(seen, make([]int64, groups.Len()-len(seen))...)
			for row, id := range ids {
				offset, count, err := bounds(n, b, row)
				if err != nil {
					return err
				}
				if place := seen[id] - offset; place >= 0 && (place < count || count == logical.NoLimit) {
					kept = append(kept, int32(row))
				}
				seen[id]++
			}
			if err := groups.hold(8 * int64(cap(seen))); err != nil || len(kept) == 0 {
				return err
			}
			return out(subset(buffer, b, kept))
		})
	})
}
