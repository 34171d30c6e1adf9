// Package snapshot defines transaction ids, and the distributed snapshots that decide which
// transactions a statement sees. Only the coordinator hands them out, so every segment judges
// a commit in the same way and no reader sees half of one.
package snapshot

import "slices"

// XID identifies a transaction in the whole cluster. Ids start at 1 and are never reused.
type XID uint64

// Command numbers the statements of a transaction.
type Command uint32

// Commands is a range of commands, which does not include To.
type Commands struct{ From, To Command }

// Has reports whether a command is in the range.
func (r Commands) Has(c Command) bool { return r.From <= c && c < r.To }

// Stamp says which statement wrote a row.
type Stamp struct {
	XID     XID
	Command Command
}

// Snapshot is the state of all transactions at one moment, as one statement sees it.
type Snapshot struct {
	_ struct{} `cbor:",toarray"`

	// Next is the first id not yet handed out.
	Next XID
	// InProgress lists the unfinished ids below Next, in order.
	InProgress []XID
	// Own is the reading statement. Its XID is 0 if its transaction has not written.
	Own Stamp
	// Latest is set if the statement reads from an earlier snapshot than its own. It says whose locks are gone.
	Latest *Snapshot
}

// Finished reports whether a transaction had ended when the snapshot was taken.
func (s *Snapshot) Finished(xid XID) bool {
	_, running := slices.BinarySearch(s.InProgress, xid)
	return xid < s.Next && !running
}

// Oldest returns the first id that had not finished. All below it look the same to every later snapshot.
func (s *Snapshot) Oldest() XID {
	if len(s.InProgress) > 0 {
		return s.InProgress[0]
	}
	return s.Next
}

// Conflict says that a statement met a row or a key that another transaction has written or locked.
// It can go on, from a new snapshot, once that statement has been undone or its transaction has ended.
type Conflict struct {
	With Stamp
	// Committed says that the other's change is permanent, so an older snapshot can never go on.
	Committed bool
}

func (c *Conflict) Error() string { return "could not serialize access due to concurrent update" }

// Verdict is what a snapshot alone can say about a row.
type Verdict uint8

const (
	// Hidden rows are never seen, whatever becomes of their writer.
	Hidden Verdict = iota
	// Visible rows were written by an earlier statement of the reader's transaction.
	Visible
	// IfCommitted rows are seen if their writer committed. A segment on which the writer
	// is still prepared waits for the outcome.
	IfCommitted
)

// Judge says whether the reader sees rows with a stamp.
func (s *Snapshot) Judge(stamp Stamp) Verdict {
	switch {
	case stamp.XID == s.Own.XID && stamp.Command < s.Own.Command:
		return Visible
	case stamp.XID != s.Own.XID && s.Finished(stamp.XID):
		return IfCommitted
	}
	return Hidden
}
