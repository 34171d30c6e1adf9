package rewrite

import (
	"slices"

	"troupe/slices/interrupt"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// hoist simplifies every expression of a tree, and turns the subqueries in them into joins.
func (r *rewriter) hoist(n *node) *node {
	r.checkpoint()
	n = n.MapInputs(r.hoist).MapExprs(r.simplify)
	switch n.Op {
	case logical.OpValues:
		n.Rows = slices.Clone(n.Rows)
		for i, row := range n.Rows {
			n.Rows[i] = (&expr{Args: row}).MapArgs(r.simplify).Args
		}
	case logical.OpFilter:
		return r.hoistConditions(n.Input(), n.Conds)
	case logical.OpJoin:
		return r.hoistJoin(n)
	case logical.OpProject, logical.OpExpand:
		h := r.hoisterOn(n.Input())
		return n.MapExprs(func(e *expr) *expr { return h.replace(e, nil) }).With(h.input)
	}
	return n
}

func (r *rewriter) hoistConditions(input *node, conds []*expr) *node {
	nested, plain := partition(r.conjuncts(conds), (*expr).HasSubquery)
	if len(nested) > 0 && input.Op == logical.OpFilter && input.Input().Op == logical.OpJoin && !slices.ContainsFunc(input.Conds, (*expr).Volatile) {
		input, plain = input.Input(), slices.Concat(input.Conds, plain)
	}
	for side := 0; input.Op == logical.OpJoin && side < 2; side++ {
		input, nested = r.hoistIntoSide(input, side, plain, nested)
	}
	h := r.hoisterOn(logical.Filter(input, plain...))
	for _, cond := range nested {
		negated := cond.Kind == logical.KindNot
		test := cond
		if negated {
			test = cond.Args[0]
		}
		switch {
		case test.Kind != logical.KindExists && test.Kind != logical.KindAny:
			cond = h.replace(cond, nil)
			h.input = logical.Filter(h.input, cond)
		case negated:
			h.joinExistence(logical.AntiJoin, test, nil)
		default:
			h.joinExistence(logical.SemiJoin, test, nil)
		}
	}
	return h.input
}

// hoistIntoSide applies the conditions with subqueries that read just one input of a join to that input,
// so that they do not run for each of the join's rows. It returns the new join and the other conditions.
func (r *rewriter) hoistIntoSide(join *node, side int, plain, nested []*expr) (*node, []*expr) {
	onSide := within(join.Inputs[side].OutputSet())
	lowered, rest := partition(nested, func(cond *expr) bool { return onSide(cond) && !cond.Columns().Empty() })
	if len(lowered) == 0 || join.Join != logical.InnerJoin && (side == 1 || join.Join == logical.FullJoin) {
		return join, nested
	}
	if join.Join == logical.InnerJoin {
		plain = slices.Concat(join.Conds, plain)
	}
	guards, _ := partition(plain, onSide)
	inputs := slices.Clone(join.Inputs)
	inputs[side] = r.hoistConditions(inputs[side], slices.Concat(guards, lowered))
	return join.With(inputs...), rest
}

func (r *rewriter) hoistJoin(n *node) *node {
	left, right := r.hoisterOn(n.Input()), r.hoisterOn(n.Inputs[1])
	conds := r.conjuncts(n.Conds)
	reads := func(cond *expr, side int) bool { return cond.Columns().Intersects(n.Inputs[side].OutputSet()) }
	if slices.ContainsFunc(conds, func(cond *expr) bool { return cond.HasSubquery() && reads(cond, 0) && reads(cond, 1) }) {
		if n.Join == logical.FullJoin {
			return r.splitFullJoin(n)
		}
		// The other conditions move too, so that the subquery runs only for the pairs that pass them.
		return r.decorrelate(logical.Join(n.Join, left.input, r.hoistConditions(right.input, conds)))
	}
	nested, conds := partition(conds, (*expr).HasSubquery)
	for _, cond := range nested {
		side := right
		if reads(cond, 0) {
			side = left
		}
		own, _ := partition(conds, within(side.input.OutputSet()))
		conds = append(conds, side.replace(cond, own))
	}
	return r.decorrelate(logical.Join(n.Join, left.input, right.input, conds...))
}

// splitFullJoin computes a full join as a left join, and the right rows that have no match. Each reads both inputs.
func (r *rewriter) splitFullJoin(n *node) *node {
	if n.Volatile() || dependsOnOrder(n) {
		interrupt.Raise(sqlerr.Unsupported("a subquery that refers to both sides of a FULL JOIN of volatile, limited or windowed rows"))
	}
	left, right := n.Input(), n.Inputs[1]
	matched, matchedIDs := r.columns.Clone(logical.Join(logical.LeftJoin, left, right, n.Conds...), n.Output())
	rest, restIDs := r.columns.Clone(logical.Join(logical.AntiJoin, right, left, n.Conds...), right.Output())
	nullIDs := r.columns.Copy(left.Output())
	nulls := make([]logical.Item, len(nullIDs))
	for i, id := range nullIDs {
		nulls[i] = logical.Item{Col: id, Expr: logical.Null(r.columns.Info(id).Type)}
	}
	return &node{
		Op: logical.OpUnion, Cols: n.Output(), From: [][]columnID{matchedIDs, slices.Concat(nullIDs, restIDs)},
		Inputs: []*node{r.hoistJoin(matched), r.columns.Extend(r.hoistJoin(rest), nulls...)},
	}
}

// dependsOnOrder reports whether two runs of a tree might break ties differently.
func dependsOnOrder(n *node) bool {
	return n.Op == logical.OpLimit || n.Op == logical.OpWindow || slices.ContainsFunc(n.Inputs, dependsOnOrder)
}

// hoister joins subqueries to the input of the expressions that hold them.
type hoister struct {
	*rewriter
	input *node
	// private has the columns that only their own expression can read: the names of
	// volatile values, and what the subquery of an ANY gives.
	private logical.Set
	// scalars has, for each scalar subquery that has been joined, the values of its columns.
	scalars map[*node]map[columnID]*expr
	// choices counts the CASE and COALESCE expressions around the one at hand.
	choices int
}

func (r *rewriter) hoisterOn(input *node) *hoister {
	return &hoister{rewriter: r, input: input, scalars: map[*node]map[columnID]*expr{}}
}

// replace returns e reading columns in place of its subqueries. It is evaluated only where all
// guards are true, so elsewhere a subquery must not fail.
func (h *hoister) replace(e *expr, guards []*expr) *expr {
	if !e.HasSubquery() {
		return e
	}
	switch e.Kind {
	case logical.KindScalar:
		return h.joinScalar(e, guards)
	case logical.KindExists, logical.KindAny:
		return h.joinExistence(logical.MarkJoin, e, guards)
	}
	if e.Kind == logical.KindCase || e.Kind == logical.KindCoalesce {
		h.choices++
		defer func() { h.choices-- }()
	}
	args, guards := make([]*expr, len(e.Args)), slices.Clip(guards)
	for i, arg := range e.Args {
		if e.Kind == logical.KindCase && i%2 == 1 {
			args[i] = h.replace(arg, append(slices.Clip(guards), args[i-1]))
			guards = append(guards, isNot(true, args[i-1]))
			continue
		}
		args[i] = h.replace(arg, guards)
		switch {
		case e.Kind == logical.KindCoalesce:
			guards = append(guards, logical.Predicate(logical.KindIsNull, args[i]))
		case e.Kind == logical.KindAnd || e.Kind == logical.KindOr:
			guards = append(guards, isNot(e.Kind == logical.KindOr, args[i]))
		case e.Kind != logical.KindLet || i > 0 || !e.Args[1].HasSubquery():
		case !h.repeatable(args[0]):
			h.private.Add(e.Col)
		default:
			// Guards are evaluated outside the expression, where the name means nothing.
			return h.replace(e.Args[1].Substitute(map[columnID]*expr{e.Col: h.asColumn(args[0], guards)}), guards)
		}
	}
	return e.WithArgs(args...)
}

func isNot(outcome bool, cond *expr) *expr {
	return logical.Not(logical.Predicate(logical.KindSame, cond, logical.Const(types.BoolValue(outcome), types.Bool)))
}

// asColumn computes a value on the input, for the rows that pass some guards.
func (h *hoister) asColumn(value *expr, guards []*expr) *expr {
	if guards = h.usable(guards); len(guards) > 0 && value.MayFail() {
		value = logical.Case(logical.And(guards...), value, logical.Null(value.Type))
	}
	item := logical.Item{Col: h.columns.Computed(value.Type), Expr: value}
	h.input = h.columns.Extend(h.input, item)
	return h.columns.Ref(item.Col)
}

// repeatable reports whether a part of an expression gives the same outside it.
func (h *hoister) repeatable(e *expr) bool {
	return !e.Volatile() && !e.Columns().Intersects(h.private)
}

// usable returns the guards that can be evaluated a second time, in a join.
func (h *hoister) usable(guards []*expr) (usable []*expr) {
	skipped := false
	for _, guard := range guards {
		if !h.repeatable(guard) {
			skipped = true
		} else if !skipped || !guard.MayFail() {
			usable = append(usable, guard)
		}
	}
	return usable
}

func (h *hoister) joinScalar(e *expr, guards []*expr) *expr {
	values, joined := h.scalars[e.Subquery]
	if !joined {
		values = h.joinRow(h.hoist(e.Subquery), guards)
		h.scalars[e.Subquery] = values
	}
	return h.simplify(h.replace(e.Args[0].Substitute(values), guards))
}

// joinRow joins a subquery that may have at most one row, and returns the value of each of its columns.
func (h *hoister) joinRow(sub *node, guards []*expr) map[columnID]*expr {
	values := definitions(h.columns.Pass(sub.Output()))
	// With exactly one row, the select list can be computed where its values are wanted.
	for sub.Op == logical.OpProject && exactlyOneRow(sub) && !sub.Volatile() {
		lowered, with, tooLarge := map[columnID]*expr{}, definitions(sub.Items), false
		for id, value := range values {
			lowered[id] = value.Substitute(with)
			tooLarge = tooLarge || value.Kind != logical.KindColumn && lowered[id].Size(maxSubstitutedSize) == maxSubstitutedSize
		}
		if tooLarge {
			break
		}
		sub, values = sub.Input(), lowered
	}
	switch gated := h.gate(sub, guards); {
	case gated != nil:
		h.input = logical.Join(logical.SingleJoin, h.input, gated, h.usable(guards)...)
	case isOneRow(sub):
	case exactlyOneRow(sub) && (len(h.usable(guards)) == 0 || !mayFailForSome(sub)):
		h.input = h.decorrelate(logical.Join(logical.InnerJoin, h.input, sub))
	default:
		h.input = h.decorrelate(logical.Join(logical.SingleJoin, h.input, sub, h.usable(guards)...))
	}
	return values
}

// joinExistence joins an EXISTS or ANY subquery, and returns the mark if the kind gives one.
func (h *hoister) joinExistence(kind logical.JoinKind, e *expr, guards []*expr) (mark *expr) {
	e = h.extremesOnly(e)
	sub := e.Subquery
	for e.Kind == logical.KindExists && keepsExistence(sub) {
		sub = sub.Input()
	}
	if e.Kind == logical.KindExists && sub.Outer().Empty() {
		sub = &node{Op: logical.OpLimit, Inputs: []*node{sub}, Count: 1}
	}
	join := &node{Op: logical.OpJoin, Join: kind}
	if e.Kind == logical.KindAny {
		h.private.AddAll(sub.OutputSet())
		join.Test = h.replace(e.Args[0], guards)
	}
	sub = h.hoist(sub)
	gated := h.gate(sub, guards)
	if gated != nil || mayFailForSome(sub) || join.Test != nil && join.Test.MayFail() {
		join.Conds = h.usable(guards)
	}
	if kind == logical.SemiJoin && join.Test != nil {
		join.Conds, join.Test = join.Test.Terms(logical.KindAnd), nil
	}
	if kind == logical.MarkJoin {
		join.Cols = []columnID{h.columns.Computed(types.Bool)}
		mark = h.columns.Ref(join.Cols[0])
	}
	if gated != nil {
		h.input = join.With(h.input, gated)
	} else {
		h.input = h.decorrelate(join.With(h.input, sub))
	}
	return mark
}

// gate makes what may fail in a subquery that refers to no outer column depend on the guards of its CASE, so that it runs once
// if any row passes them, and otherwise not at all. It returns nil if there is no need. Equalities stay, since joins hash on them.
func (h *hoister) gate(sub *node, guards []*expr) *node {
	if h.choices > 0 && len(guards) > 0 && h.writesUngated(sub, len(h.usable(guards)) == len(guards), map[int]bool{}) {
		interrupt.Raise(sqlerr.Unsupported("this call of a VOLATILE function, in a subquery in a branch of CASE or COALESCE,").
			WithHint("It might run although the branch is not taken. Call it without the subquery, or declare functions that only read STABLE."))
	}
	if guards = h.usable(guards); h.choices == 0 || len(guards) == 0 || !sub.Outer().Empty() {
		return nil
	}
	var column *expr
	passes := func() *expr {
		if column == nil {
			column = h.asColumn(logical.And(guards...), nil)
			h.gates.Add(column.Col)
		}
		return column
	}
	var gated func(*node) *node
	gated = func(n *node) *node {
		switch n = n.MapInputs(gated); {
		case n.Op == logical.OpFilter:
			n = logical.Filter(n.Input(), h.conjuncts(n.Conds)...)
		case n.Op == logical.OpExpand && slices.ContainsFunc(n.Exprs(), (*expr).Volatile):
			return n.With(logical.Filter(n.Input(), passes()))
		case n.Op != logical.OpProject:
			return n
		}
		return n.MapExprs(func(e *expr) *expr {
			joins := n.Op == logical.OpFilter && e.Kind == logical.KindCompare && !e.Args[0].Columns().Empty() && !e.Args[1].Columns().Empty()
			if !e.MayFail() || joins && !e.MayWrite() {
				return e
			}
			return logical.Case(passes(), e, logical.Null(e.Type))
		})
	}
	if sub = gated(sub); column == nil {
		return nil
	}
	return sub
}

// writesUngated reports whether a call that may write stands where gate does not reach. Seen has the shares already searched.
func (h *hoister) writesUngated(n *node, gates bool, seen map[int]bool) bool {
	if n.Op == logical.OpShared && !seen[n.Share] {
		seen[n.Share] = true
		return !h.shares[n.Share].Modifies && h.writesUngated(h.shares[n.Share].Root, false, seen)
	}
	reached := gates && (n.Op == logical.OpProject || n.Op == logical.OpFilter || n.Op == logical.OpExpand)
	return !reached && slices.ContainsFunc(slices.Concat(n.Exprs(), slices.Concat(n.Rows...)), (*expr).MayWrite) ||
		slices.ContainsFunc(n.Inputs, func(input *node) bool { return h.writesUngated(input, gates, seen) })
}

// keepsExistence reports whether a node has rows exactly when its input has.
func keepsExistence(n *node) bool {
	return n.Op == logical.OpProject || n.Op == logical.OpSort || n.Op == logical.OpAggregate && len(n.Keys) > 0 ||
		n.Op == logical.OpLimit && n.Offset == 0 && n.Count != 0 && len(n.Cols) == 0
}

func exactlyOneRow(n *node) bool {
	switch n.Op {
	case logical.OpProject, logical.OpSort:
		return exactlyOneRow(n.Input())
	case logical.OpAggregate:
		return len(n.Keys) == 0
	}
	return n.Op == logical.OpValues && len(n.Rows) == 1
}

// mayFailForSome reports whether a subquery could raise an error for some outer rows and not for others.
func mayFailForSome(sub *node) bool { return !sub.Outer().Empty() && mayFail(sub) }

// mayFail reports whether some row could make a tree raise an error.
func mayFail(n *node) bool {
	return n.Op == logical.OpJoin && n.Join == logical.SingleJoin ||
		slices.ContainsFunc(n.Exprs(), (*expr).MayFail) || slices.ContainsFunc(n.Inputs, mayFail)
}
