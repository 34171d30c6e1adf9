package exec

import (
	"cmp"
	"slices"

	"troupe/slices/spill"
	"troupe/slices/task"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/vector"
)

// deferredRows has the rows of a call that are aggregated once all have come. They are sorted by group,
// so that only a few groups have a state at a time, and the results are kept where they can spill.
type deferredRows struct {
	call   *aggregateCall
	sorter *sorter
	// counts has, for an aggregate that is Counted, the number of values in each group.
	counts []int64

	// totals has the state of the groups [from, to). All earlier ones are in results.
	totals                    function.Accumulator
	from, to                  int
	results                   *spill.Spool
	file                      *spill.File
	stateMemory, resultMemory *task.Reservation
	groups                    []int32
	countColumn               vector.Vector

	// page has the results that come next, and nextPage reads more.
	page     *vector.Batch
	nextPage func() (*vector.Batch, error)
}

func (c *aggregateCall) startDeferring() {
	q, columns := c.qe, c.taggedTypes()
	var order ordering
	by := func(key logical.SortKey, position int) {
		order.keys, order.positions = append(order.keys, key), append(order.positions, position)
	}
	if len(c.node.Keys) > 0 {
		by(logical.SortKey{}, len(c.columns))
	}
	for i, key := range c.agg.Order {
		by(key, len(c.agg.Args)+i)
	}
	// Sorting on every column puts repeats side by side.
	for at := 0; at < len(c.columns) && c.distinct != nil; at++ {
		by(logical.SortKey{}, at)
	}
	c.deferred = &deferredRows{
		call: c, sorter: q.newSorter(c.node, columns, order), file: q.newFile(c.node), stateMemory: q.reserve(c.node), resultMemory: q.reserve(c.node),
	}
}

func (d *deferredRows) close() {
	d.sorter.close()
	d.file.Close()
	d.stateMemory.Release()
	d.resultMemory.Release()
}

func (d *deferredRows) add(groups []int32, inputs *vector.Batch) error {
	if d.call.aggregate.Counted {
		d.counts = append(d.counts, make([]int64, max(int(slices.Max(groups))+1-len(d.counts), 0))...)
		values := inputs.Cols[len(d.call.agg.Args)-1]
		for row, group := range groups {
			if !values.IsNull(row) {
				d.counts[group]++
			}
		}
		d.stateMemory.Set(8 * int64(cap(d.counts)))
	}
	return d.sorter.add(d.call.tag(groups, inputs))
}

// finish computes the results of all groups.
func (d *deferredRows) finish(groups int) error {
	c := d.call
	d.totals, d.results = c.aggregate.Start(&c.qe.Env), d.file.NewBuffer(c.qe.Plan.TypesOf(c.outputs()), d.resultMemory, 0)
	buffer, previous := vector.NewBatch(d.sorter.columns), lastRow{vector.NewBatch(d.sorter.columns)}
	err := d.sorter.emit(func(b *vector.Batch) error {
		if c.distinct != nil {
			c.passing = c.passing[:0]
			for row := range b.Rows {
				if previous.differs(b, d.sorter.order.positions, row) {
					c.passing = append(c.passing, int32(row))
				}
			}
			previous.keep(b)
			if b = subset(buffer, b, c.passing); b.Rows == 0 {
				return nil
			}
		}
		return d.takeSorted(b)
	})
	if err != nil {
		return err
	}
	d.sorter.clear()
	d.sorter.close()
	d.page, d.nextPage = new(vector.Batch), d.results.Cursor()
	return cmp.Or(d.completeBefore(groups), d.results.Finish())
}

// takeSorted completes all groups before that of the batch's last row.
func (d *deferredRows) takeSorted(b *vector.Batch) error {
	if len(d.call.node.Keys) == 0 {
		return d.feed(b)
	}
	groups := b.Cols[len(b.Cols)-1].Words
	last := groups[b.Rows-1]
	open := slices.Index(groups, last)
	if open > 0 {
		if err := d.feed(b.View(0, open)); err != nil {
			return err
		}
	}
	if err := d.completeBefore(int(last)); err != nil {
		return err
	}
	return d.feed(b.View(open, b.Rows))
}

func (d *deferredRows) feed(b *vector.Batch) error {
	c := d.call
	d.groups = vector.Resize(d.groups, b.Rows)
	if clear(d.groups); len(c.node.Keys) > 0 {
		for row, group := range b.Cols[len(b.Cols)-1].Words {
			d.groups[row] = int32(int(group) - d.from)
		}
	}
	if err := d.reach(d.from + int(d.groups[b.Rows-1]) + 1); err != nil {
		return err
	}
	inputs := b.Cols[:len(c.columns)-len(c.agg.Order)]
	if c.aggregate.Counted {
		d.countColumn.Reset(b.Rows)
		for row, group := range d.groups {
			d.countColumn.Words[row] = d.counts[d.from+int(group)]
		}
		inputs = append(slices.Clip(inputs), &d.countColumn)
	}
	if err := c.accumulate(d.totals, d.groups, inputs); err != nil {
		return err
	}
	return d.stateMemory.Resize(8*int64(cap(d.counts)) + d.totals.SizeBytes())
}

// reach gives the groups before end a state, which starts as what the call had made of the rows that were not deferred.
func (d *deferredRows) reach(end int) error {
	c := d.call
	if d.totals.Grow(end - d.from); len(c.agg.Order) > 0 {
		d.to = end
	}
	for d.to < end {
		state, count := vector.NewBatch(c.aggregate.State), min(end-d.to, vector.BatchRows)
		c.State(state.Cols, d.to, d.to+count)
		groups := make([]int32, count)
		for i := range groups {
			groups[i] = int32(d.to - d.from + i)
		}
		if err := d.totals.Merge(groups, state.Cols); err != nil {
			return err
		}
		d.to += count
	}
	return nil
}

func (d *deferredRows) completeBefore(end int) error {
	if end == d.from {
		return nil
	} else if err := d.reach(end); err != nil {
		return err
	}
	c := d.call
	results := c.qe.newBatch(c.outputs())
	for at := 0; at < end-d.from; at += results.Rows {
		results.Rows = min(end-d.from-at, vector.BatchRows)
		if err := c.output(d.totals, results.Cols, at, at+results.Rows); err != nil {
			return err
		}
		if err := d.results.Append(results); err != nil {
			return err
		}
	}
	d.totals, d.from = c.aggregate.Start(&c.qe.Env), end
	return nil
}

// ready returns how many results take can give now, which is at least one.
func (d *deferredRows) ready() (rows int, err error) {
	if d.page.Rows == 0 {
		if d.page, err = d.nextPage(); err != nil {
			return 0, err
		}
	}
	return d.page.Rows, nil
}

// take points out at the results of the next groups.
func (d *deferredRows) take(out []*vector.Vector, rows int) {
	copy(out, d.page.View(0, rows).Cols)
	d.page = d.page.View(rows, d.page.Rows)
}
