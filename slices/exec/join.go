package exec

import (
	"slices"

	"troupe/slices/joinfilter"
	"troupe/slices/plan"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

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
}

func (q *QE) join(n *plan.Node, out emit) error {
	memory := q.Task.Reserve()
	defer memory.Release()
	rows, err := q.collect(n.Inputs[1], memory)
	if err != nil {
		return err
	}
	conds := n.Conds
	if n.Test != nil && len(n.TestKeys) == 0 {
		conds = append(slices.Clip(conds), n.Test)
	}
	j := &hashJoin{node: n, output: q.newPairing(n, n.Output), out: out}
	if j.matcher, err = q.newMatcher(n, rows, slices.Concat(n.JoinKeys, n.TestKeys), conds); err != nil {
		return err
	}
	defer j.memory.Release()
	if err := q.publishFilters(n, j.index.Rows); err != nil {
		return err
	}
	if rows.Rows == 0 && n.Join.DropsUnmatchedLeft() {
		return q.skip(n.Input())
	}
	if n.Test != nil {
		j.unknowns = q.newUnknownFinder(n, rows)
		defer j.unknowns.release()
	}
	if n.Join == plan.FullJoin || n.Join >= plan.RightJoin {
		j.rightMatched = make([]bool, rows.Rows)
	}
	if err := q.run(n.Input(), j.probeWith); err != nil {
		return err
	}
	return j.emitRight()
}

// publishFilters sends the scans a join's distinct keys, or nil if it will not run on this QE.
func (q *QE) publishFilters(n *plan.Node, keys *vector.Batch) error {
	for _, use := range n.Filters {
		part := joinfilter.Everything
		if keys != nil {
			part = joinfilter.Part(keys.Cols[slices.IndexFunc(n.JoinKeys, func(key plan.JoinKey) bool { return key.Right == use.Col })])
		} else if len(q.Plan.Filters[use.Filter].To) > 0 {
			// This QE wants no row. A filter that is not merged must still serve the other QEs.
			part = joinfilter.Part(vector.New(types.ClassInt))
		}
		if err := q.Port.PublishFilter(use.Filter, part); err != nil {
			return err
		}
	}
	return nil
}

func (j *hashJoin) probeWith(b *vector.Batch) error {
	kind := j.node.Join
	switch kind {
	case plan.InnerJoin:
		return j.allPairs(b, j.lookUp(b), func(left, right vector.Selection) error { return j.out(j.output.pairs(b, left, j.rows, right)) })
	case plan.RightSemiJoin, plan.RightAntiJoin:
		return j.markRight(b)
	}
	j.leftMatched = vector.Resize(j.leftMatched, b.Rows)
	clear(j.leftMatched)
	if kind < plan.RightJoin && !logical.JoinKind(kind).GivesRight() {
		return j.testExistence(b)
	}
	err := j.allPairs(b, j.lookUp(b), func(left, right vector.Selection) error {
		for i, row := range left {
			if kind == plan.SingleJoin && j.leftMatched[row] {
				return sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
			}
			if j.leftMatched[row] = true; j.rightMatched != nil {
				j.rightMatched[right[i]] = true
			}
		}
		return j.out(j.output.pairs(b, left, j.rows, right))
	})
	if err != nil || kind == plan.RightJoin {
		return err
	}
	return j.emitLeft(b, false)
}

func (j *hashJoin) testExistence(b *vector.Batch) (err error) {
	if err := j.markMatched(b, j.leftMatched, nil); err != nil {
		return err
	}
	var unknown []bool
	if j.unknowns != nil {
		if unknown, err = j.unknowns.find(b, j.leftMatched); err != nil {
			return err
		}
	}
	if j.node.Join != plan.MarkJoin {
		for row, null := range unknown {
			j.leftMatched[row] = j.leftMatched[row] || null
		}
		return j.emitLeft(b, j.node.Join == plan.SemiJoin)
	}
	result := j.output.pairs(b, vector.AllRows(b.Rows), nil, nil)
	if at := slices.Index(j.node.Output, j.node.Mark); at >= 0 {
		mark := result.Cols[at]
		mark.Reset(b.Rows)
		for row, matched := range j.leftMatched {
			mark.Words[row] = types.BoolValue(matched).Word
		}
		mark.Nulls = append(mark.Nulls, unknown...)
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
