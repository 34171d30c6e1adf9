package optimize

import (
	"troupe/slices/plan"
	"troupe/sql/logical"
	"troupe/sql/remotesql"
)

// remoteInsert gathers the rows for a table on another server, since one transaction there must take them all.
func (p *planner) remoteInsert(n *logical.Node, need logical.Set) *plan.Node {
	input := p.gather(p.plan(n.Input(), need.Union(n.Reads())), nil)
	node := &plan.Node{Op: plan.Insert, Write: n.Write, Cols: n.Keys, Remote: &plan.Remote{SQL: remotesql.Insert(n.Write.Table, n.Write.Name)}}
	p.above(input, node, input.EstimatedRows, input.Width*costPerByte)
	node.Placement = plan.Placement{Locus: plan.Single}
	return node
}
