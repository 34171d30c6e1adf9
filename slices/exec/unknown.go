package exec

import (
	"slices"

	"troupe/slices/plan"
	"troupe/sql/logical"
	"troupe/sql/vector"
)

// unknownFinder decides, for the probing rows of which a join's Test is true for no pair,
// whether it is NULL for some. That is what sets NOT IN apart from NOT EXISTS.
//
// A Test of equalities is NULL only if one of its keys is. So a row with no such NULL need only
// be tried against the hashed rows that have one, which are few or none.
type unknownFinder struct {
	*QE
	node *plan.Node
	// candidates has the hashed rows with a NULL key, and all hashed rows.
	// Their matchers are made when first needed.
	candidates [2]*vector.Batch
	matchers   [2]*matcher
	leftKeys   *picker
	unknown    []bool
}

func (q *QE) newUnknownFinder(n *plan.Node, rows *vector.Batch) *unknownFinder {
	left, right := keyColumns(n.TestKeys)
	keys := newPicker(n.Inputs[1].Output, right).from(rows)
	var partly vector.Selection
	for row := range int32(rows.Rows) {
		if len(right) > 0 && mayBeUnknown(keys, row) {
			partly = append(partly, row)
		}
	}
	f := &unknownFinder{QE: q, node: n, candidates: [2]*vector.Batch{q.newBatch(n.Inputs[1].Output), rows}, leftKeys: newPicker(n.Input().Output, left)}
	f.candidates[0].Gather(rows, partly)
	return f
}

func mayBeUnknown(keys *vector.Batch, row int32) bool {
	return len(keys.Cols) == 0 || slices.ContainsFunc(keys.Cols, func(v *vector.Vector) bool { return v.IsNull(int(row)) })
}

// find returns a flag for each row of b, valid until the next call.
func (f *unknownFinder) find(b *vector.Batch, matched []bool) (unknown []bool, err error) {
	f.unknown = vector.Resize(f.unknown, b.Rows)
	clear(f.unknown)
	keys := f.leftKeys.from(b)
	for i, candidates := range f.candidates {
		wanted := func(row int32) bool { return !matched[row] && mayBeUnknown(keys, row) == (i == 1) }
		if candidates.Rows == 0 || !slices.ContainsFunc(vector.AllRows(b.Rows), wanted) {
			continue
		}
		if f.matchers[i] == nil {
			conds := append(slices.Clip(f.node.Conds), logical.Predicate(logical.KindIsNull, f.node.Test))
			if f.matchers[i], err = f.newMatcher(f.node, candidates, nil, f.node.JoinKeys, conds); err != nil {
				return nil, err
			}
		}
		if err := f.matchers[i].markMatched(b, f.unknown, wanted); err != nil {
			return nil, err
		}
	}
	return f.unknown, nil
}

func (f *unknownFinder) release() {
	for _, m := range f.matchers {
		if m != nil {
			m.memory.Release()
		}
	}
}
