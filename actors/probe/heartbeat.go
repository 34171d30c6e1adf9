package probe

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"troupe/actors/bus"
	"troupe/actors/topology"
)

const (
	heartbeatInterval = 200 * time.Millisecond
	// heartbeatTimeout finds a host that hangs or is cut off. One that is killed is found at once, as its sockets close.
	heartbeatTimeout = 3 * time.Second
)

var errNoHeartbeat = errors.New("it did not answer a heartbeat")

// hello and greeting are JSON, so that any two releases can tell each other their formats.
type hello struct {
	From    int
	Line    uint64
	Version uint64
}

type greeting struct {
	Format int
	Host   int
	// Topology is set if it is later than the asker's.
	Topology json.RawMessage `json:",omitempty"`
	Reports  map[int]Report
	// InContact and GivenUp list other hosts.
	InContact, GivenUp []int
}

// refusal is a reason why a host can never be joined.
type refusal struct{ error }

// Listen starts to answer heartbeats. It comes after the other services, since a host that answers is taken to offer them all.
func (w *Watch) Listen() error {
	return w.Bus.Serve(bus.Heartbeats, func(_ bus.Address, request []byte, answer func([]byte) error) {
		var h hello
		_ = json.Unmarshal(request, &h) // Another format's gets the greeting too, which says so.
		encoded, err := json.Marshal(w.greet(h))
		if err == nil {
			_ = answer(encoded) // The asker's timeout deals with it.
		}
	})
}

func (w *Watch) greet(h hello) greeting {
	g := greeting{Format: topology.Format, Host: w.Self, Reports: map[int]Report{}}
	t := w.Registry.Current()
	if t.Version > h.Version {
		g.Topology = t.Encode()
	}
	for host := range t.Hosts {
		if w.Line(host) != nil {
			g.InContact = append(g.InContact, host)
		} else if w.GivenUp(host) {
			g.GivenUp = append(g.GivenUp, host)
		}
	}
	w.mu.Lock()
	p := w.peer(h.From)
	if p.theirLine != 0 && p.theirLine != h.Line && p.line != nil {
		p.endContact(errRedialled)
		p.contact, p.endContact = context.WithCancelCause(p.line.Life())
	}
	p.theirLine = h.Line
	w.mu.Unlock()
	for segment, k := range w.ownKeepers() {
		g.Reports[segment] = k.report()
	}
	return g
}

// Run keeps a line to every other host, until the context ends.
func (w *Watch) Run(ctx context.Context) {
	var callers sync.WaitGroup
	defer callers.Wait()
	if w.Registry.Current().Mirrored() {
		callers.Go(func() { w.raiseFloors(ctx) })
	}
	for known := 0; ctx.Err() == nil; {
		t, outdated := w.Registry.Watch()
		for ; known < len(t.Hosts); known++ {
			if host := known; host != w.Self {
				callers.Go(func() { w.keepCalling(ctx, host, t.Hosts[host]) })
			}
		}
		select {
		case <-ctx.Done():
		case <-outdated:
		}
	}
}

func (w *Watch) keepCalling(ctx context.Context, host int, address string) {
	for {
		line, err := w.Bus.Dial(ctx, w.Reach(address))
		if err == nil {
			err = w.beat(line, host, address)
			line.Close(err)
		} else if foreign, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			err = refusal{fmt.Errorf("host %s has the keys of %q, and this folder is of cluster %s (%w)",
				address, foreign.UnverifiedCertificates[0].Subject.CommonName, w.Registry.Current().Cluster, foreign.Err)}
		}
		if ctx.Err() == nil {
			w.lose(host, address, err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeatInterval):
		}
	}
}

// beat returns why a line is of no more use.
func (w *Watch) beat(line *bus.Line, host int, address string) error {
	for id := rand.Uint64() | 1; ; {
		g, err := w.call(line, id)
		switch {
		case err != nil:
			return err
		case g.Format != topology.Format:
			return refusal{fmt.Errorf("host %s has format version %d, and this release has version %d", address, g.Format, topology.Format)}
		case g.Host != host:
			return refusal{fmt.Errorf("the node at %s runs the folder of another host", address)}
		}
		if g.Topology != nil {
			t, err := topology.Decode(g.Topology)
			if err == nil {
				err = w.Registry.Adopt(t)
			}
			if err != nil {
				w.Log.Error("keeping the topology", "error", err)
			}
		}
		w.hear(line, host, address, g)
		select {
		case <-line.Life().Done():
			return context.Cause(line.Life())
		case <-time.After(heartbeatInterval):
		}
	}
}

func (w *Watch) call(line *bus.Line, id uint64) (g greeting, err error) {
	// Only closing the line ends a write that is stuck.
	defer time.AfterFunc(heartbeatTimeout, func() { line.Close(errNoHeartbeat) }).Stop()
	encoded, err := json.Marshal(hello{From: w.Self, Line: id, Version: w.Registry.Current().Version})
	if err == nil {
		encoded, err = line.Call(line.Life(), bus.Heartbeats, bus.Address{}, encoded)
	}
	if err == nil {
		err = json.Unmarshal(encoded, &g)
	}
	return g, err
}

func (w *Watch) hear(line *bus.Line, host int, address string, g greeting) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := w.peer(host)
	if p.said, p.refusal = g, nil; p.line == nil {
		w.Log.Info("in contact", "host", address)
		p.line = line
		p.contact, p.endContact = context.WithCancelCause(line.Life())
		w.announce()
	}
}

func (w *Watch) lose(host int, address string, reason error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := w.peer(host)
	if p.line != nil {
		w.Log.Warn("lost contact", "host", address, "reason", reason)
		p.line, p.lostAt = nil, time.Now()
		w.announce()
	}
	if _, refused := errors.AsType[refusal](reason); !refused {
		p.refusal = nil
		return
	} else if p.refusal == nil {
		w.Log.Error("refusing a host", "reason", reason)
	}
	p.refusal = reason
	voters, refusing := w.Registry.Current().Voters, 0
	for voter := range voters {
		if w.peer(voter).refusal != nil {
			refusing++
		}
	}
	if 2*refusing > voters {
		w.Refused(fmt.Errorf("this node cannot join: %w", reason))
	}
}
