package rewrite

import (
	"slices"

	"troupe/sql/logical"
	"troupe/sql/types"
)

// pruner removes the columns that nothing reads, and the sorts whose order nothing sees.
type pruner struct {
	*rewriter
	// read has the columns of each share that its readers want, and ordered whether any sees its order.
	read    []logical.Set
	ordered []bool
	readers []int
}

func (r *rewriter) pruneAll(root *node, output []columnID, ordered bool) *node {
	n := len(r.shares)
	p := &pruner{r, make([]logical.Set, n), make([]bool, n), make([]int, n)}
	order := r.sharesInOrder(root)
	root = p.prune(root, logical.SetOf(output...), ordered)
	for _, i := range slices.Backward(order) {
		r.shares[i].Root = p.prune(r.shares[i].Root, p.read[i], p.ordered[i])
	}
	for i := range r.shares {
		if p.readers[i] == 0 && !r.shares[i].Modifies {
			r.shares[i].Root = nil
		}
	}
	return root
}

// sharesInOrder lists the shares that a tree needs, each after those that it reads.
func (r *rewriter) sharesInOrder(root *node) (order []int) {
	seen := make([]bool, len(r.shares))
	var visit func(n *node)
	visit = func(n *node) {
		if n.Op == logical.OpShared && !seen[n.Share] {
			seen[n.Share] = true
			visit(r.shares[n.Share].Root)
			order = append(order, n.Share)
		}
		for _, input := range n.Inputs {
			visit(input)
		}
	}
	for i, share := range r.shares {
		if share.Modifies {
			visit(&node{Op: logical.OpShared, Share: i})
		}
	}
	visit(root)
	return order
}

func (p *pruner) prune(n *node, need logical.Set, ordered bool) *node {
	p.checkpoint()
	if n.Op == logical.OpSort && !ordered {
		return p.prune(n.Input(), need, false)
	}
	c := n.Copy()
	switch n.Op {
	case logical.OpScan, logical.OpForeign, logical.OpVirtual, logical.OpShared, logical.OpWorkTable:
		c.Cols, c.Source = pick(n.Cols, n.Cols, need), pick(n.Source, n.Cols, need)
	case logical.OpValues:
		c.Cols, c.Rows = pick(n.Cols, n.Cols, need), make([][]*expr, len(n.Rows))
		for i, row := range n.Rows {
			c.Rows[i] = pick(row, n.Cols, need)
		}
	case logical.OpUnion:
		c.Cols, c.From = pick(n.Cols, n.Cols, need), make([][]columnID, len(n.From))
		for k, from := range n.From {
			c.From[k] = pick(from, n.Cols, need)
		}
	case logical.OpProject:
		c.Items, _ = partition(n.Items, func(item logical.Item) bool { return need.Has(item.Col) || item.Expr.Volatile() })
		// Which row gets a sequence's next value can be seen.
		ordered = ordered || slices.ContainsFunc(c.Exprs(), func(e *expr) bool { return e.Volatile() && e.OnCoordinator() })
	case logical.OpAggregate:
		c.Aggs, _ = partition(n.Aggs, func(agg logical.Agg) bool { return need.Has(agg.Col) })
		ordered = slices.ContainsFunc(c.Aggs, func(agg logical.Agg) bool { return agg.Aggregate().OrderMatters && len(agg.Order) == 0 })
	case logical.OpWindow:
		if c.Aggs, _ = partition(n.Aggs, func(agg logical.Agg) bool { return need.Has(agg.Col) }); len(c.Aggs) == 0 {
			return p.prune(n.Input(), need, ordered)
		}
		ordered = len(n.Keys)+len(n.Order) == 0
	case logical.OpSort, logical.OpLimit:
		ordered = len(n.Order) == 0
	case logical.OpInsert:
		// Which of two rows with one key comes first can be seen.
		ordered = n.Write.SkipRepeats
	case logical.OpJoin:
		// These joins only drop left rows, or add a value to each.
		right := n.Inputs[1]
		oneRow := exactlyOneRow(right) || right.Op == logical.OpLimit && right.Count == 1 && len(right.Keys) == 0
		ordered = ordered && (n.Join == logical.AntiJoin || n.Join == logical.SingleJoin || oneRow)
	case logical.OpClaim, logical.OpRecursive:
		ordered = false
	}
	if n.Op == logical.OpShared {
		p.readers[n.Share]++
		p.ordered[n.Share] = p.ordered[n.Share] || ordered
		for _, at := range c.Source {
			p.read[n.Share].Add(p.shares[n.Share].Output[at])
		}
	}
	below := c.Reads()
	if n.Op != logical.OpProject && n.Op != logical.OpAggregate {
		below.AddAll(need)
	}
	c.Inputs = make([]*node, len(n.Inputs))
	for i, input := range n.Inputs {
		c.Inputs[i] = p.prune(input, below, ordered && (i == 0 || n.Op != logical.OpJoin))
	}
	// What a function took apart must not be copied along with each of its parts.
	if n.Op == logical.OpExpand && slices.ContainsFunc(c.Input().Output(), func(id columnID) bool {
		return !need.Has(id) && p.columns.Info(id).Type.Class() >= types.ClassText
	}) {
		return &node{Op: logical.OpProject, Inputs: []*node{c}, Items: p.columns.Pass(pick(c.Output(), c.Output(), need))}
	}
	return c
}

// pick returns the items that stand at the same places as the needed columns do in ids.
func pick[T any](items []T, ids []columnID, need logical.Set) []T {
	picked := make([]T, 0, len(items))
	for i, id := range ids {
		if need.Has(id) {
			picked = append(picked, items[i])
		}
	}
	return picked
}
