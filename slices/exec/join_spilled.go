package exec

import (
	"cmp"

	"troupe/slices/plan"
	"troupe/slices/spill"
	"troupe/sql/eval"
	"troupe/sql/vector"
)

const maxJoinPartitions = 64

// spilledJoin is a join whose right input does not fit in memory. It divides both inputs by their keys
// until the parts fit. Where that cannot help, it hashes a chunk at a time and probes each with all rows.
type spilledJoin struct {
	*QE
	node *plan.Node
	out  emit
}

// overflow returns how many times larger some rows would be, once hashed, than the memory that there is.
func (j spilledJoin) overflow(hashed *spill.Spool) float64 {
	// Buffers double as they grow.
	return float64(2*hashed.FlatBytes()+indexBytesPerRow*int64(hashed.Rows())) / float64(max(j.reserve(j.node).Room(), 1))
}

func (j spilledJoin) run(probe source, hashed *spill.Spool, level int) error {
	n, file := j.node, j.newFile(j.node)
	defer file.Close()
	count := 1
	if len(n.JoinKeys) > 0 {
		count = int(min(2+2*j.overflow(hashed), maxJoinPartitions))
	}
	left, right := keyColumns(n.JoinKeys)
	probes := file.NewPartitions(j.Plan.TypesOf(n.Input().Output), eval.Layout(n.Input().Output).Positions(left), count, level)
	parts := []*spill.Spool{hashed}
	if count > 1 {
		divided := file.NewPartitions(j.Plan.TypesOf(n.Inputs[1].Output), eval.Layout(n.Inputs[1].Output).Positions(right), count, level)
		if err := cmp.Or(j.reading(hashed)(divided.Append), divided.Finish()); err != nil {
			return err
		}
		parts = divided.Spools
	}
	err := cmp.Or(probe(probes.Append), probes.Finish())
	for i := 0; i < count && err == nil; i++ {
		// A part that has most of the rows is mostly one key.
		if part := parts[i]; part.Pages() > 1 && part.Rows() < hashed.Rows()/4*3 && j.overflow(part) > 1 {
			err = j.run(j.reading(probes.Spools[i]), part, level+1)
		} else {
			err = j.inChunks(probes.Spools[i], part)
		}
	}
	return err
}

func (j spilledJoin) inChunks(probe, hashed *spill.Spool) error {
	memory := j.reserve(j.node)
	defer memory.Release()
	var earlier *verdicts
	for next, left := hashed.Cursor(), hashed.Rows(); ; {
		rows := j.newBatch(j.node.Inputs[1].Output)
		for memory.Release(); left > 0; {
			b, err := next()
			if err != nil {
				return err
			}
			rows.Append(b)
			if left -= b.Rows; !memory.Fit(rows.SizeBytes() + indexBytesPerRow*int64(rows.Rows)) {
				break
			}
		}
		if earlier == nil && left > 0 {
			earlier = newVerdicts(probe.Rows())
		}
		memory.Set(rows.SizeBytes())
		if err := j.joinChunk(probe, rows, earlier, left > 0); err != nil || left == 0 {
			return err
		}
	}
}

func (j spilledJoin) joinChunk(probe *spill.Spool, rows *vector.Batch, earlier *verdicts, more bool) error {
	table, err := j.newHashJoin(j.node, rows)
	defer table.release()
	if err != nil {
		return err
	}
	if table.earlier = earlier; earlier != nil {
		earlier.next, earlier.more = 0, more
	}
	return table.probeAll(j.reading(probe), j.out)
}

// verdicts remembers, from one chunk to the next, which probing rows have matched and which might have.
type verdicts struct {
	matched, unknown []uint64
	// next is the number of the first row of the probing batch, and more says that another chunk follows.
	next int
	more bool
}

func newVerdicts(rows int) *verdicts {
	return &verdicts{matched: make([]uint64, rows/64+1), unknown: make([]uint64, rows/64+1)}
}

// merge makes each flag of the probing batch, and its bit, true if either is.
func (v *verdicts) merge(flags []bool, bits []uint64) {
	for i := range flags {
		row := v.next + i
		if flags[i] = flags[i] || bits[row/64]>>(row%64)&1 != 0; flags[i] {
			bits[row/64] |= 1 << (row % 64)
		}
	}
}
