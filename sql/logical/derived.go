package logical

import "slices"

// derived caches what follows from a node's fields, which would otherwise take
// a walk of the whole subtree each time.
type derived struct {
	output           []ColumnID
	outputSet, outer Set
	volatile         bool
}

// Output returns the node's columns.
func (n *Node) Output() []ColumnID { return slices.Clip(n.derive().output) }

// OutputSet returns the node's columns as a set.
func (n *Node) OutputSet() Set { return n.derive().outputSet }

// Outer returns the columns that the tree reads from an enclosing query or join.
// Only expressions refer to such columns: keys, arguments and orders name the input's own.
func (n *Node) Outer() Set { return n.derive().outer }

// Volatile reports whether the tree calls a volatile function, or writes.
func (n *Node) Volatile() bool { return n.derive().volatile }

func (n *Node) derive() *derived {
	if n.derived != nil {
		return n.derived
	}
	d := &derived{output: n.computeOutput()}
	d.outputSet = SetOf(d.output...)
	exprs := n.Exprs()
	d.outer = ColumnsOf(exprs)
	d.volatile = n.Write != nil || slices.ContainsFunc(exprs, (*Expr).Volatile)
	for _, row := range n.Rows {
		d.volatile = d.volatile || slices.ContainsFunc(row, (*Expr).Volatile)
	}
	var supplied Set
	for _, input := range n.Inputs {
		d.outer.AddAll(input.Outer())
		supplied.AddAll(input.OutputSet())
		d.volatile = d.volatile || input.Volatile()
	}
	switch n.Op {
	case OpWorkTable:
		d.outer.Add(n.Loop)
	case OpRecursive:
		supplied.Add(n.Loop)
	}
	d.outer = d.outer.Minus(supplied)
	n.derived = d
	return d
}

func (n *Node) computeOutput() []ColumnID {
	var output []ColumnID
	switch n.Op {
	case OpFilter, OpSort, OpLimit, OpClaim, OpCheck:
		return n.Input().Output()
	case OpInsert:
		return append(n.Input().Output(), n.Cols...)
	case OpExpand, OpProject:
		if n.Op == OpExpand {
			output = n.Input().Output()
		}
		for _, item := range n.Items {
			output = append(output, item.Col)
		}
		return output
	case OpJoin:
		if n.Join.GivesRight() {
			return append(n.Input().Output(), n.Inputs[1].Output()...)
		}
		return append(n.Input().Output(), n.Cols...)
	case OpAggregate, OpWindow:
		if output = slices.Clone(n.Keys); n.Op == OpWindow {
			output = n.Input().Output()
		}
		for _, agg := range n.Aggs {
			output = append(output, agg.Col)
		}
		return output
	}
	return n.Cols
}

// Reads returns the columns that the node itself uses.
func (n *Node) Reads() Set {
	reads := ColumnsOf(n.Exprs())
	reads.AddAll(SetOf(n.Keys...))
	if n.Op == OpLimit {
		reads.AddAll(SetOf(n.Cols...))
	}
	for _, key := range n.Order {
		reads.Add(key.Col)
	}
	for _, agg := range n.Aggs {
		reads.AddAll(SetOf(agg.Inputs()...))
		if agg.Filter != 0 {
			reads.Add(agg.Filter)
		}
	}
	for _, from := range n.From {
		reads.AddAll(SetOf(from...))
	}
	return reads
}
