package progress

import "time"

// The states of a query, a node or a segment. Only a query is Queued, Failed or Cancelled, and only its parts are Pending.
const (
	Pending   = "pending"
	Queued    = "queued"
	Running   = "running"
	Waiting   = "waiting"
	Done      = "done"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// Query is the report on a statement. Scripts read it and the history stores it, so a field is never renamed.
type Query struct {
	ID       int64     `json:"id"`
	PID      int32     `json:"pid"`
	User     string    `json:"user"`
	Database string    `json:"database"`
	Group    string    `json:"resource_group"`
	Text     string    `json:"query"`
	State    string    `json:"state"`
	Error    string    `json:"error,omitempty"`
	Started  time.Time `json:"started"`
	Seconds  float64   `json:"seconds"`
	// Progress is a guess between 0 and 1.
	Progress     float64 `json:"progress"`
	CPUSeconds   float64 `json:"cpu_seconds"`
	MemoryBytes  int64   `json:"memory_bytes"`
	SpilledBytes int64   `json:"spilled_bytes"`
	MotionBytes  int64   `json:"motion_bytes"`
	MotionFrames int64   `json:"motion_messages"`
	// Advice has the gravest first.
	Advice []Advice `json:"advice"`
	// Plan has parents before their inputs.
	Plan []Node `json:"plan,omitempty"`
}

// Ended reports whether the query is history.
func (q *Query) Ended() bool { return q.State == Done || q.State == Failed || q.State == Cancelled }

// Headline returns the first advice, or else the error.
func (q *Query) Headline() string {
	if len(q.Advice) > 0 && q.State != Failed {
		return q.Advice[0].Text
	}
	return q.Error
}

// Figures describe a plan node on one segment, or on all.
type Figures struct {
	State string `json:"state"`
	// Wait is what it is waiting for.
	Wait    string `json:"waits_for,omitempty"`
	RowsIn  int64  `json:"rows_in"`
	RowsOut int64  `json:"rows_out"`
	// Seconds is its own time on a core.
	Seconds      float64 `json:"seconds"`
	MemoryBytes  int64   `json:"memory_bytes"`
	SpilledBytes int64   `json:"spilled_bytes"`
	MotionBytes  int64   `json:"motion_bytes"`
	Stale        bool    `json:"stale,omitempty"`
}

// Node is an operator of the plan.
type Node struct {
	ID int `json:"id"`
	// Depth is one more than that of its parent, which is the last node before it with less.
	Depth    int      `json:"depth"`
	Slice    int      `json:"slice"`
	Title    string   `json:"title"`
	Details  []string `json:"details,omitempty"`
	Estimate int64    `json:"estimated_rows"`
	Progress float64  `json:"progress"`
	Figures
	Segments []Segment `json:"segments"`
}

// Segment is one segment's part of a node.
type Segment struct {
	Segment int    `json:"segment"`
	Host    string `json:"host"`
	Figures
}

// Cause is a kind of advice.
type Cause string

// The causes that are recognised.
const (
	Lock      Cause = "lock"
	Queue     Cause = "queue"
	Client    Cause = "client"
	StaleHost Cause = "stale host"
	Skew      Cause = "skew"
	SlowHost  Cause = "slow host"
	Spill     Cause = "spill"
	Broadcast Cause = "broadcast"
	Estimate  Cause = "estimate"
	CPU       Cause = "cpu"
)

// NoNode is the Node of advice on the whole query.
const NoNode = -1

// Advice says what holds a query back.
type Advice struct {
	Cause Cause  `json:"cause"`
	Text  string `json:"text"`
	// Node is the ID of the one that it is about.
	Node int `json:"node"`
}
