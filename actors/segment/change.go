package segment

import (
	"troupe/actors/gang"
	"troupe/actors/message"
	"troupe/dtx/commit"
	"troupe/sql/sqlerr"
	"troupe/storage/table"
)

// change carries out a request that waits for the disk, and so runs outside the actor.
func (s *supervisor) change(r message.Request) (answer message.Answer) {
	defer func() {
		if reason := recover(); reason != nil {
			answer.Err = sqlerr.From(gang.Recovered(s.Host.Log, reason))
		}
	}()
	if r.End != nil {
		err := s.end(r.End)
		return message.Answer{Err: sqlerr.From(err), Committed: s.Host.Store.Committed(r.End.XID)}
	}
	for _, generation := range r.Drop {
		if err := s.Host.Store.Drop(table.Generation(generation)); err != nil {
			return message.Answer{Err: sqlerr.From(err)}
		}
	}
	return answer
}

func (s *supervisor) end(e *message.End) error {
	switch {
	case e.Step == commit.Abort:
		return s.Host.Store.Abort(e.XID)
	case e.Incarnation != 0 && e.Incarnation != s.incarnation:
		return sqlerr.New(sqlerr.TransactionRollback, "segment %d restarted during the transaction", s.Host.Segment)
	case e.Step == commit.Prepare:
		return s.Host.Store.Prepare(e.XID)
	}
	return s.Host.Store.Commit(e.XID)
}
