package commit

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// fate is what a segment holds of the transaction.
type fate uint8

const (
	written fate = iota
	prepared
	committed
	gone
)

var errRefused = errors.New("refused")

// packet is a request, or the answer to one.
type packet struct {
	Action
	isAnswer, committed bool
	err                 error
}

// world is one transaction's coordinator and segments, and the network between them.
type world struct {
	random *rand.Rand
	// faults is the chance of each kind of fault.
	faults   float64
	machine  *Machine
	network  []packet
	segments []fate
	// recorded is the decision on the coordinator's disk, and decided says that it has ever been there.
	recorded, decided   bool
	finishes, forgotten int
	// told is what the client heard at Finish.
	told bool
}

func (w *world) fault() bool { return w.random.Float64() < w.faults }

func (w *world) perform(actions []Action) {
	for _, action := range actions {
		switch action.Step {
		case Finish:
			w.finishes, w.told = w.finishes+1, w.machine.Committed
		case Forget:
			w.forgotten, w.recorded = w.forgotten+1, false
		default:
			w.network = append(w.network, packet{Action: action})
		}
	}
}

// serve carries out a request. One that fails may have taken effect all the same.
func (w *world) serve(request Action) packet {
	at, answer := &w.segments[request.Segment], packet{Action: request, isAnswer: true}
	switch {
	case w.fault(), request.Step == Abort && *at == committed, request.Step != Abort && *at == gone:
		answer.err = errRefused
	case request.Step == Abort:
		*at = gone
	case request.Step == Commit:
		*at = committed
	case *at == written:
		*at = prepared
	}
	if answer.committed = *at == committed; w.fault() {
		answer.committed, answer.err = false, errRefused
	}
	return answer
}

func (w *world) step() {
	if len(w.segments) > 0 && w.fault() {
		w.crashSegment(w.random.IntN(len(w.segments)))
	}
	if len(w.network) == 0 || w.fault() {
		w.perform(w.machine.Pending())
		return
	}
	at := w.random.IntN(len(w.network))
	p := w.network[at]
	if p.Step == Decide || !w.fault() { // Otherwise it will come again.
		w.network = slices.Delete(w.network, at, at+1)
	}
	switch {
	case p.Step == Decide && p.isAnswer:
		w.perform(w.machine.Decided(p.err))
	case p.Step == Decide:
		if p.isAnswer, w.recorded = true, !w.fault(); !w.recorded {
			p.err = errRefused
		}
		w.decided, w.network = w.recorded, append(w.network, p)
	case w.fault(): // It is lost.
	case p.isAnswer:
		w.perform(w.machine.Answered(p.Action, p.committed, p.err))
	default:
		w.network = append(w.network, w.serve(p.Action))
	}
}

func (w *world) crashSegment(segment int) {
	if w.segments[segment] == written {
		w.segments[segment] = gone
	}
}

// recover is a new coordinator's start. Segments refuse what the old one sent.
func (w *world) recover() {
	for segment := range w.segments {
		if w.crashSegment(segment); w.segments[segment] == prepared {
			w.segments[segment] = map[bool]fate{true: committed, false: gone}[w.recorded]
		}
	}
}

// simulate runs a seed until the coordinator is done or crashes, and reports which.
func simulate(seed uint64, crashAt int) (done bool, err error) {
	w := &world{random: rand.New(rand.NewPCG(seed, 0))}
	w.faults, w.segments = []float64{0, 0.02, 0.1, 0.25}[w.random.IntN(4)], make([]fate, w.random.IntN(5))
	catalog, rollback := w.random.IntN(3) == 0, w.random.IntN(8) == 0
	writers := []int{0, 1, 2, 3}[:len(w.segments)]
	var actions []Action
	if w.machine, actions = Start(writers, catalog); rollback {
		w.machine, actions = Rollback(writers)
	}
	w.perform(actions)
	for i := 0; i < crashAt && w.forgotten == 0; i++ {
		w.step()
	}
	if done = w.forgotten > 0; done {
		// Requests that are still on their way must change nothing.
		for len(w.network) > 0 {
			w.step()
		}
	} else {
		w.recover()
	}
	return done, w.check(catalog, rollback)
}

func (w *world) check(catalog, rollback bool) error {
	outcomes := map[bool]bool{}
	for _, at := range w.segments {
		if outcomes[at == committed] = true; at != committed && at != gone {
			return fmt.Errorf("a segment is left in doubt: %v", w.segments)
		}
	}
	if catalog {
		outcomes[w.decided] = true
	}
	if w.finishes > 0 {
		outcomes[w.told] = true
	}
	switch {
	case len(outcomes) > 1:
		return fmt.Errorf("segments %v, decided %t, client told %t", w.segments, w.decided, w.told)
	case rollback && outcomes[true]:
		return errors.New("a rollback committed")
	case w.forgotten > 0 && (w.finishes != 1 || w.forgotten != 1):
		return fmt.Errorf("finished %d times, and forgotten %d", w.finishes, w.forgotten)
	case w.finishes > 0 && !rollback && w.told != (w.machine.Err == nil):
		return fmt.Errorf("committed is %t, but the error is %w", w.told, w.machine.Err)
	case w.forgotten > 0 && w.faults == 0 && !rollback && !w.told:
		return errors.New("aborted with no fault")
	}
	return nil
}

func TestOneOutcomeEverywhereWheneverTheCoordinatorCrashes(t *testing.T) {
	for seed := range uint64(2000) {
		for crashAt, done := 0, false; !done; crashAt++ {
			var err error
			if done, err = simulate(seed, crashAt); err != nil {
				t.Fatalf("seed %d, crash at step %d: %v", seed, crashAt, err)
			}
			if crashAt > 2000 {
				t.Fatalf("seed %d never ends", seed)
			}
		}
	}
}

func TestOnlySeveralWritersNeedTwoPhases(t *testing.T) {
	for _, c := range []struct {
		writers []int
		catalog bool
		want    []Action
	}{
		{nil, false, []Action{{Step: Finish}, {Step: Forget}}},
		{nil, true, []Action{{Step: Decide}}},
		{[]int{2}, false, []Action{{Commit, 2}}},
		{[]int{2}, true, []Action{{Prepare, 2}}},
		{[]int{0, 2}, false, []Action{{Prepare, 0}, {Prepare, 2}}},
	} {
		if _, got := Start(c.writers, c.catalog); !slices.Equal(got, c.want) {
			t.Errorf("writers %v, catalog %t: got %v, want %v", c.writers, c.catalog, got, c.want)
		}
	}
}
