package optimize

import (
	"troupe/slices/plan"
	"troupe/sql/logical"
	"troupe/sql/remotesql"
)

// foreignRows is the guess at a foreign table's size, as in Greenplum. A large one keeps it from being broadcast or hashed.
const foreignRows = 1_000_000

func (p *planner) foreignScan(n *logical.Node, conds []*expr) *plan.Node {
	scan := &plan.Node{Op: plan.ForeignScan, Table: n.Table, Name: n.Name, Cols: n.Cols, Source: n.Source, Output: n.Cols, Conds: conds}
	if n.Table.Foreign.OnCoordinator() {
		scan.Placement.Locus = plan.Single
	}
	if n.Table.IsRemote() {
		scan.Remote = &plan.Remote{SQL: remotesql.Select(n, conds)}
	}
	p.unknownSource(scan, foreignRows)
	passing := p.restrict(foreignRows, conds)
	p.thin(n.Cols, foreignRows, passing/foreignRows)
	return p.estimated(scan, passing, p.work(scan.Placement, foreignRows*float64(len(n.Table.Columns))*costPerValue))
}
