package motion

import (
	"troupe/slices/spill"
	"troupe/sql/vector"
)

// AnySender asks a receiver for whichever rows come first.
const AnySender = -1

// Receiver is the edges from all QEs of one slice to one QE.
type Receiver struct {
	port    *Port
	slice   int
	edges   []inEdge
	stopped bool
	// file has the frames that the QE has had to take before it could use them.
	file *spill.File
	// turn rotates the choice among senders, so that none starves.
	turn int
}

type inEdge struct {
	// arrived and queue are guarded by the exchange's lock.
	arrived uint64
	queue   []frame

	// spilled holds frames that are older than all in the queue.
	spilled  []frame
	released uint64
	ended    bool
	// fragments is the start of a large message.
	fragments []byte
	rows      vector.Batch
}

// frame has its payload in memory, or in the receiver's file.
type frame struct {
	kind    frameKind
	payload []byte
	extent  spill.Extent
}

// Receiver returns the QE's end of the Motion from a slice.
func (p *Port) Receiver(slice int) *Receiver { return p.receivers[slice] }

func (r *Receiver) senders() []int { return r.port.plan.Slices[r.slice].Segments }

// Senders returns how many QEs send.
func (r *Receiver) Senders() int { return len(r.edges) }

// Next returns the next rows of a sender, or of AnySender, or nil at their end. They may be
// more than a batch, and are valid until that sender is read again.
func (r *Receiver) Next(sender int) (*vector.Batch, error) {
	for {
		at, open := 0, false
		if err := r.port.awaitInput(func() bool { at, open = r.pick(sender); return at >= 0 || !open }); err != nil || at < 0 {
			return nil, err
		}
		next, err := r.take(at)
		if err != nil {
			return nil, err
		}
		edge := &r.edges[at]
		if next.kind == partFrame || edge.fragments != nil {
			edge.fragments = append(edge.fragments, next.payload...)
			next.payload = edge.fragments
		}
		if edge.ended = next.kind == endFrame; next.kind != partFrame && len(next.payload) > 0 {
			edge.fragments = nil
			return &edge.rows, edge.rows.Decode(next.payload)
		}
	}
}

// pick returns an edge with a frame, or -1 and whether one may yet come.
func (r *Receiver) pick(sender int) (at int, open bool) {
	for range r.edges {
		r.turn = (r.turn + 1) % len(r.edges)
		if edge := &r.edges[r.turn]; !edge.ended && (sender == AnySender || sender == r.turn) {
			if len(edge.spilled)+len(edge.queue) > 0 {
				return r.turn, true
			}
			open = true
		}
	}
	return -1, open
}

func (r *Receiver) take(at int) (next frame, err error) {
	edge := &r.edges[at]
	if len(edge.spilled) > 0 {
		next, edge.spilled = edge.spilled[0], edge.spilled[1:]
		next.payload, err = r.file.Read(next.extent, nil)
		return next, err
	}
	r.port.mu.Lock()
	next, edge.queue[0] = edge.queue[0], frame{}
	edge.queue = edge.queue[1:]
	r.port.mu.Unlock()
	if next.kind == endFrame {
		return next, nil
	}
	return next, r.credit(at, 1)
}

func (r *Receiver) credit(at, frames int) error {
	r.edges[at].released += uint64(frames)
	return r.port.post(r.senders()[at], creditFrame, r.slice, r.edges[at].released, nil)
}

// Stop tells the senders that no more rows are wanted, and drops those that have come.
func (r *Receiver) Stop() {
	if r.stopped {
		return
	}
	r.port.mu.Lock()
	r.stopped = true
	for at := range r.edges {
		r.edges[at].queue = nil
	}
	r.port.mu.Unlock()
	for at, segment := range r.senders() {
		if !r.edges[at].ended {
			if err := r.port.post(segment, stopFrame, r.slice, 0, nil); err != nil {
				r.port.fail(err)
			}
		}
	}
}
