package logical

import "slices"

// Clone returns a copy of a tree in which every column that it defines has a new id,
// and the copies of some of its output columns.
func (c *Columns) Clone(n *Node, output []ColumnID) (*Node, []ColumnID) {
	r := renamer{columns: c, keep: n.Outer(), renamed: map[ColumnID]ColumnID{}}
	return r.node(n), r.ids(output)
}

type renamer struct {
	columns *Columns
	keep    Set
	renamed map[ColumnID]ColumnID
}

func (r *renamer) id(id ColumnID) ColumnID {
	if id == 0 || r.keep.Has(id) {
		return id
	}
	if r.renamed[id] == 0 {
		r.renamed[id] = r.columns.Add(r.columns.Info(id))
	}
	return r.renamed[id]
}

func (r *renamer) ids(ids []ColumnID) []ColumnID {
	renamed := slices.Clone(ids)
	for i, id := range ids {
		renamed[i] = r.id(id)
	}
	return renamed
}

func (r *renamer) order(keys []SortKey) []SortKey {
	renamed := slices.Clone(keys)
	for i, key := range keys {
		renamed[i].Col = r.id(key.Col)
	}
	return renamed
}

func (r *renamer) expr(e *Expr) *Expr {
	c := *e.MapArgs(r.expr)
	c.Col = r.id(e.Col)
	if e.Subquery != nil {
		c.Subquery = r.node(e.Subquery)
	}
	return &c
}

func (r *renamer) node(n *Node) *Node {
	c := n.MapInputs(r.node).MapExprs(r.expr)
	c.Cols, c.Keys, c.Loop = r.ids(n.Cols), r.ids(n.Keys), r.id(n.Loop)
	c.From, c.Aggs, c.Order = slices.Clone(n.From), slices.Clone(n.Aggs), r.order(n.Order)
	for i, item := range c.Items {
		c.Items[i].Col = r.id(item.Col)
	}
	for i, from := range c.From {
		c.From[i] = r.ids(from)
	}
	for i, agg := range c.Aggs {
		c.Aggs[i].Col, c.Aggs[i].Args, c.Aggs[i].Filter = r.id(agg.Col), r.ids(agg.Args), r.id(agg.Filter)
		c.Aggs[i].Order, c.Aggs[i].Bounds = r.order(agg.Order), r.ids(agg.Bounds)
	}
	return c
}
