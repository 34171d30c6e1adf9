package exec

import (
	"troupe/slices/plan"
	"troupe/sql/sqlerr"
)

// ForeignOutcome is what a scan of a foreign table has met on one segment.
type ForeignOutcome struct{}

func (q *QE) foreignScan(*plan.Node, emit) error {
	return sqlerr.Unsupported("reading a foreign table")
}

func (q *QE) foreignInsert(*plan.Node, emit) error {
	return sqlerr.Unsupported("writing a foreign table")
}
