package exec

import (
	"slices"

	"troupe/slices/hashtable"
	"troupe/slices/joinfilter"
	"troupe/slices/plan"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// indexBytesPerRow is about what hashing adds to a row.
const indexBytesPerRow = 40

// hashJoin is a join whose right input has been hashed. With no keys, it is a nested loop.
type hashJoin struct {
	*matcher
	node   *plan.Node
	output *pairing
	out    emit
	// leftMatched is for the rows of the probing batch, and rightMatched for all hashed rows.
	leftMatched, rightMatched []bool
	chosen                    vector.Selection
	unknowns                  *unknownFinder
	// earlier is set if the hashed rows are one of several chunks.
	earlier *verdicts
}

// These are the steps of a join in a team.
const (
	stepHold = iota
	stepHash
	stepProbe
	stepMatch
)

func (q *QE) join(n *plan.Node, out emit) error {
	h, release, err := q.hashRight(n)
	defer release()
	if err == nil {
		h, err = fromLeader(q.member, step{n.ID, stepHash}, h)
	}
	for i := 0; i < len(n.Filters) && err == nil && q.leads(); i++ {
		err = q.Port.PublishFilter(n.Filters[i].Filter, h.parts[i])
	}
	if err != nil {
		return err
	}
	j, probe := h.table, q.source(n.Input())
	switch {
	case j == nil:
		if probe = q.deal(step{n.ID, stepProbe}, n.Input().Output, nil, probe); !q.leads() {
			return probe(nil)
		}
		return spilledJoin{QE: q, node: n, out: out, keys: n.JoinKeys}.start(probe, h.rows)
	case j.rows.Rows == 0 && n.Join.DropsUnmatchedLeft():
		return q.skip(n.Input())
	case j.QE != q:
		j, _ = q.newHashJoin(n, j.rows, j.index.Share()) // Only hashing can fail.
		defer j.release()
	}
	err = j.probeAll(func(take emit) error {
		if err := probe(take); err != nil || q.member == nil || j.rightMatched == nil {
			return err
		}
		return j.poolMatches(q.member)
	}, out)
	if err == nil {
		h.leave()
	}
	return err
}

// poolMatches leaves it to the leader to give the hashed rows that come out on their own.
func (j *hashJoin) poolMatches(m *member) error {
	all := commonAt[[][]bool](m.team, step{j.node.ID, stepMatch})
	if m.rank > 0 {
		m.change(func() { *all, j.rightMatched = append(*all, j.rightMatched), nil })
		return nil
	}
	if err := m.await(func() bool { return len(*all) == len(m.members)-1 }); err != nil {
		return err
	}
	for _, flags := range *all {
		for row, flag := range flags {
			j.rightMatched[row] = j.rightMatched[row] || flag
		}
	}
	return nil
}

// newHashJoin hashes some rows, unless it is given their index. The result must be released, even after an error.
func (q *QE) newHashJoin(n *plan.Node, rows *vector.Batch, index *hashtable.Index) (j *hashJoin, err error) {
	conds := n.Conds
	if n.Test != nil && len(n.TestKeys) == 0 {
		conds = append(slices.Clip(conds), n.Test)
	}
	j = &hashJoin{node: n, output: q.newPairing(n, n.Output)}
	if n.Test != nil {
		j.unknowns = q.newUnknownFinder(n, rows)
	}
	j.matcher, err = q.newMatcher(n, rows, index, slices.Concat(n.JoinKeys, n.TestKeys), conds)
	return j, err
}

func (j *hashJoin) release() {
	if j.memory.Release(); j.unknowns != nil {
		j.unknowns.release()
	}
}

// skippedPart is the part of a QE that wants no row. A filter that is not merged must still serve the other QEs.
func (q *QE) skippedPart(use plan.FilterUse) []byte {
	if len(q.Plan.Filters[use.Filter].To) == 0 {
		return joinfilter.Everything
	}
	return joinfilter.Part(vector.New(types.ClassInt))
}

func (j *hashJoin) probeAll(probe source, out emit) error {
	if j.out = out; j.node.Join == plan.FullJoin || j.node.Join >= plan.RightJoin {
		j.rightMatched = make([]bool, j.rows.Rows)
	}
	if err := probe(j.probeWith); err != nil {
		return err
	}
	return j.emitRight()
}

func (j *hashJoin) probeWith(b *vector.Batch) (err error) {
	kind := j.node.Join
	switch kind {
	case plan.InnerJoin:
		return j.allPairs(b, j.lookUp(b), func(left, right vector.Selection) error { return j.out(j.output.pairs(b, left, j.rows, right)) })
	case plan.RightSemiJoin, plan.RightAntiJoin:
		return j.markRight(b)
	}
	j.leftMatched = vector.Resize(j.leftMatched, b.Rows)
	if clear(j.leftMatched); j.earlier != nil {
		j.earlier.merge(j.leftMatched, j.earlier.matched)
	}
	var unknown []bool
	if kind == plan.RightJoin || logical.JoinKind(kind).GivesRight() {
		err = j.emitPairs(b)
	} else if err = j.markMatched(b, j.leftMatched, nil); err == nil && j.unknowns != nil {
		unknown, err = j.unknowns.find(b, j.leftMatched)
	}
	if j.earlier != nil {
		j.earlier.merge(j.leftMatched, j.earlier.matched)
		j.earlier.merge(unknown, j.earlier.unknown)
		j.earlier.next += b.Rows
	}
	switch {
	case err != nil || kind == plan.RightJoin || j.earlier != nil && j.earlier.more:
		return err
	case kind == plan.MarkJoin:
		return j.emitMarked(b, unknown)
	}
	for row, null := range unknown {
		j.leftMatched[row] = j.leftMatched[row] || null
	}
	return j.emitLeft(b, kind == plan.SemiJoin)
}

// emitPairs gives the matches of an outer join, and notes whose they are.
func (j *hashJoin) emitPairs(b *vector.Batch) error {
	return j.allPairs(b, j.lookUp(b), func(left, right vector.Selection) error {
		for i, row := range left {
			if j.node.Join == plan.SingleJoin && j.leftMatched[row] {
				return sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
			}
			if j.leftMatched[row] = true; j.rightMatched != nil {
				j.rightMatched[right[i]] = true
			}
		}
		return j.out(j.output.pairs(b, left, j.rows, right))
	})
}

func (j *hashJoin) emitMarked(b *vector.Batch, unknown []bool) error {
	result := j.output.pairs(b, vector.AllRows(b.Rows), nil, nil)
	if at := slices.Index(j.node.Output, j.node.Mark); at >= 0 {
		mark := result.Cols[at]
		mark.Reset(b.Rows)
		for row, matched := range j.leftMatched {
			if mark.Words[row] = types.BoolValue(matched).Word; !matched && unknown != nil && unknown[row] {
				mark.SetNull(row)
			}
		}
	}
	return j.out(result)
}

// markRight notes the hashed rows that have a match in b.
func (j *hashJoin) markRight(b *vector.Batch) error {
	mark := func(_, right vector.Selection) error {
		for _, row := range right {
			j.rightMatched[row] = true
		}
		return nil
	}
	rows := j.lookUp(b)
	if j.conds != nil || j.index.Unique() {
		return j.allPairs(b, rows, mark)
	}
	// The rows of a key match together, so each key is marked once however often it comes.
	for _, row := range rows {
		if right := j.index.RowsOf(j.ids[row]); !j.rightMatched[right[0]] {
			_ = mark(nil, right)
		}
	}
	return nil
}

func (j *hashJoin) choose(flags []bool, offset int, wanted bool) vector.Selection {
	j.chosen = vector.Resize(j.chosen, len(flags))
	count := 0
	for row, flag := range flags {
		if j.chosen[count] = int32(offset + row); flag == wanted {
			count++
		}
	}
	return j.chosen[:count]
}

// emitLeft gives the probing rows that did, or did not, find a match.
func (j *hashJoin) emitLeft(b *vector.Batch, matched bool) error {
	if rows := j.choose(j.leftMatched, 0, matched); len(rows) > 0 {
		return j.out(j.output.pairs(b, rows, nil, nil))
	}
	return nil
}

// emitRight gives the hashed rows that come out on their own, once all probing is done.
func (j *hashJoin) emitRight() error {
	for from := 0; from < len(j.rightMatched); from += vector.BatchRows {
		flags := j.rightMatched[from:min(from+vector.BatchRows, len(j.rightMatched))]
		if rows := j.choose(flags, from, j.node.Join == plan.RightSemiJoin); len(rows) > 0 {
			if err := j.emitAll(j.output.pairs(nil, nil, j.rows, rows), j.out); err != nil {
				return err
			}
		}
	}
	return nil
}
