package probe

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"troupe/actors/topology"
	"troupe/storage/mirror"
)

const (
	// A copy that has failed is tried again after a pause, which doubles from the first of these to the second.
	firstRetry = time.Second
	lastRetry  = 8 * time.Second
	// partingTime is how long a primary that is stopping may still wait for its mirror.
	partingTime = time.Second
)

var (
	errDeposed  = errors.New("another copy has become the primary")
	errNoReason = errors.New("there is no longer a reason to take over")
)

// Keeper gives one copy of a segment, or of the coordinator, the role that the topology has for it.
type Keeper struct {
	Watch  *Watch
	Folder Folder
	// Create, which may be nil, prepares the folder of a segment that has never run.
	Create func() error
	// Serve acts as the primary until the context ends, or it fails.
	Serve func(context.Context, *Term) error

	replica atomic.Pointer[mirror.Replica]
	primary atomic.Pointer[mirror.Primary]
	// term is the latest in which the copy was the primary.
	term atomic.Uint64

	mu      sync.Mutex
	state   State
	problem error
}

// Term is one spell of a copy as the primary.
type Term struct {
	Number uint64
	Folder Folder
	keeper *Keeper
	life   context.Context
	// mirrored says that there is another copy.
	mirrored bool
}

// Mirror returns what the store is to be opened with, and ends that of an earlier opening.
func (t *Term) Mirror() *mirror.Primary {
	if !t.mirrored {
		return nil
	}
	t.keeper.primary.Load().Close()
	primary := mirror.NewPrimary(t.life, t)
	t.keeper.primary.Store(primary)
	return primary
}

// Opened says that the store is ready for requests.
func (t *Term) Opened() { t.keeper.set(Serving, nil) }

func (k *Keeper) set(state State, problem error) {
	k.mu.Lock()
	k.state, k.problem = state, problem
	k.mu.Unlock()
	k.Watch.mu.Lock()
	defer k.Watch.mu.Unlock()
	k.Watch.announce()
}

// State returns what the copy is doing, and its problem if it has one.
func (k *Keeper) State() (State, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.state == "" {
		return Starting, nil
	}
	return k.state, k.problem
}

func (k *Keeper) report() Report {
	state, problem := k.State()
	r := Report{State: state, Dir: k.Folder.Dir}
	if problem != nil {
		r.Problem = problem.Error()
	}
	if replica := k.replica.Load(); replica != nil {
		r.Position = replica.Position()
	}
	primary := k.primary.Load()
	if r.Copied, r.Total = primary.Progress(); primary.Stuck(diskTimeout) {
		r.State, r.Problem = Failed, fmt.Sprintf("its disk has not finished a write in %v", diskTimeout)
	}
	return r
}

func (k *Keeper) leads(t *topology.Topology) bool {
	return t.Segment(k.Folder.Segment).Primary().Host == k.Watch.Self
}

// Run keeps the copy until the context ends.
func (k *Keeper) Run(ctx context.Context) {
	w := k.Watch
	w.mu.Lock()
	w.keepers[k.Folder.Segment] = k
	w.mu.Unlock()
	for retry := firstRetry; ctx.Err() == nil; {
		act, leads := k.follow, k.leads(w.Registry.Current())
		if leads {
			act = k.lead
		}
		role, end := context.WithCancel(ctx)
		go func() {
			defer end()
			_ = w.Await(role, func(t *topology.Topology) bool { return k.leads(t) != leads }) // The role is over either way.
		}()
		if err := act(role); err == nil || role.Err() != nil || errors.Is(err, errDeposed) {
			k.set(Starting, nil)
			retry = firstRetry
		} else {
			if _, known := k.State(); known == nil || known.Error() != err.Error() {
				w.Log.Error("a copy has failed", "of", topology.Name(k.Folder.Segment), "error", err)
			}
			k.set(Failed, err)
			select {
			case <-role.Done():
			case <-time.After(retry):
				retry = min(2*retry, lastRetry)
			}
		}
		end()
	}
}

