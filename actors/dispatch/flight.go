package dispatch

import (
	"slices"
	"sync"
	"time"

	"troupe/slices/motion"
	"troupe/slices/plan"
	"troupe/slices/progress"
)

// Flight is one plan's way through the dispatcher, for those who watch it. It is safe for concurrent use.
type Flight struct {
	mu    sync.Mutex
	state FlightState
}

// FlightState is a flight at one moment.
type FlightState struct {
	Plan *plan.Plan
	// Run is the latest attempt, and Hosts is as in its dispatch.
	Run   motion.Run
	Hosts []int
	// Ended has the QEs of the gangs that have. Their agents have forgotten them.
	Ended []progress.QE
	// Admitted is zero while it is Queued for memory, and Landed until it has ended.
	Started, Admitted, Landed time.Time
	Queued                    bool
}

// NewFlight returns that of a plan which is about to run.
func NewFlight(p *plan.Plan) *Flight {
	return &Flight{state: FlightState{Plan: p, Started: time.Now()}}
}

// State returns the flight as it is now.
func (f *Flight) State() FlightState {
	f.mu.Lock()
	defer f.mu.Unlock()
	state := f.state
	state.Ended = slices.Clip(state.Ended)
	return state
}

func (f *Flight) change(edit func(*FlightState)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit(&f.state)
}

// Elapsed returns how long it has taken.
func (s FlightState) Elapsed() time.Duration {
	if s.Landed.IsZero() {
		return time.Since(s.Started)
	}
	return s.Landed.Sub(s.Started)
}
