// Package probe finds faults and mends them. A Watch exchanges heartbeats with the other hosts, and a Keeper
// gives one copy of a segment its role: it serves as the primary, follows as the mirror, or takes over.
//
// Heartbeats only decide when to try. What is safe is decided by compare-and-set on the topology.
package probe

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"troupe/actors/bus"
	"troupe/actors/topology"
)

// State is what a copy of a segment is doing.
type State string

// A copy is Serving as the primary, and Following as the mirror.
const (
	Starting  State = "starting"
	Serving   State = "serving"
	Following State = "following"
	Failed    State = "failed"
)

// Report is what a host says of one of its copies.
type Report struct {
	State State
	// Problem says why it has failed, or why a primary's mirror is not catching up.
	Problem string `json:",omitempty"`
	Dir     string
	// Position is that of a mirror's records.
	Position uint64 `json:",omitempty"`
	// Copied and Total are the bytes of a primary's latest catching up.
	Copied, Total int64 `json:",omitzero"`
}

// Config is what a Watch needs.
type Config struct {
	// Self is the number of the node's own host.
	Self     int
	Bus      *bus.Bus
	Registry *topology.Registry
	// Reach returns the address to dial for that of a host.
	Reach func(address string) string
	Log   *slog.Logger
	// Refused is called if most voters are of another cluster or format, so that this node can never join.
	Refused func(error)
}

// Watch knows which hosts can be reached, and what their copies are doing.
type Watch struct {
	Config
	started time.Time

	mu      sync.Mutex
	peers   map[int]*peer
	keepers map[int]*Keeper
	changed chan struct{}
}

type peer struct {
	// line is nil while the host is silent, which it has been since lostAt unless it was never heard.
	line   *bus.Line
	lostAt time.Time
	// contact ends when the line breaks, or the host's line to this one does. theirLine names the latter.
	contact    context.Context
	endContact context.CancelCauseFunc
	theirLine  uint64

	said    greeting
	refusal error
}

// NewWatch returns a watch that has yet to run.
func NewWatch(config Config) *Watch {
	return &Watch{Config: config, started: time.Now(), peers: map[int]*peer{}, keepers: map[int]*Keeper{}, changed: make(chan struct{})}
}

// peer returns what is known of a host. The caller holds w.mu.
func (w *Watch) peer(host int) *peer {
	if w.peers[host] == nil {
		w.peers[host] = &peer{}
	}
	return w.peers[host]
}

// announce wakes those who wait for news. The caller holds w.mu.
func (w *Watch) announce() {
	close(w.changed)
	w.changed = make(chan struct{})
}

// pollInterval bounds a wait for news, since time alone changes some answers.
const pollInterval = 100 * time.Millisecond

// Await waits until something holds of the hosts, the copies or the topology.
func (w *Watch) Await(ctx context.Context, holds func(*topology.Topology) bool) error {
	for {
		w.mu.Lock()
		changed := w.changed
		w.mu.Unlock()
		t, outdated := w.Registry.Watch()
		if holds(t) {
			return nil
		}
		var poll <-chan time.Time
		if len(t.Hosts) > 1 {
			poll = time.After(pollInterval)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		case <-outdated:
		case <-poll:
		}
	}
}

// Line returns the line to a host, or nil if it is silent.
func (w *Watch) Line(host int) *bus.Line {
	line, _ := w.Contact(host)
	return line
}

// Contact is Line, with a context that ends once anything sent either way may have been lost.
func (w *Watch) Contact(host int) (*bus.Line, context.Context) {
	if host == w.Self {
		return w.Bus.Local, w.Bus.Local.Life()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if p := w.peer(host); p.line != nil && p.line.Life().Err() == nil {
		return p.line, p.contact
	}
	return nil, nil
}

// How long a host may be silent before it is given up. Hosts are seldom started at the same moment.
const (
	lostGrace  = time.Second
	startGrace = 8 * time.Second
)

// GivenUp reports whether a host has been silent for long enough to go on without it.
func (w *Watch) GivenUp(host int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch p := w.peer(host); {
	case host == w.Self || p.line != nil:
		return false
	case p.lostAt.IsZero():
		return time.Since(w.started) > startGrace
	default:
		return time.Since(p.lostAt) > lostGrace
	}
}

// SeesMajority reports whether most voters can be reached, without whom the topology cannot change.
func (w *Watch) SeesMajority() bool {
	voters := w.Registry.Current().Voters
	return 2*(voters-len(w.Silent(voters))) > voters
}

// Silent returns the addresses of those among the first hosts that cannot be reached.
func (w *Watch) Silent(first int) (addresses []string) {
	for host, address := range w.Registry.Current().Hosts[:first] {
		if w.Line(host) == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// Report returns the latest word of a host on its copy of a segment. The state is empty if the host is silent.
func (w *Watch) Report(host, segment int) Report {
	w.mu.Lock()
	own, theirs := w.keepers[segment], w.peer(host).said.Reports[segment]
	w.mu.Unlock()
	switch {
	case host == w.Self && own != nil:
		return own.report()
	case w.Line(host) == nil:
		return Report{Dir: theirs.Dir, Problem: fmt.Sprintf("host %s cannot be reached", w.Registry.Current().Hosts[host])}
	case theirs.State == "":
		return Report{State: Starting}
	}
	return theirs
}

func (w *Watch) ownKeepers() map[int]*Keeper {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.keepers)
}

// When two hosts that both run cannot reach each other, one gives up its primaries, or no query could use both.
// That is the one of lower rank: the coordinator's host comes first, and the others by number.
func outranks(t *topology.Topology, host, other int) bool {
	leader := t.Coordinator.Primary().Host
	return host == leader || other != leader && host < other
}

// anyoneSays returns a host in contact whose latest greeting passes a test.
func (w *Watch) anyoneSays(test func(host int, said greeting) bool) (host int, found bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for host, p := range w.peers {
		if p.line != nil && test(host, p.said) {
			return host, true
		}
	}
	return 0, false
}

// shunnedBy returns the address of a host of higher rank that has given another up, if there is one.
func (w *Watch) shunnedBy(shunned int) string {
	t := w.Registry.Current()
	host, found := w.anyoneSays(func(host int, said greeting) bool {
		return host != shunned && outranks(t, host, shunned) && slices.Contains(said.GivenUp, shunned) && w.peer(shunned).line != nil
	})
	if !found {
		return ""
	}
	return t.Hosts[host]
}

// outranked reports whether this host cannot reach one of higher rank that others can.
func (w *Watch) outranked() bool {
	t := w.Registry.Current()
	for other := range t.Hosts {
		if w.Line(other) == nil && outranks(t, other, w.Self) {
			if _, runs := w.anyoneSays(func(_ int, said greeting) bool { return slices.Contains(said.InContact, other) }); runs {
				return true
			}
		}
	}
	return false
}

var errRedialled = errors.New("its connection to this host broke")
