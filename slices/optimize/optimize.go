// Package optimize plans a query for the cluster. After the rewrites of package rewrite, it chooses
// join order and Motions together by cost, adds join filters, and cuts the plan into slices.
package optimize

import (
	"context"
	"slices"

	"troupe/slices/interrupt"
	"troupe/slices/plan"
	"troupe/slices/rewrite"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
)

type (
	expr     = logical.Expr
	columnID = logical.ColumnID
)

// Cluster is what a query is planned for.
type Cluster struct {
	Segments int
	// Up, if set, reports whether a segment can be used now.
	Up func(segment int) bool
	// Off has the rules that are not to be used.
	Off rewrite.Rules
	// Stats returns the statistics of a table, or of some changes to it, or nil if there are none.
	Stats func(*catalog.Table, *logical.Changes) *catalog.Stats
}

type planner struct {
	Cluster
	ctx     context.Context
	env     *function.Env
	query   *logical.Query
	columns *logical.Columns
	// facts describes each column as of the operator planned last.
	facts map[columnID]facts
	// kept has the root of each share that has been planned.
	kept map[int]*plan.Node
	// leavesRead has the leaves that a scan reads, by its column of table ids.
	leavesRead map[columnID][]plan.Leaf
	// describesOnly says that the query reads virtual tables and no stored one, so it has no business on the segments.
	describesOnly bool
	// loop is set inside the step of a recursive query.
	loop *loop
}

// Plan returns the plan of a query. The root of slice 0 gives the query's output, in order.
// With no env, what depends on the session or the moment is left to be computed later.
func Plan(ctx context.Context, q *logical.Query, cluster Cluster, env *function.Env) (_ *plan.Plan, err error) {
	defer interrupt.Catch(&err)
	if q, err = rewrite.Query(ctx, q, env, cluster.Off); err != nil {
		return nil, err
	}
	p := &planner{Cluster: cluster, ctx: ctx, env: env, query: q, columns: q.Columns, facts: map[columnID]facts{}, kept: map[int]*plan.Node{}, leavesRead: map[columnID][]plan.Leaf{}}
	p.describesOnly = has(q, logical.OpVirtual) && !has(q, logical.OpScan) && !has(q, logical.OpForeign)
	root := p.plan(q.Root, logical.SetOf(q.Output...))
	if q.Names != nil {
		if root = p.gather(root, nil); !slices.Equal(root.Output, q.Output) {
			root = p.project(root, p.columns.Pass(q.Output))
		}
	}
	for i, share := range q.Shares {
		if share.Modifies {
			p.keep(i)
		}
	}
	if err := plan.Verify(root, p.Segments); err != nil {
		return nil, err
	}
	for _, share := range p.kept {
		if err := plan.Verify(share, p.Segments); err != nil {
			return nil, err
		}
	}
	cut := p.cut(root)
	if env != nil {
		err = cut.VerifySlices()
	}
	return cut, err
}

// has reports whether a rewritten query has an operator anywhere.
func has(q *logical.Query, op logical.Op) bool {
	var in func(n *logical.Node) bool
	in = func(n *logical.Node) bool { return n != nil && (n.Op == op || slices.ContainsFunc(n.Inputs, in)) }
	return in(q.Root) || slices.ContainsFunc(q.Shares, func(share logical.Share) bool { return in(share.Root) })
}

// Analyze returns the plan that measures a table where it is stored.
func Analyze(table *catalog.Table, cluster Cluster) *plan.Plan {
	p := &planner{Cluster: cluster, columns: &logical.Columns{}, facts: map[columnID]facts{}}
	all := &logical.Node{Op: logical.OpScan, Table: table}
	for at, col := range table.Columns {
		all.Cols, all.Source = append(all.Cols, p.columns.Computed(col.Type)), append(all.Source, at)
	}
	return p.cut(p.above(p.scan(all, nil), &plan.Node{Op: plan.Analyze}, 1, costPerInsert))
}

