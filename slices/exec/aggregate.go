package exec

import (
	"slices"

	"troupe/slices/plan"
	"troupe/sql/vector"
)

// maxPartialGroups is where a partial stage hands over what it has and starts afresh,
// since a larger table would be slow and the final stage merges repeats anyway.
const maxPartialGroups = 1 << 17

// grouping is one round of an aggregation.
type grouping struct {
	*QE
	node  *plan.Node
	table *groupTable
	calls []*aggregateCall
}

func (q *QE) aggregate(n *plan.Node, out emit) error {
	mayFlush := n.Stage == plan.Partial && len(n.Keys) > 0 && !slices.ContainsFunc(n.Aggs, func(agg plan.Agg) bool { return agg.Distinct })
	return q.inRounds(n, func(table *groupTable, rows source) error {
		g := &grouping{QE: q, node: n, table: table}
		defer g.close()
		g.start()
		err := rows(func(b *vector.Batch) error {
			if err := g.take(b); err != nil {
				return err
			}
			if !mayFlush {
				return table.hold(g.stateBytes())
			} else if table.memory.Fit(table.SizeBytes()+g.stateBytes()) && table.Len() < maxPartialGroups {
				return nil
			}
			err := g.emit(out)
			table.memory.Release()
			table.clear(float64(table.Len()))
			g.start()
			return err
		})
		if err != nil {
			return err
		}
		return g.emit(out)
	})
}

func (g *grouping) start() {
	if len(g.node.Keys) == 0 {
		g.table.Insert(make([]int32, 1), &vector.Batch{Rows: 1})
	}
	g.close()
	for _, agg := range g.node.Aggs {
		call := g.newAggregateCall(g.node, agg)
		call.Grow(g.table.Len())
		g.calls = append(g.calls, call)
	}
}

func (g *grouping) close() {
	for _, call := range g.calls {
		call.close()
	}
	g.calls = nil
}

func (g *grouping) take(b *vector.Batch) error {
	b, groups, err := g.table.assign(b)
	for _, call := range g.calls {
		if err == nil && b.Rows > 0 {
			call.Grow(g.table.Len())
			err = call.take(groups, b)
		}
	}
	return err
}

func (g *grouping) stateBytes() (size int64) {
	for _, call := range g.calls {
		size += call.SizeBytes()
	}
	return size
}

func (g *grouping) emit(out emit) error {
	n := g.node
	for _, call := range g.calls {
		if err := call.addDeferred(func() error { return g.table.memory.Resize(g.table.SizeBytes() + g.stateBytes()) }); err != nil {
			return err
		}
	}
	result := g.newBatch(n.Output)
	for from := 0; from < g.table.Len(); from += vector.BatchRows {
		to := min(from+vector.BatchRows, g.table.Len())
		result.Rows = to - from
		rest := result.Cols[copy(result.Cols, g.table.Rows.View(from, to).Cols):]
		for i, call := range g.calls {
			if n.Stage == plan.Partial {
				call.State(rest[:len(n.Aggs[i].State)], from, to)
				rest = rest[len(n.Aggs[i].State):]
			} else if err := call.Result(rest[i], from, to); err != nil {
				return err
			}
		}
		if err := g.emitAll(result, out); err != nil {
			return err
		}
	}
	return nil
}
