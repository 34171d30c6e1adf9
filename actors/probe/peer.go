package probe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fxamacker/cbor/v2"

	"troupe/actors/bus"
	"troupe/actors/topology"
	"troupe/sql/sqlerr"
	"troupe/storage/mirror"
)

// diskTimeout gives up a copy whose host answers heartbeats, but whose disk is stuck.
const diskTimeout = 30 * time.Second

var errMirrorStuck = errors.New("the mirror did not answer in time")

func errNotPrimary(segment int) error {
	return sqlerr.New(sqlerr.InterconnectError, "this copy of %s is no longer the primary", topology.Name(segment))
}

// mirrorAnswer is a replica's answer on the bus.
type mirrorAnswer struct {
	_      struct{} `cbor:",toarray"`
	Answer mirror.Answer
	Err    string
}

// Connect waits until the other copy is following.
func (t *Term) Connect(ctx context.Context) (context.Context, mirror.Call, error) {
	w, to := t.keeper.Watch, bus.Address{Segment: t.Folder.Segment, Term: t.Number}
	var line *bus.Line
	err := w.Await(ctx, func(now *topology.Topology) bool {
		other, _ := now.Segment(to.Segment).Mirror()
		line = w.Line(other.Host)
		return line != nil && other.Host != w.Self && w.Report(other.Host, to.Segment).State == Following
	})
	if err != nil {
		return nil, nil, err
	}
	return line.Life(), func(ctx context.Context, request mirror.Request) (mirror.Answer, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, diskTimeout, errMirrorStuck)
		defer cancel()
		var got mirrorAnswer
		encoded, err := cbor.Marshal(request)
		if err == nil {
			encoded, err = line.Call(ctx, bus.Copies, to, encoded)
		}
		if err == nil {
			err = answerDecoding.Unmarshal(encoded, &got)
		}
		if err == nil && got.Err != "" {
			err = errors.New(got.Err)
		}
		return got.Answer, err
	}, nil
}

// answerDecoding admits as many files as a message can list.
var answerDecoding, _ = cbor.DecOptions{MaxMapPairs: bus.MaxMessageBytes}.DecMode() // The option is in range.

// Record notes in the topology whether the mirror is in sync, if this term is still the latest.
func (t *Term) Record(ctx context.Context, inSync bool) error {
	k, changed := t.keeper, false
	number := k.Folder.Segment
	// If this is the host that must give way, the mirror must stay fit to take over.
	if err := k.Watch.Await(ctx, func(now *topology.Topology) bool {
		return inSync || !k.Watch.outranked() || !now.Segment(number).InSync
	}); err != nil {
		return err
	}
	_, err := k.Watch.Registry.Update(ctx, func(now *topology.Topology) error {
		segment := now.Segment(number)
		if segment.Term != t.Number {
			return errNotPrimary(number)
		}
		if other, _ := segment.Mirror(); segment.InSync != inSync {
			segment.InSync, changed = inSync, true
			now.Note(other.DBID, "the mirror of %s on %s is %s", topology.Name(number), now.Hosts[other.Host], map[bool]string{true: "in sync", false: "out of sync"}[inSync])
		}
		return nil
	})
	if err == nil && changed && inSync {
		k.Watch.Log.Info("the mirror is in sync", "of", topology.Name(number))
		t.note(nil)
	}
	return err
}

// Failed notes why the mirror is out of sync.
func (t *Term) Failed(reason error) {
	if t.note(fmt.Errorf("its mirror is not catching up: %w", reason)) {
		t.keeper.Watch.Log.Warn("going on without the mirror", "of", topology.Name(t.Folder.Segment), "reason", reason)
	}
}

// note sets the problem of a copy that is serving, and reports whether that is news.
func (t *Term) note(problem error) (news bool) {
	k := t.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.state == Serving {
		news, k.problem = fmt.Sprint(k.problem) != fmt.Sprint(problem), problem
	}
	return news
}

// HandleCopy carries out a primary's request, and returns the answer. It waits for the disk. A nil keeper refuses all.
func (k *Keeper) HandleCopy(to bus.Address, encoded []byte) []byte {
	var answer mirrorAnswer
	var err error
	if answer.Answer, err = k.handleCopy(to, encoded); err != nil {
		answer.Err = err.Error()
	}
	encoded, _ = cbor.Marshal(answer) // Its types can all be encoded.
	return encoded
}

func (k *Keeper) handleCopy(to bus.Address, encoded []byte) (mirror.Answer, error) {
	var replica *mirror.Replica
	if k != nil && to.Term >= k.Watch.Registry.Current().Segment(to.Segment).Term {
		replica = k.replica.Load()
	}
	if replica == nil {
		return mirror.Answer{}, fmt.Errorf("the host has no mirror of %s in term %d", topology.Name(to.Segment), to.Term)
	}
	var request mirror.Request
	if err := cbor.Unmarshal(encoded, &request); err != nil {
		return mirror.Answer{}, err
	}
	return replica.Handle(request)
}

// floorInterval is how often the floors are raised while there are writes.
const floorInterval = time.Second

// raiseFloors notes in the topology how far the node's primaries have come, until the context ends.
func (w *Watch) raiseFloors(ctx context.Context) {
	raise := func(t *topology.Topology, apply bool) (behind bool) {
		for number, k := range w.ownKeepers() {
			if number >= len(t.Segments) {
				continue
			}
			position, segment := k.primary.Load().Acknowledged(), t.Segment(number)
			if position > segment.Floor && k.term.Load() == segment.Term {
				if behind = true; apply {
					segment.Floor = position
				}
			}
		}
		return behind
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(floorInterval):
		}
		if raise(w.Registry.Current(), false) && w.SeesMajority() {
			// A failover must not wait long behind this.
			brief, cancel := context.WithTimeout(ctx, floorInterval/4)
			_, _ = w.Registry.Update(brief, func(t *topology.Topology) error { raise(t, true); return nil }) // The next round tries again.
			cancel()
		}
	}
}
