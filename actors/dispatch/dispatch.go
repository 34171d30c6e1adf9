// Package dispatch runs a plan on the cluster: it sends it to the segments, stops them all
// as soon as one fails or the result is complete, and gathers what they report.
package dispatch

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"troupe/actors/link"
	"troupe/actors/message"
	"troupe/actors/workload"
	"troupe/slices/exec"
	"troupe/slices/motion"
	"troupe/slices/plan"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
)

const (
	// stopTimeout is how long a statement waits for segments that have been told to stop.
	stopTimeout = 10 * time.Second
	// A statement that loses a gang runs up to maxAttempts times. Each pause is a retryStep longer, since hosts find each other one by one.
	maxAttempts = 8
	retryStep   = 100 * time.Millisecond
)

// Dispatcher runs the statements of all sessions.
type Dispatcher struct {
	link *link.Link
	// local hands a request to the supervisor of the coordinator's own QEs.
	local  func(request message.Request, answer func(message.Answer))
	gate   *workload.Gate
	lastID atomic.Uint64
}

// New returns the dispatcher of an epoch.
func New(l *link.Link, gate *workload.Gate, local func(message.Request, func(message.Answer))) *Dispatcher {
	return &Dispatcher{link: l, gate: gate, local: local}
}

// Run runs a statement to its end, and returns the last answer of every segment that took part,
// the coordinator included. When it returns, no QE of the statement is left on a segment that can be reached.
// A statement that loses a gang runs again, on the same snapshot, unless it writes, uses a foreign table or has given a row.
func (d *Dispatcher) Run(ctx context.Context, flight *Flight, dispatch message.Dispatch) ([]message.Answer, error) {
	defer flight.change(func(f *FlightState) { f.Landed, f.Queued = time.Now(), false })
	// The epoch keeps a query apart from those of an earlier coordinator.
	id, remote := d.link.Epoch<<40|d.lastID.Add(1), dispatch.Plan.Segments()
	if demand := workload.Demand(dispatch.Plan, d.link.Hosts()); demand > 0 && len(remote) > 0 {
		ticket, admitted := d.gate.Ask(id, dispatch.Limits.Share, demand)
		defer d.gate.Leave(ticket)
		flight.change(func(f *FlightState) { f.Queued = !admitted })
		if err := d.gate.Await(ctx, ticket); err != nil {
			return nil, err
		}
	}
	var gaveRows atomic.Bool
	if write := dispatch.Client.Write; write != nil {
		dispatch.Client.Write = func(ctx context.Context, b *vector.Batch) error {
			gaveRows.Store(true)
			return write(ctx, b)
		}
	}
	for dispatch.Run = (motion.Run{Query: id}); ; dispatch.Run.Attempt++ {
		if err := d.link.Await(ctx, remote); err != nil {
			return nil, err
		}
		r := d.attempt(ctx, flight, dispatch, remote)
		if !sqlerr.Is(r.failure, sqlerr.InterconnectError) {
			return r.answers, r.failure
		} else if gaveRows.Load() || dispatch.Nests || r.unfinished > 0 || len(dispatch.Plan.WritesOn())+len(dispatch.Plan.Foreign()) > 0 || dispatch.Run.Attempt+1 == maxAttempts {
			return r.answers, link.Retryable(r.failure)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(time.Duration(dispatch.Run.Attempt) * retryStep):
		}
	}
}

func (d *Dispatcher) attempt(ctx context.Context, flight *Flight, dispatch message.Dispatch, remote []int) *run {
	r := &run{Dispatcher: d, flight: flight, dispatch: dispatch, remote: remote}
	r.hasLocal = slices.ContainsFunc(dispatch.Plan.Slices, func(s plan.Slice) bool { return s.OnCoordinator() })
	r.dispatch.Hold = len(remote) > 0 && sendsToSegments(dispatch.Plan)
	// Each gang answers at its end, and also at its admission if it is held.
	answers := len(remote)
	if r.hasLocal || r.dispatch.Hold {
		answers = 2 * (len(remote) + 1)
	}
	r.conversation = d.link.Converse(remote, answers)
	defer r.conversation.Close()
	r.dispatch.Hosts = r.conversation.Hosts()
	flight.change(func(f *FlightState) {
		f.Run, f.Hosts, f.Ended, f.Admitted, f.Queued = dispatch.Run, r.dispatch.Hosts, nil, time.Now(), false
	})
	r.await(ctx)
	return r
}

