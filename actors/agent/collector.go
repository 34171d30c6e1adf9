package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	"troupe/actors/message"
	"troupe/slices/motion"
	"troupe/slices/progress"
)

// patience is how long a collection waits for a host.
const patience = 500 * time.Millisecond

// Collector gathers the agents' reports. It shares nothing with the coordinator's actor, so watching never delays a commit.
type Collector struct {
	// Hosts returns their addresses, and Call sends a request to the agent of one.
	Hosts func() []string
	Call  func(ctx context.Context, host int, request []byte) ([]byte, error)

	mu   sync.Mutex
	last map[int]*Report
}

// Host is one host's part of a collection.
type Host struct {
	Address string
	// Stale says that it has not answered. Report is then the last that it gave, or empty.
	Stale bool
	*Report
}

// Collection has every host, by number.
type Collection []Host

// Collect sends each agent one request, and takes one answer.
func (c *Collector) Collect(ctx context.Context, request Request) Collection {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	encoded, _ := cbor.Marshal(request) // It is only numbers.
	addresses := c.Hosts()
	hosts := make(Collection, len(addresses))
	var asking sync.WaitGroup
	for number, address := range addresses {
		asking.Go(func() {
			host := Host{Address: address, Report: new(Report)}
			answer, err := c.Call(ctx, number, encoded)
			host.Stale = err != nil || message.Unmarshal(answer, host.Report) != nil
			hosts[number] = host
		})
	}
	asking.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.last == nil {
		c.last = map[int]*Report{}
	}
	for number, host := range hosts {
		if !host.Stale {
			c.last[number] = host.Report
		} else if hosts[number].Report = c.last[number]; c.last[number] == nil {
			hosts[number].Report = new(Report)
		}
	}
	return hosts
}

// QEs returns those of a run, by slice and segment, given those that are known to have ended.
func (c Collection) QEs(run motion.Run, ended []progress.QE) (all []progress.QE) {
	seen := map[int]bool{}
	add := func(qes []progress.QE, stale bool) {
		from := len(all)
		for _, qe := range qes {
			if qe.Stale = stale; !seen[qe.Segment] {
				all = append(all, qe)
			}
		}
		for _, qe := range all[from:] {
			seen[qe.Segment] = true
		}
	}
	addHosts := func(stale bool) {
		for _, host := range c {
			if at := slices.IndexFunc(host.Runs, func(r Run) bool { return r.ID == run }); at >= 0 && host.Stale == stale {
				add(host.Runs[at].QEs, stale)
			}
		}
	}
	addHosts(false)
	add(ended, false)
	addHosts(true)
	slices.SortFunc(all, func(a, b progress.QE) int { return (a.Slice-b.Slice)<<16 + a.Segment - b.Segment })
	return all
}
