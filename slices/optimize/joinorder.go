package optimize

import (
	"cmp"
	"math"
	"slices"

	"troupe/slices/interrupt"
	"troupe/slices/plan"
	"troupe/slices/rewrite"
)

const (
	// maxExhaustive is the most relations whose every order is considered.
	maxExhaustive = 10
	// maxSteps is how many joins that search may cost before it gives up. It admits a star of 10, but not a clique of 9.
	maxSteps = 4000
	// maxCandidates is how many ways to join a set are kept: the cheapest, and those that
	// leave the rows where a later join may want them.
	maxCandidates = 3
)

// subplan is the best ways found to join a set of relations, cheapest first.
type subplan struct {
	set         relationSet
	rows, width float64
	candidates  []*candidate
}

// search returns the cheapest way found to join all relations.
func (g *joinGraph) search() *candidate {
	leaves := make([]*subplan, len(g.relations))
	for i, r := range g.relations {
		leaf := &candidate{leaf: r.plan, cost: r.plan.Cost, placement: r.plan.Placement}
		leaves[i] = &subplan{set: 1 << i, rows: r.plan.EstimatedRows, width: r.plan.Width, candidates: []*candidate{leaf}}
	}
	if len(leaves) <= maxExhaustive && !g.Off.Has(rewrite.ExhaustiveJoinOrder) {
		if all := g.searchExhaustively(leaves); all != nil {
			return all.candidates[0]
		}
	}
	return g.searchGreedily(leaves).candidates[0]
}

// searchExhaustively tries all bushy trees without cross products. It returns nil if there is none, or too many.
func (g *joinGraph) searchExhaustively(leaves []*subplan) *subplan {
	best, steps := make([]*subplan, 1<<len(leaves)), 0
	for _, leaf := range leaves {
		best[leaf.set] = leaf
	}
	for set := relationSet(1); int(set) < len(best); set++ {
		for part := (set - 1) & set; part > set&^part; part = (part - 1) & set {
			if a, b := best[part], best[set&^part]; a != nil && b != nil {
				if step := g.step(a, b); step != nil && step.connected() {
					if steps++; steps > maxSteps {
						return nil
					}
					best[set] = g.consider(best[set], step)
				}
			}
		}
	}
	return best[len(best)-1]
}

// searchGreedily always takes the join that gives the fewest rows, and a cross product only if it must.
func (g *joinGraph) searchGreedily(parts []*subplan) *subplan {
	steps := map[[2]*subplan]*joinStep{}
	var crossed relationSet
	for len(parts) > 1 {
		var next *joinStep
		for i, a := range parts {
			for _, b := range parts[:i] {
				step, known := steps[[2]*subplan{a, b}]
				if !known {
					step = g.step(a, b)
					steps[[2]*subplan{a, b}] = step
				}
				if step != nil && (next == nil || g.comesBefore(step, next, crossed)) {
					next = step
				}
			}
		}
		parts = slices.DeleteFunc(parts, func(part *subplan) bool { return part == next.left || part == next.right })
		if parts = append(parts, g.consider(nil, next)); !next.connected() {
			crossed = next.set()
		}
	}
	return parts[0]
}

// comesBefore orders steps. It extends the cross product made so far rather than start another,
// since one of two products would have to be hashed.
func (g *joinGraph) comesBefore(a, b *joinStep, crossed relationSet) bool {
	if a.connected() != b.connected() {
		return a.connected()
	}
	if extends := a.set().has(crossed); !a.connected() && extends != b.set().has(crossed) {
		return extends
	}
	if !a.connected() {
		return a.left.rows*a.right.rows < b.left.rows*b.right.rows
	}
	return g.size(a.set()) < g.size(b.set())
}

// consider adds the ways to take a step to those known for its result.
func (g *joinGraph) consider(into *subplan, step *joinStep) *subplan {
	interrupt.Check(g.ctx)
	if into == nil {
		into = &subplan{set: step.set(), rows: clampRows(g.size(step.set())), width: g.width(g.needed(step.set()).List())}
	}
	for _, left := range step.left.candidates {
		for _, right := range step.right.candidates {
			if left.cost+right.cost < g.bound(into) {
				g.eachCandidate(step, into, left, right, into.offer)
			}
		}
	}
	return into
}

// bound is the cost at which a candidate is of no use: a Motion takes the cheapest one's rows anywhere for less.
func (g *joinGraph) bound(s *subplan) float64 {
	if len(s.candidates) == 0 || g.loop != nil {
		return math.Inf(1)
	}
	return s.candidates[0].cost + g.motionCost(plan.Broadcast, s.rows, s.width)
}

func (s *subplan) offer(c candidate) {
	beats := func(a, b *candidate) bool { return a.cost <= b.cost && a.placement.Covers(b.placement) }
	full := len(s.candidates) == maxCandidates
	if full && c.cost >= s.candidates[maxCandidates-1].cost || slices.ContainsFunc(s.candidates, func(known *candidate) bool { return beats(known, &c) }) {
		return
	}
	kept := new(c)
	s.candidates = append(slices.DeleteFunc(s.candidates, func(known *candidate) bool { return beats(kept, known) }), kept)
	slices.SortStableFunc(s.candidates, func(a, b *candidate) int { return cmp.Compare(a.cost, b.cost) })
	s.candidates = s.candidates[:min(len(s.candidates), maxCandidates)]
}
