package optimize

import (
	"troupe/slices/plan"
	"troupe/sql/types"
	"troupe/sql/vector"
)

const (
	// A key is heavy if it alone gives a segment heavyShare of a fair share of the rows, and has minHeavyRows.
	heavyShare   = 0.5
	minHeavyRows = 10_000
)

// spreadHeavyKeys changes a pair of moves that would send many rows of the larger input to one segment.
// Those rows are dealt out instead, and the other input's rows for their keys go to every segment.
func (g *joinGraph) spreadHeavyKeys(s *joinStep, moves [2]move) [2]move {
	large, rows := 0, s.left.rows
	if s.right.rows > rows {
		large, rows = 1, s.right.rows
	}
	m, other := moves[large], moves[1-large]
	// A copy is right only for an input whose rows come out through matches alone.
	mayCopy := s.kind == plan.InnerJoin || large == 0 && s.kind != plan.FullJoin
	if !m.moved || m.kind != plan.Redistribute || len(m.keys) != 1 || other.moved && other.kind != plan.Redistribute || !mayCopy || g.Segments == 1 {
		return moves
	}
	hashes := g.heavyHashes(m.keys[0], rows)
	for _, key := range s.keys {
		if ids := [2]columnID{key.Left, key.Right}; ids[large] == m.keys[0] && len(hashes) > 0 {
			moves[large].heavy = &plan.Heavy{Hashes: hashes}
			moves[1-large] = move{moved: true, kind: plan.Redistribute, keys: []columnID{ids[1-large]}, heavy: &plan.Heavy{Hashes: hashes, Copied: true}}
		}
	}
	return moves
}

// heavyHashes returns those of the heavy values that ANALYZE has found in a column.
func (p *planner) heavyHashes(id columnID, rows float64) []uint64 {
	f, least := p.factsOf(id), max(heavyShare/float64(p.Segments), minHeavyRows/rows)
	if f.stats == nil || least > 1 {
		return nil
	}
	values := vector.New(p.columns.Info(id).Type.Class())
	if f.nullFraction >= least {
		values.AppendValue(types.Null)
	}
	for _, common := range f.stats.Common {
		if common.Fraction >= least {
			values.AppendValue(common.Value)
		}
	}
	hashes := make([]uint64, values.Len())
	if len(hashes) > 0 {
		vector.Hash(hashes, []*vector.Vector{values})
	}
	return hashes
}
