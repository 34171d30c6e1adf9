package exec

import (
	"slices"

	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/vector"
	"troupe/sql/vector/simd"
)

const (
	// queuedBatches is how many may wait for one member.
	queuedBatches = 16
	// pendingBytes is about what one member gathers for all the others. No reservation counts it.
	pendingBytes = 2 << 20
)

// handover is the rows on their way between the members of a team, at one step.
type handover struct {
	queues map[int][]*vector.Batch
	spare  []*vector.Batch
	// finished counts the members that have sent all their rows.
	finished int
	turf     turf
}

// dealer is one member's end of a handover.
type dealer struct {
	*member
	qe      *QE
	shared  *handover
	columns []logical.ColumnID
	keys    *picker
	out     emit
	// busy is set while out runs.
	busy bool

	pending []*vector.Batch
	own     *vector.Batch
	hashes  []uint64
	targets []int32
	chosen  vector.Selection
}

// deal brings the rows that all members have for a key to one of them. With no keys that is the leader, and the helpers get none.
// Every member must run the result, and must not send rows on to others before it has ended.
func (q *QE) deal(at step, columns, keys []logical.ColumnID, rows source) source {
	if q.member == nil {
		return rows
	}
	return func(out emit) error {
		m := q.member
		d := &dealer{
			member: m, qe: q, shared: commonAt[handover](m.team, at), columns: columns, keys: newPicker(eval.Layout(columns), keys), out: out,
			pending: make([]*vector.Batch, len(m.members)), own: q.newBatch(columns),
		}
		m.dealers = append(m.dealers, d)
		defer func() { m.dealers = slices.Delete(m.dealers, len(m.dealers)-1, len(m.dealers)) }()
		err := rows(d.send)
		for to, b := range d.pending {
			if err == nil && b != nil {
				err = d.flush(to)
			}
		}
		if err != nil {
			return err
		}
		if m.change(func() { d.shared.finished++ }); len(keys) == 0 && m.rank > 0 {
			return nil
		}
		return m.await(func() bool { return d.shared.finished == len(m.members) && len(d.shared.queues[m.rank]) == 0 })
	}
}

func (d *dealer) send(b *vector.Batch) error {
	keys := d.keys.from(b).Cols
	if len(keys) == 0 {
		return d.sendTo(0, b, vector.AllRows(b.Rows))
	}
	d.targets = vector.Resize(d.targets, b.Rows)
	switch turf := &d.shared.turf; {
	case turf.divides(keys) && turf.isOwn(keys, d.rank):
		return d.give(b)
	case turf.divides(keys):
		turf.assign(d.targets, keys, d.rank)
	default:
		d.hashes = vector.Resize(d.hashes, b.Rows)
		vector.Hash(d.hashes, keys)
		for row, hash := range d.hashes {
			// Mixing again keeps the choice apart from those of a segment and of a slot.
			d.targets[row] = int32(simd.HashWord(int64(hash)) >> 32 * uint64(len(d.members)) >> 32)
		}
	}
	for to := range d.members {
		if d.chosen = simd.SelectEqual(vector.Resize(d.chosen, b.Rows), d.targets, int32(to)); len(d.chosen) == 0 {
			continue
		}
		if err := d.sendTo(to, b, d.chosen); err != nil {
			return err
		}
	}
	return nil
}

func (d *dealer) sendTo(to int, b *vector.Batch, rows vector.Selection) error {
	if to == d.rank {
		return d.give(subset(d.own, b, rows))
	}
	if p := d.pending[to]; p != nil && (p.Rows+len(rows) > vector.BatchRows || p.FlatBytes() > pendingBytes/len(d.members)) {
		if err := d.flush(to); err != nil {
			return err
		}
	}
	if d.pending[to] == nil {
		d.pending[to] = d.qe.newBatch(d.columns)
	}
	if len(rows) == b.Rows {
		d.pending[to].Append(b)
	} else {
		d.pending[to].AppendRows(b, rows)
	}
	return nil
}

func (d *dealer) flush(to int) error {
	h := d.shared
	if err := d.await(func() bool { return len(h.queues[to]) < queuedBatches }); err != nil {
		return err
	}
	d.change(func() {
		if h.queues == nil {
			h.queues = map[int][]*vector.Batch{}
		}
		h.queues[to], d.pending[to] = append(h.queues[to], d.pending[to]), nil
		if last := len(h.spare) - 1; last >= 0 {
			d.pending[to], h.spare = h.spare[last], h.spare[:last]
		}
	})
	return nil
}

func (d *dealer) give(b *vector.Batch) error {
	d.busy = true
	defer func() { d.busy = false }()
	return b.Split(d.out)
}

// receive passes on what the others have sent so far.
func (d *dealer) receive() error {
	if d.busy {
		return nil
	}
	d.mu.Lock()
	arrived := d.shared.queues[d.rank]
	delete(d.shared.queues, d.rank)
	if d.mu.Unlock(); len(arrived) == 0 {
		return nil
	}
	d.wakeAll()
	for _, b := range arrived {
		if b.Rows > 0 {
			if err := d.give(b); err != nil {
				return err
			}
		}
		b.Reset()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shared.spare = append(d.shared.spare, arrived...)
	return nil
}
