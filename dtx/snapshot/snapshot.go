// Package snapshot defines transaction ids, and the distributed snapshots that decide which
// transactions a statement sees. Only the coordinator hands them out, so every segment judges
// a commit in the same way and no reader sees half of one.
package snapshot

import "slices"

// XID identifies a transaction in the whole cluster. Ids start at 1 and are never reused.
type XID uint64

// Command numbers the statements of a transaction.
type Command uint32

// Stamp says which statement wrote a row.
type Stamp struct {
	XID     XID
	Command Command
}

// Snapshot is the state of all transactions at one moment, as one statement sees it.
type Snapshot struct {
	// Next is the first id not yet handed out.
	Next XID
	// InProgress lists the unfinished ids below Next, in order.
	InProgress []XID
	// Own is the reading statement. Its XID is 0 if its transaction has not written.
	Own Stamp
}

// Finished reports whether a transaction had ended when the snapshot was taken.
func (s *Snapshot) Finished(xid XID) bool {
	_, running := slices.BinarySearch(s.InProgress, xid)
	return xid < s.Next && !running
}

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
