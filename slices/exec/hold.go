package exec

import (
	"troupe/slices/plan"
	"troupe/slices/spill"
	"troupe/slices/task"
)

// heldInput is all rows of an operator's input.
type heldInput struct {
	rows   *spill.Spool
	memory *task.Reservation
	file   *spill.File
	// table is set once a join has hashed them.
	table *hashJoin
}

// hold runs an input of n to its end, and leaves room for so many more bytes for each row. The result must be released, even after an error.
func (q *QE) hold(n, input *plan.Node, bytesPerRow int64) (*heldInput, error) {
	h := &heldInput{memory: q.reserve(n), file: q.newFile(n)}
	h.rows = h.file.NewBuffer(q.Plan.TypesOf(input.Output), h.memory, bytesPerRow)
	if err := q.run(input, h.rows.Append); err != nil {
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
