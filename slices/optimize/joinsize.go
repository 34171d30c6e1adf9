package optimize

import (
	"troupe/sql/logical"
)

// size estimates the rows of the join of some relations, which is the same in any order.
func (g *joinGraph) size(set relationSet) float64 {
	if set == 0 {
		return 1
	}
	if rows, ok := g.sizes[set]; ok {
		return rows
	}
	bit := relationSet(1) << set.last()
	r, rest := g.relations[set.last()], set&^bit
	rows := g.size(rest) * r.growth
	if r.join == nil {
		rows = g.size(rest) * r.plan.EstimatedRows / g.keyCombinations(bit, rest)
	}
	for _, cond := range g.conds {
		if set.has(cond.reads) && !rest.has(cond.reads) {
			rows *= cond.selectivity
		}
	}
	g.sizes[set] = min(rows, 1e100)
	return g.sizes[set]
}

// keyCombinations estimates the values of the key on which one relation joins some others.
func (g *joinGraph) keyCombinations(one, others relationSet) float64 {
	combinations, largest := 1.0, 1.0
	// The parts of a key are not independent: a table that has them all limits their combinations.
	complete, tableRows := one|others, map[relationSet]float64{}
	for _, class := range g.classes {
		own := class.member(one)
		if own == 0 || class.member(others) == 0 {
			continue
		}
		smallest := 1e100
		for _, id := range class.members {
			f := g.factsOf(id)
			tableRows[g.owner[id]] = max(f.tableRows, tableRows[g.owner[id]])
			if others.has(g.owner[id]) {
				smallest = min(smallest, f.domain)
			}
		}
		domain := max(g.factsOf(own).domain, smallest)
		combinations, largest, complete = combinations*domain, max(largest, domain), complete&class.owners
	}
	if complete&others != 0 {
		for owner, rows := range tableRows {
			if complete.has(owner) {
				combinations = min(combinations, rows)
			}
		}
	}
	return max(combinations, largest)
}

// growth estimates how many rows a join that is not inner gives for each left row.
func (g *joinGraph) growth(r *relation) float64 {
	conds := r.join.Conds
	if r.join.Test != nil {
		conds = append(r.join.Test.Terms(logical.KindAnd), conds...)
	}
	// matched is the share of left rows with a match, and matches the number that each of them has.
	matched, keyed := 1.0, false
	var others []*expr
	for _, cond := range conds {
		left, right := sides(cond, r.source.OutputSet())
		if left == nil {
			others = append(others, cond)
			continue
		}
		l, r2 := g.sideFacts(left), g.sideFacts(right)
		matched, keyed = min(matched, min(r2.distinct, r.plan.EstimatedRows)/max(l.domain, r2.domain)), true
	}
	matches := r.plan.EstimatedRows * g.selectivity(conds)
	if keyed && len(others) > 0 {
		matched *= max(g.selectivity(others), 0.5)
	}
	switch r.join.Join {
	case logical.SemiJoin:
		return matched
	case logical.AntiJoin:
		return max(1-matched, 0.1)
	case logical.LeftJoin, logical.FullJoin:
		return max(matches, 1)
	}
	return 1
}