// plan returns the cheapest way found to compute n, giving just those of its columns that are needed.
func (p *planner) plan(n *logical.Node, need logical.Set) *plan.Node {
	interrupt.Check(p.ctx)
	if p.loop != nil && n.Outer().Empty() {
		return p.invariant(n, need)
	}
	return p.narrow(p.operator(n, need), need)
}

func (p *planner) operator(n *logical.Node, need logical.Set) *plan.Node {
	switch n.Op {
	case logical.OpScan:
		return p.scan(n, nil)
	case logical.OpForeign:
		return p.foreignScan(n, nil)
	case logical.OpValues:
		return p.values(n.Cols, n.Rows)
	case logical.OpVirtual:
		return p.virtual(n, nil)
	case logical.OpClient:
		return p.client(n)
	case logical.OpShared:
		return p.shared(n)
	case logical.OpJoin:
		return p.joins(n, need)
	case logical.OpClaim, logical.OpInsert:
		return p.write(n, need)
	case logical.OpUnion:
		return p.union(n)
	case logical.OpRecursive:
		return p.recursive(n)
	case logical.OpWorkTable:
		return p.workTable(n)
	case logical.OpProject:
		items := slices.DeleteFunc(slices.Clone(n.Items), func(item logical.Item) bool { return !need.Has(item.Col) && !item.Expr.Volatile() })
		return p.project(p.plan(n.Input(), (&logical.Node{Items: items}).Reads()), items)
	case logical.OpAggregate:
		return p.aggregate(n, p.plan(n.Input(), n.Reads()))
	case logical.OpFilter:
		if n.Input().Op == logical.OpScan && !slices.ContainsFunc(n.Conds, pinned) {
			return p.scan(n.Input(), n.Conds)
		} else if n.Input().Op == logical.OpForeign && !slices.ContainsFunc(n.Conds, pinned) {
			return p.foreignScan(n.Input(), n.Conds)
		} else if n.Input().Op == logical.OpVirtual {
			input := p.virtual(n.Input(), n.Conds)
			return p.filter(input, n.Conds, p.restrict(input.EstimatedRows, n.Conds))
		} else if reorderable(n) {
			return p.joins(n, need)
		}
	}
	input := p.plan(n.Input(), need.Union(n.Reads()))
	switch n.Op {
	case logical.OpFilter:
		return p.filter(input, n.Conds, p.restrict(input.EstimatedRows, n.Conds))
	case logical.OpCheck:
		check := &plan.Node{Op: plan.Check, Table: n.Table, Cols: n.Keys, Conds: n.Conds}
		if n.Partitions != nil {
			check.Partitions = &plan.Partitions{Fences: n.Partitions.Fences}
		}
		return p.above(p.once(input, n.Conds...), check, input.EstimatedRows, costPerValue)
	case logical.OpExpand:
		return p.expand(input, n.Items)
	case logical.OpWindow:
		return p.window(n, input)
	case logical.OpSort:
		return p.gather(p.sort(input, n.Order, logical.NoLimit), n.Order)
	}
	return p.limit(n, input)
}

// above completes a node that takes its placement and columns from its input,
// unless it has set them, and does some work for each input row.
func (p *planner) above(input, n *plan.Node, rows, costPerRow float64) *plan.Node {
	n.Inputs, n.Placement = []*plan.Node{input}, input.Placement
	if n.Output == nil {
		n.Output = input.Output
	}
	return p.estimated(n, rows, input.Cost+p.work(input.Placement, input.EstimatedRows*costPerRow))
}

func (p *planner) estimated(n *plan.Node, rows, cost float64) *plan.Node {
	n.EstimatedRows, n.Cost, n.Width = clampRows(rows), cost, p.width(n.Output)
	return n
}

// narrow drops the columns that are not needed.
func (p *planner) narrow(n *plan.Node, need logical.Set) *plan.Node {
	output := slices.DeleteFunc(slices.Clone(n.Output), func(id columnID) bool { return !need.Has(id) })
	switch {
	case len(output) == len(n.Output):
		return n
	case n.Op != plan.Scan && n.Op != plan.Filter && n.Op != plan.Join:
		return p.project(n, p.columns.Pass(output))
	}
	n.Output, n.Width = output, p.width(output)
	return n
}
