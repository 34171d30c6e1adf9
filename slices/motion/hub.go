// Package motion moves rows, and join filters, between the QEs of a query.
//
// An edge runs from one QE of a slice to one QE of its parent. Its frames are numbered, and a gap
// fails the query. A sender may have only a window of frames unread, so memory stays bounded
// however slow the receiver is.
//
// Bounded windows alone could deadlock a plan: a QE may wait for rows that cannot come until it
// reads others. So a QE that waits for input while its query is stalled moves its full edges
// to a file, and gives the credit back.
package motion

import (
	"sync"

	"troupe/slices/plan"
	"troupe/sql/sqlerr"
)

// Transport carries messages to the hub of a segment, or of the coordinator. It keeps their bytes.
type Transport interface {
	// Send is for rows. It does not wait; if a message is lost, the transport calls the sender's Hub.Lost.
	Send(to int, message []byte) error
	// Signal is for credits, stops and join filters.
	Signal(to int, message []byte) error
	// Host returns a number that the segments of one node have in common.
	Host(segment int) int
}

// Window sizes an edge.
type Window struct {
	// Frames is how many frames may be unread.
	Frames int
	// FrameBytes and FrameRows say when a sender has gathered enough rows for a frame.
	FrameBytes, FrameRows int
}

// DefaultWindow has frames large enough that NATS's cost per message does not show.
var DefaultWindow = Window{Frames: 4, FrameBytes: 256 << 10, FrameRows: 1 << 15}

// Hub is one segment's end of all Motions.
type Hub struct {
	site     *Site
	segment  int
	window   Window
	spillDir string

	mu        sync.Mutex
	exchanges map[Run]*Exchange
}

// Open makes the hub ready for the messages of a run. It calls fail, on any goroutine, if one is lost.
func (h *Hub) Open(run Run, p *plan.Plan, transport Transport, fail func(error)) *Exchange {
	x := newExchange(h, run, p, transport, fail)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.exchanges[run] = x
	return x
}

// Runs returns how many runs are open.
func (h *Hub) Runs() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.exchanges)
}

func (h *Hub) find(run Run) *Exchange {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.exchanges[run]
}

// Deliver takes a message from the transport, and never blocks. It drops those of finished runs.
func (h *Hub) Deliver(message []byte) {
	head, payload, err := parseFrame(message)
	if err != nil {
		h.Lost(message, err)
	} else if head.ToSite {
		h.site.deliver(head, payload)
	} else if x := h.find(head.Run); x != nil {
		x.deliver(head, payload)
	}
}

// Lost fails the run of a message that was sent in vain.
func (h *Hub) Lost(message []byte, cause error) {
	head, _, _ := parseFrame(message) // A message with no header names no run.
	if x := h.find(head.Run); x != nil {
		x.fail(interconnectError(cause))
	}
}

func interconnectError(cause error) error {
	if cause == nil {
		return nil
	}
	return sqlerr.New(sqlerr.InterconnectError, "interconnect error: %v", cause)
}
