package exec

import (
	"cmp"
	"sort"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/vector"
)

// frames returns each row's frame, before any exclusion.
func (w *windowBlock) frames(c logical.Agg) []span {
	frames, bounds := make([]span, w.rows.Rows), c.Bounds
	for end, bound := range []logical.FrameBound{c.Window.Start, c.Window.End} {
		var keys, limits *vector.Vector
		if bound.ByValue {
			keys, limits, bounds = w.column(bounds[0]), w.column(bounds[1]), bounds[2:]
		}
		for row, p := range w.partition {
			var at int64
			switch {
			case bound.Unbounded:
				at = int64([]int32{p.from, p.to}[end])
			case c.Window.Unit == logical.Rows:
				at = int64(row+end) + bound.Offset
			case !bound.ByValue || keys.IsNull(row):
				at = int64(w.starts[min(max(int64(w.group[row])+bound.Offset+int64(end), 0), int64(len(w.starts)-1))])
			default:
				at = int64(w.seek(keys, limits, row, end))
			}
			if at := int32(min(max(at, int64(p.from)), int64(p.to))); end == 0 {
				frames[row].from = at
			} else {
				frames[row].to = max(at, frames[row].from)
			}
		}
	}
	return frames
}

// seek returns the first row of a partition whose key is at a row's limit or, if past is 1, beyond it.
func (w *windowBlock) seek(keys, limits *vector.Vector, row, past int) int {
	p, order := w.partition[row], w.node.Order[0]
	return int(p.from) + sort.Search(int(p.to-p.from), func(i int) bool {
		if i += int(p.from); keys.IsNull(i) {
			return !order.NullsFirst
		}
		c := vector.Compare(keys, i, limits, row)
		if order.Descending {
			c = -c
		}
		return c >= past
	})
}

// without returns a frame after an exclusion, as three parts in order, of which any may be empty.
func (w *windowBlock) without(exclusion logical.Exclusion, frame span, row int) [3]span {
	if exclusion == logical.ExcludeNone {
		return [3]span{frame}
	}
	within := func(from, to int32) span {
		from = max(from, frame.from)
		return span{from, max(from, min(to, frame.to))}
	}
	gap, kept := w.peers[row], span{}
	switch own := (span{int32(row), int32(row) + 1}); exclusion {
	case logical.ExcludeCurrentRow:
		gap = own
	case logical.ExcludeTies:
		kept = within(own.from, own.to)
	}
	return [3]span{within(frame.from, gap.from), kept, within(gap.to, frame.to)}
}

// frameAggregator feeds rows of a block to accumulators.
type frameAggregator struct {
	*windowBlock
	aggregate *function.Aggregate
	filter    *vector.Vector
	// levels[0] has the arguments, and each further level the states of fanout entries of the one before.
	levels, buffers []*vector.Batch
}

// fanout is the width of the tree of states through which a long frame is summed in a few steps.
const fanout = 16

func (w *windowBlock) aggregateFrames(c logical.Agg, out *vector.Vector) error {
	a := &frameAggregator{windowBlock: w, aggregate: c.Aggregate(), levels: []*vector.Batch{newPicker(w.layout, c.Args).from(w.rows)}, buffers: []*vector.Batch{w.newBatch(c.Args)}}
	if c.Filter != 0 {
		a.filter = w.column(c.Filter)
	}
	frames := w.frames(c)
	if c.Window.Start.Unbounded && c.Window.Exclude == logical.ExcludeNone {
		return a.running(frames, out)
	}
	result := vector.New(out.Class)
	for from := 0; from < len(frames); from += vector.BatchRows {
		n, totals := min(vector.BatchRows, len(frames)-from), a.aggregate.New()
		totals.Grow(n)
		var parts [3][]span
		for row := from; row < from+n; row++ {
			for i, part := range w.without(c.Window.Exclude, frames[row], row) {
				parts[i] = append(parts[i], part)
			}
		}
		if err := cmp.Or(a.addSpans(totals, parts[0], 0), a.addSpans(totals, parts[1], 0), a.addSpans(totals, parts[2], 0), totals.Result(result, 0, n)); err != nil {
			return err
		}
		out.Append(result)
		if err := w.hold(out); err != nil {
			return err
		}
	}
	return nil
}

// feed adds entries of a level to some groups. It may change both lists.
func (a *frameAggregator) feed(totals function.Accumulator, level int, groups, entries []int32) error {
	if level == 0 && a.filter != nil {
		kept := 0
		for i, row := range entries {
			groups[kept], entries[kept] = groups[i], row
			kept += int(a.filter.Words[row])
		}
		groups, entries = groups[:kept], entries[:kept]
	}
	if len(entries) == 0 {
		return nil
	}
	if a.buffers[level].Gather(a.levels[level], entries); level == 0 {
		return totals.Add(groups, a.buffers[0].Cols)
	}
	return totals.Merge(groups, a.buffers[level].Cols)
}

// running computes frames that start with their partition, and so only grow: each row is added once, in order.
func (a *frameAggregator) running(frames []span, out *vector.Vector) error {
	totals, results, one := a.aggregate.New(), vector.New(out.Class), vector.New(out.Class)
	picks := make(vector.Selection, len(frames))
	var groups, rows []int32
	partitions, added := 0, int32(0)
	for row, frame := range frames {
		starts := int32(row) == a.partition[row].from
		if starts {
			partitions, added = partitions+1, int32(row)
			totals.Grow(partitions)
		} else if frame.to <= added {
			picks[row] = picks[row-1]
			continue
		}
		for added < frame.to {
			for groups, rows = groups[:0], rows[:0]; added < frame.to && len(rows) < vector.BatchRows; added++ {
				groups, rows = append(groups, int32(partitions-1)), append(rows, added)
			}
			if err := a.feed(totals, 0, groups, rows); err != nil {
				return err
			}
		}
		err := totals.Result(one, partitions-1, partitions)
		if picks[row] = int32(results.Len()); row%vector.BatchRows == 0 || one.HasSpans() {
			err = cmp.Or(err, a.check(), a.hold(results))
		}
		if err != nil {
			return err
		}
		results.Append(one)
	}
	out.Gather(results, picks)
	return nil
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
		} else if err := a.feed(totals, level, groups, entries); err != nil {
			return err
		}
	}
}

func (a *frameAggregator) addLevel() error {
	below := len(a.levels) - 1
	level, states := vector.NewBatch(a.aggregate.State), vector.NewBatch(a.aggregate.State)
	for from, count := 0, a.levels[below].Rows/fanout; from < count; from += vector.BatchRows {
		spans, totals := make([]span, min(vector.BatchRows, count-from)), a.aggregate.New()
		for i := range spans {
			spans[i] = span{int32(from+i) * fanout, int32(from+i+1) * fanout}
		}
		totals.Grow(len(spans))
		if err := a.addShort(totals, spans, below); err != nil {
			return err
		}
		totals.State(states.Cols, 0, len(spans))
		states.Rows = len(spans)
		level.Append(states)
	}
	a.levels, a.buffers = append(a.levels, level), append(a.buffers, states)
	return nil
}