// sendsToSegments reports whether any message of a plan might reach a segment before its dispatch.
func sendsToSegments(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Filters, func(f plan.JoinFilter) bool { return len(f.To) > 0 }) ||
		slices.ContainsFunc(p.Slices, func(s plan.Slice) bool { return s.Parent != plan.NoParent && !p.Slices[s.Parent].OnCoordinator() })
}

// run is one statement in flight.
type run struct {
	*Dispatcher
	flight       *Flight
	dispatch     message.Dispatch
	conversation *link.Conversation
	remote       []int
	hasLocal     bool

	// unfinished counts the gangs that have been dispatched and have not ended.
	unfinished int
	// stopped is set, to the end of its patience, once the outcome is known.
	stopped <-chan time.Time
	answers []message.Answer
	failure error
}

func (r *run) await(ctx context.Context) {
	// The coordinator's gang is admitted first, so it is ready for whatever the segments send.
	unadmitted := len(r.remote)
	if r.hasLocal {
		local := r.dispatch
		local.Hold = len(r.remote) > 0
		r.tellLocal(message.Request{Dispatch: &local})
		r.unfinished++
	} else {
		r.dispatchRemote(false)
	}
	for cancelled := ctx.Done(); r.unfinished > 0; {
		select {
		case <-cancelled:
			cancelled = nil
			r.stop(context.Cause(ctx))
		case <-r.stopped:
			return
		case answer := <-r.conversation.Answers:
			switch {
			case answer.LacksTemplate:
				if r.unfinished--; r.stopped == nil {
					r.dispatchRemote(true)
				}
			case !answer.Admitted:
				r.ended(answer)
			case r.stopped != nil:
			case answer.Segment == plan.Coordinator:
				if r.dispatchRemote(false); !r.dispatch.Hold {
					r.tellLocal(message.Request{Start: &r.dispatch.Run})
				}
			default:
				if unadmitted--; unadmitted == 0 {
					r.tellAll(message.Request{Start: &r.dispatch.Run})
				}
			}
		}
	}
}

func (r *run) dispatchRemote(withTemplate bool) {
	remote := r.dispatch
	if remote.Template == nil {
		remote.Plan = remote.Plan.ForSegments()
	} else if r.conversation.IsLocal() {
		remote.Env, remote.Client = remote.Env.ForSegments(), exec.Client{}
	} else if remote.Plan = nil; !withTemplate {
		remote.Template = &message.Template{ID: remote.Template.ID}
	}
	if err := r.conversation.Ask(message.Request{Dispatch: &remote}); err != nil {
		r.stop(err)
		return
	}
	r.unfinished += len(r.remote)
}

func (r *run) ended(answer message.Answer) {
	r.unfinished--
	r.answers = append(r.answers, answer)
	r.flight.change(func(f *FlightState) { f.Ended = append(f.Ended, answer.QEs...) })
	// Unless the statement writes, a complete result makes all other work pointless, along with any error in it.
	if p := r.dispatch.Plan; answer.Failure() != nil || answer.Segment == plan.Coordinator && p.Slices[0].OnCoordinator() && len(p.WritesOn()) == 0 {
		r.stop(answer.Failure())
	}
}

func (r *run) stop(cause error) {
	if r.stopped != nil {
		return
	}
	r.stopped, r.failure = time.After(stopTimeout), cause
	if r.unfinished > 0 {
		r.tellAll(message.Request{Stop: &r.dispatch.Run})
	}
}

func (r *run) tellAll(request message.Request) {
	if r.hasLocal {
		r.tellLocal(request)
	}
	if err := r.conversation.Tell(request); err != nil {
		r.stop(err)
	}
}

func (r *run) tellLocal(request message.Request) {
	r.local(request, func(answer message.Answer) { r.conversation.Answers <- answer })
}
