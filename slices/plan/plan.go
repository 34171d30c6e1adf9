package plan

import (
	"slices"

	"troupe/sql/logical"
	"troupe/sql/types"
)

// Coordinator is the segment number of the coordinator.
const Coordinator = -1

// NoParent is the Parent of a slice that sends no rows.
const NoParent = -1

// Plan is a table of slices. Slice 0 gives the result, or runs on segments if there is none.
type Plan struct {
	Slices  []Slice
	Filters []JoinFilter
	// Nodes is how many nodes there are in all slices.
	Nodes int
	// Types has the type of each column, by id.
	Types []types.Type
	// PlannedFor is how many segments the cluster had.
	PlannedFor int `cbor:"-"`
	// Columns has their names, for EXPLAIN.
	Columns *logical.Columns `cbor:"-"`
}

// Slice is the part of a plan between Motions. It runs as a gang: one QE on each of Segments.
type Slice struct {
	Root     *Node
	Segments []int
	// Parent is the slice that receives the rows, in the way that Motion, Keys and Span say.
	Parent int
	Motion MotionKind
	Keys   []logical.ColumnID
	Span   Span   `cbor:",omitzero"`
	Heavy  *Heavy `cbor:",omitempty"`
}

// JoinFilter is the set of keys in a join's hash table, with which scans drop rows early.
type JoinFilter struct {
	// To lists the segments to which every builder sends its part, and Parts is how many builders
	// there are. If To is empty, each segment's scans use just that segment's builder.
	To    []int
	Parts int
}

// TypesOf returns the types of some columns.
func (p *Plan) TypesOf(ids []logical.ColumnID) []types.Type {
	found := make([]types.Type, len(ids))
	for i, id := range ids {
		found[i] = p.Types[id]
	}
	return found
}

// WritesOn lists the segments on which the plan may claim or insert rows.
func (p *Plan) WritesOn() []int {
	return p.segmentsOf(func(s Slice) bool { return s.Root.Writes() })
}

// Segments lists the segments that run any slice, without the coordinator.
func (p *Plan) Segments() []int {
	return p.segmentsOf(func(s Slice) bool { return !s.OnCoordinator() })
}

func (p *Plan) segmentsOf(chosen func(Slice) bool) (all []int) {
	for _, s := range p.Slices {
		if chosen(s) {
			all = append(all, s.Segments...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// ForSegments returns the plan without the operators that only the coordinator runs.
func (p *Plan) ForSegments() *Plan {
	trimmed := *p
	trimmed.Slices = slices.Clone(p.Slices)
	for i, s := range p.Slices {
		if s.OnCoordinator() {
			trimmed.Slices[i].Root = nil
		}
	}
	return &trimmed
}

// OnCoordinator reports whether the slice runs on the coordinator.
func (s *Slice) OnCoordinator() bool { return s.Segments[0] == Coordinator }

// RunsOn reports whether the slice has a QE on a segment.
func (s *Slice) RunsOn(segment int) bool { return slices.Contains(s.Segments, segment) }
