// Package plan is a query as it will run: physical operators, cut into slices that Motions join.
// It is plain data, which the coordinator sends to the segments.
package plan

import (
	"slices"

	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// Op is a physical operator.
type Op uint8

// The operators, with the fields of Node that each uses. Those marked * may give fewer columns
// than they have, and in any order.
const (
	// Scan* reads Cols, which are the columns Source of Table, through Lookup if it has one,
	// and applies Conds and Filters.
	Scan Op = iota
	// ForeignScan reads Cols, which are the columns Source of a foreign Table, as Reach says, and applies Conds.
	ForeignScan
	// Values gives Rows.
	Values
	// Virtual reads a table that the coordinator makes up: Output[i] is its column Source[i].
	Virtual
	// Client gives the rows that the client sends.
	Client
	// Shared gives the columns Source of what slice number Slice has kept on this segment.
	Shared
	// Keep holds its input for the Shared nodes. It is the root of a slice.
	Keep
	// Filter* keeps the rows that pass Conds.
	Filter
	// FirstSegments gives its input on the first Count segments, and nothing on the others.
	FirstSegments
	// Project gives Items.
	Project
	// Expand repeats each row for the values of the set-returning calls in Items, which run in step until all have ended.
	Expand
	// Join* hashes its second input on JoinKeys, and probes with the first. Pairs must also
	// pass Conds. It publishes Filters.
	Join
	// Aggregate groups by Keys and runs one Stage of Aggs.
	Aggregate
	// Window adds Aggs to rows that are sorted by Keys and then by Order.
	Window
	// Sort gives rows in Order: the first Count for each value of Keys.
	Sort
	// Limit skips Offset rows and keeps Count, for each value of Keys. If it has Cols, they give those numbers.
	Limit
	// Append gives the columns From[k] of each input k in turn.
	Append
	// Recursive and WorkTable are their logical operators, within one slice.
	Recursive
	WorkTable
	// Materialize runs its input once, however often the Recursive above it asks.
	Materialize
	// Motion receives the rows of slice number Slice, which hashes them on Keys or has them in Order.
	Motion
	// Claim and Insert do a Write, as their logical operators do, with Cols for those operators' Keys.
	Claim
	Insert
	// Check fails unless Cols and the outcomes of Conds make a valid row of Table.
	Check
	// CheckKeys repeats the key checks of a Write, for the command in Changes.
	CheckKeys
	// Analyze measures its input. It is the root of a slice.
	Analyze
)

// JoinKind says which rows a join gives. Left is the probing input and right the hashed one.
type JoinKind uint8

// The kinds of join. The first seven are those of logical.JoinKind.
const (
	InnerJoin  = JoinKind(logical.InnerJoin)
	LeftJoin   = JoinKind(logical.LeftJoin)
	FullJoin   = JoinKind(logical.FullJoin)
	SemiJoin   = JoinKind(logical.SemiJoin)
	AntiJoin   = JoinKind(logical.AntiJoin)
	MarkJoin   = JoinKind(logical.MarkJoin)
	SingleJoin = JoinKind(logical.SingleJoin)
)

// The mirror images of the left, semi and anti joins.
const (
	RightJoin = SingleJoin + 1 + iota
	RightSemiJoin
	RightAntiJoin
)

// Mirrored returns the kind that gives the same rows from swapped inputs, if there is one.
func (k JoinKind) Mirrored() (mirror JoinKind, ok bool) {
	switch k {
	case InnerJoin, FullJoin:
		return k, true
	case LeftJoin:
		return RightJoin, true
	case SemiJoin:
		return RightSemiJoin, true
	case AntiJoin:
		return RightAntiJoin, true
	}
	return k, false
}

// DropsUnmatchedLeft reports whether a left row with no match has no effect on the result.
func (k JoinKind) DropsUnmatchedLeft() bool { return k == InnerJoin || k == SemiJoin || k >= RightJoin }

// DropsUnmatchedRight reports whether a right row with no match is left out of the result.
func (k JoinKind) DropsUnmatchedRight() bool {
	return k != FullJoin && k != RightJoin && k != RightAntiJoin
}

// JoinKey is a pair of columns that must be equal.
type JoinKey struct {
	Left, Right logical.ColumnID
	// NullsMatch makes the test IS NOT DISTINCT FROM.
	NullsMatch bool
}

// Stage is an aggregation's part of the work.
type Stage uint8

// A Partial stage gives states, perhaps several for a group, which the Final one merges.
const (
	Whole Stage = iota
	Partial
	Final
)

// Agg is an aggregate call, with the columns that carry its state between stages.
type Agg struct {
	logical.Agg
	State []logical.ColumnID
}

// MotionKind says where a Motion sends each row.
type MotionKind uint8

// The kinds of Motion. A Redistribute with no keys deals rows out in turn.
const (
	Gather MotionKind = iota
	Redistribute
	Broadcast
	// Explicit sends a row to the segment that its key names, or to any if that is NULL.
	Explicit
)

// Heavy makes a Redistribute to a join treat the keys with some hashes apart, since they have too many rows for one segment.
// One input deals those rows out, and the other has its own Copied to all.
type Heavy struct {
	Hashes []uint64
	Copied bool
}

// FilterUse ties one of the plan's join filters to a column: a join's key, or a scan's.
type FilterUse struct {
	Filter int
	Col    logical.ColumnID
}

// Lookup narrows a scan to some ranges of one of the table's indexes.
type Lookup struct {
	Index int
	// Low and High have the inclusive ends of each range, as values for the index's first columns.
	// If they are empty, the keys are those of the scan's first join filter: this is an index join.
	Low, High [][]types.Value
}

// Node is an operator with its inputs.
type Node struct {
	// ID numbers the nodes of a plan from 0.
	ID     int                `cbor:"1,keyasint,omitempty"`
	Op     Op                 `cbor:"2,keyasint,omitempty"`
	Inputs []*Node            `cbor:"3,keyasint,omitempty"`
	Output []logical.ColumnID `cbor:"4,keyasint,omitempty"`

	Table  *catalog.Table       `cbor:"5,keyasint,omitempty"`
	Cols   []logical.ColumnID   `cbor:"6,keyasint,omitempty"`
	Source []int                `cbor:"7,keyasint,omitempty"`
	Rows   [][]*logical.Expr    `cbor:"8,keyasint,omitempty"`
	From   [][]logical.ColumnID `cbor:"9,keyasint,omitempty"`
	Items  []logical.Item       `cbor:"10,keyasint,omitempty"`
	Conds  []*logical.Expr      `cbor:"11,keyasint,omitempty"`

	Join     JoinKind  `cbor:"12,keyasint,omitempty"`
	JoinKeys []JoinKey `cbor:"13,keyasint,omitempty"`
	// Test is the three-valued condition of a mark or anti join, and Mark the column for its outcome.
	// If it is nothing but equalities, TestKeys lists them.
	Test     *logical.Expr    `cbor:"14,keyasint,omitempty"`
	TestKeys []JoinKey        `cbor:"15,keyasint,omitempty"`
	Mark     logical.ColumnID `cbor:"16,keyasint,omitempty"`
	Filters  []FilterUse      `cbor:"17,keyasint,omitempty"`

	Keys   []logical.ColumnID `cbor:"18,keyasint,omitempty"`
	Aggs   []Agg              `cbor:"19,keyasint,omitempty"`
	Stage  Stage              `cbor:"20,keyasint,omitempty"`
	Order  []logical.SortKey  `cbor:"21,keyasint,omitempty"`
	Offset int64              `cbor:"22,keyasint,omitempty"`
	Count  int64              `cbor:"23,keyasint,omitempty"`

	Motion MotionKind `cbor:"24,keyasint,omitempty"`
	Slice  int        `cbor:"25,keyasint,omitempty"`

	Lookup  *Lookup           `cbor:"27,keyasint,omitempty"`
	Changes *logical.Changes  `cbor:"28,keyasint,omitempty"`
	SkipFor logical.ClaimKind `cbor:"29,keyasint,omitempty"`
	Write   *logical.Write    `cbor:"30,keyasint,omitempty"`

	// TableID is a scan's tableoid. With Partitions that have a Root, a node works on their leaves, and an Insert gives each row's as Mark.
	TableID    uint64      `cbor:"40,keyasint,omitempty"`
	Partitions *Partitions `cbor:"41,keyasint,omitempty"`

	Loop     logical.ColumnID `cbor:"31,keyasint,omitempty"`
	Distinct bool             `cbor:"32,keyasint,omitempty"`

	Reach *Reach `cbor:"50,keyasint,omitempty"`

	// EstimatedRows counts the rows on all segments, but replicated ones only once.
	EstimatedRows float64 `cbor:"26,keyasint,omitempty"`

	// The rest is for the optimizer and EXPLAIN, and stays on the coordinator.
	Name      string    `cbor:"-"`
	Cost      float64   `cbor:"-"`
	Width     float64   `cbor:"-"`
	Placement Placement `cbor:"-"`
	Heavy     *Heavy    `cbor:"-"`
	// Remote is set in a ForeignScan or an Insert whose table is on another server.
	Remote *Remote `cbor:"-"`
	// Virtual and Fixed are as in logical.Virtual. Only the coordinator runs such a node.
	Virtual *logical.Virtual      `cbor:"-"`
	Fixed   map[int][]types.Value `cbor:"-"`
}

// Input returns the first input.
func (n *Node) Input() *Node { return n.Inputs[0] }

// Walk visits the node and all below it, parents first.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, input := range n.Inputs {
		input.Walk(visit)
	}
}

