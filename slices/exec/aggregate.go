package exec

import (
	"cmp"
	"slices"

	"troupe/slices/plan"
	"troupe/sql/vector"
)

const (
	// maxPartialGroups is where a partial stage hands over what it has and starts afresh,
	// since a larger table would be slow and the final stage merges repeats anyway.
	maxPartialGroups = 1 << 17
	// trialGroups is where it gives up, if hardly any rows have met.
	trialGroups = 1 << 14
)

// grouping is one round of an aggregation.
type grouping struct {
	*QE
	node  *plan.Node
	table *groupTable
	calls []*aggregateCall
	// rows counts those in the table of a partial stage, and bypassed says that it makes each row a group.
	rows     int
	bypassed bool
}

func (q *QE) aggregate(n *plan.Node, out emit) error {
	rows := q.source(n.Input())
	if q.member == nil || n.Stage == plan.Partial && n.Splits() {
		return q.group(n, rows, out)
	}
	if n.Stage == plan.Whole && n.Splits() && (len(n.Keys) == 0 || 2*n.EstimatedRows < min(n.Input().EstimatedRows, 4*maxPartialGroups)) {
		partial, final, input := *n, *n, rows
		partial.Stage, partial.Output = plan.Partial, slices.Clone(n.Keys)
		for _, agg := range n.Aggs {
			partial.Output = append(partial.Output, agg.State...)
		}
		final.Stage, final.Inputs = plan.Final, []*plan.Node{&partial}
		n, rows = &final, func(out emit) error { return q.group(&partial, input, out) }
	}
	if rows = q.deal(step{node: n.ID}, n.Input().Output, n.Keys, rows); len(n.Keys) == 0 && !q.leads() {
		return rows(nil)
	}
	return q.group(n, rows, out)
}

func (q *QE) group(n *plan.Node, input source, out emit) error {
	mayFlush := n.Stage == plan.Partial && len(n.Keys) > 0 && n.Splits()
	return q.inRounds(n, input, func(table *groupTable, rows source) error {
		g := &grouping{QE: q, node: n, table: table}
		defer g.close()
		g.start()
		err := rows(func(b *vector.Batch) error {
			if mayFlush {
				return g.takePartial(b, out)
			} else if err := g.take(b); err != nil {
				return err
			}
			return g.hold()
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

func (g *grouping) takePartial(b *vector.Batch, out emit) (err error) {
	if g.bypassed {
		for _, call := range g.calls {
			call.Grow(b.Rows)
			err = cmp.Or(err, call.take(vector.AllRows(b.Rows), b))
		}
		if err != nil {
			return err
		}
		defer g.start()
		return g.emitGroups(g.table.keys.from(b), out)
	}
	if err := g.take(b); err != nil {
		return err
	}
	groups := g.table.Len()
	g.rows += b.Rows
	g.bypassed = groups >= trialGroups && g.rows < groups+groups/16
	if g.table.memory.Fit(g.table.SizeBytes()+g.stateBytes()) && groups < maxPartialGroups && !g.bypassed {
		return nil
	}
	err, g.rows = g.emit(out), 0
	g.table.memory.Release()
	g.table.clear(float64(groups))
	g.start()
	return err
}

// hold reserves memory. Once the table is full, the states of its groups may take half as much again.
func (g *grouping) hold() error {
	err := g.table.hold(g.stateBytes())
	for i := 0; g.table.rest != nil && i < len(g.calls); i++ {
		g.calls[i].limitGrowth(g.table.memory.Room() / int64(2*len(g.calls)))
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
	for _, call := range g.calls {
		if call.deferred == nil {
			continue
		} else if err := call.deferred.finish(g.table.Len()); err != nil {
			return err
		}
	}
	return g.emitGroups(g.table.Rows, out)
}

func (g *grouping) emitGroups(keys *vector.Batch, out emit) error {
	result := g.newBatch(g.node.Output)
	for from := 0; from < keys.Rows; from += result.Rows {
		result.Rows = min(vector.BatchRows, keys.Rows-from)
		for _, call := range g.calls {
			if call.deferred == nil {
				continue
			}
			rows, err := call.deferred.ready()
			if err != nil {
				return err
			}
			result.Rows = min(result.Rows, rows)
		}
		rest := result.Cols[copy(result.Cols, keys.View(from, from+result.Rows).Cols):]
		for _, call := range g.calls {
			own := rest[:len(call.outputs())]
			if rest = rest[len(own):]; call.deferred != nil {
				call.deferred.take(own, result.Rows)
			} else if err := call.output(call.Accumulator, own, from, from+result.Rows); err != nil {
				return err
			}
		}
		if err := g.emitAll(result, out); err != nil {
			return err
		}
	}
	return nil
}
