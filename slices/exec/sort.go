package exec

import (
	"cmp"
	"slices"

	"troupe/slices/hashtable"
	"troupe/slices/plan"
	"troupe/slices/spill"
	"troupe/slices/task"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// mergeWidth is the most runs that are merged at once.
const mergeWidth = 64

// sorter sorts rows, and keeps the order of ties. When its memory is full it writes a sorted run to its file.
// With a count, it drops rows that can no longer be among the first of their group, but may give more.
type sorter struct {
	*QE
	columns []types.Type
	order   ordering
	memory  *task.Reservation
	file    *spill.File
	runs    []*spill.Spool
	rows    *vector.Batch

	count    int64
	keys     *picker
	keyTypes []types.Type
	groups   *hashtable.Keys
	// groupOf has the group of each row, and cutoffs the last row wanted of each group, or vector.NoRow.
	groupOf, cutoffs []int32
	// kept is how many rows were left after the last drop.
	kept        int
	ids, better []int32
	// cutoff is set if there is just one group.
	cutoff *cutoff
}

func (q *QE) newSorter(n *plan.Node, columns []types.Type, order ordering) *sorter {
	s := &sorter{QE: q, columns: columns, order: order, memory: q.reserve(n), file: q.newFile(n), count: logical.NoLimit}
	s.clear()
	return s
}

func (s *sorter) clear() {
	s.rows, s.groups, s.groupOf, s.cutoffs, s.kept = vector.NewBatch(s.columns), hashtable.NewKeys(s.keyTypes, 0), nil, nil, 0
	s.memory.Release()
}

func (s *sorter) close() {
	s.memory.Release()
	s.file.Close()
}

func (q *QE) sort(n *plan.Node, out emit) error {
	own := func(out emit) error { return q.sortRows(n, q.cutoffFor(n), q.source(n.Input()), out) }
	if q.member == nil {
		return own(out)
	}
	return q.sortRows(n, nil, q.deal(step{node: n.ID}, n.Output, nil, own), out)
}

func (q *QE) sortRows(n *plan.Node, c *cutoff, rows source, out emit) error {
	s := q.newSorter(n, q.Plan.TypesOf(n.Output), newOrdering(n.Output, n.Order))
	defer s.close()
	s.count, s.keys, s.keyTypes = n.Count, newPicker(n.Output, n.Keys), q.Plan.TypesOf(n.Keys)
	s.clear()
	s.cutoff = c
	if err := rows(s.add); err != nil {
		return err
	}
	return s.emit(out)
}

func (s *sorter) add(b *vector.Batch) error {
	if s.count == logical.NoLimit {
		s.rows.Append(b)
	} else if err := s.addWanted(b); err != nil {
		return err
	}
	if s.memory.Fit(s.rows.SizeBytes() + sortBytesPerRow*int64(s.rows.Rows) + s.groups.SizeBytes() + 4*int64(cap(s.groupOf)+cap(s.cutoffs))) {
		return nil
	}
	return s.spillRun()
}

func (s *sorter) spillRun() error {
	defer s.clear()
	return s.addRun(s.emitHeld)
}

func (s *sorter) addRun(rows source) error {
	run := s.file.NewSpool(s.columns)
	s.runs = append(s.runs, run)
	return cmp.Or(rows(run.Append), run.Finish())
}

// emit gives the rows in order.
func (s *sorter) emit(out emit) error {
	if len(s.runs) == 0 {
		return s.emitHeld(out)
	}
	err := s.spillRun()
	for err == nil && len(s.runs) > mergeWidth {
		runs := s.runs
		s.runs = nil
		for some := range slices.Chunk(runs, mergeWidth) {
			if err == nil {
				err = s.addRun(func(out emit) error { return s.mergeRuns(some, out) })
			}
		}
	}
	if err != nil {
		return err
	}
	return s.mergeRuns(s.runs, out)
}

func (s *sorter) mergeRuns(runs []*spill.Spool, out emit) error {
	cursors := make([]func() (*vector.Batch, error), len(runs))
	for i, run := range runs {
		cursors[i] = run.Cursor()
	}
	return s.merge(s.columns, s.order, len(runs), func(run int) (*vector.Batch, error) { return cursors[run]() }, out)
}

func (s *sorter) emitHeld(out emit) error {
	sorted, err := s.wanted()
	if err != nil {
		return err
	}
	result := vector.NewBatch(s.columns)
	for piece := range slices.Chunk(sorted, vector.BatchRows) {
		result.Gather(s.rows, piece)
		if err := s.emitAll(result, out); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) addWanted(b *vector.Batch) error {
	s.ids = vector.Resize(s.ids, b.Rows)
	for range s.groups.Insert(s.ids, s.keys.from(b)) {
		s.cutoffs = append(s.cutoffs, vector.NoRow)
	}
	candidates := s.cutoff.candidates(s.better, b, s.order)
	s.better = candidates[:0]
	for _, row := range candidates {
		if last := s.cutoffs[s.ids[row]]; last == vector.NoRow || s.order.compare(b, int(row), s.rows, int(last)) < 0 {
			s.better, s.groupOf = append(s.better, row), append(s.groupOf, s.ids[row])
		}
	}
	s.rows.AppendRows(b, s.better)
	// Waiting until half can go keeps the cost of the extra sorts in proportion.
	if half := (s.rows.Rows - vector.BatchRows) / 2; int64(half) >= s.count && half >= max(s.kept, s.groups.Len()) {
		return s.dropUnwanted()
	}
	return nil
}

// wanted returns the first count rows of each group, all in order.
func (s *sorter) wanted() (vector.Selection, error) {
	sorted, err := s.sorted(s.order, s.rows)
	if err != nil || s.count == logical.NoLimit {
		return sorted, err
	}
	taken, wanted := make([]int32, s.groups.Len()), sorted[:0]
	for _, row := range sorted {
		group := s.groupOf[row]
		if taken[group]++; int64(taken[group]) == s.count {
			// This is the row's place once the others have been dropped.
			s.cutoffs[group] = int32(len(wanted))
		}
		if int64(taken[group]) <= s.count {
			wanted = append(wanted, row)
		}
	}
	return wanted, nil
}

func (s *sorter) dropUnwanted() error {
	wanted, err := s.wanted()
	if err != nil {
		return err
	}
	rows, groupOf := vector.NewBatch(s.columns), make([]int32, len(wanted))
	rows.AppendRows(s.rows, wanted)
	for i, row := range wanted {
		groupOf[i] = s.groupOf[row]
	}
	s.rows, s.groupOf, s.kept = rows, groupOf, rows.Rows
	if s.cutoff != nil && s.cutoffs[0] != vector.NoRow {
		s.cutoff.value = rows.Cols[s.order.positions[0]].Value(int(s.cutoffs[0])) // These rows are only ever added to.
	}
	return nil
}
