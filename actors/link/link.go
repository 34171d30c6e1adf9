// Package link is the coordinator's way to the primaries of the segments, wherever they are now.
// A request is answered, or else fails as soon as its segment has been lost.
package link

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"troupe/actors/bus"
	"troupe/actors/message"
	"troupe/actors/probe"
	"troupe/actors/topology"
	"troupe/sql/sqlerr"
	"troupe/storage/mirror"
)

// How long statements wait for a segment: if a copy of it can take over, and if none seems able to.
const (
	failoverPatience = 30 * time.Second
	outagePatience   = 3 * time.Second
	retryDelay       = 50 * time.Millisecond
)

// Link belongs to one epoch.
type Link struct {
	Epoch   uint64
	watch   *probe.Watch
	standby *mirror.Primary
	local   Local

	// routes has those of the segments that are up. It is replaced, with mu held, and never changed.
	routes  atomic.Pointer[map[int]*route]
	mu      sync.Mutex
	outages map[int]outage
	changed chan struct{}
}

// route leads to a segment's primary, for as long as its life lasts.
type route struct {
	to   bus.Address
	host int
	line *bus.Line
	life context.Context
	end  context.CancelCauseFunc
}

type outage struct {
	since  time.Time
	reason error
}

// Local hands a request to a segment on the coordinator's own node. Its answers may come on any goroutine.
type Local func(to bus.Address, request message.Request, answer func(message.Answer))

// New returns the link of a coordinator. The standby is nil if it has none.
func New(epoch uint64, watch *probe.Watch, standby *mirror.Primary, local Local) *Link {
	l := &Link{Epoch: epoch, watch: watch, standby: standby, local: local, outages: map[int]outage{}, changed: make(chan struct{})}
	l.routes.Store(&map[int]*route{})
	return l
}

// Segments returns how many the cluster has now. That never falls.
func (l *Link) Segments() int { return len(l.watch.Registry.Current().Segments) }

// Hosts returns how many the cluster has.
func (l *Link) Hosts() int { return len(l.watch.Registry.Current().Hosts) }

// All lists the segments.
func (l *Link) All() []int {
	all := make([]int, l.Segments())
	for i := range all {
		all[i] = i
	}
	return all
}

// Settle makes a segment's primary fit for use in this epoch, through a function that asks it.
type Settle func(segment int, ask func(message.Request) (message.Answer, error)) error

// Run keeps a route to every segment, until the context ends.
func (l *Link) Run(ctx context.Context, settle Settle) {
	var tending sync.WaitGroup
	defer tending.Wait()
	for known := 0; l.watch.Await(ctx, func(t *topology.Topology) bool { return len(t.Segments) > known }) == nil; known++ {
		segment := known
		l.setRoute(segment, nil, nil)
		tending.Go(func() {
			for ctx.Err() == nil {
				l.setRoute(segment, nil, l.tend(ctx, segment, settle))
				select {
				case <-ctx.Done():
				case <-time.After(retryDelay):
				}
			}
		})
	}
}

// tend makes a route, and returns why it has ended.
func (l *Link) tend(ctx context.Context, segment int, settle Settle) error {
	r := &route{}
	err := l.watch.Await(ctx, func(t *topology.Topology) bool {
		s := t.Segment(segment)
		r.to, r.host = bus.Address{Segment: segment, Term: s.Term}, s.Primary().Host
		r.line = l.watch.Line(r.host)
		return r.line != nil && l.watch.Report(r.host, segment).State == probe.Serving
	})
	if err != nil {
		return err
	}
	r.life, r.end = context.WithCancelCause(ctx)
	defer r.end(nil)
	address := l.watch.Registry.Current().Hosts[r.host]
	defer context.AfterFunc(r.line.Life(), func() { r.end(fmt.Errorf("host %s cannot be reached", address)) })()
	go func() {
		if l.watch.Await(r.life, func(t *topology.Topology) bool { return t.Segment(segment).Term != r.to.Term }) == nil {
			r.end(fmt.Errorf("its primary has changed or restarted"))
		}
	}()
	err = settle(segment, func(request message.Request) (message.Answer, error) {
		c := l.converse(map[int]*route{segment: r}, []int{segment}, 1)
		answers, err := c.askAll(ctx, request)
		if len(answers) == 0 {
			return message.Answer{}, err
		}
		return answers[0], err
	})
	if err != nil {
		return err
	}
	l.setRoute(segment, r, nil)
	<-r.life.Done()
	return context.Cause(r.life)
}

