package plan

import "troupe/sql/catalog"

// Reach is what the segments must agree on to share the work on a foreign table. It is set for each dispatch.
type Reach struct {
	// Token is random, and tells this use of the table from all others.
	Token string
	// Segments lists, for each of the table's locations, those that use it.
	Segments [][]int
	// Hosts has that of every segment.
	Hosts []string
	// Table is set if it has a reject limit.
	Table *catalog.Object `cbor:"-"`
}

// ForeignTable returns the foreign table that the node reads or writes, or nil.
func (n *Node) ForeignTable() *catalog.Table {
	switch {
	case n.Op == ForeignScan:
		return n.Table
	case n.Op == Insert && n.Write.Table.Foreign != nil:
		return n.Write.Table
	}
	return nil
}

// Foreign lists the nodes that read or write foreign tables. What they have done cannot be undone.
func (p *Plan) Foreign() (nodes []*Node) {
	for _, s := range p.Slices {
		s.Root.Walk(func(n *Node) {
			if n.ForeignTable() != nil {
				nodes = append(nodes, n)
			}
		})
	}
	return nodes
}
