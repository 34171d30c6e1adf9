// Package agent shows what runs on the cluster. An Agent on each host knows that host's gangs, and answers
// for all of them in one message. The Collector asks the agents, and only when somebody is watching.
package agent

import (
	"slices"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	"troupe/actors/message"
	"troupe/slices/motion"
	"troupe/slices/progress"
	"troupe/slices/task"
	"troupe/storage/disk"
)

// Request asks for a Report. It may first change a resource group, and move some queries to it.
type Request struct {
	Regroup *task.Share `cbor:",omitempty"`
	Queries []uint64    `cbor:",omitempty"`
}

// Report is a host at one moment.
type Report struct {
	Runs        []Run
	Supervisors []Supervisor
	Groups      []Group
	FreeBytes   int64
}

// Run is the QEs of one run on a host.
type Run struct {
	ID  motion.Run
	QEs []progress.QE
}

// Supervisor describes that of a segment, or of the coordinator's own slices. It counts from the host's start.
type Supervisor struct {
	Segment int
	// Term is 0 while the host does not serve the segment.
	Term        uint64
	Restarts    int
	LastFailure string
	Gangs, QEs  int
	// FailedGangs counts those that a fault has stopped, as opposed to an error in their statement.
	FailedGangs int
}

// Group is a resource group's use of a host.
type Group struct {
	task.Usage
	// CPUPercent is of all cores, over about the last second.
	CPUPercent float64
}

// Agent belongs to one node. It is safe for concurrent use.
type Agent struct {
	scheduler *task.Scheduler
	dir       string

	mu          sync.Mutex
	gangs       map[*Gang]bool
	supervisors map[int]*Supervisor
	// earlier and later are the last two samples of the groups' work.
	earlier, later sample
}

// Gang is a run's QEs on one segment.
type Gang struct {
	Run      motion.Run
	Segment  int
	Progress func() []progress.QE
}

type sample struct {
	at     time.Time
	worked map[uint64]time.Duration
}

// New returns the agent of the node that has a scheduler and a data folder.
func New(scheduler *task.Scheduler, dir string) *Agent {
	start := sample{at: time.Now()}
	return &Agent{scheduler: scheduler, dir: dir, gangs: map[*Gang]bool{}, supervisors: map[int]*Supervisor{}, earlier: start, later: start}
}

// Add makes a gang known.
func (a *Agent) Add(g *Gang) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.gangs[g] = true
}

// Remove forgets a gang that has ended, perhaps through a fault.
func (a *Agent) Remove(g *Gang, fault bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if delete(a.gangs, g); fault {
		a.supervisor(g.Segment).FailedGangs++
	}
}

func (a *Agent) supervisor(segment int) *Supervisor {
	if a.supervisors[segment] == nil {
		a.supervisors[segment] = &Supervisor{Segment: segment}
	}
	return a.supervisors[segment]
}

// Serving notes the term in which the host serves a segment, or 0 once it does not.
func (a *Agent) Serving(segment int, term uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.supervisor(segment).Term = term
}

// Restarting notes the failure of a segment's supervisor, or of the coordinator.
func (a *Agent) Restarting(segment int, reason string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.supervisor(segment)
	s.Restarts, s.LastFailure = s.Restarts+1, reason
}

// Sample is to be called every second, so that reports have a recent rate of CPU.
func (a *Agent) Sample() {
	now := sample{time.Now(), map[uint64]time.Duration{}}
	for _, usage := range a.scheduler.Usage() {
		now.worked[usage.Group] = usage.Worked
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.earlier, a.later = a.later, now
}

// Answer handles an encoded Request, and returns the encoded Report.
func (a *Agent) Answer(encoded []byte) ([]byte, error) {
	var request Request
	if err := message.Unmarshal(encoded, &request); err != nil {
		return nil, err
	} else if request.Regroup != nil {
		a.scheduler.Regroup(*request.Regroup, request.Queries)
	}
	return cbor.Marshal(a.Report())
}

// Report describes the host.
func (a *Agent) Report() (r Report) {
	a.mu.Lock()
	gangs, earlier, supervisors := make([]*Gang, 0, len(a.gangs)), a.earlier, map[int]*Supervisor{}
	for g := range a.gangs {
		gangs = append(gangs, g)
		a.supervisor(g.Segment)
	}
	for segment, s := range a.supervisors {
		supervisors[segment] = new(*s)
	}
	a.mu.Unlock()
	runs := map[motion.Run][]progress.QE{}
	for _, g := range gangs {
		qes, s := g.Progress(), supervisors[g.Segment]
		runs[g.Run], s.Gangs, s.QEs = append(runs[g.Run], qes...), s.Gangs+1, s.QEs+len(qes)
	}
	for id, qes := range runs {
		addUpRouted(qes)
		r.Runs = append(r.Runs, Run{id, qes})
	}
	for _, s := range supervisors {
		if s.Term != 0 {
			r.Supervisors = append(r.Supervisors, *s)
		}
	}
	slices.SortFunc(r.Supervisors, func(a, b Supervisor) int { return a.Segment - b.Segment })
	capacity := time.Since(earlier.at).Seconds() * float64(a.scheduler.Workers())
	for _, usage := range a.scheduler.Usage() {
		r.Groups = append(r.Groups, Group{usage, min(100*(usage.Worked-earlier.worked[usage.Group]).Seconds()/capacity, 100)})
	}
	r.FreeBytes, _ = disk.FreeBytes(a.dir) // A disk that cannot be asked shows as full.
	return r
}

// addUpRouted leaves one list for each slice, so that a report does not grow with the square of the segments.
func addUpRouted(qes []progress.QE) {
	sums := map[int][]int64{}
	for i, qe := range qes {
		sum := sums[qe.Slice]
		if sum == nil {
			sums[qe.Slice] = qe.Routed
			continue
		}
		for to, rows := range qe.Routed {
			sum[to] += rows
		}
		qes[i].Routed = nil
	}
}
