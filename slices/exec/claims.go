package exec

import (
	"fmt"
	"slices"

	"troupe/slices/plan"
	"troupe/sql/eval"
	"troupe/sql/vector"
	"troupe/storage/table"
)

// claims has a claimer for each leaf in which an operator claims rows. An ordinary table is its own only leaf.
type claims struct {
	*QE
	node *plan.Node
	// idAt and tableAt are the places in a batch of a row's id and its leaf's, and leafOf the positions of leaves by their ids.
	idAt, tableAt int
	leafOf        map[int64]int

	claimers []*table.Claimer
	counts   []int64
	buckets  buckets
	fresh    vector.Selection
}

func (q *QE) newClaims(n *plan.Node) *claims {
	layout, leaves := eval.Layout(n.Output), 1
	c := &claims{QE: q, node: n, idAt: layout.Position(n.Cols[0])}
	if n.Routes() {
		c.tableAt, c.leafOf, leaves = layout.Position(n.Cols[len(n.Cols)-1]), map[int64]int{}, len(n.Partitions.Leaves)
		for at, leaf := range n.Partitions.Leaves {
			c.leafOf[int64(leaf.ID)] = at
		}
	}
	c.claimers, c.counts = make([]*table.Claimer, leaves), make([]int64, leaves)
	return c
}

// claim is table.Claimer.Claim for some rows of a batch.
func (c *claims) claim(b *vector.Batch, rows vector.Selection) (vector.Selection, error) {
	if !c.node.Routes() {
		return c.claimIn(0, b, rows)
	}
	c.buckets.reset(len(c.claimers))
	for _, row := range rows {
		leaf, known := c.leafOf[b.Cols[c.tableAt].Words[row]]
		if !known {
			return nil, fmt.Errorf("invalid plan: partition %d is not among those to be written", b.Cols[c.tableAt].Words[row])
		}
		c.buckets.add(leaf, row)
	}
	c.fresh = c.fresh[:0]
	for _, leaf := range c.buckets.used {
		fresh, err := c.claimIn(leaf, b, c.buckets.rows[leaf])
		if err != nil {
			return nil, err
		}
		c.fresh = append(c.fresh, fresh...)
	}
	slices.Sort(c.fresh)
	return c.fresh, nil
}

func (c *claims) claimIn(leaf int, b *vector.Batch, rows vector.Selection) (vector.Selection, error) {
	if c.claimers[leaf] == nil {
		w := c.node.WriteTo(leaf)
		c.claimers[leaf] = c.Store.NewClaimer(w.Table.Generation, w.Claim, c.Snapshot)
	}
	fresh, err := c.claimers[leaf].Claim(b.Cols[c.idAt].Words, rows)
	c.counts[leaf] += int64(len(fresh))
	return fresh, err
}

// finish adds the claims to the transaction. A segment that claimed no row takes no part in the commit.
func (c *claims) finish() error {
	for leaf, rows := range c.counts {
		if rows == 0 {
			continue
		}
		c.Outcomes = append(c.Outcomes, Outcome{Node: c.node.ID, Leaf: leaf, Rows: rows})
		if err := c.claimers[leaf].Finish(); err != nil {
			return err
		}
	}
	return nil
}
