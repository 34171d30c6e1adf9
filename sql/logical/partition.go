package logical

import (
	"troupe/sql/catalog"
	"troupe/sql/partition"
)

// Partitions is what a node knows of its table's tree. Its expressions are not over the query's
// columns: they read the table's column at a position as the id that is one higher.
type Partitions struct {
	// Tree is nil for a leaf.
	Tree *catalog.Tree
	// Bound has the expression for each of the tree's KeyTexts and, for an insertion, its CheckTexts.
	Bound map[string]*Expr
	// Fences are the bounds of the table itself, and of those above it. Only insertions and checks have them.
	Fences []Fence
	// Unmoved, if set, is a scan's column of table ids, and says that every new row replaces one in that same leaf.
	Unmoved ColumnID
}

// Division is how a partitioned table divides rows. It may have just some of the bounds.
type Division struct {
	Scheme partition.Scheme
	Keys   []*Expr
	Bounds []*partition.Bound
}

// Fence holds the rows that belong to the last bound of a division.
type Fence Division

// KeysOf returns the key of a partitioned table of the tree.
func (p *Partitions) KeysOf(table *catalog.Table) (keys []*Expr) {
	for _, key := range table.PartitionKeys() {
		keys = append(keys, p.Bound[key.Text])
	}
	return keys
}
