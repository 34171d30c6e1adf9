// Package crew runs functions on goroutines that are used again. A new goroutine starts with
// a tiny stack, and growing that costs a short statement more than its own work does.
package crew

import (
	"sync"
	"time"
)

// patience is how long a goroutine waits for more work before it ends.
const patience = time.Second

var work = make(chan func())

// Go is like the go statement.
func Go(f func()) {
	select {
	case work <- f:
	default:
		go serve(f)
	}
}

func serve(f func()) {
	idle := time.NewTicker(patience)
	defer idle.Stop()
	f()
	for worked := true; ; {
		select {
		case f := <-work:
			f()
			worked = true
		case <-idle.C:
			if !worked {
				return
			}
			worked = false
		}
	}
}

// Group is a sync.WaitGroup whose functions run on the crew.
type Group struct{ sync.WaitGroup }

// Go runs a function as part of the group.
func (g *Group) Go(f func()) {
	g.Add(1)
	Go(func() {
		defer g.Done()
		f()
	})
}

// Dispatcher runs actors' mailboxes on the crew.
type Dispatcher struct{}

// Schedule runs a mailbox.
func (Dispatcher) Schedule(f func()) { Go(f) }

// Throughput is how many messages an actor handles before it yields, which is the library's default.
func (Dispatcher) Throughput() int { return 300 }