// Writes reports whether the node, or any below it, claims or inserts rows.
func (n *Node) Writes() bool {
	return n.Write != nil && n.Remote == nil || slices.ContainsFunc(n.Inputs, (*Node).Writes)
}

// ReadsWorkTable reports whether a tree in the step of a recursive query changes from round to round.
func (n *Node) ReadsWorkTable() bool {
	return n.Op == WorkTable || n.Op != Materialize && slices.ContainsFunc(n.Inputs, (*Node).ReadsWorkTable)
}

// KeepsOneOrder reports whether the order of a tree's rows is the same whether or not it spills.
func (n *Node) KeepsOneOrder() bool {
	hashes := n.Op == Join || (n.Op == Aggregate || n.Op == Limit) && len(n.Keys) > 0
	return !hashes && !slices.ContainsFunc(n.Inputs, func(input *Node) bool { return !input.KeepsOneOrder() })
}

// Splits reports whether the rows of an Aggregate's group can be taken in any parts, whose states are then merged.
func (n *Node) Splits() bool {
	return !slices.ContainsFunc(n.Aggs, func(agg Agg) bool { return agg.Distinct || len(agg.Order) > 0 })
}

// IsAtHome reports whether a column is the gp_segment_id of rows that are still on their segment.
func (n *Node) IsAtHome(segment logical.ColumnID) bool {
	switch n.Op {
	case Scan:
		return slices.Contains(n.Cols, segment)
	case Motion:
		return n.Motion == Explicit && n.Keys[0] == segment
	}
	return slices.ContainsFunc(n.Inputs, func(input *Node) bool { return input.Gives(segment) && input.IsAtHome(segment) })
}

// Gives reports whether a column is among the node's output.
func (n *Node) Gives(id logical.ColumnID) bool { return slices.Contains(n.Output, id) }

// Exprs returns the node's own expressions.
func (n *Node) Exprs() []*logical.Expr {
	exprs := slices.Concat(append([][]*logical.Expr{n.Conds}, n.Rows...)...)
	for _, item := range n.Items {
		exprs = append(exprs, item.Expr)
	}
	if n.Test != nil {
		exprs = append(exprs, n.Test)
	}
	return exprs
}
