package exec

import (
	"cmp"

	"troupe/slices/spill"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/vector"
)

// fanout is the width of the tree of states through which a long frame is summed in a few steps.
const fanout = 16

// frameAggregator feeds rows of a region to accumulators.
type frameAggregator struct {
	*windowCall
	aggregate *function.Aggregate
	// levels[0] has the arguments, and each further level the states of fanout entries of the one before.
	levels []frameLevel
	filter vector.Vector

	// totals has a group for each partition so far, to which the rows before added have been added.
	totals       function.Accumulator
	partitions   int
	added        int32
	groups, rows []int32
}

type frameLevel struct {
	entries   *spill.Reader
	positions []int
	buffer    *vector.Batch
}

func (c *windowCall) aggregateFrames() error {
	if c.aggregator == nil {
		c.aggregator = &frameAggregator{windowCall: c, aggregate: c.Aggregate(), levels: []frameLevel{{c.reader, c.layout.Positions(c.Args), c.newBatch(c.Args)}}}
		c.aggregator.totals = c.aggregator.newTotals(0)
	}
	a := c.aggregator
	if err := c.findFrames(); err != nil {
		return err
	}
	if c.Window.Start.Unbounded && c.Window.Exclude == logical.ExcludeNone {
		return a.running()
	}
	// Peers often have one frame, which is then computed once.
	var parts [3][]span
	var previous [3]span
	for i := range c.frames {
		if own := c.frameParts(i); i == 0 || own != previous {
			for k, part := range own {
				parts[k] = append(parts[k], part)
			}
			previous = own
		}
		c.picks[i] = int32(len(parts[0]) - 1)
	}
	totals, results := a.newTotals(len(parts[0])), vector.New(c.out.Class)
	err := cmp.Or(a.addSpans(totals, parts[0], 0), a.addSpans(totals, parts[1], 0), a.addSpans(totals, parts[2], 0), totals.Result(results, 0, len(parts[0])))
	if err != nil {
		return err
	}
	c.out.Gather(results, c.picks)
	return c.holdResults(results)
}

func (a *frameAggregator) newTotals(groups int) function.Accumulator {
	totals := a.aggregate.Start(&a.Env)
	totals.Grow(groups)
	return totals
}

// feed adds entries of a level to some groups. It may change both lists.
func (a *frameAggregator) feed(totals function.Accumulator, level int, groups, entries []int32) error {
	from := a.levels[level]
	if level == 0 && a.Filter != 0 {
		if err := from.entries.Gather(&a.filter, a.layout.Position(a.Filter), entries); err != nil {
			return err
		}
		kept := 0
		for i, passes := range a.filter.Words {
			groups[kept], entries[kept] = groups[i], entries[i]
			kept += int(passes)
		}
		groups, entries = groups[:kept], entries[:kept]
	}
	if len(entries) == 0 {
		return nil
	}
	for i, position := range from.positions {
		if err := from.entries.Gather(from.buffer.Cols[i], position, entries); err != nil {
			return err
		}
	}
	if level == 0 {
		return totals.Add(groups, from.buffer.Cols)
	}
	return totals.Merge(groups, from.buffer.Cols)
}

// running computes frames that start with their partition, and so only grow: each row is added once, in order.
func (a *frameAggregator) running() error {
	results, one := vector.New(a.out.Class), vector.New(a.out.Class)
	for i, frame := range a.frames {
		if row := a.first + int32(i); row == a.partition[i].from {
			a.partitions, a.added = a.partitions+1, row
			a.totals.Grow(a.partitions)
		} else if frame.to <= a.added && i > 0 {
			a.picks[i] = a.picks[i-1]
			continue
		}
		err := cmp.Or(a.addUpTo(frame.to), a.totals.Result(one, a.partitions-1, a.partitions))
		if err == nil && one.HasSpans() {
			err = cmp.Or(a.check(), a.holdResults(results))
		}
		if err != nil {
			return err
		}
		a.picks[i] = int32(results.Len())
		results.Append(one)
	}
	a.out.Gather(results, a.picks)
	return nil
}

func (a *frameAggregator) addUpTo(end int32) (err error) {
	for a.added < end && err == nil {
		for a.groups, a.rows = a.groups[:0], a.rows[:0]; a.added < end && len(a.rows) < vector.BatchRows; a.added++ {
			a.groups, a.rows = append(a.groups, int32(a.partitions-1)), append(a.rows, a.added)
		}
		if err = a.feed(a.totals, 0, a.groups, a.rows); err == nil && a.added < end {
			err = cmp.Or(a.check(), a.resultMemory.Resize(a.totals.SizeBytes()))
		}
	}
	return err
}

// addSpans adds to each group a span of a level's entries, in order: its ragged ends one by one,
// and what lies between through the next level.
func (a *frameAggregator) addSpans(totals function.Accumulator, spans []span, level int) error {
	heads, middles, tails := make([]span, len(spans)), make([]span, len(spans)), make([]span, len(spans))
	long := false
	for i, s := range spans {
		if heads[i] = s; s.to-s.from > 2*fanout {
			middles[i], long = span{(s.from + fanout - 1) / fanout, s.to / fanout}, true
			heads[i].to, tails[i] = middles[i].from*fanout, span{middles[i].to * fanout, s.to}
		}
	}
	if err := a.addShort(totals, heads, level); err != nil || !long {
		return err
	}
	if len(a.levels) == level+1 {
		if err := a.addLevel(); err != nil {
			return err
		}
	}
	return cmp.Or(a.addSpans(totals, middles, level+1), a.addShort(totals, tails, level))
}

func (a *frameAggregator) addShort(totals function.Accumulator, spans []span, level int) error {
	var groups, entries []int32
	for step := int32(0); ; step++ {
		groups, entries = groups[:0], entries[:0]
		for i, s := range spans {
			if s.from+step < s.to {
				groups, entries = append(groups, int32(i)), append(entries, s.from+step)
			}
		}
		if len(groups) == 0 {
			return a.check()
		} else if err := cmp.Or(a.feed(totals, level, groups, entries), a.resultMemory.Resize(totals.SizeBytes())); err != nil {
			return err
		}
	}
}

func (a *frameAggregator) addLevel() error {
	// So few states at a time that the entries below them stay in the reader's cache.
	const statesAtOnce = vector.BatchRows / fanout
	below := len(a.levels) - 1
	entries, states := a.file.NewBuffer(a.aggregate.State, a.hold(), 0), vector.NewBatch(a.aggregate.State)
	for from, count := 0, a.levels[below].entries.Rows()/fanout; from < count; from += statesAtOnce {
		spans := make([]span, min(statesAtOnce, count-from))
		for i := range spans {
			spans[i] = span{int32(from+i) * fanout, int32(from+i+1) * fanout}
		}
		totals := a.newTotals(len(spans))
		if err := a.addShort(totals, spans, below); err != nil {
			return err
		}
		totals.State(states.Cols, 0, len(spans))
		states.Rows = len(spans)
		if err := entries.Append(states); err != nil {
			return err
		}
	}
	level := frameLevel{entries: entries.Reader(), buffer: states}
	for position := range states.Cols {
		level.positions = append(level.positions, position)
	}
	a.levels = append(a.levels, level)
	return entries.Finish()
}
