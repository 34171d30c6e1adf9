package exec

import (
	"troupe/sql/logical"
	"troupe/sql/vector"
)

// findFrames sets each row's frame, before any exclusion.
func (c *windowCall) findFrames() error {
	c.frames = vector.Resize(c.frames, c.batch.Rows)
	bounds := c.Bounds
	for end, bound := range []logical.FrameBound{c.Window.Start, c.Window.End} {
		var keys, limits *vector.Vector
		var position int
		if bound.ByValue {
			keys, limits, position, bounds = c.column(bounds[0]), c.column(bounds[1]), c.layout.Position(bounds[0]), bounds[2:]
		}
		for i, p := range c.partition {
			var at int64
			switch {
			case bound.Unbounded:
				at = int64([]int32{p.from, p.to}[end])
			case c.Window.Unit == logical.Rows:
				at = int64(c.first) + int64(i+end) + bound.Offset
			case bound.ByValue && !keys.IsNull(i):
				if err := c.advance(end, position, limits, i); err != nil {
					return err
				}
				at = int64(c.edges[end])
			case bound.Offset == 0:
				at = int64([]int32{c.peers[i].from, c.peers[i].to}[end])
			default:
				at = int64(c.peerStarts.start(int64(c.group[i]) + bound.Offset + int64(end)))
			}
			if at := int32(min(max(at, int64(p.from)), int64(p.to))); end == 0 {
				c.frames[i].from = at
			} else {
				c.frames[i].to = max(at, c.frames[i].from)
			}
		}
	}
	return nil
}

// advance moves the start of a frame to the first row whose key is at a row's limit or, if end is 1, its end to the first beyond it.
func (c *windowCall) advance(end, position int, limits *vector.Vector, i int) error {
	p, order, edge := c.partition[i], c.node.Order[0], &c.edges[end]
	for *edge = max(*edge, p.from); *edge < p.to; *edge++ {
		b, first, err := c.reader.Find(int(*edge))
		if err != nil {
			return err
		}
		keys, row := b.Cols[position], int(*edge)-first
		reached := !order.NullsFirst
		if !keys.IsNull(row) {
			sign := vector.Compare(keys, row, limits, i)
			if order.Descending {
				sign = -sign
			}
			reached = sign >= end
		}
		if reached {
			break
		}
	}
	return nil
}

// frameParts returns a row's frame after its exclusion, as three parts in order, of which any may be empty.
func (c *windowCall) frameParts(i int) [3]span {
	frame := c.frames[i]
	if c.Window.Exclude == logical.ExcludeNone {
		return [3]span{frame}
	}
	within := func(from, to int32) span {
		from = max(from, frame.from)
		return span{from, max(from, min(to, frame.to))}
	}
	gap, kept := c.peers[i], span{}
	switch own := (span{c.first + int32(i), c.first + int32(i) + 1}); c.Window.Exclude {
	case logical.ExcludeCurrentRow:
		gap = own
	case logical.ExcludeTies:
		kept = within(own.from, own.to)
	}
	return [3]span{within(frame.from, gap.from), kept, within(gap.to, frame.to)}
}
