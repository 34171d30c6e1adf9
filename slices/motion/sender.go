package motion

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"troupe/slices/plan"
	"troupe/slices/task"
	"troupe/sql/eval"
	"troupe/sql/vector"
	"troupe/sql/vector/simd"
)

// maxFragmentBytes keeps a frame of very wide rows well inside what NATS carries.
const maxFragmentBytes = 1 << 20

// fewEdges is how many are quicker to pick rows for in a pass each.
const fewEdges = 8

// Sender is the edges from one QE to all QEs of the parent slice.
type Sender struct {
	port  *Port
	edges []outEdge
	// parties has the edges that one message serves: for a broadcast those to a node, and otherwise each alone.
	parties [][]int

	// buffers has the rows not yet sent: one batch for each edge if they are redistributed,
	// and otherwise one for all.
	buffers []*vector.Batch
	// flushRows starts small and grows, so that the first rows, and a LIMIT, are not held up.
	flushRows       int
	keys            []int
	keyCols         []*vector.Vector
	hashes          []uint64
	targets, moving []int32
	routed          []vector.Selection
	// span is the edges that take rows, of which dealt was the last to get one.
	span    plan.Span
	dealt   int
	encoded []byte
	traffic *Traffic
}

// Traffic counts what a sender has sent. Any goroutine may read it.
type Traffic struct {
	// Bytes and Frames leave out what stays on the segment.
	Bytes, Frames atomic.Int64
	// Routed has the rows for each receiver of a Redistribute. Receivers lag by their windows, so only this shows skew at once.
	Routed []atomic.Int64
}

// NewTraffic returns the counters for a QE of a slice.
func NewTraffic(p *plan.Plan, slice int) *Traffic {
	if s := p.Slices[slice]; s.Parent != plan.NoParent && s.Motion == plan.Redistribute {
		return &Traffic{Routed: make([]atomic.Int64, len(p.Slices[s.Parent].Segments))}
	}
	return new(Traffic)
}

type outEdge struct {
	// credited and stopped are guarded by the exchange's lock.
	credited uint64
	stopped  bool
	sent     uint64
}

// Sender returns the Motion that takes the QE's result.
func (p *Port) Sender(traffic *Traffic) *Sender {
	s, slice := p.senders[p.slice], p.plan.Slices[p.slice]
	s.flushRows, s.traffic = p.hub.window.FrameRows, traffic
	s.buffers = make([]*vector.Batch, 1)
	switch slice.Motion {
	case plan.Gather:
		s.flushRows = 1
	case plan.Redistribute, plan.Explicit:
		s.buffers, s.routed = make([]*vector.Batch, len(s.edges)), make([]vector.Selection, len(s.edges))
		s.keys, s.dealt = eval.Layout(slice.Root.Output).Positions(slice.Keys), rand.IntN(len(s.edges))
		s.span = cmp.Or(slice.Span, plan.Span{To: len(s.edges)})
	}
	partyOn := map[int]int{}
	for at, segment := range s.receivers() {
		host := p.transport.Host(segment)
		if party, found := partyOn[host]; slice.Motion != plan.Broadcast || segment == p.hub.segment {
			s.parties = append(s.parties, []int{at})
		} else if found {
			s.parties[party] = append(s.parties[party], at)
		} else {
			partyOn[host], s.parties = len(s.parties), append(s.parties, []int{at})
		}
	}
	for i := range s.buffers {
		s.buffers[i] = vector.NewBatch(p.plan.TypesOf(slice.Root.Output))
	}
	return s
}

func (s *Sender) receivers() []int {
	return s.port.plan.Slices[s.port.plan.Slices[s.port.slice].Parent].Segments
}

// Unwanted reports whether every receiver has had enough.
func (s *Sender) Unwanted() bool {
	return s.port.test(func() bool { return !slices.ContainsFunc(s.edges, func(e outEdge) bool { return !e.stopped }) })
}

// Send passes on a copy of some rows.
func (s *Sender) Send(b *vector.Batch) error {
	if len(s.buffers) > 1 {
		s.route(b)
		for i := range s.traffic.Routed {
			s.traffic.Routed[i].Add(int64(len(s.routed[i])))
		}
	}
	for i, buffer := range s.buffers {
		switch {
		case len(s.buffers) > 1:
			if err := s.add(i, b, s.routed[i]); err != nil {
				return err
			}
		case b.Rows > s.port.hub.window.FrameRows:
			return s.add(i, b, vector.AllRows(b.Rows))
		default:
			buffer.Append(b)
			return s.flushIfFull(i)
		}
	}
	return nil
}

func (s *Sender) add(buffer int, b *vector.Batch, rows vector.Selection) error {
	for piece := range slices.Chunk(rows, s.port.hub.window.FrameRows) {
		s.buffers[buffer].AppendRows(b, piece)
		if err := s.flushIfFull(buffer); err != nil {
			return err
		}
	}
	return nil
}