// lead claims a new term, and serves in it.
func (k *Keeper) lead(ctx context.Context) error {
	w, number := k.Watch, k.Folder.Segment
	if err := k.checkFit(ctx); err != nil {
		return err
	}
	claimed, err := w.Registry.Update(ctx, func(t *topology.Topology) error {
		if !k.leads(t) {
			return errDeposed
		}
		t.Segment(number).Term++
		return nil
	})
	if err != nil {
		return err
	}
	segment := claimed.Segment(number)
	term := &Term{Number: segment.Term, Folder: k.Folder, keeper: k, mirrored: len(segment.Copies) > 1}
	k.term.Store(term.Number)
	var endTerm context.CancelCauseFunc
	term.life, endTerm = context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { time.AfterFunc(partingTime, func() { endTerm(errNotPrimary(number)) }) })()
	defer func() {
		endTerm(errNotPrimary(number))
		k.primary.Swap(nil).Close()
	}()
	return k.Serve(ctx, term)
}

// checkFit keeps a copy that has lost its data, or gone back in time, from serving what it has.
func (k *Keeper) checkFit(ctx context.Context) error {
	w, f := k.Watch, k.Folder
	segment := w.Registry.Current().Segment(f.Segment)
	switch labelled, err := f.Labelled(); {
	case err != nil:
		return err
	case !labelled && segment.Term > 0:
		return fmt.Errorf("%s is missing or empty, but %s has run before; restore it", f.Dir, topology.Name(f.Segment))
	case !labelled:
		if k.Create != nil {
			if err := k.Create(); err != nil {
				return err
			}
		}
		return f.Label()
	case len(segment.Copies) == 1:
		return nil
	}
	ours, err := f.position()
	if err != nil {
		return err
	} else if ours < segment.Floor {
		return fmt.Errorf("%s is older than what %s has committed; put back the latest folder, or restore a backup", f.Dir, topology.Name(f.Segment))
	} else if !segment.InSync {
		return nil
	}
	other, _ := segment.Mirror()
	var theirs Report
	err = w.Await(ctx, func(*topology.Topology) bool {
		theirs = w.Report(other.Host, f.Segment)
		return theirs.State == Following || theirs.State == Failed || w.GivenUp(other.Host)
	})
	if err == nil && ours < theirs.Position {
		err = fmt.Errorf("%s is older than its mirror", f.Dir)
	}
	return err
}

// follow keeps the copy as the mirror, until it has become the primary.
func (k *Keeper) follow(ctx context.Context) error {
	w, f := k.Watch, k.Folder
	if _, err := f.Labelled(); err != nil {
		return err
	}
	replica, err := mirror.OpenReplica(f.Records, f.Files, f.Label)
	if err != nil {
		return err
	}
	k.replica.Store(replica)
	k.set(Following, nil)
	for err == nil {
		err = w.Await(ctx, func(t *topology.Topology) bool { return replica.Err() != nil || k.reasonToTakeOver(t) != "" })
		if err = errors.Join(err, replica.Err()); err == nil {
			err = k.takeOver(ctx)
		}
		if errors.Is(err, errNoReason) {
			err = nil
		}
	}
	k.replica.Store(nil)
	return errors.Join(err, replica.Close())
}

func (k *Keeper) reasonToTakeOver(t *topology.Topology) string {
	w, segment := k.Watch, t.Segment(k.Folder.Segment)
	if !segment.InSync || k.leads(t) {
		return ""
	}
	host := segment.Primary().Host
	reason := w.Report(host, k.Folder.Segment)
	if by := w.shunnedBy(host); by != "" {
		reason.Problem = fmt.Sprintf("host %s cannot reach host %s", by, t.Hosts[host])
	} else if reason.State != Failed && !w.GivenUp(host) {
		return ""
	}
	if !w.SeesMajority() || w.outranked() {
		return ""
	} else if labelled, _ := k.Folder.Labelled(); !labelled || k.report().Position < max(segment.Floor, 1) {
		return ""
	}
	return reason.Problem
}

func (k *Keeper) takeOver(ctx context.Context) error {
	var reason string
	_, err := k.Watch.Registry.Update(ctx, func(t *topology.Topology) error {
		if reason = k.reasonToTakeOver(t); reason == "" {
			return errNoReason
		}
		t.Promote(k.Folder.Segment, reason)
		return nil
	})
	if err == nil {
		k.Watch.Log.Warn("taking over", "of", topology.Name(k.Folder.Segment), "reason", reason)
	}
	return err
}
