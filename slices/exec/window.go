package exec

import (
	"cmp"
	"slices"

	"troupe/slices/plan"
	"troupe/slices/task"
	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// windowBytesPerRow is about what a call needs for each row of a block, besides its result.
const windowBytesPerRow = 64

// span is the rows [from, to) of a block.
type span struct{ from, to int32 }

// windowBlock is some whole partitions, in order.
type windowBlock struct {
	*QE
	node   *plan.Node
	layout eval.Layout
	rows   *vector.Batch
	// partition and peers have those of each row. group numbers its peers within the block, which starts lists.
	partition, peers []span
	group, starts    []int32
	// texts is the memory of results that may be much larger than their rows, as a running string_agg's are.
	texts *task.Reservation
}

// window takes rows that are sorted by its keys and then by its order, and holds only whole partitions.
func (q *QE) window(n *plan.Node, out emit) error {
	memory := q.Task.Reserve()
	defer memory.Release()
	layout, rows := eval.Layout(n.Input().Output), q.newBatch(n.Input().Output)
	keys := layout.Positions(n.Keys)
	compute := func(count int) error {
		w := &windowBlock{QE: q, node: n, layout: layout, rows: rows.View(0, count), texts: q.Task.Reserve()}
		defer w.texts.Release()
		w.findSpans(keys)
		result := &vector.Batch{Rows: count, Cols: slices.Clone(w.rows.Cols)}
		for _, call := range n.Aggs {
			values, err := w.call(call.Agg)
			if err != nil {
				return err
			}
			result.Cols = append(result.Cols, values)
		}
		return q.emitAll(result, out)
	}
	err := q.run(n.Input(), func(b *vector.Batch) error {
		known := rows.Rows
		rows.Append(b)
		if err := memory.Resize(rows.SizeBytes() + int64(rows.Rows)*(windowBytesPerRow+8*int64(len(n.Aggs)))); err != nil {
			return err
		}
		for last := rows.Rows - 1; last >= max(known, 1) && len(keys) > 0; last-- {
			if differ(rows, keys, last) {
				rest, err := q.newBatch(layout), compute(last)
				rest.Append(rows.View(last, rows.Rows))
				rows = rest
				return err
			}
		}
		return nil
	})
	if err != nil || rows.Rows == 0 {
		return err
	}
	return compute(rows.Rows)
}

// differ reports whether a row differs from the one before in any of some columns.
func differ(b *vector.Batch, positions []int, row int) bool {
	for _, at := range positions {
		if !vector.Same(b.Cols[at], row-1, b.Cols[at], row) {
			return true
		}
	}
	return false
}

func (w *windowBlock) findSpans(keys []int) {
	n, order := w.rows.Rows, newOrdering(w.layout, w.node.Order).positions
	w.partition, w.peers, w.group, w.starts = make([]span, n), make([]span, n), make([]int32, n), []int32{0}
	closeSpan := func(spans []span, from, to int32) {
		for row := from; row < to; row++ {
			spans[row] = span{from, to}
		}
	}
	for row, first := 1, int32(0); row <= n; row++ {
		w.group[row-1] = int32(len(w.starts) - 1)
		newPartition := row == n || differ(w.rows, keys, row)
		if newPartition || differ(w.rows, order, row) {
			closeSpan(w.peers, w.starts[len(w.starts)-1], int32(row))
			w.starts = append(w.starts, int32(row))
		}
		if newPartition {
			closeSpan(w.partition, first, int32(row))
			first = int32(row)
		}
	}
}

func (w *windowBlock) column(id logical.ColumnID) *vector.Vector {
	return w.rows.Cols[w.layout.Position(id)]
}

func (w *windowBlock) hold(results *vector.Vector) error {
	return w.texts.Resize(int64(cap(results.Heap)))
}

// call returns a function's value for every row.
func (w *windowBlock) call(c logical.Agg) (*vector.Vector, error) {
	out := vector.New(w.Plan.Types[c.Col].Class())
	switch c.Window.Func {
	case 0:
		return out, w.aggregateFrames(c, out)
	case logical.Ntile:
		return out, w.ntile(w.column(c.Args[0]), out)
	case logical.Lag, logical.Lead:
		w.shift(c, out)
		return out, nil
	case logical.FirstValue, logical.LastValue, logical.NthValue:
		return out, w.pickFromFrames(c, out)
	}
	out.Reset(w.rows.Rows)
	for row, p := range w.partition {
		peers, size := w.peers[row], float64(p.to-p.from)
		switch c.Window.Func {
		case logical.RowNumber:
			out.Words[row] = int64(int32(row) - p.from + 1)
		case logical.Rank:
			out.Words[row] = int64(peers.from - p.from + 1)
		case logical.DenseRank:
			out.Words[row] = int64(w.group[row] - w.group[p.from] + 1)
		case logical.PercentRank:
			out.Floats()[row] = float64(peers.from-p.from) / max(size-1, 1)
		default:
			out.Floats()[row] = float64(peers.to-p.from) / size
		}
	}
	return out, nil
}

// ntile takes the number of buckets from the first row of a partition that has one, as PostgreSQL does.
func (w *windowBlock) ntile(counts, out *vector.Vector) error {
	var buckets, place int64
	for row, p := range w.partition {
		if int32(row) == p.from {
			buckets, place = 0, 0
		}
		if buckets == 0 && counts.IsNull(row) {
			out.AppendNull()
			continue
		} else if buckets = cmp.Or(buckets, counts.Words[row]); buckets <= 0 {
			return sqlerr.New(sqlerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
		}
		// The first few buckets are larger by one row.
		size, larger := int64(p.to-p.from)/buckets, int64(p.to-p.from)%buckets
		if place < larger*(size+1) {
			out.AppendWord(place/(size+1) + 1)
		} else {
			out.AppendWord((place-larger)/size + 1)
		}
		place++
	}
	return nil
}

// shift computes lag or lead.
func (w *windowBlock) shift(c logical.Agg, out *vector.Vector) {
	n, values, picks := w.rows.Rows, w.column(c.Args[0]), make(vector.Selection, w.rows.Rows)
	var offsets *vector.Vector
	if len(c.Args) > 1 {
		offsets = w.column(c.Args[1])
	}
	if len(c.Args) > 2 {
		both := vector.New(values.Class)
		both.Append(values)
		both.Append(w.column(c.Args[2]))
		values = both
	}
	for row, p := range w.partition {
		offset := int64(1)
		if offsets != nil {
			offset = offsets.Words[row]
		}
		if c.Window.Func == logical.Lag {
			offset = -offset
		}
		switch at := int64(row) + offset; {
		case offsets != nil && offsets.IsNull(row):
			picks[row] = vector.NoRow
		case at >= int64(p.from) && at < int64(p.to):
			picks[row] = int32(at)
		case len(c.Args) > 2:
			picks[row] = int32(n + row)
		default:
			picks[row] = vector.NoRow
		}
	}
	out.GatherOrNull(values, picks)
}

// pickFromFrames computes first_value, last_value or nth_value.
func (w *windowBlock) pickFromFrames(c logical.Agg, out *vector.Vector) error {
	frames, picks := w.frames(c), make(vector.Selection, w.rows.Rows)
	for row, frame := range frames {
		parts, nth := w.without(c.Window.Exclude, frame, row), types.IntValue(1)
		switch c.Window.Func {
		case logical.LastValue:
			nth.Word = int64(parts[0].to - parts[0].from + parts[1].to - parts[1].from + parts[2].to - parts[2].from)
		case logical.NthValue:
			if nth = w.column(c.Args[1]).Value(row); !nth.Null && nth.Word <= 0 {
				return sqlerr.New(sqlerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
			}
		}
		picks[row] = vector.NoRow
		for _, part := range parts {
			if nth.Word > 0 && nth.Word <= int64(part.to-part.from) {
				picks[row] = part.from + int32(nth.Word) - 1
			}
			nth.Word -= int64(part.to - part.from)
		}
	}
	out.GatherOrNull(w.column(c.Args[0]), picks)
	return nil
}
