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
type Dispatcher struct {
	// OnSenders runs an idle mailbox on the goroutine that posts to it, since switching goroutines is much of a short statement's cost.
	// The actor must then never wait for one who posts, nor for a lock that such a one holds.
	OnSenders bool
}

// Schedule runs a mailbox.
func (d Dispatcher) Schedule(f func()) {
	if d.OnSenders {
		f()
	} else {
		Go(f)
	}
}

// Throughput is how many messages an actor handles before it yields, which is the library's default.
func (Dispatcher) Throughput() int { return 300 }
