package optimize

import (
	"math/bits"
	"slices"

	"troupe/slices/plan"
	"troupe/sql/function"
	"troupe/sql/logical"
)

// relationSet has a bit for each relation of a join graph.
type relationSet uint64

const maxRelations = 64

func (s relationSet) has(other relationSet) bool { return s&other == other }
func (s relationSet) first() int                 { return bits.TrailingZeros64(uint64(s)) }
func (s relationSet) last() int                  { return bits.Len64(uint64(s)) - 1 }

// joinGraph is a tree of joins taken apart, so that it can be put together in another order.
type joinGraph struct {
	*planner
	relations []*relation
	conds     []graphCond
	classes   []class
	owner     map[columnID]relationSet
	// varying has the relations that read a work table.
	varying  relationSet
	need     logical.Set
	sizes    map[relationSet]float64
	computed map[*expr]columnID
}

// class is columns that must be equal: at most one of each relation, in order.
type class struct {
	members []columnID
	owners  relationSet
}

type relation struct {
	source *logical.Node
	plan   *plan.Node
	// join is set if the relation is the right input of a join that is not inner. It then
	// joins as that right input, to any set that includes the relations in requires.
	join     *logical.Node
	requires relationSet
	// growth is the factor by which that join changes the number of rows.
	growth float64
}

// graphCond is a condition that applies as soon as all of some relations have been joined.
type graphCond struct {
	*expr
	reads       relationSet
	selectivity float64
}

// reorderable reports whether a node is a join, or a filter on one, that can trade places with others.
func reorderable(n *logical.Node) bool {
	if slices.ContainsFunc(n.Exprs(), pinned) {
		return false
	}
	if n.Op == logical.OpFilter || n.Op == logical.OpProject && !slices.ContainsFunc(n.Items, computes) {
		return reorderable(n.Input())
	}
	return n.Op == logical.OpJoin && n.Join != logical.FullJoin && n.Join != logical.SingleJoin
}

func computes(item logical.Item) bool {
	return item.Expr.Kind != logical.KindColumn || item.Expr.Col != item.Col
}

// joins plans a tree of joins.
func (p *planner) joins(n *logical.Node, need logical.Set) *plan.Node {
	g := &joinGraph{planner: p, owner: map[columnID]relationSet{}, need: need, sizes: map[relationSet]float64{}, computed: map[*expr]columnID{}}
	if reorderable(n) {
		g.flatten(n, maxRelations)
	} else {
		g.addDependent(n, g.add(n.Input()))
	}
	read := slices.Clone(need)
	for _, cond := range g.conds {
		read.AddAll(cond.Columns())
	}
	for _, r := range g.relations {
		if r.join != nil {
			read.AddAll(r.join.Reads())
		}
	}
	for _, r := range g.relations {
		r.plan = p.plan(r.source, read)
	}
	g.findClasses()
	for _, r := range g.relations {
		if r.join != nil {
			r.growth = g.growth(r)
		}
	}
	return g.build(g.search())
}

// flatten adds the relations of a tree, but no more than room.
func (g *joinGraph) flatten(n *logical.Node, room int) (added relationSet) {
	switch {
	case room < 2 || !reorderable(n):
		return g.add(n)
	case n.Op != logical.OpJoin:
		added = g.flatten(n.Input(), room)
	case n.Join != logical.InnerJoin:
		return g.addDependent(n, g.flatten(n.Input(), room-1))
	default:
		added = g.flatten(n.Input(), room-1)
		added |= g.flatten(n.Inputs[1], room-bits.OnesCount64(uint64(added)))
	}
	for _, cond := range n.Conds {
		g.conds = append(g.conds, graphCond{expr: cond, reads: g.readsOf(cond.Columns(), added)})
	}
	return added
}

func (g *joinGraph) add(n *logical.Node) relationSet {
	bit := relationSet(1) << len(g.relations)
	g.relations = append(g.relations, &relation{source: n})
	if !n.Outer().Empty() {
		g.varying |= bit
	}
	for _, id := range n.Output() {
		g.owner[id] = bit
	}
	return bit
}

func (g *joinGraph) addDependent(join *logical.Node, left relationSet) relationSet {
	requires := g.readsOf(join.Reads().Minus(join.Inputs[1].OutputSet()), left)
	// It may be a subquery of the select list, which must not fail for a row that another join drops.
	if (join.Join == logical.LeftJoin || join.Join == logical.MarkJoin) && slices.ContainsFunc(join.Exprs(), (*expr).MayFail) {
		requires = left
	}
	bit := g.add(join.Inputs[1])
	r := g.relations[bit.first()]
	r.join, r.requires = join, requires
	for _, mark := range join.Cols {
		g.owner[mark] = bit
	}
	return left | bit
}

// readsOf returns the relations that own some columns, or a fallback if there are no columns.
func (g *joinGraph) readsOf(columns logical.Set, fallback relationSet) (reads relationSet) {
	for _, id := range columns.List() {
		reads |= g.owner[id]
	}
	if reads == 0 {
		return fallback
	}
	return reads
}

// findClasses replaces the equalities between columns by classes, so that any two members can join.
func (g *joinGraph) findClasses() {
	var rest []graphCond
	for _, cond := range g.conds {
		if cond.Kind != logical.KindCompare || cond.Op != function.Equal || !g.equate(cond.Args[0], cond.Args[1]) {
			cond.selectivity = g.condSelectivity(cond.expr)
			rest = append(rest, cond)
		}
	}
	g.conds = rest
}

// equate merges the classes of two columns, unless some relation would then have two members.
func (g *joinGraph) equate(a, b *expr) bool {
	if a.Kind != logical.KindColumn || b.Kind != logical.KindColumn || a.Col == b.Col {
		return false
	}
	involved := func(c class) bool { return slices.Contains(c.members, a.Col) || slices.Contains(c.members, b.Col) }
	members := logical.SetOf(a.Col, b.Col)
	for _, class := range g.classes {
		if involved(class) {
			members.AddAll(logical.SetOf(class.members...))
		}
	}
	merged := members.List()
	var owners relationSet
	for _, id := range merged {
		owner := g.owner[id]
		if owners.has(owner) || g.relations[owner.first()].join != nil {
			return false
		}
		owners |= owner
	}
	slices.SortFunc(merged, func(x, y columnID) int { return g.owner[x].first() - g.owner[y].first() })
	g.classes = append(slices.DeleteFunc(g.classes, involved), class{merged, owners})
	return true
}

// member returns the column that stands for a class among some relations, or 0.
func (c class) member(set relationSet) columnID {
	if c.owners&set == 0 {
		return 0
	}
	before := c.owners & (1<<(c.owners&set).first() - 1)
	return c.members[bits.OnesCount64(uint64(before))]
}

// needed returns the columns of some relations that are still wanted once they have been joined.
func (g *joinGraph) needed(set relationSet) logical.Set {
	wanted := slices.Clone(g.need)
	for _, cond := range g.conds {
		if !set.has(cond.reads) {
			wanted.AddAll(cond.Columns())
		}
	}
	for i, r := range g.relations {
		if r.join != nil && !set.has(1<<i) {
			wanted.AddAll(r.join.Reads())
		}
	}
	for _, class := range g.classes {
		if inside := class.member(set); inside != 0 && class.member(^set) != 0 {
			wanted.Add(inside)
		}
	}
	var own logical.Set
	for _, id := range wanted.List() {
		if g.owner[id]&set != 0 {
			own.Add(id)
		}
	}
	return own
}
