package optimize

import (
	"slices"

	"troupe/slices/plan"
	"troupe/sql/function"
	"troupe/sql/logical"
)

// joinStep is the join of two sets of relations, before it is decided how.
type joinStep struct {
	left, right *subplan
	kind        plan.JoinKind
	keys        []plan.JoinKey
	conds       []*expr
	test        *expr
	testKeys    []plan.JoinKey
	mark        columnID
	// computed defines the keys that are not plain columns, for each side.
	computed [2][]logical.Item
	// after has the conditions on the result of a join that is not inner.
	after []*expr
}

func (s *joinStep) set() relationSet { return s.left.set | s.right.set }

// connected reports whether the step is anything but a cross product that could be put off.
func (s *joinStep) connected() bool {
	return s.kind != plan.InnerJoin || len(s.keys) > 0 || len(s.conds) > 0 || min(s.left.rows, s.right.rows) <= 1
}

// pending returns the relation that a subplan consists of, if it must be a join's right input.
func (g *joinGraph) pending(s *subplan) *relation {
	if r := g.relations[s.set.first()]; s.set.first() == s.set.last() && r.join != nil {
		return r
	}
	return nil
}

// step returns the join of two subplans, or nil if they may not be joined yet.
func (g *joinGraph) step(left, right *subplan) *joinStep {
	if g.pending(left) != nil {
		left, right = right, left
	}
	dependent := g.pending(right)
	if g.pending(left) != nil || dependent != nil && !left.set.has(dependent.requires) {
		return nil
	}
	s := &joinStep{left: left, right: right}
	var conds []*expr
	for _, cond := range g.conds {
		if s.set().has(cond.reads) && !g.applied(cond, left) && !g.applied(cond, right) {
			conds = append(conds, cond.expr)
		}
	}
	if dependent != nil {
		s.kind, s.after, conds = plan.JoinKind(dependent.join.Join), conds, dependent.join.Conds
	}
	for _, class := range g.classes {
		if l, r := class.member(left.set), class.member(right.set); l != 0 && r != 0 {
			s.keys = append(s.keys, plan.JoinKey{Left: l, Right: r})
		}
	}
	for _, cond := range conds {
		if key, ok := g.keyOf(s, cond); ok {
			s.keys = append(s.keys, key)
		} else {
			s.conds = append(s.conds, cond)
		}
	}
	if dependent != nil {
		g.addTest(s, dependent.join)
	}
	return s
}

// applied reports whether a subplan has applied a condition. Only joins do.
func (g *joinGraph) applied(cond graphCond, s *subplan) bool {
	return s.set.has(cond.reads) && s.set.first() != s.set.last()
}

func (g *joinGraph) addTest(s *joinStep, join *logical.Node) {
	if len(join.Cols) > 0 {
		s.mark = join.Cols[0]
	}
	if s.test = join.Test; s.test == nil {
		return
	}
	for _, term := range s.test.Terms(logical.KindAnd) {
		key, ok := g.keyOf(s, term)
		if s.testKeys = append(s.testKeys, key); !ok || key.NullsMatch {
			s.testKeys = nil
			return
		}
	}
}

// keyOf returns the key that a condition amounts to, if it equates the two sides of a step.
func (g *joinGraph) keyOf(s *joinStep, cond *expr) (key plan.JoinKey, ok bool) {
	var rightColumns logical.Set
	for _, id := range cond.Columns().List() {
		if s.right.set.has(g.owner[id]) {
			rightColumns.Add(id)
		}
	}
	left, right := sides(cond, rightColumns)
	if left == nil {
		return key, false
	}
	var ids [2]columnID
	for side, e := range []*expr{left, right} {
		if ids[side] = e.Col; e.Kind != logical.KindColumn {
			ids[side] = g.columnFor(e)
			own := [2]relationSet{s.left.set, s.right.set}[side]
			s.computed[side] = append(s.computed[side], logical.Item{Col: ids[side], Expr: g.guarded(e, s.conds, own)})
		}
	}
	return plan.JoinKey{Left: ids[0], Right: ids[1], NullsMatch: cond.Kind == logical.KindSame}, true
}

// guarded returns a key that is computed only for the rows of its input that pass some earlier conditions.
// The others match nothing anyway, and might make it fail.
func (g *joinGraph) guarded(key *expr, earlier []*expr, input relationSet) *expr {
	guards := slices.DeleteFunc(slices.Clone(earlier), func(cond *expr) bool {
		return cond.Volatile() || !input.has(g.readsOf(cond.Columns(), input))
	})
	if len(guards) == 0 || !key.MayFail() {
		return key
	}
	return logical.Case(logical.And(guards...), key, logical.Null(key.Type))
}

// columnFor names a computed key, the same way each time that the search meets it.
func (g *joinGraph) columnFor(e *expr) columnID {
	if g.computed[e] == 0 {
		g.computed[e] = g.columns.Computed(e.Type)
		g.facts[g.computed[e]] = g.computedFacts(e, g.sideFacts(e).tableRows)
	}
	return g.computed[e]
}

// sides splits an equality into a side that reads none of some columns, and a side that reads only
// those. Both are nil if the condition is anything else.
func sides(cond *expr, right logical.Set) (l, r *expr) {
	if cond.Kind != logical.KindSame && (cond.Kind != logical.KindCompare || cond.Op != function.Equal) || pinned(cond) {
		return nil, nil
	}
	for i, l := range cond.Args {
		r := cond.Args[1-i]
		if a, b := l.Columns(), r.Columns(); !a.Empty() && !b.Empty() && !a.Intersects(right) && b.SubsetOf(right) {
			return l, r
		}
	}
	return nil, nil
}

// allows reports whether the step's conditions may be computed where some rows are.
func (s *joinStep) allows(where plan.Placement) bool {
	return canCompute(where, s.conds...) && (s.test == nil || canCompute(where, s.test))
}
