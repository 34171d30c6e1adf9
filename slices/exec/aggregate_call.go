package exec

import (
	"slices"

	"troupe/slices/hashtable"
	"troupe/slices/plan"
	"troupe/slices/task"
	"troupe/sql/eval"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// aggregateCall feeds one aggregate the rows that its FILTER and DISTINCT let through, in its order.
type aggregateCall struct {
	function.Accumulator
	qe        *QE
	node      *plan.Node
	agg       plan.Agg
	aggregate *function.Aggregate
	// columns has the arguments and sort keys or, in a final stage, the state, and inputs picks them.
	columns []logical.ColumnID
	inputs  *picker
	// filter is the position of the FILTER's column, or -1.
	filter int
	// seen holds the arguments and group of the rows taken so far, for DISTINCT.
	seen       *hashtable.Keys
	seenMemory *task.Reservation
	// deferred takes all rows of a call with an ORDER BY, and those that seen or the state has no room for.
	deferred *deferredRows
	// maxStateBytes is set once the table of groups is full.
	maxStateBytes int64

	passing, groups, seenIDs []int32
	filtered, distinct       *vector.Batch
	groupColumn              vector.Vector
	tagged                   vector.Batch
}

func (q *QE) newAggregateCall(n *plan.Node, agg plan.Agg) *aggregateCall {
	c := &aggregateCall{qe: q, node: n, agg: agg, aggregate: agg.Aggregate(), columns: agg.Inputs(), filter: -1}
	c.Accumulator = c.aggregate.Start(&q.Env)
	layout := eval.Layout(n.Input().Output)
	if n.Stage == plan.Final {
		c.columns, c.inputs = agg.State, newPicker(layout, agg.State)
		return c
	}
	c.inputs = newPicker(layout, c.columns)
	if agg.Filter != 0 {
		c.filter, c.filtered = layout.Position(agg.Filter), q.newBatch(c.columns)
	}
	if agg.Distinct {
		c.distinct = q.newBatch(agg.Args)
	}
	if len(agg.Order) > 0 {
		c.startDeferring()
	} else if agg.Distinct {
		c.seen, c.seenMemory = hashtable.NewKeys(c.taggedTypes(), 0), q.reserve(n)
	}
	return c
}

func (c *aggregateCall) close() {
	if state, large := c.Accumulator.(function.Freer); large {
		state.Free()
	}
	if c.seen != nil {
		c.seen.Free()
		c.seenMemory.Release()
	}
	if c.deferred != nil {
		c.deferred.close()
	}
	c.seen, c.deferred = nil, nil
}

func (c *aggregateCall) taggedTypes() []types.Type {
	columns := c.qe.Plan.TypesOf(c.columns)
	if len(c.node.Keys) > 0 {
		columns = append(columns, types.Int4)
	}
	return columns
}

// tag adds a column with each row's group, unless there is only one.
func (c *aggregateCall) tag(groups []int32, inputs *vector.Batch) *vector.Batch {
	if len(c.node.Keys) == 0 {
		return inputs
	}
	c.groupColumn.Reset(len(groups))
	for i, group := range groups {
		c.groupColumn.Words[i] = int64(group)
	}
	c.tagged = vector.Batch{Rows: len(groups), Cols: append(append(c.tagged.Cols[:0], inputs.Cols...), &c.groupColumn)}
	return &c.tagged
}

// limitGrowth lets the state grow by so much after its first call. A state that would grow further, as array_agg's does, takes no more rows.
func (c *aggregateCall) limitGrowth(bytes int64) {
	if c.maxStateBytes == 0 {
		c.maxStateBytes = c.SizeBytes() + bytes
	} else if c.SizeBytes() > c.maxStateBytes && c.deferred == nil {
		c.startDeferring()
	}
}

func (c *aggregateCall) take(groups []int32, b *vector.Batch) error {
	inputs := c.inputs.from(b)
	if c.filter >= 0 {
		c.passing = c.passing[:0]
		for row, word := range b.Cols[c.filter].Words {
			if word != 0 {
				c.passing = append(c.passing, int32(row))
			}
		}
		groups, inputs = c.narrow(groups, c.passing), subset(c.filtered, inputs, c.passing)
	}
	if c.seen != nil && len(groups) > 0 {
		fresh := c.unseen(c.tag(groups, inputs))
		groups, inputs = c.narrow(groups, fresh), subset(c.distinct, inputs, fresh)
	}
	switch {
	case len(groups) == 0:
		return nil
	case c.deferred != nil:
		return c.deferred.add(groups, inputs)
	case c.seen != nil && !c.seenMemory.Fit(c.seen.SizeBytes()):
		c.startDeferring()
	}
	return c.accumulate(c.Accumulator, groups, inputs.Cols)
}

func (c *aggregateCall) accumulate(totals function.Accumulator, groups []int32, inputs []*vector.Vector) error {
	if c.node.Stage == plan.Final {
		return totals.Merge(groups, inputs)
	}
	return totals.Add(groups, inputs)
}

// outputs returns the columns that the call gives: its state in a partial stage, and else its result.
func (c *aggregateCall) outputs() []logical.ColumnID {
	if c.node.Stage == plan.Partial {
		return c.agg.State
	}
	return []logical.ColumnID{c.agg.Col}
}

func (c *aggregateCall) output(totals function.Accumulator, out []*vector.Vector, from, to int) error {
	if c.node.Stage == plan.Partial {
		totals.State(out, from, to)
		return nil
	}
	return totals.Result(out[0], from, to)
}

// unseen returns the rows that have not been aggregated, in rising order.
func (c *aggregateCall) unseen(tagged *vector.Batch) vector.Selection {
	if c.seenIDs = vector.Resize(c.seenIDs, tagged.Rows); c.deferred == nil {
		fresh := c.seen.Insert(c.seenIDs, tagged)
		slices.Sort(fresh)
		return fresh
	}
	c.seen.Find(c.seenIDs, tagged)
	absent := c.seenIDs[:0]
	for row, id := range c.seenIDs {
		if id == hashtable.Absent {
			absent = append(absent, int32(row))
		}
	}
	return absent
}

// narrow returns the groups of some rows, which are in rising order. It may work in place.
func (c *aggregateCall) narrow(groups []int32, rows vector.Selection) []int32 {
	c.groups = vector.Resize(c.groups, len(rows))
	for i, row := range rows {
		c.groups[i] = groups[row]
	}
	return c.groups
}
