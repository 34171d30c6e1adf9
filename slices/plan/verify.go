package plan

import (
	"fmt"
	"slices"

	"troupe/sql/catalog"
	"troupe/sql/logical"
)

// Verify checks that every operator of a tree gets the columns that it reads, and gets its rows
// where it needs them. A failure is a bug in the optimizer, which would give wrong answers.
func Verify(root *Node, segments int) (err error) {
	root.Walk(func(n *Node) {
		if missing := n.reads().Minus(n.available()); !missing.Empty() {
			err = fmt.Errorf("invalid plan: operator %d lacks columns %v", n.Op, missing.List())
		} else if !n.wellPlaced(segments) {
			err = fmt.Errorf("invalid plan: the rows of operator %d are on the wrong segments", n.Op)
		}
	})
	return err
}

func (n *Node) reads() logical.Set {
	reads := logical.ColumnsOf(n.Exprs())
	ids := slices.Concat(n.Output, n.Keys, n.Cols, slices.Concat(n.From...))
	for _, key := range slices.Concat(n.JoinKeys, n.TestKeys) {
		ids = append(ids, key.Left, key.Right)
	}
	for _, key := range n.Order {
		ids = append(ids, key.Col)
	}
	for _, agg := range n.Aggs {
		if n.Stage == Final {
			ids = append(ids, agg.State...)
		} else if ids = append(ids, agg.Inputs()...); agg.Filter != 0 {
			ids = append(ids, agg.Filter)
		}
	}
	return reads.Union(logical.SetOf(ids...))
}

func (n *Node) available() logical.Set {
	ids := []logical.ColumnID{n.Mark}
	for _, input := range n.Inputs {
		ids = append(ids, input.Output...)
	}
	switch n.Op {
	case Scan, ForeignScan:
		ids = n.Cols
	case Values, Virtual, Client, Shared, Project, Expand, Aggregate, Window, Append, Recursive, WorkTable:
		ids = append(ids, n.Output...)
	}
	return logical.SetOf(ids...)
}

func (n *Node) wellPlaced(segments int) bool {
	if copied := n.Placement.Locus == Replicated || n.Placement.Locus == General; copied && slices.ContainsFunc(n.Exprs(), (*logical.Expr).Volatile) {
		return false
	}
	if n.Placement.Locus != Single && slices.ContainsFunc(n.Exprs(), (*logical.Expr).OnCoordinator) {
		return false
	}
	switch n.Op {
	case Join:
		if left, right := n.Input().Heavy, n.Inputs[1].Heavy; left != nil && right != nil {
			return left.Copied != right.Copied && n.Placement.Locus == Strewn
		}
		derived, ok := JoinPlacement(n.Join, n.Input().Placement, n.Inputs[1].Placement, n.JoinKeys)
		return ok && (derived.Covers(n.Placement) || derived.Locus == General && n.Placement.Locus == Single)
	case Aggregate, Limit, Window:
		return n.Stage == Partial || n.Input().Placement.Groups(n.Keys)
	case Append:
		return !slices.ContainsFunc(n.Inputs, func(input *Node) bool {
			if n.Placement.Partitioned() {
				return !input.Placement.Partitioned()
			}
			return input.Placement.Locus != General && input.Placement.Locus != n.Placement.Locus
		})
	case Motion:
		return !n.Input().runsInLoop(nil)
	case Recursive:
		return n.Input().Placement.Partitioned() == n.Placement.Partitioned() && n.Inputs[1].Placement.Partitioned() == n.Placement.Partitioned()
	case Claim:
		return len(n.Cols) == 1 && !n.Placement.Partitioned() || len(n.Cols) > 1 && n.Input().IsAtHome(n.Cols[1])
	case Insert:
		if n.Remote != nil {
			return n.Input().Placement.Locus == Single
		}
		return n.Input().Placement.Suits(n.Write.Table, n.Cols, segments)
	}
	return true
}

// runsInLoop reports whether a tree reads a work table other than its own, and those of some loops.
func (n *Node) runsInLoop(loops []logical.ColumnID) bool {
	if n.Op == Recursive {
		loops = append(loops, n.Loop)
	}
	return n.Op == WorkTable && !slices.Contains(loops, n.Loop) ||
		n.Op != Motion && slices.ContainsFunc(n.Inputs, func(input *Node) bool { return input.runsInLoop(loops) })
}

// Suits reports whether rows, given as a column for each of a table's, are where the table keeps them.
func (p Placement) Suits(table *catalog.Table, cols []logical.ColumnID, segments int) bool {
	if table.Distribution.Policy == catalog.Replicated {
		return p.Locus == Replicated || p.Locus == General
	}
	home := Home(table, cols, segments)
	if table.Distribution.Policy == catalog.Random && home.Span == (Span{}) {
		return p.Partitioned()
	}
	return p.Covers(home)
}

// DistributionKey picks a table's key from a list with a column for each of the table's.
func DistributionKey(table *catalog.Table, cols []logical.ColumnID) []logical.ColumnID {
	var key []logical.ColumnID
	for _, at := range table.Distribution.Key {
		key = append(key, cols[at])
	}
	return key
}

// VerifySlices checks that a constant row which is taken to be on one segment is not computed on several.
func (p *Plan) VerifySlices() (err error) {
	for at, slice := range p.Slices {
		slice.Root.Walk(func(n *Node) {
			if n.Op == Values && n.Placement.Partitioned() && len(slice.Segments) > 1 {
				err = fmt.Errorf("invalid plan: slice %d would repeat a row on every segment", at)
			}
		})
	}
	return err
}
