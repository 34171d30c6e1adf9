package rewrite

import (
	"slices"

	"troupe/sql/logical"
)

// maxSubstitutedSize stops an expression from doubling in size at each projection that it passes.
const maxSubstitutedSize = 200

// pushDown returns the rows of n that pass conds, with every condition as low as it can go.
// Conditions keep their order, so one that guards another still comes first.
func (r *rewriter) pushDown(n *node, conds []*expr) *node {
	r.checkpoint()
	if slices.ContainsFunc(conds, func(cond *expr) bool { return cond.IsNull() || cond.IsBool(false) }) {
		return &node{Op: logical.OpValues, Cols: n.Output()}
	}
	var below []*expr
	switch n.Op {
	case logical.OpFilter:
		stay, below := partition(append(r.conjuncts(n.Conds), conds...), (*expr).Volatile)
		return filter(r.pushDown(n.Input(), below), stay)
	case logical.OpJoin:
		return r.pushIntoJoin(n, conds)
	case logical.OpUnion:
		return r.pushIntoUnion(n, conds)
	case logical.OpRecursive:
		return filter(n.MapInputs(func(input *node) *node { return r.pushDown(input, nil) }), conds)
	case logical.OpProject:
		with := definitions(n.Items)
		below, conds = partition(conds, func(cond *expr) bool {
			lowered := cond.Substitute(with)
			renamed := !slices.ContainsFunc(cond.Columns().List(), func(id columnID) bool { return with[id] != nil && len(with[id].Args) > 0 })
			return !lowered.Volatile() && (renamed || lowered.Size(maxSubstitutedSize) < maxSubstitutedSize)
		})
		below = r.conjuncts(substituteAll(below, with))
	case logical.OpClaim, logical.OpInsert, logical.OpCheck:
		if n.Op == logical.OpClaim && n.Write.Claim < logical.Replace {
			below, conds = conds, nil
		}
	case logical.OpSort, logical.OpExpand:
		below, conds = partition(conds, within(n.Input().OutputSet()))
	case logical.OpAggregate, logical.OpLimit, logical.OpWindow:
		if len(n.Keys) > 0 {
			below, conds = partition(conds, within(logical.SetOf(n.Keys...)))
		}
	default:
		return filter(n, conds)
	}
	return filter(n.With(r.pushDown(n.Input(), below)), conds)
}

// filter adds conditions to n, in one node if it is a filter already.
func filter(n *node, conds []*expr) *node {
	if n.Op == logical.OpFilter {
		n, conds = n.Input(), slices.Concat(n.Conds, conds)
	}
	return logical.Filter(n, withoutRepeats(conds)...)
}

// pushIntoUnion also merges the unions directly below, which a long UNION ALL nests.
func (r *rewriter) pushIntoUnion(n *node, conds []*expr) *node {
	union := &node{Op: logical.OpUnion, Cols: n.Cols}
	var add func(input *node, from []columnID)
	add = func(input *node, from []columnID) {
		if input.Op != logical.OpUnion {
			input = r.pushDown(input, r.conjuncts(substituteAll(conds, r.renaming(n.Cols, from))))
			union.Inputs, union.From = append(union.Inputs, input), append(union.From, from)
			return
		}
		for k, arm := range input.Inputs {
			inner := make([]columnID, len(from))
			for i, id := range from {
				inner[i] = input.From[k][slices.Index(input.Cols, id)]
			}
			add(arm, inner)
		}
	}
	add(n, n.Cols)
	return union
}

func (r *rewriter) pushIntoJoin(n *node, above []*expr) *node {
	n = narrowOuterJoin(n, above)
	left, right := n.Input().OutputSet(), n.Inputs[1].OutputSet()
	own := r.conjuncts(n.Conds)
	var toLeft, toRight []*expr
	switch n.Join {
	case logical.FullJoin:
	case logical.InnerJoin:
		own, above = append(own, above...), nil
		own = append(own, carriedByEqualities(own, own)...)
		toLeft, own = partition(own, within(left))
		toRight, own = partition(own, within(right))
		toLeft, toRight = append(toLeft, impliedByOr(own, left)...), append(toRight, impliedByOr(own, right)...)
	default:
		toLeft, above = partition(above, within(left))
		carried, _ := partition(carriedByEqualities(toLeft, own), within(right))
		toRight, own = partition(own, within(right))
		toRight = slices.Concat(toRight, carried, impliedByOr(own, right))
		if n.Join == logical.SemiJoin {
			var more []*expr
			more, own = partition(own, within(left))
			toLeft = append(toLeft, more...)
		}
	}
	switch n.Join {
	case logical.FullJoin:
	case logical.InnerJoin, logical.SemiJoin:
		n = n.MapInputs(func(input *node) *node { return narrowOuterJoins(input, own) })
	default:
		// A right row that fails the conditions matches nothing, so nobody misses it.
		n = n.With(n.Input(), narrowOuterJoins(n.Inputs[1], own))
	}
	join := n.With(r.pushDown(n.Input(), toLeft), r.pushDown(n.Inputs[1], toRight))
	join.Conds = withoutRepeats(own)
	return filter(join, above)
}

// narrowOuterJoins narrows all joins through which rows come unchanged to some conditions.
func narrowOuterJoins(n *node, above []*expr) *node {
	if n.Op != logical.OpJoin || len(above) == 0 {
		return n
	}
	if n = narrowOuterJoin(n, above); n.Join == logical.InnerJoin {
		return n.MapInputs(func(input *node) *node { return narrowOuterJoins(input, above) })
	} else if left := narrowOuterJoins(n.Input(), above); n.Join != logical.FullJoin && left != n.Input() {
		return n.With(left, n.Inputs[1])
	}
	return n
}

// narrowOuterJoin stops a join from making rows of NULLs that the conditions above would drop.
func narrowOuterJoin(n *node, above []*expr) *node {
	rejected := func(side int) bool {
		return slices.ContainsFunc(above, func(cond *expr) bool { return rejectsNulls(cond, n.Inputs[side].OutputSet()) })
	}
	switch {
	case n.Join == logical.FullJoin && rejected(0):
		return narrowOuterJoin(logical.Join(logical.LeftJoin, n.Input(), n.Inputs[1], n.Conds...), above)
	case n.Join == logical.FullJoin && rejected(1):
		return logical.Join(logical.LeftJoin, n.Inputs[1], n.Input(), n.Conds...)
	case n.Join == logical.LeftJoin && rejected(1):
		return logical.Join(logical.InnerJoin, n.Input(), n.Inputs[1], n.Conds...)
	}
	return n
}
