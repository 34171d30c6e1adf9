package exec

import (
	"slices"
	"sync/atomic"

	"troupe/slices/joinfilter"
	"troupe/slices/motion"
	"troupe/slices/plan"
	"troupe/slices/spill"
	"troupe/slices/task"
)

// heldInput is all rows of an operator's input.
type heldInput struct {
	rows   *spill.Spool
	memory *task.Reservation
	file   *spill.File
	// table is set once a join has hashed them, which it does not if they have spilled. parts has one for each of its filters.
	table *hashJoin
	parts [][]byte
	// users, if set, counts the workers that have yet to finish with the table, and there will be no others.
	users atomic.Int32
}

// hold runs an input of n to its end, and leaves room for so many more bytes for each row. The result must be released, even after an error.
// In a team the leader gets all rows.
func (q *QE) hold(n, input *plan.Node, bytesPerRow int64) (*heldInput, error) {
	h := &heldInput{memory: q.reserve(n), file: q.newFile(n)}
	h.rows = h.file.NewBuffer(q.Plan.TypesOf(input.Output), h.memory, bytesPerRow)
	h.rows.InMemory().Private() // Nothing reads them until all have come.
	if err := q.deal(step{n.ID, stepHold}, input.Output, nil, q.source(input))(h.rows.Append); err != nil {
		return h, err
	}
	return h, h.rows.Finish()
}

func (h *heldInput) release() {
	if h.table != nil {
		h.table.release()
	}
	h.memory.Release()
	h.file.Close()
}

// leave follows a worker's last use of the table.
func (h *heldInput) leave() {
	if h.users.Add(-1) == 0 {
		h.table.index.Free()
		h.table.rows.Free()
	}
}

// detach lets the rows outlast the QE, until the function returned is called.
func (h *heldInput) detach() (release func()) {
	releases := []func(){h.memory.Detach(), h.file.Close}
	if h.table != nil {
		releases = append(releases, h.table.memory.Detach())
	}
	return func() {
		for _, release := range releases {
			release()
		}
	}
}

// hashRight returns the right input of a join, and what to call after its last use, even if there is an error.
func (q *QE) hashRight(n *plan.Node) (h *heldInput, release func(), err error) {
	right, release := n.Inputs[1], func() {}
	switch {
	case right.Op == plan.Materialize:
		h, err = q.materialize(right, indexBytesPerRow)
	case right.Op != plan.Motion || right.Motion != plan.Broadcast:
		h, err = q.hold(n, right, indexBytesPerRow)
		release = h.release
		h.users.Store(int32(q.member.size()))
	case q.leads():
		return q.hashBroadcast(n)
	}
	if err == nil && q.leads() && h.table == nil {
		err = q.hash(n, h)
	}
	return h, release, err
}

// hashBroadcast hashes the rows once for all segments of the node.
func (q *QE) hashBroadcast(n *plan.Node) (*heldInput, func(), error) {
	right := n.Inputs[1]
	h, release, err := motion.OncePerSite(q.Port, right.Slice, func() (*heldInput, func(), error) {
		// The others wait for this, even if nobody wants the QE's own rows any more.
		defer func(sender *motion.Sender, m *member) { q.sender, q.member = sender, m }(q.sender, q.member)
		q.sender, q.member = nil, nil
		h, err := q.hold(n, right, indexBytesPerRow)
		if err == nil {
			err = q.hash(n, h)
		}
		return h, h.detach(), err
	})
	if err == nil {
		q.Counters[right.ID].Rows.Store(int64(h.rows.Rows()))
		q.Counters[right.ID].End.Store(q.elapsed())
	}
	return h, release, err
}

func (q *QE) hash(n *plan.Node, h *heldInput) (err error) {
	rows := h.rows.InMemory()
	if h.parts = slices.Repeat([][]byte{joinfilter.Everything}, len(n.Filters)); rows == nil {
		return nil
	}
	h.memory.Set(rows.SizeBytes())
	h.table, err = q.newHashJoin(n, rows, nil)
	for i := 0; i < len(n.Filters) && err == nil; i++ {
		key := slices.IndexFunc(n.JoinKeys, func(key plan.JoinKey) bool { return key.Right == n.Filters[i].Col })
		h.parts[i] = joinfilter.Part(h.table.index.Values(key))
	}
	return err
}
