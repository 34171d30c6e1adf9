package plan

import (
	"slices"

	"troupe/sql/logical"
)

// Inline returns the plan as one slice that gives the result itself, if all that the coordinator
// would do is pass on one slice's rows. Otherwise it returns nil.
func (p *Plan) Inline() *Plan {
	if len(p.Slices) != 2 || !p.Slices[0].OnCoordinator() || p.Slices[1].Parent != 0 {
		return nil
	}
	root, top := p.Slices[1].Root, p.Slices[0].Root
	if top.Op == Project && !slices.ContainsFunc(top.Exprs(), (*logical.Expr).OnCoordinator) {
		lowered := *top
		lowered.Inputs = []*Node{root}
		root, top = &lowered, top.Input()
	}
	if top.Op != Motion {
		return nil
	}
	inline := *p
	inline.Slices = []Slice{{Root: root, Segments: p.Slices[1].Segments, Parent: NoParent}}
	return &inline
}
