// Package commit is the coordinator's side of ending a transaction, as a state machine with no I/O.
// Its driver carries out the actions that it returns, and tells it the answers.
//
// With one writer, counting the catalog as one, that writer's own record decides. With more, all
// segments prepare and then the coordinator's record decides: no record means abort.
// Every request may be repeated, and is until it has been answered.
package commit

import "slices"

// Step is something to be done.
type Step uint8

const (
	// Prepare, Commit and Abort are requests to a segment.
	Prepare Step = iota + 1
	Commit
	Abort
	// Decide durably records the commit, along with any changes to the catalog.
	Decide
	// Finish makes the outcome known: to new snapshots, and to the client.
	Finish
	// Forget says that no segment will ask about the transaction again.
	Forget
)

// Action is a step, with the segment that it is for, if any.
type Action struct {
	Step    Step
	Segment int
}

type phase uint8

const (
	preparing phase = iota
	deciding
	committingAlone
	// resolving asks a lone writer that failed to commit to abort, which tells what really happened.
	resolving
	committing
	aborting
	done
)

var requestOf = map[phase]Step{preparing: Prepare, committingAlone: Commit, resolving: Abort, committing: Commit, aborting: Abort}

// Machine ends one transaction.
type Machine struct {
	phase             phase
	writers, awaiting []int
	finished          bool

	// Committed is the outcome, from Finish on. Err is why a commit became an abort.
	Committed bool
	Err       error
}

// Start begins to commit a transaction that wrote on some segments, and perhaps to the catalog.
func Start(writers []int, catalog bool) (*Machine, []Action) {
	m := &Machine{writers: writers}
	switch {
	case len(writers) == 0 && !catalog:
		m.Committed = true
		return m, m.enter(done)
	case len(writers) == 1 && !catalog:
		return m, m.enter(committingAlone)
	}
	return m, m.enter(preparing)
}

// Rollback begins to abort a transaction that may have written on some segments.
func Rollback(writers []int) (*Machine, []Action) {
	m := &Machine{writers: writers}
	return m, m.enter(aborting)
}

func (m *Machine) enter(next phase) []Action {
	m.phase, m.awaiting = next, nil
	switch next {
	case deciding:
		return []Action{{Step: Decide}}
	case done:
		return append(m.finish(), Action{Step: Forget})
	}
	if m.awaiting = slices.Clone(m.writers); len(m.awaiting) == 0 {
		return m.advance()
	}
	return m.Pending()
}

// advance leaves a phase in which every segment has answered.
func (m *Machine) advance() []Action {
	if m.phase == preparing {
		return m.enter(deciding)
	}
	return m.enter(done)
}

func (m *Machine) finish() []Action {
	if m.finished {
		return nil
	}
	m.finished = true
	return []Action{{Step: Finish}}
}

// Pending returns the requests that have not been answered, to be sent again.
func (m *Machine) Pending() (requests []Action) {
	for _, segment := range m.awaiting {
		requests = append(requests, Action{requestOf[m.phase], segment})
	}
	return requests
}

// Answered takes a segment's answer to a request: its error, and whether the transaction has committed there.
func (m *Machine) Answered(request Action, committed bool, err error) []Action {
	at := slices.Index(m.awaiting, request.Segment)
	if at < 0 || request.Step != requestOf[m.phase] {
		return nil
	}
	switch {
	case committed && (m.phase == committingAlone || m.phase == resolving):
		m.Committed, m.Err = true, nil
	case err == nil:
	case m.phase == preparing:
		m.Err = err
		return m.enter(aborting)
	case m.phase == committingAlone:
		m.Err = err
		return m.enter(resolving)
	case m.phase == aborting:
		// The outcome is certain, so nobody need wait for the clean-up.
		return m.finish()
	default:
		return nil
	}
	if m.awaiting = slices.Delete(m.awaiting, at, at+1); len(m.awaiting) > 0 {
		return nil
	}
	return m.advance()
}

// Decided takes the result of Decide. An error must mean that nothing was recorded.
func (m *Machine) Decided(err error) []Action {
	if m.Err = err; err != nil {
		return m.enter(aborting)
	}
	// A reader waits for a transaction that is only prepared, so the second phase can follow.
	m.Committed = true
	return append(m.finish(), m.enter(committing)...)
}