func (l *Link) setRoute(segment int, r *route, reason error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	routes := maps.Clone(*l.routes.Load())
	if routes[segment] = r; r != nil {
		delete(l.outages, segment)
	} else if known, down := l.outages[segment]; down {
		l.outages[segment] = outage{known.since, reason}
	} else {
		l.outages[segment] = outage{time.Now(), reason}
	}
	l.routes.Store(&routes)
	close(l.changed)
	l.changed = make(chan struct{})
}

func (r *route) up() bool { return r != nil && r.life.Err() == nil }

// Up reports whether a segment can be asked now.
func (l *Link) Up(segment int) bool { return (*l.routes.Load())[segment].up() }

// AllUp reports whether every segment can.
func (l *Link) AllUp() bool { return l.up(l.All()) }

func (l *Link) up(segments []int) bool {
	return !slices.ContainsFunc(segments, func(segment int) bool { return !l.Up(segment) })
}

// Await waits until some segments are up, or fails with an error that names one which is down.
func (l *Link) Await(ctx context.Context, segments []int) error {
	for !l.up(segments) {
		l.mu.Lock()
		changed := l.changed
		l.mu.Unlock()
		// Of several that are down, the one that has lost both copies is the one to name.
		var failure *sqlerr.Error
		for _, segment := range segments {
			if err, gone := l.givenUp(segment); gone {
				return err
			} else if failure == nil {
				failure = err
			}
		}
		if failure != nil {
			return failure
		} else if l.up(segments) {
			break
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		case <-time.After(2 * retryDelay):
		}
	}
	return nil
}

// givenUp returns an error if a segment is not worth waiting for any longer, and whether no copy of it could serve.
func (l *Link) givenUp(segment int) (_ *sqlerr.Error, gone bool) {
	l.mu.Lock()
	o, down := l.outages[segment]
	l.mu.Unlock()
	if !down || time.Since(o.since) < outagePatience {
		return nil, false
	}
	s := l.watch.Registry.Current().Segment(segment)
	hopeless := func(c topology.Copy) (string, bool) {
		report := l.watch.Report(c.Host, segment)
		return report.Problem, report.State == probe.Failed || l.watch.GivenUp(c.Host)
	}
	problem, gone := hopeless(s.Primary())
	if problem == "" && o.reason != nil {
		problem = o.reason.Error()
	}
	detail := fmt.Sprintf("Its primary is not serving: %s.", problem)
	if other, mirrored := s.Mirror(); mirrored {
		if problem, lost := hopeless(other); lost {
			detail += fmt.Sprintf(" Nor is its mirror: %s.", problem)
		} else if !s.InSync {
			detail += " Its mirror is out of sync."
		} else if gone = false; !l.watch.SeesMajority() {
			detail += " Its mirror cannot take over without a majority of the hosts."
		}
	}
	if !gone && l.watch.SeesMajority() && time.Since(o.since) < failoverPatience {
		return nil, false
	}
	return sqlerr.New(sqlerr.InterconnectError, "segment %d is down", segment).WithDetail("%s", detail).WithHint("\"troupe status\" shows every copy."), gone
}

// CutOff returns an error while the coordinator cannot rule out that the standby has taken over, and has no way to find out.
func (l *Link) CutOff() error {
	if !l.standby.InDoubt() || l.watch.SeesMajority() {
		return nil
	}
	t := l.watch.Registry.Current()
	standby, _ := t.Coordinator.Mirror()
	if !l.watch.GivenUp(standby.Host) {
		return nil
	}
	var down []string
	for _, segment := range l.All() {
		if !l.Up(segment) {
			down = append(down, topology.Name(segment))
		}
	}
	message := "the coordinator is cut off from most hosts"
	if len(down) > 0 {
		message += ", and from " + strings.Join(down, ", ")
	}
	return sqlerr.New(sqlerr.CannotConnectNow, "%s", message).
		WithDetail("It cannot reach %s.", strings.Join(l.watch.Silent(len(t.Hosts)), ", ")).WithHint("The standby on %s may have taken over.", t.Hosts[standby.Host])
}

// Confirm returns nil only if no other coordinator had taken over when it was called. So no snapshot taken since is stale.
func (l *Link) Confirm(ctx context.Context) error {
	for {
		if err := l.CutOff(); err != nil || l.standby == nil {
			return err
		}
		brief, cancel := context.WithTimeout(ctx, 5*retryDelay)
		err := l.standby.Confirm(brief)
		over := brief.Err() != nil
		if cancel(); err == nil || ctx.Err() != nil {
			return err
		} else if !over {
			return sqlerr.New(sqlerr.CannotConnectNow, "this host is no longer the coordinator")
		}
	}
}
