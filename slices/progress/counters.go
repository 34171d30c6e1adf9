// Package progress describes a query while it runs, or as it ended: what its QEs count,
// the report that people and scripts see, and the diagnosis of what holds it back.
package progress

import (
	"time"

	"troupe/slices/task"
)

// QE is the counters of one query executor at one moment.
type QE struct {
	_ struct{} `cbor:",toarray"`

	Slice, Segment int
	State          task.State
	// At is the plan node that it is working or waiting in.
	At        int
	Spent     [task.States]time.Duration
	PeakBytes int64
	// SentBytes and SentFrames count what has left the segment.
	SentBytes, SentFrames int64
	// Routed has the rows for each receiver of a Redistribute. An agent adds those of its host up in one QE.
	Routed []int64
	// Operators starts with the slice's root.
	Operators []Operator
	// Stale marks figures that are old, since the QE's host has stopped answering.
	Stale bool `cbor:"-"`
}

// Operator is the counters of one plan node in one QE.
type Operator struct {
	_ struct{} `cbor:",toarray"`

	ID int
	// Rows is how many it has given. A scan has Scanned some of those that are Stored, and its join filters have Removed some.
	Rows, Scanned, Stored, Removed int64
	PeakBytes, SpilledBytes        int64
	// Partitions is how many leaves a scan has opened.
	Partitions int64
	// FileBytes and Files are what it has on disk now.
	FileBytes, Files int64
	// Worked leaves out its inputs, and all waiting.
	Worked time.Duration
	// Began, FirstRow and End count from the QE's start, and are 0 until they come.
	Began, FirstRow, End time.Duration
}

// Status sums a QE's state up in a word.
func (q *QE) Status() string {
	switch q.State {
	case task.Unstarted:
		return "admitted"
	case task.Ended:
		return Done
	case task.Running, task.Ready:
		return Running
	}
	return Waiting
}
