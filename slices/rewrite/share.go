package rewrite

import (
	"slices"

	"troupe/slices/interrupt"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
)

// inlineShares merges a share into its readers where that does no more work, so that
// conditions and joins can move across the boundary.
func (r *rewriter) inlineShares(root *node) *node {
	reads := make([]int, len(r.shares))
	countReads(root, reads)
	for i, share := range slices.Backward(r.shares) {
		if reads[i] == 0 && !share.Modifies {
			r.shares[i].Root = nil
		} else {
			countReads(share.Root, reads)
		}
	}
	var inline func(n *node) *node
	inline = func(n *node) *node {
		if n.Op != logical.OpShared {
			return n.MapInputs(inline)
		}
		share := r.shares[n.Share]
		if share.Materialized || share.Root.Volatile() && (reads[n.Share] > 1 || share.Modifies || !isRecursive(share.Root)) || reads[n.Share] > 1 && (r.off.Has(InlineShares) || !cheapToRepeat(share.Root)) {
			return n
		}
		source, output := share.Root, share.Output
		if reads[n.Share] > 1 {
			source, output = r.columns.Clone(source, output)
		}
		items := make([]logical.Item, len(n.Cols))
		for i, id := range n.Cols {
			items[i] = logical.Item{Col: id, Expr: r.columns.Ref(output[n.Source[i]])}
		}
		return logical.Project(source, items)
	}
	return r.eachTree(root, inline)
}

// filterShares keeps each share from computing rows that none of its readers wants.
func (r *rewriter) filterShares(root *node) {
	wanted := make([][]*expr, len(r.shares))
	var note func(n *node, conds []*expr)
	note = func(n *node, conds []*expr) {
		if n.Op == logical.OpShared {
			output := make([]columnID, len(n.Cols))
			for i, at := range n.Source {
				output[i] = r.shares[n.Share].Output[at]
			}
			safe, _ := partition(conds, func(cond *expr) bool { return within(n.OutputSet())(cond) && !cond.MayFail() })
			wanted[n.Share] = append(wanted[n.Share], logical.And(substituteAll(safe, r.renaming(n.Cols, output))...))
		}
		if conds = nil; n.Op == logical.OpFilter {
			conds = n.Conds
		}
		for _, input := range n.Inputs {
			note(input, conds)
		}
	}
	note(root, nil)
	for _, i := range slices.Backward(r.sharesInOrder(root)) {
		if share := &r.shares[i]; !share.Materialized && !share.Root.Volatile() && len(wanted[i]) <= maxInferred {
			// A condition on one column can go further down than the whole OR.
			var conds []*expr
			for _, id := range logical.ColumnsOf(wanted[i]).List() {
				conds = append(conds, impliedByOr([]*expr{logical.Predicate(logical.KindOr, wanted[i]...)}, logical.SetOf(id))...)
			}
			if len(conds) > 0 {
				share.Root = r.pushDown(share.Root, conds)
			}
		}
		note(r.shares[i].Root, nil)
	}
}

func isRecursive(n *node) bool {
	return n.Op == logical.OpRecursive || n.Op == logical.OpProject && isRecursive(n.Input())
}

func countReads(n *node, reads []int) {
	if n.Op == logical.OpShared {
		reads[n.Share]++
	}
	for _, input := range n.Inputs {
		countReads(input, reads)
	}
}

// cheapToRepeat reports whether computing a tree again gives the same rows for about
// the cost of keeping them.
func cheapToRepeat(n *node) bool {
	switch n.Op {
	case logical.OpFilter, logical.OpProject:
		return !n.Volatile() && cheapToRepeat(n.Input())
	case logical.OpValues:
		return !n.Volatile() && len(n.Rows) <= 100
	}
	return n.Op == logical.OpScan || n.Op == logical.OpShared
}

// reread returns a replacement for n, and a function that gives its rows again with
// new ids for some of its columns.
func (r *rewriter) reread(n *node, ids []columnID) (first *node, again func() (*node, []columnID)) {
	if inLoop := !n.Outer().Empty(); inLoop && n.Volatile() {
		interrupt.Raise(sqlerr.Unsupported("this volatile subquery in a recursive query"))
	} else if !inLoop && !cheapToRepeat(n) {
		inner, output := r.columns.Clone(n, n.Output())
		r.shares = append(r.shares, logical.Share{Root: inner, Output: output})
		n = &node{Op: logical.OpShared, Share: len(r.shares) - 1, Cols: n.Output()}
		for i := range output {
			n.Source = append(n.Source, i)
		}
	}
	return n, func() (*node, []columnID) { return r.columns.Clone(n, ids) }
}
