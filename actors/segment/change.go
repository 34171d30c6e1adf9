package segment

import (
	"troupe/actors/gang"
	"troupe/actors/message"
	"troupe/dtx/commit"
	"troupe/sql/sqlerr"
)

// change carries out a request that waits for the disk, and so runs outside the actor.
// If broken is set, only opening the store again can tell what it holds.
func (s *supervisor) change(r message.Request) (answer message.Answer, broken error) {
	defer func() {
		if reason := recover(); reason != nil {
			broken = gang.Recovered(s.Host.Log, reason)
			answer.Err = sqlerr.From(broken)
		}
	}()
	var err error
	if r.End != nil {
		err = s.end(r.End)
		answer.Committed = s.Host.Store.Committed(r.End.XID)
	}
	if r.Void != nil {
		err = s.Host.Store.Void(r.Void.XID, r.Void.Commands)
	}
	if r.Tidy != nil {
		answer.Idle, err = s.Host.Store.Tidy(s.life, r.Tidy.Horizon, r.Tidy.Thorough)
	}
	if r.Settle != 0 {
		err = s.Host.Store.AbandonBefore(r.Settle)
		answer.Status = s.storeStatus()
	}
	if r.Export != nil {
		answer.Exported, err = s.exports.step(s.life, s.Host.Store, r.Export)
	}
	answer.Sizes = s.Host.Store.Sizes(r.Measure)
	for _, generation := range r.Drop {
		if err = s.Host.Store.Drop(generation); err != nil {
			break
		}
	}
	answer.Err = sqlerr.From(err)
	return answer, s.Host.Store.Err()
}

// restartedSince reports whether the segment has lost what it held in an incarnation, which may be 0 for none.
func (s *supervisor) restartedSince(incarnation uint64) bool {
	return incarnation != 0 && incarnation != s.incarnation
}

func (s *supervisor) errRestarted() *sqlerr.Error {
	return sqlerr.New(sqlerr.SerializationFailure, "segment %d restarted or failed over during the transaction", s.Host.Segment).
		WithHint("The transaction might succeed if retried.")
}

func (s *supervisor) end(e *message.End) error {
	switch {
	case e.Step == commit.Abort:
		return s.Host.Store.Abort(e.XID)
	case s.restartedSince(e.Incarnation):
		return s.errRestarted()
	case e.Step == commit.Prepare:
		return s.Host.Store.Prepare(e.XID)
	}
	return s.Host.Store.Commit(e.XID)
}
