package exec

import (
	"cmp"
	"slices"

	"troupe/slices/hashtable"
	"troupe/slices/plan"
	"troupe/slices/spill"
	"troupe/slices/task"
	"troupe/sql/logical"
	"troupe/sql/vector"
)

// loops is the state of the recursive queries that a QE is running.
type loops struct {
	// work has the rows of the last round of each.
	work map[logical.ColumnID]*spill.Spool
	// held has the input of each Materialize that has run.
	held map[*plan.Node]*heldInput
	// stepping is set while a step runs, other than under a Materialize.
	stepping bool
}

func (q *QE) recursive(n *plan.Node, out emit) error {
	if q.work == nil {
		q.work, q.held = map[logical.ColumnID]*spill.Spool{}, map[*plan.Node]*heldInput{}
	}
	if err := q.iterate(n, out); err != nil || q.stepping {
		return err
	}
	return q.skip(n.Inputs[1])
}

func (q *QE) iterate(n *plan.Node, out emit) (err error) {
	columns, nested := q.Plan.TypesOf(n.Output), q.stepping
	// One round reads from one of these while it writes to the other.
	memory, files := [...]*task.Reservation{q.reserve(n), q.reserve(n), q.reserve(n)}, [...]*spill.File{q.newFile(n), q.newFile(n)}
	defer func() {
		if q.stepping = nested; !nested {
			q.releaseHeld(n)
		}
		for i := range files {
			memory[i].Release()
			files[i].Close()
		}
		memory[2].Release()
	}()
	seen, buffer := hashtable.NewKeys(columns, 0), q.newBatch(n.Output)
	outputs := [...]*picker{newPicker(n.Inputs[0].Output, n.From[0]), newPicker(n.Inputs[1].Output, n.From[1])}
	var ids []int32
	for round := 0; err == nil && (round == 0 || q.work[n.Loop].Rows() > 0); round++ {
		memory[round%2].Release()
		files[round%2].Close()
		found, input := files[round%2].NewBuffer(columns, memory[round%2], 0), min(round, 1)
		q.stepping = nested || round > 0
		err = q.run(n.Inputs[input], func(b *vector.Batch) error {
			if b = outputs[input].from(b); n.Distinct {
				ids = vector.Resize(ids, b.Rows)
				fresh := seen.Insert(ids, b)
				slices.Sort(fresh)
				if err := memory[2].Resize(seen.SizeBytes()); err != nil || len(fresh) == 0 {
					return err
				}
				b = subset(buffer, b, fresh)
			}
			return cmp.Or(found.Append(b), out(b))
		})
		q.work[n.Loop], err = found, cmp.Or(err, found.Finish())
	}
	return err
}

func (q *QE) workTable(n *plan.Node, out emit) error {
	columns := pickPositions(n.Source)
	return q.reading(q.work[n.Loop])(func(b *vector.Batch) error { return out(columns.from(b)) })
}

// materialize returns the rows of a Materialize, and runs its input only the first time.
func (q *QE) materialize(n *plan.Node, bytesPerRow int64) (h *heldInput, err error) {
	if q.held[n] == nil {
		stepping := q.stepping
		q.stepping = false
		q.held[n], err = q.hold(n, n.Input(), bytesPerRow)
		q.stepping = stepping
	}
	return q.held[n], err
}

func (q *QE) releaseHeld(tree *plan.Node) {
	tree.Walk(func(n *plan.Node) {
		if h := q.held[n]; h != nil {
			h.release()
			delete(q.held, n)
		}
	})
}
