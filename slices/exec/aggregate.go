package exec

import (
	"cmp"
	"slices"

	"troupe/slices/hashtable"
	"troupe/slices/plan"
	"troupe/sql/eval"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// maxPartialGroups is where a partial stage hands over what it has and starts afresh,
// since a larger table would be slow and the final stage merges repeats anyway.
const maxPartialGroups = 1 << 17

// grouping is the state of an aggregation.
type grouping struct {
	*QE
	node  *plan.Node
	keys  *hashtable.Keys
	calls []*aggregateCall
	ids   []int32
}

// aggregateCall feeds one aggregate the rows that its FILTER and DISTINCT let through.
type aggregateCall struct {
	function.Accumulator
	// inputs picks the arguments and sort keys or, in a final stage, the state.
	inputs *picker
	// filter is the position of the FILTER's column, or -1.
	filter int
	// seen holds the group and arguments of the rows taken so far, for DISTINCT.
	seen *hashtable.Keys
	// held has the rows of a call with an ORDER BY, which are aggregated once all have come.
	held       *vector.Batch
	heldGroups []int32

	passing, groups, seenIDs []int32
	filtered, distinct       *vector.Batch
	groupColumn              vector.Vector
	pairs                    vector.Batch
}

func (q *QE) aggregate(n *plan.Node, out emit) error {
	memory := q.Task.Reserve()
	defer memory.Release()
	g, keys := q.newGrouping(n), newPicker(n.Input().Output, n.Keys)
	mayFlush := n.Stage == plan.Partial && !slices.ContainsFunc(n.Aggs, func(agg plan.Agg) bool { return agg.Distinct })
	err := q.run(n.Input(), func(b *vector.Batch) error {
		g.ids = vector.Resize(g.ids, b.Rows)
		g.keys.Insert(g.ids, keys.from(b))
		for _, call := range g.calls {
			call.Grow(g.keys.Len())
			if err := call.take(g.ids, b, n.Stage); err != nil {
				return err
			}
		}
		if mayFlush && g.keys.Len() >= maxPartialGroups {
			full := g
			g = q.newGrouping(n)
			return full.emit(out)
		}
		return memory.Resize(g.sizeBytes())
	})
	if err != nil {
		return err
	}
	for i, call := range g.calls {
		if err := g.addHeld(call, n.Aggs[i].Agg); err != nil {
			return err
		}
	}
	if err := memory.Resize(g.sizeBytes()); err != nil {
		return err
	}
	return g.emit(out)
}

func (q *QE) newGrouping(n *plan.Node) *grouping {
	expected := n.EstimatedRows / float64(len(q.Plan.Slices[q.Slice].Segments))
	g := &grouping{QE: q, node: n, keys: hashtable.NewKeys(q.Plan.TypesOf(n.Keys), int(min(expected, 1e9)))}
	if len(n.Keys) == 0 {
		g.keys.Insert(make([]int32, 1), &vector.Batch{Rows: 1})
	}
	layout := eval.Layout(n.Input().Output)
	for _, agg := range n.Aggs {
		call := &aggregateCall{Accumulator: agg.Aggregate().New(), filter: -1}
		call.Grow(g.keys.Len())
		g.calls = append(g.calls, call)
		if n.Stage == plan.Final {
			call.inputs = newPicker(layout, agg.State)
			continue
		}
		call.inputs = newPicker(layout, agg.Inputs())
		if len(agg.Order) > 0 {
			call.held = q.newBatch(agg.Inputs())
		}
		if agg.Filter != 0 {
			call.filter, call.filtered = layout.Position(agg.Filter), q.newBatch(agg.Inputs())
		}
		if agg.Distinct {
			key := q.Plan.TypesOf(agg.Args)
			if len(n.Keys) > 0 {
				key = append(key, types.Int4)
			}
			call.seen, call.distinct = hashtable.NewKeys(key, 0), q.newBatch(agg.Args)
		}
	}
	return g
}

func (c *aggregateCall) take(groups []int32, b *vector.Batch, stage plan.Stage) error {
	inputs := c.inputs.from(b)
	if stage == plan.Final {
		return c.Merge(groups, inputs.Cols)
	}
	if c.filter >= 0 {
		c.passing = c.passing[:0]
		for row, word := range b.Cols[c.filter].Words {
			if word != 0 {
				c.passing = append(c.passing, int32(row))
			}
		}
		groups, inputs = c.narrow(groups, c.passing), subset(c.filtered, inputs, c.passing)
	}
	if c.held != nil {
		c.held.Append(inputs)
		c.heldGroups = append(c.heldGroups, groups...)
		return nil
	}
	return c.add(groups, inputs)
}

// addHeld sorts and aggregates the rows that a call has held back.
func (g *grouping) addHeld(c *aggregateCall, agg logical.Agg) error {
	if len(c.heldGroups) == 0 {
		return nil
	}
	sorted, err := g.sorted(newOrdering(agg.Inputs(), agg.Order), c.held)
	if err != nil {
		return err
	}
	args := g.newBatch(agg.Args)
	for rows := range slices.Chunk(sorted, vector.BatchRows) {
		args.Gather(c.held, rows)
		g.ids = vector.Resize(g.ids, len(rows))
		for i, row := range rows {
			g.ids[i] = c.heldGroups[row]
		}
		if err := cmp.Or(g.check(), c.add(g.ids, args)); err != nil {
			return err
		}
	}
	c.held, c.heldGroups = nil, nil
	return nil
}

func (c *aggregateCall) add(groups []int32, inputs *vector.Batch) error {
	if c.seen != nil && len(groups) > 0 {
		c.pairs = vector.Batch{Rows: len(groups), Cols: append(c.pairs.Cols[:0], inputs.Cols...)}
		if len(c.seen.Rows.Cols) > len(inputs.Cols) {
			c.groupColumn.Reset(len(groups))
			for i, group := range groups {
				c.groupColumn.Words[i] = int64(group)
			}
			c.pairs.Cols = append(c.pairs.Cols, &c.groupColumn)
		}
		c.seenIDs = vector.Resize(c.seenIDs, len(groups))
		fresh := c.seen.Insert(c.seenIDs, &c.pairs)
		slices.Sort(fresh)
		groups, inputs = c.narrow(groups, fresh), subset(c.distinct, inputs, fresh)
	}
	if len(groups) == 0 {
		return nil
	}
	return c.Add(groups, inputs.Cols)
}

// narrow returns the groups of some rows, which are in rising order. It may work in place.
func (c *aggregateCall) narrow(groups []int32, rows vector.Selection) []int32 {
	c.groups = vector.Resize(c.groups, len(rows))
	for i, row := range rows {
		c.groups[i] = groups[row]
	}
	return c.groups
}

func (g *grouping) sizeBytes() int64 {
	size := g.keys.SizeBytes()
	for _, c := range g.calls {
		if size += c.SizeBytes(); c.seen != nil {
			size += c.seen.SizeBytes()
		}
		if c.held != nil {
			size += c.held.SizeBytes() + (4+sortBytesPerRow)*int64(c.held.Rows)
		}
	}
	return size
}

func (g *grouping) emit(out emit) error {
	n := g.node
	result := g.newBatch(n.Output)
	for from := 0; from < g.keys.Len(); from += vector.BatchRows {
		to := min(from+vector.BatchRows, g.keys.Len())
		result.Rows = to - from
		rest := result.Cols[copy(result.Cols, g.keys.Rows.View(from, to).Cols):]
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
