package exec

import (
	"math"
	"slices"

	"troupe/slices/hashtable"
	"troupe/slices/plan"
	"troupe/slices/task"
	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/sql/vector/simd"
)

// matcher finds the pairs of probing and hashed rows that agree on keys and pass conditions.
type matcher struct {
	*QE
	rows   *vector.Batch
	index  *hashtable.Index
	memory *task.Reservation
	keys   []plan.JoinKey
	probe  *picker
	// conds is nil if the keys decide. Otherwise it reads the batches that tested makes.
	conds  *eval.Predicate
	tested *pairing

	ids               []int32
	open, left, right vector.Selection
}

func (q *QE) newMatcher(n *plan.Node, rows *vector.Batch, index *hashtable.Index, keys []plan.JoinKey, conds []*logical.Expr) (m *matcher, err error) {
	left, right := keyColumns(keys)
	m = &matcher{QE: q, rows: rows, keys: keys, probe: newPicker(n.Input().Output, left), memory: q.reserve(n)}
	if len(conds) > 0 {
		read := logical.ColumnsOf(conds).List()
		m.conds, m.tested = eval.CompilePredicate(conds, read, &q.Env), q.newPairing(n, read)
	}
	if m.index = index; index != nil {
		return m, nil
	}
	m.index, err = hashtable.NewIndex(q.Plan.TypesOf(right), newPicker(n.Inputs[1].Output, right).from(rows), func(sizeBytes int64) error {
		m.memory.Set(sizeBytes) // The rows were let in with room for this.
		return q.check()
	})
	return m, err
}

func keyColumns(keys []plan.JoinKey) (left, right []logical.ColumnID) {
	for _, key := range keys {
		left, right = append(left, key.Left), append(right, key.Right)
	}
	return left, right
}

// lookUp finds the key of each row of b, and returns the rows that have one in the table.
func (m *matcher) lookUp(b *vector.Batch) vector.Selection {
	keys := m.probe.from(b)
	m.ids, m.open = vector.Resize(m.ids, b.Rows), vector.Resize(m.open, b.Rows)
	m.index.Find(m.ids, keys)
	for i, key := range m.keys {
		for row, null := range keys.Cols[i].Nulls {
			if null && !key.NullsMatch {
				m.ids[row] = hashtable.Absent
			}
		}
	}
	return simd.SelectNonNegative(m.open, m.ids)
}

// visitor takes pairs of a probing row and a hashed one.
type visitor func(left, right vector.Selection) error

// eachPair visits the matches of some rows that lookUp has found. It leaves out the first skip
// candidates of each row, and stops after limit more.
func (m *matcher) eachPair(b *vector.Batch, rows vector.Selection, skip, limit int, visit visitor) error {
	m.left, m.right = m.left[:0], m.right[:0]
	if m.index.Unique() {
		m.left, m.right = append(m.left, rows...), vector.Resize(m.right, len(rows))
		for i, row := range rows {
			m.right[i] = m.index.RowOf(m.ids[row])
		}
		return m.flush(b, visit)
	}
	for _, row := range rows {
		candidates := m.index.RowsOf(m.ids[row])[skip:]
		for _, candidate := range candidates[:min(len(candidates), limit)] {
			if m.left, m.right = append(m.left, row), append(m.right, candidate); len(m.left) == vector.BatchRows {
				if err := m.flush(b, visit); err != nil {
					return err
				}
			}
		}
	}
	return m.flush(b, visit)
}

func (m *matcher) allPairs(b *vector.Batch, rows vector.Selection, visit visitor) error {
	return m.eachPair(b, rows, 0, math.MaxInt, visit)
}

func (m *matcher) flush(b *vector.Batch, visit visitor) error {
	left, right := m.left, m.right
	m.left, m.right = left[:0], right[:0]
	if len(left) > 0 && m.conds != nil {
		passing, err := m.conds.Select(m.tested.pairs(b, left, m.rows, right))
		if err != nil {
			return err
		}
		for i, at := range passing {
			left[i], right[i] = left[at], right[at]
		}
		left, right = left[:len(passing)], right[:len(passing)]
	}
	if err := m.check(); err != nil || len(left) == 0 {
		return err
	}
	return visit(left, right)
}

// markMatched sets matched for each row of b that has a match, and that is wanted if that is given.
// Rows try twice as many candidates in each round, and drop out at their first match.
func (m *matcher) markMatched(b *vector.Batch, matched []bool, wanted func(row int32) bool) error {
	rows := m.lookUp(b)
	if wanted != nil {
		rows = slices.DeleteFunc(rows, func(row int32) bool { return !wanted(row) })
	}
	mark := func(left, _ vector.Selection) error {
		for _, row := range left {
			matched[row] = true
		}
		return nil
	}
	if m.conds == nil {
		return mark(rows, nil)
	}
	for tried, limit := 0, 2; len(rows) > 0; tried, limit = tried+limit, 2*limit {
		if err := m.eachPair(b, rows, tried, limit, mark); err != nil || m.index.Unique() {
			return err
		}
		rows = slices.DeleteFunc(rows, func(row int32) bool { return matched[row] || len(m.index.RowsOf(m.ids[row])) <= tried+limit })
	}
	return nil
}

// pairing makes batches of columns from both inputs of a join.
type pairing struct {
	sources []pairSource
	buffers *vector.Batch
	result  vector.Batch
}

// pairSource is a position among the columns of input 0 or 1. Any other column is left for the caller.
type pairSource struct{ input, position int }

func (q *QE) newPairing(n *plan.Node, columns []logical.ColumnID) *pairing {
	p := &pairing{buffers: q.newBatch(columns), result: vector.Batch{Cols: make([]*vector.Vector, len(columns))}}
	for _, id := range columns {
		source := pairSource{input: -1}
		for side, input := range n.Inputs {
			if at := slices.Index(input.Output, id); at >= 0 {
				source = pairSource{side, at}
			}
		}
		p.sources = append(p.sources, source)
	}
	return p
}

// pairs returns some rows of each input side by side. An input that is nil gives NULLs.
func (p *pairing) pairs(probe *vector.Batch, left vector.Selection, hashed *vector.Batch, right vector.Selection) *vector.Batch {
	p.result.Rows = max(len(left), len(right))
	whole := probe != nil && len(left) == probe.Rows && slices.Equal(left, vector.AllRows(probe.Rows))
	for i, source := range p.sources {
		buffer := p.buffers.Cols[i]
		switch p.result.Cols[i] = buffer; {
		case source.input == 0 && whole:
			p.result.Cols[i] = probe.Cols[source.position]
		case source.input == 0 && probe != nil:
			buffer.Gather(probe.Cols[source.position], left)
		case source.input == 1 && hashed != nil:
			buffer.Gather(hashed.Cols[source.position], right)
		case source.input >= 0:
			buffer.Fill(types.Null, p.result.Rows)
		}
	}
	return &p.result
}
