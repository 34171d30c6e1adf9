package message

import (
	"math/rand/v2"

	"troupe/slices/plan"
)

// Template is the plan of a short statement, with holes for its parameters. A segment keeps
// those that it has been sent, so that a dispatch need only name one.
type Template struct {
	_  struct{} `cbor:",toarray"`
	ID uint64
	// Plan is left out on the bus, unless the segment has said that it lacks it.
	Plan *plan.Plan
}

// NewTemplate names a plan.
func NewTemplate(p *plan.Plan) *Template { return &Template{ID: rand.Uint64(), Plan: p} }
