package optimize

import (
	"slices"

	"troupe/slices/plan"
	"troupe/sql/logical"
)

// recursionGrowth is a guess at how many times its seed's rows a recursive query gives.
const recursionGrowth = 100

// loop is the step of a recursive query, while it is planned. The step runs again and again inside
// one slice, so it has no Motion: what it joins to the work table is brought there once, and held.
type loop struct {
	where plan.Locus
	rows  float64
}

// recursive lets each segment follow its own seed rows if it can, and otherwise loops on the coordinator.
func (p *planner) recursive(n *logical.Node) *plan.Node {
	seed := p.plan(n.Input(), logical.SetOf(n.From[0]...))
	enclosing := p.loop
	defer func() { p.loop = enclosing }()
	p.loop = &loop{where: plan.Single, rows: seed.EstimatedRows}
	if seed.Placement.Partitioned() && seed.EstimatedRows >= float64(p.Segments) && !n.Distinct && enclosing == nil && rowByRow(n.Inputs[1]) {
		p.loop.where = plan.Strewn
	} else {
		seed = p.gather(seed, nil)
	}
	step := p.plan(n.Inputs[1], logical.SetOf(n.From[1]...))
	step.Walk(func(join *plan.Node) {
		if join.Op == plan.Join && join.Inputs[1].Op != plan.Materialize && join.Input().ReadsWorkTable() && !join.Inputs[1].ReadsWorkTable() {
			join.Inputs[1] = p.materialize(join.Inputs[1])
		}
	})
	node := &plan.Node{Op: plan.Recursive, Inputs: []*plan.Node{seed, step}, Output: n.Cols, From: n.From, Loop: n.Loop, Distinct: n.Distinct}
	node.Placement.Locus = p.loop.where
	p.unknownSource(node, recursionGrowth*seed.EstimatedRows).Cost += seed.Cost + step.Cost
	return node
}

// rowByRow reports whether a step's result is the sum of its results for each row of the work table.
func rowByRow(n *logical.Node) bool {
	if slices.ContainsFunc(n.Exprs(), (*expr).OnCoordinator) {
		return false
	}
	switch n.Op {
	case logical.OpFilter, logical.OpProject, logical.OpExpand:
		return rowByRow(n.Input())
	case logical.OpJoin:
		if n.Inputs[1].Outer().Empty() {
			return n.Join != logical.FullJoin && rowByRow(n.Input())
		}
		return n.Join == logical.InnerJoin && n.Input().Outer().Empty() && rowByRow(n.Inputs[1])
	}
	return n.Op == logical.OpWorkTable
}

func (p *planner) workTable(n *logical.Node) *plan.Node {
	node := &plan.Node{Op: plan.WorkTable, Name: n.Name, Output: n.Cols, Source: n.Source, Loop: n.Loop, Placement: plan.Placement{Locus: p.loop.where}}
	return p.unknownSource(node, p.loop.rows)
}

// invariant plans a part of a step that is the same in every round.
func (p *planner) invariant(n *logical.Node, need logical.Set) *plan.Node {
	l := p.loop
	p.loop = nil
	input := p.plan(n, need)
	p.loop = l
	switch {
	case l.where == plan.Single:
		input = p.gather(input, nil)
	case input.Placement.Partitioned() || input.Placement.Locus == plan.Single:
		input = p.broadcast(input)
	}
	return p.materialize(input)
}

func (p *planner) materialize(input *plan.Node) *plan.Node {
	return p.above(input, &plan.Node{Op: plan.Materialize}, input.EstimatedRows, costPerValue)
}
