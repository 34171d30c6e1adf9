package exec

import (
	"troupe/slices/hashtable"
	"troupe/slices/plan"
	"troupe/slices/spill"
	"troupe/slices/task"
	"troupe/sql/vector"
)

const (
	// groupPartitions is how many ways the rows that a table of groups has no room for are divided.
	groupPartitions = 32
	// leastBytesPerGroup is what a key takes in a hash table.
	leastBytesPerGroup = 32
)

// groupTable numbers the groups of an operator's Keys. Once it is full it takes no new group,
// and sets such rows aside for later rounds. So each group is handled whole, and in the order of its rows.
type groupTable struct {
	*hashtable.Keys
	qe     *QE
	node   *plan.Node
	keys   *picker
	memory *task.Reservation
	file   *spill.File
	level  int
	// rest is nil until the table is full.
	rest *spill.Partitions

	ids           []int32
	known, others vector.Selection
	buffer        *vector.Batch
}

// inRounds runs round on an operator's input, and then on each part of what a round has set aside.
func (q *QE) inRounds(n *plan.Node, input source, round func(*groupTable, source) error) error {
	var run func(rows source, level int, expected float64) error
	run = func(rows source, level int, expected float64) error {
		t := &groupTable{qe: q, node: n, keys: newPicker(n.Input().Output, n.Keys), memory: q.reserve(n), file: q.newFile(n), level: level}
		defer t.file.Close()
		t.clear(expected)
		err := round(t, rows)
		t.Free()
		if t.memory.Release(); err != nil || t.rest == nil {
			return err
		}
		err = t.rest.Finish()
		for _, part := range t.rest.Spools {
			if err == nil && part.Rows() > 0 {
				err = run(q.reading(part), level+1, min(expected, float64(part.Rows())))
			}
		}
		return err
	}
	sharers := len(q.Plan.Slices[q.Slice].Segments) * q.member.size()
	return run(input, 0, n.EstimatedRows/float64(sharers))
}

func (t *groupTable) clear(expected float64) {
	if t.Keys != nil {
		t.Free()
	}
	t.Keys = hashtable.NewKeys(t.qe.Plan.TypesOf(t.node.Keys), int(min(expected, float64(t.memory.Room()/leastBytesPerGroup))))
}

// assign returns the rows of b that belong to this round, and their groups.
func (t *groupTable) assign(b *vector.Batch) (*vector.Batch, []int32, error) {
	if t.ids = vector.Resize(t.ids, b.Rows); t.rest == nil {
		t.Insert(t.ids, t.keys.from(b))
		return b, t.ids, nil
	}
	t.Find(t.ids, t.keys.from(b))
	t.known, t.others = t.known[:0], t.others[:0]
	for row, id := range t.ids {
		if id == hashtable.Absent {
			t.others = append(t.others, int32(row))
		} else {
			t.ids[len(t.known)], t.known = id, append(t.known, int32(row))
		}
	}
	err := t.rest.Append(subset(t.buffer, b, t.others))
	return subset(t.buffer, b, t.known), t.ids[:len(t.known)], err
}

// hold reserves memory for the table and the state of its groups. Those in a full table stay there.
func (t *groupTable) hold(stateBytes int64) error {
	size := t.SizeBytes() + stateBytes
	if t.rest != nil || len(t.node.Keys) == 0 {
		return t.memory.Resize(size)
	}
	if !t.memory.Fit(size) {
		layout := t.node.Input().Output
		t.rest, t.buffer = t.file.NewPartitions(t.qe.Plan.TypesOf(layout), t.keys.positions, groupPartitions, t.level), t.qe.newBatch(layout)
	}
	return nil
}
