package rewrite

import (
	"slices"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// unnest removes every dependent join, outermost first, by the method of Neumann and Kemper:
// the right input is computed once for the domain, which is the distinct values of the columns
// that it refers to, and is then joined back on those values.
func (r *rewriter) unnest(n *node) *node {
	r.checkpoint()
	if n.Op != logical.OpJoin || !dependent(n) {
		return n.MapInputs(r.unnest)
	}
	outer := n.Inputs[1].Outer().Intersect(n.Input().OutputSet()).List()
	large, outer := partition(outer, func(id columnID) bool { return mayBeLarge(r.columns.Info(id).Type) })
	left, outer := r.withSpellings(r.unnest(n.Input()), outer)
	left, outer = r.withDigests(left, outer, large)
	if n.Inputs[1].Volatile() && !n.Inputs[1].Outer().Minus(r.gates).Empty() {
		left, outer = r.withIdentity(left, outer)
	}
	keys := len(outer)
	outer = slices.Concat(outer, large)
	guards, _ := partition(n.Conds, within(left.OutputSet()))
	wanted := slices.Concat(outer, logical.ColumnsOf(guards).List())
	left, again := r.reread(left, wanted)
	d := domain{rewriter: r, outer: outer, outerSet: logical.SetOf(outer...), keys: keys}
	d.values = func() (*node, []columnID) {
		rows, ids := again()
		rows = logical.Filter(rows, substituteAll(guards, r.renaming(wanted, ids))...)
		return d.grouped(logical.Aggregate(rows, nil), ids[:len(outer)])
	}
	right, ids := d.push(n.Inputs[1])
	join := n.With(left, r.unnest(r.pushDown(right, nil)))
	join.Conds = slices.Concat(d.allSame(outer, ids), n.Conds)
	return withoutRowCheck(join)
}

// withSpellings adds the text of each column whose equal values can look different,
// such as 1.0 and 1.00, so that the domain keeps them apart.
func (r *rewriter) withSpellings(n *node, ids []columnID) (*node, []columnID) {
	var items []logical.Item
	for _, id := range ids {
		t := r.columns.Info(id).Type
		switch class := t.Class(); {
		case class == types.ClassInt, class == types.ClassText, class == types.ClassBytes:
		case class == types.ClassFloat, class == types.ClassInterval, t.Mod == types.NoMod:
			spelling := logical.Call(function.FindConversion(t, types.Text, function.Explicit), r.columns.Ref(id)).WithType(types.Text)
			if class == types.ClassPadded {
				spelling = logical.Builtin("concat", r.columns.Ref(id))
			}
			items = append(items, logical.Item{Col: r.columns.Computed(types.Text), Expr: spelling})
		}
	}
	for _, item := range items {
		ids = append(ids, item.Col)
	}
	return r.columns.Extend(n, items...), ids
}

// withIdentity adds a random number that tells rows apart, so that each gets its own run of a volatile subquery.
func (r *rewriter) withIdentity(n *node, ids []columnID) (*node, []columnID) {
	identity := logical.Item{Col: r.columns.Computed(types.Float8), Expr: logical.Builtin("random")}
	return r.columns.Extend(n, identity), append(ids, identity.Col)
}

// mayBeLarge reports whether a type's values are those that set-returning functions take apart.
func mayBeLarge(t types.Type) bool { return t.Class() >= types.ClassNested || !t.IsOrdered() }

// withDigests adds a short key for each large column. Keyed by an array itself, the rows of its elements would each copy it.
func (r *rewriter) withDigests(n *node, ids, large []columnID) (*node, []columnID) {
	var items []logical.Item
	for _, id := range large {
		item := logical.Item{Col: r.columns.Computed(types.Text), Expr: logical.Call(function.Digest, r.columns.Ref(id))}
		items, ids = append(items, item), append(ids, item.Col)
	}
	return r.columns.Extend(n, items...), ids
}

type domain struct {
	*rewriter
	outer    []columnID
	outerSet logical.Set
	// keys counts the first columns of outer, which decide the rest.
	keys int
	// values returns a new copy of the domain, with a column for each of outer.
	values func() (*node, []columnID)
}

// allSame tests whether two lists of columns hold the same row of the domain.
func (d *domain) allSame(a, b []columnID) []*expr {
	conds := make([]*expr, d.keys)
	for i := range conds {
		conds[i] = logical.Predicate(logical.KindSame, d.columns.Ref(a[i]), d.columns.Ref(b[i]))
	}
	return conds
}

// grouped makes an aggregation keep the rows of the domain in ids apart, and returns the columns that then hold them.
func (d *domain) grouped(n *node, ids []columnID) (*node, []columnID) {
	n, after := n.Copy(), slices.Clone(ids)
	n.Keys, n.Aggs = slices.Concat(n.Keys, ids[:d.keys]), slices.Clone(n.Aggs)
	for i := d.keys; i < len(ids); i++ {
		t := d.columns.Info(ids[i]).Type
		after[i] = d.columns.Computed(t)
		n.Aggs = append(n.Aggs, logical.Agg{Col: after[i], Func: function.Carry.ID, Args: []columnID{ids[i]}, ArgTypes: []types.Type{t}})
	}
	return n, after
}

// push returns the rows of n for every row of the domain, with the columns that hold that row.
func (d *domain) push(n *node) (*node, []columnID) {
	d.checkpoint()
	switch {
	case !n.Outer().Intersects(d.outerSet):
		values, ids := d.values()
		if isOneRow(n) {
			return values, ids
		}
		return logical.Join(logical.InnerJoin, values, n), ids
	case n.Op == logical.OpJoin:
		return d.pushJoin(n)
	case n.Op == logical.OpUnion:
		return d.pushUnion(n)
	case n.Op == logical.OpRecursive:
		return d.pushRecursive(n)
	}
	input, ids := d.push(n.Input())
	pushed := d.reading(ids, n.With(input))
	switch n.Op {
	case logical.OpProject:
		pushed.Items = append(pushed.Items, d.columns.Pass(ids)...)
	case logical.OpAggregate:
		pushed, ids = d.grouped(pushed, ids)
	case logical.OpLimit, logical.OpWindow:
		pushed.Keys = slices.Concat(n.Keys, ids[:d.keys])
	}
	if n.Op == logical.OpAggregate && len(n.Keys) == 0 {
		values, all := d.values()
		return d.joinGroups(values, pushed, d.allSame(all, ids)), all
	}
	return pushed, ids
}

// reading returns a copy of n whose own expressions read ids in place of the outer columns.
func (d *domain) reading(ids []columnID, n *node) *node {
	with := d.renaming(d.outer, ids)
	return n.MapExprs(func(e *expr) *expr { return e.Substitute(with) })
}

func (d *domain) pushJoin(n *node) (*node, []columnID) {
	left, right := n.Input(), n.Inputs[1]
	if n.Join == logical.InnerJoin && !left.Outer().Intersects(d.outerSet) && right.Outer().Intersects(d.outerSet) {
		right, ids := d.push(right)
		return d.reading(ids, n.With(left, right)), ids
	}
	left, ids := d.push(left)
	if n.Join != logical.FullJoin {
		// The left rows now hold the outer values, so the right input can depend on those instead.
		return d.decorrelate(d.reading(ids, n.With(left, right.SubstituteOuter(d.renaming(d.outer, ids))))), ids
	}
	right, rightIDs := d.push(right)
	join := d.reading(ids, n.With(left, right))
	join.Conds = append(d.allSame(ids, rightIDs), join.Conds...)
	merged := d.columns.Copy(ids)
	items := make([]logical.Item, len(ids))
	for i, id := range merged {
		items[i] = logical.Item{Col: id, Expr: logical.Coalesce(d.columns.Ref(ids[i]), d.columns.Ref(rightIDs[i]))}
	}
	return d.columns.Extend(join, items...), merged
}

func (d *domain) pushUnion(n *node) (*node, []columnID) {
	merged := d.columns.Copy(d.outer)
	union := &node{Op: logical.OpUnion, Cols: slices.Concat(n.Cols, merged)}
	for k, input := range n.Inputs {
		input, ids := d.push(input)
		union.Inputs, union.From = append(union.Inputs, input), append(union.From, slices.Concat(n.From[k], ids))
	}
	return union, merged
}

// pushRecursive runs one loop for the whole domain. Each row of the work table says which outer values it is for.
func (d *domain) pushRecursive(n *node) (*node, []columnID) {
	var restrict func(*node) *node
	restrict = func(read *node) *node {
		if read.Op != logical.OpWorkTable || read.Loop != n.Loop {
			return read.MapInputs(restrict)
		}
		own, wider := d.columns.Copy(d.outer), read.Copy()
		wider.Cols, wider.Source = slices.Concat(read.Cols, own), slices.Clone(read.Source)
		for i := range own {
			wider.Source = append(wider.Source, len(n.Cols)+i)
		}
		return logical.Filter(wider, d.allSame(own, d.outer)...)
	}
	union, ids := d.pushUnion(n.With(n.Input(), restrict(n.Inputs[1])))
	union.Op, union.Loop, union.Distinct = n.Op, n.Loop, n.Distinct
	return union, ids
}
