package exec

import (
	"cmp"

	"troupe/slices/task"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// windowCall computes one function for the batches of a region, in order.
type windowCall struct {
	*region
	logical.Agg
	out *vector.Vector
	// resultMemory is for results that are much larger than their rows, as a running string_agg's are.
	resultMemory *task.Reservation

	// buckets and place are how far ntile has come, and edges how far the ends of a frame by value have.
	buckets, place int64
	edges          [2]int32
	aggregator     *frameAggregator

	frames []span
	picks  vector.Selection
}

func (c *windowCall) column(id logical.ColumnID) *vector.Vector {
	return c.batch.Cols[c.layout.Position(id)]
}

func (c *windowCall) holdResults(results *vector.Vector) error {
	return c.resultMemory.Resize(int64(results.OwnHeapBytes()))
}

// compute sets out to the function's value for each row of the batch.
func (c *windowCall) compute() error {
	out := c.out
	out.Reset(0)
	c.picks = vector.Resize(c.picks, c.batch.Rows)
	switch c.Window.Func {
	case 0:
		return c.aggregateFrames()
	case logical.Ntile:
		return c.ntile(c.column(c.Args[0]))
	case logical.Lag, logical.Lead:
		return c.shift()
	case logical.FirstValue, logical.LastValue, logical.NthValue:
		return c.pickFromFrames()
	}
	out.Reset(c.batch.Rows)
	for i, p := range c.partition {
		peers, size := c.peers[i], float64(p.to-p.from)
		switch c.Window.Func {
		case logical.RowNumber:
			out.Words[i] = int64(c.first + int32(i) - p.from + 1)
		case logical.Rank:
			out.Words[i] = int64(peers.from - p.from + 1)
		case logical.DenseRank:
			out.Words[i] = int64(c.group[i] - c.peerStarts.countTo(p.from) + 1)
		case logical.PercentRank:
			out.Floats()[i] = float64(peers.from-p.from) / max(size-1, 1)
		default:
			out.Floats()[i] = float64(peers.to-p.from) / size
		}
	}
	return nil
}

// ntile takes the number of buckets from the first row of a partition that has one, as PostgreSQL does.
func (c *windowCall) ntile(counts *vector.Vector) error {
	for i, p := range c.partition {
		if c.first+int32(i) == p.from {
			c.buckets, c.place = 0, 0
		}
		if c.buckets == 0 && counts.IsNull(i) {
			c.out.AppendNull()
			continue
		} else if c.buckets = cmp.Or(c.buckets, counts.Words[i]); c.buckets <= 0 {
			return sqlerr.New(sqlerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
		}
		// The first few buckets are larger by one row.
		size, larger := int64(p.to-p.from)/c.buckets, int64(p.to-p.from)%c.buckets
		if c.place < larger*(size+1) {
			c.out.AppendWord(c.place/(size+1) + 1)
		} else {
			c.out.AppendWord((c.place-larger)/size + 1)
		}
		c.place++
	}
	return nil
}

// shift computes lag or lead.
func (c *windowCall) shift() error {
	var offsets *vector.Vector
	if len(c.Args) > 1 {
		offsets = c.column(c.Args[1])
	}
	for i, p := range c.partition {
		offset := int64(1)
		if offsets != nil {
			offset = offsets.Words[i]
		}
		if c.Window.Func == logical.Lag {
			offset = -offset
		}
		c.picks[i] = vector.NoRow
		if at := int64(c.first) + int64(i) + offset; at >= int64(p.from) && at < int64(p.to) && (offsets == nil || !offsets.IsNull(i)) {
			c.picks[i] = int32(at)
		}
	}
	if err := c.reader.Gather(c.out, c.layout.Position(c.Args[0]), c.picks); err != nil || len(c.Args) < 3 {
		return err
	}
	choices := vector.New(c.out.Class)
	choices.Append(c.out)
	choices.Append(c.column(c.Args[2]))
	for i, pick := range c.picks {
		if c.picks[i] = int32(i); pick == vector.NoRow && !offsets.IsNull(i) {
			c.picks[i] += int32(len(c.picks))
		}
	}
	c.out.Gather(choices, c.picks)
	return nil
}

// pickFromFrames computes first_value, last_value or nth_value.
func (c *windowCall) pickFromFrames() error {
	if err := c.findFrames(); err != nil {
		return err
	}
	for i := range c.frames {
		parts, nth := c.frameParts(i), types.IntValue(1)
		switch c.Window.Func {
		case logical.LastValue:
			nth.Word = int64(parts[0].to - parts[0].from + parts[1].to - parts[1].from + parts[2].to - parts[2].from)
		case logical.NthValue:
			if nth = c.column(c.Args[1]).Value(i); !nth.Null && nth.Word <= 0 {
				return sqlerr.New(sqlerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
			}
		}
		c.picks[i] = vector.NoRow
		for _, part := range parts {
			if nth.Word > 0 && nth.Word <= int64(part.to-part.from) {
				c.picks[i] = part.from + int32(nth.Word) - 1
			}
			nth.Word -= int64(part.to - part.from)
		}
	}
	return c.reader.Gather(c.out, c.layout.Position(c.Args[0]), c.picks)
}
