package cluster

import (
	"net"
	"strconv"
	"sync"
	"testing"

	"troupe/actors/bus"
)

// proxies carry what the hosts of one cluster send each other, and can hold it up as a broken network does.
type proxies struct {
	t       testing.TB
	running sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond
	// cut, if set, says which hosts cannot reach each other.
	cut    func(from, to int) bool
	closed bool
	open   map[net.Conn]bool
}

func newProxies(t testing.TB) *proxies {
	p := &proxies{t: t, open: map[net.Conn]bool{}}
	p.changed = sync.NewCond(&p.mu)
	t.Cleanup(func() {
		p.change(func() {
			p.closed = true
			for conn := range p.open {
				_ = conn.Close() // Its other end may have.
			}
		})
		p.running.Wait()
	})
	return p
}

func (p *proxies) change(edit func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
	p.changed.Broadcast()
}

func (p *proxies) sever(cut func(from, to int) bool) (heal func()) {
	p.change(func() { p.cut = cut })
	return func() { p.change(func() { p.cut = nil }) }
}

// pass waits while two hosts are cut off from each other, and reports whether the test goes on.
func (p *proxies) pass(from, to int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.cut != nil && (p.cut(from, to) || p.cut(to, from)) && !p.closed {
		p.changed.Wait()
	}
	return !p.closed
}

// add listens at an address for what one host sends to another.
func (p *proxies) add(from, to int, via, address string) {
	for offset := 1; offset < bus.Ports; offset++ {
		port := strconv.Itoa(hostsPort + offset)
		listener, err := net.Listen("tcp", net.JoinHostPort(via, port))
		if err != nil {
			p.t.Fatalf("start a proxy: %v", err)
		}
		p.t.Cleanup(func() { _ = listener.Close() }) // It only ends the loop below.
		p.running.Go(func() {
			for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
				p.running.Go(func() { p.join(from, to, near, net.JoinHostPort(address, port)) })
			}
		})
	}
}

func (p *proxies) join(from, to int, near net.Conn, endpoint string) {
	defer near.Close()
	if !p.pass(from, to) {
		return
	}
	far, err := net.Dial("tcp", endpoint)
	if err != nil {
		return
	}
	defer far.Close()
	p.change(func() { p.open[near], p.open[far] = true, true })
	defer p.change(func() { delete(p.open, near); delete(p.open, far) })
	ended := make(chan struct{}, 2)
	for _, way := range [][2]net.Conn{{near, far}, {far, near}} {
		p.running.Go(func() {
			defer func() { ended <- struct{}{} }()
			for buffer := make([]byte, 64<<10); p.pass(from, to); {
				// Even the end of a connection is held up.
				if n, err := way[0].Read(buffer); !p.pass(from, to) || err != nil {
					return
				} else if _, err := way[1].Write(buffer[:n]); err != nil {
					return
				}
			}
		})
	}
	<-ended
}
