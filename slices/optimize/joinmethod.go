package optimize

import (
	"slices"

	"troupe/slices/plan"
	"troupe/sql/logical"
)

// candidate is one way to compute a set of relations. Plan nodes are made only for the winner.
type candidate struct {
	cost      float64
	placement plan.Placement
	// leaf is set for a single relation, and the rest for a join.
	leaf   *plan.Node
	step   *joinStep
	inputs [2]*candidate
	moves  [2]move
	// hashLeft says that the left input is the one to be hashed.
	hashLeft bool
	rows     float64
}

// move is what happens to a join's input on the way. The zero move is none.
type move struct {
	moved bool
	kind  plan.MotionKind
	keys  []columnID
	heavy *plan.Heavy
}

func (m move) result(from plan.Placement) plan.Placement {
	switch {
	case !m.moved:
		return from
	case m.kind == plan.Gather:
		return plan.Placement{Locus: plan.Single}
	case m.kind == plan.Broadcast:
		return plan.Placement{Locus: plan.Replicated}
	}
	return plan.HashedOn(m.keys)
}

// moves lists the pairs of moves that might bring a join's matching rows together.
func (s *joinStep) moves(left, right plan.Placement) [][2]move {
	var stay move
	redistribute := func(keys []columnID) move { return move{moved: true, kind: plan.Redistribute, keys: keys} }
	pairs := [][2]move{{stay, stay}}
	var all [2][]columnID
	for _, key := range s.keys {
		all[0], all[1] = append(all[0], key.Left), append(all[1], key.Right)
	}
	if keys := partners(left, all[0], all[1]); keys != nil {
		pairs = append(pairs, [2]move{stay, redistribute(keys)})
	}
	if keys := partners(right, all[1], all[0]); keys != nil {
		pairs = append(pairs, [2]move{redistribute(keys), stay})
	}
	if len(s.keys) > 0 && len(pairs) == 1 {
		pairs = append(pairs, [2]move{redistribute(all[0]), redistribute(all[1])})
	}
	broadcast := move{moved: true, kind: plan.Broadcast}
	if left.Partitioned() {
		pairs = append(pairs, [2]move{stay, broadcast})
	}
	if right.Partitioned() {
		pairs = append(pairs, [2]move{broadcast, stay})
	}
	// The coordinator joins only what is small or there already, or what cannot be joined elsewhere.
	if !left.Partitioned() || !right.Partitioned() || len(s.keys) == 0 && s.kind == plan.FullJoin || !s.allows(left) {
		gather := func(from plan.Placement) move { return move{moved: from.Locus != plan.Single, kind: plan.Gather} }
		pairs = append(pairs, [2]move{gather(left), gather(right)})
	}
	return pairs
}

// partners returns the columns of others on which to hash rows to meet those placed by some of own.
func partners(placed plan.Placement, own, others []columnID) (keys []columnID) {
	for _, part := range placed.Key {
		at := slices.IndexFunc(own, part.Has)
		if at < 0 {
			return nil
		}
		keys = append(keys, others[at])
	}
	return keys
}

// eachCandidate offers every way to join two candidates.
func (g *joinGraph) eachCandidate(s *joinStep, result *subplan, left, right *candidate, offer func(candidate)) {
	sides := []bool{false, true}
	if _, mirrors := s.kind.Mirrored(); !mirrors || s.test != nil {
		sides = sides[:1]
	} else if varies := s.right.set&g.varying != 0; varies != (s.left.set&g.varying != 0) {
		// What is the same in every round of a loop is hashed once.
		sides = []bool{varies}
	}
	pairs := s.moves(left.placement, right.placement)
	if g.describesOnly && !left.placement.Partitioned() && !right.placement.Partitioned() {
		pairs = slices.DeleteFunc(pairs, func(moves [2]move) bool {
			return slices.ContainsFunc(moves[:], func(m move) bool { return m.moved && m.kind != plan.Gather })
		})
	}
	for _, moves := range pairs {
		placed := [2]plan.Placement{moves[0].result(left.placement), moves[1].result(right.placement)}
		placement, ok := plan.JoinPlacement(s.kind, placed[0], placed[1], s.keys)
		if !ok || !s.allows(placement) || g.loop != nil && (moves[0].moved || moves[1].moved) {
			continue
		}
		if placed[0].Partitioned() && placed[1].Partitioned() {
			if moves = g.spreadHeavyKeys(s, moves); moves[0].heavy != nil {
				placement = plan.Placement{Locus: plan.Strewn}
			}
		}
		c := candidate{placement: placement, step: s, inputs: [2]*candidate{left, right}, moves: moves, rows: result.rows}
		for _, c.hashLeft = range sides {
			c.cost = g.joinCost(&c, result, placed)
			offer(c)
		}
	}
}

