// Package message defines what the coordinator asks of a segment, and what the segment answers.
// Both are serialised on the way, so that segments share nothing but the bus. Only a short request within one node is not.
package message

import (
	"troupe/dtx/commit"
	"troupe/dtx/snapshot"
	"troupe/slices/exec"
	"troupe/slices/motion"
	"troupe/slices/plan"
	"troupe/slices/progress"
	"troupe/slices/task"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/storage/kv"
	"troupe/storage/table"
)

// Request is one of the things that its fields name.
type Request struct {
	_ struct{} `cbor:",toarray"`

	// Epoch counts the coordinator's starts. A segment refuses requests from an earlier one.
	Epoch uint64

	// Dispatch is answered when it has been admitted, if it asks to be held, and when its gang has ended.
	Dispatch *Dispatch
	// Start releases a run that is held. Neither it nor Stop is answered.
	Start, Stop *motion.Run
	End         *End
	Void        *Void
	Tidy        *Tidy
	// Drop removes storage that no table has any more.
	Drop []catalog.Generation
	// Inspect asks for the segment's Status.
	Inspect bool
	// Settle asks for it once all work of earlier epochs has ended, and the transactions below this id are aborted unless they are prepared.
	Settle snapshot.XID
	Export *Export
	// Measure asks for the Sizes of some generations.
	Measure []catalog.Generation
}

// IsShort reports whether the request is a step of a short transaction, much of whose work serialising would be.
// Neither end changes such a request, or its answer.
func (r *Request) IsShort() bool {
	return r.End != nil || r.Void != nil || r.Dispatch != nil && r.Dispatch.Template != nil
}

// Dispatch has a segment run its share of a plan.
type Dispatch struct {
	_ struct{} `cbor:",toarray"`

	Run motion.Run
	// Hosts has that of the coordinator and then those of the segments, unless they are all one.
	Hosts []int
	// If Template is set, Plan is left out on the bus, and the segment fills the template in with Params.
	Plan     *plan.Plan
	Template *Template
	Params   []types.Value
	Env      function.Env
	Limits   task.Limits
	Snapshot *snapshot.Snapshot
	// Incarnations has those of the segments where the transaction has written. One that has
	// restarted since refuses the statement, which would miss the transaction's own rows.
	Incarnations map[int]uint64
	// FirstIDs has, for each Insert into a replicated table, the id of its first row.
	FirstIDs map[int]uint64
	// Hold makes the QEs wait for Start, so that none sends to a segment that is not ready.
	Hold bool
	// Inline has the result ride on the answer.
	Inline bool
	// Nests says that its functions run statements, whose effects a second attempt would repeat.
	Nests bool `cbor:"-"`
	// Client is for the coordinator's own QEs, whose dispatch is not serialised.
	Client exec.Client `cbor:"-"`
}

// End is a step in ending a transaction.
type End struct {
	_ struct{} `cbor:",toarray"`

	Step commit.Step
	XID  snapshot.XID
	// Incarnation, unless it is 0, is that of the segment when the transaction first wrote there.
	Incarnation uint64
}

// Void undoes some commands of a transaction.
type Void struct {
	XID snapshot.XID
	snapshot.Commands
}

// Tidy has a segment clean up behind a horizon, as table.Store.Tidy describes.
type Tidy struct {
	Horizon  snapshot.XID
	Thorough []catalog.Generation
}

// Export is a step in reading what a snapshot sees, for a backup. With none of the other fields set, it ends the export.
type Export struct {
	ID uint64
	// Snapshot begins it, and is answered with its Files.
	Snapshot    *snapshot.Snapshot
	Generations []catalog.Generation
	// RecordsFrom asks for some Records from a key on, and File for some Data from an Offset on.
	RecordsFrom []byte
	File        string
	Offset      int64
}

// Exported answers an Export.
type Exported struct {
	// Files has names that begin with a fingerprint and a hyphen, so that a folder which has gone back in time cannot repeat one.
	Files   []string
	Records []kv.Change
	Data    []byte
}

// Answer is a segment's answer to any request.
type Answer struct {
	_ struct{} `cbor:",toarray"`

	Segment int
	// Incarnation changes when the segment restarts, and so loses what was not prepared.
	Incarnation uint64
	Err         *sqlerr.Error

	// Absent says that the host does not serve the segment in the term asked for.
	Absent bool
	// Admitted marks the first answer to a dispatch that is held.
	Admitted bool
	// QEs and Outcomes describe a gang that has ended, and Conflict is set in place of Err if it met one.
	QEs      []progress.QE
	Outcomes []exec.Outcome
	Conflict *snapshot.Conflict
	// Rows has an inline result, as encoded batches, unless it Overflowed.
	Rows       [][]byte
	Overflowed bool
	// LacksTemplate says that the dispatch must be sent again with its template's plan.
	LacksTemplate bool
	// Idle says that a Tidy has left nothing to do.
	Idle bool
	// Committed answers an End.
	Committed bool
	Status    *Status
	Exported  *Exported
	Sizes     []table.Size
}

// Failure returns Err or Conflict, or nil if there is neither.
func (a Answer) Failure() error {
	switch {
	case a.Conflict != nil:
		return a.Conflict
	case a.Err != nil:
		return a.Err
	}
	return nil
}

// Status is a segment at one moment.
type Status struct {
	InDoubt     []snapshot.XID
	Generations []catalog.Generation
}
