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
	qe   *QE
	node *plan.Node
	agg  plan.Agg
	// inputs picks the arguments and sort keys or, in a final stage, the state.
	inputs *picker
	// filter is the position of the FILTER's column, or -1.
	filter int
	// seen holds the arguments and group of the rows taken so far, for DISTINCT.
	seen       *hashtable.Keys
	seenMemory *task.Reservation
	// deferred has the rows that are aggregated once all have come: all those of a call with
	// an ORDER BY, and those that seen has no room for.
	deferred *sorter

	passing, groups, seenIDs []int32
	filtered, distinct       *vector.Batch
	groupColumn              vector.Vector
	tagged                   vector.Batch
}

func (q *QE) newAggregateCall(n *plan.Node, agg plan.Agg) *aggregateCall {
	c := &aggregateCall{Accumulator: agg.Aggregate().Start(&q.Env), qe: q, node: n, agg: agg, filter: -1}
	layout := eval.Layout(n.Input().Output)
	if n.Stage == plan.Final {
		c.inputs = newPicker(layout, agg.State)
		return c
	}
	c.inputs = newPicker(layout, agg.Inputs())
	if agg.Filter != 0 {
		c.filter, c.filtered = layout.Position(agg.Filter), q.newBatch(agg.Inputs())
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
	if c.seen != nil {
		c.seenMemory.Release()
	}
	if c.deferred != nil {
		c.deferred.close()
	}
	c.seen, c.deferred = nil, nil
}

func (c *aggregateCall) taggedTypes() []types.Type {
	columns := c.qe.Plan.TypesOf(c.agg.Inputs())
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

func (c *aggregateCall) startDeferring() {
	columns, order := c.taggedTypes(), ordering{keys: slices.Clone(c.agg.Order)}
	for i := range order.keys {
		order.positions = append(order.positions, len(c.agg.Args)+i)
	}
	// Sorting on every column puts repeats side by side.
	for at := 0; at < len(columns) && c.agg.Distinct; at++ {
		order.keys, order.positions = append(order.keys, logical.SortKey{}), append(order.positions, at)
	}
	c.deferred = c.qe.newSorter(c.node, columns, order)
}

func (c *aggregateCall) take(groups []int32, b *vector.Batch) error {
	inputs := c.inputs.from(b)
	if c.node.Stage == plan.Final {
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
	if c.seen != nil && len(groups) > 0 {
		fresh := c.unseen(c.tag(groups, inputs))
		groups, inputs = c.narrow(groups, fresh), subset(c.distinct, inputs, fresh)
	}
	switch {
	case len(groups) == 0:
		return nil
	case c.deferred != nil:
		return c.deferred.add(c.tag(groups, inputs))
	case c.seen != nil && !c.seenMemory.Fit(c.seen.SizeBytes()):
		c.startDeferring()
	}
	return c.Add(groups, inputs.Cols)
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

// addDeferred aggregates the rows that have been held back, and calls grown after each batch.
func (c *aggregateCall) addDeferred(grown func() error) error {
	if c.deferred == nil {
		return nil
	}
	defer c.close()
	order, buffer := c.deferred.order, vector.NewBatch(c.taggedTypes())
	previous := lastRow{vector.NewBatch(c.taggedTypes())}
	return c.deferred.emit(func(b *vector.Batch) error {
		if c.agg.Distinct {
			c.passing = c.passing[:0]
			for row := range b.Rows {
				if previous.differs(b, order.positions, row) {
					c.passing = append(c.passing, int32(row))
				}
			}
			previous.keep(b)
			if b = subset(buffer, b, c.passing); b.Rows == 0 {
				return nil
			}
		}
		c.groups = vector.Resize(c.groups, b.Rows)
		if clear(c.groups); len(c.node.Keys) > 0 {
			for row, group := range b.Cols[len(b.Cols)-1].Words {
				c.groups[row] = int32(group)
			}
		}
		if err := c.Add(c.groups, b.Cols[:len(c.agg.Args)]); err != nil {
			return err
		}
		return grown()
	})
}

// narrow returns the groups of some rows, which are in rising order. It may work in place.
func (c *aggregateCall) narrow(groups []int32, rows vector.Selection) []int32 {
	c.groups = vector.Resize(c.groups, len(rows))
	for i, row := range rows {
		c.groups[i] = groups[row]
	}
	return c.groups
}