// scannedShare is the part of the cost of a probing row that a join filter does not save.
const scannedShare = 0.1

func (g *joinGraph) joinCost(c *candidate, result *subplan, placed [2]plan.Placement) float64 {
	s, kind := c.step, c.step.kind
	probe, build := 0, 1
	if c.hashLeft {
		probe, build = 1, 0
		kind, _ = kind.Mirrored()
	}
	inputs := [2]*subplan{s.left, s.right}
	rows := [2]float64{s.left.rows, s.right.rows}
	if kind.DropsUnmatchedLeft() && len(s.keys) > 0 && rows[build] <= maxFilterKeys {
		passing := 1.0
		for _, key := range s.keys {
			ids := [2]columnID{key.Left, key.Right}
			passing = min(passing, g.filterSelectivity(ids[probe], ids[build], rows[build]))
		}
		rows[probe] *= max(passing, scannedShare)
	}
	cost := c.inputs[0].cost + c.inputs[1].cost
	for side, m := range c.moves {
		if m.moved {
			cost += g.motionCost(m.kind, rows[side], inputs[side].width)
		}
	}
	entries := rows[build]
	if placed[build].Partitioned() {
		entries /= float64(g.Segments)
	}
	cost += g.work(placed[build], rows[build]*(costPerInsert+missCost(entries)+inputs[build].width*costPerByte))
	cost += g.work(placed[probe], rows[probe]*(costPerProbe+missCost(entries)))
	pairs := result.rows
	if len(s.keys) == 0 && len(s.testKeys) == 0 {
		pairs = rows[0] * rows[1]
	}
	return cost + g.work(c.placement, (pairs+result.rows*result.width/bytesPerWord)*costPerValue)
}

// build makes the plan nodes of a candidate.
func (g *joinGraph) build(c *candidate) *plan.Node {
	if c.leaf != nil {
		return c.leaf
	}
	s := c.step
	need := g.needed(s.set())
	n := &plan.Node{Op: plan.Join, Join: s.kind, JoinKeys: s.keys, Conds: s.conds, Test: s.test, TestKeys: s.testKeys, Mark: s.mark, Placement: c.placement}
	read := need.Union(logical.ColumnsOf(slices.Concat(n.Exprs(), s.after)))
	for _, key := range slices.Concat(s.keys, s.testKeys) {
		read.AddAll(logical.SetOf(key.Left, key.Right))
	}
	for side, input := range c.inputs {
		n.Inputs = append(n.Inputs, g.joinInput(g.build(input), s.computed[side], read, c.moves[side]))
	}
	n.Output = slices.Clone(n.Input().Output)
	if logical.JoinKind(s.kind).GivesRight() {
		n.Output = append(n.Output, n.Inputs[1].Output...)
	} else if s.mark != 0 {
		n.Output = append(n.Output, s.mark)
	}
	if c.hashLeft {
		n.Join, _ = s.kind.Mirrored()
		n.JoinKeys = make([]plan.JoinKey, len(s.keys))
		for i, key := range s.keys {
			n.JoinKeys[i] = plan.JoinKey{Left: key.Right, Right: key.Left, NullsMatch: key.NullsMatch}
		}
		slices.Reverse(n.Inputs)
	}
	n = g.estimated(n, c.rows, c.cost)
	if len(s.after) > 0 {
		n = g.filter(g.narrow(n, need.Union(logical.ColumnsOf(s.after))), s.after, c.rows)
	}
	return g.narrow(n, need)
}

func (g *joinGraph) joinInput(input *plan.Node, computed []logical.Item, read logical.Set, m move) *plan.Node {
	if len(computed) > 0 {
		input = g.project(input, append(g.columns.Pass(input.Output), computed...))
	}
	switch input = g.narrow(input, read); {
	case !m.moved:
		return input
	case m.kind == plan.Gather:
		return g.gather(input, nil)
	case m.kind == plan.Broadcast:
		return g.broadcast(input)
	}
	moved := g.redistribute(input, m.keys)
	if moved.Heavy = m.heavy; m.heavy != nil {
		moved.Placement = plan.Placement{Locus: plan.Strewn}
	}
	return moved
}
