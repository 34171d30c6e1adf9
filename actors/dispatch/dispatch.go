// Package dispatch runs a plan on the cluster: it sends it to the segments, stops them all
// as soon as one fails or the result is complete, and gathers what they report.
package dispatch

import (
	"context"
	"slices"
	"sync"
	"time"

	"troupe/actors/message"
	"troupe/slices/motion"
	"troupe/slices/plan"
)

// stopTimeout is how long a statement waits for segments that have been told to stop.
const stopTimeout = 10 * time.Second

// Dispatcher runs the statements of all sessions.
type Dispatcher struct {
	link     message.Link
	segments []int
	// local hands a request to the supervisor of the coordinator's own QEs.
	local func(request message.Request, answer func(message.Answer))

	mu      sync.Mutex
	lastID  uint64
	running map[motion.Run]Query
}

// New returns a dispatcher for some segments.
func New(link message.Link, segments []int, local func(message.Request, func(message.Answer))) *Dispatcher {
	return &Dispatcher{link: link, segments: segments, local: local, running: map[motion.Run]Query{}}
}

// Run runs a statement to its end, and returns the last answer of every segment that took part,
// the coordinator included. When it returns, no QE of the statement is left.
func (d *Dispatcher) Run(ctx context.Context, text string, dispatch message.Dispatch) ([]message.Answer, error) {
	d.mu.Lock()
	d.lastID++
	// The epoch keeps a query apart from those of an earlier coordinator.
	dispatch.Run = motion.Run{Query: d.link.Epoch<<40 | d.lastID}
	env := dispatch.Env
	d.running[dispatch.Run] = Query{ID: d.lastID, PID: env.BackendPID, User: env.User, Database: env.Database, Text: text, Started: time.Now(), Plan: dispatch.Plan}
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.running, dispatch.Run)
	}()

	r := &run{Dispatcher: d, dispatch: dispatch, remote: dispatch.Plan.Segments()}
	r.hasLocal = slices.ContainsFunc(dispatch.Plan.Slices, func(s plan.Slice) bool { return s.OnCoordinator() })
	r.dispatch.Hold = len(r.remote) > 0 && sendsToSegments(dispatch.Plan)
	r.conversation = d.link.Converse(2 * (len(r.remote) + 1))
	defer r.conversation.Close()
	r.await(ctx)
	return r.answers, r.failure
}

// sendsToSegments reports whether any message of a plan might reach a segment before its dispatch.
func sendsToSegments(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Filters, func(f plan.JoinFilter) bool { return len(f.To) > 0 }) ||
		slices.ContainsFunc(p.Slices, func(s plan.Slice) bool { return s.Parent != plan.NoParent && !p.Slices[s.Parent].OnCoordinator() })
}

// run is one statement in flight.
type run struct {
	*Dispatcher
	dispatch     message.Dispatch
	conversation *message.Conversation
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
	} else if remote.Plan = nil; !withTemplate {
		remote.Template = &message.Template{ID: remote.Template.ID}
	}
	if err := r.conversation.Ask(r.remote, message.Request{Dispatch: &remote}); err != nil {
		r.stop(err)
		return
	}
	r.unfinished += len(r.remote)
}

func (r *run) ended(answer message.Answer) {
	r.unfinished--
	r.answers = append(r.answers, answer)
	// A segment forgets a gang that has ended, but the query's view still shows it.
	r.mu.Lock()
	query := r.running[r.dispatch.Run]
	query.QEs = append(query.QEs, answer.QEs...)
	r.running[r.dispatch.Run] = query
	r.mu.Unlock()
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
	if err := r.link.Tell(r.remote, request); err != nil {
		r.stop(err)
	}
}

func (r *run) tellLocal(request message.Request) {
	r.local(request, func(answer message.Answer) { r.conversation.Answers <- answer })
}