// route sorts the rows of a batch by edge.
func (s *Sender) route(b *vector.Batch) {
	for i := range s.routed {
		s.routed[i] = s.routed[i][:0]
	}
	if explicit := s.port.plan.Slices[s.port.slice].Motion == plan.Explicit; explicit || len(s.keys) == 0 {
		for row := range b.Rows {
			if explicit && !b.Cols[s.keys[0]].IsNull(row) {
				s.dealt = int(b.Cols[s.keys[0]].Words[row])
			} else {
				s.dealt = s.span.From + (max(s.dealt-s.span.From, 0)+1)%(s.span.To-s.span.From)
			}
			s.routed[s.dealt] = append(s.routed[s.dealt], int32(row))
		}
		return
	}
	s.keyCols, s.hashes = s.keyCols[:0], vector.Resize(s.hashes, b.Rows)
	for _, at := range s.keys {
		s.keyCols = append(s.keyCols, b.Cols[at])
	}
	vector.Hash(s.hashes, s.keyCols)
	s.targets, s.moving = vector.Resize(s.targets, b.Rows), vector.Resize(s.moving, b.Rows)
	vector.SegmentsOf(s.targets, s.hashes, s.span.To, s.moving)
	heavy := s.port.plan.Slices[s.port.slice].Heavy
	if heavy != nil && s.routeHeavy(heavy) {
		return
	}
	if len(s.routed) <= fewEdges {
		for to := range s.routed {
			s.routed[to] = simd.SelectEqual(vector.Resize(s.routed[to], b.Rows), s.targets, int32(to))
		}
		return
	}
	for row, to := range s.targets {
		s.routed[to] = append(s.routed[to], int32(row))
	}
}

// routeHeavy gives a batch's rows that have a heavy key to the next edge in turn. If they are to be copied, it routes all rows and says so.
func (s *Sender) routeHeavy(heavy *plan.Heavy) (routed bool) {
	vector.Hash(s.hashes, s.keyCols) // Finding the segments has used them up.
	s.dealt = (s.dealt + 1) % len(s.edges)
	for row, hash := range s.hashes {
		switch isHeavy := slices.Contains(heavy.Hashes, hash); {
		case isHeavy && heavy.Copied:
			for to := range s.routed {
				s.routed[to] = append(s.routed[to], int32(row))
			}
		case heavy.Copied:
			s.routed[s.targets[row]] = append(s.routed[s.targets[row]], int32(row))
		case isHeavy:
			s.targets[row] = int32(s.dealt)
		}
	}
	return heavy.Copied
}

func (s *Sender) flushIfFull(buffer int) error {
	rows := s.buffers[buffer]
	if rows.Rows < s.flushRows && rows.FlatBytes() < s.port.hub.window.FrameBytes {
		return nil
	}
	s.flushRows = min(4*max(s.flushRows, rows.Rows), s.port.hub.window.FrameRows)
	return s.flush(buffer, rowsFrame)
}

// Finish sends the remaining rows, and ends every edge.
func (s *Sender) Finish() error {
	for buffer := range s.buffers {
		if err := s.flush(buffer, endFrame); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sender) flush(buffer int, kind frameKind) error {
	if s.encoded = s.encoded[:0]; s.buffers[buffer].Rows > 0 {
		s.encoded = s.buffers[buffer].Encode(s.encoded)
		s.buffers[buffer].Reset()
	}
	for at, party := range s.parties {
		if len(s.buffers) > 1 && at != buffer {
			continue
		}
		rest := s.encoded
		for ; len(rest) > maxFragmentBytes; rest = rest[maxFragmentBytes:] {
			if err := s.transmit(party, partFrame, rest[:maxFragmentBytes]); err != nil {
				return err
			}
		}
		if err := s.transmit(party, kind, rest); err != nil {
			return err
		}
	}
	return nil
}

// transmit sends a frame once every edge of a party has room. It always goes by the first, so that none overtakes another.
func (s *Sender) transmit(party []int, kind frameKind, payload []byte) error {
	first, wanted := &s.edges[party[0]], false
	hasRoom := func() bool {
		wanted = slices.ContainsFunc(party, func(at int) bool { return !s.edges[at].stopped })
		return !slices.ContainsFunc(party, func(at int) bool {
			return !s.edges[at].stopped && first.sent >= s.edges[at].credited+uint64(s.port.hub.window.Frames)
		})
	}
	for !s.port.test(hasRoom) {
		if _, err := s.port.task.Wait(task.Sending, s.port.wake, false); err != nil {
			return err
		}
	}
	if !wanted {
		return nil
	}
	first.sent++
	bytes, err := s.port.send(s.receivers()[party[0]], header{Kind: kind, ToSite: len(party) > 1, Subject: uint32(s.port.slice), Sequence: first.sent}, payload)
	if bytes > 0 {
		s.traffic.Bytes.Add(int64(bytes))
		s.traffic.Frames.Add(1)
	}
	return err
}
